//! Operations together with their parameters.

use candle_core::Tensor;

use super::{Init, Params, Values, ops};
use crate::Result;
use crate::dense::Dense;

/// A stored layer with this many weights runs in int8. Smaller ones would gain nothing.
const PACKED_FROM: usize = 1 << 16;

/// A dense layer.
pub struct Linear {
    /// `[outputs, inputs]`.
    pub weight: Tensor,
    /// `[outputs]`.
    pub bias: Tensor,
    packed: Option<Dense>,
}

impl Linear {
    /// The layer `name`. A new one starts within ±1/√inputs, without bias.
    pub fn new(params: &Params, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let bound = (inputs as f32).sqrt().recip();
        let weight = params.get(&format!("{name}.weight"), &[outputs, inputs], Init::Uniform(bound))?;
        Self::of(params, weight, params.get(&format!("{name}.bias"), &[outputs], Init::Constant(0.0))?)
    }

    /// The layer with these of the parameters.
    pub(crate) fn of(params: &Params, weight: Tensor, bias: Tensor) -> Result<Self> {
        let pack = || -> Result<_> { Ok(Dense::new(&Values::of(&weight)?, bias.to_vec1()?)) };
        let packed = (params.settled && weight.elem_count() >= PACKED_FROM).then(pack).transpose()?;
        Ok(Self { weight, bias, packed })
    }

    /// Maps the last dimension.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        match (&self.packed, input.dims()) {
            (Some(packed), &[rows, inputs]) if inputs == self.weight.dim(1)? => {
                Ok(Tensor::from_vec(packed.apply(&Values::of(input)?), (rows, self.bias.dim(0)?), input.device())?)
            }
            _ => ops::linear(input, &self.weight, Some(&self.bias)),
        }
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
