use tailboard_ingest::Source;
use tailboard_text::Silent;

use crate::ask::{Asking, ask};
use crate::import::{ImportOptions, ImportReport, KnowledgeKind, import_knowledge, import_records};
use crate::records::RecordKind;
use crate::testing::{TestWorkspace, admin};
use crate::undo::undo;

const CATALOGUE: &str = "\
违章代码,违章内容,违章性质,记分
Y01,无工作票作业,Ⅰ类,12分
Y02,高处作业未系安全带,Ⅱ类严重违章,6
B01,进入作业现场未戴安全帽,一般违章,1
B02,食堂留样冰箱未上锁,一般违章,0.5
";
const LEDGER: &str = "\
日期,供电局,违章描述,违章代码
2026-03-01,松风供电局,作业人员没有佩戴安全帽,
2026-03-02,松风供电局,登杆作业没系安全带,
2026-03-03,竹溪供电局,见整改通知单,Y01
2026-03-04,竹溪供电局,灭火器过期,
";

fn load(test: &TestWorkspace, table: &str) -> crate::Result<ImportReport> {
    let file = [Source::new("目录.csv", table.into()).unwrap()];
    import_knowledge(&test.workspace, &admin(), KnowledgeKind::Catalogue, &file, &ImportOptions::default())
}

fn load_ledger(test: &TestWorkspace, table: &str, map: &[(&str, &str)]) {
    let (file, mut options) = ([Source::new("台账.csv", table.into()).unwrap()], ImportOptions::default());
    options.recipe.mapping.columns.extend(map.iter().map(|&(field, column)| (field.into(), column.into())));
    import_records(&test.workspace, &admin(), RecordKind::Violation, &file, &options, &Silent).unwrap();
}

fn answer(test: &TestWorkspace, text: &str) -> String {
    let asking = Asking { today: Some(jiff::civil::date(2026, 4, 1)), ..Asking::new(text) };
    ask(&test.read(), &asking, &Silent).unwrap().answer.unwrap_or_default()
}

#[test]
fn a_catalogue_replaces_the_starters_and_gives_a_ledger_its_classes_and_points() {
    let test = TestWorkspace::empty();
    load_ledger(&test, LEDGER, &[]);
    let starters = test.read().ontology.typical_violations.len();
    let first = load(&test, CATALOGUE).unwrap();
    assert_eq!((first.added, &first.read[0].read_as[..2]), (4, &["Ⅰ类严重违章".to_owned(), "12 分".into()][..]));

    let ontology = test.read().ontology;
    let harness = ontology.typical_violations.iter().find(|typical| typical.code == "Y02").unwrap();
    assert_eq!(ontology.typical_violations.len(), 4);
    assert!(!harness.causes.is_empty() && !harness.control.zh.is_empty());
    let mut linked = ontology.hazards.iter().flat_map(|hazard| &hazard.typical);
    assert!(linked.clone().any(|iri| *iri == harness.iri) && linked.all(|iri| iri.contains("listed-")));
    assert_eq!(ontology.typical_violation(&harness.stands_for[0]).unwrap().code, "Y02");
    assert!(answer(&test, "严重违章一共记了多少分").contains("合计 18（违章 2 条）"));
    assert!(answer(&test, "一共记了多少分").contains("合计 19（"));

    // A row's own class and points outrank the catalogue's.
    load_ledger(&test, "日期,违章描述,违章级别,扣分\n2026-03-05,未系安全带,一般违章,2\n", &[]);
    assert!(answer(&test, "一共记了多少分").contains("合计 21（"));
    assert!(answer(&test, "严重违章有几条").contains("违章 2 条"));

    assert!(load(&test, &CATALOGUE.replace("Ⅰ类", "红牌")).unwrap_err().to_string().contains("红牌"));
    let revised = load(&test, &CATALOGUE.replace(",6\n", ",8\n")).unwrap();
    assert_eq!((revised.updated, revised.unchanged), (1, 3));
    assert!(answer(&test, "一共记了多少分").contains("合计 23（"));
    for (import, points) in [(revised, "合计 21（"), (first, "合计 2（")] {
        undo(&test.workspace, &admin(), import.id.unwrap()).unwrap();
        assert!(answer(&test, "一共记了多少分").contains(points));
    }
    assert_eq!(test.read().ontology.typical_violations.len(), starters);
}

#[test]
fn points_and_rectification_are_counted_together_under_any_header() {
    let test = TestWorkspace::empty();
    load_ledger(&test, "日期,违章描述,扣分,整改期限,整改状态\n2026-03-01,未验电,4,2026-03-08,未整改\n", &[]);
    let table = "日期,违章描述,考核值,销项期,销项\n2026-03-02,未验电,6,2026/3/9,否\n2026-03-03,吸烟,1,20260310,是\n";
    load_ledger(&test, table, &[("points", "考核值"), ("deadline", "销项期"), ("rectification", "销项")]);
    assert!(answer(&test, "超期未整改的一共记了多少分").contains("记分合计 10（违章 2 条）"));
}

#[test]
fn points_are_one_number_or_the_least_of_a_range() {
    let cells = ["记12分", "-2", "0.5分/次", "1-2分", "2分至4分", "３～５", "单位6分，个人2分", "酌情"];
    let points = [Some(12.0), Some(2.0), Some(0.5), Some(1.0), Some(2.0), Some(3.0), None, None];
    assert_eq!(cells.map(super::points_in), points);
}

#[test]
fn an_entry_takes_neither_the_causes_nor_the_records_of_a_neighbour() {
    let test = TestWorkspace::empty();
    let table =
        "严重违章条款,记分\n工作负责人、专责监护人在作业期间不在现场,12\n设备缺少名称编号牌，或标识与实际不符,2\n";
    assert_eq!(load(&test, table).unwrap().read[1].read_as, ["2 分", "C7-T02 设备标识错误或缺失"]);
    load_ledger(&test, "查处时间,违章描述\n2026-03-01,工作负责人擅离现场\n2026-03-02,专责监护人兼任其他工作\n", &[]);
    assert!(answer(&test, "上个月一共记了多少分").contains("合计 12（"));
}
