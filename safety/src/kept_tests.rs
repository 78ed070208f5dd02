//! What the use cases keep between requests: it changes no answer, and a read never trains.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rand::prelude::*;
use tailboard_ontology::{Ontology, Scale};
use tailboard_text::{Language, Progress, Silent};

use crate::batch::Batch;
use crate::brief::brief;
use crate::grade::{JobRequest, refit, refit_if_lost};
use crate::paging::Paging;
use crate::profile::{ProfileFilter, profile};
use crate::reading::ontology_graph;
use crate::records::{Identities, RecordKind, Row, Verdict};
use crate::testing::{TestWorkspace, admin, row};
use crate::undo::undo;
use crate::upkeep::{Erasure, erase};
use crate::{Actor, Reading, Role, explore, query, review};

const WORKS: [&str; 4] = ["10kV线路带电接火", "110kV主变检修", "220kV母差保护更换", "10kV电缆试验"];
const FAULTS: [&str; 3] = ["未戴安全帽", "无票作业", "未验电即挂接地线"];

/// Stores graded jobs without fitting the grader, and gives the import's id.
fn import_jobs(test: &TestWorkspace, texts: &[&str]) -> u64 {
    let scale = Scale::stated(&["高".to_owned(), "低".to_owned()]).unwrap();
    let mut identities = Identities::new(&test.read()).unwrap();
    let job = |(at, text): (usize, &&str)| {
        let level = Some(scale.levels[at % 2].iri.clone());
        (identities.by_cells(RecordKind::Job, [*text]), Row { level, ..row(RecordKind::Job, text) })
    };
    let rows = texts.iter().enumerate().map(job).collect();
    let batch = Batch { what: "jobs".into(), rows, scale: Some(scale), ..Batch::default() };
    batch.store_records(&test.workspace, &admin(), crate::analyse::text_reader(false), &Silent).unwrap().id
}

fn answers(reading: &Reading) -> [String; 5] {
    let east = ProfileFilter { bureau: Some("城东供电局".into()), ..ProfileFilter::default() };
    [
        format!("{:?}", profile(reading, &east)),
        format!("{:?}", brief(reading, &JobRequest::new(WORKS[0]), &Silent)),
        format!("{:?}", profile(reading, &ProfileFilter::default())),
        format!("{:?}", explore::search(reading, "带电", 50)),
        format!("{:?}", review::queue(reading, None, &Paging::new(50, None))),
    ]
}

#[test]
fn kept_indexes_answer_as_fresh_ones_after_random_writes() {
    let (test, mut random) = (TestWorkspace::empty(), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    let workspace = &test.workspace;
    import_jobs(&test, &WORKS);
    refit(workspace, &admin(), &Silent).unwrap();
    let mut imports = Vec::new();
    for step in 0..18 {
        let (work, fault) = (WORKS[random.random_range(0..2)], FAULTS.choose(&mut random).unwrap());
        match if step < 6 { step } else { random.random_range(0..6) } {
            0 => {
                let (work, bureau) = (Some(work.into()), Some(format!("{}供电局", ["城东", "城西"][step % 2])));
                imports.push(test.import([Row { work, bureau, ..row(RecordKind::Violation, fault) }]).id);
            }
            1 => imports.push(test.import([row(RecordKind::Accident, &format!("{work}。直接原因：{fault}。"))]).id),
            2 => _ = import_jobs(&test, &[&format!("{work}（{step}）")]),
            3 => {
                let text = format!("INSERT DATA {{ GRAPH <urn:notes> {{ <urn:{step}> rdfs:label '带电{step}' }} }}");
                query::update(workspace, &admin(), &text, None).unwrap();
            }
            4 => {
                for item in review::queue(&test.read(), None, &Paging::new(1, None)).unwrap().items {
                    review::decide(workspace, &admin(), &item.id, Verdict::Rejected, None).unwrap();
                }
            }
            _ => imports.pop().into_iter().for_each(|id| drop(undo(workspace, &admin(), id).unwrap())),
        }
        let kept = test.read();
        // A reading with an ontology of its own shares no index.
        let ontology = Arc::new(Ontology::from_graph(&ontology_graph(&kept.snapshot)).unwrap());
        let fresh = Reading { ontology, indexes: Arc::default(), ..kept.clone() };
        assert_eq!(answers(&kept), answers(&fresh), "step {step}");
    }
}

#[test]
fn a_kept_profile_is_that_of_its_filter_language_and_role() {
    let test = TestWorkspace::empty();
    test.import((1..=28).map(|day| Row {
        date: Some(jiff::civil::date(2026, 3, day)),
        workers: vec![format!("worker {}", day % 7)],
        ..row(RecordKind::Violation, FAULTS[day as usize % 2])
    }));
    // More filters than places, so that some share one.
    for day in (1..=20).chain([1, 20]) {
        let filter = ProfileFilter { to: Some(format!("2026-03-{day:02}")), ..ProfileFilter::default() };
        let asked = |role, language| {
            profile(&test.workspace.read(&Actor::new("someone", role)).unwrap().in_language(language), &filter).unwrap()
        };
        let (editors, readers) = (asked(Role::Editor, Language::Chinese), asked(Role::Reader, Language::Chinese));
        assert_eq!((editors.scope.violations, readers.scope.violations), (day, day));
        assert!(editors.violators.is_some() && readers.violators.is_none());
        assert_ne!(asked(Role::Reader, Language::English).scope.notes, readers.scope.notes);
    }
}

/// Counts the stages that training announces.
#[derive(Default)]
struct Stages(AtomicUsize);

impl Progress for Stages {
    fn stage(&self, _: &str, _: u64) {
        self.0.fetch_add(1, Relaxed);
    }

    fn advance(&self, _: u64) {}
}

#[test]
fn a_read_fits_no_grader_after_new_jobs_an_undo_or_an_erasure() {
    let test = TestWorkspace::empty();
    let trains = || {
        let stages = Stages::default();
        brief(&test.read(), &JobRequest::new(WORKS[0]), &stages).unwrap();
        stages.0.into_inner() > 0
    };
    import_jobs(&test, &WORKS);
    assert!(trains(), "these jobs were stored without a grader");
    refit_if_lost(&test.workspace, &admin());
    assert!(!trains());

    let later = import_jobs(&test, &["35kV线路带电接火"]);
    assert!(!trains());
    undo(&test.workspace, &admin(), later).unwrap();
    assert!(!trains());
    assert_eq!(test.read().snapshot.log(None, 1).unwrap()[0].summary, "fit the grader");

    let reading = test.read();
    let job = reading.text(reading.records(RecordKind::Job)[0]);
    erase(&test.workspace, &admin(), Erasure::Record(job), false).unwrap();
    assert!(!trains());
}
