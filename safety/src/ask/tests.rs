//! The shipped questions and words, on the demo.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;
use tailboard_text::{Folded, Silent, voltages};

use super::inquiry::Measure;
use super::sample::{TODAY, demo, root};
use super::*;
use crate::testing::admin;

/// In the order in which the evaluation files number them.
const NUMBERED: [&str; 25] = [
    "briefing",
    "risk-level",
    "why-this-level",
    "level-by-mode",
    "deciding-task",
    "enough-to-grade",
    "precedents",
    "severe-planned-jobs",
    "declared-too-mild",
    "commonest-violations",
    "accidents-on-work",
    "serious-violations",
    "involved-equipment",
    "overruled-grades",
    "accident-causes",
    "cause-evidence",
    "commonest-causes",
    "causes-together",
    "bureau-rates",
    "outside-crews",
    "violation-factors",
    "bureau-against-company",
    "campaign-effect",
    "habitual-violators",
    "under-grading",
];

/// What the evaluation files and our parameters have in common. Words are compared by what the ontology reads in them.
fn meaning(reading: &Reading, name: &str, parameters: &Value) -> BTreeSet<String> {
    let mut meaning = BTreeSet::new();
    for (key, value) in parameters.as_object().unwrap() {
        let values = value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
        for text in
            values.iter().map(|value| value.as_str().map_or_else(|| value.as_f64().unwrap().to_string(), str::to_owned))
        {
            match key.as_str() {
                "job" | "terms" => {
                    let (vocabulary, folded) = (&reading.ontology.vocabulary, Folded::new(&text));
                    let found = || vocabulary.find(&folded).into_iter().map(|(_, term)| term).collect();
                    let terms: Vec<_> = vocabulary.get(&text).map_or_else(found, |term| vec![term]);
                    // What is done to a device does not change what it is linked to.
                    let counts = |kind| name != "involved-equipment" || kind == tailboard_ontology::Kind::Equipment;
                    meaning.extend(
                        terms
                            .iter()
                            .filter(|term| !term.general && counts(term.kind))
                            .map(|term| term.label.zh.clone()),
                    );
                    meaning.extend(
                        voltages(&folded)
                            .iter()
                            .filter_map(|found| Some(format!("kilovolts={}", found.range.exact()?.kilovolts()))),
                    );
                }
                "unit" | "cause" => {
                    let question = if key == "unit" { "commonest-violations" } else { "cause-evidence" };
                    let questions = Questions::load(&reading.workspace).unwrap();
                    let (tokeniser, words) = (Tokeniser::new(reading, TODAY).unwrap(), format!("“{text}”"));
                    let fit =
                        Asked::new(reading, &tokeniser, &words, TODAY).fit(questions.get(question).unwrap()).unwrap();
                    let is_iri = text.starts_with("https:");
                    meaning.insert(format!(
                        "{key}={}",
                        fit.values.get(key).and_then(Value::as_str).filter(|_| !is_iri).unwrap_or(&text)
                    ));
                }
                _ => meaning.extend([format!("{key}={text}")]),
            }
        }
    }
    meaning
}

/// What the evaluation files call a question for a figure that is none of the saved ones.
const COMPOSED: &str = "composed";

/// The saved question that an inquiry is a case of, with its parameters. A count is as good as the list.
fn as_saved(Composed { table, inquiry, .. }: &Composed, questions: &Questions) -> Option<(String, Value)> {
    let is_count = inquiry.measure == Measure::Count;
    let inquiry =
        Inquiry { measure: if is_count { Measure::List } else { inquiry.measure.clone() }, ..inquiry.clone() };
    let case = Case::of(table, &inquiry)?;
    Some((case.name().into(), case.parameters(table, &inquiry, case.question(questions)?)?.into()))
}

/// The question that a text is read as, with its parameters, or the reply that declines it.
fn read_as(reading: &Reading, questions: &Questions, text: &str) -> Result<(String, Value), Box<Reply>> {
    match read(reading, questions, &Asking::new(text), TODAY, &Silent).unwrap() {
        Read::Saved(fit) => Ok((fit.question.name.clone(), fit.values.into())),
        Read::Composed(composed) if let Some(saved) = as_saved(&composed, questions) => Ok(saved),
        Read::Composed(composed) => {
            let reply = answers::composed::reply(&composed.table, &composed.inquiry, &Silent);
            match reply.unwrap_or_else(|error| Reply::declining(error.to_string())) {
                reply if reply.question.is_none() => Err(Box::new(reply)),
                reply => Ok((COMPOSED.into(), json!([reply.title, reply.answer]))),
            }
        }
        Read::Searched(reply) => Ok((reply.question.unwrap(), reply.parameters)),
        Read::Declined(reply) => Err(reply),
    }
}

#[derive(Debug, Default)]
struct Score {
    right: usize,
    declined: usize,
    other_question: usize,
    other_parameters: usize,
    unsupported_declined: usize,
    unsupported_answered: usize,
    /// Of the questions for a figure, those that were composed.
    figures_composed: usize,
    figures_declined: usize,
}

/// Of every `step`th row, with the lines that say what went wrong.
fn score(reading: &Reading, file: &str, step: usize) -> (Score, Vec<String>) {
    let (questions, mut score, mut misses) =
        (Questions::load(&reading.workspace).unwrap(), Score::default(), Vec::new());
    let is_declined = |text: &str| {
        let asking = Asking { today: Some(TODAY), ..Asking::new(text) };
        !ask(reading, &asking, &Silent).is_ok_and(|reply| reply.declined.is_none())
    };
    for line in fs::read_to_string(root().join(file)).unwrap().lines().step_by(step) {
        let row: Value = serde_json::from_str(line).unwrap();
        let (text, wanted) =
            (row["text"].as_str().unwrap(), row["question"].as_u64().map(|number| NUMBERED[number as usize - 1]));
        let found = read_as(reading, &questions, text);
        let (count, miss) = match (wanted, found) {
            (None, Ok(_)) if row["question"] == COMPOSED => (&mut score.figures_composed, None),
            (None, Err(_)) if row["question"] == COMPOSED => (&mut score.figures_declined, None),
            (None, Err(_)) => (&mut score.unsupported_declined, None),
            // A prediction may be read as a question about a period that the records do not reach.
            (None, Ok(_)) if is_declined(text) => (&mut score.unsupported_declined, None),
            (None, Ok(found)) => (&mut score.unsupported_answered, Some(format!("{found:?}"))),
            (Some(_), Err(reply)) => (&mut score.declined, reply.declined),
            (Some(wanted), Ok((name, values))) if name != wanted => {
                (&mut score.other_question, Some(format!("answered as {name} {values}")))
            }
            (Some(name), Ok((_, values))) => {
                match [&values, &row["parameters"]].map(|side| meaning(reading, name, side)) {
                    [ours, theirs] if ours == theirs => (&mut score.right, None),
                    [ours, theirs] => (&mut score.other_parameters, Some(format!("{ours:?} for {theirs:?}"))),
                }
            }
        };
        *count += 1;
        misses.extend(miss.map(|miss| format!("{text} [{}]: {miss}", wanted.unwrap_or("unsupported"))));
    }
    (score, misses)
}

#[test]
fn every_saved_question_is_reached_by_its_phrasings_and_answered_on_the_demo() {
    let test = demo(5);
    let (reading, questions) = (test.read(), Questions::load(&test.workspace).unwrap());
    assert_eq!(questions.problems().collect_vec(), [""; 0]);
    let (score, misses) = score(&reading, "data/evaluation/questions-dev.jsonl", 5);
    let code = "3.1 高处作业人员应正确使用安全带，安全带应高挂低用。\n3.2 进入电缆井前应先通风，再检测气体。\n";
    let code = [tailboard_ingest::Source::new("规程.txt", code.into()).unwrap()];
    let kind = crate::import::KnowledgeKind::Regulations;
    crate::import::import_knowledge(&test.workspace, &admin(), kind, &code, &Default::default()).unwrap();
    let reading = test.read();
    let mut faults = Vec::new();
    for question in questions.iter() {
        for text in question.phrasings.zh.iter().chain(&question.phrasings.en) {
            let found = read_as(&reading, &questions, text).map(|(name, _)| name);
            if found.as_ref().ok() != Some(&question.name) {
                faults.push(format!("{text}: {:?}", found.map_err(|reply| reply.declined)));
            }
        }
        let asking = if NUMBERED.contains(&question.name.as_str()) {
            // "This ticket" is the example's job. The demo's overruling is of the week before it was made.
            let parameters = question.examples().into_iter().filter(|(name, _)| name == "job").collect();
            let today = (question.name != "overruled-grades").then_some(TODAY);
            Asking { parameters, today, ..Asking::new(&question.phrasings.zh[0]) }
        } else {
            Asking { question: Some(question.name.clone()), parameters: question.examples(), ..Asking::default() }
        };
        match ask(&reading, &asking, &Silent) {
            Ok(reply) if !reply.rows.is_empty() => {}
            other => faults.push(format!("{}: {other:?}", question.name)),
        }
    }
    // A few rewordings may be declined, and none may be misread.
    let is_sound = misses.len() == score.declined && 50 * score.declined <= score.right;
    assert!(faults.is_empty() && is_sound, "{faults:#?}\n{score:?}\n{misses:#?}");

    let reply = |text: &str, parameters: Value| {
        let asking =
            Asking { parameters: parameters.as_object().unwrap().clone(), today: Some(TODAY), ..Asking::new(text) };
        ask(&reading, &asking, &Silent).unwrap()
    };
    let vague = reply("如果一次设备不停电，等级变不变？", json!({}));
    assert_eq!((vague.missing, vague.query), (vec!["job".to_owned()], None));
    let both = reply("如果一次设备不停电，等级变不变？", json!({ "job": "110kV主变保护定检" }));
    assert_eq!([&both.rows[0]["level"], &both.rows[1]["level"]], ["IV", "III"]);
    let planned = reply("下周计划里哪些是二级及以上风险？", json!({}));
    assert!(
        planned.rows.iter().all(|row| row["level"].is_null()
            || [&row["level"], &row["declared"]].iter().any(|it| *it == "I" || *it == "II"))
    );
    assert_eq!(planned.parameters, json!({ "from": "2027-01-04", "to": "2027-01-10", "level": "II" }));

    for (text, word) in [
        ("夜间10kV带电作业最常见的违章是什么？", "夜间"),
        ("老员工最常见的违章是什么", "员工"),
        ("周一最常见的违章是什么", "周一"),
        ("最严重的A类违章有多少条", "最严重"),
        ("下周高风险作业有几项", "高"),
    ] {
        let declined = reply(text, json!({}));
        assert!(declined.question.is_none() && declined.rows.is_empty() && declined.nearest.len() == NEAREST, "{text}");
        assert!(declined.declined.as_ref().unwrap().contains(word), "{text}: {:?}", declined.declined);
    }
    let overlapping = reply("帮我看下周计划，有没有谁把级别报小了", json!({}));
    assert_eq!(overlapping.parameters, json!({ "from": "2027-01-04", "to": "2027-01-10" }));
    assert_eq!(reply("各局最常见的违章是什么", json!({})).question.unwrap(), "bureau-against-company");
    assert!(reply("电缆或主变作业最常见的违章", json!({})).declined.unwrap().contains("电缆 或 "));
    assert!(reply("2024年和2026年哪个供电局违章率最高", json!({})).declined.unwrap().contains("2026年"));
    for text in ["2019年哪种违章最常见", "2019年的事故主要原因是什么", "下个月哪些作业申报等级偏低"]
    {
        assert!(reply(text, json!({})).declined.is_some_and(|reason| reason.contains("的记录从 20")), "{text}");
    }
    assert!(reply("2015年系统定级偏低的比例", json!({})).declined.is_some_and(|reason| reason.contains("从 2024-")));
    // No saved question applies these conditions, so they are composed.
    for (text, start) in [
        ("110kV及以上作业最常见的违章", "电压等级为500kV、220kV、110kV："),
        ("下周计划里哪些是三级以下风险", "2027-01-04 至 2027-01-10，等级为三级、四级、五级："),
        ("下周有几项五级作业", "2027-01-04 至 2027-01-10，等级为五级："),
        ("下周一共有多少项作业", "2027-01-04 至 2027-01-10：共有计划作业 25 项"),
        ("哪个供电局违章率最低", "违章率最低的供电局是"),
        ("哪个局违章次数最多", "违章数最高的供电局是"),
        ("哪个单位的违章比例最差", "违章率最高的"),
        ("哪个局的违章率垫底", "违章率最高的"),
        ("哪个局违章最严重", "违章率最高的"),
        ("哪里违章最多", "违章数最高的供电局是"),
        ("谁的违章率最高", "违章率最高的"),
        ("各局违章率谁高谁低", "按违章率从高到低"),
        ("甲木电力有严重违章没有", "甲木电力工程有限公司，"),
        ("下电缆井之前规程有什么要求", "最相关的条款是《规程》3.2"),
        ("顶着大风吊装主变有哪些危险", "这项作业的危险点："),
        ("有没有误入带电间隔的事故案例", "用词最相近的事故有"),
        ("误入带电间隔的案例", "用词最相近的事故有"),
        ("1月5号有哪些作业", "2027-01-05：共有计划作业 4 项"),
        ("雾汀变去年有几项作业", "变电站或线路为110kV雾汀变，2026年：共有作业 7 项"),
        ("青岚局的典型违章和全公司有什么不同", "青岚供电局：最常见的违章，青岚供电局是"),
        ("电缆作业出过哪些事故", "涉及电缆：共有事故 9 起，最近的是 2026-11-19"),
        ("报告里哪句话说明没人监护", "致因为现场无人监护：有 9 句支持"),
        ("哪一年事故最多", "事故数最高的年份是"),
    ] {
        let answer = reply(text, json!({})).answer;
        assert!(answer.as_ref().is_some_and(|answer| answer.starts_with(start)), "{text}: {answer:?}");
    }
    for text in [
        "哪个专业的违章最差",
        "青岚局的违章比星浦局严重吗",
        "哪个局严重违章没有",
        "哪个局违章增加最多",
        "哪个局的违章率比去年高",
        "每月最常见的违章是什么",
        "哪些原因从来不跟未验电一起出现",
        "应急作业最常见的违章是什么",
        "下周哪些计划把风险等级报高了",
        "1月5日和9日有哪些二级及以上的作业",
        "停不停电的违章有多少条",
        "别的电网公司最常见的违章是什么",
        "别的省的事故",
    ] {
        assert!(reply(text, json!({})).question.is_none(), "{text}");
    }
    assert!(reply("还有哪些违章没整改", json!({})).declined.unwrap().contains("没整改"));
}

/// Prints the score of the test file, or of the file that `QUESTIONS` names. Only for that are the misses listed.
#[test]
#[ignore = "a measurement"]
fn rewordings_written_apart() {
    let file = std::env::var("QUESTIONS").ok();
    let (score, misses) = score(&demo(20).read(), file.as_deref().unwrap_or("data/evaluation/questions-test.jsonl"), 1);
    if file.is_some() {
        misses.iter().for_each(|miss| println!("{miss}"));
    }
    println!("{score:?}");
    assert_eq!(score.unsupported_answered, 0);
}
