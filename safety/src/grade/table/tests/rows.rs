//! Tables whose rows are only worded.

use tailboard_ontology::GradingRule;

use super::{READER, assert_floors, examples, floor, of_rules, rule, table};
use crate::grade::Fact;

#[test]
fn a_rated_voltage_meets_the_rules_of_its_class() {
    let rules = table(&[("0.4kV带电作业", 3), ("10kV带电作业", 2), ("252kV断路器更换", 1)]);
    assert_floors(
        &rules,
        &[
            ("380V带电作业", "IV"),
            ("10.5kV带电作业", "III"),
            ("12kV带电作业", "III"),
            ("220kV断路器更换", "II"),
            ("13.8kV带电作业", "?"),
        ],
    );
}

#[test]
fn a_rule_covers_no_more_than_its_row_says() {
    let rules = table(&[
        ("深度超过5米的基坑开挖", 1),
        ("深度5米以下的基坑开挖", 3),
        ("主变套管更换", 3),
        ("110kV保护装置定检（母差保护除外）", 4),
        ("500kV阀厅冷却塔更换", 1),
        ("10kV带电作业", 2),
        ("10kV线路巡视", 4),
        ("220kV母差保护更换", 1),
    ]);
    assert_floors(
        &rules,
        &[
            ("开挖基坑，深6米", "II"),
            ("开挖3米深基坑", "IV"),
            ("基坑开挖", "II"),
            ("220kV主变套管更换", "IV"),
            ("220kV主变更换", "?"),
            ("110kV线路保护校验", "V"),
            ("110kV母差保护定检", "?"),
            ("更换500kV阀厅冷却塔", "II"),
            ("500kV避雷器更换", "?"),
            ("10kV带电更换避雷器", "III"),
            ("10kV线路巡视", "V"),
            ("更换220千伏母线保护", "II"),
        ],
    );
}

#[test]
fn a_broad_word_does_not_make_a_row_cover_other_work() {
    let rules = table(&[("设备巡视、日常维护", 4), ("220kV母差保护更换", 1)]);
    assert_floors(&rules, &[("500kV变电站全停集中检修", "?"), ("110kV松风变设备巡视", "V")]);
}

#[test]
fn close_rows_give_the_most_severe_with_the_fact_that_would_settle_it() {
    let rules = table(&[("高度不超过24m的脚手架搭设", 3), ("高度超过24m的脚手架搭设", 1), ("模板拆除", 4)]);
    let ruling = |text| rules.rule_on_job(text, &mut READER.tasks(text)).remove(0);
    let unsaid = ruling("主控楼搭脚手架");
    assert_eq!((unsaid.rank(), unsaid.is_firm, &unsaid.close[0].open[..]), (Some(1), false, &[Fact::Detail][..]));
    assert_floors(&rules, &[("搭脚手架，高24米", "IV"), ("搭脚手架，高24.5米", "II"), ("搭脚手架，长12米", "II")]);
}

#[test]
fn work_beyond_every_band_is_no_milder_than_the_last() {
    let rules = table(&[("深度3m以内的基坑开挖", 4), ("深度3m至8m的基坑开挖", 2), ("模板拆除", 4)]);
    assert_floors(&rules, &[("基坑开挖，深2米", "V"), ("基坑开挖，深12米", "III")]);
}

#[test]
fn a_stated_hazard_raises_a_row_and_a_descriptive_clause_does_not() {
    let rules = table(&[("端子箱更换", 4), ("起重吊装", 2), ("电缆敷设", 3), ("有限空间作业", 1)]);
    assert_floors(
        &rules,
        &[("更换端子箱，共6只，厂家到场", "V"), ("更换端子箱，使用吊车", "III"), ("电缆隧道内敷设电缆", "II")],
    );
}

#[test]
fn headings_and_the_plans_trade_choose_between_rows_of_one_wording() {
    let under = |heading: &str, rank| GradingRule {
        headings: vec![heading.into()],
        iri: heading.into(),
        ..rule("蓄电池更换", rank)
    };
    let rules = of_rules(&[under("变电", 2), under("通信", 3)], &[]);
    assert_floors(&rules, &[("更换蓄电池组", "III"), ("通信：蓄电池更换", "IV")]);
    let mut tasks = READER.tasks("更换蓄电池组");
    tasks[0].trade = Some("通信".into());
    assert_eq!(rules.rule_on_tasks(&tasks)[0].rank(), Some(3));
}

#[test]
fn the_utilitys_row_outranks_the_examples_only_for_its_own_work() {
    let mut rules: Vec<_> = examples().rows.iter().map(|row| row.rule.clone()).collect();
    rules.push(rule("220kV及以上母线保护更换", 3));
    assert_floors(&of_rules(&rules, &[]), &[("220kV松风变母差保护更换", "IV"), ("220kV线路保护更换", "II")]);
}

#[test]
fn an_approved_choice_answers_its_wording_and_teaches_the_matcher() {
    let rules = [rule("绝缘子更换", 2), rule("通道清理", 4), rule("杆塔防腐", 3)];
    let job = "10kV芦花线薅藤子";
    assert!(floor(&of_rules(&rules, &[]), job).ends_with('?'));
    let taught = of_rules(&rules, &[(job.into(), rules[1].iri.clone())]);
    assert_floors(&taught, &[(job, "V"), ("10kV桂枝线薅藤子", "V"), ("35kV桂枝线沿线薅藤子", "V")]);
}
