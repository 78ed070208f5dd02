use anyhow::Result;
use clap::{Subcommand, ValueEnum};
use tailboard_safety::analyse::{self, AccidentFilter, Analysis, CauseCounts, CauseDecision, Grouping};
use tailboard_safety::records::Verdict;
use tailboard_text::{Language, Span};

use super::analyze::readable;
use crate::context::Context;
use crate::output::{line, table};
use crate::progress::Terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Count the commonest causes
    Count {
        #[command(flatten)]
        filter: Filter,
        /// Count within each kind of work, equipment, accident type or period
        #[arg(long, value_enum)]
        by: Option<By>,
    },
    /// List causes that occur together, against their base rates
    Together {
        /// Only the pairs of this cause: a code or name
        #[arg(value_name = "CAUSE")]
        with: Option<String>,
        #[command(flatten)]
        filter: Filter,
    },
    /// List the accidents that have unreviewed causes, or none
    Pending,
    /// Print the training rows that people's decisions make, as JSON lines
    Rows,
    /// List the leaves that the model knows only from their names, definitions and cues
    Unlearnt,
    /// Show a stored accident's causes
    Show { accident: String },
    /// Confirm a cause of an accident, add one, or restore a rejected one
    Accept {
        /// The accident's IRI
        accident: String,
        /// A code or name
        cause: String,
        /// The words that support it, in code points
        #[arg(long, value_name = "START..END", value_parser = span)]
        evidence: Vec<Span>,
    },
    /// Remove a cause from an accident
    Reject { accident: String, cause: String },
}

#[derive(clap::Args)]
pub struct Filter {
    /// Only accidents about this work, equipment or accident type
    #[arg(long = "about", value_name = "TERM")]
    terms: Vec<String>,
    /// Only accidents with this cause, or one below it
    #[arg(long)]
    cause: Option<String>,
    /// Only accidents at this voltage
    #[arg(long = "kv")]
    kilovolts: Option<f64>,
    /// Only accidents of this bureau or unit
    #[arg(long)]
    bureau: Option<String>,
    /// The first day
    #[arg(long, value_name = "YYYY-MM-DD")]
    from: Option<String>,
    /// The last day
    #[arg(long, value_name = "YYYY-MM-DD")]
    to: Option<String>,
    /// The most rows of each table; JSON has all
    #[arg(long, default_value_t = 15)]
    top: usize,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum By {
    Work,
    Equipment,
    Type,
    Year,
    Quarter,
    Month,
}

pub(super) fn span(text: &str) -> Result<Span, &'static str> {
    let read =
        || text.split_once("..").and_then(|(start, end)| Some(Span::new(start.parse().ok()?, end.parse().ok()?)));
    read().ok_or("write it as START..END, such as 10..24")
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let reading = context.read()?;
    let language = reading.language;
    let say = |zh, en| language.pick(zh, en);
    let select = |Filter { terms, cause, kilovolts, bureau, from, to, top }| {
        analyse::select(&reading, &AccidentFilter { terms, cause, kilovolts, bureau, from, to })
            .map(|found| (found, top))
    };
    let decide = |accident: &str, cause, verdict, evidence| {
        let decision = CauseDecision { cause, verdict, evidence };
        let analysis = analyse::decide(&reading.workspace, &reading.actor, accident, &[decision])?;
        context.print(&analysis, |analysis| with_rejected(analysis, language))
    };
    match command {
        Command::Count { filter, by: None } => {
            let (accidents, top) = select(filter)?;
            context.print(&analyse::commonest(&reading, &accidents), |found| counts(found, top, language))
        }
        Command::Count { filter, by: Some(by) } => {
            let (accidents, top) = select(filter)?;
            let grouping = match by {
                By::Work => Grouping::Work,
                By::Equipment => Grouping::Equipment,
                By::Type => Grouping::AccidentType,
                By::Year => Grouping::Year,
                By::Quarter => Grouping::Quarter,
                By::Month => Grouping::Month,
            };
            context.print(&analyse::commonest_by(&reading, &accidents, grouping), |groups| match groups.as_slice() {
                [] => say("没有记录", "no records").to_owned(),
                _ => {
                    groups.iter().map(|g| format!("== {}\n{}\n\n", g.name, counts(&g.counts, top, language))).collect()
                }
            })
        }
        Command::Together { with, filter } => {
            let (accidents, top) = select(filter)?;
            context.print(&analyse::together(&reading, &accidents, with.as_deref())?, |pairs| {
                let rows = pairs.iter().take(top).map(|pair| {
                    let [first, second] = [(&pair.first, pair.with_first), (&pair.second, pair.with_second)]
                        .map(|(cause, count)| format!("{} {} ({count}/{})", cause.code, cause.label, pair.coded));
                    [
                        first,
                        second,
                        pair.together.to_string(),
                        format!("{:.1}", pair.expected),
                        format!("{:.1}", pair.lift),
                    ]
                });
                let cause = say("致因（起数）", "cause (accidents)");
                let header =
                    [cause, cause, say("同时出现", "together"), say("期望", "expected"), say("提升度", "lift")];
                table(&header, rows)
                    + say("\n同时出现只表示关联，不表示因果。", "\nOccurring together is association, not causation.")
            })
        }
        Command::Pending => {
            let pending = analyse::awaiting_review(&reading).into_iter().map(|at| reading.record(reading.text(at)));
            context.print(&pending.collect::<Result<Vec<_>, _>>()?, |records| {
                let rows = records.iter().cloned().map(|record| {
                    let opening = record.text.split_whitespace().flat_map(str::chars).take(30).collect();
                    [record.id, record.date.unwrap_or_default(), record.title.unwrap_or(opening)]
                });
                table(&["IRI", say("日期", "date"), say("事故", "accident")], rows)
            })
        }
        Command::Rows => {
            analyse::training_rows(&reading)?.iter().try_for_each(|row| Ok(line(&serde_json::to_string(row)?)?))
        }
        Command::Unlearnt => {
            context.print(&analyse::leaves_without_examples(&reading, language, &Terminal::new())?, |leaves| {
                match leaves.as_slice() {
                    [] => say("每个致因都有训练样例。", "Every leaf has training examples.").to_owned(),
                    _ => leaves.iter().map(|leaf| format!("{} {}\n", leaf.code, leaf.names())).collect(),
                }
            })
        }
        Command::Show { accident } => {
            context.print(&analyse::analysis_of(&reading, &accident)?, |analysis| with_rejected(analysis, language))
        }
        Command::Accept { accident, cause, evidence } => decide(&accident, cause, Verdict::Accepted, evidence),
        Command::Reject { accident, cause } => decide(&accident, cause, Verdict::Rejected, Vec::new()),
    }
}

fn with_rejected(analysis: &Analysis, language: Language) -> String {
    let label = language.pick("已否决", "rejected");
    let rejected =
        analysis.rejected.iter().map(|found| format!("\n[{label}] {} {}", found.cause.code, found.cause.label));
    readable(analysis, language) + &String::from_iter(rejected)
}

fn counts(found: &CauseCounts, top: usize, language: Language) -> String {
    let say = |zh, en| language.pick(zh, en);
    if found.accidents == 0 {
        return say("没有记录", "no records").to_owned();
    }
    let rows = found.causes.iter().take(top).map(|count| {
        let share = format!("{}/{}", count.accidents, found.accidents);
        [count.cause.code.clone(), count.cause.names(), share, count.reviewed.to_string(), count.unreviewed.to_string()]
    });
    let header = [
        say("代码", "code"),
        say("致因", "cause"),
        say("事故", "accidents"),
        say("已确认", "reviewed"),
        say("未审核", "unreviewed"),
    ];
    let period = found.from.iter().zip(&found.to).map(|(from, to)| format!("{from} ~ {to}")).collect::<String>();
    let sample = if found.sample { say(" [示例数据]", " [sample data]") } else { "" };
    format!("{period}{sample}\n{}", table(&header, rows)).trim_start_matches('\n').to_owned()
}
