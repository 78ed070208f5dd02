use super::*;
use crate::extract::Extraction;
use crate::records::{History, RecordKind, Review};
use crate::testing::{TestWorkspace, admin, reader, row};

const TEXT: &str = "现场𠮷。作业人员未戴安全帽。";

/// A violation whose three mentions a model scored 0.9, 0.6 and 0.3, and an accident with a proposed cause.
fn proposed() -> (TestWorkspace, String) {
    let test = TestWorkspace::empty();
    test.import([row(RecordKind::Violation, TEXT)]);
    test.import([row(RecordKind::Accident, "直接原因：作业人员未验电即开始工作。")]);
    let reading = test.read();
    let record = reading.text(reading.records(RecordKind::Violation)[0]).to_owned();
    let rescore = |history: &mut History| {
        let mentions = history.findings.values_mut().flat_map(|findings| findings.mentions.iter_mut().rev());
        mentions.zip([0.3, 0.6, 0.9]).for_each(|(mention, score)| mention.score = score);
        Ok(())
    };
    test.workspace.commit(&admin(), "score", |edit| edit.update_record(&record, rescore)).unwrap();
    (test, record)
}

fn standing(test: &TestWorkspace, record: &str, words: &str) -> Option<(String, Review)> {
    let found = Extraction::new(&test.read(), TEXT, &History::load(&test.read(), record).unwrap().reviewed());
    found.entities.into_iter().find(|entity| entity.text == words).map(|entity| (entity.entity_type, entity.review))
}

#[test]
fn the_least_certain_come_first_and_leave_once_decided() {
    let (test, record) = proposed();
    let all = queue(&test.read(), None, &Paging::new(50, None)).unwrap();
    assert!(all.items.is_sorted_by_key(|item| item.score) && all.causes > 0);
    assert_eq!((all.entities, all.items.len()), (3, 3 + all.causes));
    assert_eq!(queue(&test.read(), None, &Paging { after: None, skip: 1, first: 2 }).unwrap().items, all.items[1..3]);

    let entities = queue(&test.read(), Some(ReviewKind::Entity), &Paging::new(50, None)).unwrap().items;
    let (helmet, quote) = (&entities[0], entities[0].quote.as_ref().unwrap());
    assert_eq!((quote.text.as_str(), quote.start, quote.end), ("安全帽", 10, 13));
    assert_eq!(helmet.context.as_ref().unwrap().text, "作业人员未戴安全帽。");

    decide(&test.workspace, &admin(), &helmet.id, Verdict::Accepted, Some("File")).unwrap();
    assert_eq!(standing(&test, &record, "安全帽"), Some(("File".into(), Review::Accepted)));
    decide(&test.workspace, &admin(), &helmet.id, Verdict::Rejected, None).unwrap();
    assert_eq!(standing(&test, &record, "安全帽"), None);

    let cause = all.items.iter().find(|item| item.kind == ReviewKind::Cause).unwrap();
    decide(&test.workspace, &admin(), &cause.id, Verdict::Accepted, None).unwrap();
    let left = queue(&test.read(), None, &Paging::new(50, None)).unwrap();
    assert_eq!((left.entities, left.causes), (2, all.causes - 1));
}

#[test]
fn a_cursor_meets_every_item_once_while_some_are_decided() {
    let (test, _) = proposed();
    test.import([row(RecordKind::Accident, "直接原因：作业人员未验电，现场无人监护。")]);
    let all = queue(&test.read(), None, &Paging::new(50, None)).unwrap();
    assert!(all.total == all.items.len() && all.total > 4 && !all.page_info.has_next_page);
    let (mut met, mut after) = (Vec::new(), None);
    while met.len() < all.total {
        let ReviewQueue { items, page_info, .. } = queue(&test.read(), None, &Paging::new(2, after)).unwrap();
        decide(&test.workspace, &admin(), &items[0].id, Verdict::Accepted, None).unwrap();
        met.extend(items);
        assert_eq!(page_info.has_next_page, met.len() < all.total);
        after = page_info.end_cursor;
    }
    assert_eq!(met, all.items);
}

#[test]
fn a_bad_decision_changes_nothing() {
    let (test, record) = proposed();
    let before = queue(&test.read(), Some(ReviewKind::Entity), &Paging::new(50, None)).unwrap();
    let id = &before.items[0].id;
    let code = |actor, id, as_type| decide(&test.workspace, &actor, id, Verdict::Accepted, as_type).unwrap_err().code();
    assert_eq!(code(reader(), id, None), "FORBIDDEN");
    assert_eq!([code(admin(), "?", None), code(admin(), id, Some("equipment"))], ["INVALID_INPUT"; 2]);

    let added =
        |end| MentionDecision { start: 2, end, entity_type: "Person".into(), term: None, verdict: Verdict::Accepted };
    assert!(decide_mentions(&test.workspace, &admin(), &record, &[added(3), added(99)]).is_err());
    assert_eq!(standing(&test, &record, "𠮷"), None);
    decide_mentions(&test.workspace, &admin(), &record, &[added(3)]).unwrap();
    assert_eq!(standing(&test, &record, "𠮷"), Some(("Person".into(), Review::Accepted)));
}

/// A stored accident whose one proposed cause is 未验电.
fn accident() -> (TestWorkspace, String, analyse::AnalysedCause) {
    let test = TestWorkspace::empty();
    test.import([row(RecordKind::Accident, "直接原因：作业人员未验电。")]);
    let reading = test.read();
    let record = reading.text(reading.records(RecordKind::Accident)[0]).to_owned();
    let [cause] = analyse::analysis_of(&reading, &record).unwrap().causes.try_into().unwrap();
    (test, record, cause)
}

fn decide_cause(test: &TestWorkspace, record: &str, cause: &str, verdict: Verdict) -> Result<analyse::Analysis> {
    analyse::decide(
        &test.workspace,
        &admin(),
        record,
        &[CauseDecision { cause: cause.into(), verdict, evidence: Vec::new() }],
    )
}

#[test]
fn a_rejected_cause_is_listed_and_comes_back_with_its_evidence() {
    let (test, record, proposed) = accident();
    for _ in 0..2 {
        let rejected = decide_cause(&test, &record, &proposed.cause.code, Verdict::Rejected).unwrap();
        assert_eq!((rejected.causes, rejected.rejected), (vec![], vec![proposed.clone()]));
    }
    let restored = decide_cause(&test, &record, &proposed.cause.code, Verdict::Accepted).unwrap();
    assert_eq!(restored.causes[0].evidence[0].text, proposed.evidence[0].text);
    assert_eq!((restored.causes[0].review, restored.rejected), (Review::Accepted, vec![]));
}

#[test]
fn an_accident_whose_causes_were_all_rejected_is_reviewed() {
    let (test, record, proposed) = accident();
    test.import([row(RecordKind::Accident, "当天天气晴朗。")]);
    assert_eq!(analyse::awaiting_review(&test.read()).len(), 2);
    decide_cause(&test, &record, &proposed.cause.code, Verdict::Rejected).unwrap();
    let reading = test.read();
    let [waiting] = analyse::awaiting_review(&reading).try_into().unwrap();
    assert_ne!(reading.text(waiting), record);
}

#[test]
fn a_branch_is_no_cause() {
    let (test, record, proposed) = accident();
    let error = decide_cause(&test, &record, "A2", Verdict::Accepted).unwrap_err();
    assert!(error.code() == "INVALID_INPUT" && error.to_string().contains("A2-T01"), "{error}");
    assert_eq!(analyse::analysis_of(&test.read(), &record).unwrap().causes, [proposed]);
}

/// The codes, or else the words, of the behaviours that a description would be read as.
fn matched(test: &TestWorkspace, text: &str) -> Vec<String> {
    let found = crate::profile::match_behaviours(&test.read(), text).unwrap();
    found.into_iter().map(|found| found.typical.map_or(found.label, |typical| typical.code)).collect()
}

#[test]
fn a_corrected_match_is_kept_and_learnt_until_its_record_is_undone() {
    let (test, text, alike) = (TestWorkspace::empty(), "安全帽没戴稳，被风刮跑了", "安全帽没戴稳被风刮跑");
    let import = test.import([row(RecordKind::Violation, text)]).id;
    let record = test.read().text(test.read().records(RecordKind::Violation)[0]).to_owned();
    assert_eq!(matched(&test, alike), ["V001"]);
    let decision = |typical: &str, verdict, end| TypicalDecision { typical: typical.into(), verdict, start: None, end };
    let decide = |actor, decisions: &[_]| decide_typical(&test.workspace, &actor, &record, decisions);
    assert_eq!(decide(reader(), &[]).unwrap_err().code(), "FORBIDDEN");
    assert_eq!(decide(admin(), &[decision("V999", Verdict::Accepted, None)]).unwrap_err().code(), "NOT_FOUND");
    assert_eq!(decide(admin(), &[decision("V002", Verdict::Accepted, Some(99))]).unwrap_err().code(), "INVALID_INPUT");

    let corrected =
        decide(admin(), &[decision("V001", Verdict::Rejected, None), decision("v002", Verdict::Accepted, None)])
            .unwrap();
    assert_eq!(
        Vec::from_iter(corrected.iter().map(|found| (found.label.as_str(), found.score))),
        [("安全帽佩戴不规范", Some(1.0))]
    );
    assert_eq!([matched(&test, alike), matched(&test, "没戴安全帽")], [["V002"], ["V001"]]);
    crate::reextract::reextract(&test.workspace, &admin(), &[RecordKind::Violation], false, &Silent).unwrap();
    assert_eq!(crate::profile::behaviours_of(&test.read(), &record).unwrap(), corrected);

    crate::undo::undo(&test.workspace, &admin(), import).unwrap();
    assert_eq!(matched(&test, alike), ["V001"]);
}

#[test]
fn like_behaviours_are_offered_together_adopted_and_given_back() {
    let test = TestWorkspace::empty();
    let texts = ["未穿反光背心", "未穿反光背心。", "没穿反光背心马甲", "反光背心破损", "墙皮脱落", "未戴安全帽"];
    test.import(texts.map(|text| row(RecordKind::Violation, text)));
    let offers = uncovered(&test.read(), 10).unwrap();
    assert_eq!(Vec::from_iter(offers.iter().map(|offer| (offer.records, offer.wordings.len()))), [(3, 2)]);

    let adopt = |control: &str, cause: &str| {
        let new = NewTypical {
            behaviour: offers[0].name.clone(),
            name: None,
            control: control.into(),
            causes: vec![cause.into()],
        };
        adopt(&test.workspace, &admin(), &new)
    };
    assert!(adopt(" ", "A2-T07").is_err() && adopt("上路前穿好反光背心。", "A2").is_err());
    let adopted = adopt("上路前穿好反光背心。", "A2-T07").unwrap();
    assert_eq!((adopted.code.as_str(), adopted.records), ("N001", 3));
    assert_eq!(matched(&test, "路口看守人没有穿反光背心"), ["N001"]);
    assert_eq!(uncovered(&test.read(), 10).unwrap(), []);

    crate::undo::undo(&test.workspace, &admin(), adopted.id).unwrap();
    assert_eq!(uncovered(&test.read(), 10).unwrap(), offers);
}
