//! An accident's date, type and unit, and the work that it happened in.

use std::cmp::Reverse;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use tailboard_ontology::Kind;
use tailboard_reader::{Reader, TermMention};
use tailboard_text::date::first_date;
use tailboard_text::report::{Section, Sentence};
use tailboard_text::{Folded, Span};

use crate::extract::{Findings, work_terms};
use crate::records::Row;

/// The attribute in which a row gives its accident's type.
const TYPE_FIELD: &str = "accident_type";

pub(super) fn read(reader: &Reader, row: &Row, outline: &[Sentence], findings: &mut Findings) {
    let title = row.heading().unwrap_or_default();
    let statements: Vec<Span> = outline.iter().flat_map(|sentence| &sentence.statements).copied().collect();
    let is_stated = |found: &TermMention<'_>| {
        statements.get(statements.partition_point(|s| s.end < found.span.end)).is_some_and(|s| s.contains(found.span))
    };
    let in_title = reader.terms(&Folded::new(title));
    let stated: Vec<_> = reader.terms(&Folded::new(&row.text)).into_iter().filter(is_stated).collect();

    // Work that only the recommendations name is not what the accident was about.
    let work: Vec<_> = work_terms(&in_title).chain(work_terms(&stated)).map(|term| &term.iri).collect();
    findings.about.retain(|term| work.contains(&term));

    let given = reader.terms(&Folded::new(row.attributes.get(TYPE_FIELD).map_or("", String::as_str)));
    findings.accident_type = [given, in_title, stated].iter().find_map(|terms| commonest_type(terms));

    // An overview of the unit, or a report's own date, may come before the day of the accident.
    let course = outline.iter().find(|sentence| sentence.section == Section::Course);
    let course = course.map_or("", |sentence| sentence.span.slice(&row.text));
    findings.date = [title, course, &row.text].into_iter().find_map(first_date);
    findings.unit = [title, &row.text].into_iter().find_map(unit).map(str::to_owned);
}

/// The accident type named most often; of equals, the first.
fn commonest_type(terms: &[TermMention<'_>]) -> Option<String> {
    let types = terms.iter().filter(|found| found.term.kind == Kind::AccidentType && !found.term.general);
    let types: Vec<_> = types.filter(|found| found.negation.is_none()).map(|found| &found.term.iri).collect();
    let counts = types.iter().counts();
    types.iter().min_by_key(|iri| Reverse(counts[iri])).map(|&iri| iri.clone())
}

/// The first organisation that a text names.
fn unit(text: &str) -> Option<&str> {
    static UNIT: LazyLock<Regex> = LazyLock::new(|| {
        let name = r"[\p{Han}A-Z×*&&[^年月日时分许在由与对向为系是的了于将被该本各及委托]]{1,16}?";
        let kind = "供电局|电业局|电力局|供电所|供电分?公司|有限责任公司|有限公司|分公司|公司|发电厂|电厂";
        let english = r"(?:[A-Z][\w'&]* ){1,5}(?:Inc|LLC|Corp|Corporation|Company|Ltd)\b";
        Regex::new(&format!("{name}(?:{kind})|{english}")).expect("a fixed pattern")
    });
    const NAMELESS: [&str; 9] = ["供电", "有限", "分公", "发电", "施工", "承包", "分包", "监理", "上级"];
    let names = UNIT.find_iter(text).map(|found| found.as_str().trim_start_matches("关于"));
    names.into_iter().find(|name| !NAMELESS.iter().any(|word| name.starts_with(word)))
}
