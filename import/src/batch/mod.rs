//! Storing what an import read: one commit, and one entry in the list of imports by which it can be undone.

mod read;

use oxrdf::Triple;
use rustc_hash::FxHashMap;
use tailboard_ontology::Scale;
use tailboard_text::{Progress, Silent};

use tailboard_workspace::commit::Edit;
use tailboard_workspace::imports::ImportEntry;
use tailboard_workspace::records::{Findings, History, Row, digest};
use tailboard_workspace::{Actor, Error, Reading, Result, Role, Workspace, graphs};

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

/// What reads the texts of records before they are stored. The use cases supply it, as they have the models.
#[derive(Clone, Copy)]
pub struct TextReader {
    pub findings: FindingsOfRows,
    /// With the models, or else with the dictionary alone.
    pub models: bool,
}

/// Gives the findings of each row, with the models or without.
pub type FindingsOfRows = fn(&Reading, &[&Row], bool, &dyn Progress) -> Result<Vec<Findings>>;

impl TextReader {
    fn read(self, reading: &Reading, rows: &[&Row], progress: &dyn Progress) -> Result<Vec<Findings>> {
        (self.findings)(reading, rows, self.models, progress)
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

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
            && [&self.knowledge, &self.facts, &self.restricted].iter().all(|triples| triples.is_empty())
    }

    /// Commits a batch that holds no records.
    pub fn store(&self, workspace: &Workspace, actor: &Actor) -> Result<Stored> {
        let findings: FindingsOfRows = |_, _, _, _| unreachable!("records are stored by `store_records`");
        self.store_records(workspace, actor, TextReader { findings, models: false }, &Silent)
    }

    /// Reads the texts of the new rows, and commits everything or nothing.
    pub fn store_records(
        &self,
        workspace: &Workspace,
        actor: &Actor,
        reader: TextReader,
        progress: &dyn Progress,
    ) -> Result<Stored> {
        actor.require(Role::Editor)?;
        let reading = workspace.read(actor)?;
        let rows = self.standing_rows();
        let (mut findings, vectors) = read::read_rows(&reading, &self.what, &rows, reader, progress)?;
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
                        history
                            .findings
                            .extend(reader.read(before, &[row], &Silent)?.pop().map(|found| (source, found)));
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
    pub fn replaced<'a>(&self, imports: &'a [ImportEntry]) -> Vec<&'a ImportEntry> {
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
