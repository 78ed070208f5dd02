use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tailboard_reader::FieldRole;

use crate::READER;

#[test]
fn names_and_figures_are_no_part_of_the_work() {
    for (line, words, kilovolts) in [
        ("220kV桥头变雁岭Ⅰ路263开关更换", "开关更换", 220.0),
        ("松风110kV变电站母差保护PCS-915定检", "母差保护|定检", 110.0),
        ("对10千伏萤火线绝缘子进行更换", "对|绝缘子|更换", 10.0),
        ("金岭±800kV换流站阀厅清扫", "阀厅清扫", 800.0),
        ("110kV东台变113开关更换", "开关更换", 110.0),
        ("35kV松风变更换避雷器", "更换避雷器", 35.0),
    ] {
        let task = READER.tasks(line).remove(0);
        let voltage = task.voltages.first().or(task.station.as_ref()).and_then(|voltage| voltage.range.exact());
        let own_words = task.own_words.replace(|c: char| c.is_ascii_digit(), "");
        assert_eq!((own_words.trim_matches('|'), voltage.unwrap().kilovolts()), (words, kilovolts), "{line}");
        assert!(task.unread.is_empty(), "{line}: {:?}", task.unread);
    }
}

#[test]
fn a_measure_has_its_dimension() {
    let dimensions = |text| {
        READER.tasks(text).iter().flat_map(|task| &task.measures).map(|measure| measure.dimension).collect::<Vec<_>>()
    };
    assert_eq!(dimensions("基坑开挖，深4米，长20米"), [Some("depth"), Some("length")]);
    assert_eq!(dimensions("开挖3米深基坑"), [Some("depth")]);
    assert_eq!(dimensions("电缆敷设160米"), [None]);
}

#[test]
fn a_forms_headings_are_fields_and_never_tasks() {
    let ticket = "配电第一种工作票\n工作负责人：***  班组：配电检修一班\n工作任务：芦花线7号杆更换避雷器\n应拉开的开关：芦花线01开关\n保留或邻近的带电线路：无";
    let form = READER.form(ticket).unwrap();
    assert_eq!(
        form.values(FieldRole::Measures).map(|value| value.slice(ticket).trim()).collect::<Vec<_>>(),
        ["芦花线01开关"]
    );
    let texts =
        |ticket: &'static str| READER.tasks(ticket).iter().map(|task| task.span.slice(ticket)).collect::<Vec<_>>();
    assert_eq!(texts(ticket), ["芦花线7号杆更换避雷器"]);
    assert!(READER.tasks(ticket)[0].modes.is_empty());
    assert_eq!(READER.tasks(&ticket.replace("：无", "：10kV桂枝线"))[0].modes[0].term.label.zh, "邻近带电");
    assert_eq!(
        texts("工作地点\t工作内容\n竹溪变保护室\t母差保护定检\n竹溪变设备区\t101开关更换"),
        ["母差保护定检", "101开关更换"]
    );
    // With no field for the work, work may follow any other.
    assert_eq!(texts("安全措施：验电接地。母差保护更换"), ["母差保护更换"]);
}

#[test]
fn stated_links_join_each_device_of_a_list() {
    let links = |text| {
        let links = READER.links(text);
        links.iter().map(|link| format!("{} {} {}", link.from, link.relation, link.to)).collect::<Vec<_>>()
    };
    assert_eq!(
        links("主变差动保护动作跳开201、101断路器"),
        ["主变差动保护 跳闸 201断路器", "主变差动保护 跳闸 101断路器"]
    );
    assert_eq!(
        links("1、当220kV母差保护动作后，跳母联2212开关及2213开关，同时闭锁备自投。"),
        ["220kV母差保护 跳闸 母联2212开关", "220kV母差保护 跳闸 2213开关", "220kV母差保护 闭锁 备自投"]
    );
    assert_eq!(links("核对2号主变保护电流取自2202开关CT"), ["2号主变保护 电流取自 2202开关CT"]);
    for text in [
        "防止主变保护跳开201断路器",
        "主变保护动作不跳201断路器",
        "退出主变保护跳闸压板",
        "拉开201断路器",
        "主变保护定检，联跳母联",
    ] {
        assert_eq!(links(text), [""; 0], "{text}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 512, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_read_within_its_bounds(text in "(10kV|220千伏|母差保护|主变|线|更换|停电|不|除|外|不含|及|站|变|号杆|跳开|闭锁|开关|误动|工作任务|安全措施|村|路|±|深|另列|①|1\\.|Ⅱ|㎸|[、，；：（）。 \n的x5米]){0,14}") {
        let tasks = READER.tasks(&text);
        prop_assert!(READER.links(&text).iter().all(|link| text.contains(&link.from)));
        prop_assert!(!READER.row(&text).kinds.is_empty());
        prop_assert!(!tasks.is_empty() && tasks.iter().all(|task| task.span.end <= text.chars().count()));
    }
}
