//! The four rules of records: identity, history, masking first, one way to write.

use std::collections::BTreeSet;

use oxrdf::{Literal, NamedNode, Triple};
use tailboard_ontology::ns::tb;
use tailboard_text::{Silent, Span};

use crate::batch::{Batch, Stored};
use crate::records::*;
use crate::stats::stats;
use crate::testing::{TestWorkspace, admin, reader, row};
use crate::undo::undo;
use crate::{Error, Reading, Result, vectors};

fn violation(text: &str) -> Row {
    row(RecordKind::Violation, text)
}

fn triples(reading: &Reading) -> BTreeSet<[String; 3]> {
    reading.view.triples(None, None, None).map(|ids| ids.map(|id| reading.text(id).to_owned())).collect()
}

fn store_as(test: &TestWorkspace, id: &str, row: Row) -> (String, Stored) {
    let iri = Identities::new(&test.read()).unwrap().by_id(row.kind, id);
    let batch = Batch { rows: [(iri.clone(), row)].into_iter().collect(), ..Batch::default() };
    (iri, batch.store_records(&test.workspace, &admin(), crate::analyse::text_reader(false), &Silent).unwrap())
}

fn decide(test: &TestWorkspace, record: &str, subject: Subject, verdict: Verdict) -> Result<()> {
    test.workspace.commit(&admin(), "decide", |edit| {
        edit.update_record(record, |history| {
            let decision = Decision::now(&admin(), &history.row().unwrap().text, subject, verdict);
            history.decisions.push(decision);
            Ok(())
        })
    })
}

#[test]
fn equal_rows_stay_apart_and_a_repeat_adds_nothing() {
    let test = TestWorkspace::empty();
    let rows = ["未戴安全帽", "未戴安全帽", "未验电"].map(violation);
    let first = test.import(rows.clone());
    let after_first = stats(&test.read());
    let again = test.import(rows);
    assert_eq!((first.effect.added, after_first.violations), (3, 3));
    assert_eq!((again.id, again.repeated, again.effect.unchanged), (first.id, true, 3));
    assert_eq!(stats(&test.read()), after_first);
}

#[test]
fn undo_keeps_what_another_import_supplies() {
    let test = TestWorkspace::empty();
    let empty = triples(&test.read());
    let january = test.import(["未戴安全帽", "未验电"].map(violation));
    let february = test.import(["未验电", "无票作业"].map(violation));
    assert_eq!((february.effect.added, february.effect.unchanged), (1, 1));

    let undone = undo(&test.workspace, &admin(), january.id).unwrap();
    assert_eq!((undone.removed, undone.kept, stats(&test.read()).violations), (1, 1, 2));
    assert!(matches!(undo(&test.workspace, &admin(), january.id), Err(Error::Conflict(_))));
    undo(&test.workspace, &admin(), february.id).unwrap();
    assert_eq!(triples(&test.read()), empty);
}

#[test]
fn undoing_a_correction_brings_the_earlier_version_back() {
    let test = TestWorkspace::empty();
    let (record, _) = store_as(&test, "7", violation("未戴安全帽"));
    let original = triples(&test.read());
    let (_, corrected) = store_as(&test, "7", violation("未系安全带"));
    assert_eq!(corrected.effect.overwritten, [(0, violation("未戴安全帽"))]);
    assert_eq!(test.read().record(&record).unwrap().text, "未系安全带");
    assert!(!triples(&test.read()).iter().any(|[s, _, o]| s.starts_with(&record) && o.contains("安全帽")));

    assert_eq!(undo(&test.workspace, &admin(), corrected.id).unwrap().restored, 1);
    assert_eq!(triples(&test.read()), original);
}

#[test]
fn a_decision_outranks_the_dictionary_and_outlives_an_undo() {
    let test = TestWorkspace::empty();
    let (record, stored) = store_as(&test, "1", violation("未戴安全帽"));
    let helmet = Subject::Mention { span: Span::new(2, 5), entity_type: "Object".into(), term: None };
    decide(&test, &record, helmet, Verdict::Rejected).unwrap();
    let spans =
        || History::load(&test.read(), &record).unwrap().reviewed().mentions.iter().map(|m| m.span).collect::<Vec<_>>();
    assert_eq!(spans(), [Span::new(1, 2)]);

    assert_eq!(undo(&test.workspace, &admin(), stored.id).unwrap().decisions.len(), 1);
    store_as(&test, "1", violation("未戴安全帽"));
    assert_eq!(spans(), [Span::new(1, 2)]);
}

#[test]
fn evidence_outside_the_text_is_refused() {
    let test = TestWorkspace::empty();
    let (record, _) = store_as(&test, "1", row(RecordKind::Accident, "未验电。"));
    let cause = test.read().ontology.taxonomy.leaves().next().unwrap().iri.clone();
    let before = test.read().commit_id();
    let refused = decide(&test, &record, Subject::Cause { cause, evidence: vec![Span::new(2, 9)] }, Verdict::Accepted);
    assert!(matches!(refused, Err(Error::Invalid(_))));
    assert_eq!(test.read().commit_id(), before);
}

#[test]
fn only_an_admin_reaches_the_originals() {
    let test = TestWorkspace::empty();
    let personal = [("text".to_owned(), "张某某未验电".to_owned())].into();
    let (record, _) = store_as(&test, "1", Row { personal, ..violation("***未验电") });
    let sees_name = |reading: Reading| {
        reading.view.quads(None, None, None, None).any(|quad| reading.text(quad[2]).contains("张某某"))
    };
    assert!(!sees_name(test.read()));
    assert!(sees_name(test.workspace.read(&admin()).unwrap()));
    assert!(History::load(&test.read(), &record).unwrap().row().unwrap().personal.is_empty());
    assert!(!triples(&test.workspace.read(&admin()).unwrap()).iter().any(|[_, _, o]| o.contains("张某某")));
}

#[test]
fn a_reader_cannot_write() {
    let test = TestWorkspace::empty();
    let stored = test.import([violation("未验电")]);
    assert!(matches!(undo(&test.workspace, &reader(), stored.id), Err(Error::Forbidden(_))));
    assert!(matches!(Batch::default().store(&test.workspace, &reader()), Err(Error::Forbidden(_))));
}

#[test]
fn an_unreadable_ontology_is_never_stored() {
    let test = TestWorkspace::empty();
    let term = NamedNode::new_unchecked("https://example.org/term");
    let knowledge = vec![
        Triple::new(term.clone(), oxrdf::vocab::rdf::TYPE, tb::TERM_CLASS),
        Triple::new(term, tb::GENERAL, Literal::from(true)),
    ];
    let refused = Batch { knowledge, ..Batch::default() }.store(&test.workspace, &admin());
    assert!(matches!(refused, Err(Error::Ontology(_))));
    assert!(test.read().imports().unwrap().is_empty());
}

#[test]
fn vectors_come_and_go_with_their_records_and_survive_a_restart() {
    let TestWorkspace { workspace, folder: _folder } = TestWorkspace::empty();
    let iri = Identities::new(&workspace.read(&admin()).unwrap()).unwrap().by_id(RecordKind::Job, "1");
    let batch =
        Batch { rows: [(iri, row(RecordKind::Job, "母差保护更换"))].into_iter().collect(), ..Batch::default() };
    let stored = batch.store_records(&workspace, &admin(), crate::analyse::text_reader(true), &Silent).unwrap();
    let (folder, options) = (workspace.folder().to_owned(), workspace.options().clone());
    drop(workspace);

    let workspace = crate::open(&folder, options).unwrap();
    let model =
        vectors::model_name(&workspace.read(&reader()).unwrap().record_encoder(Default::default(), &Silent).unwrap());
    let vector = || workspace.read(&reader()).unwrap().vector("母差保护更换", &model).unwrap();
    assert!(vector().is_some());
    undo(&workspace, &admin(), stored.id).unwrap();
    assert_eq!(vector(), None);
}

#[test]
fn synonyms_and_compounds_match_but_neighbours_do_not() {
    let test = TestWorkspace::empty();
    test.import(["更换流变时触电", "CT二次回路开路", "PT二次回路短路"].map(|text| row(RecordKind::Accident, text)));
    test.import([row(RecordKind::Job, "电流互感器更换")]);
    let reading = test.read();
    let term = &reading.ontology.vocabulary.named("CT").unwrap().iri;
    let found = reading.about(RecordKind::Accident, term);
    let mut texts: Vec<_> = found.iter().map(|&record| reading.quote(record, None).text).collect();
    texts.sort();
    assert_eq!(texts, ["CT二次回路开路", "更换流变时触电"]);
}
