//! How one saved question reads a text.
//!
//! It fits if one of its patterns is present and every token is accounted for: as a parameter's value, as a word of a
//! pattern, or as a word that the question allows. A word left over may be a condition, so it ends the fit.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use jiff::civil::Date;
use serde_json::{Map, Value};
use tailboard_ontology::Kind;
use tailboard_text::{Span, fold, fold_char};

use super::cause;
use super::job::{self, quoted, span_of};
use super::names::Slot;
use super::tokens::{Token, Tokeniser};
use super::words::{AND, ASKS_WHY, EXPECTED, FILLER, INDIVISIBLE, LINK, MINOR, NOT, WHICH_ONE};
use crate::query::{ParameterType, Question};
use crate::{Reading, Result};

/// One question's reading of a text.
pub(super) struct Fit<'q> {
    pub question: &'q Question,
    /// The length of the longest pattern that is present.
    pub strength: Option<usize>,
    /// The tokens that dividing phrases added. A question that knows a phrase whole reads it better than one that takes it apart.
    pub pieces: usize,
    /// It passes over one minor word. Only a question about one job may, as it has no filter that the word could be.
    overlooks: bool,
    pub values: Map<String, Value>,
    pub unaccounted: Vec<Span>,
    /// How many words of its patterns are present, to find the nearest questions by.
    pub overlap: usize,
}

impl Fit<'_> {
    pub fn is_whole(&self) -> bool {
        self.strength.is_some() && self.unaccounted.is_empty()
    }

    /// The better fit has the lower rank: whole ones first, then those that come nearest.
    pub fn rank(&self) -> impl Ord + use<> {
        let nearness = (self.strength.is_none(), self.overlap == 0, self.unaccounted.len());
        (!self.is_whole(), nearness, self.overlooks, self.pieces, Reverse(self.strength))
    }

    /// By rank, and then by how many words it shares with the text.
    pub fn order(&self) -> impl Ord + use<> {
        (self.rank(), Reverse(self.overlap))
    }
}

/// A text, ready to be tried on each question.
pub(super) struct Asked<'a> {
    reading: &'a Reading,
    tokeniser: &'a Tokeniser<'a>,
    text: &'a str,
    today: Date,
    /// Cut without the names of causes, and with them.
    cuts: [Vec<Token<'a>>; 2],
    /// Where it names a value of the records.
    values: Vec<Span>,
}

/// A reading under way.
struct Attempt<'a, 'q> {
    asked: &'a Asked<'a>,
    question: &'q Question,
    tokens: Vec<Token<'a>>,
    allowed: BTreeSet<&'a str>,
    /// Whether each token went to a parameter.
    taken: Vec<bool>,
    in_job: Range<usize>,
    values: Map<String, Value>,
}

impl<'a> Asked<'a> {
    pub fn new(reading: &'a Reading, tokeniser: &'a Tokeniser<'a>, text: &'a str, today: Date) -> Self {
        Self {
            reading,
            tokeniser,
            text,
            today,
            cuts: [false, true].map(|with_causes| tokeniser.cut(text, with_causes)),
            values: Vec::new(),
        }
    }

    pub fn naming(self, values: Vec<Span>) -> Self {
        Self { values, ..self }
    }

    pub fn fit<'q>(&self, question: &'q Question) -> Result<Fit<'q>> {
        let learnt = if question.wording.patterns.is_empty() { self.learn(question)? } else { Vec::new() };
        let patterns = [&question.wording.patterns, &learnt]
            .into_iter()
            .flatten()
            .map(|pattern| pattern.split_whitespace().collect_vec());
        let patterns = patterns.collect_vec();
        let wanted: BTreeSet<&str> = patterns
            .iter()
            .flatten()
            .flat_map(|item| item.split('|'))
            .filter(|name| !name.starts_with(['$', '!']))
            .collect();
        let attempt = self.attempt(question, wanted.clone())?;
        let names = (0..attempt.tokens.len()).map(|at| attempt.names(at)).collect_vec();
        let with_inner = attempt.with_inner(&names);
        let present = patterns.iter().filter(|pattern| attempt.holds(pattern, &with_inner));
        let left = (0..names.len()).filter(|&at| !attempt.is_accounted_for(at, &names[at])).collect_vec();
        let is_minor =
            |token: &Token<'_>| token.is(MINOR) && !token.is(INDIVISIBLE) && !token.is(NOT) && token.slot.is_none();
        let overlooks = attempt.has("$job") && matches!(left[..], [at] if is_minor(&attempt.tokens[at]));
        Ok(Fit {
            overlooks,
            question,
            strength: present.map(|pattern| pattern.iter().filter(|item| !item.starts_with('!')).count()).max(),
            unaccounted: left.iter().filter(|_| !overlooks).map(|&at| attempt.tokens[at].span).collect(),
            overlap: wanted.iter().filter(|name| names.iter().flatten().any(|held| held == *name)).count(),
            pieces: attempt.tokens.len() - self.cut_for(question).len(),
            values: attempt.values,
        })
    }

    fn cut_for(&self, question: &Question) -> &[Token<'a>] {
        &self.cuts[usize::from(parameter(question, "$cause").is_some())]
    }

    fn attempt<'s, 'q: 's>(
        &'s self,
        question: &'q Question,
        mut allowed: BTreeSet<&'s str>,
    ) -> Result<Attempt<'s, 'q>> {
        allowed.extend(question.wording.allows.split_whitespace().chain([FILLER, LINK, AND]));
        let (cut, chars) = (self.cut_for(question), self.text.chars().map(fold_char).collect_vec());
        let tokens = cut.iter().flat_map(|token| token.divide(&chars, &allowed)).collect_vec();
        let taken = vec![false; tokens.len()];
        let mut attempt = Attempt { asked: self, question, tokens, allowed, taken, in_job: 0..0, values: Map::new() };
        attempt.take_job();
        attempt.take_cause()?;
        attempt.take_slots()?;
        attempt.take_terms();
        Ok(attempt)
    }

    /// A question without patterns has one for each phrasing: all that is left of it when its parameters are filled.
    fn learn(&self, question: &Question) -> Result<Vec<String>> {
        let pattern = |phrasing: &String| {
            let asked = Asked::new(self.reading, self.tokeniser, phrasing, self.today);
            let attempt = asked.attempt(question, BTreeSet::new())?;
            let left = (0..attempt.tokens.len()).filter(|&at| !attempt.is_accounted_for(at, &attempt.names(at)));
            // Word for word: a concept holds more than the phrasing shows that its author meant.
            Ok(left.map(|at| attempt.literal(at)).join(" "))
        };
        let patterns = question.phrasings.zh.iter().chain(&question.phrasings.en).map(pattern);
        patterns.filter_ok(|pattern: &String| !pattern.is_empty()).collect()
    }
}

/// The parameter that takes a kind of value: by its type, or else by its name.
fn parameter<'q>(question: &'q Question, slot: &str) -> Option<&'q String> {
    let takes = |name: &str, kind| match (name, kind) {
        (_, ParameterType::Term) => slot == "$terms",
        (_, ParameterType::Cause) => slot == "$cause",
        (_, ParameterType::Level) => slot == "$level",
        ("bureau" | "contractor", _) => slot == "$unit",
        ("since", _) => slot == "$from",
        ("until", _) => slot == "$to",
        _ => slot[1..] == *name,
    };
    question.parameters.iter().find(|(name, parameter)| takes(name, parameter.kind)).map(|(name, _)| name)
}

impl Attempt<'_, '_> {
    fn words(&self, range: Range<usize>) -> &str {
        span_of(&self.tokens[range]).slice(self.asked.text)
    }

    fn literal(&self, at: usize) -> String {
        format!("={}", self.tokens[at].term.map_or_else(|| fold(self.words(at..at + 1)), |term| term.iri.clone()))
            .replace([' ', '|'], "_")
    }

    fn has(&self, slot: &str) -> bool {
        parameter(self.question, slot).is_some_and(|name| self.values.contains_key(name))
    }

    /// Fills a parameter, unless the question has none for it or it holds another value.
    fn fill(&mut self, slot: &str, value: impl Into<Value>) -> bool {
        let value = value.into();
        parameter(self.question, slot)
            .is_some_and(|name| *self.values.entry(name).or_insert_with(|| value.clone()) == value)
    }

    fn is_allowed(&self, token: &Token<'_>) -> bool {
        token.concepts.iter().any(|concept| self.allowed.contains(concept))
    }

    fn take_job(&mut self) {
        let found = match (parameter(self.question, "$job"), parameter(self.question, "$words")) {
            (Some(_), _) => {
                job::find(&self.tokens, self.asked.text, self.allowed.contains("Mode")).map(|range| ("$job", range))
            }
            (_, Some(_)) => {
                let is_content = |&at: &usize| !self.is_allowed(&self.tokens[at]) && self.tokens[at].slot.is_none();
                let term = || {
                    (0..self.tokens.len())
                        .filter(is_content)
                        .find(|&at| self.tokens[at].term.is_some_and(|term| !term.general))
                };
                quoted(&self.tokens, self.asked.text)
                    .pop()
                    .or_else(|| term().map(|at| at..at + 1))
                    .map(|range| ("$words", range))
            }
            _ => None,
        };
        if let Some((slot, range)) = found {
            self.fill(slot, self.words(range.clone()).to_owned());
            self.taken[range.clone()].fill(true);
            self.in_job = range;
        }
    }

    /// A quotation or a stretch of words that is no cause's name or cue, but clearly means one.
    fn take_cause(&mut self) -> Result<()> {
        let is_named = |token: &Token<'_>| matches!(token.slot, Some(Slot::Cause(_)));
        if parameter(self.question, "$cause").is_none() {
            return Ok(());
        }
        let mut stretches = quoted(&self.tokens, self.asked.text);
        if stretches.is_empty() {
            let free = |at: usize| {
                let token = &self.tokens[at];
                is_named(token)
                    || token.slot.is_none() && (!self.is_allowed(token) || token.term.is_some() || token.is(NOT))
            };
            let denies =
                |token: &Token<'_>| token.is_unknown() || token.is(NOT) || token.is(cause::LACK) || is_named(token);
            // One small word may stand within it: "without a ticket".
            let ends = (0..self.tokens.len()).filter(|&at| free(at)).map(|at| at..at + 1);
            let bridged =
                |gap: usize| self.tokens[gap].is(FILLER) && self.words(gap..gap + 1).chars().all(char::is_alphabetic);
            let joined = ends.coalesce(|a, b| {
                if a.end == b.start || a.end + 1 == b.start && bridged(a.end) {
                    Ok(a.start..b.end)
                } else {
                    Err((a, b))
                }
            });
            stretches = joined.filter(|range| self.tokens[range.clone()].iter().any(denies)).collect();
        }
        for range in stretches {
            let is_idle = |token: &Token<'_>| {
                self.is_allowed(token) || token.term.is_some_and(|term| self.takes_kind(term.kind, token))
            };
            let tokens = &self.tokens[range.clone()];
            if tokens.iter().any(is_named) && tokens.iter().all(|token| is_named(token) || is_idle(token)) {
                continue;
            }
            let words = self.words(range.clone());
            let meant = cause::meant(self.asked.reading, self.asked.tokeniser, words)?;
            if meant.is_some_and(|meant| self.fill("$cause", meant.cause)) {
                self.taken[range].fill(true);
            }
        }
        Ok(())
    }

    fn take_slots(&mut self) -> Result<()> {
        let mut ranks = Vec::new();
        for at in (0..self.tokens.len()).filter(|&at| !self.taken[at]).collect_vec() {
            let Some(slot) = &self.tokens[at].slot.clone() else { continue };
            self.taken[at] = match slot {
                Slot::Kilovolts(kilovolts) => kilovolts.is_some_and(|kilovolts| self.fill(slot.name(), kilovolts)),
                Slot::Unit(name) | Slot::Station(name) | Slot::Cause(name) => self.fill(slot.name(), name.as_str()),
                Slot::Levels(named) => {
                    ranks.extend(named.iter().map(|rank| (*rank, at)));
                    false
                }
                Slot::Period(period) => {
                    let ahead = self.question.wording.looks_ahead.then(|| period.looking_ahead(self.asked.today));
                    let Some(period) = ahead.or(period.looking_back(self.asked.today)) else { continue };
                    let is_day = period.is_day() || parameter(self.question, "$from").is_none();
                    let from = period.from.map(|from| from.to_string());
                    is_day && from.as_deref().is_some_and(|day| self.fill("$date", day))
                        || from.is_none_or(|from| self.fill("$from", from))
                            && (self.fill("$to", period.to.to_string())
                                || period.to >= self.asked.today
                                    && parameter(self.question, "$to").is_none()
                                    && self.has("$from"))
                }
            };
        }
        // Where a level may be denied, the question is about the other. Otherwise several must be the most severe few.
        let named: BTreeSet<usize> = ranks.iter().map(|(rank, _)| *rank).collect();
        let rank = match self.allowed.contains(NOT) {
            true => ranks.iter().min_by_key(|(_, at)| self.remoteness(*at)).map(|(rank, _)| *rank),
            false => named.last().copied().filter(|mildest| named.len() == 1 || named.len() == mildest + 1),
        };
        let level = rank.zip(self.asked.reading.scale()?).map(|(rank, scale)| scale.levels[rank].name.as_str());
        if level.is_some_and(|level| self.fill("$level", level)) {
            ranks.iter().for_each(|&(.., at)| self.taken[at] = true);
        }
        Ok(())
    }

    /// How far a level is from being the one asked about. That one is not denied or merely expected, and is the first in
    /// the clause that asks why, or else the last.
    fn remoteness(&self, at: usize) -> impl Ord + use<> {
        let before = || self.tokens[at.saturating_sub(2)..at].iter().rev().take_while(|token| token.slot.is_none());
        let in_clause = |next: &usize| !self.words(*next..next + 1).ends_with(|c| ",.;?!。".contains(fold_char(c)));
        let mut clause = (0..at).rev().take_while(in_clause).chain((at..self.tokens.len()).take_while(in_clause));
        let is_asked = clause.any(|next| ASKS_WHY.iter().any(|concept| self.tokens[next].is(concept)));
        let is = |concept| before().any(|token| token.is(concept));
        (is(NOT), !is_asked, is(EXPECTED), if is_asked { at } else { self.tokens.len() - at })
    }

    fn takes_kind(&self, kind: Kind, token: &Token<'_>) -> bool {
        let kinds = &self.question.wording.kinds;
        let is_open = kinds.is_empty() && kind != Kind::Role;
        parameter(self.question, "$terms").is_some()
            && (is_open || kinds.split_whitespace().any(|name| Some(name) == token.kind()))
    }

    fn take_terms(&mut self) {
        let Some(name) = parameter(self.question, "$terms") else { return };
        let term = |at: usize| {
            self.tokens
                .get(at)
                .filter(|_| !self.taken[at])
                .and_then(|token| token.term.filter(|term| self.takes_kind(term.kind, token)))
        };
        // A word that the question also knows in another sense, such as 检查, is a term only after one.
        let is_plain = |at: usize| {
            term(at).is_some_and(|term| {
                matches!(term.kind, Kind::Mode | Kind::AccidentType) || !self.is_allowed(&self.tokens[at])
            })
        };
        let follows = |at: usize| {
            at > 0 && is_plain(at - 1) && term(at).is_some_and(|term| term.kind == Kind::Act && !term.general)
        };
        let mut found = (0..self.tokens.len()).filter(|&at| is_plain(at) || follows(at)).collect_vec();
        // 哪条线路 asks for a line, and does not select the records of lines.
        found.retain(|&at| at == 0 || !self.tokens[at - 1].is(WHICH_ONE));
        // Terms all have to hold, so "this or that" cannot be applied.
        if let Some(at) =
            found.windows(2).position(|pair| self.tokens[pair[0] + 1..pair[1]].iter().any(|token| token.is(AND)))
        {
            found.truncate(at + 1);
        }
        let is_list = self.question.parameters[name].list;
        found.truncate(if is_list { found.len() } else { 1 });
        let mut iris = found.iter().filter_map(|&at| term(at)).map(|term| term.iri.as_str()).unique();
        let value: Option<Value> =
            if is_list { (!found.is_empty()).then(|| iris.collect()) } else { iris.next().map(Value::from) };
        self.values.extend(value.map(|value| (name.clone(), value)));
        found.into_iter().for_each(|at| self.taken[at] = true);
    }

    /// What a pattern may call a token. Within a job only a working mode shows, as 调整 there asks nothing.
    fn names(&self, at: usize) -> Vec<String> {
        let shown = |name: &&str| !self.in_job.contains(&at) || *name == "Mode";
        self.tokens[at].names().filter(shown).map(str::to_owned).chain([self.literal(at)]).collect()
    }

    fn is_accounted_for(&self, at: usize, names: &[String]) -> bool {
        let token = &self.tokens[at];
        let is_in_job = |iri: &str| {
            self.words(self.in_job.clone()).contains(self.words(at..at + 1))
                || self.tokens[self.in_job.clone()].iter().any(|own| own.term.is_some_and(|own| own.iri == iri))
        };
        let repeats_job = token.term.is_some_and(|term| is_in_job(&term.iri));
        // The A and the 类 of A类 are each a filler, and together a condition.
        let is_value = !self.has("$job") && self.asked.values.iter().any(|value| value.contains(token.span));
        let is_allowed = |name: &String| self.allowed.contains(name.as_str()) && !(is_value && name == FILLER);
        self.taken[at] || repeats_job || token.is_lone && !is_value || names.iter().any(is_allowed)
    }

    /// Each token's `names`, and those of the words within it.
    fn with_inner(&self, names: &[Vec<String>]) -> Vec<Vec<String>> {
        let inner = |at: usize| self.tokens[at].inner_concepts().filter(move |_| !self.taken[at]).map(str::to_owned);
        names.iter().enumerate().map(|(at, own)| own.iter().cloned().chain(inner(at)).collect()).collect()
    }

    /// Whether each item of a pattern is present, on a token of its own.
    fn holds(&self, pattern: &[&str], names: &[Vec<String>]) -> bool {
        fn assign(items: &[&str], names: &[Vec<String>], used: &mut Vec<usize>) -> bool {
            let Some((item, rest)) = items.split_first() else { return true };
            (0..names.len()).any(|at| {
                if used.contains(&at) || !item.split('|').any(|wanted| names[at].iter().any(|name| name == wanted)) {
                    return false;
                }
                used.push(at);
                let assigned = assign(rest, names, used);
                used.pop();
                assigned
            })
        }
        let is_stated = |name: &str| {
            let stated = |at: &usize| !self.in_job.contains(at) && !self.tokens[*at].is(FILLER);
            (0..names.len()).filter(stated).any(|at| self.tokens[at].is(name))
        };
        let is_filled = |item: &str| item.split('|').any(|name| name.starts_with('$') && self.has(name));
        let (barred, items): (Vec<&str>, Vec<&str>) =
            pattern.iter().filter(|item| !is_filled(item)).partition(|item| item.starts_with('!'));
        let is_present = |item: &&str| assign(&[item], names, &mut Vec::new());
        !barred.iter().any(|item| is_stated(&item[1..]))
            && items.iter().all(is_present)
            && assign(&items, names, &mut Vec::new())
    }
}
