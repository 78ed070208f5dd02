//! Which stored job a plan's row is.
//!
//! A row is the same job as another if it has the same text, station, voltage and date. With a station and a date that
//! holds across plans. Without either, the text could be any crew's, so it holds only among revisions of one plan.

use itertools::Itertools;
use tailboard_text::{Voltage, fold};

use super::JobFacts;
use super::job::StoredJob;
use crate::records::digest;
use crate::{Reading, Result};

/// 56 bits: short enough to type, and a collision among a million jobs is less likely than one in 100,000.
const ID_DIGITS: usize = 14;

pub(super) fn from_digest(text: &str) -> String {
    digest(text)[..ID_DIGITS].to_owned()
}

/// A cell without the differences of width, case and spacing that retyping brings.
pub(super) fn plain(cell: &str) -> String {
    fold(cell).split_whitespace().collect()
}

fn key(plan: u64, job: &JobFacts) -> String {
    let scope = (job.station.is_none() || job.date.is_none()).then_some(plan);
    let place = job.station.as_ref().or(job.bureau.as_ref()).map(|name| plain(name));
    let voltage =
        job.voltage.as_ref().map(|cell| Voltage::from_cell(cell).map_or_else(|| plain(cell), |it| it.to_string()));
    from_digest(&serde_json::json!([scope, plain(&job.text), place, voltage, job.date]).to_string())
}

/// Gives each of a plan's jobs its id.
pub(super) fn identify<'a>(reading: &Reading, plan: u64, jobs: impl Iterator<Item = &'a mut JobFacts>) -> Result<()> {
    for (key, alike) in jobs.into_group_map_by(|job| key(plan, job)) {
        tell_apart(reading, &key, alike)?;
    }
    Ok(())
}

/// Rows with one key are told apart by their crews, so that dropping one never hands its decisions to another.
fn tell_apart(reading: &Reading, key: &str, mut alike: Vec<&mut JobFacts>) -> Result<()> {
    let id = |ordinal: usize| if ordinal == 1 { key.to_owned() } else { format!("{key}-{ordinal}") };
    let mut known = Vec::new();
    while let Some(stored) = StoredJob::find(reading, &id(known.len() + 1))? {
        known.push(stored.facts);
    }
    let (is_only, mut last) = (alike.len() == 1 && known.len() == 1, known.len());
    for job in &mut alike {
        let same = known.iter().position(|held| is_only || (&held.bureau, &held.unit) == (&job.bureau, &job.unit));
        job.id = match same {
            Some(at) => known.remove(at).id,
            None => {
                last += 1;
                id(last)
            }
        };
    }
    Ok(())
}
