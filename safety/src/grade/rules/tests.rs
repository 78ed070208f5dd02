//! Reading grading tables, and their life in a workspace.

use itertools::Itertools;
use tailboard_import::{NewWord, RowChange};
use tailboard_ingest::export::{to_csv, to_xlsx};
use tailboard_ontology::Scale;
use tailboard_text::{Language, Silent};

use super::*;
use crate::Result;
use crate::batch::Batch;
use crate::grade::{JobRequest, grade};
use crate::import::{ImportOptions, ImportReport, KnowledgeKind};
use crate::records::RecordKind;
use crate::testing::{TestWorkspace, admin, on_scale, row};
use crate::undo::undo;

fn options(replace: bool) -> ImportOptions {
    on_scale(&["I", "II", "III", "IV", "V"], replace)
}

fn load(test: &TestWorkspace, table: impl Into<Vec<u8>>, options: &ImportOptions) -> Result<ImportReport> {
    test.load(KnowledgeKind::Rules, "table.csv", table, options)
}

/// Each rule in force, with its level.
fn listed(test: &TestWorkspace) -> Vec<String> {
    rules(&test.read()).unwrap().iter().map(|entry| format!("{} → {}", entry.read_as, entry.rule.level)).collect()
}

fn level(test: &TestWorkspace, text: &str) -> Option<String> {
    grade(&test.read(), &JobRequest { text: text.into(), ..JobRequest::default() }, &Silent).unwrap().level
}

fn read_as(table: &str) -> Vec<String> {
    let test = TestWorkspace::empty();
    assert_eq!(load(&test, table, &options(false)).unwrap().rejected, []);
    listed(&test)
}

const LAID_OUT: &str = "某公司作业风险库,,,,,,,
序号,板块,作业项目,工序,电压等级,主要风险,风险等级,备注
一、生产部分,,,,,,,
1,线路,杆塔检修,紧固螺栓,除500kV外,高处坠落,IV,不含换塔材
2,,,清理鸟窝,同上,落物,IV,
3,,通道维护,砍青扫障,,倒树,III,
4,变电,其他经认定的事项,,,,V,
注：1.夜间作业提高一级。,,,,,,,
2.本表每年修订。,,,,,,,
";

#[test]
fn a_row_is_stored_whole_under_its_headings() {
    let test = TestWorkspace::empty();
    let report = load(&test, LAID_OUT, &options(false)).unwrap();
    assert_eq!(
        listed(&test),
        [
            "一、生产部分 › 线路 › 杆塔检修 › 紧固螺栓 | 330kV及以下；750kV及以上 | 不含换塔材 → IV",
            "一、生产部分 › 线路 › 杆塔检修 › 清理鸟窝 | 330kV及以下；750kV及以上 → IV",
            "一、生产部分 › 线路 › 通道维护 › 砍青扫障 → III",
            "一、生产部分 › 变电 › 其他经认定的事项 › 其他经认定的事项 → V",
        ]
    );
    assert_eq!(report.notes, ["注：1.夜间作业提高一级。", "2.本表每年修订。"]);
    let reading = test.read();
    assert_eq!(reading.ontology.table_notes.len(), 2);
    let first = reading.ontology.rules.iter().find(|rule| rule.row == Some(4)).unwrap();
    assert_eq!(first.other_cells, [("主要风险".to_owned(), "高处坠落".to_owned())]);
}

#[test]
fn the_wording_is_found_whatever_its_column_is_called() {
    let rows = "检修,换锁,III\n检修,刷漆,IV\n检修,补胶,IV\n";
    for headers in ["作业项目,作业内容", "作业内容,工序", "专业,风险作业", "作业类型,工作任务", "作业项目,典型情形"]
    {
        assert_eq!(read_as(&format!("{headers},风险等级\n{rows}"))[0], "检修 › 换锁 → III", "{headers}");
    }
    assert_eq!(
        read_as("设备,作业行为,作业方式,例外,等级\n断路器,更换,停电,10kV,III\n"),
        ["断路器 更换 | 停电 | 不含10kV → III"]
    );
}

#[test]
fn a_row_is_rejected_only_for_its_level_its_voltage_or_having_no_wording() {
    let table = "作业内容,电压等级,作业方式,风险等级\n彩虹作业,,轮班,III\n巡视,很高,,V\n,10kV,,V\n换锁,,,VI\n彩虹作业,,轮班,II\n刷漆,,,\n";
    let test = TestWorkspace::empty();
    let report = load(&test, table, &options(false)).unwrap();
    assert_eq!(report.rejected.iter().map(|row| row.row).collect_vec(), [3, 4, 5, 7]);
    assert_eq!(listed(&test), ["彩虹作业 | 轮班 → III", "彩虹作业 | 轮班 → II"]);
    assert!(report.warnings.iter().any(|warning| warning.contains("row 6") && warning.contains("row 2")));
    assert!(crate::ontology::check(&test.read()).unwrap().ok);
    assert_eq!(load(&test, "专业,作业内容,风险等级\n变电,,V\n", &options(false)).unwrap().rejected.len(), 1);
}

#[test]
fn a_note_gives_part_of_its_row_a_rule_of_its_own() {
    let table = "作业内容,电压等级,风险等级,备注
保护装置定检,,IV,涉及母差保护的为三级
线路巡视,110kV及以上,V,500kV及以上为四级
线路保护更换（不停电时提高一级）,,IV,
电缆敷设,,IV,其中顶管段按Ⅱ级管控
台区检查,,V,为一级负荷供电的先报备
";
    let further = read_as(table).into_iter().map(|line| line.replace(" | ", " ")).collect_vec();
    assert_eq!(further.len(), 9, "{further:#?}");
    assert_eq!(
        [&further[1], &further[3], &further[5], &further[7]],
        [
            "母差保护定检 涉及母差保护的为三级 → III",
            "线路巡视 500kV及以上 500kV及以上为四级 → IV",
            "线路保护更换 不停电 → III",
            "电缆敷设（顶管段） 其中顶管段按Ⅱ级管控 → II"
        ]
    );
}

const FIRST: &str = "编号,作业内容,风险等级\nA1,母线保护更换,II\nA2,线路巡视,V\nA3,电缆敷设,IV\n";
const REVISED: &str = "编号,作业内容,风险等级\nA1,母线保护更换,III\nA2,线路巡视,V\nA4,接地网开挖,IV\n";

#[test]
fn a_replacement_is_previewed_and_undoing_it_brings_the_earlier_table_back() {
    let test = TestWorkspace::empty();
    load(&test, FIRST, &options(false)).unwrap();
    let first = listed(&test);
    assert!(load(&test, REVISED, &options(false)).unwrap_err().to_string().contains("--replace"));

    let preview = load(&test, REVISED, &ImportOptions { dry_run: true, ..options(true) }).unwrap();
    let changes = preview.read.iter().map(|row| row.change).collect_vec();
    assert_eq!(changes, [RowChange::Changed, RowChange::Unchanged, RowChange::New]);
    assert_eq!(preview.read[0].was.as_deref(), Some("母线保护更换 → II"));
    assert_eq!(preview.removed, ["电缆敷设 → IV"]);
    assert_eq!(listed(&test), first);

    let before = test.read().commit_id();
    assert_eq!(load(&test, REVISED, &options(true)).unwrap().replaced, [1]);
    assert_eq!(test.read().commit_id(), before + 1);
    assert_eq!(listed(&test), ["母线保护更换 → III", "线路巡视 → V", "接地网开挖 → IV"]);
    assert!(undo(&test.workspace, &admin(), 1).is_err());
    assert_eq!(undo(&test.workspace, &admin(), 2).unwrap().reinstated, [1]);
    assert_eq!(listed(&test), first);
    undo(&test.workspace, &admin(), 1).unwrap();
    assert!(listed(&test).is_empty());
}

#[test]
fn a_replacement_with_a_mistyped_level_is_refused() {
    let test = TestWorkspace::empty();
    load(&test, FIRST, &options(false)).unwrap();
    let first = listed(&test);
    let error = load(&test, FIRST.replace("II", "Il"), &options(true)).unwrap_err().to_string();
    assert!(error.contains("row 2: Il is not one of the levels"), "{error}");
    assert_eq!(listed(&test), first);
}

#[test]
fn nothing_on_another_scale_puts_the_rules_out_of_force() {
    for test in [TestWorkspace::with_example_rules(), TestWorkspace::empty()] {
        if listed(&test).is_empty() {
            load(&test, FIRST, &options(false)).unwrap();
            let other = on_scale(&["高", "低"], false);
            assert!(load(&test, "作业内容,等级\n换锁,低\n", &other).unwrap_err().to_string().contains("--replace"));
        }
        let (before, scale) = (listed(&test), Scale::stated(&["高", "中", "低"]).unwrap());
        assert!(test.read().scale_warning(&scale).unwrap().is_some());
        let jobs = Batch { what: "jobs".into(), scale: Some(scale), ..Batch::default() };
        jobs.store_records(&test.workspace, &admin(), crate::analyse::text_reader(false), &Silent).unwrap();
        assert_eq!(listed(&test), before);
    }
}

#[test]
fn a_downloaded_table_loads_again_unchanged_with_its_examples_marked() {
    let test = TestWorkspace::with_example_rules();
    load(&test, LAID_OUT, &options(false)).unwrap();
    load(&test, "作业内容,风险等级,备注\n彩虹柜更换,IV,不停电时提高一级\n", &options(false)).unwrap();
    let entries = rules(&test.read()).unwrap();
    for language in [Language::Chinese, Language::English] {
        let sheet = rules_sheet(&test.read().in_language(language)).unwrap();
        let report = load(&test, to_xlsx(&[sheet]).unwrap(), &options(true)).unwrap();
        let changed = report.read.iter().filter(|row| row.change != RowChange::Unchanged).collect_vec();
        assert_eq!((changed, &report.removed, report.notes.len()), (vec![], &vec![], 2));
        assert_eq!(rules(&test.read()).unwrap(), entries);
    }

    let other = TestWorkspace::empty();
    load(&other, to_csv(&rules_sheet(&test.read()).unwrap()), &options(false)).unwrap();
    let marked = |entries: Vec<RuleEntry>| {
        entries.into_iter().map(|entry| (entry.rule.code, entry.read_as, entry.rule.example)).sorted().collect_vec()
    };
    assert_eq!(marked(rules(&other.read()).unwrap()), marked(entries));
}

#[test]
fn an_example_that_is_lowered_in_the_download_becomes_the_user_s_own_rule() {
    let test = TestWorkspace::with_example_rules();
    let (entries, job) = (rules(&test.read()).unwrap(), "220kV母差保护更换");
    assert_eq!(level(&test, job).as_deref(), Some("II"));
    let mut sheet = rules_sheet(&test.read()).unwrap();
    let row = entries.iter().position(|entry| entry.rule.code == "R017").unwrap();
    let column = sheet.columns.iter().position(|header| header == "作业风险等级").unwrap();
    sheet.rows[row][column] = "IV".into();
    let report = load(&test, to_csv(&sheet), &options(false)).unwrap();
    assert_eq!((report.added, report.updated), (0, 1));
    let after = rules(&test.read()).unwrap();
    let lowered = after.iter().filter(|entry| entry.rule.code == "R017");
    assert_eq!(lowered.map(|entry| (entry.rule.level.as_str(), entry.rule.example)).collect_vec(), [("IV", false)]);
    assert_eq!((after.len(), level(&test, job).as_deref()), (entries.len(), Some("IV")));
}

#[test]
fn a_preview_lists_the_jobs_that_move_the_rows_that_misgrade_and_the_new_words() {
    let test = TestWorkspace::empty();
    load(&test, FIRST, &options(false)).unwrap();
    test.import(["接地网开挖", "母差保护更换", "10kV线路巡视"].map(|text| row(RecordKind::Job, text)));
    let table = format!("{REVISED}A5,线路巡视,V\nA6,螭吻更换,III\nA7,螭吻更换,IV\n");
    let preview = load(&test, table, &ImportOptions { dry_run: true, ..options(true) }).unwrap();
    let moves = preview.diff.jobs.iter().map(|job| (job.text.as_str(), job.after.as_deref(), job.milder)).collect_vec();
    assert_eq!(moves, [("母差保护更换", Some("III"), true), ("接地网开挖", Some("IV"), false)]);
    let misgraded = preview.misgraded.iter().map(|row| (row.row, row.graded.as_deref())).collect_vec();
    assert_eq!(misgraded, [(7, Some("III"))]);
    assert_eq!(preview.new_words, [NewWord { word: "螭吻".into(), rows: 2 }]);
    assert_eq!(level(&test, "母差保护更换").as_deref(), Some("II"));
}
