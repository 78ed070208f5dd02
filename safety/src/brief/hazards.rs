//! The hazards that a job brings, by the kinds of work that it is.

use std::sync::Arc;

use itertools::Itertools;
use regex::{Regex, RegexSet};
use rustc_hash::FxHashSet;
use tailboard_ontology::{Hazard, HazardControl, Kind, Term, WorkKind};
use tailboard_reader::{Status, Task, Word};
use tailboard_text::{Folded, Span, Voltage, fold, voltages};

use super::ticket_parts;
use crate::{Error, Reading, Result};

/// A hazard of one job.
#[derive(Clone, Debug)]
pub(crate) struct JobHazard<'a> {
    pub hazard: &'a Hazard,
    /// The kind of work that brings it; none if only records do.
    pub work: Option<&'a WorkKind>,
    /// Those of its controls that are for this job, in the order in which to say them.
    pub controls: Vec<&'a HazardControl>,
    /// The voltages named beside the work that brings it, the highest first.
    pub voltages: Vec<Voltage>,
}

/// One sentence of a job, with what the rest of the text says of it. A ticket's sentences are judged apart, so that the
/// live work of one does not hide the outage of the next.
struct Scene<'a> {
    terms: Vec<&'a Term>,
    /// Folded, and without what the text rules out.
    wording: String,
    voltages: Vec<Voltage>,
}

/// The wording of each kind of work, in the ontology's order.
struct WorkWordings(RegexSet);

/// The hazards of a job whose text has been read as `tasks`, the gravest first.
pub(crate) fn hazards_of<'a>(reading: &'a Reading, text: &str, tasks: &[Task<'a>]) -> Result<Vec<JobHazard<'a>>> {
    let ontology = &reading.ontology;
    let wordings = reading.cached_for_ontology("", || {
        let patterns = ontology.work_kinds.iter().map(|kind| format!("(?m){}", kind.wording.alternatives()));
        RegexSet::new(patterns).map(WorkWordings).map_err(unusable_pattern)
    })?;
    let scenes = scenes(reading, text, tasks)?;
    let kinds = scenes.iter().map(|scene| scene.kinds(reading, &wordings)).collect_vec();
    let brought = |hazard: &'a Hazard| {
        let is_any = |wanted: &[String], at: usize| wanted.iter().any(|kind| kinds[at].contains(kind.as_str()));
        let bringing = (0..scenes.len()).filter(|&at| is_any(&hazard.when, at)).collect_vec();
        let first = &kinds[*bringing.first()?];
        let work =
            ontology.work_kinds.iter().find(|kind| hazard.when.contains(&kind.iri) && first.contains(&*kind.iri));
        let applies =
            |control: &&HazardControl| control.when.is_empty() || bringing.iter().any(|&at| is_any(&control.when, at));
        let controls = hazard.controls.iter().filter(applies).collect_vec();
        let voltages = bringing.iter().flat_map(|&at| scenes[at].voltages.iter().copied());
        Some(JobHazard { hazard, work, controls, voltages: voltages.sorted().rev().dedup().collect() })
    };
    Ok(ontology.hazards.iter().filter_map(brought).collect())
}

/// How tickets and regulations state a control.
pub(crate) fn control_wording(reading: &Reading, control: &HazardControl) -> Result<Arc<Regex>> {
    reading
        .cached_for_ontology(&control.iri, || Ok(reading.ontology.phrasebook.regex(&control.wording.alternatives())?))
}

/// A pattern that parses can still be too large to compile.
fn unusable_pattern(error: regex::Error) -> Error {
    Error::Invalid(tailboard_text::message!(
        "本体中危险点的 tb:pattern 无法使用：{error}",
        "a tb:pattern among the ontology's hazards cannot be used: {error}"
    ))
}

fn scenes<'a>(reading: &'a Reading, text: &str, tasks: &[Task<'a>]) -> Result<Vec<Scene<'a>>> {
    let parts = ticket_parts(reading, text)?;
    let statement = Statement::read(reading, text, tasks, parts.work);
    // On a form, plant that is named under 工作条件 is not worked on.
    let is_stated = |task: &&Task<'a>| parts.task_fields.iter().any(|field| field.overlaps(task.span));
    let stated = tasks.iter().filter(is_stated).cloned().collect_vec();
    let tasks = if stated.is_empty() { tasks } else { &stated };
    let claimed = tasks.iter().flat_map(|task| task.remarks.iter().chain([&task.sentence])).collect_vec();
    let is_unclaimed = |sentence: &Span| !claimed.iter().any(|span| span.overlaps(*sentence));
    let shared = statement.work.iter().copied().filter(is_unclaimed).collect_vec();
    let of_sentence = |tasks: &[Task<'a>]| {
        let is_about_work = |remark: &&Span| statement.work.iter().any(|span| span.overlaps(**remark));
        let remarks = tasks.iter().flat_map(|task| &task.remarks).filter(is_about_work);
        let spans = [&tasks[0].sentence].into_iter().chain(remarks).chain(&shared).copied().unique().collect_vec();
        Scene::new(reading, &statement, &spans, tasks)
    };
    Ok(tasks.chunk_by(|a, b| a.sentence == b.sentence).map(of_sentence).collect())
}

/// A job's text without what it rules out: the 动火 of 不动火.
struct Statement<'a> {
    chars: Vec<char>,
    /// The sentences that say what the work is.
    work: Vec<Span>,
    /// The tools, places and acts that it names. Equipment and modes are the tasks' to tell.
    terms: Vec<(Span, &'a Term)>,
}

impl<'a> Statement<'a> {
    fn read(reading: &'a Reading, text: &str, tasks: &[Task<'a>], work: Vec<Span>) -> Self {
        let folded = Folded::new(text);
        let mentions = reading.reader.terms(&folded);
        let statuses = reading.reader.statuses(&folded, &mentions);
        let negated = mentions.iter().zip(statuses).filter(|(_, status)| *status == Status::Negated);
        let excluded = tasks.iter().flat_map(|task| task.excluded.iter().copied());
        let mut chars = text.chars().collect_vec();
        for span in negated.map(|(mention, _)| mention.span).chain(excluded) {
            chars[span.start..span.end].fill('_');
        }
        let stated = mentions.iter().filter(|mention| chars[mention.span.start] != '_');
        let others = stated.filter(|mention| !matches!(mention.term.kind, Kind::Equipment | Kind::Mode));
        Self { terms: others.map(|mention| (mention.span, mention.term)).collect(), chars, work }
    }
}

impl<'a> Scene<'a> {
    fn new(reading: &'a Reading, statement: &Statement<'a>, spans: &[Span], tasks: &[Task<'a>]) -> Self {
        let vocabulary = &reading.ontology.vocabulary;
        let read =
            tasks.iter().flat_map(|task| [&task.equipment, &task.acts, &task.incidental, &task.modes, &task.places]);
        // A guessed act is too weak a sign to read aloud. A mode from 保留带电部位 is true of every outage.
        let is_guessed_act = |word: &Word<'_>| {
            word.term.kind == Kind::Act
                && tasks.iter().flat_map(|task| &task.guesses).any(|guess| guess.word.span == word.span)
        };
        let is_about_work =
            |word: &Word<'_>| word.span.is_empty() || statement.work.iter().any(|span| span.overlaps(word.span));
        let read = read.flatten().filter(|word| is_about_work(word) && !is_guessed_act(word)).collect_vec();
        let named = statement.terms.iter().filter(|(at, _)| spans.iter().any(|span| span.overlaps(*at)));
        let mut terms = read.iter().map(|word| word.term).chain(named.map(|&(_, term)| term)).collect_vec();
        terms.extend(terms.clone().iter().flat_map(|term| &term.implies).filter_map(|iri| vocabulary.get(iri)));

        // A user's corrections, and a voltage that a heading gives, are in the tasks and not in the sentence.
        let corrected = read.iter().filter(|word| word.span.is_empty()).map(|word| word.term.label.zh.clone());
        let inherited = tasks.iter().flat_map(|task| &task.voltages).filter_map(|stated| stated.range.exact());
        let written = spans.iter().map(|span| String::from_iter(&statement.chars[span.start..span.end]));
        let wording = fold(&written.chain(corrected).chain(inherited.map(|voltage| voltage.to_string())).join(";\n"));
        let voltages = voltages(&Folded::new(&wording)).iter().filter_map(|stated| stated.range.exact()).collect();
        Self { terms, wording, voltages }
    }

    /// The IRIs of the kinds of work that it is.
    fn kinds(&self, reading: &'a Reading, wordings: &WorkWordings) -> FxHashSet<&'a str> {
        let (ontology, worded) = (&reading.ontology, wordings.0.matches(&self.wording));
        let is_named = |wanted: &String| self.terms.iter().any(|term| ontology.vocabulary.is_a(&term.iri, wanted));
        let mut kinds = FxHashSet::default();
        for (at, kind) in ontology.work_kinds.iter().enumerate() {
            if kind.holds(worded.matched(at) || kind.terms.iter().any(is_named), &kinds) {
                kinds.insert(kind.iri.as_str());
            }
        }
        kinds
    }
}
