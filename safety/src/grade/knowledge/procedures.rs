//! A procedure library: control measures, each under the work that it is for.

use oxrdf::{Literal, Triple};
use rustc_hash::FxHashSet;
use tailboard_ingest::{Field, Source, is_document, read_document};
use tailboard_ontology::ns::{mint, tb};
use tailboard_reader::conditions;
use tailboard_text::mask::mask;
use tailboard_text::message;

use super::{KnowledgeImport, KnowledgeOptions, Place, STATION_HEADERS, describe, file_name, known_origin};
use crate::batch::Batch;
use crate::records::digest;
use crate::{Actor, Reading, Result, Role, Workspace};

const BASE: &str = "https://tailboard.example/procedure/";
/// A longer line of a document is no heading.
const HEADING_CHARS: usize = 30;

struct Measure {
    place: Place,
    station: String,
    work: String,
    text: String,
}

/// Imports control measures from tables, or from documents in which each heading names a kind of work.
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
        Field::new("voltage", "电压等级|voltage level"),
        Field::new("station", STATION_HEADERS),
    ];
    for source in sources {
        if is_document(source.name()) {
            measures.extend(of_document(&reading, source)?);
            continue;
        }
        for table in report.tables(source, &fields, &options.mapping)? {
            measures.extend(table.rows.iter().map(|row| Measure {
                place: Place::of(&table, row.number),
                station: table.get(row, "station").to_owned(),
                work: format!("{} {}", table.get(row, "voltage"), table.get(row, "work")).trim().to_owned(),
                text: table.get(row, "text").to_owned(),
            }));
        }
    }
    let (mut batch, mut seen) = (Batch { what: "procedures".into(), ..Batch::default() }, FxHashSet::default());
    for (order, Measure { place, station, work, text }) in measures.into_iter().enumerate() {
        let works = conditions(&reading.ontology.vocabulary, &work);
        if text.is_empty() || works.is_empty() {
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
            let texts = [(tb::WORK, work.as_str()), (tb::QUOTE, &text), (tb::ORIGIN, &origin), (tb::STATION, &station)];
            batch.facts.extend(describe(&node, tb::PROCEDURE, &texts, options.sample));
            batch.facts.push(Triple::new(node, tb::RANK, Literal::from(order as u64 + 1)));
        }
        report.accept(&place, &text, vec![work], is_first && known.is_none());
    }
    report.store(&reading, batch, sources, options)
}

/// Each line of a document, under the last heading above it that names known work.
fn of_document(reading: &Reading, source: &Source) -> Result<Vec<Measure>> {
    let (document, file) = (mask(&read_document(source)?).into_owned(), file_name(source));
    let (mut work, mut measures) = ("", Vec::new());
    for (at, line) in document.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty()) {
        let is_short =
            line.chars().count() <= HEADING_CHARS && !line.contains(['。', '；', '，']) && !line.ends_with(['.', ';']);
        let names_work = || {
            conditions(&reading.ontology.vocabulary, line)
                .iter()
                .any(|rule| !rule.acts.is_empty() || !rule.equipment.is_empty() || !rule.modes.is_empty())
        };
        let is_label =
            ["措施", "要求", "事项", "危险点"].iter().any(|word| line.trim_end_matches(['：', ':']).ends_with(word));
        match (is_short, is_short && names_work()) {
            (_, true) => work = line.trim_end_matches(['：', ':']),
            (true, _) if is_label => {}
            // Measures under a heading that is not understood must not pass for the last one's.
            (true, _) => work = "",
            _ => measures.push(Measure {
                place: Place { file: file.clone(), row: at + 1 },
                station: String::new(),
                work: work.to_owned(),
                text: line.to_owned(),
            }),
        }
    }
    Ok(measures)
}
