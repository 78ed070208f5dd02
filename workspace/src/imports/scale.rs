//! The scale and the rules that are in force, which follow from the imports and the settings.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tailboard_ontology::{GradingRule, Level, Scale};
use tailboard_text::{Language, message};

use crate::{Error, Reading, Result};

/// What the list of imports calls a grading table.
pub const RULES: &str = "rules";

/// The scales of the latest grading table and of the latest graded jobs.
#[derive(PartialEq)]
struct StatedScales([Option<String>; 2]);

fn stated_scales(reading: &Reading) -> Result<StatedScales> {
    let in_force = reading.imports()?.into_iter().rev().filter(|entry| !entry.undone && entry.scale.is_some());
    let (tables, jobs): (Vec<_>, Vec<_>) = in_force.partition(|entry| entry.what == RULES);
    Ok(StatedScales([tables, jobs].map(|entries| entries.into_iter().find_map(|entry| entry.scale))))
}

impl Reading {
    /// The scale that grades are given on: that of the rules, and only without any that of the latest graded jobs.
    pub fn scale(&self) -> Result<Option<&Scale>> {
        let stated = self.summary(stated_scales)?;
        let [of_table, of_jobs] = stated.0.each_ref().map(|iri| self.ontology.scale(iri.as_deref()?));
        let (rules, adopted) = (&self.ontology.rules, self.workspace.settings().adopt_example_rules);
        let of_files = || {
            let rule = rules.iter().find(|rule| !rule.example).or(rules.first().filter(|_| adopted))?;
            self.ontology.level(&rule.level).map(|(scale, _)| scale)
        };
        Ok(of_table.or_else(of_files).or(of_jobs))
    }

    /// Makes a draft reading, whose indexes are its own and still empty, answer as if a table on `scale` were imported.
    pub fn assume_scale(&self, scale: &Scale) -> Result<()> {
        self.cached("", || Ok(StatedScales([Some(scale.iri.clone()), None]))).map(drop)
    }

    /// The scale for an import of levels: the one named, most severe first, or else the workspace's.
    pub fn scale_for_import(&self, named: Option<&[String]>) -> Result<Scale> {
        let Some(named) = named else {
            let message = message!(
                "还不知道等级的轻重顺序，单凭数字无法判断。请在“等级，从最重到最轻”中列出，例如 I,II,III,IV,V",
                "the order of the levels is not known yet, and a numeral does not tell it; \
                           list them most severe first, as in --scale I,II,III,IV,V"
            );
            return self.scale()?.cloned().ok_or(Error::Invalid(message));
        };
        let stated = Scale::stated(named).map_err(Error::Invalid)?;
        Ok(self.ontology.scales.iter().find(|known| known.has_order_of(&stated)).cloned().unwrap_or(stated))
    }

    /// What to tell someone who imports graded jobs on `scale`, if the rules are on another.
    pub fn scale_warning(&self, scale: &Scale) -> Result<Option<String>> {
        let Some(held) = self.scale()?.filter(|held| held.iri != scale.iri) else { return Ok(None) };
        let levels = held.levels.iter().map(|level| level.name.as_str()).collect::<Vec<_>>().join(", ");
        Ok((!self.rules_in_force()?.is_empty()).then(|| {
            message!(
                "定级规则的等级是 {levels}，规则继续生效。这些作业用的是另一套等级，不作为定级的先例",
                "the rules are on the levels {levels} and stay in force; these jobs are on others, so they are no precedents"
            )
        }))
    }

    /// The rules that grade, each with its level; none until the workspace has a scale.
    pub fn rules_in_force(&self) -> Result<Vec<(&GradingRule, &Level)>> {
        let adopts_examples = self.workspace.settings().adopt_example_rules;
        Ok(self.scale()?.map(|scale| in_force(&self.ontology.rules, scale, adopts_examples)).unwrap_or_default())
    }
}

/// Those of `rules` that grade on `scale`. A shipped example needs adopting, and gives way to a row that revises it.
fn in_force<'a>(
    rules: &'a [GradingRule],
    scale: &'a Scale,
    adopts_examples: bool,
) -> Vec<(&'a GradingRule, &'a Level)> {
    let on_scale = |rule: &'a GradingRule| Some((rule, scale.levels.iter().find(|level| level.iri == rule.level)?));
    let is_shipped = |rule: &GradingRule| rule.example && rule.row.is_none();
    let mut found = rules.iter().filter(|rule| adopts_examples || !is_shipped(rule)).filter_map(on_scale).collect_vec();
    let (examples, own): (Vec<&GradingRule>, Vec<_>) =
        found.iter().map(|(rule, _)| *rule).partition(|rule| rule.example);
    if examples.is_empty() {
        return found;
    }
    let own_works: FxHashSet<String> = own.iter().map(|rule| rule.work(Language::Chinese)).collect();
    let revises = |rule: &GradingRule, example: &GradingRule| {
        rule.code == example.code && (rule.example || example.label.both().contains(&rule.label.zh.as_str()))
    };
    let is_revised = |example: &GradingRule| {
        [Language::Chinese, Language::English].iter().any(|&language| own_works.contains(&example.work(language)))
            || is_shipped(example) && rules.iter().any(|rule| rule.row.is_some() && revises(rule, example))
    };
    found.retain(|(rule, _)| !rule.example || !is_revised(rule));
    found
}
