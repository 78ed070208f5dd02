//! The utility's own control measures, and the jobs that each is for.

use itertools::Itertools;
use oxrdf::vocab::rdf;
use rustc_hash::FxHashMap;
use tailboard_ontology::Vocabulary;
use tailboard_ontology::ns::{tb, term};
use tailboard_reader::{Task, Word};

use super::ControlMeasure;
use crate::matcher::{Matcher, Phrase};
use crate::{Reading, Result};

/// The share of a procedure's wording that a job must have, where their terms do not settle it.
const LEAST_OF_WORDING: f32 = 0.5;
/// Only so many of the closest kinds of work are read again and compared term by term.
const COMPARED: usize = 30;

/// The measures under each wording of work, in the order of their files.
struct Library {
    works: Vec<(String, Vec<ControlMeasure>)>,
    matcher: Matcher,
}

/// How the work that a procedure was written for stands to a task.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
enum Bearing {
    /// It is for this work, or for work that includes it.
    Covers,
    /// It is for the same plant and another act, as an overhaul's is for a replacement.
    OtherAct,
}

impl Library {
    fn read(reading: &Reading) -> Self {
        let value = |node, property| reading.value(node, property).unwrap_or_default();
        let nodes = reading.subjects(rdf::TYPE, tb::PROCEDURE).into_iter();
        let (mut works, mut places) = (Vec::<(String, Vec<_>)>::new(), FxHashMap::default());
        for node in nodes.sorted_by_key(|&node| value(node, tb::RANK).parse::<usize>().ok()) {
            let work = value(node, tb::WORK);
            let at = *places.entry(work).or_insert_with(|| {
                works.push((work.to_owned(), Vec::new()));
                works.len() - 1
            });
            works[at].1.push(ControlMeasure {
                id: reading.text(node).to_owned(),
                text: value(node, tb::QUOTE).to_owned(),
                work: work.to_owned(),
                source: value(node, tb::ORIGIN).to_owned(),
                sample: reading.value(node, tb::SAMPLE).is_some(),
            });
        }
        let wordings = works.iter().map(|(work, _)| Phrase::of(&reading.ontology.vocabulary, work)).collect_vec();
        Self { works, matcher: Matcher::new(&wordings) }
    }

    /// The kinds of work that bear on a task, the closest first. Another act's serve only where none covers it.
    fn bearing_on(&self, reading: &Reading, text: &str, task: &Task<'_>) -> Vec<(f32, usize)> {
        let vocabulary = &reading.ontology.vocabulary;
        let mut phrase = Phrase::of(vocabulary, task.span.slice(text));
        task.words().for_each(|word| phrase.add_term(vocabulary, word.term, 1.0));
        let judged = self.matcher.fits(&phrase).into_iter().take(COMPARED).filter_map(|fit| {
            let written_for = reading.reader.tasks(&self.works[fit.wording].0);
            let is_worded_alike = fit.of_wording >= LEAST_OF_WORDING;
            let bearing =
                written_for.iter().filter_map(|work| bearing(vocabulary, work, task, is_worded_alike)).min()?;
            Some((bearing, fit.similarity, fit.wording))
        });
        judged
            .min_set_by_key(|&(bearing, ..)| bearing)
            .into_iter()
            .map(|(_, similarity, at)| (similarity, at))
            .collect()
    }
}

/// Nothing, if the procedure's `work` is for another voltage, working mode or kind of plant than `task`.
fn bearing(vocabulary: &Vocabulary, work: &Task<'_>, task: &Task<'_>, is_worded_alike: bool) -> Option<Bearing> {
    let plant = agreement_of_plant(vocabulary, work, task);
    let mode = agreement_of_mode(vocabulary, work, task);
    if is_other_voltage(work, task) || plant == Agreement::Differs || mode == Agreement::Differs {
        return None;
    }
    let act = agreement_of_act(vocabulary, work, task);
    if act == Agreement::Differs {
        let only_looks = task.acts.iter().any(|act| vocabulary.is_a(&act.term.iri, term::PATROL.as_str()));
        return (plant == Agreement::Agrees && is_worded_alike && !only_looks).then_some(Bearing::OtherAct);
    }
    // The terms settle it only if they are all that the procedure names.
    let names_more = !work.unread.is_empty() || work.equipment.is_empty() && !work.places.is_empty();
    let is_settled = !names_more && plant != Agreement::Open && [plant, mode, act].contains(&Agreement::Agrees);
    (is_settled || is_worded_alike).then_some(Bearing::Covers)
}

/// How a task stands to one thing that a procedure is for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum Agreement {
    /// The procedure does not say.
    Unasked,
    Agrees,
    /// The task says less than the procedure.
    Open,
    Differs,
}

fn is_other_voltage(work: &Task<'_>, task: &Task<'_>) -> bool {
    let meets = work.voltages.iter().any(|own| task.voltages.iter().any(|stated| stated.range.overlaps(own.range)));
    !(meets || work.voltages.is_empty() || task.voltages.is_empty())
}

fn agreement_of_plant(vocabulary: &Vocabulary, work: &Task<'_>, task: &Task<'_>) -> Agreement {
    let named = work.equipment.last().map(|word| word.term).or_else(|| work.worked_on(vocabulary).pop());
    let Some(wanted) = named.filter(|term| !vocabulary.stands_for_anything(term)) else { return Agreement::Unasked };
    let plant = task.worked_on(vocabulary);
    if plant.iter().any(|own| vocabulary.is_a(&own.iri, &wanted.iri)) {
        Agreement::Agrees
    } else if plant.iter().all(|own| vocabulary.is_a(&wanted.iri, &own.iri)) {
        Agreement::Open
    } else {
        Agreement::Differs
    }
}

fn agreement_of_mode(vocabulary: &Vocabulary, work: &Task<'_>, task: &Task<'_>) -> Agreement {
    // An outage often goes without saying. Live work does not.
    let is_outage = work.modes.iter().any(|own| own.term.iri == term::DE_ENERGISED.as_str());
    if work.modes.is_empty() {
        Agreement::Unasked
    } else if task.modes.iter().any(|stated| work.modes.iter().any(|own| is_a(vocabulary, stated, own))) {
        Agreement::Agrees
    } else if task.modes.is_empty() && is_outage {
        Agreement::Open
    } else {
        Agreement::Differs
    }
}

fn agreement_of_act(vocabulary: &Vocabulary, work: &Task<'_>, task: &Task<'_>) -> Agreement {
    let wanted = work.acts.iter().filter(|word| !word.term.general).collect_vec();
    let done = task.acts.iter().chain(&task.incidental).filter(|word| !word.term.general).collect_vec();
    if wanted.is_empty() {
        Agreement::Unasked
    } else if done.iter().any(|act| wanted.iter().any(|own| is_a(vocabulary, act, own) || is_a(vocabulary, own, act))) {
        Agreement::Agrees
    } else {
        Agreement::Differs
    }
}

fn is_a(vocabulary: &Vocabulary, narrow: &Word<'_>, broad: &Word<'_>) -> bool {
    vocabulary.is_a(&narrow.term.iri, &broad.term.iri)
}

/// The imported control measures for a job: those written for the closest work first, each group in its file's order.
pub(crate) fn measures_for(reading: &Reading, text: &str, tasks: &[Task<'_>]) -> Result<Vec<ControlMeasure>> {
    let library = reading.index(|reading| Ok(Library::read(reading)))?;
    let works = tasks.iter().flat_map(|task| library.bearing_on(reading, text, task));
    let measures = works.sorted_by(|a, b| b.0.total_cmp(&a.0)).flat_map(|(_, at)| &library.works[at].1);
    Ok(measures.unique_by(|measure| &measure.text).cloned().collect())
}
