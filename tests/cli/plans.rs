//! Stored plans and their jobs, from the command line.

use serde_json::json;

use crate::harness::Tailboard;

const HEADER: &str = "作业内容,变电站,计划日期,作业风险等级\n";

#[test]
fn a_planned_job_keeps_its_level_from_the_plan_to_the_precedent() {
    let demo = Tailboard::demo();
    let store =
        |rows: &str| demo.json(&["grade", "--plan", &demo.file("周计划.csv", format!("{HEADER}{rows}")), "--store"]);
    let plan = store("10kV线路巡视,甲站,2020-01-06,IV\n10kV线路巡视,乙站,2020-01-06,IV\n");
    let job = plan["rows"][0]["job"].as_str().unwrap();
    let raised = demo.json(&["overrule", "set", "--job", job, "--level", "I", "--reason", "山洪预警"]);
    assert_eq!((&raised["state"], &raised["job"]["station"]), (&json!("in_force"), &json!("甲站")));

    let revised = store("10kV线路巡视,丙站,2020-01-07,IV\n10kV线路巡视,甲站,2020-01-06,IV\n");
    assert_eq!(
        (&revised["stored"]["id"], &revised["changes"]["dropped"][0]["station"]),
        (&plan["stored"]["id"], &json!("乙站"))
    );
    let severe = demo.json(&["plan", "show", "--at-least", "I"]);
    assert_eq!((&severe["rows"][0]["job"], &severe["too_mild"]), (&json!(job), &json!(1)));
    assert_eq!(demo.json(&["plan", "list"]).as_array().unwrap().len(), 2, "the demo's plan stays");

    let issued = demo.json(&["job", "brief", job, "--issue"]);
    assert_eq!([&issued["briefing"]["grade"]["level"], &demo.json(&["job", "show", job])["level"]], ["I"; 2]);
    let sheet = demo.text(&["brief", "--issued", &issued["id"].to_string(), "--void", "改期"]);
    assert!(["已作废", "改期", "甲站", "山洪预警"].iter().all(|words| sheet.contains(words)), "{sheet}");
    demo.json(&["job", "precedent", job]);
    assert_eq!(demo.json(&["grade", "10kV线路巡视"])["level"], "I");
    assert!(demo.error(&["grade", "--plan", &demo.file("空.csv", HEADER), "--store"]).contains("no job"));
}

#[test]
fn each_task_takes_its_own_correction() {
    let demo = Tailboard::demo();
    let grade = demo.json(&[
        "grade",
        "母差保护更换；主变检修",
        "--correct",
        "1:voltage=500kV",
        "--correct",
        "2:voltage=35,mode=停电",
    ]);
    assert_eq!([0, 1].map(|at| grade["tasks"][at]["kilovolts"].as_f64()), [Some(500.0), Some(35.0)]);
    assert!(demo.error(&["grade", "主变检修", "--correct", "2:voltage=35"]).contains("no task 2"));
}
