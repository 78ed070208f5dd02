//! The output of frozen layers, and the memory of recent outputs through which models share one pass.

use std::collections::VecDeque;
use std::sync::Arc;

use candle_core::{Device, Tensor};
use rustc_hash::FxHashMap;

use crate::Result;

/// Values remembered at most: 128 MB, about 2,500 sentences at a width of 768.
const REMEMBERED: usize = 64 << 20;

/// One sequence's hidden states, a row per token. Clones share the rows.
///
/// They are kept as bfloat16, which halves a training run's memory and errs less than the int8 layers do.
#[derive(Clone, Debug)]
pub struct States {
    values: Arc<[u16]>,
    width: usize,
}

impl States {
    pub(super) fn new(values: &[f32], width: usize) -> Self {
        Self { values: values.iter().map(|value| (value.to_bits().wrapping_add(0x8000) >> 16) as u16).collect(), width }
    }

    /// The number of tokens, framing tokens included.
    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    /// The values of these rows, one row after the other.
    pub fn values(&self, rows: std::ops::Range<usize>) -> impl Iterator<Item = f32> + '_ {
        let values = &self.values[rows.start * self.width..rows.end * self.width];
        values.iter().map(|&value| f32::from_bits(u32::from(value) << 16))
    }

    /// Sequences laid end to end as one `[tokens, width]` tensor, and their lengths.
    pub fn stack<'a>(sequences: impl IntoIterator<Item = &'a Self>) -> Result<(Tensor, Vec<usize>)> {
        let sequences: Vec<_> = sequences.into_iter().collect();
        let lengths: Vec<usize> = sequences.iter().map(|states| states.rows()).collect();
        let shape = (lengths.iter().sum::<usize>(), sequences.first().map_or(0, |states| states.width));
        let mut values = Vec::with_capacity(shape.0 * shape.1);
        for states in sequences {
            values.extend(states.values(0..states.rows()));
        }
        Ok((Tensor::from_vec(values, shape, &Device::Cpu)?, lengths))
    }
}

/// The states of recent sequences, by layer. The oldest are forgotten first.
#[derive(Default)]
pub(super) struct Recent {
    states: FxHashMap<(usize, Arc<[u32]>), States>,
    order: VecDeque<(usize, Arc<[u32]>)>,
    size: usize,
}

impl Recent {
    pub fn get(&self, layers: usize, ids: &[u32]) -> Option<States> {
        self.states.get(&(layers, ids.into())).cloned()
    }

    pub fn insert(&mut self, layers: usize, ids: &[u32], states: &States) {
        let key = (layers, Arc::from(ids));
        if self.states.insert(key.clone(), states.clone()).is_none() {
            self.order.push_back(key);
            self.size += states.values.len();
        }
        while self.size > REMEMBERED
            && let Some(oldest) = self.order.pop_front()
        {
            self.size -= self.states.remove(&oldest).map_or(0, |states| states.values.len());
        }
    }
}
