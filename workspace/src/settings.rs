use std::fs;
use std::path::Path;

use jiff::tz::TimeZone;
use serde::Deserialize;
use tailboard_kg::Limits;
use tailboard_text::Language;

use crate::{Error, Result};

/// What `init` writes as `tailboard.toml`.
pub const TEMPLATE: &str = r#"# The language of answers: "zh" or "en".
language = "zh"

# The time zone that decides what day it is, and in which times are shown. Unless it is set, it is the machine's.
# time_zone = "Asia/Shanghai"

# The shipped grading rules are examples, not regulation. They give a level only if you adopt them here.
adopt_example_rules = false

# A query is stopped after this time or memory, and its result is cut after this many rows.
[queries]
# seconds = 30
# memory_mib = 1024
# rows = 1000000

# A rate of fewer inspections than `small_sample` is not ranked. A person with `habitual_violations` in
# `habitual_months` is habitual. Numbers of people below `smallest_cell` are hidden.
[profiles]
# small_sample = 30
# habitual_violations = 3
# habitual_months = 12
# smallest_cell = 5
# The points in a calendar year at which the bulletin names a unit. Unless they are set, it names none.
# bureau_points = 200
# contractor_points = 50

# A job finds its row of the grading table by n-grams and terms. These give a share to the other two vectors.
[grading]
# sentence_vectors = 0.0
# structure_vectors = 0.0

# The encoder for each language: a name on the model hub, or a folder.
[encoders]
# zh = "google-bert/bert-base-chinese"
# en = "sentence-transformers/all-MiniLM-L6-v2"
"#;

/// The template with the example rules adopted or not.
pub fn adopting(example_rules: bool) -> String {
    TEMPLATE.replace("adopt_example_rules = false", &format!("adopt_example_rules = {example_rules}"))
}

pub fn for_demo() -> String {
    format!(
        "# `tailboard demo` made this workspace and may add its sample records to it.\ndemo = true\n\n{}",
        adopting(true)
    )
}

/// A workspace's `tailboard.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub language: Language,
    #[serde(with = "jiff::fmt::serde::tz::optional")]
    pub(crate) time_zone: Option<TimeZone>,
    pub adopt_example_rules: bool,
    pub demo: bool,
    pub queries: QuerySettings,
    pub profiles: ProfileSettings,
    pub grading: GradingSettings,
    pub encoders: Encoders,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Encoders {
    pub zh: Option<String>,
    pub en: Option<String>,
}

impl Settings {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(Error::io(path))?;
        toml::from_str(&text).map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
    }
}

/// The workspace's limits on queries, from `[queries]` in its settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QuerySettings {
    seconds: Option<u64>,
    memory_mib: Option<usize>,
    rows: Option<usize>,
}

impl QuerySettings {
    pub fn limits(&self) -> Limits {
        let usual = Limits::default();
        Limits {
            time: self.seconds.map_or(usual.time, std::time::Duration::from_secs),
            memory: self.memory_mib.map_or(usual.memory, |mib| mib.saturating_mul(1 << 20)),
            rows: self.rows.unwrap_or(usual.rows),
            ..usual
        }
    }
}

/// The workspace's thresholds, from `[profiles]` in its settings.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProfileSettings {
    pub small_sample: usize,
    pub habitual_violations: std::num::NonZeroUsize,
    pub habitual_months: std::num::NonZeroU8,
    pub smallest_cell: usize,
    /// The points in a calendar year at which a bulletin names a bureau, and a contractor.
    pub bureau_points: Option<f64>,
    pub contractor_points: Option<f64>,
}

impl Default for ProfileSettings {
    fn default() -> Self {
        Self {
            small_sample: 30,
            habitual_violations: 3.try_into().expect("not zero"),
            habitual_months: 12.try_into().expect("not zero"),
            smallest_cell: 5,
            bureau_points: None,
            contractor_points: None,
        }
    }
}

/// The `[grading]` table of `tailboard.toml`: each vector's share of a row's similarity. The n-grams have the rest.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GradingSettings {
    pub sentence_vectors: f32,
    pub structure_vectors: f32,
}
