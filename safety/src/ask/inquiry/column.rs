//! One column of the records: what it is called, what kind of value it holds, and which values.

use std::sync::LazyLock;

use jiff::civil::Date;
use oxrdf::{NamedNode, Term};
use regex::Regex;
use tailboard_ontology::Label;

use super::lines::Lines;

/// The columns that the program treats in a way of their own. `language.ttl` gives their headers and other names.
pub(crate) mod role {
    pub(crate) use crate::profile::{OPERATING_UNIT, OUTSOURCED};

    pub const BUREAU: &str = "bureau";
    pub const COUNTY: &str = "county";
    pub const UNIT: &str = "unit";
    pub const DATE: &str = "date";
    pub const TEXT: &str = "text";
    pub const WORK: &str = "work";
    pub const VOLTAGE: &str = "voltage";
    pub const LEVEL: &str = "level";
    pub const BEHAVIOUR: &str = "behaviour";
    pub const CAUSE: &str = "cause";
    pub const SEVERITY: &str = "severity";
    pub const POINTS: &str = "points";
    pub const DEADLINE: &str = "deadline";
    pub const RECTIFICATION: &str = "rectification";
    pub const RECTIFIED_ON: &str = "rectified_on";
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ColumnKind {
    /// A few values that recur.
    Category,
    /// Bureaus or contractors, which have aliases and lie within one another.
    Units,
    Number,
    Date,
    /// The month, quarter or year of the record's date.
    Calendar(Grain),
    /// Too varied to choose among, so it is searched for words.
    Prose,
    /// Things of the ontology, of which a record may have several.
    Links,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Grain {
    Month,
    Quarter,
    Year,
}

#[derive(Debug)]
pub(crate) struct Column {
    /// What an inquiry calls it: a field's name, or a kept column's header.
    pub name: String,
    /// What it means, whatever its header: `points` for 扣分. Without a known meaning, its name.
    pub role: String,
    pub label: Label,
    pub kind: ColumnKind,
    /// A record's value is that of the first property that it has.
    pub properties: Vec<NamedNode>,
    /// By name. Prose has none.
    pub values: Vec<Value>,
    /// The different cells, where they are text.
    pub lines: Lines,
    /// How many cells are filled, and how many of them differ.
    pub filled: usize,
    pub different: usize,
}

/// One value of a column.
#[derive(Debug, Default)]
pub(crate) struct Value {
    pub name: String,
    /// What records hold that counts as this value.
    pub stored: Vec<Term>,
    /// Aliases, and the names that the ontology has for it.
    pub synonyms: Vec<String>,
    /// Lower is more severe, or a higher voltage.
    pub rank: Option<usize>,
    pub serious: bool,
}

impl Column {
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.values.binary_search_by(|value| value.name.as_str().cmp(name)).ok().map(|at| &self.values[at])
    }

    /// The names of the values that pass, the most severe first.
    pub fn names(&self, passes: impl Fn(&Value) -> bool) -> Vec<String> {
        let mut found: Vec<_> = self.values.iter().filter(|value| passes(value)).collect();
        found.sort_by_key(|value| value.rank);
        found.into_iter().map(|value| value.name.clone()).collect()
    }

    /// What the table, and the program in either language, call it.
    pub fn headers(&self) -> impl Iterator<Item = &str> {
        self.label.both().into_iter()
    }

    pub fn amounts(&self) -> impl Iterator<Item = f64> {
        self.values.iter().filter_map(|value| amount(&value.name))
    }

    /// Whether it goes by a header of the ledger's, being no field of the program's.
    pub fn is_kept(&self) -> bool {
        self.label.zh == self.name
    }

    /// Whether no two records share a value, as with their numbers.
    pub fn tells_records_apart(&self) -> bool {
        self.kind == ColumnKind::Category && self.filled > 1 && self.different == self.filled
    }

    pub fn is_ranked(&self) -> bool {
        self.values.iter().any(|value| value.rank.is_some())
    }
}

impl Grain {
    /// As 2026-04, 2026-Q2 or 2026.
    pub fn name(self, day: Date) -> String {
        match self {
            Self::Month => day.strftime("%Y-%m").to_string(),
            Self::Quarter => format!("{}-Q{}", day.year(), (day.month() + 2) / 3),
            Self::Year => day.year().to_string(),
        }
    }
}

/// A number with at most a short unit after it: 12, 1,500.5 or 4分.
pub(super) const AMOUNT: &str = r"^-?[0-9][0-9,]*(\.[0-9]+)? ?[^0-9万千百]{0,2}$";
/// What is left of an amount without this is its number.
pub(super) const NOT_OF_A_NUMBER: &str = "[^0-9.-]";

pub(super) fn amount(cell: &str) -> Option<f64> {
    static PATTERNS: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [AMOUNT, NOT_OF_A_NUMBER].map(|pattern| Regex::new(pattern).expect("a fixed pattern")));
    let [whole, other] = &*PATTERNS;
    whole.is_match(cell).then(|| other.replace_all(cell, "").parse().ok())?
}
