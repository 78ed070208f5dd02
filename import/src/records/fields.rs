//! The fields of each kind of record. The headers that utilities give them are in the ontology's `columns.ttl`.

use itertools::Itertools;
use tailboard_ingest::{Field, Mapping};
use tailboard_ontology::Ontology;
use tailboard_workspace::records::RecordKind;

use crate::Headers;

/// What became of a violation. A mapped column is kept under the field's name, and any other is known by its header.
pub(super) const FOLLOW_UP: [&str; 4] = ["points", "deadline", "rectification", "rectified_on"];

pub fn of(kind: RecordKind, ontology: &Ontology) -> Vec<Field> {
    let headers = Headers::of(ontology, kind.name());
    let mut fields = match kind {
        RecordKind::Violation => violations(&headers, ontology),
        RecordKind::Job => {
            let level = headers.level("level");
            [headers.field("text").required(), level]
                .into_iter()
                .chain(headers.fields(["date", "bureau", "unit"]))
                .collect()
        }
        RecordKind::Accident => {
            let parts = ["causes", "direct_causes", "indirect_causes"];
            let facts = ["title", "date", "bureau", "unit", "accident_type", "level"];
            [headers.field("text").required()]
                .into_iter()
                .chain(headers.fields(parts))
                .chain(headers.fields(facts))
                .collect()
        }
    };
    fields.push(Field::mapped_only("id"));
    fields.extend(Headers::of(ontology, "record").fields(["station", "voltage"]));
    fields
}

fn violations(headers: &Headers<'_>, ontology: &Ontology) -> Vec<Field> {
    let mut fields = Vec::from(headers.fields(["text", "violated", "code"]).map(Field::one_of));
    fields.extend(headers.fields(["work", "date", "bureau", "unit", "worker"]));
    fields.extend(FOLLOW_UP.map(Field::mapped_only));
    let coded = coded_fields(ontology)
        .filter(|coded| coded.name() != "voltage" && fields.iter().all(|field| field.name() != coded.name()));
    fields.extend(coded.collect_vec());
    fields
}

/// A field for each of the ontology's code lists, whose label is among its surest headers.
pub fn coded_fields(ontology: &Ontology) -> impl Iterator<Item = Field> {
    let headers = Headers::of(ontology, "coded");
    ontology.code_lists.iter().map(move |list| {
        let field = if list.field == "risk_level" { headers.level(&list.field) } else { headers.field(&list.field) };
        field.also(&list.label.both().join("|"))
    })
}

/// The user's mapping in this module's names: a violation's level is its severity.
pub(super) fn mapping(kind: RecordKind, given: &Mapping) -> Mapping {
    let mut mapping = given.clone();
    if kind == RecordKind::Violation
        && let Some(column) = mapping.columns.remove("level")
    {
        mapping.columns.entry("severity".into()).or_insert(column);
    }
    mapping
}
