//! The encoder's top layers in f32, with gradients.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::Tensor;

use super::Encoder;
use super::checkpoint::{CONFIG, TOKENIZER, WEIGHTS};
use super::layer::{Layer, Module, Operations};
use crate::nn::{self, Init, Params, Pass};
use crate::{Error, Result};

const DROPOUT: f32 = 0.1;

/// The parameters of one or more stacked modules.
struct Weights {
    names: Vec<String>,
    weight: Tensor,
    bias: Tensor,
}

/// The top layers of an encoder, trainable. Their input is the cached [`States`](super::States) of the layers below,
/// with any rows of the caller's own, such as soft prompts, among them.
pub struct TunedLayers {
    encoder: Encoder,
    layers: Vec<Layer<Weights, Weights>>,
}

impl TunedLayers {
    /// The names of these layers' parameters begin with this, for a learning rate of their own.
    pub const PREFIX: &str = "encoder.";

    /// The top `trainable` of the encoder's layers, which may be none. New parameters start from the checkpoint.
    pub fn new(encoder: &Encoder, trainable: usize, params: &Params) -> Result<Self> {
        let weights = |Module { names, weight, bias }: Module| {
            let shape =
                if weight.len() == bias.len() { vec![bias.len()] } else { vec![bias.len(), weight.len() / bias.len()] };
            Ok(Weights {
                weight: params.get(&format!("{}.weight", names[0]), &shape, Init::Values(weight))?,
                bias: params.get(&format!("{}.bias", names[0]), &shape[..1], Init::Values(bias))?,
                names,
            })
        };
        let layers = (encoder.depth.saturating_sub(trainable)..encoder.depth)
            .map(|index| Layer::read(&encoder.shared.checkpoint, index, weights, weights))
            .collect::<Result<_>>()?;
        Ok(Self { encoder: encoder.clone(), layers })
    }

    /// How many frozen layers lie below: the `layers` to give [`Encoder::states`].
    pub fn frozen(&self) -> usize {
        self.encoder.depth - self.layers.len()
    }

    /// Runs `[tokens, width]` rows of sequences that lie end to end. Tokens attend within their own sequence.
    pub fn forward(&self, input: &Tensor, lengths: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let config = &self.encoder.shared.checkpoint.config;
        let mut ops = Differentiable { lengths, heads: config.num_attention_heads, epsilon: config.epsilon(), pass };
        self.layers.iter().try_fold(input.clone(), |rows, layer| layer.forward(&mut ops, &rows))
    }

    /// Writes the whole checkpoint, with these layers as tuned, to a folder that [`Encoder::load`] opens.
    pub fn export(&self, folder: &Path) -> Result<()> {
        let checkpoint = &self.encoder.shared.checkpoint;
        let mut tensors = HashMap::new();
        for name in checkpoint.names() {
            tensors.extend(self.encoder.pretrained(name)?.map(|tensor| (name.to_owned(), tensor)));
        }
        for (linears, norms) in self.layers.iter().map(Layer::modules) {
            for Weights { names, weight, bias } in linears.iter().chain(norms) {
                for (suffix, stacked) in [("weight", weight), ("bias", bias)] {
                    let names_of_parts = names.iter().map(|name| format!("{name}.{suffix}"));
                    tensors.extend(names_of_parts.zip(stacked.chunk(names.len(), 0)?));
                }
            }
        }
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        for name in [CONFIG, TOKENIZER] {
            let source = checkpoint.folder.join(name);
            crate::folder::replace(&folder.join(name), &fs::read(&source).map_err(Error::at(&source))?)?;
        }
        crate::folder::replace(&folder.join(WEIGHTS), &nn::serialise(&tensors)?)
    }
}

struct Differentiable<'a> {
    lengths: &'a [usize],
    heads: usize,
    epsilon: f32,
    pass: &'a mut Pass,
}

impl Operations for Differentiable<'_> {
    type Rows = Tensor;
    type Linear = Weights;
    type Norm = Weights;

    fn linear(&mut self, weights: &Weights, input: &Tensor) -> Result<Tensor> {
        nn::linear(input, &weights.weight, Some(&weights.bias))
    }

    fn attend(&mut self, qkv: &Tensor) -> Result<Tensor> {
        nn::attention(qkv, self.lengths, self.heads)
    }

    fn gelu(&mut self, input: Tensor) -> Result<Tensor> {
        nn::gelu(&input)
    }

    fn add_and_norm(&mut self, norm: &Weights, update: Tensor, residual: &Tensor) -> Result<Tensor> {
        nn::layer_norm(&(self.pass.dropout(&update, DROPOUT)? + residual)?, &norm.weight, &norm.bias, self.epsilon)
    }
}
