//! SPARQL 1.1 over a [`View`], within [`Limits`].

mod answer;
mod bind;
mod columns;
mod dataset;
mod guard;
mod limits;
mod order;
mod prepare;
mod syntax;
mod tree;
mod update;
mod words;

use std::time::{Duration, Instant};

use jiff::ZonedDateTime;
use oxrdf::vocab::xsd;
use oxrdf::{Literal, Triple, Variable};
use spareval::{QueryEvaluationError, QueryResults};
use spargebra::algebra::{Expression, Function, GraphPattern, QueryDataset};
use spargebra::term::GroundTerm;
use spargebra::{Query as Algebra, SparqlParser};

pub use self::answer::{Answer, Format, Solutions};
use self::bind::Binding;
use self::columns::Selection;
use self::dataset::{Terms, select_graphs};
pub use self::limits::{Interrupt, Limits};
use self::tree::Node;
pub use self::update::{Rights, Unrestricted, Update};
use crate::{View, lexical_form};

const MAX_QUERY_BYTES: usize = 1 << 20;

/// Why a query or an update gave no result. An update that fails changes nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QueryError {
    /// The text is not valid.
    #[error("{0}")]
    Syntax(String),
    /// It asks for something that is never done here.
    #[error("{0}")]
    Unsupported(String),
    /// It is past a limit on length or nesting, and was not started.
    #[error("the query is too large: {0}")]
    TooLarge(String),
    /// It ran out of time.
    #[error("the query was stopped at the time limit of {0:?}")]
    Timeout(Duration),
    /// It ran out of memory.
    #[error("the query was stopped at the memory limit of {} MiB", .0 >> 20)]
    Memory(usize),
    /// The writer's rights do not allow it.
    #[error("{0}")]
    Refused(String),
    /// Its evaluation failed.
    #[error("{0}")]
    Failed(String),
}

impl From<QueryEvaluationError> for QueryError {
    fn from(error: QueryEvaluationError) -> Self {
        Self::Failed(error.to_string())
    }
}

/// A parsed query that is known to be within the limits on size.
#[derive(Clone, Debug)]
pub struct Query {
    algebra: Algebra,
    /// The graphs that it reads, kept from spareval because the view applies them.
    dataset: Option<QueryDataset>,
    depth: usize,
}

fn parts(algebra: &mut Algebra) -> (&mut GraphPattern, &mut Option<QueryDataset>) {
    let (Algebra::Select { pattern, dataset, .. }
    | Algebra::Construct { pattern, dataset, .. }
    | Algebra::Describe { pattern, dataset, .. }
    | Algebra::Ask { pattern, dataset, .. }) = algebra;
    (pattern, dataset)
}

/// The parser sorts the variables of `SELECT *` by name, where people expect them in the order of the pattern.
fn order_columns_as_written(pattern: &mut GraphPattern) {
    match pattern {
        GraphPattern::Slice { inner, .. } | GraphPattern::Distinct { inner } | GraphPattern::Reduced { inner } => {
            order_columns_as_written(inner);
        }
        GraphPattern::Project { inner, variables } => {
            let mut written = Vec::new();
            inner.on_in_scope_variable(|variable| written.push(variable));
            variables.sort_by_cached_key(|variable| written.iter().position(|other| *other == variable));
        }
        _ => {}
    }
}

fn rewrite<E>(
    pattern: &mut GraphPattern,
    depth: usize,
    visit: &mut impl FnMut(&mut GraphPattern) -> Result<(), E>,
) -> Result<(), E> {
    limits::with_stack_for(depth, || {
        Node::Pattern(pattern).walk(&mut |node| match node {
            Node::Pattern(pattern) => visit(pattern),
            Node::Expression(_) => Ok(()),
        })
    })
}

/// Puts an instant, with its zone's offset, in the place of every `NOW()`.
fn set_now(pattern: &mut GraphPattern, depth: usize, now: &ZonedDateTime) {
    let now = Literal::new_typed_literal(now.timestamp().display_with_offset(now.offset()).to_string(), xsd::DATE_TIME);
    let Ok(()) = limits::with_stack_for(depth, || {
        Node::Pattern(pattern).walk(&mut |node| {
            if let Node::Expression(call @ Expression::FunctionCall(Function::Now, _)) = node {
                *call = now.clone().into();
            }
            Ok::<_, std::convert::Infallible>(())
        })
    });
}

impl Query {
    /// Parses a query with the parser's base IRI and prefixes. `SERVICE` is refused.
    pub fn parse(text: &str, parser: SparqlParser) -> Result<Self, QueryError> {
        let outline = guard::check(text, MAX_QUERY_BYTES)?;
        limits::with_stack_for(outline.depth, || {
            let mut query = Self::from_algebra(syntax::parse(text, |text| parser.clone().parse_query(text))?)?;
            if outline.selects_all {
                order_columns_as_written(parts(&mut query.algebra).0);
            }
            Ok(query)
        })
    }

    /// A query built as algebra, such as a translation from another language.
    pub fn from_algebra(mut algebra: Algebra) -> Result<Self, QueryError> {
        let (pattern, dataset) = parts(&mut algebra);
        let (depth, dataset) = (tree::admit(pattern)?, dataset.take());
        Ok(Self { algebra, dataset, depth })
    }

    /// Whether the answer is a graph, as of `CONSTRUCT` and `DESCRIBE`.
    pub fn gives_graph(&self) -> bool {
        matches!(self.algebra, Algebra::Construct { .. } | Algebra::Describe { .. })
    }

    /// Replaces `FROM` and `FROM NAMED`, as the protocol's `default-graph-uri` and `named-graph-uri` do.
    pub fn set_dataset(&mut self, dataset: QueryDataset) {
        self.dataset = Some(dataset);
    }

    /// Sets what `NOW()` gives, which is otherwise the time of evaluation in UTC.
    pub fn set_now(&mut self, now: &ZonedDateTime) {
        set_now(parts(&mut self.algebra).0, self.depth, now);
    }

    /// Gives a variable a value everywhere, subqueries included. Several values, or none, fill an `IN (…)` list.
    pub fn bind(&mut self, variable: &Variable, values: &[GroundTerm]) -> Result<(), QueryError> {
        let binding = Binding { variable, values, copied: 0.into() };
        if let Algebra::Construct { template, .. } = &mut self.algebra {
            binding.triples(template)?;
        }
        let pattern = parts(&mut self.algebra).0;
        self.depth =
            limits::with_stack_for(self.depth, || binding.pattern(pattern).and_then(|()| tree::admit(pattern)))?;
        Ok(())
    }

    /// Lets `visit` replace any pattern of the query, innermost first.
    pub fn rewrite<E>(&mut self, mut visit: impl FnMut(&mut GraphPattern) -> Result<(), E>) -> Result<(), E> {
        rewrite(parts(&mut self.algebra).0, self.depth, &mut visit)
    }

    /// Answers the query on the calling thread.
    pub fn evaluate(&self, view: &View, limits: &Limits) -> Result<Answer, QueryError> {
        limits::metered(limits, Instant::now(), self.depth, || {
            let view = select_graphs(view, self.dataset.as_ref());
            let terms = Terms::new(&view);
            let mut algebra = self.algebra.clone();
            prepare::prepare(parts(&mut algebra).0, &terms);
            if let Algebra::Select { pattern, .. } = algebra {
                let selection = Selection { terms: &terms, query: &self.algebra };
                let table = selection.solutions(pattern, limits.rows.saturating_add(1))?;
                let (found, computed) = (table.rows.len(), terms.take_computed());
                let columns = table.rows.columns;
                return Ok(Answer::Solutions(Solutions::new(
                    view.clone(),
                    computed,
                    table.variables,
                    columns,
                    found,
                    limits,
                )));
            }
            prepare::make_sorts_total(parts(&mut algebra).0);
            match prepare::evaluator().prepare(&algebra).execute(&terms)? {
                QueryResults::Boolean(value) => Ok(Answer::Boolean(value)),
                QueryResults::Graph(triples) => collect_graph(triples, limits),
                QueryResults::Solutions(_) => Err(QueryError::Failed("only a SELECT gives solutions".into())),
            }
        })
    }
}

impl std::fmt::Display for Query {
    /// The query as SPARQL text.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        limits::with_stack_for(self.depth, || {
            let mut algebra = self.algebra.clone();
            parts(&mut algebra).1.clone_from(&self.dataset);
            algebra.fmt(formatter)
        })
    }
}

fn collect_graph(
    found: impl Iterator<Item = Result<Triple, QueryEvaluationError>>,
    limits: &Limits,
) -> Result<Answer, QueryError> {
    let (mut triples, mut bytes, mut truncated) = (Vec::new(), 0, false);
    // spareval forgets what it has given once that is many.
    let mut seen = hashbrown::HashTable::new();
    let hash = |triple: &Triple| std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, triple);
    for triple in found {
        let triple = triple?;
        limits::charge(0);
        if seen.find(hash(&triple), |&index: &usize| triples[index] == triple).is_some() {
            continue;
        }
        let terms = [triple.subject.as_ref().into(), triple.predicate.as_ref().into(), triple.object.as_ref()];
        bytes += terms.map(|term| lexical_form(term).len()).iter().sum::<usize>();
        truncated = triples.len() == limits.rows || bytes > limits.result_bytes;
        if truncated {
            break;
        }
        seen.insert_unique(hash(&triple), triples.len(), |&index| hash(&triples[index]));
        triples.push(triple);
    }
    Ok(Answer::Graph { triples, truncated })
}
