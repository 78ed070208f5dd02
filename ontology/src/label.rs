use serde::{Deserialize, Serialize};
use tailboard_text::Language;

/// A wording in both languages. Where only one was given, it stands for both.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Label {
    pub zh: String,
    pub en: String,
}

impl Label {
    /// One wording for both languages.
    pub fn same(text: &str) -> Self {
        Self { zh: text.to_owned(), en: text.to_owned() }
    }

    pub fn get(&self, language: Language) -> &str {
        language.pick(&self.zh, &self.en)
    }

    pub fn both(&self) -> [&str; 2] {
        [&self.zh, &self.en]
    }
}
