//! The planned jobs as a graph, for SPARQL and Cypher.
//!
//! It is derived for each query that names `PlannedJob` and laid over that query's view, so its levels are those in
//! force and cannot be stale.

use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNode, NamedNodeRef, Term, Triple};
use tailboard_ontology::Scale;
use tailboard_ontology::ns::{record, tb};
use tailboard_text::{Silent, Voltage};

use super::job::StoredJob;
use super::{Overruling, PlanFilter, PlanRow, StepKind, planned_in, stored_plans};
use crate::{Reading, Result, graphs};

/// The same reading with the planned jobs in its default graph, if the query names them. They are the jobs that `ask`
/// reads when it is given no period.
pub(crate) fn with_graph_if_named(reading: &Reading, query: &str) -> Result<Option<Reading>> {
    // An inquiry brings the jobs of its own period, and each must count once.
    let has_them = reading.view.id(&graphs::plans()).is_some_and(|graph| reading.view.has_graph(graph));
    if has_them || !query.contains("PlannedJob") || stored_plans(reading)?.is_empty() {
        return Ok(None);
    }
    let plan = planned_in(reading, &PlanFilter::default(), &Silent)?;
    let mut writer = Writer { scale: reading.scale()?, triples: Vec::new() };
    for row in &plan.rows {
        let Some(id) = &row.job else { continue };
        writer.job(&StoredJob::load(reading, id)?, row, &plan.tables[row.table].file);
    }
    let view = reading.view.extended(graphs::plans().as_ref(), writer.triples.iter().map(Triple::as_ref));
    Ok(Some(Reading { view, ..reading.clone() }))
}

struct Writer<'a> {
    scale: Option<&'a Scale>,
    triples: Vec<Triple>,
}

impl Writer<'_> {
    fn node(&mut self, name: String, class: NamedNodeRef<'_>) -> NamedNode {
        let node = NamedNode::new_unchecked(format!("{}{name}", record::BASE));
        self.add(&node, rdf::TYPE, Some(class));
        node
    }

    fn add(&mut self, node: &NamedNode, property: NamedNodeRef<'_>, value: Option<impl Into<Term>>) {
        self.triples.extend(value.map(|value| Triple::new(node.clone(), property, value)));
    }

    fn add_text(&mut self, node: &NamedNode, property: NamedNodeRef<'_>, text: Option<&str>) {
        self.add(node, property, text.map(Literal::from));
    }

    fn add_level(&mut self, node: &NamedNode, property: NamedNodeRef<'_>, name: Option<&String>) {
        let level = self.scale.zip(name).and_then(|(scale, name)| scale.read_cell(name));
        self.add(node, property, level.map(|level| NamedNode::new_unchecked(&level.iri)));
    }

    fn job(&mut self, stored: &StoredJob, row: &PlanRow, file: &str) {
        let job = self.node(format!("planned-{}", stored.facts.id), tb::PLANNED_JOB);
        for (property, text) in [(tb::STATION, &row.station), (tb::BUREAU, &row.bureau), (tb::UNIT, &row.unit)] {
            self.add_text(&job, property, text.as_deref());
        }
        self.add_text(&job, tb::TEXT, Some(&row.text));
        self.add_text(&job, tb::ORIGIN, Some(file));
        self.add(&job, tb::DATE, row.date.as_ref().map(|date| Literal::new_typed_literal(date, xsd::DATE)));
        let kilovolts =
            row.voltage.as_deref().and_then(Voltage::from_cell).map(|voltage| voltage.kilovolts().to_string());
        self.add(&job, tb::KILOVOLTS, kilovolts.map(|number| Literal::new_typed_literal(number, xsd::DECIMAL)));
        self.add_level(&job, tb::LEVEL, row.level.as_ref());
        self.add_level(&job, tb::DECLARED_LEVEL, row.declared.as_ref());
        self.add(&job, tb::PROVISIONAL, Some(Literal::from(row.provisional)));
        for briefing in stored.subjects(StepKind::Issued) {
            self.add(&job, tb::ISSUED_BRIEFING, Some(Literal::from(briefing)));
        }
        for held in &row.overrulings {
            let overruling = self.overruling(held);
            self.add(&job, tb::OVERRULING, Some(overruling));
        }
    }

    fn overruling(&mut self, held: &Overruling) -> NamedNode {
        let node = self.node(format!("overruling-{}", held.id), tb::OVERRULING_CLASS);
        self.add_level(&node, tb::LEVEL, Some(&held.level));
        self.add_text(&node, tb::TEXT, Some(&held.reason));
        self.add_text(&node, tb::PRODUCER, Some(&held.author));
        self.add_text(&node, tb::REVIEW, serde_json::json!(held.state).as_str());
        self.add(&node, tb::CHOSEN_RULE, held.row.as_ref().map(|row| NamedNode::new_unchecked(&row.id)));
        node
    }
}
