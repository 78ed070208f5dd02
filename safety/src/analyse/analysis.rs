//! The `analyze` use case, and the same view of a stored accident.

use async_graphql::{Enum, SimpleObject};
use serde::{Deserialize, Serialize};
use tailboard_import::NameFinder;
use tailboard_ingest::{Source, read_document};
use tailboard_ontology::Cause;
use tailboard_reader::report::{Case, Section};
use tailboard_text::{Language, Progress, Span, Voltage, message};

use crate::cause_name::CauseName;
use crate::extract::{CauseFinding, Entity, EvidenceFinding, Extraction, Findings};
use crate::records::{History, RecordKind, Review, Row};
use crate::{Error, Reading, Result};

/// The longest report that is analysed on request, in characters.
pub const MAX_REPORT_CHARS: usize = 200_000;

/// The causes of one accident, with the sentences behind them.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Analysis {
    /// The IRI of the accident, if it is a stored one.
    pub record: Option<String>,
    /// The report with personal details masked. All offsets refer to it.
    pub text: String,
    /// Each cause as the codes on its path, from the root.
    pub labels: Vec<Vec<String>>,
    /// The evidence of every cause, best first for each.
    pub evidence: Vec<CauseEvidence>,
    /// The same causes with their names, scores and review states, in the taxonomy's order.
    pub causes: Vec<AnalysedCause>,
    /// The causes of a stored accident that a person rejected. Accepting one restores it with its evidence.
    pub rejected: Vec<AnalysedCause>,
    pub entities: Vec<Entity>,
    /// As YYYY-MM-DD.
    pub date: Option<String>,
    pub accident_type: Option<String>,
    pub unit: Option<String>,
    pub kilovolts: Option<f64>,
    /// Each accident by itself, if the text is a compilation of several.
    pub cases: Vec<Analysis>,
    /// Synthetic data of the demo.
    pub sample: bool,
}

/// A cause and its place in the taxonomy.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct CausePath {
    /// Its IRI.
    pub id: String,
    pub code: String,
    pub label: String,
    /// From the root down to the cause itself.
    pub path: Vec<CauseName>,
}

/// A cause of one accident.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct AnalysedCause {
    pub cause: CausePath,
    /// Null unless the report itself says which it is. A cause that it gives as both is direct.
    pub directness: Option<Directness>,
    /// About the chance that the report supports the cause. The score of a workspace's own model only ranks.
    pub score: f32,
    /// `cues`, `person` or a model's version.
    pub producer: String,
    pub review: Review,
    /// Best first. Empty only where a person added the cause without marking a sentence.
    pub evidence: Vec<CauseEvidence>,
}

/// How near to the accident a report places a cause.
#[derive(Clone, Copy, Debug, Deserialize, Enum, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Directness {
    /// 直接原因.
    Direct,
    /// 间接原因 or 管理原因.
    Indirect,
}

impl Directness {
    fn of(section: Section) -> Option<Self> {
        match section {
            Section::DirectCauses => Some(Self::Direct),
            Section::IndirectCauses | Section::ManagementCauses => Some(Self::Indirect),
            _ => None,
        }
    }

    pub fn name(self, language: Language) -> &'static str {
        match self {
            Self::Direct => language.pick("直接原因", "direct"),
            Self::Indirect => language.pick("间接原因", "indirect"),
        }
    }
}

/// Exact words of a report that support a cause. Offsets are Unicode code points, end exclusive.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct CauseEvidence {
    /// The codes on the cause's path.
    pub label: Vec<String>,
    pub start: usize,
    pub end: usize,
    pub text: String,
    /// How strongly the words point to the cause, from 0 to 1. It says nothing of causation.
    pub relevance: f32,
    /// The part of the report that they stand in, such as `course` or `direct-causes`.
    pub section: String,
}

impl CauseName {
    pub(crate) fn new(reading: &Reading, cause: &Cause) -> Self {
        Self { id: cause.iri.clone(), code: cause.code.clone(), label: cause.label.get(reading.language).to_owned() }
    }
}

impl CausePath {
    /// The cause that `iri` now stands for; none if the taxonomy no longer has it.
    pub fn of(reading: &Reading, iri: &str) -> Option<Self> {
        let name = |cause| CauseName::new(reading, cause);
        let path: Vec<_> = reading.ontology.taxonomy.path(iri).into_iter().map(name).collect();
        let CauseName { id, code, label } = path.last()?.clone();
        Some(Self { id, code, label, path })
    }

    pub fn codes(&self) -> Vec<String> {
        self.path.iter().map(|node| node.code.clone()).collect()
    }

    /// The names on the path, as one line.
    pub fn names(&self) -> String {
        self.path.iter().map(|node| node.label.as_str()).collect::<Vec<_>>().join(" > ")
    }
}

/// Reads a report as an import would, and stores nothing. Without `models` it matches cues and needs no encoder.
pub fn analyse(reading: &Reading, text: &str, models: bool, progress: &dyn Progress) -> Result<Analysis> {
    if !text.chars().any(char::is_alphabetic) {
        return Err(Error::Invalid(message!("报告是空的，请选择文件或粘贴正文", "the report is empty")));
    }
    let length = text.chars().count();
    if length > MAX_REPORT_CHARS {
        let message = message!(
            "报告有 {length} 字，试读的上限是 {MAX_REPORT_CHARS} 字，请改为导入",
            "the report has {length} characters; the limit is {MAX_REPORT_CHARS}, so import it instead"
        );
        return Err(Error::Invalid(message));
    }
    let text = NameFinder { workspace: &reading.workspace, models, progress }.mask(text)?;
    let row = |text: &str, title: Option<&str>| Row {
        kind: RecordKind::Accident,
        text: text.to_owned(),
        title: title.map(str::to_owned),
        ..Row::default()
    };
    let parts = reading.reader.cases(&text);
    let case = |case: &Case| {
        row(if parts.len() > 1 { case.span.slice(&text) } else { &text }, case.title.map(|title| title.slice(&text)))
    };
    let rows: Vec<Row> = parts.iter().map(case).collect();
    let found = super::read_rows(reading, &rows.iter().collect::<Vec<_>>(), models, progress)?;
    let mut cases: Vec<_> = rows.iter().zip(&found).map(|(row, found)| Analysis::new(reading, row, found)).collect();
    if cases.len() == 1 {
        return Ok(cases.remove(0));
    }
    // A compilation as a whole has every case's causes, each with the evidence of the case that scores it highest.
    let mut causes = Vec::new();
    for (part, found) in parts.iter().zip(found) {
        for mut cause in found.causes {
            cause.evidence.iter_mut().for_each(|evidence| evidence.span = evidence.span.shifted(part.span.start));
            causes.push(cause);
        }
    }
    causes.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(Analysis { cases, ..Analysis::new(reading, &row(&text, None), &Findings { causes, ..Findings::default() }) })
}

/// [`analyse`] for a text, Markdown, Word or PDF file.
pub fn analyse_document(reading: &Reading, source: &Source, models: bool, progress: &dyn Progress) -> Result<Analysis> {
    let text = read_document(source).map_err(|error| Error::Invalid(error.to_string()))?;
    analyse(reading, &text, models, progress)
}

/// The causes of a stored accident, with people's decisions applied.
pub fn analysis_of(reading: &Reading, record: &str) -> Result<Analysis> {
    let history = History::load(reading, record)?;
    let row = accident(&history, record)?;
    Ok(Analysis { record: Some(record.to_owned()), ..Analysis::new(reading, row, &history.reviewed()) })
}

pub(super) fn accident<'a>(history: &'a History, record: &str) -> Result<&'a Row> {
    let row = history.row().filter(|row| row.kind == RecordKind::Accident);
    row.ok_or_else(|| Error::NotFound(message!("没有事故 {record}", "there is no accident {record}")))
}

impl Analysis {
    fn new(reading: &Reading, row: &Row, findings: &Findings) -> Self {
        let outline = reading.reader.outline(&row.text);
        let section = |span: Span| {
            let sentence = outline.get(outline.partition_point(|sentence| sentence.span.end <= span.start));
            sentence.filter(|sentence| sentence.span.overlaps(span)).map_or(Section::Other, |sentence| sentence.section)
        };
        let analysed = |found: &CauseFinding| {
            let cause = CausePath::of(reading, &found.cause)?;
            let evidence = |&EvidenceFinding { span, relevance }: &EvidenceFinding| CauseEvidence {
                label: cause.codes(),
                start: span.start,
                end: span.end,
                text: span.slice(&row.text).to_owned(),
                relevance,
                section: section(span).name().to_owned(),
            };
            let evidence = found.evidence.iter().map(evidence).collect();
            Some(AnalysedCause {
                cause,
                directness: found.evidence.iter().filter_map(|evidence| Directness::of(section(evidence.span))).min(),
                score: found.score,
                producer: found.producer.clone(),
                review: found.review,
                evidence,
            })
        };
        let mut causes: Vec<_> = findings.causes.iter().filter_map(analysed).collect();
        causes.sort_by_cached_key(|found| (found.cause.codes(), found.review.is_unreviewed()));
        // Two causes may since have been merged into one.
        causes.dedup_by(|a, b| a.cause.id == b.cause.id);
        let mut rejected: Vec<_> = findings.rejected_causes.iter().filter_map(analysed).collect();
        rejected.retain(|found| !causes.iter().any(|standing| standing.cause.id == found.cause.id));
        rejected.sort_by_cached_key(|found| found.cause.codes());
        rejected.dedup_by(|a, b| a.cause.id == b.cause.id);
        let accident_type = findings.accident_type.as_deref().and_then(|iri| reading.ontology.vocabulary.get(iri));
        Self {
            record: None,
            text: row.text.clone(),
            labels: causes.iter().map(|found| found.cause.codes()).collect(),
            evidence: causes.iter().flat_map(|found| found.evidence.clone()).collect(),
            causes,
            rejected,
            entities: Extraction::new(reading, &row.text, findings).entities,
            date: row.date.or(findings.date).map(|date| date.to_string()),
            accident_type: accident_type.map(|term| term.label.get(reading.language).to_owned()),
            unit: row.unit.as_ref().or(row.bureau.as_ref()).or(findings.unit.as_ref()).cloned(),
            kilovolts: row.voltage.or(findings.voltage).map(Voltage::kilovolts),
            cases: Vec::new(),
            sample: row.sample,
        }
    }
}
