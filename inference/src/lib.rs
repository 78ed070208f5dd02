//! The encoder, its training and the predictors built on it.

pub mod align;
pub mod causes;
mod dense;
pub mod encoder;
pub mod entities;
mod error;
pub mod folder;
pub mod grades;
pub mod hub;
pub mod kernels;
pub mod lexicon;
pub mod masked;
pub mod names;
pub mod nn;
mod pool;
mod ridge;
#[doc(hidden)]
pub mod testing;
pub mod tfidf;
pub mod token_match;
pub mod training;

pub use encoder::Encoder;
pub use error::{Error, Result};
pub use folder::ModelFolder;
pub use hub::default_encoder;
