//! What is known about words and characters before any text is read.
//!
//! These lists are built in, and not a workspace's to edit: the tagger's weights were fitted with them, and no edit of
//! an ontology may switch masking off.

use std::ops::Range;
use std::sync::LazyLock;

use jieba_rs::Jieba;
use oxrdf::TermRef;
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_ontology::{parse_turtle, starter_files};
use tailboard_text::{fold_char, is_han};

/// The logarithm of the sum of the counts in jieba's dictionary.
const LOG_TOTAL_COUNT: f32 = 17.91;

pub(super) static JIEBA: LazyLock<Jieba> = LazyLock::new(Jieba::new);
pub(super) static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::new);

/// The words under one `[heading]` of `people-words.txt`.
pub(super) fn listed(heading: &str) -> impl Iterator<Item = &'static str> + use<> {
    let heading = format!("[{heading}]");
    let lines = include_str!("../../data/people-words.txt").lines().skip_while(move |line| *line != heading).skip(1);
    lines
        .take_while(|line| !line.starts_with('['))
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
}

/// A class of words, to look for at either end of a stretch of folded text.
pub(super) struct Words {
    words: FxHashSet<Vec<char>>,
    longest: usize,
}

impl Words {
    fn new<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let words: FxHashSet<Vec<char>> = words.map(|word| word.chars().map(fold_char).collect()).collect();
        Self { longest: words.iter().map(Vec::len).max().unwrap_or(0), words }
    }

    pub fn contains(&self, word: &[char]) -> bool {
        self.words.contains(word)
    }

    /// The length of the longest word with which the text begins.
    pub fn at_start(&self, text: &[char]) -> Option<usize> {
        (1..=text.len().min(self.longest)).rev().find(|&length| self.contains(&text[..length]))
    }

    /// The length of the longest word with which the text ends.
    pub fn at_end(&self, text: &[char]) -> Option<usize> {
        (1..=text.len().min(self.longest)).rev().find(|&length| self.contains(&text[text.len() - length..]))
    }
}

/// The log probability of a character in each place of a name, where it has been seen there.
#[derive(Clone, Copy, Default)]
pub(super) struct Spelling {
    pub surname: Option<f32>,
    /// First in a given name of two characters.
    pub middle: Option<f32>,
    pub last: Option<f32>,
    /// First, inner and final in a name that is spelt by sound, as 买买提.
    pub sounds: Option<[f32; 3]>,
}

pub(super) struct Lexicon {
    pub roles: Words,
    pub leads: Words,
    pub titles: Words,
    pub deeds: Words,
    pub places: Words,
    pub addresses: Words,
    pub crews: Words,
    pub never: Words,
    pub some_things: Words,
    pub groups: Words,
    pub name_parts: Words,
    pub famous: Words,
    pub firm_numbers: Words,
    /// The listed ordinary words, and the starter vocabulary's labels.
    pub ordinary: Words,
    spellings: FxHashMap<Vec<char>, Spelling>,
}

impl Lexicon {
    fn new() -> Self {
        let class = |heading| Words::new(listed(heading));
        let labels = trade_words();
        let mut ordinary: Vec<&str> = listed("ordinary").collect();
        ordinary.extend(labels.iter().map(String::as_str));
        Self {
            roles: class("role"),
            leads: class("lead"),
            titles: class("title"),
            deeds: class("deed"),
            places: class("place"),
            addresses: class("address"),
            crews: class("crew"),
            never: class("never"),
            some_things: class("some-thing"),
            groups: class("group"),
            name_parts: class("name-part"),
            famous: class("famous"),
            firm_numbers: class("firm-number-label"),
            ordinary: Words::new(ordinary.into_iter()),
            spellings: include_str!("../../data/people-characters.tsv").lines().skip(1).map(read_spelling).collect(),
        }
    }

    /// The spelling of one character, or of a double surname.
    pub fn spelling(&self, chars: &[char]) -> Spelling {
        self.spellings.get(chars).copied().unwrap_or_default()
    }

    /// Whether a character may stand in a name at all.
    pub fn may_name(&self, c: char) -> bool {
        is_han(c) && !self.never.contains(&[c])
    }

    /// The longest ordinary word that starts at each character of a text, if any does.
    pub fn ordinary_words(&self, chars: &[char]) -> Vec<Range<usize>> {
        (0..chars.len()).filter_map(|start| Some(start..start + self.ordinary.at_start(&chars[start..])?)).collect()
    }

    /// Whether the text begins with what makes a place or a firm of the word before it: 线, but not the 站 of 站在.
    pub fn begins_place(&self, text: &[char]) -> bool {
        self.places.at_start(text) > self.deeds.at_start(text)
    }

    /// Whether a text is one listed name without a surname, or two of them, as 次仁旺堆.
    pub fn is_made_of_parts(&self, name: &[char]) -> bool {
        let is_part = |part| self.name_parts.contains(part);
        is_part(name) || (2..name.len()).any(|at| is_part(&name[..at]) && is_part(&name[at..]))
    }
}

fn read_spelling(line: &str) -> (Vec<char>, Spelling) {
    let mut fields = line.split('\t');
    let key = fields.next().unwrap_or_default().chars().collect();
    let [surname, middle, last, first, inner, end] = std::array::from_fn(|_| fields.next()?.parse::<f32>().ok());
    let sounds = first.zip(inner).zip(end).map(|((first, inner), end)| [first, inner, end]);
    (key, Spelling { surname, middle, last, sounds })
}

/// The starter vocabulary's Chinese labels that are short enough to be mistaken for a name, or to hold one.
fn trade_words() -> Vec<String> {
    let (name, turtle) = starter_files().find(|(name, _)| *name == "vocabulary.ttl").expect("it is a starter file");
    let triples = parse_turtle(name, turtle).expect("the starter files are valid");
    let literals = triples.iter().filter_map(|triple| match triple.object.as_ref() {
        TermRef::Literal(literal) => Some(literal.value()),
        _ => None,
    });
    let is_short_word = |label: &&str| (2..=5).contains(&label.chars().count()) && label.chars().all(is_han);
    literals.filter(is_short_word).map(str::to_owned).collect()
}

/// How often jieba's dictionary has seen a word; about 1 for a character that it lacks.
pub(super) fn count(word: &str) -> usize {
    JIEBA.suggest_freq(word)
}

pub(super) fn log_probability(word: &str) -> f32 {
    (count(word) as f32).ln() - LOG_TOTAL_COUNT
}

/// Whether jieba's tag is one of those for people. It gives them to many ordinary words too.
pub(super) fn is_tagged_person(tag: &str) -> bool {
    tag.starts_with("nr")
}
