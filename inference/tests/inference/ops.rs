//! Each custom operation against a plain twin and against finite differences.

use candle_core::{Device, Tensor};
use rten_tensor::{AsView, Matrix, MatrixLayout};
use tailboard_inference::nn::{self, Adapter, Bags, Init, Linear, Params, Pass};
use tailboard_inference::testing::{assert_gradients, random};
use tailboard_inference::{Result, kernels};

use crate::{assert_close, values};

#[test]
fn linear() {
    assert_gradients(&[&[2, 3, 5], &[4, 5], &[4]], |x| nn::linear(&x[0], &x[1], Some(&x[2])));
    assert_gradients(&[&[1, 5], &[5, 4]], |x| nn::linear(&x[0], &x[1].t()?, None));
}

#[test]
fn the_products_of_rten_and_of_candle_agree() {
    let (a, b, bias) = (values(&random(&[7, 40], 1)), values(&random(&[9, 20], 2)), [0.5; 9]);
    let (a, b) = (kernels::block(&a, 40, 1..7, 10..30), kernels::matrix(&b, 20).transposed());
    let tensor = |matrix: Matrix<f32>| Tensor::from_vec(matrix.to_vec(), (matrix.rows(), matrix.cols()), &Device::Cpu);
    let by_candle = (tensor(a).unwrap().matmul(&tensor(b).unwrap()).unwrap() + 0.5).unwrap();
    assert_close(&kernels::affine(a, b, Some(&bias)), &values(&by_candle), 1e-5);
}

#[test]
fn layer_norm() {
    assert_gradients(&[&[3, 20], &[20], &[20]], |x| nn::layer_norm(&x[0], &x[1], &x[2], 1e-5));
}

#[test]
fn gelu() {
    assert_gradients(&[&[3, 7]], |x| nn::gelu(&(&x[0] * 3.0)?));
}

#[test]
fn attention_stays_within_each_sequence() {
    assert_gradients(&[&[6, 24]], |x| nn::attention(&x[0], &[3, 1, 0, 2], 2));
    let qkv = random(&[6, 24], 1);
    let alone = nn::attention(&qkv.narrow(0, 4, 2).unwrap(), &[2], 2).unwrap();
    assert_eq!(values(&nn::attention(&qkv, &[4, 2], 2).unwrap())[32..], values(&alone));
}

#[test]
fn pool() {
    assert_gradients(&[&[4, 3]], |x| nn::pool(&x[0], Bags::means([0..3, 2..4, 1..1])));
    let rows = Tensor::new(&[[1.0_f32], [3.0], [8.0]], &Device::Cpu).unwrap();
    assert_eq!(values(&nn::pool(&rows, Bags::means([0..2, 2..3, 1..1])).unwrap()), [2.0, 8.0, 0.0]);
}

#[test]
fn dropout_drops_its_share_and_only_in_training() {
    assert_gradients(&[&[4, 9]], |x| Pass::training(1).dropout(&x[0], 0.3));
    let ones = Tensor::new(&[1.0_f32; 4000], &Device::Cpu).unwrap();
    let dropped = values(&Pass::training(1).dropout(&ones, 0.25).unwrap());
    assert!((900..1100).contains(&dropped.iter().filter(|&&x| x == 0.0).count()));
    assert_close(&[dropped.iter().sum()], &[4000.0], 140.0);
    assert_eq!(values(&Pass::inference().dropout(&ones, 0.25).unwrap()), [1.0; 4000]);
}

#[test]
fn losses() {
    assert_gradients(&[&[2, 5]], |x| nn::cross_entropy(&x[0], &[4, 1]));
    assert_gradients(&[&[3]], |x| nn::binary_cross_entropy(&x[0], &[0.0, 1.0, 0.3]));
    let logits = random(&[2, 5], 1);
    let mean = candle_nn::loss::cross_entropy(&logits, &Tensor::new(&[4_u32, 1], &Device::Cpu).unwrap()).unwrap();
    assert_close(&values(&nn::cross_entropy(&logits, &[4, 1]).unwrap()), &values(&(mean * 2.0).unwrap()), 1e-5);
    let large = Tensor::new(&[500.0_f32, -500.0], &Device::Cpu).unwrap();
    assert_eq!(values(&nn::binary_cross_entropy(&large, &[0.0, 0.0]).unwrap()), [500.0]);
}

/// The largest difference, as a share of the largest expected value.
fn relative_error(found: &Tensor, expected: &Tensor) -> f32 {
    let largest = |values: Vec<f32>| values.into_iter().fold(0.0, |largest, value: f32| value.abs().max(largest));
    largest(values(&(found - expected).unwrap())) / largest(values(expected))
}

#[test]
fn a_stored_layer_in_int8_stays_near_f32_whatever_shares_its_batch() -> Result<()> {
    let (params, input) = (Params::new(1), random(&[700, 256], 1));
    let exact = Linear::new(&params, "layer", 256, 300)?.forward(&input)?;
    let stored = Linear::new(&Params::from_bytes(&params.to_bytes()?)?, "layer", 256, 300)?;
    let together = stored.forward(&input)?;
    assert!((1e-4..0.02).contains(&relative_error(&together, &exact)));
    assert_eq!(values(&stored.forward(&input.narrow(0, 699, 1)?)?), values(&together)[699 * 300..]);
    Ok(())
}

/// Finite differences cannot see through int8's steps, so the twin is candle's own differentiation.
#[test]
fn an_adapter_agrees_with_plain_products_forwards_backwards_and_merged() -> Result<()> {
    let (params, weight, bias) = (Params::new(1), random(&[24, 40], 1), random(&[24], 2));
    let down = params.get("layer.down", &[4, 40], Init::Uniform(1.0))?;
    let up = params.get("layer.up", &[4, 24], Init::Uniform(1.0))?;
    let input = params.get("input", &[5, 40], Init::Uniform(1.0))?;
    let adapted = Adapter::new(&params, "layer", 4, &values(&weight), values(&bias))?.forward(&input)?;
    let plain = input.matmul(&(down.t()?.matmul(&up)? + weight.t()?)?)?.broadcast_add(&bias)?;
    let merged = Adapter::merged(&params, "layer", 4, values(&weight), values(&bias))?.forward(&input)?;
    assert!(relative_error(&adapted, &plain) < 0.02 && relative_error(&merged, &plain) < 1e-5);
    let [ours, theirs] = [adapted, plain].map(|output| (output * random(&[5, 24], 3))?.sum_all()?.backward());
    let (ours, theirs) = (ours?, theirs?);
    for (tensor, tolerance) in [(&input, 0.02), (&down, 1e-5), (&up, 1e-5)] {
        assert!(relative_error(ours.get(tensor).unwrap(), theirs.get(tensor).unwrap()) < tolerance);
    }
    Ok(())
}
