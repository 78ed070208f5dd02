use tailboard_text::Silent;

use super::*;
use crate::import::{ImportOptions, KnowledgeKind};
use crate::testing::TestWorkspace;

/// A ticket for a line outage, with these words as its field for earthing.
fn ticket(earthing: &str) -> String {
    format!(
        "配电第一种工作票\n工作任务：10kV松风线7号杆停电更换横担\n应断开的开关：拉开3号杆分段开关并挂牌\n{earthing}\n\
         其他安全措施：确认无电后开工；上杆使用双保险安全带。"
    )
}

fn checked(test: &TestWorkspace, text: &str) -> TicketCheck {
    check(&test.read(), &JobRequest::new(text), &Silent).unwrap()
}

#[test]
fn another_wording_states_a_measure() {
    let test = TestWorkspace::empty();
    for earthing in [
        "应装接地线：6号杆、8号杆各一组",
        "接地措施：验明无电后在两侧挂地线",
        "接地措施：合上线路侧地刀",
        "接地措施：未装设接地线不得登杆",
    ] {
        let found = checked(&test, &ticket(earthing));
        assert_eq!(found.missing, [], "{earthing}");
        assert!(found.stated.iter().all(|stated| found.text.contains(&stated.written)));
        assert!(found.summary.contains("不能据此认为工作票合格") && !found.advice.is_empty());
    }
}

#[test]
fn a_measure_that_is_empty_denied_or_absent_is_missing() {
    let test = TestWorkspace::empty();
    for (earthing, is_quoted) in [
        ("应装接地线：无", true),
        ("应装接地线：", true),
        ("应装接地线：/", true),
        ("应装接地线：未装设", true),
        ("接地措施：时间短，不挂接地线", true),
        ("接地措施：未装设接地线", true),
        ("接地措施：接地线未装", true),
        ("接地措施：接地线已全部拆除", false),
        ("", false),
    ] {
        let missing = checked(&test, &ticket(earthing)).missing;
        assert!(missing.len() == 1 && missing[0].measure.contains("装设接地线"), "{earthing}: {missing:?}");
        assert_eq!(missing[0].written.is_some(), is_quoted, "{earthing}");
    }
}

#[test]
fn a_step_that_is_waived_outweighs_the_words_around_it() {
    let test = TestWorkspace::empty();
    let lacks_release = |measure: &str| {
        let missing = checked(&test, &format!("工作任务：断路器操动机构解体\n安全措施：{measure}")).missing;
        missing.iter().any(|gap| gap.measure.contains("释放"))
    };
    assert!(lacks_release("机构能量暂不释放。") && !lacks_release("释放能量，指示应为未储能。"));
}

#[test]
fn measures_that_follow_the_task_under_no_known_heading_are_not_work() {
    let test = TestWorkspace::empty();
    let sheet = checked(&test, "工作任务：110kV线路保护定检\n1. 退出跳闸出口压板。\n2. 记录定值区。");
    assert!(sheet.missing.is_empty() && !sheet.hazards.contains(&"误整定".to_owned()), "{sheet:?}");
    let brings_lifting =
        |line| checked(&test, &format!("工作任务：电缆井清淤\n{line}")).hazards.concat().contains("吊物");
    assert!(
        !brings_lifting("井口：备好起吊三脚架") && brings_lifting("配合工作：起吊盖板") && brings_lifting("起吊盖板")
    );
}

#[test]
fn a_forbidden_act_may_be_negated() {
    let ticket = "工作任务：吊车卸货\n安全措施：支腿垫实；吊臂下不站人。";
    assert_eq!(checked(&TestWorkspace::empty(), ticket).missing, []);
}

#[test]
fn a_measure_may_begin_in_its_heading() {
    let test = TestWorkspace::empty();
    let lacks_isolation = |field: &str| {
        let text = format!("变电站第一种工作票\n工作任务：35kV 301断路器检修\n{field}\n应合接地刀闸：30117");
        checked(&test, &text).missing.iter().any(|gap| gap.measure.contains("明显断开点"))
    };
    assert!(!lacks_isolation("应拉开：301开关，3011、3013刀闸") && lacks_isolation("应拉开：无"));
}

#[test]
fn the_utilitys_own_measures_are_looked_for() {
    let test = TestWorkspace::empty();
    let sheet = "作业内容,控制措施\n更换横担,工作地段两端装设接地线。\n更换横担,旧横担用绳索缓慢放至地面。\n";
    test.load(KnowledgeKind::Procedures, "作业库.csv", sheet, &ImportOptions::default()).unwrap();
    let advised = |earthing: &str| {
        let advice = checked(&test, &ticket(earthing)).advice.into_iter();
        advice.filter(|gap| gap.source.contains("作业库")).map(|gap| gap.measure).collect_vec()
    };
    assert_eq!(advised("接地措施：合上线路侧地刀"), ["旧横担用绳索缓慢放至地面。"]);
    assert!(advised("接地措施：合上线路侧地刀；用绳索把旧横担缓慢放到地面").is_empty());
    assert!(checked(&test, &ticket("应装接地线：无")).missing[0].source.contains("作业库"));
}

#[test]
fn unknown_work_is_not_passed() {
    let found = checked(&TestWorkspace::empty(), "今天天气很好");
    assert!(found.hazards.is_empty() && found.summary.contains("没有核对任何措施"));
}
