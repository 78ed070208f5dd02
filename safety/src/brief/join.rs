//! Which records are about "such work".
//!
//! The join starts from all that is known of a task and lets go of one thing at a time, least telling first, until it
//! has enough records. It never lets go of everything that makes the work what it is.

use std::cmp::Reverse;

use async_graphql::SimpleObject;
use itertools::{Itertools, iproduct};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tailboard_kg::TermId;
use tailboard_ontology::ns::{tb, term};
use tailboard_ontology::{Kind, Term};
use tailboard_text::{Folded, Voltage};

use super::wording;
use crate::Reading;
use crate::records::RecordKind;

/// The kinds that stand for a task when it names no equipment.
pub(super) const SURROUNDINGS: [Kind; 3] = [Kind::Tool, Kind::Gear, Kind::Place];

/// What was understood of one task.
#[derive(Clone, Debug, Default)]
pub(super) struct Work<'a> {
    pub terms: Vec<&'a Term>,
    pub voltage: Option<Voltage>,
}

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
    /// For each record, how much of its task the key left out.
    losses: Vec<u32>,
}

impl Joined {
    /// How many of the keys' terms a text names.
    pub fn keys_named(&self, reading: &Reading, text: &str) -> usize {
        let vocabulary = &reading.ontology.vocabulary;
        let found = vocabulary.find(&Folded::new(text));
        let named = found.iter().flat_map(|(_, term)| [&term.iri].into_iter().chain(&term.implies)).collect_vec();
        let keys = self.join.keys.iter().flat_map(|key| &key.terms).unique();
        keys.filter(|key| named.iter().any(|term| vocabulary.is_a(term, key))).count()
    }

    /// 1 for a record of the very same work, a half for one of the next broader equipment, and so on down.
    pub fn closeness(&self) -> FxHashMap<TermId, f32> {
        let closeness = |&loss: &u32| LOSS_BROADER_STEP as f32 / (LOSS_BROADER_STEP + loss) as f32;
        self.records.iter().copied().zip(self.losses.iter().map(closeness)).collect()
    }
}

/// The terms and voltage that a record must have, and how much of the task that leaves out.
#[derive(Clone)]
struct Candidate<'a> {
    terms: Vec<&'a Term>,
    voltage: Option<Voltage>,
    loss: u32,
}

// What letting go of each thing costs. The equipment says most of what can go wrong, unless the work is live.
const LOSS_VOLTAGE: u32 = 1;
const LOSS_COMMON: u32 = 2;
const LOSS_BROADER_STEP: u32 = 4;
const LOSS_EQUIPMENT: u32 = 9;
const LOSS_HAZARDOUS: u32 = 10;

/// Joins records of a kind to the tasks of a job, widening each until `enough` of its records are `useful`.
pub(super) fn join(
    reading: &Reading,
    kind: RecordKind,
    (text, tasks): (&str, &[Work<'_>]),
    enough: usize,
    useful: impl Fn(TermId) -> bool,
) -> Joined {
    let mut about: FxHashMap<&str, FxHashSet<TermId>> = FxHashMap::default();
    let mut joined = Vec::new();
    let mut seen = FxHashSet::default();
    let (mut keys, mut losses) = (Vec::new(), Vec::new());
    let mut add = |key: JoinKey, loss: u32, records: &[TermId]| {
        let before = joined.len();
        joined.extend(records.iter().filter(|&&record| seen.insert(record)));
        losses.resize(joined.len(), loss);
        if joined.len() > before {
            keys.push(JoinKey { records: joined.len() - before, ..key });
        }
    };
    let mut any = false;
    for task in tasks {
        let mut found = FxHashSet::default();
        for (_, equally_wide) in &candidates(reading, task).into_iter().chunk_by(|candidate| candidate.loss) {
            for candidate in equally_wide {
                for term in &candidate.terms {
                    about.entry(&term.iri).or_insert_with(|| match term.kind {
                        Kind::Gear => reading.mentioning(kind, &term.iri),
                        _ => reading.about(kind, &term.iri),
                    });
                }
                let sets = candidate
                    .terms
                    .iter()
                    .map(|term| &about[term.iri.as_str()])
                    .sorted_by_key(|set| set.len())
                    .collect_vec();
                let records = sets[0].iter().copied().filter(|record| sets[1..].iter().all(|set| set.contains(record)));
                let at_voltage =
                    |&record: &TermId| candidate.voltage.is_none() || reading.voltage(record) == candidate.voltage;
                let records = records.filter(at_voltage).sorted().collect_vec();
                found.extend(records.iter().copied().filter(|&record| useful(record)));
                add(candidate.key(reading), candidate.loss, &records);
            }
            if found.len() >= enough {
                break;
            }
        }
        any |= !found.is_empty();
    }
    if !any {
        let label = reading.language.pick("措辞相近", "similar wording").to_owned();
        add(
            JoinKey { terms: Vec::new(), kilovolts: None, label, widened: true, records: 0 },
            LOSS_EQUIPMENT,
            &wording::alike(reading, kind, text),
        );
    }
    Joined { join: describe(reading, kind, keys, &joined), records: joined, losses }
}

/// Every key that still stands for the task, closest first.
fn candidates<'a>(reading: &'a Reading, task: &Work<'a>) -> Vec<Candidate<'a>> {
    /// More than this many of a kind in one task are a list of what is in the room.
    const MOST_OF_A_KIND: usize = 4;
    let of_kind = |kinds: &[Kind]| {
        let terms = task.terms.iter().copied().filter(|term| kinds.contains(&term.kind)).unique_by(|term| &term.iri);
        terms.sorted_by_key(|term| term.general).take(MOST_OF_A_KIND).collect_vec()
    };
    let mut things = [&[Kind::Equipment][..], &SURROUNDINGS].map(of_kind).concat();
    if things.iter().any(|term| term.kind == Kind::Equipment) {
        things.retain(|term| term.kind == Kind::Equipment || term.kind == Kind::Place && is_hazardous(reading, term));
    }
    if things.iter().any(|term| !term.general) {
        things.retain(|term| !term.general);
    }
    let acts = of_kind(&[Kind::Act]).into_iter().filter(|term| !term.general).collect_vec();
    let modes = of_kind(&[Kind::Mode]).into_iter().filter(|term| term.iri != term::DE_ENERGISED.as_str()).collect_vec();

    // Each facet is kept, widened or dropped: (term, loss, whether it can stand for the work by itself).
    let vocabulary = &reading.ontology.vocabulary;
    let mut thing_options = vec![(None, if things.is_empty() { 0 } else { LOSS_EQUIPMENT }, false)];
    for &thing in &things {
        thing_options.push((Some(thing), 0, true));
        let mut level = vec![thing];
        for step in 1..=2 {
            let above = level.iter().flat_map(|term| term.broader.iter().chain(&term.implies));
            level = above.filter_map(|iri| vocabulary.get(iri)).collect();
            // A whole field stands for the work only together with its act.
            let option =
                |&term: &&'a Term| (Some(term), (step + u32::from(term.general)) * LOSS_BROADER_STEP, !term.general);
            thing_options.extend(level.iter().map(option));
        }
    }
    let options = |terms: &[&'a Term]| {
        let cost = |term: &&Term| if is_hazardous(reading, term) { LOSS_HAZARDOUS } else { LOSS_COMMON };
        let kept = terms.iter().map(|term| (Some(*term), 0, things.is_empty() || cost(term) == LOSS_HAZARDOUS));
        kept.chain([(None, terms.iter().map(cost).max().unwrap_or(0), false)]).collect_vec()
    };
    let voltages = task.voltage.map_or(vec![(None, 0)], |voltage| vec![(Some(voltage), 0), (None, LOSS_VOLTAGE)]);
    iproduct!(thing_options, options(&acts), options(&modes), voltages)
        .filter(|(thing, act, mode, _)| thing.2 || act.2 || mode.2 || thing.0.is_some() && act.0.is_some())
        .map(|(thing, act, mode, (voltage, lost))| Candidate {
            terms: [thing.0, mode.0, act.0].into_iter().flatten().collect(),
            voltage,
            loss: thing.1 + act.1 + mode.1 + lost,
        })
        .sorted_by_key(|candidate| (candidate.loss, Reverse(candidate.terms.len())))
        .collect()
}

/// Whether the ontology knows violations that belong to this very act, mode or place, as it does for live work and lifting.
fn is_hazardous(reading: &Reading, term: &Term) -> bool {
    let ontology = &reading.ontology;
    let mut concerns = ontology.typical_violations.iter().flat_map(|typical| &typical.concerns);
    concerns.any(|concern| ontology.vocabulary.is_a(&term.iri, concern))
}

impl Candidate<'_> {
    fn key(&self, reading: &Reading) -> JoinKey {
        let terms = self.terms.iter().map(|term| term.label.get(reading.language).to_owned());
        JoinKey {
            terms: self.terms.iter().map(|term| term.iri.clone()).collect(),
            kilovolts: self.voltage.map(Voltage::kilovolts),
            label: self.voltage.iter().map(Voltage::to_string).chain(terms).join(" + "),
            widened: self.loss > 0,
            records: 0,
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
