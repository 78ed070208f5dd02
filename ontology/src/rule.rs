use tailboard_text::{Voltage, VoltageRange};

use crate::ns::tb;
use crate::resource::Resource;
use crate::{Error, Label};

/// One row of a grading table. Each list means "any of these, or anything narrower"; an empty one matches anything.
#[derive(Clone, Debug, PartialEq)]
pub struct GradingRule {
    pub iri: String,
    pub code: String,
    /// The rule as its table words it.
    pub label: Label,
    /// Shipped as an example, and so no regulation.
    pub example: bool,
    pub origin: Option<String>,
    pub level: String,
    pub voltage: VoltageRange,
    pub equipment: Vec<String>,
    pub acts: Vec<String>,
    pub modes: Vec<String>,
    pub positions: Vec<String>,
    pub exceptions: Vec<String>,
}

impl GradingRule {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        let bound = |property| Ok::<_, Error>(resource.number(property)?.map(Voltage::from_kilovolts));
        Ok(Self {
            iri: resource.iri(),
            code: resource.code()?,
            label: resource.label()?,
            example: resource.flag(tb::EXAMPLE),
            origin: resource.text(tb::ORIGIN),
            level: resource.required_link(tb::LEVEL)?,
            voltage: VoltageRange { min: bound(tb::MIN_VOLTAGE)?, max: bound(tb::MAX_VOLTAGE)? },
            equipment: resource.iris(tb::EQUIPMENT),
            acts: resource.iris(tb::ACT),
            modes: resource.iris(tb::MODE),
            positions: resource.iris(tb::POSITION),
            exceptions: resource.iris(tb::EXCEPT),
        })
    }
}
