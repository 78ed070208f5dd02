//! The tools about documents: `search`, `record`, `clauses` and `analyze`.

use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tailboard_safety::analyse::{self, AnalysedCause};
use tailboard_safety::browse::{self, RecordFilter};
use tailboard_safety::extract::require_text;
use tailboard_safety::paging::Paging;
use tailboard_safety::query::{abbreviate, expand};
use tailboard_safety::records::{Record, RecordKind};
use tailboard_safety::regulations::{self, CitedClause};
use tailboard_safety::{Error, Result};
use tailboard_text::{Language, Span, fold, sentences};

use super::answer::{Answer, QUOTE_CHARS, Quoted, Status, excerpt, shortened};
use super::tool::{Call, Tool, require_contents};

const MAX_RECORDS: usize = 8;
const MAX_CLAUSES: usize = 4;
const MAX_CAUSES: usize = 12;
const MAX_FIELDS: usize = 30;
/// A longer clause is quoted by its closest sentence.
const WHOLE_CLAUSE_CHARS: usize = 500;
/// How much of a record's text one call gives.
const PAGE_CHARS: usize = 1500;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SearchTool {
    /// One to three keywords with spaces between, such as 接地线. A record must hold them all; synonyms count.
    text: String,
    /// Only this kind of record.
    #[serde(default)]
    #[schemars(extend("enum" = ["violation", "job", "accident", ""]))]
    kind: String,
    /// The first day, as YYYY-MM-DD.
    #[serde(default)]
    from: String,
    /// The last day, as YYYY-MM-DD.
    #[serde(default)]
    to: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct SearchFindings {
    total: usize,
    /// The latest first.
    records: Vec<Hit>,
}

#[derive(Serialize, JsonSchema)]
struct Hit {
    #[serde(skip_serializing_if = "Option::is_none")]
    quoted_title: Option<String>,
    #[serde(flatten)]
    words: Quoted,
    /// For an inspection, whether it found a violation.
    #[serde(skip_serializing_if = "Option::is_none")]
    violated: Option<bool>,
}

impl Tool for SearchTool {
    const NAME: &'static str = "search";
    const DESCRIPTION: &'static str = "Finds inspections and violations (违章), graded jobs and accident reports (事故) \
        by keywords, the latest first. For counts and rankings use `ask`.";
    const RUNS_MODEL: bool = false;
    type Findings = SearchFindings;

    fn answer(self, call: &Call) -> Result<Answer<SearchFindings>> {
        require_text("text", &self.text)?;
        let (reading, link) = (&call.reading, call.link("/explore", &[("q", &self.text)]));
        let [words, from, to] =
            [&self.text, &self.from, &self.to].map(|text| Some(text.clone()).filter(|text| !text.is_empty()));
        let filter = RecordFilter { words, from, to, ..RecordFilter::default() };
        let mut found = Vec::new();
        for kind in kinds(self.kind)? {
            found.extend(browse::select(reading, kind, &filter)?);
        }
        let (latest, _) = browse::page(reading, &found, &Paging::new(MAX_RECORDS, None))?;
        let (mut records, mut is_sample) = (Vec::new(), false);
        for node in latest {
            let record = reading.record(reading.text(node))?;
            let words = Quoted::of_record(&reading.quote(node, sentence_to_quote(&record.text, &self.text)));
            records.push(Hit { quoted_title: record.title.as_deref().map(excerpt), words, violated: record.violated });
            is_sample |= record.sample;
        }
        let total = found.len();
        let sentence = match total {
            0 => call.say(
                "没有记录同时含有这些词。可以换用更少、更短的词。",
                "No record holds all these words. Try fewer or shorter ones.",
            ),
            _ => call.say(&format!("{total} 条记录含有这些词。"), &format!("Records that hold these words: {total}.")),
        };
        Ok(Answer::new(Status::of_search(total), sentence, SearchFindings { total, records }, link)
            .with_cut(call, "records", MAX_RECORDS, total)
            .with_sample(call, is_sample))
    }
}

/// For a text that is too long to quote whole, the first sentence that holds one of the words.
fn sentence_to_quote(text: &str, words: &str) -> Option<Span> {
    text.chars().nth(QUOTE_CHARS)?;
    let words = fold(words);
    sentences(text).into_iter().find(|sentence| {
        let sentence = fold(sentence.slice(text));
        words.split_whitespace().any(|word| sentence.contains(word))
    })
}

/// The kind of record that is named, or all if none is.
fn kinds(name: String) -> Result<Vec<RecordKind>> {
    if name.is_empty() {
        return Ok(RecordKind::ALL.into());
    }
    Ok(vec![serde_json::from_value(name.into()).map_err(|error| Error::Invalid(format!("kind: {error}")))?])
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RecordTool {
    /// The record's IRI, as another tool gave it under `source`: record:…
    iri: String,
    /// Where to go on in a long text: the last answer's `next_offset`.
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct RecordFindings {
    source: String,
    /// Its kind, date, unit and other cells.
    quoted_fields: Map<String, Value>,
    /// Its text, with personal details masked.
    quoted: String,
    /// Present if the text goes on.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// An accident's causes, given with the start of its text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<Cause>,
}

impl Tool for RecordTool {
    const NAME: &'static str = "record";
    const DESCRIPTION: &'static str = "One stored violation, job or accident report in full, by its IRI.";
    const RUNS_MODEL: bool = false;
    type Findings = RecordFindings;

    fn answer(self, call: &Call) -> Result<Answer<RecordFindings>> {
        let record = call.reading.record(expand(self.iri.trim())?.as_str())?;
        let length = record.text.chars().count();
        let start = self.offset.min(length);
        let end = length.min(start + PAGE_CHARS);
        let causes = match (record.kind, start) {
            (RecordKind::Accident, 0) => analyse::analysis_of(&call.reading, &record.id)?.causes,
            _ => Vec::new(),
        };
        let fields = fields(&record);
        let field_count = fields.len();
        let findings = RecordFindings {
            source: abbreviate(&record.id),
            quoted_fields: fields.into_iter().take(MAX_FIELDS).collect(),
            quoted: Span::new(start, end).slice(&record.text).to_owned(),
            next_offset: (end < length).then_some(end),
            causes: Cause::likeliest(&causes),
        };
        let sentence = call.say(
            &format!("正文共 {length} 字，这里是其中 {} 字。", end - start),
            &format!("Here are {} of the text's {length} characters.", end - start),
        );
        Ok(Answer::new(Status::Answered, sentence, findings, call.link("/record", &[("id", &record.id)]))
            .with_cut(call, "quoted_fields", MAX_FIELDS, field_count)
            .with_cut(call, "causes", MAX_CAUSES, causes.len())
            .with_sample(call, record.sample))
    }
}

/// The fields of a record that are filled, then its other cells.
fn fields(record: &Record) -> Map<String, Value> {
    let own = serde_json::json!({
        "kind": record.kind, "title": record.title.as_deref().map(excerpt), "work": record.work.as_deref().map(excerpt),
        "date": record.date, "bureau": record.bureau, "unit": record.unit, "station": record.station,
        "kilovolts": record.kilovolts, "level": record.level, "violated": record.violated,
    });
    let mut fields = own.as_object().cloned().unwrap_or_default();
    fields.retain(|_, value| !value.is_null());
    for cell in &record.attributes {
        fields.entry(cell.name.as_str()).or_insert_with(|| excerpt(&cell.value).into());
    }
    fields
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ClausesTool {
    /// A question, some words, or a clause's number.
    text: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ClauseFindings {
    /// The closest first.
    clauses: Vec<Clause>,
}

#[derive(Serialize, JsonSchema)]
struct Clause {
    /// The headings above it, which say what it applies to.
    #[serde(skip_serializing_if = "String::is_empty")]
    quoted_headings: String,
    #[serde(flatten)]
    words: Quoted,
    /// False if this is one sentence of a long clause, whose others may hold conditions.
    whole: bool,
}

impl Tool for ClausesTool {
    const NAME: &'static str = "clauses";
    const DESCRIPTION: &'static str = "Finds the clauses of the utility's safety codes and circulars (安规, 规程) that \
        bear on a question, word for word, with their numbers.";
    const RUNS_MODEL: bool = false;
    type Findings = ClauseFindings;

    fn answer(self, call: &Call) -> Result<Answer<ClauseFindings>> {
        let found = regulations::search(&call.reading, &self.text, MAX_CLAUSES)?;
        let sentence = match found.len() {
            0 => call.say("已导入的规程中没有找到条款。", "No clause was found in the imported regulations."),
            _ => call.say(
                "以下是措辞最相近的条款，不一定能回答问题，须逐条核对。",
                "These clauses are the closest in wording. Read each: it may not answer the question.",
            ),
        };
        let (status, link) = (Status::of_search(found.len()), call.link("/clauses", &[("q", &self.text)]));
        Ok(Answer::new(status, sentence, ClauseFindings { clauses: found.into_iter().map(Clause::of).collect() }, link))
    }
}

impl Clause {
    fn of(clause: CitedClause) -> Self {
        let (quoted_headings, whole) = (excerpt(&clause.headings), clause.text.chars().count() <= WHOLE_CLAUSE_CHARS);
        let words = if whole { clause.text } else { shortened(&clause.quote, WHOLE_CLAUSE_CHARS) };
        Self { quoted_headings, words: Quoted::whole(words, clause.citation), whole }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AnalyzeTool {
    /// The whole text of the report.
    text: String,
    /// Match cue phrases alone. Set it only after an error that the models are missing or too slow.
    #[serde(default)]
    no_models: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct AnalysisFindings {
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accident_type: Option<String>,
    /// The best supported first.
    causes: Vec<Cause>,
}

#[derive(Serialize, JsonSchema)]
struct Cause {
    /// Its code, and its path in the taxonomy.
    cause: String,
    /// `direct` or `indirect`, if the report itself says which.
    #[serde(skip_serializing_if = "Option::is_none")]
    directness: Option<&'static str>,
    /// Whether a person has confirmed it.
    reviewed: bool,
    /// The report's words that support it.
    #[serde(skip_serializing_if = "Option::is_none")]
    quoted: Option<String>,
}

impl Tool for AnalyzeTool {
    const NAME: &'static str = "analyze";
    const DESCRIPTION: &'static str = "The causes (致因) in the text of one accident report, each with the sentence that \
        supports it. Nothing is stored. For stored accidents use `ask` or `search`.";
    const RUNS_MODEL: bool = true;
    type Findings = AnalysisFindings;

    fn answer(self, call: &Call) -> Result<Answer<AnalysisFindings>> {
        require_contents(&self.text)?;
        let analysis =
            call.deadline.run(|until| analyse::analyse(&call.reading, &self.text, !self.no_models, until))?;
        let (count, cases) = (analysis.causes.len(), analysis.cases.len());
        let (status, chinese, english) = match count {
            0 => (
                Status::Abstained,
                "未读出致因。这不表示没有致因，请人工阅读报告。".to_owned(),
                "No cause was read. That does not mean there is none: read the report.".to_owned(),
            ),
            _ => (
                Status::Answered,
                format!("读出 {count} 项致因，均未经人工审核。"),
                format!("Causes read, none of them reviewed by a person: {count}."),
            ),
        };
        let mixed = call.say(
            &format!("文中有 {cases} 起事故，致因合在一起列出；要分开，请逐起分析。"),
            &format!("The text tells of {cases} accidents, whose causes are listed together. Send each by itself to part them."),
        );
        let causes = Cause::likeliest(&analysis.causes);
        let findings = AnalysisFindings { date: analysis.date, accident_type: analysis.accident_type, causes };
        Ok(Answer::new(status, call.say(&chinese, &english), findings, call.link("/accidents", &[]))
            .with_notes((cases > 1).then_some(mixed))
            .with_cut(call, "causes", MAX_CAUSES, count))
    }
}

impl Cause {
    /// Those that a person confirmed, then the rest by their scores.
    fn likeliest(causes: &[AnalysedCause]) -> Vec<Self> {
        let mut causes: Vec<_> = causes.iter().collect();
        causes
            .sort_by(|a, b| a.review.is_unreviewed().cmp(&b.review.is_unreviewed()).then(b.score.total_cmp(&a.score)));
        causes.into_iter().take(MAX_CAUSES).map(Self::of).collect()
    }

    fn of(found: &AnalysedCause) -> Self {
        Self {
            cause: format!("{} {}", found.cause.code, found.cause.names()),
            directness: found.directness.map(|kind| kind.name(Language::English)),
            reviewed: !found.review.is_unreviewed(),
            quoted: found.evidence.first().map(|evidence| excerpt(&evidence.text)),
        }
    }
}
