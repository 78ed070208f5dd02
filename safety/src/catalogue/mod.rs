//! The utility's own catalogue of violations, with codes, classes and points.
//!
//! Its entries take the place of the starter's typical violations. `links` finds which of those each entry stands for,
//! so that it has their causes, their control and the ways in which inspectors word them.

mod import;
mod links;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNode, Term, Triple};
use tailboard_ontology::ns::{mint, skos, tb, tv};
use tailboard_ontology::{Code, Ontology, Polarity};
use tailboard_text::{Language, fold, message};

pub(crate) use self::import::Catalogue;
use self::links::Links;
use crate::records::{RecordKind, digest};
use crate::{Reading, Result, reextract};

/// What the list of imports calls a catalogue.
pub(crate) const WHAT: &str = "catalogue";

/// One violation that the utility lists.
#[derive(Clone, Debug)]
struct Entry {
    /// It stays the same in a revised catalogue for as long as its code does, or without one its words.
    iri: NamedNode,
    /// Empty if the catalogue gives none.
    code: String,
    text: String,
    class: Option<Code>,
    points: Option<f64>,
}

impl Entry {
    /// A row's entry, or the reason to reject it. `heading` is the title above it, which may name its class.
    fn read(ontology: &Ontology, [code, text, class, points]: [&str; 4], heading: &str) -> Result<Self, String> {
        if !text.contains(char::is_alphabetic) {
            return Err(message!("没有违章内容", "it describes no violation"));
        }
        let is_filled = |cell: &&str| cell.contains(char::is_alphanumeric);
        let class = match Some(class).filter(is_filled) {
            Some(cell) => Some(class_named(ontology, cell).ok_or_else(|| unknown_class(ontology, cell))?),
            None => class_named(ontology, heading),
        };
        let points = Some(points).filter(is_filled).map(|cell| {
            points_in(cell).ok_or_else(|| message!("记分“{cell}”不是一个数", "the points “{cell}” are not one number"))
        });
        let name = if code.is_empty() { digest(&fold(text)) } else { fold(code) };
        let iri = mint(tv::BASE, &format!("listed-{name}"));
        Ok(Self { iri, code: code.into(), text: text.into(), class: class.cloned(), points: points.transpose()? })
    }
}

/// The one number in a cell such as 12, 记12分 or -2, or the lesser end of a range such as 1-2分, which is all that a
/// record is sure to cost. A deduction counts as its size.
fn points_in(cell: &str) -> Option<f64> {
    let folded = fold(cell);
    let ends = folded.split(['-', '~', '–', '—', '至', '到']).filter(|end| end.contains(|c: char| c.is_ascii_digit()));
    ends.map(only_number).collect::<Option<Vec<_>>>()?.into_iter().reduce(f64::min)
}

fn only_number(words: &str) -> Option<f64> {
    let numbers = words.split(|c: char| !c.is_ascii_digit() && c != '.').filter(|part| !part.is_empty());
    numbers.exactly_one().ok()?.parse().ok().filter(|points: &f64| *points < 1e6)
}

/// The severity that some words are, that they begin (Ⅰ类), or that they hold (二、Ⅱ类严重违章).
fn class_named<'o>(ontology: &'o Ontology, words: &str) -> Option<&'o Code> {
    let (list, folded) = (ontology.code_list("severity")?, fold(words));
    let begun = list.codes.iter().filter(|code| code.spellings.iter().any(|spelling| spelling.starts_with(&folded)));
    let spellings = list.codes.iter().flat_map(|code| code.spellings.iter().map(move |spelling| (spelling, code)));
    let held = spellings.filter(|(spelling, _)| !spelling.is_ascii() && folded.contains(spelling.as_str()));
    let longest = held.max_set_by_key(|(spelling, _)| spelling.len()).into_iter().map(|(_, code)| code);
    let only_held = longest.unique_by(|code| &code.iri).exactly_one().ok();
    list.read_cell(words).or(begun.exactly_one().ok()).or(only_held)
}

fn unknown_class(ontology: &Ontology, cell: &str) -> String {
    let codes = ontology.code_list("severity").into_iter().flat_map(|list| &list.codes);
    let known = codes.map(|code| &code.label.zh).join(", ");
    message!("违章级别“{cell}”不在 {known} 之中", "the class “{cell}” is none of {known}")
}

/// `number` is its place in the catalogue, from which an entry without a code gets one.
fn triples(entry: &Entry, links: &Links, number: usize) -> Vec<Triple> {
    let words =
        |text: &str| Term::from(Literal::new_language_tagged_literal_unchecked(text, Language::of([text]).tag()));
    let node = |iri: &String| Term::from(NamedNode::new_unchecked(iri));
    let code = if entry.code.is_empty() { format!("L{number:03}") } else { entry.code.clone() };
    let mut values = vec![
        (rdf::TYPE, tb::TYPICAL_VIOLATION.into()),
        (tb::LISTED, Literal::from(true).into()),
        (skos::NOTATION, Literal::from(code).into()),
        (skos::PREF_LABEL, words(&entry.text)),
    ];
    let points = entry.points.map(|points| Literal::new_typed_literal(points.to_string(), xsd::DECIMAL));
    values.extend(points.map(|points| (tb::POINTS, points.into())));
    values.extend(entry.class.iter().map(|class| (tb::SEVERITY, node(&class.iri))));
    values.extend(links.wordings.iter().filter(|it| **it != entry.text).map(|it| (skos::ALT_LABEL, words(it))));
    values.extend(links.causes.iter().map(|cause| (tb::CAUSE, node(cause))));
    values.extend(links.starters.iter().map(|starter| (tb::STANDS_FOR, node(&starter.iri))));
    // An entry that covers a violation of all work belongs to all work.
    if links.starters.iter().all(|starter| !starter.concerns.is_empty()) {
        values.extend(links.starters.iter().flat_map(|it| &it.concerns).map(|work| (tb::CONCERNS, node(work))));
    }
    if let Some(nearest) = links.starters.first() {
        let controls = nearest.control.both().into_iter().filter(|text| !text.is_empty());
        values.extend(controls.unique_by(|text| Language::of([*text]).tag()).map(|text| (tb::CONTROL, words(text))));
    }
    if let [only] = &links.starters[..] {
        let polarity = only.polarity.map(|polarity| if polarity == Polarity::Omitted { "omitted" } else { "wrong" });
        values.extend(polarity.map(|polarity| (tb::POLARITY, Literal::from(polarity).into())));
        values.extend(only.actions.iter().map(|action| (tb::ACTION, node(action))));
        values.extend(only.objects.iter().map(|object| (tb::OBJECT, node(object))));
    }
    values.into_iter().map(|(property, value): (_, Term)| Triple::new(entry.iri.clone(), property, value)).collect()
}

/// Its class, its points and its causes.
fn in_words(reading: &Reading, entry: &Entry, links: &Links) -> Vec<String> {
    let language = reading.language;
    let class = entry.class.iter().map(|class| class.label.get(language).to_owned());
    let points = entry.points.map(|points| format!("{points} {}", language.pick("分", "points")));
    let causes = links.causes.iter().filter_map(|iri| reading.ontology.taxonomy.get(iri));
    let causes = causes.map(|cause| format!("{} {}", cause.code, cause.label.get(language)));
    class.chain(points).chain(causes).collect()
}

/// Matches every stored violation again, as is due when a catalogue comes into force or leaves it.
pub(crate) fn match_ledger(reading: &Reading) -> Result<()> {
    reextract::rematch(reading, reading.records(RecordKind::Violation))
}
