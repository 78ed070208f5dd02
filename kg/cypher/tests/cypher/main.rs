//! Each Cypher clause beside a SPARQL query that asks the same, and what must be refused.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use oxrdf::{Literal, NamedNode};
use spargebra::SparqlParser;
use tailboard_cypher::{Edge, Naming, Parameter, Schema, translate};
use tailboard_kg::{Access, Answer, Limits, Query, Store, Unrestricted, Update, View, lexical_form};

mod clauses;
mod expressions;
mod refusals;

const BASE: &str = "http://example.org/";

const DATA: &str = r#"
    :Job rdfs:subClassOf :Record ; rdfs:label "作业"@zh .   :Fault rdfs:subClassOf :Record .   :site rdfs:label "地点"@zh .
    :j1 a :Job ; :text "更换主变保护" ; :site "东" ; :hours 8 ; :day "2026-01-10"^^xsd:date ; :about :main, :relay ; :tag "a", "b" .
    :j2 a :Job ; :text "线路带电接火" ; :site "东" ; :hours 3 ; :day "2026-02-01"^^xsd:date ; :about :line ; :tag "b" .
    :j3 a :Job ; :text "巡视" ; :site "西" ; :cost 2.5 .
    :j4 a :Job, :Fault ; :text "抢修 \"急\"" ; :hours 3 ; :about :main .
    :f1 a :Fault ; :text "未戴安全帽" ; :site "西" ; :proof :p1, :p2 .
    :p1 :of :line ; :score 0.9 .   :p2 :of :line ; :score 0.4 .
    :main a :Term ; :name "主变"@zh, "main transformer"@en ; :partOf :plant, :station .
    :relay a :Term ; :name "保护"@zh ; :partOf :station .   :line a :Term ; :name "线路"@zh ; :partOf :grid .
    :plant a :Term ; :name "设备"@zh ; :partOf :grid .   :station a :Term ; :name "变电站"@zh ; :partOf :grid .
    :grid a :Term ; :name "电网"@zh .
    :j1 :began "2026-01-10T07:00:00"^^xsd:dateTime .   :j2 :began "2026-01-10T00:00:00Z"^^xsd:dateTime .
    :a :next :b . :b :next :c . :c :next :a, :c .
"#;

fn iri(name: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("{BASE}{name}"))
}

fn parser() -> SparqlParser {
    let prefixes =
        [("", BASE), ("xsd", "http://www.w3.org/2001/XMLSchema#"), ("rdfs", "http://www.w3.org/2000/01/rdf-schema#")];
    prefixes.into_iter().fold(SparqlParser::new(), |parser, (prefix, iri)| parser.with_prefix(prefix, iri).unwrap())
}

static GRAPH: LazyLock<(View, Schema)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(&folder.path().join("store")).unwrap();
    let update = Update::parse(&format!("INSERT DATA {{ {DATA} }}"), parser()).unwrap();
    let loaded = store.commit("test", "load", |_, changes| {
        Ok::<_, Box<dyn std::error::Error>>(update.apply(changes, &Unrestricted, &Limits::default())?)
    });
    loaded.unwrap();
    let view = store.snapshot().unwrap().view(Access::plain);
    let edges = vec![("PROVEN".into(), Edge { from: iri("proof"), to: iri("of") })];
    let (labels, properties) = (vec![("Task".into(), iri("Job"))], vec![("title".into(), iri("name"))]);
    let schema = Schema::new(&view, &Naming { language: "zh".into(), edges, labels, properties, ..Naming::default() });
    (view, schema)
});

/// Each row as its values joined by spaces, with `-` for null.
fn rows(query: &Query) -> Vec<String> {
    let Answer::Solutions(solutions) = query.evaluate(&GRAPH.0, &Limits::default()).unwrap() else { panic!() };
    let cell = |term: Option<_>| term.map_or("-", lexical_form).trim_start_matches(BASE);
    solutions.rows().map(|row| row.map(cell).collect::<Vec<_>>().join(" ")).collect()
}

fn cypher(text: &str) -> Result<Vec<String>, String> {
    let value = |literal: Literal| Parameter::Value(literal.into());
    let parameters = BTreeMap::from([
        ("site".into(), value("东".into())),
        ("sly".into(), value("' OR true //".into())),
        ("two".into(), value(2.into())),
        ("none".into(), Parameter::Null),
        ("term".into(), Parameter::Value(iri("main").into())),
        ("hours".into(), Parameter::List(vec![Literal::from(3).into(), Literal::from(4).into()])),
    ]);
    // The day is still the 1st in UTC.
    let now = "2026-03-02T01:30:00+08:00[Asia/Shanghai]".parse().unwrap();
    let algebra = translate(text, &GRAPH.1, &parameters, &now).map_err(|error| error.to_string())?;
    Ok(rows(&Query::from_algebra(algebra).map_err(|error| error.to_string())?))
}

/// Reports every case that differs. Rows are sorted first, unless the query sorts them.
fn check<'a>(cases: impl IntoIterator<Item = (&'a str, Vec<String>)>) {
    let differs = |(text, mut wanted): (&str, Vec<String>)| {
        let mut found = cypher(text).unwrap_or_else(|error| vec![error]);
        if !text.contains("ORDER BY") {
            found.sort();
            wanted.sort();
        }
        (found != wanted).then(|| format!("{text}\n  found {found:?}\n wanted {wanted:?}\n"))
    };
    let failures: String = cases.into_iter().filter_map(differs).collect();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn the_neo4j_files_hold_what_cypher_sees() {
    let (mut nodes, mut relationships) = (Vec::new(), Vec::new());
    let (node_count, relationship_count) = GRAPH.1.write_neo4j(&mut nodes, &mut relationships).unwrap();
    check([
        ("MATCH (n) RETURN count(*)", vec![node_count.to_string()]),
        ("MATCH ()-[r]->() RETURN count(r)", vec![relationship_count.to_string()]),
    ]);
    let [nodes, relationships] =
        [nodes, relationships].map(|bytes| String::from_utf8(bytes).unwrap().replace(BASE, ""));
    let header = "iri:ID,:LABEL,began:datetime,cost:double,day:date,hours:long,name_en:string,title_en:string,\
                  name_zh:string,title:string,title_zh:string,name:string,score:double,site:string,tag:string[],\
                  text:string,label_zh:string,label:string\n";
    assert!(nodes.starts_with(header), "{nodes}");
    for row in [
        "j1,Job|Record|Task|作业,2026-01-10T07:00:00,,2026-01-10,8,,,,,,,,东,a|b,更换主变保护,,",
        "main,Term,,,,,main transformer,main transformer,主变,主变,主变,主变,,,,,,",
    ] {
        assert!(nodes.lines().any(|line| line == row.replace('|', "\u{1f}")), "{nodes}");
    }
    assert!(relationships.starts_with(":START_ID,:END_ID,:TYPE,score:double\nf1,line,PROVEN,0.9\n"), "{relationships}");
}
