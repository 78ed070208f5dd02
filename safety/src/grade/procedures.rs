//! The utility's own control measures, and the jobs that each is for.

use itertools::Itertools;
use oxrdf::vocab::rdf;
use tailboard_ontology::GradingRule;
use tailboard_ontology::ns::tb;
use tailboard_reader::{Facet, Task, conditions};

use super::{ControlMeasure, JobRequest, corrections};
use crate::{Reading, Result};

/// Each measure with the conditions of the work that it was written for.
struct Library(Vec<(ControlMeasure, Vec<GradingRule>)>);

impl Library {
    fn read(reading: &Reading) -> Self {
        let measure = |node| {
            let value = |property| reading.value(node, property).unwrap_or_default().to_owned();
            let (id, sample) = (reading.text(node).to_owned(), reading.value(node, tb::SAMPLE).is_some());
            let measure =
                ControlMeasure { id, text: value(tb::QUOTE), work: value(tb::WORK), source: value(tb::ORIGIN), sample };
            let conditions = conditions(&reading.ontology.vocabulary, &measure.work);
            (value(tb::RANK).parse::<usize>().ok(), (measure, conditions))
        };
        let measures = reading.subjects(rdf::TYPE, tb::PROCEDURE).into_iter().map(measure);
        Self(measures.sorted_by_key(|(place, _)| *place).map(|(_, entry)| entry).collect())
    }
}

/// The imported control measures for a job: those written for the narrowest work first, each group in its file's order.
pub fn control_measures(reading: &Reading, request: &JobRequest) -> Result<Vec<ControlMeasure>> {
    measures_for(reading, &corrections::tasks(reading, request)?)
}

pub(crate) fn measures_for(reading: &Reading, tasks: &[Task<'_>]) -> Result<Vec<ControlMeasure>> {
    let vocabulary = &reading.ontology.vocabulary;
    let library = reading.cached("", || Ok(Library::read(reading)))?;
    let narrowness = |work: &GradingRule| {
        let fits = |open: Vec<Facet>| {
            open.iter().all(|facet| {
                matches!(facet, Facet::Voltage | Facet::Qualifier)
                    || *facet == Facet::Mode && !work.equipment.is_empty()
            })
        };
        let applies = tasks.iter().any(|task| tailboard_reader::open_facets(work, vocabulary, task).is_some_and(fits));
        let depth = [&work.equipment, &work.acts, &work.modes]
            .into_iter()
            .filter_map(|iris| iris.first())
            .map(|iri| vocabulary.ancestors(iri).count());
        applies.then(|| depth.sum::<usize>())
    };
    let found =
        library.0.iter().filter_map(|(measure, works)| Some((works.iter().filter_map(narrowness).max()?, measure)));
    let found = found.sorted_by_key(|(narrowness, _)| std::cmp::Reverse(*narrowness)).map(|(_, measure)| measure);
    Ok(found.unique_by(|measure| &measure.text).cloned().collect())
}
