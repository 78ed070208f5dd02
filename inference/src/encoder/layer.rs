//! One transformer layer, written once over the operations that the int8 and the trainable path both provide.

use super::checkpoint::Checkpoint;
use crate::Result;

/// Operations on the rows of a batch of sequences.
pub(super) trait Operations {
    type Rows;
    type Linear;
    type Norm;

    fn linear(&mut self, weights: &Self::Linear, input: &Self::Rows) -> Result<Self::Rows>;
    fn attend(&mut self, qkv: &Self::Rows) -> Result<Self::Rows>;
    fn gelu(&mut self, input: Self::Rows) -> Result<Self::Rows>;
    fn add_and_norm(&mut self, norm: &Self::Norm, update: Self::Rows, residual: &Self::Rows) -> Result<Self::Rows>;
}

/// The weight and bias of one or more stacked modules of a checkpoint.
pub(super) struct Module {
    /// The modules' names in the checkpoint.
    pub names: Vec<String>,
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Module {
    /// Reads and stacks modules whose weights all have this shape.
    pub fn read(checkpoint: &Checkpoint, names: Vec<String>, shape: &[usize]) -> Result<Self> {
        let (mut weight, mut bias) = (Vec::new(), Vec::new());
        for name in &names {
            let values = checkpoint.values(&format!("{name}.weight"), shape)?;
            if weight.is_empty() {
                weight = values;
            } else {
                weight.extend(values);
            }
            bias.extend(checkpoint.values(&format!("{name}.bias"), &shape[..1])?);
        }
        Ok(Self { names, weight, bias })
    }
}

pub(super) struct Layer<L, N> {
    /// Queries, keys and values as one matrix; then attention's output, and the feed-forward block's two.
    linears: [L; 4],
    norms: [N; 2],
}

impl<L, N> Layer<L, N> {
    pub fn read(
        checkpoint: &Checkpoint,
        index: usize,
        linear: impl Fn(Module) -> Result<L>,
        norm: impl Fn(Module) -> Result<N>,
    ) -> Result<Self> {
        let (width, inner) = (checkpoint.config.hidden_size, checkpoint.config.intermediate_size);
        let read = |names: &[&str], shape: &[usize]| {
            Module::read(checkpoint, names.iter().map(|name| format!("encoder.layer.{index}.{name}")).collect(), shape)
        };
        Ok(Self {
            linears: [
                linear(read(
                    &["attention.self.query", "attention.self.key", "attention.self.value"],
                    &[width, width],
                )?)?,
                linear(read(&["attention.output.dense"], &[width, width])?)?,
                linear(read(&["intermediate.dense"], &[inner, width])?)?,
                linear(read(&["output.dense"], &[width, inner])?)?,
            ],
            norms: [
                norm(read(&["attention.output.LayerNorm"], &[width])?)?,
                norm(read(&["output.LayerNorm"], &[width])?)?,
            ],
        })
    }

    pub fn forward<O: Operations<Linear = L, Norm = N>>(&self, ops: &mut O, input: &O::Rows) -> Result<O::Rows> {
        let ([qkv, merge, expand, contract], [attention_norm, output_norm]) = (&self.linears, &self.norms);
        let rows = ops.linear(qkv, input)?;
        let rows = ops.attend(&rows)?;
        let rows = ops.linear(merge, &rows)?;
        let attended = ops.add_and_norm(attention_norm, rows, input)?;
        let rows = ops.linear(expand, &attended)?;
        let rows = ops.gelu(rows)?;
        let rows = ops.linear(contract, &rows)?;
        ops.add_and_norm(output_norm, rows, &attended)
    }

    pub fn modules(&self) -> (&[L], &[N]) {
        (&self.linears, &self.norms)
    }
}
