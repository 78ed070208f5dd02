//! `profile`: the whole violation profile, or one question about it.

mod readable;

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Subcommand;
use tailboard_ingest::export;
use tailboard_safety::profile::{self, AttributeFilter, ProfileFilter};

use self::readable::Page;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    question: Option<Question>,
    /// Also write the profile to this XLSX workbook
    #[arg(long, value_name = "FILE")]
    xlsx: Option<PathBuf>,
    #[command(flatten)]
    filter: Filter,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Which records")]
struct Filter {
    /// A bureau with its counties, by name or alias
    #[arg(long, global = true, value_name = "NAME")]
    bureau: Option<String>,
    /// A crew's unit or contractor
    #[arg(long, global = true, value_name = "NAME")]
    unit: Option<String>,
    /// The first day, month or year: 2026-04-01, 2026-04 or 2026
    #[arg(long, global = true, value_name = "DATE")]
    from: Option<String>,
    /// The last day, month or year
    #[arg(long, global = true, value_name = "DATE")]
    to: Option<String>,
    /// Work on this term, such as 带电 or CT
    #[arg(long, global = true, value_name = "TERM")]
    term: Vec<String>,
    /// Work at this voltage
    #[arg(long, global = true, value_name = "KV")]
    kilovolts: Option<f64>,
    /// One value of a factor or another field; FIELD= takes the records that have none
    #[arg(long = "where", global = true, value_name = "FIELD=VALUE")]
    conditions: Vec<String>,
    /// Violations that name this term, such as 接地线
    #[arg(long, global = true, value_name = "TERM")]
    mentions: Vec<String>,
    /// Serious violations only
    #[arg(long, global = true)]
    serious: bool,
    /// One behaviour, by a typical violation's code or in words
    #[arg(long, global = true, value_name = "CODE|WORDS")]
    behaviour: Option<String>,
}

#[derive(Subcommand)]
enum Question {
    /// The commonest behaviours, with examples
    Behaviours {
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// Violations and rates by one field: bureau, county, unit, month, behaviour or any factor
    By {
        field: String,
        #[arg(long, default_value_t = 100)]
        limit: usize,
    },
    /// The rates of two values of a field, such as 作业主体 外单位 本单位
    Compare {
        field: String,
        first: String,
        second: String,
        /// Compare within each value of this field too [default: the work category]
        #[arg(long, value_name = "FIELD")]
        within: Option<String>,
    },
    /// The rate from a date on, beside the rate before it
    Since {
        date: String,
        /// Compare within each value of this field too [default: the work category]
        #[arg(long, value_name = "FIELD")]
        within: Option<String>,
    },
    /// The violations behind a figure, the latest first
    Records {
        /// List the clean inspections too
        #[arg(long)]
        inspections: bool,
        #[arg(long, default_value_t = 0)]
        skip: usize,
        #[arg(long, default_value_t = 50)]
        limit: usize,
    },
    /// The behaviours in one description, with their typical violations
    Match { text: String },
}

impl Filter {
    fn parse(self) -> Result<ProfileFilter> {
        let condition = |pair: &String| {
            let (name, value) =
                pair.split_once(['=', '＝']).with_context(|| format!("write --where {pair} as FIELD=VALUE"))?;
            Ok(AttributeFilter {
                name: name.trim().into(),
                value: Some(value.trim().to_owned()).filter(|value| !value.is_empty()),
            })
        };
        let attributes = self.conditions.iter().map(condition).collect::<Result<_>>()?;
        let Self { bureau, unit, from, to, term: terms, kilovolts, mentions, serious, behaviour, .. } = self;
        Ok(ProfileFilter {
            from,
            to,
            bureau,
            unit,
            terms,
            kilovolts,
            attributes,
            mentions,
            serious,
            behaviour,
            rated: false,
        })
    }
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    ensure!(
        args.xlsx.is_none() || args.question.is_none(),
        "--xlsx writes the whole profile, so it takes no subcommand"
    );
    let (reading, filter) = (context.read()?, args.filter.parse()?);
    let page = Page::new(reading.language);
    match args.question {
        None => {
            let found = profile::profile(&reading, &filter)?;
            if let Some(path) = args.xlsx {
                let is_workbook = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx"));
                ensure!(is_workbook, "{} must end in .xlsx", path.display());
                export::save(&path, &found.sheets(reading.language))?;
            }
            context.print(&found, |found| page.profile(found))
        }
        Some(Question::Behaviours { limit }) => {
            context.print(&profile::commonest_behaviours(&reading, &filter, limit)?, |found| page.ranking(found))
        }
        Some(Question::By { field, limit }) => {
            context.print(&profile::breakdown(&reading, &filter, &field, limit)?, |found| page.breakdown(found))
        }
        Some(Question::Compare { field, first, second, within }) => {
            let found = profile::compare_groups(&reading, &filter, &field, &first, &second, within.as_deref())?;
            context.print(&found, |found| page.comparison(found))
        }
        Some(Question::Since { date, within }) => context
            .print(&profile::compare_periods(&reading, &filter, &date, within.as_deref())?, |found| {
                page.comparison(found)
            }),
        Some(Question::Records { inspections, skip, limit }) => {
            context.print(&profile::records(&reading, &filter, inspections, skip, limit)?, |found| page.records(found))
        }
        Some(Question::Match { text }) => {
            context.print(&profile::match_behaviours(&reading, &text)?, |found| page.matches(found))
        }
    }
}
