//! Names planted all over every kind of file reach no reader, and `erase` leaves no byte of them.

use std::fs;

use tailboard_ingest::export::{Sheet, Value, to_xlsx};
use tailboard_safety::{Actor, Options, Role};

use crate::harness::Tailboard;

/// Each is planted in a different kind of place.
const NAMES: [&str; 16] = [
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
    "Helen Carter",
    "13700001111",
];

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
    let imports: [&[&str]; 9] = [
        &["violations", &ledger, "--no-models"],
        &["jobs", &file("作业.csv", "作业内容,工作负责人\n杨振东带队更换断路器,杨振东\n"), "--no-models"],
        &["accidents", &file("事故.txt", "触电事故\n死者徐文杰，男。监护人未制止徐文杰。"), "--no-models"],
        &["units", &file("单位.csv", "单位,别名,上级单位\n赵长贵施工队,赵长贵班组,甲局\n")],
        &["totals", &file("总数.csv", "供电局,施工单位,月份,检查次数\n甲局,赵长贵施工队,2025-03,9\n")],
        &["roster", &file("名册.csv", "工号,姓名,出生年份\nG70001,亓翀,1990\n")],
        &["rules", &file("定级.csv", "作业内容,风险等级,备注\n更换断路器,II,联系人马俊辉\n"), "--scale", "I,II"],
        &["procedures", &file("措施.csv", "作业内容,控制措施\n更换断路器,开工前通知负责人马俊辉\n")],
        &["links", &file("连接.csv", "变电站,设备,关系,关联设备\n甲站,主变保护屏,跳闸,101断路器\n")],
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
    let visible = within_a_reader_s_reach(&tailboard);
    for name in NAMES.into_iter().chain(["G70001"]) {
        assert!(!visible.contains(name), "a reader can see {name}");
        assert!(name == "冯国栋" || !reports.concat().contains(name), "a report shows {name}");
    }
    assert!(reports[0].contains("personal, by its cells") && visible.contains("***施工队#"));
    assert!(!visible.contains(r#""workers""#));
    let followed = |graph: &str| {
        let answer = tailboard.json(&["query", &format!("SELECT ?record {{ {graph} {{ ?record tb:worker [] }} }}")]);
        answer["results"]["bindings"].as_array().unwrap().len()
    };
    assert_eq!((followed(""), followed("GRAPH <https://tailboard.example/graph/restricted/workers>")), (0, 2));

    for name in NAMES {
        tailboard.json(&["erase", "person", name, "--yes"]);
    }
    let store = fs::read(tailboard.workspace.join("store.redb")).unwrap();
    let store = String::from_utf8_lossy(&store);
    assert_eq!(NAMES.into_iter().filter(|name| store.contains(name)).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(tailboard.json(&["stats"])["jobs"], 1);
}
