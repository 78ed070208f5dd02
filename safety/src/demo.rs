//! The sample workspace, made from the synthetic files that the binary embeds.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use tailboard_ingest::{Mapping, Source};
use tailboard_text::Progress;

use crate::grade::{Grade, JobRequest};
use crate::import::{Files, ImportKind, ImportOptions, KnowledgeKind, import_files};
use crate::plans::{self, OverruleRequest, OverrulingFilter};
use crate::records::RecordKind;
use crate::{Actor, Error, Options, Result, Workspace, brief, settings};

/// The job that the demo briefs.
pub const JOB: &str = "220kV母差保护更换";

/// The job whose level was overruled, and why.
const OVERRULED_JOB: &str = "110kV线路保护更换，线路停电";
const OVERRULED_FOR: &str = "示例：同屏装有运行中的保护，图纸与现场不符，提高一级管控";

/// The files of `data/demo`, in the order in which they are imported.
const FILES: [(&str, ImportKind); 7] = [
    ("procedures.csv", ImportKind::Knowledge(KnowledgeKind::Procedures)),
    ("links.csv", ImportKind::Knowledge(KnowledgeKind::Links)),
    ("violations.csv", ImportKind::Records(RecordKind::Violation)),
    ("units.csv", ImportKind::Knowledge(KnowledgeKind::Units)),
    ("roster.csv", ImportKind::Knowledge(KnowledgeKind::Roster)),
    ("jobs.csv", ImportKind::Records(RecordKind::Job)),
    ("accidents.csv", ImportKind::Records(RecordKind::Accident)),
];

/// Opens the demo in `folder`, first making whatever of it is missing. It never writes to any other workspace.
pub fn prepare(
    folder: &Path,
    options: Options,
    actor: &Actor,
    models: bool,
    progress: &dyn Progress,
) -> Result<Workspace> {
    let workspace = if Workspace::exists(folder) {
        crate::open(folder, options)?
    } else {
        Workspace::init(folder, options, &settings::for_demo(), crate::upgrade::UPGRADES)?
    };
    if !workspace.settings().demo {
        let message = format!("{} is a workspace of its own; give the demo another folder with -w", folder.display());
        return Err(Error::Conflict(message));
    }
    let done = workspace.read(actor)?.imports()?;
    let options = ImportOptions { models, sample: true, ..ImportOptions::default() };
    for (name, kind) in FILES.into_iter().filter(|(name, _)| !done.iter().any(|import| import.source == *name)) {
        let text = workspace.options().assets.get(&format!("data/demo/{name}"));
        let text = text.ok_or_else(|| Error::NotFound(format!("this build has no demo file {name}")))?;
        let file = [Source::new(name, text.as_bytes().to_vec())?];
        import_files(&workspace, actor, kind, Files::Given(&file), &options, progress)?;
    }
    if let Some(text) = workspace.options().assets.get("data/demo/plan.csv")
        && plans::stored_plans(&workspace.read(actor)?)?.is_empty()
    {
        let plan = Source::new("plan.csv", text.as_bytes().to_vec())?;
        plans::keep_plan(&workspace, actor, &plan, &Mapping::default(), None)?;
    }
    if plans::overrulings(&workspace.read(actor)?, &OverrulingFilter::default(), None, 1)?.is_empty() {
        overrule_last_week(&workspace, actor, progress)?;
    }
    Ok(workspace)
}

/// Issues a briefing and raises its level by one, both dated a week ago.
fn overrule_last_week(workspace: &Workspace, actor: &Actor, progress: &dyn Progress) -> Result<()> {
    let briefing = brief::brief(&workspace.read(actor)?, &JobRequest::new(OVERRULED_JOB), progress)?;
    let Grade { scale, level, .. } = &briefing.grade;
    let Some(higher) = scale.windows(2).find(|pair| Some(&pair[1]) == level.as_ref()) else { return Ok(()) };
    let (level, actor) = (Some(higher[0].clone()), Actor::new("sample", actor.role));
    let at = Timestamp::now() - SignedDuration::from_hours(7 * 24);
    let briefing = Some(brief::issue_at(workspace, &actor, briefing, at)?.id);
    let request = OverruleRequest { briefing, level, reason: OVERRULED_FOR.to_owned(), ..OverruleRequest::default() };
    plans::overrule_at(workspace, &actor, &request, crate::calendar::instant(at)).map(drop)
}
