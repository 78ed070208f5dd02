use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tailboard_ingest::{Source, WordFile, read_document};
use tailboard_text::{Language, Silent, Span};

use super::evidence::ENOUGH_VIOLATIONS;
use super::watch::RECORDS_TO_ADD;
use super::*;
use crate::import::{ImportOptions, ImportReport, KnowledgeKind};
use crate::records::{RecordKind, Row};
use crate::regulations;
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
    assert_eq!(briefing.controls.last().unwrap().basis, ControlBasis::Recorded);
    assert_eq!(
        briefing.watch,
        briefed(&TestWorkspace::empty(), "10千伏线路带电接火").watch,
        "a helmet is true of every job"
    );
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

fn hazards(briefing: &Briefing) -> Vec<&str> {
    briefing.watch.iter().map(|watch| watch.title.as_str()).collect()
}

fn load(test: &TestWorkspace, kind: KnowledgeKind, name: &str, bytes: impl Into<Vec<u8>>) -> ImportReport {
    test.load(kind, name, bytes, &ImportOptions::default()).unwrap()
}

#[test]
fn each_trade_hears_its_own_gravest_hazard_first() {
    let test = TestWorkspace::empty();
    for (job, first, never) in [
        ("CT二次回路接线", "电流互感器二次开路产生高压", "高处坠落"),
        ("10kV线路带电接火", "带电作业中触电或相间短路", "突然来电或误碰未停电设备"),
        ("35kV线路停电更换绝缘子", "突然来电或误碰未停电设备", "带电作业间隙不足放电"),
        ("事故油池清淤，不动火", "有限空间中毒窒息", "动火引起火灾爆炸"),
        ("10kV开关柜检修，母线带电", "突然来电或误碰未停电设备", "与带电线路安全距离不足"),
        ("110kV线路保护改定值", "误整定", "杆塔上高处坠落"),
    ] {
        let briefing = briefed(&test, job);
        let found = hazards(&briefing);
        assert!(found[0] == first && !found.contains(&never), "{job}: {found:?}");
        assert!(briefing.watch.iter().all(|watch| watch.control.is_some() && watch.example), "{job}");
    }
}

#[test]
fn a_correction_changes_the_hazards() {
    let request = JobRequest { mode: Some("带电".into()), ..JobRequest::new("10kV线路更换避雷器") };
    assert_eq!(
        hazards(&brief(&TestWorkspace::empty().read(), &request, &Silent).unwrap())[0],
        "带电作业中触电或相间短路"
    );
}

#[test]
fn records_are_evidence_for_a_hazard_and_can_add_one() {
    let (test, job) = (TestWorkspace::empty(), "蓄电池更换");
    test.import(vec![inspection(job, "有限空间作业未办理审批"); RECORDS_TO_ADD]);
    test.import([inspection(job, "蓄电池退出前未接入备用电源")]);
    let briefing = briefed(&test, job);
    assert!(briefing.watch[0].basis.ends_with("同类作业的 4 条检查记录中有 1 条"), "{:?}", briefing.watch[0]);
    assert_eq!(briefing.watch[0].quote.as_ref().unwrap().text, "蓄电池退出前未接入备用电源");
    assert_eq!(hazards(&briefing).last(), Some(&"有限空间中毒窒息"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3, rng_seed: RngSeed::Fixed(17), ..Default::default() })]

    #[test]
    fn no_import_of_records_removes_a_grave_hazard(picks in prop::collection::vec((0..5usize, 0..1000usize, 1..6usize), 20..40)) {
        const JOBS: [&str; 5] =
            ["220kV母差保护更换", "10kV开关柜检修，母线带电", "10kV线路停电立杆", "电缆井内焊接支架", "办公室空调打孔"];
        let test = TestWorkspace::empty();
        let (before, ontology) = (JOBS.map(|job| briefed(&test, job)), test.read().ontology);
        let records = picks.iter().flat_map(|&(job, typical, copies)| {
            let fault = &ontology.typical_violations[typical % ontology.typical_violations.len()].label.zh;
            let report = format!("一、事故经过\n{}时发生事故。\n二、事故原因\n{fault}。", JOBS[job]);
            vec![inspection(JOBS[job], fault); copies].into_iter().chain([row(RecordKind::Accident, &report)])
        });
        for kind in records.into_group_map_by(|row| row.kind).into_values() {
            test.import(kind);
        }
        for (job, before) in JOBS.iter().zip(&before) {
            let is_serious = |title: &&str| ontology.hazards.iter().any(|it| it.label.zh == *title && it.outcome.serious);
            let grave = hazards(before).into_iter().take_while(is_serious).count().max(1);
            let after = briefed(&test, job);
            prop_assert_eq!(&hazards(&after)[..grave], &hazards(before)[..grave]);
        }
    }
}

#[test]
fn a_distance_is_looked_up_and_never_worked_out() {
    let test = TestWorkspace::empty();
    let metres = |job| briefed(&test, job).distances.iter().map(|row| (row.metres, row.example)).collect_vec();
    assert_eq!(metres("110kV断路器检修"), [(Some(1.5), true)]);
    assert_eq!(metres("500kV断路器检修"), [(None, false)]);
    assert_eq!(metres("110kV线路带电更换绝缘子"), [(None, false)]);
    assert_eq!(metres("110kV线路保护改定值"), []);

    let table = "适用情形,电压等级,安全距离（m）\n设备不停电,500,5.0\n带电作业,66、110,1.0\n起重机与带电线路,110,5\n设备不停电,35,1000\n";
    let report = load(&test, KnowledgeKind::Distances, "distances.csv", table);
    assert_eq!((report.added, report.rejected.iter().map(|row| row.row).collect_vec()), (2, vec![4, 5]));
    assert_eq!(metres("500kV断路器检修"), [(Some(5.0), false)]);
    assert_eq!(metres("110kV线路带电更换绝缘子"), [(Some(1.0), false)]);
    assert_eq!(metres("110kV断路器检修"), [(None, false)], "the utility's table puts the examples out of force");
}

#[test]
fn duties_follow_the_level_and_links_the_station() {
    let test = TestWorkspace::with_example_rules();
    let duties = "风险等级,到岗到位人员,管控要求\n一级、二级,分管领导,全程到岗\n三级,专责,开工时到岗\n九级,某,某\n";
    assert_eq!(load(&test, KnowledgeKind::Duties, "duties.csv", duties).rejected.len(), 1);
    let links =
        "变电站,设备,关系,关联设备\n松风变,220kV母差保护,跳闸,2201断路器\n星湾变,220kV母差保护,跳闸,2202断路器\n";
    load(&test, KnowledgeKind::Links, "links.csv", links);
    let briefing = briefed(&test, "松风变220kV母差保护更换");
    assert_eq!(briefing.duties.iter().map(|duty| &duty.text).collect_vec(), ["分管领导：全程到岗"]);
    assert_eq!(briefing.linked.iter().map(|link| &link.to).collect_vec(), ["2201断路器"]);
    assert_eq!(briefed(&test, "220kV母差保护更换").linked, []);
}

#[test]
fn cites_the_clause_that_bears_on_the_job() {
    let test = TestWorkspace::empty();
    let code = "某厂安全规程\n第一条 新工人应经考试合格。\n第二条 在运行的电流互感器二次回路上工作，应先用短接片可靠短接，严禁开路。\n第三条 登杆前应检查杆根。";
    assert_eq!(load(&test, KnowledgeKind::Regulations, "code.txt", code).added, 3);
    assert_eq!(load(&test, KnowledgeKind::Regulations, "again.txt", code).unchanged, 3);
    let cited = briefed(&test, "CT二次回路接线").clauses;
    assert_eq!(cited.iter().map(|clause| &clause.citation).collect_vec(), ["《某厂安全规程》第二条"]);
    assert!(code.contains(&cited[0].text) && cited[0].text.contains(&cited[0].quote));
    let first = |text| regulations::search(&test.read(), text, 1).unwrap().remove(0).number;
    assert_eq!(["流变能不能开路？", "上杆之前要看什么", "第一条"].map(first), ["第二条", "第三条", "第一条"]);
}

#[test]
fn a_clause_on_how_plant_is_built_is_not_cited() {
    let cited = |clause: &str| {
        let test = TestWorkspace::empty();
        load(&test, KnowledgeKind::Regulations, "code.txt", format!("第一条 {clause}"));
        briefed(&test, "220kV线路保护定检").clauses.len()
    };
    assert_eq!(cited("保护的启动失灵回路和联跳回路应采用单独的电缆。"), 0);
    assert_eq!(cited("保护试验前应退出启动失灵压板，解开联跳回路。"), 1);
}

#[test]
fn a_name_in_a_numbered_clause_is_hidden() {
    let test = TestWorkspace::empty();
    load(&test, KnowledgeKind::Regulations, "code.txt", "第一条 本规程由王建国、张志强负责解释。");
    let clause = regulations::search(&test.read(), "第一条", 1).unwrap().remove(0);
    assert_eq!(clause.text, "第一条 本规程由***、***负责解释。");
}

#[test]
fn a_word_procedure_gives_its_measures_to_its_own_work() {
    let test = TestWorkspace::empty();
    let mut file = WordFile::new(10.5);
    file.title("110kV隔离开关检修标准化作业指导书");
    file.paragraph("本指导书适用于户外隔离开关，由检修班执行。");
    let rows = [
        ["序号", "作业内容", "危险点", "控制措施"],
        ["1", "拆引线", "引线甩动", "用绳系牢再拆。"],
        ["2", "", "", "两人配合。"],
    ];
    file.table(&[1; 4], &rows.map(|row| row.map(String::from).to_vec()));
    let report = load(&test, KnowledgeKind::Procedures, "card.docx", file.to_docx().unwrap());
    assert_eq!((report.added, report.rejected.len()), (2, 0));
    let own =
        |job| briefed(&test, job).controls.iter().filter(|control| control.basis == ControlBasis::Procedure).count();
    let jobs =
        ["松风变110kV刀闸大修", "110kV隔离开关更换", "220kV隔离开关检修", "110kV断路器检修", "110kV隔离开关巡视"];
    assert_eq!(jobs.map(own), [2, 2, 0, 0, 0]);
}

#[test]
fn an_accident_is_quoted_from_its_story_and_not_from_a_firms_profile() {
    let test = TestWorkspace::empty();
    let report =
        |profile, course| format!("一、事故单位概况\n{profile}\n二、事故经过\n{course}\n三、直接原因\n未验电。");
    let reports = [
        report("公司经营断路器检修。", "工人在厂房屋顶踩空。"),
        report("公司从事断路器销售。", "检修断路器时一人触电。"),
    ];
    test.import(reports.iter().map(|text| row(RecordKind::Accident, text)));
    let quotes = briefed(&test, "断路器检修").accidents;
    assert_eq!(quotes.iter().map(|quote| &quote.text).collect_vec(), ["检修断路器时一人触电。"]);
}

#[test]
fn the_word_sheet_holds_what_is_read_aloud() {
    let briefing = briefed(&TestWorkspace::with_example_rules(), "110kV断路器检修<w:p>");
    let docx = to_docx(&briefing, None, Language::Chinese, &jiff::tz::TimeZone::UTC).unwrap();
    let text = read_document(&Source::new("sheet.docx", docx).unwrap()).unwrap();
    let said = briefing.watch.iter().filter_map(|watch| watch.control.as_ref());
    assert!(said.chain([&briefing.text, &briefing.distances[0].summary]).all(|line| text.contains(line)), "{text}");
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
