//! Patterns of nodes and relationships.

use std::collections::BTreeMap;

use open_cypher::ast::{
    Expr, ExprKind, LabelExpression, LabelExpressionKind, Name, NodePattern, PathFactor, PathFactorKind, Pattern,
};
use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode, Variable};
use spargebra::algebra::{Expression, Function, GraphPattern};

use crate::algebra::{all, binary, call, constant, distinct, filter, not, project, triple, union};
use crate::expression::IRI_PROPERTY;
use crate::relationship::{Hop, Step};
use crate::translator::{Translator, Value};
use crate::{Kind, Result, refuse, unsupported};

/// For each node that is already bound, the variable to join on.
pub type Keys = BTreeMap<String, Variable>;

/// What a `MATCH` still has to check once all its variables are bound.
#[derive(Default)]
pub struct Pending<'a> {
    pub properties: Vec<(Value, &'a Name, &'a Expr)>,
    pub conditions: Vec<&'a Expr>,
    /// No relationship may be matched twice.
    pub hops: Vec<Hop>,
}

/// The entries of a pattern's `{…}`.
pub fn entries(properties: Option<&Expr>) -> Result<Vec<(&Name, &Expr)>> {
    match properties {
        None => Ok(Vec::new()),
        Some(Expr { kind: ExprKind::Map(entries), .. }) => Ok(entries.iter().map(|it| (&it.key, &it.value)).collect()),
        Some(other) => unsupported(other.span, "a parameter as a map of properties"),
    }
}

/// The names of a label expression that is one name, or several joined by `|`.
pub fn alternatives(labels: &LabelExpression) -> Result<Vec<&Name>> {
    match &labels.kind {
        LabelExpressionKind::Name(name) => Ok(vec![name]),
        LabelExpressionKind::Parenthesized(inner) => alternatives(inner),
        LabelExpressionKind::Or(parts) => Ok(parts.iter().map(alternatives).collect::<Result<Vec<_>>>()?.concat()),
        _ => unsupported(labels.span, "a label expression with !, % or a nested &"),
    }
}

fn node_of(factor: &PathFactor) -> Result<&NodePattern> {
    match &factor.kind {
        PathFactorKind::Node(node) => Ok(node),
        PathFactorKind::LegacyShortest { all: false, .. } => unsupported(factor.span, "shortestPath()"),
        PathFactorKind::LegacyShortest { .. } => unsupported(factor.span, "allShortestPaths()"),
        _ => unsupported(factor.span, "a parenthesised or quantified path"),
    }
}

impl Translator<'_> {
    pub fn keys_for(&mut self, pattern: &Pattern) -> Keys {
        let mut keys = Keys::new();
        for factor in pattern.parts.iter().flat_map(|part| &part.kind.path.kind.factors) {
            if let PathFactorKind::Node(NodePattern { variable: Some(name), .. }) = &factor.kind
                && let Some(Value::Node { variable, nullable }) = self.scope.names.get(&name.kind.text).cloned()
            {
                keys.insert(name.kind.text.clone(), self.key(&variable, nullable));
            }
        }
        keys
    }

    /// Joins a pattern to the rows so far. Returns whether it computes anything, and so may read their variables.
    pub fn match_pattern(&mut self, pattern: &Pattern, keys: &Keys) -> Result<bool> {
        let mut pending = Pending::default();
        let factors = pattern.parts.iter().flat_map(|part| &part.kind.path.kind.factors);
        let relationships = factors.filter_map(|factor| match &factor.kind {
            PathFactorKind::Relationship(relationship) => Some(relationship),
            _ => None,
        });
        let types = relationships.map(|it| self.types_of(it)).collect::<Result<Vec<_>>>()?;
        let mut position = 0;
        for part in &pattern.parts {
            if let Some(selector) = &part.kind.selector {
                return unsupported(selector.span, self.spelling(selector.span));
            }
            let factors = &part.kind.path.kind.factors;
            let mut lengths = Vec::new();
            let mut start = self.node(node_of(&factors[0])?, keys, factors.len() == 1, &mut pending)?;
            for step in factors[1..].chunks(2) {
                let [PathFactor { kind: PathFactorKind::Relationship(relationship), span }, end] = step else {
                    return unsupported(step[0].span, "a parenthesised or quantified path");
                };
                let end = self.node(node_of(end)?, keys, false, &mut pending)?;
                let own = &types[position];
                let rivalled = types
                    .iter()
                    .enumerate()
                    .any(|(at, other)| at != position && other.iter().any(|it| own.contains(it)));
                let step = Step { pattern: relationship, span: *span, types: own, rivalled, position };
                lengths.push(self.relationship(&step, [&start, &end], part.kind.binding.is_some(), &mut pending)?);
                (start, position) = (end, position + 1);
            }
            if let Some(name) = &part.kind.binding {
                let sum = lengths.into_iter().fold(constant(0), |sum, length| binary(Expression::Add, sum, length));
                let length = self.bind(sum);
                self.declare(name, Value::Path { length })?;
            }
        }
        self.filter(all(Hop::all_different(&pending.hops)));
        for (owner, name, value) in &pending.properties {
            let (property, wanted) = (self.property(owner.clone(), name)?, self.scalar(value)?);
            let condition = self.compare(Expression::Equal, property, wanted, value.span)?;
            self.filter(condition);
        }
        pending.conditions.iter().try_for_each(|condition| self.restrict(Some(condition)))?;
        let has_lone_key = pattern.parts.iter().any(|part| part.kind.path.kind.factors.len() == 1) && !keys.is_empty();
        Ok(has_lone_key || !pending.properties.is_empty() || !pending.conditions.is_empty())
    }

    fn node<'p>(
        &mut self,
        node: &'p NodePattern,
        keys: &Keys,
        alone: bool,
        pending: &mut Pending<'p>,
    ) -> Result<Variable> {
        let known =
            node.variable.as_ref().and_then(|name| Some((name, self.scope.names.get(&name.kind.text)?.clone())));
        let mut anchored = !alone || node.labels.is_some();
        let variable = match known {
            Some((name, Value::Node { variable, nullable })) => {
                if nullable && !anchored {
                    self.filter(Expression::Bound(variable.clone()));
                }
                anchored = true;
                keys.get(&name.kind.text).cloned().unwrap_or(variable)
            }
            Some((name, _)) => return refuse(name.span, format!("{} is not a node", name.kind.text)),
            None => {
                let variable = self.fresh();
                if let Some(name) = &node.variable {
                    self.declare(name, Value::Node { variable: variable.clone(), nullable: false })?;
                }
                variable
            }
        };
        if let Some(labels) = &node.labels {
            for labelled in self.labelled(&variable, labels)? {
                self.join(labelled);
            }
        }
        for (name, value) in entries(node.properties.as_deref())? {
            match self.lookup_by_property(&variable, name, value)? {
                Some(pattern) => {
                    anchored |= name.kind.text != IRI_PROPERTY;
                    self.join(pattern);
                }
                None => {
                    pending.properties.push((Value::Node { variable: variable.clone(), nullable: false }, name, value))
                }
            }
        }
        if !anchored {
            let nodes = self.every_node(&variable);
            self.join(nodes);
        }
        pending.conditions.extend(node.where_clause.as_deref());
        Ok(variable)
    }

    /// A property equal to a constant string, as a pattern that the indexes can answer.
    fn lookup_by_property(&mut self, node: &Variable, name: &Name, value: &Expr) -> Result<Option<GraphPattern>> {
        if !matches!(value.kind, ExprKind::Literal(_) | ExprKind::Parameter(_)) {
            return Ok(None);
        }
        let value = self.scalar(value)?;
        let (Expression::Literal(text), Kind::String) = (&value.expression, value.kind) else { return Ok(None) };
        if name.kind.text == IRI_PROPERTY {
            let bindings = NamedNode::new(text.value()).into_iter().map(|iri| vec![Some(iri.into())]).collect();
            return Ok(Some(GraphPattern::Values { variables: vec![node.clone()], bindings }));
        }
        let property = self.schema.property(&name.kind.text).filter(|it| it.kind == Kind::String && !it.list);
        Ok(property.map(|property| {
            let literal = match &property.language {
                Some(language) => Literal::new_language_tagged_literal_unchecked(text.value(), language),
                None => text.clone(),
            };
            triple(node, property.predicate.clone(), literal)
        }))
    }

    /// One pattern for each label that the node must bear.
    pub fn labelled(&self, node: &Variable, labels: &LabelExpression) -> Result<Vec<GraphPattern>> {
        if let LabelExpressionKind::And(parts) = &labels.kind {
            return Ok(parts.iter().map(|part| self.labelled(node, part)).collect::<Result<Vec<_>>>()?.concat());
        }
        let mut branches = Vec::new();
        for name in alternatives(labels)? {
            let classes = self.schema.classes(&name.kind.text);
            if classes.is_empty() {
                return refuse(name.span, format!("there is no label {}", name.kind.text));
            }
            branches.extend(classes.iter().map(|class| triple(node, rdf::TYPE.into_owned(), class.clone())));
        }
        let several = branches.len() > 1;
        Ok(vec![if several { distinct(project(union(branches), vec![node.clone()])) } else { union(branches) }])
    }

    /// Whatever is a subject, or the end of a relationship.
    fn every_node(&mut self, node: &Variable) -> GraphPattern {
        let (predicate, other) = (self.fresh(), self.fresh());
        let is_label = binary(Expression::SameTerm, predicate.clone().into(), rdf::TYPE.into_owned().into());
        let is_end = all([not(is_label), not(call(Function::IsLiteral, [node.clone().into()]))]);
        let ends = filter(triple(&other, predicate.clone(), node.clone()), is_end);
        distinct(project(union([triple(node, predicate, other), ends]), vec![node.clone()]))
    }
}
