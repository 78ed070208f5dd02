//! The vocabulary's terms in a text, with what the text says of each.

use tailboard_ontology::Term;
use tailboard_text::{Folded, Span};

use crate::{Negation, Reader, Status, Target};

/// A vocabulary term in a text.
#[derive(Clone, Copy, Debug)]
pub struct TermMention<'a> {
    pub span: Span,
    pub term: &'a Term,
    pub negation: Option<Negation>,
}

impl TermMention<'_> {
    pub fn target(&self) -> Target {
        Target { span: self.span, is_verb: self.term.is_verb }
    }
}

impl Reader {
    /// The terms of a text in order, each with the cue that negates it.
    pub fn terms(&self, text: &Folded) -> Vec<TermMention<'_>> {
        let found = self.ontology.vocabulary.find(text);
        let targets: Vec<_> = found.iter().map(|&(span, term)| Target { span, is_verb: term.is_verb }).collect();
        let negations = self.scope.negations(text, &targets);
        found.into_iter().zip(negations).map(|((span, term), negation)| TermMention { span, term, negation }).collect()
    }

    /// The status of each of a text's [terms](Self::terms).
    pub fn statuses(&self, text: &Folded, terms: &[TermMention<'_>]) -> Vec<Status> {
        self.scope.statuses(text, &terms.iter().map(TermMention::target).collect::<Vec<_>>())
    }
}
