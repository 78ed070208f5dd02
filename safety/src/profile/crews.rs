//! Which crews are outside ones, in a ledger that has no field for it.

use std::sync::Arc;

use regex::Regex;
use tailboard_text::fold;

use super::Units;
use crate::{Reading, Result};

/// The field that tells outside crews from the utility's own, and the notations of its two codes.
pub(crate) const OPERATING_UNIT: &str = "operating_unit";
pub(crate) const OUTSIDE: &str = "outside";
pub(crate) const OWN: &str = "own";
/// The role of a kept column that tells the same, such as 是否外包.
pub(crate) const OUTSOURCED: &str = "outsourced";

/// The words for either kind of crew.
pub(crate) struct Crews {
    own_unit: Regex,
    outside_cell: Regex,
    /// The values that the field has for own crews and for outside ones.
    labels: [String; 2],
}

impl Crews {
    pub fn of(reading: &Reading) -> Result<Arc<Self>> {
        reading.cached_for_ontology("", || {
            let ontology = &reading.ontology;
            let code = |notation| ontology.code_list(OPERATING_UNIT)?.read_cell(notation);
            Ok(Self {
                own_unit: ontology.phrasebook.regex("^<<ask-own-crew>>$")?,
                outside_cell: ontology.phrasebook.regex("^<<ask-outside>>$")?,
                labels: [OWN, OUTSIDE]
                    .map(|notation| code(notation).map_or(notation, |code| &code.label.zh).to_owned()),
            })
        })
    }

    /// By the name of a crew's unit: it is neither a word such as 本单位 nor one of the utility's bureaus.
    pub fn is_outside_unit(&self, units: &Units, spelling: &str) -> bool {
        !self.own_unit.is_match(&fold(spelling)) && !units.is_of_the_utility(units.name(spelling))
    }

    /// By a cell of a column such as 是否外包.
    pub fn says_outside(&self, cell: &str) -> bool {
        self.outside_cell.is_match(&fold(cell))
    }

    pub fn label(&self, is_outside: bool) -> &str {
        &self.labels[usize::from(is_outside)]
    }
}
