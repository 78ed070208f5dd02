//! Hiding personal details, code point for code point: names, numbers, dates of birth and home addresses.
//!
//! Three finders feed one [`Masker`]: a trained tagger of names, patterns for what has a fixed form, and the cells of
//! columns of people. Where the tagger is in doubt, a caller that has an encoder can give a second opinion.

mod candidates;
mod columns;
mod doubts;
mod lexicon;
mod patterns;
mod tagger;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod training;

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_text::{fold_char, is_han};

use self::candidates::{COMMON_COUNT, Sentence, role_gap};
pub use self::columns::{cells_name_people, is_full_name, is_personal_header};
use self::doubts::Draft;
pub use self::doubts::NameOdds;
use self::lexicon::{JIEBA, LEXICON, count};
use self::tagger::Tagged;

/// What stands for each hidden character.
pub const MASK: char = '*';
/// How many characters on either side decide whether a known name is part of a longer word.
const NEARBY: usize = 6;
/// The texts whose candidates are in memory at once while a second opinion is awaited.
const CONSULTED_TOGETHER: usize = 4096;

/// Hides personal details: those that it recognises, and the people whom it has met elsewhere in the same file.
#[derive(Clone, Debug, Default)]
pub struct Masker {
    people: People,
    /// How the names of the file's stations and bureaus begin.
    places: FxHashSet<Vec<char>>,
    /// The names in each text that has been read, by its hash, so that none is tagged twice.
    read: FxHashMap<u64, Vec<Tagged>>,
    hasher: RandomState,
}

impl Masker {
    /// A masker that also hides, wherever they occur, the people and numbers in cells of personal columns.
    pub fn knowing<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let cells = cells.into_iter().unique().collect_vec();
        let mut masker = Self::default();
        for name in cells.into_par_iter().flat_map_iter(columns::people_in).collect::<Vec<_>>() {
            masker.people.add(&name, Evidence::Column);
        }
        masker
    }

    /// Notes the names of stations, lines and bureaus, which often look like people's. Call it before [`Self::read`].
    pub fn spare<'a>(&mut self, places: impl IntoIterator<Item = &'a str>) {
        for place in places.into_iter().unique() {
            let name = place.chars().skip_while(|&c| !is_han(c)).take(4).collect_vec();
            self.places.extend((2..=name.len()).map(|length| name[..length].to_vec()));
        }
    }

    /// Reads a file's texts before any is masked, so that a name which one gives away is hidden in all.
    pub fn read<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) {
        let texts = worth_reading(texts);
        let found: Vec<_> = texts.par_iter().map(|text| self.find_names(text, &folded(text))).collect();
        texts.into_iter().zip(found).for_each(|(text, names)| self.remember(text, names));
    }

    /// As [`Self::read`], with a second opinion where the tagger is in doubt. `consult` is given excerpts of the texts,
    /// if any need it, and answers for each of them or for none.
    pub fn read_consulting<'a, E>(
        &mut self,
        texts: impl IntoIterator<Item = &'a str>,
        mut consult: impl FnMut(&[String]) -> Result<Option<Vec<NameOdds>>, E>,
    ) -> Result<(), E> {
        for group in worth_reading(texts).chunks(CONSULTED_TOGETHER) {
            let mut drafts: Vec<Draft<'_>> = group.par_iter().map(|text| Draft::new(text)).collect();
            let excerpts = drafts.iter().flat_map(Draft::excerpts).collect_vec();
            let opinions = if excerpts.is_empty() { None } else { consult(&excerpts)? };
            let mut opinions = opinions.into_iter().flatten();
            drafts.iter_mut().for_each(|draft| draft.take_opinions(&mut opinions));
            let names_of = |draft: &Draft<'_>| self.complete(draft.text, &draft.chars, draft.names());
            let found: Vec<_> = drafts.par_iter().map(names_of).collect();
            group.iter().zip(found).for_each(|(text, names)| self.remember(text, names));
        }
        Ok(())
    }

    fn remember(&mut self, text: &str, names: Vec<Tagged>) {
        let chars = if names.is_empty() { Vec::new() } else { folded(text) };
        for name in names.iter().filter(|name| name.is_sure()) {
            let name = &chars[name.range.clone()];
            // That one worker is called 高峰 does not make every 高峰 of a ledger a person.
            if !is_common_word(name) {
                self.people.add(name, Evidence::Prose);
            }
        }
        self.read.insert(self.hasher.hash_one(text), names);
    }

    /// The text with [`MASK`] for each character of a personal detail; borrowed when it has none.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let chars = folded(text);
        let names = self.names(text, &chars);
        let mut named_here = People::default();
        for name in names.iter().filter(|name| name.is_sure()) {
            named_here.add(&chars[name.range.clone()], Evidence::Prose);
        }
        let names = names.iter().map(|name| name.range.clone()).chain(self.occurrences(&named_here, &chars));
        self.hide(text, &chars, names.chain(patterns::short_forms(&chars)))
    }

    /// As [`Self::mask`], for cells that name places and firms, which look like people. A name that is not known from
    /// elsewhere is hidden only after a role, or where a crew is called after it: 赵长贵施工队.
    pub fn mask_known<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let chars = folded(text);
        let is_marked = |name: &Range<usize>| {
            role_gap(&chars[..name.start]).is_some() || LEXICON.crews.at_start(&chars[name.end..]).is_some()
        };
        // Most labels have no such mark, and need no tagging.
        let is_mark =
            |at: usize| LEXICON.roles.at_start(&chars[at..]).or(LEXICON.crews.at_start(&chars[at..])).is_some();
        let names = if (0..chars.len()).any(is_mark) { self.names(text, &chars) } else { Cow::default() };
        let sure = names.iter().filter(|name| name.is_sure()).map(|name| name.range.clone());
        self.hide(text, &chars, sure.filter(is_marked))
    }

    /// As [`Self::mask`], for a text that seldom names people and whose terms can look like names, as a code's 单母 does.
    /// Only the names that the tagger is sure of are hidden.
    pub fn mask_sure<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let chars = folded(text);
        let names = self.names(text, &chars);
        let sure = names.iter().filter(|name| name.is_sure()).map(|name| name.range.clone());
        self.hide(text, &chars, sure.chain(patterns::short_forms(&chars)))
    }

    fn names(&self, text: &str, chars: &[char]) -> Cow<'_, [Tagged]> {
        match self.read.get(&self.hasher.hash_one(text)) {
            Some(names) => names.into(),
            None => self.find_names(text, chars).into(),
        }
    }

    fn find_names(&self, text: &str, chars: &[char]) -> Vec<Tagged> {
        self.complete(text, chars, tagger::tag(chars))
    }

    /// The tagged names, less the file's places and with the names that have a fixed form.
    fn complete(&self, text: &str, chars: &[char], mut names: Vec<Tagged>) -> Vec<Tagged> {
        let is_place = |name: &Range<usize>| {
            let is_person =
                role_gap(&chars[..name.start]).is_some() || LEXICON.crews.at_start(&chars[name.end..]).is_some();
            self.places.contains(&chars[name.clone()]) && !is_person
        };
        names.retain(|name| !is_place(&name.range));
        let by_pattern = [patterns::dotted_names(chars, &names), patterns::latin_names(text)].concat();
        names.extend(by_pattern.into_iter().map(|range| Tagged { range, probability: 1.0 }));
        names
    }

    /// Where the people are named in a text, but for where their characters are part of a place or a longer word.
    fn occurrences(&self, people: &People, chars: &[char]) -> Vec<Range<usize>> {
        let is_person = |range: &Range<usize>, evidence: Evidence| {
            let may_be_place =
                evidence == Evidence::Prose && range.len() == 2 || self.places.contains(&chars[range.clone()]);
            patterns::stands_apart(chars, range, char::is_ascii_alphanumeric)
                && !(may_be_place && LEXICON.begins_place(&chars[range.end..]))
                && !is_part_of_other_words(chars, range)
        };
        let name_at = |start: usize| {
            let mut ranges = (start + 2..=chars.len().min(start + people.longest)).rev().map(|end| start..end);
            ranges.find(|range| {
                people.names.get(&chars[range.clone()]).is_some_and(|&evidence| is_person(range, evidence))
            })
        };
        (0..chars.len()).filter(|&start| people.first_chars.contains(&chars[start])).filter_map(name_at).collect()
    }

    /// Hides the given names, the people who are known, and what has a fixed form.
    fn hide<'a>(&self, text: &'a str, chars: &[char], names: impl Iterator<Item = Range<usize>>) -> Cow<'a, str> {
        let details = names.chain(self.occurrences(&self.people, chars)).chain(patterns::details(chars)).collect_vec();
        if details.is_empty() {
            return text.into();
        }
        let mut masked = text.chars().collect_vec();
        details.into_iter().for_each(|range| masked[range].fill(MASK));
        String::from_iter(masked).into()
    }
}

/// How a name came to be known.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Evidence {
    Column,
    Prose,
}

/// Folded names, to look for in other texts.
#[derive(Clone, Debug, Default)]
struct People {
    names: FxHashMap<Vec<char>, Evidence>,
    first_chars: FxHashSet<char>,
    longest: usize,
}

impl People {
    fn add(&mut self, name: &[char], evidence: Evidence) {
        if (2..=40).contains(&name.len()) {
            self.first_chars.insert(name[0]);
            self.longest = self.longest.max(name.len());
            self.names.entry(name.to_vec()).or_insert(evidence);
        }
    }
}

/// Begins to load the dictionaries on another thread, for a command that has other work to do before it masks.
pub fn load_in_background() {
    std::thread::spawn(|| LazyLock::force(&JIEBA));
    std::thread::spawn(|| LazyLock::force(&LEXICON));
}

/// Hides the details that a text gives away by itself.
pub fn mask(text: &str) -> Cow<'_, str> {
    Masker::default().mask(text)
}

/// Hides a whole value.
pub fn mask_all(text: &str) -> String {
    text.chars().map(|_| MASK).collect()
}

fn worth_reading<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    texts.into_iter().filter(|text| text.contains(char::is_alphabetic)).unique().collect()
}

fn folded(text: &str) -> Vec<char> {
    text.chars().map(fold_char).collect()
}

fn is_common_word(name: &[char]) -> bool {
    let word = String::from_iter(name);
    name.len() == 2 && JIEBA.has_word(&word) && count(&word) >= COMMON_COUNT
}

fn is_part_of_other_words(chars: &[char], range: &Range<usize>) -> bool {
    let start = range.start.saturating_sub(NEARBY);
    let nearby = &chars[start..chars.len().min(range.end + NEARBY)];
    let (text, range) = (String::from_iter(nearby), range.start - start..range.end - start);
    let sentence = Sentence::new(&text, nearby);
    sentence.is_in_longer_word(&range) || range.len() == 2 && sentence.straddles_words(&range)
}
