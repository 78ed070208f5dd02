//! A model's named parameters. The same code builds a model over new ones and over stored ones.

use std::cell::RefCell;
use std::collections::HashMap;

use candle_core::{Device, Tensor, Var};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::embedding::RowGradients;
use crate::{Error, Result};

/// How a new parameter starts.
pub enum Init {
    /// Every value the same.
    Constant(f32),
    /// Uniform between minus and plus this bound.
    Uniform(f32),
    /// These values, in row-major order.
    Values(Vec<f32>),
}

#[derive(Clone)]
pub(crate) struct Trainable {
    pub name: String,
    pub tensor: Tensor,
    /// Where an embedding table's gradient collects, outside candle's dense store.
    pub rows: Option<RowGradients>,
}

/// The parameters of one model. A model keeps the tensors that it was given, and training changes them in place.
pub struct Params {
    /// `None` for stored parameters, which are never drawn or trained.
    seed: Option<u64>,
    /// Whether the values can no longer change, so that layers may pack them.
    pub(crate) settled: bool,
    stored: RefCell<HashMap<String, Tensor>>,
    trainable: RefCell<Vec<Trainable>>,
}

impl Params {
    /// New parameters, to be trained. Each one's first values follow from `seed` and its name alone.
    pub fn new(seed: u64) -> Self {
        Self { seed: Some(seed), settled: false, stored: RefCell::default(), trainable: RefCell::default() }
    }

    /// The parameters that [`Self::to_bytes`] wrote, for inference.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let stored = candle_core::safetensors::load_buffer(bytes, &Device::Cpu)?;
        Ok(Self { seed: None, settled: true, stored: RefCell::new(stored), trainable: RefCell::default() })
    }

    /// These same values without gradients: a model built on them runs lighter, and follows further training.
    pub fn detached(&self) -> Self {
        let stored = self.stored.borrow().iter().map(|(name, tensor)| (name.clone(), tensor.detach())).collect();
        Self { seed: None, settled: self.settled, stored: RefCell::new(stored), trainable: RefCell::default() }
    }

    /// Every parameter, as a safetensors file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        serialise(&self.stored.borrow())
    }

    /// The parameter `name`. `init` applies only if it is new.
    pub fn get(&self, name: &str, shape: &[usize], init: Init) -> Result<Tensor> {
        self.register(name, shape, init, None)
    }

    pub(super) fn register(
        &self,
        name: &str,
        shape: &[usize],
        init: Init,
        rows: Option<RowGradients>,
    ) -> Result<Tensor> {
        let seed = match (self.stored.borrow().get(name), self.seed) {
            (Some(tensor), _) if tensor.dims() == shape => return Ok(tensor.clone()),
            (None, Some(seed)) => seed,
            _ => return Err(Error::Input(format!("the model has no parameter {name} of the shape {shape:?}"))),
        };
        let count = shape.iter().product();
        let values = match init {
            Init::Constant(value) => vec![value; count],
            Init::Uniform(bound) => {
                let key = blake3::Hasher::new().update(&seed.to_le_bytes()).update(name.as_bytes()).finalize();
                let mut rng = ChaCha8Rng::from_seed(key.into());
                (0..count).map(|_| (2.0 * rng.random::<f32>() - 1.0) * bound).collect()
            }
            Init::Values(values) => values,
        };
        assert_eq!(values.len(), count, "the first values of {name} fill its shape");
        let tensor = Var::from_vec(values, shape, &Device::Cpu)?.into_inner();
        self.stored.borrow_mut().insert(name.to_owned(), tensor.clone());
        self.trainable.borrow_mut().push(Trainable { name: name.to_owned(), tensor: tensor.clone(), rows });
        Ok(tensor)
    }

    /// The trainable parameters, in the order of their creation.
    pub(crate) fn trainable(&self) -> Vec<Trainable> {
        self.trainable.borrow().clone()
    }
}

pub(crate) fn serialise(tensors: &HashMap<String, Tensor>) -> Result<Vec<u8>> {
    Ok(safetensors::serialize(tensors, None).map_err(candle_core::Error::from)?)
}
