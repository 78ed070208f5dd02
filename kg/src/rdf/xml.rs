//! XML's own rules: how far a document may nest and expand, and which characters and names it can hold.

use std::io::{self, Write};

use quick_xml::events::Event;
use rustc_hash::FxHashMap;

/// The parser looks each prefix up in every enclosing element, which is quadratic in the depth.
const MAX_DEPTH: usize = 1000;

/// How many times its own size a document's entities may stand for, beyond a first mebibyte.
const MAX_EXPANSION: usize = 16;

/// Refuses a document whose elements or entities nest too far.
pub(super) fn check(document: &[u8]) -> Result<(), String> {
    let text = str::from_utf8(document).map_err(|_| "it is not in UTF-8")?;
    let expansion = longest_entity(text).saturating_mul(text.matches('&').count());
    if expansion > (1 << 20) + MAX_EXPANSION * text.len() {
        return Err(format!("its entities could expand to more than {MAX_EXPANSION} times its size"));
    }
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(text), 0);
    loop {
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(_) if depth == MAX_DEPTH => return Err(format!("it nests more than {MAX_DEPTH} deep")),
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// A bound on the bytes that one reference stands for. The parser expands each entity where it is declared.
fn longest_entity(text: &str) -> usize {
    let mut sizes = FxHashMap::<&str, usize>::default();
    for declaration in text.split("<!ENTITY").skip(1) {
        let declaration = declaration.trim_start().trim_start_matches('%').trim_start();
        let (name, rest) = declaration.split_once(|c: char| c.is_ascii_whitespace()).unwrap_or_default();
        let value = rest.split('"').nth(1).unwrap_or_default();
        let inner = value.split('&').skip(1).filter_map(|reference| sizes.get(reference.split_once(';')?.0));
        let size = inner.fold(value.len(), |size, inner| size.saturating_add(*inner));
        let known = sizes.entry(name).or_default();
        *known = size.max(*known);
    }
    sizes.into_values().max().unwrap_or(0)
}

/// Whether an IRI ends in something that can name an element, by XML 1.0's `NCName`.
pub(super) fn ends_in_name(iri: &str) -> bool {
    let can_begin = |c: char| {
        matches!(c, 'A'..='Z' | '_' | 'a'..='z' | '\u{c0}'..='\u{d6}' | '\u{d8}'..='\u{f6}' | '\u{f8}'..='\u{2ff}'
            | '\u{370}'..='\u{37d}' | '\u{37f}'..='\u{1fff}' | '\u{200c}'..='\u{200d}' | '\u{2070}'..='\u{218f}'
            | '\u{2c00}'..='\u{2fef}' | '\u{3001}'..='\u{d7ff}' | '\u{f900}'..='\u{fdcf}' | '\u{fdf0}'..='\u{fffd}'
            | '\u{10000}'..='\u{effff}')
    };
    let can_only_follow =
        |c: &char| matches!(c, '-' | '.' | '0'..='9' | '\u{b7}' | '\u{300}'..='\u{36f}' | '\u{203f}'..='\u{2040}');
    iri.chars().rfind(|c| !can_only_follow(c)).is_some_and(can_begin)
}

/// Passes XML on, with U+FFFD for each character that XML 1.0 cannot hold even as a reference.
///
/// One character stands for one, so offsets into a text stay right. Each write must hold whole characters.
pub(crate) struct ValidXml<W>(pub W);

impl<W: Write> Write for ValidXml<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut copied = 0;
        for at in 0..bytes.len() {
            let (width, replacement) = match bytes[at..] {
                [b'\t' | b'\n', ..] => continue,
                // A reader would turn a bare carriage return into a line feed.
                [b'\r', ..] => (1, "&#13;"),
                [0..0x20, ..] => (1, "\u{fffd}"),
                // U+FFFE and U+FFFF.
                [0xef, 0xbf, 0xbe | 0xbf, ..] => (3, "\u{fffd}"),
                _ => continue,
            };
            self.0.write_all(&bytes[copied..at])?;
            self.0.write_all(replacement.as_bytes())?;
            copied = at + width;
        }
        self.0.write_all(&bytes[copied..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
