//! The filters for what a workspace knows by name, though no record need have it: terms, units, causes and voltages.

use itertools::Itertools;
use jiff::civil::Date;
use tailboard_ontology::{Cause, Level};
use tailboard_text::{Voltage, fold};

use super::column::{Column, ColumnKind, role};
use super::{Filter, Table, Test};
use crate::Result;

impl Table {
    /// The records that concern a term or a station.
    pub fn about(&self, name: &str) -> Filter {
        let column = [role::TEXT, role::WORK].into_iter().find(|name| self.column(name).is_ok());
        Filter::new(column.unwrap_or(role::TEXT), Test::About(name.to_owned()))
    }

    /// The records of a bureau or a contractor, by its name, an alias or a part of only one name.
    pub fn of_unit(&self, given: &str) -> Result<Filter> {
        let columns = [role::BUREAU, role::UNIT].into_iter().filter_map(|name| self.column(name).ok()).collect_vec();
        // A plan or a report may name a unit that the ledger does not know.
        let names = columns.iter().flat_map(|column| &column.values).map(|value| &value.name).unique();
        let alike = names.filter(|name| fold(name).contains(&fold(given))).exactly_one().ok();
        let name = self.units.find("unit", given).or_else(|error| alike.cloned().ok_or(error))?;
        let usual = if self.units.is_contractor(&name) { role::UNIT } else { role::BUREAU };
        let column = columns.iter().max_by_key(|column| (column.value(&name).is_some(), column.name == usual));
        Ok(Filter::new(column.map_or(usual, |column| &column.name), Test::value(&name)))
    }

    /// In every spelling that the records have for it.
    pub fn at_voltage(&self, kilovolts: f64) -> Filter {
        let voltage = Voltage::from_kilovolts(kilovolts);
        let spelt =
            self.column(role::VOLTAGE).map(|it| it.names(|value| Voltage::from_cell(&value.name) == Some(voltage)));
        let names = spelt.ok().filter(|names| !names.is_empty()).unwrap_or_else(|| vec![voltage.to_string()]);
        Filter::new(role::VOLTAGE, Test::Values(names))
    }

    /// By their ranks on the scale in force.
    pub fn at_levels(&self, ranks: impl Iterator<Item = usize>) -> Option<Filter> {
        let scale = self.reading.scale().ok()??;
        let names = ranks.filter_map(|rank| Some(scale.levels.get(rank)?.label.zh.clone()));
        Some(Filter::new(role::LEVEL, Test::Values(names.collect())))
    }

    pub fn with_cause(&self, iri: &str) -> Option<Filter> {
        Some(Filter::new(role::CAUSE, Test::value(&self.reading.ontology.taxonomy.get(iri)?.label.zh)))
    }

    /// The one cause that a filter names.
    pub fn cause_of(&self, filter: &Filter) -> Option<&Cause> {
        self.cause_named(filter.only_value()?)
    }

    fn cause_named(&self, name: &str) -> Option<&Cause> {
        let causes = self.reading.ontology.taxonomy.causes().iter();
        causes.filter(|cause| cause.label.zh == name).min_by_key(|cause| cause.replaced_by.is_some())
    }

    /// The mildest of a filter's levels.
    pub fn mildest_level(&self, filter: &Filter) -> Option<&Level> {
        let scale = self.reading.scale().ok()??;
        filter.values().filter_map(|name| scale.read_cell(name)).max_by_key(|level| level.rank)
    }

    /// Where a period that is open at its end ends.
    pub fn last_day(&self, today: Date) -> Date {
        self.dates().and_then(|(_, last)| last.parse().ok()).map_or(today, |last| today.max(last))
    }

    /// Whether a name could be a value of this column, so that having no record of it is an answer and no mistake.
    pub(super) fn could_hold(&self, column: &Column, name: &str) -> bool {
        match column.name.as_str() {
            role::CAUSE => self.cause_named(name).is_some(),
            role::VOLTAGE => Voltage::from_cell(name).is_some(),
            _ => column.kind == ColumnKind::Units && !self.units.spellings(name).is_empty(),
        }
    }
}
