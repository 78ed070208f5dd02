//! A person's word on two spellings. Each is stored as an import, so that `undo` takes it back.

use async_graphql::SimpleObject;
use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode, NamedNodeRef, Triple};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tailboard_ontology::ns::{mint, skos, tb};
use tailboard_text::{Language, Progress, Silent, fold, message};

use super::proposals::{Spelling, spellings};
use crate::batch::Batch;
use crate::imports::ImportEntry;
use crate::reextract::reread;
use crate::{Actor, Error, Reading, Result, Role, Workspace};

const MERGE: &str = "merge";
const REFUSED_MERGE: &str = "refused merge";
const ARROW: &str = " → ";
const FOUND_TERMS: &str = "https://tailboard.example/term/found-";
const PAIRS: &str = "https://tailboard.example/spellings/";
/// Its value is the two spellings, joined by the arrow.
const KEPT_APART: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/ns#keptApart");

/// A merge, or a refusal of one, as stored.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct MergeDecision {
    /// What `undo` takes.
    pub id: u64,
    /// The records that now read differently.
    pub records: usize,
}

/// Makes `variant` another spelling of `into`, which becomes a term if it is not one, and links the records' mentions.
/// A merge across type, polarity, voltage or number is refused. It takes the place of an earlier refusal of the pair.
pub fn merge(
    workspace: &Workspace,
    actor: &Actor,
    variant: &str,
    into: &str,
    progress: &dyn Progress,
) -> Result<MergeDecision> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    if let Some(&id) = in_force(&reading, MERGE, variant, into)?.last() {
        return Ok(MergeDecision { id, records: 0 });
    }
    let all = spellings(&reading);
    let (from, target) = (find(&all, variant)?, find(&all, into)?);
    if let Some(term) = from.term {
        let name = term.label.get(reading.language);
        return Err(Error::Conflict(message!(
            "{variant} 已经是术语“{name}”的写法；合并术语请导入术语表",
            "{variant} already spells the term {name}; terms are merged in the ontology's files"
        )));
    }
    if from.text == target.text {
        return Err(Error::Invalid(message!(
            "{variant} 和 {into} 是同一种写法",
            "{variant} and {into} are one spelling"
        )));
    }
    if let Some(crossed) = from.meaning().conflict(&target.meaning()) {
        return Err(Error::Invalid(message!(
            "{variant} 和 {into} 的类型、正反含义、电压或编号不同，不能合并",
            "{variant} and {into} differ in {crossed}, which a merge never crosses"
        )));
    }

    let label = |text: &str| Literal::new_language_tagged_literal_unchecked(text, Language::of([text]).tag());
    let found = mint(FOUND_TERMS, &target.text);
    let term = target.term.map_or_else(|| found.clone(), |term| NamedNode::new_unchecked(&term.iri));
    let mut knowledge = vec![Triple::new(term.clone(), skos::ALT_LABEL, label(&from.text))];
    // Each merge into a found term declares it afresh, so undoing one leaves the others whole.
    if term == found {
        let kind = target.term.map(|term| &term.kind_iri).or_else(|| usual_kind(&reading, &target.entity_types));
        let kind = kind.ok_or_else(|| Error::Invalid(format!("no kind of term is read as the type of {into}")))?;
        knowledge.extend([
            Triple::new(term.clone(), rdf::TYPE, tb::TERM_CLASS),
            Triple::new(term.clone(), tb::KIND, NamedNode::new_unchecked(kind)),
            Triple::new(term, skos::PREF_LABEL, label(&target.text)),
        ]);
    }
    let source = [&from.text, ARROW, &target.text].concat();
    let batch = Batch { what: MERGE.into(), source, knowledge, ..Batch::default() };
    let id = batch.store(workspace, actor)?.id;
    for refusal in
        [in_force(&reading, REFUSED_MERGE, variant, into)?, in_force(&reading, REFUSED_MERGE, into, variant)?].concat()
    {
        take_back(workspace, actor, refusal)?;
    }
    Ok(MergeDecision { id, records: relink(workspace, actor, &batch.source, progress)? })
}

/// Records that two spellings are different things, so that their merge is not proposed again.
/// It takes back an earlier merge of the pair.
pub fn keep_apart(workspace: &Workspace, actor: &Actor, variant: &str, into: &str) -> Result<MergeDecision> {
    actor.require(Role::Editor)?;
    let reading = workspace.read(actor)?;
    if let Some(&id) = in_force(&reading, REFUSED_MERGE, variant, into)?.last() {
        return Ok(MergeDecision { id, records: 0 });
    }
    let all = spellings(&reading);
    let source = [&find(&all, variant)?.text, ARROW, &find(&all, into)?.text].concat();
    for merged in in_force(&reading, MERGE, variant, into)? {
        take_back(workspace, actor, merged)?;
    }
    let facts = vec![Triple::new(mint(PAIRS, &source), KEPT_APART, Literal::new_simple_literal(&source))];
    let batch = Batch { what: REFUSED_MERGE.into(), source, facts, ..Batch::default() };
    Ok(MergeDecision { id: batch.store(workspace, actor)?.id, records: 0 })
}

/// The ids of the decisions of one kind that are in force on a pair.
fn in_force(reading: &Reading, what: &str, variant: &str, into: &str) -> Result<Vec<u64>> {
    let source = [&fold(variant), ARROW, &fold(into)].concat();
    let entries =
        reading.imports()?.into_iter().filter(|entry| !entry.undone && entry.what == what && entry.source == source);
    Ok(entries.map(|entry| entry.id).collect())
}

/// Undoes a merge or a refusal.
fn take_back(workspace: &Workspace, actor: &Actor, id: u64) -> Result<()> {
    let (_, entry) = workspace.commit(actor, &format!("undo import {id}"), |edit| edit.undo_import(id))?;
    after_undo(workspace, actor, &entry)
}

/// Unlinks the mentions of an import that was undone, if it was a merge.
pub(crate) fn after_undo(workspace: &Workspace, actor: &Actor, entry: &ImportEntry) -> Result<()> {
    if entry.what == MERGE {
        relink(workspace, actor, &entry.source, &Silent)?;
    }
    Ok(())
}

/// The pairs that people refused to merge, in both orders.
pub(crate) fn kept_apart(reading: &Reading) -> FxHashSet<(String, String)> {
    let pairs = reading.pairs(KEPT_APART).into_iter().filter_map(|(_, pair)| reading.text(pair).split_once(ARROW));
    pairs.flat_map(|(a, b)| [(a.to_owned(), b.to_owned()), (b.to_owned(), a.to_owned())]).collect()
}

/// Reads again the records whose reading the merge of this `pair` can change.
fn relink(workspace: &Workspace, actor: &Actor, pair: &str, progress: &dyn Progress) -> Result<usize> {
    let reading = workspace.read(actor)?;
    let (variant, into) = pair.split_once(ARROW).unwrap_or((pair, pair));
    let target_is_found = reading.ontology.vocabulary.named(into).is_none_or(|term| term.iri.starts_with(FOUND_TERMS));
    let spelt = |text: String| text.contains(variant) || (target_is_found && text.contains(into));
    let texts = [tb::TEXT, tb::WORK, tb::TITLE].into_iter().flat_map(|property| reading.pairs(property));
    let records: FxHashSet<_> =
        texts.filter(|&(_, text)| spelt(fold(reading.text(text)))).map(|(record, _)| record).collect();
    // Records that were imported without models stay so. A model's version is a hash, unlike other producers' names.
    let by_model = |&record: &_| {
        let parts = [tb::MENTION, tb::EVIDENCE].into_iter().flat_map(|property| reading.objects(record, property));
        parts
            .filter_map(|part| reading.value(part, tb::PRODUCER))
            .any(|name| name.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    let models = records.iter().any(by_model);
    Ok(reread(&reading, records, models, progress)?.changed)
}

fn find<'a>(all: &'a [Spelling<'a>], text: &str) -> Result<&'a Spelling<'a>> {
    let folded = fold(text);
    let found = all.iter().find(|spelling| spelling.text == folded);
    found.ok_or_else(|| {
        Error::NotFound(message!(
            "{text} 既不是术语，也不是任何记录中的实体",
            "{text} is neither a term nor an entity of any record"
        ))
    })
}

/// The commonest kind among the terms that are read as the first of these types.
fn usual_kind<'a>(reading: &'a Reading, entity_types: &[String]) -> Option<&'a String> {
    let entity_type = reading.ontology.entity_types.iter().find(|known| Some(&known.name) == entity_types.first())?;
    let terms = reading.ontology.vocabulary.terms();
    entity_type.term_kinds.iter().max_by_key(|&kind| terms.iter().filter(|term| term.kind_iri == *kind).count())
}
