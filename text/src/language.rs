use serde::{Deserialize, Serialize};

use crate::is_han;

/// The languages of texts, labels and the interface.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub enum Language {
    #[default]
    #[serde(rename = "zh")]
    Chinese,
    #[serde(rename = "en")]
    English,
}

impl Language {
    /// The language of most of `texts`. Chinese is full of Latin abbreviations, so a character counts as a word would.
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        const LETTERS_PER_WORD: usize = 5;
        let (mut han, mut latin) = (0, 0);
        for c in texts.into_iter().flat_map(str::chars) {
            han += usize::from(is_han(c));
            latin += usize::from(c.is_ascii_alphabetic());
        }
        if latin > han * LETTERS_PER_WORD { Self::English } else { Self::Chinese }
    }

    /// The BCP 47 tag.
    pub const fn tag(self) -> &'static str {
        self.pick("zh", "en")
    }

    /// The one of two wordings that is in this language.
    pub const fn pick<'a>(self, chinese: &'a str, english: &'a str) -> &'a str {
        match self {
            Self::Chinese => chinese,
            Self::English => english,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn abbreviations_do_not_make_a_text_english() {
        assert_eq!(Language::of(["220kV GIS SF6 补气"]), Language::Chinese);
        assert_eq!(Language::of(["replace the 母差 protection panel"]), Language::English);
    }
}
