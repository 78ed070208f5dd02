//! The W3C SPARQL 1.1 suite (github.com/w3c/rdf-tests, `sparql/sparql11`), read from `SPARQL_SUITE`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use oxrdf::dataset::CanonicalizationAlgorithm;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{BlankNode, Dataset, Graph, GraphName, Literal, NamedNode, NamedOrBlankNode, Quad, Term};
use oxrdfio::{RdfFormat, RdfParser};
use sparesults::{QueryResultsFormat, QueryResultsParser, SliceQueryResultsParserOutput as Parsed};
use spargebra::SparqlParser;
use tailboard_kg::{Answer, Format, Limits, Query, Update, lexical_form};

use crate::support::{AnyError, Scratch, apply, insert, iri, quads};

const SUITE: &str = "https://w3c.github.io/rdf-tests/sparql/sparql11/";
const MANIFESTS: [&str; 3] =
    ["manifest-sparql11-query.ttl", "manifest-sparql11-update.ttl", "manifest-sparql11-results.ttl"];

/// The tests that fail, and why.
const EXCEPTIONS: &[(&str, &str)] = &[(
    "functions/bnode01",
    "spareval's BNODE(text) gives one node for a text in the whole query, not one in each solution",
)];

fn term(name: &str) -> NamedNode {
    let (prefix, local) = name.split_once(':').unwrap();
    NamedNode::new_unchecked(match prefix {
        "mf" => format!("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#{local}"),
        "qt" => format!("http://www.w3.org/2001/sw/DataAccess/tests/test-query#{local}"),
        "rs" => format!("http://www.w3.org/2001/sw/DataAccess/tests/result-set#{local}"),
        _ => format!("http://www.w3.org/2009/sparql/tests/test-update#{local}"),
    })
}

fn text(term: &Term) -> &str {
    lexical_form(term.as_ref())
}

fn read(url: &str) -> String {
    let folder = PathBuf::from(std::env::var_os("SPARQL_SUITE").expect("SPARQL_SUITE names the suite's folder"));
    fs::read_to_string(folder.join(url.strip_prefix(SUITE).unwrap())).unwrap()
}

fn extension(url: &str) -> &str {
    url.rsplit('.').next().unwrap()
}

fn load(url: &str, graph: GraphName) -> Vec<Quad> {
    let parser = RdfParser::from_format(RdfFormat::from_extension(extension(url)).unwrap()).with_base_iri(url).unwrap();
    parser.with_default_graph(graph).rename_blank_nodes().for_slice(&read(url)).map(Result::unwrap).collect()
}

struct Document(Graph);

impl Document {
    fn at(url: &str) -> Self {
        Self(load(url, GraphName::DefaultGraph).iter().map(|quad| oxrdf::TripleRef::from(quad.as_ref())).collect())
    }

    fn all(&self, subject: &Term, predicate: impl Into<NamedNode>) -> Vec<Term> {
        let Ok(subject) = NamedOrBlankNode::try_from(subject.clone()) else { return Vec::new() };
        self.0.objects_for_subject_predicate(&subject, &predicate.into()).map(Term::from).collect()
    }

    fn one(&self, subject: &Term, predicate: impl Into<NamedNode>) -> Option<Term> {
        self.all(subject, predicate).pop()
    }

    /// The items of every list that is a value of this property.
    fn items(&self, property: &str) -> Vec<Term> {
        let heads =
            self.0.triples_for_predicate(&term(property)).map(|triple| triple.object.into_owned()).collect::<Vec<_>>();
        let cells =
            heads.into_iter().flat_map(|head| std::iter::successors(Some(head), |cell| self.one(cell, rdf::REST)));
        cells.filter_map(|cell| self.one(&cell, rdf::FIRST)).collect()
    }

    /// The quads of an action's or a result's data.
    fn dataset(&self, holder: &Term, prefix: &str) -> Vec<Quad> {
        let default = self
            .all(holder, term(&format!("{prefix}:data")))
            .into_iter()
            .flat_map(|file| load(text(&file), GraphName::DefaultGraph));
        let named = self.all(holder, term(&format!("{prefix}:graphData"))).into_iter().flat_map(|entry| {
            let file = self.one(&entry, term("ut:graph")).unwrap_or(entry.clone());
            let name = self.one(&entry, rdfs::LABEL).unwrap_or(file.clone());
            load(text(&file), NamedNode::new_unchecked(text(&name)).into())
        });
        default.chain(named).collect()
    }
}

fn parser(url: &Term) -> SparqlParser {
    SparqlParser::new().with_base_iri(text(url)).unwrap()
}

fn same(ours: Vec<Quad>, theirs: Vec<Quad>) -> Result<(), AnyError> {
    let [ours, theirs] = [ours, theirs].map(|quads| {
        let mut dataset = Dataset::from_iter(quads);
        dataset.canonicalize(CanonicalizationAlgorithm::Unstable);
        dataset
    });
    if ours == theirs { Ok(()) } else { Err(format!("got\n{ours}wanted\n{theirs}").into()) }
}

/// Rows as a graph, which compares blank nodes rightly. Numbers compare by value, as results may spell them any way.
fn graph_of(rows: Vec<Vec<(String, Term)>>, ordered: bool) -> Vec<Quad> {
    let mut quads = Vec::new();
    for (index, row) in rows.into_iter().enumerate() {
        let (node, position) = (BlankNode::default(), Literal::from(if ordered { index as u64 } else { 0 }));
        quads.push(Quad::new(node.clone(), iri("row"), position, GraphName::DefaultGraph));
        for (name, value) in row {
            let value = Term::from(spareval::ExpressionTerm::from(value));
            quads.push(Quad::new(node.clone(), iri(format!("column/{name}")), value, GraphName::DefaultGraph));
        }
    }
    quads
}

fn parse_results(bytes: &[u8], format: QueryResultsFormat, ordered: bool) -> Result<Vec<Quad>, AnyError> {
    let rows = match QueryResultsParser::from_format(format).for_slice(bytes)? {
        Parsed::Boolean(value) => vec![vec![("boolean".into(), Literal::from(value).into())]],
        Parsed::Solutions(solutions) => {
            let cells = |row: sparesults::QuerySolution| {
                row.iter().map(|(name, value)| (name.as_str().into(), value.clone())).collect()
            };
            solutions.map(|row| row.map(cells)).collect::<Result<_, _>>()?
        }
    };
    Ok(graph_of(rows, ordered))
}

fn rows_in_rdf(url: &str) -> Vec<Quad> {
    let document = Document::at(url);
    let cell = |it: Term| {
        (text(&document.one(&it, term("rs:variable")).unwrap()).into(), document.one(&it, term("rs:value")).unwrap())
    };
    let solution = term("rs:solution");
    let rows = document
        .0
        .triples_for_predicate(&solution)
        .map(|triple| document.all(&triple.object.into(), term("rs:binding")));
    graph_of(rows.map(|row| row.into_iter().map(cell).collect()).collect(), false)
}

fn query_test(manifest: &Document, action: &Term, result: &str) -> Result<(), AnyError> {
    let (scratch, url) = (Scratch::new(), manifest.one(action, term("qt:query")).unwrap());
    insert(&scratch.store, &manifest.dataset(action, "qt"));
    let source = read(text(&url));
    for graph in parser(&url).parse_query(&source)?.dataset().iter().flat_map(|dataset| &dataset.default) {
        insert(&scratch.store, &load(graph.as_str(), graph.clone().into()));
    }
    let answer = Query::parse(&source, parser(&url))?.evaluate(&scratch.view(), &Limits::default())?;
    let ordered = source.rsplit('}').next().unwrap().to_uppercase().contains("ORDER BY");
    let written = |format| answer.serialize(Format::Results(format));
    match (&answer, QueryResultsFormat::from_extension(extension(result))) {
        (Answer::Graph { triples, .. }, _) => {
            let ours = triples.iter().map(|triple| triple.clone().in_graph(GraphName::DefaultGraph));
            same(ours.collect(), load(result, GraphName::DefaultGraph))
        }
        (_, Some(QueryResultsFormat::Csv)) => {
            let cells = |text: &str| -> Vec<String> {
                text.lines()
                    .flat_map(|line| line.split(','))
                    .map(|cell| if cell.starts_with("_:") { "_:" } else { cell }.into())
                    .collect()
            };
            let (ours, theirs) = (cells(&String::from_utf8(written(QueryResultsFormat::Csv)?)?), cells(&read(result)));
            if ours == theirs { Ok(()) } else { Err(format!("got {ours:?}, wanted {theirs:?}").into()) }
        }
        (_, Some(format)) => same(
            parse_results(&written(format)?, format, ordered)?,
            parse_results(read(result).as_bytes(), format, ordered)?,
        ),
        (_, None) => same(
            parse_results(&written(QueryResultsFormat::Xml)?, QueryResultsFormat::Xml, false)?,
            rows_in_rdf(result),
        ),
    }
}

fn run(manifest: &Document, test: &Term, kind: &str) -> Result<(), AnyError> {
    let (action, result) = (manifest.one(test, term("mf:action")).unwrap(), manifest.one(test, term("mf:result")));
    if kind.contains("Syntax") {
        let source = read(text(&action));
        let is_update = kind.contains("Update") || extension(text(&action)) == "ru";
        let parsed = if is_update {
            Update::parse(&source, parser(&action)).map(drop)
        } else {
            Query::parse(&source, parser(&action)).map(drop)
        };
        return match (parsed, kind.starts_with("Positive")) {
            (Ok(()), false) => Err("it was accepted".into()),
            (Err(error), true) => Err(error.into()),
            _ => Ok(()),
        };
    }
    if kind == "UpdateEvaluationTest" {
        let (scratch, url) = (Scratch::new(), manifest.one(&action, term("ut:request")).unwrap());
        insert(&scratch.store, &manifest.dataset(&action, "ut"));
        apply(&scratch.store, &Update::parse(&read(text(&url)), parser(&url))?)?;
        return same(quads(&scratch.store), manifest.dataset(&result.unwrap(), "ut"));
    }
    query_test(manifest, &action, text(&result.unwrap()))
}

#[test]
#[ignore = "needs the W3C suite"]
fn w3c_suite() {
    let mut outcomes = BTreeMap::new();
    for url in MANIFESTS.iter().flat_map(|name| Document::at(&format!("{SUITE}{name}")).items("mf:include")) {
        let manifest = Document::at(text(&url));
        for test in manifest.items("mf:entries") {
            let kind = manifest.one(&test, rdf::TYPE).unwrap();
            let name =
                format!("{}/{}", text(&url).rsplit('/').nth(1).unwrap(), text(&test).rsplit('#').next().unwrap());
            outcomes.entry(name).or_insert_with(|| run(&manifest, &test, text(&kind).rsplit('#').next().unwrap()));
        }
    }
    let passed = outcomes.values().filter(|outcome| outcome.is_ok()).count();
    println!("{passed} of {} passed", outcomes.len());
    let mut surprises = 0;
    for (name, outcome) in &outcomes {
        match (outcome, EXCEPTIONS.iter().find(|(excepted, _)| excepted == name)) {
            (Ok(()), None) => continue,
            (Err(_), Some((_, reason))) => {
                println!("{name}: {reason}");
                continue;
            }
            (Ok(()), Some(_)) => println!("{name} passes, and is no exception any more"),
            (Err(error), None) => println!("{name} FAILS: {error}"),
        }
        surprises += 1;
    }
    assert!(surprises == 0 && passed * 100 >= outcomes.len() * 98 && outcomes.len() > 400);
}
