//! [Validation](https://www.w3.org/TR/shacl/#validation) of focus nodes against shapes.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use oxrdf::Term;
use oxrdf::vocab::rdf;

use crate::literal::{compare, is_well_formed};
use crate::shape::{Constraint, ShapeId, Target, Test};
use crate::triples::{distinct, instances, subclasses};
use crate::{Finding, Path, Shapes, Triples};

impl Shapes {
    /// Every way in which the data fails the shapes; none if it conforms.
    pub fn validate(&self, data: &dyn Triples) -> Vec<Finding> {
        let mut validator = Validator { shapes: self, data, open: Vec::new(), subclasses: HashMap::new() };
        let mut findings = Vec::new();
        for (id, shape) in self.0.iter().enumerate() {
            let targeted = shape.targets.iter().flat_map(|target| match target {
                Target::Node(node) => vec![node.clone()],
                Target::Class(class) => instances(data, class),
                Target::SubjectsOf(predicate) => {
                    data.pairs(predicate.as_ref()).into_iter().map(|pair| pair.0).collect()
                }
                Target::ObjectsOf(predicate) => data.pairs(predicate.as_ref()).into_iter().map(|pair| pair.1).collect(),
            });
            for focus in distinct(targeted.collect()) {
                validator.validate(id, &focus, &mut findings);
            }
        }
        findings
    }
}

struct Validator<'a> {
    shapes: &'a Shapes,
    data: &'a dyn Triples,
    /// The validations in progress. The specification leaves recursion open; here, meeting one again passes.
    open: Vec<(ShapeId, Term)>,
    subclasses: HashMap<&'a Term, Vec<Term>>,
}

impl<'a> Validator<'a> {
    fn conforms(&mut self, id: ShapeId, node: &Term) -> bool {
        let mut findings = Vec::new();
        self.validate(id, node, &mut findings);
        findings.is_empty()
    }

    fn validate(&mut self, id: ShapeId, focus: &Term, findings: &mut Vec<Finding>) {
        if self.open.iter().any(|(shape, node)| *shape == id && node == focus) {
            return;
        }
        self.open.push((id, focus.clone()));
        let values = match &self.shapes.0[id].path {
            Some(path) => path.follow(self.data, focus, false),
            None => vec![focus.clone()],
        };
        for constraint in &self.shapes.0[id].constraints {
            self.check(id, constraint, focus, &values, findings);
        }
        self.open.pop();
    }

    fn check(
        &mut self,
        id: ShapeId,
        constraint: &'a Constraint,
        focus: &Term,
        values: &[Term],
        findings: &mut Vec<Finding>,
    ) {
        let (shape, data) = (&self.shapes.0[id], self.data);
        let finding = |component, value: Option<&Term>, expected: String| Finding {
            focus: focus.clone(),
            path: shape.path.clone(),
            value: value.cloned(),
            shape: shape.node.clone(),
            component,
            severity: shape.severity.clone(),
            messages: shape.messages.clone(),
            expected,
        };
        let mut fail = |component, value: Option<&Term>, expected| findings.push(finding(component, value, expected));
        match constraint {
            Constraint::Each(component, test) => {
                for value in values.iter().filter(|value| !self.passes(test, value)) {
                    fail(*component, Some(value), expectation(test));
                }
            }
            Constraint::MinCount(least) if values.len() < *least => {
                fail("MinCount", None, format!("have at least {least} value(s)"))
            }
            Constraint::MaxCount(most) if values.len() > *most => {
                fail("MaxCount", None, format!("have at most {most} value(s)"))
            }
            Constraint::HasValue(value) if !values.contains(value) => {
                fail("HasValue", None, format!("include {value}"))
            }
            Constraint::MinCount(_) | Constraint::MaxCount(_) | Constraint::HasValue(_) => {}
            Constraint::UniqueLang => {
                let mut uses = BTreeMap::<&str, usize>::new();
                values.iter().filter_map(language).for_each(|language| *uses.entry(language).or_default() += 1);
                for (language, _) in uses.into_iter().filter(|&(_, uses)| uses > 1) {
                    fail("UniqueLang", None, format!("have one value only in @{language}"));
                }
            }
            Constraint::Equals(other) => {
                let others = data.objects(focus, other.as_ref());
                for value in
                    values.iter().chain(&others).filter(|value| values.contains(value) != others.contains(value))
                {
                    fail("Equals", Some(value), format!("have the same values as {other}"));
                }
            }
            Constraint::Disjoint(other) => {
                for value in data.objects(focus, other.as_ref()).iter().filter(|value| values.contains(value)) {
                    fail("Disjoint", Some(value), format!("share no value with {other}"));
                }
            }
            Constraint::LessThan { other, or_equal } => {
                let (component, relation) =
                    if *or_equal { ("LessThanOrEquals", "at most") } else { ("LessThan", "less than") };
                for bound in data.objects(focus, other.as_ref()) {
                    for value in values.iter().filter(|value| !lies(value, Ordering::Less, *or_equal, &bound)) {
                        fail(component, Some(value), format!("be {relation} its {other}"));
                    }
                }
            }
            Constraint::Qualified { shape, siblings, min, max } => {
                let mut qualifies = |value| {
                    self.conforms(*shape, value) && !siblings.iter().any(|&sibling| self.conforms(sibling, value))
                };
                let count = values.iter().filter(|value| qualifies(value)).count();
                if let Some(min) = min.filter(|&min| count < min) {
                    fail("QualifiedMinCount", None, format!("have at least {min} value(s) of the required shape"));
                }
                if let Some(max) = max.filter(|&max| count > max) {
                    fail("QualifiedMaxCount", None, format!("have at most {max} value(s) of the stated shape"));
                }
            }
            Constraint::Closed(allowed) => {
                let stated = values.iter().flat_map(|value| data.properties(value));
                findings.extend(stated.filter(|(predicate, _)| !allowed.contains(predicate)).map(
                    |(predicate, value)| Finding {
                        path: Some(Path::Predicate(predicate)),
                        ..finding("Closed", Some(&value), "be left out: the shape does not list that property".into())
                    },
                ));
            }
            Constraint::Property(property) => values.iter().for_each(|value| self.validate(*property, value, findings)),
        }
    }

    fn passes(&mut self, test: &'a Test, value: &Term) -> bool {
        let text = match value {
            Term::NamedNode(node) => Some(node.as_str()),
            Term::Literal(literal) => Some(literal.value()),
            Term::BlankNode(_) => None,
        };
        match test {
            Test::Class(class) => {
                let classes = self.subclasses.entry(class).or_insert_with(|| subclasses(self.data, class));
                self.data.objects(value, rdf::TYPE).iter().any(|class| classes.contains(class))
            }
            Test::Datatype(datatype) => {
                matches!(value, Term::Literal(literal) if literal.datatype() == *datatype && is_well_formed(literal))
            }
            Test::NodeKind(kind) => kind.contains(match value {
                Term::NamedNode(_) => "IRI",
                Term::BlankNode(_) => "BlankNode",
                Term::Literal(_) => "Literal",
            }),
            Test::Bound(bound, side, or_equal) => lies(value, *side, *or_equal, bound),
            Test::MinLength(least) => text.is_some_and(|text| text.chars().count() >= *least),
            Test::MaxLength(most) => text.is_some_and(|text| text.chars().count() <= *most),
            Test::Pattern(regex) => text.is_some_and(|text| regex.is_match(text)),
            Test::LanguageIn(ranges) => language(value).is_some_and(|tag| {
                let within = |range: &String| {
                    tag.strip_prefix(range).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
                };
                ranges.iter().any(|range| range == "*" || within(range))
            }),
            Test::In(members) => members.contains(value),
            Test::Conforms { shapes, min, max } => {
                (*min..=*max).contains(&shapes.iter().filter(|&&shape| self.conforms(shape, value)).count())
            }
        }
    }
}

fn language(term: &Term) -> Option<&str> {
    if let Term::Literal(literal) = term { literal.language() } else { None }
}

fn lies(value: &Term, side: Ordering, or_equal: bool, bound: &Term) -> bool {
    compare(value, bound).is_some_and(|order| order == side || or_equal && order.is_eq())
}

fn expectation(test: &Test) -> String {
    match test {
        Test::Class(class) => format!("be a {class}"),
        Test::Datatype(datatype) => format!("be a well-formed {datatype}"),
        Test::NodeKind(kind) => format!("be of the kind sh:{kind}"),
        Test::Bound(bound, side, or_equal) => {
            format!("be {}{} {bound}", if side.is_lt() { "<" } else { ">" }, if *or_equal { "=" } else { "" })
        }
        Test::MinLength(least) => format!("have at least {least} character(s)"),
        Test::MaxLength(most) => format!("have at most {most} character(s)"),
        Test::Pattern(regex) => format!("match {regex}"),
        Test::LanguageIn(ranges) => format!("be tagged @{}", ranges.join(" or @")),
        Test::In(members) => {
            format!("be one of {}", members.iter().map(Term::to_string).collect::<Vec<_>>().join(", "))
        }
        Test::Conforms { max: 0, .. } => "not have the excluded shape".into(),
        Test::Conforms { shapes, min, .. } => format!("have {min} of the {} stated shape(s)", shapes.len()),
    }
}
