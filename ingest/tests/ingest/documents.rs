use std::io::{Cursor, Write};

use tailboard_ingest::{Error, Source, read_document};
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

#[test]
fn a_pdf_without_text_says_what_to_do() {
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>",
    ];
    let (mut pdf, mut offsets) = ("%PDF-1.4\n".to_owned(), String::new());
    for (number, object) in (1..).zip(objects) {
        offsets += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    pdf += &format!(
        "xref\n0 4\n0000000000 65535 f \n{offsets}trailer\n<</Size 4/Root 1 0 R>>\nstartxref\n{}\n%%EOF",
        pdf.len()
    );
    assert!(read("scan.pdf", pdf).unwrap_err().to_string().contains("OCR"));
    assert!(read("cut.pdf", "%PDF-1.4\n").is_err());
}
