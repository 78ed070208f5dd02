//! How each stretch of text was labelled in the training rows.
//!
//! A training row sees the counts of the other rows only. With its own, every entity would be a known one, and the
//! network would learn to find nothing else.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::document::{Break, Document, Gold, Key, extend};

/// The most tokens of a stretch that is remembered although it was never an entity.
const SHORT: usize = 8;

/// What is known of a stretch, in coarse steps from 0 to 3.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Seen {
    /// Its commonest type, if it was ever an entity.
    pub kind: Option<usize>,
    /// How often it was an entity.
    pub labelled: u8,
    /// How often it stood clear of any entity: for an entity as a share, and otherwise as a count.
    pub plain: u8,
    /// Likewise, how often it overlapped another entity.
    pub covered: u8,
}

impl Seen {
    /// Whether it is an entity often enough for a dictionary to list it.
    pub fn is_reliable(&self) -> bool {
        self.kind.is_some() && self.plain < 3
    }
}

/// A stretch of tokens, as the source of [`Seen`] is asked about it.
pub(super) struct Stretch {
    pub tokens: Range<usize>,
    pub key: Key,
    /// Whether it is remembered even if it was never an entity.
    pub short: bool,
}

/// The stretches of at most `longest` of these tokens, in the order of [`band`](crate::nn::band).
pub(super) fn stretches(document: &Document, tokens: Range<usize>, longest: usize) -> impl Iterator<Item = Stretch> {
    tokens.clone().flat_map(move |start| {
        (start..tokens.end.min(start + longest)).scan((0, true), move |(key, short), last| {
            *key = extend(*key, document.keys[last]);
            *short &= last - start < SHORT && document.breaks[last] == Break::None;
            Some(Stretch { tokens: start..last + 1, key: *key, short: *short })
        })
    })
}

#[derive(Default)]
struct Count {
    kinds: Vec<(usize, u32)>,
    plain: u32,
    covered: u32,
}

impl Count {
    fn of(&self, kind: usize) -> u32 {
        self.kinds.iter().find(|counted| counted.0 == kind).map_or(0, |counted| counted.1)
    }

    fn seen(&self, own: &Self, short: bool) -> Seen {
        let kinds = || self.kinds.iter().map(|&(kind, count)| (count - own.of(kind), kind));
        let labelled: u32 = kinds().map(|(count, _)| count).sum();
        let (plain, covered) = (self.plain - own.plain, self.covered - own.covered);
        let step = |count: u32| [1, 2, 4].iter().filter(|&&bound| count >= bound).count() as u8;
        let share =
            |count: u32| [1, 4, 7].iter().filter(|&&tenths| 10 * count > tenths * (count + labelled)).count() as u8;
        match kinds().max() {
            Some((1.., kind)) => {
                Seen { kind: Some(kind), labelled: step(labelled), plain: share(plain), covered: share(covered) }
            }
            _ if short => Seen { plain: step(plain), covered: step(covered), ..Seen::default() },
            _ => Seen::default(),
        }
    }
}

/// The exact counts, which exist only while training.
pub(super) struct Counts {
    entities: FxHashSet<Key>,
    longest: usize,
    all: FxHashMap<Key, Count>,
}

impl Counts {
    pub fn new(rows: &[(&Document, &Gold)], longest: usize) -> Self {
        let entities = rows.iter().flat_map(|(document, gold)| gold.spans.iter().map(|s| document.key(s.start..s.end)));
        let mut counts = Self { entities: entities.collect(), longest, all: FxHashMap::default() };
        let mut all = FxHashMap::default();
        rows.iter().for_each(|(document, gold)| counts.add(&mut all, document, gold));
        counts.all = all;
        counts
    }

    /// What the other rows know, for one of the rows that were counted.
    pub fn without(&self, document: &Document, gold: &Gold) -> impl Fn(&Stretch) -> Seen + '_ {
        let mut own = FxHashMap::default();
        self.add(&mut own, document, gold);
        move |stretch| match (self.all.get(&stretch.key), own.get(&stretch.key)) {
            (Some(all), Some(own)) => all.seen(own, stretch.short),
            _ => Seen::default(),
        }
    }

    /// What all the rows know. The stretches that were never entities are left out unless `with_others`.
    pub fn summary(&self, with_others: bool) -> Mentions {
        let mut mentions = Mentions::default();
        for (&key, count) in &self.all {
            match count.seen(&Count::default(), true) {
                seen @ Seen { kind: Some(_), .. } => drop(mentions.entities.insert(key, seen)),
                seen if with_others => mentions.others.push(prefix(key) | u32::from(seen.plain << 2 | seen.covered)),
                _ => {}
            }
        }
        mentions.others.sort_unstable();
        mentions
    }

    fn add(&self, counts: &mut FxHashMap<Key, Count>, document: &Document, gold: &Gold) {
        let mut covered = vec![false; document.len()];
        gold.spans.iter().for_each(|span| covered[span.start..span.end].fill(true));
        let kinds: FxHashMap<_, _> = gold.spans.iter().map(|span| (span.start..span.end, span.kind)).collect();
        for Stretch { tokens, key, short } in stretches(document, 0..document.len(), self.longest) {
            if !short && !self.entities.contains(&key) {
                continue;
            }
            let count: &mut Count = counts.entry(key).or_default();
            match kinds.get(&tokens) {
                Some(&kind) => match count.kinds.iter_mut().find(|counted| counted.0 == kind) {
                    Some(counted) => counted.1 += 1,
                    None => count.kinds.push((kind, 1)),
                },
                None if covered[tokens].contains(&true) => count.covered += 1,
                None => count.plain += 1,
            }
        }
    }
}

/// What a trained model remembers. It holds hashes, not text.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Mentions {
    entities: FxHashMap<Key, Seen>,
    /// Sorted: 28 bits of the key, then two each for `plain` and `covered`.
    others: Vec<u32>,
}

impl Mentions {
    pub fn seen(&self, stretch: &Stretch) -> Seen {
        let other = || {
            let prefix = prefix(stretch.key);
            let bits = self.others.get(self.others.partition_point(|&other| other < prefix))? ^ prefix;
            (bits < 16).then(|| Seen { plain: (bits >> 2) as u8, covered: (bits & 3) as u8, ..Seen::default() })
        };
        self.entities.get(&stretch.key).copied().or_else(|| stretch.short.then(other)?).unwrap_or_default()
    }

    pub fn was_entity(&self, key: Key) -> bool {
        self.entities.contains_key(&key)
    }
}

fn prefix(key: Key) -> u32 {
    (key >> 32) as u32 & !15
}

/// Marks the leftmost-longest of these matches, which come by start and then shortest first.
pub(super) fn leftmost_longest<'a>(matches: impl IntoIterator<Item = &'a Range<usize>>) -> Vec<Range<usize>> {
    let mut chosen: Vec<Range<usize>> = Vec::new();
    for tokens in matches {
        match chosen.last_mut() {
            Some(last) if last.start == tokens.start => *last = tokens.clone(),
            Some(last) if last.end > tokens.start => {}
            _ => chosen.push(tokens.clone()),
        }
    }
    chosen
}
