//! The records about a term or a voltage. Synonyms, merges and narrower terms resolve here, at query time.

use oxrdf::NamedNodeRef;
use oxrdf::vocab::rdf;
use rustc_hash::FxHashSet;
use tailboard_kg::{Column, Rows, TermId};
use tailboard_ontology::ns::tb;
use tailboard_text::Voltage;

use crate::Reading;
use crate::records::RecordKind;

impl Reading {
    /// The records of a kind whose work is on `term`, on anything narrower, or on a compound that implies either.
    pub fn about(&self, kind: RecordKind, term: &str) -> FxHashSet<TermId> {
        self.linked(kind, term, &[tb::ABOUT])
    }

    /// Those, and the records that name the term in any other way: as gear, a document or a step left out.
    pub fn mentioning(&self, kind: RecordKind, term: &str) -> FxHashSet<TermId> {
        self.linked(kind, term, &[tb::ABOUT, tb::MENTIONS])
    }

    /// As [`Self::mentioning`] for all kinds together, with anything else that users' own triples link so.
    pub fn all_mentioning(&self, term: &str) -> FxHashSet<TermId> {
        self.links(term, &[tb::ABOUT, tb::MENTIONS]).into_iter().collect()
    }

    /// The voltage of a record's work, if it is known.
    pub fn voltage(&self, record: TermId) -> Option<Voltage> {
        self.value(record, tb::KILOVOLTS)?.parse().ok().map(Voltage::from_kilovolts)
    }

    fn linked(&self, kind: RecordKind, term: &str, properties: &[NamedNodeRef<'_>]) -> FxHashSet<TermId> {
        let mut records = Rows::of(&self.view, self.links(term, properties));
        records.having(Column::SUBJECT, rdf::TYPE, kind.class());
        records.values(Column::SUBJECT).flatten().collect()
    }

    fn links(&self, term: &str, properties: &[NamedNodeRef<'_>]) -> Vec<TermId> {
        let terms = self.ontology.vocabulary.covered_by(term);
        let links = terms.iter().flat_map(|term| properties.iter().map(move |&property| (property, &term.iri)));
        links.flat_map(|(property, iri)| self.subjects(property, NamedNodeRef::new_unchecked(iri))).collect()
    }
}
