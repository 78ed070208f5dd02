//! A writer is killed at random moments of large commits, small ones, rewrites and checkpoints.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use oxrdf::{GraphName, Literal, Quad};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use tailboard_kg::{Access, Changes, Error, Snapshot, Store};

use crate::support::{Scratch, iri, rows};

const STORE_VARIABLE: &str = "TAILBOARD_KG_CRASH_STORE";

fn size_of_step(step: u64) -> u64 {
    if step.is_multiple_of(4) { 300 } else { 2 }
}

/// Replaces the previous step's quads by this one's, so that half a commit would show.
fn write_step(snapshot: &Snapshot, changes: &mut Changes) -> Result<u64, Error> {
    let step = snapshot.commit_id() + 1;
    changes.clear(GraphName::DefaultGraph.as_ref());
    for part in 0..size_of_step(step) {
        changes.insert(Quad::new(iri(part), iri("step"), Literal::from(step), GraphName::DefaultGraph).as_ref());
    }
    changes.put("steps", b"last", &step.to_be_bytes());
    Ok(step)
}

/// Not a test: the process that the tests start and kill.
#[test]
#[ignore = "started by the other tests of this file"]
fn writer() {
    let Some(path) = std::env::var_os(STORE_VARIABLE) else { return };
    println!("\nstarted");
    let store = Store::open(path.as_ref()).unwrap();
    for round in 1_u32..2000 {
        let step = match round % 5 {
            3 => store.rewrite("writer", "rewrite", |snapshot, changes, _| write_step(snapshot, changes)),
            _ => store.commit("writer", "step", write_step),
        };
        println!("acknowledged {}", step.unwrap());
        if round % 3 == 1 {
            store.checkpoint().unwrap();
        }
    }
}

fn check(store: &Store, acknowledged: u64) -> u64 {
    let snapshot = store.snapshot().unwrap();
    let step = snapshot.commit_id();
    assert!((acknowledged..=acknowledged + 1).contains(&step), "at {step} after {acknowledged} was acknowledged");
    let counts =
        rows(&snapshot.view(Access::plain), "SELECT ?step (COUNT(*) AS ?n) { ?part :step ?step } GROUP BY ?step");
    assert_eq!(counts, [format!("{step} {}", size_of_step(step))]);
    assert_eq!(snapshot.get("steps", b"last").unwrap().unwrap(), step.to_be_bytes());
    assert_eq!(snapshot.log(None, usize::MAX).unwrap().len() as u64, step);
    step
}

fn kill_repeatedly(kills: u32) {
    let Scratch { store, path, folder: _folder } = Scratch::new();
    let mut step = store.commit("test", "step", write_step).unwrap();
    drop(store);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for kill in 0..kills {
        // Every other time a store stays open beside the writer, as a server's would.
        let beside = (kill % 2 == 0).then(|| Store::open(&path).unwrap());
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "--exact", "crash::writer", "--nocapture"]).env(STORE_VARIABLE, &path);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        lines.find(|line| line == "started").unwrap();
        // Counted in commits, so that kills reach every phase on a slow machine too.
        let early: Vec<_> = lines.by_ref().take(random.random_range(0..5)).collect();
        std::thread::sleep(Duration::from_micros(random.random_range(0..8000)));
        assert!(child.try_wait().unwrap().is_none(), "the writer failed by itself");
        child.kill().unwrap();
        child.wait().unwrap();
        let last =
            early.into_iter().chain(lines).filter_map(|line| line.strip_prefix("acknowledged ")?.parse().ok()).last();
        let store = beside.unwrap_or_else(|| Store::open(&path).unwrap());
        step = check(&store, last.unwrap_or(step));
        if kill % 3 == 0 {
            step = check(&store, store.commit("test", "step", write_step).unwrap());
        }
    }
}

#[test]
fn twenty_kills_lose_nothing() {
    kill_repeatedly(20);
}

#[test]
#[ignore = "takes some seconds"]
fn two_hundred_kills_lose_nothing() {
    kill_repeatedly(200);
}
