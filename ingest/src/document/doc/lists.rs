//! The lists of a Word 97 file: [MS-DOC]'s `PlfLst` defines them, and paragraphs name an entry of `PlfLfo`.

use std::collections::HashMap;

use super::binary::{slice, u16_at, u32_at};
use crate::document::numbering::{LEVELS, Level, List, Numbering};

type Levels = [Option<Level>; LEVELS];

// The sizes of the fixed parts.
const LSTF: usize = 28;
const LVLF: usize = 28;
const LFO: usize = 16;
const LFOLVL: usize = 8;

/// Each of the two slices runs from its structure's start to the end of the table stream. A list's id is its `ilfo`.
pub(super) fn read(plf_lst: &[u8], plf_lfo: &[u8]) -> Option<Numbering> {
    let (definitions, count) = (definitions(plf_lst)?, u32_at(plf_lfo, 0)?);
    let entries = slice(plf_lfo, 4, count.checked_mul(LFO)?)?;
    let mut rest = &plf_lfo[4 + entries.len()..];
    let mut lists = HashMap::new();
    // A paragraph can name no later one.
    for (entry, id) in entries.chunks(LFO).zip(1..=0x07FE) {
        let definition = u32_at(entry, 0)?;
        let mut levels = definitions.get(&definition).cloned().unwrap_or_default();
        let mut counter = format!("definition {definition}");
        rest = rest.get(4..)?;
        for _ in 0..entry[12] {
            let (start, flags) = (u32_at(rest, 0)?, *rest.get(4)?);
            let (changed, restarts, is_replaced) =
                (levels.get_mut(usize::from(flags & 0x0F))?, flags & 0x10 != 0, flags & 0x20 != 0);
            rest = rest.get(LFOLVL..)?;
            if is_replaced {
                *changed = Some(level(&mut rest)?);
            } else if let Some(level) = changed.as_mut().filter(|_| restarts) {
                level.start = start.try_into().ok()?;
            }
            if restarts {
                counter = format!("list {id}");
            }
        }
        lists.insert(id.to_string(), List { counter, levels });
    }
    Some(Numbering::new(lists))
}

/// Each definition's levels, by its `lsid`.
fn definitions(plf_lst: &[u8]) -> Option<HashMap<usize, Levels>> {
    let entries = slice(plf_lst, 2, u16_at(plf_lst, 0)? * LSTF)?;
    let mut rest = &plf_lst[2 + entries.len()..];
    let mut definitions = HashMap::new();
    for entry in entries.chunks(LSTF) {
        let (mut levels, has_one_level) = (Levels::default(), entry[26] & 1 != 0);
        for own in levels.iter_mut().take(if has_one_level { 1 } else { LEVELS }) {
            *own = Some(level(&mut rest)?);
        }
        definitions.insert(u32_at(entry, 0)?, levels);
    }
    Some(definitions)
}

/// Takes one `LVL` off the front of `rest`.
fn level(rest: &mut &[u8]) -> Option<Level> {
    let fixed = rest.get(..LVLF)?;
    let label_at = LVLF + usize::from(fixed[24]) + usize::from(fixed[25]);
    let label = slice(rest, label_at + 2, 2 * u16_at(rest, label_at)?)?;
    *rest = &rest[label_at + 2 + label.len()..];
    let units: Vec<_> = label.chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect();
    // The characters 0 to 8 stand for the counts.
    let spelt = |c: char| if (c as usize) < LEVELS { format!("%{}", c as usize + 1) } else { c.to_string() };
    Some(Level {
        start: u32_at(fixed, 0)?.try_into().ok()?,
        format: format_named(fixed[4]).to_owned(),
        text: String::from_utf16_lossy(&units).chars().map(spelt).collect(),
        is_legal: fixed[5] & 0x04 != 0,
        font: None,
    })
}

/// The DOCX name of an `MSONFC`, or of another that is spelt alike.
fn format_named(code: u8) -> &'static str {
    match code {
        3 => "upperLetter",
        4 => "lowerLetter",
        10 | 11 | 33 | 35 | 37 | 39 => "chineseCounting",
        18 | 28 => "decimalEnclosedCircle",
        23 => "bullet",
        255 => "none",
        _ => "decimal",
    }
}
