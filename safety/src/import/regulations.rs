//! Importing codes and circulars, clause by clause.

use itertools::Itertools;
use oxrdf::{NamedNode, NamedNodeRef};
use tailboard_import::{Document, DocumentPart, Fact, Failure, Import, Importer, Place, TableFile};
use tailboard_ingest::{Field, Source};
use tailboard_ontology::ns::{mint, tb};
use tailboard_ontology::{Ontology, TypicalViolation};
use tailboard_text::{Folded, message};

use crate::matcher::{Matcher, Phrase};
use crate::records::digest;
use crate::regulations::{FoundClause, HEADING_SEPARATOR, Splitter};
use crate::{Reading, Result};

const BASE: &str = "https://tailboard.example/clause/";
/// The share of a typical violation's control that a clause must hold to be linked to it.
const LEAST_OF_CONTROL: f32 = 0.4;
/// The report shows this much of each clause.
const SHOWN_CHARS: usize = 40;

/// Documents as numbered clauses, each linked to the terms, hazards and typical violations that it speaks of.
pub(super) struct Regulations {
    splitter: Splitter,
    /// The control of each typical violation.
    controls: Matcher,
}

impl Importer for Regulations {
    fn what(&self) -> &'static str {
        "regulations"
    }

    fn fields(&self, _: &Reading) -> Vec<Field> {
        Vec::new()
    }

    fn is_document(&self, _: &Import<'_>, _: &Source) -> bool {
        true
    }

    fn read_document(&mut self, import: &mut Import<'_>, document: Document<'_>) -> Result<(), Failure> {
        let (file, clauses) = (document.name().into_inner(), document.parts(|text| self.splitter.split(text))?);
        if clauses.iter().all(|clause| clause.number.is_empty()) {
            import.report.warnings.push(message!(
                "{file} 没有条款号，每个段落按一条导入",
                "{file} has no numbered clauses, so each paragraph is taken as one"
            ));
        }
        clauses.iter().for_each(|clause| self.add(import, &file, clause));
        Ok(())
    }

    fn read_tables(&mut self, _: &mut Import<'_>, _: TableFile) -> Result<(), Failure> {
        unreachable!("every regulation is a document")
    }
}

impl Regulations {
    pub fn new(ontology: &Ontology) -> Result<Self> {
        let control = |typical: &TypicalViolation| Phrase::of(&ontology.vocabulary, &typical.control.zh);
        let controls = Matcher::new(&ontology.typical_violations.iter().map(control).collect_vec());
        Ok(Self { splitter: Splitter::new(&ontology.phrasebook)?, controls })
    }

    fn add(&self, import: &mut Import<'_>, file: &str, clause: &FoundClause) {
        let FoundClause { document, headings, number, text, line, .. } = clause;
        let document = document.as_deref().unwrap_or_else(|| file.rsplit_once('.').map_or(file, |(stem, _)| stem));
        let (place, headings) = (Place { file: file.to_owned(), row: *line }, headings.join(HEADING_SEPARATOR));
        let texts = [(tb::TITLE, document), (tb::SECTION, &headings), (tb::CLAUSE_NUMBER, number), (tb::QUOTE, text)];
        let mut fact = Fact::new(mint(BASE, &digest(&format!("{document}\n{text}"))), tb::CLAUSE).with_texts(texts);
        for (property, iri) in self.links(&import.reading.ontology, text) {
            fact = fact.with(property, NamedNode::new_unchecked(iri));
        }
        let is_new = import.add_fact(fact, &place);
        let read_as = [document, &headings, number].iter().filter(|part| !part.is_empty()).join(HEADING_SEPARATOR);
        let opening = String::from_iter(text.chars().take_while(|&c| c != '\n').take(SHOWN_CHARS));
        import.report.accept(&place, &opening, vec![read_as], is_new);
    }

    fn links<'o>(&self, ontology: &'o Ontology, text: &str) -> Vec<(NamedNodeRef<'static>, &'o String)> {
        let folded = Folded::new(text);
        let terms = ontology.vocabulary.find(&folded).into_iter().map(|(_, term)| (tb::ABOUT, &term.iri));
        let hazards = ontology.hazards.iter().filter(|hazard| hazard.is_named_in(folded.as_str()));
        let asked = self.controls.fits(&Phrase::of(&ontology.vocabulary, text)).into_iter();
        let typical =
            asked.filter(|fit| fit.of_wording >= LEAST_OF_CONTROL).map(|fit| &ontology.typical_violations[fit.wording]);
        let hazards = hazards.map(|hazard| (tb::HAZARD, &hazard.iri));
        terms.chain(hazards).chain(typical.map(|typical| (tb::TYPICAL, &typical.iri))).unique().collect()
    }
}

impl DocumentPart for FoundClause {
    fn texts(&mut self) -> Vec<&mut String> {
        self.document.iter_mut().chain(&mut self.headings).chain([&mut self.text]).collect()
    }

    fn is_of_a_code(&self) -> bool {
        self.is_of_a_code
    }
}
