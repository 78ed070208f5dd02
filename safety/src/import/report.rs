//! What an import tells its user. Everything here is masked.

use std::collections::BTreeMap;

use async_graphql::SimpleObject;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_ingest::export::{Sheet, Value};
use tailboard_ontology::{Ontology, Scale};
use tailboard_text::message;

use crate::records::{Attribute, Row};

/// What an import did, or in a dry run would do.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ImportReport {
    /// What `undo` takes; null when nothing was stored.
    pub id: Option<u64>,
    pub dry_run: bool,
    /// New records.
    pub added: usize,
    /// Rows that the workspace already held.
    pub unchanged: usize,
    /// Records that a row replaced.
    pub updated: usize,
    /// Rows that were not loaded.
    pub rejected: Vec<Rejection>,
    /// Files that were not loaded.
    pub skipped: Vec<SkippedFile>,
    /// What was left out, chosen or kept with a gap.
    pub warnings: Vec<String>,
    /// One for each updated record.
    pub overwritten: Vec<Overwrite>,
    /// How each table's columns were read.
    pub tables: Vec<TableMapping>,
    /// The levels that jobs were read on, most severe first.
    pub scale: Vec<String>,
    /// In a dry run, the first records as they would be stored.
    pub first_records: Vec<PreviewRecord>,
}

/// A row that was not loaded.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Rejection {
    /// The number that a spreadsheet program shows beside it.
    pub row: usize,
    pub reason: String,
    /// The file, with its sheet where it has several.
    pub file: String,
    /// The row's cells, with personal details masked.
    pub cells: Vec<String>,
}

/// A file that was not loaded.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct SkippedFile {
    pub file: String,
    /// What is wrong, and what to do.
    pub reason: String,
}

/// A record that a row replaced.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Overwrite {
    /// The record's IRI.
    pub record: String,
    pub file: Option<String>,
    pub row: Option<usize>,
    /// Each as `field: old → new`.
    pub changes: Vec<String>,
}

/// How one table was read.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct TableMapping {
    /// The file, with its sheet where it has several.
    pub place: String,
    /// Its rows, loaded or rejected.
    pub rows: usize,
    pub columns: Vec<ColumnUse>,
}

/// What one column was read as.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ColumnUse {
    pub column: String,
    /// A field's name, `factor`, `kept`, `personal`, `personal, by its cells` or `running number`.
    pub read_as: String,
}

/// A record as it would be stored.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct PreviewRecord {
    /// Its row in its table; null for a document.
    pub row: Option<usize>,
    pub values: Vec<Attribute>,
}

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

impl ImportReport {
    /// The rejected rows with their reasons, in one sheet for each table that had any.
    pub fn rejected_sheets(&self) -> Vec<Sheet> {
        let sheets = self.tables.iter().filter_map(|table| {
            let columns = table.columns.iter().map(|column| column.column.as_str());
            let mut sheet = Sheet::new("rejected", ["file", "row", "reason"].into_iter().chain(columns));
            for rejection in self.rejected.iter().filter(|rejection| rejection.file == table.place) {
                let about = [Value::from(&rejection.file), rejection.row.into(), Value::from(&rejection.reason)];
                sheet.push(about.into_iter().chain(rejection.cells.iter().map(Value::from)));
            }
            (!sheet.rows.is_empty()).then_some(sheet)
        });
        let sheets: Vec<_> = sheets.collect();
        if sheets.is_empty() { vec![Sheet::new("rejected", ["file", "row", "reason"])] } else { sheets }
    }
}
