use std::collections::HashSet;
use std::path::PathBuf;

use oxrdf::{GraphName, Literal, NamedNode, Quad, Term};
use rand::Rng;
use spargebra::SparqlParser;
use tailboard_kg::{Access, Answer, Error, Limits, Query, QueryError, Store, Unrestricted, Update, View};
use tempfile::TempDir;

pub const BASE: &str = "http://example.org/";

pub fn iri(name: impl std::fmt::Display) -> NamedNode {
    NamedNode::new_unchecked(format!("{BASE}{name}"))
}

pub fn parser() -> SparqlParser {
    let parser = SparqlParser::new().with_prefix("", BASE).unwrap();
    parser.with_prefix("xsd", "http://www.w3.org/2001/XMLSchema#").unwrap()
}

pub type AnyError = Box<dyn std::error::Error>;

/// A store in a folder that goes when this does.
pub struct Scratch {
    pub store: Store,
    pub path: PathBuf,
    pub folder: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("安全.redb");
        Self { store: Store::create(&path).unwrap(), path, folder }
    }

    /// With the triples of a block of SPARQL data.
    pub fn with(data: &str) -> Self {
        let scratch = Self::new();
        update(&scratch.store, &format!("INSERT DATA {{ {data} }}")).unwrap();
        scratch
    }

    pub fn view(&self) -> View {
        self.store.snapshot().unwrap().view(Access::plain)
    }
}

pub fn insert(store: &Store, quads: &[Quad]) {
    let all = store.commit("test", "insert", |_, changes| {
        quads.iter().for_each(|quad| changes.insert(quad.as_ref()));
        Ok::<_, Error>(())
    });
    all.unwrap();
}

pub fn update(store: &Store, text: &str) -> Result<(), AnyError> {
    apply(store, &Update::parse(text, parser())?)
}

pub fn apply(store: &Store, update: &Update) -> Result<(), AnyError> {
    store.commit("test", "update", |_, changes| Ok(update.apply(changes, &Unrestricted, &Limits::default())?))
}

pub fn answer(view: &View, text: &str, limits: &Limits) -> Result<Answer, QueryError> {
    Query::parse(text, parser())?.evaluate(view, limits)
}

/// The rows of a `SELECT`, each as its terms' text joined by spaces, with `-` for unbound.
pub fn rows(view: &View, text: &str) -> Vec<String> {
    let answer = answer(view, text, &Limits::default()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let Answer::Solutions(solutions) = answer else { panic!("not a SELECT") };
    let cell = |term: Option<_>| term.map_or("-", tailboard_kg::lexical_form).trim_start_matches(BASE);
    solutions.rows().map(|row| row.map(cell).collect::<Vec<_>>().join(" ")).collect()
}

/// Every quad of a store.
pub fn quads(store: &Store) -> Vec<Quad> {
    let view = store.snapshot().unwrap().view(Access::plain);
    let in_default =
        view.triples(None, None, None).map(|ids| view.triple(ids).in_graph(oxrdf::GraphNameRef::DefaultGraph));
    let mut quads: Vec<_> =
        in_default.chain(view.quads(None, None, None, None).map(|ids| view.quad(ids))).map(Quad::from).collect();
    quads.sort_by_cached_key(Quad::to_string);
    quads
}

/// One of some thousands of quads, so that draws meet.
pub fn random_quad(random: &mut impl Rng) -> Quad {
    let value = random.random_range(0..40);
    let object: Term = match value % 4 {
        0 => iri(format_args!("s{value}")).into(),
        1 => Literal::from(value).into(),
        _ => Literal::from(format!("值{value}")).into(),
    };
    let graph = match random.random_range(0..4) {
        0 | 3 => GraphName::DefaultGraph,
        number => iri(format_args!("g{number}")).into(),
    };
    let [subject, property] =
        [("s", 60), ("p", 3)].map(|(name, of)| iri(format!("{name}{}", random.random_range(0..of))));
    Quad::new(subject, property, object, graph)
}

/// Commits the removal of those quads that are there, and the addition of the others.
pub fn flip(store: &Store, flipped: &[Quad]) {
    let held: HashSet<Quad> = quads(store).into_iter().collect();
    let all = store.commit("test", "flip", |_, changes| {
        for quad in flipped {
            if held.contains(quad) { changes.remove(quad.as_ref()) } else { changes.insert(quad.as_ref()) }
        }
        Ok::<_, Error>(())
    });
    all.unwrap();
}
