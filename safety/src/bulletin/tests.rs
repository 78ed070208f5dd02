use jiff::civil::date;
use tailboard_ingest::Source;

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
    assert!(found.to_docx().unwrap().starts_with(b"PK"));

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
