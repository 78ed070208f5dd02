use std::fs;
use std::path::Path;

use serde::Deserialize;
use tailboard_text::Language;

use crate::grade::GradingSettings;
use crate::profile::ProfileSettings;
use crate::query::QuerySettings;
use crate::{Error, Result};

/// What `init` writes as `tailboard.toml`.
pub(crate) const TEMPLATE: &str = r#"# The language of answers: "zh" or "en".
language = "zh"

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
pub(crate) fn adopting(example_rules: bool) -> String {
    TEMPLATE.replace("adopt_example_rules = false", &format!("adopt_example_rules = {example_rules}"))
}

pub(crate) fn for_demo() -> String {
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
    pub adopt_example_rules: bool,
    pub(crate) demo: bool,
    pub queries: QuerySettings,
    pub profiles: ProfileSettings,
    pub grading: GradingSettings,
    pub(crate) encoders: Encoders,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Encoders {
    pub zh: Option<String>,
    pub en: Option<String>,
}

impl Settings {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(Error::io(path))?;
        toml::from_str(&text).map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
    }
}
