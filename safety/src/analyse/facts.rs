//! An accident's date, type and unit, and the work that it happened in.

use rustc_hash::FxHashSet;
use tailboard_ontology::Kind;
use tailboard_reader::report::{FactFinder, Section, Sentence};
use tailboard_reader::{Reader, TermMention};
use tailboard_text::{Folded, Span};

use crate::extract::{Findings, work_terms};
use crate::records::Row;

/// The attribute in which a row gives its accident's type.
const TYPE_FIELD: &str = "accident_type";

pub(super) fn read(reader: &Reader, finder: &FactFinder, row: &Row, outline: &[Sentence], findings: &mut Findings) {
    let title = row.heading().unwrap_or_default();
    let told = |sentence: &Sentence| {
        if sentence.section == Section::Title { vec![sentence.span] } else { sentence.statements.clone() }
    };
    let statements: Vec<Span> = outline.iter().flat_map(told).collect();
    let is_stated = |found: &TermMention<'_>| {
        statements.get(statements.partition_point(|s| s.end < found.span.end)).is_some_and(|s| s.contains(found.span))
    };
    let in_title = reader.terms(&Folded::new(title));
    let stated: Vec<_> = reader.terms(&Folded::new(&row.text)).into_iter().filter(is_stated).collect();

    // Work that only the recommendations name is not what the accident was about.
    let work: FxHashSet<_> = work_terms(&in_title).chain(work_terms(&stated)).map(|term| &term.iri).collect();
    findings.about.retain(|term| work.contains(term));

    // A type that the row gives is kept as it is, however narrow.
    let given = reader.terms(&Folded::new(row.attributes.get(TYPE_FIELD).map_or("", String::as_str)));
    let given = given.iter().map(|found| found.term).find(|term| term.kind == Kind::AccidentType && !term.general);
    let accident_type = given.or_else(|| finder.accident_type(reader, title, &row.text, outline));
    findings.accident_type = accident_type.map(|term| term.iri.clone());
    findings.date = finder.day(title, &row.text, outline);
    findings.unit = [title, &row.text].into_iter().find_map(|text| finder.unit(text)).map(str::to_owned);
}
