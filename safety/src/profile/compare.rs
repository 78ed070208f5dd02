//! Differences of rates between groups and between periods, also within each kind of work.

use itertools::Itertools;
use tailboard_text::{message, say};

use super::field::Field;
use super::resolve::days;
use super::selection::Selection;
use super::statistics::{mantel_haenszel, newcombe};
use super::{Comparison, ComparisonVerdict, LISTED_VALUES, ProfileFilter, Rate, RateDifference, Stratum};
use crate::{Error, Reading, Result};

/// With fewer violations than this on both sides together, finding no difference shows nothing.
const FEWEST_VIOLATIONS: usize = 10;
/// The fields that say what kind of work it was, the best first.
const KINDS_OF_WORK: [&str; 2] = ["work_category", "specialty"];

/// Two values of one field, such as outside and own crews. `within` is the field of the strata, by default the work
/// category.
pub fn compare_groups(
    reading: &Reading,
    filter: &ProfileFilter,
    field: &str,
    first: &str,
    second: &str,
    within: Option<&str>,
) -> Result<Comparison> {
    compare(reading, &filter.with(field, Some(first)), &filter.with(field, Some(second)), within)
}

/// The time from `date` on, as the first, beside the time before it. Both stay within the filter's period.
pub fn compare_periods(
    reading: &Reading,
    filter: &ProfileFilter,
    date: &str,
    within: Option<&str>,
) -> Result<Comparison> {
    let start = days(date)?.0;
    let [from, to] = [&filter.from, &filter.to].map(|date| date.as_deref().map(days).transpose());
    if from?.is_some_and(|(from, _)| start <= from) || to?.is_some_and(|(_, to)| to < start) {
        return Err(Error::Invalid(message!(
            "{start} 不能把统计期分成前后两段",
            "{start} does not divide the period in two"
        )));
    }
    let after = ProfileFilter { from: Some(start.to_string()), ..filter.clone() };
    let before = ProfileFilter { to: start.yesterday().ok().map(|day| day.to_string()), ..filter.clone() };
    compare(reading, &after, &before, within)
}

/// Any two filters. The intervals take the groups to be independent, so they must share no record.
pub fn compare(
    reading: &Reading,
    first: &ProfileFilter,
    second: &ProfileFilter,
    within: Option<&str>,
) -> Result<Comparison> {
    let sides = [Selection::new(reading, first)?, Selection::new(reading, second)?];
    let shared = super::ledger::intersection(&sides[0].records, &sides[1].records).len();
    if shared > 0 {
        return Err(Error::Invalid(message!(
            "两组有 {shared} 条相同的记录，违章率无法比较",
            "the two groups share {shared} records, so their rates cannot be compared"
        )));
    }
    let ledger = &sides[0].ledger;
    let is_fixed = |field: &Field| sides.iter().any(|side| side.conditions.iter().any(|(fixed, _)| fixed == field));
    let mut usual = KINDS_OF_WORK.iter().map(|name| Field::Attribute((*name).into()));
    let named = within.map(|name| ledger.field(reading, name)).transpose()?;
    let field = named.or_else(|| usual.find(|field| ledger.attributes.contains(field) && !is_fixed(field)));
    let mut strata = field.as_ref().map(|field| strata(&sides, field)).unwrap_or_default();
    let rated = strata.iter().filter_map(|stratum| Some((counts(stratum.first.rate?), counts(stratum.second.rate?))));
    let adjusted = mantel_haenszel(rated);
    strata.truncate(LISTED_VALUES);
    let [first, second] = sides.each_ref().map(Selection::scope);
    let (difference, verdict) = judge(first.rate, second.rate);
    let is_empty = first.records == 0 && first.rate.is_none() || second.records == 0 && second.rate.is_none();
    let verdict = if is_empty { ComparisonVerdict::TooFew } else { verdict };
    let within = field.map(|field| field.label(reading));
    let mut comparison =
        Comparison { first, second, difference, verdict, within, strata, adjusted, summary: String::new() };
    comparison.summary = summary(reading, &comparison);
    Ok(comparison)
}

fn strata(sides: &[Selection<'_>; 2], field: &Field) -> Vec<Stratum> {
    let tallies = sides.each_ref().map(|side| side.tally([field]));
    let stratum = |values: &[Option<String>; 1]| {
        let [first, second] = [0, 1].map(|at| {
            sides[at].share(field, values[0].as_deref(), &tallies[at].get(values).copied().unwrap_or_default())
        });
        let (difference, verdict) = judge(first.rate, second.rate);
        let is_one_sided =
            tallies.iter().any(|tallies| !tallies.contains_key(values)) && first.rate.or(second.rate).is_some();
        let verdict = if is_one_sided { ComparisonVerdict::TooFew } else { verdict };
        Stratum { label: first.label.clone(), first, second, difference, verdict }
    };
    let strata = tallies[0].keys().merge(tallies[1].keys()).dedup().map(stratum);
    strata.sorted_by_key(|stratum| std::cmp::Reverse(stratum.first.count + stratum.second.count)).collect()
}

fn counts(rate: Rate) -> (usize, usize) {
    (rate.count, rate.inspections)
}

fn judge(first: Option<Rate>, second: Option<Rate>) -> (Option<RateDifference>, ComparisonVerdict) {
    let Some((first, second)) = first.zip(second) else { return (None, ComparisonVerdict::NoRates) };
    let difference = newcombe(counts(first), counts(second));
    let verdict = match direction(difference) {
        _ if first.small || second.small => ComparisonVerdict::TooFew,
        ComparisonVerdict::NoClearDifference if first.count + second.count < FEWEST_VIOLATIONS => {
            ComparisonVerdict::TooFew
        }
        verdict => verdict,
    };
    (Some(difference), verdict)
}

fn direction(difference: RateDifference) -> ComparisonVerdict {
    match () {
        () if difference.low > 0.0 => ComparisonVerdict::Higher,
        () if difference.high < 0.0 => ComparisonVerdict::Lower,
        () => ComparisonVerdict::NoClearDifference,
    }
}

impl ComparisonVerdict {
    pub fn label(self, language: tailboard_text::Language) -> &'static str {
        match self {
            Self::Higher => language.pick("更高", "higher"),
            Self::Lower => language.pick("更低", "lower"),
            Self::NoClearDifference => language.pick("无明显差别", "no clear difference"),
            Self::TooFew => language.pick("样本太少，无法判断", "too few to tell"),
            Self::NoRates => language.pick("检查次数未知，无法比较", "inspections not known, so no comparison"),
        }
    }
}

impl Comparison {
    /// What tells each side from the other, in words.
    pub fn names(&self) -> [String; 2] {
        [(&self.first, &self.second), (&self.second, &self.first)].map(|(side, other)| {
            let own = side.conditions.iter().filter(|condition| !other.conditions.contains(condition)).cloned();
            let differs = (&side.filter.from, &side.filter.to) != (&other.filter.from, &other.filter.to);
            let period = differs.then(|| [&side.from, &side.to].map(|date| date.as_deref().unwrap_or("…")).join(" ~ "));
            own.chain(period).join(", ")
        })
    }
}

fn summary(reading: &Reading, comparison: &Comparison) -> String {
    let [first, second] = comparison.names();
    let points = |RateDifference { value, low, high }: RateDifference| {
        let [value, low, high] = [value, low, high].map(|part| 100.0 * part);
        say!(
            reading.language,
            "{value:+.1} 个百分点，95% 区间 {low:+.1} 至 {high:+.1}",
            "{value:+.1} points, 95% interval {low:+.1} to {high:+.1}"
        )
    };
    let verdict = comparison.verdict.label(reading.language);
    let mut summary = match comparison.difference.map(points) {
        Some(points) => say!(
            reading.language,
            "“{first}”的违章率与“{second}”相比：{verdict}（{points}）。",
            "The rate of “{first}” beside “{second}”: {verdict} ({points})."
        ),
        None => say!(reading.language, "“{first}”与“{second}”：{verdict}。", "“{first}” and “{second}”: {verdict}."),
    };
    let adjusted =
        comparison.adjusted.zip(comparison.within.as_ref()).filter(|_| comparison.verdict != ComparisonVerdict::TooFew);
    if let Some((adjusted, within)) = adjusted {
        let (verdict, points) = (direction(adjusted).label(reading.language), points(adjusted));
        summary += &say!(
            reading.language,
            "在相同{within}内比较：{verdict}（{points}）。",
            " Within the same {within}: {verdict} ({points})."
        );
    }
    summary
}
