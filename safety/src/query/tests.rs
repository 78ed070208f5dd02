use std::fs;

use oxrdfio::RdfFormat;
use serde_json::json;
use tailboard_kg::lexical_form;
use tailboard_text::Silent;

use super::*;
use crate::batch::Batch;
use crate::records::{RecordKind, Row};
use crate::testing::{TestWorkspace, admin, reader, row};
use crate::undo::undo;

pub(crate) fn lines(answer: Result<Answer>) -> Vec<String> {
    let Answer::Solutions(solutions) = answer.unwrap() else { panic!("not rows") };
    let cell = |term: Option<_>| abbreviate(term.map_or("-", lexical_form));
    solutions.rows().map(|row| row.map(cell).collect::<Vec<_>>().join(" ")).collect()
}

fn ask(reading: &Reading, text: &str) -> Result<Answer> {
    run(reading, &Request::new(QueryLanguage::guess(text), text))
}

fn write(test: &TestWorkspace, text: &str) -> Result<Written> {
    update(&test.workspace, &admin(), text, None)
}

fn ledger() -> TestWorkspace {
    let test = TestWorkspace::empty();
    let texts = ["未戴安全帽", "110kV流变停电更换未验电", "10kV线路不停电作业未戴绝缘手套"];
    let personal = [("违章人".to_owned(), "张三".to_owned())];
    test.import(texts.map(|text| Row {
        personal: personal.clone().into(),
        bureau: Some("东区".into()),
        ..row(RecordKind::Violation, text)
    }));
    test
}

#[test]
fn personal_details_are_out_of_a_readers_reach_in_every_form() {
    let test = ledger();
    let (as_reader, as_admin) = (test.read(), test.workspace.read(&admin()).unwrap());
    let found = "FILTER(CONTAINS(STR(?o), '张三'))";
    for query in [
        format!("SELECT ?g {{ GRAPH ?g {{ ?s ?p ?o {found} }} }}"),
        format!("SELECT ?s FROM graph:restricted\\/1 {{ ?s ?p ?o {found} }}"),
    ] {
        assert_eq!((lines(ask(&as_reader, &query)).len(), lines(ask(&as_admin, &query)).len()), (0, 3));
    }
    assert!(lines(ask(&as_admin, &format!("SELECT ?s {{ ?s ?p ?o {found} }}"))).is_empty());
    assert!(matches!(read_graph(&as_reader, crate::graphs::restricted(1).as_ref().into()), Err(Error::NotFound(_))));
    let editor = crate::Actor::new("editor", crate::Role::Editor);
    let copy = format!("INSERT {{ <urn:s> <urn:p> ?o }} WHERE {{ GRAPH ?g {{ ?s ?p ?o {found} }} }}");
    assert_eq!(update(&test.workspace, &editor, &copy, None).unwrap(), Written::default());

    let exported = |reading, scope| {
        let mut bytes = Vec::new();
        export_rdf(reading, RdfFormat::NQuads, scope, &mut bytes, "memory".as_ref())
            .map(|_| String::from_utf8(bytes).unwrap())
    };
    assert_eq!(exported(&as_admin, Scope::Current).unwrap().lines().count(), as_admin.view.len());
    assert!(!exported(&as_admin, Scope::Graphs).unwrap().contains("张三"));
    assert!(
        exported(&as_admin, Scope::Personal).unwrap().contains("张三")
            && exported(&as_reader, Scope::Personal).is_err()
    );
}

#[test]
fn updates_reach_only_users_own_graphs() {
    let test = ledger();
    let before = test.read();
    for text in [
        "DELETE WHERE { ?record tb:text ?text }",
        "INSERT DATA { <urn:a> <urn:p> 1 . <urn:forged> a tb:Job }",
        "INSERT DATA { <urn:forged> field:severity 'A类' }",
        "INSERT DATA { term:live skos:altLabel '停电'@zh }",
        "INSERT DATA { GRAPH graph:ontology { <urn:a> <urn:p> 1 } }",
        "DROP GRAPH graph:history\\/imports",
    ] {
        assert!(matches!(write(&test, text), Err(Error::Forbidden(_))), "{text}");
    }
    assert!(matches!(update(&test.workspace, &reader(), "CLEAR ALL", None), Err(Error::Forbidden(_))));
    assert_eq!(test.read().commit_id(), before.commit_id());

    let note =
        "INSERT { ?r <urn:备注> '复查' GRAPH <urn:g> { ?r <urn:备注> '复查' } } WHERE { ?r tb:matchesText '安全帽' }";
    assert_eq!(write(&test, note).unwrap().added, 2);
    assert_eq!(lines(ask(&test.read(), "MATCH (v:Violation {备注: '复查'}) RETURN v.text")), ["未戴安全帽"]);
    assert_eq!(write(&test, "DELETE WHERE { ?r <urn:备注> ?note }").unwrap().removed, 2);
    write(&test, &format!("{note} ; DROP ALL")).unwrap();
    assert_eq!(test.read().view.len(), before.view.len());
    let log = crate::upkeep::log(&test.workspace.read(&admin()).unwrap(), None, 1).unwrap();
    assert_eq!((log[0].author.as_str(), log[0].summary.as_str(), log[0].removed), ("admin", "SPARQL update", 2));
}

#[test]
fn text_search_knows_synonyms_voltages_and_negation() {
    let reading = ledger().read();
    for (words, found) in [
        ("电流互感器", "110kV流变停电更换未验电"),
        ("１０ＫＶ", "10kV线路不停电作业未戴绝缘手套"),
        ("停电", "110kV流变停电更换未验电"),
        ("未戴 帽", "未戴安全帽"),
    ] {
        assert_eq!(
            lines(ask(&reading, &format!("SELECT ?text {{ ?r tb:matchesText '{words}' ; tb:text ?text }}"))),
            [found]
        );
        assert_eq!(
            lines(ask(&reading, &format!("MATCH (r:Record {{matchesText: '{words}'}}) RETURN r.text"))),
            [found]
        );
    }
    let by_term = "SELECT ?text { ?r a tb:ViolationRecord ; tb:matchesTerm '安全帽' ; tb:text ?text }";
    assert_eq!(lines(ask(&reading, by_term)), ["未戴安全帽"]);
    for misuse in [
        "?r tb:matchesText ?any",
        "?r tb:matchesText ' '",
        "?r tb:similarity ?s",
        "?r tb:matchesText+ 'a'",
        "?r tb:matchesTerm '安全帽'",
    ] {
        assert!(matches!(ask(&reading, &format!("ASK {{ {misuse} }}")), Err(Error::Invalid(_))), "{misuse}");
    }
}

#[test]
fn nearest_records_need_every_vector() {
    let test = ledger();
    let jobs = ["主变保护更换", "线路带电接火", "电缆沟清理"].map(|text| row(RecordKind::Job, text));
    let rows =
        jobs.into_iter().zip(1..).map(|(row, id)| (format!("{}job-{id}", tailboard_ontology::ns::record::BASE), row));
    Batch { rows: rows.collect(), ..Batch::default() }
        .store_records(&test.workspace, &admin(), crate::analyse::text_reader(true), &Silent)
        .unwrap();
    let query = "SELECT ?r (?s > 0.99 AS ?same) { ?r a tb:Job ; tb:nearestTo '线路带电接火' ; tb:nearestCount 2 ; tb:similarity ?s } ORDER BY DESC(?s)";
    let found = lines(ask(&test.read(), query));
    assert_eq!((found.len(), found[0].as_str()), (2, "record:job-2 true"));
    let error = ask(&test.read(), &query.replace("a tb:Job ;", "")).unwrap_err();
    assert!(error.to_string().contains("3 records have no sentence vector"), "{error}");
}

#[test]
fn cypher_and_sparql_see_one_graph() {
    let reading = ledger().read();
    let cypher = "MATCH (v:违章记录)-[m:NAMES]->(t:Term) WHERE m.negation IS NOT NULL RETURN t.name, m.quote, count(v) AS n ORDER BY n, m.quote";
    let sparql = "SELECT ?name ?quote (COUNT(?v) AS ?n) { ?v tb:mention [ tb:term/skos:prefLabel ?name ; tb:quote ?quote ; tb:negation [] ]
                  FILTER(LANG(?name) = 'zh') } GROUP BY ?name ?quote ORDER BY ?n ?quote";
    assert!(!lines(ask(&reading, sparql)).is_empty());
    assert_eq!(lines(ask(&reading, cypher)), lines(ask(&reading, sparql)));
    assert_eq!(
        lines(ask(&reading, "MATCH (v:Violation) WHERE v.severity IS NULL RETURN v.供电局, count(*)")),
        ["东区 3"]
    );
}

#[test]
fn a_users_question_takes_typed_values() {
    let test = ledger();
    let folder = test.workspace.folder().join("queries");
    fs::create_dir_all(&folder).unwrap();
    let question = r#"
        sparql = 'SELECT ?text { ?r tb:bureau $bureau ; tb:text ?text ; tb:mentions ?t FILTER(?t IN ($terms) && (!BOUND($since) || ?r < $since)) }'
        parameters.bureau = { type = "text", default = "东区" }
        parameters.terms = { type = "term", list = true }
        parameters.since = { type = "date", optional = true }
    "#;
    fs::write(folder.join("我的.toml"), format!("\u{feff}{question}")).unwrap();
    fs::write(folder.join("broken.toml"), "sparql = 'ASK {}'\ncypher = 'RETURN 1'").unwrap();
    let questions = Questions::load(&test.workspace).unwrap();
    let answer = |values: Value| questions.get("我的").unwrap().run(&test.read(), values.as_object().unwrap());
    assert_eq!(lines(answer(json!({ "terms": "CT，变压器", "since": "" }))), ["110kV流变停电更换未验电"]);
    assert!(lines(answer(json!({ "terms": ["安全帽"], "bureau": "' } UNION { ?s ?p ?text } #" }))).is_empty());
    for (values, message) in [
        (json!({}), "the parameter terms: it needs a value"),
        (json!({ "terms": "无此术语" }), "is not a term"),
        (json!({ "terms": "CT", "since": "2026-02-30" }), "the parameter since"),
        (json!({ "terms": "CT", "burea": "东区" }), "has no parameter burea"),
    ] {
        assert!(answer(values).unwrap_err().to_string().contains(message), "{message}");
    }
    assert!(questions.get("broken").unwrap_err().to_string().contains("exactly one") && questions.iter().count() == 1);
}

#[test]
fn rdf_files_load_once_and_can_be_undone() {
    let test = TestWorkspace::empty();
    let import = |name: &str, text: &str| {
        let path = test.folder.path().join(name);
        fs::write(&path, text).unwrap();
        import_rdf(&test.workspace, &admin(), &[path], None)
    };
    let count = || lines(ask(&test.read(), "SELECT (COUNT(*) AS ?n) { ?s <urn:p> ?o }"));
    let text = "\u{feff}[] <urn:p> '甲' . <urn:g> { <urn:s> <urn:p> '乙', '丙' }";
    let [first, again] = [(); 2].map(|()| import("a.trig", text).unwrap());
    assert_eq!((first.added, again.id, again.added, again.unchanged), (3, first.id, 0, 3));
    assert_eq!(import("b.nq", "<urn:s> <urn:p> \"丙\" <urn:g> .").unwrap().added, 0);
    for (name, text) in [
        ("c.ttl", "<urn:s> <urn:p> 1 . <urn:s"),
        ("d.csv", "a,b"),
        ("e.ttl", ""),
        ("deep.jsonld", &r#"{"urn:p":"#.repeat(5000)),
        ("f.ttl", "<urn:s> a <https://tailboard.example/ns#Job> ."),
    ] {
        assert!(import(name, text).unwrap_err().to_string().contains(name));
    }
    assert_eq!(count(), ["3"]);
    undo(&test.workspace, &admin(), first.id).unwrap();
    assert_eq!(count(), ["1"]);
}

#[test]
fn an_export_in_rdf_xml_reads_back_whatever_the_records_hold() {
    let test = TestWorkspace::empty();
    write(&test, r#"INSERT DATA { [] <urn:a#p> "一\u000B二" }"#).unwrap();
    let mut bytes = Vec::new();
    export_rdf(&test.read(), RdfFormat::RdfXml, Scope::Current, &mut bytes, "memory".as_ref()).unwrap();
    let quads: Vec<_> = oxrdfio::RdfParser::from_format(RdfFormat::RdfXml).for_slice(&bytes).flatten().collect();
    assert_eq!(quads.len(), test.read().view.len());
    assert!(quads.iter().any(|quad| lexical_form(quad.object.as_ref()) == "一\u{fffd}二"));
}

#[test]
fn the_language_is_told_from_the_first_word() {
    for text in ["// 注释\n match (n) return n", "WITH 1 AS x RETURN x", "CREATE (n)", "OPTIONAL MATCH (n) RETURN n"]
    {
        assert_eq!(QueryLanguage::guess(text), QueryLanguage::Cypher, "{text}");
    }
    for text in
        ["# MATCH\nPREFIX a: <urn:a#> insert data {}", "WITH <urn:g> DELETE {} WHERE {}", "CREATE GRAPH <urn:g>"]
    {
        assert!(QueryLanguage::guess(text) == QueryLanguage::Sparql && is_update(text), "{text}");
    }
    assert!(!is_update("SELECT * { ?insert ?delete ?o }"));
}
