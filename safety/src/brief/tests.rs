use tailboard_text::{Language, Silent, Span};

use super::*;
use crate::records::Row;
use crate::testing::{TestWorkspace, admin, row};
use crate::undo::undo;

fn inspection(work: &str, text: &str) -> Row {
    Row { work: Some(work.into()), violated: Some(!text.is_empty()), ..row(RecordKind::Violation, text) }
}

fn briefed(test: &TestWorkspace, text: &str) -> Briefing {
    brief(&test.read(), &JobRequest::new(text), &Silent).unwrap()
}

fn labels(briefing: &Briefing) -> Vec<&str> {
    briefing.violations.iter().map(|found| found.label.as_str()).collect()
}

#[test]
fn counts_among_inspections_of_the_same_work() {
    let test = TestWorkspace::empty();
    test.import(vec![inspection("10kV线路带电接火", "未戴安全帽"); ENOUGH_VIOLATIONS]);
    test.import([inspection("10kV线路带电接火", ""), inspection("110kV线路带电接火", "无票作业")]);
    let briefing = briefed(&test, "10千伏线路带电接火");
    assert_eq!(labels(&briefing), ["未戴安全帽"]);
    assert_eq!((briefing.violations[0].count, briefing.violation_join.records), (12, 13));
    assert!(!briefing.violation_join.widened);
    assert_eq!(briefing.controls[0].basis, ControlBasis::Recorded);
    assert_eq!(briefing.watch[0].basis, "同类作业的 13 条检查记录中有 12 条");
}

#[test]
fn says_when_it_widens_and_never_widens_to_unrelated_work() {
    let test = TestWorkspace::empty();
    test.import([inspection("110kV母线保护定检", "未戴安全帽"), inspection("220kV避雷器更换", "无票作业")]);
    let briefing = briefed(&test, "220kV母差保护更换");
    assert_eq!(labels(&briefing), ["未戴安全帽"]);
    assert_eq!(briefing.violation_join.summary, "1 条检查记录，无日期；已放宽到：母线保护 (1)");
}

#[test]
fn quotes_are_exact() {
    let test = TestWorkspace::empty();
    let report = "一、事故经过\r\n𠮷😀班组更换母差保护时误跳开关。\r\n二、事故原因\r\n现场无人监护。";
    test.import([row(RecordKind::Accident, report)]);
    let briefing = briefed(&test, "母差保护更换");
    assert_eq!(briefing.accidents[0].text, "𠮷😀班组更换母差保护时误跳开关。");
    let evidence = &briefing.causes[0].evidence[0];
    assert_eq!(Span::new(evidence.start, evidence.end).slice(report), "现场无人监护。");
}

#[test]
fn falls_back_on_wording_but_not_for_small_talk() {
    let test = TestWorkspace::empty();
    test.import([inspection("清洗酸洗槽", "未戴安全帽"), inspection("今天抄表", "无票作业")]);
    assert_eq!(labels(&briefed(&test, "酸洗槽")), ["未戴安全帽"]);
    let small_talk =
        brief(&test.read().in_language(Language::English), &JobRequest::new("今天天气很好"), &Silent).unwrap();
    assert_eq!(small_talk.violation_join.summary, "no records");
    assert!(small_talk.grade.level.is_none() && small_talk.watch.is_empty() && small_talk.controls.is_empty());
}

#[test]
fn without_records_the_ontology_still_warns() {
    let briefing = briefed(&TestWorkspace::empty(), "CT二次回路接线");
    assert!(briefing.violations.is_empty());
    assert_eq!(briefing.watch.len(), 3);
    assert!(briefing.controls.iter().all(|control| control.basis == ControlBasis::Ontology));
}

#[test]
fn an_issued_briefing_outlives_its_records() {
    let test = TestWorkspace::with_example_rules();
    let import = test.import([inspection("220kV母差保护更换", "未戴安全帽")]);
    let first = issue(&test.workspace, &admin(), briefed(&test, "220kV母差保护更换，联系电话13800000000")).unwrap();
    assert!(!first.briefing.text.contains("138"));
    undo(&test.workspace, &admin(), import.id).unwrap();
    let second = issue(&test.workspace, &admin(), briefed(&test, "220kV母差保护更换")).unwrap();

    assert_eq!(labels(&issued(&test.read(), first.id).unwrap().briefing), ["未戴安全帽"]);
    assert_eq!(issued_briefings(&test.read(), None, 9).unwrap(), [second.clone(), first.clone()]);
    assert_eq!(issued_briefings(&test.read(), Some(second.id), 9).unwrap(), [first]);
}
