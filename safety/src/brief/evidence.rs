//! What the records on such work show of a hazard.

use itertools::Itertools;
use tailboard_kg::TermId;
use tailboard_ontology::Hazard;
use tailboard_ontology::ns::tb;
use tailboard_text::{Span, fold, sentences};

use super::join::{self, Joined};
use super::keys::Work;
use crate::profile::{self, BehaviourCount};
use crate::records::{Quote, RecordKind};
use crate::{Reading, Result};

/// A join widens until it has this many records with a violation, and this many accidents.
pub(super) const ENOUGH_VIOLATIONS: usize = 12;
const ENOUGH_ACCIDENTS: usize = 3;
/// The closest accidents whose reports are read for a hazard's words.
const REPORTS_READ: usize = 12;

/// The inspections and accidents on work like one job.
pub(crate) struct Evidence<'a> {
    reading: &'a Reading,
    pub(super) inspected: Joined,
    pub(super) accidents: Joined,
    /// The behaviours among `inspected`, the commonest first.
    pub(super) behaviours: Vec<BehaviourCount<'a>>,
    /// The sentences that give the causes of the closest accidents, each with its folded text.
    told: Vec<(TermId, Span, String)>,
}

impl<'a> Evidence<'a> {
    pub(super) fn gather(reading: &'a Reading, text: &str, works: &[Work<'_>]) -> Self {
        let violated = |record| reading.value(record, tb::VIOLATED) == Some("true");
        let inspected = join::join(reading, RecordKind::Violation, (text, works), ENOUGH_VIOLATIONS, violated);
        let accidents = join::join(reading, RecordKind::Accident, (text, works), ENOUGH_ACCIDENTS, |_| true);
        let told = accidents.records.iter().take(REPORTS_READ).flat_map(|&record| causal_sentences(reading, record));
        let behaviours = profile::count_behaviours(reading, &inspected.records);
        Self { reading, told: told.collect(), behaviours, inspected, accidents }
    }

    /// The number of inspections that the counts are out of.
    pub(super) fn inspections(&self) -> usize {
        self.inspected.join.records
    }

    /// How many of them found a violation that lets the hazard happen.
    pub(super) fn violations(&self, hazard: &Hazard) -> usize {
        self.behind(hazard).flat_map(|counted| &counted.records).unique().count()
    }

    /// How often a typical violation was recorded on the same plant, act and voltage.
    pub(super) fn on_the_same_work(&self, typical: &str) -> usize {
        let counted = self.behaviours.iter().filter(|counted| counted.id == typical);
        counted.flat_map(|counted| &counted.records).filter(|record| self.inspected.same_work.contains(record)).count()
    }

    /// An accident that names the hazard, or else a record of the commonest violation that lets it happen.
    pub(crate) fn record(&self, hazard: &Hazard) -> Result<Option<Quote>> {
        if let Some(accident) = self.accident(hazard) {
            return Ok(Some(accident));
        }
        let described = self.behind(hazard).next().map(|counted| counted.describe(self.reading)).transpose()?;
        Ok(described.and_then(|behaviour| behaviour.examples.into_iter().next()))
    }

    /// The sentence of the closest accident that names the hazard among its causes.
    pub(super) fn accident(&self, hazard: &Hazard) -> Option<Quote> {
        let (record, sentence, _) = self.told.iter().find(|(.., words)| hazard.came_about_in(words))?;
        Some(self.reading.quote(*record, Some(*sentence)))
    }

    fn behind(&self, hazard: &Hazard) -> impl Iterator<Item = &BehaviourCount<'a>> {
        self.behaviours.iter().filter(|counted| hazard.typical.iter().any(|typical| typical == counted.id))
    }
}

/// The sentences of a report that support one of its causes. Its advice names hazards that never came about.
fn causal_sentences(reading: &Reading, accident: TermId) -> Vec<(TermId, Span, String)> {
    let text = reading.value(accident, tb::TEXT).unwrap_or_default();
    let start_of = |piece| reading.value(piece, tb::START)?.parse::<usize>().ok();
    let starts = reading.objects(accident, tb::EVIDENCE).into_iter().filter_map(start_of).collect_vec();
    let causal = sentences(text).into_iter().filter(|span| starts.iter().any(|at| (span.start..span.end).contains(at)));
    causal.map(|span| (accident, span, fold(span.slice(text)))).collect()
}
