//! Sentence vectors of records, in a side table.
//!
//! A vector is keyed by its text and then its model, so equal texts share one and a corrected text never meets a stale one.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tailboard_inference::Encoder;
use tailboard_text::{Language, Progress};

use crate::commit::Edit;
use crate::encoders::DEPTH;
use crate::records::digest;
use crate::{Reading, Result};

const TABLE: &str = "vectors";

/// The name under which the plain encoder's vectors are kept.
pub fn model_name(encoder: &Encoder) -> String {
    // A checkpoint with fewer layers gives the same vectors as at the usual depth, and so keeps that name.
    let is_usual = encoder.depth() == encoder.with_depth(DEPTH).depth();
    format!("{}/{}", encoder.identity(), if is_usual { DEPTH } else { encoder.depth() })
}

fn key(text: &str, model: &str) -> Vec<u8> {
    (digest(text) + model).into_bytes()
}

/// A byte per dimension, with the largest at ±127. The scale is not kept, as vectors have unit length.
fn pack(vector: &[f32]) -> Vec<u8> {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
    vector.iter().map(|x| ((x / largest * 127.0).round() as i8).cast_unsigned()).collect()
}

/// A stored vector, in a quarter of the memory of its values.
pub struct Packed {
    bytes: Vec<u8>,
    length: f32,
}

impl Packed {
    fn new(bytes: Vec<u8>) -> Self {
        let square: i32 = bytes.iter().map(|byte| i32::from(byte.cast_signed()).pow(2)).sum();
        Self { bytes, length: (square as f32).sqrt().max(1.0) }
    }

    /// The unit vector.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        let scale = self.length.recip();
        self.bytes.iter().map(move |byte| f32::from(byte.cast_signed()) * scale)
    }
}

impl Reading {
    /// Whether a record's text has a vector of any model.
    pub fn has_vector(&self, text: &str) -> Result<bool> {
        Ok(!self.snapshot.scan(TABLE, &key(text, ""))?.is_empty())
    }

    /// The stored unit vector of a record's text; none if it was imported without this model.
    pub fn vector(&self, text: &str, model: &str) -> Result<Option<Vec<f32>>> {
        Ok(self.packed_vector(text, model)?.map(|packed| packed.values().collect()))
    }

    pub fn packed_vector(&self, text: &str, model: &str) -> Result<Option<Packed>> {
        Ok(self.snapshot.get(TABLE, &key(text, model))?.map(Packed::new))
    }
}

/// Vectors that are ready to commit.
#[derive(Default, Deserialize, Serialize)]
pub struct NewVectors(Vec<(Vec<u8>, Vec<u8>)>);

impl NewVectors {
    /// Encodes those of `texts` that have no vector yet.
    pub fn encode(reading: &Reading, texts: &[&str], language: Language, progress: &dyn Progress) -> Result<Self> {
        let texts: Vec<&str> = texts.iter().copied().filter(|text| !text.trim().is_empty()).unique().collect();
        if texts.is_empty() {
            return Ok(Self::default());
        }
        let encoder = reading.record_encoder(language, progress)?;
        let model = model_name(&encoder);
        let mut missing = Vec::new();
        for text in texts {
            if reading.snapshot.get(TABLE, &key(text, &model))?.is_none() {
                missing.push(text);
            }
        }
        let vectors = missing.iter().zip(encoder.sentence_vectors(&missing, progress)?);
        Ok(Self(vectors.map(|(text, vector)| (key(text, &model), pack(&vector))).collect()))
    }

    pub fn write(&self, edit: &mut Edit<'_>) {
        for (key, value) in &self.0 {
            edit.put(TABLE, key, value);
        }
    }
}

impl Edit<'_> {
    /// Lets a text that differs from another only by masking keep its vectors.
    pub fn move_vectors(&mut self, from: &str, to: &str) -> Result<()> {
        let prefix = key(from, "");
        for (old, vector) in self.before.snapshot.scan(TABLE, &prefix)? {
            self.put(TABLE, &[&key(to, ""), &old[prefix.len()..]].concat(), &vector);
        }
        self.forget_vectors(from)
    }

    /// Drops every model's vector of a text that no record holds any more.
    pub fn forget_vectors(&mut self, text: &str) -> Result<()> {
        for (key, _) in self.before.snapshot.scan(TABLE, &key(text, ""))? {
            self.delete(TABLE, &key);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_keeps_the_direction() {
        let raw: Vec<f32> = (0..768).map(|at| (at as f32).sin() * if at == 5 { 12.0 } else { 1.0 }).collect();
        let length = raw.iter().map(|x| x * x).sum::<f32>().sqrt();
        let cosine: f32 = raw.iter().zip(Packed::new(pack(&raw)).values()).map(|(a, b)| a / length * b).sum();
        assert!(cosine > 0.999, "{cosine}");
    }
}
