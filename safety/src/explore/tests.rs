use tailboard_ontology::ns::tb;
use tailboard_text::{Language, Silent};

use super::*;
use crate::analyse::analyse;
use crate::batch::Batch;
use crate::records::{RecordKind, Row};
use crate::testing::{TestWorkspace, admin, row};
use crate::undo::undo;

fn three_violations() -> TestWorkspace {
    let test = TestWorkspace::empty();
    let dated = |(text, date): (_, &str)| Row { date: date.parse().ok(), ..row(RecordKind::Violation, text) };
    let rows = [("未戴安全帽", "2025-01-01"), ("安全帽破损", "2025-03-01"), ("更换110kV开关未验电", "2025-02-01")];
    test.import(rows.map(dated));
    test
}

fn labels(nodes: &[GraphNode]) -> Vec<&str> {
    nodes.iter().map(|node| node.label.as_str()).collect()
}

#[test]
fn a_search_finds_the_term_and_then_the_latest_records() {
    let reading = three_violations().read();
    let found = search(&reading, "安全帽", 4).unwrap();
    assert_eq!((found[0].label.as_str(), found[0].kind), ("安全帽", NodeKind::Term));
    assert_eq!(labels(&found[2..]), ["安全帽破损", "未戴安全帽"]);
    assert_eq!(search(&reading, &found[3].id, 5).unwrap(), found[3..]);
    assert!(search(&reading, "10kV", 50).unwrap().iter().all(|node| node.kind != NodeKind::Record));
    assert_eq!(
        search(&reading.clone().in_language(Language::English), "流变", 1).unwrap()[0].label,
        "current transformer"
    );
    assert!(search(&reading, " ", 5).is_err() && search(&reading, "安全帽", MAX_NEIGHBOURS + 1).is_err());
}

#[test]
fn neighbours_are_counted_in_full_and_listed_by_the_page() {
    let test = three_violations();
    let reading = test.read();
    let helmet = &reading.ontology.vocabulary.named("安全帽").unwrap().iri;
    let page = |skip| {
        let filter = NeighbourFilter { property: Some("tb:mentions".into()), skip, limit: 1 };
        neighbours(&reading, helmet, &filter).unwrap().links.remove(0)
    };
    assert_eq!((page(0).total, page(0).outgoing, page(0).property.as_str()), (2, false, tb::MENTIONS.as_str()));
    assert_eq!([labels(&page(0).nodes), labels(&page(1).nodes)], [["安全帽破损"], ["未戴安全帽"]]);
    assert!(page(usize::MAX).nodes.is_empty());

    let record = page(1).nodes.remove(0).id;
    let graph = around(&reading, std::slice::from_ref(&record)).unwrap();
    assert!(labels(&graph.nodes).contains(&"戴 (未)"), "{:?}", labels(&graph.nodes));
    assert_eq!(among(&reading, [record.as_str(), helmet, "urn:unknown"]).edges.len(), 1);

    undo(&test.workspace, &admin(), 1).unwrap();
    assert_eq!(neighbours(&test.read(), &record, &NeighbourFilter::default()).unwrap_err().code(), "NOT_FOUND");
}

#[test]
fn an_accident_is_drawn_from_causes_through_sentences_to_entities() {
    let reading = TestWorkspace::empty().read();
    let analysis = analyse(&reading, "直接原因：作业人员未验电即开始工作，导致触电。", false, &Silent).unwrap();
    let graph = of_accident(&reading, &analysis);
    assert!(labels(&graph.nodes).contains(&"验电 (未)"), "{:?}", labels(&graph.nodes));
    let joins = |from, to| {
        graph.edges.iter().any(|edge| (graph.nodes[edge.from].kind, graph.nodes[edge.to].kind) == (from, to))
    };
    assert!(joins(NodeKind::Fault, NodeKind::Words) && joins(NodeKind::Words, NodeKind::Term));
}

#[test]
fn a_device_is_found_by_its_number_and_named_with_its_station() {
    let test = TestWorkspace::empty();
    let job = |(station, text): (&str, _)| Row { station: Some(station.into()), ..row(RecordKind::Job, text) };
    test.import(
        [("青岚变电站", "220kV 4701开关检修"), ("白鹭变", "220kV 4701开关检修"), ("白鹭变", "2号主变检修")].map(job),
    );
    let reading = test.read();
    let devices = |words| {
        let found = search(&reading, words, 200).unwrap().into_iter().filter(|node| node.id.contains("/device/"));
        found.map(|node| node.label).collect::<Vec<_>>()
    };
    let breaker = &reading.ontology.vocabulary.named("开关").unwrap().label.zh;
    let both = ["白鹭", "青岚"].map(|station| format!("{station} 220kV #4701 {breaker}"));
    for words in ["4701", "４７０１开关", "4701 circuit breaker"] {
        assert_eq!(devices(words), both, "{words}");
    }
    assert_eq!(devices("青岚站4701断路器"), both[1..]);
    assert_eq!(devices("白鹭变2号主变").len(), 1);
    assert!(devices("470").is_empty() && devices("青岚 2号主变").is_empty() && devices("号").is_empty());
}

#[test]
fn a_cause_is_found_by_its_cues_in_either_language() {
    let reading = TestWorkspace::empty().read();
    for language in [Language::Chinese, Language::English] {
        let mut cues =
            reading.ontology.taxonomy.causes().iter().flat_map(|it| it.cues.iter().map(move |cue| (it, cue)));
        let (cause, cue) = cues.find(|(_, cue)| Language::of([cue.as_str()]) == language).unwrap();
        assert!(search(&reading, cue, 200).unwrap().iter().any(|node| node.id == cause.iri), "{cue}");
    }
}

#[test]
fn what_is_not_in_use_is_marked() {
    let disuse = |test: &TestWorkspace, iri: &str| search(&test.read(), iri, 1).unwrap()[0].disuse;
    let test = TestWorkspace::empty();
    let ontology = test.read().ontology.clone();
    let [retired, kept] = ["安全帽", "安全带"].map(|name| &ontology.vocabulary.named(name).unwrap().iri);
    let turtle = format!("<{retired}> <http://www.w3.org/2002/07/owl#deprecated> true .");
    let knowledge = tailboard_ontology::parse_turtle("test", &turtle).unwrap().into_iter().collect();
    Batch { knowledge, ..Batch::default() }.store(&test.workspace, &admin()).unwrap();
    assert_eq!([disuse(&test, retired), disuse(&test, kept)], [Some(Disuse::Retired), None]);

    let adopting = TestWorkspace::with_example_rules();
    let rule = adopting.read().rules_in_force().unwrap()[0].0.iri.clone();
    assert_eq!([disuse(&test, &rule), disuse(&adopting, &rule)], [Some(Disuse::NotInForce), None]);
}
