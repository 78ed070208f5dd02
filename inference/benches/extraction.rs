//! The speed of the Chinese encoder and of a trained extractor, on texts that neither has seen before.
//!
//! `cargo bench -p tailboard-inference --bench extraction -- MODEL_DIR`

use std::path::Path;
use std::time::Instant;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tailboard_inference::entities::Extractor;
use tailboard_inference::{Encoder, Result, default_encoder};
use tailboard_text::{Language, Silent};

const WORDS: &str =
    "工作负责人 作业人员 未 没有 佩戴 装设 更换 检查 安全帽 接地线 主变 母线保护 在 配电室 进行 ， 并 验电";

/// The median seconds of `work` over `runs` sets of `count` new texts of `length` characters, after one warm-up.
fn median(runs: usize, count: usize, length: usize, work: impl Fn(&[&str]) -> Result<()>) -> Result<f64> {
    let (words, mut rng) = (Vec::from_iter(WORDS.split(' ')), ChaCha8Rng::seed_from_u64((runs * count) as u64));
    let mut seconds = Vec::new();
    for _ in 0..=runs {
        let mut text = || (0..).flat_map(|_| words[rng.random_range(0..words.len())].chars()).take(length).collect();
        let texts: Vec<String> = (0..count).map(|_| text()).collect();
        let start = Instant::now();
        work(&Vec::from_iter(texts.iter().map(String::as_str)))?;
        seconds.push(start.elapsed().as_secs_f64());
    }
    seconds[1..].sort_by(f64::total_cmp);
    Ok(seconds[1 + runs / 2])
}

fn main() -> Result<()> {
    let encoder = Encoder::load(default_encoder(Language::Chinese), 12, &Silent)?;
    for (runs, count, tokens) in [(21, 1, 32), (5, 32, 32), (5, 1, 512)] {
        let seconds = median(runs, count, tokens - 2, |texts| {
            let framed = texts.iter().map(|text| Ok(encoder.frame(&encoder.tokenize(text)?.ids)));
            encoder.states(&framed.collect::<Result<Vec<_>>>()?, 12, &Silent).map(drop)
        })?;
        println!(
            "encoder, 12 layers, {count} × {tokens} tokens: {:.0} tokens a second",
            (count * tokens) as f64 / seconds
        );
    }
    let Some(folder) = std::env::args().skip(1).find(|argument| !argument.starts_with("--")) else { return Ok(()) };
    let extractor = Extractor::load(Path::new(&folder), &Silent)?;
    for (runs, count, length) in [(51, 1, 32), (3, 300, 32), (1, 1, 20_000)] {
        let seconds = median(runs, count, length, |texts| extractor.extract(texts, &Silent).map(drop))?;
        println!("extraction, {count} × {length} characters: {:.1} ms a text", 1000.0 * seconds / count as f64);
    }
    Ok(())
}
