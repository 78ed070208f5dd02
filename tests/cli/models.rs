//! Training, predicting and evaluating from files, and a workspace's own extractor.

use serde_json::{Value, json};

use crate::harness::Tailboard;

const PEOPLE: [&str; 3] = ["司机", "监护人", "焊工"];
const THINGS: [&str; 4] = ["保温杯", "安全帽", "咖啡壶", "接地线"];
const QUICK: [&str; 6] = ["--epochs", "12", "--set", "rate=0.01", "--set", "members=1"];

/// JSON lines in which a person has no thing.
fn labelled(tailboard: &Tailboard, name: &str, place: &[&str]) -> String {
    let mut lines = String::new();
    for place in place {
        for (person, thing) in PEOPLE.iter().flat_map(|person| THINGS.map(|thing| (person, thing))) {
            let (text, split) = (format!("{person}{place}缺少{thing}"), person.chars().count());
            let end = text.chars().count();
            let entities =
                json!([{"start": 0, "end": split, "type": "Person"}, {"start": end - 3, "end": end, "type": "Object"}]);
            lines += &format!("{}\n", json!({"id": text, "text": text, "entities": entities}));
        }
    }
    tailboard.file(name, lines)
}

#[test]
fn a_model_trains_predicts_and_is_scored_without_a_workspace() {
    let tailboard = Tailboard::bare();
    let (train, dev) =
        (labelled(&tailboard, "train.jsonl", &["", "今天", "当时"]), labelled(&tailboard, "dev.jsonl", &["今天当时"]));
    let trained = tailboard
        .json(&[&["train", "entities", "--train", &train, "--dev", &dev, "--out", "模型"], &QUICK[..]].concat());
    assert_eq!(trained["dev"]["entities"]["f1"], 100.0);
    assert_eq!(tailboard.json(&["evaluate", "--model", "模型", &dev]), trained["dev"]);

    let texts = tailboard
        .file("texts.jsonl", "{\"id\": 7, \"text\": \"焊工缺少咖啡壶\"}\r\n{\"id\": \"b\", \"text\": \"\"}\r\n");
    let lines: Vec<Value> =
        tailboard.text(&["predict", "--model", "模型", &texts]).lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!((&lines[0]["id"], &lines[0]["entities"][1]["start"]), (&json!(7), &json!(4)));
    assert_eq!(lines[1], json!({"id": "b", "entities": [], "relations": []}));
    let tasks = tailboard.json(&["predict", "--model", "模型", "--label-studio", &texts]);
    assert_eq!(tasks[0]["predictions"][0]["result"][1]["value"]["text"], "咖啡壶");

    assert!(tailboard.error(&["predict", "--model", "none", &texts]).contains("`tailboard train` makes a model"));
    assert!(
        tailboard
            .error(&["train", "entities", "--train", &train, "--out", "x", "--set", "speed=9"])
            .contains("no setting speed")
    );
}

#[test]
fn a_workspaces_own_model_is_compared_and_reads_stored_records_on_request() {
    let tailboard = Tailboard::initialised();
    tailboard.json(&[
        "import",
        "violations",
        "--no-models",
        &tailboard.file("ledger.csv", "违章内容\n焊工今天缺少咖啡壶\n"),
    ]);
    let pots = || {
        let query =
            r#"PREFIX tb: <https://tailboard.example/ns#> SELECT ?by { ?m tb:quote "咖啡壶" ; tb:producer ?by }"#;
        tailboard.json(&["query", query])["results"]["bindings"][0]["by"]["value"].clone()
    };
    let (train, dev) =
        (labelled(&tailboard, "train.jsonl", &["", "今天", "当时"]), labelled(&tailboard, "dev.jsonl", &["今天当时"]));
    let command = ["train", "entities", "--train", &train, "--dev", &dev, "--trainable", "0", "--kind"];
    assert!(tailboard.error(&[&command[..], &["job"]].concat()).contains("Person is not an entity type of jobs"));
    let better = tailboard.json(&[&command[..], &["violation"], &QUICK[2..], &["--epochs", "3"]].concat());
    let worse = tailboard.json(&[&command[..], &["violation", "--epochs", "1", "--set", "rate=0"]].concat());
    assert_eq!(
        (&better["installed"], &worse["installed"], &worse["current"]),
        (&json!(true), &json!(false), &better["dev"])
    );

    assert_eq!(pots(), Value::Null);
    assert_eq!(tailboard.json(&["reextract"]), json!({"records": 1, "changed": 1}));
    assert_eq!(pots(), better["version"]);
    assert_eq!(tailboard.json(&["reextract"])["changed"], 0);
}

#[test]
fn a_bundle_needs_no_cache_no_training_and_no_download() {
    let (tailboard, home) = (Tailboard::bare(), tempfile::tempdir().unwrap());
    let folder = home.path().join("离线包").display().to_string();
    assert!(tailboard.error(&["bundle", &folder]).contains("model fetch NAME --from"));
    tailboard.json(&["model", "fetch", "test/tiny", "--from", &Tailboard::encoder()]);
    let bundle = ["--encoder", "test/tiny", "bundle", &folder];
    let bundled = tailboard.json(&bundle);
    assert_eq!((&bundled["encoders"], &bundled["models"]), (&json!(["test/tiny"]), &json!(5)));
    assert!(tailboard.error(&bundle).contains("is in the way"));

    let (cache, report) = (home.path().join("cache"), tailboard.file("report.txt", "作业人员未验电即登杆，触电受伤。"));
    let run = |args: &[&str]| {
        let mut command = std::process::Command::new(bundled["program"].as_str().unwrap());
        command.env("HF_ENDPOINT", "nowhere");
        command.env("TAILBOARD_CACHE", &cache).env_remove("HF_HUB_OFFLINE").env_remove("TAILBOARD_ENCODER");
        let output = command.arg("-w").arg(&tailboard.workspace).args(args).output().unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };
    assert!(run(&["init"]).0);
    for args in [["extract", "没有戴安全帽"], ["analyze", &report]] {
        let (succeeded, messages) = run(&[&["--encoder", "test/tiny"], &args[..]].concat());
        assert!(succeeded && !messages.contains("Training"), "{messages}");
    }
    assert!(run(&["--encoder", "test/other", "extract", "没有戴安全帽"]).1.contains("a bundle downloads nothing"));
    assert!(!cache.exists());
}

#[test]
fn damaged_weights_in_the_cache_are_never_used() {
    let tailboard = Tailboard::initialised();
    let fetch = ["model", "fetch", "test/damaged", "--from", &Tailboard::encoder()];
    let weights = format!("{}/model.safetensors", tailboard.json(&fetch)["folder"].as_str().unwrap());
    let mut bytes = std::fs::read(&weights).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    std::fs::write(&weights, &bytes).unwrap();
    let error = tailboard.error(&["--encoder", "test/damaged", "extract", "没有戴安全帽"]);
    assert!(error.contains("model.safetensors is damaged") && error.contains("model fetch"), "{error}");
    tailboard.json(&fetch);
    assert_eq!(std::fs::read(&weights).unwrap()[middle], bytes[middle] ^ 1);
}
