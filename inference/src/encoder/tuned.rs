//! The encoder's top layers with gradients: whole in f32, or through low-rank adapters.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::Tensor;

use super::Encoder;
use super::checkpoint::{CONFIG, TOKENIZER, WEIGHTS};
use super::layer::{Layer, Module, Operations};
use crate::nn::{self, Adapter, Init, Linear, Params, Pass};
use crate::{Error, Result};

const DROPOUT: f32 = 0.1;

/// The parameters of one or more stacked modules.
struct Weights {
    names: Vec<String>,
    weight: Tensor,
    bias: Tensor,
}

/// A dense layer, and how it is tuned.
enum Tuned {
    /// With the names of the modules that it stacks.
    Whole(Linear, Vec<String>),
    Adapted(Adapter),
}

/// The top layers of an encoder, trainable. Their input is the cached [`States`](super::States) of the layers below,
/// with any rows of the caller's own, such as soft prompts, among them.
pub struct TunedLayers {
    encoder: Encoder,
    layers: Vec<Layer<Tuned, Weights>>,
}

impl TunedLayers {
    /// The names of these layers' parameters begin with this, for a learning rate of their own.
    pub const PREFIX: &str = "encoder.";

    /// The top `trainable` of the encoder's layers, which may be none. They are tuned through adapters of this
    /// `rank`, or with a rank of 0 whole. New parameters start from the checkpoint.
    pub fn new(encoder: &Encoder, trainable: usize, rank: usize, params: &Params) -> Result<Self> {
        let weights = |Module { names, weight, bias }: Module| {
            let shape =
                if weight.len() == bias.len() { vec![bias.len()] } else { vec![bias.len(), weight.len() / bias.len()] };
            Ok::<_, Error>(Weights {
                weight: params.get(&format!("{}.weight", names[0]), &shape, Init::Values(weight))?,
                bias: params.get(&format!("{}.bias", names[0]), &shape[..1], Init::Values(bias))?,
                names,
            })
        };
        let tuned = |module: Module| {
            if rank == 0 {
                let Weights { names, weight, bias } = weights(module)?;
                return Ok(Tuned::Whole(Linear::of(params, weight, bias)?, names));
            }
            let Module { names, weight, bias } = module;
            Ok(if params.settled {
                Tuned::Whole(Adapter::merged(params, &names[0], rank, weight, bias)?, names)
            } else {
                Tuned::Adapted(Adapter::new(params, &names[0], rank, &weight, bias)?)
            })
        };
        let layers = (encoder.depth.saturating_sub(trainable)..encoder.depth)
            .map(|index| Layer::read(&encoder.shared.checkpoint, index, tuned, weights))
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
            let mut modules: Vec<_> = norms.iter().map(|norm| (&norm.names, &norm.weight, &norm.bias)).collect();
            for tuned in linears {
                let Tuned::Whole(linear, names) = tuned else {
                    return Err(Error::Input("only layers that were tuned whole can be exported".into()));
                };
                modules.push((names, &linear.weight, &linear.bias));
            }
            for (names, weight, bias) in modules {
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
    type Linear = Tuned;
    type Norm = Weights;

    fn linear(&mut self, weights: &Tuned, input: &Tensor) -> Result<Tensor> {
        match weights {
            Tuned::Whole(linear, _) => linear.forward(input),
            Tuned::Adapted(adapter) => adapter.forward(input),
        }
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
