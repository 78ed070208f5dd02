use tailboard_kg::Query;

use crate::{check, parser, rows};

fn agree(cases: &[(&str, &str)]) {
    check(cases.iter().map(|&(cypher, sparql)| {
        let wanted = rows(&Query::parse(sparql, parser()).unwrap());
        assert!(!wanted.is_empty(), "{sparql} finds nothing, and so shows nothing");
        (cypher, wanted)
    }));
}

#[test]
fn match_and_where() {
    agree(&[
        ("MATCH (j:Job) RETURN j, j.hours", "SELECT ?j ?h { ?j a :Job OPTIONAL { ?j :hours ?h } }"),
        ("MATCH (j:作业 {地点: '东'}) RETURN j", "SELECT ?j { ?j a :Job ; :site '东' }"),
        ("MATCH (r:Record) RETURN r", "SELECT DISTINCT ?r { ?r a/rdfs:subClassOf :Record }"),
        ("MATCH (r:Job:Fault) RETURN r", "SELECT ?r { ?r a :Job, :Fault }"),
        ("MATCH (r:Term|Fault) RETURN r", "SELECT ?r { { ?r a :Term } UNION { ?r a :Fault } }"),
        ("MATCH (j {hours: 3.0}) RETURN j", "SELECT ?j { ?j :hours 3 }"),
        ("MATCH (j {iri: 'http://example.org/j3'}) RETURN j.text", "SELECT ?t { :j3 :text ?t }"),
        (
            "MATCH (j)-[:ABOUT]->(t {name: '主变'}) RETURN j, t.name_en",
            "SELECT ?j ('main transformer' AS ?n) { ?j :about :main }",
        ),
        ("MATCH (t)<-[:about]-(j), (t)-[:PART_OF]->(p) RETURN j, p", "SELECT ?j ?p { ?j :about/:partOf ?p }"),
        ("MATCH (j:Job) MATCH (j)-[:ABOUT]->(t) WHERE t = $term RETURN j", "SELECT ?j { ?j :about :main }"),
        ("MATCH (j:Job) WHERE j.hours > 3 OR j.site = '西' RETURN j", "SELECT ?j { VALUES ?j { :j1 :j3 } }"),
        ("MATCH (j:Job) WHERE NOT j.hours > 3 RETURN j", "SELECT ?j { ?j :hours ?h FILTER(?h <= 3) }"),
        ("MATCH (j:Job) WHERE j.site IS NULL RETURN j", "SELECT ?j { ?j a :Job MINUS { ?j :site [] } }"),
        (
            "MATCH (j:Job WHERE j.site = $site) WHERE j.hours IN $hours RETURN j",
            "SELECT ?j { ?j :site '东' ; :hours 3 }",
        ),
        ("MATCH (j:Job) WHERE j.site = $sly OR $none IS NULL AND j.cost > 2 RETURN j", "SELECT ?j { ?j :cost [] }"),
        ("MATCH (j:Job) WHERE j.day >= '2026-02-01' RETURN j.day.month", "SELECT (MONTH(?d) AS ?m) { :j2 :day ?d }"),
        ("MATCH (j:Job) WHERE 'b' IN j.tag AND NOT j:Fault RETURN j", "SELECT ?j { ?j :tag 'b' }"),
        (
            "MATCH (j:Job) WHERE NOT (j)-[:ABOUT]->() RETURN j",
            "SELECT ?j { ?j a :Job FILTER NOT EXISTS { ?j :about [] } }",
        ),
        (
            "MATCH (j:Job) WHERE EXISTS { MATCH (k:Job) WHERE k.hours = j.hours AND k <> j } RETURN j",
            "SELECT ?j { ?j :hours ?h . ?k :hours ?h FILTER(?j != ?k) }",
        ),
    ]);
}

#[test]
fn optional_match() {
    agree(&[
        (
            "MATCH (j:Job) OPTIONAL MATCH (j)-[:ABOUT]->(t) RETURN j, t.name",
            "SELECT ?j ?n { ?j a :Job OPTIONAL { ?j :about/:name ?n FILTER(LANG(?n) = 'zh') } }",
        ),
        (
            "MATCH (j:Job) OPTIONAL MATCH (j)-[:ABOUT]->(t) WHERE j.hours > 3 AND t.name <> '保护' RETURN j, j.hours, t",
            "SELECT ?j ?h ?t { ?j a :Job OPTIONAL { ?j :hours ?h } OPTIONAL { ?j :about ?t FILTER(?h > 3 && ?t != :relay) } }",
        ),
        (
            "MATCH (j:Job) OPTIONAL MATCH (j)-[:ABOUT]->(t) OPTIONAL MATCH (t)-[:PART_OF]->(p) RETURN j, p",
            "SELECT ?j ?p { ?j a :Job OPTIONAL { ?j :about ?t OPTIONAL { ?t :partOf ?p } } }",
        ),
        (
            "MATCH (j:Job) OPTIONAL MATCH (j)-[:ABOUT]->(t) MATCH (t)-[:PART_OF]->(p) RETURN j, p",
            "SELECT ?j ?p { ?j :about/:partOf ?p }",
        ),
        ("MATCH (j:Job) OPTIONAL MATCH (j)-[:ABOUT]->(t) MATCH (t) RETURN j, t", "SELECT ?j ?t { ?j :about ?t }"),
        ("OPTIONAL MATCH (j:Job {site: '北'}) RETURN j, j.text", "SELECT ?j ?t {}"),
        (
            "MATCH (j:Job) WITH j, j.hours AS h OPTIONAL MATCH (k:Record {hours: h + 5}) RETURN j, k",
            "SELECT ?j ?k { ?j a :Job OPTIONAL { ?j :hours 3 . ?k :hours 8 } }",
        ),
    ]);
}

#[test]
fn relationships() {
    agree(&[
        (
            "MATCH (f)-[e:PROVEN]->(t) WHERE e.score > 0.5 RETURN f, t, e",
            "SELECT ?f ?t ?e { ?f :proof ?e . ?e :of ?t ; :score 0.9 }",
        ),
        (
            "MATCH ()-[e:PROVEN {score: 0.4}]->() RETURN type(e), e.score",
            "SELECT ('PROVEN' AS ?t) ?s { :p2 :score ?s }",
        ),
        (
            "MATCH (:Fault)-[r]->() RETURN type(r), count(DISTINCT r)",
            "SELECT * { VALUES (?t ?n) { ('ABOUT' 1) ('PROOF' 2) ('PROVEN' 2) } }",
        ),
        ("MATCH (x)-[:ABOUT|PROVEN]->(t) RETURN x, t", "SELECT ?x ?t { ?x :about|:proof/:of ?t }"),
        (
            "MATCH (x)-[:NEXT]-(y) RETURN x, y",
            "SELECT ?x ?y { { ?x :next ?y } UNION { ?y :next ?x FILTER(?x != ?y) } }",
        ),
        // No relationship is used twice within one MATCH, but it may be in two.
        ("MATCH (j)-[:ABOUT]->()<-[:ABOUT]-(k) RETURN j, k", "SELECT ?j ?k { ?j :about/^:about ?k FILTER(?j != ?k) }"),
        ("MATCH (j)-[:ABOUT]->(t) MATCH (t)<-[:ABOUT]-(k) RETURN j, k", "SELECT ?j ?k { ?j :about/^:about ?k }"),
        ("MATCH (x)-[r:NEXT]->(y) WITH DISTINCT r RETURN count(*)", "SELECT (COUNT(*) AS ?n) { ?x :next ?y }"),
    ]);
}

#[test]
fn variable_length() {
    agree(&[
        ("MATCH (a)-[:PART_OF*]->(b) RETURN a, b", "SELECT ?a ?b { ?a :partOf|:partOf/:partOf ?b }"),
        ("MATCH (a)-[:PART_OF*]->(b) RETURN DISTINCT a, b", "SELECT ?a ?b { ?a :partOf+ ?b }"),
        ("MATCH (a:Term)-[:PART_OF*0..1]->(b) RETURN a, b", "SELECT ?a ?b { ?a a :Term ; :partOf? ?b }"),
        (
            "MATCH (:Job)-[:ABOUT]->()-[:PART_OF*0..]->({name: '变电站'}) RETURN count(*)",
            "SELECT (COUNT(*) AS ?n) { [] :about/:partOf* :station }",
        ),
        ("MATCH (a)<-[:PART_OF*2]-(b) RETURN a, b", "SELECT ?a ?b { ?b :partOf/:partOf ?a }"),
        (
            "MATCH p = ({name: '主变'})-[:PART_OF*]->(b) RETURN b, length(p)",
            "SELECT * { VALUES (?b ?n) { (:plant 1) (:station 1) (:grid 2) (:grid 2) } }",
        ),
        ("MATCH (a)-[:NEXT*]->(b) RETURN DISTINCT a, b", "SELECT ?a ?b { ?a :next+ ?b }"),
        (
            "MATCH (a)-[:NEXT*2]->(b) RETURN a, b",
            "SELECT ?a ?b { ?a :next ?m . ?m :next ?b FILTER(?a != ?m || ?m != ?b) }",
        ),
        ("MATCH ({name: '保护'})-[:PART_OF*1..2]-(b) RETURN b", "SELECT * { VALUES ?b { :station :main :grid } }"),
    ]);
}

#[test]
fn projections_and_aggregates() {
    agree(&[
        ("MATCH (j:Job) RETURN DISTINCT j.site", "SELECT DISTINCT ?s { ?j a :Job OPTIONAL { ?j :site ?s } }"),
        (
            "MATCH (j:Job) RETURN j.site, count(*), count(j.hours), sum(j.hours), min(j.day), max(j.hours), avg(j.hours)",
            "SELECT * { VALUES (?s ?n ?k ?sum ?min ?max ?avg) {
               ('东' 2 2 11 '2026-01-10' 8 5.5) ('西' 1 0 0 UNDEF UNDEF UNDEF) (UNDEF 1 1 3 UNDEF 3 3) } }",
        ),
        (
            "MATCH (j:Job) RETURN count(DISTINCT j.hours), sum(DISTINCT j.hours), min(j.hours), max(j.site), size(collect(j.site))",
            "SELECT (COUNT(DISTINCT ?h) AS ?n) (SUM(DISTINCT ?h) AS ?s) (MIN(?h) AS ?m) ('西' AS ?x) (COUNT(*) AS ?k) { [] :hours ?h }",
        ),
        (
            "MATCH (j:Job {site: '北'}) RETURN count(j), sum(j.hours), avg(j.hours), collect(j.text)",
            "SELECT (0 AS ?n) (0 AS ?s) ?a ('[]' AS ?c) {}",
        ),
        (
            "MATCH (j:Job:Fault) RETURN collect(j.text), collect(j.hours), collect(j.site)",
            r#"SELECT ('["抢修 \\"急\\""]' AS ?t) ('[3]' AS ?h) ('[]' AS ?s) {}"#,
        ),
        ("MATCH (j:Job) WITH j.hours AS h ORDER BY h RETURN collect(DISTINCT h)", "SELECT ('[3,8]' AS ?c) {}"),
        (
            "MATCH (j)-[:ABOUT]->(t) WITH t, count(*) AS n WHERE n > 1 MATCH (t)-[:PART_OF]->(p) RETURN p, n * 10",
            "SELECT ?p (?n * 10 AS ?m) { ?t :partOf ?p { SELECT ?t (COUNT(*) AS ?n) { ?j :about ?t } GROUP BY ?t } FILTER(?n > 1) }",
        ),
        (
            "MATCH (j)-[:ABOUT]->(t) RETURN t, t.name + count(*)",
            "SELECT ?t (CONCAT(STR(?m), STR(COUNT(*))) AS ?n) { ?j :about ?t . ?t :name ?m FILTER(LANG(?m) = 'zh') } GROUP BY ?t ?m",
        ),
        ("MATCH (b)-[:ABOUT]->(a) WITH *, 1 AS c RETURN *", "SELECT ?a ?b (1 AS ?c) { ?b :about ?a }"),
        (
            "MATCH (j:Job) RETURN j AS r UNION MATCH (r:Fault) RETURN r",
            "SELECT DISTINCT ?r { { ?r a :Job } UNION { ?r a :Fault } }",
        ),
        (
            "MATCH (r:Job) RETURN r UNION ALL MATCH (r:Fault) RETURN r",
            "SELECT ?r { { ?r a :Job } UNION { ?r a :Fault } }",
        ),
    ]);
}

#[test]
fn order_skip_and_limit() {
    agree(&[
        ("MATCH (j:Job) RETURN j ORDER BY j.hours, j.text DESC", "SELECT * { VALUES ?j { :j2 :j4 :j1 :j3 } }"),
        (
            "MATCH (j:Job) RETURN j ORDER BY j.hours DESC, j SKIP 1 LIMIT $two",
            "SELECT ?j { ?j :hours ?h } ORDER BY DESC(?h) ?j LIMIT 2",
        ),
        ("MATCH (j:Job) RETURN DISTINCT j.hours ORDER BY j.hours DESC", "SELECT * { VALUES ?h { UNDEF 8 3 } }"),
        ("MATCH (j:Job) RETURN -j.hours AS j ORDER BY j LIMIT 1", "SELECT (-8 AS ?j) {}"),
        (
            "MATCH (j)-[:ABOUT]->(t) RETURN t ORDER BY t.name_en, t LIMIT 3",
            "SELECT * { VALUES ?t { :main :main :line } }",
        ),
        (
            "MATCH (j)-[:ABOUT]->(t) RETURN t, count(j) ORDER BY COUNT( j ) DESC, t.name",
            "SELECT ?t (COUNT(*) AS ?n) { ?j :about ?t . ?t :name ?m FILTER(LANG(?m) = 'zh') } GROUP BY ?t ?m ORDER BY DESC(?n) ?m",
        ),
        (
            "MATCH (t:Term) WITH t ORDER BY t.name DESC LIMIT 3 RETURN t.iri",
            "SELECT ?t { ?t :name ?m FILTER(LANG(?m) = 'zh') } ORDER BY DESC(?m) LIMIT 3",
        ),
    ]);
}

#[test]
fn unwind() {
    agree(&[
        ("UNWIND ['东', '北'] AS s MATCH (j:Job {site: s}) RETURN j", "SELECT ?j { ?j :site '东' }"),
        (
            "UNWIND $hours AS h UNWIND range(1, 2) AS k RETURN h * k",
            "SELECT (?h * ?k AS ?n) { VALUES ?h { 3 4 } VALUES ?k { 1 2 } }",
        ),
        ("MATCH (j:Job) UNWIND j.tag AS tag RETURN j, tag", "SELECT ?j ?tag { ?j :tag ?tag }"),
        (
            "MATCH (j:Job {site: '西'}) UNWIND [j.site, null, j.text] AS x RETURN x",
            "SELECT * { VALUES ?x { '西' UNDEF '巡视' } }",
        ),
    ]);
}
