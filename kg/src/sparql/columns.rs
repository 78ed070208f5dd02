//! Counting and sorting queries, evaluated a column at a time by the counting operator.
//!
//! Whatever lies below the operators handled here goes to spareval, as does every expression, once for each
//! distinct input.

use std::cmp::Reverse;

use itertools::Itertools;
use oxrdf::{Literal, Term, Variable};
use rustc_hash::FxHashMap;
use spareval::{QueryEvaluator, QueryResults};
use spargebra::algebra::{AggregateExpression, AggregateFunction, Expression, GraphPattern, OrderExpression};
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern, TriplePattern};

use super::dataset::Terms;
use super::prepare::{evaluator, make_sorts_total};
use super::tree::{Node, inputs};
use super::words::WordSearch;
use super::{QueryError, limits, order};
use crate::count::{Grouping, Rows, Slot};
use crate::dictionary::NO_TERM;

/// Distinct inputs of an expression that spareval is given at once.
const BATCH: usize = 1024;

/// Solutions in columns, one for each variable.
pub(super) struct Table<'a> {
    pub variables: Vec<Variable>,
    pub rows: Rows<'a>,
}

impl Table<'_> {
    fn position(&self, variable: &Variable) -> Option<usize> {
        self.variables.iter().position(|known| known == variable)
    }

    /// The column of a variable, which is added as unbound if it has none.
    fn column(&mut self, variable: &Variable) -> usize {
        self.position(variable).unwrap_or_else(|| self.push(variable, vec![NO_TERM; self.rows.len()]))
    }

    fn push(&mut self, variable: &Variable, ids: Vec<u32>) -> usize {
        limits::charge(size_of_val(&ids[..]));
        self.variables.push(variable.clone());
        self.rows.columns.push(ids);
        self.variables.len() - 1
    }

    fn project(&mut self, variables: &[Variable]) {
        let columns: Vec<usize> = variables.iter().map(|variable| self.column(variable)).collect();
        self.rows.columns = columns.into_iter().map(|column| std::mem::take(&mut self.rows.columns[column])).collect();
        self.variables = variables.to_vec();
    }
}

/// The variables in the three places of a pattern. A blank node is a variable that cannot be selected.
fn variables_of(triple: &TriplePattern) -> [Option<Variable>; 3] {
    let variable = |term: &TermPattern| match term {
        TermPattern::Variable(variable) => Some(variable.clone()),
        TermPattern::BlankNode(node) => Some(Variable::new_unchecked(node.to_string())),
        _ => None,
    };
    let predicate = match &triple.predicate {
        NamedNodePattern::Variable(variable) => Some(variable.clone()),
        NamedNodePattern::NamedNode(_) => None,
    };
    [variable(&triple.subject), predicate, variable(&triple.object)]
}

/// The triples of a basic pattern in which none repeats a variable.
fn plain_triples(pattern: &GraphPattern) -> Option<&[TriplePattern]> {
    let GraphPattern::Bgp { patterns } = pattern else { return None };
    patterns.iter().all(|triple| variables_of(triple).iter().flatten().all_unique()).then_some(patterns)
}

/// For a pattern that the operator can match, each variable with whether it is always bound.
fn matchable(pattern: &GraphPattern) -> Option<FxHashMap<Variable, bool>> {
    let join = |mut bound: FxHashMap<Variable, bool>, triples: &[TriplePattern], required: bool| {
        let new: Vec<Variable> = triples.iter().flat_map(variables_of).flatten().collect();
        if new.iter().any(|variable| bound.get(variable) == Some(&false)) {
            return None;
        }
        new.into_iter().for_each(|variable| _ = bound.entry(variable).or_insert(required));
        Some(bound)
    };
    match pattern {
        GraphPattern::Bgp { .. } => join(FxHashMap::default(), plain_triples(pattern)?, true),
        GraphPattern::Join { left, right } => join(matchable(left)?, plain_triples(right)?, true),
        GraphPattern::LeftJoin { left, right, expression: None } => {
            join(matchable(left)?, plain_triples(right).filter(|triples| triples.len() == 1)?, false)
        }
        GraphPattern::Filter { expr, inner } => inputs(expr).and_then(|_| matchable(inner)),
        GraphPattern::Extend { inner, variable, expression } => {
            let mut bound = inputs(expression).and_then(|_| matchable(inner))?;
            bound.insert(variable.clone(), false).is_none().then_some(bound)
        }
        _ => None,
    }
}

/// What a count counts, if not rows, and whether distinctly.
fn counted(aggregate: &AggregateExpression) -> Option<(Option<&Variable>, bool)> {
    match aggregate {
        AggregateExpression::CountSolutions { distinct: false } => Some((None, false)),
        AggregateExpression::FunctionCall {
            name: AggregateFunction::Count,
            expr: Expression::Variable(of),
            distinct,
        } => Some((Some(of), *distinct)),
        _ => None,
    }
}

fn sort_key(key: &OrderExpression) -> (&Expression, bool) {
    match key {
        OrderExpression::Asc(expression) => (expression, false),
        OrderExpression::Desc(expression) => (expression, true),
    }
}

/// Whether a pattern gains from columns: it counts or sorts, so it could not stream anyway, or it is one lookup.
fn suits_columns(pattern: &GraphPattern) -> bool {
    use GraphPattern as P;
    match pattern {
        P::Slice { inner, .. } | P::Distinct { inner } | P::Reduced { inner } | P::Project { inner, .. } => {
            suits_columns(inner)
        }
        P::Filter { expr: expression, inner } | P::Extend { inner, expression, .. } => {
            suits_columns(inner) && inputs(expression).is_some()
        }
        P::OrderBy { expression, .. } => expression.iter().all(|key| inputs(sort_key(key).0).is_some()),
        P::Group { inner, aggregates, .. } => {
            aggregates.iter().all(|(_, aggregate)| counted(aggregate).is_some()) && matchable(inner).is_some()
        }
        _ => matches!(plain_triples(pattern), Some([TriplePattern { subject: TermPattern::NamedNode(_), .. }])),
    }
}

/// Evaluates the pattern of one `SELECT`.
pub(super) struct Selection<'a> {
    pub terms: &'a Terms<'a>,
    /// The query, whose base IRI every part shares.
    pub query: &'a spargebra::Query,
}

impl<'a> Selection<'a> {
    /// The solutions, of which more than `wanted` need not be found.
    pub fn solutions(&self, pattern: GraphPattern, wanted: usize) -> Result<Table<'a>, QueryError> {
        if suits_columns(&pattern) { self.table(&pattern, &[]) } else { self.stream(&evaluator(), pattern, wanted) }
    }

    fn stream(
        &self,
        evaluator: &QueryEvaluator,
        mut pattern: GraphPattern,
        wanted: usize,
    ) -> Result<Table<'a>, QueryError> {
        make_sorts_total(&mut pattern);
        let query = spargebra::Query::Select { dataset: None, pattern, base_iri: self.query.base_iri().cloned() };
        let QueryResults::Solutions(solutions) = evaluator.prepare(&query).execute(self.terms)? else {
            return Err(QueryError::Failed("a SELECT gave no solutions".into()));
        };
        let variables = solutions.variables().to_vec();
        let (mut columns, mut len) = (vec![Vec::new(); variables.len()], 0);
        for solution in solutions.take(wanted) {
            let solution = solution?;
            limits::charge(8 * columns.len());
            for (place, column) in columns.iter_mut().enumerate() {
                column.push(solution.get(place).map_or(NO_TERM, |term| self.terms.id(term.as_ref())));
            }
            len += 1;
        }
        Ok(Table { variables, rows: Rows::from_columns(self.terms.view, columns, len) })
    }

    /// The solutions of a pattern below a sort or a count, with at least the variables `needed`.
    fn input(&self, pattern: &GraphPattern, needed: Vec<Variable>) -> Result<Table<'a>, QueryError> {
        if suits_columns(pattern) || matchable(pattern).is_some() {
            return self.table(pattern, &needed);
        }
        let variables = needed.into_iter().unique().collect();
        self.stream(&evaluator(), GraphPattern::Project { inner: Box::new(pattern.clone()), variables }, usize::MAX)
    }

    fn table(&self, pattern: &GraphPattern, needed: &[Variable]) -> Result<Table<'a>, QueryError> {
        use GraphPattern as P;
        let also = |expressions: &[&Expression]| {
            needed.iter().cloned().chain(expressions.iter().filter_map(|key| inputs(key)).flatten()).collect_vec()
        };
        let mut table;
        match pattern {
            P::Bgp { patterns } => {
                table = Table { variables: Vec::new(), rows: Rows::from_columns(self.terms.view, Vec::new(), 1) };
                self.join(&mut table, patterns, false);
            }
            P::Join { left, right } | P::LeftJoin { left, right, .. } => {
                table = self.table(left, needed)?;
                self.join(&mut table, plain_triples(right).unwrap_or_default(), matches!(pattern, P::LeftJoin { .. }));
            }
            P::Filter { expr, inner } => {
                table = self.table(inner, &also(&[expr]))?;
                self.filter(&mut table, expr)?;
            }
            P::Extend { inner, variable, expression } => {
                table = self.table(inner, &also(&[expression]))?;
                let values = self.evaluate(&mut table, expression)?;
                let column = table.column(variable);
                table.rows.columns[column] = values;
            }
            P::Group { inner, variables, aggregates } => {
                table = self.count(self.table(inner, &[])?, variables, aggregates);
            }
            P::OrderBy { inner, expression } => {
                let keys = expression.iter().map(sort_key).collect_vec();
                table = self.input(inner, also(&keys.iter().map(|key| key.0).collect_vec()))?;
                self.sort(&mut table, &keys)?;
            }
            P::Project { inner, variables } => {
                table = self.table(inner, variables)?;
                table.project(variables);
            }
            P::Distinct { inner } | P::Reduced { inner } => {
                table = self.table(inner, needed)?;
                let distinct = table.rows.grouping(&(0..table.variables.len()).collect_vec());
                table.rows.take(&distinct.firsts);
            }
            P::Slice { inner, start, length } => {
                table = self.table(inner, needed)?;
                let rows = (0..table.rows.len() as u32).skip(*start).take(length.unwrap_or(usize::MAX));
                table.rows.take(&rows.collect_vec());
            }
            _ => return Err(QueryError::Failed("a pattern was wrongly taken for a counting one".into())),
        }
        limits::check_time();
        Ok(table)
    }

    /// Joins triple patterns, the most selective connected one first.
    fn join(&self, table: &mut Table<'a>, triples: &[TriplePattern], optional: bool) {
        let plan = |triple| (variables_of(triple), self.terms.constants(triple));
        let mut pending = triples.iter().map(plan).collect_vec();
        while let Some(next) = pending.iter().position_min_by_key(|(variables, constants)| {
            let known =
                variables.each_ref().map(|name| name.as_ref().is_some_and(|name| table.position(name).is_some()));
            (!known.contains(&true), !known[0], self.terms.view.estimate(*constants))
        }) {
            let (variables, constants) = pending.swap_remove(next);
            let slots = [0, 1, 2].map(|place| match &variables[place] {
                Some(variable) => table.position(variable).map_or(Slot::New, Slot::Column),
                None => Slot::Constant(constants[place].unwrap_or(NO_TERM)),
            });
            // Room for the old and the new copy of each column, and for grouping them afterwards.
            if !table.rows.extend(slots, optional, limits::room() / (8 * table.variables.len() + 64)) {
                limits::out_of_memory();
            }
            let new = variables.into_iter().zip(slots).filter(|(_, slot)| matches!(slot, Slot::New));
            table.variables.extend(new.filter_map(|(variable, _)| variable));
            limits::check_time();
        }
    }

    fn filter(&self, table: &mut Table<'a>, condition: &Expression) -> Result<(), QueryError> {
        // Apart, each condition has fewer distinct inputs.
        if let Expression::And(first, second) = condition {
            return self.filter(table, first).and_then(|()| self.filter(table, second));
        }
        let [yes, no] = [true, false].map(|value| Box::new(Literal::from(value).into()));
        let verdicts = self.evaluate(table, &Expression::If(Box::new(condition.clone()), yes, no))?;
        let passed = self.terms.id(Literal::from(true).as_ref().into());
        table.rows.retain(|row| verdicts[row] == passed);
        Ok(())
    }

    /// An expression's value in each row.
    fn evaluate(&self, table: &mut Table<'a>, expression: &Expression) -> Result<Vec<u32>, QueryError> {
        let (width, mut expression) = (table.variables.len(), expression.clone());
        self.search_for_words(table, Node::Expression(&mut expression));
        let values = self.evaluate_distinct(table, &expression);
        table.variables.truncate(width);
        table.rows.columns.truncate(width);
        values
    }

    /// Puts a column of verdicts in the place of each [`WordSearch`] below a node.
    fn search_for_words(&self, table: &mut Table<'a>, mut node: Node<'_>) {
        if let Node::Expression(expression) = &mut node
            && let Some(search) = WordSearch::of(expression)
            && let Some(column) = table.position(&search.variable)
        {
            let distinct = table.rows.grouping(&[column]);
            let texts = distinct.firsts.iter().map(|&row| table.rows.columns[column][row as usize]);
            if let Some(verdicts) = search.values(self.terms, texts) {
                let variable = Variable::new_unchecked(format!("search {}", table.variables.len()));
                table.push(&variable, distinct.of_row.iter().map(|&group| verdicts[group as usize]).collect());
                **expression = Expression::Variable(variable);
            }
            return limits::check_time();
        }
        node.children().into_iter().for_each(|child| self.search_for_words(table, child));
    }

    fn evaluate_distinct(&self, table: &mut Table<'a>, expression: &Expression) -> Result<Vec<u32>, QueryError> {
        if let Expression::Variable(variable) = expression {
            let column = table.column(variable);
            return Ok(table.rows.columns[column].clone());
        }
        let variables = inputs(expression).unwrap_or_default();
        let columns = variables.iter().map(|variable| table.column(variable)).collect_vec();
        let distinct = table.rows.grouping(&columns);
        let verbatim = evaluator().without_optimizations();
        let result = Variable::new_unchecked("the result");
        let mut values = Vec::with_capacity(distinct.firsts.len());
        for batch in distinct.firsts.chunks(BATCH) {
            let arguments = |&row: &u32| {
                columns.iter().map(|&column| self.ground(table.rows.columns[column][row as usize])).collect()
            };
            let inner =
                GraphPattern::Values { variables: variables.clone(), bindings: batch.iter().map(arguments).collect() };
            let inner = GraphPattern::Extend {
                inner: Box::new(inner),
                variable: result.clone(),
                expression: expression.clone(),
            };
            let pattern = GraphPattern::Project { inner: Box::new(inner), variables: vec![result.clone()] };
            values.append(&mut self.stream(&verbatim, pattern, usize::MAX)?.rows.columns[0]);
        }
        Ok(distinct.of_row.iter().map(|&group| values[group as usize]).collect())
    }

    /// A term as `VALUES` can hold it.
    fn ground(&self, id: u32) -> Option<GroundTerm> {
        (id != NO_TERM).then(|| match self.terms.with_term(id, |term| term.into_owned()) {
            Term::Literal(literal) => literal.into(),
            _ => self.terms.iri_or_stand_in(id).into(),
        })
    }

    fn count(
        &self,
        mut input: Table<'a>,
        keys: &[Variable],
        aggregates: &[(Variable, AggregateExpression)],
    ) -> Table<'a> {
        let variables = keys.iter().unique().cloned().collect_vec();
        let columns = variables.iter().map(|variable| input.column(variable)).collect_vec();
        let groups = input.rows.grouping(&columns);
        let key = |&column: &usize| groups.firsts.iter().map(|&row| input.rows.columns[column][row as usize]).collect();
        // Without GROUP BY there is one group even when there is no row.
        let len = if keys.is_empty() { 1 } else { groups.firsts.len() };
        let rows = Rows::from_columns(self.terms.view, columns.iter().map(key).collect(), len);
        let mut output = Table { variables, rows };
        for (variable, aggregate) in aggregates {
            let (of, distinct) = counted(aggregate).unwrap_or_default();
            let of = of.map(|variable| input.column(variable));
            let mut counts = groups.count(of.map(|column| &input.rows.columns[column][..]), distinct);
            counts.resize(len, 0);
            let numbers = Grouping::of_column(&counts);
            let id = |&row: &u32| self.terms.id(Literal::from(i64::from(counts[row as usize])).as_ref().into());
            let ids = numbers.firsts.iter().map(id).collect_vec();
            output.push(variable, numbers.of_row.iter().map(|&number| ids[number as usize]).collect());
        }
        output
    }

    fn sort(&self, table: &mut Table<'a>, keys: &[(&Expression, bool)]) -> Result<(), QueryError> {
        let mut rows = (0..table.rows.len() as u32).collect_vec();
        // Stable sorts, from the last key to the first.
        for &(key, descending) in keys.iter().rev() {
            let ranks = order::ranks(&self.evaluate(table, key)?, self.terms);
            if descending {
                rows.sort_by_key(|&row| Reverse(ranks[row as usize]));
            } else {
                rows.sort_by_key(|&row| ranks[row as usize]);
            }
            limits::check_time();
        }
        table.rows.take(&rows);
        Ok(())
    }
}
