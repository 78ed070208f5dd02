//! A record's current triples, as a pure function of its history.

use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, LiteralRef, NamedNodeRef, TermRef, TripleRef};
use tailboard_ontology::ns::{cell, field, mint, tb};
use tailboard_ontology::{Ontology, TypicalViolation};
use tailboard_reader::Reader;
use tailboard_reader::report::Sentence;
use tailboard_text::Span;
use tailboard_text::date::{DateReader, first_date};

use super::Findings;
use super::{History, RecordKind, Review, Row};
use crate::{Error, Result};

/// Writes the triples of one subject.
struct Node<'a> {
    iri: &'a str,
    sink: &'a mut dyn FnMut(TripleRef<'_>),
}

impl Node<'_> {
    fn add<'t>(&mut self, property: NamedNodeRef<'_>, value: impl Into<TermRef<'t>>) {
        let value: TermRef<'t> = value.into();
        (self.sink)(TripleRef::new(NamedNodeRef::new_unchecked(self.iri), property, value));
    }

    fn link(&mut self, property: NamedNodeRef<'_>, iri: &str) {
        self.add(property, NamedNodeRef::new_unchecked(iri));
    }

    fn text(&mut self, property: NamedNodeRef<'_>, text: &str) {
        self.add(property, LiteralRef::new_simple_literal(text));
    }

    fn typed(&mut self, property: NamedNodeRef<'_>, value: impl ToString, datatype: NamedNodeRef<'_>) {
        self.add(property, LiteralRef::new_typed_literal(&value.to_string(), datatype));
    }

    fn score(&mut self, score: f32) {
        self.typed(tb::SCORE, (score * 100.0).round() / 100.0, xsd::DECIMAL);
    }

    fn provenance(&mut self, producer: &str, score: f32, review: Review) {
        self.text(tb::PRODUCER, producer);
        self.score(score);
        if review == Review::Accepted {
            self.text(tb::REVIEW, "accepted");
        }
    }

    /// The quote is cut from the text here, so it cannot be anything but an exact substring.
    fn quote(&mut self, text: &[char], span: Span) -> Result<()> {
        let quote = words(text, span);
        if span.is_empty() || quote.chars().count() != span.len() {
            return Err(Error::Invalid(format!("{}..{} is not a span of the record's text", span.start, span.end)));
        }
        self.typed(tb::START, span.start, xsd::INTEGER);
        self.typed(tb::END, span.end, xsd::INTEGER);
        self.text(tb::QUOTE, &quote);
        Ok(())
    }

    /// Links to a part of the record and writes on there.
    fn part<'p>(&'p mut self, property: NamedNodeRef<'_>, iri: &'p str, class: NamedNodeRef<'_>) -> Node<'p> {
        self.link(property, iri);
        let mut part = Node { iri, sink: self.sink };
        part.add(rdf::TYPE, class);
        part
    }
}

pub(super) fn current_triples(
    reader: &Reader,
    iri: &str,
    history: &History,
    sink: &mut dyn FnMut(TripleRef<'_>),
) -> Result<()> {
    let Some(row) = history.row() else { return Ok(()) };
    let findings = history.reviewed();
    let mut record = Node { iri, sink };
    fields(&mut record, row, &findings);
    let chars: Vec<char> = row.text.chars().collect();
    mentions(&mut record, row, &chars, &findings)?;
    causes(&mut record, &chars, &findings)?;
    if row.kind == RecordKind::Accident {
        sentences(&mut record, &reader.outline(&row.text), &chars, &findings)?;
    }
    typical_violations(&mut record, reader.ontology(), row, &findings);
    findings.behaviours.iter().for_each(|behaviour| record.text(tb::FINDING, &behaviour.key));
    Ok(())
}

/// The links to typical violations, and the severity and points that the catalogue gives them. A row's own severity
/// outranks that. The points are text, as a ledger's own are.
fn typical_violations(record: &mut Node<'_>, ontology: &Ontology, row: &Row, findings: &Findings) {
    /// A weaker match is good enough to count a behaviour by, and not to give anybody points for.
    const LEAST_SCORE: f32 = 0.42;
    let mut entries: Vec<&TypicalViolation> = Vec::new();
    for found in &findings.typical {
        let typical = ontology.typical_violation(&found.typical);
        record.link(tb::TYPICAL, typical.map_or(&found.typical, |typical| &typical.iri));
        let is_new = |typical: &&TypicalViolation| entries.iter().all(|entry| entry.iri != typical.iri);
        let entry = typical.filter(|typical| typical.listed && found.score >= LEAST_SCORE).filter(is_new);
        entries.extend(entry);
    }
    let mut severities = ontology.code_list("severity").into_iter().flat_map(|list| &list.codes);
    let gravest = severities.find(|code| entries.iter().any(|entry| entry.severity.as_ref() == Some(&code.iri)));
    if let Some(code) = gravest.filter(|_| !row.attributes.contains_key("severity")) {
        record.text(mint(field::BASE, "severity").as_ref(), &code.label.zh);
    }
    if let Some(points) = entries.iter().filter_map(|entry| entry.points).reduce(|sum, points| sum + points) {
        record.text(tb::LISTED_POINTS, &points.to_string());
    }
}

fn fields(record: &mut Node<'_>, row: &Row, findings: &Findings) {
    record.add(rdf::TYPE, row.kind.class());
    if !row.text.is_empty() {
        record.text(tb::TEXT, &row.text);
    }
    let texts = [
        (tb::TITLE, &row.title),
        (tb::WORK, &row.work),
        (tb::BUREAU, &row.bureau),
        (tb::UNIT, if row.unit.is_some() || row.bureau.is_some() { &row.unit } else { &findings.unit }),
        (tb::STATION, &row.station),
    ];
    for (property, text) in texts {
        text.iter().for_each(|text| record.text(property, text));
    }
    if let Some(date) = row.date.or(findings.date) {
        record.typed(tb::DATE, date, xsd::DATE);
    }
    if let Some(voltage) = row.voltage.or(findings.voltage) {
        record.typed(tb::KILOVOLTS, voltage.kilovolts(), xsd::DECIMAL);
    }
    if let Some(violated) = row.violated {
        record.typed(tb::VIOLATED, violated, xsd::BOOLEAN);
    }
    if row.sample {
        record.typed(tb::SAMPLE, true, xsd::BOOLEAN);
    }
    findings.accident_type.iter().for_each(|term| record.link(tb::ACCIDENT_TYPE, term));
    row.level.iter().for_each(|level| record.link(tb::LEVEL, level));
    findings.about.iter().for_each(|term| record.link(tb::ABOUT, term));
    for (name, value) in &row.attributes {
        record.text(mint(field::BASE, name).as_ref(), value);
    }
    for (name, text) in row.cells.iter().chain(&row.spellings) {
        if let Some(value) = cell_value(text) {
            record.add(mint(cell::BASE, name).as_ref(), &value);
        }
    }
}

/// A kept cell as queries see it: a date if it is one, and else its text. A masked name or a dash says nothing.
pub fn cell_value(text: &str) -> Option<Literal> {
    if !text.contains(|c: char| c.is_alphanumeric() || "√✓×".contains(c)) {
        return None;
    }
    // The reader alone would also take an amount such as 45000 for a spreadsheet's serial number.
    let date = DateReader::default().read(text).ok().filter(|_| first_date(text).is_some());
    Some(date.map_or_else(|| text.into(), |date| Literal::new_typed_literal(date.to_string(), xsd::DATE)))
}

fn mentions(record: &mut Node<'_>, row: &Row, text: &[char], findings: &Findings) -> Result<()> {
    findings.named.iter().for_each(|term| record.link(tb::MENTIONS, term));
    let base = record.iri;
    let iri = |span| mention_iri(base, span);
    for mention in &findings.mentions {
        mention.term.iter().for_each(|term| record.link(tb::MENTIONS, term));
        let own = iri(mention.span);
        let mut node = record.part(tb::MENTION, &own, tb::MENTION_CLASS);
        node.quote(text, mention.span)?;
        node.text(tb::ENTITY_TYPE, &mention.entity_type);
        node.provenance(&mention.producer, mention.score, mention.review);
        mention.term.iter().for_each(|term| node.link(tb::TERM, term));
        if let Some(device) = mention.device.as_ref().and_then(|device| device.iri(row.station.as_deref())) {
            node.link(tb::NAMES_DEVICE, &device);
        }
        mention.negation.iter().for_each(|negation| node.text(tb::NEGATION, &words(text, negation.cue)));
        for relation in findings.relations.iter().filter(|relation| relation.head == mention.span) {
            node.link(mint(tb::BASE, &relation.name).as_ref(), &iri(relation.tail));
        }
    }
    Ok(())
}

fn causes(record: &mut Node<'_>, text: &[char], findings: &Findings) -> Result<()> {
    for cause in &findings.causes {
        record.link(tb::CAUSE, &cause.cause);
        if cause.review == Review::Accepted {
            record.link(tb::ACCEPTED_CAUSE, &cause.cause);
        }
        for evidence in &cause.evidence {
            let own = evidence_iri(record.iri, &cause.cause, evidence.span);
            let mut node = record.part(tb::EVIDENCE, &own, tb::EVIDENCE_CLASS);
            node.link(tb::SUPPORTS, &cause.cause);
            node.quote(text, evidence.span)?;
            node.provenance(&cause.producer, evidence.relevance, cause.review);
        }
    }
    Ok(())
}

/// A report's sentences, which its mentions and evidence stand in.
fn sentences(record: &mut Node<'_>, outline: &[Sentence], text: &[char], findings: &Findings) -> Result<()> {
    let base = record.iri;
    let sentence_iri = |Span { start, end }: Span| format!("{base}.s{start}-{end}");
    for sentence in outline {
        let own = sentence_iri(sentence.span);
        let mut node = record.part(tb::SENTENCE, &own, tb::SENTENCE_CLASS);
        node.quote(text, sentence.span)?;
        node.text(tb::SECTION, sentence.section.name());
    }
    let mentions = findings.mentions.iter().map(|mention| (mention_iri(base, mention.span), mention.span));
    let evidence = findings.causes.iter().flat_map(|cause| {
        cause.evidence.iter().map(|evidence| (evidence_iri(base, &cause.cause, evidence.span), evidence.span))
    });
    for (iri, span) in mentions.chain(evidence) {
        let from = &outline[outline.partition_point(|sentence| sentence.span.end <= span.start)..];
        for sentence in from.iter().take_while(|sentence| sentence.span.overlaps(span)) {
            Node { iri: &iri, sink: record.sink }.link(tb::IN_SENTENCE, &sentence_iri(sentence.span));
        }
    }
    Ok(())
}

/// Empty if the span lies past the end of the text.
fn words(text: &[char], span: Span) -> String {
    String::from_iter(text.get(span.start..span.end).unwrap_or_default())
}

fn mention_iri(record: &str, Span { start, end }: Span) -> String {
    format!("{record}.m{start}-{end}")
}

fn evidence_iri(record: &str, cause: &str, Span { start, end }: Span) -> String {
    format!("{record}.e{start}-{end}-{}", &super::digest(cause)[..8])
}
