use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use tailboard_ingest::export::{Sheet, Value, to_csv, to_xlsx};
use tailboard_ingest::{Error, Field, Mapping, Source, Table, Tables, limits, read_tables};

use crate::documents::zipped;

fn read(name: &str, bytes: impl Into<Vec<u8>>, map: &[&str]) -> Result<Tables, Error> {
    let fields = [
        Field::new("text", "违章内容|违章描述").or("内容").required(),
        Field::new("date", "违章时间"),
        Field::new("level", "作业风险等级").or("风险等级").unlike("电网风险等级"),
    ];
    read_tables(&Source::new(name, bytes.into())?, &fields, &Mapping::parse(map)?)
}

fn table(text: &str) -> Table {
    read("a.csv", text, &[]).unwrap().tables.remove(0)
}

fn values<'a>(table: &'a Table, field: &str) -> Vec<&'a str> {
    table.rows.iter().map(|row| table.get(row, field)).collect()
}

const CLEAN: &str = "序号,违章时间,违章内容\n1,2023-05-06,\"未戴安全帽,未系安全带\"\n2,2023-05-07,工作负责人不在现场\n";

#[test]
fn ordinary_files_read_like_the_clean_one() {
    let utf16 = |text: &str| [0xFF, 0xFE].into_iter().chain(text.encode_utf16().flat_map(u16::to_le_bytes)).collect();
    let with = |separator: &str| CLEAN.replace(',', separator).replace(&format!("帽{separator}"), "帽,");
    let files: [Vec<u8>; 11] = [
        encoding_rs::GB18030.encode(CLEAN).0.into(),
        utf16(&with("\t")),
        format!("\u{FEFF}{}", CLEAN.replace('\n', "\r\n")).into(),
        CLEAN.replace('\n', "\r").into(),
        with(";").into(),
        with(", ").into(),
        format!("sep=|\n{}", with("|")).into(),
        format!("五月违章台账,,\n填报单位：安监部,,日期：2023年6月\n\n{CLEAN},,\n合计,,2\n填表人：某某,,\n").into(),
        format!("基本情况,,违章情况\n{CLEAN}").into(),
        CLEAN.replace("违章内容\n", " 违章 内容（必填）\u{3000}\n,,-\n").into(),
        format!("{}序号,违章时间,违章内容\n", CLEAN.replace("\n2", "\n\n2")).into(),
    ];
    let cells = |table: &Table| table.rows.iter().map(|row| row.cells.clone()).collect::<Vec<_>>();
    for (index, file) in files.into_iter().enumerate() {
        let found = read("a.csv", file, &[]).unwrap().tables.remove(0);
        assert_eq!((cells(&found), &found.fields), (cells(&table(CLEAN)), &table(CLEAN).fields), "file {index}");
        assert_eq!(found.bad_rows, []);
    }
}

#[test]
fn a_broken_row_is_reported_and_takes_no_other_with_it() {
    let long = "长".repeat(limits::CELL_CHARS + 1);
    let found = table(&format!(
        "序号,违章内容\n1,\"未关门\n2,\"甲\"\n3,乙,丙\n4,\"安全帽\"破损\n5,{long}\n6,\"挂\"止步\"牌,未锁\"\n"
    ));
    assert_eq!(values(&found, "text"), ["甲", "\"安全帽\"破损", "挂\"止步\"牌,未锁"]);
    assert_eq!(found.bad_rows.iter().map(|row| row.number).collect::<Vec<_>>(), [2, 4, 6]);
}

#[test]
fn stacked_headers_are_joined() {
    let found = table("序号,实施单位,,违章内容\n,市,县,\n1,甲局,乙所,无票作业\n");
    assert_eq!(found.columns, ["序号", "实施单位/市", "实施单位/县", "违章内容"]);
    let repeated = " ,Report 1,Report 2,\nACN,Narrative,Narrative,Synopsis\n\n7,first,second,short\n";
    assert_eq!(values(&read("a.csv", repeated, &["text=report 2/narrative"]).unwrap().tables[0], "text"), ["second"]);
    assert_eq!(values(&read("a.csv", repeated, &["text=#2"]).unwrap().tables[0], "text"), ["first"]);
    assert!(read("a.csv", repeated, &["text=Narrative"]).unwrap_err().to_string().contains("Report 1/Narrative"));
}

#[test]
fn a_choice_between_columns_is_never_silent() {
    let message = read("a.csv", "违章内容,违章描述\n甲,乙\n", &[]).unwrap_err().to_string();
    assert!(message.contains("违章描述") && message.contains("--map \"text=违章内容\""), "{message}");
    let found = read("a.csv", "内容,电网风险等级,作业风险等级\n甲,一级,三级\n", &[]).unwrap();
    assert_eq!(values(&found.tables[0], "level"), ["三级"]);
    assert!(found.warnings[0].contains("--map \"level=电网风险等级\""));
    assert!(read("a.csv", CLEAN, &["date=日子"]).unwrap_err().to_string().contains("no column “日子”"));
    assert!(read("a.csv", CLEAN, &["colour=序号"]).unwrap_err().to_string().contains("text, date, level"));
}

#[test]
fn a_workbook_laid_out_for_people_is_read() -> Result<(), Box<dyn std::error::Error>> {
    let (mut book, plain) = (Workbook::new(), Format::new());
    book.add_worksheet().set_name("说明")?.write(0, 0, "每月五日前上报")?;
    for month in [5, 6] {
        let sheet = book.add_worksheet().set_name(format!("{month}月"))?;
        sheet.merge_range(0, 1, 0, 4, "违章台账", &plain)?;
        sheet.merge_range(1, 1, 2, 1, "违章时间", &plain)?.merge_range(1, 2, 2, 2, "违章内容", &plain)?;
        sheet.merge_range(1, 3, 1, 4, "单位", &plain)?.write_row(2, 3, ["市", "县"])?;
        sheet.merge_range(3, 1, 3, 4, "一、变电", &plain)?.merge_range(4, 1, 5, 1, "", &plain)?;
        sheet.write_with_format(
            4,
            1,
            ExcelDateTime::from_ymd(2023, month, 6)?,
            &Format::new().set_num_format("yyyy/m/d"),
        )?;
        sheet.write_column(4, 2, ["甲", "乙"])?.write(4, 3, 0.1 + 0.2)?.write(5, 3, 220)?.write(6, 1, "合计：2条")?;
    }
    book.add_worksheet().set_hidden(true).write_column(0, 0, ["违章内容", "下拉选项"])?;
    let found = read("a.XLSX", book.save_to_buffer()?, &[])?;
    assert_eq!(found.tables.len(), 2);
    let june = &found.tables[1];
    assert_eq!(june.columns[1..], ["违章时间", "违章内容", "单位/市", "单位/县"]);
    assert_eq!(june.rows[0].cells[1..], ["2023-06-06", "甲", "0.3", ""]);
    assert_eq!(june.rows[1].cells[1..], ["2023-06-06", "乙", "220", ""]);
    assert_eq!((june.rows.len(), june.rows[1].number, june.rows[1].section.as_deref()), (2, 6, Some("一、变电")));
    assert!(["说明", "hidden"].iter().all(|word| found.warnings.iter().any(|warning| warning.contains(word))));
    Ok(())
}

#[test]
fn ods_merged_cells_repeat_their_value() {
    let cell = |text: &str, span: &str| {
        format!(r#"<table:table-cell office:value-type="string" {span}><text:p>{text}</text:p></table:table-cell>"#)
    };
    let rows = [
        cell("违章时间", "") + &cell("违章内容", ""),
        cell("2023.5.6", r#"table:number-rows-spanned="2""#) + &cell("甲", ""),
        "<table:covered-table-cell/>".to_owned() + &cell("乙", ""),
    ];
    let rows = rows.map(|cells| format!("<table:table-row>{cells}</table:table-row>")).concat();
    let content = format!(
        r#"<office:document-content><table:table table:name="a">{rows}</table:table></office:document-content>"#
    );
    let parts = [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<m/>"),
        ("content.xml", &content),
    ];
    assert_eq!(values(&read("a.ods", zipped(&parts), &[]).unwrap().tables[0], "date"), ["2023.5.6"; 2]);
}

#[test]
fn json_lines_are_rows() {
    let found =
        read("a.jsonl", "{\"text\":\"甲\"}\nnot json\n\n{\"n\":2,\"text\":\"乙\"}\n", &[]).unwrap().tables.remove(0);
    assert_eq!((values(&found, "text"), found.rows[1].number, found.bad_rows[0].number), (vec!["甲", "乙"], 4, 2));
}

#[test]
fn exports_keep_formulas_as_text_and_read_back() {
    let texts = ["=1+1", "+86", "-5℃", "@甲", "乙,\"丙\"\n丁"];
    let mut sheet = Sheet::new("违章/台账", ["违章内容", "数"]);
    texts.iter().for_each(|&text| sheet.push([Value::from(text), Value::from(-1.5)]));
    let csv = String::from_utf8(to_csv(&sheet)).unwrap();
    assert!(csv.starts_with("\u{FEFF}违章内容,数\r\n'=1+1,-1.5\r\n'+86"), "{csv}");
    for bytes in [csv.into(), to_xlsx(&[sheet]).unwrap()] {
        assert_eq!(values(&read("a", bytes, &[]).unwrap().tables[0], "text"), texts);
    }
}

#[test]
fn unreadable_files_say_why() {
    let cases: [(&[u8], &str); 4] = [
        (b"", "empty"),
        (b"PK\x03\x04cut", "damaged"),
        (b"<html><table></table></html>", "web page"),
        (b"\xEF\xBB\xBFa\n\xFF", "line 2"),
    ];
    for (bytes, cause) in cases {
        let message = read("a.xls", bytes, &[]).unwrap_err().to_string();
        assert!(message.starts_with("a.xls: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn files_past_a_limit_are_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(limits::FILE_BYTES + 1).unwrap();
    assert!(Source::open(file.path()).unwrap_err().to_string().contains("256 MB"));
    let mut bytes = zipped(&[("xl/workbook.xml", "<workbook/>")]);
    let directory = bytes.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    bytes[directory + 24..directory + 28].copy_from_slice(&(2u32 << 30).to_le_bytes());
    assert!(read("a.xlsx", bytes, &[]).unwrap_err().to_string().contains("unpacked"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn no_layout_panics(text in "(违章内容|违章时间|合计|注：|[,,,;\t\n\n\"（） 1#/]|\\PC){0,40}") {
        for table in read("a.csv", text, &[]).into_iter().flat_map(|found| found.tables) {
            prop_assert!(table.rows.iter().all(|row| row.cells.len() == table.columns.len()));
        }
    }

    #[test]
    fn what_the_csv_crate_writes_is_read_back(cells in prop::collection::vec("甲[,;\"\n a]{0,6}乙", 1..6)) {
        let mut sheet = Sheet::new("", ["违章内容", "违章时间"]);
        cells.iter().for_each(|cell| sheet.push([cell, cell]));
        let found = read("a.csv", to_csv(&sheet), &[]).unwrap();
        prop_assert_eq!(values(&found.tables[0], "date"), cells);
    }
}

#[test]
fn a_number_is_read_as_its_format_shows_it() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write(0, 0, "违章内容").unwrap();
    let cells = [(2025.1, "0.00"), (2025.1, "0.00_ "), (47.0, "00000"), (110.0, "G/通用格式"), (1.5, "0.00")];
    for (row, (number, format)) in (1..).zip(cells) {
        sheet.write_with_format(row, 0, number, &Format::new().set_num_format(format)).unwrap();
    }
    let found = read("a.xlsx", book.save_to_buffer().unwrap(), &[]).unwrap();
    assert_eq!(values(&found.tables[0], "text"), ["2025.10", "2025.10", "00047", "110", "1.5"]);
}

/// The samples are one sheet, saved by LibreOffice in each format.
#[test]
fn formats_and_hidden_rows_are_read_in_xls_and_ods_too() {
    for (name, bytes) in
        [("a.xls", &include_bytes!("../files/formats.xls")[..]), ("a.ods", include_bytes!("../files/formats.ods"))]
    {
        let found = read(name, bytes, &[]).unwrap();
        let rows: Vec<_> = found.tables[0].rows.iter().map(|row| row.cells.join("|")).collect();
        assert_eq!(rows, ["甲|2025.10|00047|00047", "乙|1.5|110|100"], "{name}");
        assert!(found.warnings.concat().contains("all the same: row 3"), "{name}: {:?}", found.warnings);
    }
}

#[test]
fn an_uncalculated_formula_is_no_value_and_a_hidden_row_is_mentioned() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["违章内容", "风险等级", "备注"]).unwrap();
    sheet.write(1, 0, "未验电").unwrap().write_formula(1, 1, "=1+1").unwrap().write(1, 2, 0).unwrap();
    sheet.write_blank(2, 0, &Format::new().set_bold()).unwrap();
    sheet.write_formula(3, 0, "=A2").unwrap();
    sheet.write_formula(4, 0, "=A2").unwrap().set_formula_result(4, 0, "未验电").set_row_hidden(4).unwrap();
    let found = read("a.xlsx", book.save_to_buffer().unwrap(), &[]).unwrap();
    let table = &found.tables[0];
    assert_eq!(table.rows.iter().map(|row| row.cells.join("|")).collect::<Vec<_>>(), ["未验电||0", "未验电||"]);
    assert!(matches!(&table.bad_rows[..], [row] if row.number == 4 && row.reason.contains("never calculated")));
    let warnings = found.warnings.join("\n");
    assert!(warnings.contains("all the same: row 5") && warnings.contains("read as empty: row 2"), "{warnings}");
}

#[test]
fn an_error_is_no_value_and_a_ditto_is_the_value_above() {
    let found = table("违章内容,风险等级\n未验电,II\n同上,同上\n无票,#REF!\n#VALUE!,III\n");
    assert_eq!(
        (values(&found, "text"), values(&found, "level")),
        (vec!["未验电", "未验电", "无票"], vec!["II", "II", ""])
    );
    assert_eq!(found.bad_rows.iter().map(|row| row.number).collect::<Vec<_>>(), [5]);
}

#[test]
fn a_guessed_encoding_is_shown() {
    let western = "text\nThe rigger’s lanyard wasn’t tied at the café\n";
    for (text, encoding) in [(western, encoding_rs::WINDOWS_1252), ("违章内容\n未验电\n", encoding_rs::GBK)] {
        let found = read("a.csv", encoding.encode(text).0, &[]).unwrap();
        assert_eq!(values(&found.tables[0], "text"), [text.lines().nth(1).unwrap()]);
        assert!(found.warnings[0].contains(encoding.name()));
    }
}
