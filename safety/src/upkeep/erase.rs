//! Erasure: removing a person or a record, and then rewriting the store so that none of its bytes is left.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use itertools::Itertools;
use oxrdf::{Literal, LiteralRef, QuadRef, TermRef};
use serde::Serialize;
use tailboard_import::Recipe;
use tailboard_kg::{Commit, lexical_form};
use tailboard_ontology::ns::tb;
use tailboard_reader::personal::{Masker, mask_all};

use super::redact::Redactor;
use crate::commit::Edit;
use crate::records::{History, Identities, RecordKind};
use crate::{Actor, Error, Reading, Result, Role, Workspace, graphs, query};

/// Side tables by which people sign in. Accounts are removed by their own command.
const CREDENTIALS: [&str; 2] = ["accounts", "tokens"];
/// The longest Chinese name that a shorter one is told apart from.
const LONGEST_NAME: usize = 4;

/// What to erase.
#[derive(Clone, Copy, Debug)]
pub enum Erasure<'a> {
    /// By name or staff number. Their records stay, without any personal detail.
    Person(&'a str),
    /// By IRI, with every version, finding and decision.
    Record(&'a str),
}

/// What an erasure changed, or would change.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Erased {
    /// The IRIs of the records that were removed or stripped.
    pub records: Vec<String>,
    /// Other triples that were masked or removed: of the roster, of users' graphs and so on.
    pub triples: usize,
    /// Issued briefings and other stored documents that were masked.
    pub documents: usize,
    /// Saved mappings that were removed, as a column or the mapping itself is named after the person.
    pub mappings: usize,
    /// Whether this was only a preview.
    pub dry_run: bool,
}

/// Erases for good, along with whatever earlier commits removed. Backups and exports keep what they hold.
pub fn erase(workspace: &Workspace, actor: &Actor, erasure: Erasure<'_>, dry_run: bool) -> Result<Erased> {
    let mut erased = Erased { dry_run, ..Erased::default() };
    actor.require(Role::Admin)?;
    let summary = if matches!(erasure, Erasure::Person(_)) { "erase a person" } else { "erase a record" };
    let outcome = workspace.rewrite(actor, summary, |edit, log| {
        match erasure {
            Erasure::Person(name) => erase_person(edit, name.trim(), log, &mut erased)?,
            Erasure::Record(iri) => erase_record(edit, query::expand(iri)?.as_str(), &mut erased)?,
        }
        if erased.records.iter().any(|record| RecordKind::of(record) == Some(RecordKind::Job)) {
            crate::grade::forget_fit(edit);
        }
        if dry_run { Err(Error::Cancelled) } else { Ok(()) }
    });
    match outcome {
        Ok(()) => workspace.forget_unfinished("")?,
        Err(Error::Cancelled) => {}
        Err(error) => return Err(error),
    }
    if let Erasure::Person(name) = erasure {
        erased.mappings = Recipe::erase(workspace, |text| text.contains(name.trim()), dry_run)?;
    }
    if !dry_run {
        crate::grade::refit_if_lost(workspace, actor);
    }
    Ok(erased)
}

/// The quads of the named graphs, but for the applied ontology files, which hold no records.
fn quads(reading: &Reading) -> impl Iterator<Item = QuadRef<'_>> {
    let ontology = reading.view.id(&graphs::ontology());
    reading
        .view
        .quads(None, None, None, None)
        .filter(move |ids| Some(ids[3]) != ontology)
        .map(|ids| reading.view.quad(ids))
}

fn subject_of(quad: QuadRef<'_>) -> &str {
    lexical_form(quad.subject.into())
}

fn erase_record(edit: &mut Edit<'_>, record: &str, erased: &mut Erased) -> Result<()> {
    let before = edit.before;
    let node = before
        .node(record)
        .filter(|_| RecordKind::of(record).is_some() && !record.rsplit('/').take(1).any(|id| id.contains('.')));
    let node = node.ok_or_else(|| Error::NotFound(format!("there is no record {record}")))?;
    let history = edit.update_record(record, |history| Ok(take(history)))?;
    erased.records.push(record.to_owned());

    let mut redactor = Redactor::default();
    for text in history.rows.values().map(|row| &row.text).filter(|text| !text.trim().is_empty()) {
        // A text that another record also has is that record's.
        if before.subjects(tb::TEXT, LiteralRef::new_simple_literal(text)).iter().all(|&holder| holder == node) {
            edit.forget_vectors(text)?;
            redactor.phrases.push(text.clone());
        }
    }
    let texts = history.rows.into_values().flat_map(|row| [Some(row.text), row.title, row.work]).flatten();
    redactor.quoted = Some((record.to_owned(), texts.collect()));

    let is_part = |iri: &str| iri.strip_prefix(record).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    for quad in quads(before).filter(|quad| !History::holds(*quad)) {
        if is_part(subject_of(quad)) || is_part(lexical_form(quad.object)) {
            edit.remove(quad);
            erased.triples += 1;
        } else if lexical_form(quad.object).contains(record) {
            erased.triples += usize::from(mask(edit, quad, &redactor));
        }
    }
    query::forget_rdf(edit, is_part)?;
    mask_documents(
        edit,
        &redactor,
        |text| text.contains(record) || redactor.phrases.iter().any(|it| text.contains(it)),
        erased,
    )
}

/// Other people's names that contain this one.
fn longer_names(reading: &Reading, name: &str) -> Vec<String> {
    let details =
        quads(reading).filter(|quad| graphs::is_restricted(quad.graph_name)).map(|quad| lexical_form(quad.object));
    let cells = details.filter(|text| text.contains(name)).flat_map(|text| {
        let mut cells: BTreeMap<String, String> =
            serde_json::from_str(text).unwrap_or_else(|_| [(String::new(), text.into())].into());
        cells.retain(|field, _| !["text", "title", "work"].contains(&field.as_str()));
        cells.into_values()
    });
    let names = cells.flat_map(|cell| cell.split(|c: char| !c.is_alphanumeric()).map(String::from).collect_vec());
    names
        .filter(|other| other != name && other.contains(name) && other.chars().count() <= LONGEST_NAME)
        .unique()
        // 李强班 is 李强's crew, and no other person.
        .filter(|other| Masker::knowing([other.as_str()]).mask_known(other) == mask_all(other))
        .collect()
}

fn erase_person(edit: &mut Edit<'_>, name: &str, log: &mut [Commit], erased: &mut Erased) -> Result<()> {
    let before = edit.before;
    if name.chars().count() < 2 || name.contains(['*', '"', '\\']) || before.ontology.vocabulary.named(name).is_some() {
        return Err(Error::Invalid(format!("{name:?} is not a person's whole name or staff number")));
    }
    let pseudonym = Identities::new(before)?.pseudonym(name);
    let redactor =
        Redactor { phrases: vec![name.into(), pseudonym.clone()], spared: longer_names(before, name), quoted: None };
    let may_hold = |text: &str| text.contains(name) || text.contains(&pseudonym);
    let holds = |text: &str| may_hold(text) && redactor.text(text).is_some();

    let (mut records, mut people) = (BTreeSet::new(), BTreeSet::new());
    for quad in quads(before).filter(|quad| holds(subject_of(*quad)) || holds(lexical_form(quad.object))) {
        if History::holds(quad) {
            records.insert(subject_of(quad));
        } else if graphs::is_restricted(quad.graph_name) {
            people.insert(subject_of(quad));
        } else {
            if holds(subject_of(quad)) || !mask(edit, quad, &redactor) {
                edit.remove(quad);
            }
            erased.triples += 1;
        }
    }
    for quad in
        quads(before).filter(|quad| graphs::is_restricted(quad.graph_name) && people.contains(subject_of(*quad)))
    {
        edit.remove(quad);
        erased.triples += 1;
    }
    for record in records {
        let strip = |history: &mut History| {
            drop_details(history, &redactor);
            redactor.history(history)
        };
        for (old, new) in edit.update_record(record, strip)? {
            edit.move_vectors(&old, &new)?;
        }
        erased.records.push(record.to_owned());
    }
    for text in log.iter_mut().flat_map(|commit| [&mut commit.author, &mut commit.summary]) {
        redactor.plain(text).into_iter().for_each(|masked| *text = masked);
    }
    query::forget_rdf(edit, holds)?;
    mask_documents(edit, &redactor, may_hold, erased)
}

/// Drops the personal details of each row that names the person. Which of its others are theirs cannot be told.
fn drop_details(history: &mut History, redactor: &Redactor) {
    for row in history.rows.values_mut() {
        let names_them = |detail: &String| redactor.plain(detail).is_some();
        if row.personal.keys().chain(row.personal.values()).chain(&row.workers).any(names_them) {
            row.personal.clear();
            row.workers.clear();
        }
    }
}

/// Masks a quad's literal in place, and says whether there was anything to mask.
fn mask(edit: &mut Edit<'_>, quad: QuadRef<'_>, redactor: &Redactor) -> bool {
    let TermRef::Literal(literal) = quad.object else { return false };
    let Some(text) = redactor.text(literal.value()) else { return false };
    let masked = match literal.language() {
        Some(language) => Literal::new_language_tagged_literal_unchecked(text, language),
        None => Literal::from(text),
    };
    edit.remove(quad);
    edit.insert(QuadRef { object: masked.as_ref().into(), ..quad });
    true
}

/// Masks the JSON documents of the side tables.
pub(super) fn mask_documents(
    edit: &mut Edit<'_>,
    redactor: &Redactor,
    may_hold: impl Fn(&str) -> bool,
    erased: &mut Erased,
) -> Result<()> {
    let snapshot = &edit.before.snapshot;
    for table in snapshot.tables()?.iter().filter(|table| !CREDENTIALS.contains(&table.as_str())) {
        snapshot.visit(table, &[], |key, value| {
            let document = str::from_utf8(value).ok().filter(|text| text.starts_with(['{', '[']) && may_hold(text));
            if let Some(masked) = document.and_then(|text| redactor.text(text)) {
                edit.put(table, key, masked.as_bytes());
                erased.documents += 1;
            }
        })?;
    }
    Ok(())
}
