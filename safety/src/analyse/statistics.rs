//! Causes counted over accidents. An accident counts once for a cause and once for each of its ancestors.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use async_graphql::{Enum, SimpleObject};
use itertools::Itertools;
use oxrdf::NamedNodeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tailboard_kg::{Column, Rows, TermId};
use tailboard_ontology::Kind;
use tailboard_ontology::ns::tb;
use tailboard_text::Span;

use super::CausePath;
use super::review::named;
use super::selection::latest_first;
use crate::records::Quote;
use crate::{Reading, Result};

/// The accidents quoted for each cause.
const QUOTED: usize = 3;

/// The causes of a set of accidents.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct CauseCounts {
    /// The accidents counted over, with or without a cause.
    pub accidents: usize,
    /// Those with at least one cause.
    pub coded: usize,
    /// The date of the earliest, as YYYY-MM-DD.
    pub from: Option<String>,
    /// The date of the latest.
    pub to: Option<String>,
    /// Whether any is synthetic data of the demo.
    pub sample: bool,
    /// The causes that accidents were given, commonest first.
    pub causes: Vec<CauseCount>,
    /// The roots and groups above those, commonest first.
    pub ancestors: Vec<CauseCount>,
}

/// How many accidents have a cause, or one below it.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct CauseCount {
    pub cause: CausePath,
    pub accidents: usize,
    /// Those in which a person accepted or added it.
    pub reviewed: usize,
    /// Those in which it is only proposed.
    pub unreviewed: usize,
    /// The IRIs of all of them: reviewed ones first, then the latest.
    pub records: Vec<String>,
    /// The best sentence from each of the first three that have one.
    pub evidence: Vec<Quote>,
}

/// What accidents are grouped by.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[graphql(name = "AccidentGrouping")]
pub enum Grouping {
    /// The kind of work and the working mode.
    Work,
    Equipment,
    AccidentType,
    Year,
    Quarter,
    Month,
}

/// The causes of the accidents that share a kind of work, equipment, type or period.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct CauseGroup {
    /// A term's name, or a period such as 2025, 2025-Q2 or 2025-06.
    pub name: String,
    pub counts: CauseCounts,
}

/// Two causes that occur in the same accidents. That is association, and no claim that one led to the other.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct CausePair {
    pub first: CausePath,
    pub second: CausePath,
    /// The accidents with both.
    pub together: usize,
    pub with_first: usize,
    pub with_second: usize,
    /// The accidents with any cause, which is the denominator of both base rates.
    pub coded: usize,
    /// How many would have both if the two were unrelated.
    pub expected: f64,
    /// `together` over `expected`.
    pub lift: f64,
    /// The IRIs of the accidents with both, latest first.
    pub records: Vec<String>,
}

/// The accidents under each node of the taxonomy, latest first, each with whether a person confirmed it.
struct Tally<'a> {
    nodes: BTreeMap<&'a str, Vec<(TermId, bool)>>,
    /// The nodes that some accident was given directly.
    given: BTreeSet<&'a str>,
    accidents: Vec<TermId>,
    coded: usize,
}

impl<'a> Tally<'a> {
    fn new(reading: &'a Reading, accidents: &[TermId]) -> Self {
        let mut accidents: Vec<_> = accidents.iter().copied().unique().collect();
        latest_first(reading, &mut accidents);
        let places: FxHashMap<TermId, usize> = accidents.iter().copied().zip(0..).collect();
        let accepted: FxHashSet<_> = values_of(reading, &accidents, tb::ACCEPTED_CAUSE).into_iter().collect();
        let found = values_of(reading, &accidents, tb::CAUSE).into_iter();
        let by_cause = found.map(|pair @ (accident, cause)| (cause, (places[&accident], accepted.contains(&pair))));
        let (mut nodes, mut given) = (BTreeMap::<&str, Vec<(usize, bool)>>::new(), BTreeSet::new());
        let mut is_coded = vec![false; accidents.len()];
        for (cause, cases) in by_cause.into_group_map() {
            let path = reading.ontology.taxonomy.path(reading.text(cause));
            given.extend(path.last().map(|cause| cause.iri.as_str()));
            cases.iter().for_each(|&(place, _)| is_coded[place] |= !path.is_empty());
            path.into_iter().for_each(|node| nodes.entry(&node.iri).or_default().extend(&cases));
        }
        // An accident is confirmed for a node if any of its causes below that is.
        let once_each = |mut cases: Vec<(usize, bool)>| {
            cases.sort_unstable_by_key(|&(place, reviewed)| (place, !reviewed));
            cases.dedup_by_key(|(place, _)| *place);
            cases.into_iter().map(|(place, reviewed)| (accidents[place], reviewed)).collect()
        };
        let nodes = nodes.into_iter().map(|(node, cases)| (node, once_each(cases))).collect();
        Self { nodes, given, coded: is_coded.into_iter().filter(|&is_coded| is_coded).count(), accidents }
    }
}

/// Each of some accidents with each value that it has of a property.
fn values_of(reading: &Reading, accidents: &[TermId], property: NamedNodeRef<'_>) -> Vec<(TermId, TermId)> {
    let mut rows = Rows::of(&reading.view, accidents.iter().copied());
    let column = rows.join(Column::SUBJECT, property);
    rows.values(Column::SUBJECT).flatten().zip(rows.values(column).flatten()).collect()
}

/// Counts the causes of these accidents.
pub fn commonest(reading: &Reading, accidents: &[TermId]) -> CauseCounts {
    let mut counts = unquoted(reading, accidents);
    counts.causes.iter_mut().chain(&mut counts.ancestors).for_each(|count| count.quote(reading));
    counts
}

impl CauseCount {
    /// Fills in `evidence`.
    pub(crate) fn quote(&mut self, reading: &Reading) {
        let accidents = self.records.iter().filter_map(|iri| reading.node(iri));
        self.evidence =
            accidents.filter_map(|accident| best_quote(reading, accident, &self.cause.id)).take(QUOTED).collect();
    }
}

/// [`commonest`] without the evidence.
pub fn unquoted(reading: &Reading, accidents: &[TermId]) -> CauseCounts {
    let Tally { nodes, given, accidents, coded } = Tally::new(reading, accidents);
    let count = |(iri, mut found): (&str, Vec<(TermId, bool)>)| {
        found.sort_by_key(|&(_, reviewed)| !reviewed);
        let reviewed = found.iter().filter(|(_, reviewed)| *reviewed).count();
        Some(CauseCount {
            cause: CausePath::of(reading, iri)?,
            accidents: found.len(),
            reviewed,
            unreviewed: found.len() - reviewed,
            records: found.iter().map(|&(accident, _)| reading.text(accident).to_owned()).collect(),
            evidence: Vec::new(),
        })
    };
    let counts = nodes.into_iter().filter_map(count).sorted_by_key(|count| Reverse((count.accidents, count.reviewed)));
    let (causes, ancestors) = counts.partition(|count| given.contains(count.cause.id.as_str()));
    // The tally has put the latest first.
    let dates = || accidents.iter().filter_map(|&accident| reading.value(accident, tb::DATE));
    CauseCounts {
        accidents: accidents.len(),
        coded,
        from: dates().next_back().map(str::to_owned),
        to: dates().next().map(str::to_owned),
        sample: !values_of(reading, &accidents, tb::SAMPLE).is_empty(),
        causes,
        ancestors,
    }
}

/// The most relevant evidence in an accident for a cause or any below it, a reviewed one before others.
fn best_quote(reading: &Reading, accident: TermId, cause: &str) -> Option<Quote> {
    let supports = |&evidence: &TermId| {
        let path = reading.ontology.taxonomy.path(reading.value(evidence, tb::SUPPORTS).unwrap_or_default());
        path.iter().any(|node| node.iri == cause)
    };
    let ranked = |evidence: TermId| {
        let number = |property| reading.value(evidence, property)?.parse::<f64>().ok();
        let span = Span::new(number(tb::START)? as usize, number(tb::END)? as usize);
        let rank = (reading.value(evidence, tb::REVIEW).is_some(), (number(tb::SCORE)? * 100.0) as u32);
        // Of equals the later wins: a report words its causes after telling the story.
        Some((rank, span))
    };
    let (_, span) = reading.objects(accident, tb::EVIDENCE).into_iter().filter(supports).filter_map(ranked).max()?;
    Some(reading.quote(accident, Some(span)))
}

/// Counts causes within each group of these accidents: periods in order, and terms with the most accidents first.
/// An accident belongs to every kind of work or equipment that it is about.
pub fn commonest_by(reading: &Reading, accidents: &[TermId], grouping: Grouping) -> Vec<CauseGroup> {
    let terms = |accident, property, kinds: &[Kind]| {
        let named = reading.objects(accident, property);
        let terms = named.into_iter().flat_map(|term| reading.ontology.vocabulary.ancestors(reading.text(term)));
        let terms = terms.filter(|term| kinds.contains(&term.kind) && !term.general && term.replaced_by.is_none());
        terms.map(|term| term.label.get(reading.language).to_owned()).unique().collect::<Vec<_>>()
    };
    let period = |accident, name: fn(jiff::civil::Date) -> String| {
        Vec::from_iter(reading.day_of(accident).map(|day| name(day.0)))
    };
    let mut groups: BTreeMap<String, Vec<TermId>> = BTreeMap::new();
    for &accident in accidents {
        let names = match grouping {
            Grouping::Work => terms(accident, tb::ABOUT, &[Kind::Act, Kind::Mode]),
            Grouping::Equipment => terms(accident, tb::ABOUT, &[Kind::Equipment]),
            Grouping::AccidentType => terms(accident, tb::ACCIDENT_TYPE, &[Kind::AccidentType]),
            Grouping::Year => period(accident, |date| date.year().to_string()),
            Grouping::Quarter => period(accident, |date| format!("{}-Q{}", date.year(), (date.month() + 2) / 3)),
            Grouping::Month => period(accident, |date| format!("{}-{:02}", date.year(), date.month())),
        };
        names.into_iter().for_each(|name| groups.entry(name).or_default().push(accident));
    }
    let groups =
        groups.into_iter().map(|(name, accidents)| CauseGroup { name, counts: commonest(reading, &accidents) });
    let mut groups: Vec<_> = groups.collect();
    if matches!(grouping, Grouping::Work | Grouping::Equipment | Grouping::AccidentType) {
        groups.sort_by_key(|group| Reverse(group.counts.accidents));
    }
    groups
}

/// The pairs of causes that share any of these accidents, those furthest above their expected number first.
/// With `cause` (an IRI, code or name), only its pairs, in which it comes first.
pub fn together(reading: &Reading, accidents: &[TermId], cause: Option<&str>) -> Result<Vec<CausePair>> {
    let tally = Tally::new(reading, accidents);
    let candidates: Vec<(&str, &str)> = match cause.map(|name| named(reading, name)).transpose()? {
        Some(cause) => tally.given.iter().map(|&other| (cause.iri.as_str(), other)).collect(),
        None => tally.given.iter().copied().tuple_combinations().collect(),
    };
    let members: BTreeMap<&str, BTreeSet<TermId>> =
        tally.nodes.iter().map(|(&node, found)| (node, found.iter().map(|found| found.0).collect())).collect();
    let pair = |(first, second): (&str, &str)| {
        let (of_first, of_second) = (tally.nodes.get(first)?, members.get(second)?);
        let both = of_first.iter().filter(|(accident, _)| of_second.contains(accident));
        let records: Vec<_> = both.map(|&(accident, _)| reading.text(accident).to_owned()).collect();
        records.first()?;
        let (first, second) = (CausePath::of(reading, first)?, CausePath::of(reading, second)?);
        // A cause always occurs with its own ancestors.
        if first.path.starts_with(&second.path) || second.path.starts_with(&first.path) {
            return None;
        }
        let expected = (of_first.len() * of_second.len()) as f64 / tally.coded as f64;
        Some(CausePair {
            first,
            second,
            together: records.len(),
            with_first: of_first.len(),
            with_second: of_second.len(),
            coded: tally.coded,
            expected,
            lift: records.len() as f64 / expected,
            records,
        })
    };
    // Lift alone would put every pair of causes that each occurred once at the top.
    let excess = |pair: &CausePair| pair.together as f64 - pair.expected;
    Ok(candidates.into_iter().filter_map(pair).sorted_by(|a, b| excess(b).total_cmp(&excess(a))).collect())
}
