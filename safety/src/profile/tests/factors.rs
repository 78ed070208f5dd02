use super::*;

/// A ledger in which `planted` moves the target a little, and `random` has 120 values that do not.
fn generated(seed: u64, with_clean: bool) -> Contributions {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let rows = (0..1200).map(|_| {
        let planted = random.random_bool(0.5);
        let hit = random.random_bool(if planted { 0.6 } else { 0.35 });
        let [many, few] = [120, 3].map(|values| random.random_range(0..values).to_string());
        let severity = if hit { "A类" } else { "C类" };
        let attributes = [
            ("planted", ["a", "b"][usize::from(planted)]),
            ("random", &many),
            ("few", &few),
            ("constant", "x"),
            ("severity", severity),
        ];
        Row { violated: Some(hit || !with_clean), ..inspection("甲供电局", date(2026, 1, 1), "", &attributes) }
    });
    let test = TestWorkspace::empty();
    test.import(rows);
    whole(&test).contributions
}

#[test]
fn a_planted_factor_ranks_first_and_a_many_valued_one_only_by_the_papers_value() {
    for (seed, with_clean, target) in
        [(1, true, ContributionTarget::Violated), (2, false, ContributionTarget::Severity)]
    {
        let found = generated(seed, with_clean);
        assert_eq!((found.target, found.records), (Some(target), 1200));
        let factor = |name| found.factors.iter().find(|factor| factor.name == name).unwrap();
        assert!(found.factors[0] == *factor("planted") && factor("planted").clear);
        assert!(factor("random").normalised > factor("planted").normalised && !factor("random").clear);
        assert_eq!(factor("constant").information, 0.0);
        assert!((found.factors.iter().map(|factor| factor.normalised).sum::<f64>() - 1.0).abs() < 1e-12);
    }
}

#[test]
fn a_rise_is_flagged_but_more_inspections_and_a_part_month_are_none() {
    let flagged = |months: &[(i8, i8, usize, usize)]| {
        let test = TestWorkspace::empty();
        let dated = |&(month, day, violations, clean)| {
            inspections("甲供电局", violations, clean, &[])
                .into_iter()
                .map(move |row| Row { date: Some(date(2026, month, day)), ..row })
        };
        test.import(months.iter().flat_map(dated));
        whole(&test).trend.months.into_iter().filter(|month| month.rise).map(|month| month.month).collect_vec()
    };
    let quiet = [(1, 1, 10, 40), (2, 1, 11, 39), (3, 1, 9, 41)];
    assert_eq!(flagged(&[&quiet[..], &[(4, 1, 30, 20)]].concat()), ["2026-04"]);
    assert!(flagged(&[&quiet[..], &[(4, 1, 40, 160)]].concat()).is_empty());
    assert!(flagged(&[(1, 30, 4, 0), (2, 1, 56, 0), (5, 1, 60, 0), (6, 1, 66, 0)]).is_empty());
}
