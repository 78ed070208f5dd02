use serde_json::json;

use super::*;
use crate::query::{QueryLanguage, Request, run, to_json};
use crate::undo::undo;

/// Violations only: in March, 甲 has 20 and its county 10, and 乙 has 30, of which a contractor's are 10. In April 甲 has 5.
fn ledger() -> TestWorkspace {
    let test = TestWorkspace::empty();
    let mut rows = [("甲供电局", 20), ("丙县供电局", 10), ("乙供电局", 30)]
        .into_iter()
        .flat_map(|(bureau, count)| inspections(bureau, count, 0, &[("operating_unit", "本单位")]))
        .collect_vec();
    for row in &mut rows[50..] {
        (row.unit, row.attributes) = (Some("丁电力".into()), [("operating_unit".into(), "外单位".into())].into());
    }
    test.import(rows.into_iter().chain(vec![inspection("甲供电局", date(2026, 4, 2), "未验电", &[]); 5]));
    reference(&test, KnowledgeKind::Units, UNITS);
    test
}

fn rate(test: &TestWorkspace, scope: serde_json::Value) -> Option<(usize, usize)> {
    records(&test.read(), &filter(scope), false, 0, 0).unwrap().scope.rate.map(|rate| (rate.count, rate.inspections))
}

#[test]
fn totals_rate_only_the_violations_that_they_cover() {
    let test = ledger();
    let report = reference(
        &test,
        KnowledgeKind::Totals,
        "单位,月份,检查次数\n甲局,2026年3月,300\n乙供电局,2026-03,\"1,000\"\n丁电力,2026-03,50\n乙供电局,2026-04,-1\n乙供电局,2026-05,900\n",
    );
    assert_eq!((report.added, report.rejected.iter().map(|row| row.row).collect_vec()), (4, vec![5]));
    // The city's total takes in its county; April has none and May no ledger; the contractor's inspections are among the bureaus'.
    assert_eq!(summary(&whole(&test).bureaus), [("甲供电局", 35, Some((30, 300))), ("乙供电局", 30, Some((30, 1000)))]);
    assert_eq!(rate(&test, json!({})), Some((60, 1300)));
    assert_eq!(rate(&test, json!({"unit": "丁电力"})), Some((10, 50)));
    for scope in [
        json!({"bureau": "丙县局"}),
        json!({"from": "2026-03-05"}),
        json!({"attributes": [{"name": "operating_unit", "value": "own"}]}),
    ] {
        assert_eq!(rate(&test, scope), None);
    }
    let within = breakdown(&test.read(), &filter(json!({"bureau": "甲局"})), "bureau", 9).unwrap();
    assert_eq!(summary(&within.distribution), [("丙县供电局", 10, None), ("甲供电局", 25, None)]);
}

#[test]
fn later_totals_replace_earlier_ones_until_they_are_undone() {
    let test = ledger();
    let totals = |count| {
        reference(&test, KnowledgeKind::Totals, &format!("供电局,年份,月份,检查次数\n乙供电局,2026,3月,{count}\n"))
    };
    let first = totals(100);
    assert_eq!((totals(100).id, totals(100).unchanged), (first.id, 1));
    assert_eq!(totals(20).overwritten[0].changes, ["inspections: 100 → 20"]);
    assert_eq!(rate(&test, json!({})), None, "more violations than inspections");
    let again = totals(100);
    assert_eq!(rate(&test, json!({})), Some((30, 100)));
    undo(&test.workspace, &admin(), again.id.unwrap()).unwrap();
    assert!(whole(&test).scope.notes[0].contains("20 次"));
}

#[test]
fn totals_may_have_a_column_for_each_month_and_a_factor() {
    let test = ledger();
    reference(
        &test,
        KnowledgeKind::Totals,
        "供电局,单位性质,2026年3月,2026年4月\n乙供电局,本单位,200,10\n乙供电局,外包单位,40,\n",
    );
    let found =
        compare_groups(&test.read(), &ProfileFilter::default(), "operating_unit", "外单位", "本单位", None).unwrap();
    assert_eq!(
        [found.first.rate, found.second.rate].map(|rate| (rate.unwrap().count, rate.unwrap().inspections)),
        [(10, 40), (20, 210)]
    );
    assert_eq!(whole(&test).contributions.target, Some(ContributionTarget::Violated));
}

#[test]
fn a_list_of_units_cannot_loop_or_share_an_alias() {
    let report = reference(
        &TestWorkspace::empty(),
        KnowledgeKind::Units,
        "单位,别名,上级单位\n甲,一局,乙\n乙,,一局\n丙,一局,\n甲,A局,\n甲,,丙\n",
    );
    assert_eq!((report.added, report.rejected.iter().map(|row| row.row).collect_vec()), (1, vec![3, 4, 6]));
}

#[test]
fn violators_are_counted_in_the_window_with_small_cells_hidden() {
    let test = TestWorkspace::empty();
    let identities = Identities::new(&test.read()).unwrap();
    let by = |worker: usize, day| Row {
        workers: vec![identities.pseudonym(&format!("g{worker}"))],
        ..inspection("甲供电局", day, "未验电", &[])
    };
    // Workers 0 to 14 have three violations in the window; the third of 15 to 20 is a day too early.
    let first = |worker| if worker < 15 { date(2025, 7, 1) } else { date(2025, 6, 30) };
    test.import(
        (0..21).flat_map(|worker| [first(worker), date(2026, 1, 1), date(2026, 6, 30)].map(|day| by(worker, day))),
    );
    let born = |worker| match worker {
        0..6 => 1996,
        6..13 => 1997,
        _ => 1976,
    };
    let staff = (0..14).map(|worker| format!("张三,Ｇ{worker},{},工作许可人\n", born(worker)));
    let report = reference(
        &test,
        KnowledgeKind::Roster,
        &format!("姓名,工号,出生年份,资质\n{}李四,G99,2999,无\n", String::from_iter(staff)),
    );
    assert_eq!((report.added, &report.rejected[0].cells[..2]), (14, &["**".to_owned(), "***".to_owned()][..]));

    let found = whole(&test).violators.unwrap();
    assert_eq!(
        (found.from.as_str(), found.habitual.people, found.occasional.people),
        ("2025-07-01", Some(15), Some(6))
    );
    let people = |cells: &[PeopleCount]| cells.iter().map(|cell| cell.people).collect_vec();
    assert_eq!(people(&found.habitual.by_age), [Some(7), Some(6), None, None, None]);
    assert_eq!(people(&found.occasional.by_age), [0, 0, 0, 0, 6].map(Some));

    let ask = Request::new(
        QueryLanguage::Sparql,
        "ASK { { ?s tb:birthYear ?y } UNION { GRAPH ?g { ?s tb:birthYear ?y } } OPTIONAL { ?p profile:key ?s } }",
    );
    let sees = |actor| to_json(&run(&test.workspace.read(&actor).unwrap(), &ask).unwrap())["boolean"].clone();
    assert_eq!([sees(admin()), sees(crate::testing::reader())], [true, false]);
}

#[test]
fn a_reader_cannot_subtract_two_tables_of_violators() {
    let (test, _) = varied();
    let editor = test.workspace.read(&crate::Actor::new("editor", crate::Role::Editor)).unwrap();
    for narrower in [json!({ "to": "2026-11-30" }), json!({ "bureau": "甲局" }), json!({ "mentions": ["安全帽"] })]
    {
        assert!(profile(&editor, &filter(narrower.clone())).unwrap().violators.is_some());
        assert_eq!(profile(&test.read(), &filter(narrower)).unwrap().violators, None);
    }
    assert!(whole(&test).violators.is_some());
    let tables = Request::new(QueryLanguage::Sparql, "SELECT ?aspect { ?aspect profile:key 'violators' }");
    let count = |reading| to_json(&run(reading, &tables).unwrap())["results"]["bindings"].as_array().unwrap().len();
    assert!(count(&editor) > 1);
    assert_eq!(count(&test.read()), 1);
}

#[test]
fn a_rates_count_opens_onto_as_many_records() {
    let test = TestWorkspace::empty();
    let days = [("甲供电局", 3, 5), ("甲供电局", 4, 4), ("乙供电局", 3, 2)];
    test.import(days.into_iter().flat_map(|(bureau, month, count)| {
        (1..=count).map(move |day| inspection(bureau, date(2026, month, day), "未验电", &[]))
    }));
    reference(&test, KnowledgeKind::Totals, "供电局,月份,检查次数\n甲供电局,2026-03,50\n");
    let found = whole(&test);
    let (bureau, month) = (found.bureaus.shares.iter().find(|it| it.rate.is_some()).unwrap(), &found.trend.months[0]);
    for (own, count, rate, all) in
        [(&bureau.filter, bureau.count, bureau.rate, 9), (&month.filter, month.count, month.rate, 7)]
    {
        let opened = records(&test.read(), &ProfileFilter { rated: true, ..own.clone() }, false, 0, 99).unwrap();
        assert_eq!((count, rate.unwrap().count, opened.records.len()), (all, 5, 5));
    }
}

#[test]
fn a_few_violations_beside_a_log_are_rated_only_as_a_part_of_it() {
    let test = TestWorkspace::empty();
    test.import(inspections("甲供电局", 10, 40, &[]));
    let few = |month| (1..=8).map(move |day| inspection("甲供电局", date(2026, month, day), "未验电", &[]));
    test.import(few(7));
    let found = whole(&test);
    assert_eq!((found.trend.months[1].count, found.trend.months[1].rate), (8, None));
    assert_eq!(rate(&test, json!({})), Some((10, 50)));
    test.import(few(3).map(|row| Row { unit: Some("丁电力".into()), ..row }));
    assert_eq!(rate(&test, json!({})), Some((10, 50)));
    test.import(few(3));
    assert_eq!(rate(&test, json!({})), Some((18, 58)));
}
