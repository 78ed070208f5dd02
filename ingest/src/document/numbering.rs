//! Automatic numbers, which Word computes and does not store in the paragraph.

use std::collections::HashMap;

use super::symbols::{circled, is_symbol_font, symbol};

pub(super) const LEVELS: usize = 9;

/// How the paragraphs at one depth of a list are numbered.
#[derive(Clone, Debug, Default)]
pub(super) struct Level {
    pub start: u32,
    /// As DOCX names it, such as `chineseCounting`.
    pub format: String,
    /// The label, in which `%1` stands for the count at the first depth.
    pub text: String,
    /// The counts in its label are all in Arabic numerals.
    pub is_legal: bool,
    /// The font of a bullet.
    pub font: Option<String>,
}

pub(super) struct List {
    /// Lists with the same counter count on from each other.
    pub counter: String,
    pub levels: [Option<Level>; LEVELS],
}

/// The lists of a file by their ids, and how far each has counted.
#[derive(Default)]
pub(super) struct Numbering {
    lists: HashMap<String, List>,
    counts: HashMap<String, [Option<u32>; LEVELS]>,
}

impl Numbering {
    pub fn new(lists: HashMap<String, List>) -> Self {
        Self { lists, counts: HashMap::new() }
    }

    /// Counts the next paragraph of a list, and gives the label that Word shows before it.
    pub fn next(&mut self, list_id: &str, depth: usize) -> Option<String> {
        let List { counter, levels } = self.lists.get(list_id).filter(|_| depth < LEVELS)?;
        let start = |depth: usize| levels[depth].as_ref().map_or(1, |level| level.start);
        let counts = self.counts.entry(counter.clone()).or_default();
        counts[depth] = Some(counts[depth].map_or(start(depth), |count: u32| count.saturating_add(1)));
        counts[depth + 1..].fill(None);

        let own = levels[depth].as_ref().filter(|level| !level.text.is_empty())?;
        if own.format == "bullet" {
            return tick_box(own);
        }
        let mut label: String = own.text.chars().take(40).collect();
        for (above, count) in counts.iter().enumerate().take(depth + 1) {
            let format = levels[above].as_ref().filter(|_| !own.is_legal).map_or("", |level| &level.format);
            label = label.replace(&format!("%{}", above + 1), &spelt(count.unwrap_or(start(above)), format));
        }
        let runs_into_text = label.ends_with(|c: char| c.is_alphanumeric() && !('①'..='⑳').contains(&c));
        Some(if runs_into_text { label + " " } else { label })
    }
}

/// A bullet says nothing, unless it is the box of a checklist.
fn tick_box(level: &Level) -> Option<String> {
    let font = level.font.as_deref().filter(|font| is_symbol_font(font));
    let bullet = level.text.chars().next()?;
    let shown = font.map_or(bullet, |font| symbol(font, bullet.into()));
    "☐□☑☒".contains(shown).then(|| shown.to_string())
}

fn spelt(number: u32, format: &str) -> String {
    let letter = |first: u8| char::from(first + (number.saturating_sub(1) % 26) as u8).to_string();
    match format {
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
