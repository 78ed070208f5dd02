//! The utility's own measures for the work, and whether the ticket states them.

use itertools::Itertools;
use tailboard_ontology::HazardControl;
use tailboard_text::{Span, fold};

use super::written::{Finding, Written};
use crate::brief::control_wording;
use crate::grade::ControlMeasure;
use crate::{Reading, Result};

/// One of the utility's own measures, beside a ticket.
pub(super) struct OwnMeasure {
    pub measure: ControlMeasure,
    /// The positions, among the job's controls, of those that it asks for.
    pub asks_for: Vec<usize>,
    /// The ticket's words for it.
    pub stated: Option<Span>,
}

/// A measure is stated in much its own words, or by stating every essential control that it asks for: 合上地刀 states a
/// procedure's 装设接地线.
pub(super) fn compare(
    reading: &Reading,
    written: &Written<'_>,
    measures: Vec<ControlMeasure>,
    controls: &[&HazardControl],
    findings: &[Finding],
) -> Result<Vec<OwnMeasure>> {
    let wordings: Vec<_> = controls.iter().map(|control| control_wording(reading, control)).try_collect()?;
    let in_own_words = written.rewordings(&measures.iter().map(|measure| measure.text.as_str()).collect_vec());
    let compared = |(measure, in_own_words): (ControlMeasure, Option<Span>)| {
        let text = fold(&measure.text);
        let asks_for = (0..controls.len()).filter(|&at| controls[at].essential && wordings[at].is_match(&text));
        let asks_for = asks_for.collect_vec();
        let places: Option<Vec<_>> = asks_for.iter().map(|&at| findings[at].stated()).collect();
        let by_controls = places.and_then(|places| places.first().copied());
        OwnMeasure { measure, asks_for, stated: in_own_words.or(by_controls) }
    };
    Ok(measures.into_iter().zip(in_own_words).map(compared).collect())
}
