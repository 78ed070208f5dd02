//! Differentiable operations on `[rows, columns]` tensors.

use candle_core::{D, Tensor};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Erf, Exp, Gelu, LogSoftmax, Sigmoid, Softplus, Sum};

use super::{Bags, Values, fused};
use crate::Result;
use crate::kernels::{self, Attention, add_scaled, dot, matrix, product, vectorised};

/// Values handled by one task of an elementwise step.
const CHUNK: usize = 1 << 15;

/// Whether a forward pass trains, and if so its source of chance.
pub struct Pass(Option<ChaCha8Rng>);

impl Pass {
    /// A pass without dropout.
    pub fn inference() -> Self {
        Self(None)
    }

    /// Passes whose dropout and sampling follow from `seed`.
    pub fn training(seed: u64) -> Self {
        Self(Some(ChaCha8Rng::seed_from_u64(seed)))
    }

    /// The generator to sample with, when training.
    pub fn rng(&mut self) -> Option<&mut ChaCha8Rng> {
        self.0.as_mut()
    }

    /// When training, zeroes this share of the values and scales up the rest.
    pub fn dropout(&mut self, input: &Tensor, rate: f32) -> Result<Tensor> {
        let Some(rng) = self.rng().filter(|_| rate > 0.0) else { return Ok(input.clone()) };
        let seed = rng.random();
        let output = masked(&Values::of(input)?, seed, rate);
        fused([input], output, input.shape(), move |pass| [masked(pass.gradient, seed, rate)])
    }
}

/// The mask is a hash of the position, which vectorises and need not be stored.
fn masked(values: &[f32], seed: u32, rate: f32) -> Vec<f32> {
    let (bound, scale) = ((f64::from(rate) * f64::from(u32::MAX)) as u32, 1.0 / (1.0 - rate));
    let mut output = values.to_vec();
    vectorised(
        #[inline(always)]
        || {
            let mut counter = seed;
            for value in &mut output {
                counter = counter.wrapping_add(0x9E37_79B9);
                let hash = (counter ^ (counter >> 16)).wrapping_mul(0x85EB_CA6B);
                let hash = (hash ^ (hash >> 13)).wrapping_mul(0xC2B2_AE35);
                *value *= if hash < bound { 0.0 } else { scale };
            }
        },
    );
    output
}

/// `input · weightᵀ + bias` over the last dimension, for a `[outputs, inputs]` weight. Only the gradients that are
/// needed are computed.
pub fn linear(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    let (outputs, inputs) = weight.dims2()?;
    let mut shape = input.dims().to_vec();
    if shape.pop() != Some(inputs) {
        return Err(candle_core::Error::msg(format!("{:?} does not fit {:?}", input.shape(), weight.shape())).into());
    }
    shape.push(outputs);
    let offsets = bias.map(Values::of).transpose()?;
    let (x, w) = (Values::of(input)?, Values::of(weight)?);
    let output = kernels::affine(matrix(&x, inputs), matrix(&w, inputs).transposed(), offsets.as_deref());
    let biased = bias.is_some();
    fused([input, weight, bias.unwrap_or(weight)], output, shape, move |pass| {
        let ([x, w, _], gradient) = (pass.inputs, matrix(pass.gradient, outputs));
        [
            pass.wanted[0].then(|| product(gradient, matrix(w, inputs))),
            pass.wanted[1].then(|| product(gradient.transposed(), matrix(x, inputs))),
            biased.then(|| kernels::column_sums(pass.gradient, outputs)),
        ]
        .map(Option::unwrap_or_default)
    })
}

/// Layer normalisation over the last dimension.
pub fn layer_norm(input: &Tensor, gain: &Tensor, bias: &Tensor, epsilon: f32) -> Result<Tensor> {
    let width = input.dim(D::Minus1)?;
    let mut output = Values::of(input)?.to_vec();
    kernels::layer_norm(&mut output, &Values::of(gain)?, &Values::of(bias)?, epsilon);
    fused([input, gain, bias], output, input.shape(), move |pass| {
        let [input, gain, _] = pass.inputs;
        let (mut of_input, mut of_gain) = (pass.gradient.to_vec(), vec![0.0; width]);
        let mut normal = vec![0.0; width];
        for (row, gradient) in input.chunks(width).zip(of_input.chunks_mut(width)) {
            let (mean, scale) = kernels::moments(row, epsilon);
            normal.iter_mut().zip(row).for_each(|(normal, x)| *normal = (x - mean) * scale);
            of_gain.iter_mut().zip(&*gradient).zip(&normal).for_each(|((sum, g), normal)| *sum += g * normal);
            let shift = dot(gradient, gain) / width as f32;
            gradient.iter_mut().zip(gain).for_each(|(g, gain)| *g *= gain);
            let slope = dot(gradient, &normal) / width as f32;
            gradient.iter_mut().zip(&normal).for_each(|(g, normal)| *g = (*g - shift - normal * slope) * scale);
        }
        [of_input, of_gain, kernels::column_sums(pass.gradient, width)]
    })
}

/// The exact GELU.
pub fn gelu(input: &Tensor) -> Result<Tensor> {
    let mut output = Values::of(input)?.to_vec();
    output.par_chunks_mut(CHUNK).for_each(|chunk| Gelu {}.map_mut(chunk));
    fused([input], output, input.shape(), |pass| {
        let mut slopes = pass.inputs[0].to_vec();
        slopes.par_chunks_mut(CHUNK).zip(pass.gradient.par_chunks(CHUNK)).for_each(|(slopes, gradient)| {
            GeluSlope.map_mut(slopes);
            slopes.iter_mut().zip(gradient).for_each(|(slope, gradient)| *slope *= gradient);
        });
        [slopes]
    })
}

/// `Φ(x) + x φ(x)`.
struct GeluSlope;

impl SimdUnaryOp<f32> for GeluSlope {
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};
        let ops = isa.f32();
        let erf = Erf {}.eval(isa, ops.mul(x, ops.splat(FRAC_1_SQRT_2)));
        let bell = Exp {}.eval(isa, ops.mul(ops.mul(x, x), ops.splat(-0.5)));
        let below = ops.mul_add(erf, ops.splat(0.5), ops.splat(0.5));
        ops.mul_add(ops.mul(x, bell), ops.splat(0.5 * FRAC_1_SQRT_2 * FRAC_2_SQRT_PI), below)
    }
}

/// Multi-head self-attention within each of the sequences that lie end to end in `qkv`, whose rows hold a token's
/// queries, keys and values.
pub fn attention(qkv: &Tensor, lengths: &[usize], heads: usize) -> Result<Tensor> {
    let (rows, columns) = qkv.dims2()?;
    assert_eq!(rows, lengths.iter().sum::<usize>(), "the sequences fill the rows");
    let attention = Attention::new(lengths, heads, columns / 3);
    let (output, weights) = attention.forward(&Values::of(qkv)?, qkv.track_op());
    fused([qkv], output, (rows, columns / 3), move |pass| [attention.backward(pass.inputs[0], &weights, pass.gradient)])
}

/// One row for each bag: the weighted sum of the rows of `input` that it lists. This selects rows, pools sentences and
/// spans, and multiplies by a sparse matrix.
pub fn pool(input: &Tensor, bags: Bags) -> Result<Tensor> {
    let width = input.dim(1)?;
    let output = bags.sums(&Values::of(input)?, width);
    fused([input], output, (bags.len(), width), move |pass| {
        let mut of_input = vec![0.0; pass.inputs[0].len()];
        for (bag, gradient) in bags.iter().zip(pass.gradient.chunks(width)) {
            for &(row, weight) in bag {
                add_scaled(&mut of_input[row as usize * width..][..width], gradient, weight);
            }
        }
        [of_input]
    })
}

/// The softmax cross-entropy of each row against its class, summed.
pub fn cross_entropy(logits: &Tensor, classes: &[usize]) -> Result<Tensor> {
    let width = logits.dim(1)?;
    let mut slopes = Values::of(logits)?.to_vec();
    let mut loss = 0.0;
    for (row, &class) in slopes.chunks_mut(width).zip(classes) {
        loss -= LogSoftmax::new_mut(row).dispatch()[class];
        Exp {}.map_mut(row);
        row[class] -= 1.0;
    }
    scalar_loss(logits, loss, slopes)
}

/// The binary cross-entropy of each logit against its target in 0 to 1, summed. Stable for large logits.
pub fn binary_cross_entropy(logits: &Tensor, targets: &[f32]) -> Result<Tensor> {
    let values = Values::of(logits)?;
    assert_eq!(values.len(), targets.len(), "each logit has a target");
    let (mut losses, mut slopes) = (values.to_vec(), values.to_vec());
    Softplus {}.map_mut(&mut losses);
    losses.iter_mut().zip(values.iter().zip(targets)).for_each(|(loss, (logit, target))| *loss -= logit * target);
    Sigmoid {}.map_mut(&mut slopes);
    add_scaled(&mut slopes, targets, -1.0);
    scalar_loss(logits, Sum::new(&losses).dispatch(), slopes)
}

/// A loss whose gradient was computed along with it.
pub(crate) fn scalar_loss(input: &Tensor, loss: f32, slopes: Vec<f32>) -> Result<Tensor> {
    fused([input], vec![loss], (), move |pass| [slopes.iter().map(|slope| slope * pass.gradient[0]).collect()])
}
