use std::fs;

use tailboard_ingest::Source;
use tailboard_ingest::export::to_xlsx;
use tailboard_ontology::ns::PREFIXES;
use tailboard_text::Folded;

use super::*;
use crate::import::{ImportOptions, ImportReport, KnowledgeKind, import_knowledge};
use crate::records::RecordKind::{Job, Violation};
use crate::testing::{TestWorkspace, admin, row};
use crate::undo::undo;

fn write(test: &TestWorkspace, turtle: &str) {
    let prefixes = PREFIXES.iter().map(|(name, base)| format!("@prefix {name}: <{base}> . ")).join("");
    fs::write(test.workspace.folder().join("ontology/own.ttl"), format!("{prefixes}\n{turtle}")).unwrap();
}

fn knowledge(kind: ConceptKind) -> KnowledgeKind {
    if kind == ConceptKind::Terms { KnowledgeKind::Terms } else { KnowledgeKind::Taxonomy }
}

fn import(test: &TestWorkspace, kind: ConceptKind, bytes: impl Into<Vec<u8>>, replace: bool) -> ImportReport {
    let options = ImportOptions { replace, ..ImportOptions::default() };
    test.load(knowledge(kind), "own.csv", bytes, &options).unwrap()
}

#[test]
fn an_edit_is_previewed_applied_and_undone() {
    let test = TestWorkspace::with_example_rules();
    test.import(["10kV线路带电接火", "220kV母差保护更换", "10kV彩虹柜更换"].map(|text| row(Job, text)));
    fs::create_dir_all(test.workspace.folder().join("models/entities-job-zh")).unwrap();
    write(
        &test,
        "rule:strict a tb:GradingRule ; skos:notation 'X0' ; skos:prefLabel '母线保护' ; tb:level code:job-risk-I ; tb:equipment term:busbar-protection .",
    );
    apply(&test.workspace, &admin()).unwrap();
    let exported = export_turtle(&test.read());
    write(
        &test,
        "term:busbar-protection owl:deprecated true . term:ring-main-unit skos:altLabel '彩虹柜'@zh .
        rule:own a tb:GradingRule ; skos:notation 'X1' ; skos:prefLabel '带电作业' ; tb:example true ;
            tb:level code:job-risk-I ; tb:mode term:live ; tb:maxVoltage 20 .",
    );
    let preview = diff(&test.read()).unwrap();
    assert_eq!(
        preview.changes.iter().map(|change| change.change).collect_vec(),
        [ChangeKind::Added, ChangeKind::Removed, ChangeKind::Retired, ChangeKind::Changed]
    );
    assert_eq!((preview.jobs[0].text.as_str(), preview.jobs[0].milder), ("220kV母差保护更换", true));
    assert!(
        preview
            .jobs
            .iter()
            .any(|job| job.text == "10kV线路带电接火" && job.after.as_deref() == Some("I") && !job.milder)
    );
    assert_eq!(
        (preview.records_to_reread, preview.stale_models.first().map(String::as_str)),
        (1, Some("models/entities-job-zh"))
    );
    assert_eq!(export_turtle(&test.read()), exported);

    let id = apply(&test.workspace, &admin()).unwrap().id.unwrap();
    let ontology = test.read().ontology;
    assert_eq!(ontology.vocabulary.find(&Folded::new("彩虹柜")).len(), 1);
    assert!(
        ontology.vocabulary.named("母线保护").is_none()
            && ontology.vocabulary.get("https://tailboard.example/term/busbar-protection").is_some()
    );
    assert_eq!(apply(&test.workspace, &admin()).unwrap(), OntologyDiff::default());
    undo(&test.workspace, &admin(), id).unwrap();
    assert_eq!(export_turtle(&test.read()), exported);
}

#[test]
fn a_term_that_records_use_cannot_be_removed() {
    let test = TestWorkspace::empty();
    write(&test, "term:own a tb:Term ; tb:kind tb:Gear ; skos:prefLabel '防蜂服' .");
    apply(&test.workspace, &admin()).unwrap();
    test.import([row(Violation, "未穿防蜂服")]);
    write(&test, "");
    let before = test.read().commit_id();
    let message = apply(&test.workspace, &admin()).unwrap_err().to_string();
    assert!(
        message.contains("term:own has been removed, and 1 stored record(s)") && message.contains("owl:deprecated"),
        "{message}"
    );
    assert_eq!(test.read().commit_id(), before);
}

#[test]
fn exported_sheets_import_as_no_change() {
    let test = TestWorkspace::empty();
    let kinds = [ConceptKind::Terms, ConceptKind::Taxonomy];
    let sheets = kinds.map(|kind| concept_sheet(&test.read(), kind));
    for (kind, sheet) in kinds.into_iter().zip(&sheets) {
        let report = import(&test, kind, to_xlsx(&sheets).unwrap(), false);
        assert_eq!((report.rejected, report.diff.changes, report.unchanged), (vec![], vec![], sheet.rows.len()));
    }
}

#[test]
fn terms_from_a_sheet_reach_the_files_and_leave_them_on_undo() {
    let test = TestWorkspace::empty();
    let before = folder::read(&test.workspace).unwrap();
    let sheet = "术语,类别,同义词,上位词\n彩虹锁,,七彩锁、虹锁,彩虹装置\n彩虹装置,设备,,\n流变,,电流变,\n云梯甲,设备,PT,\n云梯乙,,,云梯甲\n云梯丙,,,\n";
    let report = import(&test, ConceptKind::Terms, sheet, false);
    assert_eq!(
        (report.added, report.updated, report.rejected.iter().map(|row| row.row).collect_vec()),
        (2, 1, vec![5, 6, 7])
    );
    let reading = test.read();
    let vocabulary = &reading.ontology.vocabulary;
    assert!(vocabulary.is_a(&vocabulary.named("虹锁").unwrap().iri, &vocabulary.named("彩虹装置").unwrap().iri));
    assert_eq!(vocabulary.named("电流变").unwrap().label.zh, "电流互感器");
    assert_eq!(diff(&reading).unwrap().changes, []);
    undo(&test.workspace, &admin(), report.id.unwrap()).unwrap();
    assert!(
        folder::read(&test.workspace).unwrap() == before && test.read().ontology.vocabulary.named("虹锁").is_none()
    );
}

#[test]
fn an_own_taxonomy_retires_the_starter_one_without_taking_its_identifiers() {
    let test = TestWorkspace::empty();
    let sheet = "一级分类,二级分类,代码,关键词\n人的因素,麻痹大意,A101,麻痹；大意\n人的因素,其他,,\n物的因素,其他,,\n";
    assert_eq!(import(&test, ConceptKind::Taxonomy, sheet, true).added, 5);
    let ontology = test.read().ontology;
    let own = ontology.taxonomy.with_code("A101").unwrap();
    assert_eq!((ontology.taxonomy.leaves().count(), own.cues.len(), own.origin.as_deref()), (3, 2, Some("own.csv")));
    assert_eq!(ontology.taxonomy.path(&own.iri)[0].label.zh, "人的因素");
    assert_eq!(ontology.taxonomy.path("https://tailboard.example/hfacs/A101")[0].label.zh, "不安全行为");
}

#[test]
fn plain_skos_imports_as_a_taxonomy() {
    let test = TestWorkspace::empty();
    let turtle =
        "@prefix s: <http://www.w3.org/2004/02/skos/core#> . <own:a> a s:Concept ; s:notation 'A' ; s:prefLabel '人' .
        <own:b> a s:Concept ; s:notation 'A1' ; s:prefLabel '疲劳' ; s:broader <own:a> .";
    let options = ImportOptions { replace: true, ..ImportOptions::default() };
    let sources = [Source::new("own.ttl", turtle.into()).unwrap()];
    assert_eq!(
        import_knowledge(&test.workspace, &admin(), KnowledgeKind::Taxonomy, &sources, &options).unwrap().added,
        2
    );
    assert_eq!(test.read().ontology.taxonomy.leaves().map(|leaf| &leaf.iri).collect_vec(), ["own:b"]);
}

fn import_turtle(test: &TestWorkspace, kind: ConceptKind, turtle: &str) {
    let prefixes = PREFIXES.iter().map(|(name, base)| format!("@prefix {name}: <{base}> . ")).join("");
    let sources = [Source::new("own.ttl", (prefixes + turtle).into()).unwrap()];
    import_knowledge(&test.workspace, &admin(), knowledge(kind), &sources, &ImportOptions::default()).unwrap();
}

#[test]
fn narrower_makes_a_child_and_a_broader_term_gives_its_kind() {
    let test = TestWorkspace::empty();
    let causes = "<own:a> a skos:Concept ; skos:notation 'Y' ; skos:prefLabel '天候' ; skos:narrower <own:b> .
        <own:b> a skos:Concept ; skos:notation 'Y1' ; skos:prefLabel '冻雨' .";
    import_turtle(&test, ConceptKind::Taxonomy, causes);
    let terms = "<own:c> a skos:Concept ; skos:prefLabel '彩虹柜' ; skos:broader <own:d> .
        <own:d> a skos:Concept ; skos:prefLabel '彩色柜' ; skos:broader term:ring-main-unit .";
    import_turtle(&test, ConceptKind::Terms, terms);
    let ontology = test.read().ontology;
    assert_eq!(ontology.taxonomy.path("own:b").iter().map(|cause| &cause.iri).collect_vec(), ["own:a", "own:b"]);
    assert_eq!(ontology.vocabulary.named("彩虹柜").unwrap().kind, tailboard_ontology::Kind::Equipment);
}
