//! Accidents: their list and commonest causes, and one report beside its cause tree.

use actix_multipart::form::MultipartForm;
use actix_multipart::form::bytes::Bytes;
use actix_multipart::form::text::Text;
use actix_web::web;
use askama::Template;
use serde::{Deserialize, Serialize};
use tailboard_ontology::ns::tb;
use tailboard_safety::analyse::{self, AccidentFilter, AnalysedCause, Analysis, CauseCounts, CauseDecision, CauseName};
use tailboard_safety::explore::{self, GraphNode};
use tailboard_safety::records::Verdict;
use tailboard_safety::{Reading, Result};
use tailboard_text::{Span, message, sentences};

use super::marks::{Piece, pieces};
use super::picture::Picture;
use super::tasks::{done, waiting};
use super::ui::{Reply, Ui, filled, link, or_problem, page, see_other};
use super::upload;
use crate::{ApiError, Caller};

const LISTED: usize = 50;

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Filter {
    term: String,
    cause: String,
    from: String,
    to: String,
    skip: usize,
}

struct Listing {
    counts: CauseCounts,
    accidents: Vec<Line>,
}

struct Line {
    node: GraphNode,
    date: Option<String>,
    kind: Option<String>,
    causes: usize,
    awaits_review: bool,
}

#[derive(Template)]
#[template(path = "console/accidents.html")]
struct ListPage {
    ui: Ui,
    filter: Filter,
    listing: Option<Listing>,
    problem: Option<String>,
    next: Option<String>,
}

impl ListPage {
    fn with_cause(&self, code: &str) -> String {
        link("/accidents", Filter { cause: code.to_owned(), skip: 0, ..self.filter.clone() })
    }
}

pub(super) async fn list(caller: Caller, web::Query(filter): web::Query<Filter>) -> Reply {
    let Filter { term, cause, from, to, skip } = filter.clone();
    let terms = filled(&term).into_iter().collect();
    let wanted = AccidentFilter {
        terms,
        cause: filled(&cause),
        from: filled(&from),
        to: filled(&to),
        ..AccidentFilter::default()
    };
    let listing = caller.read(move |reading| {
        let selected = analyse::select(reading, &wanted)?;
        let line = |&id| {
            let kind = reading.value(id, tb::ACCIDENT_TYPE).and_then(|iri| reading.ontology.vocabulary.get(iri));
            Line {
                node: GraphNode::of(reading, id),
                date: reading.value(id, tb::DATE).map(str::to_owned),
                kind: kind.map(|term| term.label.get(reading.language).to_owned()),
                causes: reading.objects(id, tb::CAUSE).len(),
                awaits_review: analyse::awaits_review(reading, id),
            }
        };
        let accidents = selected.iter().skip(skip).take(LISTED).map(line).collect();
        Ok(Listing { counts: analyse::unquoted(reading, &selected), accidents })
    });
    let (listing, problem) = or_problem(listing.await)?;
    let skip = skip.saturating_add(LISTED);
    let more = listing.as_ref().is_some_and(|listing| listing.counts.accidents > skip);
    let next = more.then(|| link("/accidents", Filter { skip, ..filter.clone() }));
    page(&ListPage { ui: Ui::new(&caller, "/accidents"), filter, listing, problem, next })
}

#[derive(Template)]
#[template(path = "console/accident.html")]
struct AccidentPage {
    ui: Ui,
    title: String,
    analysis: Analysis,
    /// Evidence is tagged with the position of its cause.
    text: Vec<Piece>,
    picture: Picture,
    /// The code and name of every cause that can be added.
    leaves: Vec<String>,
}

/// A cause, below those of its ancestors that the cause before it lacks.
struct Branch<'a> {
    headings: Vec<(usize, &'a CauseName)>,
    found: &'a AnalysedCause,
}

impl AccidentPage {
    fn new(ui: Ui, reading: &Reading, analysis: Analysis) -> Self {
        let spans = |(at, found): (usize, &AnalysedCause)| {
            Vec::from_iter(
                found.evidence.iter().map(|evidence| (Span::new(evidence.start, evidence.end), at.to_string())),
            )
        };
        let marks: Vec<_> = analysis.causes.iter().enumerate().flat_map(spans).collect();
        let opens = |node: &GraphNode| (!node.id.starts_with('#')).then(|| ui.node(&node.id));
        let title = analysis.record.as_deref().and_then(|iri| reading.record(iri).ok()?.title);
        let leaves =
            reading.ontology.taxonomy.leaves().map(|leaf| format!("{} {}", leaf.code, leaf.label.get(ui.language)));
        Self {
            title: title.unwrap_or_else(|| ui.t("事故报告", "Accident report").to_owned()),
            // A browser would fold CR LF into one character, and so shift the offsets of the words that a user selects.
            text: pieces(&analysis.text.replace(['\r', '\0'], " "), &marks),
            picture: Picture::new(&ui, &explore::of_accident(reading, &analysis), &[], opens),
            leaves: leaves.collect(),
            analysis,
            ui,
        }
    }

    fn tree(&self) -> Vec<Branch<'_>> {
        let mut previous: &[CauseName] = &[];
        let mut tree = Vec::new();
        for found in &self.analysis.causes {
            let above = found.cause.path.split_last().map_or(&[][..], |(_, above)| above);
            let shared = above.iter().zip(previous).take_while(|(a, b)| a == b).count();
            tree.push(Branch { headings: above.iter().enumerate().skip(shared).collect(), found });
            previous = &found.cause.path;
        }
        tree
    }

    /// Each sentence's span as the form sends it, and its words.
    fn sentences(&self) -> Vec<(String, &str)> {
        let text = &self.analysis.text;
        sentences(text).into_iter().map(|span| (format!("{}-{}", span.start, span.end), span.slice(text))).collect()
    }
}

#[derive(Deserialize)]
pub(super) struct Which {
    id: String,
}

pub(super) async fn show(caller: Caller, web::Query(Which { id }): web::Query<Which>) -> Reply {
    let ui = Ui::new(&caller, "/accidents");
    page(&caller.read(move |reading| Ok(AccidentPage::new(ui, reading, analyse::analysis_of(reading, &id)?))).await?)
}

#[derive(Deserialize)]
pub(super) struct Decided {
    id: String,
    /// A code, which a name may follow, or a name.
    cause: String,
    verdict: Verdict,
    /// As `START-END`.
    #[serde(default)]
    evidence: String,
}

pub(super) async fn decide(caller: Caller, web::Form(form): web::Form<Decided>) -> Reply {
    let span = |given: String| {
        let span =
            given.split_once('-').and_then(|(start, end)| Some(Span::new(start.parse().ok()?, end.parse().ok()?)));
        span.ok_or_else(|| ApiError::invalid("evidence is given as START-END"))
    };
    let evidence = filled(&form.evidence).map(span).into_iter().collect::<Result<_, _>>()?;
    let back = link("/accident", [("id", &form.id)]);
    let decide = move |workspace: &tailboard_safety::Workspace, actor: &tailboard_safety::Actor| {
        let given = form.cause.trim();
        let code = given.split(' ').next().filter(|code| {
            workspace.read(actor).is_ok_and(|reading| reading.ontology.taxonomy.with_code(code).is_some())
        });
        let decision = CauseDecision { cause: code.unwrap_or(given).to_owned(), verdict: form.verdict, evidence };
        analyse::decide(workspace, actor, &form.id, &[decision])
    };
    caller.write(decide).await?;
    see_other(&back)
}

#[derive(MultipartForm)]
pub(super) struct Report {
    text: Option<Text<String>>,
    file: Vec<Bytes>,
    no_models: Option<Text<String>>,
}

/// Reads a report without storing it.
pub(super) async fn analyse(caller: Caller, MultipartForm(report): MultipartForm<Report>) -> Reply {
    let (text, file) = (upload::text(&report.text).replace("\r\n", "\n"), upload::sources(report.file)?.pop());
    if file.is_some() && !text.is_empty() {
        return Err(ApiError::invalid(message!("文件和正文只能选一种", "give a file or a text, not both")));
    }
    let (language, models) = (caller.language, report.no_models.is_none());
    let task = caller.start("analyse a report", move |workspace, actor, progress| {
        let reading = workspace.read(actor)?.in_language(language);
        match file {
            Some(file) => analyse::analyse_document(&reading, &file, models, progress),
            None => analyse::analyse(&reading, &text, models, progress),
        }
    })?;
    see_other(&format!("/analyses/{}", task.id))
}

pub(super) async fn analysed(caller: Caller, id: web::Path<String>) -> Reply {
    let (ui, task) = (Ui::new(&caller, "/accidents"), caller.task(&id)?);
    let Some(analysis) = done::<Analysis>(&task)?.cloned() else { return waiting(&task, &ui) };
    page(&caller.read(move |reading| Ok(AccidentPage::new(ui, reading, analysis))).await?)
}
