//! A few words of a description, or of a typical violation, in the form in which the two are compared.

use itertools::Itertools;
use regex::Regex;
use tailboard_ontology::{Error, Kind, Phrasebook, Term};
use tailboard_reader::{Polarity, Reader, Status, TermMention};
use tailboard_text::{Folded, Span};

use crate::matcher::Phrase;

/// Stands for every cue of omission, so that 没戴 and 不戴 share their pair of characters with 未戴.
pub(super) const OMISSION: &str = "未";
/// The weight of an omission, and of a family of faults, beside that of a pair of characters.
const FAULT_WEIGHT: f32 = 2.0;
/// How much more single characters weigh than in other texts. Site speech cuts words to one: 没量, 没退, 脱了.
const SINGLE_CHARACTERS: f32 = 1.5;

/// How some words show that something is wrong.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Fault {
    /// Something was not done or is not there: 未验电.
    Omission,
    /// A word of fault: 破损, 擅自.
    Named,
    /// By no single word: 低挂高用. A duty done reads the same.
    Unmarked,
}

pub(super) struct Wording<'a> {
    pub whole: Phrase,
    /// What is said of its things, without them: the 过期 of 灭火器过期.
    pub predicate: Phrase,
    pub fault: Fault,
    pub terms: Vec<(&'a Term, Status)>,
}

/// Where some words show a fault.
pub(super) struct Signs {
    /// Each word of fault, with the position of its family.
    named: Vec<(Span, usize)>,
    pub omissions: Vec<Span>,
}

impl Signs {
    pub fn fault(&self) -> Fault {
        match (self.omissions.is_empty(), self.named.is_empty()) {
            (false, _) => Fault::Omission,
            (true, false) => Fault::Named,
            (true, true) => Fault::Unmarked,
        }
    }

    /// The offset of the first sign.
    pub fn start(&self) -> Option<usize> {
        self.named.iter().map(|(span, _)| span).chain(&self.omissions).map(|span| span.start).min()
    }
}

pub(super) struct WordingCues {
    /// The words of each `violation-fault` cue.
    families: Vec<Regex>,
    pub filler: Regex,
}

impl WordingCues {
    pub fn new(phrasebook: &Phrasebook) -> Result<Self, Error> {
        let families = phrasebook.cues("violation-fault").map(|cue| phrasebook.regex(&cue.alternatives()));
        Ok(Self { families: families.try_collect()?, filler: phrasebook.regex("<<violation-filler>>")? })
    }

    pub fn signs(&self, reader: &Reader, text: &Folded) -> Signs {
        let mut named = Vec::new();
        for (family, words) in self.families.iter().enumerate() {
            let found = words.find_iter(text.as_str()).filter(|found| !found.is_empty());
            named.extend(found.map(|found| (text.span(found.range()), family)));
        }
        // The 不 of 不畅 leaves nothing out.
        let cues = reader.scope.negation_cues(text).into_iter().filter(|cue| cue.polarity == Polarity::Omitted);
        let omissions = cues.map(|cue| cue.cue).filter(|&cue| !named.iter().any(|(span, _)| span.overlaps(cue)));
        Signs { omissions: omissions.collect(), named }
    }

    pub fn read<'a>(&self, reader: &'a Reader, text: &Folded) -> Wording<'a> {
        let vocabulary = &reader.ontology().vocabulary;
        let (signs, terms) = (self.signs(reader, text), reader.terms(text));
        let mut faults = Phrase::default();
        signs.named.iter().for_each(|(_, family)| faults.add_tag(&["fault", &family.to_string()], FAULT_WEIGHT));
        signs.omissions.iter().for_each(|_| faults.add_tag(&["omission"], FAULT_WEIGHT));
        let (mut whole, mut predicate) = (faults.clone(), faults);

        let omissions = signs.omissions.iter().map(|&cue| (cue, OMISSION));
        let things = terms.iter().filter(|found| is_thing(found.term)).map(|found| (found.span, " "));
        self.add_words(&mut whole, &replaced(text, omissions.clone()));
        self.add_words(&mut predicate, &replaced(text, omissions.chain(things)));
        for found in terms.iter().filter(|found| !self.is_filler(text, found)) {
            whole.add_term(vocabulary, found.term, 1.0);
            if !is_thing(found.term) {
                predicate.add_term(vocabulary, found.term, 1.0);
            }
        }
        let statuses = reader.statuses(text, &terms);
        let terms = terms.iter().map(|found| found.term).zip(statuses).collect();
        Wording { whole, predicate, fault: signs.fault(), terms }
    }

    fn add_words(&self, phrase: &mut Phrase, words: &str) {
        let words = self.filler.replace_all(words, "");
        phrase.add_characters(&words, 1.0);
        phrase.add_characters(&words.chars().join(" "), SINGLE_CHARACTERS);
    }

    pub fn is_filler(&self, text: &Folded, found: &TermMention<'_>) -> bool {
        self.filler.replace_all(text.slice(found.span), "").is_empty()
    }
}

fn is_thing(term: &Term) -> bool {
    !term.is_verb && !matches!(term.kind, Kind::Environment | Kind::AccidentType)
}

/// The folded text with other words in place of some spans. Of two that overlap, the first is replaced.
pub(super) fn replaced<'a>(text: &Folded, replacements: impl Iterator<Item = (Span, &'a str)>) -> String {
    let (mut words, mut at) = (String::new(), 0);
    for (span, replacement) in replacements.sorted() {
        if span.start >= at {
            words += text.slice(Span::new(at, span.start));
            words += replacement;
            at = span.end;
        }
    }
    words + text.slice(Span::new(at, usize::MAX))
}
