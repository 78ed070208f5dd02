//! What rules, terms or causes do to the ontology and to grades.

use async_graphql::{Enum, SimpleObject};
use serde::{Deserialize, Serialize};
use tailboard_ingest::export::Sheet;
use tailboard_text::message;

use super::ImportReport;

/// What an import, or applying the ontology's files, changes.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct OntologyDiff {
    /// What `undo` takes; null when nothing was stored.
    pub id: Option<u64>,
    pub changes: Vec<ResourceChange>,
    /// The stored jobs whose level by rule moves, those that become milder first.
    pub jobs: Vec<GradeMove>,
    /// The models that were trained on labels or terms that change.
    pub stale_models: Vec<String>,
    /// The records whose text holds a spelling that is new, gone or now another term's. `reextract` reads them again.
    pub records_to_reread: usize,
}

/// What happens to a resource.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Removed,
    /// It stays, for the records that refer to it, and is given to no new one.
    Retired,
    /// It now stands for another.
    Merged,
    Changed,
}

/// One term, cause, rule or other resource that changes.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct ResourceChange {
    /// As a prefixed name where it has one.
    pub resource: String,
    pub label: Option<String>,
    pub change: ChangeKind,
    /// Each as a property and a value, in Turtle.
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

/// A stored job to which the rules would give another level.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct GradeMove {
    /// The job's IRI.
    pub record: String,
    pub text: String,
    /// The level that a person gave it, which does not change.
    pub given: Option<String>,
    /// Its level by rule; null when no rule covers it.
    pub before: Option<String>,
    pub after: Option<String>,
    /// The floor drops, or goes altogether.
    pub milder: bool,
}

/// A row whose own wording, taken as a job, does not get the row's level.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct MisgradedRow {
    pub file: String,
    pub row: usize,
    /// The job that was graded.
    pub text: String,
    pub level: String,
    /// The level that it gets, if any.
    pub graded: Option<String>,
}

/// A word of a grading table that the vocabulary lacks.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct NewWord {
    pub word: String,
    /// How many rows have it.
    pub rows: usize,
}

impl ImportReport {
    /// The new words as a sheet that `import terms` reads, once each word to keep has a kind or a broader term.
    pub fn new_words_sheet(&self) -> Sheet {
        let headers = [message!("术语", "term"), message!("类别", "kind"), message!("上位词", "broader")];
        let mut sheet = Sheet::new(message!("新词", "new words"), headers);
        self.new_words.iter().for_each(|new| sheet.push([new.word.as_str(), "", ""]));
        sheet
    }
}
