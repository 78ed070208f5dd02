use tailboard_text::Silent;

use super::*;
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
fn unknown_work_is_not_passed() {
    let found = checked(&TestWorkspace::empty(), "今天天气很好");
    assert!(found.hazards.is_empty() && found.summary.contains("没有核对任何措施"));
}
