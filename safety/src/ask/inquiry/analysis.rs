//! The measures that are more than a count, a sum or a rate.

use serde::{Deserialize, Serialize};

use super::{Measure, Subject};

/// What a use case works out from the records that an inquiry's filters choose. Each is named as its saved question is.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Analysis {
    /// The behaviours found most often, each with a quote.
    CommonestViolations,
    /// The rates of outside and own crews, and whether the gap is real.
    OutsideCrews,
    /// The rate in the period beside the rate before it. Grouped by month, or without a period, each month's rate.
    CampaignEffect,
    ViolationFactors,
    /// One bureau's commonest behaviours, or each bureau's, beside the company's.
    BureauAgainstCompany,
    HabitualViolators,
    /// The accidents, each with its causes.
    AccidentsOnWork,
    /// The same, where one accident is meant.
    AccidentCauses,
    /// The sentences that support the cause which a filter names.
    CauseEvidence,
    CommonestCauses,
    /// The causes that appear with the one which a filter names.
    CausesTogether,
    /// The jobs assessed or declared at the mildest level that a filter names or above, then those without a level.
    SeverePlannedJobs,
    DeclaredTooMild,
}

impl Analysis {
    pub(crate) fn subject(self) -> Subject {
        match self {
            Self::CommonestViolations
            | Self::OutsideCrews
            | Self::CampaignEffect
            | Self::ViolationFactors
            | Self::BureauAgainstCompany
            | Self::HabitualViolators => Subject::Violations,
            Self::AccidentsOnWork
            | Self::AccidentCauses
            | Self::CauseEvidence
            | Self::CommonestCauses
            | Self::CausesTogether => Subject::Accidents,
            Self::SeverePlannedJobs | Self::DeclaredTooMild => Subject::PlannedJobs,
        }
    }

    /// The figure that a follow-up such as 那各专业呢 regroups.
    pub(crate) fn figure(self) -> Measure {
        if matches!(self, Self::OutsideCrews | Self::CampaignEffect) { Measure::Rate } else { Measure::Count }
    }

    pub(crate) fn is_of_one_cause(self) -> bool {
        matches!(self, Self::CauseEvidence | Self::CausesTogether)
    }
}
