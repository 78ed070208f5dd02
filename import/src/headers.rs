//! The headers by which a table's columns are known. They are the trade's words, so they come from the ontology.

use itertools::Itertools;
use tailboard_ingest::Field;
use tailboard_ontology::{Ontology, Phrasebook};

/// The headers of one kind of table: the cues of the role `KIND-column`, each of which means a field.
pub struct Headers<'a> {
    phrasebook: &'a Phrasebook,
    role: String,
}

impl<'a> Headers<'a> {
    pub fn of(ontology: &'a Ontology, kind: &str) -> Self {
        Self { phrasebook: &ontology.phrasebook, role: format!("{kind}-column") }
    }

    /// An optional field. Of its cues, one with a later IRI counts only if no column has the header of an earlier one.
    pub fn field(&self, name: &str) -> Field {
        let mut tiers = self.tiers(&self.role, name);
        let surest = Field::new(name, &tiers.next().unwrap_or_default());
        tiers.fold(surest, |field, headers| field.or(&headers))
    }

    pub fn fields<const N: usize>(&self, names: [&str; N]) -> [Field; N] {
        names.map(|name| self.field(name))
    }

    /// A field for a job's level, for which the level of risk to the grid is never taken.
    pub fn level(&self, name: &str) -> Field {
        self.field(name).unlike(&self.tiers("record-column", "grid_risk").join("|"))
    }

    fn tiers(&self, role: &str, field: &str) -> impl Iterator<Item = String> {
        let cues = self.phrasebook.cues(role).filter(move |cue| cue.means.as_deref() == Some(field));
        cues.map(|cue| cue.words.join("|"))
    }
}
