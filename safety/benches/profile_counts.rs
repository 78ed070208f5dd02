//! Times the grouped counts behind a profile, and a whole profile, on the workspace that `TAILBOARD_BENCH` names.
//!
//! `benches/profiles.py` makes that workspace, runs this and sets Ladybug's counts and times beside it.

use std::path::Path;
use std::time::Instant;

use oxrdf::vocab::rdf;
use serde_json::json;
use tailboard_kg::{Column, Group, Rows};
use tailboard_ontology::ns::tb;
use tailboard_safety::profile::{ProfileFilter, profile};
use tailboard_safety::{Actor, Options, Reading, Role, query};

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 11;

fn median_milliseconds<T>(work: impl Fn() -> T) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        std::hint::black_box(work());
        start.elapsed().as_secs_f64() * 1000.0
    };
    let mut times: Vec<f64> = (0..RUNS).map(timed).collect();
    times.sort_by(f64::total_cmp);
    times[RUNS / 2]
}

/// Each grouping is some properties, such as `tb:bureau,tb:violated`. Nothing is kept from one to the next.
fn counts(reading: &Reading, groupings: &[&str]) -> Vec<Vec<Group>> {
    let records = Rows::with(&reading.view, rdf::TYPE, tb::VIOLATION_RECORD);
    let count = |grouping: &&str| {
        let mut rows = records.clone();
        let join = |name| rows.join_optional(Column::SUBJECT, query::expand(name).expect("a prefixed name").as_ref());
        let columns: Vec<_> = grouping.split(',').map(join).collect();
        rows.count_by(&columns)
    };
    groupings.iter().map(count).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Ok([folder, groupings]) =
        std::env::var("TAILBOARD_BENCH").and_then(|folder| Ok([folder, std::env::var("TAILBOARD_GROUPINGS")?]))
    else {
        eprintln!("skipped: benches/profiles.py runs this benchmark");
        return Ok(());
    };
    let reading =
        tailboard_safety::open(Path::new(&folder), Options::default())?.read(&Actor::new("bench", Role::Reader))?;
    let groupings: Vec<&str> = groupings.split(' ').collect();
    let row = |group: &Group| {
        json!([group.key.iter().map(|id| id.map(|id| reading.text(id))).collect::<Vec<_>>(), group.count])
    };
    let found: Vec<Vec<_>> =
        counts(&reading, &groupings).iter().map(|groups| groups.iter().map(row).collect()).collect();
    profile(&reading, &ProfileFilter::default())?;
    let counts_ms = median_milliseconds(|| counts(&reading, &groupings));
    // A profile is kept, so each run asks for all the records under another last year.
    let year = std::cell::Cell::new(2050);
    let unasked = || ProfileFilter { to: Some(year.replace(year.get() + 1).to_string()), ..ProfileFilter::default() };
    let profile_ms = median_milliseconds(|| profile(&reading, &unasked()));
    println!("{}", json!({"counts": found, "counts_ms": counts_ms, "profile_ms": profile_ms}));
    Ok(())
}
