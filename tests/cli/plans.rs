//! Stored plans and their jobs, from the command line.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::harness::Tailboard;
use crate::plan_model::{self, Interface, LEVELS, Review};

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

fn text_of(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

impl Tailboard {
    /// The result of a command that this system user runs, or none if it is refused.
    fn as_user(&self, user: &str, args: &[&str]) -> Option<Value> {
        let output = self.command(&[&["--json"], args].concat()).env("USER", user).output().unwrap();
        output.status.success().then(|| serde_json::from_slice(&output.stdout).unwrap())
    }
}

impl Interface for Tailboard {
    fn import_rules(&self, table: &str) {
        self.json(&["import", "rules", &self.file("rules.csv", table), "--replace", "--scale", &LEVELS.join(",")]);
    }

    fn upload(&self, plan: &str, revises: Option<u64>) -> (u64, Vec<String>) {
        let how = revises.map_or("--store".to_owned(), |id| format!("--revise={id}"));
        let stored = self.json(&["grade", "--plan", &self.file("plan.csv", plan), &how]);
        let mut rows = stored["rows"].as_array().unwrap().clone();
        rows.sort_by_key(|row| row["row"].as_u64());
        (stored["stored"]["id"].as_u64().unwrap(), rows.iter().map(|row| text_of(&row["job"])).collect())
    }

    fn overrule(&self, account: &str, job: &str, level: &str, reason: &str) -> u64 {
        let made = self.as_user(account, &["overrule", "set", "--job", job, "--level", level, "--reason", reason]);
        made.unwrap()["id"].as_u64().unwrap()
    }

    fn review(&self, account: &str, overruling: u64, review: Review) -> bool {
        let verb = format!("{review:?}").to_lowercase();
        self.as_user(account, &["overrule", &verb, &overruling.to_string()]).is_some()
    }

    fn levels(&self, plan: u64) -> BTreeMap<String, String> {
        let plan = self.json(&["plan", "show", &plan.to_string()]);
        plan["rows"].as_array().unwrap().iter().map(|row| (text_of(&row["job"]), text_of(&row["level"]))).collect()
    }

    fn awaiting(&self) -> Vec<u64> {
        let listed = self.json(&["overrule", "list", "--pending"]);
        listed.as_array().unwrap().iter().map(|held| held["id"].as_u64().unwrap()).collect()
    }

    fn shown(&self, _plan: u64, job: &str, _station: &str) -> Vec<String> {
        let briefing = self.json(&["job", "brief", job]);
        vec![text_of(&self.json(&["job", "show", job])["level"]), text_of(&briefing["grade"]["level"])]
    }
}

#[test]
fn the_command_line_shows_the_level_of_a_plain_model() {
    plan_model::run(&Tailboard::initialised(), "command line", 32, 4);
}
