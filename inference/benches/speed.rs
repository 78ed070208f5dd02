//! Our side of `benches/peers.py`, which names the work. Each mode prints its median seconds.
//!
//! `speed encoder|stock COUNT TOKENS` and `speed tuning COUNT TOKENS RANK` time sequences of new tokens.
//! `speed extraction MODEL TEXTS GROUP` times the lines of a file, so many in a call.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::Instant;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::BertModel;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tailboard_inference::encoder::TunedLayers;
use tailboard_inference::entities::Extractor;
use tailboard_inference::nn::{Params, Pass};
use tailboard_inference::training::{BatchSize, Learner, Schedule, fit};
use tailboard_inference::{Encoder, default_encoder, hub, testing};
use tailboard_text::{Language, Silent};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LAYERS: usize = 12;

/// The first time is a warm-up.
fn median(mut seconds: Vec<f64>) -> f64 {
    seconds[1..].sort_by(f64::total_cmp);
    seconds[seconds.len().div_ceil(2)]
}

/// Times `work` on sequences that it has not met, so that nothing is remembered.
fn on_new_tokens(count: usize, tokens: usize, work: impl Fn(Vec<Vec<u32>>) -> Result<()>) -> Result<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let run = |_| {
        let sequences = (0..count).map(|_| (0..tokens).map(|_| rng.random_range(700..7000)).collect()).collect();
        let start = Instant::now();
        work(sequences).map(|()| start.elapsed().as_secs_f64())
    };
    Ok(median((0..=(1000 / (count * tokens)).max(5)).map(run).collect::<Result<_>>()?))
}

fn stock(name: &str, count: usize, tokens: usize) -> Result<f64> {
    let folder = hub::locate(name, &Silent)?;
    let weights = candle_core::safetensors::load(folder.join("model.safetensors"), &Device::Cpu)?;
    let config = serde_json::from_slice(&fs::read(folder.join("config.json"))?)?;
    let model = BertModel::load(VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu), &config)?;
    on_new_tokens(count, tokens, |sequences| {
        let ids = Tensor::new(sequences, &Device::Cpu)?;
        Ok(model.forward(&ids, &ids.zeros_like()?, None).map(drop)?)
    })
}

/// The top three layers under the real training loop, which asks for a loss once in every step.
struct Steps {
    layers: TunedLayers,
    states: Tensor,
    lengths: Vec<usize>,
    starts: Vec<Instant>,
}

impl Learner for Steps {
    fn loss(&mut self, _: &[usize], pass: &mut Pass) -> tailboard_inference::Result<Tensor> {
        self.starts.push(Instant::now());
        Ok((self.layers.forward(&self.states, &self.lengths, pass)? * &self.states)?.mean_all()?)
    }

    fn score(&mut self) -> tailboard_inference::Result<Option<f64>> {
        Ok(None)
    }
}

fn tuning(encoder: &Encoder, count: usize, tokens: usize, rank: usize) -> Result<f64> {
    let (params, states) = (Params::new(1), testing::random(&[count * tokens, encoder.width()], 1));
    let layers = TunedLayers::new(encoder, 3, rank, &params)?;
    let mut steps = Steps { layers, states, lengths: vec![tokens; count], starts: Vec::new() };
    let schedule = Schedule { epochs: 1, batch: BatchSize::Rows(1), rate: 1e-4, ..Schedule::default() };
    fit("", &params, &mut steps, &[1; 9], &schedule, &Silent)?;
    Ok(median(steps.starts.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64()).collect()))
}

fn extraction(model: &str, file: &str, group: usize) -> Result<f64> {
    let (extractor, lines) = (Extractor::load(Path::new(model), &Silent)?, fs::read_to_string(file)?);
    extractor.extract(&["预热"], &Silent)?;
    let (texts, start) = (Vec::from_iter(lines.lines()), Instant::now());
    texts.chunks(group).try_for_each(|texts| extractor.extract(texts, &Silent).map(drop))?;
    Ok(start.elapsed().as_secs_f64())
}

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let name = default_encoder(Language::Chinese);
    let load = || Encoder::load(name, LAYERS, &Silent);
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let seconds = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["encoder", count, tokens] => {
            let encoder = load()?;
            let work = |sequences: Vec<_>| Ok(encoder.states(&sequences, LAYERS, &Silent).map(drop)?);
            on_new_tokens(count.parse()?, tokens.parse()?, work)?
        }
        ["stock", count, tokens] => stock(name, count.parse()?, tokens.parse()?)?,
        ["tuning", count, tokens, rank] => tuning(&load()?, count.parse()?, tokens.parse()?, rank.parse()?)?,
        ["extraction", model, file, group] => extraction(model, file, group.parse()?)?,
        _ => return Err("run benches/peers.py, which calls this".into()),
    };
    println!("{seconds}");
    Ok(())
}
