//! Frozen layers, in int8.

use rayon::prelude::*;
use rten_simd::SimdUnaryOp;
use rten_vecmath::Gelu;

use super::checkpoint::Checkpoint;
use super::layer::{Layer, Module, Operations};
use crate::Result;
use crate::dense::Dense;
use crate::kernels::{self, Attention};

/// Values handled by one task of an elementwise step.
const CHUNK: usize = 1 << 15;

pub(super) type FrozenLayer = Layer<Dense, Module>;

pub(super) fn read_layer(checkpoint: &Checkpoint, index: usize) -> Result<FrozenLayer> {
    Layer::read(checkpoint, index, |Module { weight, bias, .. }| Ok(Dense::new(&weight, bias)), Ok)
}

pub(super) struct Int8 {
    pub attention: Attention,
    pub epsilon: f32,
}

impl Operations for Int8 {
    type Rows = Vec<f32>;
    type Linear = Dense;
    type Norm = Module;

    fn linear(&mut self, weights: &Dense, input: &Vec<f32>) -> Result<Vec<f32>> {
        Ok(weights.apply(input))
    }

    fn attend(&mut self, qkv: &Vec<f32>) -> Result<Vec<f32>> {
        Ok(self.attention.forward(qkv, false).0)
    }

    fn gelu(&mut self, mut input: Vec<f32>) -> Result<Vec<f32>> {
        input.par_chunks_mut(CHUNK).for_each(|chunk| Gelu {}.map_mut(chunk));
        Ok(input)
    }

    fn add_and_norm(&mut self, norm: &Module, mut update: Vec<f32>, residual: &Vec<f32>) -> Result<Vec<f32>> {
        kernels::add_scaled(&mut update, residual, 1.0);
        kernels::layer_norm(&mut update, &norm.weight, &norm.bias, self.epsilon);
        Ok(update)
    }
}
