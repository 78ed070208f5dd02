//! The paper's profile graphs: include, distribution and contribution edges with their values.
//!
//! They are derived when a query first names them after a commit and laid over its view, so they cost a write nothing
//! and cannot be stale.

use std::cmp::Reverse;
use std::sync::LazyLock;

use itertools::Itertools;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Literal, NamedNode, NamedNodeRef, Term, Triple};
use rayon::prelude::*;
use regex::Regex;
use tailboard_ontology::ns::{mint, profile, skos, tb};
use tailboard_text::Language;

use super::field::Field;
use super::selection::Selection;
use super::statistics::ratio;
use super::{
    ContributionTarget, Contributions, Distribution, LISTED_VALUES, PeopleCount, ProfileFilter, Rate, TOP, Violators,
    count_behaviours, terms, violators,
};
use crate::{Reading, Result, Role, graphs};

/// The bureaus with the most records have a graph of their own.
const MOST_BUREAUS: usize = 200;
const ALL_TIME: &str = "all";

/// Whether a query names the profile graphs, or any of their classes, properties or nodes.
pub(crate) fn is_named_in(query: &tailboard_kg::Query) -> bool {
    let text = query.to_string();
    text.contains(profile::BASE) || text.contains(graphs::profiles().as_str())
}

/// Whether a Cypher query uses a label or a relationship type of the profile graphs.
pub(crate) fn is_named_in_cypher(text: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)[:|]\s*`?(?:\w*profile\w*|include|distribution|contribution)\b").expect("a fixed pattern")
    });
    NAME.is_match(text)
}

/// The same reading, with the profile graphs in its default graph.
pub fn with_profile_graph(reading: &Reading) -> Result<Reading> {
    struct Extended(tailboard_kg::View);
    // Readers are shown less of the violators.
    let extended = reading.cached(if reading.actor.role > Role::Reader { "whole" } else { "for readers" }, || {
        let triples = profile_triples(reading)?;
        Ok(Extended(
            reading.unrestricted().view.extended(graphs::profiles().as_ref(), triples.iter().map(Triple::as_ref)),
        ))
    })?;
    // The cached view reaches every graph, and each actor gets only their part of it.
    Ok(Reading { view: extended.0.narrowed(|name| graphs::access(name, reading.actor.role)), ..reading.clone() })
}

fn profile_triples(reading: &Reading) -> Result<Vec<Triple>> {
    let readings = [Language::Chinese, Language::English].map(|language| reading.clone().in_language(language));
    let everything = Selection::new(reading, &ProfileFilter::default())?;
    let units = &everything.ledger.units;
    let sizes = everything.count(&everything.records, [&Field::County]);
    let by_size =
        sizes.iter().sorted_by_key(|(_, count)| Reverse(**count)).filter_map(|([bureau], _)| bureau.as_deref());
    let bureaus = by_size.flat_map(|bureau| units.upwards(bureau)).unique().take(MOST_BUREAUS).collect_vec();
    let years = everything.ledger.months.iter().map(|month| Some(&month[..4])).dedup();
    let periods = [None].into_iter().chain(years).collect_vec();
    let of_period = |&year: &Option<&str>| -> Result<Vec<Triple>> {
        let filter =
            ProfileFilter { from: year.map(str::to_owned), to: year.map(str::to_owned), ..ProfileFilter::default() };
        let company = Selection::new(reading, &filter)?;
        let documents = terms::Documents::new(&company);
        let of_bureau = |&bureau: &&str| {
            let own = Selection::among(
                reading,
                &ProfileFilter { bureau: Some(bureau.to_owned()), ..filter.clone() },
                &company.records,
            )?;
            if own.records.is_empty() { Ok(Vec::new()) } else { Writer::profile(&readings, &own, &documents, year) }
        };
        let mut all: Vec<_> = bureaus.par_iter().map(of_bureau).collect::<Result<_>>()?;
        all.push(Writer::profile(&readings, &company, &documents, year)?);
        Ok(all.into_iter().flatten().collect())
    };
    let profiles: Vec<_> = periods.iter().map(of_period).try_collect()?;
    Ok(profiles.into_iter().flatten().chain(declarations()).collect())
}

/// What Cypher needs to show the edges' nodes as relationships with properties.
fn declarations() -> Vec<Triple> {
    let edges = [
        (profile::DISTRIBUTION, "DISTRIBUTION", profile::SHARE, profile::OF_VALUE),
        (profile::CONTRIBUTION, "CONTRIBUTION", profile::CONTRIBUTES, profile::TO_PROFILE),
    ];
    let edge = |(class, name, from, to): (NamedNodeRef<'_>, &str, NamedNodeRef<'_>, NamedNodeRef<'_>)| {
        [
            Triple::new(class, tb::EDGE_TYPE, Literal::from(name)),
            Triple::new(class, tb::EDGE_FROM, from),
            Triple::new(class, tb::EDGE_TO, to),
        ]
    };
    let classes = [profile::COMPANY_PROFILE, profile::BUREAU_PROFILE]
        .map(|class| Triple::new(class, rdfs::SUB_CLASS_OF, profile::PROFILE));
    edges.into_iter().flat_map(edge).chain(classes).collect()
}

/// Writes the graph of one profile.
struct Writer<'a> {
    /// In Chinese and in English.
    readings: &'a [Reading; 2],
    triples: Vec<Triple>,
}

impl<'a> Writer<'a> {
    fn profile(
        readings: &'a [Reading; 2],
        selection: &Selection<'_>,
        documents: &terms::Documents<'_>,
        year: Option<&str>,
    ) -> Result<Vec<Triple>> {
        let mut writer = Self { readings, triples: Vec::new() };
        let (bureau, period) = (selection.filter.bureau.as_deref(), year.unwrap_or(ALL_TIME));
        let root = mint(
            &format!("{}{period}/", profile::BASE),
            &bureau.map_or("company".into(), |name| format!("bureau-{name}")),
        );
        let class = if bureau.is_some() { profile::BUREAU_PROFILE } else { profile::COMPANY_PROFILE };
        writer.describe(
            &root,
            class,
            bureau.unwrap_or("company"),
            bureau.map_or(["全公司", "company"], |name| [name; 2]),
        );
        let scope = selection.scope();
        writer.add(&root, profile::PERIOD, Literal::from(period));
        writer.count(&root, profile::RECORDS, scope.records);
        writer.count(&root, profile::VIOLATIONS, scope.violations);
        writer.rate(&root, scope.rate);
        if scope.sample {
            writer.add(&root, tb::SAMPLE, Literal::from(true));
        }

        let (factors, contributions) = selection.factors();
        for distribution in
            factors.iter().chain(&selection.findings()).chain([&selection.distribution(&Field::Bureau, LISTED_VALUES)])
        {
            writer.distribution(&root, &selection.ledger.field(selection.reading, &distribution.name)?, distribution);
        }
        writer.contributions(&root, &contributions);
        let behaviours = writer.include(&root, "behaviour", ["典型违章", "typical violation"]);
        for counted in count_behaviours(selection.reading, &selection.violations).iter().take(TOP) {
            let own_words = counted
                .typical
                .is_none()
                .then(|| counted.describe(selection.reading))
                .transpose()?
                .map(|found| found.label)
                .unwrap_or_default();
            let labels = counted.typical.map_or([own_words.as_str(); 2], |typical| typical.label.both());
            let count = counted.records.len();
            writer.share(&behaviours, counted.id, labels, Some((count, ratio(count, scope.violations))));
        }
        let key_terms = writer.include(&root, "key_term", ["关键术语", "key term"]);
        for term in documents.key_terms(selection) {
            let labels = writer.value_labels(&Field::Term, Some(&term.term));
            let edge = writer.share(
                &key_terms,
                &term.term,
                labels.each_ref().map(String::as_str),
                Some((term.count, ratio(term.count, scope.violations))),
            );
            writer.add(&edge, profile::WEIGHT, Literal::from(term.weight));
        }
        selection.violators_to_show().iter().for_each(|violators| writer.violators(&root, violators));
        Ok(writer.triples)
    }

    fn distribution(&mut self, root: &NamedNode, field: &Field, distribution: &Distribution) {
        let aspect = self.include(root, &distribution.name, field.labels(&self.readings[0].ontology));
        for share in &distribution.shares {
            let labels = self.value_labels(field, share.value.as_deref());
            let edge = self.share(
                &aspect,
                share.value.as_deref().unwrap_or_default(),
                labels.each_ref().map(String::as_str),
                Some((share.count, share.share)),
            );
            self.rate(&edge, share.rate);
            share.rank.into_iter().for_each(|rank| self.count(&edge, tb::RANK, rank));
        }
    }

    fn contributions(&mut self, root: &NamedNode, contributions: &Contributions) {
        let target = if contributions.target == Some(ContributionTarget::Violated) { "violated" } else { "severity" };
        for factor in &contributions.factors {
            let aspect = below(root, &factor.name);
            let edge = below(&aspect, "contribution");
            self.edge(&aspect, profile::CONTRIBUTES, &edge, profile::CONTRIBUTION, profile::TO_PROFILE, root);
            for (property, value) in [
                (profile::VALUE, factor.normalised),
                (profile::CORRECTED, factor.corrected_share),
                (profile::INFORMATION, factor.information),
            ] {
                self.add(&edge, property, Literal::from(value));
            }
            self.count(&edge, profile::RECORDS, factor.records);
            self.add(&edge, profile::TARGET, Literal::from(target));
        }
    }

    /// A hidden cell is an edge without values.
    fn violators(&mut self, root: &NamedNode, found: &Violators) {
        let all = self.include(root, "violators", ["违章人员", "violators"]);
        self.count(&all, profile::THRESHOLD, found.threshold);
        self.add(&all, profile::WINDOW, Literal::from(format!("{}/{}", found.from, found.to)));
        for (key, labels, group) in [
            ("habitual", ["习惯性违章人员", "habitual"], &found.habitual),
            ("occasional", ["偶发性违章人员", "occasional"], &found.occasional),
        ] {
            let people = self.include(&all, key, labels);
            group.people.into_iter().for_each(|count| self.count(&people, profile::COUNT, count));
            for (key, labels, cells) in [
                ("age", ["年龄", "age"], &group.by_age),
                ("qualification", ["资质", "qualification"], &group.by_qualification),
            ] {
                let aspect = self.include(&people, key, labels);
                for PeopleCount { value, people, share, .. } in cells {
                    let labels = self.readings.each_ref().map(|reading| violators::label(reading, value));
                    self.share(&aspect, value, labels.each_ref().map(String::as_str), people.zip(*share));
                }
            }
        }
    }

    fn include(&mut self, whole: &NamedNode, key: &str, labels: [&str; 2]) -> NamedNode {
        let aspect = below(whole, key);
        self.describe(&aspect, profile::ASPECT, key, labels);
        self.add(whole, profile::INCLUDE, aspect.clone());
        aspect
    }

    /// Gives the edge's node.
    fn share(&mut self, aspect: &NamedNode, key: &str, labels: [&str; 2], figures: Option<(usize, f64)>) -> NamedNode {
        let value = below(aspect, &format!("value-{key}"));
        self.describe(&value, profile::VALUE_CLASS, key, labels);
        let edge = below(&value, "share");
        self.edge(aspect, profile::SHARE, &edge, profile::DISTRIBUTION, profile::OF_VALUE, &value);
        if let Some((count, share)) = figures {
            self.count(&edge, profile::COUNT, count);
            self.add(&edge, profile::VALUE, Literal::from(share));
        }
        edge
    }

    fn edge(
        &mut self,
        start: &NamedNode,
        from: NamedNodeRef<'_>,
        edge: &NamedNode,
        class: NamedNodeRef<'_>,
        to: NamedNodeRef<'_>,
        end: &NamedNode,
    ) {
        self.add(start, from, edge.clone());
        self.add(edge, rdf::TYPE, class);
        self.add(edge, to, end.clone());
    }

    fn describe(&mut self, node: &NamedNode, class: NamedNodeRef<'_>, key: &str, labels: [&str; 2]) {
        self.add(node, rdf::TYPE, class);
        self.add(node, profile::KEY, Literal::from(key));
        for (label, tag) in labels.into_iter().zip(["zh", "en"]) {
            self.add(node, skos::PREF_LABEL, Literal::new_language_tagged_literal_unchecked(label, tag));
        }
    }

    fn value_labels(&self, field: &Field, value: Option<&str>) -> [String; 2] {
        self.readings.each_ref().map(|reading| field.value_label(reading, value))
    }

    fn rate(&mut self, node: &NamedNode, rate: Option<Rate>) {
        let Some(rate) = rate else { return };
        self.count(node, tb::INSPECTIONS, rate.inspections);
        for (property, value) in [(profile::RATE, rate.value), (profile::LOW, rate.low), (profile::HIGH, rate.high)] {
            self.add(node, property, Literal::from(value));
        }
    }

    fn count(&mut self, node: &NamedNode, property: NamedNodeRef<'_>, count: usize) {
        self.add(node, property, Literal::from(count as u64));
    }

    fn add(&mut self, node: &NamedNode, property: NamedNodeRef<'_>, value: impl Into<Term>) {
        self.triples.push(Triple::new(node.clone(), property, value));
    }
}

fn below(node: &NamedNode, name: &str) -> NamedNode {
    mint(&format!("{}/", node.as_str()), name)
}
