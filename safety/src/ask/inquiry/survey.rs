//! Finding the columns that a subject's records have, and the values of each.

use std::collections::BTreeMap;

use itertools::Itertools;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, NamedNode, TermRef};
use tailboard_kg::{Rows, TermId, lexical_form};
use tailboard_ontology::ns::{cell, field, mint, skos, tb, unmint};
use tailboard_ontology::{Cue, Label};
use tailboard_text::{Progress, Voltage, fold};

use super::Subject;
use super::column::{Column, ColumnKind, Grain, Value, amount, role};
use super::lines::Lines;
use super::table::{COLUMN_CUES, pattern_of, value_name};
use crate::profile::{self, Units};
use crate::{Reading, Result};

/// A column with more different cells than this is searched for words, and its values are not listed.
const MOST_VALUES: usize = 5000;
/// The same for the work inspected, which some ledgers choose from a list and others write freely.
const MOST_KINDS_OF_WORK: usize = 100;
/// A column of numbers or dates may have one other cell, such as 待定, in this many.
const RAREST_ODD_CELL: usize = 5;

pub(super) struct Contents {
    pub records: usize,
    pub columns: Vec<Column>,
}

impl Contents {
    pub fn of_records(reading: &Reading, subject: &Subject, _: &dyn Progress) -> Result<Self> {
        // Listing the properties reads the whole graph. As a summary, it matters only when a column comes or goes.
        let headers = reading.summary(|reading| Ok(Headers::of(reading)))?;
        Survey::new(reading, &*profile::units(reading)?, *subject).contents(&headers)
    }

    /// `reading` has the plan in its view.
    pub fn of_plan(reading: &Reading, units: &Units) -> Result<Self> {
        Survey::new(reading, units, Subject::PlannedJobs).contents(&Headers::of(reading))
    }
}

/// The names of the coded fields and of the kept columns that any record has.
#[derive(PartialEq)]
struct Headers {
    fields: Vec<String>,
    kept: Vec<String>,
}

impl Headers {
    fn of(reading: &Reading) -> Self {
        let names_under = |base| {
            reading.view.properties().filter_map(|property| unmint(base, reading.text(property))).sorted().collect()
        };
        Self { fields: names_under(field::BASE), kept: names_under(cell::BASE) }
    }
}

/// One pass over the properties of a subject's records.
struct Survey<'a> {
    reading: &'a Reading,
    units: &'a Units,
    subject: Subject,
    records: Rows<'a>,
}

impl<'a> Survey<'a> {
    fn new(reading: &'a Reading, units: &'a Units, subject: Subject) -> Self {
        let mut records = Rows::with(&reading.view, oxrdf::vocab::rdf::TYPE, &subject.class());
        if subject == Subject::Violations {
            records.having(tailboard_kg::Column::SUBJECT, tb::VIOLATED, &Literal::from(true));
        }
        Self { reading, units, subject, records }
    }

    /// Where a word could mean two columns, it means the earlier.
    fn contents(&self, headers: &Headers) -> Result<Contents> {
        use ColumnKind::{Calendar, Category, Date, Links, Prose, Units};
        let own = |(name, property, kind): (&str, oxrdf::NamedNodeRef<'_>, ColumnKind)| {
            self.column(name, vec![property.into()], Some(kind))
        };
        let places = [(role::BUREAU, tb::BUREAU, Units), (role::UNIT, tb::UNIT, Units)];
        let mut columns = places.into_iter().filter_map(own).collect_vec();
        for name in headers.fields.iter().sorted_by_key(|name| profile::field_order(name)) {
            let properties = [cell::BASE, field::BASE].map(|base| mint(base, name));
            let kind = self.reading.ontology.code_list(name).map(|_| Category);
            columns.extend(self.column(name, properties.into(), kind));
        }
        let others = [
            (role::LEVEL, tb::LEVEL, Category),
            ("accident_type", tb::ACCIDENT_TYPE, Category),
            (role::WORK, tb::WORK, Category),
            ("station", tb::STATION, Category),
            (role::VOLTAGE, tb::KILOVOLTS, Category),
            (role::TEXT, tb::TEXT, Prose),
            (role::BEHAVIOUR, tb::TYPICAL, Links),
            (role::CAUSE, tb::CAUSE, Links),
            (role::DATE, tb::DATE, Date),
            ("month", tb::DATE, Calendar(Grain::Month)),
            ("quarter", tb::DATE, Calendar(Grain::Quarter)),
            ("year", tb::DATE, Calendar(Grain::Year)),
        ];
        let county = self.units.has_counties().then_some((role::COUNTY, tb::BUREAU, Units));
        let kept = headers.kept.iter().filter_map(|name| self.column(name, vec![mint(cell::BASE, name)], None));
        columns.extend(others.into_iter().chain(county).filter_map(own).chain(kept));
        let mut columns = columns.into_iter().unique_by(|column| column.name.clone()).collect_vec();
        columns.extend(own((role::POINTS, tb::LISTED_POINTS, ColumnKind::Number)));
        let has_severity = columns.iter().any(|column| column.name == role::SEVERITY);
        for column in &mut columns {
            self.recognise(column)?;
            if !has_severity && column.role == column.name && self.holds_severities(column) {
                column.role = role::SEVERITY.into();
            }
            column.values.iter_mut().for_each(|value| self.describe(&column.role, value));
        }
        for role in [role::POINTS, role::DEADLINE, role::RECTIFICATION, role::RECTIFIED_ON] {
            self.join_namesakes(role, &mut columns);
        }
        Ok(Contents { records: self.records.len(), columns })
    }

    /// Makes one column of those that have a role in different files, as 扣分 in one year's and 记分 in the next's. One
    /// that was mapped to the field comes first, and the catalogue's points count only where a row has none.
    fn join_namesakes(&self, role: &str, columns: &mut Vec<Column>) {
        let listed = tb::LISTED_POINTS.into_owned();
        let is_listed = |column: &Column| column.properties == [listed.clone()];
        let namesakes = columns.extract_if(.., |column| column.role == role);
        let mut namesakes = namesakes.sorted_by_key(|column| (is_listed(column), column.name != role));
        let Some(mut first) = namesakes.next() else { return };
        let mut others = Vec::new();
        for other in namesakes {
            let both = self.column(&first.name, [&first.properties[..], &other.properties].concat(), Some(first.kind));
            match both.filter(|both| is_listed(&other) || both.filled == first.filled + other.filled) {
                Some(both) => first = Column { role: first.role, label: first.label, ..both },
                None => others.push(other),
            }
        }
        columns.extend([first].into_iter().chain(others));
    }

    /// Each stored value with its number of records.
    fn cells(&self, properties: &[NamedNode]) -> Vec<(TermId, usize)> {
        let mut rows = self.records.clone();
        let mut join = |property: &NamedNode| rows.join_optional(tailboard_kg::Column::SUBJECT, property.as_ref());
        let joined = properties.iter().map(&mut join).collect_vec();
        let groups = rows.count_by(&joined).into_iter();
        groups.filter_map(|group| Some((group.key.into_iter().flatten().next()?, group.count as usize))).collect()
    }

    /// None if no record has a value. Without a `kind`, the cells decide it.
    fn column(&self, name: &str, mut properties: Vec<NamedNode>, kind: Option<ColumnKind>) -> Option<Column> {
        let reading = self.reading;
        properties.retain(|property| reading.view.id(property).is_some());
        let mut cells = self.cells(&properties);
        if name == role::LEVEL && self.subject == Subject::PlannedJobs && !self.records.is_empty() {
            cells = cells.into_iter().chain(self.levels()).unique_by(|(id, _)| *id).collect();
        }
        if cells.is_empty() {
            return None;
        }
        let terms = cells.iter().map(|&(id, _)| reading.view.term(id)).collect_vec();
        let is_work = name == role::WORK && self.subject == Subject::Violations;
        let kind = match kind.unwrap_or_else(|| self.kind_of(&cells)) {
            ColumnKind::Category if cells.len() > if is_work { MOST_KINDS_OF_WORK } else { MOST_VALUES } => {
                ColumnKind::Prose
            }
            kind => kind,
        };
        let is_text = matches!(kind, ColumnKind::Category | ColumnKind::Prose) && terms[0].is_literal();
        Some(Column {
            name: name.to_owned(),
            role: name.to_owned(),
            label: reading.ontology.code_list(name).map_or_else(|| Label::same(name), |list| list.label.clone()),
            kind,
            values: if kind == ColumnKind::Prose { Vec::new() } else { self.values(name, kind, &terms) },
            lines: Lines::new(terms.iter().filter(|_| is_text).map(|&term| lexical_form(term))),
            filled: cells.iter().map(|(_, count)| count).sum(),
            different: cells.len(),
            properties,
        })
    }

    /// Each level of the scale, with no records. That a plan has no job at level I is an answer.
    fn levels(&self) -> impl Iterator<Item = (TermId, usize)> {
        let levels = self.reading.scale().ok().flatten().into_iter().flat_map(|scale| &scale.levels);
        levels.filter_map(|level| Some((self.reading.node(&level.iri)?, 0)))
    }

    fn kind_of(&self, cells: &[(TermId, usize)]) -> ColumnKind {
        let mostly = |passes: &dyn Fn(TermRef<'_>) -> bool| {
            let odd = cells.iter().filter(|(id, _)| !passes(self.reading.view.term(*id)));
            odd.count() * RAREST_ODD_CELL <= cells.len()
        };
        if mostly(&|term| matches!(term, TermRef::Literal(literal) if literal.datatype() == xsd::DATE)) {
            ColumnKind::Date
        } else if mostly(&|term| amount(lexical_form(term)).is_some()) {
            ColumnKind::Number
        } else {
            ColumnKind::Category
        }
    }

    fn values(&self, column: &str, kind: ColumnKind, terms: &[TermRef<'_>]) -> Vec<Value> {
        let mut values = BTreeMap::<String, Value>::new();
        for &term in terms {
            let name = value_name(self.reading, self.units, kind, term);
            let names = match column {
                role::BUREAU | role::UNIT => self.units.upwards(&name).map(str::to_owned).collect(),
                role::CAUSE => {
                    let path = self.reading.ontology.taxonomy.path(lexical_form(term));
                    path.iter().map(|cause| cause.label.zh.clone()).chain([name]).unique().collect()
                }
                _ => vec![name],
            };
            for name in names {
                let value = values.entry(name.clone()).or_insert_with(|| Value { name, ..Value::default() });
                value.stored.push(term.into_owned());
            }
        }
        values.into_values().collect()
    }

    /// Gives a column its role and its label, by its name or its header.
    fn recognise(&self, column: &mut Column) -> Result<()> {
        let [of_text, of_numbers, of_dates] = COLUMN_CUES;
        let role = match column.kind {
            ColumnKind::Number => of_numbers,
            ColumnKind::Date => of_dates,
            _ => of_text,
        };
        let (ontology, header) = (&self.reading.ontology, fold(&column.name));
        if let Some(cue) = ontology.phrasebook.cues(role).find(|cue| cue.means.as_ref() == Some(&column.name)) {
            column.label = self.label_of(cue).unwrap_or_else(|| column.label.clone());
            return Ok(());
        }
        for cue in ontology.phrasebook.cues(role).filter(|cue| cue.means.is_some()) {
            if pattern_of(cue)?.is_match(&header) {
                column.role = cue.means.clone().unwrap_or_else(|| column.name.clone());
                break;
            }
        }
        Ok(())
    }

    /// Whether all its values are severities in words, such as 一般违章, whatever its header.
    fn holds_severities(&self, column: &Column) -> bool {
        let Some(list) = self.reading.ontology.code_list(role::SEVERITY) else { return false };
        let is_severity = |value: &Value| value.name.chars().count() > 2 && list.read_cell(&value.name).is_some();
        column.kind == ColumnKind::Category && column.values.iter().all(is_severity)
    }

    fn label_of(&self, cue: &Cue) -> Option<Label> {
        let labels = self.reading.objects(self.reading.node(&cue.iri)?, skos::PREF_LABEL);
        let in_language = |tag: &str| {
            labels.iter().find_map(|&id| match self.reading.view.term(id) {
                TermRef::Literal(label) if label.language() == Some(tag) => Some(label.value().to_owned()),
                _ => None,
            })
        };
        Some(Label { zh: in_language("zh")?, en: in_language("en")? })
    }

    /// Adds what the list of units and the ontology know of a value.
    fn describe(&self, role: &str, value: &mut Value) {
        let ontology = &self.reading.ontology;
        if [role::BUREAU, role::COUNTY, role::UNIT].contains(&role) {
            value.synonyms = self.units.spellings(&value.name);
        }
        let own_code = ontology.code_list(role).and_then(|list| list.read_cell(&value.name));
        // A ledger may put 行为违章 under another header than the ontology does.
        let any_code = || ontology.code_lists.iter().find_map(|list| list.read_cell(&value.name));
        if let Some(code) = own_code.or_else(|| any_code().filter(|_| value.name.chars().count() > 1)) {
            value.synonyms.extend(code.spellings.iter().cloned());
        }
        value.serious = own_code.is_some_and(|code| code.serious);
        value.rank = own_code.and_then(|code| code.rank).map(|rank| rank as usize);
        if [role::LEVEL, "risk_level"].contains(&role) && self.subject != Subject::Accidents {
            let scale = self.reading.scale().ok().flatten().or(ontology.scales.first());
            if let Some(level) = scale.and_then(|scale| scale.read_cell(&value.name)) {
                value.synonyms.extend(level.label.both().map(str::to_owned).into_iter().chain(level.synonyms.clone()));
                value.rank = Some(level.rank);
            }
        }
        if let Some(voltage) = Voltage::from_cell(&value.name).filter(|_| role == "voltage") {
            value.rank = Some(usize::MAX - (voltage.kilovolts() * 1000.0) as usize);
        }
        if let Some(term) = ontology.vocabulary.named(&value.name) {
            value.synonyms.extend(term.spellings().map(str::to_owned));
        }
    }
}
