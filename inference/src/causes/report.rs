//! A report as the models read it: the tokens of what it asserts, cut into passages.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use tailboard_text::{Progress, Span};

use super::{Passages, Settings};
use crate::encoder::{OVERLAP, States, Window, windows_over};
use crate::nn::TokenSpan;
use crate::{Encoder, Result};

/// A sentence that is worth reading for causes.
#[derive(Clone, Debug)]
pub struct Sentence {
    pub span: Span,
    /// Its stretches that say what happened, in order.
    pub statements: Vec<Span>,
}

/// Gives a text's sentences in order, less headings and recommendations. The models know no language of their own.
pub type Outline = Arc<dyn Fn(&str) -> Vec<Sentence> + Send + Sync>;

/// A stretch that may be evidence.
pub(super) struct Statement {
    pub span: Span,
    pub tokens: Range<usize>,
}

/// The part of a statement that one passage owns.
#[derive(Clone)]
pub(super) struct Piece {
    pub statement: usize,
    pub tokens: Range<usize>,
}

#[derive(Default)]
pub(super) struct Report {
    pub chars: Vec<char>,
    /// The statements' tokens, end to end.
    pub ids: Vec<u32>,
    pub spans: Vec<Span>,
    pub statements: Vec<Statement>,
    pub passages: Vec<Window>,
    /// The entities that are labelled or in the lexicon, sorted.
    pub entities: Vec<TokenSpan>,
    /// Each passage's states below the tuned layers, if there is a network.
    pub states: Vec<States>,
}

/// The stretches of a text that are read.
pub(super) fn readable(sentences: Vec<Sentence>, screen: bool) -> Vec<Span> {
    sentences.into_iter().flat_map(|sentence| if screen { sentence.statements } else { vec![sentence.span] }).collect()
}

impl Report {
    pub fn new(text: &str, statements: &[Span], settings: &Settings, encoder: &Encoder) -> Result<Self> {
        let mut report = Self { chars: text.chars().collect(), ..Self::default() };
        for &span in statements {
            let (tokens, first) = (encoder.tokenize(&report.words(span))?, report.ids.len());
            if !tokens.ids.is_empty() {
                report.ids.extend(tokens.ids);
                report.spans.extend(tokens.spans.iter().map(|token| token.shifted(span.start)));
                report.statements.push(Statement { span, tokens: first..report.ids.len() });
            }
        }
        let size = settings.window.min(encoder.max_tokens() - 2);
        let cover = |tokens| windows_over(tokens, size, OVERLAP).filter(|window| !window.tokens.is_empty());
        report.passages = match settings.passages {
            Passages::Sentences => report.statements.iter().flat_map(|found| cover(found.tokens.clone())).collect(),
            Passages::Windows => cover(0..report.ids.len()).collect(),
        };
        Ok(report)
    }

    pub fn words(&self, span: Span) -> String {
        String::from_iter(&self.chars[span.start..span.end])
    }

    /// The statements that have any of these tokens, cut to them.
    pub fn pieces_of(&self, tokens: Range<usize>) -> impl Iterator<Item = Piece> {
        let first = self.statements.partition_point(|statement| statement.tokens.end <= tokens.start);
        let within =
            (first..self.statements.len()).take_while(move |&at| self.statements[at].tokens.start < tokens.end);
        within.map(move |statement| {
            let own = &self.statements[statement].tokens;
            Piece { statement, tokens: own.start.max(tokens.start)..own.end.min(tokens.end) }
        })
    }

    pub fn pieces(&self, passage: usize) -> impl Iterator<Item = Piece> {
        self.pieces_of(self.passages[passage].owned.clone())
    }

    pub fn span_of(&self, tokens: Range<usize>) -> Span {
        Span::new(self.spans[tokens.start].start, self.spans[tokens.end - 1].end)
    }

    /// The tokens that lie within a span, if any do.
    pub fn tokens_of(&self, span: Span) -> Option<Range<usize>> {
        let start = self.spans.partition_point(|token| token.start < span.start);
        let end = self.spans.partition_point(|token| token.end <= span.end);
        (start < end).then_some(start..end)
    }

    /// Keeps those of these typed spans that begin and end with a token.
    pub fn set_entities(&mut self, entities: impl Iterator<Item = (Span, usize)>) {
        let in_tokens = |(span, kind)| {
            let tokens = self.tokens_of(span).filter(|tokens| self.span_of(tokens.clone()) == span)?;
            Some(TokenSpan { start: tokens.start, end: tokens.end, kind })
        };
        self.entities = entities.filter_map(in_tokens).collect();
        self.entities.sort_unstable();
    }

    pub fn framed(&self, passage: usize, encoder: &Encoder) -> Vec<u32> {
        encoder.frame(&self.ids[self.passages[passage].tokens.clone()])
    }
}

/// The states of each report's passages after `layers` frozen layers.
pub(super) fn states(
    reports: &[Report],
    encoder: &Encoder,
    layers: usize,
    progress: &dyn Progress,
) -> Result<Vec<Vec<States>>> {
    let framed = |report: &Report| (0..report.passages.len()).map(|at| report.framed(at, encoder)).collect::<Vec<_>>();
    let framed: Vec<_> = reports.par_iter().flat_map_iter(framed).collect();
    let mut states = encoder.states(&framed, layers, progress)?.into_iter();
    Ok(reports.iter().map(|report| states.by_ref().take(report.passages.len()).collect()).collect())
}
