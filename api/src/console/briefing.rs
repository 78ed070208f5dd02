//! The briefing for one job, and those that were issued.

use actix_web::web;
use askama::Template;
use serde::{Deserialize, Serialize};
use tailboard_safety::brief::{self, Briefing, ControlBasis, IssuedBriefing};
use tailboard_safety::grade::{
    Fact, JobRequest, Overruling, OverrulingFilter, OverrulingState, TaskGrade, overrulings,
};
use tailboard_safety::records::digest;
use tailboard_safety::stats::{Stats, stats};
use tailboard_safety::{Reading, Result, Role};
use tailboard_text::{Silent, Span};

use super::marks::{Piece, pieces};
use super::ui::{Reply, Ui, filled, link, or_problem, page, see_other};
use crate::Caller;

const LISTED: usize = 50;
/// The facts that a user can correct, each with its field.
const CORRECTABLE: [(Fact, &str); 4] =
    [(Fact::Voltage, "voltage"), (Fact::Equipment, "equipment"), (Fact::Act, "act"), (Fact::Mode, "mode")];

/// A job as the forms send it.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Job {
    pub text: String,
    voltage: String,
    equipment: String,
    act: String,
    mode: String,
    task: String,
    /// The fingerprint of the briefing that the user read.
    #[serde(skip_serializing)]
    seen: String,
}

impl Job {
    pub fn of(request: JobRequest) -> Self {
        let JobRequest { text, voltage, equipment, act, mode, task, .. } = request;
        let fields = [voltage, equipment, act, mode, task.map(|task| task.to_string())];
        let [voltage, equipment, act, mode, task] = fields.map(Option::unwrap_or_default);
        Self { text, voltage, equipment, act, mode, task, seen: String::new() }
    }

    pub fn request(&self) -> JobRequest {
        JobRequest {
            text: self.text.replace("\r\n", "\n"),
            voltage: filled(&self.voltage),
            equipment: filled(&self.equipment),
            act: filled(&self.act),
            mode: filled(&self.mode),
            task: self.task.parse().ok(),
            trade: None,
        }
    }

    pub fn corrections(&self) -> [(&'static str, &str); 5] {
        let Self { voltage, equipment, act, mode, task, .. } = self;
        [("voltage", voltage), ("equipment", equipment), ("act", act), ("mode", mode), ("task", task)]
    }

    /// What the user gave for one fact of the task with this number.
    fn correction(&self, number: usize, field: &str) -> &str {
        let given = self.corrections().into_iter().find(|(name, _)| *name == field).map(|(_, value)| value);
        given.filter(|_| self.task.parse() == Ok(number) || self.task.is_empty()).unwrap_or_default()
    }
}

/// The sheet itself: the same on screen, on paper and once issued.
#[derive(Template)]
#[template(path = "console/sheet.html")]
pub(super) struct Sheet {
    ui: Ui,
    briefing: Briefing,
    /// The request, while the briefing can still be corrected.
    job: Option<Job>,
    /// Who issued it and when.
    stamp: Option<String>,
    /// What people made of its grade after it was issued, the latest first.
    overrulings: Vec<Overruling>,
}

impl askama::filters::HtmlSafe for Sheet {}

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
        Self { ui: ui.clone(), briefing, job: None, stamp: None, overrulings: Vec::new() }
    }

    fn marked_text(&self) -> Vec<Piece> {
        let facts = self.briefing.grade.tasks.iter().flat_map(|task| &task.understood);
        let marks =
            facts.filter_map(|it| Some((Span::new(it.start?, it.end?), if it.context { "context" } else { "read" })));
        pieces(&self.briefing.text, &marks.collect::<Vec<_>>())
    }

    fn slots(&self, at: usize, task: &TaskGrade) -> Vec<Slot> {
        let slot = |(fact, field)| {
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
                given: self.job.as_ref().map_or("", |job| job.correction(at + 1, field)).to_owned(),
                missing: task.missing.contains(&fact),
                corrected: read.iter().any(|it| it.text.is_none()),
            }
        };
        CORRECTABLE.map(slot).into()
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
    job: Job,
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

async fn make(caller: &Caller, job: &Job) -> Result<Briefing, crate::ApiError> {
    let request = job.request();
    caller.model(move |reading| brief::brief(reading, &request, &Silent)).await
}

async fn present(caller: &Caller, job: Job, briefing: Option<Briefing>, problem: Option<String>) -> Reply {
    let (ui, briefed) = (Ui::new(caller, "/"), briefing.is_some());
    let beside = move |reading: &Reading| {
        Ok(if briefed { (None, suggestions(reading)) } else { (Some(stats(reading)), Vec::new()) })
    };
    let (stats, suggestions) = caller.read(beside).await?;
    let job = Job { seen: briefing.as_ref().map(fingerprint).unwrap_or_default(), ..job };
    let sheet = briefing.map(|briefing| Sheet { job: Some(job.clone()), ..Sheet::new(&ui, briefing) });
    page(&BriefingPage { ui, job, sheet, problem, stats, suggestions })
}

pub(super) async fn show(caller: Caller, web::Query(job): web::Query<Job>) -> Reply {
    let (briefing, problem) = if job.text.is_empty() { (None, None) } else { or_problem(make(&caller, &job).await)? };
    present(&caller, job, briefing, problem).await
}

/// For a text that is too long for an address.
pub(super) async fn show_posted(caller: Caller, web::Form(job): web::Form<Job>) -> Reply {
    show(caller, web::Query(job)).await
}

/// Issues the briefing that the user read, and no other.
pub(super) async fn issue(caller: Caller, web::Form(job): web::Form<Job>) -> Reply {
    caller.actor.require(Role::Editor)?;
    let briefing = make(&caller, &job).await?;
    if fingerprint(&briefing) != job.seen {
        let problem = caller.language.pick(
            "未签发：规则或记录刚有变动，交底内容已更新。请重新核对后再签发。",
            "Not issued: the rules or records have changed, and so has the briefing. Read it again, then issue it.",
        );
        return present(&caller, job, Some(briefing), Some(problem.to_owned())).await;
    }
    let issued = caller.write(move |workspace, actor| brief::issue(workspace, actor, briefing)).await?;
    see_other(&format!("/briefings/{}", issued.id))
}

#[derive(Template)]
#[template(path = "console/issued.html")]
struct IssuedPage {
    ui: Ui,
    id: u64,
    sheet: Sheet,
}

pub(super) async fn issued(caller: Caller, id: web::Path<u64>) -> Reply {
    let (ui, id) = (Ui::new(&caller, "/briefings"), id.into_inner());
    let IssuedBriefing { author, at, release, briefing, .. } =
        caller.read(move |reading| brief::issued(reading, id)).await?;
    let stamp = format!("{} {id} · {author} · {} · Tailboard {release}", ui.t("签发编号", "Issued as"), ui.time(&at));
    let filter = OverrulingFilter { briefing: Some(id), ..OverrulingFilter::default() };
    let overrulings = caller.read(move |reading| overrulings(reading, &filter)).await?;
    page(&IssuedPage { sheet: Sheet { stamp: Some(stamp), overrulings, ..Sheet::new(&ui, briefing) }, ui, id })
}

#[derive(Template)]
#[template(path = "console/briefings.html")]
struct ListPage {
    ui: Ui,
    issued: Vec<IssuedBriefing>,
    overrulings: Vec<Overruling>,
    /// Where the next page starts.
    older: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Before {
    before: Option<u64>,
}

pub(super) async fn list(caller: Caller, web::Query(Before { before }): web::Query<Before>) -> Reply {
    let mut issued = caller.read(move |reading| brief::issued_briefings(reading, before, LISTED + 1)).await?;
    let older = issued.get(LISTED).map(|next| next.id + 1);
    issued.truncate(LISTED);
    let overrulings = caller.read(|reading| overrulings(reading, &OverrulingFilter::default())).await?;
    page(&ListPage { ui: Ui::new(&caller, "/briefings"), issued, overrulings, older })
}
