//! Mining, word vectors, homophones and the aligner.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use tailboard_inference::align::{Aligner, Example, Form};
use tailboard_inference::entities::Tally;
use tailboard_inference::kernels::{dot, normalise};
use tailboard_inference::lexicon::{Homophones, mine, principal_components, skip_gram};
use tailboard_inference::{Encoder, default_encoder};
use tailboard_text::{Language, Silent};

#[test]
fn mining_joins_compounds_and_drops_function_words() {
    let texts = ["已经更换了母差保护", "我们检查母差保护", "我们已经更换母差保护和避雷器"];
    let mined: BTreeMap<_, _> = mine(texts, 100).into_iter().map(|found| (found.term, found.count)).collect();
    assert_eq!((mined.get("母差保护"), mined.get("更换")), (Some(&3), Some(&2)), "{mined:?}");
    assert!(!["我们", "已经", "避雷器"].iter().any(|word| mined.contains_key(*word)));
    assert_eq!(mine(texts, 1)[0].count, 3);
}

#[test]
fn words_of_like_contexts_get_like_vectors() {
    // Words 0 and 1 stand among 4 and 5, and words 2 and 3 among 6 and 7.
    let sentences = (0..400).map(|n| vec![4 + n % 4 / 2 * 2, n % 4, 5 + n % 4 / 2 * 2]).collect_vec();
    let mut vectors = skip_gram(&sentences, 8, 8, 1);
    vectors.chunks_mut(8).for_each(normalise);
    let cosine = |a: usize, b: usize| dot(&vectors[a * 8..][..8], &vectors[b * 8..][..8]);
    assert!(cosine(0, 1) > 0.8 && cosine(2, 3) > 0.8 && cosine(0, 2) < 0.0);
}

#[test]
fn the_first_principal_component_follows_the_spread() {
    let rows = [[9.0, 1.0, 0.1], [5.0, 5.0, -0.2], [1.0, 9.0, 0.1]].concat();
    let lengths = principal_components(&rows, 3, 1).iter().map(|value| value.abs()).collect_vec();
    crate::assert_close(&lengths, &[1.5_f32.sqrt(), 0.0, 1.5_f32.sqrt()], 1e-3);
}

#[test]
fn homophones_replace_their_share_one_for_one() {
    let text = "遮栏拦住10kV".repeat(500);
    let mistyped = Homophones::among([text.as_str()]).mistype(&text, 0.05);
    let changed = text.chars().zip_eq(mistyped.chars()).filter(|(a, b)| a != b).collect_vec();
    assert!(
        (75..125).contains(&changed.len()) && changed.iter().all(|pair| matches!(pair, ('栏', '拦') | ('拦', '栏')))
    );
}

/// Each distinct word of a MaintNorm file with its commonest normal form, and each one-word normal form's count.
fn maintnorm(name: &str) -> (Vec<(String, String)>, BTreeMap<String, usize>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/maintnorm").join(name);
    let text = std::fs::read_to_string(path).unwrap().to_lowercase();
    let is_word = |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_alphabetic());
    let pairs =
        text.lines().filter_map(|line| line.split_once('\t')).filter(|&(raw, normal)| is_word(raw) && is_word(normal));
    let counts: BTreeMap<_, _> = pairs.clone().counts().into_iter().collect();
    let by_count = counts.into_iter().sorted_by_key(|&((raw, _), count)| (raw, std::cmp::Reverse(count)));
    let words = by_count.map(|((raw, normal), _)| (raw.to_owned(), normal.to_owned())).dedup_by(|a, b| a.0 == b.0);
    (words.collect(), pairs.map(|(_, normal)| normal.to_owned()).counts().into_iter().collect())
}

/// As in a workspace, the training file's normal forms are the vocabulary, and each other word may be merged into one.
#[test]
#[ignore = "needs ../shared and the English encoder"]
fn the_aligner_beats_edit_distance_on_maintnorm() {
    let ((train, listed), (test, _)) = (maintnorm("train.norm"), maintnorm("test.norm"));
    // Of the listed words, those seen once are most like the unlisted ones that are already right.
    let train = train.into_iter().filter(|(raw, _)| listed.get(raw).is_none_or(|&count| count == 1)).collect_vec();
    let encoder = Encoder::load(default_encoder(Language::English), 6, &Silent).unwrap();
    let forms = |words: &[&str]| {
        let vectors = encoder.sentence_vectors(words, &Silent).unwrap();
        words
            .iter()
            .zip(vectors)
            .map(|(word, vector)| Form::new(word, vector, "", listed.get(*word).copied().unwrap_or(0)))
            .collect_vec()
    };
    let words = listed.keys().map(String::as_str).collect_vec();
    let targets = forms(&words);
    let example = |((_, normal), form): (&(String, String), Form)| Example {
        form,
        same: words.iter().positions(|word| word == normal).collect(),
    };
    let examples =
        train.iter().zip(forms(&train.iter().map(|pair| pair.0.as_str()).collect_vec())).map(example).collect_vec();
    let aligner = Aligner::learn(&examples, &targets, |_, _| true).unwrap();

    let unlisted = test.iter().filter(|(raw, _)| !listed.contains_key(raw)).collect_vec();
    let tally = |proposals: Vec<Option<&str>>| {
        let right = proposals.iter().zip(&unlisted).filter(|(into, (_, normal))| **into == Some(normal)).count();
        Tally::new(
            unlisted.iter().filter(|(raw, normal)| raw != normal).count(),
            proposals.iter().flatten().count(),
            right,
        )
    };
    let propose = |form: &Form| {
        aligner.best(form, &targets, |_| true).filter(|best| best.1 >= Aligner::THRESHOLD).map(|best| words[best.0])
    };
    let ours = tally(forms(&unlisted.iter().map(|pair| pair.0.as_str()).collect_vec()).iter().map(propose).collect());
    let nearest = |raw: &str| {
        words.iter().copied().filter(|word| strsim::osa_distance(raw, word) == 1).max_by_key(|word| listed[*word])
    };
    let baseline = tally(unlisted.iter().map(|(raw, _)| nearest(raw)).collect());
    println!("{} unlisted words\naligner: {ours:?}\none edit: {baseline:?}", unlisted.len());
    assert!(ours.f1 > baseline.f1);
}
