//! The ontology: the cause taxonomy, the vocabulary, typical violations and the scale.

use async_graphql::{ComplexObject, Context, Object, Result, SimpleObject};
use tailboard_ontology as ontology;
use tailboard_safety::Reading;
use tailboard_safety::paging::{PageInfo, Paging};
use tailboard_text::fold;

use super::call::Resolving;

#[derive(Default)]
pub(super) struct KnowledgeQueries;

#[Object]
impl KnowledgeQueries {
    /// The roots of the taxonomy of accident causes (HFACS, unless it was replaced).
    async fn taxonomy(&self, ctx: &Context<'_>) -> Result<Vec<Cause>> {
        causes(ctx, |taxonomy| taxonomy.children(None).collect())
    }

    /// One cause, by IRI or code.
    async fn cause(&self, ctx: &Context<'_>, id: String) -> Result<Option<Cause>> {
        Ok(causes(ctx, |taxonomy| taxonomy.get(&id).or_else(|| taxonomy.with_code(&id)).into_iter().collect())?.pop())
    }

    /// The shared vocabulary, by IRI.
    async fn terms(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "A part of any spelling.")] words: Option<String>,
        #[graphql(default = 20)] first: usize,
        after: Option<String>,
    ) -> Result<TermPage> {
        let paging = Paging::new(first, after);
        let (reading, words, after) = (ctx.reading_first(first)?, fold(&words.unwrap_or_default()), paging.place()?);
        let wanted = |term: &&ontology::Term| {
            term.replaced_by.is_none() && term.spellings().any(|spelling| fold(spelling).contains(&words))
        };
        let mut terms: Vec<_> = reading.ontology.vocabulary.terms().iter().filter(wanted).collect();
        let total_count = terms.len();
        terms.retain(|term| after.as_ref().is_none_or(|after| term.iri > *after));
        terms.sort_by_key(|term| &term.iri);
        let page_info = paging.cut(&mut terms, |last| last.iri.clone());
        Ok(TermPage { total_count, page_info, nodes: terms.into_iter().map(|term| Term::new(reading, term)).collect() })
    }

    /// One term, by IRI or any spelling.
    async fn term(&self, ctx: &Context<'_>, id: String) -> Result<Option<Term>> {
        Ok(terms(ctx, |known| known.get(&id).or_else(|| known.named(&id)).into_iter().collect())?.pop())
    }

    /// The typical violations that records are matched to.
    async fn typical_violations(&self, ctx: &Context<'_>) -> Result<Vec<TypicalViolation>> {
        let reading = ctx.reading_for(ctx.reading()?.ontology.typical_violations.len())?;
        let describe = |typical: &ontology::TypicalViolation| TypicalViolation {
            id: typical.iri.clone(),
            code: typical.code.clone(),
            label: typical.label.get(reading.language).to_owned(),
            control: typical.control.get(reading.language).to_owned(),
            cause_ids: typical.causes.clone(),
        };
        Ok(reading.ontology.typical_violations.iter().map(describe).collect())
    }

    /// The levels of the workspace's scale, most severe first; empty until a scale is stated.
    async fn levels(&self, ctx: &Context<'_>) -> Result<Vec<Level>> {
        let reading = ctx.reading()?;
        let levels = reading.scale()?.into_iter().flat_map(|scale| &scale.levels);
        let describe = |level: &ontology::Level| Level {
            id: level.iri.clone(),
            name: level.name.clone(),
            label: level.label.get(reading.language).to_owned(),
        };
        Ok(levels.map(describe).collect())
    }
}

/// A node of the taxonomy of accident causes.
#[derive(SimpleObject)]
#[graphql(complex)]
struct Cause {
    id: String,
    code: String,
    label: String,
    definition: String,
    /// Phrases that point to it in a report.
    cues: Vec<String>,
    origin: Option<String>,
}

fn causes(ctx: &Context<'_>, find: impl FnOnce(&ontology::Taxonomy) -> Vec<&ontology::Cause>) -> Result<Vec<Cause>> {
    let found = find(&ctx.reading_for(0)?.ontology.taxonomy);
    let language = ctx.reading_for(found.len())?.language;
    let describe = |cause: &ontology::Cause| Cause {
        id: cause.iri.clone(),
        code: cause.code.clone(),
        label: cause.label.get(language).to_owned(),
        definition: cause.definition.get(language).to_owned(),
        cues: cause.cues.clone(),
        origin: cause.origin.clone(),
    };
    Ok(found.into_iter().map(describe).collect())
}

#[ComplexObject]
impl Cause {
    /// From its root down to itself.
    async fn path(&self, ctx: &Context<'_>) -> Result<Vec<Cause>> {
        causes(ctx, |taxonomy| taxonomy.path(&self.id))
    }

    async fn children(&self, ctx: &Context<'_>) -> Result<Vec<Cause>> {
        causes(ctx, |taxonomy| taxonomy.children(taxonomy.get(&self.id).map(|own| own.iri.as_str())).collect())
    }
}

/// A term of the trade. Terms join jobs, violations and accidents.
#[derive(SimpleObject)]
#[graphql(complex)]
struct Term {
    id: String,
    label: String,
    /// The IRI of its kind, such as equipment or a working mode.
    kind: String,
    /// Every way to write it, in both languages.
    spellings: Vec<String>,
    #[graphql(skip)]
    broader: Vec<String>,
}

impl Term {
    fn new(reading: &Reading, term: &ontology::Term) -> Self {
        Self {
            id: term.iri.clone(),
            label: term.label.get(reading.language).to_owned(),
            kind: term.kind_iri.clone(),
            spellings: term.spellings().map(str::to_owned).collect(),
            broader: term.broader.clone(),
        }
    }
}

fn terms(ctx: &Context<'_>, find: impl FnOnce(&ontology::Vocabulary) -> Vec<&ontology::Term>) -> Result<Vec<Term>> {
    let found = find(&ctx.reading_for(0)?.ontology.vocabulary);
    let reading = ctx.reading_for(found.len())?;
    Ok(found.into_iter().map(|term| Term::new(reading, term)).collect())
}

#[ComplexObject]
impl Term {
    /// The terms directly above it.
    async fn broader(&self, ctx: &Context<'_>) -> Result<Vec<Term>> {
        terms(ctx, |known| self.broader.iter().filter_map(|iri| known.get(iri)).collect())
    }

    /// The terms directly below it.
    async fn narrower(&self, ctx: &Context<'_>) -> Result<Vec<Term>> {
        terms(ctx, |known| known.terms().iter().filter(|term| term.broader.contains(&self.id)).collect())
    }
}

/// One page of terms.
#[derive(SimpleObject)]
struct TermPage {
    total_count: usize,
    nodes: Vec<Term>,
    page_info: PageInfo,
}

/// A kind of violation that the ontology knows.
#[derive(SimpleObject)]
#[graphql(complex)]
struct TypicalViolation {
    id: String,
    code: String,
    label: String,
    /// The measure that prevents it.
    control: String,
    #[graphql(skip)]
    cause_ids: Vec<String>,
}

#[ComplexObject]
impl TypicalViolation {
    /// The accident causes that it is a case of.
    async fn causes(&self, ctx: &Context<'_>) -> Result<Vec<Cause>> {
        causes(ctx, |taxonomy| self.cause_ids.iter().filter_map(|iri| taxonomy.get(iri)).collect())
    }
}

/// A level of risk.
#[derive(SimpleObject)]
struct Level {
    id: String,
    /// As grades give it, such as `II`.
    name: String,
    label: String,
}
