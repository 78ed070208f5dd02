//! The encoder's opinion on which characters are in a person's name: one linear layer over its fourth layer's states.
//!
//! Masking asks for it where its own tagger is in doubt. The weights are built in, and fit the default Chinese encoder.

use std::iter::zip;

use tailboard_text::{Progress, Quiet, Span};

use crate::encoder::States;
use crate::kernels::{affine, matrix};
use crate::{Encoder, Error, Result};

/// On newspaper text the fourth layer tells names far better than the third, and the sixth no better.
const LAYERS: usize = 4;
/// The first, an inner and the last character of a name.
const PLACES: usize = 3;
/// The texts whose states are in memory at once.
const GROUP: usize = 512;
/// The encoder's identity ends the first line. Then come a row for each of a state's values, and the biases.
const TABLE: &str = include_str!("../data/name-weights.tsv");

/// Scores characters by how like part of a name they are where they stand.
pub struct NameScorer {
    encoder: Encoder,
    /// `[width + 1, PLACES]`, with the biases last.
    weights: Vec<f32>,
}

impl NameScorer {
    /// The built-in scorer, if `encoder` is the one that it was fitted to.
    pub fn built_in(encoder: &Encoder) -> Option<Self> {
        let (heading, rows) = TABLE.split_once('\n')?;
        let weights = rows.split_whitespace().map(|weight| weight.parse().expect("a weight is a number"));
        heading.ends_with(encoder.identity()).then(|| Self { encoder: encoder.clone(), weights: weights.collect() })
    }

    /// For each character of each short text, the log odds that it begins a name, is inside one and ends one, each
    /// against its being in none.
    pub fn log_odds(&self, texts: &[String], progress: &dyn Progress) -> Result<Vec<Vec<[f32; PLACES]>>> {
        let width = self.encoder.width();
        let (weights, biases) = self.weights.split_at(width * PLACES);
        let mut all = Vec::with_capacity(texts.len());
        for group in texts.chunks(GROUP) {
            if progress.cancelled() {
                return Err(Error::Cancelled);
            }
            for (text, (spans, states)) in zip(group, encode(&self.encoder, group, &Quiet(progress))?) {
                let scores = affine(matrix(&token_values(&states), width), matrix(weights, PLACES), Some(biases));
                // A blank has no token, and is in no name.
                let mut characters = vec![[f32::NEG_INFINITY; PLACES]; text.chars().count()];
                for (span, scores) in zip(spans, scores.as_chunks().0) {
                    characters[span.start..span.end].fill(*scores);
                }
                all.push(characters);
            }
        }
        Ok(all)
    }
}

/// Where each text's tokens lie, and their states.
fn encode(encoder: &Encoder, texts: &[String], progress: &dyn Progress) -> Result<Vec<(Vec<Span>, States)>> {
    let tokens = texts.iter().map(|text| encoder.tokenize(text)).collect::<Result<Vec<_>>>()?;
    let framed: Vec<_> = tokens.iter().map(|tokens| encoder.frame(&tokens.ids)).collect();
    let states = encoder.states(&framed, LAYERS, progress)?;
    Ok(zip(tokens.into_iter().map(|tokens| tokens.spans), states).collect())
}

/// `[tokens, width]`, without the framing tokens.
fn token_values(states: &States) -> Vec<f32> {
    states.values(1..states.rows() - 1).collect()
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use candle_core::{Device, Tensor};
    use itertools::Itertools;
    use serde::Deserialize;
    use tailboard_text::{Language, Silent};

    use super::*;
    use crate::nn::{self, Init, Params, Pass, Values};
    use crate::training::{BatchSize, Learner, Schedule, fit};
    use crate::{default_encoder, testing};

    /// The weight of the squared weights, beside the loss of all tokens.
    const PENALTY: f64 = 30.0;

    #[derive(Deserialize)]
    struct Example {
        text: String,
        people: Vec<(usize, usize)>,
    }

    impl Example {
        /// A token's place in a name, or `PLACES` if it is in none.
        fn class_of(&self, token: Span) -> usize {
            match self.people.iter().find(|(start, end)| (*start..*end).contains(&token.start)) {
                None => PLACES,
                Some(&(start, _)) if token.start == start => 0,
                Some(&(_, end)) if token.end < end => 1,
                Some(_) => 2,
            }
        }
    }

    /// Softmax regression on each token's state.
    struct Regression {
        /// Each example's states, and its tokens' classes.
        examples: Vec<(States, Vec<usize>)>,
        tokens: usize,
        weights: Tensor,
        biases: Tensor,
    }

    impl Learner for Regression {
        fn loss(&mut self, rows: &[usize], _: &mut Pass) -> Result<Tensor> {
            let values = rows.iter().map(|&row| token_values(&self.examples[row].0)).concat();
            let classes = rows.iter().map(|&row| self.examples[row].1.clone()).concat();
            let states = Tensor::from_vec(values, (classes.len(), self.weights.dim(1)?), &Device::Cpu)?;
            let loss = nn::cross_entropy(&nn::linear(&states, &self.weights, Some(&self.biases))?, &classes)?;
            let penalty = (self.weights.sqr()?.sum_all()? * (PENALTY / self.tokens as f64))?;
            Ok(((loss / classes.len() as f64)? + penalty)?)
        }

        fn score(&mut self) -> Result<Option<f64>> {
            Ok(None)
        }
    }

    fn train(encoder: &Encoder, examples: &[Example]) -> Result<NameScorer> {
        let texts = examples.iter().map(|example| example.text.clone()).collect_vec();
        let mut encoded = Vec::new();
        for (example, (spans, states)) in zip(examples, encode(encoder, &texts, &Silent)?) {
            encoded.push((states, spans.into_iter().map(|token| example.class_of(token)).collect_vec()));
        }
        let lengths = encoded.iter().map(|(_, classes)| classes.len()).collect_vec();
        let (params, width) = (Params::new(0), encoder.width());
        let mut regression = Regression {
            examples: encoded,
            tokens: lengths.iter().sum(),
            weights: params.get("weights", &[PLACES + 1, width], Init::Constant(0.0))?,
            biases: params.get("biases", &[PLACES + 1], Init::Constant(0.0))?,
        };
        let schedule = Schedule {
            epochs: 25,
            batch: BatchSize::Rows(64),
            rate: 5e-3,
            // Few characters are in names. The biases must learn that before the weights stand in for them.
            group_rates: vec![("biases".into(), 0.2)],
            ..Schedule::default()
        };
        fit("Training", &params, &mut regression, &lengths, &schedule, &Silent)?;

        let rows = Tensor::cat(&[regression.weights.t()?, regression.biases.unsqueeze(0)?], 0)?.contiguous()?;
        let against_none = |row: &[f32]| [0, 1, 2].map(|place| row[place] - row[PLACES]);
        let weights = Values::of(&rows)?.chunks(PLACES + 1).flat_map(against_none).collect();
        Ok(NameScorer { encoder: encoder.clone(), weights })
    }

    #[test]
    #[ignore = "rewrites data/name-weights.tsv from the folder that PEOPLE_EXAMPLES names"]
    fn train_the_name_scorer() {
        let lines = fs::read_to_string(env::var("PEOPLE_EXAMPLES").unwrap() + "/encoder.jsonl").unwrap();
        let examples: Vec<Example> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let encoder = Encoder::load(default_encoder(Language::Chinese), LAYERS, &Silent).unwrap();
        let weights = train(&encoder, &examples).unwrap().weights;
        let rows = weights.chunks(PLACES).map(|row| row.iter().map(|weight| format!("{weight:.3}")).join("\t"));
        let heading = format!("# Written by src/names.rs, for the encoder {}", encoder.identity());
        fs::write("data/name-weights.tsv", [heading].into_iter().chain(rows).join("\n") + "\n").unwrap();
    }

    #[test]
    fn scores_fall_on_the_characters_of_a_learnt_name() {
        let folder = tempfile::tempdir().unwrap();
        testing::write_tiny_encoder(folder.path());
        let encoder = Encoder::load(folder.path().to_str().unwrap(), LAYERS, &Silent).unwrap();
        assert!(NameScorer::built_in(&encoder).is_none());

        let text = "ab 作业人员未验电".to_owned();
        let examples = (0..640).map(|_| Example { text: text.clone(), people: vec![(4, 7)] }).collect_vec();
        let scored = train(&encoder, &examples).unwrap().log_odds(&[String::new(), text], &Silent).unwrap();
        let likeliest =
            |odds: &[f32; PLACES]| odds.iter().position_max_by(|a, b| a.total_cmp(b)).filter(|&at| odds[at] > 0.0);
        let places = scored[1].iter().map(likeliest).collect_vec();
        assert_eq!(places, [None, None, None, None, Some(0), Some(1), Some(2), None, None, None]);
        assert!(scored[0].is_empty());
    }
}
