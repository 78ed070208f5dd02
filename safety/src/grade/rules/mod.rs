//! Grading tables: reading their rows as rules, trying them out, and listing the rules in force.

mod fragments;
mod further_rules;
mod import;
pub(super) mod level_clauses;
mod rule_columns;
mod rule_list;
mod rule_rows;
mod rule_trial;
#[cfg(test)]
mod tests;
mod voltage_cell;

pub(crate) use self::fragments::join_rule_fragments;
pub(crate) use self::import::GradingTables;
pub use self::rule_list::{RuleEntry, rules, rules_sheet};
pub(crate) use self::voltage_cell::voltages_of_cell;
