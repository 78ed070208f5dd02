//! The console's forms: each changes something once, and a briefing's forms act on what the user saw.

use std::collections::BTreeSet;

use tailboard_ingest::{Mapping, Source};
use tailboard_safety::Role;
use tailboard_safety::accounts::create_account;
use tailboard_safety::plans::{self, OverruleRequest};
use tailboard_safety::records::RecordKind;
use tailboard_safety::testing::{TestWorkspace, admin, row};
use tailboard_safety::upkeep::log;
use tailboard_text::Silent;

use crate::harness::{Client, FORM, Reply, TestServer};

const PLAN: &str = "作业内容,变电站,计划日期\n220kV母差保护更换,甲站,2020-01-06\n220kV母差保护更换,乙站,2020-01-07\n";
/// What is typed into a field of this name.
const TYPED: [(&str, &str); 7] = [
    ("level", "I"),
    ("reason", "夜间"),
    ("name", "new"),
    ("role", "reader"),
    ("days", "1"),
    ("mode", "带电"),
    ("text", MUTATION),
];
const MUTATION: &str = "mutation { createToken(input: { role: READER }) { token } }";

type Fields = Vec<(String, String)>;

fn attribute(tag: &str, name: &str) -> Option<String> {
    let value = tag.split_once('>')?.0.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0;
    Some(value.replace("&#34;", "\"").replace("&#38;", "&"))
}

/// The address and the hidden fields of each of a page's own forms, with the form's markup.
fn forms(page: &str) -> Vec<(String, Fields, &str)> {
    let main = page.split_once("<main").unwrap().1.split_once("</main>").unwrap().0;
    let read = |form: &'_ str| {
        let hidden = form.split("<input").filter(|tag| attribute(tag, "type").as_deref() == Some("hidden"));
        let fields = hidden.map(|tag| (attribute(tag, "name").unwrap(), attribute(tag, "value").unwrap_or_default()));
        (attribute(form, "action").unwrap().split('#').next().unwrap().to_owned(), fields.collect())
    };
    let markup = main.split("<form").skip(1).map(|rest| rest.split_once("</form>").unwrap().0);
    markup.map(|form| (read(form), form)).map(|((action, fields), form)| (action, fields, form)).collect()
}

fn with(fields: &Fields, more: &[(&str, &str)]) -> Fields {
    let kept = fields.iter().filter(|(name, _)| more.iter().all(|(other, _)| name != other)).cloned();
    kept.chain(more.iter().map(|&(name, value)| (name.into(), value.into()))).collect()
}

fn post(client: &Client, action: &str, fields: &Fields) -> Reply {
    client.send("POST", action, &[FORM], serde_urlencoded::to_string(fields).unwrap())
}

fn get(client: &Client, fields: &Fields) -> String {
    client.get(&format!("/?{}", serde_urlencoded::to_string(fields).unwrap())).body
}

#[test]
fn every_form_changes_something_once_however_often_it_is_sent() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    let (test, (browser, _)) = (&server.test, server.browser("li", Role::Admin));
    test.import([row(RecordKind::Accident, "直接原因：作业人员未验电即开始工作，导致触电。")]);
    create_account(&test.workspace, &admin(), "wang", Role::Reader).unwrap();
    let file = Source::new("week.csv", PLAN.into()).unwrap();
    let plan = plans::keep_plan(&test.workspace, &admin(), &file, &Mapping::default(), None).unwrap().id;
    let jobs: Vec<_> =
        plans::planned(&test.read(), None, &Silent).unwrap().rows.into_iter().flat_map(|row| row.job).collect();
    let lowering = OverruleRequest {
        job_id: Some(jobs[1].clone()),
        level: Some("V".into()),
        reason: "全停".into(),
        ..Default::default()
    };
    plans::overrule(&test.workspace, &admin(), &lowering).unwrap();
    let briefing =
        tailboard_safety::brief::brief(&test.read(), &tailboard_safety::grade::JobRequest::new("主变检修"), &Silent);
    let issued = tailboard_safety::brief::issue(&test.workspace, &admin(), briefing.unwrap()).unwrap().id;
    let accident = test.read().text(test.read().records(RecordKind::Accident)[0]).to_owned();

    let pages = format!(
        "/overrulings /?text=CT /?job={} /briefings/{issued} /plans/{plan} /plan /accident?id={accident} /review?kind=cause \
        /query?lang=graphql /accounts /imports",
        jobs[0]
    );
    let mut changing = BTreeSet::new();
    for path in pages.split_whitespace() {
        let page = browser.get(path).body;
        for (action, hidden, form) in forms(&page).into_iter().filter(|(.., form)| form.contains(r#"method="post""#)) {
            assert!(hidden.iter().any(|(name, _)| name == "once"), "{path}: {action} has no `once`");
            let is_asked =
                |name: &str| form.contains(&format!(r#"name="{name}""#)) && hidden.iter().all(|it| it.0 != name);
            let typed = with(&hidden, &TYPED.into_iter().filter(|(name, _)| is_asked(name)).collect::<Vec<_>>());
            // The last button, so that an account is reset and not disabled.
            let button = form.rsplit("<button").next().unwrap();
            let fields: Fields =
                typed.into_iter().chain(attribute(button, "name").zip(attribute(button, "value"))).collect();

            let before = test.read().commit_id();
            let (first, double_click) = std::thread::scope(|scope| {
                let double_click = scope.spawn(|| post(&browser, &action, &fields));
                (post(&browser, &action, &fields), double_click.join().unwrap())
            });
            let after = test.read().commit_id();
            let reload = post(&browser, &action, &fields);
            assert_eq!(test.read().commit_id(), after, "{path}: {action}");
            if after > before {
                // A precedent is an import and then a step of its job. Fitting the grader again changes no record.
                let commits = log(&test.workspace.read(&admin()).unwrap(), None, (after - before) as usize).unwrap();
                let changes = commits.iter().filter(|commit| commit.summary != "fit the grader").count();
                assert_eq!(changes, 1 + usize::from(action.ends_with("precedent")), "{path}: {action}");
                assert!(
                    [double_click, reload]
                        .iter()
                        .all(|again| (again.status, &again.body) == (first.status, &first.body))
                );
                changing.insert(action.split(['/', '?']).nth(1).unwrap().to_owned());
            }
        }
    }
    let expected = ["accident", "accounts", "briefings", "jobs", "overrulings", "plans", "query", "undo"];
    assert!(expected.iter().all(|route| changing.contains(*route)), "{changing:?}");
}

#[test]
fn an_upload_that_is_sent_twice_is_stored_once() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    let (browser, csrf) = server.browser("li", Role::Editor);
    let send = |boundary: &str| {
        let parts = [
            (r#""csrf""#, csrf.as_str()),
            (r#""once""#, "1"),
            (r#""keep""#, "new"),
            (r#""file"; filename="a.csv""#, PLAN),
        ];
        let part =
            |(name, value)| format!("--{boundary}\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n");
        let (body, media_type) = (parts.map(part).concat(), format!("multipart/form-data; boundary={boundary}"));
        browser.send("POST", "/plan", &[("content-type", &media_type)], format!("{body}--{boundary}--\r\n"))
    };
    let task = send("one").header("location").to_owned();
    assert!(task.starts_with("/plan/") && send("two").header("location") == task);
}

#[test]
fn only_the_run_button_runs_a_mutation() {
    let server = TestServer::new(TestWorkspace::empty());
    let (client, query) =
        (server.client(Role::Admin), with(&Fields::new(), &[("lang", "graphql"), ("text", MUTATION)]));
    assert!(!post(&client, "/query", &query).body.contains(r#"value="csv""#));
    let commit = server.test.read().commit_id();
    for view in ["table", "graph", "csv", "xlsx", "json"] {
        assert!(post(&client, "/query", &with(&query, &[("view", view)])).body.contains("只有“运行”"));
    }
    assert_eq!(server.test.read().commit_id(), commit);
}

/// The hidden fields of the sheet's form that corrects this task.
fn correcting(page: &str, task: &str) -> Fields {
    let mut forms = forms(page).into_iter().filter(|(action, ..)| action == "/").map(|(_, fields, _)| fields);
    forms.find(|fields| fields.contains(&("task".into(), task.into()))).unwrap()
}

#[test]
fn correcting_one_task_keeps_the_correction_of_another_and_a_mistake_keeps_the_sheet() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    let reader = server.client(Role::Reader);
    let page = get(&reader, &with(&Fields::new(), &[("text", "母差保护更换；主变检修")]));
    let page = get(&reader, &with(&correcting(&page, "1"), &[("voltage", "500kV")]));
    let page = get(&reader, &with(&correcting(&page, "2"), &[("voltage", "35kV")]));
    let corrected = |page: &str| ["<dd>500kV", "<dd>35kV"].map(|fact| page.contains(fact));
    assert_eq!(corrected(&page), [true, true]);

    let mistaken = get(&reader, &with(&correcting(&page, "2"), &[("voltage", "很高")]));
    assert!(mistaken.contains("role=\"alert\"") && mistaken.contains(r#"value="很高""#));
    assert_eq!(corrected(&mistaken), [true, true]);
    assert_eq!(corrected(&get(&reader, &correcting(&page, "1"))), [false, true]);
}

#[test]
fn a_candidate_row_is_chosen_on_the_sheet_and_taken_back() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    let editor = server.client(Role::Editor);
    let page = get(&editor, &with(&Fields::new(), &[("text", "220kV母差保护更换")]));
    let row = attribute(page.split_once(r#"<input type="radio""#).unwrap().1, "value").unwrap();
    let (action, fields, _) = forms(&page).into_iter().find(|(.., form)| form.contains(r#"id="choose""#)).unwrap();
    let address = post(&editor, &action, &with(&fields, &[("row", &row)])).header("location").to_owned();
    let page = editor.get(&address).body;
    assert!(address.starts_with("/?job=") && page.contains("已选用"), "{page}");

    let (action, fields, _) = forms(&page).into_iter().find(|(.., form)| form.contains("withdrawn")).unwrap();
    post(&editor, &action, &with(&fields, &[("verdict", "withdrawn")]));
    let page = editor.get(&address).body;
    assert!(!page.contains("已选用") && page.contains("已撤回"));
}

#[test]
fn a_sheet_is_not_issued_once_its_text_was_changed() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    let editor = server.client(Role::Editor);
    let page = get(&editor, &with(&Fields::new(), &[("text", "110kV母差保护更换")]));
    let (action, fields, _) = forms(&page).into_iter().find(|(action, ..)| action == "/briefings").unwrap();
    let refused = post(&editor, &action, &with(&fields, &[("retyped", "220kV母差保护更换")])).body;
    assert!(refused.contains("作业内容已经改动") && refused.contains("220kV母差保护更换</textarea>"));
    assert!(editor.get("/briefings").body.contains("还没有签发过"));
}

#[test]
fn the_sign_in_page_passes_its_language_on() {
    let server = TestServer::new(TestWorkspace::empty());
    let fields = with(&Fields::new(), &[("password", &server.token(Role::Reader))]);
    let reply = post(&server.stranger(), "/sign-in?language=en", &fields);
    assert!(reply.headers.get_all("set-cookie").iter().any(|cookie| cookie.as_bytes().starts_with(b"language=en")));
}

#[test]
fn a_chinese_page_names_fields_and_rows_in_chinese() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    let editor = server.client(Role::Editor).with("accept", "text/html,application/xhtml+xml");
    let preview = editor
        .upload("/imports", "违章描述,违章等级\n未戴安全帽,离谱\n", &[("kind", "violation"), ("no_models", "on")])
        .body;
    assert!(preview.contains("不在代码表中") && !preview.contains("severity 不在"), "{preview}");
    editor.upload("/imports", "作业内容,控制措施\n主变检修,先核对铭牌。\n", &[("kind", "procedures"), ("load", "yes")]);
    let sheet = get(&editor, &with(&Fields::new(), &[("text", "主变检修")]));
    assert!(sheet.contains("表.csv 第 2 行") && !sheet.contains(", row "), "{sheet}");
}

#[test]
fn a_form_sent_after_the_session_ended_leads_back_to_its_page() {
    let server = TestServer::new(TestWorkspace::empty());
    let headers =
        [("accept", "text/html,application/xhtml+xml"), ("referer", &format!("{}/plans/3?sort=row", server.url))];
    let reply = server.stranger().send("POST", "/overrulings", &headers, "");
    assert_eq!(reply.header("location"), "/sign-in?next=%2Fplans%2F3%3Fsort%3Drow");
}
