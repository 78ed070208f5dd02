//! Violations, jobs and accidents, and the graph around any node.

use std::sync::OnceLock;

use async_graphql::{ComplexObject, Context, Object, Result, SimpleObject};
use tailboard_kg::TermId;
use tailboard_safety::Reading;
use tailboard_safety::analyse::{Analysis, analysis_of};
use tailboard_safety::browse::{self, RecordFilter};
use tailboard_safety::explore::{self, GraphNode, NeighbourFilter, Neighbourhood};
use tailboard_safety::extract::{self, Extraction};
use tailboard_safety::paging::{PageInfo, Paging};
use tailboard_safety::profile::{BehaviourMatch, behaviours_of};
use tailboard_safety::records::{Record, RecordKind};
use tailboard_safety::stats::{Stats, stats};
use tailboard_text::Silent;

use super::call::Resolving;

#[derive(Default)]
pub(super) struct RecordQueries;

#[Object]
impl RecordQueries {
    /// Counts of records and triples, the same as `tailboard stats` and SPARQL give.
    async fn stats(&self, ctx: &Context<'_>) -> Result<Stats> {
        Ok(stats(ctx.reading()?))
    }

    /// One record, by its IRI.
    async fn record(&self, ctx: &Context<'_>, id: String) -> Result<RecordNode> {
        RecordNode::new(ctx.reading()?, &id)
    }

    /// Rows of violation ledgers, clean inspections included, latest first.
    async fn violations(
        &self,
        ctx: &Context<'_>,
        #[graphql(default)] filter: RecordFilter,
        #[graphql(default = 20)] first: usize,
        after: Option<String>,
    ) -> Result<RecordPage> {
        RecordPage::new(ctx, RecordKind::Violation, &filter, first, after)
    }

    /// Graded jobs, latest first.
    async fn jobs(
        &self,
        ctx: &Context<'_>,
        #[graphql(default)] filter: RecordFilter,
        #[graphql(default = 20)] first: usize,
        after: Option<String>,
    ) -> Result<RecordPage> {
        RecordPage::new(ctx, RecordKind::Job, &filter, first, after)
    }

    /// Accident reports, latest first.
    async fn accidents(
        &self,
        ctx: &Context<'_>,
        #[graphql(default)] filter: RecordFilter,
        #[graphql(default = 20)] first: usize,
        after: Option<String>,
    ) -> Result<RecordPage> {
        RecordPage::new(ctx, RecordKind::Accident, &filter, first, after)
    }

    /// The records nearest in meaning to a text, nearest first.
    async fn similar_records(
        &self,
        ctx: &Context<'_>,
        text: String,
        kind: Option<RecordKind>,
        #[graphql(default = 10)] first: usize,
    ) -> Result<Vec<SimilarRecord>> {
        similar(ctx.reading_first(first)?, &text, kind, first)
    }

    /// The entities and relations of a text. Without `models`, the dictionary alone reads it.
    async fn extract(
        &self,
        ctx: &Context<'_>,
        text: String,
        #[graphql(default_with = "RecordKind::Violation")] kind: RecordKind,
        #[graphql(default = true)] models: bool,
    ) -> Result<Extraction> {
        Ok(extract::extract(ctx.reading()?, kind, &text, models, &Silent)?)
    }

    /// Nodes of any kind, by their name or text.
    async fn search(
        &self,
        ctx: &Context<'_>,
        words: String,
        #[graphql(default = 20)] first: usize,
    ) -> Result<Vec<GraphNode>> {
        Ok(explore::search(ctx.reading_first(first)?, &words, first)?)
    }

    /// The values of any node and the nodes next to it, by its IRI.
    async fn neighbours(
        &self,
        ctx: &Context<'_>,
        id: String,
        filter: Option<NeighbourFilter>,
    ) -> Result<Neighbourhood> {
        neighbours(ctx, &id, filter)
    }
}

fn neighbours(ctx: &Context<'_>, id: &str, filter: Option<NeighbourFilter>) -> Result<Neighbourhood> {
    let filter = filter.unwrap_or_default();
    Ok(explore::neighbours(ctx.reading_first(filter.limit)?, id, &filter)?)
}

/// A violation, job or accident as it stands now, with personal details masked, and what was read from it.
#[derive(SimpleObject)]
#[graphql(complex)]
pub(super) struct RecordNode {
    #[graphql(flatten)]
    record: Record,
}

impl RecordNode {
    fn new(reading: &Reading, id: &str) -> Result<Self> {
        Ok(Self { record: reading.record(id)? })
    }
}

#[ComplexObject]
impl RecordNode {
    /// The entities and relations of its text, after review.
    async fn extraction(&self, ctx: &Context<'_>) -> Result<Extraction> {
        Ok(extract::extraction_of(ctx.reading()?, &self.record.id)?)
    }

    /// The behaviours of a violation; empty for other records.
    async fn behaviours(&self, ctx: &Context<'_>) -> Result<Vec<BehaviourMatch>> {
        Ok(behaviours_of(ctx.reading()?, &self.record.id)?)
    }

    /// The causes of an accident with their evidence; null for other records.
    async fn analysis(&self, ctx: &Context<'_>) -> Result<Option<Analysis>> {
        let (reading, is_accident) = (ctx.reading()?, self.record.kind == RecordKind::Accident);
        Ok(is_accident.then(|| analysis_of(reading, &self.record.id)).transpose()?)
    }

    /// Other records of its kind, nearest in meaning first.
    async fn similar(&self, ctx: &Context<'_>, #[graphql(default = 5)] first: usize) -> Result<Vec<SimilarRecord>> {
        let (reading, record) = (ctx.reading_first(first)?, &self.record);
        if !record.text.chars().any(char::is_alphanumeric) {
            return Ok(Vec::new());
        }
        let found = similar(reading, &record.text, Some(record.kind), first + 1)?;
        Ok(found.into_iter().filter(|other| other.record.record.id != record.id).take(first).collect())
    }

    /// Its values and the nodes next to it.
    async fn neighbours(&self, ctx: &Context<'_>, filter: Option<NeighbourFilter>) -> Result<Neighbourhood> {
        neighbours(ctx, &self.record.id, filter)
    }
}

/// A record that is near a text in meaning.
#[derive(SimpleObject)]
struct SimilarRecord {
    record: RecordNode,
    /// The cosine of the two texts' vectors.
    similarity: f32,
}

fn similar(reading: &Reading, text: &str, kind: Option<RecordKind>, count: usize) -> Result<Vec<SimilarRecord>> {
    let found = browse::nearest(reading, text, kind, count)?.into_iter();
    found
        .map(|(at, similarity)| Ok(SimilarRecord { record: RecordNode::new(reading, reading.text(at))?, similarity }))
        .collect()
}

struct RecordPage {
    records: Vec<TermId>,
    paging: Paging,
    shown: OnceLock<Result<(Vec<TermId>, PageInfo)>>,
}

impl RecordPage {
    fn new(
        ctx: &Context<'_>,
        kind: RecordKind,
        filter: &RecordFilter,
        first: usize,
        after: Option<String>,
    ) -> Result<Self> {
        let records = browse::select(ctx.reading_first(first)?, kind, filter)?;
        let paging = Paging::new(first, after);
        // A bad cursor is refused even if only the total is asked for.
        paging.place()?;
        Ok(Self { records, paging, shown: OnceLock::new() })
    }

    /// Ordered only when asked for, so that a total alone is cheap.
    fn shown(&self, reading: &Reading) -> Result<(Vec<TermId>, PageInfo)> {
        self.shown.get_or_init(|| Ok(browse::page(reading, &self.records, &self.paging)?)).clone()
    }
}

/// One page of records.
#[Object]
impl RecordPage {
    /// How many pass the filter, on all pages.
    async fn total_count(&self) -> usize {
        self.records.len()
    }

    async fn nodes(&self, ctx: &Context<'_>) -> Result<Vec<RecordNode>> {
        let reading = ctx.reading()?;
        self.shown(reading)?.0.into_iter().map(|at| RecordNode::new(reading, reading.text(at))).collect()
    }

    async fn page_info(&self, ctx: &Context<'_>) -> Result<PageInfo> {
        Ok(self.shown(ctx.reading()?)?.1)
    }
}
