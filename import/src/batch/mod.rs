//! Storing what an import read: one commit, and one entry in the list of imports by which it can be undone.

mod read;
mod rows;

use oxrdf::Triple;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tailboard_ontology::Scale;
use tailboard_text::{Progress, Silent};

pub use self::rows::BatchRows;
use tailboard_workspace::commit::Edit;
use tailboard_workspace::imports::ImportEntry;
use tailboard_workspace::records::{Findings, History, Row, digest};
use tailboard_workspace::{Actor, Error, Reading, Result, Role, Workspace, graphs};

/// The rows that are unpacked together, on all cores, for the one thread that stores them.
const UNPACKED_AT_ONCE: usize = 256;

/// What one import read from its files.
#[derive(Debug, Default)]
pub struct Batch {
    /// What is imported: `violations`, `rules` and so on.
    pub what: String,
    /// The files' names, for people to recognise the import by.
    pub source: String,
    /// Records of one kind, each with its IRI. Of two with one IRI the later stands.
    pub rows: BatchRows,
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

    /// Adds an import's row to its record's history. It has no `findings` if an earlier import had read the same.
    fn add_version(
        self,
        reading: &Reading,
        history: &mut History,
        (import, row): (u64, Row),
        mut findings: Option<Findings>,
    ) -> Result<()> {
        let source = row.source_digest();
        if findings.is_none() && !history.findings.contains_key(&source) {
            // That import was undone meanwhile.
            findings = self.read(reading, &[&row], &Silent)?.pop();
        }
        history.findings.extend(findings.map(|found| (source, found)));
        history.rows.insert(import, row);
        Ok(())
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
        for at in self.standing_rows() {
            effect.count(at, History::load(&reading, self.rows.record(at))?.row(), &self.rows.row(at)?);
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
        let read = read::read_rows(&reading, self, &rows, reader, progress)?;
        let digest = self.digest();

        progress.stage("storing", rows.len() as u64);
        let stored = workspace.commit(actor, &format!("import {}", self.what), |edit| {
            read.write_vectors(edit)?;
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
            let mut effect = Effect::default();
            for positions in rows.chunks(UNPACKED_AT_ONCE) {
                let unpacked = positions.par_iter().map(|&at| Ok((at, self.rows.row(at)?, read.findings(at)?)));
                for (at, row, findings) in unpacked.collect::<Result<Vec<_>>>()? {
                    let before = edit.before;
                    edit.update_record(self.rows.record(at), |history| {
                        effect.count(at, history.row(), &row);
                        reader.add_version(before, history, (id, row), findings)
                    })?;
                    progress.advance(1);
                }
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

    /// The positions of the rows that no later one replaces.
    fn standing_rows(&self) -> Vec<usize> {
        let last: FxHashMap<&str, usize> = (0..self.rows.len()).map(|at| (self.rows.record(at), at)).collect();
        (0..self.rows.len()).filter(|&at| last[self.rows.record(at)] == at).collect()
    }

    fn digest(&self) -> String {
        let triples = self.knowledge.iter().chain(&self.facts).chain(&self.restricted).map(Triple::to_string);
        let mut parts: Vec<String> =
            (0..self.rows.len()).map(|at| self.rows.record(at).to_owned()).chain(triples).collect();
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
