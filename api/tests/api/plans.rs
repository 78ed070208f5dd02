//! Every interface gives a planned job the level that a plain model gives it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tailboard_ingest::{Mapping, Source, export};
use tailboard_safety::import::KnowledgeKind;
use tailboard_safety::plans::{self, OverruleRequest};
use tailboard_safety::records::{Verdict, digest};
use tailboard_safety::testing::{TestWorkspace, admin, on_scale};
use tailboard_safety::{Actor, Role};
use tailboard_text::{Language, Silent};

use crate::harness::{Client, TestServer};

const LEVELS: [&str; 5] = ["I", "II", "III", "IV", "V"];
const WORKS: [&str; 2] = ["母差保护更换", "主变检修"];
/// Each job has a station of its own, and does the work `WORKS[position % 2]`.
const STATIONS: [&str; 3] = ["甲站", "乙站", "丙站"];
const ACCOUNTS: [&str; 2] = ["a", "b"];

/// Seeded choices.
struct Dice(String);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = digest(&self.0);
        usize::from_str_radix(&self.0[..6], 16).unwrap() % count
    }
}

/// A level that somebody gave. Levels are ranks here: 0 is the most severe.
struct Given {
    id: u64,
    level: usize,
    author: usize,
    /// The table's level when it came into force; none while it waits.
    against: Option<usize>,
}

/// The plain model: a table, a plan, and for each job the levels that were neither refused nor withdrawn.
#[derive(Default)]
struct Model {
    table: [usize; 2],
    planned: Vec<usize>,
    given: [Vec<Given>; 3],
}

impl Model {
    /// The position of the given level that stands.
    fn standing(&self, job: usize) -> Option<usize> {
        let assessed = self.table[job % 2];
        self.given[job].iter().rposition(|it| it.against.is_some_and(|then| it.level <= assessed || then <= assessed))
    }

    fn level(&self, job: usize) -> usize {
        self.standing(job).map_or(self.table[job % 2], |at| self.given[job][at].level)
    }
}

struct Run {
    server: TestServer,
    dice: Dice,
    model: Model,
    plan: Option<u64>,
    ids: BTreeMap<usize, String>,
}

fn csv(text: String) -> Source {
    Source::new("table.csv", text.into_bytes()).unwrap()
}

impl Run {
    fn import_rules(&mut self) {
        self.model.table = [self.dice.below(5), self.dice.below(5)];
        let rows: String =
            WORKS.iter().zip(self.model.table).map(|(work, at)| format!("{work},{}\n", LEVELS[at])).collect();
        let table = format!("作业内容,风险等级\n{rows}");
        self.server.test.load(KnowledgeKind::Rules, "rules.csv", table, &on_scale(&LEVELS, true)).unwrap();
    }

    /// Two or three of the jobs, in any order.
    fn upload(&mut self) {
        let first = self.dice.below(3);
        self.model.planned = (0..2 + self.dice.below(2)).map(|at| (first + at) % 3).collect();
        let rows: String =
            self.model.planned.iter().map(|&job| format!("{},{},V\n", WORKS[job % 2], STATIONS[job])).collect();
        let (file, test) = (csv(format!("作业内容,变电站,作业风险等级\n{rows}")), &self.server.test);
        self.plan =
            Some(plans::keep_plan(&test.workspace, &admin(), &file, &Mapping::default(), self.plan).unwrap().id);
        for row in plans::planned(&test.read(), self.plan, &Silent).unwrap().rows {
            let id = row.job.unwrap();
            assert_eq!(self.ids.entry(self.model.planned[row.row - 2]).or_insert_with(|| id.clone()), &id);
        }
    }

    fn overrule(&mut self, job: usize, by: usize, step: usize) {
        let level = self.dice.below(5);
        let request = OverruleRequest {
            job_id: Some(self.ids[&job].clone()),
            level: Some(LEVELS[level].into()),
            reason: format!("step {step}"),
            ..OverruleRequest::default()
        };
        let id =
            plans::overrule(&self.server.test.workspace, &Actor::new(ACCOUNTS[by], Role::Editor), &request).unwrap().id;
        let against = (level <= self.model.level(job)).then_some(self.model.table[job % 2]);
        self.model.given[job].push(Given { id, level, author: by, against });
    }

    /// Confirms, refuses or withdraws one of a job's last two overrulings, which must work just when the model says so.
    fn review(&mut self, job: usize, by: usize) {
        let Some(at) = self.model.given[job].len().checked_sub(1 + self.dice.below(2)) else { return };
        let (workspace, actor) = (&self.server.test.workspace, Actor::new(ACCOUNTS[by], Role::Editor));
        let (standing, before) = (self.model.standing(job), self.model.level(job));
        let mut given = self.model.given[job].remove(at);
        let (waits, is_own) = (Some(at) > standing, given.author == by);
        let action = self.dice.below(4);
        let (done, allowed) = match action {
            0 => (plans::review_overruling(workspace, &actor, given.id, Verdict::Rejected), waits),
            1 => {
                let may_withdraw = Some(at) >= standing && (is_own || self.model.level(job) <= before);
                (plans::withdraw_overruling(workspace, &actor, given.id), may_withdraw)
            }
            _ => (plans::review_overruling(workspace, &actor, given.id, Verdict::Accepted), waits && !is_own),
        };
        assert_eq!(done.is_ok(), allowed, "action {action}: {done:?}");
        if allowed && action >= 2 {
            given.against = Some(self.model.table[job % 2]);
        }
        if !allowed || action >= 2 {
            self.model.given[job].insert(at, given);
        }
    }

    fn check(&self, client: &Client, job: usize) {
        let (id, station, plan) = (&self.ids[&job], STATIONS[job], self.plan.unwrap());
        let query = "query($id: String!) { plan { rows { job level } } plannedJob(id: $id) { level } briefJob(jobId: $id) { grade { level } } }";
        let data = client.data(query, json!({ "id": id }));
        let row = data["plan"]["rows"].as_array().unwrap().iter().find(|row| row["job"] == **id).unwrap();
        let of_json = |level: &Value| level.as_str().unwrap().to_owned();

        let page = client.get(&format!("/plans/{plan}")).body;
        let page_row = page.split("<tr>").find(|row| row.contains(id.as_str()) && row.contains("in-force")).unwrap();
        let asked = client.get("/ask?question=severe-planned-jobs&p.level=V").body;
        let asked_row = asked.split("<tr>").find(|row| row.contains(station)).unwrap_or_else(|| panic!("{asked}"));
        let sheets = plans::planned(&self.server.test.read(), None, &Silent).unwrap().sheets(Language::Chinese);
        let cells = sheets[0].rows.iter().find(|cells| cells.contains(&station.into())).unwrap();
        let export::Value::Text(in_workbook) = &cells[1] else { panic!("{cells:?}") };
        let shown = [
            of_json(&row["level"]),
            of_json(&data["plannedJob"]["level"]),
            of_json(&data["briefJob"]["grade"]["level"]),
            text_after(page_row, r#"<b class="level"#),
            text_after(client.get(&format!("/?job={id}")).body.split_once(r#"<p class="grade"#).unwrap().1, "<b"),
            text_after(asked_row, "<td"),
            in_workbook.clone(),
        ];
        assert_eq!(shown, [LEVELS[self.model.level(job)]; 7], "{station}");
    }
}

/// The text of the first element that opens with `tag`.
fn text_after(html: &str, tag: &str) -> String {
    let (_, inside) = html.split_once(tag).unwrap().1.split_once('>').unwrap();
    inside.split_once('<').unwrap().0.to_owned()
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

#[test]
fn every_interface_shows_the_level_of_a_plain_model() {
    let server = TestServer::new(TestWorkspace::empty());
    copy_folder(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("../queries"),
        &server.test.workspace.folder().join("queries"),
    );
    let client = server.client(Role::Reader);
    let mut run = Run { server, dice: Dice("seed".into()), model: Model::default(), plan: None, ids: BTreeMap::new() };
    run.import_rules();
    run.upload();
    for step in 0..90 {
        let (job, by) = (run.model.planned[run.dice.below(run.model.planned.len())], run.dice.below(2));
        match run.dice.below(12) {
            0 => run.import_rules(),
            1 => run.upload(),
            2..=5 => run.overrule(job, by, step),
            _ => run.review(job, by),
        }
        for &job in &run.model.planned {
            let level = plans::job(&run.server.test.read(), &run.ids[&job]).unwrap().level;
            assert_eq!(level.unwrap(), LEVELS[run.model.level(job)], "step {step}");
        }
        run.check(&client, if run.model.planned.contains(&job) { job } else { run.model.planned[0] });
    }
}
