//! Knowledge that is still in the graph, and no longer shapes any answer.

use async_graphql::Enum;
use rustc_hash::FxHashSet;
use serde::Serialize;
use tailboard_kg::TermId;
use tailboard_ontology::ns::{owl, tb};
use tailboard_text::Language;

use crate::Reading;

/// Why a term, cause or rule is not in use.
#[derive(Clone, Copy, Debug, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Disuse {
    /// Kept only for the records that link to it.
    Retired,
    /// Another stands for it.
    Merged,
    /// A rule of another scale, or an example that is not adopted or has been revised.
    NotInForce,
}

/// The IRIs of the rules that do not grade.
struct IdleRules(FxHashSet<String>);

impl IdleRules {
    fn of(reading: &Reading) -> Self {
        // While the scale cannot be told, no rule grades.
        let in_force = reading.rules_in_force().unwrap_or_default();
        let in_force: FxHashSet<_> = in_force.iter().map(|(rule, _)| &rule.iri).collect();
        let all = reading.ontology.rules.iter().map(|rule| &rule.iri);
        Self(all.filter(|iri| !in_force.contains(iri)).cloned().collect())
    }
}

impl Disuse {
    /// `None` for a node that is in use.
    pub fn of(reading: &Reading, node: TermId) -> Option<Self> {
        if reading.value(node, tb::REPLACED_BY).is_some() {
            return Some(Self::Merged);
        }
        if reading.value(node, owl::DEPRECATED) == Some("true") {
            return Some(Self::Retired);
        }
        let idle = reading.index(|reading| Ok(IdleRules::of(reading))).ok()?;
        idle.0.contains(reading.text(node)).then_some(Self::NotInForce)
    }

    pub fn label(self, language: Language) -> &'static str {
        match self {
            Self::Retired => language.pick("已停用", "retired"),
            Self::Merged => language.pick("已合并", "merged"),
            Self::NotInForce => language.pick("未生效", "not in force"),
        }
    }
}
