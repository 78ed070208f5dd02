//! One bit for each value of a vector, which tells most vectors that they cannot be near a query.
//!
//! As in RaBitQ (Gao and Long, 2024), vectors are turned by a fixed rotation first. What the signs then lose is spread
//! evenly over the directions, so the error of an estimated dot product is about normal and its size is known.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::kernels::dot;

const WORD: usize = u64::BITS as usize;

/// The bits of each of a query's values.
const PLANES: usize = 3;

/// The step that loses least when a normal value takes eight levels (Max, 1960), in standard deviations.
const STEP: f32 = 0.586;

/// A bound lies this many standard errors above its estimate.
const MARGIN: f32 = 3.2;

/// The vectors whose signs lie side by side, and are compared in one instruction.
const LANES: usize = 8;

/// The signs of many vectors.
pub(super) struct Sketches {
    /// The random signs of each round of the rotation.
    flips: [Vec<f32>; 2],
    /// For each block of vectors, their first words, then their second, and so on.
    signs: Vec<[u64; LANES]>,
    /// For each block, what one agreeing sign of a vector is worth, and the margin of its estimate.
    terms: Vec<[[f32; LANES]; 2]>,
    count: usize,
}

/// A query of length 1, as the bit planes of its rotated values.
pub(super) struct Probe {
    planes: Vec<[u64; PLANES]>,
    /// What half a level is worth.
    unit: f32,
}

impl Sketches {
    pub fn new(width: usize) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut flips = || (0..width.next_multiple_of(WORD)).map(|_| if rng.random() { 1.0 } else { -1.0 }).collect();
        Self { flips: [flips(), flips()], signs: Vec::new(), terms: Vec::new(), count: 0 }
    }

    pub fn push(&mut self, vector: &[f32]) {
        let rotated = self.rotate(vector);
        let (words, lane) = (rotated.len() / WORD, self.count % LANES);
        if lane == 0 {
            self.signs.resize(self.signs.len() + words, [0; LANES]);
            self.terms.push(Default::default());
        }
        let block = self.count / LANES;
        for (signs, values) in self.signs[block * words..].iter_mut().zip(rotated.chunks(WORD)) {
            signs[lane] = bits(values.iter().map(|&value| value > 0.0));
        }
        let (square, size) = (dot(vector, vector), rotated.len() as f32);
        let worth = square / rotated.iter().map(|value| value.abs()).sum::<f32>().max(f32::MIN_POSITIVE);
        self.terms[block][0][lane] = worth;
        self.terms[block][1][lane] = MARGIN * (worth * worth - square / size).max(0.0).sqrt();
        self.count += 1;
    }

    #[inline(always)]
    pub fn probe(&self, query: &[f32]) -> Probe {
        let rotated = self.rotate(query);
        let (step, middle) = (STEP / (rotated.len() as f32).sqrt(), (1 << (PLANES - 1)) as f32);
        let level = |value: &f32| (value / step + middle).clamp(0.0, 2.0 * middle - 1.0) as u8;
        let levels: Vec<u8> = rotated.iter().map(level).collect();
        let planes = |levels: &[u8]| std::array::from_fn(|plane| bits(levels.iter().map(|at| at >> plane & 1 == 1)));
        Probe { planes: levels.chunks(WORD).map(planes).collect(), unit: step / 2.0 }
    }

    /// For each of these vectors, what its dot product with the query very rarely exceeds.
    #[inline(always)]
    pub fn bounds<'b>(
        &self,
        rows: std::ops::Range<usize>,
        probe: &Probe,
        buffer: &'b mut Vec<[f32; LANES]>,
    ) -> &'b [f32] {
        let words = probe.planes.len();
        let most = (((1 << PLANES) - 1) * words * WORD) as f32;
        buffer.clear();
        for block in rows.start / LANES..rows.end.div_ceil(LANES) {
            let mut differences = [0_u64; LANES];
            for (signs, planes) in self.signs[block * words..][..words].iter().zip(&probe.planes) {
                // Without this the compiler vectorises across words, which gathers.
                let signs = std::hint::black_box(signs);
                for (place, plane) in planes.iter().enumerate() {
                    for lane in 0..LANES {
                        differences[lane] += u64::from((signs[lane] ^ plane).count_ones()) << place;
                    }
                }
            }
            let ([worth, margin], mut bounds) = (&self.terms[block], [0.0; LANES]);
            for lane in 0..LANES {
                bounds[lane] = worth[lane] * probe.unit * (most - 2.0 * differences[lane] as i32 as f32) + margin[lane];
            }
            buffer.push(bounds);
        }
        &buffer.as_flattened()[rows.start % LANES..][..rows.len()]
    }

    /// Two rounds of random signs and Hadamard transforms of a word's length, with the words interleaved between them.
    #[inline(always)]
    fn rotate(&self, vector: &[f32]) -> Vec<f32> {
        let mut values = vector.to_vec();
        values.resize(self.flips[0].len(), 0.0);
        let words = values.len() / WORD;
        for flips in &self.flips {
            let dealt = (0..words).flat_map(|word| values.iter().skip(word).step_by(words));
            values = dealt.zip(flips).map(|(value, flip)| value * flip / (WORD as f32).sqrt()).collect();
            for half in (0..WORD.ilog2()).map(|stage| 1 << stage) {
                for pair in values.chunks_exact_mut(2 * half) {
                    let (left, right) = pair.split_at_mut(half);
                    left.iter_mut().zip(right).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
                }
            }
        }
        values
    }
}

#[inline(always)]
fn bits(set: impl Iterator<Item = bool>) -> u64 {
    set.fold(0, |word, bit| word << 1 | u64::from(bit))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::normalise;

    #[test]
    fn a_bound_is_close_and_rarely_exceeded() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        // Few values are set, as in hashed n-grams: the worst case for signs without a rotation.
        let mut draw = |_| {
            let value = |_| if rng.random_bool(0.1) { rng.random_range(-1.0..1.0) } else { 0.0 };
            let mut vector: Vec<f32> = (0..300).map(value).collect();
            normalise(&mut vector);
            vector
        };
        let (vectors, mut sketches): (Vec<_>, _) = ((0..200).map(&mut draw).collect(), Sketches::new(300));
        vectors.iter().for_each(|vector| sketches.push(vector));
        let (mut slack, mut buffer) = (Vec::new(), Vec::new());
        for query in &vectors[..50] {
            let bounds = sketches.bounds(3..197, &sketches.probe(query), &mut buffer);
            slack.extend(bounds.iter().zip(&vectors[3..]).map(|(bound, vector)| bound - dot(vector, query)));
        }
        assert!(slack.iter().filter(|&&slack| slack < 0.0).count() < slack.len() / 400);
        assert!(slack.iter().all(|slack| (-0.1..0.35).contains(slack)));
    }
}
