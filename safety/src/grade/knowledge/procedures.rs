//! A procedure library: control measures, each under the work that it is for.

use itertools::Itertools;
use oxrdf::{Literal, Triple};
use rustc_hash::FxHashSet;
use tailboard_ingest::{Field, Source, is_document};
use tailboard_ontology::ns::{mint, tb};
use tailboard_reader::Task;
use tailboard_text::message;

use super::procedure_document::measures_in;
use super::{KnowledgeImport, KnowledgeOptions, Place, STATION_HEADERS, describe, known_origin};
use crate::batch::Batch;
use crate::records::digest;
use crate::{Actor, Reading, Result, Role, Workspace};

const BASE: &str = "https://tailboard.example/procedure/";

pub(super) struct Measure {
    pub place: Place,
    pub station: String,
    pub work: String,
    /// The hazard that it is against, as the file words it; or empty.
    pub hazard: String,
    pub text: String,
}

/// Imports control measures from tables, or from documents: a 作业指导书, or headings that name kinds of work.
pub fn import_procedures(
    workspace: &Workspace,
    actor: &Actor,
    sources: &[Source],
    options: &KnowledgeOptions,
) -> Result<KnowledgeImport> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    let (mut report, mut measures) = (KnowledgeImport::default(), Vec::new());
    let fields = [
        Field::new("work", "作业内容|工作内容|作业项目|job description")
            .or("作业类型|作业名称|工作任务|工序|job|task")
            .required(),
        Field::new("text", "控制措施|风险管控措施|管控措施|预控措施|风险控制措施|control measure|control measures")
            .or("安全措施|防范措施|措施|control|measure")
            .required(),
        Field::new("hazard", "危险点|风险点|危险源|hazard"),
        Field::new("voltage", "电压等级|voltage level"),
        Field::new("station", STATION_HEADERS),
    ];
    for source in sources {
        if is_document(source.name()) {
            measures.extend(measures_in(&reading, source)?);
            continue;
        }
        for table in report.tables(source, &fields, &options.mapping)? {
            measures.extend(table.rows.iter().map(|row| Measure {
                place: Place::of(&table, row.number),
                station: table.get(row, "station").to_owned(),
                work: format!("{} {}", table.get(row, "voltage"), table.get(row, "work")).trim().to_owned(),
                hazard: table.get(row, "hazard").to_owned(),
                text: table.get(row, "text").to_owned(),
            }));
        }
    }
    let (mut batch, mut seen) = (Batch { what: "procedures".into(), ..Batch::default() }, FxHashSet::default());
    for (order, Measure { place, station, work, hazard, text }) in measures.into_iter().enumerate() {
        if text.is_empty() || !work.chars().any(char::is_alphabetic) {
            report.reject(
                &place,
                &text,
                &if text.is_empty() {
                    message!("没有控制措施", "it has no control measure")
                } else {
                    message!("没有写明措施适用的作业", "it names no work that the measure is for")
                },
            );
            continue;
        }
        let node = mint(BASE, &digest(&format!("{station}{work}\n{text}")));
        let (known, is_first) = (known_origin(&reading, &node), seen.insert(node.clone()));
        if is_first {
            let origin = known.map_or_else(|| place.to_string(), str::to_owned);
            let texts = [
                (tb::WORK, work.as_str()),
                (tb::QUOTE, &text),
                (tb::ORIGIN, &origin),
                (tb::STATION, &station),
                (tb::TITLE, &hazard),
            ];
            batch.facts.extend(describe(&node, tb::PROCEDURE, &texts, options.sample));
            batch.facts.push(Triple::new(node, tb::RANK, Literal::from(order as u64 + 1)));
        }
        report.accept(&place, &text, read_as(&reading, &work), is_first && known.is_none());
    }
    report.store(&reading, batch, sources, options)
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
