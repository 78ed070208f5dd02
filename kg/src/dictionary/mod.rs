//! Terms as dense integers. Ids are given out in order and never change, so snapshots share all but the last few.

mod stored;
mod texts;

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashTable;
use oxrdf::vocab::xsd;
use oxrdf::{BlankNodeRef, LiteralRef, NamedNodeRef, TermRef};
use rustc_hash::FxBuildHasher;

use self::stored::StoredTerms;
pub(crate) use self::stored::TermsPlace;
use self::texts::Texts;
use crate::Error;

/// A term's number in one store. It is stable until the store is rewritten or restored, so never save it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(pub(crate) u32);

/// No term has this id. It stands for the default graph in a quad, and for "unbound" in a row.
pub(crate) const NO_TERM: u32 = 0;

const IRI: char = 'I';
const BLANK: char = 'B';
const PLAIN: char = 'S';
const TAGGED: char = 'L';
const TYPED: char = 'T';
/// Ends the language or datatype, neither of which can hold it.
const QUALIFIER_END: char = '\0';

fn encode(term: TermRef<'_>, text: &mut String) {
    let (kind, qualifier, value) = match term {
        TermRef::NamedNode(node) => (IRI, None, node.as_str()),
        TermRef::BlankNode(node) => (BLANK, None, node.as_str()),
        TermRef::Literal(literal) => match (literal.language(), literal.datatype()) {
            (Some(language), _) => (TAGGED, Some(language), literal.value()),
            (None, xsd::STRING) => (PLAIN, None, literal.value()),
            (None, datatype) => (TYPED, Some(datatype.as_str()), literal.value()),
        },
    };
    text.push(kind);
    if let Some(qualifier) = qualifier {
        text.push_str(qualifier);
        text.push(QUALIFIER_END);
    }
    text.push_str(value);
}

fn decode(encoded: &str) -> TermRef<'_> {
    let rest = &encoded[1..];
    match char::from(encoded.as_bytes()[0]) {
        IRI => NamedNodeRef::new_unchecked(rest).into(),
        BLANK => BlankNodeRef::new_unchecked(rest).into(),
        PLAIN => LiteralRef::new_simple_literal(rest).into(),
        kind => {
            let (qualifier, value) = rest.split_once(QUALIFIER_END).unwrap_or_default();
            if kind == TAGGED {
                LiteralRef::new_language_tagged_literal_unchecked(value, qualifier).into()
            } else {
                LiteralRef::new_typed_literal(value, NamedNodeRef::new_unchecked(qualifier)).into()
            }
        }
    }
}

/// An IRI, a blank node's label or a literal's lexical form.
pub fn lexical_form(term: TermRef<'_>) -> &str {
    match term {
        TermRef::NamedNode(node) => node.as_str(),
        TermRef::BlankNode(node) => node.as_str(),
        TermRef::Literal(literal) => literal.value(),
    }
}

fn hash(term: TermRef<'_>) -> u64 {
    FxBuildHasher.hash_one(lexical_form(term))
}

/// The hash of a fixed term, which tells whether two builds hash alike.
pub(crate) fn hash_sample() -> u64 {
    hash(NamedNodeRef::new_unchecked("https://tailboard.example/a/term/of/some/length").into())
}

/// Terms with consecutive ids.
#[derive(Clone, Debug)]
pub(crate) struct Segment {
    first: u32,
    texts: Texts,
    positions: HashTable<u32>,
}

impl Segment {
    pub fn starting_at(first: u32) -> Self {
        Self { first, texts: Texts::default(), positions: HashTable::new() }
    }

    /// The inverse of [`Self::visit_encoded`]: the terms end to end, and the length of each.
    pub fn from_stored(first: u32, text: Vec<u8>, lengths: &[u32]) -> Result<Self, Error> {
        let damaged = || Error::Damaged("the term dictionary is inconsistent".into());
        let text = String::from_utf8(text).map_err(|_| damaged())?;
        let mut ends = Vec::with_capacity(lengths.len());
        let mut end = 0;
        for &length in lengths {
            if length == 0 || !text.as_bytes().get(end).is_some_and(u8::is_ascii) {
                return Err(damaged());
            }
            end += length as usize;
            ends.push(end);
        }
        if end != text.len() {
            return Err(damaged());
        }
        let mut segment =
            Self { first, texts: Texts::new(text, ends), positions: HashTable::with_capacity(lengths.len()) };
        segment.index_from(0);
        Ok(segment)
    }

    fn index_from(&mut self, start: usize) {
        let hash_at = |&index: &u32| self.texts.hash(index as usize);
        for index in start as u32..self.texts.len() as u32 {
            self.positions.insert_unique(hash_at(&index), index, hash_at);
        }
    }

    fn append(&mut self, next: &Self) {
        let count = self.texts.len();
        self.texts.append(&next.texts);
        self.index_from(count);
    }

    /// Lends each term in turn, as it is stored.
    pub fn visit_encoded(&self, visit: impl FnMut(&str) -> Result<(), Error>) -> Result<(), Error> {
        self.texts.visit(visit)
    }

    /// Moves the terms' text out of memory to a file in `folder`, if there is much of it.
    pub fn spool_if_large(&mut self, folder: &Path) {
        self.texts.spool_if_large(folder);
    }

    pub fn first_id(&self) -> u32 {
        self.first
    }

    pub fn next_id(&self) -> u32 {
        self.first + self.texts.len() as u32
    }

    pub fn term(&self, id: u32) -> TermRef<'_> {
        self.texts.term((id - self.first) as usize)
    }

    /// The bytes that a term takes.
    pub fn size(&self, id: u32) -> usize {
        self.texts.size((id - self.first) as usize)
    }

    /// The bytes that all the terms take.
    pub fn text_size(&self) -> usize {
        self.texts.text_size()
    }

    fn find(&self, hash: u64, term: TermRef<'_>) -> Option<u32> {
        self.positions.find(hash, |&index| self.texts.is_at(index as usize, hash, term)).map(|index| self.first + index)
    }

    pub fn id(&self, term: TermRef<'_>) -> Option<u32> {
        self.find(hash(term), term)
    }

    /// The term's id in this segment, which is new if the segment did not hold it.
    pub fn intern(&mut self, term: TermRef<'_>) -> u32 {
        self.id(term).unwrap_or_else(|| {
            self.texts.push(term);
            self.index_from(self.texts.len() - 1);
            self.next_id() - 1
        })
    }
}

/// Every term of a snapshot, in segments that shrink geometrically, so that a small commit copies little.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dictionary {
    /// The terms of a checkpoint, which come before those of the segments.
    stored: Option<Arc<StoredTerms>>,
    segments: Vec<Arc<Segment>>,
}

impl Dictionary {
    /// A segment absorbs the next one unless it is this many times longer.
    const GROWTH: usize = 8;

    pub fn next_id(&self) -> u32 {
        let after_stored = self.stored.as_ref().map_or(NO_TERM + 1, |stored| stored.next_id);
        self.segments.last().map_or(after_stored, |segment| segment.next_id())
    }

    pub fn id(&self, term: TermRef<'_>) -> Option<u32> {
        let hash = hash(term);
        let stored = self.stored.as_ref().and_then(|stored| stored.candidates(hash).find(|&id| self.term(id) == term));
        stored.or_else(|| self.segments.iter().find_map(|segment| segment.find(hash, term)))
    }

    pub fn term(&self, id: u32) -> TermRef<'_> {
        self.segment(id).expect("a term id is used only with the store that gave it").term(id)
    }

    pub fn segment(&self, id: u32) -> Option<&Segment> {
        match &self.stored {
            Some(stored) if id < stored.next_id => Some(stored.segment(id)),
            _ => self.segments.iter().find(|segment| id < segment.next_id()).map(Arc::as_ref),
        }
    }

    pub fn with(&self, mut new: Segment) -> Self {
        let mut segments = self.segments.clone();
        if new.texts.len() > 0 {
            // A large new segment stays apart, since copying it would double the memory that an import takes.
            let is_large = new.texts.is_large();
            while let Some(last) = segments.pop_if(|last| {
                !is_large && !last.texts.is_spooled() && last.texts.len() < Self::GROWTH * new.texts.len()
            }) {
                let mut merged = Arc::unwrap_or_clone(last);
                merged.append(&new);
                new = merged;
            }
            segments.push(Arc::new(new));
        }
        Self { stored: self.stored.clone(), segments }
    }
}
