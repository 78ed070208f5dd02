//! Names planted all over every kind of file reach no reader, and `erase` leaves no byte of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::json;
use tailboard_ingest::export::{Sheet, Value, to_xlsx};
use tailboard_safety::{Actor, Options, Role};

use crate::harness::{Serving, Tailboard};

/// Each is planted in a different kind of place.
const NAMES: [&str; 20] = [
    "次仁罗布",
    "亓翀",
    "赵长贵",
    "孙立平",
    "刘晓燕",
    "陈志远",
    "周建斌",
    "吴海峰",
    "郑丽华",
    "冯国栋",
    "韩雪松",
    "杨振东",
    "徐文杰",
    "马俊辉",
    "宋立军",
    "何秀英",
    "罗建国",
    "梁永强",
    "Helen Carter",
    "13700001111",
];

/// Pages link to ever more filters and nodes, so only this many of each route are read.
const PAGES_OF_A_ROUTE: usize = 2;

fn sheet(name: &str, rows: &[&str]) -> Sheet {
    let mut sheet = Sheet::new(name, rows[0].split('|'));
    rows[1..].iter().for_each(|row| sheet.push(row.split('|').map(Value::from)));
    sheet
}

/// Every term that a reader's view holds. Queries, GraphQL, the console and exports all read through that view.
fn within_a_reader_s_reach(tailboard: &Tailboard) -> String {
    let workspace = tailboard_safety::open(&tailboard.workspace, Options::default()).unwrap();
    let reading = workspace.read(&Actor::new("reader", Role::Reader)).unwrap();
    let named = reading.view.quads(None, None, None, None).flatten();
    let terms: Vec<_> =
        named.chain(reading.view.triples(None, None, None).flatten()).map(|id| reading.text(id)).collect();
    terms.join("\n")
}

/// What the server gives a reader: the whole graph by SPARQL, the lists of GraphQL, and the console's pages as they link on.
fn served_to_a_reader(server: &Serving, token: &str) -> String {
    let graphql =
        "{ imports { source } violations { nodes { text unit attributes { name value } } } jobs { nodes { text } }
                     accidents { nodes { text title } } }";
    let listed = server.post("/graphql", token, "application/json", &json!({ "query": graphql }).to_string()).unwrap();
    assert!(listed["errors"].is_null(), "{listed}");
    let everything = "SELECT DISTINCT ?o { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }";
    let mut served = vec![
        listed.to_string(),
        server.post("/sparql", token, "application/sparql-query", everything).unwrap().to_string(),
    ];

    let (mut pending, mut routes) = (
        ["/", "/plans/1", "/clauses?q=%E5%BC%80%E5%B7%A5", "/bulletin?month=2025-03"].map(String::from).to_vec(),
        BTreeMap::new(),
    );
    while let Some(link) = pending.pop() {
        let route = link.split(['?', '#']).next().unwrap();
        let visits = routes.entry(route.to_owned()).or_insert(0);
        *visits += 1;
        if !route.starts_with("/static") && *visits <= PAGES_OF_A_ROUTE {
            let page = server.get(&link, token);
            let links = page.split("href=\"/").skip(1).map(|rest| format!("/{}", rest.split('"').next().unwrap()));
            pending.extend(links.map(|link| link.replace("&amp;", "&").replace("&#38;", "&")));
            served.push(page);
        }
    }
    assert!(
        ["/profile", "/accidents", "/accident", "/imports"].iter().all(|route| routes.contains_key(*route)),
        "{routes:?}"
    );
    served.concat()
}

/// The planted names that any file of a folder holds, or has in its name.
fn left_in(folder: &Path) -> BTreeSet<&'static str> {
    let mut left = BTreeSet::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            left.extend(left_in(&path));
        } else {
            let text = format!("{:?} {}", path.file_name(), String::from_utf8_lossy(&fs::read(&path).unwrap()));
            left.extend(NAMES.into_iter().filter(|name| text.contains(name)));
        }
    }
    left
}

#[test]
fn no_planted_name_reaches_a_reader_or_outlasts_its_erasure() {
    let tailboard = Tailboard::initialised();
    let ledger = [
        sheet(
            "孙立平检查",
            &[
                "检查日期|供电局|施工单位|违章描述|违章人员|工号|监理|刘晓燕意见|备注",
                "2025-03-01|甲局|赵长贵施工队|次仁罗布未验电|次仁罗布|G70001|陈志远|同意|电话13700001111",
                "2025-03-02|甲局|乙公司（负责人：周建斌）|未交底|亓翀|G70001|吴海峰（电工）|同意|told Helen Carter",
                "2025-03-03|甲局|赵长贵施工队|#REF!|亓翀||陈志远||",
            ],
        ),
        sheet("二月", &["检查日期|供电局|违章描述", "2025-02-01|甲局|查亓翀再次无票，郑丽华在场"]),
        sheet("名单", &["姓名|岗位", "郑丽华|班员"]),
    ];
    fs::create_dir(tailboard.workspace.with_file_name("冯国栋")).unwrap();
    let file = |name: &str, content: &str| tailboard.file(&format!("冯国栋/韩雪松填报的{name}"), content);
    let ledger = tailboard.file("冯国栋/亓翀违章.xlsx", to_xlsx(&ledger).unwrap());
    let jobs = file("作业.csv", "作业内容,工作负责人,刘晓燕意见\n杨振东带队更换断路器,杨振东,同意\n");
    let imports: [&[&str]; 15] = [
        &["violations", &ledger, "--no-models"],
        &["jobs", &jobs, "--no-models", "--personal", "刘晓燕意见", "--save-mapping", "monthly"],
        &["accidents", &file("事故.txt", "触电事故\n死者徐文杰，男。监护人未制止徐文杰。"), "--no-models"],
        &["units", &file("单位.csv", "单位,别名,上级单位\n赵长贵施工队,赵长贵班组,甲局\n")],
        &["totals", &file("总数.csv", "供电局,施工单位,月份,检查次数\n甲局,赵长贵施工队,2025-03,9\n")],
        &["roster", &file("名册.csv", "工号,姓名,出生年份\nG70001,亓翀,1990\n")],
        &["rules", &file("定级.csv", "作业内容,风险等级,备注\n更换断路器,II,联系人马俊辉\n"), "--scale", "I,II"],
        &["procedures", &file("措施.csv", "作业内容,控制措施\n更换断路器,开工前通知负责人马俊辉\n")],
        &["catalogue", &file("目录.csv", "违章内容,记分\n未经安全员何秀英同意擅自开工,6\n")],
        &["links", &file("连接.csv", "变电站,设备,关系,关联设备\n甲站,主变保护屏,跳闸,101断路器\n")],
        &["duties", &file("到位.csv", "风险等级,到岗到位人员,管控要求\nII,分管领导宋立军,全程监督\n")],
        &[
            "distances",
            &file(
                "距离.csv",
                "适用情形,电压等级,安全距离,审核人\n待负责人宋立军确认,10kV,0.7,宋立军\n设备不停电,35kV,1.0,宋立军\n",
            ),
        ],
        &["regulations", &file("通知.txt", "第一条 开工前应报告安全员何秀英。\n第二条 何秀英每月抽查一次。\n")],
        &["terms", &file("术语.csv", "术语,上位词,定义\n巡线无人车,断路器,由工作负责人罗建国提出\n")],
        &["taxonomy", &file("致因.csv", "代码,致因,出处\nX9,外部因素,安全员梁永强整理\n")],
    ];
    // A report names a file as its user gave it, and is shown to that user alone.
    let folder = tailboard.workspace.with_file_name("冯国栋").display().to_string();
    let reports = imports.map(|args| tailboard.text(&[&["--json", "import"], args].concat()).replace(&folder, ""));
    let plan = file(
        "计划.csv",
        "作业内容,变电站,施工单位,监理,刘晓燕意见\n查陈志远带队更换断路器,杨柏,赵长贵施工队,陈志远,同意\n",
    );
    let graded = tailboard.text(&["--json", "grade", "--plan", &plan, "--store"]);
    assert!(graded.contains("杨柏") && NAMES.iter().all(|name| !graded.contains(name)), "{graded}");
    let (server, token) = (tailboard.serve(), tailboard.json(&["token", "create", "--role", "reader"]));
    let served = || served_to_a_reader(&server, token["token"].as_str().unwrap());
    let visible = within_a_reader_s_reach(&tailboard) + &served();
    for name in NAMES.into_iter().chain(["G70001"]) {
        assert!(!visible.contains(name), "a reader can see {name}");
        assert!(name == "冯国栋" || !reports.concat().contains(name), "a report shows {name}");
    }
    assert!(reports[0].contains("personal, by its cells") && visible.contains("***施工队#"));
    assert!(!visible.contains(r#""workers":"#));
    let followed = |graph: &str| {
        let answer = tailboard.json(&["query", &format!("SELECT ?record {{ {graph} {{ ?record tb:worker [] }} }}")]);
        answer["results"]["bindings"].as_array().unwrap().len()
    };
    assert_eq!((followed(""), followed("GRAPH <https://tailboard.example/graph/restricted/workers>")), (0, 2));

    for name in NAMES {
        tailboard.json(&["erase", "person", name, "--yes"]);
    }
    assert_eq!(left_in(&tailboard.workspace), BTreeSet::new());
    let served = served();
    assert!(served.contains("杨柏") && NAMES.iter().all(|name| !served.contains(name)));
    assert_eq!(tailboard.json(&["stats"])["jobs"], 1);
}
