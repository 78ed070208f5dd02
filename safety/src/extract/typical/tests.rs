use std::sync::LazyLock;

use tailboard_ontology::{Ontology, starter_graph};

use super::*;
use crate::extract::by_dictionary;

static MATCHER: LazyLock<TypicalMatcher> = LazyLock::new(|| {
    let ontology = Arc::new(Ontology::from_graph(&starter_graph()).unwrap());
    TypicalMatcher::new(Arc::new(Reader::new(ontology).unwrap()), &[]).unwrap()
});

/// The codes matched, then the words of the other behaviours.
fn read_row(row: &Row) -> Vec<String> {
    let findings = by_dictionary(&MATCHER.reader, Some(&MATCHER), row);
    let codes = findings
        .typical
        .iter()
        .map(|found| MATCHER.reader.ontology().typical_violation(&found.typical).unwrap().code.clone());
    codes.chain(findings.behaviours.iter().map(|found| found.words.slice(&row.text).to_owned())).collect()
}

fn read(text: &str) -> Vec<String> {
    read_row(&Row { text: text.into(), ..Row::default() })
}

fn assert_all(cases: &[(&str, &[&str])]) {
    let wrong =
        cases.iter().map(|(text, wanted)| (text, wanted, read(text))).filter(|(_, wanted, found)| found != *wanted);
    assert_eq!(wrong.collect_vec(), []);
}

#[test]
fn every_wording_matches_its_own_violation() {
    let all = MATCHER.reader.ontology().typical_violations.iter();
    let cases = all
        .flat_map(|typical| typical.wordings.iter().chain([&typical.label.zh]).map(move |text| (text, &typical.code)));
    assert_eq!(cases.filter(|(text, code)| !read(text).contains(code)).collect_vec(), []);
}

#[test]
fn other_wordings_reach_their_violation() {
    assert_all(&[
        ("工作班人员没有戴安全帽", &["V001"]),
        ("安全帽没有佩戴", &["V001"]),
        ("监理未带安全帽", &["V001"]),
        ("安全帽穿戴不规范", &["V002"]),
        ("线路侧地线未拆", &["V038"]),
        ("线路侧地线未挂", &["V035"]),
        ("未办理工作票终结手续", &["V032"]),
        ("把手上未挂“禁止合闸，有人工作”标示牌", &["V012"]),
        ("未张贴禁止吸烟标志", &["V012"]),
        ("吊带磨损严重", &["V074"]),
        ("地线的线夹松脱", &["V036"]),
        ("操作票所列项目与现场不符", &["V045"]),
        ("翻越了围网", &["V011"]),
        ("绝缘手套超过试验周期", &["V016"]),
    ]);
}

#[test]
fn each_listed_behaviour_counts() {
    assert_all(&[
        ("1.未戴安全帽；2.10kV线路未验电；③应急灯不亮", &["V001", "V033", "应急灯不亮"]),
        ("未装设遮栏和标示牌", &["V009", "V012"]),
        ("未戴安全帽，未穿反光背心，已整改", &["V001", "未穿反光背心"]),
        ("未使用验电器装设接地线", &["V033"]),
    ]);
}

#[test]
fn compliance_advice_and_questions_match_nothing() {
    let texts = [
        "已正确佩戴安全帽",
        "作业人员佩戴安全帽",
        "未发现违章",
        "未发现跨越遮栏现象",
        "无酒后作业",
        "未跨越遮栏",
        "严禁酒后作业",
        "不得跨越围栏",
        "疏散通道无堵塞",
        "灭火器未过期",
        "灭火器完好",
        "钢丝绳无断股",
        "安全出口是否畅通",
        "已整改",
        "接地线装设规范",
        "已验电并装设接地线",
        "要求不戴安全帽者离场",
        "工作票应按规定填写",
        "上次未戴安全帽",
        "验电后装设接地线",
        "工作负责人在现场",
        "登杆前核对了杆号",
        "现场设有围栏和标示牌",
        "无人在吊臂下停留",
        "操作中唱票复诵",
        "",
    ];
    assert_all(&texts.map(|text| (text, &[][..])));
}

#[test]
fn other_behaviours_keep_their_own_words() {
    assert_all(&[
        ("二楼有个别应急灯不亮，已更换", &["应急灯不亮"]),
        ("灭火器不足", &["灭火器不足"]),
        ("点检表未签名", &["点检表未签名"]),
        ("仓库未通风", &["仓库未通风"]),
        ("发现墙皮脱落", &["墙皮脱落"]),
        ("地面划线不明显。已整改", &["地面划线不明显"]),
    ]);
}

#[test]
fn synonyms_and_word_order_share_a_key() {
    let key = |text: &str| {
        let row = Row { text: text.into(), ..Row::default() };
        by_dictionary(&MATCHER.reader, Some(&MATCHER), &row).behaviours[0].key.clone()
    };
    assert_eq!(key("灭火器没有定期点检"), key("未检查干粉灭火器"));
    assert_eq!(key("二楼应急灯坏了"), key("应急灯破损"));
    assert_ne!(key("未关闭防火门"), key("未打开防火门"));
}

#[test]
fn a_code_outranks_a_guess_and_a_clean_inspection_has_none() {
    let coded = |text: &str, code: &str| Row {
        text: text.into(),
        attributes: [("code".into(), code.into())].into(),
        ..Row::default()
    };
    assert_eq!(read_row(&coded("地线还在车上", "v035")), ["V035"]);
    assert_eq!(read_row(&coded("未戴安全帽，未系安全带", "V001")), ["V001", "V062"]);
    assert_eq!(read_row(&coded("", "V001、V033")), ["V001", "V033"]);
    assert_eq!(read_row(&coded("未戴安全帽", "B07")), ["V001"]);
    assert!(read_row(&Row { violated: Some(false), ..coded("未戴安全帽", "V001") }).is_empty());
}

#[test]
fn a_shared_subject_is_no_match() {
    for text in ["灭火器箱积灰", "工作票夹是蓝色的", "安全帽存放在货架上"] {
        assert!(!read(text).iter().any(|found| found.starts_with('V')), "{text}: {:?}", read(text));
    }
}

#[test]
fn odd_characters_and_long_runs_are_read() {
    assert_eq!(read("\u{200b}（1）𠮷Ⅲ。\r\n（2）未戴安全帽、、"), ["V001"]);
    assert_eq!(read(&"未戴安全帽".repeat(2000)), ["V001"]);
}
