//! Masking, measured on sentences that were written apart from its word lists.

use std::collections::BTreeMap;

use serde::Deserialize;
use tailboard_reader::personal::{MASK, mask};

#[derive(Deserialize)]
struct Sentence {
    text: String,
    personal: Vec<Detail>,
}

#[derive(Deserialize)]
struct Detail {
    start: usize,
    end: usize,
    kind: String,
}

#[test]
#[ignore = "needs the repository's data folder"]
fn recall_on_text_written_apart() {
    let lines = std::fs::read_to_string("../data/evaluation/masking.jsonl").unwrap();
    let mut hidden_of_all = BTreeMap::<String, (usize, usize)>::new();
    let (mut wrongly_hidden, mut other) = (0, 0);
    for line in lines.lines() {
        let sentence: Sentence = serde_json::from_str(line).unwrap();
        let masked: Vec<char> = mask(&sentence.text).chars().collect();
        for detail in &sentence.personal {
            // 某 and × stand where the author has already taken the name out.
            let is_hidden = masked[detail.start..detail.end].iter().all(|&c| c == MASK || "某×Xx".contains(c));
            let counts = hidden_of_all.entry(detail.kind.clone()).or_default();
            *counts = (counts.0 + usize::from(is_hidden), counts.1 + 1);
        }
        for (at, (old, new)) in sentence.text.chars().zip(masked).enumerate() {
            if !sentence.personal.iter().any(|detail| (detail.start..detail.end).contains(&at)) {
                other += 1;
                wrongly_hidden += usize::from(old != new);
            }
        }
    }
    println!("wholly hidden, of all: {hidden_of_all:?}; {wrongly_hidden} of {other} other characters hidden");
    assert!(hidden_of_all.values().all(|(hidden, all)| 10 * hidden >= 7 * all) && 100 * wrongly_hidden < other);
}
