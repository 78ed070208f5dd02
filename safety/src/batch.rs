//! Storing what an import read: one commit, and one entry in the list of imports by which it can be undone.

mod read;

use async_graphql::SimpleObject;
use oxrdf::{LiteralRef, NamedNodeRef, QuadRef, Triple};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tailboard_ontology::Scale;
use tailboard_text::{Progress, Silent, message};

use crate::commit::Edit;
use crate::extract;
use crate::grade::RULES;
use crate::records::{History, Row, digest, from_json, json_literal};
use crate::{Actor, Error, Reading, Result, Role, Workspace, calendar, graphs};

const ENTRY: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("https://tailboard.example/history#import");

/// The cache's key for the scales of the latest grading table and of the latest graded jobs.
const STATED_SCALES: &str = "stated scales";

/// What one import read from its files.
#[derive(Debug, Default)]
pub struct Batch {
    /// What is imported: `violations`, `rules` and so on.
    pub what: String,
    /// The files' names, for people to recognise the import by.
    pub source: String,
    /// Records of one kind, each with its IRI. Of two with one IRI the later stands.
    pub rows: Vec<(String, Row)>,
    /// The scale of its levels.
    pub scale: Option<Scale>,
    /// Additions to the ontology.
    pub knowledge: Vec<Triple>,
    /// Other triples that plain queries see.
    pub facts: Vec<Triple>,
    /// Personal details that belong to no row.
    pub restricted: Vec<Triple>,
    /// It takes the place of the imports of its kind that are in force, which hold no records.
    pub replace: bool,
}

/// One import, in force or undone.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ImportEntry {
    pub id: u64,
    pub what: String,
    pub source: String,
    pub author: String,
    /// As an RFC 3339 instant.
    pub at: String,
    /// The records that it supplied, new or not.
    pub records: usize,
    /// The IRI of the scale of its levels.
    pub scale: Option<String>,
    /// It was undone, or another import replaced it.
    pub undone: bool,
    /// The imports that it took the place of. Undoing it brings them back.
    #[serde(default)]
    pub replaced: Vec<u64>,
    /// Of its content, to know the same import again.
    #[graphql(skip)]
    pub digest: String,
}

impl ImportEntry {
    pub(crate) fn next_id(imports: &[Self]) -> u64 {
        imports.last().map_or(1, |entry| entry.id + 1)
    }

    /// An import of no records.
    pub(crate) fn now(id: u64, actor: &Actor, what: &str, source: String, digest: String) -> Self {
        let (author, at) = (actor.name.clone(), calendar::now());
        let (what, replaced) = (what.into(), Vec::new());
        Self { id, what, source, author, at, records: 0, scale: None, undone: false, replaced, digest }
    }
}

/// What storing a batch does to the records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effect {
    pub added: usize,
    pub unchanged: usize,
    /// The position in the batch of each row that replaces another, and the row that it replaces.
    pub overwritten: Vec<(usize, Row)>,
}

/// A stored batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    /// What `undo` takes.
    pub id: u64,
    /// The very same import was in force already, so nothing was written and `id` is that import's.
    pub repeated: bool,
    pub effect: Effect,
}

impl Batch {
    /// What storing would do, without doing it.
    pub fn preview(&self, reading: &Reading) -> Result<Effect> {
        let reading = reading.unrestricted();
        let mut effect = Effect::default();
        for (at, record, row) in self.standing_rows() {
            effect.count(at, History::load(&reading, record)?.row(), row);
        }
        Ok(effect)
    }

    /// Extracts from the new rows, with the models or the dictionary alone, and commits everything or nothing.
    pub fn store(&self, workspace: &Workspace, actor: &Actor, models: bool, progress: &dyn Progress) -> Result<Stored> {
        actor.require(Role::Editor)?;
        let reading = workspace.read(actor)?;
        let rows = self.standing_rows();
        let (mut findings, vectors) = read::read_rows(&reading, &self.what, &rows, models, progress)?;
        let digest = self.digest();

        progress.stage("storing", rows.len() as u64);
        let stored = workspace.commit(actor, &format!("import {}", self.what), |edit| {
            vectors.write(edit);
            let imports = edit.before.imports()?;
            let replaced = self.replaced(&imports);
            let repeated = imports.iter().rfind(|entry| !entry.undone && entry.digest == digest);
            if let Some(earlier) = repeated.filter(|earlier| replaced.iter().all(|entry| entry.id == earlier.id)) {
                let effect = self.preview(edit.before)?;
                // Later totals or a later roster may have replaced what it said.
                let is_replaced = rows.is_empty()
                    && imports.iter().any(|later| later.id > earlier.id && !later.undone && later.what == self.what);
                if effect.unchanged == rows.len() && !is_replaced {
                    return Ok(Stored { id: earlier.id, repeated: true, effect });
                }
            }
            let id = ImportEntry::next_id(&imports);
            let (before, mut effect) = (edit.before, Effect::default());
            for &(at, record, row) in &rows {
                edit.update_record(record, |history| {
                    effect.count(at, history.row(), row);
                    history.rows.insert(id, row.clone());
                    let source = row.source_digest();
                    if let Some(findings) = findings.remove(&at) {
                        history.findings.insert(source, findings);
                    } else if !history.findings.contains_key(&source) {
                        // The import that had read this row was undone meanwhile.
                        history.findings.extend(
                            extract::findings(before, &[row], models, &Silent)?.pop().map(|found| (source, found)),
                        );
                    }
                    Ok(())
                })?;
                progress.advance(1);
            }
            replaced.iter().for_each(|entry| edit.set_aside(entry));
            self.write_triples(edit, id);
            edit.put_import(&ImportEntry {
                records: rows.len(),
                replaced: replaced.iter().map(|entry| entry.id).collect(),
                scale: self.scale.as_ref().map(|scale| scale.iri.clone()),
                ..ImportEntry::now(id, actor, &self.what, self.source.clone(), digest)
            });
            if progress.cancelled() { Err(Error::Cancelled) } else { Ok(Stored { id, repeated: false, effect }) }
        })?;
        // The import stands, whether or not its notes can be removed.
        if let Err(error) = workspace.forget_unfinished(&self.what) {
            progress.note(&error.to_string());
        }
        Ok(stored)
    }

    /// Those of `imports` that it would take the place of.
    pub(crate) fn replaced<'a>(&self, imports: &'a [ImportEntry]) -> Vec<&'a ImportEntry> {
        imports.iter().filter(|entry| self.replace && entry.what == self.what && !entry.undone).collect()
    }

    fn write_triples(&self, edit: &mut Edit<'_>, id: u64) {
        // Each import declares a stated scale afresh, so undoing the first leaves the others' levels defined.
        if let Some(scale) = self.scale.as_ref().filter(|scale| scale.is_stated()) {
            edit.insert_all(&scale.triples(), &graphs::knowledge(id));
        }
        edit.insert_all(&self.knowledge, &graphs::knowledge(id));
        edit.insert_all(&self.facts, &graphs::facts(id));
        edit.insert_all(&self.restricted, &graphs::restricted(id));
    }

    fn standing_rows(&self) -> Vec<(usize, &str, &Row)> {
        let rows = self.rows.iter().enumerate().map(|(at, (record, row))| (at, record.as_str(), row));
        let last: FxHashMap<&str, usize> = rows.clone().map(|(at, record, _)| (record, at)).collect();
        rows.filter(|(at, record, _)| last[record] == *at).collect()
    }

    fn digest(&self) -> String {
        let triples = self.knowledge.iter().chain(&self.facts).chain(&self.restricted).map(Triple::to_string);
        let mut parts: Vec<String> = self.rows.iter().map(|(record, _)| record.clone()).chain(triples).collect();
        parts.sort_unstable();
        digest(&format!("{}\n{}", self.what, parts.join("\n")))
    }
}

impl Effect {
    fn count(&mut self, at: usize, current: Option<&Row>, row: &Row) {
        match current {
            None => self.added += 1,
            Some(current) if current == row => self.unchanged += 1,
            Some(current) => self.overwritten.push((at, Row { personal: Default::default(), ..current.clone() })),
        }
    }
}

impl Reading {
    /// Every import, oldest first.
    pub fn imports(&self) -> Result<Vec<ImportEntry>> {
        let quads = self.view.id(ENTRY).zip(self.view.id(graphs::imports().as_ref()));
        let quads = quads.into_iter().flat_map(|(entry, graph)| self.view.quads(None, Some(entry), None, Some(graph)));
        let mut imports =
            quads.map(|[_, _, json, _]| from_json(self.text(json))).collect::<Result<Vec<ImportEntry>>>()?;
        imports.sort_by_key(|entry| entry.id);
        Ok(imports)
    }

    /// The scale that grades are given on: that of the rules, and only without any that of the latest graded jobs.
    pub fn scale(&self) -> Result<Option<&Scale>> {
        let latest = || {
            let in_force = self.imports()?.into_iter().rev().filter(|entry| !entry.undone && entry.scale.is_some());
            let (tables, jobs): (Vec<_>, Vec<_>) = in_force.partition(|entry| entry.what == RULES);
            Ok([tables, jobs].map(|entries| entries.into_iter().find_map(|entry| entry.scale)))
        };
        let stated = self.cached::<[Option<String>; 2]>(STATED_SCALES, latest)?;
        let [of_table, of_jobs] = stated.each_ref().map(|iri| self.ontology.scale(iri.as_deref()?));
        let (rules, adopted) = (&self.ontology.rules, self.workspace.settings().adopt_example_rules);
        let of_files = || {
            let rule = rules.iter().find(|rule| !rule.example).or(rules.first().filter(|_| adopted))?;
            self.ontology.level(&rule.level).map(|(scale, _)| scale)
        };
        Ok(of_table.or_else(of_files).or(of_jobs))
    }

    /// Makes a draft reading, whose indexes are its own and still empty, answer as if a table on `scale` were imported.
    pub(crate) fn assume_scale(&self, scale: &Scale) -> Result<()> {
        self.cached::<[Option<String>; 2]>(STATED_SCALES, || Ok([Some(scale.iri.clone()), None])).map(drop)
    }

    /// What to tell someone who imports graded jobs on `scale`, if the rules are on another.
    pub(crate) fn scale_warning(&self, scale: &Scale) -> Result<Option<String>> {
        let Some(held) = self.scale()?.filter(|held| held.iri != scale.iri) else { return Ok(None) };
        let levels = held.levels.iter().map(|level| level.name.as_str()).collect::<Vec<_>>().join(", ");
        Ok((!self.rules_in_force()?.is_empty()).then(|| {
            message!(
                "定级规则的等级是 {levels}，规则继续生效。这些作业用的是另一套等级，不作为定级的先例",
                "the rules are on the levels {levels} and stay in force; these jobs are on others, so they are no precedents"
            )
        }))
    }

    /// The scale for an import of levels: the one named, most severe first, or else the workspace's.
    pub fn scale_for_import(&self, named: Option<&[String]>) -> Result<Scale> {
        let Some(named) = named else {
            let message = message!(
                "还不知道等级的轻重顺序，单凭数字无法判断。请在“等级，从最重到最轻”中列出，例如 I,II,III,IV,V",
                "the order of the levels is not known yet, and a numeral does not tell it; \
                           list them most severe first, as in --scale I,II,III,IV,V"
            );
            return self.scale()?.cloned().ok_or(Error::Invalid(message));
        };
        let stated = Scale::stated(named).map_err(Error::Invalid)?;
        Ok(self.ontology.scales.iter().find(|known| known.has_order_of(&stated)).cloned().unwrap_or(stated))
    }
}

impl Edit<'_> {
    /// Adds an entry to the list of imports, in place of any with its id.
    pub fn put_import(&mut self, entry: &ImportEntry) {
        let (subject, graph, before) = (graphs::rows(entry.id), graphs::imports(), self.before);
        let ids = before.view.id(subject.as_ref()).zip(before.view.id(graph.as_ref()));
        for [_, _, json, _] in
            ids.into_iter().flat_map(|(subject, graph)| before.view.quads(Some(subject), None, None, Some(graph)))
        {
            self.remove(QuadRef::new(&subject, ENTRY, LiteralRef::new_simple_literal(before.text(json)), &graph));
        }
        self.insert(QuadRef::new(&subject, ENTRY, &json_literal(entry), &graph));
    }
}
