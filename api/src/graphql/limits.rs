//! What a document may be, checked before the library expands it.

use actix_web::http::StatusCode;
use async_graphql::Request;
use async_graphql::parser::parse_query;
use async_graphql::parser::types::{ExecutableDocument, OperationType, Selection, SelectionSet};

use crate::ApiError;

const MAX_DOCUMENT_BYTES: usize = 256 << 10;
/// The parser recurses at each, so they bound the stack that it needs.
const MAX_BRACKETS: usize = 1000;
/// Of fields and fragments within each other. The standard introspection query has 18.
const MAX_DEPTH: usize = 28;
/// With every fragment written out at each use.
const MAX_SELECTIONS: usize = 3000;
const MAX_ALIASES: usize = 100;
const MAX_MODEL_FIELDS: usize = 20;

/// The fields that may run a model, which sends their request through the model queue.
const MODEL_FIELDS: &[&str] = &[
    "analyze",
    "ask",
    "brief",
    "briefJob",
    "check",
    "extract",
    "grade",
    "overrulings",
    "plan",
    "plannedJob",
    "similar",
    "similarJobs",
    "similarRecords",
    "similarTerms",
];

/// The lane that a request belongs in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Work {
    Query,
    Model,
    Change,
}

pub(super) struct Admitted {
    pub request: Request,
    pub work: Work,
    pub brackets: usize,
}

pub(super) fn invalid_query(message: impl ToString) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, "INVALID_QUERY", message.to_string())
}

pub(super) fn too_costly(message: String) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, "TOO_COSTLY", message)
}

fn within(count: usize, limit: usize, what: &str) -> Result<(), ApiError> {
    if count <= limit { Ok(()) } else { Err(too_costly(format!("the document has more than {limit} {what}"))) }
}

pub(super) fn with_stack<T>(brackets: usize, work: impl FnOnce() -> T) -> T {
    let bytes = (1 << 20) + brackets * (32 << 10);
    stacker::maybe_grow(bytes, bytes, work)
}

pub(super) fn admit(mut request: Request) -> Result<Admitted, ApiError> {
    // No operation has an empty name, so that stands for none.
    request.operation_name.take_if(|name| name.is_empty());
    within(request.query.len(), MAX_DOCUMENT_BYTES, "bytes; send long texts as variables")?;
    let brackets = request.query.bytes().filter(|byte| b"{[".contains(byte)).count();
    within(brackets, MAX_BRACKETS, "opening brackets")?;
    let document = with_stack(brackets, || parse_query(&request.query)).map_err(invalid_query)?;
    let (mut size, mut work) = (Size::default(), Work::Query);
    for (name, operation) in document.operations.iter() {
        let before = size.model_fields;
        size.measure(&document, &operation.node.selection_set.node, 1)?;
        if request.operation_name.as_deref().is_none_or(|chosen| name.is_some_and(|name| name == chosen)) {
            if operation.node.ty == OperationType::Mutation {
                work = Work::Change;
            } else if size.model_fields > before && work == Work::Query {
                work = Work::Model;
            }
        }
    }
    // Validation also walks the fragments that no operation uses.
    let mut unused = Size::default();
    for fragment in document.fragments.values() {
        unused.measure(&document, &fragment.node.selection_set.node, 1)?;
    }
    request.set_parsed_query(document);
    Ok(Admitted { request, work, brackets })
}

#[derive(Default)]
struct Size {
    selections: usize,
    aliases: usize,
    model_fields: usize,
    /// How many fields enclose the present selection.
    within_fields: usize,
}

impl Size {
    /// Stops at the first limit, so neither a cycle nor fragments that multiply can make it slow.
    fn measure(&mut self, document: &ExecutableDocument, set: &SelectionSet, depth: usize) -> Result<(), ApiError> {
        for selection in &set.items {
            self.selections += 1;
            within(self.selections, MAX_SELECTIONS, "selections, with its fragments written out")?;
            within(depth, MAX_DEPTH, "levels")?;
            match &selection.node {
                Selection::Field(field) => {
                    let name = field.node.name.node.as_str();
                    // Further down, a `grade` or a `plan` is only a part of something already made.
                    let runs_model = MODEL_FIELDS.contains(&name) && (self.within_fields == 0 || name == "similar");
                    self.model_fields += usize::from(runs_model);
                    self.aliases += usize::from(field.node.alias.is_some());
                    within(self.model_fields, MAX_MODEL_FIELDS, "fields that run a model")?;
                    within(self.aliases, MAX_ALIASES, "aliases")?;
                    self.within_fields += 1;
                    self.measure(document, &field.node.selection_set.node, depth + 1)?;
                    self.within_fields -= 1;
                }
                Selection::InlineFragment(inline) => {
                    self.measure(document, &inline.node.selection_set.node, depth + 1)?;
                }
                Selection::FragmentSpread(spread) => {
                    if let Some(fragment) = document.fragments.get(&spread.node.fragment_name.node) {
                        self.measure(document, &fragment.node.selection_set.node, depth + 1)?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(query: impl Into<String>) -> Result<Work, &'static str> {
        admit(Request::new(query)).map(|admitted| admitted.work).map_err(|error| error.code)
    }

    #[test]
    fn a_request_goes_to_the_lane_of_its_heaviest_field() {
        assert_eq!(outcome("{ issuedBriefing(id: 1) { briefing { grade { level } } } }"), Ok(Work::Query));
        assert_eq!(outcome(r#"{ ...on Query { g: grade(job: {text: "x"}) { level } } }"#), Ok(Work::Model));
        assert_eq!(
            outcome("{ jobs { ...S } } fragment S on RecordPage { nodes { similar { similarity } } }"),
            Ok(Work::Model)
        );
        assert_eq!(outcome("mutation { undo(id: 1) { id } }"), Ok(Work::Change));
    }

    #[test]
    fn documents_that_would_explode_are_refused_unexpanded() {
        let doubling: String =
            (0..24).map(|n| format!("fragment F{n} on Query {{ ...F{0} ...F{0} }}", n + 1)).collect();
        let nested = |depth| format!("{{ term(id: {}1{}) {{ id }} }}", "[".repeat(depth), "]".repeat(depth));
        let aliases: String = (0..=MAX_ALIASES).map(|n| format!("a{n}: __typename ")).collect();
        for query in [
            format!("{{ ...F0 }} {doubling}"),
            format!("{{ __typename }} {doubling}"),
            "{ ...A } fragment A on Query { ...A }".into(),
            nested(100_000),
            format!("{{ {aliases} }}"),
        ] {
            assert_eq!(outcome(query), Err("TOO_COSTLY"));
        }
        assert_eq!(outcome(nested(MAX_BRACKETS - 2)), Ok(Work::Query), "the stack holds whatever is allowed");
        assert_eq!(outcome("{ stats"), Err("INVALID_QUERY"));
    }
}
