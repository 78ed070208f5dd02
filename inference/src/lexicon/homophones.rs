//! Typing mistakes of the kind that pinyin input makes.

use std::collections::{BTreeMap, BTreeSet};

use pinyin::ToPinyin;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A seeded source of mistakes, from the characters of some texts.
pub struct Homophones {
    by_sound: BTreeMap<&'static str, BTreeSet<char>>,
    rng: ChaCha8Rng,
}

impl Homophones {
    /// Mistakes will use only characters of `texts`, since input methods offer common characters first.
    pub fn among<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut by_sound: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for c in texts.into_iter().flat_map(str::chars) {
            by_sound.entry(sound(c).unwrap_or_default()).or_default().insert(c);
        }
        Self { by_sound, rng: ChaCha8Rng::seed_from_u64(0) }
    }

    /// Replaces this share of the Chinese characters, one for one, each by another of the same toneless pinyin.
    pub fn mistype(&mut self, text: &str, share: f64) -> String {
        // A character without a homophone passes its turn to the next.
        let mut owed = 0;
        let mistype = |c: char| {
            owed += usize::from(sound(c).is_some() && self.rng.random_bool(share));
            let other = (owed > 0).then(|| self.other(c)).flatten();
            owed -= usize::from(other.is_some());
            other.unwrap_or(c)
        };
        text.chars().map(mistype).collect()
    }

    /// Another character that sounds like `c`, if there is one.
    pub fn other(&mut self, c: char) -> Option<char> {
        self.by_sound.get(sound(c)?)?.iter().copied().filter(|&other| other != c).choose(&mut self.rng)
    }
}

/// The toneless pinyin of a Chinese character.
pub fn sound(c: char) -> Option<&'static str> {
    c.to_pinyin().map(|pinyin| pinyin.plain())
}
