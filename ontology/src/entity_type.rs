use crate::ns::tb;
use crate::resource::Resource;
use crate::{Error, Label};

/// One type of the set that a kind of record is tagged with, such as `Person` in violations.
#[derive(Clone, Debug)]
pub struct EntityType {
    pub name: String,
    pub label: Label,
    /// The class of the records that it is found in.
    pub record_class: String,
    /// The kinds of terms that are read as this type.
    pub term_kinds: Vec<String>,
    /// Whether it names something done, which a cue such as 未 governs ahead of any thing.
    pub is_verb: bool,
}

impl EntityType {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        let kinds = resource.subjects(tb::READ_AS);
        Ok(Self {
            name: resource.code()?,
            label: resource.label()?,
            record_class: resource.required_link(tb::FOUND_IN)?,
            is_verb: !kinds.is_empty() && kinds.iter().all(|kind| kind.flag(tb::VERB)),
            term_kinds: kinds.into_iter().map(Resource::iri).collect(),
        })
    }
}
