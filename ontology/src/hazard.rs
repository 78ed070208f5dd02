//! What can kill or trip plant, the kinds of work that bring it, and its direct controls.

use rustc_hash::FxHashSet;
use tailboard_text::{Voltage, VoltageRange, fold};

use crate::ns::{skos, tb};
use crate::resource::{Resource, Statements};
use crate::{Cue, Error, Label};

/// A danger that belongs to some work and not to all: induced voltage, an open CT circuit, a confined space.
#[derive(Clone, Debug)]
pub struct Hazard {
    pub iri: String,
    pub code: String,
    pub label: Label,
    /// The worst that it does.
    pub outcome: Outcome,
    /// Its place among the hazards of the same outcome; the smallest is said first.
    pub rank: u32,
    /// The kinds of work that bring it.
    pub when: Vec<String>,
    /// In the order in which to say them.
    pub controls: Vec<HazardControl>,
    /// The typical violations that let it happen.
    pub typical: Vec<String>,
    /// Folded words by which regulations speak of it.
    cues: Vec<String>,
    /// Folded words by which a report says that it came about.
    signs: Vec<String>,
    /// The table that gives its safety distance.
    pub distance_table: Option<String>,
    /// An example, not the utility's own regulation.
    pub example: bool,
}

/// The worst that a hazard does.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub label: Label,
    /// 1 is the gravest.
    pub rank: u32,
    /// Records never push such a hazard out of a briefing.
    pub serious: bool,
}

/// One thing to do against a hazard.
#[derive(Clone, Debug)]
pub struct HazardControl {
    pub iri: String,
    pub label: Label,
    rank: u32,
    /// A ticket that does not state it lacks it. Other controls are advice.
    pub essential: bool,
    /// The kinds of work that it is for; empty if it is for all that bring the hazard.
    pub when: Vec<String>,
    /// How tickets state it.
    pub wording: Cue,
}

/// Work as hazards see it: a line outage, live work, lifting beside live plant.
#[derive(Clone, Debug)]
pub struct WorkKind {
    pub iri: String,
    pub label: Label,
    /// A job is such work if it names one of these terms, has this wording or is one of the kinds in `when`,
    pub terms: Vec<String>,
    pub wording: Cue,
    when: Vec<String>,
    /// provided that it is all of these kinds
    requires: Vec<String>,
    /// and none of these.
    except_when: Vec<String>,
}

/// Safety distances for one situation, such as a crane beside live plant.
#[derive(Clone, Debug)]
pub struct DistanceTable {
    pub iri: String,
    pub label: Label,
    /// What a utility's sheet may call it.
    pub synonyms: Vec<String>,
}

/// One row of a table of safety distances.
#[derive(Clone, Debug)]
pub struct Distance {
    pub table: String,
    pub voltages: VoltageRange,
    pub metres: f64,
    pub origin: Option<String>,
    pub example: bool,
}

impl Hazard {
    /// Every hazard, the gravest first.
    pub(crate) fn read_all(graph: &Statements<'_>) -> Result<Vec<Self>, Error> {
        let mut hazards = Resource::read_all(graph, tb::HAZARD_CLASS, Self::read)?;
        hazards.sort_by_key(|hazard| (hazard.outcome.rank, hazard.rank));
        Ok(hazards)
    }

    /// Whether a folded sentence of a report says that it came about.
    pub fn came_about_in(&self, folded: &str) -> bool {
        self.signs.iter().any(|sign| folded.contains(sign))
    }

    /// Whether a folded clause of a regulation speaks of it.
    pub fn is_named_in(&self, folded: &str) -> bool {
        self.cues.iter().any(|cue| folded.contains(cue))
    }

    fn read(resource: Resource<'_>) -> Result<Self, Error> {
        let outcome = resource.links(tb::OUTCOME).pop().ok_or_else(|| resource.invalid("has no tb:outcome"))?;
        let controls = resource.subjects(tb::AGAINST).into_iter().map(HazardControl::read);
        let mut controls = controls.collect::<Result<Vec<_>, _>>()?;
        controls.sort_by_key(|control| control.rank);
        Ok(Self {
            iri: resource.iri(),
            code: resource.code()?,
            label: resource.label()?,
            outcome: Outcome { label: outcome.label()?, rank: rank(outcome)?, serious: outcome.flag(tb::SERIOUS) },
            rank: rank(resource)?,
            when: resource.iris(tb::WHEN),
            controls,
            typical: resource.iris(tb::TYPICAL),
            cues: folded_words(resource, tb::CUE),
            signs: folded_words(resource, tb::WORDS),
            distance_table: resource.link(tb::DISTANCE_TABLE),
            example: resource.flag(tb::EXAMPLE),
        })
    }
}

fn folded_words(resource: Resource<'_>, property: oxrdf::NamedNodeRef<'static>) -> Vec<String> {
    resource.texts(property).iter().map(|words| fold(words)).filter(|words| !words.is_empty()).collect()
}

/// What has no rank comes first, so that a utility's own addition is not lost behind the examples.
fn rank(resource: Resource<'_>) -> Result<u32, Error> {
    Ok(resource.number(tb::RANK)?.unwrap_or_default())
}

impl HazardControl {
    fn read(resource: Resource<'_>) -> Result<Self, Error> {
        Ok(Self {
            iri: resource.iri(),
            label: resource.label()?,
            rank: rank(resource)?,
            essential: resource.flag(tb::ESSENTIAL),
            when: resource.iris(tb::WHEN),
            wording: Cue::wording(resource)?,
        })
    }
}

impl WorkKind {
    /// Every kind of work, each after those that it depends on.
    pub(crate) fn read_all(graph: &Statements<'_>) -> Result<Vec<Self>, Error> {
        let mut waiting = Resource::read_all(graph, tb::WORK_KIND, Self::read)?;
        let mut ordered = Vec::new();
        while !waiting.is_empty() {
            let unplaced: FxHashSet<String> = waiting.iter().map(|kind| kind.iri.clone()).collect();
            let (blocked, free): (Vec<_>, Vec<_>) =
                waiting.into_iter().partition(|kind| kind.depends_on().any(|other| unplaced.contains(other)));
            if free.is_empty() {
                let problem = "depends on a kind of work that depends on itself".into();
                return Err(Error::Resource { iri: blocked[0].iri.clone(), problem });
            }
            ordered.extend(free);
            waiting = blocked;
        }
        Ok(ordered)
    }

    fn read(resource: Resource<'_>) -> Result<Self, Error> {
        Ok(Self {
            iri: resource.iri(),
            label: resource.label()?,
            terms: resource.iris(tb::CONCERNS),
            wording: Cue::wording(resource)?,
            when: resource.iris(tb::WHEN),
            requires: resource.iris(tb::REQUIRES),
            except_when: resource.iris(tb::EXCEPT_WHEN),
        })
    }

    fn depends_on(&self) -> impl Iterator<Item = &String> {
        self.when.iter().chain(&self.requires).chain(&self.except_when)
    }

    /// Whether a job is such work, given whether it names one of the terms or has the wording, and what else it is.
    pub fn holds(&self, is_named: bool, other_kinds: &FxHashSet<&str>) -> bool {
        let is = |kind: &String| other_kinds.contains(kind.as_str());
        let needs_no_sign = self.terms.is_empty() && self.wording.is_empty() && self.when.is_empty();
        (is_named || needs_no_sign || self.when.iter().any(is))
            && self.requires.iter().all(is)
            && !self.except_when.iter().any(is)
    }
}

impl DistanceTable {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        Ok(Self { iri: resource.iri(), label: resource.label()?, synonyms: resource.texts(skos::ALT_LABEL) })
    }
}

impl Distance {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        let bound = |property| Ok::<_, Error>(resource.number(property)?.map(Voltage::from_kilovolts));
        Ok(Self {
            table: resource.required_link(tb::DISTANCE_TABLE)?,
            voltages: VoltageRange { min: bound(tb::MIN_VOLTAGE)?, max: bound(tb::MAX_VOLTAGE)? },
            metres: resource.number(tb::METRES)?.ok_or_else(|| resource.invalid("has no tb:metres"))?,
            origin: resource.text(tb::ORIGIN),
            example: resource.flag(tb::EXAMPLE),
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Ontology, parse_turtle, starter_graph};

    #[test]
    fn every_starter_hazard_has_work_and_controls() {
        let hazards = Ontology::from_graph(&starter_graph()).unwrap().hazards;
        assert!(hazards.is_sorted_by_key(|hazard| hazard.outcome.rank) && hazards.len() >= 70);
        for hazard in &hazards {
            assert!(hazard.example && !hazard.when.is_empty() && !hazard.controls.is_empty(), "{}", hazard.code);
            assert!(hazard.controls.iter().all(|control| !control.wording.is_empty()), "{}", hazard.code);
        }
    }

    #[test]
    fn kinds_of_work_cannot_depend_on_themselves() {
        let turtle = r#"@prefix tb: <https://tailboard.example/ns#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
            <w:a> a tb:WorkKind ; skos:prefLabel "甲" ; tb:requires <w:b> .
            <w:b> a tb:WorkKind ; skos:prefLabel "乙" ; tb:exceptWhen <w:a> ."#;
        let error = Ontology::from_graph(&parse_turtle("test", turtle).unwrap().into_iter().collect()).unwrap_err();
        assert!(error.to_string().contains("depends on itself"), "{error}");
    }
}
