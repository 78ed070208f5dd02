//! The grading table: in from a spreadsheet, and out again.

use async_graphql::SimpleObject;
use itertools::Itertools;
use oxrdf::NamedNodeRef;
use serde::{Deserialize, Serialize};
use tailboard_ingest::Source;
use tailboard_ingest::export::Sheet;
use tailboard_ontology::ns::{rule, tb};
use tailboard_ontology::{Conflict, GradingRule, Scale, conflicts};
use tailboard_text::{VoltageRange, message};

use super::rule_rows::{self, RowReader};
use super::{KnowledgeImport, KnowledgeOptions, Place};
use crate::batch::Batch;
use crate::grade::{RuleCitation, cite, rule_book};
use crate::records::digest;
use crate::{Actor, Error, Reading, Result, Role, Workspace, graphs};

const WHAT: &str = "rules";

/// A row that was read, with its rules.
struct ReadRow {
    place: Place,
    text: String,
    rules: Vec<GradingRule>,
}

/// Imports grading tables as one commit.
///
/// Of two rows that give the same work different levels, the milder is refused. A row that contradicts a rule in force
/// fails the whole import, since only the user knows which of the two is out of date.
pub fn import_rules(
    workspace: &Workspace,
    actor: &Actor,
    sources: &[Source],
    options: &KnowledgeOptions,
) -> Result<KnowledgeImport> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    let (mut report, mut rows) = (KnowledgeImport::default(), Vec::new());
    let tables: Vec<_> = sources
        .iter()
        .map(|source| report.tables(source, &rule_rows::fields(), &options.mapping))
        .flatten_ok()
        .try_collect()?;
    let scale = reading.scale_for_import(options.scale.as_deref())?;
    for (table, row) in tables.iter().flat_map(|table| table.rows.iter().map(move |row| (table, row))) {
        let reader = RowReader { vocabulary: &reading.ontology.vocabulary, scale: &scale, table, row };
        let place = Place::of(table, row.number);
        match reader.read() {
            Ok(read) => {
                report
                    .warnings
                    .extend(read.warnings.iter().unique().map(|warning| format!("{}: {warning}", place.worded())));
                let rules = named(read.rules, table.get(row, "code"), &place, options.sample);
                rows.push(ReadRow { place, text: read.text, rules });
            }
            Err(reason) => report.reject(&place, &reader.text(), &reason),
        }
    }
    refuse_contradictions(&reading, &scale, &mut rows, &mut report);
    check_against_rules_in_force(&reading, &scale, &rows, options.replace)?;

    let mut batch = Batch { what: WHAT.into(), ..Batch::default() };
    for row in rows.iter().filter(|row| !row.rules.is_empty()) {
        let held = |rule: &GradingRule| reading.ontology.rules.iter().find(|held| held.iri == rule.iri);
        // A rule that is there already keeps its code and origin, wherever its row has moved.
        batch.knowledge.extend(row.rules.iter().flat_map(|rule| held(rule).unwrap_or(rule).triples()));
        let read_as = row
            .rules
            .iter()
            .map(|rule| format!("{} → {}", describe(&reading, rule), level_name(&scale, rule)))
            .collect();
        report.accept(&row.place, &row.text, read_as, row.rules.iter().any(|rule| held(rule).is_none()));
    }
    report.scale = scale.levels.iter().map(|level| level.name.clone()).collect();
    batch.scale = Some(scale);
    report.store(&reading, batch, sources, options)
}

fn level_name<'a>(scale: &'a Scale, rule: &GradingRule) -> &'a str {
    scale.levels.iter().find(|level| level.iri == rule.level).map_or("", |level| &level.name)
}

/// Gives each rule a code from its row, and an IRI from what it says.
fn named(rules: Vec<GradingRule>, code: &str, place: &Place, example: bool) -> Vec<GradingRule> {
    let several = rules.len() > 1;
    let name = |(at, rule): (usize, GradingRule)| {
        let row = if code.is_empty() { format!("row{}", place.row) } else { code.to_owned() };
        let iri = format!("{}{}", rule::BASE, digest(&format!("{}{code}", rule.version())));
        let code = if several { format!("{row}.{}", at + 1) } else { row };
        GradingRule { iri, code, origin: Some(place.to_string()), example, ..rule }
    };
    rules.into_iter().enumerate().map(name).unique_by(|rule| rule.iri.clone()).collect()
}

fn refuse_contradictions(reading: &Reading, scale: &Scale, rows: &mut [ReadRow], report: &mut KnowledgeImport) {
    let (owners, rules): (Vec<usize>, Vec<GradingRule>) =
        rows.iter().enumerate().flat_map(|(at, row)| row.rules.iter().map(move |rule| (at, rule.clone()))).unzip();
    let rank = |at: usize| scale.levels.iter().position(|level| level.iri == rules[at].level);
    let found = conflicts(&reading.ontology.vocabulary, std::slice::from_ref(scale), &rules);
    let by_severity = found
        .into_iter()
        .map(|Conflict { first, second }| if rank(first) > rank(second) { (first, second) } else { (second, first) });
    let pairs = by_severity.sorted().collect_vec();
    for &(milder, _) in &pairs {
        rows[owners[milder]].rules.retain(|rule| rule.iri != rules[milder].iri);
    }
    for &(milder, graver) in pairs.iter().unique_by(|(milder, _)| owners[*milder]) {
        let (row, other) = (&rows[owners[milder]], rows[owners[graver]].place.worded());
        let rest = if row.rules.is_empty() {
            String::new()
        } else {
            message!("；这一行的其他作业已导入", "; the row's other tasks were loaded")
        };
        let (work, own, theirs) =
            (describe(reading, &rules[milder]), level_name(scale, &rules[milder]), level_name(scale, &rules[graver]));
        report.reject(
            &row.place,
            &row.text,
            &message!(
                "与 {other}矛盾：{work} 在这里是 {own}，在那里是 {theirs}{rest}",
                "it contradicts {other}: {work} is level {own} here and {theirs} there{rest}"
            ),
        );
    }
}

fn check_against_rules_in_force(reading: &Reading, scale: &Scale, rows: &[ReadRow], replace: bool) -> Result<()> {
    let replaced = reading
        .imports()?
        .into_iter()
        .filter(|entry| replace && entry.what == WHAT)
        .map(|entry| graphs::knowledge(entry.id))
        .collect_vec();
    let leaving =
        replaced.iter().flat_map(|graph| reading.graph(graph.as_ref())).filter(|triple| triple.predicate == tb::LEVEL);
    let leaving = leaving.map(|triple| triple.subject).collect_vec();
    let stays = |rule: &&GradingRule| !leaving.contains(&NamedNodeRef::new_unchecked(&rule.iri).into());
    let mut rules = reading.ontology.rules.iter().filter(stays).cloned().collect_vec();
    let held = rules.len();
    rules.extend(rows.iter().flat_map(|row| &row.rules).cloned());
    let found = conflicts(&reading.ontology.vocabulary, std::slice::from_ref(scale), &rules);
    let line = |pair: &Conflict| {
        let (old, new) = (&rules[pair.first], &rules[pair.second]);
        let [there, here] = [old, new].map(|rule| rule.origin.as_deref().unwrap_or_default());
        let (work, own, theirs) = (describe(reading, new), level_name(scale, new), level_name(scale, old));
        message!(
            "{here} 把 {work} 定为 {own}，而规则 {}（{there}）定为 {theirs}",
            "{here} makes {work} level {own}, but rule {} ({there}) makes it {theirs}",
            old.code
        )
    };
    let lines = found.iter().filter(|pair| pair.first < held && pair.second >= held).map(line).join("\n");
    if lines.is_empty() {
        return Ok(());
    }
    Err(Error::Conflict(message!(
        "{lines}\n没有导入。如果这张表要取代此前导入的表，请勾选“替换”。",
        "{lines}\nNothing was stored. If this table takes the place of those imported before, add --replace."
    )))
}

/// A rule's voltage, equipment, acts, modes, positions, exceptions, qualifiers and required words.
fn columns(reading: &Reading, rule: &GradingRule) -> [String; 8] {
    let name = |iri: &String| {
        reading.ontology.vocabulary.get(iri).map_or(iri.clone(), |term| term.label.get(reading.language).to_owned())
    };
    let names = |iris: &[String]| iris.iter().map(name).join("、");
    let voltage = match rule.voltage {
        VoltageRange { min: Some(min), max: Some(max) } => [min, max].iter().dedup().join("~"),
        VoltageRange { min: Some(min), max: None } => format!("{min}{}", reading.language.pick("及以上", " and above")),
        VoltageRange { min: None, max: Some(max) } => format!("{max}{}", reading.language.pick("及以下", " and below")),
        VoltageRange { min: None, max: None } => String::new(),
    };
    let exceptions = rule.exceptions.iter().map(name).chain(rule.unless.iter().cloned()).join("、");
    let [equipment, acts, modes, positions] =
        [&rule.equipment, &rule.acts, &rule.modes, &rule.positions].map(|iris| names(iris));
    [voltage, equipment, acts, modes, positions, exceptions, rule.qualifiers.join("、"), rule.wording.join("、")]
}

const HEADERS: [(&str, &str); 8] = [
    ("电压等级", "voltage"),
    ("设备", "equipment"),
    ("作业行为", "act"),
    ("作业方式", "mode"),
    ("作业位置", "position"),
    ("例外", "except"),
    ("附加条件", "qualifier"),
    ("须含字样", "wording"),
];

/// A rule's conditions in one line.
pub(super) fn describe(reading: &Reading, rule: &GradingRule) -> String {
    let stated =
        columns(reading, rule).into_iter().zip(HEADERS).enumerate().filter(|(_, (value, _))| !value.is_empty());
    // Voltage, equipment, act and mode need no naming.
    stated
        .map(
            |(at, (value, (zh, en)))| {
                if at < 4 { value } else { format!("{}: {value}", reading.language.pick(zh, en)) }
            },
        )
        .join(" | ")
}

/// A rule in force.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct RuleEntry {
    pub rule: RuleCitation,
    /// Its conditions in one line.
    pub read_as: String,
}

/// The rules in force.
pub fn rules(reading: &Reading) -> Result<Vec<RuleEntry>> {
    let entry =
        |(rule, level)| RuleEntry { rule: cite(rule, level, reading.language), read_as: describe(reading, rule) };
    Ok(in_force(reading)?.into_iter().map(entry).collect())
}

fn in_force(reading: &Reading) -> Result<Vec<(&GradingRule, &tailboard_ontology::Level)>> {
    let mut rules = rule_book(reading)?.map(|book| book.rules().to_vec()).unwrap_or_default();
    rules.sort_by_key(|(rule, _)| (rule.example, rule.code.split('.').next().map(str::len), &rule.code));
    Ok(rules)
}

/// The rules in force as a sheet that `import rules` reads back.
pub fn rules_sheet(reading: &Reading) -> Result<Sheet> {
    let say = |(zh, en)| reading.language.pick(zh, en);
    let headers =
        [("规则编号", "rule code"), ("规则原文", "rule wording"), ("作业风险等级", "level")].into_iter().chain(HEADERS);
    let headers = headers.chain([("版本", "version"), ("出处", "origin"), ("示例", "example")]);
    let mut sheet = Sheet::new(say(("定级规则", "rules")), headers.map(say));
    for (rule, level) in in_force(reading)? {
        let RuleCitation { code, text, level, version, origin, example, .. } = cite(rule, level, reading.language);
        let example = if example { say(("示例，非规程", "example, not regulation")) } else { "" };
        sheet.push([code, text, level].into_iter().chain(columns(reading, rule)).chain([
            version,
            origin.unwrap_or_default(),
            example.into(),
        ]));
    }
    Ok(sheet)
}
