//! Narrowing a list of records to a period, and cutting it into pages.

use std::cmp::Reverse;

use itertools::Itertools;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;

use crate::calendar::{Day, Days};
use crate::paging::{PageInfo, Paging, bad_cursor};
use crate::{Reading, Result};

impl Reading {
    /// The day of a record, if it has one.
    pub fn day_of(&self, record: TermId) -> Option<Day> {
        self.value(record, tb::DATE)?.parse().ok().map(Day)
    }

    /// Keeps the records dated within a period. An open one keeps the undated too.
    pub fn keep_within(&self, records: &mut Vec<TermId>, period: Days) {
        if !period.is_open() {
            records.retain(|&record| self.day_of(record).is_some_and(|day| period.contains(day)));
        }
    }
}

/// One page of the records. The latest come first, and the undated last.
pub fn page(reading: &Reading, records: &[TermId], paging: &Paging) -> Result<(Vec<TermId>, PageInfo)> {
    // A record's place is its date, if any, and its IRI, so it holds when records come and go.
    let after = paging.place()?;
    let after = after.as_ref().map(|after| after.split_once(' ').ok_or_else(bad_cursor));
    let after = after.transpose()?.map(|(date, iri)| (Reverse(date), iri));
    let place = |&at: &TermId| ((Reverse(reading.value(at, tb::DATE).unwrap_or_default()), reading.text(at)), at);
    let later = records.iter().map(place).filter(|(place, _)| after.is_none_or(|at| *place > at));
    let mut shown: Vec<_> = later.k_smallest(paging.wanted().min(records.len())).collect();
    let info = paging.cut(&mut shown, |((Reverse(date), iri), _)| format!("{date} {iri}"));
    Ok((shown.into_iter().map(|(_, record)| record).collect(), info))
}
