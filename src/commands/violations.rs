use anyhow::Result;
use clap::Subcommand;
use tailboard_safety::profile::{BehaviourMatch, behaviours_of};
use tailboard_safety::records::Verdict;
use tailboard_safety::review::{self, NewTypical, TypicalDecision};
use tailboard_text::{Language, Span, message};

use crate::context::Context;
use crate::output::table;

#[derive(Subcommand)]
pub enum Command {
    /// Show the behaviours of a stored violation
    Show { record: String },
    /// Confirm or add a typical violation of a record; descriptions like it are matched so from then on
    Accept(Decided),
    /// Remove a typical violation from a record
    Reject(Decided),
    /// List the recurring behaviours that no typical violation covers
    Uncovered {
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: usize,
    },
    /// Make an uncovered behaviour a typical violation
    Adopt {
        /// As `violations uncovered` lists it
        behaviour: String,
        /// The control measure that briefings give for it
        #[arg(long, value_name = "TEXT")]
        control: String,
        /// A cause that it leads to: a code or name
        #[arg(long = "cause", value_name = "CAUSE")]
        causes: Vec<String>,
        /// Its name, in place of its commonest wording
        #[arg(long)]
        name: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Decided {
    /// The record's IRI
    record: String,
    /// A code or name
    typical: String,
    /// The words that it is about, in code points
    #[arg(long, value_name = "START..END", value_parser = super::causes::span)]
    words: Option<Span>,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let reading = context.read()?;
    let (workspace, actor, language) = (&reading.workspace, &reading.actor, reading.language);
    let say = |zh, en| language.pick(zh, en);
    let decide = |Decided { record, typical, words }, verdict| {
        let (start, end) = words.map(|span| (span.start, span.end)).unzip();
        let found =
            review::decide_typical(workspace, actor, &record, &[TypicalDecision { typical, verdict, start, end }])?;
        context.print(&found, |found| behaviours(found, language))
    };
    match command {
        Command::Show { record } => {
            let found = behaviours_of(&reading, &reading.record(&record)?.id)?;
            context.print(&found, |found| behaviours(found, language))
        }
        Command::Accept(decided) => decide(decided, Verdict::Accepted),
        Command::Reject(decided) => decide(decided, Verdict::Rejected),
        Command::Uncovered { limit } => context.print(&review::uncovered(&reading, limit)?, |offers| {
            let rows = offers
                .iter()
                .map(|offer| [offer.name.clone(), offer.records.to_string(), offer.wordings[1..].join(" · ")]);
            table(&[say("行为", "behaviour"), say("记录", "records"), say("其他说法", "other wordings")], rows)
        }),
        Command::Adopt { behaviour, control, causes, name } => {
            let adopted = review::adopt(workspace, actor, &NewTypical { behaviour, name, control, causes })?;
            context.print(&adopted, |review::Adopted { id, code, records }| {
                message!(
                    "已新增典型违章 {code}，{records} 条记录归入其中。`tailboard undo {id}` 可撤销。",
                    "{code} is a typical violation now, of {records} records. `tailboard undo {id}` takes it back."
                )
            })
        }
    }
}

fn behaviours(found: &[BehaviourMatch], language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    let rows = found.iter().map(|found| {
        let code = found.typical.as_ref().map(|typical| typical.code.clone()).unwrap_or_default();
        let words = found.start.zip(found.end).map(|(start, end)| format!("{start}..{end}")).unwrap_or_default();
        [code, found.label.clone(), words, found.score.map(|score| format!("{score:.2}")).unwrap_or_default()]
    });
    table(&[say("代码", "code"), say("行为", "behaviour"), say("位置", "words"), say("得分", "score")], rows)
}
