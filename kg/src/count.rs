//! The counting operator: filter, join, group and count over the indexes, a column at a time.

use oxrdf::{NamedNodeRef, TermRef};
use rustc_hash::FxHashMap;

use crate::dictionary::{NO_TERM, TermId};
use crate::index::{O, S};
use crate::view::View;

/// Stands for a term that the store does not hold, and so matches nothing.
const UNKNOWN: u32 = u32::MAX;

/// Walking a property's whole column beats one lookup a row until the column is this many times longer.
const MERGE_RATIO: usize = 16;
/// The same where the quads lie in a checkpoint's pages, which makes a lookup slower.
const PAGED_MERGE_RATIO: usize = 64;

/// One column of a [`Rows`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(pub(crate) usize);

impl Column {
    /// The subjects that the rows began with.
    pub const SUBJECT: Self = Self(0);
}

/// The rows that agree on the grouping columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// Their values in those columns; `None` where an optional join found nothing.
    pub key: Vec<Option<TermId>>,
    /// How many were counted.
    pub count: u64,
}

/// One place of a triple pattern that is joined to rows.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    Constant(u32),
    /// The row's value; a row without one matches nothing.
    Column(usize),
    /// Becomes a new column.
    New,
}

/// A table of terms from a view's default graph, narrowed and widened step by step and then counted.
///
/// ```
/// # use oxrdf::NamedNodeRef;
/// # use tailboard_kg::{Column, Rows, View};
/// # fn example(view: &View, [kind, book, author]: [NamedNodeRef<'_>; 3]) {
/// let mut books = Rows::with(view, kind, book);
/// let authors = books.join(Column::SUBJECT, author);
/// for group in books.count_by(&[authors]) {
///     println!("{:?} wrote {}", group.key[0].map(|id| view.term(id)), group.count);
/// }
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Rows<'a> {
    view: &'a View,
    pub(crate) columns: Vec<Vec<u32>>,
    len: usize,
}

impl<'a> Rows<'a> {
    /// One row for each subject that has this value of this property.
    pub fn with<'t>(view: &'a View, property: NamedNodeRef<'_>, value: impl Into<TermRef<'t>>) -> Self {
        let mut rows = Self::from_columns(view, Vec::new(), 1);
        rows.extend([Slot::New, rows.constant(property.into()), rows.constant(value.into())], false, usize::MAX);
        rows
    }

    /// One row for each distinct subject given.
    pub fn of(view: &'a View, subjects: impl IntoIterator<Item = TermId>) -> Self {
        let mut subjects: Vec<u32> = subjects.into_iter().map(|id| id.0).collect();
        subjects.sort_unstable();
        subjects.dedup();
        let len = subjects.len();
        Self::from_columns(view, vec![subjects], len)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A column's value in each row.
    pub fn values(&self, column: Column) -> impl Iterator<Item = Option<TermId>> + use<'_> {
        self.columns[column.0].iter().map(|&id| bound(id))
    }

    /// Keeps the rows whose term in `column` has this value of this property.
    pub fn having<'t>(&mut self, column: Column, property: NamedNodeRef<'_>, value: impl Into<TermRef<'t>>) {
        let slots = [Slot::Column(column.0), self.constant(property.into()), self.constant(value.into())];
        self.extend(slots, false, usize::MAX);
    }

    /// Adds a column with the property's values for the terms of `column`. A row is repeated for each value, and
    /// dropped if there is none.
    pub fn join(&mut self, column: Column, property: NamedNodeRef<'_>) -> Column {
        self.add([Slot::Column(column.0), self.constant(property.into()), Slot::New], false)
    }

    /// Like [`Self::join`], but a row without a value stays, with `None`.
    pub fn join_optional(&mut self, column: Column, property: NamedNodeRef<'_>) -> Column {
        self.add([Slot::Column(column.0), self.constant(property.into()), Slot::New], true)
    }

    /// Like [`Self::join`], against the arrow: adds the subjects whose property has the row's term as its value.
    pub fn join_inverse(&mut self, column: Column, property: NamedNodeRef<'_>) -> Column {
        self.add([Slot::New, self.constant(property.into()), Slot::Column(column.0)], false)
    }

    /// Keeps the rows that have a value in `column` which passes. `keep` is asked once for each distinct value.
    pub fn filter(&mut self, column: Column, mut keep: impl FnMut(TermId) -> bool) {
        let values = self.grouping(&[column.0]);
        let ids = &self.columns[column.0];
        let kept: Vec<bool> =
            values.firsts.iter().map(|&row| bound(ids[row as usize]).is_some_and(&mut keep)).collect();
        self.retain(|row| kept[values.of_row[row] as usize]);
    }

    /// The number of rows for each combination of values that occurs, in the order of first occurrence.
    pub fn count_by(&self, keys: &[Column]) -> Vec<Group> {
        self.groups(keys, None)
    }

    /// Like [`Self::count_by`], but counts the distinct values of `counted` in place of rows.
    pub fn count_distinct_by(&self, keys: &[Column], counted: Column) -> Vec<Group> {
        self.groups(keys, Some(counted.0))
    }

    fn groups(&self, keys: &[Column], distinct: Option<usize>) -> Vec<Group> {
        let keys: Vec<usize> = keys.iter().map(|column| column.0).collect();
        let grouping = self.grouping(&keys);
        let counts = grouping.count(distinct.map(|column| &self.columns[column][..]), distinct.is_some());
        let key = |row: u32| keys.iter().map(|&column| bound(self.columns[column][row as usize])).collect();
        grouping.firsts.iter().zip(counts).map(|(&row, count)| Group { key: key(row), count: count.into() }).collect()
    }

    fn constant(&self, term: TermRef<'_>) -> Slot {
        Slot::Constant(self.view.id(term).map_or(UNKNOWN, |id| id.0))
    }

    fn add(&mut self, slots: [Slot; 3], optional: bool) -> Column {
        self.extend(slots, optional, usize::MAX);
        Column(self.columns.len() - 1)
    }

    pub(crate) fn from_columns(view: &'a View, columns: Vec<Vec<u32>>, len: usize) -> Self {
        Self { view, columns, len }
    }

    /// Joins a triple pattern. Gives up, leaving the rows as they were, when there would be more than `max_rows`.
    pub(crate) fn extend(&mut self, slots: [Slot; 3], optional: bool, max_rows: usize) -> bool {
        let mut sources = Vec::with_capacity(self.len);
        let mut found: [Vec<u32>; 3] = Default::default();
        if let Some((subjects, pairs)) = self.mergeable(slots) {
            found[O].reserve(self.len);
            let mut start = 0;
            for (row, &subject) in (0..).zip(subjects) {
                while pairs.get(start).is_some_and(|pair| pair.0 < subject) {
                    start += 1;
                }
                let before = sources.len();
                for pair in pairs[start..].iter().take_while(|pair| pair.0 == subject) {
                    sources.push(row);
                    found[O].push(pair.1);
                }
                if optional && sources.len() == before {
                    sources.push(row);
                    found[O].push(NO_TERM);
                }
                if sources.len() > max_rows {
                    return false;
                }
            }
        } else {
            let new: Vec<usize> = (0..3).filter(|&place| matches!(slots[place], Slot::New)).collect();
            for row in 0..self.len {
                let pattern = slots.map(|slot| match slot {
                    Slot::Constant(id) => Some(id),
                    Slot::Column(column) => Some(self.columns[column][row]),
                    Slot::New => None,
                });
                let before = sources.len();
                for quad in self.view.matches(pattern) {
                    sources.push(row as u32);
                    new.iter().for_each(|&place| found[place].push(quad[place]));
                }
                if optional && sources.len() == before {
                    sources.push(row as u32);
                    new.iter().for_each(|&place| found[place].push(NO_TERM));
                }
                if sources.len() > max_rows {
                    return false;
                }
            }
        }
        self.take(&sources);
        let new = slots.into_iter().zip(found).filter(|(slot, _)| matches!(slot, Slot::New));
        self.columns.extend(new.map(|(_, values)| values));
        true
    }

    /// The rows' subjects and the pattern's subject-object pairs, when both are sorted and of like length.
    #[expect(clippy::type_complexity)]
    fn mergeable(&self, slots: [Slot; 3]) -> Option<(&[u32], Vec<(u32, u32)>)> {
        let (column, property, value) = match slots {
            [Slot::Column(column), Slot::Constant(property), Slot::New] => (column, property, None),
            [Slot::Column(column), Slot::Constant(property), Slot::Constant(value)] => (column, property, Some(value)),
            _ => return None,
        };
        let pattern = [None, Some(property), value];
        let (subjects, size) = (&self.columns[column], self.view.estimate(pattern));
        let ratio = if self.view.state.checkpoint == 0 { MERGE_RATIO } else { PAGED_MERGE_RATIO };
        (size <= ratio * self.len && subjects.is_sorted()).then(|| {
            let mut pairs = Vec::with_capacity(size);
            pairs.extend(self.view.matches(pattern).map(|quad| (quad[S], quad[O])));
            (&subjects[..], pairs)
        })
    }

    /// Replaces the rows by those at these positions.
    pub(crate) fn take(&mut self, rows: &[u32]) {
        if rows.len() != self.len || (0..).zip(rows).any(|(position, &row)| position != row) {
            for column in &mut self.columns {
                *column = rows.iter().map(|&row| column[row as usize]).collect();
            }
            self.len = rows.len();
        }
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(usize) -> bool) {
        let rows: Vec<u32> = (0..self.len as u32).filter(|&row| keep(row as usize)).collect();
        self.take(&rows);
    }

    pub(crate) fn grouping(&self, keys: &[usize]) -> Grouping {
        let mut keys = keys.iter().map(|&column| Grouping::of_column(&self.columns[column]));
        let Some(first) = keys.next() else {
            return Grouping { of_row: vec![0; self.len], firsts: vec![0; self.len.min(1)] };
        };
        if keys.len() == 0 {
            return first;
        }
        // Each row's key as one number, with a digit for each column.
        let mut numbers: Vec<u64> = first.of_row.iter().map(|&group| group.into()).collect();
        let mut bound = first.firsts.len() as u64;
        for key in keys {
            let base = key.firsts.len() as u64;
            if bound.checked_mul(base).is_none() {
                let packed = Grouping::of(numbers.iter().copied(), bound);
                numbers = packed.of_row.into_iter().map(u64::from).collect();
                bound = packed.firsts.len() as u64;
            }
            numbers.iter_mut().zip(key.of_row).for_each(|(number, digit)| *number = *number * base + u64::from(digit));
            bound *= base;
        }
        Grouping::of(numbers.into_iter(), bound)
    }
}

fn bound(id: u32) -> Option<TermId> {
    (id != NO_TERM).then_some(TermId(id))
}

/// Rows numbered by their group, in the order of first occurrence.
pub(crate) struct Grouping {
    pub of_row: Vec<u32>,
    /// The first row of each group.
    pub firsts: Vec<u32>,
}

impl Grouping {
    pub fn of_column(ids: &[u32]) -> Self {
        let bound = ids.iter().max().map_or(0, |&max| u64::from(max) + 1);
        Self::of(ids.iter().map(|&id| id.into()), bound)
    }

    /// Groups keys that are all below `bound`: by an array where that is small, else by a hash table.
    fn of(keys: impl ExactSizeIterator<Item = u64>, bound: u64) -> Self {
        const UNSEEN: u32 = u32::MAX;
        let mut firsts = Vec::new();
        let mut number = |group: &mut u32, row: usize| {
            if *group == UNSEEN {
                *group = firsts.len() as u32;
                firsts.push(row as u32);
            }
            *group
        };
        let of_row = if bound <= 16 * keys.len() as u64 {
            let mut groups = vec![UNSEEN; bound as usize];
            keys.enumerate().map(|(row, key)| number(&mut groups[key as usize], row)).collect()
        } else {
            let mut groups = FxHashMap::with_capacity_and_hasher(keys.len().min(1 << 16), Default::default());
            keys.enumerate().map(|(row, key)| number(groups.entry(key).or_insert(UNSEEN), row)).collect()
        };
        Self { of_row, firsts }
    }

    /// For each group, its rows; or, given a column, the values or distinct values that they have in it.
    pub fn count(&self, column: Option<&[u32]>, distinct: bool) -> Vec<u32> {
        let mut counts = vec![0; self.firsts.len()];
        let mut count = |row: usize| {
            counts[self.of_row[row] as usize] += u32::from(column.is_none_or(|ids| ids[row] != NO_TERM));
        };
        match column.filter(|_| distinct) {
            Some(ids) => {
                let pairs = self.of_row.iter().zip(ids).map(|(&group, &id)| u64::from(group) << 32 | u64::from(id));
                Self::of(pairs, u64::MAX).firsts.into_iter().for_each(|row| count(row as usize));
            }
            None => (0..self.of_row.len()).for_each(count),
        }
        counts
    }
}
