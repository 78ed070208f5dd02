//! Web pages, which office systems save as `.doc` or put inside a DOCX. They are seldom well-formed XML.

use quick_xml::escape::resolve_predefined_entity;

use super::symbols::raised;
use super::{Block, tabbed_blocks};

const UNSEEN: [&str; 5] = ["head", "style", "script", "xml", "del"];
const BREAKING: [&str; 12] = ["p", "div", "br", "li", "table", "section", "h1", "h2", "h3", "h4", "h5", "h6"];
const ENTITIES: [(&str, char); 14] = [
    ("nbsp", ' '),
    ("ensp", ' '),
    ("emsp", ' '),
    ("ldquo", '“'),
    ("rdquo", '”'),
    ("lsquo", '‘'),
    ("rsquo", '’'),
    ("middot", '·'),
    ("bull", '•'),
    ("mdash", '—'),
    ("hellip", '…'),
    ("times", '×'),
    ("le", '≤'),
    ("ge", '≥'),
];

pub(super) fn read(page: &str) -> Vec<Block> {
    let mut writer = Writer::default();
    let mut rest = page;
    while let Some(start) = next_tag(rest) {
        writer.words(&rest[..start]);
        let markup = &rest[start + 1..];
        let close = if markup.starts_with("!--") { "-->" } else { ">" };
        let (tag, after) = markup.split_once(close).unwrap_or((markup, ""));
        writer.tag(&tag.to_lowercase());
        rest = after;
    }
    writer.words(rest);
    let lines: Vec<&str> = writer.text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    tabbed_blocks(&lines.join("\n"))
}

/// In `距离<0.7m` the sign opens no tag.
fn next_tag(text: &str) -> Option<usize> {
    let opens_tag = |at: &usize| text[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c));
    text.match_indices('<').map(|(at, _)| at).find(opens_tag)
}

#[derive(Default)]
struct Writer {
    text: String,
    /// The element that hides what is being read, and how many of its name are open.
    hidden_by: Option<(String, usize)>,
    in_row: bool,
    is_raised: bool,
}

impl Writer {
    fn tag(&mut self, tag: &str) {
        let closes = tag.starts_with('/');
        let name =
            tag.trim_start_matches('/').split(|c: char| c.is_whitespace() || c == '/').next().unwrap_or_default();
        if let Some((hiding, open)) = &mut self.hidden_by {
            if hiding == name {
                *open = if closes { *open - 1 } else { *open + 1 };
            }
            // A page may leave out the end of its head.
            if *open == 0 || name == "body" {
                self.hidden_by = None;
            }
            return;
        }
        let is_undisplayed = ["span", "div"].contains(&name) && tag.replace(' ', "").contains("display:none");
        match name {
            _ if !closes && (is_undisplayed || UNSEEN.contains(&name)) => self.hidden_by = Some((name.to_owned(), 1)),
            "sup" => self.is_raised = !closes,
            "tr" | "table" => {
                self.in_row = name == "tr" && !closes;
                self.text.push('\n');
            }
            "td" | "th" if closes => {
                self.text.truncate(self.text.trim_end_matches(' ').len());
                self.text.push('\t');
            }
            _ if BREAKING.contains(&name) && self.in_row => self.blank(),
            _ if BREAKING.contains(&name) => self.text.push('\n'),
            _ => {}
        }
    }

    fn words(&mut self, mut words: &str) {
        while let Some(first) = words.chars().next().filter(|_| self.hidden_by.is_none()) {
            let (character, length) = entity(words).unwrap_or((first, first.len_utf8()));
            match character {
                // Word wraps the page's source anywhere, and in Chinese that is no space.
                '\n' if !self.text.ends_with(|c: char| c.is_ascii()) => {}
                _ if character.is_ascii_whitespace() => self.blank(),
                _ => self.text.push(if self.is_raised { raised(character) } else { character }),
            }
            words = &words[length..];
        }
    }

    fn blank(&mut self) {
        if self.text.ends_with(|c: char| !c.is_whitespace()) {
            self.text.push(' ');
        }
    }
}

/// The character that a text's opening entity stands for, and the entity's length in bytes.
fn entity(text: &str) -> Option<(char, usize)> {
    let rest = text.strip_prefix('&')?;
    let name = &rest[..rest.bytes().take(10).position(|byte| byte == b';')?];
    let character = match (name.strip_prefix("#x"), name.strip_prefix('#')) {
        (Some(hex), _) => char::from_u32(u32::from_str_radix(hex, 16).ok()?)?,
        (_, Some(decimal)) => char::from_u32(decimal.parse().ok()?)?,
        _ => match ENTITIES.iter().find(|(known, _)| *known == name) {
            Some(&(_, character)) => character,
            None => resolve_predefined_entity(name)?.chars().next()?,
        },
    };
    Some((character, name.len() + 2))
}
