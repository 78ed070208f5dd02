//! Low-rank adaptation (Hu et al., 2021) of a pretrained dense layer.
//!
//! The pretrained weights stay in int8, forwards and backwards, and need no gradient of their own. A step then costs
//! about a third of one that tunes them.

use std::sync::Arc;

use candle_core::Tensor;
use rten_tensor::AsView;

use super::{Init, Linear, Params, Values, fused};
use crate::Result;
use crate::dense::Dense;
use crate::kernels::{add_product, matrix, product};

/// A pretrained layer plus `input · downᵀ · up`.
pub struct Adapter {
    pretrained: Dense,
    /// The pretrained weights transposed, which carry the gradient to the input. Only training has them.
    transposed: Option<Arc<Dense>>,
    /// `[rank, inputs]` and `[rank, outputs]`.
    down: Tensor,
    up: Tensor,
}

impl Adapter {
    /// The adapter `name` on a layer whose `weight` has a row for each output.
    pub fn new(params: &Params, name: &str, rank: usize, weight: &[f32], bias: Vec<f32>) -> Result<Self> {
        let inputs = weight.len() / bias.len();
        let [down, up] = factors(params, name, rank, inputs, bias.len())?;
        let transposed = || Arc::new(Dense::new(&matrix(weight, inputs).transposed().to_vec(), vec![0.0; inputs]));
        Ok(Self { transposed: up.track_op().then(transposed), pretrained: Dense::new(weight, bias), down, up })
    }

    /// The same as one plain layer, for weights that train no further.
    pub fn merged(params: &Params, name: &str, rank: usize, mut weight: Vec<f32>, bias: Vec<f32>) -> Result<Linear> {
        let (inputs, outputs) = (weight.len() / bias.len(), bias.len());
        let [down, up] = factors(params, name, rank, inputs, outputs)?;
        add_product(matrix(&Values::of(&up)?, outputs).transposed(), matrix(&Values::of(&down)?, inputs), &mut weight);
        let (weight, bias) =
            (Tensor::from_vec(weight, (outputs, inputs), up.device())?, Tensor::new(bias, up.device())?);
        Linear::of(params, weight, bias)
    }

    /// Maps `[rows, inputs]`.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let ((rows, inputs), (rank, outputs)) = (input.dims2()?, self.up.dims2()?);
        let (x, down, up) = (Values::of(input)?, Values::of(&self.down)?, Values::of(&self.up)?);
        let narrow = product(matrix(&x, inputs), matrix(&down, inputs).transposed());
        let mut output = self.pretrained.apply(&x);
        add_product(matrix(&narrow, rank), matrix(&up, outputs), &mut output);
        let transposed = self.transposed.clone();
        fused([input, &self.down, &self.up], output, (rows, outputs), move |pass| {
            let ([x, down, up], gradient) = (pass.inputs, matrix(pass.gradient, outputs));
            let of_narrow = product(gradient, matrix(up, outputs).transposed());
            let of_narrow = matrix(&of_narrow, rank);
            let of_input = transposed.as_ref().filter(|_| pass.wanted[0]).map(|transposed| {
                let mut of_input = transposed.apply(pass.gradient);
                add_product(of_narrow, matrix(down, inputs), &mut of_input);
                of_input
            });
            [
                of_input.unwrap_or_default(),
                product(of_narrow.transposed(), matrix(x, inputs)),
                product(matrix(&narrow, rank).transposed(), gradient),
            ]
        })
    }
}

/// `up` starts near zero, so that the layer starts as it was pretrained.
fn factors(params: &Params, name: &str, rank: usize, inputs: usize, outputs: usize) -> Result<[Tensor; 2]> {
    Ok([
        params.get(&format!("{name}.down"), &[rank, inputs], Init::Uniform((inputs as f32).sqrt().recip()))?,
        params.get(&format!("{name}.up"), &[rank, outputs], Init::Uniform(1e-4))?,
    ])
}
