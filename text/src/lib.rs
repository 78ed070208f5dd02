//! Spans, folding, sentences, dictionaries and quantities for Chinese safety text.
//!
//! Nothing here rewrites a text: matching runs on a folded copy, and every result is a [`Span`] of the original.

mod annotation;
pub mod date;
mod dictionary;
mod fold;
mod language;
pub mod messages;
mod numeral;
mod progress;
mod quantity;
mod sentence;
mod span;
mod voltage;

pub use annotation::{Annotated, Annotation, Entity, Relation};
pub use dictionary::{Dictionary, DictionaryError, Match};
pub use fold::{Folded, fold, fold_char, is_han};
pub use language::Language;
pub use numeral::numeral;
pub use progress::{Progress, Quiet, Silent};
pub use quantity::{Quantity, quantities};
pub use sentence::{clauses, sentences};
pub use span::Span;
pub use voltage::{Voltage, VoltageMention, VoltageRange, voltages};
