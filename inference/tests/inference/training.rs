use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use candle_core::Tensor;
use candle_nn::Optimizer;
use tailboard_inference::encoder::{States, TunedLayers};
use tailboard_inference::nn::{self, Bags, Embedding, Init, Linear, Params, Pass};
use tailboard_inference::testing::{random, without_gradient};
use tailboard_inference::training::{BatchSize, History, Learner, Schedule, fit};
use tailboard_inference::{Error, ModelFolder, Result};
use tailboard_text::{Progress, Silent};

use crate::{assert_close, tiny, values};

/// Learns whether a row's number is odd. Its dev scores are given, and it notes the weights at each.
struct Parity {
    table: Embedding,
    head: Linear,
    scores: Vec<f64>,
    scored: Vec<Vec<f32>>,
}

impl Parity {
    fn new(params: &Params, scores: &[f64]) -> Self {
        let table = Embedding::new(params, "table", 8, 4, Init::Uniform(0.5)).unwrap();
        Self { table, head: Linear::new(params, "head", 4, 2).unwrap(), scores: scores.to_vec(), scored: Vec::new() }
    }

    fn train(seed: u64, scores: &[f64], progress: &dyn Progress) -> (Self, Params, Result<History>) {
        let params = Params::new(seed);
        let mut learner = Self::new(&params, scores);
        let (batch, averaged_epochs) = (BatchSize::Rows(2), 1.0);
        let schedule =
            Schedule { epochs: 20, patience: 2, batch, rate: 0.1, averaged_epochs, seed, ..Schedule::default() };
        let history = fit("Parity", &params, &mut learner, &[1; 8], &schedule, progress);
        (learner, params, history)
    }
}

impl Learner for Parity {
    fn loss(&mut self, rows: &[usize], pass: &mut Pass) -> Result<Tensor> {
        let vectors = pass.dropout(&self.table.forward(Bags::single(rows.iter().copied()))?, 0.1)?;
        nn::cross_entropy(&self.head.forward(&vectors)?, &rows.iter().map(|row| row % 2).collect::<Vec<_>>())
    }

    fn score(&mut self) -> Result<Option<f64>> {
        self.scored.push(values(&self.head.weight));
        Ok(self.scores.get(self.scored.len() - 1).copied())
    }
}

struct CancelAfter(u64, AtomicU64);

impl Progress for CancelAfter {
    fn stage(&self, _: &str, _: u64) {}
    fn advance(&self, steps: u64) {
        self.1.fetch_add(steps, Ordering::Relaxed);
    }
    fn cancelled(&self) -> bool {
        self.1.load(Ordering::Relaxed) >= self.0
    }
}

#[test]
fn a_seed_reproduces_a_run_that_learns() {
    let [first, again, other] = [1, 1, 2].map(|seed| Parity::train(seed, &[], &Silent));
    assert_eq!(first.1.to_bytes().unwrap(), again.1.to_bytes().unwrap());
    assert_ne!(first.1.to_bytes().unwrap(), other.1.to_bytes().unwrap());
    let history = first.2.unwrap();
    assert!(history.best == 19 && history.epochs[19].loss < 0.1 * history.epochs[0].loss);
}

#[test]
fn training_stops_early_and_keeps_the_best_weights() {
    let (learner, _, history) = Parity::train(1, &[-3.0, -1.0, -2.0, -2.0, 9.0], &Silent);
    let history = history.unwrap();
    assert_eq!((history.epochs.len(), history.best), (4, 1));
    assert_eq!(values(&learner.head.weight), learner.scored[1]);
    assert!(history.curve().contains("Dev score: -1.000 in epoch 2"));
}

#[test]
fn an_interrupted_run_keeps_its_best_weights() {
    let (learner, _, history) = Parity::train(1, &[2.0, 1.0], &CancelAfter(10, AtomicU64::new(0)));
    assert!(history.unwrap().interrupted);
    assert_eq!(values(&learner.head.weight), learner.scored[0]);
    assert!(matches!(Parity::train(1, &[], &CancelAfter(2, AtomicU64::new(0))).2, Err(Error::Cancelled)));
}

#[test]
fn the_optimiser_agrees_with_candles_adamw() {
    struct Square(Tensor);
    impl Learner for Square {
        fn loss(&mut self, _: &[usize], _: &mut Pass) -> Result<Tensor> {
            Ok(self.0.sqr()?.sum_all()?)
        }
        fn score(&mut self) -> Result<Option<f64>> {
            Ok(None)
        }
    }
    let (params, start) = (Params::new(0), random(&[3, 4], 1));
    let mut ours = Square(params.get("group.weight", &[3, 4], Init::Values(values(&start))).unwrap());
    let group_rates = vec![("group.".into(), 0.2)];
    let schedule = Schedule { epochs: 5, group_rates, warm_up: 0.0, clip: 1e9, ..Schedule::default() };
    fit("Square", &params, &mut ours, &[1], &schedule, &Silent).unwrap();

    let theirs = candle_core::Var::from_tensor(&start).unwrap();
    let mut optimiser = candle_nn::AdamW::new_lr(vec![theirs.clone()], 0.0).unwrap();
    for share in [0.9, 0.7, 0.5, 0.3, 0.1] {
        optimiser.set_learning_rate(0.2 * share);
        optimiser.backward_step(&theirs.sqr().unwrap().sum_all().unwrap()).unwrap();
    }
    assert_close(&values(&ours.0), &values(&theirs), 1e-4);
}

#[test]
fn every_parameter_of_the_tuned_layers_gets_a_gradient() {
    let params = Params::new(0);
    let tuned = TunedLayers::new(tiny(), 2, 0, &params).unwrap();
    params.get("unused", &[1], Init::Constant(0.0)).unwrap();
    let (input, lengths) = States::stack(&tiny().states(&[tiny().frame(&[700, 701])], 0, &Silent).unwrap()).unwrap();
    let output = tuned.forward(&input, &lengths, &mut Pass::training(1)).unwrap();
    let loss = (random(output.dims(), 0) * output).unwrap().sum_all().unwrap();
    assert_eq!(without_gradient(&params, &loss).unwrap(), ["unused"]);
}

#[test]
fn a_model_folder_holds_one_model_of_one_kind_and_format() {
    let dir = tempfile::tempdir().unwrap();
    let [_, last] = [1, 2].map(|seed| {
        let (learner, params, history) = Parity::train(seed, &[], &Silent);
        ModelFolder::save(dir.path(), "parity", Some(&tiny().with_depth(1)), &seed, &params, &history.unwrap())
            .unwrap();
        learner
    });
    assert_eq!(dir.path().read_dir().unwrap().count(), 3);
    let folder = ModelFolder::open(dir.path()).unwrap();
    assert_eq!((folder.description::<u64>("parity").unwrap(), folder.encoder(&Silent).unwrap().depth()), (2, 1));
    assert_eq!(values(&Parity::new(&folder.params().unwrap(), &[]).head.weight), values(&last.head.weight));
    assert!(folder.description::<u64>("grades").unwrap_err().to_string().contains("not of grades"));
    std::fs::write(dir.path().join("model.json"), r#"{"format": 99}"#).unwrap();
    assert!(ModelFolder::open(dir.path()).unwrap_err().to_string().contains("format 99"));
}

#[test]
fn a_cached_model_is_trained_once_however_many_ask_at_once() {
    let (cache, runs) = (tempfile::tempdir().unwrap(), AtomicUsize::new(0));
    let ask = |inputs: &[u8]| {
        let train = |path: &std::path::Path| {
            runs.fetch_add(1, Ordering::Relaxed);
            let (_, params, history) = Parity::train(1, &[], &Silent);
            ModelFolder::save(path, "parity", None, &(), &params, &history?).map(drop)
        };
        ModelFolder::cached_in(cache.path(), "parity", &[inputs], train).unwrap()
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| ask(b"examples")))));
    assert_eq!(runs.load(Ordering::Relaxed), 1);
    ask(b"other examples");
    assert_eq!(runs.into_inner(), 2);
}
