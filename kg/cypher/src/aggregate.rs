//! Grouping. Cypher's aggregates skip `null`, where all of SPARQL's but `COUNT` fail on it.

use std::collections::btree_map::{BTreeMap, Entry};
use std::mem::take;

use open_cypher::ast::visit::{Visitor, walk_expr};
use open_cypher::ast::{Expr, ExprKind, FunctionInvocation, SetQuantifier};
use oxrdf::vocab::xsd;
use oxrdf::{NamedNodeRef, Variable};
use spargebra::algebra::{AggregateExpression, AggregateFunction, Expression, Function, GraphPattern};

use crate::algebra::{binary, call, cast, choose, constant, null, null_node, replace};
use crate::clause::variables_of;
use crate::function::name_of;
use crate::translator::{Scalar, Scope, Translator, Value};
use crate::{Kind, Result, refuse, unsupported};

const JSON: NamedNodeRef<'_> = NamedNodeRef::new_unchecked("http://www.w3.org/1999/02/22-rdf-syntax-ns#JSON");

/// Sorts after every other literal.
const GREATEST: &str = "\u{10FFFF}";

pub fn is_aggregate(function: &FunctionInvocation) -> bool {
    ["count", "sum", "avg", "min", "max", "collect"].contains(&name_of(function).as_str())
}

/// The `collect` whose size an expression asks for, which is a count.
fn sized_collection(function: &FunctionInvocation) -> Option<&FunctionInvocation> {
    match &function.arguments[..] {
        [Expr { kind: ExprKind::Function(list), .. }] if name_of(function) == "size" && name_of(list) == "collect" => {
            Some(list)
        }
        _ => None,
    }
}

/// The outermost calls of aggregates in an expression.
pub fn aggregates_in(expression: &Expr) -> Vec<(&Expr, &FunctionInvocation)> {
    struct Finder<'a>(Vec<(&'a Expr, &'a FunctionInvocation)>);
    impl<'a> Visitor<'a> for Finder<'a> {
        fn visit_expr(&mut self, expression: &'a Expr) {
            match &expression.kind {
                ExprKind::Function(function) if is_aggregate(function) || sized_collection(function).is_some() => {
                    self.0.push((expression, function));
                }
                ExprKind::Subquery(_) => {}
                _ => walk_expr(self, expression),
            }
        }
    }
    let mut finder = Finder(Vec::new());
    finder.visit_expr(expression);
    finder.0
}

fn json(value: Scalar) -> Expression {
    let text = call(Function::Str, [value.expression]);
    if value.kind.is_number() || value.kind == Kind::Boolean {
        return text;
    }
    let escapes = [(r#"["\\]"#, r"\$0"), ("\n", r"\n"), ("\r", r"\r"), ("\t", r"\t"), (r"[\x00-\x1f]", " ")];
    let escaped = escapes.into_iter().fold(text, |text, (from, to)| replace(text, from, to));
    call(Function::Concat, [constant("\""), escaped, constant("\"")])
}

impl Translator<'_> {
    /// Groups the rows by the `keys`. Afterwards only those and the aggregates have values.
    pub fn group(&mut self, keys: BTreeMap<String, Value>, calls: &[(&Expr, &FunctionInvocation)]) -> Result<()> {
        let mut aggregates = Vec::new();
        let mut known = keys.clone();
        for &(expression, function) in calls {
            if let Entry::Vacant(entry) = known.entry(self.spelling(expression.span)) {
                entry.insert(Value::Scalar(self.aggregate(expression, function, &mut aggregates)?));
            }
        }
        let mut names = take(&mut self.scope.names);
        names.retain(|name, _| keys.contains_key(name));
        let variables = variables_of(&keys.into_iter().collect::<Vec<_>>());
        self.pattern = GraphPattern::Group { inner: Box::new(take(&mut self.pattern)), variables, aggregates };
        self.scope = Scope { names, known, ..Scope::default() };
        Ok(())
    }

    fn aggregate(
        &mut self,
        whole: &Expr,
        function: &FunctionInvocation,
        aggregates: &mut Vec<(Variable, AggregateExpression)>,
    ) -> Result<Scalar> {
        use AggregateFunction::{Count, GroupConcat, Max, Min, Sum};
        let (name, function) = match sized_collection(function) {
            Some(list) => ("count".to_owned(), list),
            None => (name_of(function), function),
        };
        let distinct = function.quantifier.as_ref().is_some_and(|set| set.kind == SetQuantifier::Distinct);
        let [argument] = &function.arguments[..] else {
            return refuse(whole.span, format!("{name}() takes one argument"));
        };
        if name == "count" && matches!(argument.kind, ExprKind::Wildcard) && !distinct {
            let count = self.fresh();
            aggregates.push((count.clone(), AggregateExpression::CountSolutions { distinct: false }));
            return Ok(Scalar::new(count, Kind::Integer));
        }
        let value = match self.value(argument)? {
            Value::Relationship(it) if distinct && !it.is_edge => {
                let [start, link, end] = [it.start, it.link, it.end].map(|part| call(Function::Str, [part.into()]));
                if name != "count" {
                    return unsupported(whole.span, format!("{name}(DISTINCT) of a relationship"));
                }
                Scalar::new(call(Function::Concat, [start, constant(" "), link, constant(" "), end]), Kind::String)
            }
            Value::Path { length } if name == "count" && !distinct => Scalar::new(length, Kind::Integer),
            value => self.as_scalar(value, argument.span)?,
        };
        let (kind, input) = (value.kind, Expression::from(self.bind(value.expression)));
        let mut add = |name, expr| {
            let variable = self.fresh();
            aggregates.push((variable.clone(), AggregateExpression::FunctionCall { name, expr, distinct }));
            Expression::from(variable)
        };
        let or = |fallback| Expression::Coalesce(vec![input.clone(), fallback]);
        let unless =
            |value: Expression, absent| choose(binary(Expression::SameTerm, value.clone(), absent), null(), value);
        Ok(match name.as_str() {
            "count" => Scalar::new(add(Count, input.clone()), Kind::Integer),
            "sum" if kind.is_number() => Scalar::new(add(Sum, or(constant(0))), kind),
            "avg" if kind.is_number() => {
                let (sum, count) = (add(Sum, or(constant(0))), add(Count, input.clone()));
                let mean = binary(Expression::Divide, cast(xsd::DOUBLE, sum), count.clone());
                Scalar::new(choose(count, mean, null()), Kind::Float)
            }
            _ if matches!(kind, Kind::List | Kind::Mixed) => {
                return unsupported(whole.span, format!("{name}() of {kind}"));
            }
            "collect" => {
                let item = call(Function::Concat, [constant(","), json(Scalar::new(input.clone(), kind))]);
                let items =
                    add(GroupConcat { separator: Some(String::new()) }, Expression::Coalesce(vec![item, constant("")]));
                let array = call(
                    Function::Concat,
                    [constant("["), call(Function::SubStr, [items, constant(2)]), constant("]")],
                );
                Scalar::new(call(Function::StrDt, [array, JSON.into_owned().into()]), Kind::List)
            }
            "min" if kind != Kind::Node => {
                Scalar::new(unless(add(Min, or(constant(GREATEST))), constant(GREATEST)), kind)
            }
            // An IRI sorts before every literal.
            "max" if kind != Kind::Node => Scalar::new(unless(add(Max, or(null_node())), null_node()), kind),
            _ => return unsupported(whole.span, format!("{name}() of {kind}")),
        })
    }
}
