use jiff::civil::date;
use tailboard_ingest::{Source, read_document};

use super::*;
use crate::import::{ImportOptions, KnowledgeKind, import_knowledge};
use crate::records::{RecordKind, Row};
use crate::testing::{TestWorkspace, admin, row};

fn section(bulletin: &Bulletin, topic: Topic) -> &Section {
    bulletin.sections.iter().find(|section| section.topic == topic).unwrap()
}

#[test]
fn a_month_is_counted_described_and_written_for_word() {
    let test = TestWorkspace::with_ledger();
    let settings = test.workspace.folder().join("tailboard.toml");
    std::fs::write(&settings, "[profiles]\ncontractor_points = 18\nbureau_points = 20").unwrap();
    let (folder, options) = (test.workspace.folder().to_owned(), test.workspace.options().clone());
    drop(test.workspace);
    let reading = crate::open(&folder, options).unwrap().read(&admin()).unwrap();

    let found = bulletin(&reading, None, None).unwrap();
    assert_eq!(
        (found.month.as_str(), found.violations, found.month_before, found.year_before),
        ("2026-12", 3, Some(2), Some(1))
    );
    assert_eq!((found.serious, found.points, found.open), (Some(1), Some(10.0), Some(5)));
    assert_eq!(
        section(&found, Topic::Serious).rows[1],
        ["2026-12-30", "松风供电局", "乙禾建设有限公司", "无票作业", "Ⅱ类严重违章"]
    );
    assert_eq!(section(&found, Topic::Bureaus).rows[1], ["松风供电局", "2", "1", "9", "5", "24"]);
    let outlook = section(&found, Topic::Outlook).paragraphs.concat();
    assert!(outlook.contains("松风供电局、乙禾建设有限公司、甲木电力工程有限公司"), "{outlook}");
    let written = read_document(&Source::new("通报.docx", found.to_docx().unwrap()).unwrap()).unwrap();
    let places = ["一、总体情况", "清单见附件", "九、下月重点", "签发", "附件：", "工作负责人不在现场"]
        .map(|it| written.find(it));
    assert!(places[0].is_some() && places.is_sorted(), "{written}");

    let november = bulletin(&reading, Some("2026-11"), None).unwrap();
    assert_eq!((november.year_before, november.open, november.overdue), (None, Some(2), Some(2)));
    assert_eq!(section(&november, Topic::Overdue).rows.len(), 3);
    for month in ["2027-01", "2025-11", "2026-13", "十二月"] {
        assert!(bulletin(&reading, Some(month), None).unwrap_err().to_string().contains(month));
    }
}

#[test]
fn a_citys_bulletin_has_the_accidents_of_its_counties_and_aliases() {
    let test = TestWorkspace::with_ledger();
    let units = "单位,别名,上级单位\n松风供电局,松风局,\n梅岭供电局,,松风供电局\n";
    let source = Source::new("units.csv", units.as_bytes().to_vec()).unwrap();
    import_knowledge(&test.workspace, &admin(), KnowledgeKind::Units, &[source], &ImportOptions::default()).unwrap();
    test.import(["松风供电局", "松风局", "梅岭供电局", "竹溪供电局"].map(|bureau| Row {
        bureau: Some(bureau.into()),
        date: Some(date(2026, 11, 9)),
        ..row(RecordKind::Accident, "登杆时坠落")
    }));
    let found = bulletin(&test.read(), Some("2026-11"), Some("松风局")).unwrap();
    assert_eq!((found.violations, found.serious, found.accidents.len()), (2, Some(1), 3));
}

#[test]
fn the_gravest_violations_come_first_and_a_month_that_is_not_over_says_so() {
    let test = TestWorkspace::empty();
    let today = test.workspace.today();
    let classes = [
        ("Ⅲ类严重违章", "起重无人指挥"),
        ("一般违章", "未戴安全帽"),
        ("Ⅰ类严重违章", "未验电"),
        ("Ⅱ类严重违章", "酒后作业"),
    ];
    test.import(classes.map(|(class, text)| Row {
        date: Some(today),
        attributes: [("severity".into(), class.into())].into(),
        ..row(RecordKind::Violation, text)
    }));
    let found = bulletin(&test.read(), None, None).unwrap();
    let listed = section(&found, Topic::Serious).rows[1..].iter().map(|row| row[1].as_str()).collect_vec();
    assert_eq!(listed, ["未验电", "酒后作业", "起重无人指挥"]);
    assert!(section(&found, Topic::Overview).paragraphs[0].contains("本月尚未结束"));
}
