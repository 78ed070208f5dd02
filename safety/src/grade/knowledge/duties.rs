//! Importing what each risk level obliges people to do.

use itertools::Itertools;
use oxrdf::{Literal, Triple};
use rustc_hash::FxHashSet;
use tailboard_ingest::{Field, Source};
use tailboard_ontology::ns::{mint, tb};
use tailboard_text::message;

use super::{KnowledgeImport, KnowledgeOptions, Place, describe, known_origin};
use crate::batch::Batch;
use crate::grade::level_named;
use crate::records::digest;
use crate::{Actor, Result, Role, Workspace};

const BASE: &str = "https://tailboard.example/duty/";

/// Imports tables with a level and a duty in each row. The levels must be those of the scale in force.
pub fn import_duties(
    workspace: &Workspace,
    actor: &Actor,
    sources: &[Source],
    options: &KnowledgeOptions,
) -> Result<KnowledgeImport> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    let fields = [
        Field::new("level", "作业风险等级|风险等级|risk level").or("等级|级别|level").required(),
        Field::new("who", "到岗到位人员|到岗人员|到位人员|责任人|岗位|who").or("人员|role").one_of(),
        Field::new("text", "管控要求|到岗到位要求|职责|duty").or("管控措施|工作要求|要求|duties").one_of(),
    ];
    let (mut report, mut seen) = (KnowledgeImport::default(), FxHashSet::default());
    let mut batch = Batch { what: "duties".into(), ..Batch::default() };
    for source in sources {
        for table in report.tables(source, &fields, &options.mapping)? {
            for row in &table.rows {
                let place = Place::of(&table, row.number);
                let text = match ["who", "text"].map(|field| table.get(row, field)) {
                    ["", text] => text.to_owned(),
                    [who, ""] => format!("{}：{who}", table.columns[table.fields["who"]]),
                    [who, text] => format!("{who}：{text}"),
                };
                let named = table
                    .get(row, "level")
                    .split(['、', '，', ',', '/'])
                    .map(|name| level_named(&reading, name.trim()));
                let levels = match named.collect::<Result<Vec<_>>>() {
                    Ok(_) if text.is_empty() => Err(message!("没有写明要求", "it states no duty")),
                    read => read.map_err(|error| error.to_string()),
                };
                let levels = match levels {
                    Ok(levels) => levels.iter().map(|level| level.name.clone()).collect_vec(),
                    Err(reason) => {
                        report.reject(&place, &text, &reason);
                        continue;
                    }
                };
                let node = mint(BASE, &digest(&format!("{levels:?}\n{text}")));
                let (known, is_first) = (known_origin(&reading, &node), seen.insert(node.clone()));
                if is_first {
                    let origin = known.map_or_else(|| place.to_string(), str::to_owned);
                    let mut texts = vec![(tb::QUOTE, text.as_str()), (tb::ORIGIN, &origin)];
                    texts.extend(levels.iter().map(|name| (tb::LEVEL_NAME, name.as_str())));
                    batch.facts.extend(describe(&node, tb::DUTY, &texts, options.sample));
                    batch.facts.push(Triple::new(node, tb::RANK, Literal::from(seen.len() as u64)));
                }
                report.accept(&place, &text, levels, is_first && known.is_none());
            }
        }
    }
    report.store(&reading, batch, sources, options)
}
