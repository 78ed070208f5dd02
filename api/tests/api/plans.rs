//! Every interface gives a planned job the level that a plain model gives it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tailboard_ingest::{Mapping, Source, export};
use tailboard_safety::import::KnowledgeKind;
use tailboard_safety::plans::{self, OverruleRequest, OverrulingFilter, OverrulingState};
use tailboard_safety::records::Verdict;
use tailboard_safety::testing::{TestWorkspace, admin, on_scale};
use tailboard_safety::{Actor, Role};
use tailboard_text::{Language, Silent};

use crate::harness::{Client, TestServer};
use crate::plan_model::{self, Interface, LEVELS, Review};

struct Served {
    server: TestServer,
    client: Client,
}

fn csv(text: &str) -> Source {
    Source::new("table.csv", text.into()).unwrap()
}

impl Interface for Served {
    fn import_rules(&self, table: &str) {
        self.server.test.load(KnowledgeKind::Rules, "rules.csv", table, &on_scale(&LEVELS, true)).unwrap();
    }

    fn upload(&self, plan: &str, revises: Option<u64>) -> (u64, Vec<String>) {
        let test = &self.server.test;
        let plan = plans::keep_plan(&test.workspace, &admin(), &csv(plan), &Mapping::default(), revises).unwrap().id;
        let mut rows = plans::planned(&test.read(), Some(plan), &Silent).unwrap().rows;
        rows.sort_by_key(|row| row.row);
        (plan, rows.into_iter().map(|row| row.job.unwrap()).collect())
    }

    fn overrule(&self, account: &str, job: &str, level: &str, reason: &str) -> u64 {
        let (job_id, level) = (Some(job.into()), Some(level.into()));
        let request = OverruleRequest { job_id, level, reason: reason.into(), ..OverruleRequest::default() };
        plans::overrule(&self.server.test.workspace, &Actor::new(account, Role::Editor), &request).unwrap().id
    }

    fn review(&self, account: &str, id: u64, review: Review) -> bool {
        let (workspace, actor) = (&self.server.test.workspace, Actor::new(account, Role::Editor));
        match review {
            Review::Confirm => plans::review_overruling(workspace, &actor, id, Verdict::Accepted).is_ok(),
            Review::Refuse => plans::review_overruling(workspace, &actor, id, Verdict::Rejected).is_ok(),
            Review::Withdraw => plans::withdraw_overruling(workspace, &actor, id).is_ok(),
        }
    }

    fn levels(&self, plan: u64) -> BTreeMap<String, String> {
        let rows = plans::planned(&self.server.test.read(), Some(plan), &Silent).unwrap().rows;
        rows.into_iter().map(|row| (row.job.unwrap(), row.level.unwrap())).collect()
    }

    fn awaiting(&self) -> Vec<u64> {
        let filter = OverrulingFilter { state: Some(OverrulingState::AwaitingConfirmation), ..Default::default() };
        let found = plans::overrulings(&self.server.test.read(), &filter, None, usize::MAX).unwrap();
        found.iter().map(|held| held.id).collect()
    }

    /// GraphQL's plan, job and briefing; the console's plan, briefing and `ask`; and the workbook.
    fn shown(&self, plan: u64, id: &str, station: &str) -> Vec<String> {
        let client = &self.client;
        let query = "query($id: String!) { plan { rows { job level } } plannedJob(id: $id) { level } briefJob(jobId: $id) { grade { level } } }";
        let data = client.data(query, json!({ "id": id }));
        let row = data["plan"]["rows"].as_array().unwrap().iter().find(|row| row["job"] == id).unwrap();
        let of_json = |level: &Value| level.as_str().unwrap().to_owned();

        let page = client.get(&format!("/plans/{plan}")).body;
        let page_row = page.split("<tr>").find(|row| row.contains(id) && row.contains("in-force")).unwrap();
        let asked = client.get("/ask?question=severe-planned-jobs&p.level=V").body;
        let asked_row = asked.split("<tr>").find(|row| row.contains(station)).unwrap_or_else(|| panic!("{asked}"));
        let sheets = plans::planned(&self.server.test.read(), None, &Silent).unwrap().sheets(Language::Chinese);
        let cells = sheets[0].rows.iter().find(|cells| cells.contains(&station.into())).unwrap();
        let export::Value::Text(in_workbook) = &cells[1] else { panic!("{cells:?}") };
        vec![
            of_json(&row["level"]),
            of_json(&data["plannedJob"]["level"]),
            of_json(&data["briefJob"]["grade"]["level"]),
            text_after(page_row, r#"<b class="level"#),
            text_after(client.get(&format!("/?job={id}")).body.split_once(r#"<p class="grade"#).unwrap().1, "<b"),
            text_after(asked_row, "<td"),
            in_workbook.clone(),
        ]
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
    plan_model::run(&Served { server, client }, "seed", 90, 1);
}
