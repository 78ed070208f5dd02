//! A checkpoint small enough for any test, and checks of gradients.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::{Device, Tensor, Var};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use crate::Result;
use crate::encoder::checkpoint::{CONFIG, TOKENIZER, WEIGHTS};
use crate::nn::{Params, Values, modify};
use crate::training::optimiser::Gradient;

const WIDTH: usize = 32;
const INNER: usize = 64;
const POSITIONS: usize = 512;

/// Writes a seeded BERT checkpoint of 2 layers and width 32 to `dir`. It knows ASCII letter by letter and every common
/// Chinese character, and texts that share characters get similar vectors.
///
/// # Panics
/// If the files cannot be written.
pub fn write_tiny_encoder(dir: &Path) {
    write_narrow_encoder(dir, 2);
}

/// The same with any number of layers.
pub fn write_narrow_encoder(dir: &Path, layers: usize) {
    let specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"].map(String::from);
    let ascii = ('!'..='~').filter(|c| !c.is_ascii_uppercase());
    let characters = ascii.chain("，。、：；！？（）《》".chars()).chain('一'..='龥').map(String::from);
    let continuations = ('0'..='9').chain('a'..='z').map(|c| format!("##{c}"));
    let vocabulary: Vec<String> = specials.into_iter().chain(characters).chain(continuations).collect();
    // Written by hand, since unoptimised JSON values of this size would slow every test.
    let entries: Vec<_> = vocabulary.iter().enumerate().map(|(id, token)| format!("{token:?}:{id}")).collect();
    let tokenizer = format!(
        r###"{{"version":"1.0","added_tokens":[],"pre_tokenizer":{{"type":"BertPreTokenizer"}},
"normalizer":{{"type":"BertNormalizer","clean_text":true,"handle_chinese_chars":true,"lowercase":false}},
"model":{{"type":"WordPiece","unk_token":"[UNK]","continuing_subword_prefix":"##","max_input_chars_per_word":100,"vocab":{{{}}}}}}}"###,
        entries.join(",")
    );
    let config = json!({
        "model_type": "bert", "hidden_size": WIDTH, "intermediate_size": INNER, "num_hidden_layers": layers,
        "num_attention_heads": 2, "max_position_embeddings": POSITIONS, "hidden_act": "gelu", "layer_norm_eps": 1e-12,
        "vocab_size": vocabulary.len(), "type_vocab_size": 2, "pad_token_id": 0, "hidden_dropout_prob": 0.1,
        "initializer_range": 0.02,
    });

    let mut tensors = HashMap::new();
    let mut add = |name: String, shape: &[usize], centre: f64, bound: f64| {
        let tensor = random(shape, tensors.len() as u64).affine(bound, centre).expect("f32 arithmetic");
        tensors.insert(name, tensor);
    };
    let tables = [("word", vocabulary.len(), 1.0), ("position", POSITIONS, 0.1), ("token_type", 2, 0.1)];
    for (name, rows, bound) in tables {
        add(format!("embeddings.{name}_embeddings.weight"), &[rows, WIDTH], 0.0, bound);
    }
    let mut modules = vec![("embeddings.LayerNorm".to_owned(), vec![WIDTH])];
    for layer in 0..layers {
        let square = ["self.query", "self.key", "self.value", "output.dense"].map(|name| format!("attention.{name}"));
        let square = square.iter().map(|name| (name.as_str(), vec![WIDTH, WIDTH]));
        let others = [
            ("attention.output.LayerNorm", vec![WIDTH]),
            ("intermediate.dense", vec![INNER, WIDTH]),
            ("output.dense", vec![WIDTH, INNER]),
            ("output.LayerNorm", vec![WIDTH]),
        ];
        modules.extend(square.chain(others).map(|(name, shape)| (format!("encoder.layer.{layer}.{name}"), shape)));
    }
    for (name, shape) in modules {
        add(format!("{name}.weight"), &shape, if shape.len() == 1 { 1.0 } else { 0.0 }, 0.15);
        add(format!("{name}.bias"), &shape[..1], 0.0, 0.05);
    }

    fs::create_dir_all(dir).expect("the folder can be made");
    fs::write(dir.join(TOKENIZER), tokenizer).expect("the tokenizer can be written");
    fs::write(dir.join(CONFIG), config.to_string()).expect("the configuration can be written");
    candle_core::safetensors::save(&tensors, dir.join(WEIGHTS)).expect("the weights can be written");
}

/// A tensor of seeded values between -1 and 1.
pub fn random(shape: &[usize], seed: u64) -> Tensor {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let values = (0..shape.iter().product()).map(|_| rng.random_range(-1.0..1.0_f32)).collect();
    Tensor::from_vec(values, shape, &Device::Cpu).expect("the values fill the shape")
}

/// Checks the gradients of `operation` against central differences, on random inputs of these shapes.
///
/// # Panics
/// If they disagree, or the operation fails.
pub fn assert_gradients(shapes: &[&[usize]], operation: impl Fn(&[Tensor]) -> Result<Tensor>) {
    const STEP: f32 = 1e-2;
    const TOLERANCE: f32 = 5e-3;
    let check = || -> Result<()> {
        let input = |(seed, shape): (u64, &&[usize])| Ok(Var::from_tensor(&random(shape, seed))?.into_inner());
        let inputs = (1..).zip(shapes).map(input).collect::<Result<Vec<_>>>()?;
        let loss = || -> Result<Tensor> {
            let output = operation(&inputs)?;
            Ok((random(output.dims(), 0) * output)?.sum_all()?)
        };
        let gradients = loss()?.backward()?;
        for (index, input) in inputs.iter().enumerate() {
            let gradient = gradients.get(input).unwrap_or_else(|| panic!("input {index} has no gradient"));
            for (at, &found) in Values::of(gradient)?.iter().enumerate() {
                let shifted = |by: f32| -> Result<f32> {
                    modify(input, |values| values[at] += by)?;
                    Ok(loss()?.to_scalar()?)
                };
                let expected = (shifted(STEP)? - shifted(-2.0 * STEP)?) / (2.0 * STEP);
                shifted(STEP)?;
                let close = (found - expected).abs() <= TOLERANCE * (1.0 + expected.abs());
                assert!(close, "input {index}, value {at}: the gradient is {found}, the difference {expected}");
            }
        }
        Ok(())
    };
    check().expect("the operation runs");
}

/// The names of the parameters that `loss` leaves without a gradient, or with one of zero.
pub fn without_gradient(params: &Params, loss: &Tensor) -> Result<Vec<String>> {
    let parameters = params.trainable();
    let mut names = Vec::new();
    for (parameter, gradient) in parameters.iter().zip(Gradient::of(loss, &parameters)?) {
        if !gradient.squared_norm()?.is_normal() {
            names.push(parameter.name.clone());
        }
    }
    Ok(names)
}
