//! The console without a browser. `.ci/checks/console.py` walks it in one.

use serde_json::Value;
use tailboard_safety::Role;
use tailboard_safety::records::{RecordKind, Row};
use tailboard_safety::testing::{TestWorkspace, row};

use crate::harness::{Client, FORM, Reply, TestServer};

const MARKUP: &str = r#""><script>alert(1)</script></text><svg onload='x'>"#;
const PAGE: (&str, &str) = ("accept", "text/html,application/xhtml+xml");
const JOB: &str = "220kV母差保护更换";
const PAGES: &str = "/ /plan /ask /briefings /overrulings /profile /profile/records /bulletin /accidents /review /imports \
    /taxonomy /taxonomy?part=violations /taxonomy?part=rules /taxonomy?part=terms /explore /query /query/schema \
    /query/schema?lang=graphql /review/uncovered /inspect?day=2027-01-04 /accounts";

fn encoded(fields: &[(&str, &str)]) -> String {
    serde_urlencoded::to_string(fields).unwrap()
}

fn post(client: &Client, path: &str, fields: &[(&str, &str)]) -> Reply {
    client.send("POST", path, &[FORM], encoded(fields))
}

fn upload(client: &Client, kind: &str, csv: &str, fields: &[(&str, &str)]) -> Reply {
    client.upload("/imports", csv, &[&[("kind", kind)], fields].concat())
}

/// What follows `start` in a page, up to the next quotation mark.
fn after(page: &str, start: &str) -> String {
    let (_, rest) = page.split_once(start).unwrap_or_else(|| panic!("no {start} in {page}"));
    rest[..rest.find('"').unwrap()].replace("&#38;", "&")
}

fn filled(markup: &str) -> TestServer {
    let test = TestWorkspace::with_example_rules();
    let described = |kind, text: &str| Row {
        title: Some(markup.into()),
        bureau: Some(markup.into()),
        date: "2026-05-06".parse().ok(),
        attributes: [(markup.into(), markup.into())].into(),
        ..row(kind, &format!("𠮷{markup}{JOB}时，{text}{markup}。"))
    };
    test.import([described(RecordKind::Violation, "作业人员未戴安全帽")]);
    test.import([described(RecordKind::Accident, "直接原因：作业人员未验电即开始工作")]);
    TestServer::new(test)
}

#[test]
fn every_page_opens_on_an_empty_workspace_in_both_languages() {
    let server = TestServer::new(TestWorkspace::empty());
    let admin = server.client(Role::Admin);
    for (language, word) in [("zh", "作业交底"), ("en", "Issued briefings")] {
        for path in PAGES.split_whitespace().chain(["/?text=x"]) {
            let reply = admin.with("cookie", &format!("language={language}")).get(path);
            assert!(reply.status == 200 && reply.body.contains(word), "{path}: {}", reply.body);
            assert!(!["NaN", "inf%", " style=", "<script>"].iter().any(|fault| reply.body.contains(fault)), "{path}");
        }
    }
}

#[test]
fn users_text_stays_text_in_every_page_and_picture() {
    let server = filled(MARKUP);
    let (admin, reading) = (server.client(Role::Admin), server.test.read());
    let accident = reading.text(reading.records(RecordKind::Accident)[0]);
    let job = format!("{JOB}{MARKUP}");
    let overruled = post(&admin, "/overrulings", &[("text", &job), ("level", "I"), ("reason", MARKUP)]);
    assert_eq!(overruled.status, 303, "{}", overruled.body);
    let asked = [
        ("/", "text", job.as_str()),
        ("/ask", "q", MARKUP),
        ("/record", "id", accident),
        ("/record", "id", MARKUP),
        ("/accident", "id", accident),
        ("/accidents", "term", MARKUP),
        ("/explore", "node", accident),
        ("/explore", "q", MARKUP),
        ("/profile", "bureau", MARKUP),
        ("/taxonomy", "q", MARKUP),
        ("/query", "text", MARKUP),
    ];
    let asked = asked.map(|(path, name, value)| format!("{path}?{}", encoded(&[(name, value)])));
    let listed = ["/accidents", "/review", "/overrulings", "/profile", "/profile/records", "/bulletin"];
    let pages = asked.iter().map(String::as_str).chain(listed).map(|path| admin.send("GET", path, &[PAGE], ""));
    let query = "SELECT * { ?record tb:title ?title }";
    let results = ["table", "graph"].map(|view| post(&admin, "/query", &[("text", query), ("view", view)]));
    for Reply { body, .. } in pages.chain(results) {
        assert!(body.contains("&#60;script&#62;"), "the text is missing from {body}");
        assert!(!body.contains("<script>") && !body.contains("<svg onload"), "{body}");
    }
}

#[test]
fn a_quote_opens_its_record_with_exactly_those_words_marked() {
    let server = filled("甲");
    let reader = server.client(Role::Reader);
    let briefing = reader.get(&format!("/?{}", encoded(&[("text", JOB)]))).body;
    let (_, quote) = briefing.split_once(r#"class="quote" "#).unwrap();
    let words = quote.split_once("<q>").unwrap().1.split_once("</q>").unwrap().0;
    let address = after(quote, r#"href=""#);
    assert!(reader.get(&address).body.contains(&format!(r#""quoted">{words}</mark>"#)), "{words}");

    let moved = reader.get(&address.replace("&end=", "&end=9")[..address.len() - 1]).body;
    assert!(!moved.contains("<mark") && moved.contains("引文不在原处"));
}

#[test]
fn only_the_briefing_that_was_read_is_issued() {
    let server = TestServer::new(TestWorkspace::with_example_rules());
    let editor = server.client(Role::Editor);
    let seen = after(&editor.get(&format!("/?{}", encoded(&[("text", JOB)]))).body, r#"name="seen" value=""#);
    server.test.import([row(RecordKind::Violation, "220kV母差保护更换时未戴安全帽")]);

    let refused = post(&editor, "/briefings", &[("text", JOB), ("seen", &seen)]).body;
    assert!(refused.contains("请重新核对") && editor.get("/briefings").body.contains("还没有签发过"));
    let issued = post(&editor, "/briefings", &[("text", JOB), ("seen", &after(&refused, r#"name="seen" value=""#))]);
    let sheet = || editor.get(issued.header("location")).body;
    let before = sheet();
    assert!(before.contains("未戴安全帽"));
    assert_eq!(post(&editor, "/undo", &[("id", "1")]).status, 200);
    assert_eq!(sheet(), before);
}

#[test]
fn a_failure_is_a_page_for_a_browser_and_json_for_a_program() {
    let server = TestServer::new(TestWorkspace::empty());
    let reader = server.client(Role::Reader);
    for (path, status, heading) in
        [("/accounts", 403, "没有权限"), ("/nowhere", 404, "找不到"), ("/record?start=x", 400, "输入有误")]
    {
        let reply = reader.send("GET", path, &[PAGE], "");
        assert!(reply.status == status && reply.body.contains(heading), "{path}: {}", reply.body);
    }
    assert_eq!(reader.get("/accounts").code(), "FORBIDDEN");
}

#[test]
fn a_person_reads_messages_in_their_language_and_a_program_in_english() {
    let server = TestServer::new(TestWorkspace::empty());
    let (editor, reader) = (server.client(Role::Editor), server.client(Role::Reader));
    for (language, at) in [("zh", 0), ("en", 1)] {
        let in_browser = |client: &Client| client.with("cookie", &format!("language={language}")).with(PAGE.0, PAGE.1);
        let (editor, reader) = (in_browser(&editor), in_browser(&reader));
        let rules = "作业内容,风险等级\n母差保护更换,I\n";
        for (reply, wordings) in [
            (reader.get("/nowhere"), ["没有这个页面", "there is no such page"]),
            (reader.get("/accounts"), ["这需要管理员权限", "this needs the admin role"]),
            (reader.get("/?text=..."), ["没有填写文字内容", "the job text is empty"]),
            (post(&reader, "/", &[("text", &"长".repeat(20_001))]), ["上限是 20000 字", "the limit is 20000"]),
            (
                upload(&editor, "job", "甲,乙\n1,2\n", &[]),
                ["没有找到“作业任务”“作业内容”“工作任务”“工作内容”这样的列", "no column is recognised"],
            ),
            (upload(&editor, "rules", rules, &[]), ["还不知道等级的轻重顺序", "order of the levels is not known"]),
            // Rows are read on the task's other threads.
            (upload(&editor, "job", "作业内容,日期\n,2026-01-05\n", &[]), ["没有作业内容", "the job has no text"]),
        ] {
            assert!(reply.body.contains(wordings[at]), "{wordings:?}: {}", reply.body);
        }
    }
    assert!(reader.get("/accounts?language=zh").body.contains("this needs the admin role"));

    let (browser, _) = server.browser("li", Role::Editor);
    let stale = post(&browser.with(PAGE.0, PAGE.1), "/undo", &[("csrf", "old"), ("id", "1")]);
    assert!(stale.status == 403 && stale.body.contains("<html") && stale.body.contains("页面已过期"), "{}", stale.body);
}

#[test]
fn an_empty_workspace_is_given_its_knowledge_with_preview_and_undo() {
    let server = TestServer::new(TestWorkspace::empty());
    let editor = server.client(Role::Editor).with(PAGE.0, PAGE.1);
    let scale = [("scale", "甲，乙，丙")];
    let tables = [
        ("terms", "名称,类别\n彩虹柜,设备\n", &scale[..0], "彩虹柜"),
        ("rules", "作业内容,风险等级\n彩虹柜更换,乙\n", &scale[..], "→ 乙"),
        ("procedures", "作业内容,控制措施\n彩虹柜更换,先断开<充电桩>电源。\n", &[][..], "&#60;充电桩&#62;"),
        ("taxonomy", "代码,名称,上级\nA199,擅自遥控,A1\n", &[][..], "擅自遥控"),
        ("units", "单位,别名\n北岭供电局,北岭局\n", &[][..], "别名"),
    ];
    for (kind, csv, fields, shown) in tables {
        let commit = server.test.read().commit_id();
        let preview = upload(&editor, kind, csv, fields).body;
        assert!(preview.contains("确认导入") && preview.contains(shown), "{kind}: {preview}");
        assert_eq!(server.test.read().commit_id(), commit, "the preview of {kind} wrote");
        let loaded = upload(&editor, kind, csv, &[fields, &[("load", "yes")]].concat()).body;
        assert!(loaded.contains("已导入") && !loaded.contains("确认导入"), "{kind}: {loaded}");
    }
    let level =
        || editor.data(r#"{ grade(job: { text: "彩虹柜更换" }) { level } }"#, Value::Null)["grade"]["level"].take();
    assert_eq!(level(), "乙");
    let revised = upload(&editor, "rules", "作业内容,风险等级\n彩虹柜更换,甲\n", &[("replace", "on")]).body;
    assert!(revised.contains("将取代导入 2（表.csv）"), "{revised}");

    for id in ["5", "4", "3", "2", "1"] {
        assert_eq!(post(&editor, "/undo", &[("id", id)]).status, 200, "{id}");
    }
    assert!(level().is_null() && server.test.read().ontology.vocabulary.named("彩虹柜").is_none());
}

#[test]
fn a_link_fills_the_query_editor_and_runs_nothing() {
    let server = filled("甲");
    let query = [("lang", "graphql"), ("text", "mutation { undo(id: 1) { id } }")];
    let (editor, commit) = (server.client(Role::Editor), server.test.read().commit_id());
    assert!(editor.get(&format!("/query?{}", encoded(&query))).body.contains("undo(id: 1)"));
    assert_eq!(server.test.read().commit_id(), commit);
}

#[test]
fn an_editor_corrects_a_match_and_adopts_a_behaviour() {
    let test = TestWorkspace::empty();
    test.import(["未穿反光背心", "没穿反光背心"].map(|text| row(RecordKind::Violation, text)));
    let record = test.read().text(test.read().records(RecordKind::Violation)[0]).to_owned();
    let server = TestServer::new(test);
    let editor = server.client(Role::Editor);
    let shown = || editor.get(&format!("/violation?{}", encoded(&[("id", &record)]))).body;

    let offer = after(&editor.get("/review/uncovered").body, r#"name="id" value=""#);
    post(
        &editor,
        "/review/uncovered",
        &[("id", &offer), ("name", "<b>背心"), ("control", "穿好再上路"), ("cause", "")],
    );
    assert!(shown().contains("<code>N001</code>") && !shown().contains("<b>背心"));
    post(&editor, "/violation", &[("id", &record), ("typical", "N001"), ("verdict", "rejected")]);
    post(&editor, "/violation", &[("id", &record), ("typical", "V003"), ("verdict", "accepted")]);
    assert!(shown().contains("<code>V003</code>") && !shown().contains("<code>N001</code>"));
}
