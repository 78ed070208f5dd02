//! The stored plans as triples, so that they are asked about as records are. They are derived for one answer only.

use jiff::civil::Date;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNode, Term, Triple};
use tailboard_ontology::ns::{cell, mint, record, tb};
use tailboard_text::Progress;

use super::Subject;
use crate::plans::{self, PlanFilter};
use crate::records::cell_value;
use crate::{Error, Reading, Result, graphs};

/// The same reading, with a node for each planned job at its level in force. One that cannot be graded has no level.
pub(super) fn with_plans(reading: &Reading, from: Date, progress: &dyn Progress) -> Result<Reading> {
    let filter = PlanFilter { from: Some(from.to_string()), ..PlanFilter::default() };
    let (plan, scale) = match plans::planned_in(reading, &filter, progress) {
        Err(Error::NotFound(_)) => return Ok(reading.clone()),
        plan => (plan?, reading.scale()?),
    };
    let mut triples = Vec::new();
    for row in &plan.rows {
        let job = mint(record::BASE, &format!("planned-{}-{}", row.table, row.row));
        let mut add = |property: NamedNode, value: Term| triples.push(Triple::new(job.clone(), property, value));
        add(rdf::TYPE.into(), Subject::PlannedJobs.class().into());
        add(tb::TEXT.into(), Literal::from(row.text.as_str()).into());
        if let Some(date) = &row.date {
            add(tb::DATE.into(), Literal::new_typed_literal(date, xsd::DATE).into());
        }
        for (property, name) in [(tb::BUREAU, &row.bureau), (tb::UNIT, &row.unit), (tb::STATION, &row.station)] {
            name.iter().for_each(|name| add(property.into(), Literal::from(name.as_str()).into()));
        }
        if let Some(level) = scale.zip(row.level.as_ref()).and_then(|(scale, name)| scale.read_cell(name)) {
            add(tb::LEVEL.into(), NamedNode::new_unchecked(&level.iri).into());
        }
        if plan.sample {
            add(tb::SAMPLE.into(), Literal::from(true).into());
        }
        let read_already =
            [Some(&row.text), row.date.as_ref(), row.bureau.as_ref(), row.unit.as_ref(), row.station.as_ref()];
        for (header, text) in plan.tables[row.table].columns.iter().zip(&row.cells) {
            // A question about levels means the one in force, so the declared one is no second column of them.
            let level = scale.and_then(|scale| scale.read_cell(text)).filter(|_| text.parse::<u8>().is_err());
            let is_declared = row.declared.as_ref().is_some_and(|name| name == level.map_or(text, |it| &it.name));
            if let Some(value) = cell_value(text).filter(|_| !is_declared && !read_already.contains(&Some(text))) {
                add(mint(cell::BASE, header), value.into());
            }
        }
    }
    let view = reading.view.extended(graphs::plans().as_ref(), triples.iter().map(Triple::as_ref));
    Ok(Reading { view, ..reading.clone() })
}
