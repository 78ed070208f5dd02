//! The Rust half of `benches/store.py`. Each mode prints one JSON object of timings in milliseconds.
//!
//! - `compare GRAPH.nt QUERY.rq...`: a durable load, then each query here and on oxigraph's memory store.
//! - `grow GRAPH.nt STORE COPIES`: a store of that many renamed copies of the graph, one commit each.
//! - `use STORE QUERY.rq...`: opening it, each query once, and one-record writes beside those to an empty store.

use std::fs::{self, File};
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use itertools::Itertools;
use oxigraph::sparql::{QueryResults, SparqlEvaluator};
use oxrdf::{GraphNameRef, Literal, NamedNode, Quad, QuadRef, Term};
use oxrdfio::{RdfFormat, RdfParser};
use spargebra::SparqlParser;
use tailboard_kg::{Access, Answer, Error, Limits, Query, Staged, Store, View, lexical_form};

fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64() * 1e3, result)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The median of at least five runs after a first, and of more where they are short.
fn steady(mut query: impl FnMut() -> usize) -> (f64, usize) {
    let (first, rows) = timed(&mut query);
    let runs = if first < 1.0 { 501 } else { 5 };
    (median((0..runs).map(|_| timed(&mut query).0).collect()), rows)
}

fn parse(graph: &str) -> impl Iterator<Item = Quad> {
    RdfParser::from_format(RdfFormat::NTriples).for_reader(File::open(graph).unwrap()).map(Result::unwrap)
}

fn load(store: &Store, quads: impl Iterator<Item = Quad>) {
    let mut staged = Staged::default();
    quads.for_each(|quad| staged.push(quad.as_ref()));
    let committed = store.commit("bench", "load", |_, changes| {
        changes.insert_staged(&staged, GraphNameRef::DefaultGraph);
        Ok::<_, Error>(())
    });
    committed.unwrap();
}

/// From the text to every term of every row.
fn ours(view: &View, text: &str) -> usize {
    let answer = Query::parse(text, SparqlParser::new()).unwrap().evaluate(view, &Limits::default()).unwrap();
    let Answer::Solutions(solutions) = answer else { panic!("not a SELECT") };
    solutions.rows().flatten().for_each(|term| _ = black_box(term));
    solutions.len()
}

fn theirs(store: &oxigraph::store::Store, text: &str) -> usize {
    let results = SparqlEvaluator::new().parse_query(text).unwrap().on_store(store).execute().unwrap();
    let QueryResults::Solutions(solutions) = results else { panic!("not a SELECT") };
    solutions.map(Result::unwrap).map(black_box).count()
}

fn compare(graph: &str, queries: &[String]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let (loading, ()) = timed(|| load(&Store::create(&path).unwrap(), parse(graph)));
    let (opening, store) = timed(|| Store::open(&path).unwrap());
    let view = store.snapshot().unwrap().view(Access::plain);
    let peer = oxigraph::store::Store::new().unwrap();
    peer.extend(parse(graph)).unwrap();
    let results = queries.iter().map(|query| {
        let text = fs::read_to_string(query).unwrap();
        let ((here, rows), (there, peer_rows)) = (steady(|| ours(&view, &text)), steady(|| theirs(&peer, &text)));
        assert_eq!(rows, peer_rows, "{query}");
        format!(r#"{{"rows": {rows}, "tailboard": {here}, "oxigraph": {there}}}"#)
    });
    let (triples, results) = (view.len(), results.format(", "));
    println!(r#"{{"triples": {triples}, "load": {loading}, "open": {opening}, "queries": [{results}]}}"#);
}

fn grow(graph: &str, path: &str, copies: usize) {
    let (store, quads) = (Store::create(Path::new(path)).unwrap(), parse(graph).collect_vec());
    let subjects: rustc_hash::FxHashSet<_> =
        quads.iter().map(|quad| lexical_form(quad.subject.as_ref().into())).collect();
    load(&store, quads.iter().cloned());
    for copy in 1..copies {
        let node = |iri: &str| NamedNode::new_unchecked(format!("{iri}.{copy}"));
        let renamed = |quad: &Quad| {
            let object = match &quad.object {
                Term::NamedNode(iri) if subjects.contains(iri.as_str()) => node(iri.as_str()).into(),
                Term::Literal(text) if text.value().len() > 20 => {
                    Literal::from(format!("{} {copy}", text.value())).into()
                }
                shared => shared.clone(),
            };
            Quad { subject: node(lexical_form(quad.subject.as_ref().into())).into(), object, ..quad.clone() }
        };
        load(&store, quads.iter().map(renamed));
    }
    println!(r#"{{"triples": {}}}"#, store.snapshot().unwrap().view(Access::plain).len());
}

fn write_record(store: &Store, number: usize) {
    let iri = |name: String| NamedNode::new_unchecked(format!("http://example.org/{name}"));
    let committed = store.commit("bench", "write", |_, changes| {
        let record = iri(format!("written/{}", changes.commit_id()));
        for field in 0..25 {
            let value = Literal::from(format!("值 {}", if field == 0 { number } else { number % 7 }));
            changes.insert(QuadRef::new(&record, &iri(format!("field{field}")), &value, GraphNameRef::DefaultGraph));
        }
        Ok::<_, Error>(())
    });
    committed.unwrap();
}

fn use_store(path: &str, queries: &[String]) {
    /// Enough for the overlay to be merged into the base meanwhile.
    const WRITES: usize = 5000;
    let (opening, store) = timed(|| Store::open(Path::new(path)).unwrap());
    let view = store.snapshot().unwrap().view(Access::plain);
    let (querying, _) =
        timed(|| queries.iter().map(|query| ours(&view, &fs::read_to_string(query).unwrap())).sum::<usize>());
    drop(view);
    let empty = Store::create(&Path::new(path).with_extension("empty")).unwrap();
    let write = |number| (timed(|| write_record(&store, number)).0, timed(|| write_record(&empty, number)).0);
    let (large, small): (Vec<_>, Vec<_>) = (0..WRITES).map(write).unzip();
    let summary = |times: Vec<f64>| {
        format!(r#"{{"mean": {}, "median": {}}}"#, times.iter().sum::<f64>() / WRITES as f64, median(times.clone()))
    };
    println!(
        r#"{{"open": {opening}, "queries": {querying}, "write": {}, "empty_write": {}}}"#,
        summary(large),
        summary(small)
    );
}

fn main() {
    let arguments = std::env::args().skip(1).collect_vec();
    match &arguments[..] {
        [mode, graph, queries @ ..] if mode == "compare" => compare(graph, queries),
        [mode, graph, store, copies] if mode == "grow" => grow(graph, store, copies.parse().unwrap()),
        [mode, store, queries @ ..] if mode == "use" => use_store(store, queries),
        _ => eprintln!("run this through benches/store.py"),
    }
}
