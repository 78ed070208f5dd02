//! The planned jobs as a graph, for SPARQL, Cypher and inquiries.
//!
//! It is derived for each query that names `PlannedJob` and laid over that query's view, so its levels are those in
//! force and cannot be stale.

use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNode, NamedNodeRef, Term, Triple};
use tailboard_ontology::Scale;
use tailboard_ontology::ns::{cell, mint, record, tb};
use tailboard_text::{Progress, Silent, Voltage};

use super::job::StoredJob;
use super::{Overruling, PlanFilter, PlanRow, PlanTable, StepKind, planned_in, stored_plans};
use crate::records::cell_value;
use crate::{Reading, Result, graphs};

/// The same reading with the planned jobs in its default graph, if the query names them. They are the jobs that `ask`
/// reads when it is given no period.
pub(crate) fn with_graph_if_named(reading: &Reading, query: &str) -> Result<Option<Reading>> {
    // An inquiry brings the jobs of its own period, and each must count once.
    let has_them = reading.view.id(&graphs::plans()).is_some_and(|graph| reading.view.has_graph(graph));
    let is_wanted = !has_them && query.contains("PlannedJob");
    is_wanted.then(|| with_graph(reading, &PlanFilter::default(), &Silent)).transpose()
}

/// The same reading with a node for each job that [`planned_in`] gives. One that cannot be graded has no level.
pub(crate) fn with_graph(reading: &Reading, filter: &PlanFilter, progress: &dyn Progress) -> Result<Reading> {
    if stored_plans(reading)?.is_empty() {
        return Ok(reading.clone());
    }
    let plan = planned_in(reading, filter, progress)?;
    let mut writer = Writer { scale: reading.scale()?, triples: Vec::new() };
    for row in &plan.rows {
        let job = writer.job(row, &plan.tables[row.table]);
        writer.add(&job, tb::SAMPLE, plan.sample.then(|| Literal::from(true)));
        let stored = row.job.as_ref().map(|id| StoredJob::load(reading, id)).transpose()?;
        for briefing in stored.iter().flat_map(|stored| stored.subjects(StepKind::Issued)) {
            writer.add(&job, tb::ISSUED_BRIEFING, Some(Literal::from(briefing)));
        }
    }
    let view = reading.view.extended(graphs::plans().as_ref(), writer.triples.iter().map(Triple::as_ref));
    Ok(Reading { view, ..reading.clone() })
}

impl PlanRow {
    fn node_name(&self) -> String {
        format!("planned-{}", self.job.clone().unwrap_or_else(|| format!("row-{}-{}", self.table, self.row)))
    }

    /// What the graph calls this job.
    pub(crate) fn iri(&self) -> String {
        format!("{}{}", record::BASE, self.node_name())
    }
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

    fn job(&mut self, row: &PlanRow, table: &PlanTable) -> NamedNode {
        let job = self.node(row.node_name(), tb::PLANNED_JOB);
        for (property, text) in [(tb::STATION, &row.station), (tb::BUREAU, &row.bureau), (tb::UNIT, &row.unit)] {
            self.add_text(&job, property, text.as_deref());
        }
        self.add_text(&job, tb::TEXT, Some(&row.text));
        self.add_text(&job, tb::ORIGIN, Some(&table.file));
        self.add(&job, tb::DATE, row.date.map(|day| Literal::new_typed_literal(day.to_string(), xsd::DATE)));
        let kilovolts =
            row.voltage.as_deref().and_then(Voltage::from_cell).map(|voltage| voltage.kilovolts().to_string());
        self.add(&job, tb::KILOVOLTS, kilovolts.map(|number| Literal::new_typed_literal(number, xsd::DECIMAL)));
        self.add_level(&job, tb::LEVEL, row.level.as_ref());
        self.add_level(&job, tb::DECLARED_LEVEL, row.declared.as_ref());
        self.add(&job, tb::PROVISIONAL, Some(Literal::from(row.provisional)));
        for held in &row.overrulings {
            let overruling = self.overruling(held);
            self.add(&job, tb::OVERRULING, Some(overruling));
        }
        self.other_cells(&job, row, &table.columns);
        job
    }

    /// The cells that no property has given, as a record's kept columns are.
    fn other_cells(&mut self, job: &NamedNode, row: &PlanRow, headers: &[String]) {
        let voltage = row.voltage.as_ref().filter(|cell| Voltage::from_cell(cell).is_some());
        let day = row.date.map(|day| day.to_string());
        let given =
            [Some(&row.text), day.as_ref(), row.bureau.as_ref(), row.unit.as_ref(), row.station.as_ref(), voltage];
        for (header, text) in headers.iter().zip(&row.cells) {
            // A question about levels means the one in force, so the declared one is no second column of them.
            let level = self.scale.and_then(|scale| scale.read_cell(text)).filter(|_| text.parse::<u8>().is_err());
            let is_declared = row.declared.as_ref().is_some_and(|name| name == level.map_or(text, |it| &it.name));
            let value = cell_value(text).filter(|_| !is_declared && !given.contains(&Some(text)));
            self.add(job, mint(cell::BASE, header).as_ref(), value);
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
