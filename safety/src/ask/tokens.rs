//! A question cut into words, each with everything that it could mean.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use jiff::civil::Date;
use tailboard_ontology::Term;
use tailboard_ontology::ns::tb;
use tailboard_text::{Dictionary, Folded, Span, Voltage, fold, fold_char, is_han, voltages};

use super::cut::{self, Candidates, english_spellings, in_any_spelling};
use super::periods::{Period, periods};
use super::words::{BYGONE, DIVISIBLE, FILLER, INDIVISIBLE, Words};
use crate::{Error, Reading, Result, profile};

/// A value that could fill a parameter.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Slot {
    /// None for a range, which only a job's text can hold.
    Kilovolts(Option<f64>),
    Period(Period),
    Unit(String),
    Station(String),
    /// The ranks of the levels named: 一、二级 names two.
    Levels(Vec<usize>),
    /// Its IRI.
    Cause(String),
}

impl Slot {
    /// What a question's file calls it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Kilovolts(_) => "$kilovolts",
            Self::Period(_) => "$period",
            Self::Unit(_) => "$unit",
            Self::Station(_) => "$station",
            Self::Levels(_) => "$level",
            Self::Cause(_) => "$cause",
        }
    }
}

/// One word or phrase. With no meaning at all, it is unknown.
#[derive(Clone, Debug, Default)]
pub(super) struct Token<'a> {
    pub span: Span,
    pub concepts: Vec<&'a str>,
    pub term: Option<&'a Term>,
    pub slot: Option<Slot>,
    /// Unknown, but a character that says nothing alone, such as the 撑 of 撑起来.
    pub is_lone: bool,
    /// The shorter wordings within it, if it is a phrase that may be read word by word.
    inner: Vec<Token<'a>>,
}

impl<'a> Token<'a> {
    pub fn is_unknown(&self) -> bool {
        self.concepts.is_empty() && self.term.is_none() && self.slot.is_none()
    }

    pub fn is(&self, concept: &str) -> bool {
        self.concepts.contains(&concept)
    }

    /// The name of its term's kind, such as `Mode`.
    pub fn kind(&self) -> Option<&'a str> {
        self.term.map(|term| term.kind_iri.rsplit(['#', '/']).next().unwrap_or_default())
    }

    /// The concepts of the words within it, which a pattern may also use: 什么原因 asks why, and of a cause.
    pub fn inner_concepts(&self) -> impl Iterator<Item = &'a str> {
        let words = self.inner.iter().filter(|word| word.span.len() > 1 && !word.is(FILLER));
        words.flat_map(|word| word.concepts.iter().copied())
    }

    /// A phrase that a question does not know, as words that it does: 哪几项 is 哪 and 几项. Otherwise, itself.
    pub fn divide(&self, chars: &[char], known: &BTreeSet<&str>) -> Vec<Self> {
        let is_known = |token: &Self| token.concepts.iter().any(|concept| known.contains(concept));
        if !self.inner.is_empty() && !is_known(self) {
            let words = self.inner.iter().filter(|word| is_known(word));
            let words = words.map(|word| ((word.span.start, word.span.end), word.clone())).collect();
            let words = cheapest(&chars[..self.span.end], self.span.start, words);
            if words.iter().all(is_known) {
                return words;
            }
        }
        vec![self.clone()]
    }

    /// Everything that a question's file may call it.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.concepts.iter().copied().chain(self.kind()).chain(self.slot.as_ref().map(Slot::name))
    }
}

/// The names that only this workspace knows.
struct Names(Dictionary<Slot>);
/// Apart from the other names, since a cue may hold words that a question without a cause reads one by one.
struct CauseNames(Dictionary<Slot>);

/// Cuts texts into tokens.
pub(super) struct Tokeniser<'a> {
    reading: &'a Reading,
    words: Arc<Words>,
    names: Arc<Names>,
    causes: Arc<CauseNames>,
    today: Date,
}

fn dictionary(entries: Vec<(String, Slot)>) -> Result<Dictionary<Slot>> {
    Dictionary::new(entries).map_err(|error| Error::Invalid(error.to_string()))
}

impl<'a> Tokeniser<'a> {
    pub fn new(reading: &'a Reading, today: Date) -> Result<Self> {
        let names = reading
            .index(|reading| dictionary([levels(reading)?, units(reading)?, stations(reading)].concat()).map(Names))?;
        let causes = reading.cached_for_ontology("", || {
            let causes = reading.ontology.taxonomy.causes().iter().filter(|cause| cause.replaced_by.is_none());
            let labels = causes.clone().flat_map(|cause| cause.label.both().map(|label| (label, cause)));
            let others = causes.flat_map(|cause| cause.cues.iter().map(move |cue| (cue.as_str(), cause)));
            let entries = labels.chain(others).map(|(name, cause)| (name.to_owned(), Slot::Cause(cause.iri.clone())));
            dictionary(entries.collect()).map(CauseNames)
        })?;
        Ok(Self { reading, words: Words::load(reading)?, names, causes, today })
    }

    pub fn cut(&self, text: &str, with_causes: bool) -> Vec<Token<'_>> {
        let chars = text.chars().map(fold_char).collect_vec();
        let candidates = self.candidates(text, &chars, with_causes);
        let mut tokens = cheapest(&chars, 0, candidates.clone());
        for token in tokens.iter_mut().filter(|token| token.is_unknown()) {
            token.is_lone = self.words.lone.contains(&fold(token.span.slice(text)));
        }
        // Two characters are mostly one word: 严重 is not 严 and 重, but 定的 is 定 and 的.
        let is_phrase = |token: &&mut Token<'_>| {
            let has_parts =
                token.span.len() > 2 || token.is(DIVISIBLE) || "的了过得".contains(chars[token.span.end - 1]);
            has_parts && token.term.is_none() && token.slot.is_none() && !token.is(INDIVISIBLE)
        };
        for phrase in tokens.iter_mut().filter(is_phrase).filter(|token| !token.is_unknown() && !token.is(FILLER)) {
            let Span { start, end } = phrase.span;
            let within = candidates.range((start, 0)..(end, 0)).map(|(_, word)| word);
            phrase.inner = within.filter(|word| word.span.end <= end && word.span != phrase.span).cloned().collect();
        }
        tokens
    }

    fn candidates(&self, text: &str, chars: &[char], with_causes: bool) -> BTreeMap<(usize, usize), Token<'_>> {
        fn at<'t, 'a>(all: &'t mut BTreeMap<(usize, usize), Token<'a>>, span: Span) -> &'t mut Token<'a> {
            all.entry((span.start, span.end)).or_insert_with(|| Token { span, ..Token::default() })
        }
        let (folded, mut all) = (Folded::new(text), BTreeMap::new());
        for span in asking_particles(chars) {
            at(&mut all, span).concepts.push(FILLER);
        }
        for (span, term) in in_any_spelling(chars, |text| self.reading.ontology.vocabulary.find_overlapping(text)) {
            at(&mut all, span).term.get_or_insert(term);
        }
        for spelling in english_spellings(chars)[..2].iter().dedup().map(|spelling| Folded::new(spelling)) {
            for hit in self.words.concepts.find_overlapping(&spelling) {
                let concepts = &mut at(&mut all, hit.span).concepts;
                *concepts = concepts.iter().copied().chain(hit.value.iter().map(String::as_str)).unique().collect();
            }
        }
        let kilovolts = voltages(&folded).into_iter();
        let kilovolts =
            kilovolts.map(|found| (found.span, Slot::Kilovolts(found.range.exact().map(Voltage::kilovolts))));
        let dates = periods(&folded, self.today).into_iter().map(|(span, period)| (span, Slot::Period(period)));
        let causes = if with_causes { self.causes.0.find_overlapping(&folded) } else { Vec::new() };
        let named = self.names.0.find_overlapping(&folded).into_iter().chain(causes);
        let spoken = if with_causes { self.words.causes.find_overlapping(&folded) } else { Vec::new() };
        let spoken = spoken.into_iter().filter_map(|hit| Some((hit.span, self.causes.0.get(hit.value)?.clone())));
        for (span, slot) in kilovolts.chain(dates).chain(named.map(|hit| (hit.span, hit.value.clone()))).chain(spoken) {
            let token = at(&mut all, span);
            if matches!(slot, Slot::Period(period) if period.looking_ahead(self.today).to < self.today) {
                token.concepts.push(BYGONE);
            }
            // The short form of a name gives way to a word.
            if !matches!(slot, Slot::Unit(_) | Slot::Station(_)) || token.is_unknown() {
                token.slot.get_or_insert(slot);
            }
        }
        all
    }
}

/// The cut of `chars[from..]` with the fewest tokens, and of those the one with the most terms and values.
fn cheapest<'a>(chars: &[char], from: usize, candidates: Candidates<Token<'a>>) -> Vec<Token<'a>> {
    let cost = |token: &Token<'_>| if token.term.is_some() || token.slot.is_some() { 980 } else { 1000 };
    let words = cut::cheapest(chars, from, candidates, cost).into_iter();
    words.map(|(span, token)| token.unwrap_or(Token { span, ..Token::default() })).collect()
}

/// Where 不 or 没 asks and does not deny: the 变不 of 变不变, and a clause's last 没有.
pub(super) fn asking_particles(chars: &[char]) -> Vec<Span> {
    let mut spans = Vec::new();
    for at in (1..chars.len()).filter(|&at| "不没".contains(chars[at])) {
        if is_han(chars[at - 1]) && chars.get(at + 1) == Some(&chars[at - 1]) {
            spans.push(Span::new(at - 1, at + 1));
        }
        let end = at + 1 + usize::from(chars.get(at + 1) == Some(&'有'));
        if chars.get(end).is_none_or(|&next| !next.is_alphanumeric() || "啊呀呢".contains(next)) {
            spans.push(Span::new(at, end));
        }
    }
    spans
}

fn levels(reading: &Reading) -> Result<Vec<(String, Slot)>> {
    let (mut names, mut earlier, mut first) = (Vec::new(), Vec::new(), None);
    let scale = reading.scale()?;
    for (rank, level) in scale.iter().flat_map(|scale| &scale.levels).enumerate() {
        let name = &level.name;
        let made = [format!("{name}级"), format!("level {name}"), format!("grade {name}"), format!("levels {name}")];
        let known = level.label.both().into_iter().chain(level.synonyms.iter().map(String::as_str));
        // A bare I or V is too much like a word, or a bus's number.
        let spellings =
            known.chain([name.as_str()]).filter(|spelling| spelling.len() > 1).map(str::to_owned).chain(made);
        names.extend(spellings.map(|spelling| (spelling, Slot::Levels(vec![rank]))));
        earlier.push(level.label.zh.trim_end_matches('级'));
        let (first, numeral) = (*first.get_or_insert(name), earlier[rank]);
        let listed = ["", "、"].map(|between| earlier.join(between) + "级");
        let chinese = ["至", "到", "-", "~", "级至", "级到"]
            .into_iter()
            .flat_map(|to| [format!("{}{to}{numeral}级", earlier[0]), format!("{first}{to}{name}级")]);
        let english = ["level", "levels"].into_iter().cartesian_product([" to ", " through ", "-"]);
        let english = english.map(|(level, to)| format!("{level} {first}{to}{name}"));
        let together = listed.into_iter().chain(chinese).chain(english).filter(|_| rank > 0);
        names.extend(together.map(|spelling| (spelling, Slot::Levels((0..=rank).collect()))));
        names.push((format!("level {first} or {name}"), Slot::Levels(vec![0, rank])));
    }
    Ok(names)
}

/// What may follow a name, and nothing at all.
fn endings<'r>(reading: &'r Reading, role: &'r str) -> impl Iterator<Item = &'r str> {
    [""].into_iter().chain(reading.ontology.phrasebook.words(role))
}

/// Each unit's names, and each start of one that only that unit has: 青岚, with or without 局 or 公司.
fn units(reading: &Reading) -> Result<Vec<(String, Slot)>> {
    let whole = profile::unit_names(reading)?;
    let starts = whole.iter().flat_map(|unit| {
        let ends = unit.spelling.char_indices().skip(2).filter(|(_, c)| is_han(*c));
        ends.map(|(end, _)| (&unit.spelling[..end], &unit.name))
    });
    let starts = starts.into_group_map().into_iter().filter(|(_, units)| units.iter().all_equal()).sorted();
    let short = starts.flat_map(|(start, units)| {
        let unit = units[0];
        endings(reading, "ask-unit-ending").map(move |ending| (format!("{start}{ending}"), unit))
    });
    let names = whole.iter().map(|unit| (unit.spelling.clone(), &unit.name)).chain(short);
    Ok(names.map(|(spelling, name)| (spelling, Slot::Unit(name.clone()))).collect())
}

/// Each station of the records, with and without its voltage.
fn stations(reading: &Reading) -> Vec<(String, Slot)> {
    let names = reading.pairs(tb::STATION).into_iter().map(|(_, name)| name).unique().map(|name| reading.text(name));
    let spellings = |name: &str| {
        let folded = fold(name);
        let bare = folded.split_once("kv").map_or(folded.as_str(), |(_, bare)| bare);
        let spellings = endings(reading, "ask-station-ending").cartesian_product([folded.as_str(), bare]);
        spellings.map(|(ending, start)| (format!("{start}{ending}"), Slot::Station(name.to_owned()))).collect_vec()
    };
    names.flat_map(spellings).filter(|(spelling, _)| spelling.chars().count() > 2).collect()
}
