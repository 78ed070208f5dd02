//! One whole record, which is where every quote leads.

use actix_web::web;
use askama::Template;
use serde::{Deserialize, Serialize};
use tailboard_safety::Reading;
use tailboard_safety::records::{Quote, Record, RecordKind, digest};
use tailboard_text::Span;

use super::marks::{Piece, pieces};
use super::ui::{Reply, Ui, link, page};
use crate::Caller;

/// A record, and the words of it to mark.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Place {
    id: String,
    start: usize,
    end: usize,
    /// Of the quoted words, since a later import may replace the text that an issued briefing quotes.
    digest: String,
}

fn short_digest(words: &str) -> String {
    digest(words)[..8].to_owned()
}

pub(super) fn link_to(quote: &Quote) -> String {
    link(
        "/record",
        Place { id: quote.record.clone(), start: quote.start, end: quote.end, digest: short_digest(&quote.text) },
    )
}

/// The label of a field that has a code list, or else its own name.
pub(super) fn field_name(reading: &Reading, name: &str) -> String {
    let (chinese, english) = match name {
        "text" => ("正文", "text"),
        "title" => ("标题", "title"),
        "work" => ("作业内容", "work"),
        "date" => ("日期", "date"),
        "bureau" => ("供电局", "bureau"),
        "unit" => ("单位", "unit"),
        "station" => ("变电站或线路", "station or line"),
        "voltage" => ("电压", "voltage"),
        "level" => ("风险等级", "level"),
        "violated" => ("是否违章", "has a violation"),
        "code" => ("违章代码", "code"),
        "worker" => ("违章人员", "worker"),
        "id" => ("编号", "id"),
        "year" => ("年份", "year"),
        "month" => ("月份", "month"),
        "inspections" => ("检查次数", "inspections"),
        "birth_year" => ("出生年份", "birth year"),
        "qualification" => ("资质", "qualification"),
        "alias" => ("别名", "alias"),
        "parent" => ("上级单位", "unit above"),
        _ => return reading.ontology.code_list(name).map_or(name, |list| list.label.get(reading.language)).to_owned(),
    };
    reading.language.pick(chinese, english).to_owned()
}

/// A record's fields, as labels and values in the reader's language.
fn fields(reading: &Reading, record: &Record) -> Vec<(String, String)> {
    let yes_or_no = |yes| if yes { reading.language.pick("是", "yes") } else { reading.language.pick("否", "no") };
    let has_voltage = record.attributes.iter().any(|attribute| attribute.name == "voltage");
    let own = [
        ("work", record.work.clone()),
        ("date", record.date.clone()),
        ("bureau", record.bureau.clone()),
        ("unit", record.unit.clone()),
        ("station", record.station.clone()),
        ("voltage", record.kilovolts.filter(|_| !has_voltage).map(|kilovolts| format!("{kilovolts}kV"))),
        ("level", record.level.clone()),
        ("violated", record.violated.map(|violated| yes_or_no(violated).to_owned())),
    ];
    let coded = record.attributes.iter().map(|attribute| {
        let code = reading.ontology.code_list(&attribute.name).and_then(|list| list.read_cell(&attribute.value));
        let value = code.map_or(attribute.value.as_str(), |code| code.label.get(reading.language));
        (attribute.name.as_str(), Some(value.to_owned()))
    });
    own.into_iter().chain(coded).filter_map(|(name, value)| Some((field_name(reading, name), value?))).collect()
}

#[derive(Template)]
#[template(path = "console/record.html")]
struct RecordPage {
    ui: Ui,
    record: Record,
    text: Vec<Piece>,
    fields: Vec<(String, String)>,
    /// The quoted words are no longer where they were.
    changed: bool,
}

pub(super) async fn show(caller: Caller, web::Query(place): web::Query<Place>) -> Reply {
    let id = place.id.clone();
    let read = move |reading: &Reading| reading.record(&id).map(|record| (fields(reading, &record), record));
    let (fields, record) = caller.read(read).await?;
    let span = Span::new(place.start, place.end);
    let changed = !span.is_empty() && short_digest(span.slice(&record.text)) != place.digest;
    let marks = Vec::from_iter((!changed).then_some((span, "quoted")));
    page(&RecordPage { ui: Ui::new(&caller, ""), text: pieces(&record.text, &marks), record, fields, changed })
}
