//! The crate's behaviour through its public interface, on a tiny checkpoint.

mod causes;
mod encoder;
mod entities;
mod grades;
mod hub;
mod lexicon;
mod ops;
mod sequences;
mod training;

use std::sync::LazyLock;

use tailboard_inference::{Encoder, testing};
use tailboard_text::Silent;

/// The tiny encoder, with both its layers.
fn tiny() -> &'static Encoder {
    static TINY: LazyLock<Encoder> = LazyLock::new(|| {
        let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("tiny-encoder");
        testing::write_tiny_encoder(&folder);
        Encoder::load(folder.to_str().unwrap(), 2, &Silent).unwrap()
    });
    &TINY
}

/// Settings for property tests that are quick and the same every time.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "value {at} is {found}, not {expected}");
    }
}

fn values(tensor: &candle_core::Tensor) -> Vec<f32> {
    tensor.flatten_all().unwrap().to_vec1().unwrap()
}
