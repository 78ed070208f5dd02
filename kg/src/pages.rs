//! A file of small pages, each read, verified and decoded when it is first needed. A checkpoint is such a file.
//!
//! A page is a CRC-32 and one value in postcard's encoding. Pages come in series, each followed by a page with their
//! sizes. The file ends with a page of contents and that page's size.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{array, fmt, fs, mem};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;

/// A page of quads then takes 4 KB in memory, so that a lookup loads little that it does not need.
const ROWS_IN_A_PAGE: usize = 256;

/// The place and the seed count, so that a whole page from elsewhere in the file, or from another file, fails too.
fn checksum(seed: u32, place: u64, bytes: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(seed);
    hasher.update(&place.to_le_bytes());
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

fn decode<T: DeserializeOwned>(seed: u32, place: u64, page: &[u8]) -> Option<T> {
    let (sum, bytes) = page.split_first_chunk()?;
    (*sum == checksum(seed, place, bytes)).then(|| postcard::from_bytes(bytes).ok())?
}

/// Where a series of pages lies.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Series {
    start: u64,
    sizes: Range<u64>,
}

pub(crate) struct PageWriter<'a> {
    out: &'a mut dyn Write,
    seed: u32,
    written: u64,
    /// Those of the series under way.
    sizes: Vec<u32>,
    buffer: Vec<u8>,
}

impl<'a> PageWriter<'a> {
    pub fn new(out: &'a mut dyn Write, seed: u32) -> Self {
        Self { out, seed, written: 0, sizes: Vec::new(), buffer: Vec::new() }
    }

    pub fn page(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.buffer.clear();
        self.buffer = postcard::to_extend(value, mem::take(&mut self.buffer)).map_err(io::Error::other)?;
        let sum = checksum(self.seed, self.written, &self.buffer);
        self.out.write_all(&sum)?;
        self.out.write_all(&self.buffer)?;
        let size = u32::try_from(sum.len() + self.buffer.len()).map_err(io::Error::other)?;
        self.sizes.push(size);
        self.written += u64::from(size);
        Ok(())
    }

    /// Writes each number as its difference from the one above it, which in sorted rows mostly takes one byte.
    pub fn rows<const N: usize>(&mut self, rows: &[[u32; N]]) -> io::Result<()> {
        let mut differences = Vec::with_capacity(N * rows.len());
        let mut above = [0; N];
        for row in rows {
            differences.extend(array::from_fn::<_, N, _>(|at| row[at].wrapping_sub(above[at]).cast_signed()));
            above = *row;
        }
        self.page(&differences)
    }

    pub fn end_series(&mut self) -> io::Result<Series> {
        let (sizes, end) = (mem::take(&mut self.sizes), self.written);
        self.page(&sizes)?;
        self.sizes.clear();
        Ok(Series { start: end - sizes.iter().copied().map(u64::from).sum::<u64>(), sizes: end..self.written })
    }

    pub fn finish(mut self, contents: &impl Serialize) -> io::Result<()> {
        self.page(contents)?;
        self.out.write_all(&self.sizes[0].to_le_bytes())?;
        self.out.flush()
    }
}

/// The inverse of [`PageWriter::rows`].
pub(crate) fn rows<const N: usize>(differences: Vec<i32>) -> Box<[[u32; N]]> {
    let mut row = [0_u32; N];
    let next_row = |differences: &[i32; N]| {
        row = array::from_fn(|at| row[at].wrapping_add_signed(differences[at]));
        row
    };
    differences.as_chunks().0.iter().map(next_row).collect()
}

/// Makes the very bytes that a damaged file should hold.
pub(crate) type Remake = Box<dyn Fn() -> Result<Vec<u8>, Error> + Send + Sync>;

pub(crate) struct PageFile {
    file: Mutex<fs::File>,
    seed: u32,
    remake: Remake,
    /// Stands in for the file once a page has failed.
    remade: OnceLock<Vec<u8>>,
}

impl PageFile {
    /// The file and its contents, unless it is unfinished, cut or was written with another seed.
    pub fn open<T: DeserializeOwned>(mut file: fs::File, seed: u32, remake: Remake) -> Option<(Arc<Self>, T)> {
        let mut size = [0; 4];
        let end = file.seek(SeekFrom::End(-4)).ok()?;
        file.read_exact(&mut size).ok()?;
        // Contents take a few bytes for each graph, so the bound only keeps a damaged size from filling the memory.
        let size = Some(u64::from(u32::from_le_bytes(size))).filter(|&size| size <= 1 << 26)?;
        let pages = Self { file: Mutex::new(file), seed, remake, remade: OnceLock::new() };
        let contents = pages.read_from_file(end.checked_sub(size)?..end)?;
        Some((Arc::new(pages), contents))
    }

    fn read_from_file<T: DeserializeOwned>(&self, place: Range<u64>) -> Option<T> {
        let mut page = vec![0; (place.end - place.start) as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(place.start)).and_then(|_| file.read_exact(&mut page)).ok()?;
        drop(file);
        decode(self.seed, place.start, &page)
    }

    /// Reading a view cannot fail, so this panics if the store is as damaged as the file that was made from it.
    fn read<T: DeserializeOwned>(&self, place: Range<u64>) -> T {
        self.read_from_file(place.clone()).unwrap_or_else(|| {
            let remade = self.remade.get_or_init(|| (self.remake)().unwrap_or_else(|error| panic!("{error}")));
            let page = remade.get(place.start as usize..place.end as usize);
            page.and_then(|page| decode(self.seed, place.start, page)).expect("a state always gives the same pages")
        })
    }
}

/// A series of pages, each stored as an `S` and kept as a `T` once it has been read.
pub(crate) struct Pages<S, T> {
    file: Arc<PageFile>,
    series: Series,
    unpack: fn(S) -> T,
    slots: OnceLock<Box<[Slot<T>]>>,
}

/// Where a page starts, and the page.
type Slot<T> = (u64, OnceLock<T>);

impl<S: DeserializeOwned, T> Pages<S, T> {
    pub fn new(file: &Arc<PageFile>, series: Series, unpack: fn(S) -> T) -> Self {
        Self { file: Arc::clone(file), series, unpack, slots: OnceLock::new() }
    }

    fn slots(&self) -> &[Slot<T>] {
        self.slots.get_or_init(|| {
            let sizes: Vec<u32> = self.file.read(self.series.sizes.clone());
            let mut end = self.series.start;
            let slot = |size| {
                let start = end;
                end += u64::from(size);
                (start, OnceLock::new())
            };
            sizes.into_iter().map(slot).collect()
        })
    }

    pub fn len(&self) -> usize {
        self.slots().len()
    }

    pub fn get(&self, page: usize) -> &T {
        self.slots()[page].1.get_or_init(|| self.read(page))
    }

    /// Every page in turn, without keeping any in memory.
    pub fn stream(&self) -> impl Iterator<Item = T> {
        (0..self.len()).map(|page| self.read(page))
    }

    fn read(&self, page: usize) -> T {
        let slots = self.slots();
        let end = slots.get(page + 1).map_or(self.series.sizes.start, |next| next.0);
        (self.unpack)(self.file.read(slots[page].0..end))
    }

    #[cfg(test)]
    pub fn loaded(&self) -> usize {
        self.slots.get().map_or(0, |slots| slots.iter().filter(|slot| slot.1.get().is_some()).count())
    }
}

impl<S, T> fmt::Debug for Pages<S, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.series.fmt(formatter)
    }
}

/// Pages that [`PageWriter::rows`] wrote.
pub(crate) type RowPages<const N: usize> = Pages<Vec<i32>, Box<[[u32; N]]>>;

/// Where an [`Array`] lies.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct ArrayPlace {
    series: Series,
    len: usize,
}

/// Cuts the rows of an [`Array`] into pages as they come.
pub(crate) struct ArrayWriter<'w, 'a, const N: usize> {
    writer: &'w mut PageWriter<'a>,
    page: Vec<[u32; N]>,
    len: usize,
}

impl<'w, 'a, const N: usize> ArrayWriter<'w, 'a, N> {
    pub fn new(writer: &'w mut PageWriter<'a>) -> Self {
        Self { writer, page: Vec::with_capacity(ROWS_IN_A_PAGE), len: 0 }
    }

    pub fn push(&mut self, row: [u32; N]) -> io::Result<()> {
        if self.page.len() == ROWS_IN_A_PAGE {
            self.writer.rows(&self.page)?;
            self.page.clear();
        }
        self.page.push(row);
        self.len += 1;
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn finish(self) -> io::Result<ArrayPlace> {
        self.writer.rows(&self.page)?;
        Ok(ArrayPlace { series: self.writer.end_series()?, len: self.len })
    }
}

/// Rows of `N` numbers, reached by position.
#[derive(Debug)]
pub(crate) struct Array<const N: usize> {
    pub pages: RowPages<N>,
    pub len: usize,
}

impl<const N: usize> Array<N> {
    pub fn new(file: &Arc<PageFile>, place: ArrayPlace) -> Self {
        Self { pages: Pages::new(file, place.series, rows), len: place.len }
    }

    pub fn get(&self, at: usize) -> &[u32; N] {
        &self.pages.get(at / ROWS_IN_A_PAGE)[at % ROWS_IN_A_PAGE]
    }

    /// The first rows of a range, as far as they lie in one page.
    pub fn stretch(&self, range: &Range<usize>) -> &[[u32; N]] {
        if range.is_empty() {
            return &[];
        }
        let rest = &self.pages.get(range.start / ROWS_IN_A_PAGE)[range.start % ROWS_IN_A_PAGE..];
        &rest[..rest.len().min(range.len())]
    }

    /// The position of the first row of a range that `is_before` refuses, where all those that it accepts come first.
    pub fn partition_point(&self, mut range: Range<usize>, is_before: impl Fn(&[u32; N]) -> bool) -> usize {
        while !range.is_empty() && range.start / ROWS_IN_A_PAGE != (range.end - 1) / ROWS_IN_A_PAGE {
            let middle = range.start.midpoint(range.end);
            range = if is_before(self.get(middle)) { middle + 1..range.end } else { range.start..middle };
        }
        range.start + self.stretch(&range).partition_point(is_before)
    }
}
