//! AdamW with parameter groups, clipping by the global norm, and lazy updates of embedding tables.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use candle_core::Tensor;
use rayon::prelude::*;

use super::Schedule;
use crate::Result;
use crate::kernels::{dot, vectorised};
use crate::nn::{Params, Trainable, Values, modify};

const BETAS: (f32, f32) = (0.9, 0.999);
const EPSILON: f32 = 1e-8;
const CHUNK: usize = 1 << 16;

pub(crate) enum Gradient {
    Dense(Tensor),
    Rows(BTreeMap<u32, Vec<f32>>),
    /// The loss did not depend on the parameter.
    Absent,
}

impl Gradient {
    /// Differentiates `loss` with respect to each parameter.
    pub fn of(loss: &Tensor, parameters: &[Trainable]) -> Result<Vec<Self>> {
        let mut store = loss.backward()?;
        let take = |parameter: &Trainable| match &parameter.rows {
            Some(rows) => Self::Rows(std::mem::take(&mut rows.lock().unwrap_or_else(PoisonError::into_inner))),
            None => store.remove(&parameter.tensor).map_or(Self::Absent, Self::Dense),
        };
        Ok(parameters.iter().map(take).collect())
    }

    pub fn squared_norm(&self) -> Result<f32> {
        Ok(match self {
            Self::Dense(tensor) => Values::of(tensor).map(|values| dot(&values, &values))?,
            Self::Rows(rows) => rows.values().map(|row| dot(row, row)).sum(),
            Self::Absent => 0.0,
        })
    }
}

struct Slot {
    rate: f32,
    decay: f32,
    mean: Vec<f32>,
    square: Vec<f32>,
}

pub(super) struct AdamW {
    parameters: Vec<Trainable>,
    slots: Vec<Slot>,
    clip: f32,
    steps: i32,
}

impl AdamW {
    pub fn new(params: &Params, schedule: &Schedule) -> Self {
        let parameters = params.trainable();
        let slot = |Trainable { name, tensor, .. }: &Trainable| Slot {
            rate: schedule.rate_of(name),
            // Biases and gains are not decayed.
            decay: if tensor.rank() > 1 { schedule.weight_decay } else { 0.0 },
            mean: vec![0.0; tensor.elem_count()],
            square: vec![0.0; tensor.elem_count()],
        };
        Self { slots: parameters.iter().map(slot).collect(), parameters, clip: schedule.clip, steps: 0 }
    }

    /// One step down `loss`, at this share of the full rates. Returns false, and changes nothing, if the gradient is not finite.
    pub fn step(&mut self, loss: &Tensor, share: f32) -> Result<bool> {
        let gradients = Gradient::of(loss, &self.parameters)?;
        let norm = gradients.iter().map(Gradient::squared_norm).sum::<Result<f32>>()?.sqrt();
        if !norm.is_finite() {
            return Ok(false);
        }
        self.steps += 1;
        let correction = (1.0 - BETAS.1.powi(self.steps)).sqrt() / (1.0 - BETAS.0.powi(self.steps));
        for ((parameter, slot), gradient) in self.parameters.iter().zip(&mut self.slots).zip(&gradients) {
            let update = Update {
                clip: (self.clip / norm).min(1.0),
                step: slot.rate * share * correction,
                keep: 1.0 - slot.rate * share * slot.decay,
            };
            match gradient {
                Gradient::Dense(tensor) => {
                    let gradient = Values::of(tensor)?;
                    let gradient = &*gradient;
                    modify(&parameter.tensor, |values| {
                        let (mean, square) = (slot.mean.par_chunks_mut(CHUNK), slot.square.par_chunks_mut(CHUNK));
                        (values.par_chunks_mut(CHUNK), gradient.par_chunks(CHUNK), mean, square)
                            .into_par_iter()
                            .for_each(|(values, gradient, mean, square)| update.apply(values, gradient, mean, square));
                    })?;
                }
                Gradient::Rows(rows) => modify(&parameter.tensor, |values| {
                    for (&row, gradient) in rows {
                        let at = row as usize * gradient.len();
                        update.apply(&mut values[at..], gradient, &mut slot.mean[at..], &mut slot.square[at..]);
                    }
                })?,
                Gradient::Absent => {}
            }
        }
        Ok(true)
    }
}

#[derive(Clone, Copy)]
struct Update {
    clip: f32,
    step: f32,
    keep: f32,
}

impl Update {
    fn apply(self, values: &mut [f32], gradient: &[f32], mean: &mut [f32], square: &mut [f32]) {
        vectorised(
            #[inline(always)]
            || {
                for (((value, gradient), mean), square) in values.iter_mut().zip(gradient).zip(mean).zip(square) {
                    // The offset keeps the moments of unused weights from decaying into slow subnormal numbers.
                    let gradient = gradient * self.clip + 1e-16;
                    *mean = BETAS.0 * *mean + (1.0 - BETAS.0) * gradient;
                    *square = BETAS.1 * *square + (1.0 - BETAS.1) * gradient * gradient;
                    *value = *value * self.keep - self.step * *mean / (square.sqrt() + EPSILON);
                }
            },
        );
    }
}
