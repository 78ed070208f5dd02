//! Read-only Cypher, translated to SPARQL algebra.
//!
//! Classes are labels, literals are properties, and other triples are relationships; a [`Schema`] gives them their
//! names. What cannot be translated exactly is refused by name, with its position.

#![warn(missing_docs)]

mod aggregate;
mod algebra;
mod clause;
mod expression;
mod function;
mod kind;
mod neo4j;
mod operator;
mod pattern;
mod relationship;
mod schema;
mod time;
mod translator;

use std::collections::BTreeMap;

use jiff::ZonedDateTime;
use open_cypher::{Span, Token, TokenKind};
use spargebra::term::GroundTerm;

use self::kind::Kind;
pub use self::neo4j::NEO4J_OPTIONS;
pub use self::schema::{Edge, Naming, Role, Schema};
use self::schema::{Link, Property, RelationshipType};

const MAX_BYTES: usize = 1 << 20;
/// Not counting literals and commas, so that a long list is no problem.
const MAX_TOKENS: usize = 2000;
const MAX_NESTING: usize = 32;
/// The parser and the translator recurse, at worst once for each token.
const STACK_PER_TOKEN: usize = 32 << 10;

/// The value of a `$parameter`.
#[derive(Clone, Debug, PartialEq)]
pub enum Parameter {
    /// `null`.
    Null,
    /// A literal, or the IRI of a node.
    Value(GroundTerm),
    /// For `IN` and `UNWIND`.
    List(Vec<GroundTerm>),
}

/// Why a query has no translation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct Error {
    /// What is wrong or unsupported.
    pub message: String,
    /// From 1.
    pub line: usize,
    /// From 1, in code points.
    pub column: usize,
}

/// An error that has yet to be placed in its text.
struct Refusal(Span, String);

type Result<T, E = Refusal> = std::result::Result<T, E>;

fn refuse<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Refusal(span, message.into()))
}

fn unsupported<T>(span: Span, what: impl std::fmt::Display) -> Result<T> {
    refuse(span, format!("{what} is not supported"))
}

/// Translates a query into a `SELECT` whose variables are named as Cypher names its columns.
///
/// `now` gives `date()` and `datetime()`, and the zone of datetimes that state none.
pub fn translate(
    text: &str,
    schema: &Schema,
    parameters: &BTreeMap<String, Parameter>,
    now: &ZonedDateTime,
) -> Result<spargebra::Query, Error> {
    let translation = tokens(text).and_then(|(tokens, size)| {
        let stack = (size + 32) * STACK_PER_TOKEN;
        stacker::maybe_grow(stack, stack, || {
            let parsed = open_cypher::parse(text).map_err(|errors| {
                let first = &errors.diagnostics()[0];
                let word: String = first.primary_span.text(text).unwrap_or_default().chars().take(20).collect();
                Refusal(first.primary_span, format!("syntax error at `{word}`: {}", first.message))
            })?;
            translator::Translator::new(text, &tokens, schema, parameters, now).program(&parsed.program)
        })
    });
    match translation {
        Ok(pattern) => Ok(spargebra::Query::Select { dataset: None, pattern, base_iri: None }),
        Err(Refusal(span, message)) => {
            let before = text.get(..span.start).unwrap_or(text);
            let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
            Err(Error { message, line: before.matches('\n').count() + 1, column })
        }
    }
}

/// The tokens that matter and the number that count towards the limit, if the text is within the limits.
fn tokens(text: &str) -> Result<(Vec<Token>, usize)> {
    use TokenKind::{Comma, LeftBrace, LeftBracket, LeftParen, RightBrace, RightBracket, RightParen};
    if text.len() > MAX_BYTES {
        return refuse(Span::empty(0), format!("the query is longer than {} MiB", MAX_BYTES >> 20));
    }
    let mut tokens = open_cypher::lex(text).tokens;
    tokens.retain(|token| !token.is_trivia());
    let (mut size, mut depth) = (0, 0_usize);
    for token in &tokens {
        match token.kind {
            LeftParen | LeftBracket | LeftBrace => depth += 1,
            RightParen | RightBracket | RightBrace => depth = depth.saturating_sub(1),
            _ => {}
        }
        size += usize::from(token.kind != Comma && !token.kind.is_literal());
        if depth > MAX_NESTING {
            return refuse(token.span, format!("brackets nest more than {MAX_NESTING} deep"));
        }
        if size > MAX_TOKENS {
            return refuse(token.span, format!("the query has more than {MAX_TOKENS} words and symbols"));
        }
    }
    Ok((tokens, size))
}
