//! Dense layers whose weights no longer change, on rten's integer kernels. Weights have a scale per output and
//! activations a scale per row, so a row's result does not depend on what shares its batch.

use std::sync::LazyLock;

use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_vecmath::MinMax;

use crate::kernels::{Packed, matrix, vectorised};

type Gemm = GemmExecutor<u8, i8, i32>;

/// Without VNNI, x86 kernels saturate on larger weights. One bound everywhere keeps machines in agreement.
const WEIGHT_BOUND: f32 = 63.0;

/// More rows are split between threads, so that quantising them is parallel too.
const BLOCK_ROWS: usize = 320;

/// Shows what quantising costs.
static IN_F32: LazyLock<bool> = LazyLock::new(|| std::env::var("TAILBOARD_PRECISION").is_ok_and(|set| set == "f32"));

/// A dense layer, packed once.
pub(crate) struct Dense {
    inputs: usize,
    weights: Weights,
    bias: Vec<f32>,
}

enum Weights {
    /// With each output's scale.
    Int8(PackedBMatrix<i8>, Vec<f32>),
    F32(Packed),
}

impl Dense {
    /// `weight` has a row for each output.
    pub fn new(weight: &[f32], bias: Vec<f32>) -> Self {
        let inputs = weight.len() / bias.len();
        if *IN_F32 {
            return Self { inputs, weights: Weights::F32(Packed::new(matrix(weight, inputs).transposed())), bias };
        }
        let mut signed = vec![0; weight.len()];
        let of_row = |(row, signed): (&[f32], &mut [i8])| {
            let (min, max) = MinMax::new(row).dispatch();
            let scale = (max.max(-min) / WEIGHT_BOUND).max(f32::MIN_POSITIVE);
            quantise(row, scale, 128, signed, |byte| (byte ^ 128).cast_signed());
            scale
        };
        let scales = weight.chunks(inputs).zip(signed.chunks_mut(inputs)).map(of_row).collect();
        let packed = Gemm::new().prepack_b(matrix(&signed, inputs).transposed());
        Self { inputs, weights: Weights::Int8(packed, scales), bias }
    }

    /// Maps rows that lie end to end.
    pub fn apply(&self, input: &[f32]) -> Vec<f32> {
        let (inputs, outputs) = (self.inputs, self.bias.len());
        let rows = input.len() / inputs;
        let (weights, scales) = match &self.weights {
            Weights::Int8(weights, scales) => (weights, scales),
            Weights::F32(weights) => {
                let mut out = self.bias.repeat(rows);
                weights.add_product(input, &mut out);
                return out;
            }
        };

        let block = rows.div_ceil(rows.div_ceil(BLOCK_ROWS).max(1)).max(1);
        let mut out = vec![0_i32; rows * outputs];
        out.par_chunks_mut(block * outputs).zip(input.par_chunks(block * inputs)).for_each(|(out, input)| {
            let row_scales = multiply(input, weights, out);
            vectorised(
                #[inline(always)]
                || {
                    for (sums, row_scale) in out.chunks_mut(outputs).zip(row_scales) {
                        for ((sum, scale), bias) in sums.iter_mut().zip(scales).zip(&self.bias) {
                            *sum = (*sum as f32 * (scale * row_scale) + bias).to_bits().cast_signed();
                        }
                    }
                },
            );
        });
        // The sums' buffer now holds the results' bits, and is reused as it stands.
        out.into_iter().map(|bits| f32::from_bits(bits.cast_unsigned())).collect()
    }
}

/// Quantises each row of `input`, multiplies by the weights into `sums`, and returns the rows' scales.
fn multiply(input: &[f32], weights: &PackedBMatrix<i8>, sums: &mut [i32]) -> Vec<f32> {
    let (inputs, mut quantised) = (weights.rows(), vec![0; input.len()]);
    let of_row = |(row, bytes): (&[f32], &mut [u8])| {
        let (min, max) = MinMax::new(row).dispatch();
        let (min, max) = (min.min(0.0), max.max(0.0));
        let scale = ((max - min) / 255.0).max(f32::MIN_POSITIVE);
        let zero = (-min / scale).round() as u8;
        quantise(row, scale, zero, bytes, |byte| byte);
        (scale, zero)
    };
    let (scales, zeros): (Vec<f32>, Vec<u8>) =
        input.chunks(inputs).zip(quantised.chunks_mut(inputs)).map(of_row).unzip();
    let gemm = Gemm::new();
    let a = gemm.prepack_a_quantized(matrix(&quantised, inputs), QuantParams { zero_point: &zeros });
    let a = a.expect("each row has a zero point");
    gemm.gemm(sums, GemmInputA::Packed(&a), GemmInputB::Packed(weights), GemmOptions::default())
        .expect("the shapes agree");
    scales
}

/// Writes the byte nearest to `value / scale + zero` for each value.
fn quantise<T>(values: &[f32], scale: f32, zero: u8, out: &mut [T], convert: impl Fn(u8) -> T) {
    /// A float of this size has no fraction, so adding it rounds, and leaves the integer in the lowest bits.
    const ROUNDER: f32 = (1 << 23) as f32;
    let (factor, zero) = (scale.recip(), f32::from(zero));
    vectorised(
        #[inline(always)]
        || {
            for (out, value) in out.iter_mut().zip(values) {
                *out = convert(((value * factor + zero).clamp(0.0, 255.0) + ROUNDER).to_bits() as u8);
            }
        },
    );
}
