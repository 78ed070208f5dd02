use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tailboard_ingest::Mapping;
use tailboard_ingest::export::{Sheet, to_xlsx};
use tailboard_ontology::Scale;
use tailboard_reader::personal::is_personal_header;
use tailboard_text::date::DateOrder;
use tailboard_text::{Silent, Voltage};

use super::*;
use crate::records::RecordKind::{Accident, Job, Violation};
use crate::records::{History, Record};
use crate::testing::{TestWorkspace, admin, on_scale, reader};

fn mapped(pairs: &[&str]) -> ImportOptions {
    let scale = Some(["I", "II", "III"].map(String::from).into());
    ImportOptions {
        recipe: Recipe { mapping: Mapping::parse(pairs).unwrap(), scale, ..Recipe::default() },
        ..ImportOptions::default()
    }
}

fn import(test: &TestWorkspace, kind: RecordKind, csv: &str, options: &ImportOptions) -> Result<ImportReport> {
    import_records(&test.workspace, &admin(), kind, &[Source::new("a.csv", csv.into()).unwrap()], options, &Silent)
}

fn counts(report: Result<ImportReport>) -> [usize; 4] {
    let report = report.unwrap();
    [report.added, report.unchanged, report.updated, report.rejected.len()]
}

fn records(test: &TestWorkspace, kind: RecordKind) -> Vec<Record> {
    let reading = test.read();
    let records = reading.records(kind).into_iter().map(|record| reading.record(reading.text(record)).unwrap());
    records.sorted_by_key(|record| (record.date.clone(), record.text.clone())).collect()
}

#[test]
fn a_row_is_the_same_record_however_it_is_spelt_ordered_or_numbered() {
    let (test, options) = (TestWorkspace::empty(), mapped(&[]));
    let may = "序号,作业日期,电压等级,作业内容,作业风险等级\n1,2023-05-06,220kV,母差保护更换,III\n2,2023-05-06,220kV,母差保护更换,III\n";
    assert_eq!(counts(import(&test, Job, may, &options)), [2, 0, 0, 0]);
    for (date, voltage, level) in [
        ("2023年5月6日", "220KV", "Ⅲ"),
        ("20230506", "220千伏", "三级"),
        ("45052", "220", "3"),
        ("2023.5.6 0:00", "２２０ｋＶ", "Ⅲ级"),
    ] {
        let again = format!("作业风险等级;作业内容;电压等级;作业日期;序号\n{level}; 母差保护更换;{voltage};{date};9\n");
        assert_eq!(counts(import(&test, Job, &again, &options)), [0, 1, 0, 0], "{again}");
    }
    let cumulative = format!("{may}1,2023-06-01,10kV,带电接火,II\n");
    assert_eq!(counts(import(&test, Job, &cumulative, &options)), [1, 2, 0, 0]);
    let last = records(&test, Job).remove(2);
    assert_eq!((last.kilovolts, last.level.as_deref(), last.attributes), (Some(10.0), Some("II"), vec![]));
}

#[test]
fn a_new_factor_updates_the_records_and_adds_none() {
    let (test, mut options) = (TestWorkspace::empty(), mapped(&["violated=Violation"]));
    let ledger = "When,Violation,Area\n10/25/2010,1,UG\n10/01/2010,0,Aerial\n";
    assert_eq!(counts(import(&test, Violation, ledger, &options)), [2, 0, 0, 0]);
    options.recipe =
        options.recipe.overridden_by(Recipe { factors: vec!["area".into()], ..mapped(&["date=when"]).recipe });
    options.recipe.save(&test.workspace, &admin(), "月报").unwrap();
    assert_eq!(Recipe::load(&test.workspace, "月报").unwrap(), options.recipe);
    assert_eq!(counts(import(&test, Violation, ledger, &options)), [0, 0, 2, 0]);
    let first = records(&test, Violation).remove(0);
    assert_eq!((first.date.as_deref(), first.violated), (Some("2010-10-01"), Some(false)));
}

#[test]
fn only_an_id_lets_a_row_correct_its_record() {
    let (test, options) = (TestWorkspace::empty(), mapped(&["id=编号"]));
    assert_eq!(
        counts(import(&test, Violation, "编号,违章内容\nA1,未戴安全冒\nA1,重复\n,无号\n", &options)),
        [1, 0, 0, 2]
    );
    let corrected = "编号,违章内容\nA1,未戴安全帽\n";
    let preview = import(&test, Violation, corrected, &ImportOptions { dry_run: true, ..options.clone() }).unwrap();
    assert_eq!(
        (preview.id, &preview.overwritten[0].changes[..]),
        (None, &["text: 未戴安全冒 → 未戴安全帽".to_owned()][..])
    );
    assert_eq!(records(&test, Violation)[0].text, "未戴安全冒");
    assert_eq!(counts(import(&test, Violation, corrected, &options)), [0, 0, 1, 0]);

    for row in ["1,2023-05-06,甲局,无票", "1,2023-06-06,甲局,无监护", "1,2023-06-06,乙局,未验电"] {
        let ledger = format!("序号,违章时间,供电局,违章内容\n{row}\n");
        assert_eq!(counts(import(&test, Violation, &ledger, &mapped(&["id=序号"]))), [1, 0, 0, 0]);
    }
}

#[test]
fn bad_rows_are_rejected_and_gaps_are_kept_with_a_warning() {
    let test = TestWorkspace::empty();
    let report = import(
        &test,
        Job,
        "作业内容,作业风险等级,作业日期\n甲,II,2201-01-01\n乙,九级,\n,I,\n丙,,2023-05-06\n",
        &mapped(&[]),
    )
    .unwrap();
    assert_eq!((report.added, report.rejected.iter().map(|row| row.row).collect_vec()), (2, vec![3, 4]));
    assert!(report.warnings.iter().any(|warning| warning.contains("implausible; kept undated (row 2)")));
    assert_eq!(report.rejected_sheets()[0].rows[0][4], "九级".into());

    let report =
        import(&test, Violation, "违章内容,违章级别\n,A\n未发现违章,\n无票作业,a类\n", &ImportOptions::default())
            .unwrap();
    assert!(report.warnings[0].contains("no text"));
    let found = records(&test, Violation);
    assert_eq!(found.iter().map(|record| record.violated.unwrap()).collect_vec(), [true, true, false]);
    assert_eq!(found[0].attributes, found[1].attributes);
}

#[test]
fn what_is_ambiguous_stops_the_import_and_names_the_option() {
    let test = TestWorkspace::empty();
    let before = test.read().commit_id();
    for (csv, option) in [
        ("作业内容,日期\n甲,05/06/2023\n", "--dates"),
        ("作业内容,风险等级\n甲,II\n", "--scale"),
        ("甲,乙\n1,2\n", "--map text="),
    ] {
        let message = import(&test, Job, csv, &ImportOptions::default()).unwrap_err().to_string();
        assert!(message.contains(option), "{message}");
    }
    assert_eq!(test.read().commit_id(), before);
    assert!(matches!(
        import_records(&test.workspace, &reader(), Job, &[], &mapped(&[]), &Silent),
        Err(Error::Forbidden(_))
    ));
}

#[test]
fn personal_details_reach_only_the_restricted_graph() {
    let test = TestWorkspace::empty();
    let ledger = "工号,供电局,违章人员,工作负责人联系方式,违章内容,备注,是否违章\n\
        G1,杨林,路遥,13812345678,路遥未戴安全帽,工作负责人王建国在场,是\n无,杨林,全体人员,,未交底,,是\nG2,杨林,安宁,,安宁无票作业,,问安宁\n";
    let report = import(&test, Violation, ledger, &ImportOptions::default()).unwrap();
    let reading = test.read();
    let visible = reading
        .view
        .quads(None, None, None, None)
        .chain(reading.view.triples(None, None, None).map(|[s, p, o]| [s, p, o, o]));
    let visible = visible.map(|[_, _, object, _]| reading.text(object)).join(" ") + &format!("{report:?}");
    assert!(["路遥", "安宁", "王建国", "13812345678"].iter().all(|detail| !visible.contains(detail)));
    let found = records(&test, Violation);
    assert_eq!((found[0].text.as_str(), found[0].bureau.as_deref()), ("**未戴安全帽", Some("杨林")));
    let [named, unnamed] = [0, 1].map(|at| {
        History::load(&test.workspace.read(&admin()).unwrap(), &found[at].id).unwrap().row().unwrap().clone()
    });
    assert_eq!((named.personal["text"].as_str(), named.workers.len(), unnamed.workers.len()), ("路遥未戴安全帽", 1, 0));
}

#[test]
fn a_placeholder_is_no_violation_and_a_future_date_is_none() {
    let test = TestWorkspace::empty();
    let ledger = "检查日期,电压等级,违章内容\n2025-01-01,380,/\n2025-01-02,,-\n2025-01-03,,N/A\n2025-01-04,,暂无\n\
        2025-01-05,,现场作业规范\n2092-01-06,,未验电\n";
    let report = import(&test, Violation, ledger, &ImportOptions::default()).unwrap();
    assert!(report.warnings.iter().any(|warning| warning.contains("in the future; kept undated (row 7)")));
    let found = records(&test, Violation);
    assert_eq!(
        found.iter().map(|record| record.violated.unwrap()).collect_vec(),
        [true, false, false, false, false, false]
    );
    assert_eq!((found[0].date.as_deref(), found[1].kilovolts), (None, Some(0.4)));
}

#[test]
fn two_crews_that_are_called_after_people_stay_two() {
    let test = TestWorkspace::empty();
    let ledger = "供电局,施工单位,违章内容\n甲局,赵长贵施工队,甲\n甲局,孙立平施工队,乙\n甲局,赵长贵施工队,丙\n";
    import(&test, Violation, ledger, &ImportOptions::default()).unwrap();
    let units = records(&test, Violation).into_iter().map(|record| record.unit.unwrap()).unique().collect_vec();
    assert!(units.len() == 2 && units.iter().all(|unit| unit.starts_with("***施工队#")), "{units:?}");
}

#[test]
fn a_folder_loads_around_its_unreadable_files() {
    let test = TestWorkspace::empty();
    let folder = test.folder.path().join("reports");
    std::fs::create_dir(&folder).unwrap();
    let files = [
        ("a.md", "# 触电事故\n监护人李强未到场。"),
        ("b.pdf", "%PDF-"),
        ("~$c.docx", ""),
        ("d.txt", "事故经过\t直接原因\n登杆坠落。\t未系安全带。"),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
    let report = import_files(
        &test.workspace,
        &admin(),
        ImportKind::Records(Accident),
        Files::OnDisk(&[folder]),
        &ImportOptions::default(),
        &Silent,
    )
    .unwrap();
    assert!(matches!(&report.skipped[..], [only] if only.file.ends_with("b.pdf")));
    let found = records(&test, Accident);
    assert_eq!(found[0].text, "登杆坠落。\n直接原因\n未系安全带。");
    assert_eq!((found[1].text.as_str(), found[1].title.as_deref()), ("触电事故\n监护人**未到场。", Some("触电事故")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn no_header_level_or_voltage_panics(cell in r"([0-9０-９.ⅢIV三十级千伏kK/（）-]|及以下|\PC){0,14}") {
        let scale = Scale::stated(&["I", "II", "III"]).unwrap();
        prop_assert!(scale.read_cell(&cell).is_none_or(|level| level.rank < 3));
        prop_assert!(Voltage::from_cell(&cell).is_none_or(|voltage| voltage.kilovolts().is_finite()));
        prop_assert_eq!(is_personal_header(&cell), is_personal_header(&format!(" {cell} ")));
    }
}

/// A small table of each kind, with the levels that it needs.
const TABLES: [(ImportKind, &str); 14] = {
    use ImportKind::{Knowledge, Records};
    use KnowledgeKind::*;
    [
        (Records(Violation), "检查日期,供电局,违章描述\n2025-03-01,甲局,未戴安全帽\n2025-03-02,乙局,未验电"),
        (Records(Job), "作业内容,风险等级\n主变检修,II\n线路巡视,III"),
        (Records(Accident), "事故日期,事故经过\n2024-07-09,作业人员未验电即装设接地线而触电"),
        (Knowledge(Rules), "作业内容,电压等级,风险等级\n主变检修,110kV,II\n线路巡视,,III"),
        (Knowledge(Duties), "风险等级,管控要求\nII,分管领导到岗"),
        (Knowledge(Catalogue), "违章代码,违章内容,违章性质,记分\nY1,未验电,严重违章,6"),
        (Knowledge(Procedures), "作业内容,控制措施\n主变检修,验电后装设接地线"),
        (Knowledge(Links), "变电站,设备,关系,关联设备\n甲站,主变保护屏,跳闸,101断路器"),
        (Knowledge(Distances), "适用情形,电压等级,安全距离\n设备不停电,35kV,1.5"),
        (Knowledge(Terms), "术语,上位词,同义词\n巡线无人车,断路器,巡线小车"),
        (Knowledge(Taxonomy), "代码,致因\nX9,外部因素"),
        (Knowledge(Units), "单位,别名,上级单位\n甲局,甲供电局,省公司"),
        (Knowledge(Totals), "供电局,月份,检查次数\n甲局,2025-03,9"),
        (Knowledge(Roster), "工号,出生年份\nG1,1990"),
    ]
};

/// A table as Excel saves it, as 中文 Windows does under a title, and as Unicode text.
fn resaved(table: &str) -> [(&'static str, Vec<u8>); 3] {
    let mut rows = table.lines().map(|line| line.split(','));
    let mut sheet = Sheet::new("表", rows.next().unwrap());
    rows.for_each(|row| sheet.push(row));
    let titled = format!("\u{feff}某公司汇总表\r\n\r\n{}\r\n;;\r\n", table.replace(',', " ;").replace('\n', "\r\n"));
    let unicode = format!("\u{feff}{}", table.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    [("a.xlsx", to_xlsx(&[sheet]).unwrap()), ("a.csv", titled.into()), ("a.tsv", unicode)]
}

#[test]
fn a_resaved_copy_of_any_kind_of_table_brings_nothing_new() {
    let test = TestWorkspace::empty();
    for (kind, table) in TABLES {
        let has_levels = matches!(kind, ImportKind::Records(Job) | ImportKind::Knowledge(KnowledgeKind::Rules));
        let options = if has_levels { on_scale(&["I", "II", "III"], false) } else { ImportOptions::default() };
        let load = |name, bytes, dry_run| {
            let (file, options) = ([Source::new(name, bytes).unwrap()], ImportOptions { dry_run, ..options.clone() });
            counts(import_files(&test.workspace, &admin(), kind, Files::Given(&file), &options, &Silent))
        };
        let rows = table.lines().count() - 1;
        assert_eq!(load("a.csv", table.into(), false), [rows, 0, 0, 0], "{kind:?}");
        for (name, bytes) in resaved(table) {
            assert_eq!(load(name, bytes, true), [0, rows, 0, 0], "{kind:?} as {name}");
        }
    }
}

#[test]
fn a_header_that_the_ontology_gains_needs_no_mapping() {
    let test = TestWorkspace::empty();
    let load = || import(&test, Violation, "检查日期,查见情形\n2025-03-01,未戴安全帽\n", &ImportOptions::default());
    assert!(load().is_err());
    let file = test.workspace.folder().join("ontology/columns.ttl");
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("\"违章事实\"", "\"查见情形\"")).unwrap();
    crate::ontology::apply(&test.workspace, &admin()).unwrap();
    assert_eq!(counts(load()), [1, 0, 0, 0]);
}

#[test]
fn the_order_of_dates_can_be_given_for_totals_too() {
    let (test, table) = (TestWorkspace::empty(), "供电局,日期,检查次数\n甲局,01/03/2025,9\n");
    let mut options = ImportOptions::default();
    assert!(test.load(KnowledgeKind::Totals, "a.csv", table, &options).unwrap_err().to_string().contains("--dates"));
    options.recipe.mapping.dates = Some(DateOrder::DayFirst);
    test.load(KnowledgeKind::Totals, "a.csv", table, &options).unwrap();
    let reading = test.read();
    assert_eq!(
        reading.pairs(tailboard_ontology::ns::tb::MONTH).iter().map(|&(_, month)| reading.text(month)).join(" "),
        "2025-03"
    );
}

#[test]
fn a_document_that_cannot_be_read_stops_a_replacement() {
    let test = TestWorkspace::empty();
    let files = [("a.txt", "第一条 作业前应验电。"), ("b.pdf", "%PDF-1.4 cut short")]
        .map(|(name, text)| Source::new(name, text.into()).unwrap());
    let load = |replace| {
        let options = ImportOptions { replace, ..ImportOptions::default() };
        import_knowledge(&test.workspace, &admin(), KnowledgeKind::Regulations, &files, &options)
    };
    let report = load(false).unwrap();
    assert_eq!((report.added, report.skipped.len()), (1, 1));
    assert!(load(true).unwrap_err().to_string().contains("b.pdf"));
}
