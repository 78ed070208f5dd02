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
