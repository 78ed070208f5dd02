use tailboard_ontology::ns::tb;
use tailboard_text::{Annotation, Entity, Folded, Silent, Span};

use super::*;
use crate::devices::devices;
use crate::extract::join::join;
use crate::extract::{self, Findings};
use crate::records::{RecordKind, Row};
use crate::testing::{TestWorkspace, admin, row};
use crate::undo::undo;

/// The findings of a violation in which a model read these entities.
fn read_with(reading: &Reading, text: &str, entities: &[(&str, &str)]) -> (Row, Findings) {
    let row = row(RecordKind::Violation, text);
    let entity = |&(words, kind): &(&str, &str)| {
        let start = text[..text.find(words).unwrap()].chars().count();
        Entity { span: Span::of(words).shifted(start), kind: kind.into(), score: Some(0.9) }
    };
    let read = Annotation { entities: entities.iter().map(entity).collect(), relations: Vec::new() };
    let mut findings = extract::findings(reading, &[&row], false, &Silent).unwrap().remove(0);
    join(&reading.reader, &row, &read, "model", &mut findings);
    (row, findings)
}

/// Each mention as its text, with `-` before a negated one and `*` after one of the model's.
fn shown((row, findings): &(Row, Findings)) -> String {
    let show = |mention: &extract::Mention| {
        let (before, after) =
            (mention.negation.map_or("", |_| "-"), if mention.producer == "model" { "*" } else { "" });
        [before, mention.span.slice(&row.text), after].concat()
    };
    findings.mentions.iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_model_adds_words_but_never_changes_a_meaning() {
    let reading = TestWorkspace::empty().read();
    let read = |text, entities| shown(&read_with(&reading, text, entities));
    assert_eq!(read("未揩拭绝缘杆", &[("揩拭", "Action")]), "-揩拭* 绝缘杆");
    assert_eq!(read("不停电更换", &[("停电", "Surrounding")]), "不停电 更换");
    assert_eq!(read("未戴安全帽", &[("未戴", "Action"), ("安全帽", "Object")]), "-戴 安全帽*");
}

#[test]
fn a_compound_links_to_its_head_and_keeps_the_terms_inside() {
    let reading = TestWorkspace::empty().read();
    let iri = |spelling| reading.ontology.vocabulary.named(spelling).unwrap().iri.clone();
    let (_, findings) = read_with(&reading, "避雷器端子箱锈蚀", &[("避雷器端子箱", "Object")]);
    assert_eq!((findings.mentions[0].term.clone(), findings.named), (Some(iri("端子箱")), vec![iri("避雷器")]));
}

#[test]
fn a_device_is_its_station_voltage_type_and_number() {
    let reading = TestWorkspace::empty().read();
    let iri =
        |text: &str, station| devices(&reading.ontology, &Folded::new(text)).pop().and_then(|(_, d)| d.iri(station));
    let device = iri("220kV青岚变电站110kV 2号主变检修", None).unwrap();
    for same in ["青岚站１１０千伏#2主变压器检修", "在青岚站更换110kV二号主变", "青岚变110kV 2#主变"]
    {
        assert_eq!(iri(same, None).as_ref(), Some(&device), "{same}");
    }
    assert_eq!(iri("110kV2号主变", Some("220kV青岚变")).as_ref(), Some(&device));
    for other in ["石桥站110kV 2号主变", "青岚站35kV 2号主变", "青岚站110kV 1号主变", "青岚站110kV 2号电容器"]
    {
        assert!(iri(other, None).is_some_and(|other| other != device), "{other}");
    }
    assert_eq!((iri("110kV 2号主变", None), iri("青岚站更换2台主变", None)), (None, None));
}

/// A workspace whose one model-read record each names these entities.
fn workspace_with(entities: &[(&str, &str)]) -> TestWorkspace {
    let test = TestWorkspace::empty();
    test.import(entities.iter().map(|(text, _)| row(RecordKind::Violation, text)));
    let reading = test.read();
    let by_person = |edit: &mut crate::commit::Edit<'_>| {
        for (record, text) in reading.pairs(tb::TEXT) {
            let &(text, entity_type) = entities.iter().find(|entity| entity.0 == reading.text(text)).unwrap();
            let subject =
                crate::records::Subject::Mention { span: Span::of(text), entity_type: entity_type.into(), term: None };
            let decision = crate::records::Decision::now(&admin(), text, subject, crate::records::Verdict::Accepted);
            edit.update_record(reading.text(record), |history| {
                history.decisions.push(decision);
                Ok(())
            })?;
        }
        Ok(())
    };
    test.workspace.commit(&admin(), "label", by_person).unwrap();
    test
}

#[test]
fn a_mistyping_is_proposed_merged_and_unmerged() {
    let test = workspace_with(&[("师机", "Person"), ("安全冒", "Object"), ("保温杯", "Object")]);
    let proposed = || {
        let proposals = propose_merges(&test.read(), &Silent).unwrap();
        proposals.into_iter().map(|p| format!("{}>{}", p.variant, p.into)).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(proposed(), ["师机>司机".to_owned(), "安全冒>安全帽".to_owned()].into());

    let drivers = || {
        let reading = test.read();
        reading.mentioning(RecordKind::Violation, &reading.ontology.vocabulary.named("司机").unwrap().iri).len()
    };
    let merged = merge(&test.workspace, &admin(), "师机", "司机", &Silent).unwrap();
    keep_apart(&test.workspace, &admin(), "安全冒", "安全帽").unwrap();
    assert_eq!((merged.records, drivers()), (1, 1));
    let left = proposed();
    assert!(!left.iter().any(|pair| pair.contains("师机") || pair.contains("安全帽")), "{left:?}");
    undo(&test.workspace, &admin(), merged.id).unwrap();
    assert_eq!(drivers(), 0);
}

#[test]
fn reading_again_leaves_decisions_alone() {
    let test = workspace_with(&[("安全帽", "File")]);
    crate::reextract::reextract(&test.workspace, &admin(), &RecordKind::ALL, true, &Silent).unwrap();
    let reading = test.read();
    assert_eq!(
        reading.pairs(tb::ENTITY_TYPE).iter().map(|&(_, name)| reading.text(name)).collect::<Vec<_>>(),
        ["File"]
    );
}

#[test]
fn two_unlisted_spellings_become_a_term_unless_they_differ() {
    let test =
        workspace_with(&[("保温杯", "Object"), ("保温被", "Object"), ("二号保温杯", "Object"), ("揩拭", "Action")]);
    let merge = |variant| merge(&test.workspace, &admin(), variant, "保温杯", &Silent);
    for (variant, why) in
        [("二号保温杯", "number"), ("揩拭", "type"), ("安全帽", "already spells"), ("水壶", "neither")]
    {
        assert!(merge(variant).unwrap_err().to_string().contains(why), "{variant}");
    }
    merge("保温被").unwrap();
    let reading = test.read();
    let term = reading.ontology.vocabulary.named("保温被").unwrap();
    assert_eq!(reading.mentioning(RecordKind::Violation, &term.iri).len(), 3);
}

#[test]
fn the_last_word_on_a_pair_stands_and_can_be_taken_back() {
    let test = workspace_with(&[("师机", "Person")]);
    let accept = || merge(&test.workspace, &admin(), "师机", "司机", &Silent).unwrap().id;
    let refuse = || keep_apart(&test.workspace, &admin(), "师机", "司机").unwrap().id;
    let state = || (test.read().ontology.vocabulary.named("师机").is_some(), !kept_apart(&test.read()).is_empty());
    assert_eq!(refuse(), refuse());
    let merged = accept();
    assert_eq!((accept(), state()), (merged, (true, false)));
    undo(&test.workspace, &admin(), merged).unwrap();
    assert_eq!(state(), (false, false));

    accept();
    let refused = refuse();
    assert_eq!(state(), (false, true));
    undo(&test.workspace, &admin(), refused).unwrap();
    assert_eq!(state(), (false, false));
}
