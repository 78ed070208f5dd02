//! The conditions that ledgers record in different columns: serious, rectified, overdue, and by an outside crew.
//!
//! Each is none if the ledger has no column that tells.

use jiff::civil::Date;
use tailboard_text::fold;

use super::column::{Column, role};
use super::{Filter, Table, Test};
use crate::Result;
use crate::profile::Crews;

impl Table {
    /// The values of a column that fit the cues of a role.
    fn fitting(&self, column: &Column, cue_role: &str) -> Result<Vec<String>> {
        let compile = || Ok(self.reading.ontology.phrasebook.regex(&format!("^<<{cue_role}>>$"))?);
        let pattern = self.reading.cached_for_ontology(cue_role, compile)?;
        Ok(column.names(|value| pattern.is_match(&fold(&value.name))))
    }

    /// None too if the code list knows none of the ledger's severities.
    pub fn serious(&self) -> Option<Filter> {
        let column = self.with_role(role::SEVERITY).filter(|column| column.is_ranked())?;
        Some(Filter::new(&column.name, Test::Values(column.names(|value| value.serious))))
    }

    pub fn rectified(&self) -> Result<Option<Filter>> {
        if let Some(status) = self.with_role(role::RECTIFICATION) {
            let (done, open) = (self.fitting(status, "ask-rectified")?, self.fitting(status, "ask-unrectified")?);
            // A column of remarks under the same header says neither.
            if 2 * (done.len() + open.len()) >= status.different {
                return Ok(Some(Filter::new(&status.name, Test::Values(done))));
            }
        }
        Ok(self.with_role(role::RECTIFIED_ON).map(|column| Filter::new(&column.name, Test::Filled)))
    }

    /// What is not known to be rectified is open.
    pub fn open(&self) -> Result<Option<Filter>> {
        Ok(self.rectified()?.map(|rectified| self.complement(rectified)))
    }

    /// The filters that take the open violations whose deadline is before `today`.
    pub fn overdue(&self, today: Date) -> Result<Option<Vec<Filter>>> {
        if let Some((deadline, open)) = self.with_role(role::DEADLINE).zip(self.open()?) {
            let passed = Test::Period { from: None, to: today.yesterday().unwrap_or(today) };
            return Ok(Some(vec![Filter::new(&deadline.name, passed), open]));
        }
        let Some(status) = self.with_role(role::RECTIFICATION) else { return Ok(None) };
        let overdue = self.fitting(status, "ask-overdue")?;
        Ok((!overdue.is_empty()).then(|| vec![Filter::new(&status.name, Test::Values(overdue))]))
    }

    /// Rectified after the deadline.
    pub fn late(&self) -> Option<Filter> {
        let (done, deadline) = self.with_role(role::RECTIFIED_ON).zip(self.with_role(role::DEADLINE))?;
        Some(Filter::new(&done.name, Test::LaterThan(deadline.name.clone())))
    }

    /// By a column that says so, or else by the crew's unit being none of the utility's own.
    pub fn outside(&self) -> Result<Option<Filter>> {
        let crews = Crews::of(&self.reading)?;
        for column in [role::OPERATING_UNIT, role::OUTSOURCED].into_iter().filter_map(|role| self.with_role(role)) {
            let outside = column.names(|value| crews.says_outside(&value.name));
            if !outside.is_empty() {
                return Ok(Some(Filter::new(&column.name, Test::Values(outside))));
            }
        }
        let Some(unit) = self.with_role(role::UNIT) else { return Ok(None) };
        let outside = unit.names(|value| crews.is_outside_unit(&self.units, &value.name));
        Ok(Some(Filter::new(&unit.name, Test::Values(outside))))
    }

    /// The points in a calendar year at which the workspace names a bureau, or a crew's unit.
    pub fn points_limit(&self, column: &str) -> Option<f64> {
        let limits = &self.reading.workspace.settings().profiles;
        match column {
            role::BUREAU => limits.bureau_points,
            role::UNIT => limits.contractor_points,
            _ => None,
        }
    }

    /// The other records: by the other values where every cell is filled, as that reads better than a denial.
    pub fn complement(&self, filter: Filter) -> Filter {
        match (self.column(&filter.column), &filter.any_of[..]) {
            (Ok(column), [Test::Values(names)]) if !filter.negated && column.filled == self.records() => {
                Filter::new(&column.name, Test::Values(column.names(|value| !names.contains(&value.name))))
            }
            _ => filter.opposite(),
        }
    }
}
