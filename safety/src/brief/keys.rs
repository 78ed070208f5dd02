//! The keys that a task can be joined on, from all that is known of it down to the least that still stands for it.

use std::cmp::Reverse;

use itertools::{Itertools, iproduct};
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term};
use tailboard_text::Voltage;

use super::JoinKey;
use crate::Reading;

/// The kinds that stand for a task when it names no equipment.
pub(super) const SURROUNDINGS: [Kind; 3] = [Kind::Tool, Kind::Gear, Kind::Place];

/// What was understood of one task.
#[derive(Clone, Debug, Default)]
pub(super) struct Work<'a> {
    pub terms: Vec<&'a Term>,
    pub voltage: Option<Voltage>,
}

/// The terms and voltage that a record must have, and how much of the task that leaves out.
pub(super) struct Candidate<'a> {
    pub terms: Vec<&'a Term>,
    pub voltage: Option<Voltage>,
    pub loss: u32,
}

// What letting go of each thing costs. The equipment says most of what can go wrong, unless the work is live.
const LOSS_VOLTAGE: u32 = 1;
const LOSS_COMMON: u32 = 2;
pub(super) const LOSS_BROADER_STEP: u32 = 4;
const LOSS_HAZARDOUS_ACT: u32 = 4;
pub(super) const LOSS_EQUIPMENT: u32 = 9;
const LOSS_LIVE: u32 = 10;

pub(super) fn is_specific_equipment(term: &Term) -> bool {
    term.kind == Kind::Equipment && !term.general
}

/// Every key that still stands for the task, closest first.
pub(super) fn candidates<'a>(reading: &'a Reading, task: &Work<'a>) -> Vec<Candidate<'a>> {
    /// More than this many of a kind in one task are a list of what is in the room.
    const MOST_OF_A_KIND: usize = 4;
    let of_kind = |kinds: &[Kind]| {
        let terms = task.terms.iter().copied().filter(|term| kinds.contains(&term.kind)).unique_by(|term| &term.iri);
        terms.sorted_by_key(|term| term.general).take(MOST_OF_A_KIND).collect_vec()
    };
    let mut things = [&[Kind::Equipment][..], &SURROUNDINGS].map(of_kind).concat();
    if things.iter().any(|term| is_specific_equipment(term)) {
        things.retain(|term| term.kind == Kind::Equipment);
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
        let cost = |term: &&Term| match term.kind {
            Kind::Mode => LOSS_LIVE,
            _ if is_hazardous(reading, term) => LOSS_HAZARDOUS_ACT,
            _ => LOSS_COMMON,
        };
        let kept = terms.iter().map(|term| (Some(*term), 0, things.is_empty() || cost(term) > LOSS_COMMON));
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

/// Whether the ontology knows violations that belong to this act whatever the equipment, as it does for lifting.
fn is_hazardous(reading: &Reading, term: &Term) -> bool {
    let vocabulary = &reading.ontology.vocabulary;
    reading.ontology.typical_violations.iter().any(|typical| {
        let mut concerns = typical.concerns.iter().filter_map(|iri| vocabulary.get(iri));
        concerns.clone().all(|concern| concern.kind != Kind::Equipment)
            && concerns.any(|concern| vocabulary.is_a(&term.iri, &concern.iri))
    })
}

/// The tasks, and as a task of its own each hazardous act done on some equipment: the lifting in 环网柜吊装.
pub(super) fn with_hazardous_acts<'a>(reading: &Reading, mut tasks: Vec<Work<'a>>) -> Vec<Work<'a>> {
    let on_equipment = tasks.iter().filter(|task| task.terms.iter().any(|term| is_specific_equipment(term)));
    let acts = on_equipment
        .flat_map(|task| task.terms.iter().copied())
        .filter(|term| term.kind == Kind::Act && is_hazardous(reading, term));
    let acts = acts.unique_by(|term| &term.iri).map(|act| Work { terms: vec![act], voltage: None }).collect_vec();
    tasks.extend(acts);
    tasks
}

impl Candidate<'_> {
    pub(super) fn key(&self, reading: &Reading) -> JoinKey {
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
