//! The lists of a DOCX file.

use std::collections::HashMap;

use super::xml::Element;
use crate::document::numbering::{Level, List, Numbering};

/// Reads the numbering part.
pub(super) fn read(part: &Element) -> Numbering {
    let by_id = |name: &'static str, id: &'static str| {
        let elements = part.children.iter().flat_map(move |root| root.all(name));
        elements.filter_map(move |element| Some((element.attribute(id)?, element)))
    };
    let definitions: HashMap<_, _> = by_id("abstractNum", "abstractNumId").collect();
    let lists = by_id("num", "numId").filter_map(|(id, list)| {
        let definition_id = list.value("abstractNumId")?;
        let definition = definitions.get(definition_id)?;
        let restarts = list.all("lvlOverride").any(|changes| changes.at("startOverride").is_some());
        let counter = if restarts { format!("list {id}") } else { format!("definition {definition_id}") };
        Some((id.to_owned(), List { counter, levels: std::array::from_fn(|depth| level(list, definition, depth)) }))
    });
    Numbering::new(lists.collect())
}

fn level(list: &Element, definition: &Element, depth: usize) -> Option<Level> {
    let changes = at_depth(list, "lvlOverride", depth);
    let level = changes.and_then(|changes| changes.at("lvl")).or_else(|| at_depth(definition, "lvl", depth))?;
    let start = changes.and_then(|changes| changes.value("startOverride")).or_else(|| level.value("start"));
    Some(Level {
        start: start.and_then(|start| start.parse().ok()).unwrap_or(1),
        format: level.value("numFmt").unwrap_or_default().to_owned(),
        text: level.value("lvlText").unwrap_or_default().to_owned(),
        is_legal: level.at("isLgl").is_some(),
        font: level.at("rPr/rFonts").and_then(|fonts| fonts.attribute("ascii")).map(str::to_owned),
    })
}

fn at_depth<'a>(parent: &'a Element, name: &'a str, depth: usize) -> Option<&'a Element> {
    parent.all(name).find(|level| level.attribute("ilvl").and_then(|own| own.parse().ok()) == Some(depth))
}
