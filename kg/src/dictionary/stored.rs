//! The terms of a checkpoint: pages of terms in the order of their ids, and buckets that find an id by its term.

use std::sync::Arc;

use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::{Dictionary, NO_TERM, Segment, Texts, decode, hash};
use crate::Error;
use crate::pages::{self, PageFile, PageWriter, Pages, RowPages, Series};

const TERMS_IN_A_PAGE: usize = 32;
/// On average.
const TERMS_IN_A_BUCKET: usize = 64;

/// The first id, the text and where each term ends.
type TermPage = (u32, String, Vec<usize>);

/// Where the terms lie.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct TermsPlace {
    next_id: u32,
    terms: Series,
    buckets: Series,
}

#[derive(Debug)]
pub(super) struct StoredTerms {
    pub next_id: u32,
    /// These segments give a term for an id, but no id for a term.
    pages: Pages<TermPage, Box<Segment>>,
    /// Each holds pairs of a short hash and an id, sorted.
    buckets: RowPages<2>,
}

fn shortened(hash: u64) -> u32 {
    (hash >> 32) as u32 ^ hash as u32
}

/// Rises with the hash, so that sorted hashes fill the buckets in turn.
fn bucket_of(short_hash: u32, buckets: usize) -> usize {
    ((u64::from(short_hash) * buckets as u64) >> 32) as usize
}

impl StoredTerms {
    pub fn segment(&self, id: u32) -> &Segment {
        self.pages.get(id.saturating_sub(NO_TERM + 1) as usize / TERMS_IN_A_PAGE)
    }

    /// The ids of the terms that may have this hash.
    pub fn candidates(&self, hash: u64) -> impl Iterator<Item = u32> {
        let short = shortened(hash);
        let bucket = self.buckets.get(bucket_of(short, self.buckets.len()));
        let from = bucket.partition_point(|entry| entry[0] < short);
        bucket[from..].iter().take_while(move |entry| entry[0] == short).map(|entry| entry[1])
    }
}

/// Cuts terms into pages as they come, and notes their hashes.
struct TermWriter {
    page: TermPage,
    hashes: Vec<[u32; 2]>,
}

impl TermWriter {
    fn add(&mut self, segment: &Segment, writer: &mut PageWriter<'_>) -> Result<(), Error> {
        let mut id = segment.first;
        segment.visit_encoded(|term| {
            if self.page.2.len() == TERMS_IN_A_PAGE {
                writer.page(&self.page)?;
                self.page = (id, String::new(), Vec::new());
            }
            let (_, text, ends) = &mut self.page;
            text.push_str(term);
            ends.push(text.len());
            self.hashes.push([shortened(hash(decode(term))), id]);
            id += 1;
            Ok(())
        })
    }
}

impl Dictionary {
    /// The dictionary that [`Self::write`] wrote.
    pub fn stored(file: &Arc<PageFile>, place: TermsPlace) -> Self {
        let segment = |(first, text, ends)| {
            Box::new(Segment { first, texts: Texts::new(text, ends), positions: HashTable::new() })
        };
        let stored = StoredTerms {
            next_id: place.next_id,
            pages: Pages::new(file, place.terms, segment),
            buckets: Pages::new(file, place.buckets, pages::rows),
        };
        Self { stored: Some(Arc::new(stored)), segments: Vec::new() }
    }

    pub fn write(&self, writer: &mut PageWriter<'_>) -> Result<TermsPlace, Error> {
        let mut terms = TermWriter {
            page: (NO_TERM + 1, String::new(), Vec::new()),
            hashes: Vec::with_capacity(self.next_id() as usize),
        };
        for segment in self.stored.iter().flat_map(|stored| stored.pages.stream()) {
            terms.add(&segment, writer)?;
        }
        for segment in &self.segments {
            terms.add(segment, writer)?;
        }
        let TermWriter { page, mut hashes } = terms;
        writer.page(&page)?;
        let terms = writer.end_series()?;

        hashes.sort_unstable();
        let (buckets, mut rest) = (hashes.len() / TERMS_IN_A_BUCKET + 1, &hashes[..]);
        for bucket in 0..buckets {
            let (entries, later) = rest.split_at(rest.partition_point(|entry| bucket_of(entry[0], buckets) == bucket));
            writer.rows(entries)?;
            rest = later;
        }
        Ok(TermsPlace { next_id: self.next_id(), terms, buckets: writer.end_series()? })
    }
}
