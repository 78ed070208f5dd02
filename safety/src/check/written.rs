//! The safety measures that a ticket writes, and whether a control is among them.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use tailboard_ontology::HazardControl;
use tailboard_reader::{Status, Target, TermMention};
use tailboard_text::{Folded, Span, clauses, fold, sentences};

use crate::brief::{control_wording, ticket_parts};
use crate::matcher::{Matcher, Phrase};
use crate::{Reading, Result};

/// A sentence that holds this share of a control's own wording states it, whatever the control's patterns say.
const LEAST_OF_CONTROL: f32 = 0.5;
/// How many characters may lie between a waiver and the measure that it leaves out.
const WAIVER_REACH: usize = 6;

/// What a ticket says of one control, and in which words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Finding {
    Stated(Span),
    /// Its field is empty or says 无, or the ticket says that it is not done.
    LeftOut(Span),
    Absent,
}

impl Finding {
    pub fn stated(self) -> Option<Span> {
        if let Self::Stated(words) = self { Some(words) } else { None }
    }
}

/// What one clause says of a measure that it names.
#[derive(Clone, Copy, PartialEq)]
enum Stance {
    Taken,
    /// It is said to be left out, which outweighs any other mention: 不设监护人.
    Waived,
    /// It is merely negated, which may describe a state (指示为未储能), and so yields to a clause that takes it.
    Negated,
}

/// The phrasebook's `measure-…` cues; its notes say what each is.
struct Cues {
    none: Regex,
    waived: Regex,
    waived_after: Regex,
    prohibition: Regex,
    undone: Regex,
    state: Regex,
}

/// The label of every control in the ontology.
struct Labels {
    /// Each control's place among the matcher's wordings, by its IRI.
    places: FxHashMap<String, usize>,
    matcher: Matcher,
}

impl Labels {
    fn of(reading: &Reading) -> Result<Arc<Self>> {
        reading.cached_for_ontology("", || {
            let controls = reading.ontology.hazards.iter().flat_map(|hazard| &hazard.controls).collect_vec();
            let labels = controls.iter().map(|control| Phrase::of(&reading.ontology.vocabulary, &control.label.zh));
            let places = controls.iter().map(|control| control.iri.clone()).zip(0..).collect();
            Ok(Self { places, matcher: Matcher::new(&labels.collect_vec()) })
        })
    }
}

/// One field of a ticket that may hold measures.
struct Field<'a> {
    whole: Span,
    /// Folded; empty if it has none.
    heading: String,
    /// It states no measure.
    is_empty: bool,
    sentences: Vec<Sentence<'a>>,
}

struct Sentence<'a> {
    span: Span,
    clauses: Vec<Clause<'a>>,
}

struct Clause<'a> {
    folded: Folded,
    terms: Vec<TermMention<'a>>,
    /// It forbids something or sets a condition, so its negations leave nothing out: 未验电不得接地.
    is_rule: bool,
}

/// A ticket's measures.
pub(super) struct Written<'a> {
    reading: &'a Reading,
    text: &'a str,
    cues: Arc<Cues>,
    fields: Vec<Field<'a>>,
}

impl<'a> Written<'a> {
    pub fn read(reading: &'a Reading, text: &'a str) -> Result<Self> {
        let cues = reading.cached_for_ontology("", || {
            let compile = |template| reading.ontology.phrasebook.regex(template);
            Ok(Cues {
                none: compile(r"^\W*(?:<<measure-none>>\W*)?$")?,
                waived: compile("<<measure-waived>>")?,
                waived_after: compile(r"^\w{0,6}?<<measure-waived-after>>\w{0,2}\W*$")?,
                prohibition: compile("<<measure-prohibition>>")?,
                undone: compile("<<measure-undone>>")?,
                state: compile("<<measure-state>>")?,
            })
        })?;
        let field = |(heading, value): (Span, Span)| {
            let words = value.slice(text);
            let sentence = |span: Span| Sentence::read(reading, &cues, span.slice(words), span.shifted(value.start));
            Field {
                whole: Span::new(
                    if heading.is_empty() { value.start } else { heading.start },
                    value.end.max(heading.end),
                ),
                heading: fold(heading.slice(text)),
                is_empty: cues.none.is_match(&fold(words)),
                sentences: sentences(words).into_iter().map(sentence).collect(),
            }
        };
        let fields = ticket_parts(reading, text)?.measures.into_iter().map(field).collect();
        Ok(Self { reading, text, cues, fields })
    }

    /// What the ticket says of each control.
    pub fn find(&self, controls: &[&HazardControl]) -> Result<Vec<Finding>> {
        let wordings: Vec<_> = controls.iter().map(|control| control_wording(self.reading, control)).try_collect()?;
        let labels = Labels::of(self.reading)?;
        let reworded = self.reworded(&labels.matcher);
        let finding = |(control, wording): (&&HazardControl, &Arc<Regex>)| {
            let [taken, waived, negated] = self.stances(control, wording);
            if let Some(words) = self.emptied(wording).or(waived) {
                return Finding::LeftOut(words);
            }
            let in_own_words = reworded.get(&labels.places[&control.iri]).copied();
            let stated = taken.or_else(|| self.by_heading(wording, &wordings)).or(in_own_words);
            // A bare negation is too weak a sign to make a missing measure of advice.
            let left_out = negated.filter(|_| control.essential).map(Finding::LeftOut);
            stated.map(Finding::Stated).or(left_out).unwrap_or(Finding::Absent)
        };
        Ok(controls.iter().zip(&wordings).map(finding).collect())
    }

    /// The first sentence that takes the control, the first that waives it and the first that negates it.
    ///
    /// A control may forbid something, and then negating its words takes it: 吊臂下不站人.
    fn stances(&self, control: &HazardControl, wording: &Regex) -> [Option<Span>; 3] {
        let [taken, waived, negated] =
            [Stance::Taken, Stance::Waived, Stance::Negated].map(|stance| self.sentence_with(wording, stance));
        let label = fold(&control.label.zh);
        let forbids = |words: &str| {
            let mut named = label.split([',', ';']).filter(|clause| self.cues.prohibition.is_match(clause));
            named.any(|clause| wording.find_iter(clause).any(|found| words.contains(found.as_str())))
        };
        match negated {
            Some(words) if forbids(&fold(words.slice(self.text))) => [taken.or(negated), waived, None],
            _ => [taken, waived, negated],
        }
    }

    /// The control's own field, if every field that is headed with it is empty.
    fn emptied(&self, wording: &Regex) -> Option<Span> {
        let mut own = self.fields.iter().filter(|field| wording.is_match(&field.heading));
        let first = own.clone().next()?;
        own.all(|field| field.is_empty).then_some(first.whole)
    }

    /// The first sentence that has the control's words and takes this stance on it.
    fn sentence_with(&self, wording: &Regex, stance: Stance) -> Option<Span> {
        let says_so = |sentence: &&Sentence<'_>| {
            let clauses = sentence.clauses.iter().filter(|clause| !self.cues.undone.is_match(clause.folded.as_str()));
            let mut places = clauses
                .flat_map(|clause| wording.find_iter(clause.folded.as_str()).map(move |hit| (clause, hit.range())));
            places.any(|(clause, words)| self.stance(clause, words) == stance)
        };
        self.fields.iter().flat_map(|field| &field.sentences).find(says_so).map(|sentence| sentence.span)
    }

    /// A field whose heading names the control and whose value only says where or who: 应装接地线：3号杆一组.
    ///
    /// Under a heading of two measures, a value that states the other one says nothing of this one.
    fn by_heading(&self, wording: &Regex, all: &[Arc<Regex>]) -> Option<Span> {
        let only_lists = |field: &&Field<'_>| {
            let headed = all.iter().filter(|other| other.is_match(&field.heading)).collect_vec();
            field.sentences.iter().flat_map(|sentence| &sentence.clauses).all(|clause| {
                let words = clause.folded.as_str();
                !self.cues.waived.is_match(words) && !headed.iter().any(|other| other.is_match(words))
            })
        };
        let mut own = self.fields.iter().filter(|field| !field.is_empty && field.is_headed_with(wording));
        own.find(only_lists).map(|field| field.whole)
    }

    /// For each of some measures, the first sentence that says it in much its own words.
    pub fn rewordings(&self, measures: &[&str]) -> Vec<Option<Span>> {
        let wordings = measures.iter().map(|measure| Phrase::of(&self.reading.ontology.vocabulary, measure));
        let reworded = self.reworded(&Matcher::new(&wordings.collect_vec()));
        (0..measures.len()).map(|at| reworded.get(&at).copied()).collect()
    }

    /// [`Self::rewordings`] for a matcher's wordings, by their positions.
    fn reworded(&self, measures: &Matcher) -> FxHashMap<usize, Span> {
        let is_plain = |clause: &Clause<'_>| {
            let is_waived = self.cues.waived.is_match(clause.folded.as_str());
            clause.is_rule || !is_waived && clause.terms.iter().all(|term| term.negation.is_none())
        };
        let mut found = FxHashMap::default();
        let sentences = self.fields.iter().flat_map(|field| &field.sentences);
        for sentence in sentences.filter(|sentence| sentence.clauses.iter().all(is_plain)) {
            let fits = measures.fits(&Phrase::of(&self.reading.ontology.vocabulary, sentence.span.slice(self.text)));
            for fit in fits.iter().filter(|fit| fit.of_wording >= LEAST_OF_CONTROL) {
                found.entry(fit.wording).or_insert(sentence.span);
            }
        }
        found
    }

    /// What a clause says of the measure in these bytes of it.
    fn stance(&self, clause: &Clause<'_>, words: Range<usize>) -> Stance {
        let text = clause.folded.as_str();
        let is_near = |end: usize| text.get(end..words.start).is_none_or(|gap| gap.chars().count() <= WAIVER_REACH);
        let is_waived = self.cues.waived.find_iter(&text[..words.end]).any(|cue| is_near(cue.end()));
        if clause.is_rule {
            Stance::Taken
        } else if is_waived || self.cues.waived_after.is_match(&text[words.end..]) {
            Stance::Waived
        } else if !self.cues.state.is_match(text) && self.is_negated(clause, clause.folded.span(words)) {
            Stance::Negated
        } else {
            Stance::Taken
        }
    }

    fn is_negated(&self, clause: &Clause<'_>, words: Span) -> bool {
        // A measure's words may be a part of a term, as 监护 is of 专责监护人, and the cue governs the whole term.
        let (within, others): (Vec<&TermMention<'_>>, Vec<&TermMention<'_>>) =
            clause.terms.iter().partition(|term| term.span.overlaps(words));
        let span = within
            .iter()
            .fold(words, |all, term| Span::new(all.start.min(term.span.start), all.end.max(term.span.end)));
        let mut targets = others.iter().map(|term| term.target()).collect_vec();
        let at = targets.partition_point(|target| target.span.start < span.start);
        targets.insert(at, Target { span, is_verb: within.first().is_none_or(|term| term.term.is_verb) });
        self.reading.reader.scope.statuses(&clause.folded, &targets)[at] == Status::Negated
    }
}

impl Field<'_> {
    /// Whether a measure's words begin in the heading. They may run on into the value, as in 应拉开：301开关.
    fn is_headed_with(&self, wording: &Regex) -> bool {
        let heading = self.heading.trim_end_matches(|c: char| c == ':' || c.is_whitespace());
        let first = self.sentences.iter().flat_map(|sentence| &sentence.clauses).next();
        let words = format!("{heading}{}", first.map_or("", |clause| clause.folded.as_str()));
        wording.find(&words).is_some_and(|found| found.start() < heading.len())
    }
}

impl<'a> Sentence<'a> {
    fn read(reading: &'a Reading, cues: &Cues, words: &str, span: Span) -> Self {
        let clause = |part: Span| {
            let folded = Folded::new(part.slice(words));
            Clause { terms: reading.reader.terms(&folded), is_rule: cues.prohibition.is_match(folded.as_str()), folded }
        };
        Self { span, clauses: clauses(words).into_iter().map(clause).collect() }
    }
}
