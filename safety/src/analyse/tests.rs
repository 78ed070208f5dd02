use tailboard_ontology::ns::tb;
use tailboard_text::{Silent, Span};

use super::*;
use crate::Error;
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
