//! The reserved patterns, which search where other patterns match. Each becomes a `VALUES` block before a query runs.

use std::mem::take;

use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNode, NamedNodeRef, Variable};
use spargebra::algebra::GraphPattern;
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern, TriplePattern};
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;

use super::{abbreviate, search};
use crate::records::RecordKind;
use crate::{Error, Reading, Result};

const SEARCHES: [NamedNodeRef<'_>; 3] = [tb::MATCHES_TEXT, tb::MATCHES_TERM, tb::NEAREST_TO];
const RESERVED: [NamedNodeRef<'_>; 5] = [SEARCHES[0], SEARCHES[1], SEARCHES[2], tb::NEAREST_COUNT, tb::SIMILARITY];

/// Searches run before the query's clock starts, so their number is bounded instead.
const MAX_SEARCHES: usize = 8;
const MAX_TEXT: usize = 2000;
const USUAL_NEAREST: usize = 10;
const MAX_NEAREST: usize = 1000;

fn has(triple: &TriplePattern, predicate: NamedNodeRef<'_>) -> bool {
    matches!(&triple.predicate, NamedNodePattern::NamedNode(node) if *node == predicate)
}

fn misused<T>(predicate: NamedNodeRef<'_>, how: &str) -> Result<T> {
    Err(Error::Invalid(format!("{} {how}", abbreviate(predicate.as_str()))))
}

/// The variable that a search binds, and the text to search for.
fn operands(triple: &TriplePattern, predicate: NamedNodeRef<'_>) -> Result<(Variable, String)> {
    match (&triple.subject, &triple.object) {
        (TermPattern::Variable(record), TermPattern::Literal(text)) => match text.value().trim() {
            "" => misused(predicate, "needs some text"),
            text if text.chars().count() > MAX_TEXT => {
                misused(predicate, &format!("takes at most {MAX_TEXT} characters"))
            }
            text => Ok((record.clone(), text.to_owned())),
        },
        _ => misused(predicate, "needs a variable before it, and a quoted text or a parameter after it"),
    }
}

/// Removes the first pattern with this predicate, about this subject if one is given.
fn extract(
    triples: &mut Vec<TriplePattern>,
    predicate: NamedNodeRef<'_>,
    subject: Option<&TermPattern>,
) -> Option<TriplePattern> {
    let at =
        triples.iter().position(|it| has(it, predicate) && subject.is_none_or(|subject| it.subject == *subject))?;
    Some(triples.remove(at))
}

fn nearest(reading: &Reading, triple: &TriplePattern, rest: &mut Vec<TriplePattern>) -> Result<GraphPattern> {
    let (record, text) = operands(triple, tb::NEAREST_TO)?;
    let count = match extract(rest, tb::NEAREST_COUNT, Some(&triple.subject)).map(|it| it.object) {
        None => USUAL_NEAREST,
        Some(TermPattern::Literal(count)) if let Ok(count @ 1..=MAX_NEAREST) = count.value().parse() => count,
        Some(_) => return misused(tb::NEAREST_COUNT, &format!("needs a number from 1 to {MAX_NEAREST}")),
    };
    let mut variables = vec![record];
    match extract(rest, tb::SIMILARITY, Some(&triple.subject)).map(|it| it.object) {
        None => {}
        Some(TermPattern::Variable(similarity)) if similarity != variables[0] => variables.push(similarity),
        Some(_) => return misused(tb::SIMILARITY, "needs a variable of its own after it"),
    }
    let kind = stated_kind(triple, rest);
    let row = |(record, similarity): (_, f32)| {
        let similarity = Literal::new_typed_literal(format!("{similarity:.4}"), xsd::DECIMAL);
        [node(reading, record), Some(similarity.into())].into_iter().take(variables.len()).collect()
    };
    let bindings = search::nearest(reading, &text, kind, count)?.into_iter().map(row).collect();
    Ok(GraphPattern::Values { variables, bindings })
}

/// The class that the other patterns give a search's subject.
fn stated_kind(search: &TriplePattern, rest: &[TriplePattern]) -> Option<RecordKind> {
    RecordKind::ALL.into_iter().find(|kind| {
        let class = TermPattern::from(kind.class().into_owned());
        rest.iter().any(|it| it.subject == search.subject && has(it, rdf::TYPE) && it.object == class)
    })
}

fn bound_to(reading: &Reading, record: Variable, found: Vec<TermId>) -> GraphPattern {
    let bindings = found.into_iter().map(|id| vec![node(reading, id)]).collect();
    GraphPattern::Values { variables: vec![record], bindings }
}

fn node(reading: &Reading, record: TermId) -> Option<GroundTerm> {
    Some(NamedNode::new_unchecked(reading.text(record)).into())
}

/// For `rewrite`, on one query or update.
pub(super) fn resolver(reading: &Reading) -> impl FnMut(&mut GraphPattern) -> Result<()> {
    let mut searches = 0;
    move |pattern| {
        let triples = match pattern {
            GraphPattern::Bgp { patterns } => patterns,
            GraphPattern::Path { path, .. } => {
                let inside = RESERVED.into_iter().find(|predicate| path.to_string().contains(&predicate.to_string()));
                return inside.map_or(Ok(()), |predicate| misused(predicate, "cannot be part of a path"));
            }
            _ => return Ok(()),
        };
        searches += triples.iter().filter(|it| SEARCHES.iter().any(|&search| has(it, search))).count();
        if searches > MAX_SEARCHES {
            return Err(Error::Invalid(format!("a query can search at most {MAX_SEARCHES} times")));
        }
        let mut found = Vec::new();
        while let Some(triple) = extract(triples, tb::NEAREST_TO, None) {
            found.push(nearest(reading, &triple, triples)?);
        }
        while let Some(triple) = extract(triples, tb::MATCHES_TEXT, None) {
            let (record, text) = operands(&triple, tb::MATCHES_TEXT)?;
            found.push(bound_to(reading, record, search::matching(reading, &text)?));
        }
        while let Some(triple) = extract(triples, tb::MATCHES_TERM, None) {
            let (record, name) = operands(&triple, tb::MATCHES_TERM)?;
            let Some(kind) = stated_kind(&triple, triples) else {
                return misused(tb::MATCHES_TERM, "needs the class of its subject beside it, such as `a tb:Accident`");
            };
            found.push(bound_to(reading, record, search::concerning(reading, kind, &name)?));
        }
        if let Some(stray) = RESERVED.into_iter().find(|&predicate| triples.iter().any(|it| has(it, predicate))) {
            return misused(stray, "can stand only beside tb:nearestTo, with the same subject");
        }
        let join = |left, right| GraphPattern::Join { left: Box::new(left), right: Box::new(right) };
        if let Some(found) = found.into_iter().reduce(join) {
            // The other patterns are looked up for each record found, never the other way round.
            *pattern = GraphPattern::Lateral { left: Box::new(found), right: Box::new(take(pattern)) };
        }
        Ok(())
    }
}
