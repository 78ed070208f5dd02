//! Quads in sorted arrays: a large base, and a small overlay of what was added and removed since.

use std::sync::{Arc, OnceLock};
use std::thread;

use itertools::Itertools;

use crate::dictionary::NO_TERM;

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
            Order::Psog => Sorted::by_column(self.quads(), P),
            Order::Ospg => Sorted::by_column(self.quads(), O),
            Order::Posg => Sorted::by_column(&self.sorted(Order::Ospg).quads, P),
            Order::Gspo => {
                let named: Vec<Quad> = self.quads().iter().filter(|quad| quad[G] != NO_TERM).copied().collect();
                Sorted::by_column(&named, G)
            }
        })
    }

    fn quads(&self) -> &[Quad] {
        &self.sorted(Order::Spog).quads
    }

    fn contains(&self, quad: &Quad) -> bool {
        !self.sorted(Order::Spog).range(Order::Spog, &quad.map(Some)).is_empty()
    }

    /// This set with absent quads added and present ones removed. The orders that were built stay built.
    fn with(self: &Arc<Self>, added: Arc<Self>, removed: &Self) -> Arc<Self> {
        if self.quads().is_empty() {
            return added;
        }
        if added.quads().is_empty() && removed.quads().is_empty() {
            return Arc::clone(self);
        }
        let mut run = Self::default();
        for order in Order::ALL {
            if let Some(base) = self.0[order as usize].get() {
                let (added, removed) = (&added.sorted(order).quads, &removed.sorted(order).quads);
                let merged = Scan { order, base: &base.quads, added, removed }.into_vec();
                run.0[order as usize] = Sorted::new(merged, order).into();
            }
        }
        Arc::new(run)
    }
}

/// The quads of `base` and `added` without those of `removed`, in order.
#[derive(Clone)]
pub(crate) struct Scan<'a> {
    order: Order,
    base: &'a [Quad],
    added: &'a [Quad],
    removed: &'a [Quad],
}

impl<'a> Scan<'a> {
    /// The next stretch of quads that lie together in memory.
    pub fn next_stretch(&mut self) -> Option<&'a [Quad]> {
        let order = self.order;
        loop {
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
        self.base.len() + self.added.len() - self.removed.len()
    }

    pub fn into_vec(mut self) -> Vec<Quad> {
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
        Scan { order, base, added, removed }
    }

    pub fn contains(&self, quad: &Quad) -> bool {
        if self.base.contains(quad) { !self.removed.contains(quad) } else { self.added.contains(quad) }
    }

    /// Every commit copies the overlay, and a merge copies the base: this size balances the two.
    fn overlay_limit(&self) -> usize {
        12 * self.base.quads().len().isqrt()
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
        Some(Self { base, added, removed, merge: None })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::prelude::*;

    use super::*;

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
}
