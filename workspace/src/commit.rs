//! The one way to write.

use std::collections::HashSet;

use oxrdf::{Graph, NamedNode, Quad, QuadRef, TermRef, TripleRef};
use tailboard_kg::{Access, Changes, Commit, Snapshot};
use tailboard_ontology::Ontology;

use crate::reading::triple;
use crate::{Actor, Error, Reading, Result, Role, Workspace, graphs};

/// The side table of the workspace's own few values.
pub const WORKSPACE_TABLE: &str = "workspace";
const VERSIONS_KEY: &[u8] = b"versions";

/// The last commits that changed any quad, and the ontology. Caches outlive commits that change neither.
#[derive(Clone, Copy, Debug, Default)]
pub struct Versions {
    pub graph: u64,
    pub ontology: u64,
}

impl Versions {
    pub fn read(snapshot: &Snapshot) -> Result<Self> {
        let Some(bytes) = snapshot.get(WORKSPACE_TABLE, VERSIONS_KEY)? else { return Ok(Self::default()) };
        let (graph, ontology) = postcard::from_bytes(&bytes).map_err(|error| Error::Damaged(error.to_string()))?;
        Ok(Self { graph, ontology })
    }

    /// Makes every cache stale, as it must be when a new file renumbers the terms.
    pub fn renew(changes: &mut Changes) {
        Self { graph: changes.commit_id(), ontology: changes.commit_id() }.write(changes);
    }

    fn write(self, changes: &mut Changes) {
        let bytes = postcard::to_stdvec(&(self.graph, self.ontology)).expect("two integers");
        changes.put(WORKSPACE_TABLE, VERSIONS_KEY, &bytes);
    }
}

/// A commit being written.
pub struct Edit<'a> {
    /// The state that the commit builds on, personal details included. It does not show the commit's own changes.
    pub before: &'a Reading,
    changes: &'a mut Changes,
    changes_graph: bool,
    /// Insertions (true) and removals in the ontology's graphs, in order.
    ontology_changes: Vec<(bool, Quad)>,
}

impl Workspace {
    /// Runs `write` under the write lock and commits what it did, or nothing if it fails.
    ///
    /// Parse and extract beforehand: other writers wait for as long as this runs.
    pub fn commit<T>(&self, actor: &Actor, summary: &str, write: impl FnOnce(&mut Edit<'_>) -> Result<T>) -> Result<T> {
        actor.require(Role::Editor)?;
        let outcome =
            self.store().commit(&actor.name, summary, |snapshot, changes| self.edit(actor, snapshot, changes, write));
        outcome.inspect(|_| self.checkpoint())
    }

    /// Like [`Self::commit`], into a new file that keeps no byte of anything removed. `write` may also edit the log.
    pub fn rewrite<T>(
        &self,
        actor: &Actor,
        summary: &str,
        write: impl FnOnce(&mut Edit<'_>, &mut [Commit]) -> Result<T>,
    ) -> Result<T> {
        actor.require(Role::Admin)?;
        let outcome = self.store().rewrite(&actor.name, summary, |snapshot, changes, log| {
            let outcome = self.edit(actor, snapshot, changes, |edit| write(edit, log))?;
            Versions::renew(changes);
            Ok(outcome)
        });
        outcome.inspect(|_| self.checkpoint())
    }

    fn edit<T>(
        &self,
        actor: &Actor,
        snapshot: &Snapshot,
        changes: &mut Changes,
        write: impl FnOnce(&mut Edit<'_>) -> Result<T>,
    ) -> Result<T> {
        let before = Reading::new(self, snapshot.clone(), actor)?.unrestricted();
        let mut edit = Edit { before: &before, changes, changes_graph: false, ontology_changes: Vec::new() };
        let outcome = write(&mut edit)?;
        edit.finish()?;
        Ok(outcome)
    }
}

impl Edit<'_> {
    pub fn insert(&mut self, quad: QuadRef<'_>) {
        self.note(true, quad);
        self.changes.insert(quad);
    }

    pub fn remove(&mut self, quad: QuadRef<'_>) {
        self.note(false, quad);
        self.changes.remove(quad);
    }

    pub fn insert_all<'t>(&mut self, triples: impl IntoIterator<Item = impl Into<TripleRef<'t>>>, graph: &NamedNode) {
        for triple in triples {
            let triple: TripleRef<'_> = triple.into();
            self.insert(triple.in_graph(graph));
        }
    }

    /// Removes what a named graph held before this commit.
    pub fn clear(&mut self, graph: &NamedNode) {
        for triple in self.before.graph(graph.as_ref()) {
            self.remove(triple.in_graph(graph));
        }
    }

    /// Lends the commit to a writer whose rights keep it to users' own graphs. Returns the quads added and removed.
    pub fn change_users_graphs(&mut self, change: impl FnOnce(&mut Changes) -> Result<()>) -> Result<(usize, usize)> {
        change(self.changes)?;
        let effect = self.changes.effect();
        self.changes_graph |= effect != (0, 0);
        Ok(effect)
    }

    /// Writes to a side table, which no query can reach.
    pub fn put(&mut self, table: &str, key: &[u8], value: &[u8]) {
        self.changes.put(table, key, value);
    }

    pub fn delete(&mut self, table: &str, key: &[u8]) {
        self.changes.delete(table, key);
    }

    fn note(&mut self, inserted: bool, quad: QuadRef<'_>) {
        self.changes_graph = true;
        if graphs::is_ontology(quad.graph_name) {
            self.ontology_changes.push((inserted, quad.into_owned()));
        }
    }

    /// The ontology's triples as they will be after this commit.
    pub fn ontology_after(&self) -> Graph {
        let view =
            self.before.snapshot.view(|name| if graphs::is_ontology(name) { Access::Named } else { Access::Hidden });
        let held = view.quads(None, None, None, None).filter_map(|[s, p, o, graph]| {
            let TermRef::NamedNode(graph) = view.term(graph) else { return None };
            Some(triple(&view, [s, p, o])?.in_graph(graph))
        });
        let mut quads: HashSet<QuadRef<'_>> = held.collect();
        for (inserted, quad) in &self.ontology_changes {
            if *inserted {
                quads.insert(quad.as_ref())
            } else {
                quads.remove(&quad.as_ref())
            };
        }
        quads.into_iter().map(TripleRef::from).collect()
    }

    fn finish(self) -> Result<()> {
        if !self.changes_graph {
            return Ok(());
        }
        let graph = self.before.commit_id() + 1;
        let mut ontology = self.before.versions.ontology;
        if !self.ontology_changes.is_empty() {
            // Every later call reads the ontology, so one that cannot be read must never be stored.
            Ontology::from_graph(&self.ontology_after())?;
            ontology = graph;
        }
        Versions { graph, ontology }.write(self.changes);
        Ok(())
    }
}
