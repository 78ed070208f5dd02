//! Which records are about "such work".
//!
//! The join starts from all that is known of a task and lets go of one thing at a time, least telling first, until it
//! has enough records. It never lets go of everything that makes the work what it is.

use async_graphql::SimpleObject;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_ontology::{Kind, Term};
use tailboard_text::Span;

use super::keys::{
    Candidate, LOSS_BROADER_STEP, LOSS_EQUIPMENT, SURROUNDINGS, Work, candidates, is_specific_equipment,
};
use super::wording;
use crate::Reading;
use crate::records::RecordKind;

/// What joined one section of a briefing to the job, and the records that its counts are out of.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Join {
    /// Closest first. A record counts under the first key that it matches.
    pub keys: Vec<JoinKey>,
    /// Whether any key is wider than the job itself.
    pub widened: bool,
    /// The inspections or accidents joined: the denominator of the section.
    pub records: usize,
    /// The first and last dates among them, as YYYY-MM-DD.
    pub from: Option<String>,
    pub to: Option<String>,
    /// Whether any of them is sample data.
    pub sample: bool,
    /// All this in one sentence.
    pub summary: String,
}

/// One set of things that records share with the job.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct JoinKey {
    /// The IRIs of the terms; none when only the wording is alike.
    pub terms: Vec<String>,
    pub kilovolts: Option<f64>,
    pub label: String,
    pub widened: bool,
    pub records: usize,
}

/// The records of a join, closest first.
pub(super) struct Joined {
    pub join: Join,
    pub records: Vec<TermId>,
    /// How much each record counts: less the wider its key, and so that each task of a ticket has an equal say.
    pub closeness: FxHashMap<TermId, f32>,
    /// Those that share all that is known of a task, which is its plant and more.
    pub same_work: FxHashSet<TermId>,
}

impl Joined {
    /// How many of the keys' terms are among those found in a text.
    pub fn keys_among(&self, reading: &Reading, found: &[(Span, &Term)]) -> usize {
        let named = || found.iter().flat_map(|(_, term)| [&term.iri].into_iter().chain(&term.implies));
        let keys = self.join.keys.iter().flat_map(|key| &key.terms).unique();
        keys.filter(|key| named().any(|term| reading.ontology.vocabulary.is_a(term, key))).count()
    }
}

/// A key without equipment that covers more than this share of all records is too broad for a job that names some.
const BROADEST_SHARE: f32 = 0.1;

/// Joins records of a kind to the tasks of a job, widening each until `enough` of its records are `useful`.
pub(super) fn join(
    reading: &Reading,
    kind: RecordKind,
    (text, tasks): (&str, &[Work<'_>]),
    enough: usize,
    useful: impl Fn(TermId) -> bool,
) -> Joined {
    let is_thing = |term: &&Term| is_specific_equipment(term) || SURROUNDINGS.contains(&term.kind);
    let names_thing = tasks.iter().flat_map(|task| &task.terms).any(is_thing);
    let broadest = enough.max((reading.records(kind).len() as f32 * BROADEST_SHARE) as usize);
    let mut index = Index { reading, kind, about: FxHashMap::default() };
    let mut gathered = Gathered::default();
    for task in tasks {
        let mut losses: FxHashMap<TermId, u32> = FxHashMap::default();
        for (loss, equally_wide) in &candidates(reading, task).into_iter().chunk_by(|candidate| candidate.loss) {
            for candidate in equally_wide {
                let records = index.matching(&candidate);
                let anchored = candidate
                    .terms
                    .iter()
                    .any(|term| is_thing(term) || term.kind == Kind::Mode && candidate.voltage.is_some());
                if anchored || !names_thing || records.len() <= broadest {
                    for &record in &records {
                        losses.entry(record).or_insert(loss);
                    }
                    gathered.add(candidate.key(reading), &records);
                    if loss == 0
                        && candidate.terms.len() > 1
                        && candidate.terms.iter().any(|term| is_specific_equipment(term))
                    {
                        gathered.same_work.extend(&records);
                    }
                }
            }
            if losses.keys().filter(|&&record| useful(record)).take(enough).count() == enough {
                break;
            }
        }
        gathered.weigh(&losses, enough);
    }
    if !gathered.records.iter().any(|&record| useful(record)) {
        let label = reading.language.pick("措辞相近", "similar wording").to_owned();
        let alike = wording::alike(reading, kind, text);
        gathered.add(JoinKey { terms: Vec::new(), kilovolts: None, label, widened: true, records: 0 }, &alike);
        gathered.weigh(&alike.into_iter().map(|record| (record, LOSS_EQUIPMENT)).collect(), enough);
    }
    let Gathered { keys, records, closeness, same_work } = gathered;
    Joined { join: describe(reading, kind, keys, &records), records, closeness, same_work }
}

/// The records about each term, looked up once.
struct Index<'a> {
    reading: &'a Reading,
    kind: RecordKind,
    about: FxHashMap<&'a str, FxHashSet<TermId>>,
}

impl<'a> Index<'a> {
    fn matching(&mut self, candidate: &Candidate<'a>) -> Vec<TermId> {
        let (reading, kind) = (self.reading, self.kind);
        for term in &candidate.terms {
            self.about.entry(&term.iri).or_insert_with(|| match term.kind {
                Kind::Gear => reading.mentioning(kind, &term.iri),
                _ => reading.about(kind, &term.iri),
            });
        }
        let sets = candidate
            .terms
            .iter()
            .map(|term| &self.about[term.iri.as_str()])
            .sorted_by_key(|set| set.len())
            .collect_vec();
        let records = sets[0].iter().copied().filter(|record| sets[1..].iter().all(|set| set.contains(record)));
        records
            .filter(|&record| candidate.voltage.is_none() || reading.voltage(record) == candidate.voltage)
            .sorted()
            .collect()
    }
}

#[derive(Default)]
struct Gathered {
    keys: Vec<JoinKey>,
    records: Vec<TermId>,
    closeness: FxHashMap<TermId, f32>,
    same_work: FxHashSet<TermId>,
}

impl Gathered {
    fn add(&mut self, key: JoinKey, records: &[TermId]) {
        let before = self.records.len();

        self.records.extend(records.iter().filter(|&&record| !self.closeness.contains_key(&record)));
        self.closeness.extend(self.records[before..].iter().map(|&record| (record, 0.0)));
        if self.records.len() > before {
            self.keys.push(JoinKey { records: self.records.len() - before, ..key });
        }
    }

    /// Shares one task's say among its records. A task with too few does not get all of it.
    fn weigh(&mut self, losses: &FxHashMap<TermId, u32>, enough: usize) {
        let share = 1.0 / losses.len().max(enough) as f32;
        for (&record, &loss) in losses {
            let held = self.closeness.entry(record).or_default();
            *held = held.max(share * LOSS_BROADER_STEP as f32 / (LOSS_BROADER_STEP + loss) as f32);
        }
    }
}

fn describe(reading: &Reading, kind: RecordKind, keys: Vec<JoinKey>, records: &[TermId]) -> Join {
    let say = |zh, en| reading.language.pick(zh, en);
    let period = records.iter().filter_map(|&record| reading.value(record, tb::DATE)).minmax().into_option();
    let listed = |widened| {
        let keys = keys.iter().filter(|key| key.widened == widened);
        keys.map(|key| format!("{} ({})", key.label, key.records)).join(say("、", ", "))
    };
    let noun = if kind == RecordKind::Accident {
        say("起事故", "accidents")
    } else {
        say("条检查记录", "inspections")
    };
    let mut parts = vec![match period {
        _ if records.is_empty() => say("无记录", "no records").to_owned(),
        Some((from, to)) => format!("{} {noun}{}{from} {} {to}", records.len(), say("，", ", "), say("至", "to")),
        None => format!("{} {noun}{}", records.len(), say("，无日期", ", undated")),
    }];
    for (lead, keys) in [(say("关联：", "joined on "), listed(false)), (say("已放宽到：", "widened to "), listed(true))]
    {
        parts.extend((!keys.is_empty()).then(|| format!("{lead}{keys}")));
    }
    Join {
        widened: keys.iter().any(|key| key.widened),
        keys,
        records: records.len(),
        from: period.map(|(from, _)| from.to_owned()),
        to: period.map(|(_, to)| to.to_owned()),
        sample: records.iter().any(|&record| reading.value(record, tb::SAMPLE).is_some()),
        summary: parts.join(say("；", "; ")),
    }
}
