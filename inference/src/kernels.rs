//! Arithmetic on plain slices, shared by the int8 path and the differentiable operations.
//! The instruction set is chosen at run time.

use std::ops::Range;

use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_tensor::{Matrix, MatrixLayout};
use rten_vecmath::{Exp, MinMax, Sum, SumSquareSub};

/// Runs `work` compiled for the widest vectors that the processor has. The closure must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    struct Work<F>(F);
    impl<R, F: FnOnce() -> R> SimdOp for Work<F> {
        type Output = R;
        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> R {
            (self.0)()
        }
    }
    Work(work).dispatch()
}

/// `values` as rows of `columns`.
pub fn matrix<T>(values: &[T], columns: usize) -> Matrix<'_, T> {
    Matrix::from_data([values.len() / columns.max(1), columns], values)
}

/// The given rows and columns of a matrix whose rows hold `width` values.
pub fn block(values: &[f32], width: usize, rows: Range<usize>, columns: Range<usize>) -> Matrix<'_, f32> {
    let first = rows.start * width + columns.start;
    Matrix::from_slice_with_strides([rows.len(), columns.len()], &values[first..], [width, 1])
        .expect("the block lies inside the matrix")
}

/// The matrix product `a · b`.
pub fn product(a: Matrix<f32>, b: Matrix<f32>) -> Vec<f32> {
    affine(a, b, None)
}

/// `a · b`, plus `bias` on every row. A row's result does not depend on the other rows.
pub fn affine(a: Matrix<f32>, b: Matrix<f32>, bias: Option<&[f32]>) -> Vec<f32> {
    let mut out = vec![0.0; a.rows() * b.cols()];
    if out.is_empty() {
        return out;
    }
    let gemm = GemmExecutor::<f32>::new();
    // One unpacked row would take the matrix-vector kernel, which sums in another order.
    let packed = (a.rows() == 1 && a.cols() > 0).then(|| gemm.prepack_b(b));
    let b = packed.as_ref().map_or(GemmInputB::Unpacked(b), GemmInputB::Packed);
    let options = GemmOptions { bias: bias.map(BiasVector::Row), ..Default::default() };
    gemm.gemm(&mut out, GemmInputA::Unpacked(a), b, options).expect("the shapes agree");
    out
}

/// Adds `a · b` to `out`.
pub fn add_product(a: Matrix<f32>, b: Matrix<f32>, out: &mut [f32]) {
    accumulate(a, GemmInputB::Unpacked(b), out);
}

fn accumulate(a: Matrix<f32>, b: GemmInputB<f32>, out: &mut [f32]) {
    let options = GemmOptions { beta: 1.0, ..Default::default() };
    GemmExecutor::<f32>::new().gemm(out, GemmInputA::Unpacked(a), b, options).expect("the shapes agree");
}

/// A right-hand matrix laid out once for many products.
pub struct Packed(PackedBMatrix<f32>);

impl Packed {
    /// Packs `b`.
    pub fn new(b: Matrix<f32>) -> Self {
        Self(GemmExecutor::<f32>::new().prepack_b(b))
    }

    /// Adds `a · self` to `out`.
    pub fn add_product(&self, a: &[f32], out: &mut [f32]) {
        accumulate(matrix(a, self.0.rows()), GemmInputB::Packed(&self.0), out);
    }
}

/// The dot product, summed in sixteen lanes so that it vectorises.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a_lanes, a_rest), (b_lanes, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a_lanes.iter().zip(b_lanes) {
        for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
            *sum += a * b;
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// Adds `scale · from` to `to`.
#[inline(always)]
pub fn add_scaled(to: &mut [f32], from: &[f32], scale: f32) {
    for (to, from) in to.iter_mut().zip(from) {
        *to += scale * from;
    }
}

/// The sum of the rows of a matrix.
pub fn column_sums(values: &[f32], columns: usize) -> Vec<f32> {
    let mut sums = vec![0.0; columns];
    for row in values.chunks(columns) {
        add_scaled(&mut sums, row, 1.0);
    }
    sums
}

/// Scales `vector` to length 1, unless it is zero.
pub fn normalise(vector: &mut [f32]) {
    let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= length);
}

/// The logistic function.
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// A row's mean, and the inverse of its standard deviation.
pub(crate) fn moments(row: &[f32], epsilon: f32) -> (f32, f32) {
    let mean = Sum::new(row).dispatch() / row.len() as f32;
    (mean, (SumSquareSub::new(row, mean).dispatch() / row.len() as f32 + epsilon).sqrt().recip())
}

/// Layer normalisation of each row, in place.
pub(crate) fn layer_norm(rows: &mut [f32], gain: &[f32], bias: &[f32], epsilon: f32) {
    vectorised(
        #[inline(always)]
        || {
            for row in rows.chunks_mut(gain.len()) {
                let (mean, scale) = moments(row, epsilon);
                for ((x, gain), bias) in row.iter_mut().zip(gain).zip(bias) {
                    *x = (*x - mean) * scale * gain + bias;
                }
            }
        },
    );
}

/// Replaces each row by the softmax of `scale` times it.
fn softmax(rows: &mut [f32], columns: usize, scale: f32) {
    vectorised(
        #[inline(always)]
        || {
            for row in rows.chunks_mut(columns) {
                let (_, largest) = MinMax::new(row).dispatch();
                // The floor keeps subnormal numbers, which are slow, out of the products that follow.
                row.iter_mut().for_each(|score| *score = ((*score - largest) * scale).max(-60.0));
            }
            Exp {}.map_mut(rows);
            for row in rows.chunks_mut(columns) {
                let share = Sum::new(row).dispatch().recip();
                row.iter_mut().for_each(|weight| *weight *= share);
            }
        },
    );
}

/// The rows of each sequence, when sequences of these lengths lie end to end.
pub fn extents(lengths: &[usize]) -> Vec<Range<usize>> {
    let mut end = 0;
    let extent = |length: &usize| {
        end += length;
        end - length..end
    };
    lengths.iter().map(extent).collect()
}

/// Multi-head self-attention over sequences that lie end to end, without padding.
/// A row of its input holds a token's queries, keys and values.
#[derive(Clone)]
pub(crate) struct Attention {
    sequences: Vec<Range<usize>>,
    heads: usize,
    width: usize,
}

impl Attention {
    pub fn new(lengths: &[usize], heads: usize, width: usize) -> Self {
        let sequences = extents(lengths).into_iter().filter(|rows| !rows.is_empty()).collect();
        Self { sequences, heads, width }
    }

    /// The attended values, and the weights of each sequence and head if `keep_weights`.
    pub fn forward(&self, qkv: &[f32], keep_weights: bool) -> (Vec<f32>, Vec<Vec<f32>>) {
        let attend = |task| {
            let [queries, keys, values] = self.parts(qkv, task);
            let mut weights = product(queries, keys.transposed());
            softmax(&mut weights, keys.rows(), self.scale());
            (product(matrix(&weights, keys.rows()), values), if keep_weights { weights } else { Vec::new() })
        };
        let (heads, weights): (Vec<_>, Vec<_>) = self.tasks().into_par_iter().map(attend).unzip();
        let mut out = vec![0.0; qkv.len() / 3];
        for (task, head) in heads.iter().enumerate() {
            self.place(head, &mut out, self.width, task, 0);
        }
        (out, weights)
    }

    /// The gradient of the input, given that of the output.
    pub fn backward(&self, qkv: &[f32], weights: &[Vec<f32>], gradient: &[f32]) -> Vec<f32> {
        let differentiate = |task: usize| {
            let [queries, keys, values] = self.parts(qkv, task);
            let (rows, columns) = self.place_of(task);
            let (length, scale) = (rows.len(), self.scale());
            let gradient = block(gradient, self.width, rows, columns);
            let mut scores = product(gradient, values.transposed());
            for (scores, weights) in scores.chunks_mut(length).zip(weights[task].chunks(length)) {
                let mean = dot(scores, weights);
                scores.iter_mut().zip(weights).for_each(|(score, weight)| *score = (*score - mean) * weight * scale);
            }
            let (scores, weights) = (matrix(&scores, length), matrix(&weights[task], length));
            [product(scores, keys), product(scores.transposed(), queries), product(weights.transposed(), gradient)]
        };
        let heads: Vec<_> = self.tasks().into_par_iter().map(differentiate).collect();
        let mut out = vec![0.0; qkv.len()];
        for (task, parts) in heads.iter().enumerate() {
            for (part, head) in parts.iter().enumerate() {
                self.place(head, &mut out, 3 * self.width, task, part * self.width);
            }
        }
        out
    }

    /// One task for each sequence and head.
    fn tasks(&self) -> Range<usize> {
        0..self.sequences.len() * self.heads
    }

    fn scale(&self) -> f32 {
        ((self.width / self.heads) as f32).sqrt().recip()
    }

    fn place_of(&self, task: usize) -> (Range<usize>, Range<usize>) {
        let (head, size) = (task % self.heads, self.width / self.heads);
        (self.sequences[task / self.heads].clone(), head * size..(head + 1) * size)
    }

    fn parts<'a>(&self, qkv: &'a [f32], task: usize) -> [Matrix<'a, f32>; 3] {
        let (rows, columns) = self.place_of(task);
        [0, self.width, 2 * self.width]
            .map(|shift| block(qkv, 3 * self.width, rows.clone(), columns.start + shift..columns.end + shift))
    }

    fn place(&self, head: &[f32], out: &mut [f32], width: usize, task: usize, shift: usize) {
        let (rows, columns) = self.place_of(task);
        for (row, values) in rows.zip(head.chunks(columns.len())) {
            out[row * width + shift..][columns.clone()].copy_from_slice(values);
        }
    }
}
