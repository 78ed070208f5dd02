//! Skip-gram with negative sampling (Mikolov et al., 2013).

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::kernels::{add_scaled, column_sums, dot, sigmoid, vectorised};

const WINDOW: usize = 5;
const NEGATIVES: usize = 5;
const EPOCHS: usize = 3;
const RATE: f32 = 0.05;

/// A vector of `width` for each of `words` words, from sentences of word numbers. The vectors are centred and have a
/// mean square of 1.
pub fn skip_gram(sentences: &[Vec<usize>], words: usize, width: usize, seed: u64) -> Vec<f32> {
    let mut counts = vec![0_usize; words];
    sentences.iter().flatten().for_each(|&word| counts[word] += 1);
    // Negatives are drawn by frequency to the power 3/4.
    let copies = |(word, &count): (usize, &usize)| std::iter::repeat_n(word, (count as f32).powf(0.75).ceil() as usize);
    let noise: Vec<usize> = counts.iter().enumerate().flat_map(copies).collect();
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut vectors: Vec<f32> = (0..words * width).map(|_| rng.random_range(-0.5..0.5) / width as f32).collect();
    let (mut contexts, mut change) = (vec![0.0; words * width], vec![0.0; width]);
    let rounds = EPOCHS * sentences.len();
    for (round, sentence) in sentences.iter().cycle().take(rounds).enumerate() {
        let rate = RATE * (1.0 - round as f32 / rounds as f32);
        for (at, &word) in sentence.iter().enumerate() {
            let (reach, vector) = (rng.random_range(1..=WINDOW), &mut vectors[word * width..][..width]);
            for near in (at.saturating_sub(reach)..sentence.len().min(at + reach + 1)).filter(|&near| near != at) {
                let negatives = [(); NEGATIVES].map(|()| (noise[rng.random_range(0..noise.len())], 0.0));
                vectorised(
                    #[inline(always)]
                    || {
                        change.fill(0.0);
                        for (other, target) in std::iter::once((sentence[near], 1.0)).chain(negatives) {
                            let context = &mut contexts[other * width..][..width];
                            let step = rate * (target - sigmoid(dot(vector, context)));
                            add_scaled(&mut change, context, step);
                            add_scaled(context, vector, step);
                        }
                        add_scaled(vector, &change, 1.0);
                    },
                );
            }
        }
    }
    let sums = column_sums(&vectors, width);
    vectors.chunks_mut(width).for_each(|vector| add_scaled(vector, &sums, -1.0 / words as f32));
    super::standardised(vectors)
}
