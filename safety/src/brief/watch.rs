//! The things to say first: the job's gravest hazards, with what the records show of each.

use async_graphql::SimpleObject;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_ontology::Hazard;
use tailboard_text::say;

use super::evidence::Evidence;
use super::hazards::JobHazard;
use crate::records::Quote;
use crate::{Reading, Result};

/// As many as can be read aloud in a minute.
pub(super) const THINGS_TO_WATCH: usize = 5;
/// Fewer records than this on the very same work are no reason to add a hazard that the work does not bring.
pub(super) const RECORDS_TO_ADD: usize = 3;

/// One of the things to say first.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Watch {
    /// The hazard.
    pub title: String,
    /// Why it is here: the work that brings it, and how often it was recorded.
    pub basis: String,
    /// The one thing to do about it.
    pub control: Option<String>,
    /// An accident or a violation in which it came about.
    pub quote: Option<Quote>,
    /// The hazard's code.
    #[serde(default)]
    pub code: Option<String>,
    /// The worst that it does.
    #[serde(default)]
    pub outcome: Option<String>,
    /// The hazard is an example, not the utility's own regulation.
    #[serde(default)]
    pub example: bool,
}

/// The job's own hazards and those that records add, in the order in which to say them.
///
/// The gravest and all with a serious outcome keep their places. Records only order the rest, and add to the end.
pub(super) fn ranked<'a>(
    reading: &'a Reading,
    mut own: Vec<JobHazard<'a>>,
    evidence: &Evidence<'_>,
) -> Vec<JobHazard<'a>> {
    let pinned = own.iter().take_while(|found| found.hazard.outcome.serious).count().max(1).min(own.len());
    own[pinned..].sort_by_cached_key(|found| {
        (
            !found.hazard.outcome.serious,
            evidence.violations(found.hazard) == 0 && evidence.accident(found.hazard).is_none(),
        )
    });
    let is_recorded = |hazard: &&'a Hazard| {
        let mut often = hazard.typical.iter().filter(|typical| evidence.on_the_same_work(typical) >= RECORDS_TO_ADD);
        !own.iter().any(|found| found.hazard.iri == hazard.iri)
            && often.any(|typical| belongs_to_one_hazard(reading, typical))
    };
    let added = reading.ontology.hazards.iter().filter(is_recorded).map(|hazard| JobHazard {
        hazard,
        work: None,
        controls: hazard.controls.iter().filter(|control| control.when.is_empty()).collect(),
        voltages: Vec::new(),
    });
    let added = added.filter(|found| !found.controls.is_empty()).collect_vec();
    own.extend(added);
    own
}

/// A violation that many hazards share, such as working unwatched, is no sign of any one of them.
fn belongs_to_one_hazard(reading: &Reading, typical: &String) -> bool {
    reading.ontology.hazards.iter().filter(|hazard| hazard.typical.contains(typical)).count() == 1
}

pub(super) fn watch(reading: &Reading, found: &JobHazard<'_>, evidence: &Evidence<'_>) -> Result<Watch> {
    let (language, hazard) = (reading.language, found.hazard);
    let work = found.work.map(|work| work.label.get(language));
    let (count, among) = (evidence.violations(hazard), evidence.inspections());
    let reasons = [
        work.map(|work| say!(language, "涉及{work}", "the job involves {work}")),
        (count > 0).then(|| {
            say!(
                language,
                "同类作业的 {among} 条检查记录中有 {count} 条",
                "in {count} of {among} inspections of such work"
            )
        }),
        evidence
            .accident(hazard)
            .map(|_| language.pick("同类作业的事故报告提到过", "named in an accident on such work").to_owned()),
    ];
    Ok(Watch {
        title: hazard.label.get(language).to_owned(),
        basis: reasons.into_iter().flatten().join(language.pick("；", "; ")),
        control: found.controls.first().map(|control| control.label.get(language).to_owned()),
        quote: evidence.record(hazard)?,
        code: Some(hazard.code.clone()),
        outcome: Some(hazard.outcome.label.get(language).to_owned()),
        example: hazard.example,
    })
}
