//! The saved questions about records, asked by name, in words, and with more than their parameters can say.

use std::fs;

use serde_json::{Value, json};
use tailboard_text::Silent;

use super::CASES;
use crate::Reading;
use crate::ask::sample::{TODAY, demo};
use crate::ask::{Asking, Reply, ask};
use crate::query::Questions;
use crate::testing::TestWorkspace;

fn reply(reading: &Reading, asking: Asking) -> Reply {
    ask(reading, &Asking { today: Some(TODAY), ..asking }, &Silent).unwrap()
}

fn by_name(reading: &Reading, name: &str, parameters: &Value) -> Reply {
    let parameters = parameters.as_object().unwrap().clone();
    reply(reading, Asking { question: Some(name.into()), parameters, ..Asking::default() })
}

fn after(reading: &Reading, earlier: Option<&Value>, text: &str) -> Reply {
    reply(reading, Asking::new(text).with_inquiry(earlier.cloned()).unwrap())
}

#[test]
fn a_case_is_one_inquiry_however_it_is_asked() {
    let test = demo(10);
    let (reading, questions) = (test.read(), Questions::load(&test.workspace).unwrap());
    for (_, name, _) in CASES {
        for text in &questions.get(name).unwrap().phrasings.zh {
            let in_words = after(&reading, None, text);
            assert_eq!(in_words.question.as_deref(), Some(name), "{text}");
            assert_eq!(by_name(&reading, name, &in_words.parameters).rows, in_words.rows, "{text}");
            assert_eq!(after(&reading, in_words.inquiry.as_ref(), "").rows, in_words.rows, "{text}");
        }
    }

    // No parameter names a specialty, so the question is no longer the saved one.
    let commonest = after(&reading, None, "去年配电专业最常见的违章是什么");
    assert_eq!(commonest.question.as_deref(), Some("composed"));
    let counted = after(&reading, None, "去年配电专业有多少条违章").rows[0]["value"].clone();
    assert!(commonest.answer.as_ref().unwrap().contains(&format!("{counted} 条违章中")), "{commonest:?}");
    let first = &commonest.chart[0];
    assert_eq!(after(&reading, Some(&first.records), "").rows.len() as f64, first.value);

    for (first, follow_up, whole) in [
        ("去年最常见的违章是什么", "那青岚局呢", "青岚局去年最常见的违章是什么"),
        ("去年外包队伍的违章比本单位多吗", "那2025年呢", "2025年外包队伍的违章比本单位多吗"),
        ("触电事故最常见的原因是什么", "高处坠落呢", "高处坠落事故最常见的原因是什么"),
        ("下周哪些作业是二级及以上风险", "那三级及以上呢", "下周哪些作业是三级及以上风险"),
    ] {
        let (first, whole) = (after(&reading, None, first), after(&reading, None, whole));
        assert!(!whole.rows.is_empty() && whole.rows != first.rows, "{whole:?}");
        let followed = after(&reading, first.inquiry.as_ref(), follow_up);
        assert_eq!(followed.rows, whole.rows, "{follow_up}: {:?}", followed.reading);
    }
}

#[test]
fn an_owners_patterns_still_reach_a_case() {
    let test = demo(20);
    let path = test.workspace.folder().join("queries/commonest-causes.toml");
    assert!(after(&test.read(), None, "月度看板").question.is_none());
    let wording = "\n[wording]\npatterns = [\"board\"]\nallows = \"$period\"\n";
    fs::write(&path, fs::read_to_string(&path).unwrap() + wording).unwrap();
    let path = test.workspace.folder().join("queries/words/concepts.toml");
    fs::write(&path, fs::read_to_string(&path).unwrap() + "\nboard = '月度看板'\n").unwrap();
    let (reading, name) = (test.read(), "commonest-causes");
    let found = after(&reading, None, "月度看板");
    assert_eq!(found.question.as_deref(), Some(name));
    assert_eq!(found.rows, by_name(&reading, name, &json!({})).rows);
}

#[test]
fn bureaus_without_inspections_are_counted_and_not_ranked() {
    let test = TestWorkspace::with_ledger();
    let queries = test.workspace.folder().join("queries");
    fs::create_dir_all(&queries).unwrap();
    fs::write(queries.join("bureau-rates.toml"), include_str!("../../../../queries/bureau-rates.toml")).unwrap();
    let found = by_name(&test.read(), "bureau-rates", &json!({}));
    let rows: Vec<_> =
        found.rows.iter().map(|row| json!([row["rank"], row["bureau"], row["count"], row["rate"]])).collect();
    assert_eq!(
        json!(rows),
        json!([[null, "松风供电局", 6, null], [null, "竹溪供电局", 3, null], [null, "梅岭供电局", 1, null]])
    );
    assert!(found.declined.is_none() && found.answer.unwrap().contains("检查总数"));
}
