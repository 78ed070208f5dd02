use rustc_hash::FxHashMap;

use crate::ns::{owl, skos, tb};
use crate::phrasebook::patterns;
use crate::resource::Resource;
use crate::{Error, Label};

/// A node of the accident-cause tree.
#[derive(Clone, Debug)]
pub struct Cause {
    pub iri: String,
    pub code: String,
    pub alias_codes: Vec<String>,
    pub label: Label,
    pub definition: Label,
    /// Phrases with which reports state it, in either language.
    pub cues: Vec<String>,
    /// Regular expressions for the failing itself, over a folded clause.
    pub patterns: Vec<String>,
    /// Regular expressions for what should have been there. A clause that finds it wanting states the cause.
    pub safeguards: Vec<String>,
    pub parent: Option<String>,
    pub origin: Option<String>,
    /// The cause that this one was merged into.
    pub replaced_by: Option<String>,
    /// Kept for the records that link to it, and proposed for no other.
    pub retired: bool,
}

impl Cause {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        Ok(Self {
            iri: resource.iri(),
            code: resource.code()?,
            alias_codes: resource.texts(tb::ALIAS_CODE),
            label: resource.label()?,
            definition: resource.wording(skos::DEFINITION),
            cues: resource.texts(tb::CUE),
            patterns: patterns(resource, tb::PATTERN)?,
            safeguards: patterns(resource, tb::SAFEGUARD)?,
            parent: resource.link(skos::BROADER),
            origin: resource.text(tb::ORIGIN),
            replaced_by: resource.link(tb::REPLACED_BY),
            retired: resource.flag(owl::DEPRECATED),
        })
    }
}

/// The accident-cause tree, of any depth: HFACS unless the workspace replaced it.
#[derive(Debug)]
pub struct Taxonomy {
    /// The retired ones come last.
    causes: Vec<Cause>,
    by_iri: FxHashMap<String, usize>,
}

impl Taxonomy {
    pub fn new(causes: Vec<Cause>) -> Result<Self, Error> {
        let (merged, mut causes): (Vec<_>, Vec<_>) = causes.into_iter().partition(|cause| cause.replaced_by.is_some());
        causes.sort_by_key(|cause| cause.retired);
        let mut by_iri: FxHashMap<_, _> =
            causes.iter().enumerate().map(|(at, cause)| (cause.iri.clone(), at)).collect();
        // Each round follows a chain of merges one step further.
        for _ in 0..merged.len() {
            for cause in &merged {
                if let Some(&at) = cause.replaced_by.as_ref().and_then(|iri| by_iri.get(iri)) {
                    by_iri.insert(cause.iri.clone(), at);
                }
            }
        }
        let taxonomy = Self { causes, by_iri };
        match taxonomy.causes.iter().find(|cause| taxonomy.upwards(&cause.iri).nth(taxonomy.causes.len()).is_some()) {
            Some(cause) => {
                Err(Error::Resource { iri: cause.iri.clone(), problem: "is on a skos:broader cycle".into() })
            }
            None => Ok(taxonomy),
        }
    }

    /// Every node, less those retired or merged into others.
    pub fn causes(&self) -> &[Cause] {
        &self.causes[..self.causes.partition_point(|cause| !cause.retired)]
    }

    /// The cause that `iri` now stands for, after any merges.
    pub fn get(&self, iri: &str) -> Option<&Cause> {
        self.by_iri.get(iri).map(|&at| &self.causes[at])
    }

    pub fn with_code(&self, code: &str) -> Option<&Cause> {
        self.causes.iter().find(|cause| cause.code == code || cause.alias_codes.iter().any(|alias| alias == code))
    }

    fn upwards(&self, iri: &str) -> impl Iterator<Item = &Cause> {
        std::iter::successors(self.get(iri), |cause| self.get(cause.parent.as_ref()?))
    }

    /// From the root down to `iri`; empty if it is unknown.
    pub fn path(&self, iri: &str) -> Vec<&Cause> {
        let mut path: Vec<_> = self.upwards(iri).collect();
        path.reverse();
        path
    }

    /// The children of a cause, or the roots.
    pub fn children<'a>(&'a self, parent: Option<&'a str>) -> impl Iterator<Item = &'a Cause> {
        let current_parent =
            |cause: &'a Cause| cause.parent.as_deref().map(|iri| self.get(iri).map_or(iri, |parent| &parent.iri));
        self.causes().iter().filter(move |cause| current_parent(cause) == parent)
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Cause> {
        self.causes().iter().filter(|cause| self.children(Some(&cause.iri)).next().is_none())
    }
}
