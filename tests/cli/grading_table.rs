//! Importing a grading table and procedures.

use serde_json::{Value, json};

use crate::grading::texts;
use crate::harness::Tailboard;

const TABLE: &str = "二次作业风险分级表,,,,
序号,电压等级,高风险作业内容,风险等级,备注
1,220kV,一次设备区：端子箱更换、二次电缆敷设及接线；控制屏更换、开关传动试验,III,
2,35kV及以下,变压器保护装置改造,四级,
3,220kV及以上,母线保护、失灵保护更换或改造,Ⅱ,
4,110(66),保护装置定检（母差保护除外）,V,不停电时提高一级
5,110~220kV,\"1.线路保护更换\n2.备自投装置改造\",III,不含光差保护
6,220kV,其他经领导认定的事项,III,
8,很高,线路巡视,V,
9,10kV,配电线路检修,IV,停电作业
";

fn with_table() -> (Tailboard, Value) {
    let tailboard = Tailboard::initialised();
    let report = tailboard.json(&["import", "rules", &tailboard.file("table.csv", TABLE), "--scale", "I,II,III,IV,V"]);
    (tailboard, report)
}

fn levels(tailboard: &Tailboard, jobs: &[&str]) -> Vec<String> {
    let plan = tailboard.file("plan.csv", format!("作业内容,等级\n{},\n", jobs.join(",\n")));
    let mut rows = tailboard.json(&["grade", "--plan", &plan])["rows"].take();
    rows.as_array_mut().unwrap().sort_by_key(|row| row["row"].as_u64());
    texts(&rows, "/level")
}

#[test]
fn rows_are_read_as_people_write_them_and_survive_an_export() {
    let (tailboard, report) = with_table();
    assert_eq!((&report["added"], texts(&report["rejected"], "/row")), (&json!(7), vec!["9".to_owned()]));
    let cases = [
        ("更换220千伏端子箱", "III"),
        ("220kV断路器整组传动", "III"),
        ("10kV站用变保护技改", "IV"),
        ("500kV母差保护改造", "II"),
        ("110kV线路保护停电校验", "V"),
        ("66kV线路保护校验，无需停电", "IV"),
        ("110kV母差保护定检", "null"),
        ("220kV光差保护更换", "null"),
        ("10kV配电线路带电检修", "null"),
        ("10kV线路巡视", "null"),
    ];
    let (jobs, wanted) = (cases.map(|case| case.0), cases.map(|case| case.1));
    assert_eq!(levels(&tailboard, &jobs), wanted);
    assert_eq!(tailboard.json(&["import", "rules", &tailboard.file("again.csv", TABLE)])["added"], 0);

    let (exported, other) = (tailboard.file("rules.xlsx", ""), Tailboard::initialised());
    tailboard.json(&["rules", "--out", &exported]);
    assert!(other.error(&["import", "rules", &exported]).contains("--scale"));
    other.json(&["import", "rules", &exported, "--scale", "I,II,III,IV,V"]);
    assert_eq!(levels(&other, &jobs), wanted);
}

#[test]
fn dittos_bracketed_voltages_and_notes_that_raise_a_part_are_read() {
    let table = "电压等级,作业内容,风险等级,备注
110kV及以下,保护装置定检,IV,涉及母差保护的为三级
同上,线路保护更换,IV,不停电时提级管控
10（20）kV,带电接引流线,III,
,110（66）kV断路器停电更换，避雷器更换,IV,
,深度3m（含）至5m的基坑开挖,III,
,线路巡视,V,220kV及以上为四级
,电缆敷设,IV,涉及母差保护的为二级
";
    let tailboard = Tailboard::initialised();
    let report = tailboard.json(&["import", "rules", &tailboard.file("table.csv", table), "--scale", "I,II,III,IV,V"]);
    assert_eq!(report["rejected"], json!([]));
    let cases = [
        ("110kV母差保护校验", "III"),
        ("110kV线路保护校验", "IV"),
        ("35kV线路保护更换，线路不停电", "III"),
        ("20kV带电接火", "III"),
        ("66kV避雷器停电更换", "IV"),
        ("66kV避雷器带电更换", "null"),
        ("500kV断路器停电更换", "null"),
        ("开挖4米深基坑", "III"),
        ("500kV线路巡视", "IV"),
        ("10kV线路巡视", "V"),
    ];
    assert_eq!(levels(&tailboard, &cases.map(|case| case.0)), cases.map(|case| case.1));
}

#[test]
fn a_revised_table_must_replace_the_old_one() {
    let (tailboard, _) = with_table();
    let revised = tailboard.file("revised.csv", "电压等级,作业内容,风险等级\n35及以下,变压器保护装置改造,III\n");
    assert!(tailboard.error(&["import", "rules", &revised]).contains("revised.csv, row 2"));
    assert_eq!(levels(&tailboard, &["35kV主变保护改造"]), ["IV"]);
    assert_eq!(tailboard.json(&["import", "rules", &revised, "--replace"])["replaced"], json!([1]));
    assert_eq!(levels(&tailboard, &["35kV主变保护改造", "500kV母差保护改造"]), ["III", "null"]);
    assert!(tailboard.text(&["undo", "2"]).contains("Import 1, which it had replaced, is in force again"));
    assert_eq!(levels(&tailboard, &["35kV主变保护改造", "500kV母差保护改造"]), ["IV", "II"]);
}

#[test]
fn control_measures_are_quoted_for_their_own_work_only() {
    let tailboard = Tailboard::initialised();
    let table = tailboard
        .file("measures.csv", "作业内容,控制措施\n母线保护更换,先断开跳闸回路。\n10kV带电作业,实测风速和湿度。\n");
    let document =
        tailboard.file("规程.txt", "一、母差保护更换\n控制措施：\n1. 拆一根包一根。\n二、其他\n1. 保持现场整洁。\n");
    let report = tailboard.json(&["import", "procedures", &table, &document]);
    assert_eq!((&report["added"], texts(&report["rejected"], "/row")), (&json!(3), vec!["5".to_owned()]));
    let briefing = tailboard.text(&["brief", "220kV母差保护更换"]);
    assert!(
        briefing.contains("先断开跳闸回路。") && briefing.contains("拆一根包一根。") && !briefing.contains("实测风速")
    );
}

#[test]
fn tickets_and_procedures_give_links_within_their_station() {
    let tailboard = Tailboard::initialised();
    let jobs = "日期,变电站,作业内容\n2026-03-02,220kV松风变,1号主变保护传动，差动保护动作跳开201、101断路器\n\
                2026-04-02,220kV星湾变,1号主变差动保护动作跳开2201断路器后检查\n";
    tailboard.json(&["import", "jobs", &tailboard.file("jobs.csv", jobs), "--no-models"]);
    let measures = "作业内容,控制措施\n主变保护定检,主变后备保护联跳母联断路器，应先退出压板。\n";
    let rules = "一、主变保护更换\n1号主变差动保护动作跳开901断路器，并闭锁10kV备自投。\n";
    tailboard.json(&[
        "import",
        "procedures",
        &tailboard.file("measures.csv", measures),
        &tailboard.file("松风变运行规程.txt", rules),
    ]);

    assert_eq!(tailboard.json(&["links", "1号主变保护屏"])["stations"], json!(["220kV星湾变", "220kV松风变"]));
    let links = tailboard.json(&["links", "松风变1号主变保护屏"])["links"].take();
    assert_eq!(texts(&links, "/to"), ["901断路器", "10kV备自投", "201断路器", "101断路器", "母联断路器"]);
    let sources = texts(&links, "/source");
    assert!(
        sources[2].starts_with("2026-03-02 “1号主变保护传动") && sources[4].ends_with("（未注明变电站）"),
        "{sources:?}"
    );
    assert_eq!(texts(&tailboard.json(&["links", "星湾变2201断路器"])["links"], "/from")[0], "1号主变差动保护");
    assert_eq!(texts(&tailboard.json(&["links", "星湾变2号主变保护屏"])["links"], "/to"), ["母联断路器"]);
}
