use serde_json::{Value, json};

use crate::harness::Tailboard;

#[test]
fn a_report_is_analysed_with_exact_evidence_and_a_bad_one_is_refused() {
    let tailboard = Tailboard::initialised();
    let report = tailboard.file("报告.txt", "\u{feff}事故原因：😀现场无人监护。\r\n防范措施：严禁无票作业。");
    let analysis = tailboard.json(&["analyze", "--no-models", &report]);
    assert_eq!(analysis["labels"], json!([["S", "S2", "S202"]]));
    let [start, end] = ["start", "end"].map(|field| analysis["evidence"][0][field].as_u64().unwrap() as usize);
    assert_eq!(
        analysis["text"].as_str().unwrap().chars().take(end).skip(start).collect::<String>(),
        "😀现场无人监护。"
    );

    for (name, content) in [("empty.txt", &b" \n"[..]), ("damaged.docx", b"PK\x03\x04 not a document")] {
        assert!(tailboard.error(&["analyze", &tailboard.file(name, content)]).contains(name));
    }
}

#[test]
fn a_classifier_trains_predicts_and_is_scored_without_a_workspace() {
    let tailboard = Tailboard::bare();
    let causes = [("未验电", ["行为", "验电"]), ("安全带没有系", ["行为", "防护"]), ("现场无人监护", ["监督", "监护"])];
    let rows = |days: std::ops::Range<usize>, shift: usize| -> String {
        let row = |day: usize| json!({"id": day, "text": format!("{day}日{}。", causes[day % 3].0), "labels": [causes[(day + shift) % 3].1]});
        days.map(|day| format!("{}\n", row(day))).collect()
    };
    let (train, dev) = (tailboard.file("train.jsonl", rows(0..18, 0)), tailboard.file("dev.jsonl", rows(18..24, 0)));
    tailboard.json(&["train", "causes", "--train", &train, "--dev", &dev, "--out", "model"]);

    let predicted = tailboard.text(&["predict", "--model", "model", &dev]);
    let first: Value = serde_json::from_str(predicted.lines().next().unwrap()).unwrap();
    assert_eq!((&first["id"], &first["labels"]), (&json!(18), &json!([["行为", "验电"]])));
    assert_eq!((&first["evidence"][0]["label"], &first["evidence"][0]["end"]), (&json!(["行为", "验电"]), &json!(7)));
    assert_eq!(tailboard.json(&["evaluate", "--model", "model", &dev])["model"]["micro"]["f1"], 100.0);

    let second = tailboard.file("second.jsonl", rows(18..24, 1));
    assert_eq!(tailboard.json(&["evaluate", &dev, "--second", &second])["kappa"], -0.5);
}
