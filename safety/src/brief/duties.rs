//! What a risk level obliges people to do, such as who must be on site.

use async_graphql::SimpleObject;
use itertools::Itertools;
use oxrdf::vocab::rdf;
use serde::{Deserialize, Serialize};
use tailboard_ontology::ns::tb;

use crate::grade::Grade;
use crate::{Reading, Result};

/// One line of the utility's table of duties.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Duty {
    /// The level that it belongs to.
    pub level: String,
    pub text: String,
    /// The file and row that it came from.
    pub source: String,
}

/// The duties of a job's level, or of the least that it can have, in the order of their table.
pub(super) fn duties(reading: &Reading, grade: &Grade) -> Result<Vec<Duty>> {
    let level = grade.level.as_deref().or(grade.at_least.as_deref());
    let Some((scale, level)) = reading.scale()?.zip(level) else { return Ok(Vec::new()) };
    let value = |node, property| reading.value(node, property).unwrap_or_default();
    let names =
        |node| reading.objects(node, tb::LEVEL_NAME).into_iter().filter_map(|name| scale.read_cell(reading.text(name)));
    let is_for_level = |node: &_| names(*node).any(|own| own.name == level);
    let nodes = reading.subjects(rdf::TYPE, tb::DUTY).into_iter().filter(is_for_level);
    let duty = |node| Duty {
        level: level.into(),
        text: value(node, tb::QUOTE).into(),
        source: value(node, tb::ORIGIN).into(),
    };
    Ok(nodes.sorted_by_key(|&node| value(node, tb::RANK).parse::<usize>().ok()).map(duty).collect())
}
