//! A work plan as its file gives it, masked, and the one that a workspace keeps. Planned jobs are never precedents.

use async_graphql::SimpleObject;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_ingest::{Field, Mapping, Row, Source, Table, read_tables};
use tailboard_text::mask::{Masker, mask_all};
use tailboard_text::message;

use crate::import::{fields, is_personal_column};
use crate::records::RecordKind;
use crate::{Actor, Error, Reading, Result, Workspace};

/// The most rows that one plan may hold.
pub const MAX_PLAN_ROWS: usize = 5_000;
/// The side table of the kept plan, which is JSON.
const TABLE: &str = "plan";
const KEY: &[u8] = b"1";

/// One sheet of a plan.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct PlanTable {
    pub sheet: Option<String>,
    pub columns: Vec<String>,
}

#[derive(Default, Deserialize, Serialize)]
pub(super) struct PlanFile {
    pub tables: Vec<PlanTable>,
    pub jobs: Vec<PlannedJob>,
    pub warnings: Vec<String>,
}

/// A row, with its level, voltage and mode as their cells spell them.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct PlannedJob {
    pub table: usize,
    pub row: usize,
    pub text: String,
    pub level: String,
    pub voltage: String,
    pub mode: String,
    pub date: Option<String>,
    pub bureau: Option<String>,
    pub cells: Vec<String>,
    /// Why the row could not be lined up with the header.
    pub problem: Option<String>,
}

impl PlanFile {
    pub fn read(reading: &Reading, source: &Source, mapping: &Mapping) -> Result<Self> {
        let mut fields = fields::of(RecordKind::Job, &reading.ontology);
        fields.push(Field::new("mode", "停带电方式|带电方式|作业方式|工作方式|working mode"));
        let found = read_tables(source, &fields, mapping)?;
        let count: usize = found.tables.iter().map(|table| table.rows.len()).sum();
        if count > MAX_PLAN_ROWS {
            return Err(Error::Invalid(message!(
                "{} 有 {count} 行，一份计划最多 {MAX_PLAN_ROWS} 行",
                "{} has {count} rows; a plan may have {MAX_PLAN_ROWS}",
                source.name()
            )));
        }
        let mut plan = Self { warnings: found.warnings, ..Self::default() };
        found.tables.into_iter().for_each(|table| plan.add(table));
        Ok(plan)
    }

    fn add(&mut self, table: Table) {
        let dates = table.dates("date", None).inspect_err(|error| self.warnings.push(error.to_string())).ok();
        let personal = table.columns.iter().map(|column| is_personal_column(column)).collect_vec();
        let names =
            table.rows.iter().flat_map(|row| row.cells.iter().zip(&personal)).filter(|(_, personal)| **personal);
        let masker = Masker::knowing(names.map(|(cell, _)| cell.as_str()));
        let mask = |cell: &String, is_personal: bool| {
            if is_personal { mask_all(cell) } else { masker.mask(cell).into_owned() }
        };
        for row in &table.rows {
            let row = Row {
                cells: row.cells.iter().zip(&personal).map(|(cell, &personal)| mask(cell, personal)).collect(),
                ..row.clone()
            };
            let [text, level, voltage, mode, date, bureau] =
                ["text", "level", "voltage", "mode", "date", "bureau"].map(|field| table.get(&row, field).to_owned());
            let date = dates.as_ref().and_then(|dates| dates.read(&date).ok()).map(|date| date.to_string());
            let (table, bureau) = (self.tables.len(), Some(bureau).filter(|name| !name.is_empty()));
            self.jobs.push(PlannedJob {
                table,
                row: row.number,
                text,
                level,
                voltage,
                mode,
                date,
                bureau,
                cells: row.cells,
                problem: None,
            });
        }
        for bad in &table.bad_rows {
            // Its cells may lie under the wrong headers, so any of them may be a personal one.
            let cells =
                bad.cells.iter().take(personal.len()).map(|cell| mask(cell, personal.contains(&true))).collect();
            let (table, problem) = (self.tables.len(), Some(bad.reason.clone()));
            self.jobs.push(PlannedJob { table, row: bad.number, cells, problem, ..PlannedJob::default() });
        }
        self.tables.push(PlanTable { sheet: table.sheet, columns: table.columns });
    }

    pub fn kept(reading: &Reading) -> Result<Self> {
        let json = reading.snapshot.get(TABLE, KEY)?;
        let json = json.ok_or_else(|| {
            Error::NotFound(message!(
                "还没有保存过工作计划，请先上传一份，并勾选“存为当前计划”",
                "no work plan is stored; store one with `grade --plan FILE --store`"
            ))
        })?;
        serde_json::from_slice(&json).map_err(|error| Error::Damaged(format!("the work plan cannot be read ({error})")))
    }
}

/// Whether the workspace keeps a work plan.
pub fn has_plan(reading: &Reading) -> Result<bool> {
    Ok(reading.snapshot.get(TABLE, KEY)?.is_some())
}

/// Stores a work plan in place of the last, and gives the number of its rows.
pub fn keep_plan(workspace: &Workspace, actor: &Actor, source: &Source, mapping: &Mapping) -> Result<usize> {
    let plan = PlanFile::read(&workspace.read(actor)?, source, mapping)?;
    workspace.commit(actor, "store a work plan", |edit| {
        edit.put(TABLE, KEY, &serde_json::to_vec(&plan).expect("plain data with string keys"));
        Ok(plan.jobs.len())
    })
}
