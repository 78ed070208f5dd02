//! The tools about one job: `grade`, `brief` and `check`. They cut examples short, and never a safety measure.

use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};
use tailboard_safety::Result;
use tailboard_safety::brief::{self, Briefing, Join, Watch};
use tailboard_safety::check::{self, MissingMeasure};
use tailboard_safety::grade::{self, Grade, JobRequest, Precedent, RuleCitation, TaskGrade};
use tailboard_safety::records::Quote;
use tailboard_text::Silent;

use super::answer::{Answer, Quoted, Status, excerpt};
use super::tool::{Call, Tool, require_contents};

/// How many precedents, violations and causes are shown.
const EXAMPLES: usize = 3;
const MAX_TASKS: usize = 10;
const MAX_ADVICE: usize = 8;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GradeTool {
    /// The job as the user or the ticket words it, such as 220kV母差保护更换. Add nothing to it.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BriefTool {
    /// The job as the user or the ticket words it, such as 220kV母差保护更换. Add nothing to it.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CheckTool {
    /// The whole text of the ticket, with its work and its safety measures.
    text: String,
}

/// A job's risk level.
#[derive(Serialize, JsonSchema)]
struct Level {
    /// Null if the job cannot be graded.
    level: Option<String>,
    /// For a job without a level, the level that its graded tasks already have.
    #[serde(skip_serializing_if = "Option::is_none")]
    at_least: Option<String>,
    /// The level rests on an assumption or on precedents alone, and a person must confirm it.
    provisional: bool,
    levels_most_severe_first: Vec<String>,
    /// The rule below which the job may not be graded.
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<Rule>,
    /// Facts that would settle the level: voltage, equipment, act, mode (dead or live), position or detail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ask_user_for: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Rule {
    level: String,
    #[serde(flatten)]
    wording: Quoted,
}

#[derive(Serialize, JsonSchema)]
struct Task {
    quoted: String,
    level: Option<String>,
}

/// An earlier job like this one.
#[derive(Serialize, JsonSchema)]
struct EarlierJob {
    /// The level that a person gave the earlier job. It is not this job's.
    was_graded: String,
    #[serde(flatten)]
    job: Quoted,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct GradeFindings {
    #[serde(flatten)]
    level: Level,
    /// Each task of a job that has several. The most severe decides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tasks: Vec<Task>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    precedents: Vec<EarlierJob>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct BriefFindings {
    #[serde(flatten)]
    level: Level,
    /// What to tell the crew first, the gravest first.
    hazards: Vec<Hazard>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    safety_distances: Vec<String>,
    /// Linked devices that the work could trip.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    could_trip: Vec<String>,
    /// What the utility asks for at this level.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    duties: Vec<Quoted>,
    /// The control measures beyond those under `hazards`.
    controls: Vec<Quoted>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    clauses: Vec<Quoted>,
    /// The commonest violations in inspections of such work.
    violations: Tally,
    /// The commonest causes of accidents on such work.
    accident_causes: Tally,
}

#[derive(Serialize, JsonSchema)]
struct Hazard {
    hazard: String,
    control: Option<String>,
    /// The hazard's code.
    source: Option<String>,
    /// A record in which it came about.
    #[serde(skip_serializing_if = "Option::is_none")]
    example: Option<Quoted>,
}

#[derive(Serialize, JsonSchema)]
struct Tally {
    /// The records that were counted, with their period.
    among: String,
    commonest: Vec<Counted>,
}

#[derive(Serialize, JsonSchema)]
struct Counted {
    /// Absent if only the record's own words describe it.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    records: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    example: Option<Quoted>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct CheckFindings {
    #[serde(flatten)]
    level: Level,
    hazards_checked: Vec<String>,
    /// Essential measures that the ticket does not state. An empty list does not approve the ticket.
    missing: Vec<Gap>,
    /// Other measures that it does not state.
    advice: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Gap {
    measure: String,
    why: String,
    source: String,
    /// The ticket's words that leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    quoted_ticket: Option<String>,
    /// The words of the clause that asks for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    quoted_clause: Option<String>,
}

impl Tool for GradeTool {
    const NAME: &'static str = "grade";
    const DESCRIPTION: &'static str = "The risk level (风险等级) of one job under the utility's own grading table, with \
        the rule that decides it. Use it whenever a level is asked for, and never estimate one yourself.";
    const RUNS_MODEL: bool = true;
    type Findings = GradeFindings;

    fn answer(self, call: &Call) -> Result<Answer<GradeFindings>> {
        let grade = grade::grade(&call.reading, &request(self.text)?, &Silent)?;
        let several = if grade.tasks.len() > 1 { grade.tasks.as_slice() } else { &[] };
        let findings = GradeFindings {
            level: Level::of(&grade),
            tasks: several.iter().take(MAX_TASKS).map(Task::of).collect(),
            precedents: precedents(&grade.precedents),
        };
        let link = call.link("/", &[("text", &grade.text)]);
        let answer = graded(call, &grade, findings, link).with_cut(call, "tasks", MAX_TASKS, several.len());
        Ok(answer.with_sample(call, grade.sample))
    }
}

impl Tool for BriefTool {
    const NAME: &'static str = "brief";
    const DESCRIPTION: &'static str = "The pre-job briefing (班前交底) for one job: its risk level, hazards, control \
        measures and safety distances, and the violations and accidents on record for such work.";
    const RUNS_MODEL: bool = true;
    type Findings = BriefFindings;

    fn answer(self, call: &Call) -> Result<Answer<BriefFindings>> {
        let briefing = brief::brief(&call.reading, &request(self.text)?, &Silent)?;
        let link = call.link("/", &[("text", &briefing.text)]);
        let is_unreviewed = briefing.causes.iter().take(EXAMPLES).any(|found| found.unreviewed > 0);
        let unreviewed =
            call.say("事故致因含未经人工审核的结果。", "Nobody has yet reviewed some of the accident causes.");
        Ok(graded(call, &briefing.grade, BriefFindings::of(call, &briefing), link)
            .with_notes(briefing.watch_note(call.reading.language))
            .with_notes(is_unreviewed.then_some(unreviewed))
            .with_sample(call, briefing.sample))
    }
}

impl Tool for CheckTool {
    const NAME: &'static str = "check";
    const DESCRIPTION: &'static str = "The safety measures that a work ticket (工作票) lacks for the hazards of its work. \
        It never says that a ticket is safe.";
    const RUNS_MODEL: bool = true;
    type Findings = CheckFindings;

    fn answer(self, call: &Call) -> Result<Answer<CheckFindings>> {
        let checked = check::check(&call.reading, &request(self.text)?, &Silent)?;
        let status = if checked.hazards.is_empty() { Status::Abstained } else { Status::Answered };
        let advice = checked.advice.len();
        let findings = CheckFindings {
            level: Level::of(&checked.grade),
            hazards_checked: checked.hazards,
            missing: checked.missing.into_iter().map(Gap::of).collect(),
            advice: checked.advice.into_iter().take(MAX_ADVICE).map(|gap| gap.measure).collect(),
        };
        Ok(Answer::new(status, checked.summary, findings, call.link("/check", &[]))
            .with_notes([checked.grade.reason])
            .with_cut(call, "advice", MAX_ADVICE, advice)
            .with_sample(call, checked.grade.sample))
    }
}

fn request(text: String) -> Result<JobRequest> {
    require_contents(&text)?;
    Ok(JobRequest::new(text))
}

/// An answer that stands or abstains with a job's grade.
fn graded<T>(call: &Call, grade: &Grade, findings: T, link: String) -> Answer<T> {
    let status = if grade.level.is_some() { Status::Answered } else { Status::Abstained };
    let caution =
        call.say("分级表的附注，请人工判断是否适用：", "A person must judge whether this note of the table applies: ");
    let open_notes = grade.notes.iter().filter(|note| !note.applied).map(|note| format!("{caution}“{}”", note.text));
    Answer::new(status, grade.reason.clone(), findings, link).with_notes(open_notes)
}

/// The closest precedents, and the most severe one wherever it ranks.
fn precedents(all: &[Precedent]) -> Vec<EarlierJob> {
    let shown = all.iter().enumerate().filter(|(rank, precedent)| *rank < EXAMPLES || precedent.most_severe);
    shown
        .map(|(_, found)| EarlierJob { was_graded: found.level.clone(), job: Quoted::of_record(&found.quote) })
        .collect()
}

impl Level {
    fn of(grade: &Grade) -> Self {
        Self {
            level: grade.level.clone(),
            at_least: grade.at_least.clone().filter(|_| grade.level.is_none()),
            provisional: grade.provisional,
            levels_most_severe_first: grade.scale.clone(),
            rule: grade.rule.as_ref().map(Rule::of),
            ask_user_for: grade.missing.iter().map(|fact| format!("{fact:?}").to_lowercase()).collect(),
        }
    }
}

impl Rule {
    fn of(rule: &RuleCitation) -> Self {
        let origin = rule.origin.as_ref().filter(|_| !rule.example);
        let source = origin.map_or_else(|| rule.code.clone(), |origin| format!("{} ({origin})", rule.code));
        Self { level: rule.level.clone(), wording: Quoted::whole(rule.text.clone(), source) }
    }
}

impl Task {
    fn of(task: &TaskGrade) -> Self {
        Self { quoted: excerpt(&task.text), level: task.level.clone() }
    }
}

impl BriefFindings {
    fn of(call: &Call, briefing: &Briefing) -> Self {
        let violations = briefing.violations.iter().map(|found| {
            Counted::new(found.typical.is_some().then(|| found.label.clone()), found.count, &found.examples)
        });
        let causes = briefing
            .causes
            .iter()
            .map(|found| Counted::new(Some(found.cause.label.clone()), found.accidents, &found.evidence));
        Self {
            level: Level::of(&briefing.grade),
            hazards: briefing.watch.iter().map(Hazard::of).collect(),
            safety_distances: briefing.distances.iter().map(|distance| distance.summary.clone()).collect(),
            could_trip: briefing.linked.iter().map(|link| link.summary()).collect(),
            duties: briefing.duties.iter().map(|duty| Quoted::whole(duty.text.clone(), duty.source.clone())).collect(),
            controls: briefing.controls.iter().map(|it| Quoted::whole(it.text.clone(), it.source.clone())).collect(),
            clauses: briefing.clauses.iter().cloned().map(Quoted::of_clause).collect(),
            violations: Tally::new(call, &briefing.violation_join, violations),
            accident_causes: Tally::new(call, &briefing.cause_join, causes),
        }
    }
}

impl Hazard {
    fn of(watch: &Watch) -> Self {
        Self {
            hazard: watch.title.clone(),
            control: watch.control.clone(),
            source: watch.code.clone(),
            example: watch.quote.as_ref().map(Quoted::of_record),
        }
    }
}

impl Tally {
    fn new(call: &Call, among: &Join, counted: impl Iterator<Item = Counted>) -> Self {
        let none = call.say("无记录。无记录不等于无风险。", "No records. That does not mean no risk.");
        let among = if among.records == 0 { none } else { among.summary.clone() };
        Self { among, commonest: counted.take(EXAMPLES).collect() }
    }
}

impl Counted {
    fn new(name: Option<String>, records: usize, examples: &[Quote]) -> Self {
        Self { name, records, example: examples.first().map(Quoted::of_record) }
    }
}

impl Gap {
    fn of(gap: MissingMeasure) -> Self {
        Self {
            measure: gap.measure,
            why: gap.why,
            source: gap.source,
            quoted_ticket: gap.written.as_deref().map(excerpt),
            quoted_clause: gap.clause.map(|clause| clause.quote),
        }
    }
}
