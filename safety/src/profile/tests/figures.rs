use serde_json::{Value, json};

use super::*;
use crate::extract::{CauseFinding, Findings};

/// Every object of an answer that has both a count and a filter.
fn figures(value: &Value, found: &mut Vec<(u64, Option<u64>, ProfileFilter)>) {
    if let Some(count) = value.get("count").or(value.get("violations")).and_then(Value::as_u64)
        && let Some(behind) = value.get("filter")
    {
        found.push((count, value["rate"]["inspections"].as_u64(), filter(behind.clone())));
    }
    match value {
        Value::Object(fields) => fields.values().for_each(|value| figures(value, found)),
        Value::Array(items) => items.iter().for_each(|value| figures(value, found)),
        _ => {}
    }
}

#[test]
fn every_figure_opens_onto_as_many_records() {
    let reading = varied().0.read();
    for scope in [json!({}), json!({"bureau": "甲局", "from": "2026"}), json!({"behaviour": "V001", "unit": "丁电力"})]
    {
        let mut found = Vec::new();
        figures(&json!(profile(&reading, &filter(scope)).unwrap()), &mut found);
        assert!(found.len() > 30);
        for (count, inspections, behind) in found {
            let total = |inspections| records(&reading, &behind, inspections, 0, 0).unwrap().total as u64;
            assert_eq!(total(false), count, "{behind:?}");
            assert!(inspections.is_none_or(|inspections| total(true) == inspections), "{behind:?}");
        }
    }
}

#[test]
fn counts_equal_a_plain_pass_over_the_rows() {
    let (test, rows) = varied();
    let is_any = |name: &Option<String>, names: &[&str]| name.as_deref().is_some_and(|name| names.contains(&name));
    let has = |row: &Row, name: &str, value: &str| row.attributes.get(name).is_some_and(|held| held == value);
    type Test<'a> = &'a dyn Fn(&Row) -> bool;
    let cases: [(Value, Test, Test); 7] = [
        (json!({}), &|_| true, &|_| true),
        (json!({"bureau": "甲供电局"}), &|row| is_any(&row.bureau, &["甲供电局", "甲局", "丙县局"]), &|_| true),
        (
            json!({"unit": "丁电力工程", "serious": true}),
            &|row| is_any(&row.unit, &["丁电力", "丁电力工程公司"]),
            &|row| has(row, "severity", "A类"),
        ),
        (
            json!({"from": "2025-03", "to": "2026-02-10"}),
            &|row| row.date.is_some_and(|day| (date(2025, 3, 1)..=date(2026, 2, 10)).contains(&day)),
            &|_| true,
        ),
        (json!({"terms": ["带电作业"], "kilovolts": 10}), &|row| is_any(&row.work, &["10kV线路带电接火"]), &|_| true),
        (json!({"terms": ["接地线"]}), &|_| true, &|row| row.text.contains("地线")),
        (
            json!({"attributes": [{"name": "作业主体", "value": "外包单位"}], "behaviour": "应急照明灯不亮"}),
            &|row| has(row, "operating_unit", "外单位"),
            &|row| row.text == "应急灯不亮",
        ),
    ];
    for (scope, inspected, counted) in cases {
        let inspected: Vec<_> = rows.iter().filter(|row| inspected(row)).collect();
        let violations: Vec<_> = inspected.iter().filter(|row| row.violated == Some(true) && counted(row)).collect();
        let found = breakdown(&test.read(), &filter(scope.clone()), "区域 类型", 9).unwrap();
        assert_eq!((found.scope.records, found.scope.violations), (inspected.len(), violations.len()), "{scope}");
        assert_eq!(found.distribution.shares.len(), 3);
        for (value, count, rate) in summary(&found.distribution) {
            let all = inspected.iter().filter(|row| has(row, "区域 类型", value)).count();
            let wanted = violations.iter().filter(|row| has(row, "区域 类型", value)).count();
            assert_eq!((count, rate), (wanted, Some((wanted, all))), "{scope}");
        }
    }
}

#[test]
fn bureaus_rank_by_rate_with_their_counties_and_small_samples_do_not() {
    let test = TestWorkspace::empty();
    let groups = [("甲局", 30, 70), ("丙县供电局", 10, 10), ("乙供电局", 20, 20), ("戊供电局", 9, 1)];
    test.import(groups.into_iter().flat_map(|(bureau, violations, clean)| inspections(bureau, violations, clean, &[])));
    reference(&test, KnowledgeKind::Units, UNITS);
    let bureaus = whole(&test).bureaus;
    assert_eq!(
        summary(&bureaus),
        [("乙供电局", 20, Some((20, 40))), ("甲供电局", 40, Some((40, 120))), ("戊供电局", 9, Some((9, 10)))]
    );
    assert_eq!(bureaus.shares.iter().map(|share| share.rank).collect_vec(), [Some(1), Some(2), None]);
    let within = profile(&test.read(), &filter(json!({"bureau": "甲局"}))).unwrap();
    assert_eq!(summary(&within.bureaus), [("丙县供电局", 10, Some((10, 20))), ("甲供电局", 30, Some((30, 100)))]);
    assert_eq!(within.scope.conditions, ["甲供电局（含丙县供电局）"]);
}

#[test]
fn a_ledger_of_violations_has_shares_and_no_rates_despite_an_odd_clean_row() {
    let test = TestWorkspace::empty();
    test.import(inspections("甲供电局", 60, 1, &[]).into_iter().chain(inspections("乙供电局", 90, 0, &[])));
    let found = whole(&test);
    assert_eq!(found.scope.rate, None);
    assert!(found.bureaus.shares.iter().all(|share| share.rate.is_none() && share.rank.is_none()));
    assert_eq!(found.bureaus.shares[0].share, 0.6);

    // A log of inspections beside it has rates of its own, which the ledger's violations do not inflate.
    test.import(inspections("戊供电局", 10, 30, &[]));
    let found = whole(&test);
    assert_eq!((found.scope.violations, found.scope.rate.unwrap().value), (160, 0.25));
    assert!(found.scope.notes[0].starts_with("150 条违章"));
}

#[test]
fn a_column_that_only_violations_fill_gives_no_rate() {
    let test = TestWorkspace::empty();
    let named = inspections("甲供电局", 40, 0, &[("kind", "x")])
        .into_iter()
        .map(|row| Row { unit: Some("丁电力".into()), ..row });
    test.import(named.chain(inspections("甲供电局", 0, 40, &[])));
    assert_eq!(summary(&whole(&test).factors[0]), [("外单位", 40, None)]);
    assert_eq!(summary(&whole(&test).factors[1]), [("x", 40, None)]);
    assert_eq!(profile(&test.read(), &filter(json!({"unit": "丁电力"}))).unwrap().scope.rate, None);
}

#[test]
fn outside_crews_are_inferred_from_the_unit_or_from_a_column_that_says_so() {
    let test = TestWorkspace::empty();
    let of = |unit: &'static str, violations, clean| {
        inspections("甲供电局", violations, clean, &[])
            .into_iter()
            .map(move |row| Row { unit: Some(unit.into()), ..row })
    };
    test.import(of("丁电力", 30, 20).chain(of("本单位", 4, 46)).chain(of("甲供电局配电班", 6, 44)));
    let rates = || {
        let found = compare_groups(&test.read(), &filter(json!({})), "作业主体", "外包单位", "本单位", None).unwrap();
        [found.first, found.second].map(|side| side.rate.map(|rate| (rate.count, rate.inspections)))
    };
    assert_eq!(rates(), [Some((30, 50)), Some((10, 100))]);
    test.import(["配电运检一班", "国网乙供电公司变电检修中心"].into_iter().flat_map(|own| of(own, 1, 19)));
    test.import(["线路工程有限公司一班", "乙供电公司劳务服务公司"].into_iter().flat_map(|outside| of(outside, 2, 18)));
    assert_eq!(rates(), [Some((34, 90)), Some((12, 140))]);

    let test = TestWorkspace::empty();
    let saying =
        |cell: &'static str| move |row: Row| Row { cells: [("是否外包".into(), cell.into())].into(), ..row };
    test.import(of("丁电力", 3, 0).map(saying("是")).chain(of("戊电力", 2, 0).map(saying("否"))));
    assert_eq!(summary(&whole(&test).factors[0]), [("外单位", 3, None), ("本单位", 2, None)]);
}

#[test]
fn a_mix_of_work_can_reverse_a_comparison_and_the_strata_show_it() {
    let test = TestWorkspace::empty();
    let cells = [
        ("外单位", "基建类", 100, 100),
        ("外单位", "运行类", 2, 38),
        ("本单位", "基建类", 32, 8),
        ("本单位", "运行类", 50, 150),
    ];
    test.import(cells.into_iter().flat_map(|(crew, work, violations, clean)| {
        inspections("甲供电局", violations, clean, &[("operating_unit", crew), ("work_category", work)])
    }));
    let found = compare_groups(&test.read(), &ProfileFilter::default(), "作业主体", "outside", "own", None).unwrap();
    assert!((found.difference.unwrap().value - 20.0 / 240.0).abs() < 1e-12);
    assert_eq!(found.strata.iter().map(|stratum| stratum.verdict).collect_vec(), [ComparisonVerdict::Lower; 2]);
    assert!((found.adjusted.unwrap().value + 0.25).abs() < 1e-12 && found.adjusted.unwrap().high < 0.0);
    assert!(compare(&test.read(), &ProfileFilter::default(), &ProfileFilter::default(), None).is_err());
}

#[test]
fn periods_compare_one_kind_of_violation_over_all_inspections() {
    let test = TestWorkspace::empty();
    let rows =
        [(3, "未挂地线", 30), (3, "", 70), (4, "接地线线夹松动", 5), (4, "未戴安全帽", 45), (4, "", 50), (5, "", 4)];
    test.import(
        rows.into_iter()
            .flat_map(|(month, text, count)| vec![inspection("甲供电局", date(2026, month, 1), text, &[]); count]),
    );
    let since = |day| compare_periods(&test.read(), &filter(json!({"mentions": ["地线"]})), day, None).unwrap();
    let found = since("2026-04-01");
    assert_eq!(
        [found.first.rate, found.second.rate].map(|rate| (rate.unwrap().count, rate.unwrap().inspections)),
        [(5, 104), (30, 100)]
    );
    assert_eq!(
        [found.verdict, since("2026-05").verdict, since("2030").verdict],
        [ComparisonVerdict::Lower, ComparisonVerdict::TooFew, ComparisonVerdict::TooFew]
    );
}

#[test]
fn a_bureau_is_set_beside_the_company() {
    let test = TestWorkspace::empty();
    let rows = [
        ("甲供电局", "未戴安全帽", 10),
        ("甲供电局", "1、未挂地线；2、未戴头盔", 8),
        ("乙供电局", "未戴安全帽", 30),
        ("乙供电局", "未验电", 20),
    ];
    test.import(
        rows.into_iter().flat_map(|(bureau, text, count)| vec![inspection(bureau, date(2026, 1, 1), text, &[]); count]),
    );
    let found = profile(&test.read(), &filter(json!({"bureau": "甲"}))).unwrap();
    let counts = |behaviours: &[BehaviourShare]| {
        behaviours.iter().map(|found| (found.behaviour.label.clone(), found.behaviour.count)).collect_vec()
    };
    assert_eq!(counts(&found.behaviours), [("未戴安全帽".into(), 18), ("未装设接地线".into(), 8)]);
    assert_eq!(found.behaviours[1].behaviour.examples[0].text, "未挂地线");
    let company = found.company.unwrap();
    assert_eq!(counts(&company.behaviours)[..2], [("未戴安全帽".into(), 48), ("未验电".into(), 20)]);
    assert!(company.distinctive_terms.iter().any(|term| term.label == "接地线"));
    // Of 26 mentions, 8 are of the earthing lead, which one of two bureaus names; 头盔 is 安全帽.
    let term = |label| found.key_terms.iter().find(|term| term.label == label).unwrap();
    assert!((term("接地线").weight - 8.0 / 26.0 * (1.5_f64.ln() + 1.0)).abs() < 1e-12);
    assert_eq!(term("安全帽").count, 18);
}

#[test]
fn gaps_join_violations_and_accidents_through_causes() {
    let test = TestWorkspace::empty();
    test.import(inspections("甲供电局", 5, 0, &[]));
    test.import([row(RecordKind::Accident, "一起事故")]);
    let reading = test.read();
    let first_cause = |code| {
        reading.ontology.typical_violations.iter().find(|typical| typical.code == code).unwrap().causes[0].clone()
    };
    let causes = ["V001", "V090"].map(|code| CauseFinding {
        cause: first_cause(code),
        evidence: Vec::new(),
        producer: "test".into(),
        score: 1.0,
        review: Default::default(),
    });
    let accident = reading.text(reading.records(RecordKind::Accident)[0]);
    let set = |history: &mut crate::records::History| {
        history
            .findings
            .values_mut()
            .for_each(|findings| *findings = Findings { causes: causes.to_vec(), ..Findings::default() });
        Ok(())
    };
    test.workspace.commit(&admin(), "test", |edit| edit.update_record(accident, set)).unwrap();
    let gaps = whole(&test).gaps;
    assert_eq!(
        gaps.dangerous
            .iter()
            .map(|found| (found.code.as_str(), found.violations, found.accidents[0].as_str()))
            .collect_vec(),
        [("V001", 5, accident)]
    );
    assert_eq!(gaps.unrecorded.len(), 1);
    assert!(gaps.unrecorded[0].look_for.contains(&"进入有限空间前未通风".to_owned()));
}

#[test]
fn thin_ledgers_give_numbers_and_never_nan() {
    let one_bureau = inspections("甲供电局", 20, 20, &[("specialty", "配电")]);
    for rows in [
        vec![],
        vec![row(RecordKind::Violation, "")],
        inspections("甲供电局", 0, 3, &[("specialty", "配电")]),
        one_bureau,
    ] {
        let test = TestWorkspace::empty();
        test.import(rows.clone());
        let found = whole(&test);
        // NaN is written as null, which no number field reads back.
        assert_eq!(serde_json::from_value::<Profile>(json!(found)).unwrap(), found);
        assert_eq!(found.scope.records, rows.len());
        assert!(
            found
                .contributions
                .factors
                .iter()
                .all(|factor| factor.information == 0.0 && factor.normalised == 0.0 && !factor.clear)
        );
        assert!(found.bureaus.shares.iter().all(|share| share.rank.is_none()));
        assert!(tailboard_ingest::export::to_xlsx(&found.sheets(Default::default())).is_ok());
    }
}

#[test]
fn a_filter_that_names_nothing_known_is_refused() {
    let reading = varied().0.read();
    for (scope, message) in [
        (json!({"bureau": "庚局"}), "the records name 丙县供电局, 乙供电局, 甲供电局"),
        (json!({"bureau": "供电局"}), "could be"),
        (json!({"from": "2026-02-30"}), "is not a date"),
        (json!({"from": "2026", "to": "2025"}), "before it begins"),
        (json!({"terms": ["未接地"]}), "not a term"),
        (json!({"attributes": [{"name": "colour"}]}), "no field"),
        (json!({"attributes": [{"name": "区域 类型", "value": "海岛"}]}), "they have a/b"),
    ] {
        let error = profile(&reading, &filter(scope)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
