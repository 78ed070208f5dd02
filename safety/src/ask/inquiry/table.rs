//! The records of one subject as a table. Its columns are found in the graph, so a new one can be asked about at once.

use std::sync::Arc;

use itertools::Itertools;
use jiff::civil::Date;
use oxrdf::vocab::xsd;
use oxrdf::{NamedNode, TermRef};
use regex::Regex;
use tailboard_kg::lexical_form;
use tailboard_ontology::Cue;
use tailboard_ontology::ns::tb;
use tailboard_text::{Progress, Silent, fold, message, say};

use super::Subject;
use super::column::{Column, ColumnKind, role};
use super::survey::Contents;
use crate::plans::{self, PlanFilter};
use crate::profile::{self, Units};
use crate::records::RecordKind;
use crate::{Error, Reading, Result};

/// The roles of the cues that name columns, by what the column must hold.
pub(crate) const COLUMN_CUES: [&str; 3] = ["ask-column", "ask-number-column", "ask-date-column"];

pub(crate) struct Table {
    /// For planned jobs, its view also holds the plan.
    pub reading: Reading,
    pub subject: Subject,
    pub units: Arc<Units>,
    /// Whether any rate can be worked out.
    pub has_inspections: bool,
    contents: Arc<Contents>,
}

impl Table {
    pub fn of_violations(reading: &Reading) -> Result<Self> {
        Self::of(reading, Subject::Violations, Date::MIN, &Silent)
    }

    /// Planned jobs are those of the latest plan, and of every other that reaches `plans_from`.
    pub fn of(reading: &Reading, subject: Subject, plans_from: Date, progress: &dyn Progress) -> Result<Self> {
        let (units, has_inspections) = (profile::units(reading)?, profile::has_inspections(reading)?);
        // Plans are no part of the graph, so they may change while the graph's caches stand.
        if subject == Subject::PlannedJobs {
            let filter = PlanFilter { from: Some(plans_from.to_string()), ..PlanFilter::default() };
            let reading = plans::with_graph(reading, &filter, progress)?;
            let contents = Arc::new(Contents::of_plan(&reading, &units)?);
            return Ok(Self { reading, subject, units, has_inspections, contents });
        }
        let contents = reading.index_with(&format!("{subject:?}"), &subject, progress, Contents::of_records)?;
        Ok(Self { reading: reading.clone(), subject, units, has_inspections, contents })
    }

    pub fn records(&self) -> usize {
        self.contents.records
    }

    pub fn columns(&self) -> &[Column] {
        &self.contents.columns
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        self.columns().iter().find(|column| column.name == name).ok_or_else(|| {
            let known = self.columns().iter().map(|column| &column.name).join(", ");
            Error::NotFound(message!(
                "记录中没有“{name}”这一列，现有：{known}",
                "the records have no column “{name}”; they have {known}"
            ))
        })
    }

    pub fn with_role(&self, role: &str) -> Option<&Column> {
        self.columns().iter().find(|column| column.role == role)
    }

    /// The first and the last date of the records.
    pub fn dates(&self) -> Option<(&str, &str)> {
        let values = &self.with_role(role::DATE)?.values;
        Some((&values.first()?.name, &values.last()?.name))
    }

    /// Why a figure for this period would mislead, if it lies wholly outside the records. A year may pass without an
    /// accident, but past the last of any other records nothing has been imported yet.
    pub fn uncovered(&self, from: Option<Date>, to: Option<Date>) -> Option<String> {
        let ((first, last), subject) = (self.dates()?, self.subject_in_words());
        let is_later = self.subject != Subject::Accidents && from.is_some_and(|day| *day.to_string() > *last);
        let is_earlier = to.is_some_and(|day| *day.to_string() < *first);
        (is_later || is_earlier).then(|| {
            say!(
                self.reading.language,
                "{subject}的记录从 {first} 到 {last}，没有这段时间的。",
                "The {subject} run from {first} to {last}, and none is of that time."
            )
        })
    }

    pub(super) fn value_name(&self, column: &Column, stored: TermRef<'_>) -> String {
        value_name(&self.reading, &self.units, column.kind, stored)
    }

    /// The group that a stored value counts towards. Bureaus are grouped below `under`.
    pub(super) fn group_name(&self, column: &Column, stored: TermRef<'_>, under: Option<&str>) -> String {
        let name = self.value_name(column, stored);
        if column.name == role::BUREAU { self.units.group(&name, under).to_owned() } else { name }
    }
}

impl Subject {
    pub(super) fn class(self) -> NamedNode {
        match self {
            Self::Violations => RecordKind::Violation.class().into(),
            Self::Jobs => RecordKind::Job.class().into(),
            Self::PlannedJobs => tb::PLANNED_JOB.into(),
            Self::Accidents => RecordKind::Accident.class().into(),
        }
    }
}

pub(super) fn value_name(reading: &Reading, units: &Units, kind: ColumnKind, stored: TermRef<'_>) -> String {
    let (text, ontology) = (lexical_form(stored), &reading.ontology);
    match kind {
        ColumnKind::Units => units.name(text).to_owned(),
        ColumnKind::Calendar(grain) => text.parse().map_or_else(|_| text.to_owned(), |day| grain.name(day)),
        _ if stored.is_named_node() => {
            let level = ontology.level(text).map(|(_, level)| &level.label);
            let label = level
                .or_else(|| ontology.vocabulary.get(text).map(|term| &term.label))
                .or_else(|| ontology.taxonomy.get(text).map(|cause| &cause.label))
                .or_else(|| ontology.typical_violation(text).map(|typical| &typical.label));
            label.map_or(text, |label| &label.zh).to_owned()
        }
        _ if matches!(stored, TermRef::Literal(number) if number.datatype() == xsd::DECIMAL) => format!("{text}kV"),
        _ => text.to_owned(),
    }
}

/// Matches a folded header or value that is one of a cue's words, or holds one of its patterns.
pub(crate) fn pattern_of(cue: &Cue) -> Result<Regex> {
    let words = cue.words.iter().map(|word| format!("^{}$", regex::escape(&fold(word))));
    let pattern = words.chain(cue.patterns.iter().cloned()).map(|one| format!("(?:{one})")).join("|");
    Regex::new(&pattern).map_err(|error| Error::Invalid(format!("{}: {error}", cue.iri)))
}
