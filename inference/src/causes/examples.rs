//! Labelled reports and the taxonomy that they are labelled with.

use serde::{Deserialize, Serialize};
use tailboard_text::{Entity, Span};

use crate::{Error, Result};

/// The names of a label and its ancestors, from the root.
pub type LabelPath = Vec<String>;

/// A report with its causes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub text: String,
    /// Empty if it has no cause. A row without the field teaches entities only.
    pub labels: Option<Vec<LabelPath>>,
    /// Where labels are stated. Any other label is attributed to its sentences in training.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Marked>,
    /// All its entities, which may nest, if they were labelled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entities: Option<Vec<Entity>>,
}

/// Words that state a label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marked {
    pub label: LabelName,
    #[serde(flatten)]
    pub span: Span,
}

/// A label by its whole path, or by its last name alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum LabelName {
    Path(LabelPath),
    Last(String),
}

/// A node of a taxonomy that exists apart from the rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Label {
    pub path: LabelPath,
    /// What its vector starts from, where the path holds codes.
    pub name: String,
    /// Its definition and cue phrases. Each is learnt as a sentence with this label.
    pub wordings: Vec<String>,
}

impl Example {
    /// A text with these labels and nothing marked.
    pub fn new(text: impl Into<String>, labels: Vec<LabelPath>) -> Self {
        Self { text: text.into(), labels: Some(labels), ..Self::default() }
    }

    /// Its labels, less any that is an ancestor of another.
    pub fn deepest(&self) -> Vec<&LabelPath> {
        let labels = self.labels.as_deref().unwrap_or_default();
        let is_ancestor =
            |path: &LabelPath| labels.iter().any(|other| other.len() > path.len() && other.starts_with(path));
        let mut deepest: Vec<_> = labels.iter().filter(|path| !is_ancestor(path)).collect();
        deepest.sort();
        deepest.dedup();
        deepest
    }

    /// The marked evidence of one label.
    pub fn marks<'a>(&'a self, path: &'a [String]) -> impl Iterator<Item = Span> + 'a {
        let names = move |marked: &&Marked| match &marked.label {
            LabelName::Path(whole) => whole == path,
            LabelName::Last(name) => path.last() == Some(name),
        };
        self.evidence.iter().filter(names).map(|marked| marked.span)
    }

    /// Refuses rows whose labels do not fit their text. `what` names the rows in the message.
    pub fn check_all(rows: &[Self], what: &str) -> Result<()> {
        let faulty = (1..).zip(rows).find_map(|(number, row)| Some((number, row.fault()?)));
        faulty.map_or(Ok(()), |(number, fault): (usize, _)| Err(Error::Input(format!("{what} row {number} {fault}"))))
    }

    fn fault(&self) -> Option<String> {
        if self.labels.is_none() && self.entities.is_none() {
            return Some("has no `labels`; a report without a cause has an empty list".into());
        }
        if self.labels.iter().flatten().any(|path| path.is_empty() || path.iter().any(|name| name.trim().is_empty())) {
            return Some("has an empty label".into());
        }
        let whole = Span::of(&self.text);
        let mut spans =
            self.evidence.iter().map(|marked| marked.span).chain(self.entities.iter().flatten().map(|e| e.span));
        let Span { start, end } = spans.find(|span| span.is_empty() || !whole.contains(*span))?;
        Some(format!("marks {start}..{end}, which is not a span of its {} characters", whole.end))
    }
}
