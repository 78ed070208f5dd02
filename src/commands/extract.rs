use anyhow::Result;
use clap::ValueEnum;
use tailboard_safety::extract::extract;
use tailboard_safety::records::RecordKind;

use crate::context::Context;
use crate::output::table;
use crate::progress::Terminal;

#[derive(clap::Args)]
pub struct Args {
    text: String,
    /// The kind of text, which sets the entity types
    #[arg(long, value_enum, default_value = "violation")]
    kind: Kind,
    /// Use the dictionary alone, which needs no encoder
    #[arg(long)]
    no_models: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    Violation,
    Job,
    Accident,
}

impl From<Kind> for RecordKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Violation => RecordKind::Violation,
            Kind::Job => RecordKind::Job,
            Kind::Accident => RecordKind::Accident,
        }
    }
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let reading = context.read()?;
    let say = |zh, en| reading.language.pick(zh, en);
    let extraction = extract(&reading, args.kind.into(), &args.text, !args.no_models, &Terminal::new())?;
    context.print(&extraction, |found| {
        let rows = found.entities.iter().cloned().map(|entity| {
            let span = format!("{}..{}", entity.start, entity.end);
            [entity.text, entity.entity_type, span, entity.cue.unwrap_or_default(), entity.label.unwrap_or_default()]
        });
        let header = [
            say("实体", "entity"),
            say("类型", "type"),
            say("位置", "span"),
            say("否定", "negated by"),
            say("术语", "term"),
        ];
        let relations = found.relations.iter().map(|relation| {
            let [head, tail] = [relation.head, relation.tail].map(|at| &found.entities[at].text);
            format!("\n {head} -{}-> {tail}", relation.relation_type)
        });
        table(&header, rows) + &relations.collect::<String>()
    })
}
