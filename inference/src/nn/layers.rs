//! Operations together with their parameters.

use candle_core::Tensor;

use super::{Init, Params, ops};
use crate::Result;

/// A dense layer.
pub struct Linear {
    /// `[outputs, inputs]`.
    pub weight: Tensor,
    /// `[outputs]`.
    pub bias: Tensor,
}

impl Linear {
    /// The layer `name`. A new one starts within ±1/√inputs, without bias.
    pub fn new(params: &Params, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let bound = (inputs as f32).sqrt().recip();
        Ok(Self {
            weight: params.get(&format!("{name}.weight"), &[outputs, inputs], Init::Uniform(bound))?,
            bias: params.get(&format!("{name}.bias"), &[outputs], Init::Constant(0.0))?,
        })
    }

    /// Maps the last dimension.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        ops::linear(input, &self.weight, Some(&self.bias))
    }
}

/// Layer normalisation with a learnt gain and bias.
pub struct LayerNorm {
    gain: Tensor,
    bias: Tensor,
}

impl LayerNorm {
    /// The layer `name`.
    pub fn new(params: &Params, name: &str, width: usize) -> Result<Self> {
        Ok(Self {
            gain: params.get(&format!("{name}.weight"), &[width], Init::Constant(1.0))?,
            bias: params.get(&format!("{name}.bias"), &[width], Init::Constant(0.0))?,
        })
    }

    /// Normalises the last dimension.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        ops::layer_norm(input, &self.gain, &self.bias, 1e-5)
    }
}
