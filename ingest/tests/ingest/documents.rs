use std::io::{Cursor, Write};

use tailboard_ingest::{Block, Error, Source, read_blocks, read_document};
use zip::write::{SimpleFileOptions, ZipWriter};

pub fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Result<String, Error> {
    read_document(&Source::new(name, bytes.into())?)
}

#[test]
fn a_word_file_reads_with_its_changes_accepted() {
    let body = r#"<w:document><w:body>
        <w:p><w:pPr><w:tabs><w:tab w:pos="1"/></w:tabs><w:rPr><w:del w:id="1"/></w:rPr></w:pPr><w:r><w:t>监护人</w:t></w:r></w:p>
        <w:p><w:del><w:r><w:delText>已</w:delText><w:br/></w:r></w:del><w:ins><w:r><w:t>未</w:t></w:r></w:ins>
            <w:moveFrom><w:r><w:t>旧</w:t></w:r></w:moveFrom><w:r><w:t>到场 &lt;&#x41;&gt;。</w:t></w:r></w:p>
        <w:tbl><w:tr><w:tc><w:p><w:r><w:t>原因</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>未验电</w:t></w:r></w:p></w:tc></w:tr>
            <w:tr><w:trPr><w:del w:id="2"/></w:trPr><w:tc><w:p><w:r><w:t>删去的行</w:t></w:r></w:p></w:tc></w:tr></w:tbl>
        <w:p><w:r><w:t>完</w:t></w:r></w:p></w:body></w:document>"#;
    assert_eq!(read("a.docx", zipped(&[("word/document.xml", body)])).unwrap(), "监护人未到场 <A>。\n原因\t未验电\n完");
}

#[test]
fn markdown_loses_its_marks_and_text_only_its_encoding() {
    let text = "# 事故经过\r\n- **未验电**即挂接地线\r\n\r\n| 甲 | 乙 |\r\n|---|---|\r\n";
    assert_eq!(read("a.md", text).unwrap(), "事故经过\n未验电即挂接地线\n\n甲\t乙");
    assert_eq!(read("a.txt", encoding_rs::GBK.encode(text).0).unwrap(), text.replace('\r', "").trim_end());
}

fn body(content: &str) -> String {
    format!("<w:document><w:body>{content}</w:body></w:document>")
}

fn run(properties: &str, text: &str) -> String {
    format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>")
}

fn links(kind: &str, target: &str) -> String {
    format!(r#"<Relationships><Relationship Id="r1" Type="relationships/{kind}" Target="{target}"/></Relationships>"#)
}

/// The text of one paragraph.
fn paragraph(runs: &[&str]) -> String {
    read("a.docx", zipped(&[("word/document.xml", &body(&format!("<w:p>{}</w:p>", runs.concat())))])).unwrap()
}

/// The text of a body that comes with one more part.
fn with_part(content: &str, kind: &str, part: &str) -> Result<String, Error> {
    let (document, links) = (body(content), links(kind, "part"));
    read(
        "a.docx",
        zipped(&[("word/document.xml", &document), ("word/_rels/document.xml.rels", &links), ("word/part", part)]),
    )
}

#[test]
fn tick_boxes_and_signs_are_read_however_word_stores_them() {
    let symbol = |font: &str, code: &str| format!(r#"<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>"#);
    let field = |state: &str| {
        format!("<w:r><w:fldChar><w:ffData><w:checkBox>{state}</w:checkBox></w:ffData></w:fldChar></w:r>")
    };
    let runs = [
        symbol("Wingdings 2", "00A3"),
        symbol("Wingdings 2", "F052"),
        symbol("Wingdings", "F0A8"),
        run(r#"<w:rFonts w:ascii="Wingdings"/>"#, "\u{F0FE}无票"),
        field(r#"<w:default w:val="0"/>"#),
        field(r#"<w:default w:val="0"/><w:checked/>"#),
        symbol("Symbol", "F0A3"),
        symbol("Symbol", "F057"),
    ];
    assert_eq!(paragraph(&[&runs.concat()]), "☐☑☐☑无票☐☑≤Ω");
}

#[test]
fn what_does_not_print_is_not_read() {
    let prompt = format!(
        "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{}</w:sdtContent></w:sdt>",
        run("", "如：无票")
    );
    let filled = format!("<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>", run("", "放电"));
    let (hidden, struck) = (run("<w:vanish/>", "未"), run("<w:strike/>", "没有"));
    assert_eq!(paragraph(&[&run(r#"<w:vanish w:val="0"/>"#, "已"), &hidden, &struck, &prompt, &filled]), "已放电");

    let styles = r#"<w:styles><w:style w:styleId="a"><w:rPr><w:vanish/></w:rPr></w:style>
        <w:style w:styleId="b"><w:basedOn w:val="a"/></w:style></w:styles>"#;
    let content = format!("<w:p>{}{}</w:p>", run(r#"<w:rStyle w:val="b"/>"#, "未"), run("", "放电"));
    assert_eq!(with_part(&content, "styles", styles).unwrap(), "放电");
}

#[test]
fn a_power_stays_a_power() {
    assert_eq!(paragraph(&[&run("", "10"), &run(r#"<w:vertAlign w:val="superscript"/>"#, "-6")]), "10⁻⁶");
}

#[test]
fn a_text_box_follows_its_paragraph() {
    let frame = format!("<w:txbxContent><w:p>{}</w:p></w:txbxContent>", run("", "附图"));
    let frame = format!("<w:r><mc:Choice>{frame}</mc:Choice><mc:Fallback>{frame}</mc:Fallback></w:r>");
    assert_eq!(paragraph(&[&run("", "他未"), &frame, &run("", "放电。")]), "他未放电。\n附图");
}

#[test]
fn automatic_numbers_open_their_paragraphs() {
    let numbering = r#"<w:numbering><w:abstractNum w:abstractNumId="1">
        <w:lvl w:ilvl="0"><w:start w:val="109"/><w:numFmt w:val="chineseCounting"/><w:lvlText w:val="%1、"/></w:lvl>
        <w:lvl w:ilvl="1"><w:isLgl/><w:lvlText w:val="%1.%2"/></w:lvl></w:abstractNum>
        <w:num w:numId="2"><w:abstractNumId w:val="1"/></w:num>
        <w:num w:numId="1"><w:abstractNumId w:val="1"/>
            <w:lvlOverride w:ilvl="0"><w:startOverride w:val="12"/></w:lvlOverride></w:num></w:numbering>"#;
    let item = |(list, depth)| {
        let number = format!(r#"<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list}"/></w:numPr>"#);
        format!("<w:p><w:pPr>{number}</w:pPr>{}</w:p>", run("", "文"))
    };
    let content = [(2, 0), (2, 1), (2, 1), (2, 0), (2, 1), (1, 0), (0, 0)].map(item).concat();
    assert_eq!(
        with_part(&content, "numbering", numbering).unwrap(),
        "一百零九、文\n109.1 文\n109.2 文\n一百一十、文\n110.1 文\n十二、文\n文"
    );
}

#[test]
fn an_embedded_file_is_read_or_refused() {
    let content = format!(r#"<w:p>{}</w:p><w:altChunk r:id="r1"/>"#, run("", "快报"));
    assert_eq!(with_part(&content, "aFChunk", "<html><p>未放电。</p></html>").unwrap(), "快报\n未放电。");
    for unreadable in ["{\\rtf1 words}", "MIME-Version: 1.0"] {
        assert!(with_part(&content, "aFChunk", unreadable).unwrap_err().to_string().contains("DOCX"));
    }
}

#[test]
fn the_main_part_may_have_any_name() {
    let (links, document) =
        (links("officeDocument", "/word/main.xml"), body(&format!("<w:p>{}</w:p>", run("", "未放电"))));
    assert_eq!(read("a.docx", zipped(&[("_rels/.rels", &links), ("word/main.xml", &document)])).unwrap(), "未放电");
}

#[test]
fn a_word_file_that_is_cut_short_or_nested_without_end_is_refused() {
    for document in ["<w:document><w:body><w:p><w:r><w:t>他".to_owned(), body(&"<w:p>".repeat(100_000))] {
        assert!(read("a.docx", zipped(&[("word/document.xml", &document)])).is_err());
    }
}

#[test]
fn markup_that_is_named_doc_reads_as_its_words() {
    let page = "<html><head><title>页</title><style>p{margin:0}</style></head><body><!-- <p>注</p> -->\
        <P>他<span\nlang=EN-US>未</span>\n放电<span style='display: none'><span>吗</span>呢</span>，距离<1&nbsp;m<sup>2</sup>&#12290;</P>\
        <table><tr><td><p>甲</p></td><td>&ldquo;乙&rdquo;</td></tr></table></body></html>";
    assert_eq!(read("a.doc", page).unwrap(), "他未放电，距离<1 m²。\n甲\t“乙”");
    let flat =
        format!("<?xml version='1.0'?><w:wordDocument><w:body><w:p>{}</w:p></w:body></w:wordDocument>", run("", "文"));
    assert_eq!(read("a.doc", flat).unwrap(), "文");
}

/// LibreOffice wrote the sample. It has a text box after 没有, and hidden words after 放电.
#[test]
fn a_word_97_file_is_read_with_its_table() {
    let bytes = include_bytes!("../files/report.doc");
    let mut blocks = read_blocks(&Source::new("a.doc", bytes.to_vec()).unwrap()).unwrap();
    blocks.retain(|block| *block != Block::Paragraph(String::new()));
    let words = |text: &str| Block::Paragraph(text.into());
    let table = Block::Table(vec![vec!["间接原因".into(), "无人监护".into()]]);
    assert_eq!(blocks, [words("一、事故原因"), words("他没有放电，电缆截面为240mm²。"), table, words("示意图")]);
    assert!(read("a.doc", &bytes[..2000]).is_err());
}

/// LibreOffice wrote the sample, and shows these numbers. Its headings are numbered by their style.
#[test]
fn a_word_97_file_has_its_automatic_numbers() {
    let bytes = include_bytes!("../files/numbered.doc");
    let shown = "一、事故经过\n直接原因\n二、原因分析\n（一）直接原因\n1）未验电\n2）未接地\n（二）间接原因\n1）监护不力\n备注\n\
                 4 验电\n4.1 逐相进行\t合格\n4.2 戴绝缘手套";
    assert_eq!(read("a.doc", &bytes[..]).unwrap(), shown);
    // Damage anywhere gives some text or an error, and never a panic.
    for at in (0..bytes.len()).step_by(23) {
        let mut damaged = bytes.to_vec();
        damaged[at] ^= 0xFF;
        assert!(read("a.doc", &damaged[..]).ok().is_none_or(|text| !text.is_empty()));
    }
}

/// A PDF with one page of 200 by 200 points for each content stream. `/I` is a picture.
fn pdf(pages: &[&str], trailer: &str) -> String {
    let stream =
        |keys: &str, content: &str| format!("<<{keys}/Length {}>>\nstream\n{content}\nendstream", content.len());
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Courier>>".to_owned(),
        stream("/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8", "x"),
    ];
    for content in pages {
        let resources = "/Resources<</Font<</F 3 0 R>>/XObject<</I 4 0 R>>>>";
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]{resources}/Contents {} 0 R>>",
            objects.len() + 2
        ));
        objects.push(stream("", content));
    }
    let (mut pdf, mut offsets, size) = ("%PDF-1.4\n".to_owned(), String::new(), objects.len() + 1);
    for (number, object) in (1..).zip(objects) {
        offsets += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let table = format!("xref\n0 {size}\n0000000000 65535 f \n{offsets}");
    format!("{pdf}{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{}\n%%EOF", pdf.len())
}

const FULL_LINE: &str = "BT /F 10 Tf 10 20 Td (On that day the crew did not) Tj ET";

#[test]
fn a_pdf_without_text_says_what_to_do() {
    assert!(read("scan.pdf", pdf(&[""], "")).unwrap_err().to_string().contains("OCR"));
    assert!(read("cut.pdf", "%PDF-1.4\n").is_err());
}

#[test]
fn a_scanned_page_is_named_and_a_photograph_is_not() {
    let error = read("a.pdf", pdf(&[FULL_LINE, "200 0 0 200 0 0 cm /I Do", FULL_LINE], "")).unwrap_err().to_string();
    assert!(error.contains(" 2 ") && error.contains("OCR"), "{error}");
    assert!(read("a.pdf", pdf(&[FULL_LINE, "120 0 0 90 40 40 cm /I Do"], "")).is_ok());
}

#[test]
fn a_watermark_does_not_part_a_sentence() {
    let marked = "/Artifact <</Type/Pagination/Subtype/Watermark>> BDC BT /F 30 Tf 50 100 Td (DRAFT) Tj ET EMC";
    let diagonal = "q .7071 .7071 -.7071 .7071 50 60 cm BT /F 30 Tf (DRAFT) Tj ET Q";
    for watermark in [marked, diagonal] {
        let pages = [&format!("{FULL_LINE} {watermark}"), "BT /F 10 Tf 10 180 Td (earth it.) Tj ET"];
        assert_eq!(read("a.pdf", pdf(&pages, "")).unwrap(), "On that day the crew did not earth it.");
    }
}

#[test]
fn a_pdf_with_a_password_says_so() {
    let key = "ab".repeat(32);
    let locked =
        pdf(&[FULL_LINE], &format!("/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>"));
    let error = read("a.pdf", locked).unwrap_err().to_string();
    assert!(error.contains("has a password;") && !error.contains("OCR"), "{error}");
}
