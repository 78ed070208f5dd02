//! Automatic numbers, which Word computes and does not store in the paragraph.

use std::collections::HashMap;

use super::xml::Element;
use crate::document::symbols::{circled, is_symbol_font, symbol};

const LEVELS: usize = 9;

/// The lists of a file, and how far each has counted.
#[derive(Default)]
pub(super) struct Numbering<'a> {
    /// By `numId`. Lists that share a definition count on from each other.
    lists: HashMap<&'a str, &'a Element>,
    definitions: HashMap<&'a str, &'a Element>,
    /// By whether the list restarts, and then by its own id if it does and its definition's if not.
    counts: HashMap<(bool, &'a str), [Option<u32>; LEVELS]>,
}

impl<'a> Numbering<'a> {
    pub fn new(part: &'a Element) -> Self {
        let by_id = |name: &'a str, id: &str| {
            let elements = part.children.iter().flat_map(|root| root.all(name));
            elements.filter_map(|element| Some((element.attribute(id)?, element))).collect()
        };
        Self { lists: by_id("num", "numId"), definitions: by_id("abstractNum", "abstractNumId"), ..Self::default() }
    }

    /// Counts the next paragraph of a list, and gives the label that Word shows before it.
    pub fn next(&mut self, list_id: &str, depth: usize) -> Option<String> {
        let list = *self.lists.get(list_id).filter(|_| depth < LEVELS)?;
        let definition_id = list.value("abstractNumId")?;
        let definition = *self.definitions.get(definition_id)?;
        let level = |depth: usize| {
            let replaced = at_depth(list, "lvlOverride", depth).and_then(|changes| changes.at("lvl"));
            replaced.or_else(|| at_depth(definition, "lvl", depth))
        };
        let start = |depth: usize| {
            let restart = at_depth(list, "lvlOverride", depth).and_then(|changes| changes.value("startOverride"));
            restart.or_else(|| level(depth)?.value("start")).and_then(|start| start.parse().ok()).unwrap_or(1)
        };
        let restarts = list.all("lvlOverride").any(|changes| changes.at("startOverride").is_some());
        let key = if restarts { list.attribute("numId")? } else { definition_id };
        let counts = self.counts.entry((restarts, key)).or_default();
        counts[depth] = Some(counts[depth].map_or(start(depth), |count: u32| count.saturating_add(1)));
        counts[depth + 1..].fill(None);

        let own = level(depth)?;
        let mut label: String = own.value("lvlText")?.chars().take(40).collect();
        if own.value("numFmt") == Some("bullet") {
            return tick_box(own, &label);
        }
        for (above, count) in counts.iter().enumerate().take(depth + 1) {
            let format = level(above).and_then(|level| level.value("numFmt")).filter(|_| own.at("isLgl").is_none());
            label = label.replace(&format!("%{}", above + 1), &spelt(count.unwrap_or(start(above)), format));
        }
        let runs_into_text = label.ends_with(|c: char| c.is_alphanumeric() && !('①'..='⑳').contains(&c));
        Some(if runs_into_text { label + " " } else { label })
    }
}

fn at_depth<'a>(parent: &'a Element, name: &'a str, depth: usize) -> Option<&'a Element> {
    parent.all(name).find(|level| level.attribute("ilvl").and_then(|own| own.parse().ok()) == Some(depth))
}

/// A bullet says nothing, unless it is the box of a checklist.
fn tick_box(level: &Element, bullet: &str) -> Option<String> {
    let font = level.at("rPr/rFonts").and_then(|fonts| fonts.attribute("ascii")).filter(|font| is_symbol_font(font));
    let bullet = bullet.chars().next()?;
    let shown = font.map_or(bullet, |font| symbol(font, bullet.into()));
    "☐□☑☒".contains(shown).then(|| shown.to_string())
}

fn spelt(number: u32, format: Option<&str>) -> String {
    let letter = |first: u8| char::from(first + (number.saturating_sub(1) % 26) as u8).to_string();
    match format.unwrap_or_default() {
        "none" => String::new(),
        "lowerLetter" => letter(b'a'),
        "upperLetter" => letter(b'A'),
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => {
            circled(number).map_or_else(|| number.to_string(), String::from)
        }
        "chineseCounting"
        | "chineseCountingThousand"
        | "japaneseCounting"
        | "taiwaneseCountingThousand"
        | "ideographDigital"
            if (1..1000).contains(&number) =>
        {
            chinese(number)
        }
        _ => number.to_string(),
    }
}

/// 1 to 999, as clauses are numbered: 十二, 一百零三, 一百一十.
fn chinese(number: u32) -> String {
    let digit = |value: u32| "零一二三四五六七八九".chars().nth(value as usize % 10).unwrap_or_default();
    let (hundreds, tens, ones) = (number / 100, number / 10 % 10, number % 10);
    let mut words = String::new();
    if hundreds > 0 {
        words.extend([digit(hundreds), '百']);
    }
    match tens {
        0 if hundreds > 0 && ones > 0 => words.push(digit(0)),
        0 => {}
        1 if hundreds == 0 => words.push('十'),
        _ => words.extend([digit(tens), '十']),
    }
    words.extend((ones > 0).then(|| digit(ones)));
    words
}
