//! Quads in sorted arrays: a large base, and a small overlay of what was added and removed since.
//!
//! The base is in memory, or else in the pages of a checkpoint.

mod stored;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::thread;

use itertools::Itertools;

pub(crate) use self::stored::OrderPlace;
use self::stored::StoredOrder;
use crate::dictionary::NO_TERM;
use crate::pages::Array;

/// Subject, predicate, object and graph, in that layout whatever the order of the array that holds it.
pub(crate) type Quad = [u32; 4];

pub(crate) const S: usize = 0;
pub(crate) const P: usize = 1;
pub(crate) const O: usize = 2;
pub(crate) const G: usize = 3;

/// A sort order. Where the graph comes last, the copies of one triple are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Spog,
    Psog,
    Ospg,
    Posg,
    /// Holds the named graphs only.
    Gspo,
}

impl Order {
    const ALL: [Self; 5] = [Self::Spog, Self::Psog, Self::Ospg, Self::Posg, Self::Gspo];

    /// The order in which the bound parts of a triple pattern come first.
    pub fn for_pattern([s, p, o]: [Option<u32>; 3]) -> Self {
        match (s, p, o) {
            (None, Some(_), None) => Self::Psog,
            (None, Some(_), Some(_)) => Self::Posg,
            (_, None, Some(_)) => Self::Ospg,
            _ => Self::Spog,
        }
    }

    fn columns(self) -> [usize; 4] {
        match self {
            Self::Spog => [S, P, O, G],
            Self::Psog => [P, S, O, G],
            Self::Ospg => [O, S, P, G],
            Self::Posg => [P, O, S, G],
            Self::Gspo => [G, S, P, O],
        }
    }

    fn key(self, quad: &Quad) -> Quad {
        let [a, b, c, d] = self.columns();
        [quad[a], quad[b], quad[c], quad[d]]
    }
}

/// Quads in one order.
#[derive(Debug, Default)]
struct Sorted {
    quads: Vec<Quad>,
    /// Where each id's range of the first column starts. Small arrays do without.
    starts: Vec<u32>,
}

/// Where each id would start if the quads were sorted by a column; nothing when they are too few to repay the table.
fn starts(quads: &[Quad], column: usize) -> Vec<u32> {
    let ids = quads.iter().map(|quad| quad[column] as usize + 1).max().unwrap_or(0);
    if quads.len() < 64 || quads.len() < ids / 4 {
        return Vec::new();
    }
    let mut starts = vec![0; ids + 1];
    for quad in quads {
        starts[quad[column] as usize + 1] += 1;
    }
    for id in 0..ids {
        starts[id + 1] += starts[id];
    }
    starts
}

impl Sorted {
    fn new(quads: Vec<Quad>, order: Order) -> Self {
        Self { starts: starts(&quads, order.columns()[0]), quads }
    }

    /// A stable counting sort by one column, which turns one order into another in a single pass.
    fn by_column(source: &[Quad], column: usize) -> Self {
        let starts = starts(source, column);
        if starts.is_empty() {
            let mut quads = source.to_vec();
            quads.sort_by_key(|quad| quad[column]);
            return Self { quads, starts };
        }
        let mut quads = vec![[0; 4]; source.len()];
        let mut next = starts.clone();
        for quad in source {
            let slot = &mut next[quad[column] as usize];
            quads[*slot as usize] = *quad;
            *slot += 1;
        }
        Self { quads, starts }
    }

    /// Quads that are sorted by subject, in another order.
    fn reordered(by_subject: &[Quad], order: Order) -> Self {
        match order {
            Order::Spog => Self::new(by_subject.to_vec(), order),
            Order::Psog => Self::by_column(by_subject, P),
            Order::Ospg => Self::by_column(by_subject, O),
            Order::Posg => {
                let mut sorted = Self::by_column(by_subject, P);
                for of_property in sorted.quads.chunk_by_mut(|a, b| a[P] == b[P]) {
                    of_property.sort_by_key(|quad| quad[O]);
                }
                sorted
            }
            Order::Gspo => {
                let named: Vec<Quad> = by_subject.iter().filter(|quad| quad[G] != NO_TERM).copied().collect();
                Self::by_column(&named, G)
            }
        }
    }

    /// The quads that agree with the pattern on the order's leading bound columns.
    fn range(&self, order: Order, pattern: &[Option<u32>; 4]) -> &[Quad] {
        let mut range = &self.quads[..];
        for (depth, column) in order.columns().into_iter().enumerate() {
            let Some(id) = pattern[column] else { break };
            if depth == 0 && !self.starts.is_empty() {
                let Some(&[start, end]) = self.starts.get(id as usize..id as usize + 2) else { return &[] };
                range = &range[start as usize..end as usize];
            } else {
                range = &range[range.partition_point(|quad| quad[column] < id)..];
                range = &range[..range.partition_point(|quad| quad[column] == id)];
            }
        }
        range
    }
}

/// A set of quads. Each order but the first is built when it is first needed, which keeps opening quick.
#[derive(Debug, Default)]
struct Run([OnceLock<Sorted>; 5]);

impl Run {
    fn new(sorted: Vec<Quad>) -> Self {
        let mut run = Self::default();
        run.0[Order::Spog as usize] = Sorted::new(sorted, Order::Spog).into();
        run
    }

    fn sorted(&self, order: Order) -> &Sorted {
        self.0[order as usize].get_or_init(|| match order {
            Order::Spog => Sorted::default(),
            _ => Sorted::reordered(self.quads(), order),
        })
    }

    /// The quads of an order whose first column is one of `ids`. If the order has to be built, it is not kept.
    fn slice(&self, order: Order, ids: &Range<u32>) -> Cow<'_, [Quad]> {
        let column = order.columns()[0];
        if let Some(Sorted { quads, .. }) = self.0[order as usize].get() {
            let [start, end] = [ids.start, ids.end].map(|id| quads.partition_point(|quad| quad[column] < id));
            return Cow::Borrowed(&quads[start..end]);
        }
        let within = self.quads().iter().filter(|quad| ids.contains(&quad[column])).copied().collect_vec();
        Cow::Owned(Sorted::reordered(&within, order).quads)
    }

    fn quads(&self) -> &[Quad] {
        &self.sorted(Order::Spog).quads
    }

    fn contains(&self, quad: &Quad) -> bool {
        !self.sorted(Order::Spog).range(Order::Spog, &quad.map(Some)).is_empty()
    }

    /// This set with absent quads added and present ones removed.
    ///
    /// The orders that were built stay built, except after an import: a checkpoint follows that, and they would take
    /// several times its memory.
    fn with(self: &Arc<Self>, mut added: Arc<Self>, removed: &Self) -> Arc<Self> {
        const IMPORT: usize = 1 << 20;
        if self.quads().is_empty() {
            return added;
        }
        if added.quads().is_empty() && removed.quads().is_empty() {
            return Arc::clone(self);
        }
        let mut run = Self::default();
        let merged = |order, base: &[Quad], added: &[Quad], removed: &[Quad]| {
            Scan { order, base, later: None, added, removed }.into_vec()
        };
        for order in Order::ALL.into_iter().filter(|&order| order != Order::Spog && added.quads().len() < IMPORT) {
            if let Some(base) = self.0[order as usize].get() {
                let quads = merged(order, &base.quads, &added.sorted(order).quads, &removed.sorted(order).quads);
                run.0[order as usize] = Sorted::new(quads, order).into();
            }
        }
        // An import's quads take in the others, so that they are never in memory twice.
        let is_larger = added.quads().len() > self.quads().len();
        let own = Arc::get_mut(&mut added).filter(|_| is_larger).and_then(|run| run.0[Order::Spog as usize].take());
        let quads = match own {
            Some(own) => merge_into(own.quads, &merged(Order::Spog, self.quads(), &[], removed.quads())),
            None => merged(Order::Spog, self.quads(), added.quads(), removed.quads()),
        };
        run.0[Order::Spog as usize] = Sorted::new(quads, Order::Spog).into();
        Arc::new(run)
    }
}

/// Merges two sorted lists in the first one's memory, from the back.
fn merge_into(mut quads: Vec<Quad>, more: &[Quad]) -> Vec<Quad> {
    let mut unmoved = quads.len();
    quads.reserve_exact(more.len());
    quads.extend_from_slice(more);
    for (earlier, quad) in more.iter().enumerate().rev() {
        let place = quads[..unmoved].partition_point(|other| other < quad);
        quads.copy_within(place..unmoved, place + earlier + 1);
        quads[place + earlier] = *quad;
        unmoved = place;
    }
    quads
}

/// The quads of `base` and `added` without those of `removed`, in order.
#[derive(Clone)]
pub(crate) struct Scan<'a> {
    order: Order,
    base: &'a [Quad],
    /// The rest of a base that lies in pages.
    later: Option<(&'a Array<4>, Range<usize>)>,
    added: &'a [Quad],
    removed: &'a [Quad],
}

impl<'a> Scan<'a> {
    /// The next stretch of quads that lie together in memory.
    pub fn next_stretch(&mut self) -> Option<&'a [Quad]> {
        let order = self.order;
        loop {
            if let ([], Some((quads, range))) = (self.base, &mut self.later) {
                self.base = quads.stretch(range);
                range.start += self.base.len();
            }
            let addition = self.added.first().map(|quad| order.key(quad));
            let removal = self.removed.first().map(|quad| order.key(quad));
            let Some(edit) = addition.into_iter().chain(removal).min() else {
                return Some(std::mem::take(&mut self.base)).filter(|rest| !rest.is_empty());
            };
            // Gallop, since the next edit is near when there are many.
            let mut bound = 1;
            while bound < self.base.len() && order.key(&self.base[bound]) < edit {
                bound *= 2;
            }
            let untouched = self.base[..bound.min(self.base.len())].partition_point(|quad| order.key(quad) < edit);
            if untouched > 0 {
                return self.base.split_off(..untouched);
            }
            if addition == Some(edit) {
                return self.added.split_off(..1);
            }
            self.base.split_off_first();
            self.removed.split_off_first();
        }
    }

    pub fn len(&self) -> usize {
        let later = self.later.as_ref().map_or(0, |(_, range)| range.len());
        self.base.len() + later + self.added.len() - self.removed.len()
    }

    fn into_vec(mut self) -> Vec<Quad> {
        let mut quads = Vec::with_capacity(self.len());
        while let Some(stretch) = self.next_stretch() {
            quads.extend_from_slice(stretch);
        }
        quads
    }

    pub fn quads(mut self) -> impl Iterator<Item = &'a Quad> {
        std::iter::from_fn(move || self.next_stretch()).flatten()
    }
}

/// All the quads of a snapshot.
#[derive(Clone, Debug, Default)]
pub(crate) struct Index {
    /// The base, if it is a checkpoint's. `base` is then empty, and only a new checkpoint empties the overlay.
    stored: Option<Arc<[StoredOrder; 5]>>,
    base: Arc<Run>,
    /// Disjoint from the base.
    added: Arc<Run>,
    /// A subset of the base.
    removed: Arc<Run>,
    merge: Option<Arc<Merge>>,
}

/// An earlier overlay on its way into a new base.
#[derive(Debug)]
struct Merge {
    added: Arc<Run>,
    removed: Arc<Run>,
    base: OnceLock<Arc<Run>>,
}

impl Index {
    /// The quads that agree with the pattern on the order's leading bound columns.
    pub fn scan(&self, order: Order, pattern: &[Option<u32>; 4]) -> Scan<'_> {
        let [base, added, removed] =
            [&self.base, &self.added, &self.removed].map(|run| run.sorted(order).range(order, pattern));
        let stored = self.stored.as_ref().map(|orders| &orders[order as usize]);
        let later = stored.map(|stored| (&stored.quads, stored.range(order, pattern)));
        Scan { order, base, later, added, removed }
    }

    /// Lends every quad in order, a stretch at a time, and keeps nothing in memory that was not there.
    pub fn stream<E>(&self, order: Order, visit: impl FnMut(&[Quad]) -> Result<(), E>) -> Result<(), E> {
        /// An order that is not built is sorted this many quads at a time.
        const SLICE: usize = 1 << 22;
        self.stream_in_slices(order, SLICE, visit)
    }

    fn stream_in_slices<E>(
        &self,
        order: Order,
        size: usize,
        mut visit: impl FnMut(&[Quad]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut merge = |base: &[Quad], added: &[Quad], removed: &[Quad]| {
            let mut scan = Scan { order, base, later: None, added, removed };
            while let Some(stretch) = scan.next_stretch() {
                visit(stretch)?;
            }
            Ok(())
        };
        let column = order.columns()[0];
        let pages = self.stored.iter().flat_map(|orders| orders[order as usize].quads.pages.stream());
        let mut pages = pages.map(Vec::from).filter(|page| !page.is_empty()).peekable();
        for ids in self.slices(column, size) {
            let runs = [&self.base, &self.added, &self.removed].map(|run| run.slice(order, &ids));
            let [base, mut added, mut removed] = runs.each_ref().map(|quads| &quads[..]);
            while let Some(page) = pages.peek_mut().filter(|page| page[0][column] < ids.end) {
                let within = page.partition_point(|quad| quad[column] < ids.end);
                let last = order.key(&page[within - 1]);
                let [added_here, removed_here] = [&mut added, &mut removed].map(|edits| {
                    let here = edits.partition_point(|quad| order.key(quad) <= last);
                    edits.split_off(..here).unwrap_or_default()
                });
                merge(&page[..within], added_here, removed_here)?;
                page.drain(..within);
                pages.next_if(Vec::is_empty);
            }
            merge(base, added, removed)?;
        }
        Ok(())
    }

    /// Cuts the ids of a column into ranges that each have about `size` of the quads in memory, judged by a sample.
    fn slices(&self, column: usize, size: usize) -> Vec<Range<u32>> {
        const SAMPLE_OF_A_SLICE: usize = 1000;
        let step = size.div_ceil(SAMPLE_OF_A_SLICE);
        let sample = [&self.base, &self.added].into_iter().flat_map(|run| run.quads().iter().step_by(step));
        let ids = sample.map(|quad| quad[column]).filter(|&id| id != NO_TERM).sorted_unstable();
        let starts = [NO_TERM + 1].into_iter().chain(ids.step_by(size / step).skip(1));
        starts.chain([u32::MAX]).dedup().tuple_windows().map(|(start, end)| start..end).collect()
    }

    pub fn contains(&self, quad: &Quad) -> bool {
        let is_stored = |orders: &Arc<[StoredOrder; 5]>| {
            !orders[Order::Spog as usize].range(Order::Spog, &quad.map(Some)).is_empty()
        };
        if self.stored.as_ref().is_some_and(is_stored) || self.base.contains(quad) {
            !self.removed.contains(quad)
        } else {
            self.added.contains(quad)
        }
    }

    /// Every commit copies the overlay, and a merge copies the base: this size balances the two.
    fn overlay_limit(&self) -> usize {
        if self.stored.is_some() { usize::MAX } else { 12 * self.base.quads().len().isqrt() }
    }

    fn overlay_len(&self) -> usize {
        self.added.quads().len() + self.removed.quads().len()
    }

    /// The index after a change. Both lists are sorted; `added` holds only absent quads, `removed` only present ones.
    pub fn with(&self, added: Vec<Quad>, removed: Vec<Quad>) -> Self {
        let is_large = added.len() + removed.len() > self.overlay_limit();
        let next = self.on_merged_base().as_ref().unwrap_or(self).overlaid(added, removed);
        if is_large { Self { base: next.base.with(next.added, &next.removed), ..Self::default() } } else { next }
    }

    /// As `with`, but the base stays shared however large the change is.
    pub fn overlaid(&self, mut added: Vec<Quad>, mut removed: Vec<Quad>) -> Self {
        let restored = Run::new(added.extract_if(.., |quad| self.removed.contains(quad)).collect());
        let withdrawn = Run::new(removed.extract_if(.., |quad| self.added.contains(quad)).collect());
        let added = self.added.with(Arc::new(Run::new(added)), &withdrawn);
        let removed = self.removed.with(Arc::new(Run::new(removed)), &restored);
        Self { added, removed, ..self.clone() }
    }

    /// Every property that a quad has or lately had, sorted.
    pub fn properties(&self) -> Vec<u32> {
        let mut found = Vec::new();
        for run in [&self.base, &self.added] {
            let mut rest = &run.sorted(Order::Psog).quads[..];
            while let Some(&[_, property, ..]) = rest.first() {
                found.push(property);
                rest = &rest[rest.partition_point(|quad| quad[P] == property)..];
            }
        }
        if let Some(orders) = &self.stored {
            let (stored, mut at) = (&orders[Order::Psog as usize], 0);
            while at < stored.quads.len {
                let property = stored.quads.get(at)[P];
                found.push(property);
                at = stored.range(Order::Psog, &[None, Some(property), None, None]).end;
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Starts merging an overlay that has grown, on a thread of its own, so that no small commit waits for that.
    pub fn start_merge(&mut self) {
        if self.merge.is_none() && self.overlay_len() > self.overlay_limit() {
            let merge =
                Arc::new(Merge { added: self.added.clone(), removed: self.removed.clone(), base: OnceLock::new() });
            let (base, work) = (Arc::clone(&self.base), Arc::clone(&merge));
            let thread =
                thread::Builder::new().spawn(move || work.base.set(base.with(work.added.clone(), &work.removed)));
            // Without a thread, the next commit tries again.
            self.merge = thread.is_ok().then_some(merge);
        }
    }

    /// The same quads over the base of a finished merge, with an overlay of what has changed since it began.
    fn on_merged_base(&self) -> Option<Self> {
        let merge = self.merge.as_ref()?;
        let base = Arc::clone(merge.base.get()?);
        let only_in = |pairs: [(&Run, &Run); 2]| {
            let quads = pairs.map(|(run, other)| run.quads().iter().filter(|quad| !other.contains(quad)));
            Arc::new(Run::new(quads.into_iter().kmerge().copied().collect()))
        };
        let added = only_in([(&self.added, &merge.added), (&merge.removed, &self.removed)]);
        let removed = only_in([(&self.removed, &merge.removed), (&merge.added, &self.added)]);
        Some(Self { base, added, removed, ..Self::default() })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::prelude::*;

    use super::*;
    use crate::pages::{PageFile, PageWriter};

    #[test]
    fn every_order_agrees_with_a_set_across_merges() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let (mut index, mut set, mut merges) = (Index::default(), BTreeSet::<Quad>::new(), 0);
        for step in 0..300 {
            let mut quad = || [1..20, 1..4, 1..9, 0..2].map(|ids| random.random_range(ids));
            let flipped: BTreeSet<Quad> = (0..if step % 100 == 0 { 600 } else { 25 }).map(|_| quad()).collect();
            let pattern = quad().map(|id| Some(id).filter(|_| step % 2 == 0));
            let (removed, added) = flipped.iter().partition(|quad| set.contains(*quad));
            set = &set ^ &flipped;

            // A merge starts at any time, but is let finish only now and then, so that commits pile up on it.
            let under_way = index.merge.take();
            if let Some(merge) = under_way.as_ref().filter(|_| step % 5 == 0) {
                merge.base.wait();
                index = Index { merge: under_way, ..index }.with(added, removed);
                merges += 1;
            } else {
                let base = Arc::clone(&index.base);
                index = index.with(added, removed);
                index.merge = under_way.filter(|_| Arc::ptr_eq(&base, &index.base));
            }
            index.start_merge();

            let order = Order::ALL[step / 2 % 5];
            let fixed = &order.columns()[..step % 3];
            let pattern = [S, P, O, G].map(|column| pattern[column].filter(|_| fixed.contains(&column)));
            let matches = |quad: &&Quad| {
                (order != Order::Gspo || quad[G] != NO_TERM)
                    && (0..4).all(|at| pattern[at].is_none_or(|id| id == quad[at]))
            };
            let wanted = set.iter().filter(matches).copied().sorted_by_key(|quad| order.key(quad)).collect_vec();
            assert_eq!(index.scan(order, &pattern).into_vec(), wanted, "step {step}");
        }
        assert!(merges > 5, "{merges}");
    }

    #[test]
    fn slices_of_any_size_stream_what_a_scan_gives() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(2);
        let mut draw = |count| -> BTreeSet<Quad> {
            (0..count).map(|_| [1..60, 1..6, 1..30, 0..3].map(|ids| random.random_range(ids))).collect()
        };
        let (first, flipped) = (draw(900), draw(2500));
        let in_memory = Index::default().with(first.iter().copied().collect(), Vec::new());
        let mut file = tempfile::tempfile().unwrap();
        let mut writer = PageWriter::new(&mut file, 0);
        let orders = in_memory.write(&mut writer).unwrap();
        writer.finish(&orders).unwrap();
        let (pages, orders) = PageFile::open(file, 0, Box::new(|| unreachable!())).unwrap();

        let (removed, added): (Vec<Quad>, Vec<Quad>) = flipped.iter().partition(|quad| first.contains(*quad));
        for (base, order) in [in_memory, Index::stored(&pages, orders)].iter().cartesian_product(Order::ALL) {
            let index = base.with(added.clone(), removed.clone());
            let listed = (&first ^ &flipped).into_iter().filter(|quad| order != Order::Gspo || quad[G] != NO_TERM);
            let wanted = listed.sorted_by_key(|quad| order.key(quad)).collect_vec();
            for size in [40, 700, 1 << 22] {
                let mut streamed = Vec::new();
                let Ok(()) = index.stream_in_slices(order, size, |quads| {
                    streamed.extend_from_slice(quads);
                    Ok::<_, std::convert::Infallible>(())
                });
                assert!(streamed == wanted, "{order:?} in slices of {size}");
            }
            assert!(index.scan(order, &[None; 4]).into_vec() == wanted);
        }
    }
}
