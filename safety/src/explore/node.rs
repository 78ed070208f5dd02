//! What any node is called.

use async_graphql::{Enum, SimpleObject};
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{NamedNodeRef, TermRef};
use serde::Serialize;
use tailboard_kg::TermId;
use tailboard_ontology::ns::{field, skos, tb};

use super::{Disuse, devices};
use crate::Reading;
use crate::query::abbreviate;

/// A label that stands for a whole text is cut to this many characters.
const LABEL_CHARS: usize = 80;

/// A node of the graph, named for people.
#[derive(Clone, Debug, PartialEq, Serialize, SimpleObject)]
pub struct GraphNode {
    /// Its IRI.
    pub id: String,
    /// Its name, or else the start of its text.
    pub label: String,
    pub kind: NodeKind,
    /// The name of its class, and its code or date.
    pub caption: String,
    /// Synthetic data of the demo.
    pub sample: bool,
    /// Why it shapes no answer, if it is knowledge that is not in use.
    pub disuse: Option<Disuse>,
}

/// The broad sort of a node.
#[derive(Clone, Copy, Debug, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    /// A violation, job or accident.
    Record,
    /// Exact words of a record: a mention or a piece of evidence.
    Words,
    Term,
    /// An accident cause or a typical violation.
    Fault,
    Other,
}

const KINDS: [(NamedNodeRef<'_>, NodeKind); 8] = [
    (tb::VIOLATION_RECORD, NodeKind::Record),
    (tb::JOB, NodeKind::Record),
    (tb::ACCIDENT, NodeKind::Record),
    (tb::MENTION_CLASS, NodeKind::Words),
    (tb::EVIDENCE_CLASS, NodeKind::Words),
    (tb::TERM_CLASS, NodeKind::Term),
    (tb::CAUSE_CLASS, NodeKind::Fault),
    (tb::TYPICAL_VIOLATION, NodeKind::Fault),
];

impl GraphNode {
    pub fn of(reading: &Reading, node: TermId) -> Self {
        let classes = reading.objects(node, rdf::TYPE);
        let known = KINDS.iter().find(|(known, _)| classes.iter().any(|&class| reading.text(class) == known.as_str()));
        let class = reading.objects(node, tb::KIND).first().or(classes.first()).copied();
        // A device that only records name has no triple of its own.
        let class = class.or_else(|| devices::name(reading, node).and(reading.view.id(tb::DEVICE)));
        let class = class.map(|class| label(reading, class));
        let mark = reading.value(node, skos::NOTATION).or_else(|| reading.value(node, tb::DATE)).map(str::to_owned);
        Self {
            id: reading.text(node).to_owned(),
            label: label(reading, node),
            kind: known.map_or(NodeKind::Other, |&(_, kind)| kind),
            caption: class.into_iter().chain(mark).collect::<Vec<_>>().join(" · "),
            sample: reading.value(node, tb::SAMPLE).is_some(),
            disuse: Disuse::of(reading, node),
        }
    }
}

/// Whether a term is a literal in another language than the reader's.
pub(super) fn is_foreign(reading: &Reading, id: TermId) -> bool {
    let TermRef::Literal(literal) = reading.view.term(id) else { return false };
    literal.language().is_some_and(|tag| !tag.starts_with(reading.language.tag()))
}

pub(super) fn is_node(reading: &Reading, id: TermId) -> bool {
    reading.view.term(id).is_named_node()
}

/// The name of a node or a property, in the reader's language where it has one.
pub(super) fn label(reading: &Reading, node: TermId) -> String {
    if let Some(name) = devices::name(reading, node) {
        return name;
    }
    let named = |property| reading.objects(node, property).into_iter().min_by_key(|&id| is_foreign(reading, id));
    let properties = [skos::PREF_LABEL, rdfs::LABEL, tb::TITLE, tb::QUOTE, tb::TEXT, tb::WORK];
    let Some(name) = properties.into_iter().find_map(named).map(|id| reading.text(id)) else {
        return unlabelled(reading, reading.text(node));
    };
    match name.char_indices().nth(LABEL_CHARS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => with_cue(name, reading.value(node, tb::NEGATION)),
    }
}

/// A negated entity's name without its cue would say the opposite.
pub(super) fn with_cue(name: &str, cue: Option<&str>) -> String {
    cue.map_or_else(|| name.to_owned(), |cue| format!("{name} ({cue})"))
}

/// Names for the standard properties, which no file labels, and for records' fields.
fn unlabelled(reading: &Reading, iri: &str) -> String {
    if let Some(name) = iri.strip_prefix(field::BASE) {
        return reading.ontology.code_list(name).map_or(name, |list| list.label.get(reading.language)).to_owned();
    }
    let short = abbreviate(iri);
    let (chinese, english) = match short.as_str() {
        "rdf:type" => ("类型", "type"),
        "rdfs:label" | "skos:prefLabel" => ("名称", "name"),
        "skos:altLabel" => ("同义词", "synonym"),
        "skos:broader" | "rdfs:subClassOf" => ("上位", "broader"),
        "skos:definition" => ("定义", "definition"),
        "skos:inScheme" => ("属于", "is in"),
        "skos:notation" => ("代码", "code"),
        _ => return short,
    };
    reading.language.pick(chinese, english).to_owned()
}
