//! Lists of records: by a filter, a page at a time, or by likeness to a text.

use async_graphql::InputObject;
use oxrdf::LiteralRef;
use rustc_hash::FxHashSet;
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_text::{Voltage, message};

use crate::calendar::Days;
use crate::query::search;
use crate::records::RecordKind;
pub use crate::records::page;
use crate::{Error, Reading, Result, analyse, extract};

/// Which records to list. Every condition that is given must hold.
#[derive(Clone, Debug, Default, InputObject)]
pub struct RecordFilter {
    /// Words that the text must hold, with spaces between. A term also finds its synonyms.
    pub words: Option<String>,
    /// Terms that the record must name, by IRI or any synonym. Narrower terms match too.
    #[graphql(default)]
    pub terms: Vec<String>,
    pub kilovolts: Option<f64>,
    /// As the records spell it.
    pub bureau: Option<String>,
    /// As the records spell it.
    pub unit: Option<String>,
    /// The level that a person gave a job.
    pub level: Option<String>,
    /// Whether an inspection found a violation.
    pub violated: Option<bool>,
    /// An accident's cause, by IRI, code or name. Causes below it match too.
    pub cause: Option<String>,
    /// The first day, as YYYY-MM-DD. A period leaves out records without a date.
    pub from: Option<String>,
    /// The last day, as YYYY-MM-DD.
    pub to: Option<String>,
}

/// The records of a kind that pass a filter, in no order.
pub fn select(reading: &Reading, kind: RecordKind, filter: &RecordFilter) -> Result<Vec<TermId>> {
    let mut records = reading.records(kind);
    let mut keep = |kept: FxHashSet<TermId>| records.retain(|record| kept.contains(record));
    for (property, name) in [(tb::BUREAU, &filter.bureau), (tb::UNIT, &filter.unit)] {
        if let Some(name) = name {
            keep(reading.subjects(property, LiteralRef::new_simple_literal(name)).into_iter().collect());
        }
    }
    if let Some(violated) = filter.violated {
        keep(reading.subjects(tb::VIOLATED, &oxrdf::Literal::from(violated)).into_iter().collect());
    }
    if let Some(name) = &filter.level {
        let level = reading.scale()?.and_then(|scale| scale.read_cell(name));
        let level = level.ok_or_else(|| {
            Error::Invalid(message!("{name} 不是本工作区的风险等级", "{name} is not a level of the workspace's scale"))
        })?;
        keep(reading.subjects(tb::LEVEL, oxrdf::NamedNodeRef::new_unchecked(&level.iri)).into_iter().collect());
    }
    for name in &filter.terms {
        let vocabulary = &reading.ontology.vocabulary;
        let term = vocabulary.get(name).or_else(|| vocabulary.named(name));
        let term =
            term.ok_or_else(|| Error::NotFound(message!("术语表中没有“{name}”", "the vocabulary has no term {name}")))?;
        keep(reading.mentioning(kind, &term.iri));
    }
    if let Some(words) = &filter.words {
        keep(search::matching(reading, words)?.into_iter().collect());
    }
    if filter.cause.is_some() {
        let with_cause = analyse::AccidentFilter { cause: filter.cause.clone(), ..Default::default() };
        keep(analyse::select(reading, &with_cause)?.into_iter().collect());
    }
    if let Some(kilovolts) = filter.kilovolts {
        records.retain(|&record| reading.voltage(record) == Some(Voltage::from_kilovolts(kilovolts)));
    }
    reading.keep_within(&mut records, Days::read(filter.from.as_deref(), filter.to.as_deref())?);
    Ok(records)
}

/// The records nearest in meaning to a text, with the cosine, nearest first.
pub fn nearest(reading: &Reading, text: &str, kind: Option<RecordKind>, count: usize) -> Result<Vec<(TermId, f32)>> {
    extract::require_text("text", text)?;
    search::nearest(reading, text, kind, count)
}
