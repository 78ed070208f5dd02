//! Clustered search for the largest dot products among unit vectors.
//!
//! Cells are probed in the order of their centroids' scores until the next can hardly hold a better job. A cell's
//! members are stored side by side as a byte for each value of their offset from the centroid. Offsets are small, so
//! their bytes rank as well as the full vectors would, and these need not be kept. Reading memory is what
//! takes the time, so a member's bytes are read only if its [sketch](super::sketch) leaves it a chance.

use rayon::prelude::*;

use super::clusters::nearest_centroids;
use super::sketch::Sketches;
use super::{Clusters, spread};
use crate::kernels;

/// The recall of the ten nearest that the probing is set to reach on the index's own vectors.
const RECALL: f32 = 0.997;
const TRIAL_QUERIES: usize = 200;

/// Rows of bytes, each with the factor that turns it back into values.
#[derive(Default)]
struct Bytes {
    values: Vec<i8>,
    scales: Vec<f32>,
}

impl Bytes {
    fn push(&mut self, row: &[f32]) {
        let scale = largest(row) / f32::from(i8::MAX);
        self.values.extend(row.iter().map(|value| (value / scale).round() as i8));
        self.scales.push(scale);
    }

    #[inline(always)]
    fn dot(&self, row: usize, query: &[i16]) -> f32 {
        let values = &self.values[row * query.len()..][..query.len()];
        let products = values.iter().zip(query).map(|(&a, &b)| i32::from(a).wrapping_mul(i32::from(b)));
        products.fold(0_i32, i32::wrapping_add) as f32 * self.scales[row]
    }
}

fn largest(row: &[f32]) -> f32 {
    row.iter().fold(1e-12, |largest, value| value.abs().max(largest))
}

struct Cell {
    members: std::ops::Range<usize>,
    /// The length of its longest offset.
    radius: f32,
}

pub struct Index {
    width: usize,
    cells: Vec<Cell>,
    centroids: Vec<f32>,
    rough_centroids: Bytes,
    offsets: Bytes,
    sketches: Sketches,
    /// For each row of `offsets`, the position of its vector.
    positions: Vec<u32>,
    /// A cell is probed if its centroid's score plus this share of its radius beats the last job found. At 1 no cell is
    /// missed; in many dimensions far less is enough.
    pub reach: f32,
}

impl Index {
    /// Indexes vectors that lie end to end. They need not be those that the clusters were fitted on.
    pub fn new(clusters: &Clusters, vectors: &[f32]) -> Self {
        let width = clusters.width;
        let mut members = vec![Vec::new(); clusters.cells.len() / width];
        nearest_centroids(&clusters.cells, vectors, width)
            .into_iter()
            .enumerate()
            .for_each(|(at, cell)| members[cell].push(at));
        let mut index = Self {
            width,
            cells: Vec::new(),
            centroids: Vec::new(),
            rough_centroids: Bytes::default(),
            offsets: Bytes::default(),
            sketches: Sketches::new(width),
            positions: Vec::new(),
            reach: 1.0,
        };
        let vector = |at: usize| &vectors[at * width..][..width];
        for members in members.iter().filter(|members| !members.is_empty()) {
            let mut centroid = vec![0.0; width];
            members.iter().for_each(|&at| kernels::add_scaled(&mut centroid, vector(at), 1.0 / members.len() as f32));
            let (first, mut radius) = (index.positions.len(), 0.0_f32);
            for &at in members {
                let mut offset = vector(at).to_vec();
                kernels::add_scaled(&mut offset, &centroid, -1.0);
                radius = radius.max(kernels::dot(&offset, &offset).sqrt());
                index.offsets.push(&offset);
                index.sketches.push(&offset);
                index.positions.push(at as u32);
            }
            index.cells.push(Cell { members: first..index.positions.len(), radius });
            index.rough_centroids.push(&centroid);
            index.centroids.extend(centroid);
        }
        index.set_reach(&spread(0..vectors.len() / width, TRIAL_QUERIES).into_iter().map(vector).collect::<Vec<_>>());
        index
    }

    /// Takes the least reach that finds nearly all that the full one does. A trial query is itself indexed, so its
    /// best hit is not counted.
    fn set_reach(&mut self, queries: &[&[f32]]) {
        let scores = |index: &Self| queries.par_iter().map(|query| index.search(query, 11)).collect::<Vec<_>>();
        let truth = scores(self);
        let wanted = RECALL * truth.iter().map(|hits| hits.len() - 1).sum::<usize>() as f32;
        for step in 2..40 {
            self.reach = step as f32 / 40.0;
            type Hits = Vec<(usize, f32)>;
            let found =
                |(truth, hits): (&Hits, Hits)| hits[1..].iter().filter(|hit| hit.1 >= truth[truth.len() - 1].1).count();
            if truth.iter().zip(scores(self)).map(found).sum::<usize>() as f32 >= wanted {
                return;
            }
        }
        self.reach = 1.0;
    }

    /// The positions and dot products of the `count` vectors nearest to a query of length 1, the nearest first.
    pub fn search(&self, query: &[f32], count: usize) -> Vec<(usize, f32)> {
        if count == 0 {
            return Vec::new();
        }
        kernels::vectorised(
            #[inline(always)]
            || self.probe(query, count),
        )
    }

    #[inline(always)]
    fn probe(&self, query: &[f32], count: usize) -> Vec<(usize, f32)> {
        // Twelve bits, so that no sum over 4,096 values overflows.
        let unit = largest(query) / 2047.0;
        let rough: Vec<i16> = query.iter().map(|value| (value / unit).round_ties_even() as i16).collect();
        let (mut rough_bases, mut order) = (Vec::with_capacity(self.cells.len()), Vec::with_capacity(self.cells.len()));
        for (at, cell) in self.cells.iter().enumerate() {
            rough_bases.push(self.rough_centroids.dot(at, &rough) * unit);
            // Positive floats are ordered as their bits are, and integers sort several times faster.
            let hope = rough_bases[at] + self.reach * cell.radius;
            order.push(u64::from((hope + 2.0).to_bits()) << 32 | at as u64);
        }
        order.sort_unstable();
        let mut best: Vec<(usize, f32)> = Vec::with_capacity(count + 1);
        let (mut bar, sketched, mut buffer) = (f32::MIN, self.sketches.probe(query), Vec::new());
        for cell in order.into_iter().rev().map(|key| key as u32 as usize) {
            let (Cell { members, radius }, rough_base) = (&self.cells[cell], rough_bases[cell]);
            if rough_base + self.reach * radius <= bar {
                break;
            }
            let bounds = self.sketches.bounds(members.clone(), &sketched, &mut buffer);
            // Most cells have no member with a chance, and counting them vectorises.
            if bounds.iter().filter(|&&bound| bound > bar - rough_base).count() == 0 {
                continue;
            }
            let base = kernels::dot(&self.centroids[cell * self.width..][..self.width], query);
            for (row, bound) in members.clone().zip(bounds) {
                if base + bound <= bar {
                    continue;
                }
                let score = base + self.offsets.dot(row, &rough) * unit;
                if score > bar {
                    best.insert(best.partition_point(|held| held.1 >= score), (self.positions[row] as usize, score));
                    best.truncate(count);
                    bar = best.get(count - 1).map_or(f32::MIN, |last| last.1);
                }
            }
        }
        best
    }
}
