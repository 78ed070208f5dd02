use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context as _, Result, bail};
use clap::ValueEnum;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, LiteralRef, Term, TermRef};
use oxrdfio::RdfFormat;
use serde_json::{Map, Value};
use sparesults::{QueryResultsFormat, QueryResultsSerializer};
use tailboard_ingest::Source;
use tailboard_ingest::export::csv_text;
use tailboard_kg::{Answer, Format, Solutions, lexical_form};
use tailboard_safety::Reading;
use tailboard_safety::ask::Asking;
use tailboard_safety::query::{self, QueryLanguage, Questions, Request};

use crate::context::Context;
use crate::output::{self, table};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Lang {
    Sparql,
    Cypher,
    Graphql,
}

#[derive(clap::Args)]
pub struct Args {
    /// A query, a file that holds one, `-` for standard input, or a saved question; without one, those are listed
    #[arg(value_name = "TEXT|FILE|NAME")]
    query: Option<String>,
    /// The query's language [default: by the file's extension, or else by the first word]
    #[arg(long)]
    lang: Option<Lang>,
    /// The value of a parameter
    #[arg(short, long = "param", value_name = "NAME=VALUE")]
    parameters: Vec<String>,
    /// json, xml, csv or tsv for rows; ttl, nt, nq, trig, rdf or jsonld for a graph [default: a table, or Turtle]
    #[arg(long, conflicts_with = "json")]
    format: Option<String>,
    /// Print the SPARQL that would run, with its parameters in place, and stop
    #[arg(long)]
    explain: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let reading = context.read()?;
    let questions = Questions::load(&reading.workspace)?;
    let Some(given) = &args.query else { return list(context, &reading, &questions) };
    if questions.get(given).is_ok_and(|question| matches!(question.body(), query::Body::UseCase(_))) {
        let parameters = values(&args.parameters, false)?;
        return super::ask::answer(
            context,
            &reading,
            &Asking { question: Some(given.clone()), parameters, ..Asking::default() },
        );
    }
    let prepared = if questions.contains(given) {
        questions.get(given)?.prepare(&reading, &values(&args.parameters, false)?)?
    } else {
        let (text, extension) = text_of(given)?;
        let language = match (args.lang, extension.as_str()) {
            (Some(Lang::Cypher), _) | (None, "cypher" | "cql") => QueryLanguage::Cypher,
            (Some(Lang::Graphql), _) | (None, "graphql" | "gql") => return graphql(context, &reading, &text, &args),
            (Some(Lang::Sparql), _) => QueryLanguage::Sparql,
            (None, _) => QueryLanguage::guess(&text),
        };
        if language == QueryLanguage::Sparql && query::is_update(&text) {
            return update(context, &reading, &text, &args);
        }
        Request { parameters: values(&args.parameters, true)?, ..Request::new(language, text) }.prepare(&reading)?
    };
    if args.explain {
        return context.print(&prepared.to_string(), String::clone);
    }
    let format = args.format.as_deref().map(|name| format(name, prepared.gives_graph())).transpose()?;
    print_answer(context, &query::evaluate(&reading, prepared)?, format)
}

/// The query's text, and the extension of the file that it came from.
fn text_of(given: &str) -> Result<(String, String)> {
    let source = if given == "-" {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        Source::new("standard input", bytes)?
    } else if Path::new(given).is_file() {
        Source::open(given)?
    } else if given.trim().is_empty() || given.contains(|c: char| c.is_whitespace() || "{(".contains(c)) {
        return Ok((given.to_owned(), String::new()));
    } else {
        bail!("{given} is neither a file nor a saved question; `tailboard query` lists those");
    };
    Ok((source.text()?, source.extension()))
}

/// A saved question knows its parameters' types. In a query's, whatever is valid JSON is read as such.
pub(super) fn values(pairs: &[String], as_json: bool) -> Result<Map<String, Value>> {
    let value = |text: &str| serde_json::from_str(text).ok().filter(|_| as_json).unwrap_or_else(|| text.into());
    let pair = |pair: &String| {
        let (name, text) = pair.split_once('=').with_context(|| format!("write the parameter {pair} as NAME=VALUE"))?;
        Ok((name.to_owned(), value(text)))
    };
    pairs.iter().map(pair).collect()
}

fn format(name: &str, graph: bool) -> Result<Format> {
    if graph {
        return Ok(Format::Rdf(super::export::rdf_format(name)?));
    }
    QueryResultsFormat::from_extension(name)
        .map(Format::Results)
        .context("rows can be written as json, xml, csv or tsv")
}

/// Prints the GraphQL response, and fails after it if it holds errors.
fn graphql(context: &Context, reading: &Reading, text: &str, args: &Args) -> Result<()> {
    if args.explain || args.format.is_some() {
        bail!("GraphQL takes neither --explain nor --format");
    }
    let (workspace, variables) = (reading.workspace.clone(), values(&args.parameters, true)?);
    let response = tailboard_api::graphql::execute_locally(workspace, context.actor(), text, variables.into());
    context.print(&response, |response| serde_json::to_string_pretty(response).unwrap_or_default())?;
    response.errors.first().map_or(Ok(()), |error| bail!("{}", error.message))
}

fn update(context: &Context, reading: &Reading, text: &str, args: &Args) -> Result<()> {
    if args.explain || !args.parameters.is_empty() {
        bail!("an update takes neither --explain nor --param");
    }
    let written = query::update(&reading.workspace, &reading.actor, text, None)?;
    context.print(&written, |written| format!("Added {} triples and removed {}.", written.added, written.removed))
}

/// Prints an answer in a standard format, as JSON if that was asked for, or else for people.
pub fn print_answer(context: &Context, answer: &Answer, format: Option<Format>) -> Result<()> {
    let json = context.json.then(|| query::json_format(matches!(answer, Answer::Graph { .. })));
    match (answer, format.or(json)) {
        (Answer::Solutions(solutions), Some(Format::Results(QueryResultsFormat::Csv))) => write_csv(solutions)?,
        (_, Some(format)) => {
            let bytes = answer.serialize(format)?;
            let end = if bytes.ends_with(b"\n") { "" } else { "\n" };
            io::stdout().lock().write_all(&[&bytes, end.as_bytes()].concat())?;
        }
        (Answer::Boolean(value), None) => output::line(&value.to_string())?,
        (Answer::Graph { .. }, None) => return print_answer(context, answer, Some(Format::Rdf(RdfFormat::Turtle))),
        (Answer::Solutions(solutions), None) => {
            let header: Vec<_> = solutions.variables().iter().map(|variable| variable.as_str()).collect();
            let cell = |term: Option<TermRef<'_>>| match term {
                Some(TermRef::NamedNode(node)) => query::abbreviate(node.as_str()),
                Some(TermRef::BlankNode(node)) => node.to_string(),
                other => other.map(lexical_form).unwrap_or_default().to_owned(),
            };
            output::line(&output::harmless(&table(&header, solutions.rows().map(|row| row.map(cell)))))?;
        }
    }
    if answer.is_truncated() {
        eprintln!(
            "warning: the result was cut at the limit on its size; narrow the query, or page with LIMIT and OFFSET"
        );
    }
    Ok(())
}

/// The standard's CSV, but for text that a spreadsheet would run as a formula.
fn write_csv(solutions: &Solutions) -> io::Result<()> {
    let is_number = |value: LiteralRef<'_>| value.datatype() != xsd::STRING && value.value().parse::<f64>().is_ok();
    let cell = |term: TermRef<'_>| match term {
        TermRef::Literal(value) if !is_number(value) => Literal::from(csv_text(value.value())).into(),
        other => other.into_owned(),
    };
    let serializer = QueryResultsSerializer::from_format(QueryResultsFormat::Csv);
    let output = BufWriter::new(io::stdout().lock());
    let mut writer = serializer.serialize_solutions_to_writer(output, solutions.variables().to_vec())?;
    for row in solutions.rows() {
        let cells: Vec<Option<Term>> = row.map(|term| term.map(cell)).collect();
        let named = solutions.variables().iter().zip(&cells);
        writer.serialize(named.filter_map(|(variable, cell)| Some((variable, cell.as_ref()?))))?;
    }
    writer.finish()?.flush()
}

fn list(context: &Context, reading: &Reading, questions: &Questions) -> Result<()> {
    questions.problems().for_each(|problem| eprintln!("warning: {}", output::harmless(problem)));
    context.print(&questions.iter().collect::<Vec<_>>(), |questions| {
        let rows = questions.iter().map(|question| {
            let parameters: Vec<_> = question.parameters.keys().map(String::as_str).collect();
            [question.name.clone(), question.title.get(reading.language).to_owned(), parameters.join(", ")]
        });
        let say = |zh, en| reading.language.pick(zh, en);
        table(&[say("名称", "name"), say("问题", "question"), say("参数", "parameters")], rows)
    })
}
