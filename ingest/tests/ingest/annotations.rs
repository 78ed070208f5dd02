use serde_json::{Value, json};
use tailboard_ingest::Source;
use tailboard_ingest::annotations::{Annotations, label_studio_task, read_annotations, read_tasks};

fn source(content: impl ToString) -> Source {
    Source::new("labels.txt", content.to_string().into_bytes()).unwrap()
}

fn read(content: impl ToString) -> Annotations {
    read_annotations(&source(content)).unwrap()
}

/// Each row as its text, then its entities and relations.
fn shown(annotations: &Annotations) -> Vec<String> {
    let show = |row: &tailboard_text::Annotated| {
        let entities = row.annotation.entities.iter().map(|e| format!(" [{}/{}]", e.span.slice(&row.text), e.kind));
        let relations = row.annotation.relations.iter().map(|r| format!(" {}-{}-{}", r.head, r.kind, r.tail));
        [row.text.clone()].into_iter().chain(entities).chain(relations).collect()
    };
    annotations.rows.iter().map(show).collect()
}

fn region(id: &str, start: usize, end: usize, text: &str) -> Value {
    json!({"id": id, "type": "labels", "value": {"start": start, "end": end, "text": text, "labels": ["Object"]}})
}

#[test]
fn conll_schemes_read_alike() {
    let expected = ["戴CT帽 [戴/Action] [CT帽/Object]", "无"];
    assert_eq!(shown(&read("戴 B-Action\nC B-Object\nT I-Object\n帽 I-Object\n\n\n无 O")), expected);
    assert_eq!(
        shown(&read("\u{feff}戴\tS-Action\r\nC\tB-Object\r\nT\tM-Object\r\n帽\tE-Object\r\n\r\n无\tO\r\n")),
        expected
    );
    assert_eq!(
        shown(&read("-DOCSTART- -X- O\n\n[ SYM O\nair NN I-PART\nfilter NN I-PART\n")),
        ["[ air filter [air filter/PART]"]
    );
}

#[test]
fn a_conll_sentence_with_tags_out_of_order_is_named_and_left_out() {
    let read = read("安 B-X\n帽 E-X\n\n手 B-X\n套 O\n\n绳 B-X\n");
    assert_eq!(shown(&read), ["安帽 [安帽/X]"]);
    assert!(read.skipped[0].task.contains("line 4") && read.skipped[1].reason.contains("never ends"));
}

#[test]
fn a_span_that_does_not_match_its_text_is_reported_by_task() {
    let task = |id: u32, result: Value| json!({"id": id, "data": {"text": "😀戴安全帽 "}, "annotations": [{"result": result}]});
    let read = read(json!([
        task(7, json!([region("a", 2, 6, "安全帽 ")])),
        task(8, json!([region("a", 3, 6, "安全帽")])),
        task(9, json!([region("a", 0, 3, "安全帽")])),
        {"id": 10, "data": {"text": "未标注"}, "annotations": [{"was_cancelled": true, "result": []}]},
    ]));
    // Task 8 counts UTF-16 units.
    assert_eq!(shown(&read), ["😀戴安全帽  [安全帽/Object]"; 2]);
    assert_eq!(read.skipped.iter().map(|skipped| &skipped.task[..7]).collect::<Vec<_>>(), ["task 9 ", "task 10"]);
}

#[test]
fn predictions_go_to_label_studio_and_come_back_exactly() {
    let line = json!({"id": "a", "text": "𠮷\r\n更换CT", "relations": [{"head": 1, "tail": 0, "type": "behavior"}],
        "entities": [{"start": 3, "end": 5, "type": "act"}, {"start": 5, "end": 7, "type": "equipment"}]});
    let (task, original) = (read_tasks(&source(&line)).unwrap().remove(0), read(&line));
    let mut exported = label_studio_task(&task, &original.rows[0].annotation, "v1");
    exported["annotations"] = exported["predictions"].take();
    assert_eq!(read(format!("{:#}", json!([exported]))), original);
}

#[test]
fn the_minimal_export_is_read_too() {
    let tasks = json!([{"annotation_id": 1, "text": "戴帽", "ner": [region("", 1, 2, "帽")["value"]]}, {"annotation_id": 2, "text": "无"}]);
    assert_eq!(shown(&read(tasks)), ["戴帽 [帽/Object]", "无"]);
}

#[test]
fn offsets_and_types_survive_a_spreadsheet() {
    let line =
        |start: Value, kind: &str| json!({"text": "戴帽", "entities": [{"start": start, "end": 2.0, "type": kind}]});
    let lines = [line(json!(1), "Object"), line(json!("1"), "Object "), line(json!(1.0), "ｏbject.")];
    assert_eq!(shown(&read(json!(lines))), ["戴帽 [帽/Object]"; 3]);
}

#[test]
fn bad_files_say_where_they_are_wrong() {
    let good = r#"{"text": "帽", "entities": []}"#;
    for (content, says) in [
        (String::new(), "empty"),
        (format!("{good}\n\n{{\"text\": 帽}}"), "line 3"),
        (format!("{good}\n{{\"id\": 4}}"), "line 2: it has no \"text\""),
        (r#"{"text": "帽", "entities": [{"start": 0, "end": 2, "type": "X"}]}"#.into(), "outside the text"),
        (r#"{"text": "帽", "labels": [["a"]]}"#.into(), "missing field `entities`"),
        ("未戴安全帽".into(), "neither JSON nor"),
    ] {
        let error = read_annotations(&source(content)).unwrap_err().to_string();
        assert!(error.contains(says), "{error}");
    }
}

#[test]
fn a_task_that_nobody_annotated_is_not_one_without_entities() {
    let found = read(json!([{"text": "未验电", "annotation_id": 7}, {"text": "未戴安全帽", "annotation_id": null}]));
    assert_eq!(shown(&found), ["未验电"]);
}

#[test]
fn conll_with_a_sentence_for_each_token_is_refused() {
    let export = "登杆前没有核对线路名称。 -X- _ B-Action\n\n吊臂下方有人逗留。 -X- _ O\n";
    assert!(read_annotations(&source(export)).unwrap_err().to_string().contains("whole sentences"));
}
