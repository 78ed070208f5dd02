//! Clauses that give part of the work another level: 不停电时提高一级, 涉及母差保护的为三级.

use std::sync::Arc;

use regex::Regex;
use tailboard_ontology::{Level, Scale};
use tailboard_text::{Folded, Span};

use crate::{Reading, Result};

/// The finder of such clauses.
pub(crate) struct LevelClauses(Regex);

/// One clause, with its spans in the text that was searched.
pub(crate) struct LevelClause {
    pub span: Span,
    /// The words that say which work it is for, without 其中 before or 时 after them. Empty if it does not say.
    pub condition: Span,
    change: Change,
}

enum Change {
    Raised,
    Lowered,
    Named(String),
}

impl LevelClauses {
    pub fn of(reading: &Reading) -> Result<Arc<Self>> {
        // A named level must end its clause: 为一级负荷供电 names none.
        let template = concat!(
            r"(?<clause>(?:[1-9][.、)])?<<table-condition-start>>*(?<condition>[^,;:(。\n]*?)",
            r"(?:<<table-condition-end>>|,)*",
            r"(?:(?:(?<raised><<table-level-raised>>)|(?<lowered><<table-level-lowered>>))<<table-level-tail>>*",
            r"|<<table-level-named>>(?<level>[^,;(。\n]{1,4}?)<<table-level-unit>><<table-level-tail>>*(?:[,;)。\n]|$)))",
        );
        reading.cached_for_ontology("", || Ok(Self(reading.ontology.phrasebook.regex(template)?)))
    }

    pub fn find(&self, text: &str) -> Vec<LevelClause> {
        let folded = Folded::new(text);
        let clause = |parts: regex::Captures<'_>| {
            let span = |name| parts.name(name).filter(|part| !part.is_empty()).map(|part| folded.span(part.range()));
            let change = match parts.name("level") {
                Some(name) => Change::Named(name.as_str().to_owned()),
                None if parts.name("raised").is_some() => Change::Raised,
                None => Change::Lowered,
            };
            let [span, condition] = ["clause", "condition"].map(|name| span(name).unwrap_or_default());
            LevelClause { span, condition, change }
        };
        self.0.captures_iter(folded.as_str()).map(clause).collect()
    }
}

impl LevelClause {
    /// The level of the work that it is for, where the rest has `own`. None if the scale has no such level.
    pub fn level<'a>(&self, scale: &'a Scale, own: &Level) -> Option<&'a Level> {
        match &self.change {
            Change::Raised => scale.levels.get(own.rank.saturating_sub(1)),
            Change::Lowered => scale.levels.get(own.rank + 1),
            Change::Named(name) => scale.read_cell(name),
        }
    }
}
