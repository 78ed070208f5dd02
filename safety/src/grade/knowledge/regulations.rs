//! Importing codes and circulars, clause by clause.

use itertools::Itertools;
use oxrdf::{Literal, NamedNode, Triple};
use rustc_hash::FxHashSet;
use tailboard_ingest::{Source, read_document};
use tailboard_ontology::ns::{mint, tb};
use tailboard_ontology::{Ontology, TypicalViolation};
use tailboard_reader::personal::{Masker, mask};
use tailboard_text::{Folded, message};

use super::{KnowledgeImport, KnowledgeOptions, Place, describe, file_name, known_origin};
use crate::batch::Batch;
use crate::matcher::{Matcher, Phrase};
use crate::records::digest;
use crate::regulations::{FoundClause, HEADING_SEPARATOR, Splitter};
use crate::{Actor, Result, Role, Workspace};

const BASE: &str = "https://tailboard.example/clause/";
/// The share of a typical violation's control that a clause must hold to be linked to it.
const LEAST_OF_CONTROL: f32 = 0.4;
/// The report shows this much of each clause.
const SHOWN_CHARS: usize = 40;

/// Imports documents as numbered clauses, each linked to the terms, hazards and typical violations that it speaks of.
pub fn import_regulations(
    workspace: &Workspace,
    actor: &Actor,
    sources: &[Source],
    options: &KnowledgeOptions,
) -> Result<KnowledgeImport> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    let ontology = &reading.ontology;
    let splitter = Splitter::new(&ontology.phrasebook)?;
    let control = |typical: &TypicalViolation| Phrase::of(&ontology.vocabulary, &typical.control.zh);
    let controls = Matcher::new(&ontology.typical_violations.iter().map(control).collect_vec());
    let (mut report, mut seen) = (KnowledgeImport::default(), FxHashSet::default());
    let mut batch = Batch { what: "regulations".into(), ..Batch::default() };
    for source in sources {
        let (file, clauses) = (file_name(source), splitter.split(&read_document(source)?));
        if clauses.iter().all(|clause| clause.number.is_empty()) {
            report.warnings.push(message!(
                "{file} 没有条款号，每个段落按一条导入",
                "{file} has no numbered clauses, so each paragraph is taken as one"
            ));
        }
        for FoundClause { document, headings, number, text, line, .. } in clauses.into_iter().map(masked) {
            let document =
                document.unwrap_or_else(|| file.rsplit_once('.').map_or(&*file, |(stem, _)| stem).to_owned());
            let node = mint(BASE, &digest(&format!("{document}\n{text}")));
            let (place, headings) = (Place { file: file.clone(), row: line }, headings.join(HEADING_SEPARATOR));
            let (known, is_first) = (known_origin(&reading, &node), seen.insert(node.clone()));
            if is_first {
                let origin = known.map_or_else(|| place.to_string(), str::to_owned);
                let texts = [
                    (tb::TITLE, document.as_str()),
                    (tb::SECTION, &headings),
                    (tb::CLAUSE_NUMBER, &number),
                    (tb::QUOTE, &text),
                    (tb::ORIGIN, &origin),
                ];
                batch.facts.extend(describe(&node, tb::CLAUSE, &texts, options.sample));
                batch.facts.extend(links(ontology, &controls, &node, &text));
                batch.facts.push(Triple::new(node, tb::RANK, Literal::from(seen.len() as u64)));
            }
            let read_as = [document, headings, number].iter().filter(|part| !part.is_empty()).join(HEADING_SEPARATOR);
            let opening = String::from_iter(text.chars().take_while(|&c| c != '\n').take(SHOWN_CHARS));
            report.accept(&place, &opening, vec![read_as], is_first && known.is_none());
        }
    }
    report.store(&reading, batch, sources, options)
}

/// A code's terms can look like names (单母, 高阻), so there only the names that the tagger is sure of are hidden.
fn masked(clause: FoundClause) -> FoundClause {
    let masker = Masker::default();
    let hide = |text: &str| {
        if clause.is_of_a_code { masker.mask_sure(text).into_owned() } else { mask(text).into_owned() }
    };
    FoundClause {
        document: clause.document.as_deref().map(hide),
        headings: clause.headings.iter().map(|heading| hide(heading)).collect(),
        number: clause.number.clone(),
        is_of_a_code: clause.is_of_a_code,
        text: hide(&clause.text),
        line: clause.line,
    }
}

fn links(ontology: &Ontology, controls: &Matcher, clause: &NamedNode, text: &str) -> Vec<Triple> {
    let folded = Folded::new(text);
    let terms = ontology.vocabulary.find(&folded).into_iter().map(|(_, term)| (tb::ABOUT, &term.iri));
    let hazards = ontology.hazards.iter().filter(|hazard| hazard.is_named_in(folded.as_str()));
    let asked = controls.fits(&Phrase::of(&ontology.vocabulary, text)).into_iter();
    let typical =
        asked.filter(|fit| fit.of_wording >= LEAST_OF_CONTROL).map(|fit| &ontology.typical_violations[fit.wording]);
    let all = terms
        .chain(hazards.map(|hazard| (tb::HAZARD, &hazard.iri)))
        .chain(typical.map(|typical| (tb::TYPICAL, &typical.iri)));
    all.unique().map(|(property, iri)| Triple::new(clause.clone(), property, NamedNode::new_unchecked(iri))).collect()
}
