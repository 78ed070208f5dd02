//! Fits the tagger's weights to the sentences that `data/starter/people/compose.py` writes.

use std::{env, fs};

use itertools::Itertools;
use serde::Deserialize;
use tailboard_text::fold_char;

use super::candidates::{Candidate, Sentence};
use super::tagger::{Scored, Weights, probabilities};

const EPOCHS: usize = 4;
const LEARNING_RATE: f32 = 0.3;
/// Smaller weights are left out. Thousands of rare neighbours have one.
const NEGLIGIBLE: f32 = 0.1;
/// A prime. Stepping through the examples by it mixes the kinds of sentence without a random generator.
const STRIDE: usize = 7919;

#[derive(Deserialize)]
struct Example {
    text: String,
    people: Vec<(usize, usize)>,
}

/// One step of AdaGrad on a sentence's likelihood.
fn learn<'a>(
    candidates: &[Candidate<'a>],
    people: &[(usize, usize)],
    weights: &mut Weights<'a>,
    squares: &mut Weights<'a>,
) {
    let expected = probabilities(&candidates.iter().map(|candidate| Scored::new(candidate, weights)).collect_vec());
    for (candidate, probability) in candidates.iter().zip(&expected) {
        // The readings of one right stretch share the credit for it.
        let readings = candidates.iter().zip(&expected).filter(|(other, _)| other.range == candidate.range);
        let is_right = people.contains(&(candidate.range.start, candidate.range.end));
        let wanted = if is_right { probability / readings.map(|(_, share)| share).sum::<f64>() } else { 0.0 };
        for (feature, value) in &candidate.features {
            let gradient = (probability - wanted) as f32 * value;
            let square = squares.entry(*feature).or_insert(1.0);
            *square += gradient * gradient;
            *weights.entry(*feature).or_default() -= LEARNING_RATE * gradient / square.sqrt();
        }
    }
}

#[test]
#[ignore = "rewrites data/people-weights.tsv from the folder that PEOPLE_EXAMPLES names"]
fn train_the_tagger() {
    let lines = fs::read_to_string(env::var("PEOPLE_EXAMPLES").unwrap() + "/tagger.jsonl").unwrap();
    let examples: Vec<Example> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let chars = examples.iter().map(|example| example.text.chars().map(fold_char).collect_vec()).collect_vec();
    let texts = chars.iter().map(String::from_iter).collect_vec();
    let mut usable = Vec::new();
    for ((example, chars), text) in examples.iter().zip(&chars).zip(&texts) {
        let candidates = Sentence::new(text, chars).candidates();
        let is_candidate = |&(start, end): &(usize, usize)| candidates.iter().any(|found| found.range == (start..end));
        if !candidates.is_empty() && example.people.iter().all(is_candidate) {
            usable.push((candidates, &example.people));
        }
    }
    assert!(usable.len() > 10_000 && usable.len() % STRIDE != 0);

    // The mean of the last epoch's weights depends less on its final examples than the last weights do.
    let (mut weights, mut squares, mut sums, mut summed) =
        (Weights::default(), Weights::default(), Weights::default(), 0.0);
    for step in 0..EPOCHS * usable.len() {
        let (candidates, people) = &usable[step * STRIDE % usable.len()];
        learn(candidates, people, &mut weights, &mut squares);
        if step >= (EPOCHS - 1) * usable.len() && step % 100 == 0 {
            weights.iter().for_each(|(feature, weight)| *sums.entry(*feature).or_default() += weight);
            summed += 1.0;
        }
    }
    let means = sums.iter().map(|(feature, sum)| (feature, sum / summed)).filter(|(_, mean)| mean.abs() >= NEGLIGIBLE);
    let rows = means.map(|(feature, mean)| format!("{}\t{mean:.2}\n", feature.join("\t"))).sorted().join("");
    fs::write("data/people-weights.tsv", format!("# Written by src/personal/training.rs.\n{rows}")).unwrap();
}
