//! The rows that a task's facts allow, scored by their likeness to it.

use itertools::Itertools;
use tailboard_ontology::ns::term;

use super::constraints::{Facts, Meets};
use super::row::Wording;
use super::terms::Sought;
use super::{GradingTable, Query, RowMatch};
use crate::grade::Fact;
use crate::matcher::{Fit, Phrase};

/// How many of the most similar wordings are checked against a task's facts.
const SHORTLIST: usize = 60;
/// How far a score follows the share of the task that a row holds and not their cosine, which a long row loses by.
const BY_COVERAGE: f32 = 0.3;

// What a score is multiplied by. Chosen on development tables.
const OTHER_TERMS: f32 = 0.8;
const DONE_THOUGH_DENIED: f32 = 0.7;
const ITS_TRADE: f32 = 1.25;
const ITS_MEASURE: f32 = 1.25;
const ITS_VOLTAGE: f32 = 1.05;
const BELOW_ITS_STATION: f32 = 0.8;
const LIVE_THOUGH_UNSAID: f32 = 0.9;
/// What a row takes of the score of the same work at other voltages.
const FROM_OTHER_BAND: f32 = 0.85;
/// A row whose band the task lies above stays, if this much of its score beats every row whose band the task is in.
const OUTGROWN: f32 = 0.8;

impl GradingTable {
    /// The rows that the task's facts allow, the most similar first.
    pub(super) fn rows_like(&self, phrase: &Phrase, query: &Query<'_, '_>, facts: &Facts<'_, '_>) -> Vec<RowMatch<'_>> {
        let sought = Sought::new(facts.vocabulary, query);
        let scored = self
            .shortlist(phrase, query)
            .into_iter()
            .map(|fit| (&self.wordings[fit.wording], self.score(fit, &sought)))
            .collect_vec();
        let (mut allowed, mut outgrown) = (Vec::new(), Vec::new());
        for &(wording, own_score) in &scored {
            // A table often spells the work out for one band, and is brief about the same work in the next.
            let other_bands = scored.iter().filter(|(other, _)| self.differ_by_voltage(wording, other));
            let score = other_bands.map(|(_, score)| FROM_OTHER_BAND * score).fold(own_score, f32::max);
            let (row, terms) = (&self.rows[wording.row], sought.against(wording));
            match facts.against(row, wording) {
                Some(open) => {
                    allowed.push(RowMatch { row, score: score * self.agreement(wording, facts), open, terms })
                }
                None if facts.exceeds(&wording.measures) && facts.voltage(&wording.voltages) != Meets::No => {
                    outgrown.push(RowMatch { row, score, open: vec![Fact::Detail], terms });
                }
                None => {}
            }
        }
        // Work that is deeper or higher than every band of its kind is no milder than any of them.
        let in_band = allowed
            .iter()
            .filter(|found| self.has_band(found.row, Fact::Detail) && !found.open.contains(&Fact::Detail));
        let best_in_band = in_band.map(|found| found.score).fold(0.0, f32::max);
        allowed.extend(outgrown.into_iter().filter(|found| OUTGROWN * found.score > best_in_band));
        allowed.sort_by(|a, b| b.score.total_cmp(&a.score));
        allowed.into_iter().unique_by(|found| &found.row.rule.iri).collect()
    }

    fn shortlist(&self, phrase: &Phrase, query: &Query<'_, '_>) -> Vec<Fit> {
        let mut fits = self.matcher.fits(phrase);
        fits.truncate(SHORTLIST);
        if let Some(vectors) = &self.vectors {
            let embedding = vectors.embed(query);
            for fit in &mut fits {
                fit.similarity = vectors.blend(&embedding, self.wordings[fit.wording].row, fit.similarity);
            }
        }
        fits
    }

    /// Whether two wordings stand under the same headings, and one is for other voltages than the other.
    fn differ_by_voltage(&self, one: &Wording, other: &Wording) -> bool {
        let [own_headings, other_headings] = [one, other].map(|wording| &self.rows[wording.row].rule.headings);
        let mut bands = one.voltages.iter().cartesian_product(&other.voltages).peekable();
        // A single heading is a whole trade.
        own_headings.len() > 1
            && bands.peek().is_some()
            && bands.all(|(own, other)| !own.overlaps(*other))
            && own_headings == other_headings
    }

    /// The similarity of the words, lessened where the task's terms disagree with the row's.
    fn score(&self, fit: Fit, sought: &Sought<'_>) -> f32 {
        let wording = &self.wordings[fit.wording];
        let similarity = fit.similarity.powf(1.0 - BY_COVERAGE) * fit.of_text.sqrt().powf(BY_COVERAGE);
        let is_done_though_denied = self.rows[wording.row].denied.iter().any(|iri| sought.asserts(iri));
        similarity
            * product([
                (sought.has_other_act(wording), OTHER_TERMS),
                (sought.has_other_plant(wording), OTHER_TERMS),
                (is_done_though_denied, DONE_THOUGH_DENIED),
            ])
    }

    /// How much the task's facts speak for a row that they allow, beyond its words.
    fn agreement(&self, wording: &Wording, facts: &Facts<'_, '_>) -> f32 {
        let rule = &self.rows[wording.row].rule;
        let is_its_trade =
            |trade: &String| rule.headings.iter().any(|heading| heading.contains(trade) || trade.contains(heading));
        let is_for_dead_work =
            wording.modes.iter().any(|mode| facts.vocabulary.is_a(mode, term::DE_ENERGISED.as_str()));
        let voltage = facts.voltage(&wording.voltages);
        product([
            (facts.task.trade.as_ref().is_some_and(is_its_trade), ITS_TRADE),
            (voltage == Meets::Open && facts.task.station.is_some(), BELOW_ITS_STATION),
            (voltage == Meets::Yes && !wording.voltages.is_empty(), ITS_VOLTAGE),
            (facts.measures(&wording.measures) == Meets::Yes && !wording.measures.is_empty(), ITS_MEASURE),
            (
                facts.modes(&wording.modes) == Meets::Open && rule.modes.is_empty() && !is_for_dead_work,
                LIVE_THOUGH_UNSAID,
            ),
        ])
    }
}

/// The product of the factors whose condition holds.
fn product<const N: usize>(factors: [(bool, f32); N]) -> f32 {
    factors.iter().filter(|(holds, _)| *holds).map(|(_, factor)| factor).product()
}
