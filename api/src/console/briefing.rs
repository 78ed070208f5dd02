//! The briefing for one job, and those that were issued.

use actix_web::web;
use askama::Template;
use serde::Deserialize;
use tailboard_safety::brief::{self, Briefing, ControlBasis, IssuedBriefing, Voiding};
use tailboard_safety::grade::{Candidate, Correction, Fact, TaskGrade};
use tailboard_safety::plans::{self, Job, Overruling, OverrulingKind, OverrulingState, StepKind};
use tailboard_safety::records::digest;
use tailboard_safety::stats::{Stats, stats};
use tailboard_safety::{Reading, Result, Role};
use tailboard_text::{Silent, Span};

use super::job_form::JobForm;
use super::marks::{Piece, pieces};
use super::ui::{Reply, Ui, filled, link, or_problem, page, see_other};
use crate::{ApiError, Caller};

const LISTED: usize = 50;
/// The facts that a user can correct, each with its field, in the order of [`Correction::facts`].
const CORRECTABLE: [(Fact, &str); 4] =
    [(Fact::Voltage, "voltage"), (Fact::Equipment, "equipment"), (Fact::Act, "act"), (Fact::Mode, "mode")];

/// The sheet itself: the same on screen, on paper and once issued.
#[derive(Template)]
#[template(path = "console/sheet.html")]
pub(super) struct Sheet {
    ui: Ui,
    pub briefing: Briefing,
    /// How the job was asked for, while the briefing can still be corrected.
    form: Option<JobForm>,
    /// A correction that could not be read, to be shown again in its form.
    refused: Option<Correction>,
    /// The stored job, as it stands now.
    job: Option<Job>,
    issue: Option<Issue>,
    /// Who issued it and when.
    stamp: Option<String>,
}

impl askama::filters::HtmlSafe for Sheet {}

/// What a sheet gains by being issued.
struct Issue {
    id: u64,
    voided: Option<Voiding>,
}

/// One fact of a task, as read and as corrected.
struct Slot {
    field: &'static str,
    name: &'static str,
    read: String,
    given: String,
    missing: bool,
    corrected: bool,
}

impl Sheet {
    pub fn new(ui: &Ui, briefing: Briefing) -> Self {
        Self { ui: ui.clone(), briefing, form: None, refused: None, job: None, issue: None, stamp: None }
    }

    /// The overrulings to print under the level: of an issued sheet the later ones, and otherwise the open ones.
    fn overrulings(&self) -> Vec<&Overruling> {
        let all = self.job.iter().flat_map(|job| &job.overrulings);
        all.filter(|held| self.issue.as_ref().map_or(held.state.is_open(), |issue| held.id > issue.id)).collect()
    }

    /// The job's level in force, if that is no longer the one on the sheet.
    fn moved_to(&self) -> Option<&Job> {
        self.job
            .as_ref()
            .filter(|job| (&job.level, &job.at_least) != (&self.briefing.grade.level, &self.briefing.grade.at_least))
    }

    fn is_chosen(&self, row: &Candidate) -> bool {
        let mut chosen = self.job.iter().flat_map(|job| job.in_force(OverrulingKind::Row)).flat_map(|held| &held.row);
        chosen.any(|chosen| (&chosen.id, chosen.task) == (&row.id, row.task))
    }

    /// The corrections that went into the sheet, one for each corrected task.
    fn corrections(&self) -> Vec<Correction> {
        let typed = self.form.as_ref().and_then(|form| form.request().ok());
        let Some(request) = self.job.as_ref().map(|job| job.request.clone()).or(typed) else { return Vec::new() };
        let mut corrections = request.corrections.clone();
        for (at, task) in self.briefing.grade.tasks.iter().enumerate() {
            // With no task named, a fact went only to the tasks that lacked it.
            let took = |fact, given: &Option<String>| {
                let is_filled = task.understood.iter().any(|it| it.fact == fact && it.text.is_none());
                given.clone().filter(|_| request.task.map_or(is_filled, |number| number == at + 1))
            };
            corrections.push(Correction {
                task: at + 1,
                voltage: took(Fact::Voltage, &request.voltage),
                equipment: took(Fact::Equipment, &request.equipment),
                act: took(Fact::Act, &request.act),
                mode: took(Fact::Mode, &request.mode),
            });
        }
        corrections.retain(|correction| !correction.summary().is_empty());
        corrections
    }

    /// What a task's form sends beside its own correction.
    fn carried(&self, form: &JobForm) -> JobForm {
        let corrections = Some(self.corrections()).filter(|corrections| !corrections.is_empty() && self.job.is_none());
        let corrections = corrections.map(|corrections| serde_json::json!(corrections).to_string()).unwrap_or_default();
        JobForm { corrections, ..form.uncorrected() }
    }

    fn is_refused(&self, number: usize) -> bool {
        self.refused.as_ref().is_some_and(|refused| refused.task == number)
    }

    fn marked_text(&self) -> Vec<Piece> {
        let facts = self.briefing.grade.tasks.iter().flat_map(|task| &task.understood);
        let marks =
            facts.filter_map(|it| Some((Span::new(it.start?, it.end?), if it.context { "context" } else { "read" })));
        pieces(&self.briefing.text, &marks.collect::<Vec<_>>())
    }

    fn slots(&self, at: usize, task: &TaskGrade) -> Vec<Slot> {
        let correction = self.refused.clone().into_iter().chain(self.corrections()).find(|it| it.task == at + 1);
        let correction = correction.unwrap_or_default();
        let slot = |((fact, field), given): ((Fact, &'static str), &Option<String>)| {
            let read: Vec<_> = task.understood.iter().filter(|it| it.fact == fact && !it.context).collect();
            let mut labels: Vec<_> = read.iter().map(|it| it.label.clone()).collect();
            labels.dedup();
            if fact == Fact::Voltage && labels.is_empty() {
                labels.extend(task.kilovolts.map(|kilovolts| format!("≤ {kilovolts}kV")));
            }
            Slot {
                field,
                name: self.fact(&fact),
                read: labels.join(self.ui.t("、", ", ")),
                given: given.clone().unwrap_or_default(),
                missing: task.missing.contains(&fact),
                corrected: read.iter().any(|it| it.text.is_none()),
            }
        };
        CORRECTABLE.into_iter().zip(correction.facts()).map(slot).collect()
    }

    fn fact(&self, fact: &Fact) -> &'static str {
        match fact {
            Fact::Voltage => self.ui.t("电压", "Voltage"),
            Fact::Equipment => self.ui.t("设备", "Equipment"),
            Fact::Act => self.ui.t("作业", "Work"),
            Fact::Mode => self.ui.t("停带电方式", "Working mode"),
            Fact::Position => self.ui.t("位置", "Position"),
            Fact::Detail => self.ui.t("细节", "Detail"),
        }
    }

    fn has_sample_precedent(&self) -> bool {
        self.briefing.precedents.iter().any(|precedent| precedent.sample)
    }

    fn colour(&self, level: &str) -> String {
        self.ui.severity(&self.briefing.grade.scale, level)
    }

    /// The explorer's page for the typical violation with this code.
    fn typical(&self, code: &str) -> String {
        link("/explore", [("code", code)])
    }
}

/// Identifies what a briefing says, whichever commit it was made from.
fn fingerprint(briefing: &Briefing) -> String {
    digest(&serde_json::json!(Briefing { commit: 0, ..briefing.clone() }).to_string())
}

#[derive(Template)]
#[template(path = "console/briefing.html")]
struct BriefingPage {
    ui: Ui,
    /// What the text box holds.
    text: String,
    /// The fingerprint of the sheet's briefing.
    seen: String,
    sheet: Option<Sheet>,
    problem: Option<String>,
    /// What the workspace holds, shown before any job is given.
    stats: Option<Stats>,
    /// For each correctable field, names from the vocabulary.
    suggestions: Vec<(&'static str, Vec<String>)>,
}

fn suggestions(reading: &Reading) -> Vec<(&'static str, Vec<String>)> {
    use tailboard_ontology::Kind;
    let names = |kind| {
        let terms =
            reading.ontology.vocabulary.terms().iter().filter(|term| term.kind == kind && term.replaced_by.is_none());
        terms.map(|term| term.label.get(reading.language).to_owned()).collect()
    };
    let modes = reading.language.pick("停电,不停电,带电,邻近带电", "de-energised,not de-energised,live,near live");
    vec![
        ("equipment", names(Kind::Equipment)),
        ("act", names(Kind::Act)),
        ("mode", modes.split(',').map(String::from).collect()),
    ]
}

/// The sheet for a stored job or a typed one.
pub(super) async fn make(caller: &Caller, form: &JobForm) -> Result<Sheet, ApiError> {
    let (id, request) = (filled(&form.job), form.request()?);
    let briefed = move |reading: &Reading| match id {
        Some(id) => plans::brief_job(reading, &id, &Silent).map(|(job, briefing)| (Some(job), briefing)),
        None => Ok((None, brief::brief(reading, &request, &Silent)?)),
    };
    let (job, briefing) = caller.model(briefed).await?;
    Ok(Sheet { form: Some(form.clone()), job, ..Sheet::new(&Ui::new(caller, "/"), briefing) })
}

async fn present(caller: &Caller, typed: &str, sheet: Option<Sheet>, problem: Option<String>) -> Reply {
    let (ui, briefed) = (Ui::new(caller, "/"), sheet.is_some());
    let beside = move |reading: &Reading| {
        Ok(if briefed { (None, suggestions(reading)) } else { (Some(stats(reading)), Vec::new()) })
    };
    let (stats, suggestions) = caller.read(beside).await?;
    let seen = sheet.as_ref().map(|sheet| fingerprint(&sheet.briefing)).unwrap_or_default();
    let text = sheet.iter().flat_map(|sheet| &sheet.job).next().map_or(typed, |job| &job.facts.text).to_owned();
    page(&BriefingPage { ui, text, seen, sheet, problem, stats, suggestions })
}

pub(super) async fn show(caller: Caller, web::Query(form): web::Query<JobForm>) -> Reply {
    if form.text.is_empty() && form.job.is_empty() {
        return present(&caller, "", None, None).await;
    }
    let (mut sheet, problem) = or_problem(make(&caller, &form).await)?;
    if sheet.is_none() && !form.correction().summary().is_empty() {
        let (uncorrected, _) = or_problem(make(&caller, &form.uncorrected()).await)?;
        sheet = uncorrected.map(|sheet| Sheet { refused: Some(form.correction()), ..sheet });
    }
    present(&caller, &form.text, sheet, problem).await
}

/// For a text that is too long for an address.
pub(super) async fn show_posted(caller: Caller, web::Form(form): web::Form<JobForm>) -> Reply {
    show(caller, web::Query(form)).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Issuing {
    #[serde(flatten)]
    form: JobForm,
    /// The fingerprint of the briefing that the user read.
    seen: String,
    /// What the text box held, if it was changed after the sheet was made.
    retyped: String,
}

/// Issues the briefing that the user read, and no other.
pub(super) async fn issue(caller: Caller, web::Form(Issuing { form, seen, retyped }): web::Form<Issuing>) -> Reply {
    caller.actor.require(Role::Editor)?;
    if !retyped.is_empty() {
        let problem = caller.language.pick(
            "未签发：作业内容已经改动，下面是按新内容生成的交底。请核对后再签发。",
            "Not issued: the job’s text was changed. This is the briefing for the new text. Read it, then issue it.",
        );
        let form = JobForm { text: retyped, ..JobForm::default() };
        let (sheet, refusal) = or_problem(make(&caller, &form).await)?;
        return present(&caller, &form.text, sheet, refusal.or(Some(problem.to_owned()))).await;
    }
    let sheet = make(&caller, &form).await?;
    if fingerprint(&sheet.briefing) != seen {
        let problem = caller.language.pick(
            "未签发：规则或记录刚有变动，交底内容已更新。请重新核对后再签发。",
            "Not issued: the rules or records have changed, and so has the briefing. Read it again, then issue it.",
        );
        return present(&caller, &form.text, Some(sheet), Some(problem.to_owned())).await;
    }
    let Sheet { job, briefing, .. } = sheet;
    let issued = caller.write(move |workspace, actor| match job {
        Some(job) => plans::issue_for_job(workspace, actor, &job, briefing),
        None => brief::issue(workspace, actor, briefing),
    });
    see_other(&format!("/briefings/{}", issued.await?.id))
}

pub(super) async fn make_precedent(caller: Caller, id: web::Path<String>) -> Reply {
    let address = link("/", [("job", id.as_str())]);
    caller.write(move |workspace, actor| plans::make_precedent(workspace, actor, &id, &Silent)).await?;
    see_other(&address)
}

#[derive(Template)]
#[template(path = "console/issued.html")]
struct IssuedPage {
    ui: Ui,
    id: u64,
    /// It has not been voided.
    valid: bool,
    sheet: Sheet,
}

fn issued_sheet(reading: &Reading, ui: &Ui, issued: IssuedBriefing) -> Result<Sheet> {
    let job = plans::job_of_briefing(reading, &issued)?;
    let IssuedBriefing { id, author, at, release, briefing, voided, .. } = issued;
    let stamp = format!("{} {id} · {author} · {} · Tailboard {release}", ui.t("签发编号", "Issued as"), ui.time(&at));
    Ok(Sheet { job, issue: Some(Issue { id, voided }), stamp: Some(stamp), ..Sheet::new(ui, briefing) })
}

pub(super) async fn issued(caller: Caller, id: web::Path<u64>) -> Reply {
    let (ui, id) = (Ui::new(&caller, "/briefings"), id.into_inner());
    let issued_page = move |reading: &Reading| {
        let issued = brief::issued(reading, id)?;
        Ok(IssuedPage { valid: issued.voided.is_none(), sheet: issued_sheet(reading, &ui, issued)?, ui, id })
    };
    page(&caller.model(issued_page).await?)
}

#[derive(Deserialize)]
pub(super) struct Voided {
    reason: String,
}

pub(super) async fn void(caller: Caller, id: web::Path<u64>, web::Form(Voided { reason }): web::Form<Voided>) -> Reply {
    let voided = caller.write(move |workspace, actor| plans::void_briefing(workspace, actor, *id, &reason)).await?;
    see_other(&format!("/briefings/{}", voided.id))
}

#[derive(Template)]
#[template(path = "console/briefings.html")]
struct ListPage {
    ui: Ui,
    /// Each with its job as it stands now.
    issued: Vec<(IssuedBriefing, Option<Job>)>,
    /// Where the next page starts.
    older: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Before {
    before: Option<u64>,
}

pub(super) async fn list(caller: Caller, web::Query(Before { before }): web::Query<Before>) -> Reply {
    let ui = Ui::new(&caller, "/briefings");
    let list_page = move |reading: &Reading| {
        let found = brief::issued_briefings(reading, before, LISTED + 1)?;
        let older = found.get(LISTED).map(|next| next.id + 1);
        let with_job = |one| plans::job_of_briefing(reading, &one).map(|job| (one, job));
        Ok(ListPage { ui, issued: found.into_iter().take(LISTED).map(with_job).collect::<Result<_>>()?, older })
    };
    page(&caller.model(list_page).await?)
}
