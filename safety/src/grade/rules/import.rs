//! Importing a grading table, beside the rules in force or in their place.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_import::{Failure, Import, Importer, Place, RowChange, RowReading, TableFile};
use tailboard_ingest::Field;
use tailboard_ontology::ns::rule;
use tailboard_ontology::{GradingRule, Level, Scale, TableNote};
use tailboard_text::{Language, message};

use super::further_rules::further_rules;
use super::rule_columns;
use super::rule_list::conditions_line;
use super::rule_rows::read_sheet;
use super::rule_trial::try_out;
use crate::imports::RULES;
use crate::records::digest;
use crate::{Error, Reading, Result};

/// A row that was read.
struct ReadRow {
    place: Place,
    rule: GradingRule,
}

/// The importer of grading tables.
pub(crate) struct GradingTables {
    scale: Scale,
    rows: Vec<ReadRow>,
    notes: Vec<TableNote>,
}

impl Importer for GradingTables {
    fn what(&self) -> &'static str {
        RULES
    }

    fn fields(&self, reading: &Reading) -> Vec<Field> {
        rule_columns::fields(&reading.ontology)
    }

    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure> {
        let reading = import.reading;
        for table in import.masked(file)? {
            let sheet = read_sheet(reading, &self.scale, &table, &import.options.recipe.mapping)?;
            sheet.rejected.into_iter().for_each(|(row, reason)| import.reject(&table, &row, reason));
            let place = |row| Place::of(&table, row);
            self.rows.extend(sheet.rules.into_iter().map(|(row, rule)| ReadRow { place: place(row), rule }));
            self.notes.extend(sheet.notes.into_iter().map(|(row, line)| note(reading, &self.scale, &place(row), line)));
        }
        Ok(())
    }

    /// A row that contradicts a rule in force fails the whole import, since only the user knows which is out of date.
    fn validate(&mut self, import: &mut Import<'_>) -> Result<()> {
        let (reading, Self { scale, rows, notes }) = (import.reading, &*self);
        let held = HeldRules::new(reading)?;
        if import.options.replace {
            import.report.removed = held.left_out(rows).map(|(rule, level)| read_as(reading, rule, level)).collect();
        } else {
            held.require_scale(reading, scale)?;
            held.require_agreement(scale, rows)?;
        }
        import.report.warnings.extend(contradictions(scale, rows));
        import.report.scale = scale.levels.iter().map(|level| level.name.clone()).collect();
        let notes = notes.iter().unique_by(|note| &note.iri).collect_vec();
        import.report.notes = notes.iter().map(|note| note.wording.clone()).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let rules = self.rules_to_store(import, &held)?;
        let of_rules = rules.iter().flat_map(|(_, rule)| rule.triples());
        import.batch.knowledge = of_rules.chain(notes.into_iter().flat_map(TableNote::triples)).collect();
        import.batch.scale = Some(scale.clone());
        try_out(import, scale, &rules)
    }
}

impl GradingTables {
    pub fn on(scale: Scale) -> Self {
        Self { scale, rows: Vec::new(), notes: Vec::new() }
    }

    /// The rules that the rows give, each with its row. It reports how every row stands to the rules in force.
    fn rules_to_store(&self, import: &mut Import<'_>, held: &HeldRules<'_>) -> Result<Vec<(&Place, GradingRule)>> {
        let (reading, options, scale) = (import.reading, import.options, &self.scale);
        let (mut rules, mut seen) = (Vec::<(&Place, GradingRule)>::new(), FxHashSet::default());
        for ReadRow { place, rule } in &self.rows {
            let standing = held.same(rule);
            let stored = match standing {
                // A rule that is there already keeps its code and origin, unless its table is being replaced by another.
                Some(standing) if !options.replace || rule.origin == standing.origin => standing.clone(),
                _ => named(reading, rule, place, options.sample),
            };
            let is_first = seen.insert(stored.iri.clone());
            // The rules of the ontology's files stay there.
            let is_imported = stored.row.is_some();
            let further = further_rules(reading, scale, &stored, level_of(scale, &stored))?;
            let row_rules = [stored].into_iter().chain(further).collect_vec();
            let earlier = held.earlier(rule).filter(|_| standing.is_none());
            let change = match earlier {
                Some(_) => RowChange::Changed,
                None if standing.is_some() || !is_first => RowChange::Unchanged,
                None => RowChange::New,
            };
            import.report.count(RowReading {
                file: place.file.clone(),
                row: place.row,
                text: rule.label.zh.clone(),
                read_as: row_rules.iter().map(|rule| read_as(reading, rule, level_of(scale, rule))).collect(),
                change,
                was: earlier.map(|(rule, level)| read_as(reading, rule, level)),
            });
            if is_first && is_imported {
                rules.extend(row_rules.into_iter().map(|rule| (place, rule)));
            }
        }
        Ok(rules)
    }
}

fn note(reading: &Reading, scale: &Scale, place: &Place, wording: String) -> TableNote {
    let iri = format!("{}note-{}", rule::BASE, digest(&format!("{}{wording}", scale.iri)));
    let held = reading.ontology.table_notes.iter().find(|held| held.iri == iri).cloned();
    held.unwrap_or(TableNote { iri, wording, scale: scale.iri.clone(), origin: Some(place.to_string()) })
}

/// Gives a row's rule its origin, an IRI from what it says, and its row for a code if it has none.
fn named(reading: &Reading, rule: &GradingRule, place: &Place, is_sample: bool) -> GradingRule {
    // Whoever changes an example's level has made it a rule of their own.
    let is_regraded = |held: &GradingRule| held.example && held.code == rule.code && held.level != rule.level;
    let identity = format!("{}\n{}\n{}", rule.work(Language::Chinese), rule.level, rule.code);
    // The example's terms say which jobs it is for, and a download does not show them.
    let is_original = |held: &&GradingRule| {
        held.row.is_none()
            && held.code == rule.code
            && [Language::Chinese, Language::English].iter().any(|&own| held.work(own) == rule.work(Language::Chinese))
    };
    GradingRule {
        iri: format!("{}{}", rule::BASE, digest(&identity)),
        code: if rule.code.is_empty() { format!("row{}", place.row) } else { rule.code.clone() },
        origin: Some(place.to_string()),
        example: is_sample || rule.example && !reading.ontology.rules.iter().any(is_regraded),
        row: rule.row,
        level: rule.level.clone(),
        other_cells: rule.other_cells.clone(),
        ..reading.ontology.rules.iter().find(is_original).unwrap_or(rule).clone()
    }
}

fn level_of<'a>(scale: &'a Scale, rule: &GradingRule) -> &'a Level {
    scale.levels.iter().find(|level| level.iri == rule.level).expect("its level was read on this scale")
}

fn read_as(reading: &Reading, rule: &GradingRule, level: &Level) -> String {
    format!("{} → {}", conditions_line(reading, rule), level.name)
}

/// A warning for each row that gives the work of an earlier row another level. Both are kept, as the table has both.
fn contradictions(scale: &Scale, rows: &[ReadRow]) -> Vec<String> {
    let (mut first_rows, mut warnings) = (FxHashMap::default(), Vec::new());
    for row in rows {
        let first = *first_rows.entry(row.rule.work(Language::Chinese)).or_insert(row);
        if first.rule.level != row.rule.level {
            let [here, there] = [row, first].map(|row| row.place.worded());
            let [own, theirs] = [row, first].map(|row| &level_of(scale, &row.rule).name);
            warnings.push(message!(
                "{here}把同样的作业定为 {own}，而 {there}定为 {theirs}。定级时取较重的",
                "{here} makes the same work level {own} that {there} makes {theirs}; the more severe is given"
            ));
        }
    }
    warnings
}

type HeldRule<'a> = (&'a GradingRule, &'a Level);

/// The rules in force before the import, without those that notes gave.
struct HeldRules<'a> {
    all: Vec<HeldRule<'a>>,
    /// By their work in either language, since a table is downloaded in one.
    by_work: FxHashMap<String, Vec<HeldRule<'a>>>,
    by_code: FxHashMap<&'a str, HeldRule<'a>>,
}

impl<'a> HeldRules<'a> {
    fn new(reading: &'a Reading) -> Result<Self> {
        let mut all = reading.rules_in_force()?;
        all.retain(|(rule, _)| rule.refines.is_none());
        all.sort_by_key(|(rule, _)| rule.row);
        let mut by_work = FxHashMap::<_, Vec<_>>::default();
        for &held in &all {
            for work in [Language::Chinese, Language::English].map(|language| held.0.work(language)).iter().dedup() {
                by_work.entry(work.clone()).or_default().push(held);
            }
        }
        let by_code = all.iter().map(|&held| (held.0.code.as_str(), held)).collect();
        Ok(Self { all, by_work, by_code })
    }

    fn for_work_of(&self, rule: &GradingRule) -> impl Iterator<Item = HeldRule<'a>> + use<'_, 'a> {
        self.by_work.get(&rule.work(Language::Chinese)).into_iter().flatten().copied()
    }

    /// The rule that says what a row says. A row that is not marked as an example is never one.
    fn same(&self, rule: &GradingRule) -> Option<&'a GradingRule> {
        let same = self.for_work_of(rule).map(|(held, _)| held);
        let same = same.filter(|held| held.level == rule.level && (rule.example || !held.example));
        same.max_by_key(|held| held.code == rule.code)
    }

    /// The rule that a row revises: one for the same work, or with the same code.
    fn earlier(&self, rule: &GradingRule) -> Option<HeldRule<'a>> {
        let by_code = self.by_code.get(rule.code.as_str()).filter(|(held, _)| rule.example || !held.example);
        self.for_work_of(rule).find(|(held, _)| held.level != rule.level).or(by_code.copied())
    }

    /// The imported rules that none of `rows` repeats or revises.
    fn left_out(&self, rows: &[ReadRow]) -> impl Iterator<Item = HeldRule<'a>> + use<'_, 'a> {
        let continued = rows.iter().flat_map(|row| self.for_work_of(&row.rule).chain(self.earlier(&row.rule)));
        let continued: FxHashSet<&'a str> = continued.map(|(held, _)| held.iri.as_str()).collect();
        self.all.iter().copied().filter(move |(held, _)| held.row.is_some() && !continued.contains(held.iri.as_str()))
    }

    /// Only one scale is in force, so a table on another would put the user's rules out of force.
    fn require_scale(&self, reading: &Reading, scale: &Scale) -> Result<()> {
        match reading.scale()?.filter(|held| held.iri != scale.iri && self.all.iter().any(|(rule, _)| !rule.example)) {
            Some(held) => Err(needs_replace(&message!(
                "现有规则的等级是 {}，与这张表的不同",
                "the rules in force are on the levels {}, and this table is on others",
                held.levels.iter().map(|level| &level.name).join(", ")
            ))),
            None => Ok(()),
        }
    }

    fn require_agreement(&self, scale: &Scale, rows: &[ReadRow]) -> Result<()> {
        let mut lines = Vec::new();
        for ReadRow { place, rule } in rows.iter().filter(|row| self.same(&row.rule).is_none()) {
            if let Some((held, theirs)) = self.for_work_of(rule).find(|(held, _)| !held.example) {
                let (here, there) = (place.worded(), held.origin.as_deref().unwrap_or_default());
                let (work, own, code, theirs) = (&rule.label.zh, &level_of(scale, rule).name, &held.code, &theirs.name);
                lines.push(message!(
                    "{here}把“{work}”定为 {own}，而规则 {code}（{there}）定为 {theirs}",
                    "{here} makes “{work}” level {own}, but rule {code} ({there}) makes it {theirs}"
                ));
            }
        }
        if lines.is_empty() { Ok(()) } else { Err(needs_replace(&lines.join("\n"))) }
    }
}

fn needs_replace(reason: &str) -> Error {
    Error::Conflict(message!(
        "{reason}\n没有导入。如果这张表要取代此前导入的表，请勾选“替换”。",
        "{reason}\nNothing was stored. If this table takes the place of those imported before, add --replace."
    ))
}
