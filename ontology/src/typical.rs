use serde::{Deserialize, Serialize};

use crate::ns::{skos, tb, tv};
use crate::resource::Resource;
use crate::{Error, Label};

/// What a negation cue says of the word that it governs.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Polarity {
    /// Not done or not there: 未, 没有, 无, 漏.
    Omitted,
    /// Done badly or in a bad state: 错, 不规范, 破损.
    Wrong,
    /// Told not to: 严禁, 不得. It says nothing of what happened.
    Forbidden,
}

/// A whole unsafe behaviour that recurs on site, with its causes and its control measure.
#[derive(Clone, Debug)]
pub struct TypicalViolation {
    pub iri: String,
    pub code: String,
    pub label: Label,
    pub wordings: Vec<String>,
    /// `None` when doing the thing is itself the fault: 跨越遮栏.
    pub polarity: Option<Polarity>,
    pub actions: Vec<String>,
    pub objects: Vec<String>,
    /// The terms of the work that it belongs to; empty when it belongs to all work.
    pub concerns: Vec<String>,
    pub severity: Option<String>,
    pub problem_type: Option<String>,
    pub violation_type: Option<String>,
    pub causes: Vec<String>,
    pub control: Label,
    /// It is an entry of the utility's own catalogue, so a record of it takes its severity and its points.
    pub listed: bool,
    pub points: Option<f64>,
    /// The starter's typical violations whose place this entry takes in hazards, clauses and decisions.
    pub stands_for: Vec<String>,
}

impl TypicalViolation {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        let polarity = match resource.text(tb::POLARITY).as_deref() {
            Some("omitted") => Some(Polarity::Omitted),
            Some("wrong") => Some(Polarity::Wrong),
            Some("done") | None => None,
            Some(other) => {
                return Err(resource.invalid(format!("has tb:polarity {other:?}, not omitted, wrong or done")));
            }
        };
        Ok(Self {
            iri: resource.iri(),
            code: resource.code()?,
            label: resource.label()?,
            wordings: resource.texts(skos::ALT_LABEL),
            polarity,
            actions: resource.iris(tb::ACTION),
            objects: resource.iris(tb::OBJECT),
            concerns: resource.iris(tb::CONCERNS),
            severity: resource.link(tb::SEVERITY),
            problem_type: resource.link(tb::PROBLEM_TYPE),
            violation_type: resource.link(tb::VIOLATION_TYPE),
            causes: resource.iris(tb::CAUSE),
            control: resource.wording(tb::CONTROL),
            listed: resource.flag(tb::LISTED),
            points: resource.number(tb::POINTS)?,
            stands_for: resource.iris(tb::STANDS_FOR),
        })
    }

    /// Whether it is one of `tv:V001` and so on, which a catalogue replaces.
    pub fn is_of_the_starter(&self) -> bool {
        let number = self.iri.strip_prefix(tv::BASE).and_then(|name| name.strip_prefix('V'));
        number.is_some_and(|number| number.parse::<u16>().is_ok())
    }
}
