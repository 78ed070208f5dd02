//! Embedding tables whose updates touch only the rows that a batch used.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use candle_core::Tensor;

use super::{Init, Params, Values, fused};
use crate::Result;
use crate::kernels::add_scaled;

/// The gradient of a table, by row, since the optimiser last took it.
pub(crate) type RowGradients = Arc<Mutex<BTreeMap<u32, Vec<f32>>>>;

/// A list of bags, each of weighted row numbers: the rows of a sparse matrix.
#[derive(Clone, Debug, Default)]
pub struct Bags {
    entries: Vec<(u32, f32)>,
    ends: Vec<usize>,
}

impl Bags {
    /// Bags of one row each.
    pub fn single(rows: impl IntoIterator<Item = usize>) -> Self {
        Self::means(rows.into_iter().map(|row| row..row + 1))
    }

    /// Bags that each average a range of rows.
    pub fn means(ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut bags = Self::default();
        for rows in ranges {
            let weight = (rows.len() as f32).recip();
            bags.push(rows.map(|row| (row as u32, weight)));
        }
        bags
    }

    /// Adds a bag. An empty one sums to zero.
    pub fn push(&mut self, bag: impl IntoIterator<Item = (u32, f32)>) {
        self.entries.extend(bag);
        self.ends.push(self.entries.len());
    }

    /// Several lists as one.
    pub fn concat<'a>(lists: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        for list in lists {
            all.ends.extend(list.ends.iter().map(|end| end + all.entries.len()));
            all.entries.extend(&list.entries);
        }
        all
    }

    /// The number of bags.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is no bag.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Each bag's rows and weights.
    pub fn iter(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        std::iter::once(&0).chain(&self.ends).zip(&self.ends).map(|(&start, &end)| &self.entries[start..end])
    }

    pub(super) fn sums(&self, table: &[f32], width: usize) -> Vec<f32> {
        let mut sums = vec![0.0; self.len() * width];
        for (bag, sum) in self.iter().zip(sums.chunks_mut(width)) {
            for &(row, weight) in bag {
                add_scaled(sum, &table[row as usize * width..][..width], weight);
            }
        }
        sums
    }
}

/// A trainable table. It also serves as a linear layer over sparse features, such as character n-grams.
pub struct Embedding {
    table: Tensor,
    gradients: RowGradients,
}

impl Embedding {
    /// The table `name`, of `rows` vectors of `width`.
    pub fn new(params: &Params, name: &str, rows: usize, width: usize, init: Init) -> Result<Self> {
        let gradients = RowGradients::default();
        Ok(Self { table: params.register(name, &[rows, width], init, Some(gradients.clone()))?, gradients })
    }

    /// One row for each bag: the weighted sum of the vectors that it lists.
    pub fn forward(&self, bags: Bags) -> Result<Tensor> {
        let width = self.table.dim(1)?;
        let output = bags.sums(&Values::of(&self.table)?, width);
        let gradients = self.gradients.clone();
        fused([&self.table], output, (bags.len(), width), move |pass| {
            let mut rows = gradients.lock().unwrap_or_else(PoisonError::into_inner);
            for (bag, gradient) in bags.iter().zip(pass.gradient.chunks(width)) {
                for &(row, weight) in bag {
                    add_scaled(rows.entry(row).or_insert_with(|| vec![0.0; width]), gradient, weight);
                }
            }
            [Vec::new()]
        })
    }
}
