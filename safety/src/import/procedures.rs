//! A procedure library: control measures, each under the work that it is for.

use itertools::Itertools;
use tailboard_import::{Document, Fact, Failure, Headers, Import, Importer, Masked, Place, Rejection, TableFile};
use tailboard_ingest::{Field, Row, Source, Table, is_document};
use tailboard_ontology::ns::{mint, tb};
use tailboard_reader::Task;
use tailboard_text::message;

use super::procedure_document::measures_in;
use crate::records::digest;
use crate::{Reading, Result};

const BASE: &str = "https://tailboard.example/procedure/";

pub(super) struct Measure {
    pub place: Place,
    pub station: String,
    pub work: String,
    /// The hazard that it is against, as the file words it; or empty.
    pub hazard: String,
    pub text: String,
}

/// Tables of control measures, or documents: a 作业指导书, or headings that name kinds of work.
pub(super) struct Procedures;

impl Importer for Procedures {
    fn what(&self) -> &'static str {
        "procedures"
    }

    fn fields(&self, reading: &Reading) -> Vec<Field> {
        let headers = Headers::of(&reading.ontology, "procedure");
        vec![
            headers.field("work").required(),
            headers.field("text").required(),
            headers.field("hazard"),
            headers.field("voltage"),
            headers.field("station"),
        ]
    }

    fn is_document(&self, _: &Import<'_>, source: &Source) -> bool {
        is_document(source.name())
    }

    fn read_document(&mut self, import: &mut Import<'_>, document: Document<'_>) -> Result<(), Failure> {
        for measure in measures_in(import.reading, document.name(), &document.blocks()?)? {
            if let Err(reason) = measure.add_to(import) {
                let Place { file, row } = measure.place;
                import.report.rejected.push(Rejection { row, reason, file, cells: vec![measure.text] });
            }
        }
        Ok(())
    }

    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure> {
        Ok(import.read_rows(file, read_row)?)
    }
}

fn read_row(import: &mut Import<'_>, table: &Masked<Table>, row: &Row) -> Result<(), String> {
    let [station, voltage, work, hazard, text] =
        ["station", "voltage", "work", "hazard", "text"].map(|field| table.get(row, field).to_owned());
    let work = format!("{voltage} {work}").trim().to_owned();
    Measure { place: Place::of(table, row.number), station, work, hazard, text }.add_to(import)
}

impl Measure {
    /// Adds it, or gives the reason to reject it.
    fn add_to(&self, import: &mut Import<'_>) -> Result<(), String> {
        let Self { place, station, work, hazard, text } = self;
        if text.is_empty() {
            return Err(message!("没有控制措施", "it has no control measure"));
        }
        if !work.chars().any(char::is_alphabetic) {
            return Err(message!("没有写明措施适用的作业", "it names no work that the measure is for"));
        }
        let texts = [(tb::WORK, work.as_str()), (tb::QUOTE, text), (tb::STATION, station), (tb::TITLE, hazard)];
        let node = mint(BASE, &digest(&format!("{station}{work}\n{text}")));
        let is_new = import.add_fact(Fact::new(node, tb::PROCEDURE).with_texts(texts), place);
        import.report.accept(place, text, read_as(import.reading, work), is_new);
        Ok(())
    }
}

/// Whether a heading names equipment, an act or a working mode.
pub(super) fn names_work(reading: &Reading, heading: &str) -> bool {
    reading.reader.tasks(heading).iter().any(Task::names_work)
}

/// For each task of a wording, the terms that were understood, or the wording itself if none was.
fn read_as(reading: &Reading, work: &str) -> Vec<String> {
    let describe = |task: &Task<'_>| {
        let voltages = task.voltages.iter().map(|stated| stated.span.slice(work).to_owned());
        let terms = task.words().map(|word| word.term.label.get(reading.language).to_owned());
        voltages.chain(terms).chain(task.unread.iter().map(|word| format!("“{word}”"))).join(" · ")
    };
    reading.reader.tasks(work).iter().map(describe).collect()
}
