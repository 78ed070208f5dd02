use std::fs;

use super::*;
use crate::query::tests::lines;
use crate::query::{QueryLanguage, Request, run, update};
use crate::records::{RecordKind, Row};
use crate::testing::{TestWorkspace, admin, row};
use crate::undo::undo;
use crate::{Error, Workspace};

fn select(workspace: &Workspace, text: &str) -> Vec<String> {
    lines(run(&workspace.read(&admin()).unwrap(), &Request::new(QueryLanguage::Sparql, text)))
}

fn store_holds(workspace: &Workspace, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(Workspace::store_path(workspace.folder())).unwrap()).contains(text)
}

fn violation(text: &str, details: &[(&str, &str)]) -> Row {
    Row {
        personal: details.iter().map(|&(field, value)| (field.into(), value.into())).collect(),
        ..row(RecordKind::Violation, text)
    }
}

fn put_briefing(workspace: &Workspace, json: serde_json::Value) {
    let put = workspace.commit(&admin(), "issue", |edit| {
        edit.put("briefings", b"1", json.to_string().as_bytes());
        Ok(())
    });
    put.unwrap();
}

#[test]
fn an_erased_person_leaves_no_byte_and_their_records_stay() {
    let test = TestWorkspace::empty();
    let workspace = &test.workspace;
    let undone = test.import([violation("登杆未系安全带", &[("违章人", "欧阳明")])]);
    undo(workspace, &admin(), undone.id).unwrap();
    test.import([
        violation("**未戴安全帽", &[("违章人", "欧阳明"), ("电话", "10000000001")]),
        violation("据欧阳明称，作业人员未验电", &[]),
        violation("未挂接地线", &[("违章人", "欧阳明月、李四")]),
    ]);
    update(workspace, &admin(), "INSERT DATA { <urn:s> <urn:p> '欧阳明已复训'@zh . <urn:欧阳明> <urn:p> 1 }", None)
        .unwrap();
    put_briefing(workspace, serde_json::json!({ "quote": "据欧阳明称" }));
    let mentions = "SELECT ?quote ?start { [] tb:mention [ tb:quote ?quote ; tb:start ?start ] } ORDER BY ?quote";
    let (before, commit) = (select(workspace, mentions), test.read().commit_id());

    let preview = erase(workspace, &admin(), Erasure::Person("欧阳明"), true).unwrap();
    assert_eq!((preview.records.len(), preview.triples, preview.documents, test.read().commit_id()), (2, 2, 1, commit));
    assert_eq!(
        erase(workspace, &admin(), Erasure::Person("欧阳明"), false).unwrap(),
        Erased { dry_run: false, ..preview }
    );
    assert_eq!(
        select(workspace, "SELECT ?text { [] tb:text ?text } ORDER BY ?text"),
        ["**未戴安全帽", "据***称，作业人员未验电", "未挂接地线"]
    );
    assert_eq!(select(workspace, mentions), before);
    assert!(store_holds(workspace, "欧阳明月、李四") && !store_holds(workspace, "10000000001"));
    erase(workspace, &admin(), Erasure::Person("欧阳明月"), false).unwrap();
    assert!(!store_holds(workspace, "欧阳明"));

    assert!(matches!(erase(workspace, &admin(), Erasure::Person("安全帽"), false), Err(Error::Invalid(_))));
    let editor = crate::Actor::new("editor", Role::Editor);
    assert!(matches!(erase(workspace, &editor, Erasure::Person("李四"), true), Err(Error::Forbidden(_))));
}

#[test]
fn erasure_reaches_a_name_that_masking_missed_in_a_header_or_a_crew() {
    let test = TestWorkspace::empty();
    let cells = [("么么意见".to_owned(), "同意".to_owned())].into();
    test.import([Row { cells, unit: Some("么么班".into()), ..violation("未验电", &[("班组", "么么班")]) }]);
    erase(&test.workspace, &admin(), Erasure::Person("么么"), false).unwrap();
    assert!(!store_holds(&test.workspace, "么么") && store_holds(&test.workspace, r#""**意见":"同意""#));
}

#[test]
fn an_erased_record_leaves_no_byte_even_where_it_was_quoted() {
    let test = TestWorkspace::empty();
    let workspace = &test.workspace;
    test.import([violation("青石岭三号塔下吸烟，未戴安全帽", &[("违章人", "欧阳明")]), violation("未戴安全帽", &[])]);
    let record = select(workspace, "SELECT ?r { ?r tb:matchesText '青石岭' }").remove(0);
    let iri = crate::query::expand(&record).unwrap().into_string();
    update(workspace, &admin(), &format!("INSERT DATA {{ <{iri}> <urn:note> '青石岭已整改' }}"), None).unwrap();
    put_briefing(
        workspace,
        serde_json::json!({ "label": "未戴安全帽", "quotes": [{ "record": iri, "text": "青石岭三号塔下吸烟" }] }),
    );

    erase(workspace, &admin(), Erasure::Record(&record), false).unwrap();
    assert!(!store_holds(workspace, "青石岭") && !store_holds(workspace, "欧阳明"));
    assert!(store_holds(workspace, r#""label":"未戴安全帽""#));
    assert_eq!(select(workspace, "SELECT ?text { ?r tb:matchesText '安全帽' ; tb:text ?text }"), ["未戴安全帽"]);
    assert!(matches!(erase(workspace, &admin(), Erasure::Record(&record), false), Err(Error::NotFound(_))));
}

#[test]
fn a_restored_workspace_gives_the_same_answers() {
    let test = TestWorkspace::with_example_rules();
    let (workspace, file) = (&test.workspace, test.folder.path().join("备份"));
    test.import([violation("未戴安全帽", &[("违章人", "欧阳明")])]);
    let everything = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } FILTER(CONTAINS(STR(?s), 'record')) } ORDER BY ?g ?s ?p ?o";
    let search = "SELECT ?text { ?r tb:matchesText '未' ; tb:text ?text }";
    let before = [everything, search].map(|query| select(workspace, query));
    let made = backup(workspace, &admin(), &file).unwrap();
    test.import([violation("未验电", &[])]);

    let elsewhere = test.folder.path().join("新");
    assert_eq!(restore(&elsewhere, &admin(), &file, false).unwrap(), made);
    let restored = crate::open(&elsewhere, workspace.options().clone()).unwrap();
    assert!(restored.settings().adopt_example_rules && !store_holds(&restored, "adopt_example_rules"));
    assert!(matches!(restore(workspace.folder(), &admin(), &file, false), Err(Error::Conflict(_))));
    assert!(
        restore(workspace.folder(), &admin(), &file, true).unwrap().replaced.unwrap().join("tailboard.toml").exists()
    );
    for workspace in [&restored, workspace] {
        assert_eq!([everything, search].map(|query| select(workspace, query)), before);
    }

    let mut bytes = fs::read(&file).unwrap();
    bytes.truncate(bytes.len() / 2);
    fs::write(&file, bytes).unwrap();
    assert!(restore(workspace.folder(), &admin(), &file, true).unwrap_err().to_string().contains("damaged"));
    assert_eq!(select(workspace, search), before[1]);
}
