//! A record's values, as a report shows them.

use std::collections::BTreeMap;

use itertools::Itertools;
use tailboard_ontology::{Ontology, Scale};
use tailboard_text::message;
use tailboard_workspace::records::{Attribute, Row};

use crate::PreviewRecord;

impl PreviewRecord {
    pub(super) fn new(number: Option<usize>, row: &Row, scale: Option<&Scale>) -> Self {
        Self {
            row: number,
            values: values(row, scale).into_iter().map(|(name, value)| Attribute { name, value }).collect(),
        }
    }
}

fn values(row: &Row, scale: Option<&Scale>) -> Vec<(String, String)> {
    let level = scale.and_then(|scale| scale.levels.iter().find(|level| Some(&level.iri) == row.level.as_ref()));
    let fields = [
        ("text", Some(row.text.clone()).filter(|text| !text.is_empty())),
        ("title", row.title.clone()),
        ("work", row.work.clone()),
        ("date", row.date.map(|date| date.to_string())),
        ("bureau", row.bureau.clone()),
        ("unit", row.unit.clone()),
        ("station", row.station.clone()),
        ("voltage", row.voltage.filter(|_| !row.attributes.contains_key("voltage")).map(|voltage| voltage.to_string())),
        ("level", level.map(|level| level.name.clone())),
        ("violated", row.violated.map(|violated| violated.to_string())),
    ];
    let fields = fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    fields.chain(row.attributes.clone()).chain(row.cells.clone()).collect()
}

pub(super) fn changes(before: &Row, after: &Row, ontology: &Ontology, scale: Option<&Scale>) -> Vec<String> {
    let former_scale = before.level.as_ref().and_then(|level| ontology.level(level)).map(|(scale, _)| scale);
    let [old, new] =
        [(before, former_scale), (after, scale)].map(|(row, scale)| BTreeMap::from_iter(values(row, scale)));
    let shown = |value: Option<&String>| value.map_or(message!("（无）", "(none)"), String::clone);
    let changed = old.keys().merge(new.keys()).dedup().filter(|name| old.get(*name) != new.get(*name));
    let changes: Vec<_> =
        changed.map(|name| format!("{name}: {} → {}", shown(old.get(name)), shown(new.get(name)))).collect();
    match () {
        () if !changes.is_empty() => changes,
        () if before.level != after.level => vec![message!("等级所属的分级标准", "the scale of its level")],
        () => vec![message!("个人信息", "personal details")],
    }
}
