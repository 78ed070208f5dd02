//! The dispatcher's questions about a grade, on the demo and on small histories.

use serde_json::{Value, json};

use crate::harness::Tailboard;

#[test]
fn a_grade_names_its_rule_its_tasks_and_what_is_missing() {
    let demo = Tailboard::demo();
    let grade = demo.json(&["grade", "110kV 2号主变保护定检"]);
    assert_eq!(
        (&grade["level"], &grade["missing"], &grade["provisional"]),
        (&json!("III"), &json!(["mode"]), &json!(true))
    );
    assert_eq!((&grade["rule"]["example"], grade["rule"]["version"].as_str().map(str::len)), (&json!(true), Some(8)));
    assert_eq!(texts(&grade["by_mode"], "/rule/level"), ["IV", "III"]);
    let precedents = grade["precedents"].as_array().unwrap();
    assert!(precedents.iter().all(|one| one["text_similarity"].is_number() && one["structure_similarity"].is_number()));
    assert_eq!(precedents.iter().filter(|one| one["most_severe"] == true).count(), 1);
    assert_eq!(demo.json(&["grade", "110kV 2号主变保护定检", "--mode", "停电"])["floor"], "IV");

    let ticket = demo.json(&["grade", "1、10kV线路巡视；2、220kV母差保护更换；3、量子纠缠器更换"]);
    assert_eq!((&ticket["level"], &ticket["at_least"]), (&Value::Null, &json!("II")));
    assert_eq!(
        (&ticket["abstention"]["kind"], &ticket["abstention"]["tasks"]),
        (&json!("not_understood"), &json!([2]))
    );
    // The demo has a graver precedent, but that one crosses a railway.
    assert_eq!(demo.json(&["grade", "35kV竹溪线导线放紧线"])["level"], "III");
    assert_eq!(demo.json(&["grade", "保护消缺"])["missing"], json!(["voltage", "equipment"]));
    let small_talk = demo.json(&["grade", "今天天气很好"]);
    assert_eq!((&small_talk["at_least"], &small_talk["precedents"]), (&Value::Null, &json!([])));
    assert!(demo.error(&["grade", "保护消缺", "--voltage", "很高"]).contains("not a voltage"));
}

#[test]
fn with_precedents_too_more_tasks_are_never_milder_and_spellings_grade_alike() {
    let demo = Tailboard::demo();
    let jobs = [
        "220kV母差保护定检",
        "10kV线路保护停电校验",
        "110kV母差保护更换，正值迎峰度夏",
        "10kV线路带电接火",
        "35kV测控装置清扫",
    ];
    let mut tickets: Vec<String> = jobs.map(String::from).to_vec();
    tickets.extend(jobs.iter().flat_map(|first| jobs.map(|second| format!("{first}；{second}"))));
    tickets.extend(["千伏", " ｋＶ "].iter().flat_map(|unit| jobs.map(|job| job.replace("kV", unit))));
    tickets.extend(["母差保护更换".to_owned(), "35kV线路巡视，母差保护更换".to_owned()]);
    let plan =
        demo.json(&["grade", "--plan", &demo.file("plan.csv", format!("作业内容,等级\n{},\n", tickets.join(",\n")))]);
    let mut rows: Vec<&Value> = plan["rows"].as_array().unwrap().iter().collect();
    rows.sort_by_key(|row| row["row"].as_u64());
    let rank = |level: &Value| plan["scale"].as_array().unwrap().iter().position(|known| known == level).unwrap();
    let ranks: Vec<usize> = rows.iter().map(|row| rank(&row["level"])).collect();
    assert!(rows.iter().all(|row| rank(&row["level"]) <= rank(&row["grade"]["floor"])));
    assert!((0..25).all(|at| ranks[5 + at] == ranks[at / 5].min(ranks[at % 5])), "{ranks:?}");
    assert_eq!(ranks[30..40], [&ranks[..5], &ranks[..5]].concat());
    assert_eq!(ranks[40..], [0, 0]);
}

#[test]
fn a_voltage_column_that_repeats_one_task_says_nothing_of_the_others() {
    let demo = Tailboard::demo();
    let rows = "35kV线路巡视，母差保护更换,35kV,\n220kV线路巡视，母差保护更换,35kV,\n线路巡视，母差保护更换,35kV,\n";
    let plan = demo.json(&["grade", "--plan", &demo.file("plan.csv", format!("作业内容,电压等级,等级\n{rows}"))]);
    let protection = |number: u64| {
        let row = plan["rows"].as_array().unwrap().iter().find(|row| row["row"] == number).unwrap();
        row["grade"]["tasks"][1]["kilovolts"].as_f64()
    };
    assert_eq!([2, 3, 4].map(protection), [None, Some(35.0), Some(35.0)]);
}

#[test]
fn a_plan_comes_back_with_the_urgent_rows_first() {
    let demo = Tailboard::demo();
    let rows = "10kV线路巡视,,V,王小明\n母差保护更换,220kV,三级,\n配合厂家处理遗留问题,,V,\n500kV母差保护更换,,IV,\n,110kV,V,\n";
    let (plan, out) = (
        demo.file("plan.csv", format!("作业内容,电压等级,作业风险等级,工作负责人\n{rows}")),
        demo.file("out.xlsx", ""),
    );
    let graded = demo.json(&["grade", "--plan", &plan, "--out", &out]);
    assert_eq!(texts(&graded["rows"], "/row"), ["4", "6", "5", "3", "2"]);
    assert_eq!(texts(&graded["rows"], "/gap"), ["0", "0", "3", "1", "0"]);
    assert!(!graded.to_string().contains("王小明"));
    assert_eq!(texts(&demo.json(&["grade", "--plan", &out])["rows"], "/status"), texts(&graded["rows"], "/status"));
    assert_eq!(
        texts(&demo.json(&["grade", "--plan", &plan, "--at-least", "三级"])["rows"], "/row"),
        ["4", "6", "5", "3"]
    );
    assert!(demo.error(&["grade", "--plan", &plan, "--out", &plan]).contains("overwrite"));
}

#[test]
fn a_level_below_the_floor_waits_for_a_second_account() {
    let demo = Tailboard::demo();
    let set = |level| demo.json(&["overrule", "set", "220kV母差保护更换", "--level", level, "--reason", "全站停电"]);
    assert_eq!(set("I")["state"], "in_force");
    let lowered = set("III");
    assert_eq!((&lowered["state"], &lowered["grade"]["level"]), (&json!("awaiting_confirmation"), &json!("II")));
    let id = lowered["id"].to_string();
    assert!(demo.error(&["overrule", "confirm", &id]).contains("another account"));
    assert!(demo.command(&["overrule", "confirm", &id]).env("USER", "second").output().unwrap().status.success());
    let listed = demo.json(&["overrule", "list", "母差"]);
    assert_eq!(
        (texts(&listed, "/state"), &listed[0]["reviewer"]),
        (vec!["in_force".to_owned(); 2], &json!("local:second"))
    );
    assert!(
        demo.error(&["overrule", "set", "220kV母差保护更换", "--level", "I", "--reason", " "])
            .contains("reason is empty")
    );
}

#[test]
fn links_stay_within_their_station() {
    let demo = Tailboard::demo();
    let unsure = demo.json(&["links", "母差保护屏"]);
    assert_eq!((unsure["stations"].as_array().unwrap().len(), &unsure["links"]), (2, &json!([])));
    let linked = texts(&demo.json(&["links", "换星湾变1号主变保护屏"])["links"], "/to");
    assert_eq!(linked, ["1号主变220kV侧2201断路器", "1号主变220kV侧电流互感器", "1号直流馈线屏"]);
    assert!(
        demo.json(&["similar", "clusters"])
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["jobs"].as_u64().unwrap())
            .sum::<u64>()
            == 302
    );
    assert_eq!(demo.json(&["similar", "terms", "更换", "--limit", "3"]).as_array().unwrap().len(), 3);
}

fn import_jobs(tailboard: &Tailboard, rows: &str) -> Value {
    let file = tailboard.file("jobs.csv", format!("日期,作业内容,作业风险等级\n{rows}"));
    tailboard.json(&["import", "jobs", &file, "--scale", "I,II,III,IV,V", "--no-models"])
}

#[test]
fn precedents_alone_grade_provisionally_and_never_from_milder_work() {
    let tailboard = Tailboard::initialised();
    assert_eq!(tailboard.json(&["grade", "220kV母差保护更换"])["abstention"]["kind"], "nothing_to_grade_by");
    import_jobs(
        &tailboard,
        "2026-01-05,110kV母差保护更换,III\n2026-02-05,10kV线路停电检修,IV\n2026-03-05,35kV主变保护定检,IV\n",
    );
    let grade = |text| {
        let grade = tailboard.json(&["grade", text]);
        json!([grade["level"], grade["at_least"], grade["provisional"]])
    };
    assert_eq!(grade("更换110千伏母差保护"), json!(["III", "III", true]));
    assert_eq!(grade("500kV母差保护更换"), json!([null, "III", false]));
    assert_eq!(grade("10kV线路带电检修"), json!([null, "IV", false]));
    assert_eq!(grade("110kV量子纠缠器更换"), json!([null, null, false]));

    let later = import_jobs(&tailboard, "2026-04-05,110kV母差保护更换,I\n2026-05-05,阀厅清灰除尘,IV\n");
    assert_eq!((grade("110kV母差保护更换")[0].clone(), grade("阀厅清灰除尘")[0].clone()), (json!("I"), json!("IV")));
    let replay = tailboard.json(&["evaluate"]);
    assert_eq!(texts(&replay["misses"], "/quote/date"), ["2026-04-05"]);
    tailboard.json(&["undo", &later["id"].to_string()]);
    assert_eq!(grade("110kV母差保护更换")[0], "III");
}

#[test]
fn accounts_in_english_find_their_precedents() {
    let tailboard = Tailboard::initialised();
    let rows = [
        "A rock fell from the roof of the gallery and struck the drilling rig,II",
        "While sharpening a knife the cook cut her thumb,V",
        "The worker slipped on the wet canteen floor and bruised a knee,IV",
        "Acid splashed from a loose flange onto the face of the operator,III",
    ];
    import_jobs(&tailboard, &rows.map(|row| format!(",{row}\n")).concat());
    let grade = tailboard.json(&["grade", "A rock fell from the gallery roof"]);
    assert_eq!((&grade["level"], &grade["precedents"][0]["level"]), (&json!("II"), &json!("II")));
    assert_eq!(tailboard.json(&["grade", "Lovely weather today"])["level"], Value::Null);
}

#[test]
fn a_model_folder_trains_and_predicts_without_a_workspace() {
    let tailboard = Tailboard::bare();
    let row = |part: &str| {
        format!(
            "{}\n{}\n",
            json!({"text": format!("{part}严重锈蚀"), "level": "危急"}),
            json!({"text": format!("{part}轻微锈蚀"), "level": "一般"})
        )
    };
    let train = tailboard.file("train.jsonl", ["杆塔", "导线", "横担", "拉线", "套管", "金具"].map(row).concat());
    assert!(
        tailboard
            .error(&["train", "grades", "--train", &train, "--out", "model", "--scale", "甲,乙"])
            .contains("row 1: 危急")
    );
    tailboard.json(&["train", "grades", "--train", &train, "--out", "model", "--scale", "危急,严重,一般"]);
    let unseen = tailboard.file("test.jsonl", row("构架"));
    let lines = tailboard.text(&["predict", "--model", "model", &unseen]);
    let predicted: Value = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(texts(&predicted, "/level"), ["危急", "一般"]);
    assert_eq!(tailboard.json(&["evaluate", "--model", "model", &unseen])[0]["exact"], 2);
}

/// One field of each item of a list, as text.
pub fn texts(list: &Value, pointer: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    list.as_array().unwrap().iter().map(|item| text(item.pointer(pointer).unwrap())).collect()
}
