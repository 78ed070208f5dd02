use serde_json::json;
use tailboard_ingest::{Mapping, Source};
use tailboard_text::Silent;

use super::OverrulingState::{AwaitingConfirmation, InForce, Superseded, Withdrawn};
use super::*;
use crate::grade::{self, Correction, JobRequest};
use crate::query::{self, QueryLanguage};
use crate::records::{RecordKind, Verdict};
use crate::testing::{TestWorkspace, admin};
use crate::{Actor, Role, brief};

const HEADER: &str = "作业内容,变电站,计划日期,作业风险等级,作业单位\n";
const THREE_STATIONS: &str =
    "母差保护更换,甲站,2020-01-06,IV,\n母差保护更换,乙站,2020-01-07,IV,\n母差保护更换,丙站,2020-01-08,IV,\n";
const TWO_TASKS: &str = "母差保护更换；主变检修";

/// A workspace with a small grading table, and two editors who are known by name.
struct Office(TestWorkspace);

fn csv(name: &str, text: &str) -> Source {
    Source::new(name, text.as_bytes().to_vec()).unwrap()
}

fn editor(name: &str) -> Actor {
    Actor::new(name, Role::Editor)
}

impl Office {
    /// The table grades 母差保护更换 at `level`.
    fn new(level: &str) -> Self {
        let office = Self(TestWorkspace::empty());
        office.regrade(level);
        office
    }

    fn regrade(&self, level: &str) {
        self.rules(&format!("母差保护更换,{level}\n主变检修,IV\n"));
    }

    fn rules(&self, rows: &str) {
        let options = crate::testing::on_scale(&["I", "II", "III", "IV", "V"], true);
        self.0
            .load(crate::import::KnowledgeKind::Rules, "rules.csv", format!("作业内容,风险等级\n{rows}"), &options)
            .unwrap();
    }

    fn keep(&self, name: &str, rows: &str) -> Result<PlanEntry> {
        keep_plan(&self.0.workspace, &editor("a"), &csv(name, &format!("{HEADER}{rows}")), &Mapping::default(), None)
    }

    /// The ids of a plan's jobs, in the file's order.
    fn store(&self, name: &str, rows: &str) -> Vec<String> {
        self.rows(self.keep(name, rows).unwrap().id).into_iter().map(|row| row.job.unwrap()).collect()
    }

    fn rows(&self, plan: u64) -> Vec<PlanRow> {
        let mut rows = planned(&self.0.read(), Some(plan), &Silent).unwrap().rows;
        rows.sort_by_key(|row| row.row);
        rows
    }

    fn decide(&self, by: &str, id: &str, request: OverruleRequest) -> Overruling {
        let request = OverruleRequest { job_id: Some(id.into()), reason: "夜间作业".into(), ..request };
        overrule(&self.0.workspace, &editor(by), &request).unwrap()
    }

    fn set(&self, by: &str, id: &str, level: &str) -> Overruling {
        self.decide(by, id, OverruleRequest { level: Some(level.into()), ..OverruleRequest::default() })
    }

    fn confirm(&self, by: &str, held: &Overruling) -> Result<Overruling> {
        review_overruling(&self.0.workspace, &editor(by), held.id, Verdict::Accepted)
    }

    fn withdraw(&self, by: &str, held: &Overruling) -> Result<Overruling> {
        withdraw_overruling(&self.0.workspace, &editor(by), held.id)
    }

    fn job(&self, id: &str) -> Job {
        job(&self.0.read(), id).unwrap()
    }

    fn levels(&self, ids: &[String]) -> Vec<String> {
        ids.iter().map(|id| self.job(id).level.unwrap()).collect()
    }

    /// The latest first.
    fn states(&self, id: &str) -> Vec<OverrulingState> {
        self.job(id).overrulings.iter().map(|held| held.state).collect()
    }

    fn listed(&self, state: Option<OverrulingState>) -> Vec<Overruling> {
        overrulings(&self.0.read(), &OverrulingFilter { state, ..OverrulingFilter::default() }, None, usize::MAX)
            .unwrap()
    }
}

#[test]
fn a_lowering_binds_one_row_and_goes_back_when_rules_raise_it() {
    let office = Office::new("II");
    let jobs = office.store("week.csv", THREE_STATIONS);
    let lowering = office.set("a", &jobs[1], "IV");
    assert_eq!(office.levels(&jobs), ["II", "II", "II"]);
    assert!(matches!(office.confirm("a", &lowering), Err(Error::Forbidden(_))));
    office.confirm("b", &lowering).unwrap();
    assert_eq!(office.levels(&jobs), ["II", "IV", "II"]);
    office.regrade("III");
    assert_eq!(office.levels(&jobs), ["III", "IV", "III"]);

    office.regrade("I");
    assert_eq!(office.levels(&jobs), ["I", "I", "I"]);
    let [waiting] = &office.listed(Some(AwaitingConfirmation))[..] else { panic!("one is sent back") };
    assert!(waiting.sent_back && waiting.job.place() == "乙站 · 2020-01-07");
    office.confirm("b", &lowering).unwrap();
    assert_eq!(office.levels(&jobs), ["I", "IV", "I"]);
}

#[test]
fn a_lowering_of_a_typed_briefing_goes_back_when_rules_raise_it() {
    let office = Office::new("II");
    let table = |level| office.rules(&format!("220kV母差保护更换,I\n110kV母差保护更换,{level}\n"));
    table("III");
    let typed = JobRequest { voltage: Some("110kV".into()), ..JobRequest::new("母差保护更换") };
    let briefing = brief::brief(&office.0.read(), &typed, &Silent).unwrap();
    let briefing = Some(brief::issue(&office.0.workspace, &editor("a"), briefing).unwrap().id);
    let request = OverruleRequest { briefing, level: Some("V".into()), reason: "全停".into(), ..Default::default() };
    let lowering = overrule(&office.0.workspace, &editor("a"), &request).unwrap();
    office.confirm("b", &lowering).unwrap();
    let job = [lowering.job.id.clone()];
    assert_eq!(office.levels(&job), ["V"], "it is still read as 110kV");

    table("II");
    assert_eq!((office.levels(&job), office.listed(Some(AwaitingConfirmation)).len()), (vec!["II".into()], 1));
    office.withdraw("a", &lowering).unwrap();
    table("IV");
    assert_eq!(office.levels(&job), ["III"], "milder rules do not lower what was issued");
}

#[test]
fn what_awaits_confirmation_is_listed_however_many_came_after_it() {
    let office = Office::new("III");
    let jobs = office.store("week.csv", "母差保护更换,甲站,,,\n主变检修,乙站,,,\n");
    let awaiting = || office.listed(Some(AwaitingConfirmation)).iter().map(|held| held.id).collect::<Vec<_>>();
    let lowering = office.set("a", &jobs[0], "V");
    assert_eq!(awaiting(), [lowering.id]);
    office.confirm("b", &lowering).unwrap();
    assert!(awaiting().is_empty());
    // One commit stands for many later changes, more than are read at a time.
    let changed = office.0.workspace.commit(&editor("a"), "change many jobs", |edit| {
        for number in 0..300 {
            let id = number.to_string();
            job::StoredJob::unplanned(id.clone(), JobRequest::new("主变检修")).save(edit);
            awaiting::note_change(edit, &id);
        }
        Ok(())
    });
    changed.unwrap();
    office.regrade("II");
    let later = office.set("a", &jobs[1], "V");
    assert_eq!(awaiting(), [later.id, lowering.id]);
}

#[test]
fn a_raised_row_is_issued_counted_and_voided_at_its_raised_level() {
    let office = Office::new("IV");
    let (jobs, workspace) = (office.store("week.csv", THREE_STATIONS), &office.0.workspace);
    let (stale_job, stale) = brief_job(&office.0.read(), &jobs[0], &Silent).unwrap();
    assert_eq!(office.set("a", &jobs[0], "I").state, InForce);
    assert!(matches!(issue_for_job(workspace, &editor("a"), &stale_job, stale), Err(Error::Conflict(_))));

    let issue = || {
        let (job, briefing) = brief_job(&office.0.read(), &jobs[0], &Silent).unwrap();
        issue_for_job(workspace, &editor("a"), &job, briefing).unwrap()
    };
    let issued = issue();
    assert_eq!(issued.briefing.grade.level.as_deref(), Some("I"));
    assert!(issued.briefing.grade.reason.contains("夜间作业"));
    assert_eq!(issue().id, issued.id);
    let severe = PlanFilter { at_least: Some("I".into()), too_mild: true, ..PlanFilter::default() };
    let plan = planned(&office.0.read(), None, &Silent).unwrap().filtered(&office.0.read(), &severe).unwrap();
    assert_eq!((plan.rows.len(), plan.too_mild, plan.rows[0].gap), (1, 1, 3));

    assert!(void_briefing(workspace, &editor("b"), issued.id, " ").is_err());
    void_briefing(workspace, &editor("b"), issued.id, "改期").unwrap();
    let kept = brief::issued(&office.0.read(), issued.id).unwrap();
    assert_eq!((kept.briefing, kept.voided.unwrap().reason.as_str()), (issued.briefing, "改期"));
    let steps: Vec<_> = office.job(&jobs[0]).history.iter().map(|step| step.kind).collect();
    assert_eq!(steps, [StepKind::Planned, StepKind::Overruled, StepKind::Issued, StepKind::Voided]);
}

#[test]
fn one_level_is_in_force_whatever_the_order_of_decisions() {
    let office = Office::new("IV");
    let jobs = office.store("week.csv", THREE_STATIONS);
    let raise = office.set("a", &jobs[0], "II");
    office.withdraw("a", &office.set("a", &jobs[0], "V")).unwrap();
    assert_eq!((office.states(&jobs[0]), &office.levels(&jobs)[0][..]), (vec![Withdrawn, InForce], "II"));
    assert_eq!(office.set("b", &jobs[0], "III").state, AwaitingConfirmation, "it is milder than the level in force");
    assert!(matches!(office.withdraw("b", &raise), Err(Error::Forbidden(_))));
    office.withdraw("a", &raise).unwrap();

    let lowering = office.set("a", &jobs[1], "V");
    office.set("a", &jobs[1], "I");
    assert!(matches!(office.confirm("b", &lowering), Err(Error::Conflict(_))));
    assert_eq!(office.states(&jobs[1]), [InForce, Superseded]);
    assert_eq!(office.levels(&jobs), ["IV", "I", "IV"]);
}

#[test]
fn a_lowering_needs_a_second_account_without_a_rule_too() {
    let office = Office::new("II");
    let level = office.0.read().scale().unwrap().unwrap().levels[1].iri.clone();
    let text = "110kV电缆头制作";
    office.0.import([crate::records::Row { level: Some(level), ..crate::testing::row(RecordKind::Job, text) }]);
    let lowering = office.set("a", &office.store("week.csv", &format!("{text},甲站,,,\n"))[0], "V");
    assert_eq!((lowering.grade.at_least.as_deref(), &lowering.grade.floor), (Some("II"), &None));
    assert_eq!(lowering.state, AwaitingConfirmation);
}

#[test]
fn a_revision_keeps_the_decisions_on_unchanged_jobs_only() {
    let office = Office::new("IV");
    let first = office.store("week.csv", THREE_STATIONS);
    first.iter().for_each(|id| drop(office.set("a", id, "I")));
    let rows = "主变检修,丁站,2020-01-09,IV,\n母差保护更换,乙站,2020-01-10,IV,\n母差保护 更换,甲站,2020/1/6,I,一队\n";
    let second = office.store("week.csv", rows);
    assert_eq!((office.levels(&second), &second[2]), (["IV", "IV", "I"].map(String::from).into(), &first[0]));

    let plan = planned(&office.0.read(), None, &Silent).unwrap();
    let PlanChanges { added, changed, dropped } = plan.changes.unwrap();
    let stations = |jobs: &[JobFacts]| jobs.iter().flat_map(|job| job.station.clone()).collect::<String>();
    assert_eq!((stations(&added), stations(&dropped)), ("丁站".into(), "丙站".into()));
    let changed: Vec<_> = changed.iter().map(|it| (it.same_job, it.cells.join(""))).collect();
    assert_eq!(changed, [(true, "IV → I".to_owned()), (false, String::new())]);
    assert_eq!(plan.stored.unwrap().revision, 2);
    assert_eq!(office.store("week.csv", THREE_STATIONS), first, "a job that comes back has its decisions");

    assert!(matches!(office.keep("week.csv", ""), Err(Error::Invalid(_))));
    office.store("week.csv", "主变检修,甲站,2020-02-03,IV,\n");
    let stored = stored_plans(&office.0.read()).unwrap();
    assert_eq!(stored.iter().map(|plan| plan.revision).collect::<Vec<_>>(), [1, 3], "another week is another plan");
}

#[test]
fn rows_are_one_job_only_when_nothing_tells_them_apart() {
    let office = Office::new("II");
    let crews =
        office.store("week.csv", "母差保护更换,,,,一队\n母差保护更换,,,,二队\n母差保护更换,甲站,2020-01-06,,\n");
    assert_eq!(office.store("week.csv", "母差保护更换,,,,二队\n"), [crews[1].clone()]);
    let month = office.store("month.csv", "母差保护更换,,,,一队\n母差保护更换,甲站,2020-01-06,,\n");
    assert!(!crews.contains(&month[0]) && month[1] == crews[2]);

    office.store("other.csv", THREE_STATIONS);
    let january = PlanFilter { from: Some("2020-01-01".into()), ..PlanFilter::default() };
    assert_eq!(planned_in(&office.0.read(), &january, &Silent).unwrap().rows.len(), 4);
}

#[test]
fn a_file_that_is_only_graded_and_a_query_give_the_level_in_force() {
    let office = Office::new("IV");
    office.set("a", &office.store("week.csv", THREE_STATIONS)[1], "I");
    let file = csv("copy.csv", &format!("{HEADER}母差保护更换,乙站,2020-01-07,,\n母差保护更换,丁站,2020-01-07,,\n"));
    let rows = grade_plan(&office.0.read(), &file, &Mapping::default(), &Silent).unwrap().rows;
    let rows: Vec<_> = rows.iter().map(|row| (row.level.as_deref(), row.job.is_some())).collect();
    assert_eq!(rows, [(Some("I"), true), (Some("IV"), false)]);

    let sparql = r#"SELECT ?station { [] a tb:PlannedJob ; tb:station ?station ; tb:level/tb:rank 1 ; tb:overruling/tb:review "in_force" }"#;
    let cypher = "MATCH (j:PlannedJob)-[:LEVEL]->(l) WHERE l.rank <= 2 RETURN j.date, j.station, j.text, l.notation";
    for (language, text) in [(QueryLanguage::Sparql, sparql), (QueryLanguage::Cypher, cypher)] {
        let answer =
            query::to_json(&query::run(&office.0.read(), &query::Request::new(language, text)).unwrap()).to_string();
        assert!(answer.contains("乙站") && !answer.contains("甲站"), "{answer}");
    }
}

#[test]
fn a_declared_level_is_read_or_listed_as_unreadable() {
    let office = Office::new("II");
    let cells = ["Ⅳ级（低）", "低风险", "lV", "II(III)", "", "/", "二级"];
    let rows: String = cells.iter().map(|cell| format!("母差保护更换,,,{cell},\n")).collect();
    let plan = office.keep("week.csv", &rows).unwrap().id;
    let statuses: Vec<_> = office.rows(plan).iter().map(|row| row.status).collect();
    let (unreadable, undeclared) = (PlanStatus::Unreadable, PlanStatus::Undeclared);
    assert_eq!(
        statuses,
        [PlanStatus::TooMild, unreadable, unreadable, unreadable, undeclared, undeclared, PlanStatus::Sufficient]
    );
    let too_mild = PlanFilter { too_mild: true, ..PlanFilter::default() };
    let plan = planned(&office.0.read(), None, &Silent).unwrap().filtered(&office.0.read(), &too_mild).unwrap();
    assert_eq!((plan.rows.len(), plan.unreadable), (4, 3));
}

#[test]
fn the_workbook_marks_a_provisional_level() {
    let office = Office::new("II");
    office.rules("220kV母差保护更换,II\n110kV母差保护更换,III\n");
    office.store("week.csv", "母差保护更换,甲站,,,\n220kV母差保护更换,乙站,,,\n");
    let sheets = planned(&office.0.read(), None, &Silent).unwrap().sheets(tailboard_text::Language::Chinese);
    let is_marked = |station: &str| {
        sheets[0].rows.iter().find(|cells| cells.contains(&station.into())).unwrap().contains(&"暂定".into())
    };
    assert_eq!(["甲站", "乙站"].map(is_marked), [true, false]);
}

#[test]
fn a_plans_columns_go_into_its_jobs_requests() {
    let file = csv("week.csv", "作业内容,专业,电压等级,作业方式,责任单位\n主变检修,变电检修,110,停电,一队\n");
    let plan = grade_plan(&Office::new("II").0.read(), &file, &Mapping::default(), &Silent).unwrap();
    let PlanRow { request, unit, job, grade, .. } = &plan.rows[0];
    assert_eq!((request.trade.as_deref(), unit.as_deref(), job), (Some("变电检修"), Some("一队"), &None));
    assert_eq!(grade.as_ref().unwrap().tasks[0].kilovolts, Some(110.0));
}

#[test]
fn corrections_of_several_tasks_all_hold_and_a_milder_one_waits() {
    let office = Office::new("II");
    office.rules("220kV母差保护更换,II\n110kV母差保护更换,III\n220kV主变检修,III\n110kV主变检修,IV\n");
    let voltage = |task, voltage: &str| Correction { task, voltage: Some(voltage.into()), ..Correction::default() };
    let kilovolts = |grade: &grade::Grade| grade.tasks.iter().map(|task| task.kilovolts.unwrap()).collect::<Vec<_>>();
    let typed = JobRequest {
        corrections: vec![voltage(1, "110kV")],
        task: Some(2),
        voltage: Some("220".into()),
        ..JobRequest::new(TWO_TASKS)
    };
    assert_eq!(kilovolts(&grade::grade(&office.0.read(), &typed, &Silent).unwrap()), [110.0, 220.0]);

    let id = &office.store("week.csv", "220kV母差保护更换；110kV主变检修,甲站,,,\n")[0];
    let correct = |correction| {
        office.decide("a", id, OverruleRequest { correction: Some(correction), ..OverruleRequest::default() })
    };
    let hiding = office.set("a", id, "I");
    let (milder, graver) = (correct(voltage(1, "110kV")), correct(voltage(2, "220kV")));
    assert_eq!((milder.state, graver.state), (AwaitingConfirmation, InForce));
    office.withdraw("a", &hiding).unwrap();
    assert_eq!(office.job(id).level.unwrap(), "II");
    office.confirm("b", &milder).unwrap();
    assert_eq!((kilovolts(&office.job(id).grade), office.job(id).level.unwrap()), (vec![110.0, 220.0], "III".into()));
}

#[test]
fn a_finished_job_becomes_a_precedent_at_its_level_in_force() {
    let office = Office::new("IV");
    let jobs = office.store("week.csv", "母差保护更换,甲站,2020-01-06,,\n母差保护更换,甲站,2099-01-06,,\n");
    let make = |id| make_precedent(&office.0.workspace, &editor("a"), id, &Silent);
    office.set("a", &jobs[0], "II");
    let lowering = office.set("a", &jobs[0], "V");
    assert!(make(&jobs[0]).is_err() && make(&jobs[1]).is_err());
    office.withdraw("a", &lowering).unwrap();
    let import = make(&jobs[0]).unwrap();
    assert_eq!((make(&jobs[0]).unwrap(), office.0.read().records(RecordKind::Job).len()), (import, 1));
    let precedents = grade::grade(&office.0.read(), &JobRequest::new("母差保护更换"), &Silent).unwrap().precedents;
    assert_eq!(precedents[0].level, "II");
    crate::undo::undo(&office.0.workspace, &admin(), import).unwrap();
    assert!(office.0.read().records(RecordKind::Job).is_empty());
}

#[test]
fn overrulings_are_listed_a_page_at_a_time() {
    let office = Office::new("V");
    let id = &office.store("week.csv", THREE_STATIONS)[0];
    let made = ["IV", "III", "II"].map(|level| office.set("a", id, level).id);
    let page = |before| {
        let found = overrulings(&office.0.read(), &OverrulingFilter::default(), before, 2).unwrap();
        found.iter().map(|held| (held.id, held.state)).collect::<Vec<_>>()
    };
    assert_eq!(page(None), [(made[2], InForce), (made[1], Superseded)]);
    assert_eq!(page(Some(made[1])), [(made[0], Superseded)]);
}

#[test]
fn what_the_first_release_stored_stays_with_what_it_was_made_on() {
    let office = Office::new("II");
    let workspace = &office.0.workspace;
    let briefing = brief::brief(&office.0.read(), &JobRequest::new("母差保护更换"), &Silent).unwrap();
    let issued = brief::issue(workspace, &editor("a"), briefing).unwrap();
    let old = |id: u64, briefing: Option<u64>, state: &str| {
        json!({ "id": id, "briefing": briefing, "grade": issued.briefing.grade, "level": "IV", "reason": "全站停电",
            "author": "a", "at": "2020-01-05T00:00:00Z", "below_floor": true, "state": state })
    };
    let row =
        json!({ "table": 0, "row": 2, "text": "母差保护更换", "level": "IV", "voltage": "", "mode": "", "cells": [] });
    let plan = json!({ "tables": [{ "sheet": null, "columns": [] }], "jobs": [row], "warnings": [] });
    let stored = workspace.commit(&editor("c"), "store a work plan", |edit| {
        save(edit, "overrulings", &1_u64.to_be_bytes(), &old(1, None, "in_force"));
        save(edit, "overrulings", &2_u64.to_be_bytes(), &old(2, Some(issued.id), "awaiting_confirmation"));
        save(edit, "plan", b"1", &plan);
        Ok(())
    });
    stored.unwrap();
    upgrade(workspace, &crate::testing::admin()).unwrap();
    let commit = office.0.read().commit_id();
    upgrade(workspace, &crate::testing::admin()).unwrap();
    assert_eq!(office.0.read().commit_id(), commit);

    let listed = office.listed(None);
    assert_eq!(listed.iter().map(|held| held.state).collect::<Vec<_>>(), [AwaitingConfirmation, InForce]);
    office.confirm("b", &listed[0]).unwrap();
    assert_eq!(job_of_briefing(&office.0.read(), &issued).unwrap().unwrap().level.unwrap(), "IV");
    let plan = planned(&office.0.read(), None, &Silent).unwrap();
    assert_eq!((plan.rows[0].level.as_deref(), &plan.stored.unwrap().author[..]), (Some("II"), "c"));
}

/// An issued briefing of two tasks, whose candidates are stated here so that no matcher decides them.
fn job_with_candidates(office: &Office) -> String {
    let mut briefing = brief::brief(&office.0.read(), &JobRequest::new(TWO_TASKS), &Silent).unwrap();
    let rows = [("R1", "II", 0), ("R2", "IV", 1), ("R3", "V", 0), ("R4", "I", 1)].into_iter().zip(2..);
    let candidate = |((code, level, task), row): ((&str, &str, usize), usize)| json!({ "id": format!("rule:{code}"), "row": row, "code": code, "text": code, "level": level, "score": 0.5, "task": task });
    briefing.grade.candidates = serde_json::from_value(rows.map(candidate).collect()).unwrap();
    let issued = brief::issue(&office.0.workspace, &editor("a"), briefing).unwrap();
    let request = OverruleRequest { briefing: Some(issued.id), row: Some("R1".into()), ..OverruleRequest::default() };
    overrule(&office.0.workspace, &editor("a"), &request).unwrap().job.id
}

#[test]
fn a_row_is_chosen_for_one_task_and_a_milder_one_waits() {
    let office = Office::new("II");
    let id = &job_with_candidates(&office);
    let choose =
        |row: &str| office.decide("a", id, OverruleRequest { row: Some(row.into()), ..OverruleRequest::default() });
    let graver = choose("5");
    assert_eq!((graver.state, office.job(id).level.unwrap()), (InForce, "I".into()));
    let milder = choose("r3");
    assert_eq!(milder.state, AwaitingConfirmation, "the other task hides it only for now");
    office.withdraw("a", &graver).unwrap();
    assert_eq!(office.job(id).level.unwrap(), "II");
    office.confirm("b", &milder).unwrap();
    assert_eq!(office.job(id).level.unwrap(), "IV", "the most severe task still decides");
    office.withdraw("c", &milder).unwrap();
    assert_eq!(office.job(id).level.unwrap(), "II");
}

#[test]
fn a_chosen_row_follows_its_table_and_an_approved_one_answers_other_jobs() {
    let office = Office::new("II");
    let table = |level| office.rules(&format!("主变检修,IV\n主变吊罩检修,{level}\n注：夜间作业提高一级。,\n"));
    table("III");
    let jobs = office.store("week.csv", "主变检修,甲站,,,\n主变检修,乙站,,,\n夜间主变检修,丙站,,,\n");
    assert_eq!(office.levels(&jobs), ["IV", "IV", "III"]);
    let choose = |id, everywhere| {
        office.decide("a", id, OverruleRequest { row: Some("3".into()), everywhere, ..OverruleRequest::default() })
    };
    choose(&jobs[0], false);
    choose(&jobs[2], false);
    assert_eq!(office.levels(&jobs), ["III", "IV", "II"]);
    table("II");
    assert_eq!(office.levels(&jobs), ["II", "IV", "I"]);

    let wording = choose(&jobs[0], true);
    assert_eq!(office.levels(&jobs)[1], "IV");
    office.confirm("b", &wording).unwrap();
    assert_eq!(office.levels(&jobs)[1], "II");
}

#[test]
fn a_wording_is_approved_by_two_accounts_and_can_be_withdrawn() {
    let office = Office::new("II");
    let request = OverruleRequest { row: Some("R4".into()), everywhere: true, ..OverruleRequest::default() };
    let wording = office.decide("a", &job_with_candidates(&office), request);
    let approved = || crate::grade::wordings::approved_wordings(&office.0.read()).unwrap();
    assert!(wording.state == AwaitingConfirmation && approved().is_empty());
    office.confirm("b", &wording).unwrap();
    assert_eq!(approved(), [("主变检修".to_owned(), "rule:R4".to_owned())]);
    assert!(matches!(office.withdraw("c", &wording), Err(Error::Forbidden(_))));
    office.withdraw("a", &wording).unwrap();
    assert!(approved().is_empty());
}
