//! JSON lines, or one JSON array: an object is a row and its keys are the columns.

use std::collections::HashMap;

use serde_json::Value;
use tailboard_text::message;

use super::BadRow;
use super::grid::{CellBudget, Form, Grid, Line, clean};
use crate::Problem;

pub(super) fn read(text: &str) -> Result<Grid, Problem> {
    let mut grid = Grid { form: Form::Keyed, lines: vec![Line::default()], ..Grid::default() };
    let mut columns = HashMap::new();
    let mut budget = CellBudget::default();
    let mut add = |number: usize, item: serde_json::Result<Value>, source: &str| {
        let Ok(Value::Object(object)) = item else {
            grid.bad_rows.push(BadRow {
                number,
                cells: vec![source.into()],
                reason: message!("这一行不是 JSON 对象", "it is not a JSON object"),
            });
            return Ok(());
        };
        let mut cells = Vec::new();
        for (key, value) in object {
            let column = *columns.entry(key).or_insert_with_key(|key| {
                grid.lines[0].cells.push(clean(key));
                grid.lines[0].cells.len() - 1
            });
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = cell(&value);
        }
        let spent = budget.spend(cells.len());
        grid.push(Line { number, cells });
        spent
    };
    if text.trim_start().starts_with('[') {
        let items: Vec<Value> = serde_json::from_str(text).map_err(|error| {
            Problem::Unreadable(message!("不是有效的 JSON：{error}", "it is not valid JSON: {error}"))
        })?;
        (1..).zip(items).try_for_each(|(number, item)| add(number, Ok(item), ""))?;
    } else {
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        lines.try_for_each(|(number, line)| add(number, serde_json::from_str(line), line))?;
    }
    if columns.is_empty() {
        return Err(Problem::Unreadable(message!(
            "文件里没有 JSON 对象，请每行写一个",
            "it holds no JSON objects; write one object on each line"
        )));
    }
    Ok(grid)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => clean(text),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            items.iter().map(cell).collect::<Vec<_>>().join("; ")
        }
        other => other.to_string(),
    }
}
