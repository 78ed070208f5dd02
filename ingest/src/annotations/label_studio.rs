//! Label Studio's JSON and JSON-MIN exports, and its tasks with predictions.

use serde::Deserialize;
use serde_json::{Value, json};
use tailboard_text::{Annotation, Entity, Relation, Span};

use super::{Task, check_quote};

#[derive(Deserialize)]
struct Region {
    start: usize,
    end: usize,
    text: Option<String>,
    labels: Vec<String>,
}

/// The text of a task of the full export: its `text`, or the only string in its data.
pub(super) fn text(task: &Value) -> Option<&str> {
    let data = task["data"].as_object()?;
    let only = || match data.values().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
        [only] => Some(only),
        _ => None,
    };
    data.get("text").map_or_else(only, Value::as_str)
}

/// The labels of a task, or `None` if it is not one of Label Studio's.
pub(super) fn labels(task: &Value, text: &str) -> Option<Result<Annotation, String>> {
    if task["data"].is_object() && task.get("entities").is_none() {
        return Some(full(task, text));
    }
    // JSON-MIN keeps the regions under the control's name, and nothing there if the text has none.
    if task.get("annotation_id")?.is_null() {
        return Some(Err("it has not been annotated".into()));
    }
    let lists = task.as_object()?.values().filter_map(Value::as_array);
    let regions = lists.flatten().filter(|region| region.get("start").is_some());
    let entities = regions.map(|region| entities(region, text)).collect::<Result<Vec<_>, _>>();
    Some(entities.map(|entities| Annotation { entities: entities.concat(), relations: Vec::new() }))
}

/// Of several annotations, the one marked as ground truth counts, or else the last.
fn full(task: &Value, text: &str) -> Result<Annotation, String> {
    let submitted = task["annotations"].as_array().into_iter().flatten().filter(|one| one["was_cancelled"] != true);
    let chosen = submitted.max_by_key(|one| one["ground_truth"] == true).ok_or("it has not been annotated")?;
    let results = || chosen["result"].as_array().into_iter().flatten();
    let (mut annotation, mut ids) = (Annotation::default(), Vec::new());
    for result in results().filter(|result| result["type"] == "labels") {
        annotation.entities.extend(entities(&result["value"], text)?);
        ids.resize(annotation.entities.len(), &result["id"]);
    }
    for result in results().filter(|result| result["type"] == "relation") {
        let end = |key: &str| ids.iter().position(|&id| *id == result[key]).ok_or("a relation leads to no span");
        let (from, to) = (end("from_id")?, end("to_id")?);
        let ends = match result["direction"].as_str() {
            Some("left") => &[(to, from)][..],
            Some("bi") => &[(from, to), (to, from)],
            _ => &[(from, to)],
        };
        let kinds: Vec<&str> = result["labels"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        for kind in if kinds.is_empty() { vec!["related"] } else { kinds } {
            let relation = |&(head, tail)| Relation { head, tail, kind: kind.to_owned(), score: None };
            annotation.relations.extend(ends.iter().map(relation));
        }
    }
    Ok(annotation)
}

/// One entity for each label of a region.
fn entities(region: &Value, text: &str) -> Result<Vec<Entity>, String> {
    let Region { start, end, text: quote, labels } = Region::deserialize(region).map_err(|e| format!("a span: {e}"))?;
    let fits = |span: Span| check_quote(text, span, quote.as_deref()).map(|()| span);
    // Some versions count UTF-16 units, as browsers do. The quoted text tells which.
    let code_points = |units: usize| char::decode_utf16(text.encode_utf16().take(units)).count();
    let span = fits(Span::new(start, end))
        .or_else(|why| fits(Span::new(code_points(start), code_points(end))).or(Err(why)))?;
    Ok(labels.into_iter().map(|kind| Entity { span, kind, score: None }).collect())
}

/// A task with a model's predictions, for a project whose `Labels` control is named `label` and whose `Text` is `text`.
pub fn label_studio_task(task: &Task, predicted: &Annotation, model_version: &str) -> Value {
    let regions = predicted.entities.iter().enumerate().map(|(index, Entity { span, kind, score })| {
        let value = json!({"start": span.start, "end": span.end, "text": span.slice(&task.text), "labels": [kind]});
        json!({"id": format!("e{index}"), "from_name": "label", "to_name": "text", "type": "labels", "value": value, "score": score})
    });
    let relations = predicted.relations.iter().map(|Relation { head, tail, kind, .. }| {
        json!({"from_id": format!("e{head}"), "to_id": format!("e{tail}"), "type": "relation", "direction": "right", "labels": [kind]})
    });
    let result: Vec<_> = regions.chain(relations).collect();
    json!({"data": {"text": task.text, "source_id": task.id}, "predictions": [{"model_version": model_version, "result": result}]})
}
