//! The rules in force: which they are, as a list, and as a sheet that imports again.

use async_graphql::SimpleObject;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_ingest::export::Sheet;
use tailboard_ontology::{GradingRule, Level};

use super::voltage_cell::cell_of_voltages;
use crate::grade::{RuleCitation, cite};
use crate::{Reading, Result};

/// Stands in a heading's cell that is empty, since a blank one would be filled from the row above.
const NO_HEADING: &str = "—";

/// A rule in force.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct RuleEntry {
    pub rule: RuleCitation,
    /// Its headings, wording, conditions and notes in one line.
    pub read_as: String,
}

/// The rules in force: the user's tables in their order, and then the examples.
pub fn rules(reading: &Reading) -> Result<Vec<RuleEntry>> {
    let entry = |(rule, level)| RuleEntry {
        rule: cite(rule, level, reading.language),
        read_as: conditions_line(reading, rule),
    };
    Ok(in_order(reading)?.into_iter().map(entry).collect())
}

fn in_order(reading: &Reading) -> Result<Vec<(&GradingRule, &Level)>> {
    let mut rules = reading.rules_in_force()?;
    rules.sort_by_key(|&(rule, _)| {
        let file =
            rule.row.and(rule.origin.as_deref()).and_then(|origin| origin.rsplit_once(',')).map(|(file, _)| file);
        (rule.example, file, rule.row, rule.code.len(), &rule.code)
    });
    Ok(rules)
}

fn term_names(reading: &Reading, iris: &[String]) -> String {
    let vocabulary = &reading.ontology.vocabulary;
    iris.iter().map(|iri| vocabulary.get(iri).map_or(iri.as_str(), |term| term.label.get(reading.language))).join("、")
}

/// A rule's voltages, modes, positions and notes, as cells.
fn condition_cells(reading: &Reading, rule: &GradingRule) -> [String; 4] {
    let [modes, positions] = [&rule.modes, &rule.positions].map(|iris| term_names(reading, iris));
    [cell_of_voltages(reading, &rule.voltages), modes, positions, rule.notes.join("\n")]
}

/// All that grading reads of a rule but its level, in one line.
pub(super) fn conditions_line(reading: &Reading, rule: &GradingRule) -> String {
    let work = rule.headings.iter().map(String::as_str).chain([rule.label.get(reading.language)]).join(" › ");
    let parts = [work].into_iter().chain(condition_cells(reading, rule));
    parts.filter(|part| !part.is_empty()).join(" | ").replace('\n', " ")
}

/// The rules in force and the notes under their tables, as a sheet that `import rules` reads back.
pub fn rules_sheet(reading: &Reading) -> Result<Sheet> {
    let say = |zh: &str, en: &str| reading.language.pick(zh, en).to_owned();
    let mut rules = in_order(reading)?;
    // The note that gave a further rule gives it again.
    rules.retain(|(rule, _)| rule.refines.is_none());
    let depth = rules.iter().map(|(rule, _)| rule.headings.len()).max().unwrap_or_default();
    let others = rules.iter().flat_map(|(rule, _)| &rule.other_cells).map(|(header, _)| header).unique().collect_vec();

    let mut headers = vec![say("规则编号", "rule code")];
    headers.extend((1..=depth).map(|number| format!("{}{number}", say("分类", "heading "))));
    headers.extend([
        say("规则原文", "rule wording"),
        say("作业风险等级", "job risk level"),
        say("电压等级", "voltage level"),
    ]);
    headers.extend([say("作业方式", "mode"), say("作业位置", "position"), say("备注", "notes")]);
    headers.extend([say("版本", "version"), say("出处", "origin"), say("示例", "example")]);
    headers.extend(others.iter().copied().cloned());
    let mut sheet = Sheet::new(say("定级规则", "rules"), headers);
    for (rule, level) in rules {
        let RuleCitation { code, text, level, version, origin, example, .. } = cite(rule, level, reading.language);
        let mut cells = vec![code];
        cells.extend(rule.headings.iter().cloned().pad_using(depth, |_| NO_HEADING.into()));
        cells.extend([text, level].into_iter().chain(condition_cells(reading, rule)));
        let mark = if example { say("示例，非规程", "example, not regulation") } else { String::new() };
        cells.extend([version, origin.unwrap_or_default(), mark]);
        let other = |header: &&String| rule.other_cells.iter().find(|(own, _)| own == *header);
        cells.extend(others.iter().map(|header| other(header).map(|(_, cell)| cell.clone()).unwrap_or_default()));
        sheet.push(cells);
    }
    let scale = reading.scale()?.map(|scale| &scale.iri);
    let notes = reading.ontology.table_notes.iter().filter(|note| Some(&note.scale) == scale);
    let notes = notes.sorted_by_key(|note| (note.origin.as_ref().map(String::len), &note.origin)).collect_vec();
    let width = sheet.columns.len();
    let label = (!notes.is_empty()).then(|| say("注：", "Notes:"));
    for line in label.into_iter().chain(notes.iter().map(|note| note.wording.clone())) {
        sheet.push([line].into_iter().pad_using(width, |_| String::new()));
    }
    Ok(sheet)
}
