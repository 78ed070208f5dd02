//! Tickets under the example rules, which list their terms.

use super::{READER, assert_floors, examples, table};

#[test]
fn only_a_plain_outage_of_the_tasks_own_plant_lowers_it() {
    let dead = ["，主变停电", "（停电）", "，结合停电进行", "。一次设备停电。", "，间隔停电"];
    let live = [
        "",
        "，不停电",
        "，未停电",
        "，无需停电",
        "，无法安排停电",
        "，不具备停电条件",
        "，非停电作业",
        "，不涉及停电",
        "，是否停电待定",
        "，停电申请未批准",
        "，对侧停电",
        "，10kV母线停电",
        "，线路停电",
        "，主变停电，线路不停电",
        "；10kV线路停电检修",
        "，线路停电检修",
    ];
    for (endings, level) in [(&dead[..], "IV"), (&live[..], "III")] {
        let texts: Vec<_> = endings.iter().map(|ending| format!("110kV主变保护定检{ending}")).collect();
        assert_floors(examples(), &texts.iter().map(|text| (text.as_str(), level)).collect::<Vec<_>>());
    }
    assert_floors(
        examples(),
        &[
            ("110kV主变保护、线路保护停电定检", "IV"),
            ("110kV竹溪变主变保护定检（停电）、线路保护更换", "III"),
            ("110kV竹溪变线路停电检修，主变保护更换", "III"),
            ("10kV松针线停电检修，紧固线夹、清扫瓷瓶", "IV"),
            ("110kV主变保护停运后定检", "III"),
            ("停电：否；110kV主变保护定检", "III"),
        ],
    );
}

#[test]
fn voltages_reach_the_right_tasks() {
    assert_floors(
        examples(),
        &[
            ("1.220kV母差保护更换2.10kV线路巡视", "II"),
            ("①500kV母差保护更换②10kV线路巡视", "I"),
            ("220kV东郊变电站10kV电容器保护停电校验", "V"),
            ("220kV松风变母差保护更换", "II"),
            ("220kV松风变：1、母差保护更换；2、10kV电容器保护停电校验", "II"),
            ("110kV、500kV母差保护更换", "I"),
            ("500kV及110kV母差保护更换", "I"),
            ("220kV 1、2号主变保护停电更换", "III"),
            ("220kV线路巡视，母差保护更换", "I"),
            ("35kV线路巡视，母差保护更换", "I"),
            ("35kV线路巡视并更换母差保护", "I"),
            ("母差保护更换，线路巡视（10kV）", "I"),
            ("线路巡视（10kV）、母差保护更换", "I"),
            ("10kV母线停电，主变保护更换", "I"),
            ("10kV开关柜及主变更换", "I"),
            ("10kV线路保护及蓄电池更换", "II"),
            ("10kV部分：线路巡视；站内部分：母差保护更换", "I"),
            ("35kV笙溪变线路巡视，松风变母差保护更换", "I"),
            ("220kV松风变：线路巡视；松风变母差保护更换", "II"),
            ("220kV松风变10kV开关柜检修，主变保护更换", "II"),
            ("220kV松风变1号主变10kV侧后备保护更换", "II"),
            ("110kV 1号主变大修，更换套管，滤油", "III"),
            ("110kV母差保护屏更换，电流回路改接", "III"),
            ("35kV苔溪线线路保护校验、开关传动", "IV"),
            ("10kV芦花线巡视，2213开关更换", "II"),
            ("10kV芦花线：巡视；母差保护更换", "I"),
            ("10kV、35kV线路巡视，母差保护更换", "I"),
            ("35kV笙溪变巡视后到岚峰变更换母差保护", "I"),
            ("220kV松风变更换母差保护", "II"),
            ("一、35kV笙溪变\n1、线路巡视\n二、岚峰变\n1、母差保护更换", "I"),
            ("10kV部分\n线路巡视\n站内部分\n母差保护更换", "I"),
            ("10kV线路巡视；母差保护更换", "I"),
            ("10kV线路巡视，母差保护更换", "I"),
            ("10kV电容器检修、母差保护更换", "I"),
            ("母差保护更换（220kV）", "II"),
            ("500kV站220V蓄电池更换", "II"),
            ("10kV线路巡视 500kV母差保护更换", "I"),
            ("更换220kV母差保护及10kV电能表", "II"),
        ],
    );
}

#[test]
fn an_outage_stays_with_its_own_plant() {
    assert_floors(
        examples(),
        &[
            ("110kV 1号主变停电，110kV 1号主变保护定检", "IV"),
            ("110kV 1号主变停电，110kV 2号主变保护定检", "III"),
            ("110kV 1号、2号主变保护定检，2号主变停电", "III"),
            ("10kV芦花线停电，更换绝缘子", "IV"),
            ("110kV 2号主变停电，差动及后备保护定期检验", "IV"),
            ("110kV霞雾线线路保护全检，开关传动，间隔停电", "IV"),
            ("110kV主变保护改造及二次电缆接线，一次设备停电", "IV"),
            ("10kV芦花线停电，10kV桂枝线更换绝缘子", "III"),
            ("110kV雾雨线停电，110kV主变保护定检", "III"),
            ("110kV主变停电检修，110kV线路绝缘子更换", "II"),
            ("110kV主变保护定检，110kV线路检修，停电进行", "III"),
            ("110kV主变保护定检。110kV线路检修。停电进行。", "III"),
            ("110kV主变保护定检。110kV线路检修。以上均停电。", "IV"),
            ("停电范围：10kV母线；110kV主变保护定检", "III"),
        ],
    );
}

#[test]
fn a_look_at_faulty_plant_is_no_routine_inspection() {
    assert_floors(
        examples(),
        &[
            ("35kV主变差动保护检查", "V"),
            ("35kV主变差动保护误动后检查", "IV"),
            ("35kV线路保护拒动原因排查", "IV"),
            ("110kV主变差动保护动作后检查", "III"),
            ("35kV线路保护装置异常，停电校验", "IV"),
            ("35kV线路保护检查（保护频繁告警）", "IV"),
            ("35kV主变保护检查处理", "IV"),
            ("35kV苔溪线跳闸后保护装置检查", "IV"),
            ("110kV站直流系统接地检查", "III"),
            ("10kV雨花线雷击跳闸后特巡", "IV"),
            ("35kV线路保护防误动专项检查", "V"),
            ("35kV故障录波器告警信号检查", "V"),
            ("35kV线路保护检查。危险点：误碰跳闸", "V"),
        ],
    );
    let rules = table(&[("保护装置检查", 4), ("线路保护跳闸后检查", 2)]);
    assert_floors(&rules, &[("母差保护检查", "V"), ("线路保护跳闸后检查", "III"), ("线路保护异常检查", "III")]);
}

#[test]
fn tickets_are_read_as_dispatchers_write_them() {
    assert_floors(
        examples(),
        &[
            ("工作内容：10kV电容器停电检修；工作班组：变电检修一班；工作地点：10kV 1号电容器间隔", "IV"),
            ("220kV主变停电检修。安全措施：拉开2201、101开关，合上22017接地刀闸，悬挂标示牌。", "III"),
            ("220kV松风变220kVⅠ母由运行转检修", "III"),
            ("220kV松风变全站红外测温", "IV"),
            ("10kV桂枝线倒杆断线抢修", "III"),
            ("220kV松竹线无人机精细化巡检", "V"),
            ("220kV断路器停电检修及机械特性试验", "III"),
            ("110kV主变保护传动，跳开101、901断路器", "III"),
            ("110kV鹿苹线跨越高速公路放线", "II"),
            ("10kV电缆隧道内电缆敷设", "III"),
            ("110kV主变停电检修，邻近110kV运行母线", "III"),
            ("10kV带电断、接引流线", "III"),
            ("10kV带电拆火、接火", "III"),
            ("10kV笙歌线停电更换导线，新立电杆3基", "III"),
            ("110kV主变保护定检（主变及线路停电）", "IV"),
            ("110kV竹溪变全站停电清扫", "IV"),
            ("110（66）kV断路器更换", "III"),
            ("220kV端子箱更换，使用吊车", "II"),
        ],
    );
}

#[test]
fn lists_share_their_words_and_context_is_not_worked_on() {
    assert_floors(
        examples(),
        &[
            ("220kV母线、主变保护停电更换", "II"),
            ("220kV主变、电容器检查、更换（停电）", "II"),
            ("220kV母差保护\n更换", "II"),
            ("220kV主变第三套保护停电定检", "III"),
            ("220kV开关传动试验", "III"),
            ("10kV铁塔组立（不停电）", "II"),
            ("110kV线路保护更换，线路不停电", "III"),
            ("10kV萤火线带电消缺", "III"),
            ("220kV主变保护定检（停电），不涉及母差保护更换", "III"),
            ("除220kV母差保护更换外，还要巡视10kV线路", "II"),
            ("明天220kV母差保护更换，开工前要交代什么？", "II"),
            ("220kV母差保护更换。工作负责人：张某。注意安全", "II"),
            ("Replace 220 kV busbar differential protection", "II"),
            ("保护消缺", "II"),
            ("220kV线路保护消缺，保护退出，线路运行", "III"),
            ("220kV刀闸停电检修，母线带电", "III"),
            ("台区配变增容", "IV"),
        ],
    );
}

#[test]
fn unknown_work_never_hides_behind_known_work() {
    assert_floors(
        examples(),
        &[
            ("今天天气很好", "?"),
            ("10kV带电作业", "?"),
            ("220kV量子纠缠器更换", "?"),
            ("10kV线路巡视，调校量子纠缠器", "V?"),
            ("10kV线路巡视、量子纠缠器更换", "V?"),
            ("10kV线路巡视；配合厂家处理遗留问题", "V?"),
            ("10kV线路巡视；220kV裸导线改为绝缘导线", "III"),
            ("10kV线路巡视，220kV开关柜带电调谐", "II"),
            ("10kV线路巡视后搬运变压器", "V?"),
            ("10kV线路巡视，配合调度调谐母差保护", "I"),
            ("10kV线路停电检修；带电作业", "IV?"),
            ("35kV线路保护检查调谐", "V?"),
            ("35kV线路保护调谐及测控装置清扫", "V?"),
            ("10kV线路巡视；吊车就位后调谐母差保护", "I?"),
        ],
    );
}

#[test]
fn each_example_rules_own_words_reach_its_level() {
    let is_short = |row: &&super::Row| examples().floor_of(&row.rule.label.zh).is_none_or(|floor| floor > row.rank);
    assert_eq!(examples().rows.iter().filter(is_short).map(|row| &row.rule.label.zh).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_outage_that_is_only_feared_lowers_nothing() {
    let texts = ["", "，存在停电风险", "，防止停电", "，必要时停电", "，建议停电"]
        .map(|remark| format!("220kV线路保护更换{remark}"));
    assert_floors(examples(), &texts.each_ref().map(|text| (text.as_str(), "II")));
}

#[test]
fn a_name_a_word_or_a_station_bounds_the_voltage() {
    assert_floors(
        examples(),
        &[
            ("芦花线41号杆更换横担", "III"),
            ("10kV芦花线41号杆停电更换柱上开关", "IV"),
            ("110kV鹿苹线跨青岚高速放线", "II"),
            ("10kV芦花线停电更换绝缘子，同杆的桂枝线不停", "III"),
            ("低压线路改造", "IV"),
            ("松风110kV变电站主变更换", "III"),
            ("C类检修：220kV松风变雁岭Ⅰ路263开关（LW10B-252）", "III"),
            ("220kV GIS解体检查", "II"),
            ("10.5kV线路保护停电校验", "V"),
        ],
    );
}

#[test]
fn a_pasted_ticket_is_graded_by_its_work_alone() {
    let ticket = "变电站第一种工作票\n单位：检修中心  编号：007\n1.工作负责人（监护人）：***  班组：继电保护二班\n\
                  2.工作地点：110kV竹溪变 1号主变\n3.工作任务：1号主变保护定检，主变停电\n4.安全措施：拉开101开关，更换警示牌";
    assert_eq!(READER.tasks(ticket).len(), 1);
    assert_floors(examples(), &[(ticket, "IV")]);
}
