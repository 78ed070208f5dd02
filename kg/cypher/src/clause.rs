//! Queries and their clauses.

use std::collections::BTreeMap;
use std::mem::take;

use open_cypher::Span;
use open_cypher::ast::{
    Clause, ClauseKind, Expr, ExprKind, MatchClause, NullOrder, Program, ProjectionClause, ProjectionItemKind,
    QueryKind, SetQuantifier, SingleQuery, SortDirection, StatementKind, UnionOperator, UnwindClause,
};
use oxrdf::Variable;
use spargebra::algebra::{Expression, GraphPattern, OrderExpression};
use spargebra::term::GroundTerm;

use crate::aggregate::aggregates_in;
use crate::algebra::{binary, choose, constant, distinct, extend, null, optional, project, union};
use crate::expression::Items;
use crate::translator::{Scalar, Scope, Translator, Value};
use crate::{Kind, Result, refuse, unsupported};

/// The columns of a projection, in order.
type Columns = Vec<(String, Value)>;

impl Translator<'_> {
    pub fn program(mut self, program: &Program) -> Result<GraphPattern> {
        let [statement] = &program.statements[..] else { return refuse(program.span, "give exactly one query") };
        let StatementKind::Query(statement) = &statement.kind else { return refuse(program.span, "syntax error") };
        if let Some(mode) = &statement.mode {
            return unsupported(mode.span, self.spelling(mode.span).to_uppercase());
        }
        let QueryKind::Regular(query) = &statement.query.kind else { return refuse(program.span, "syntax error") };
        let (mut pattern, columns) = self.single_query(&query.head)?;
        let keeps_all = |operator| matches!(operator, UnionOperator::All);
        for branch in &query.unions {
            let (other, other_columns) = self.single_query(&branch.query)?;
            if other_columns.len() != columns.len() || !other_columns.iter().all(|name| columns.contains(name)) {
                return refuse(branch.operator.span, "both sides of UNION must return the same column names");
            }
            if keeps_all(branch.operator.kind) != keeps_all(query.unions[0].operator.kind) {
                return unsupported(branch.operator.span, "mixing UNION and UNION ALL");
            }
            pattern = union([pattern, other]);
        }
        Ok(match query.unions.first() {
            Some(branch) if keeps_all(branch.operator.kind) => project(pattern, columns),
            Some(_) => distinct(project(pattern, columns)),
            None => pattern,
        })
    }

    fn single_query(&mut self, query: &SingleQuery) -> Result<(GraphPattern, Vec<Variable>)> {
        self.scope = Scope::default();
        let Some((last, clauses)) = query.kind.clauses.split_last() else { return refuse(query.span, "empty query") };
        clauses.iter().try_for_each(|clause| self.clause(clause))?;
        let ClauseKind::Return(returned) = &last.kind else {
            return self.clause(last).and_then(|()| refuse(last.span, "a query must end with RETURN"));
        };
        let mut variables = Vec::new();
        for (name, value) in self.projection(&returned.projection, true)? {
            let (variable, value) = (Variable::new_unchecked(name), self.as_scalar(value, last.span)?);
            self.pattern = extend(take(&mut self.pattern), &variable, value.expression);
            variables.push(variable);
        }
        self.finish_projection(&returned.projection, variables.clone())?;
        Ok((take(&mut self.pattern), variables))
    }

    pub fn clause(&mut self, clause: &Clause) -> Result<()> {
        match &clause.kind {
            ClauseKind::Match(clause) => self.match_clause(clause),
            ClauseKind::Unwind(clause) => self.unwind(clause),
            ClauseKind::With(with) => {
                let columns = self.projection(&with.projection, false)?;
                let keys = self.scope.order.iter().filter_map(|key| match key {
                    OrderExpression::Asc(Expression::Variable(key) | Expression::Bound(key))
                    | OrderExpression::Desc(Expression::Variable(key) | Expression::Bound(key)) => Some(key.clone()),
                    _ => None,
                });
                let mut variables = variables_of(&columns);
                variables.extend(keys);
                variables.sort();
                variables.dedup();
                self.finish_projection(&with.projection, variables)?;
                let order = take(&mut self.scope.order);
                self.scope = Scope { names: columns.into_iter().collect(), order, ..Scope::default() };
                self.restrict(with.where_clause.as_ref())
            }
            ClauseKind::Return(_) => refuse(clause.span, "RETURN must be the last clause"),
            _ => {
                let spelling = self.spelling(clause.span).to_uppercase();
                let words = if spelling.starts_with("DETACH") { 2 } else { 1 };
                let name = spelling.split(' ').take(words).collect::<Vec<_>>().join(" ");
                refuse(
                    clause.span,
                    format!("{name} is not supported: use MATCH, OPTIONAL MATCH, UNWIND, WITH and RETURN"),
                )
            }
        }
    }

    pub fn restrict(&mut self, condition: Option<&Expr>) -> Result<()> {
        if let Some(condition) = condition {
            let condition = self.condition(condition)?;
            self.filter(condition);
        }
        Ok(())
    }

    fn match_clause(&mut self, clause: &MatchClause) -> Result<()> {
        if let Some(span) = clause.mode.as_ref().map(|mode| mode.span).or(clause.hints.first().map(|hint| hint.span)) {
            return unsupported(span, self.spelling(span));
        }
        self.scope.order.clear();
        let keys = self.keys_for(&clause.pattern);
        let mut correlated = clause.where_clause.is_some();
        let mut translate = |this: &mut Self| {
            correlated |= this.match_pattern(&clause.pattern, &keys)?;
            this.restrict(clause.where_clause.as_ref())
        };
        if !clause.optional {
            return translate(self);
        }
        let (right, inner) = self.nested(translate)?;
        let left = take(&mut self.pattern);
        self.pattern = if correlated {
            // The conditions may read the rows so far, so the right side is matched anew for each.
            GraphPattern::Lateral { left: Box::new(left), right: Box::new(optional(GraphPattern::default(), right)) }
        } else {
            optional(left, right)
        };
        self.scope.inexact = inner.inexact;
        for (name, mut value) in inner.names {
            if let Value::Node { nullable, .. } = &mut value {
                *nullable = true;
            }
            self.scope.names.entry(name).or_insert(value);
        }
        Ok(())
    }

    fn unwind(&mut self, clause: &UnwindClause) -> Result<()> {
        self.scope.order.clear();
        let item = match self.items(&clause.expression)? {
            Items::Stored { values, item } => {
                self.join(values);
                item
            }
            Items::Null => self.unwind_written(Vec::new()),
            Items::Written(items) => self.unwind_written(items),
        };
        let value = self.settle(Value::Scalar(item));
        self.declare(&clause.variable, value)
    }

    fn unwind_written(&mut self, items: Vec<Scalar>) -> Scalar {
        let (variable, kind) = (self.fresh(), items.iter().fold(Kind::Null, |kind, item| kind.or(item.kind)));
        let row = |item: &Scalar| match &item.expression {
            Expression::Literal(literal) => Some(vec![Some(GroundTerm::from(literal.clone()))]),
            Expression::NamedNode(node) => Some(vec![Some(node.clone().into())]),
            _ => None,
        };
        if let Some(bindings) = items.iter().map(row).collect() {
            self.join(GraphPattern::Values { variables: vec![variable.clone()], bindings });
            return Scalar::new(variable, kind);
        }
        let position =
            self.unwind_written((0..items.len() as i64).map(|at| Scalar::new(constant(at), Kind::Integer)).collect());
        let at = |(item, at): (Scalar, i64)| {
            choose(binary(Expression::Equal, position.expression.clone(), constant(at)), item.expression, null())
        };
        Scalar::new(Expression::Coalesce(items.into_iter().zip(0..).map(at).collect()), kind)
    }

    /// The value, held in variables.
    pub fn settle(&mut self, value: Value) -> Value {
        match value {
            Value::Scalar(Scalar { expression, kind: Kind::Node }) => {
                Value::Node { variable: self.bind(expression), nullable: true }
            }
            Value::Scalar(Scalar { expression, kind }) => Value::Scalar(Scalar::new(self.bind(expression), kind)),
            other => other,
        }
    }

    /// Computes the columns of a `WITH` or `RETURN`, grouped and made distinct, and the keys that will sort them.
    fn projection(&mut self, clause: &ProjectionClause, last: bool) -> Result<Columns> {
        let mut everything = Columns::new();
        let mut items = Vec::new();
        for item in &clause.items {
            let ProjectionItemKind::Expression { expression, alias } = &item.kind else {
                everything = self.scope.names.clone().into_iter().collect();
                continue;
            };
            let name = match (alias, &expression.kind) {
                (Some(name), _) | (None, ExprKind::Variable(name)) => name.kind.text.clone(),
                _ if last => expression.span.text(self.text).unwrap_or_default().to_owned(),
                _ => return refuse(expression.span, "an expression in WITH needs a name: add AS"),
            };
            if items.iter().any(|(known, _)| *known == name) || everything.iter().any(|(known, _)| *known == name) {
                return refuse(item.span, format!("two columns are named {name}"));
            }
            items.push((name, expression));
        }
        let sort_items = clause.order_by.iter().flat_map(|order| &order.items);
        let is_grouped = items.iter().any(|(_, item)| !aggregates_in(item).is_empty());
        let is_distinct = clause.quantifier.as_ref().is_some_and(|set| set.kind == SetQuantifier::Distinct);
        if let Some(span) = self.scope.inexact.take().filter(|_| is_grouped || !is_distinct) {
            let message = "the paths of this relationship are too long or circular to count: \
                           give an upper bound, as in *1..3, or follow it with DISTINCT";
            return refuse(span, message);
        }

        let mut known: BTreeMap<String, Value> = everything.iter().cloned().collect();
        for (_, item) in items.iter().filter(|(_, item)| aggregates_in(item).is_empty()) {
            let value = self.value(item)?;
            known.insert(self.spelling(item.span), self.settle(value));
        }
        if is_grouped {
            let all = items.iter().map(|(_, item)| *item).chain(sort_items.clone().map(|item| &item.expression));
            self.group(known, &all.flat_map(aggregates_in).collect::<Vec<_>>())?;
        } else {
            self.scope.known = known;
        }
        let mut columns = everything;
        for (name, item) in &items {
            let value = self.value(item)?;
            columns.push((name.clone(), self.settle(value)));
        }
        if columns.is_empty() {
            return refuse(clause.span, "there is no variable for * to stand for");
        }
        if is_distinct {
            self.pattern = distinct(project(take(&mut self.pattern), variables_of(&columns)));
            let kept = items.iter().rev().zip(columns.iter().rev());
            let known = kept.map(|((_, item), (_, value))| (self.spelling(item.span), value.clone())).collect();
            self.scope = Scope { known, ..Scope::default() };
        }
        for (name, value) in &columns {
            // A new name hides what the old one meant.
            if self.scope.names.insert(name.clone(), value.clone()).is_some() || is_distinct || is_grouped {
                self.scope.known.remove(name);
            }
        }

        let mut order = Vec::new();
        for item in sort_items {
            let key = self.scalar(&item.expression)?;
            if key.kind == Kind::List {
                return unsupported(item.span, "sorting by a list");
            }
            let key = self.bind(key.expression);
            let descending = item.direction.as_ref().is_some_and(|way| way.kind == SortDirection::Descending);
            let nulls_first = item.nulls.as_ref().map_or(descending, |nulls| nulls.kind == NullOrder::First);
            let sorted =
                |key, descending| if descending { OrderExpression::Desc(key) } else { OrderExpression::Asc(key) };
            order.extend([sorted(Expression::Bound(key.clone()), !nulls_first), sorted(key.into(), descending)]);
        }
        if !order.is_empty() {
            self.scope.order = order;
        }
        Ok(columns)
    }

    /// Sorts the rows, keeps these variables, and applies `SKIP` and `LIMIT`.
    fn finish_projection(&mut self, clause: &ProjectionClause, variables: Vec<Variable>) -> Result<()> {
        let start = clause.skip.as_ref().or(clause.offset.as_ref()).map(|skip| self.row_count(skip)).transpose()?;
        let length = clause.limit.as_ref().map(|limit| self.row_count(limit)).transpose()?;
        let mut pattern = take(&mut self.pattern);
        if !self.scope.order.is_empty() {
            pattern = GraphPattern::OrderBy { inner: Box::new(pattern), expression: self.scope.order.clone() };
        }
        pattern = project(pattern, variables);
        if start.is_some() || length.is_some() {
            pattern = GraphPattern::Slice { inner: Box::new(pattern), start: start.unwrap_or(0), length };
        }
        self.pattern = pattern;
        Ok(())
    }

    fn row_count(&mut self, expression: &Expr) -> Result<usize> {
        let count = self.integer(expression)?;
        usize::try_from(count).or_else(|_| negative(expression.span))
    }
}

fn negative<T>(span: Span) -> Result<T> {
    refuse(span, "SKIP and LIMIT cannot be negative")
}

/// The variables that hold settled values, each once.
pub fn variables_of<'a>(columns: impl IntoIterator<Item = &'a (String, Value)>) -> Vec<Variable> {
    let mut variables = Vec::new();
    for (_, value) in columns {
        match value {
            Value::Scalar(Scalar { expression: Expression::Variable(variable), .. })
            | Value::Node { variable, .. }
            | Value::Path { length: variable } => variables.push(variable.clone()),
            Value::Relationship(it) => {
                variables.extend([&it.start, &it.link, &it.end, &it.type_name].map(Clone::clone))
            }
            Value::Scalar(_) => {}
        }
    }
    variables.sort();
    variables.dedup();
    variables
}
