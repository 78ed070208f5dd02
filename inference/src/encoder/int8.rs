//! Frozen layers on rten's integer kernels. Weights have a scale per output and activations a scale per token, so a
//! text's states do not depend on what shares its batch.

use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix, QuantParams};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{ExtendInit, Gelu, MinMax, Quantize};

use super::checkpoint::Checkpoint;
use super::layer::{Layer, Module, Operations};
use crate::Result;
use crate::kernels::{self, Attention, matrix, vectorised};

type Gemm = GemmExecutor<u8, i8, i32>;

/// Without VNNI, x86 kernels saturate on larger weights. One bound everywhere keeps machines in agreement.
const WEIGHT_BOUND: f32 = 63.0;

/// Values handled by one task of an elementwise step.
const CHUNK: usize = 1 << 15;

pub(super) type FrozenLayer = Layer<Quantised, Module>;

pub(super) fn read_layer(checkpoint: &Checkpoint, index: usize) -> Result<FrozenLayer> {
    Layer::read(checkpoint, index, |module| Ok(Quantised::new(module)), Ok)
}

pub(super) struct Quantised {
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Quantised {
    fn new(Module { weight, bias, .. }: Module) -> Self {
        let inputs = weight.len() / bias.len();
        let mut shifted = Vec::with_capacity(weight.len());
        let quantise = |row: &[f32]| {
            let (min, max) = MinMax::new(row).dispatch();
            let scale = (max.max(-min) / WEIGHT_BOUND).max(f32::MIN_POSITIVE);
            shifted.extend_init(|out| Quantize::new(row, &mut out[..inputs], scale.recip(), 128_u8).dispatch());
            scale
        };
        let scales = weight.chunks(inputs).map(quantise).collect();
        let signed: Vec<i8> = shifted.into_iter().map(|value| (value ^ 128).cast_signed()).collect();
        Self { weights: Gemm::new().prepack_b(matrix(&signed, inputs).transposed()), scales, bias }
    }

    fn apply(&self, input: &[f32]) -> Vec<f32> {
        let (inputs, outputs) = (self.weights.rows(), self.bias.len());
        let mut quantised = Vec::with_capacity(input.len());
        let quantise = |row: &[f32]| {
            let (min, max) = MinMax::new(row).dispatch();
            let (min, max) = (min.min(0.0), max.max(0.0));
            let scale = ((max - min) / 255.0).max(f32::MIN_POSITIVE);
            let zero = (-min / scale).round() as u8;
            quantised.extend_init(|out| Quantize::new(row, &mut out[..inputs], scale.recip(), zero).dispatch());
            (scale, zero)
        };
        let (row_scales, zeros): (Vec<f32>, Vec<u8>) = input.chunks(inputs).map(quantise).unzip();

        let (gemm, size) = (Gemm::new(), zeros.len() * outputs);
        let a = gemm.prepack_a_quantized(matrix(&quantised, inputs), QuantParams { zero_point: &zeros });
        let a = a.expect("each row has a zero point");
        let mut sums = Vec::with_capacity(size);
        sums.extend_init(|out| {
            let (a, b) = (GemmInputA::Packed(&a), GemmInputB::Packed(&self.weights));
            gemm.gemm_uninit(&mut out[..size], a, b, GemmUninitOptions::default()).expect("the shapes agree")
        });

        let mut out = Vec::with_capacity(size);
        vectorised(
            #[inline(always)]
            || {
                for (sums, row_scale) in sums.chunks(outputs).zip(row_scales) {
                    let columns = sums.iter().zip(&self.scales).zip(&self.bias);
                    out.extend(columns.map(|((&sum, scale), bias)| sum as f32 * (scale * row_scale) + bias));
                }
            },
        );
        out
    }
}

pub(super) struct Int8 {
    pub attention: Attention,
    pub epsilon: f32,
}

impl Operations for Int8 {
    type Rows = Vec<f32>;
    type Linear = Quantised;
    type Norm = Module;

    fn linear(&mut self, weights: &Quantised, input: &Vec<f32>) -> Result<Vec<f32>> {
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
