//! The BiLSTM against PyTorch, the CRF against brute force, and the pointer against its formula.

use std::collections::HashMap;

use candle_core::{Device, Tensor, Var};
use itertools::Itertools;
use proptest::prelude::*;
use tailboard_inference::nn::crf::{Chain, negative_log_likelihood};
use tailboard_inference::nn::{self, TokenSpan, band, span_scores};
use tailboard_inference::testing::{assert_gradients, random};

use crate::{assert_close, seeded, values};

#[test]
fn the_bilstm_agrees_with_pytorch() {
    let stored: HashMap<String, Vec<f32>> = serde_json::from_str(include_str!("../pytorch/bilstm.json")).unwrap();
    let matrix =
        |name: &str, columns: usize| Tensor::from_vec(stored[name].clone(), ((), columns), &Device::Cpu).unwrap();
    let bias = matrix("input_bias", 1).flatten_all().unwrap();
    let gates = nn::linear(&matrix("input", 4), &matrix("input_weight", 4), Some(&bias)).unwrap();
    let recurrent = Var::from_tensor(&matrix("recurrent", 3)).unwrap();
    let output = nn::bilstm(&gates, &recurrent, &[3, 1, 5]).unwrap();
    assert_close(&values(&output), &stored["output"], 1e-5);
    let gradients = output.sqr().unwrap().sum_all().unwrap().backward().unwrap();
    assert_close(&values(gradients.get(&recurrent).unwrap()), &stored["recurrent_gradient"], 1e-5);
}

#[test]
fn gradients_agree_with_finite_differences() {
    assert_gradients(&[&[7, 16], &[16, 2]], |x| nn::bilstm(&x[0], &x[1], &[2, 0, 4, 1]));
    assert_gradients(&[&[6, 9], &[10, 10]], |x| negative_log_likelihood(&x[0], &x[1], &[4, 2], &[1, 2, 3, 8, 0, 4]));
    assert_gradients(&[&[6, 12]], |x| span_scores(&x[0], &[4, 2], 2, 3));
}

#[test]
fn a_span_scores_its_ends_with_rotary_positions() {
    let (projected, head) = (random(&[4, 12], 3), 4);
    let rows = projected.to_vec2::<f32>().unwrap();
    let expected = band(4, 3).cartesian_product(0..2).map(|(span, kind)| {
        let (query, key) = (&rows[span.start], &rows[span.end - 1][head..]);
        // Rotating both by their positions is rotating the key by the distance.
        let pair = |(at, speed): (usize, f32)| {
            let (sin, cos) = ((span.len() - 1) as f32 * speed).sin_cos();
            query[at] * (key[at] * cos - key[at + 1] * sin) + query[at + 1] * (key[at] * sin + key[at + 1] * cos)
        };
        -6.0 + (pair((0, 1.0)) + pair((2, 0.01))) / 2.0 + query[2 * head + kind] + key[head + 2 + kind]
    });
    assert_close(&values(&span_scores(&projected, &[4], 2, 3).unwrap()), &expected.collect_vec(), 1e-5);
}

/// Every labelling of the tokens from `start` on with two types, as its tags and its spans.
fn labellings(start: usize, length: usize) -> Vec<(Vec<usize>, Vec<TokenSpan>)> {
    if start == length {
        return vec![Default::default()];
    }
    let entities = (start + 1..=length).cartesian_product(0..2).map(|(end, kind)| {
        let tags = match end - start {
            1 => vec![4],
            width => [vec![1], vec![2; width - 2], vec![3]].concat(),
        };
        (tags.iter().map(|tag| tag + 4 * kind).collect_vec(), vec![TokenSpan { start, end, kind }])
    });
    let continued = |(tags, spans): (Vec<usize>, Vec<TokenSpan>)| {
        let rests = labellings(start + tags.len(), length).into_iter();
        rests.map(move |rest| ([tags.clone(), rest.0].concat(), [spans.clone(), rest.1].concat()))
    };
    entities.chain([(vec![0], Vec::new())]).flat_map(continued).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_crf_agrees_with_brute_force(length in 1..6_usize, seed: u32, scale in 0.5..30.0_f64) {
        let emissions = (random(&[length, 9], seed.into()) * scale).unwrap();
        let transitions = (random(&[10, 10], u64::from(seed) + 1) * 2.0).unwrap();
        let (emitted, moved) = (values(&emissions), values(&transitions));
        let score = |tags: &[usize]| {
            let path = [&[9], tags, &[9]].concat();
            let steps = path.iter().tuple_windows().map(|(from, to)| moved[from * 10 + to]);
            steps.chain(tags.iter().enumerate().map(|(token, tag)| emitted[token * 9 + tag])).map(f64::from).sum::<f64>()
        };
        let all = labellings(0, length);
        let partition: f64 = all.iter().map(|(tags, _)| score(tags).exp()).sum();

        let gold = &all[seed as usize % all.len()].0;
        let loss = negative_log_likelihood(&emissions, &transitions, &[length], gold).unwrap();
        assert_close(&values(&loss), &[(partition.ln() - score(gold)) as f32], 1e-3);

        let chain = Chain::new(&moved);
        let (best_tags, best_spans) = all.iter().max_by(|a, b| score(&a.0).total_cmp(&score(&b.0))).unwrap();
        prop_assert_eq!(&chain.viterbi(&emitted), best_tags);
        let lattice = chain.lattice(&emitted);
        prop_assert_eq!(&lattice.spans(Some(best_tags)).iter().map(|found| found.0).collect_vec(), best_spans);

        let found: HashMap<_, _> = lattice.spans(None).into_iter().collect();
        for span in all.iter().flat_map(|(_, spans)| spans).unique() {
            let holding = all.iter().filter(|(_, spans)| spans.contains(span));
            let marginal = (holding.map(|(tags, _)| score(tags).exp()).sum::<f64>() / partition) as f32;
            // A span that is not listed is less probable than 1%.
            let (listed, tolerance) = found.get(span).map_or((0.0, 0.0101), |&listed| (listed, 1e-4));
            assert_close(&[listed], &[marginal], tolerance);
        }
    }
}
