//! Writing Word files: a title, headings, paragraphs, tables and charts on A4 paper.

mod chart;

use std::io::{Cursor, Write};

use quick_xml::escape::escape;
use zip::write::SimpleFileOptions;

use crate::{Error, Problem};

/// The media type of a DOCX file.
pub const WORD_MEDIA_TYPE: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";

const PROLOGUE: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
const NAMESPACE: &str = r#"xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main""#;
const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CONTENT_TYPES: &str = r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/>"#;
const STYLES_MEDIA_TYPE: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.styles+xml";
/// A4 with margins of 15 mm, in twentieths of a point.
const PAGE: &str = r#"<w:pgSz w:w="11906" w:h="16838"/>
<w:pgMar w:top="850" w:right="850" w:bottom="850" w:left="850" w:header="0" w:footer="400" w:gutter="0"/>"#;
const PAGE_NUMBER: &str = r#"<w:p><w:pPr><w:pStyle w:val="Note"/><w:jc w:val="center"/></w:pPr>
<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple></w:p>"#;
const FOOTER_MEDIA_TYPE: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.footer+xml";
const TEXT_WIDTH: usize = 11906 - 2 * 850;

/// A document being written. Users' text stays text, whatever it holds.
#[derive(Clone, Debug)]
pub struct WordFile {
    body: String,
    half_points: u32,
    /// The part of each chart.
    charts: Vec<String>,
    has_page_numbers: bool,
}

impl WordFile {
    /// An empty document whose paragraphs are set at this size in points.
    pub fn new(points: f32) -> Self {
        Self { body: String::new(), half_points: (points * 2.0) as u32, charts: Vec::new(), has_page_numbers: false }
    }

    /// With each page's number at its foot.
    #[must_use]
    pub fn with_page_numbers(self) -> Self {
        Self { has_page_numbers: true, ..self }
    }

    /// Adds a centred title.
    pub fn title(&mut self, text: &str) {
        self.body += &paragraph("Title", text);
    }

    /// Adds a heading, which stays on the page of what follows it.
    pub fn heading(&mut self, text: &str) {
        self.body += &paragraph("Heading1", text);
    }

    /// Adds a paragraph. Line breaks in it are kept.
    pub fn paragraph(&mut self, text: &str) {
        self.body += &paragraph("Normal", text);
    }

    /// Adds a paragraph that stays on the page of what follows it.
    pub fn lead_in(&mut self, text: &str) {
        self.body += &paragraph("LeadIn", text);
    }

    /// Adds a paragraph in smaller type, which stays on the page of what follows it.
    pub fn note(&mut self, text: &str) {
        self.body += &paragraph("Note", text);
    }

    /// Adds a paragraph at the right margin, with room above it to sign in.
    pub fn signature(&mut self, text: &str) {
        self.body += &paragraph("Signature", text);
    }

    /// Adds a ruled table whose first row is its header. Columns are as wide as their shares of `widths`.
    pub fn table(&mut self, widths: &[usize], rows: &[Vec<String>]) {
        let total = widths.iter().sum::<usize>().max(1);
        let columns = widths.iter().map(|width| format!(r#"<w:gridCol w:w="{}"/>"#, TEXT_WIDTH * width / total));
        let rules = ["top", "left", "bottom", "right", "insideH", "insideV"]
            .map(|side| format!(r#"<w:{side} w:val="single" w:sz="4" w:color="808080"/>"#));
        self.body += &format!(
            r#"<w:tbl><w:tblPr><w:tblW w:w="{TEXT_WIDTH}" w:type="dxa"/><w:tblBorders>{}</w:tblBorders>
<w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="80" w:type="dxa"/><w:right w:w="80" w:type="dxa"/></w:tblCellMar>
</w:tblPr><w:tblGrid>{}</w:tblGrid>"#,
            rules.concat(),
            columns.collect::<String>()
        );
        for (at, row) in rows.iter().enumerate() {
            let (style, repeated) = if at == 0 { ("TableHeader", "<w:tblHeader/>") } else { ("Normal", "") };
            let cell =
                |column| format!("<w:tc>{}</w:tc>", paragraph(style, row.get(column).map_or("", String::as_str)));
            let cells: String = (0..widths.len()).map(cell).collect();
            self.body += &format!("<w:tr><w:trPr><w:cantSplit/>{repeated}</w:trPr>{cells}</w:tr>");
        }
        self.body += "</w:tbl>";
    }

    /// Adds a chart with a labelled bar for each value, as wide as the text. `name` says what the values are.
    pub fn bar_chart(&mut self, name: &str, values: &[(String, f64)]) {
        self.charts.push(chart::bars(name, values));
        self.body += &chart::placed(self.charts.len(), name, values, TEXT_WIDTH);
    }

    /// The bytes of the DOCX file.
    pub fn to_docx(&self) -> Result<Vec<u8>, Error> {
        self.zipped().map_err(|error| Problem::Unreadable(format!("it cannot be written: {error}")).of("document"))
    }

    fn zipped(&self) -> zip::result::ZipResult<Vec<u8>> {
        // Word wants a paragraph after a table.
        let closing = if self.body.ends_with("</w:tbl>") { "<w:p/>" } else { "" };
        // The charts come first, since the body knows them by their numbers.
        let mut linked = Vec::new();
        for (xml, number) in self.charts.iter().zip(1..) {
            linked.push(("chart", format!("charts/chart{number}.xml"), chart::MEDIA_TYPE, xml.clone()));
        }
        let mut footer = String::new();
        if self.has_page_numbers {
            let xml = format!("<w:ftr {NAMESPACE}>{PAGE_NUMBER}</w:ftr>");
            linked.push(("footer", "footer.xml".into(), FOOTER_MEDIA_TYPE, xml));
            footer = format!(
                r#"<w:footerReference xmlns:r="{RELATIONSHIPS}" w:type="default" r:id="rId{}"/>"#,
                linked.len()
            );
        }
        linked.push(("styles", "styles.xml".into(), STYLES_MEDIA_TYPE, self.styles()));
        let body = format!("{}{closing}<w:sectPr>{footer}{PAGE}</w:sectPr>", self.body);
        let types = linked
            .iter()
            .map(|(_, name, media, _)| format!(r#"<Override PartName="/word/{name}" ContentType="{media}"/>"#));
        let parts = [
            ("[Content_Types].xml", format!("{CONTENT_TYPES}{}</Types>", types.collect::<String>())),
            ("_rels/.rels", relationships([("officeDocument", "word/document.xml")])),
            (
                "word/_rels/document.xml.rels",
                relationships(linked.iter().map(|(kind, name, ..)| (*kind, name.as_str()))),
            ),
            ("word/document.xml", format!("<w:document {NAMESPACE}><w:body>{body}</w:body></w:document>")),
        ];
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let linked = linked.into_iter().map(|(_, name, _, xml)| (format!("word/{name}"), xml));
        for (name, xml) in parts.map(|(name, xml)| (name.to_owned(), xml)).into_iter().chain(linked) {
            archive.start_file(name, SimpleFileOptions::default())?;
            write!(archive, "{PROLOGUE}{xml}")?;
        }
        Ok(archive.finish()?.into_inner())
    }

    /// Lines have an exact height, so that a page holds as much whichever fonts the reader's machine has.
    fn styles(&self) -> String {
        let size = self.half_points;
        let styles = [
            ("Normal", "Normal", size, 0, "", "", ""),
            ("Title", "Title", size + 12, 0, "<w:keepNext/>", r#"<w:jc w:val="center"/>"#, "<w:b/>"),
            ("Heading1", "heading 1", size + 2, 100, "<w:keepNext/>", r#"<w:outlineLvl w:val="0"/>"#, "<w:b/>"),
            ("TableHeader", "Table Header", size, 0, "<w:keepNext/>", "", "<w:b/>"),
            ("LeadIn", "Lead In", size, 0, "<w:keepNext/>", "", ""),
            ("Signature", "Signature", size, 480, "", r#"<w:jc w:val="right"/>"#, ""),
            ("Note", "Note", size.saturating_sub(2), 0, "<w:keepNext/>", "", ""),
        ];
        let styles = styles.map(|(id, name, size, before, keep, placing, weight)| {
            format!(
                r#"<w:style w:type="paragraph" w:styleId="{id}"><w:name w:val="{name}"/>
<w:pPr>{keep}<w:spacing w:before="{before}" w:after="20" w:line="{}" w:lineRule="exact"/>{placing}</w:pPr>
<w:rPr><w:rFonts w:ascii="Times New Roman" w:hAnsi="Times New Roman" w:eastAsia="宋体"/>{weight}<w:sz w:val="{size}"/>
<w:lang w:eastAsia="zh-CN"/></w:rPr></w:style>"#,
                size * 14
            )
        });
        format!("<w:styles {NAMESPACE}>{}</w:styles>", styles.concat())
    }
}

/// Links to parts, each by its kind and its path. They are numbered from `rId1`.
fn relationships<'a>(links: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let link = |((kind, target), number)| {
        format!(r#"<Relationship Id="rId{number}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>"#)
    };
    let links: String = links.into_iter().zip(1..).map(link).collect();
    format!(
        r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{links}</Relationships>"#
    )
}

/// Users' text as XML can hold it.
fn escaped(text: &str) -> String {
    escape(text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")).into_owned()
}

fn paragraph(style: &str, text: &str) -> String {
    let run = |line: &str| format!(r#"<w:t xml:space="preserve">{}</w:t>"#, escaped(line));
    let lines: Vec<_> = text.lines().map(run).collect();
    format!(r#"<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r>{}</w:r></w:p>"#, lines.join("<w:br/>"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Source, read_document};

    #[test]
    fn what_is_written_reads_back_as_text() {
        let mut file = WordFile::new(10.5).with_page_numbers();
        file.title("交底𠮷");
        file.paragraph("</w:t> & \u{7}\r\n第二行");
        file.table(&[1, 2], &[vec!["危险点".into(), "措施".into()], vec!["触电".into(), "验电".into()]]);
        let text = read_document(&Source::new("sheet.docx", file.to_docx().unwrap()).unwrap()).unwrap();
        assert_eq!(text, "交底𠮷\n</w:t> &  \n第二行\n危险点\t措施\n触电\t验电");
    }
}
