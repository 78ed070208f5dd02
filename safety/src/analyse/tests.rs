use tailboard_inference::causes::{Example, Settings};
use tailboard_ontology::ns::tb;
use tailboard_text::{Silent, Span};

use super::*;
use crate::Error;
use crate::batch::Batch;
use crate::records::{RecordKind, Review, Verdict};
use crate::testing::{TestWorkspace, admin, reader, row};

const REPORT: &str = "青岚供电局10kV线路检修触电事故\n一、事故经过\n2024年5月6日，作业人员登杆时触电，现场未发现违章指挥。\n\
                      二、事故原因\n直接原因：𠮷某未验电。\n间接原因：现场无人监护。\n三、防范措施\n严禁无票作业。整治主变吊装中的违章指挥。";

fn codes(analysis: &Analysis) -> Vec<&str> {
    analysis.causes.iter().map(|found| found.cause.code.as_str()).collect()
}

fn with_accidents(texts: &[&str]) -> TestWorkspace {
    let test = TestWorkspace::empty();
    test.import(texts.iter().map(|text| row(RecordKind::Accident, text)));
    test
}

fn decision(cause: &str, verdict: Verdict, evidence: &[Span]) -> CauseDecision {
    CauseDecision { cause: cause.into(), verdict, evidence: evidence.to_vec() }
}

#[test]
fn a_report_gives_its_facts_and_only_the_causes_that_it_asserts() {
    let reading = TestWorkspace::empty().read();
    let analysis = analyse(&reading, REPORT, false, &Silent).unwrap();
    assert_eq!(analysis.labels, [["A", "A2", "A2-T01"], ["S", "S2", "S202"]]);
    let directness: Vec<_> = analysis.causes.iter().map(|found| found.directness).collect();
    assert_eq!(directness, [Some(Directness::Direct), Some(Directness::Indirect)]);
    let watcher = &analysis.evidence[1];
    assert_eq!((watcher.text.as_str(), watcher.section.as_str()), ("现场无人监护。", "indirect-causes"));
    assert_eq!(Span::new(watcher.start, watcher.end).slice(&analysis.text), watcher.text);
    let facts = [&analysis.date, &analysis.accident_type, &analysis.unit].map(|fact| fact.as_deref().unwrap());
    assert_eq!((facts, analysis.kilovolts), (["2024-05-06", "触电", "青岚供电局"], Some(10.0)));

    for clean in ["未发现违章", "未采取防止误入带电间隔以外的做法", "He was not distracted."] {
        assert_eq!(codes(&analyse(&reading, clean, false, &Silent).unwrap()), [""; 0], "{clean}");
    }
    assert!(matches!(analyse(&reading, " \n。1", false, &Silent), Err(Error::Invalid(_))));
}

#[test]
fn a_cause_scores_by_where_it_stands_and_how_often() {
    let text = "一、单位概况\n该公司具备施工资质，去年曾有过无票作业。\n二、事故救援情况\n（一）应急物资情况\n消防队赶到。\n\
                三、事故原因\n未验电。未放电。他没有放电。\n四、责任认定\n班长违章指挥，负主要责任。\n五、防范措施\n扭转安全教育不到位的局面。";
    let mut causes = analyse(&TestWorkspace::empty().read(), text, false, &Silent).unwrap().causes;
    causes.sort_by(|a, b| b.score.total_cmp(&a.score));
    assert_eq!(causes.iter().map(|found| found.cause.code.as_str()).collect_vec(), ["A2-T15", "A2-T01", "A215"]);
    assert_eq!(causes[2].directness, None);
}

#[test]
fn reading_stops_when_it_is_cancelled() {
    struct Cancelled;
    impl Progress for Cancelled {
        fn stage(&self, _: &str, _: u64) {}
        fn advance(&self, _: u64) {}
        fn cancelled(&self) -> bool {
            true
        }
    }
    assert!(matches!(analyse(&TestWorkspace::empty().read(), REPORT, false, &Cancelled), Err(Error::Cancelled)));
}

#[test]
fn a_compilation_is_analysed_case_by_case() {
    let text = "案例一 触电\n2023年1月2日，他未验电。\n案例二 高处坠落\n2024年3月4日，他未系安全带。";
    let analysis = analyse(&TestWorkspace::empty().read(), text, false, &Silent).unwrap();
    assert_eq!((codes(&analysis), &analysis.date), (vec!["A2-T01", "A2-T06"], &None));
    let cases: Vec<_> = analysis.cases.iter().map(|case| (codes(case), case.date.as_deref().unwrap())).collect();
    assert_eq!(cases, [(vec!["A2-T01"], "2023-01-02"), (vec!["A2-T06"], "2024-03-04")]);
}

#[test]
fn decisions_outrank_proposals_and_are_counted_apart() {
    let test = with_accidents(&[REPORT, "他未验电，也未挂接地线。"]);
    let reading = test.read();
    let accidents = select(&reading, &AccidentFilter::default()).unwrap();
    let record = reading.text(accidents[0]);
    assert_eq!(reading.objects(accidents[0], tb::SENTENCE).len(), 6);
    let decisions = [
        decision("A2-T01", Verdict::Accepted, &[]),
        decision("现场无人监护", Verdict::Rejected, &[]),
        decision("C101", Verdict::Accepted, &[Span::new(0, 5)]),
    ];
    assert!(matches!(decide(&test.workspace, &reader(), record, &decisions), Err(Error::Forbidden(_))));
    let beyond = [decisions[1].clone(), decision("C101", Verdict::Accepted, &[Span::new(0, 999)])];
    assert!(matches!(decide(&test.workspace, &admin(), record, &beyond), Err(Error::Invalid(_))));
    assert_eq!(codes(&analysis_of(&test.read(), record).unwrap()), ["A2-T01", "S202"]);

    let analysis = decide(&test.workspace, &admin(), record, &decisions).unwrap();
    assert_eq!(codes(&analysis), ["A2-T01", "C101"]);
    assert!(analysis.causes.iter().all(|found| found.review == Review::Accepted));
    assert_eq!(analysis.evidence[1].text, "青岚供电局");

    let reading = test.read();
    assert_eq!(awaiting_review(&reading), [accidents[1]]);
    let counts = commonest(&reading, &accidents);
    let figures = |count: &CauseCount| (count.cause.code.clone(), count.accidents, count.reviewed, count.unreviewed);
    assert_eq!(figures(&counts.causes[0]), ("A2-T01".into(), 2, 1, 1));
    // The second accident has two causes under A2 and counts once.
    assert_eq!(figures(&counts.ancestors[1]), ("A2".into(), 2, 1, 1));
    assert_eq!(counts.causes[0].evidence[1].text, "他未验电，也未挂接地线。");
}

#[test]
fn accidents_are_selected_grouped_and_paired() {
    let test = with_accidents(&[
        REPORT,
        "2023年2月1日更换流变时触电。未验电，无人监护。",
        "2023年8月1日更换主变时坠落。未系安全带。",
        "2023年9月1日吊装主变。未系安全带，无人监护。",
    ]);
    let reading = test.read();
    let count = |filter: AccidentFilter| select(&reading, &filter).unwrap().len();
    let about = |term: &str| AccidentFilter { terms: vec![term.into()], ..Default::default() };
    // The first report names the transformer only in its recommendations.
    assert_eq!([count(about("CT")), count(about("主变")), count(about("触电"))], [1, 2, 2]);
    assert_eq!(
        count(AccidentFilter { from: Some("2023-08-01".into()), to: Some("2023-12-31".into()), ..Default::default() }),
        2
    );
    assert_eq!(count(AccidentFilter { cause: Some("S".into()), ..Default::default() }), 3);
    assert!(select(&reading, &about("天气预报")).is_err());

    let all = reading.records(RecordKind::Accident);
    let quarters: Vec<_> =
        commonest_by(&reading, &all, Grouping::Quarter).into_iter().map(|g| (g.name, g.counts.accidents)).collect();
    assert_eq!(quarters, [("2023-Q1".into(), 1), ("2023-Q3".into(), 2), ("2024-Q2".into(), 1)]);
    let pairs = together(&reading, &all, Some("S202")).unwrap();
    let figures: Vec<_> = pairs.iter().map(|pair| (pair.second.code.as_str(), pair.together, pair.expected)).collect();
    assert_eq!(figures, [("A2-T01", 2, 1.5), ("A2-T06", 1, 1.5)]);
}

/// Sentences that the cues do not match, for a taxonomy small enough to train on at once.
fn small_workspace() -> TestWorkspace {
    let starter = r#"{"text": "他把安全带摘了。", "labels": [["A", "A2", "A2-T06"]]}
        {"text": "当天天气晴朗，班组按时到达现场。", "labels": []}"#;
    let test = TestWorkspace::new([("data/starter/causes.jsonl".to_owned(), starter)].into_iter().collect(), false);
    let kept = ["A", "A2", "A2-T01", "A2-T06", "S", "S2", "S202"];
    let reading = test.read();
    let retired = reading.ontology.taxonomy.causes().iter().filter(|cause| !kept.contains(&cause.code.as_str()));
    let retired: String =
        retired.map(|cause| format!("<{}> <http://www.w3.org/2002/07/owl#deprecated> true .\n", cause.iri)).collect();
    add_knowledge(&test, &retired);
    test
}

fn add_knowledge(test: &TestWorkspace, turtle: &str) {
    let knowledge = tailboard_ontology::parse_turtle("test", turtle).unwrap().into_iter().collect();
    Batch { knowledge, ..Batch::default() }.store(&test.workspace, &admin()).unwrap();
}

#[test]
fn the_cold_start_model_reads_a_long_report_and_learns_a_new_leaf_from_its_definition() {
    let test = small_workspace();
    let long = "当天天气晴朗，班组按时到达现场。".repeat(1250) + "他把安全带摘了。";
    let analysis = analyse(&test.read(), &long, true, &Silent).unwrap();
    assert_eq!(codes(&analysis), ["A2-T06"]);
    assert_eq!((analysis.evidence[0].start, analysis.evidence[0].text.as_str()), (20_000, "他把安全带摘了。"));
    assert_eq!(
        codes(&analyse(&test.read(), "未发现违章。\n防范措施：他把安全带摘了。", true, &Silent).unwrap()),
        [""; 0]
    );

    add_knowledge(
        &test,
        r#"@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
        <https://tailboard.example/hfacs/X1> a <https://tailboard.example/ns#Cause> ; skos:notation "X1" ;
            skos:broader <https://tailboard.example/hfacs/A2> ; skos:prefLabel "违规飞行"@zh ;
            skos:definition "无人机飞入禁飞区域。"@zh ."#,
    );
    let reading = test.read();
    assert_eq!(codes(&analyse(&reading, "巡线无人机飞入了禁飞区域。", true, &Silent).unwrap()), ["X1"]);
    let unlearnt = leaves_without_examples(&reading, reading.language, &Silent).unwrap();
    assert_eq!(unlearnt.iter().map(|leaf| leaf.code.as_str()).collect::<Vec<_>>(), ["A2-T01", "S202", "X1"]);
}

#[test]
fn decisions_become_rows_and_a_model_that_scores_lower_is_not_installed() {
    let test = small_workspace();
    test.import([row(RecordKind::Accident, "他未验电。现场无人监护。旁边一个人也看不到。")]);
    let reading = test.workspace.read(&admin()).unwrap();
    let record = reading.text(reading.records(RecordKind::Accident)[0]);
    let rows_after = |decisions: &[CauseDecision]| {
        decide(&test.workspace, &admin(), record, decisions).unwrap();
        training_rows(&test.read()).unwrap().remove(0)
    };
    let partial = rows_after(&[decision("A2-T01", Verdict::Rejected, &[])]);
    assert_eq!((partial.text.trim(), partial.labels), ("他未验电。", Some(Vec::new())));
    let whole = rows_after(&[decision("S202", Verdict::Accepted, &[Span::new(12, 22)])]);
    assert_eq!(
        whole.marks(&whole.deepest()[0].clone()).map(|span| span.slice(&whole.text)).collect::<Vec<_>>(),
        ["旁边一个人也看不到。"]
    );

    let reading = test.workspace.read(&admin()).unwrap();
    let train = |text: &str, code: &str, threshold| {
        let dev = Some(vec![Example::new(text, vec![vec![code.into()]])]);
        let adjust = |settings| Ok(Settings { network: false, threshold: Some(threshold), ..settings });
        retrain(&reading, CauseRetraining { dev, ..CauseRetraining::default() }, adjust, &Silent).unwrap()
    };
    assert!(!train("他把安全带摘了。", "A2-T06", 1.0).installed);
    assert!(!test.workspace.classifier_folder(reading.language).exists());
    let better = train("旁边一个人也看不到了。", "现场无人监护", 0.35);
    assert!(better.installed);
    let analysis = analyse(&reading, "旁边一个人也看不到。", true, &Silent).unwrap();
    assert_eq!((codes(&analysis), &analysis.causes[0].producer), (vec!["S202"], &better.version));
}
