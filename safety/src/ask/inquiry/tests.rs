//! Random inquiries, answered by SPARQL and by a plain scan of the rows.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::date;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::records::{RecordKind, Row};
use crate::testing::{TestWorkspace, row};

/// Each column with its cells; one in them is empty. The odd ones would break a query that did not escape them.
const CATEGORIES: [(&str, &[&str]); 4] = [
    ("bureau", &["甲局", "乙局", "丙局", ""]),
    ("specialty", &["配网", "配电", "输电", ""]),
    ("班组 (本部)", &["一班", "say \"no\" }", "a\\b", ""]),
    ("record", &["红", "绿"]),
];
const AMOUNTS: [(&str, &[&str]); 2] =
    [("扣分", &["1", "2", "6", "12", ""]), ("罚款", &["0元", "50.5元", "1,200元", "300元", "-20元", "待定", ""])];
const TEXTS: [&str; 4] = ["未戴安全帽", "CT回路未短接，未戴安全帽", "梯子无人扶", "ct端子松动"];
/// Terms of the vocabulary, each with the word by which those texts mention it.
const TERMS: [(&str, &str); 2] = [("安全帽", "安全帽"), ("梯子", "梯子")];

type Cells = BTreeMap<&'static str, String>;

fn day(random: &mut ChaCha8Rng) -> Date {
    date(2025, 11, 1) + random.random_range(0..150).days()
}

fn ledger(random: &mut ChaCha8Rng) -> Vec<Cells> {
    let one = |_| {
        let listed =
            CATEGORIES.iter().chain(&AMOUNTS).map(|&(name, cells)| (name, cells.choose(random).unwrap().to_string()));
        let mut cells: Cells = listed.collect();
        cells.insert("text", TEXTS.choose(random).unwrap().to_string());
        for name in ["date", "期限", "完成日期"] {
            cells.insert(name, if random.random_bool(0.9) { day(random).to_string() } else { String::new() });
        }
        cells.retain(|_, cell| !cell.is_empty());
        cells.extend(cells.get("date").map(|day| ("month", day[..7].to_owned())));
        cells
    };
    (0..150).map(one).collect()
}

fn stored(cells: &Cells) -> Row {
    let kept = cells.iter().filter(|(name, _)| !["bureau", "specialty", "text", "date", "month"].contains(name));
    let spelt = cells.get("specialty").filter(|cell| *cell == "配网");
    Row {
        bureau: cells.get("bureau").cloned(),
        date: cells.get("date").map(|day| day.parse().unwrap()),
        attributes: cells.get("specialty").map(|it| ("specialty".into(), it.replace('网', "电"))).into_iter().collect(),
        spellings: spelt.map(|cell| ("specialty".into(), cell.clone())).into_iter().collect(),
        cells: kept.map(|(name, cell)| (name.to_string(), cell.clone())).collect(),
        ..row(RecordKind::Violation, &cells["text"])
    }
}

fn filter(random: &mut ChaCha8Rng) -> Filter {
    let (kind, pick) = (random.random_range(0..7), random.random_range(0..4));
    let column =
        [CATEGORIES[pick].0, AMOUNTS[pick % 2].0, ["date", "期限"][pick % 2], "text", "完成日期", "text", "扣分"][kind];
    let tests = random.random_range(1..3);
    let mut test = |_| match kind {
        0 => Test::Values(
            CATEGORIES[pick]
                .1
                .choose_multiple(random, 2)
                .filter(|it| !it.is_empty())
                .map(|it| it.to_string())
                .collect(),
        ),
        1 => {
            let bounds = [Bounds::Exactly, Bounds::AtLeast, Bounds::AtMost, Bounds::Over, Bounds::Under];
            Test::Number(bounds.choose(random).unwrap()(*[0.0, 2.0, 6.0, 50.5, 300.0].choose(random).unwrap()))
        }
        2 => Test::Period { from: random.random_bool(0.7).then(|| day(random)), to: day(random) },
        3 => Test::Words(["安全帽", "Ct", "梯", "\""].choose_multiple(random, 2).map(|it| it.to_string()).collect()),
        4 => Test::LaterThan("期限".into()),
        5 => Test::About(TERMS.choose(random).unwrap().0.into()),
        _ => Test::Filled,
    };
    Filter { column: column.into(), any_of: (0..tests).map(&mut test).collect(), negated: random.random_bool(0.25) }
}

fn inquiry(random: &mut ChaCha8Rng) -> Inquiry {
    let amount = AMOUNTS.choose(random).unwrap().0.to_owned();
    let measures = [Measure::Sum, Measure::Mean, Measure::Largest, Measure::Smallest].map(|of| of(amount.clone()));
    let others = [Measure::Count, Measure::Count, Measure::Distinct(CATEGORIES.choose(random).unwrap().0.into())];
    let groups = [None, None, Some("month"), Some("bureau"), Some("specialty"), Some("班组 (本部)"), Some("record")];
    Inquiry {
        measure: [&measures[..], &others].concat().choose(random).unwrap().clone(),
        filters: (0..random.random_range(0..3)).map(|_| filter(random)).collect(),
        part: (0..random.random_range(0..4) / 2).map(|_| filter(random)).collect(),
        group_by: groups.choose(random).unwrap().map(str::to_owned),
        ranking: random.random_bool(0.3).then(|| Ranking { lowest_first: random.random_bool(0.5), places: None }),
        ..Inquiry::default()
    }
}

fn number(cell: &str) -> Option<f64> {
    cell.replace([',', '元'], "").parse().ok()
}

fn passes(cells: &Cells, filter: &Filter) -> bool {
    let holds = |cell: &String, test: &Test| match test {
        Test::Values(names) => names.contains(cell),
        Test::Words(words) => words.iter().any(|word| cell.to_lowercase().contains(&word.to_lowercase())),
        Test::Period { from, to } => from.is_none_or(|from| from.to_string() <= *cell) && *cell <= to.to_string(),
        Test::Number(bounds) => number(cell).is_some_and(|number| bounds.hold(number)),
        Test::LaterThan(other) => cells.get(other.as_str()).is_some_and(|other| cell > other),
        Test::Filled => true,
        Test::About(term) => TERMS.iter().any(|(name, word)| name == term && cell.contains(word)),
    };
    cells.get(filter.column.as_str()).is_some_and(|cell| filter.any_of.iter().any(|test| holds(cell, test)))
        != filter.negated
}

/// The measure of the rows that pass, to two decimals, and their number.
fn scan<'f>(
    rows: &[Cells],
    measure: &Measure,
    filters: impl Iterator<Item = &'f Filter> + Clone,
) -> (Option<i64>, usize) {
    let rows = rows.iter().filter(|cells| filters.clone().all(|filter| passes(cells, filter))).collect_vec();
    let cells = rows.iter().filter_map(|cells| cells.get(measure.column()?)).collect_vec();
    let numbers = cells.iter().filter_map(|cell| number(cell)).collect_vec();
    let value = match measure {
        Measure::Sum(_) => Some(numbers.iter().sum()),
        Measure::Mean(_) => (!numbers.is_empty()).then(|| numbers.iter().sum::<f64>() / numbers.len() as f64),
        Measure::Largest(_) => numbers.into_iter().reduce(f64::max),
        Measure::Smallest(_) => numbers.into_iter().reduce(f64::min),
        Measure::Distinct(_) => Some(cells.iter().unique().count() as f64),
        _ => Some(rows.len() as f64),
    };
    (hundredths(value), rows.len())
}

fn hundredths(value: Option<f64>) -> Option<i64> {
    value.map(|value| (value * 100.0).round() as i64)
}

#[test]
fn random_inquiries_agree_with_a_plain_scan() {
    let random = &mut ChaCha8Rng::seed_from_u64(19);
    let (rows, test) = (ledger(random), TestWorkspace::empty());
    let clean = Row { violated: Some(false), ..stored(&rows[0]) };
    test.import(rows.iter().map(stored).chain([clean, Row { kind: RecordKind::Job, ..stored(&rows[1]) }]));
    let table = Table::of_violations(&test.read()).unwrap();
    let mut lines_checked = 0;
    for _ in 0..300 {
        let inquiry = inquiry(random);
        let figures = table.figures(&inquiry).unwrap();
        let context = format!("{inquiry:?}\n{}", figures.query);
        let (measure, all) = (&inquiry.measure, inquiry.filters.iter().chain(&inquiry.part));
        assert_eq!(
            (hundredths(figures.total.value), figures.total.records),
            scan(&rows, measure, all.clone()),
            "{context}"
        );
        let whole = scan(&rows, measure, inquiry.filters.iter()).0.filter(|_| !inquiry.part.is_empty());
        assert_eq!(hundredths(figures.total.whole), whole, "{context}");
        for Line { name, figure, filters, .. } in &figures.lines {
            let expected = scan(&rows, measure, all.clone().chain(filters));
            assert_eq!((hundredths(figure.value), figure.records), expected, "{name} of {context}");
            lines_checked += 1;
        }
        if inquiry.group_by.is_some() && inquiry.sides().is_empty() {
            let grouped: usize = figures.lines.iter().map(|line| line.figure.records).sum();
            assert_eq!(grouped, figures.total.records, "a group is missing from {context}");
        }
        if let Some(Ranking { lowest_first, .. }) = inquiry.ranking {
            let scores = figures.lines.iter().filter(|line| line.is_ranked()).map(|line| line.figure.score());
            assert!(scores.is_sorted_by(|a, b| if lowest_first { a <= b } else { a >= b }), "{context}");
        }
        let (_, listed) = table.list(&inquiry.records().filters, &[], false, 1000).unwrap();
        assert_eq!(listed.len(), figures.total.records, "{context}");
        let (_, first) = table.list(&inquiry.records().filters, &[], false, 3).unwrap();
        assert_eq!(first, listed[..listed.len().min(3)], "{context}");
        assert_eq!(serde_json::from_value::<Inquiry>(serde_json::json!(inquiry)).unwrap(), inquiry);
    }
    assert!(lines_checked > 500, "{lines_checked}");
}

#[test]
fn an_unknown_column_or_value_is_an_error_and_never_a_zero() {
    let test = TestWorkspace::empty();
    test.import(ledger(&mut ChaCha8Rng::seed_from_u64(1)).iter().map(stored));
    let table = Table::of_violations(&test.read()).unwrap();
    for (inquiry, word) in [
        (serde_json::json!({ "group_by": "天气" }), "天气"),
        (serde_json::json!({ "measure": { "sum": "bureau" } }), "bureau"),
        (serde_json::json!({ "filters": [{ "column": "bureau", "any_of": [{ "values": ["丁局"] }] }] }), "丁局"),
    ] {
        let error = table.figures(&serde_json::from_value(inquiry).unwrap()).unwrap_err();
        assert!(error.to_string().contains(word), "{error}");
    }
}
