//! What the grader answers.

use async_graphql::{Enum, SimpleObject};
use serde::{Deserialize, Serialize};

use crate::records::Quote;

/// The risk level of a job, with all that it rests on.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Grade {
    pub text: String,
    /// The most severe task's level. Null if any task could not be graded; `abstention` then says why.
    pub level: Option<String>,
    /// The most severe level among the tasks, whether or not all were graded.
    pub at_least: Option<String>,
    /// The most severe level that the rules alone require.
    pub floor: Option<String>,
    /// The workspace's levels, most severe first.
    pub scale: Vec<String>,
    /// The answer in a few sentences.
    pub reason: String,
    /// What set `at_least`.
    pub basis: Option<Basis>,
    /// The level rests on precedents alone, on the worst reading of a missing fact, or on a row that is not a clear fit.
    pub provisional: bool,
    pub abstention: Option<Abstention>,
    /// The rule behind `floor`.
    pub rule: Option<RuleCitation>,
    /// The rows of the grading table that are closest to the job, best first, with each task's best ahead of any second.
    #[serde(default)]
    pub candidates: Vec<Candidate>,
    /// The notes under the grading table.
    #[serde(default)]
    pub notes: Vec<NoteOutcome>,
    pub tasks: Vec<TaskGrade>,
    /// The position in `tasks` of the one that set `at_least`.
    pub deciding_task: Option<usize>,
    /// Facts that would settle or could lower the level.
    pub missing: Vec<Fact>,
    /// The floor with the primary equipment dead and with it in service, whatever the text says.
    pub by_mode: Vec<ModeFloor>,
    /// Close graded jobs, the most similar first. The most severe of them is always listed.
    pub precedents: Vec<Precedent>,
    /// Example rules or synthetic records shaped this answer.
    pub sample: bool,
}

/// What set a level.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[graphql(name = "GradeBasis")]
pub enum Basis {
    Rule,
    /// Precedents were more severe than the rule.
    Raised,
    /// No rule covers the work.
    Precedents,
}

/// Why there is no level.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Abstention {
    pub kind: AbstentionKind,
    pub message: String,
    /// The positions in `tasks` of those without a level.
    pub tasks: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AbstentionKind {
    /// The workspace has neither rules nor graded jobs.
    NothingToGradeBy,
    /// The text names no known work.
    NoKnownWork,
    /// The equipment or the act of a task is unknown.
    NotUnderstood,
    /// A task was understood, but no rule covers it and no comparable job was graded.
    NotCovered,
}

/// Something about a task that rules and precedents depend on.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[graphql(name = "JobFact")]
pub enum Fact {
    Voltage,
    Equipment,
    Act,
    Mode,
    Position,
    /// A further condition of a rule, such as a depth.
    Detail,
}

/// One task of a ticket: how it was read, and its own level.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct TaskGrade {
    pub text: String,
    /// In Unicode code points of the job's text.
    pub start: usize,
    /// Exclusive.
    pub end: usize,
    /// What was understood. Words that several tasks share lie outside the task's own span.
    pub understood: Vec<Understood>,
    /// The highest voltage that the task may have, if the text tells.
    pub kilovolts: Option<f64>,
    /// Words that mean nothing to the vocabulary.
    pub unread: Vec<String>,
    pub missing: Vec<Fact>,
    pub level: Option<String>,
    pub at_least: Option<String>,
    pub basis: Option<Basis>,
    /// The most severe rule that applies or, for want of a fact, could apply.
    pub rule: Option<RuleCitation>,
    /// The most severe rule that applies whatever the missing facts are, if that is a milder one.
    pub certain_rule: Option<RuleCitation>,
    pub reason: String,
}

/// A fact read from the text or given as a correction.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "UnderstoodFact")]
pub struct Understood {
    pub fact: Fact,
    /// The term's name, or the voltage.
    pub label: String,
    /// The IRI of the vocabulary term; null for a voltage.
    pub term: Option<String>,
    /// The words in the job's text; null for a correction.
    pub text: Option<String>,
    pub start: Option<usize>,
    pub end: Option<usize>,
    /// It says where the work is, not what is worked on: a station's voltage, or the line of a line's protection.
    pub context: bool,
    /// How near the words are to the term, from 0 to 1, if the vocabulary lacks them and the term is a guess.
    #[serde(default)]
    pub score: Option<f32>,
}

/// A rule as it stood when it was applied.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct RuleCitation {
    /// The rule's IRI.
    pub id: String,
    pub code: String,
    /// As its table words it.
    pub text: String,
    pub level: String,
    /// A fingerprint of the rule's wording, conditions and level.
    pub version: String,
    /// Shipped as an example, and so no regulation.
    pub example: bool,
    /// The file and row that it came from.
    pub origin: Option<String>,
}

/// A row of the grading table that could be the job's.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "CandidateRow")]
pub struct Candidate {
    /// The rule's IRI.
    pub id: String,
    /// The number that a spreadsheet program shows beside it; null for a rule that came from no sheet.
    pub row: Option<usize>,
    pub code: String,
    /// As its table words it.
    pub text: String,
    pub level: String,
    /// How well it fits, from 0 to 1.
    pub score: f32,
    /// The position in `tasks` of the task that it fits.
    pub task: usize,
}

/// A note under the grading table, such as 夜间作业提高一级.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "TableNote")]
pub struct NoteOutcome {
    pub text: String,
    /// It raised this job's floor. Otherwise a person must judge whether it bears on the job.
    pub applied: bool,
}

/// The floor that a job would have in one working mode.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ModeFloor {
    pub mode: String,
    /// Null if no rule covers the job in this mode.
    pub rule: Option<RuleCitation>,
}

/// An earlier job that resembles this one.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Precedent {
    /// The IRI of its record.
    pub record: String,
    pub quote: Quote,
    /// The level that a person gave it.
    pub level: String,
    /// The two parts, weighted by α.
    pub similarity: f32,
    pub text_similarity: f32,
    /// Null when either job has nothing in the operation graph, so that the text alone was compared.
    pub structure_similarity: Option<f32>,
    /// The position in `tasks` of the task that it resembles.
    pub task: usize,
    pub matches: Vec<String>,
    pub differences: Vec<Difference>,
    /// It lifted its task above the rule's level.
    pub raised: bool,
    /// No close precedent is more severe.
    pub most_severe: bool,
    /// Synthetic data of the demo.
    pub sample: bool,
}

/// A fact on which a precedent and the job disagree. Null is "not stated".
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
#[graphql(name = "PrecedentDifference")]
pub struct Difference {
    pub fact: Fact,
    pub job: Option<String>,
    pub precedent: Option<String>,
}

/// One of the utility's own control measures, in its own words.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ControlMeasure {
    /// Its IRI.
    pub id: String,
    pub text: String,
    /// The kind of work that it was written for, which is what joined it to the job.
    pub work: String,
    /// The file and row that it came from.
    pub source: String,
    /// Synthetic data of the demo.
    pub sample: bool,
}
