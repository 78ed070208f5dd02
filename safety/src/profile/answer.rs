//! What a profile answers. Each `filter` selects the records behind the figure beside it.

use async_graphql::{Enum, SimpleObject};
use serde::{Deserialize, Serialize};

use super::{Behaviour, ProfileFilter};
use crate::cause_name::CauseName;
use crate::paging::PageInfo;
use crate::records::Record;

/// The violation profile of the company, of one bureau or of any other filter.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Profile {
    #[graphql(flatten)]
    #[serde(flatten)]
    pub scope: ProfileScope,
    /// By bureau; within a bureau, by county.
    pub bureaus: Distribution,
    /// The factors of the work.
    pub factors: Vec<Distribution>,
    /// Severities, problem types, violation types and the five commonest codes.
    pub findings: Vec<Distribution>,
    pub contributions: Contributions,
    /// The commonest whole behaviours.
    pub behaviours: Vec<BehaviourShare>,
    /// The five terms of the highest TF-IDF, with one document for each bureau.
    pub key_terms: Vec<KeyTerm>,
    /// For a bureau or unit, how it differs from the whole company.
    pub company: Option<CompanyContrast>,
    /// Null when no dated violation has a staff identifier, and for a reader under any filter.
    pub violators: Option<Violators>,
    pub trend: Trend,
    pub gaps: Gaps,
}

/// What an answer was counted from.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ProfileScope {
    /// The filter with names, terms and dates resolved.
    pub filter: ProfileFilter,
    /// Its conditions in words.
    pub conditions: Vec<String>,
    /// The period asked for, or else the first record's date. As YYYY-MM-DD.
    pub from: Option<String>,
    pub to: Option<String>,
    /// Rows of the ledger, clean inspections included.
    pub records: usize,
    /// Records with a violation.
    pub violations: usize,
    /// Records without a date.
    pub undated: usize,
    /// Null when the number of inspections is not known.
    pub rate: Option<Rate>,
    /// Whether any record is synthetic data of the demo.
    pub sample: bool,
    /// What a reader of these figures must know.
    pub notes: Vec<String>,
}

/// Inspections with a violation over all inspections, with the 95% Wilson interval.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Rate {
    /// The violations of the months and bureaus whose inspections are known.
    pub count: usize,
    pub inspections: usize,
    pub value: f64,
    pub low: f64,
    pub high: f64,
    /// Too few inspections to rank or compare.
    pub small: bool,
}

/// How the violations spread over the values of one field.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Distribution {
    /// The field, as a filter names it.
    pub name: String,
    pub label: String,
    pub shares: Vec<Share>,
    /// The violations of the values that are too many to list.
    pub others: usize,
}

/// One value of a distribution.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Share {
    /// Null for the records that have none.
    pub value: Option<String>,
    pub label: String,
    /// Records with a violation.
    pub count: usize,
    /// Their part of all violations. It is not a rate: the busiest group has the largest.
    pub share: f64,
    pub rate: Option<Rate>,
    /// By rate, 1 the highest. Null without a rate, and for a small sample.
    pub rank: Option<usize>,
    pub filter: ProfileFilter,
}

/// One distribution with its scope.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Breakdown {
    pub scope: ProfileScope,
    pub distribution: Distribution,
}

/// What the factors are measured against.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ContributionTarget {
    /// Whether an inspection found a violation.
    Violated,
    /// How severe a violation was.
    Severity,
}

/// How strongly each factor is associated with the target. Association is not cause.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Contributions {
    /// Null when neither target varies.
    pub target: Option<ContributionTarget>,
    /// The target in words, and why it is that one.
    pub note: String,
    /// The sample size.
    pub records: usize,
    /// By corrected value, the highest first.
    pub factors: Vec<Contribution>,
}

/// One factor's mutual information with the target, in nats.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Contribution {
    pub name: String,
    pub label: String,
    /// The records that have both a value and a target. Only they are counted.
    pub records: usize,
    /// How many values it takes.
    pub values: usize,
    pub information: f64,
    /// Its part of all factors' information, as in the paper. It favours factors with many values.
    pub normalised: f64,
    /// The mean information over every permutation of the target.
    pub by_chance: f64,
    /// The information beyond chance, times the part of the sample that has a value.
    pub corrected: f64,
    /// Its part of all factors' corrected information.
    pub corrected_share: f64,
    /// Whether chance alone would give this much less than one time in twenty.
    pub clear: bool,
}

/// A behaviour and its part of the violations.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct BehaviourShare {
    #[graphql(flatten)]
    #[serde(flatten)]
    pub behaviour: Behaviour,
    pub share: f64,
    pub filter: ProfileFilter,
}

/// The commonest behaviours with their scope.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct BehaviourRanking {
    pub scope: ProfileScope,
    pub behaviours: Vec<BehaviourShare>,
}

/// A term of the vocabulary, its synonyms fused.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct KeyTerm {
    pub term: String,
    pub label: String,
    /// The violations that name it.
    pub count: usize,
    /// Its TF-IDF; for a distinctive term, the lower bound of how much more of the violations name it here.
    pub weight: f64,
    pub filter: ProfileFilter,
}

/// The whole company beside one bureau or unit.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct CompanyContrast {
    pub violations: usize,
    /// The company's five commonest behaviours.
    pub behaviours: Vec<BehaviourShare>,
    /// The terms that are clearly commoner here than in the rest of the company.
    pub distinctive_terms: Vec<KeyTerm>,
}

/// People with violations, as aggregates that open onto no record.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Violators {
    /// A person with at least this many violations in the window is habitual.
    pub threshold: usize,
    /// The window, as YYYY-MM-DD.
    pub from: String,
    pub to: String,
    /// Numbers of people below this are hidden, with any other that would give them away.
    pub smallest_cell: usize,
    /// The window's violations that name no staff identifier.
    pub unattributed: usize,
    pub habitual: ViolatorGroup,
    pub occasional: ViolatorGroup,
    /// The sense of "habitual" and the rules above, in words.
    pub note: String,
}

/// Habitual or occasional violators.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ViolatorGroup {
    /// Null when hidden.
    pub people: Option<usize>,
    pub by_age: Vec<PeopleCount>,
    pub by_qualification: Vec<PeopleCount>,
}

/// The people of one age band or qualification; those missing from the roster are `unknown`.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct PeopleCount {
    /// The same in both languages.
    pub value: String,
    pub label: String,
    /// Null when hidden.
    pub people: Option<usize>,
    pub share: Option<f64>,
}

/// Violations month by month.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Trend {
    /// Whether a rise is one of the rate. If not it is one of the count, which more inspections would also cause.
    pub by_rate: bool,
    /// The months in which the ledger has any record.
    pub months: Vec<TrendMonth>,
}

/// One month of a trend.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct TrendMonth {
    /// As YYYY-MM.
    pub month: String,
    pub count: usize,
    pub rate: Option<Rate>,
    /// Whether it, or the quarter that it ends, lies further above the two years before than noise explains.
    pub rise: bool,
    pub filter: ProfileFilter,
}

/// Where the ledger and the accident reports agree and differ.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Gaps {
    /// The accidents that have causes: those on the filter's work, of any time and place.
    pub accidents: usize,
    /// Frequent violations whose causes appear in accidents.
    pub dangerous: Vec<DangerousViolation>,
    /// Accident causes that none of these violations leads to.
    pub unrecorded: Vec<UnrecordedCause>,
}

/// A frequent typical violation whose causes appear in accidents.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct DangerousViolation {
    pub code: String,
    pub label: String,
    pub violations: usize,
    pub filter: ProfileFilter,
    /// Those of its causes that accidents have.
    pub causes: Vec<CauseName>,
    /// The IRIs of those accidents.
    pub accidents: Vec<String>,
}

/// A cause of accidents that inspections never record.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct UnrecordedCause {
    pub cause: CauseName,
    /// The IRIs of the accidents that have it.
    pub accidents: Vec<String>,
    /// The typical violations that would show it; none if no inspection could.
    pub look_for: Vec<String>,
}

/// Two groups or two periods side by side.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Comparison {
    pub first: ProfileScope,
    pub second: ProfileScope,
    /// The first rate less the second, with Newcombe's interval.
    pub difference: Option<RateDifference>,
    pub verdict: ComparisonVerdict,
    /// The field whose values are the strata, in words.
    pub within: Option<String>,
    /// The same comparison within each kind of work.
    pub strata: Vec<Stratum>,
    /// The Mantel-Haenszel difference, which the mix of work cannot cause.
    pub adjusted: Option<RateDifference>,
    /// The answer in a sentence or two.
    pub summary: String,
}

/// A difference of rates with its 95% interval.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct RateDifference {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// What a comparison shows of the first group.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ComparisonVerdict {
    Higher,
    Lower,
    /// The interval holds zero.
    NoClearDifference,
    TooFew,
    /// The inspections are not known, and counts alone cannot be compared.
    NoRates,
}

/// A comparison within one kind of work.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Stratum {
    pub label: String,
    pub first: Share,
    pub second: Share,
    pub difference: Option<RateDifference>,
    pub verdict: ComparisonVerdict,
}

/// One page of the records behind a figure, the latest first.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ProfileRecords {
    pub scope: ProfileScope,
    /// On all pages.
    pub total: usize,
    pub records: Vec<Record>,
    pub page_info: PageInfo,
}
