//! The encoded terms of a segment, by position. A large commit moves most of them to a spool.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use oxrdf::TermRef;

use super::{decode, encode, hash};
use crate::Error;
use crate::spool::{Piece, Spool};

/// With more text than this, terms are worth spooling and not worth copying.
const LARGE_TEXT: usize = 16 << 20;
const TERMS_IN_A_PIECE: usize = 16;

/// Terms end to end.
#[derive(Clone, Debug, Default)]
pub(super) struct Texts {
    /// The first terms.
    spooled: Option<Arc<Spooled>>,
    /// The others.
    text: String,
    /// Where each term ends, counted from the start of the first.
    ends: Vec<usize>,
}

#[derive(Debug)]
struct Spooled {
    spool: Spool,
    pieces: Vec<(Piece, OnceLock<Box<Reread>>)>,
    /// Each term's, so that a search reads back no term but the one that it finds.
    hashes: Vec<u64>,
}

/// Those terms of a piece that have been asked for. Its others are mostly long and never wanted again.
type Reread = [OnceLock<Box<str>>; TERMS_IN_A_PIECE];

impl Spooled {
    fn text(&self, piece: Piece) -> Result<String, Error> {
        Ok(String::from_utf8(self.spool.get(piece)?.into_owned()).expect("a piece is whole terms"))
    }
}

impl Texts {
    pub fn new(text: String, ends: Vec<usize>) -> Self {
        Self { spooled: None, text, ends }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn text_size(&self) -> usize {
        self.start(self.len())
    }

    pub fn is_large(&self) -> bool {
        self.text_size() > LARGE_TEXT
    }

    pub fn is_spooled(&self) -> bool {
        self.spooled.is_some()
    }

    fn spooled_len(&self) -> usize {
        self.spooled.as_ref().map_or(0, |spooled| spooled.hashes.len())
    }

    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous])
    }

    /// The bytes that a term takes.
    pub fn size(&self, index: usize) -> usize {
        self.ends[index] - self.start(index)
    }

    /// A term, out of a text that begins with the term at `first`.
    fn cut<'a>(&self, text: &'a str, first: usize, index: usize) -> &'a str {
        let offset = self.start(first);
        &text[self.start(index) - offset..self.ends[index] - offset]
    }

    /// Reading a view cannot fail, so this panics if the spool's file does.
    pub fn term(&self, index: usize) -> TermRef<'_> {
        let Some(spooled) = self.spooled.as_ref().filter(|spooled| index < spooled.hashes.len()) else {
            return decode(self.cut(&self.text, self.spooled_len(), index));
        };
        let ((piece, reread), place) = (&spooled.pieces[index / TERMS_IN_A_PIECE], index % TERMS_IN_A_PIECE);
        decode(reread.get_or_init(Box::default)[place].get_or_init(|| {
            let text = spooled.text(*piece).unwrap_or_else(|error| panic!("{error}"));
            self.cut(&text, index - place, index).into()
        }))
    }

    fn spooled_hash(&self, index: usize) -> Option<u64> {
        self.spooled.as_ref()?.hashes.get(index).copied()
    }

    pub fn hash(&self, index: usize) -> u64 {
        self.spooled_hash(index).unwrap_or_else(|| hash(self.term(index)))
    }

    /// Whether `term`, which has this hash, stands at a position.
    pub fn is_at(&self, index: usize, hash: u64, term: TermRef<'_>) -> bool {
        self.spooled_hash(index).is_none_or(|known| known == hash) && self.term(index) == term
    }

    pub fn push(&mut self, term: TermRef<'_>) {
        encode(term, &mut self.text);
        self.ends.push(self.start(self.spooled_len()) + self.text.len());
    }

    /// Adds the terms of `next`, none of which may be spooled.
    pub fn append(&mut self, next: &Self) {
        assert!(!next.is_spooled());
        let offset = self.text_size();
        self.text.push_str(&next.text);
        self.ends.extend(next.ends.iter().map(|end| end + offset));
    }

    /// Lends each encoded term in turn, and keeps none in memory that was not there.
    pub fn visit(&self, mut visit: impl FnMut(&str) -> Result<(), Error>) -> Result<(), Error> {
        let mut first = 0;
        if let Some(spooled) = &self.spooled {
            for (piece, _) in &spooled.pieces {
                let text = spooled.text(*piece)?;
                (first..first + TERMS_IN_A_PIECE).try_for_each(|index| visit(self.cut(&text, first, index)))?;
                first += TERMS_IN_A_PIECE;
            }
        }
        (first..self.len()).try_for_each(|index| visit(self.cut(&self.text, first, index)))
    }

    /// Moves the text that is in memory to a spool in `folder`, if there is much of it.
    pub fn spool_if_large(&mut self, folder: &Path) {
        if self.text.len() <= LARGE_TEXT {
            return;
        }
        let (first, count) = (self.spooled_len(), self.len() - self.len() % TERMS_IN_A_PIECE);
        let empty = || Spooled { spool: Spool::in_folder(folder), pieces: Vec::new(), hashes: Vec::new() };
        let mut shared = self.spooled.take().unwrap_or_else(|| Arc::new(empty()));
        // While a preview of the commit shares the spool, the text waits.
        if let Some(Spooled { spool, pieces, hashes }) = Arc::get_mut(&mut shared) {
            let offset = |index| self.start(index) - self.start(first);
            for index in (first..count).step_by(TERMS_IN_A_PIECE) {
                let text = &self.text[offset(index)..offset(index + TERMS_IN_A_PIECE)];
                pieces.push((spool.push(text.as_bytes()), OnceLock::new()));
            }
            hashes.extend((first..count).map(|index| hash(decode(self.cut(&self.text, first, index)))));
            let moved = offset(count);
            self.text.drain(..moved);
        }
        self.spooled = Some(shared);
    }
}

#[cfg(test)]
mod tests {
    use oxrdf::Literal;

    use super::*;

    #[test]
    fn spooled_terms_read_as_those_in_memory_do_and_stay_on_the_disk() {
        let folder = tempfile::tempdir().unwrap();
        let literal = |number: usize| Literal::from(format!("{number}{}", "值".repeat(number % 5 * 20_000)));
        let (mut spooled, mut plain, mut preview) = (Texts::default(), Texts::default(), None);
        for number in 0..350 {
            [&mut spooled, &mut plain].into_iter().for_each(|texts| texts.push(literal(number).as_ref().into()));
            spooled.spool_if_large(folder.path());
            preview = preview.or_else(|| (number == 200).then(|| spooled.clone())).filter(|_| number < 300);
        }
        assert!(spooled.spooled_len() > 280 && spooled.text.len() < LARGE_TEXT);

        let mut text = String::new();
        let visited = spooled.visit(|term| {
            text.push_str(term);
            Ok(())
        });
        assert!(visited.is_ok() && text == plain.text);
        assert!((0..350).all(|index| spooled.hash(index) == plain.hash(index)));
        assert!(!spooled.is_at(3, plain.hash(4), plain.term(4)));
        assert!(spooled.spooled.as_ref().unwrap().pieces.iter().all(|(_, reread)| reread.get().is_none()));
        assert!((0..350).all(|index| spooled.is_at(index, plain.hash(index), plain.term(index))));
    }
}
