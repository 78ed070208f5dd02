//! What trainable models are made of: seeded parameters, and candle operations with hand-written backward passes.
//!
//! candle's own fast layer norm and softmax drop gradients silently, and its matrix product differentiates both
//! operands whether or not they are trained. Every tensor here is f32 on the CPU, and mixes freely with candle's operations.

mod adapter;
pub mod crf;
mod embedding;
mod fused;
mod layers;
mod lstm;
mod ops;
mod params;
mod pointer;

pub use adapter::Adapter;
pub use crf::Crf;
pub use embedding::{Bags, Embedding};
pub use fused::{Backward, Values, fused, modify};
pub use layers::{LayerNorm, Linear};
pub use lstm::{BiLstm, bilstm};
pub(crate) use ops::scalar_loss;
pub use ops::{Pass, attention, binary_cross_entropy, cross_entropy, gelu, layer_norm, linear, pool};
pub use params::{Init, Params};
pub(crate) use params::{Trainable, serialise};
pub use pointer::{GlobalPointer, TokenSpan, band, span_scores};
