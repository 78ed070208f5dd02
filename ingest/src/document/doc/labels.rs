//! The automatic number of each paragraph. The library gives none, so they are read from the file's own structures.

use std::collections::VecDeque;
use std::io::Cursor;

use office_oxide::cfb::CfbReader;

use super::binary::{Plc, property, slice, u16_at, u32_at};
use super::lists;

// Places among the `Fib`'s pairs of an offset and a length.
const STYLES: usize = 1;
const PARAGRAPH_PAGES: usize = 13;
const PIECES: usize = 33;
const LIST_DEFINITIONS: usize = 73;
const LISTS: usize = 74;
// `sprmPIlfo` and `sprmPIlvl`.
const LIST_PROPERTY: usize = 0x460B;
const DEPTH_PROPERTY: usize = 0x260A;
const PAGE_BYTES: usize = 512;
/// How many styles a paragraph inherits from at most, which also ends a cycle.
const INHERITED: usize = 12;
/// How many paragraphs in a row the library may leave out, as it does hidden ones.
const SKIPPED: usize = 50;

/// The paragraphs of the main text that have yet to be matched: the letters of each, and its label.
#[derive(Default)]
pub(super) struct Labels(VecDeque<(String, Option<String>)>);

impl Labels {
    /// None if the file has no lists, or is older than Word 97.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let file = Streams::open(bytes)?;
        let mut numbering = lists::read(file.onward(LIST_DEFINITIONS)?, file.onward(LISTS)?)?;
        let (pages, styles) = (Plc::new(file.part(PARAGRAPH_PAGES)?, 4)?, styles(file.part(STYLES)?)?);
        let mut paragraphs = VecDeque::new();
        for (text, mark) in file.paragraphs()? {
            let place = file.properties(&pages, mark).and_then(|own| place_in_list(own, &styles));
            let label = place.and_then(|(list, depth)| numbering.next(&list.to_string(), depth));
            paragraphs.extend(Some((letters(&text), label)).filter(|(letters, _)| !letters.is_empty()));
        }
        Some(Self(paragraphs))
    }

    /// The library's next paragraph, with its label. Its letters are the stored ones, less any that are hidden or deleted.
    pub fn label(&mut self, text: String) -> String {
        let shown = letters(&text);
        let holds_it = |(stored, _): &(String, _)| {
            let mut stored = stored.chars();
            shown.chars().all(|letter| stored.any(|own| own == letter))
        };
        let found = self.0.iter().take(SKIPPED).position(holds_it).filter(|_| !shown.is_empty());
        let label = found.and_then(|at| self.0.drain(..=at).next_back()?.1);
        label.unwrap_or_default() + &text
    }
}

/// Figures count only where there is nothing else, since the library raises those of a superscript.
fn letters(text: &str) -> String {
    let letters: String = text.chars().filter(|c| c.is_ascii_alphabetic() || tailboard_text::is_han(*c)).collect();
    if letters.is_empty() { text.chars().filter(char::is_ascii_digit).collect() } else { letters }
}

struct Streams {
    main: Vec<u8>,
    table: Vec<u8>,
}

impl Streams {
    fn open(bytes: &[u8]) -> Option<Self> {
        const WORD_97: usize = 0xC0;
        let mut file = CfbReader::new(Cursor::new(bytes)).ok()?;
        let main = file.open_stream("WordDocument").ok().filter(|main| u16_at(main, 2) >= Some(WORD_97))?;
        let table = file.open_stream(if u16_at(&main, 10)? & 0x0200 == 0 { "0Table" } else { "1Table" }).ok()?;
        Some(Self { main, table })
    }

    /// The offset and the length of a structure that the file has.
    fn place(&self, structure: usize) -> Option<(usize, usize)> {
        let at = 154 + 8 * structure;
        u32_at(&self.main, at).zip(u32_at(&self.main, at + 4)).filter(|&(_, length)| length > 0)
    }

    fn part(&self, structure: usize) -> Option<&[u8]> {
        self.place(structure).and_then(|(at, length)| slice(&self.table, at, length))
    }

    /// For a structure that runs on past its stated length.
    fn onward(&self, structure: usize) -> Option<&[u8]> {
        self.table.get(self.place(structure)?.0..)
    }

    /// Each paragraph of the main text, and the offset of the mark that ends it.
    fn paragraphs(&self) -> Option<Vec<(String, usize)>> {
        const ONE_BYTE_EACH: usize = 0x4000_0000;
        let mut pieces = self.part(PIECES)?;
        while pieces.first() == Some(&1) {
            pieces = pieces.get(3 + u16_at(pieces, 1)?..)?;
        }
        let pieces = Plc::new(slice(pieces, 5, u32_at(pieces, 1)?)?, 8)?;
        // Pieces may overlap, so the stream's size bounds the work.
        let (mut left, mut paragraphs, mut open) =
            (u32_at(&self.main, 76)?.min(self.main.len()), Vec::new(), String::new());
        for (start, end, piece) in pieces.entries() {
            let offset = u32_at(piece, 2)?;
            let (first, width) =
                if offset & ONE_BYTE_EACH == 0 { (offset, 2) } else { ((offset - ONE_BYTE_EACH) / 2, 1) };
            let length = end.checked_sub(start)?.min(left);
            left -= length;
            for at in (first..).step_by(width).take(length) {
                let unit = if width == 1 { usize::from(*self.main.get(at)?) } else { u16_at(&self.main, at)? };
                match char::from_u32(unit as u32) {
                    // The ends of a paragraph and of a cell.
                    Some('\r' | '\x07') => paragraphs.push((std::mem::take(&mut open), at)),
                    other => open.extend(other),
                }
            }
        }
        Some(paragraphs)
    }

    /// The style and then the properties of the paragraph that ends at this offset.
    fn properties(&self, pages: &Plc<'_>, mark: usize) -> Option<&[u8]> {
        let page = slice(&self.main, (u32_at(pages.at(mark)?, 0)? & 0x003F_FFFF) * PAGE_BYTES, PAGE_BYTES)?;
        let at = 2 * usize::from(Plc::counted(page, 13, page[PAGE_BYTES - 1].into())?.at(mark)?[0]);
        match usize::from(page[at]) {
            _ if at == 0 => None,
            0 => slice(page, at + 2, 2 * usize::from(page[at + 1])),
            words => slice(page, at + 1, 2 * words - 1),
        }
    }
}

/// A paragraph style.
struct Style<'a> {
    based_on: usize,
    properties: &'a [u8],
}

/// The style sheet, by `istd`.
fn styles(sheet: &[u8]) -> Option<Vec<Option<Style<'_>>>> {
    let (count, fixed) = (u16_at(sheet, 2)?, u16_at(sheet, 4)?);
    let (mut at, mut styles) = (2 + u16_at(sheet, 0)?, Vec::new());
    for _ in 0..count {
        let style = slice(sheet, at + 2, u16_at(sheet, at)?)?;
        styles.push(paragraph_style(style, fixed));
        at += 2 + style.len().next_multiple_of(2);
    }
    Some(styles)
}

/// A style has a `fixed` part, its name, and then its own `istd` and properties.
fn paragraph_style(style: &[u8], fixed: usize) -> Option<Style<'_>> {
    let kind_and_base = u16_at(style, 2).filter(|word| word & 0x0F == 1)?;
    let at = fixed + 2 * (u16_at(style, fixed)? + 2);
    Some(Style { based_on: kind_and_base >> 4, properties: slice(style, at + 2, u16_at(style, at)?)?.get(2..)? })
}

/// A paragraph's list and its depth there: its own, or else its style's.
fn place_in_list(own: &[u8], styles: &[Option<Style<'_>>]) -> Option<(u16, usize)> {
    let style = |at: usize| styles.get(at)?.as_ref();
    let inherited = std::iter::successors(style(u16_at(own, 0)?), |above| style(above.based_on)).take(INHERITED);
    let lists: Vec<_> = [&own[2..]].into_iter().chain(inherited.map(|style| style.properties)).collect();
    let nearest = |code| lists.iter().find_map(|properties| property(properties, code));
    let list = i16::from_le_bytes(*nearest(LIST_PROPERTY)?.first_chunk()?).unsigned_abs();
    Some((list, nearest(DEPTH_PROPERTY).map_or(0, |depth| depth[0].into())))
}
