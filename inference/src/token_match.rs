//! How well passages answer a question, by matching token vectors: the late interaction of Khattab and Zaharia's ColBERT.
//!
//! Each of the question's tokens takes its nearest token in the passage, so 医生 finds 医务人员 wherever it stands in a
//! long clause. One vector for the whole sentence blurs that.

use tailboard_text::Silent;

use crate::kernels::{self, matrix};
use crate::{Encoder, Result};

/// The hub name of the encoder that this is meant for. It was trained on paraphrases, Chinese and English among them.
pub const MEANING_ENCODER: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
/// A sentence is read up to this many tokens.
const MOST_TOKENS: usize = 126;

/// For each passage, given as its sentences, the mean cosine of the question's tokens with their nearest in it.
pub fn token_match(encoder: &Encoder, question: &str, passages: &[Vec<&str>]) -> Result<Vec<f32>> {
    let width = encoder.width();
    let mut asked = token_vectors(encoder, &[question])?.concat();
    let mut sentences = token_vectors(encoder, &passages.concat())?.into_iter();
    let mut passages: Vec<Vec<f32>> =
        passages.iter().map(|own| sentences.by_ref().take(own.len()).flatten().collect()).collect();

    // An encoder's vectors all lean one way, which says nothing of any one token.
    let all = passages.concat();
    let (sums, count) = (kernels::column_sums(&all, width), (all.len() / width).max(1));
    for token in passages.iter_mut().chain([&mut asked]).flat_map(|tokens| tokens.chunks_mut(width)) {
        kernels::add_scaled(token, &sums, -1.0 / count as f32);
        kernels::normalise(token);
    }
    Ok(passages.iter().map(|passage| mean_of_nearest(&asked, passage, width)).collect())
}

/// Each text's token vectors, one after the other, without the framing tokens.
fn token_vectors(encoder: &Encoder, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
    let most = MOST_TOKENS.min(encoder.max_tokens() - 2);
    let framed =
        |text: &&str| encoder.tokenize(text).map(|tokens| encoder.frame(&tokens.ids[..tokens.ids.len().min(most)]));
    let states = encoder.states(&texts.iter().map(framed).collect::<Result<Vec<_>>>()?, encoder.depth(), &Silent)?;
    Ok(states.iter().map(|states| states.values(1..states.rows() - 1).collect()).collect())
}

fn mean_of_nearest(asked: &[f32], passage: &[f32], width: usize) -> f32 {
    if asked.is_empty() || passage.is_empty() {
        return 0.0;
    }
    let cosines = kernels::product(matrix(asked, width), matrix(passage, width).transposed());
    let nearest = cosines.chunks(passage.len() / width).map(|row| row.iter().copied().fold(f32::MIN, f32::max));
    nearest.sum::<f32>() / (asked.len() / width) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passage_that_holds_the_question_matches_it_fully() {
        let folder = tempfile::tempdir().unwrap();
        crate::testing::write_tiny_encoder(folder.path());
        let encoder = Encoder::load(&folder.path().to_string_lossy(), usize::MAX, &Silent).unwrap();
        let long = "主变检修".repeat(200);
        let passages = [vec![long.as_str()], vec!["线路巡视", "装设接地线"], vec![]];
        let scores = token_match(&encoder, "装设接地线", &passages).unwrap();
        assert!(scores[0] < 0.9 && (scores[1] - 1.0).abs() < 1e-4 && scores[2] == 0.0, "{scores:?}");
        assert_eq!(token_match(&encoder, "", &passages).unwrap(), [0.0; 3]);
    }
}
