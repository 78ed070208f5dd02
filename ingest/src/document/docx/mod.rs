//! The body of a Word file as it prints, with every tracked change accepted.
//!
//! office_oxide, which reads `.doc` for us, does not do for DOCX. Its text (0.1.16) puts a text box inside the sentence that
//! anchors it, gives ☐ as £, keeps a field's unfilled prompt, and lacks superscripts and automatic numbers.

mod numbering;
mod xml;

use std::collections::HashMap;
use std::io::{BufReader, Read};

use tailboard_text::message;

use self::xml::Element;
use super::numbering::Numbering;
use super::symbols::{is_symbol_font, raised, symbol};
use super::{Block, plain_text, text_or_markup};
use crate::source::{Archive, ZIP_MAGIC};
use crate::{Problem, Source};

/// Deleted and moved-away text, the second copy of a text box, phonetic guides, and properties.
const UNPRINTED: [&str; 7] = ["del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr"];
/// How many styles deep a property is looked for, since a damaged file's may be based on each other.
const STYLE_DEPTH: usize = 10;

pub(super) fn read(source: &Source) -> Result<Vec<Block>, Problem> {
    read_package(source, true)
}

/// A Word file that was saved as one XML file.
pub(super) fn read_flat(text: &str) -> Result<Vec<Block>, Problem> {
    Body::default().read(&Element::parse(text.as_bytes())?)
}

/// An embedded Word file may embed no other, or a file that holds itself would never end.
fn read_package(source: &Source, is_outermost: bool) -> Result<Vec<Block>, Problem> {
    let mut archive = source.archive()?;
    // Word Online calls the main part document2.xml.
    let main = links(&mut archive, "")?.into_iter().find(|link| link.kind == "officeDocument");
    let main = main.map_or("word/document.xml".to_owned(), |link| link.target);
    let (mut styles, mut numbering, mut embedded) = (Element::default(), Element::default(), HashMap::new());
    for Link { id, kind, target } in links(&mut archive, &main)? {
        match kind.as_str() {
            _ if archive.index_for_name(&target).is_none() => {}
            "styles" => styles = part(&mut archive, &target)?,
            "numbering" => numbering = part(&mut archive, &target)?,
            "aFChunk" if is_outermost => {
                embedded.insert(id, embedded_blocks(&mut archive, &target)?);
            }
            _ => {}
        }
    }
    let styles = styles.children.iter().flat_map(|root| root.all("style"));
    let styles = styles.filter_map(|style| Some((style.attribute("styleId")?, style))).collect();
    Body { styles, numbering: numbering::read(&numbering), embedded }.read(&part(&mut archive, &main)?)
}

fn part(archive: &mut Archive<'_>, name: &str) -> Result<Element, Problem> {
    Element::parse(BufReader::new(archive.by_name(name).map_err(Problem::damaged)?))
}

/// What one part of the package says of another.
struct Link {
    id: String,
    kind: String,
    target: String,
}

/// The links of a part, or with an empty name those of the package.
fn links(archive: &mut Archive<'_>, name: &str) -> Result<Vec<Link>, Problem> {
    let (folder, file) = name.split_at(name.rfind('/').map_or(0, |at| at + 1));
    let list = format!("{folder}_rels/{file}.rels");
    if archive.index_for_name(&list).is_none() {
        return Ok(Vec::new());
    }
    let link = |element: &Element| {
        let target = element.attribute("Target")?;
        Some(Link {
            id: element.attribute("Id")?.to_owned(),
            kind: element.attribute("Type")?.rsplit('/').next()?.to_owned(),
            target: target.strip_prefix('/').map_or_else(|| format!("{folder}{target}"), str::to_owned),
        })
    };
    Ok(part(archive, &list)?.children.iter().flat_map(|root| &root.children).filter_map(link).collect())
}

/// A file that a report generator left for Word to merge in.
fn embedded_blocks(archive: &mut Archive<'_>, name: &str) -> Result<Vec<Block>, Problem> {
    let mut bytes = Vec::new();
    archive.by_name(name).map_err(Problem::damaged)?.read_to_end(&mut bytes)?;
    let source = Source::new(name, bytes).map_err(|error| error.problem)?;
    match source.bytes() {
        bytes if bytes.starts_with(ZIP_MAGIC) => read_package(&source, false),
        bytes if bytes.starts_with(b"{\\rtf") => Err(unmerged()),
        _ => text_or_markup(&source.decode()?),
    }
}

fn unmerged() -> Problem {
    Problem::Unreadable(message!(
        "文件中嵌有读不出的内容，请用 Word 或 WPS 打开后另存为 DOCX",
        "part of it is an embedded file that cannot be read; open it in Word or WPS and save it as DOCX"
    ))
}

/// Reads the main part, given what the other parts say.
#[derive(Default)]
struct Body<'a> {
    styles: HashMap<&'a str, &'a Element>,
    numbering: Numbering,
    embedded: HashMap<String, Vec<Block>>,
}

/// A paragraph that is being read. It runs on into the next if its mark is deleted.
#[derive(Default)]
struct Paragraph {
    text: String,
    /// What its text boxes hold, which follows it: in place, a box could part 未 from its verb.
    boxes: Vec<Block>,
}

impl Paragraph {
    fn end(&mut self, blocks: &mut Vec<Block>) {
        blocks.push(Block::Paragraph(std::mem::take(&mut self.text)));
        blocks.append(&mut self.boxes);
    }
}

impl<'a> Body<'a> {
    fn read(mut self, document: &Element) -> Result<Vec<Block>, Problem> {
        self.blocks(document.find("body").ok_or_else(|| Problem::damaged("not a Word file"))?)
    }

    /// The content of the body, a cell or a text box.
    fn blocks(&mut self, container: &Element) -> Result<Vec<Block>, Problem> {
        let (mut blocks, mut open) = (Vec::new(), Paragraph::default());
        for element in printed(container, &["p", "tbl", "altChunk"]) {
            if element.name == "p" {
                self.paragraph(element, &mut open, &mut blocks)?;
                continue;
            }
            if !open.text.is_empty() {
                open.end(&mut blocks);
            }
            if element.name == "tbl" {
                blocks.push(self.table(element)?);
            } else {
                blocks.extend(element.attribute("id").and_then(|id| self.embedded.remove(id)).ok_or_else(unmerged)?);
            }
        }
        if !open.text.is_empty() || !open.boxes.is_empty() {
            open.end(&mut blocks);
        }
        Ok(blocks)
    }

    fn table(&mut self, table: &Element) -> Result<Block, Problem> {
        let mut rows = Vec::new();
        for row in printed(table, &["tr"]).into_iter().filter(|row| row.at("trPr/del").is_none()) {
            let cells = printed(row, &["tc"]).into_iter().map(|cell| Ok(plain_text(&self.blocks(cell)?)));
            rows.push(cells.collect::<Result<_, Problem>>()?);
        }
        Ok(Block::Table(rows))
    }

    fn paragraph(&mut self, paragraph: &Element, open: &mut Paragraph, blocks: &mut Vec<Block>) -> Result<(), Problem> {
        let style = paragraph.value("pPr/pStyle");
        for run in printed(paragraph, &["r"]) {
            if !self.is_unseen(run, style) {
                self.run(run, open)?;
            }
        }
        if ["pPr/rPr/del", "pPr/rPr/moveFrom"].iter().any(|path| paragraph.at(path).is_some()) {
            return Ok(());
        }
        let numbered = |path: &str| paragraph.value(path).or_else(|| self.styles(style).find_map(|s| s.value(path)));
        let (list, depth) = (numbered("pPr/numPr/numId"), numbered("pPr/numPr/ilvl"));
        let depth = depth.and_then(|depth| depth.parse().ok()).unwrap_or(0);
        if let Some(label) = list.and_then(|list| self.numbering.next(list, depth)).filter(|_| !open.text.is_empty()) {
            open.text.insert_str(0, &label);
        }
        open.end(blocks);
        Ok(())
    }

    /// Whether a run is hidden or crossed out, by its own properties or by a style's.
    fn is_unseen(&self, run: &Element, paragraph_style: Option<&str>) -> bool {
        ["rPr/vanish", "rPr/strike", "rPr/dstrike"].iter().any(|path| {
            let mut styles = self.styles(run.value("rPr/rStyle")).chain(self.styles(paragraph_style));
            run.switch(path).or_else(|| styles.find_map(|style| style.switch(path))) == Some(true)
        })
    }

    /// A style, and then those that it is based on.
    fn styles(&self, id: Option<&str>) -> impl Iterator<Item = &'a Element> + use<'a, '_> {
        let style = |id: Option<&str>| self.styles.get(id?).copied();
        std::iter::successors(style(id), move |based| style(based.value("basedOn"))).take(STYLE_DEPTH)
    }

    fn run(&mut self, run: &Element, open: &mut Paragraph) -> Result<(), Problem> {
        let parts = ["t", "tab", "br", "cr", "noBreakHyphen", "sym", "checkBox", "txbxContent"];
        for part in printed(run, &parts) {
            match part.name.as_str() {
                "t" => open.text.extend(part.text.chars().map(|character| shown(character, run))),
                "tab" => open.text.push('\t'),
                "noBreakHyphen" => open.text.push('-'),
                "sym" => {
                    let code = part.attribute("char").and_then(|code| u32::from_str_radix(code, 16).ok());
                    open.text.extend(code.map(|code| symbol(part.attribute("font").unwrap_or_default(), code)));
                }
                "checkBox" => {
                    let is_ticked = part.switch("checked").or(part.switch("default")) == Some(true);
                    open.text.push(if is_ticked { '☑' } else { '☐' });
                }
                "txbxContent" => open.boxes.extend(self.blocks(part)?),
                // A page may end in the middle of a sentence.
                _ if part.attribute("type") == Some("page") => {}
                _ => open.text.push('\n'),
            }
        }
        Ok(())
    }
}

/// A character as its run's font and position show it.
fn shown(character: char, run: &Element) -> char {
    let font = run.at("rPr/rFonts").and_then(|fonts| fonts.attribute("ascii")).filter(|font| is_symbol_font(font));
    match (font, character) {
        (Some(font), '\0'..='\u{FF}' | '\u{F000}'..='\u{F0FF}') => symbol(font, character.into()),
        _ if run.value("rPr/vertAlign") == Some("superscript") => raised(character),
        _ => character,
    }
}

/// The outermost elements with one of these names, through any wrappers, less what does not print.
fn printed<'e>(parent: &'e Element, names: &[&str]) -> Vec<&'e Element> {
    let mut found = Vec::new();
    for child in &parent.children {
        let is_placeholder = child.name == "sdt" && child.switch("sdtPr/showingPlcHdr") == Some(true);
        if names.contains(&child.name.as_str()) {
            found.push(child);
        } else if !is_placeholder && !UNPRINTED.contains(&child.name.as_str()) {
            found.extend(printed(child, names));
        }
    }
    found
}
