//! The Tailboard ontology: its Turtle files, their typed form and their checks.
//!
//! Resources refer to each other by IRI. [`Ontology::from_graph`] reads whatever triples it is given, so a workspace's
//! own terms, causes, scales and rules need no rebuild.

mod check;
mod code;
mod entity_type;
mod error;
mod files;
mod hazard;
mod label;
mod merge;
pub mod ns;
mod phrasebook;
mod resource;
mod rule;
mod scale;
mod taxonomy;
mod turtle;
mod typical;
mod vocabulary;
mod writer;

pub use check::{Diagnostic, check};
pub use code::{Code, CodeList};
pub use entity_type::EntityType;
pub use error::Error;
pub use files::OntologyFiles;
pub use hazard::{Distance, DistanceTable, Hazard, HazardControl, Outcome, WorkKind};
pub use label::Label;
pub use merge::StarterChange;
use oxrdf::{Graph, TripleRef};
pub use phrasebook::{Cue, Phrasebook};
use resource::{Resource, Statements};
pub use rule::{GradingRule, TableNote};
pub use scale::{Level, Scale};
pub use taxonomy::{Cause, Taxonomy};
pub use turtle::{SHAPES_FILE, parse_turtle, starter_files, starter_graph};
pub use typical::{Polarity, TypicalViolation};
pub use vocabulary::{Kind, Term, Vocabulary};
pub use writer::{abbreviated, write_turtle};

use crate::ns::tb;

/// Everything that knowledge engineers maintain, typed. Lists are in the order of their IRIs.
#[derive(Debug)]
pub struct Ontology {
    pub vocabulary: Vocabulary,
    pub phrasebook: Phrasebook,
    pub entity_types: Vec<EntityType>,
    pub taxonomy: Taxonomy,
    /// Those in force: with a catalogue, its entries and none of the starter's.
    pub typical_violations: Vec<TypicalViolation>,
    /// The starter's, if a catalogue has replaced them.
    pub replaced_violations: Vec<TypicalViolation>,
    /// The gravest first.
    pub hazards: Vec<Hazard>,
    /// Each after those that it depends on.
    pub work_kinds: Vec<WorkKind>,
    pub distance_tables: Vec<DistanceTable>,
    pub distances: Vec<Distance>,
    pub code_lists: Vec<CodeList>,
    pub scales: Vec<Scale>,
    pub rules: Vec<GradingRule>,
    pub table_notes: Vec<TableNote>,
}

impl Ontology {
    /// Reads the typed form. It fails only on what it cannot represent; finding every fault is the checker's job.
    pub fn from_graph(graph: &Graph) -> Result<Self, Error> {
        Self::from_triples(graph)
    }

    /// The same from triples in any order, which may repeat.
    pub fn from_triples<'a>(triples: impl IntoIterator<Item = TripleRef<'a>>) -> Result<Self, Error> {
        let graph = &Statements::new(triples);
        let mut ontology = Self {
            vocabulary: Vocabulary::new(Resource::read_all(graph, tb::TERM_CLASS, Term::read)?)?,
            phrasebook: Phrasebook(Resource::read_all(graph, tb::CUE_CLASS, Cue::read)?),
            entity_types: Resource::read_all(graph, tb::ENTITY_TYPE_CLASS, EntityType::read)?,
            taxonomy: Taxonomy::new(Resource::read_all(graph, tb::CAUSE_CLASS, Cause::read)?)?,
            typical_violations: Resource::read_all(graph, tb::TYPICAL_VIOLATION, TypicalViolation::read)?,
            replaced_violations: Vec::new(),
            hazards: Hazard::read_all(graph)?,
            work_kinds: WorkKind::read_all(graph)?,
            distance_tables: Resource::read_all(graph, tb::DISTANCE_TABLE_CLASS, DistanceTable::read)?,
            distances: Resource::read_all(graph, tb::SAFETY_DISTANCE, Distance::read)?,
            code_lists: Resource::read_all(graph, tb::CODE_LIST, CodeList::read)?,
            scales: Resource::read_all(graph, tb::SCALE_CLASS, Scale::read)?,
            rules: Resource::read_all(graph, tb::GRADING_RULE, GradingRule::read)?,
            table_notes: Resource::read_all(graph, tb::TABLE_NOTE, TableNote::read)?,
        };
        if ontology.typical_violations.iter().any(|typical| typical.listed) {
            ontology.put_catalogue_in_force();
        }
        Ok(ontology)
    }

    fn put_catalogue_in_force(&mut self) {
        self.replaced_violations = self.typical_violations.extract_if(.., |it| it.is_of_the_starter()).collect();
        for hazard in &mut self.hazards {
            let is_named = |typical: &&TypicalViolation| {
                typical.stands_for.iter().chain([&typical.iri]).any(|iri| hazard.typical.contains(iri))
            };
            hazard.typical = self.typical_violations.iter().filter(is_named).map(|it| it.iri.clone()).collect();
        }
    }

    /// The entity type that `term` has in records of `class`, if their type set has a place for it.
    pub fn entity_type(&self, term: &Term, class: &str) -> Option<&EntityType> {
        self.entity_types.iter().find(|found| found.record_class == class && found.term_kinds.contains(&term.kind_iri))
    }

    /// The code list of a record's field, such as `severity`.
    pub fn code_list(&self, field: &str) -> Option<&CodeList> {
        self.code_lists.iter().find(|list| list.field == field)
    }

    /// The typical violation with this IRI, or else the one entry of the catalogue that stands for it.
    pub fn typical_violation(&self, iri: &str) -> Option<&TypicalViolation> {
        let mut standing = self.typical_violations.iter().filter(|it| it.stands_for.iter().any(|own| own == iri));
        let only = || standing.next().filter(|_| standing.next().is_none());
        self.typical_violations.iter().find(|typical| typical.iri == iri).or_else(only)
    }

    pub fn scale(&self, iri: &str) -> Option<&Scale> {
        self.scales.iter().find(|scale| scale.iri == iri)
    }

    /// A level and the scale that it belongs to.
    pub fn level(&self, iri: &str) -> Option<(&Scale, &Level)> {
        self.scales.iter().find_map(|scale| Some((scale, scale.levels.iter().find(|level| level.iri == iri)?)))
    }
}

#[cfg(test)]
mod tests {
    use tailboard_text::Folded;

    use super::*;

    #[test]
    fn the_starter_ontology_is_whole() {
        let ontology = Ontology::from_graph(&starter_graph()).unwrap();
        let taxonomy = &ontology.taxonomy;
        let at_depth =
            |depth| taxonomy.causes().iter().filter(|cause| taxonomy.path(&cause.iri).len() == depth).count();
        assert_eq!((at_depth(1), at_depth(2)), (4, 17));
        assert!(taxonomy.leaves().count() >= 119);
        assert!(taxonomy.leaves().all(|leaf| !leaf.cues.is_empty() && !leaf.definition.zh.is_empty()));
        assert!(ontology.vocabulary.terms().len() >= 600);
        assert!(ontology.rules.len() >= 40 && ontology.rules.iter().all(|rule| rule.example));
        assert_eq!(ontology.code_lists.iter().filter(|list| list.is_factor).count(), 7);
        assert!(ontology.typical_violations.len() >= 80);
        for typical in &ontology.typical_violations {
            assert!(!typical.control.zh.is_empty() && !typical.causes.is_empty(), "{}", typical.code);
            assert!(typical.causes.iter().all(|cause| taxonomy.get(cause).is_some()), "{}", typical.code);
        }
    }

    #[test]
    fn synonyms_reach_one_term() {
        let vocabulary = Ontology::from_graph(&starter_graph()).unwrap().vocabulary;
        let found: Vec<_> =
            vocabulary.find(&Folded::new("ct、流变、电流互感器、PT")).iter().map(|(_, term)| &term.iri).collect();
        assert_eq!([found[1], found[2]], [found[0]; 2]);
        assert_ne!(found[3], found[0]);
    }
}
