//! What an XLSX file says of its rows and cells that calamine does not report.

use std::collections::HashMap;
use std::io::BufReader;

use quick_xml::events::{BytesStart, Event};

use super::workbook::Marks;
use crate::Problem;
use crate::source::Archive;

/// The marks of each sheet, by its name.
pub(super) fn marks(archive: &mut Archive) -> Result<HashMap<String, Marks>, Problem> {
    let (mut sheets, mut parts, mut awaits_calculation) = (Vec::new(), HashMap::new(), false);
    visit(archive, "xl/workbook.xml", |event| match element(event) {
        Some(("sheet", sheet)) => sheets.extend(attribute(sheet, "name").zip(attribute(sheet, "id"))),
        Some(("calcPr", settings)) => awaits_calculation = is_set(settings, "fullCalcOnLoad"),
        _ => {}
    })?;
    visit(archive, "xl/_rels/workbook.xml.rels", |event| {
        if let Some(("Relationship", link)) = element(event) {
            parts.extend(attribute(link, "Id").zip(attribute(link, "Target")));
        }
    })?;
    let mut marks = HashMap::new();
    for (name, target) in sheets.into_iter().filter_map(|(name, id)| Some((name, parts.remove(&id)?))) {
        let part = target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), str::to_owned);
        marks.insert(name, sheet_marks(archive, &part, awaits_calculation)?);
    }
    Ok(marks)
}

/// Libraries that write formulas cannot calculate them. They leave the value out, or put 0 and mark the workbook as
/// one that `awaits_calculation`.
fn sheet_marks(archive: &mut Archive, part: &str, awaits_calculation: bool) -> Result<Marks, Problem> {
    let mut marks = Marks::default();
    let (mut row, mut cells, mut is_text, mut is_formula, mut in_value) = (0, 0, false, false, false);
    visit(archive, part, |event| {
        match (element(event), event) {
            (Some(("row", start)), _) => {
                row = attribute(start, "r").and_then(|number| number.parse().ok()).unwrap_or(row + 1);
                marks.hidden_rows.extend(is_set(start, "hidden").then_some(row));
            }
            (Some(("c", cell)), _) => {
                (cells, is_formula) = (cells + 1, false);
                is_text = attribute(cell, "t").is_some_and(|kind| kind == "str");
            }
            // An empty text is a value that a formula may have.
            (Some(("f", _)), _) if !is_text => is_formula = marks.uncalculated_ordinals.insert(cells),
            (_, Event::Text(value)) if in_value && is_formula && !(awaits_calculation && &**value == "0") => {
                marks.uncalculated_ordinals.remove(&cells);
            }
            _ => {}
        }
        in_value = matches!(event, Event::Start(start) if start.local_name().as_ref() == "v");
    })?;
    Ok(marks)
}

/// Passes each event of a part to `see`. A part that is not there has none.
fn visit(archive: &mut Archive, part: &str, mut see: impl FnMut(&Event)) -> Result<(), Problem> {
    let Some(index) = archive.index_for_name(part) else { return Ok(()) };
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(archive.by_index(index).map_err(Problem::damaged)?));
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(Problem::damaged)? {
            Event::Eof => return Ok(()),
            event => see(&event),
        }
    }
}

/// The element that an event opens, with its name.
fn element<'a>(event: &'a Event<'a>) -> Option<(&'a str, &'a BytesStart<'a>)> {
    let (Event::Start(start) | Event::Empty(start)) = event else { return None };
    Some((start.local_name().into_inner(), start))
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let found = element.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name)?;
    Some(quick_xml::escape::unescape(&found.value).ok()?.into_owned())
}

fn is_set(element: &BytesStart, name: &str) -> bool {
    attribute(element, name).is_some_and(|value| value == "1" || value == "true")
}
