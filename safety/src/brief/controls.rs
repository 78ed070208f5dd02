//! The control measures that follow the things to watch.

use async_graphql::{Enum, SimpleObject};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_ontology::TypicalViolation;

use super::Briefing;
use super::hazards::JobHazard;
use super::watch::THINGS_TO_WATCH;
use crate::Reading;
use crate::grade::ControlMeasure;

/// How many controls of hazards are listed, so that a briefing fits one page. Essential ones are never cut.
const AGAINST_HAZARDS: usize = 8;
const AGAINST_VIOLATIONS: usize = 2;
/// For a job with no known hazard, the typical violations of its work fill the list up to this length.
const FILLED_TO: usize = 5;

/// A control measure for the job.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Control {
    pub text: String,
    pub basis: ControlBasis,
    /// The work that the procedure is for, or the hazard or violation that the measure prevents.
    pub subject: String,
    /// The procedure's file and row, or the code of the hazard or typical violation.
    pub source: String,
    /// Synthetic data of the demo.
    pub sample: bool,
}

/// Why a control measure is in a briefing.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ControlBasis {
    /// Quoted from the utility's own procedures.
    Procedure,
    /// It controls one of the job's hazards.
    Hazard,
    /// It prevents a violation that was recorded on such work.
    Recorded,
    /// It prevents a violation that the ontology ties to such work.
    Ontology,
}

/// The utility's own measures first, then the hazards' that `watch` has not said, then those against recorded violations.
pub(super) fn controls(
    reading: &Reading,
    briefing: &Briefing,
    procedures: Vec<ControlMeasure>,
    hazards: &[JobHazard<'_>],
    concerning: &[&TypicalViolation],
) -> Vec<Control> {
    let own = procedures.into_iter().map(|measure| Control {
        text: measure.text,
        basis: ControlBasis::Procedure,
        subject: measure.work,
        source: measure.source,
        sample: measure.sample,
    });
    let against = |typical: &TypicalViolation, basis| Control {
        text: typical.control.get(reading.language).to_owned(),
        basis,
        subject: typical.label.get(reading.language).to_owned(),
        source: typical.code.clone(),
        sample: basis == ControlBasis::Recorded && briefing.violation_join.sample,
    };
    let is_said = |typical: &TypicalViolation| hazards.iter().any(|found| found.hazard.typical.contains(&typical.iri));
    let recorded = briefing.violations.iter().filter_map(|found| reading.ontology.typical_violation(&found.id));
    let recorded = recorded.filter(|typical| !is_said(typical)).take(AGAINST_VIOLATIONS);
    let mut controls = own.chain(against_hazards(reading, hazards)).collect_vec();
    controls.extend(recorded.map(|typical| against(typical, ControlBasis::Recorded)));
    if hazards.is_empty() {
        let wanted = FILLED_TO.saturating_sub(controls.len());
        controls.extend(concerning.iter().take(wanted).map(|typical| against(typical, ControlBasis::Ontology)));
    }
    controls.into_iter().filter(|control| !control.text.is_empty()).unique_by(|control| control.text.clone()).collect()
}

/// Every hazard's first control comes before any hazard's second.
fn against_hazards(reading: &Reading, hazards: &[JobHazard<'_>]) -> Vec<Control> {
    let unsaid = hazards.iter().enumerate().flat_map(|(at, found)| {
        let controls = found.controls.iter().enumerate().skip(usize::from(at < THINGS_TO_WATCH));
        controls.map(|(turn, control)| (turn, found.hazard, control))
    });
    let in_turn = unsaid.sorted_by_key(|&(turn, ..)| turn).enumerate();
    let listed =
        in_turn.filter(|&(place, (turn, _, control))| place < AGAINST_HAZARDS || turn == 0 || control.essential);
    listed
        .map(|(_, (_, hazard, control))| Control {
            text: control.label.get(reading.language).to_owned(),
            basis: ControlBasis::Hazard,
            subject: hazard.label.get(reading.language).to_owned(),
            source: hazard.code.clone(),
            sample: false,
        })
        .collect()
}
