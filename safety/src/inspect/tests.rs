use itertools::iproduct;
use tailboard_ingest::{Mapping, Source};
use tailboard_text::Silent;

use super::*;
use crate::records::{RecordKind, Row};
use crate::testing::{TestWorkspace, admin, row};

const PLAN: &str = "\
计划日期,供电局,施工单位,专业,作业内容,作业风险等级
2027-01-04,松风供电局,乙禾建设,配电,10kV线路巡视,V
2027-01-04,松风供电局,甲木电力,配电,10kV线路巡视,V
2027-01-04,松风供电局,丙石工程,配电,10kV线路巡视,V
2027-01-04,竹溪供电局,乙禾建设,变电,220kV母差保护更换,I
2027-01-05,竹溪供电局,甲木电力,配电,10kV线路巡视,V
";

/// 甲木电力 has a violation in six of ten inspections, and 乙禾建设 in one.
fn workspace(with_clean: bool) -> TestWorkspace {
    let test = TestWorkspace::with_example_rules();
    let rows = iproduct!([("甲木电力", 6), ("乙禾建设", 1)], 0..100).map(|((unit, in_ten), number)| {
        let violated = number % 10 < in_ten;
        Row {
            violated: Some(violated),
            unit: Some(unit.into()),
            bureau: Some("松风供电局".into()),
            work: Some("10kV线路巡视".into()),
            date: Some(jiff::civil::date(2026, 1 + number / 10, 1 + number % 10)),
            attributes: [("specialty".into(), "配电".into())].into(),
            ..row(RecordKind::Violation, if violated { "未戴安全帽" } else { "" })
        }
    });
    test.import(rows.filter(|row| with_clean || row.violated == Some(true)));
    let source = Source::new("plan.csv", PLAN.into()).unwrap();
    plans::keep_plan(&test.workspace, &admin(), &source, &Mapping::default(), None).unwrap();
    test
}

fn on(test: &TestWorkspace, day: &str, until: Option<&str>) -> Result<VisitPlan> {
    let filter = VisitFilter { day: Some(day.into()), until: until.map(str::to_owned), bureau: None };
    inspect(&test.read(), &filter, &Silent)
}

fn rows(found: &VisitPlan) -> Vec<usize> {
    found.visits.iter().map(|visit| visit.row).collect()
}

#[test]
fn jobs_are_ranked_by_level_and_by_their_crews_chance() {
    let test = workspace(true);
    let found = on(&test, "2027-01-04", None).unwrap();
    assert_eq!((found.ranked_by, rows(&found)), (RankedBy::Chances, vec![5, 3, 4, 2]));
    let [_, careless, unknown, careful] = &found.visits[..] else { panic!("{found:?}") };
    for (visit, rate) in [(careless, 0.6), (unknown, 0.3), (careful, 0.1)] {
        assert!((visit.chance.unwrap() - rate).abs() < 0.05, "{visit:?}");
    }
    assert_eq!(careless.reasons[1], "甲木电力：检查 100 次，60 次有违章（60.0%，总体 35.0%）");
    assert_eq!(unknown.reasons[1], "丙石工程：没有记录");
    let helmet = careless.look_for.iter().find(|thing| thing.title == "未戴安全帽").unwrap();
    assert_eq!((helmet.basis.as_str(), found.visits[0].look_for.len()), ("甲木电力查到过 60 次", 3));

    assert_eq!(on(&test, "2027-01-04", Some("2027-01-05")).unwrap().visits.len(), 5);
    assert!(on(&test, "2027-01-09", None).unwrap().visits.is_empty());
    assert!(on(&test, "2027-01-05", Some("2027-01-04")).is_err() && on(&test, "下雨", None).is_err());
}

#[test]
fn without_clean_inspections_it_says_that_it_ranks_by_counts() {
    let found = on(&workspace(false), "2027-01-04", None).unwrap();
    assert_eq!((found.ranked_by, rows(&found)), (RankedBy::Counts, vec![5, 3, 2, 4]));
    assert!(found.visits.iter().all(|visit| visit.chance.is_none()) && found.notes[0].contains("违章条数"));
    assert_eq!(found.visits[1].reasons[1], "甲木电力：违章 60 条");
}

#[test]
fn a_crew_that_has_lately_got_worse_comes_before_one_that_has_mended_its_ways() {
    let test = TestWorkspace::with_example_rules();
    let rows = iproduct!([("甲木电力", 2025), ("乙禾建设", 2026)], [2025, 2026], 0..60);
    test.import(rows.map(|((unit, bad_year), year, number)| {
        let violated = number % 5 < if year == bad_year { 4 } else { 1 };
        Row {
            violated: Some(violated),
            unit: Some(unit.into()),
            date: Some(jiff::civil::date(year, 1 + number / 5, 1 + number % 5)),
            ..row(RecordKind::Violation, if violated { "未戴安全帽" } else { "" })
        }
    }));
    let source = Source::new("plan.csv", PLAN.into()).unwrap();
    plans::keep_plan(&test.workspace, &admin(), &source, &Mapping::default(), None).unwrap();
    let found = on(&test, "2027-01-04", None).unwrap();
    let [worse, mended] = [2, 3].map(|row| found.visits.iter().find(|it| it.row == row).unwrap().chance.unwrap());
    assert!((0.55..0.8).contains(&worse) && (0.2..0.45).contains(&mended), "{worse} and {mended}");
}
