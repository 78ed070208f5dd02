//! Joins arithmetic on slices to candle's automatic differentiation.

use std::cell::RefCell;
use std::ops::{Deref, Range};
use std::sync::{Mutex, PoisonError};

use candle_core::{CpuStorage, CustomOp3, Device, InplaceOp1, Layout, Shape, Storage, StorageRef, Tensor};

use crate::Result;

/// A tensor's values in row-major order, borrowed where they already lie so.
pub struct Values<'a>(Held<'a>);

enum Held<'a> {
    Borrowed(StorageRef<'a>, Range<usize>),
    Copied(Vec<f32>),
}

impl<'a> Values<'a> {
    /// Reads an f32 tensor.
    pub fn of(tensor: &'a Tensor) -> candle_core::Result<Self> {
        let (storage, layout) = tensor.storage_and_layout();
        if let (Storage::Cpu(CpuStorage::F32(_)), Some((start, end))) = (&*storage, layout.contiguous_offsets()) {
            return Ok(Self(Held::Borrowed(storage, start..end)));
        }
        Ok(Self(Held::Copied(tensor.flatten_all()?.to_vec1()?)))
    }
}

impl Deref for Values<'_> {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        match &self.0 {
            Held::Copied(values) => values,
            Held::Borrowed(storage, range) => match &**storage {
                Storage::Cpu(CpuStorage::F32(values)) => &values[range.clone()],
                _ => unreachable!("only f32 values on the CPU are borrowed"),
            },
        }
    }
}

/// What a backward pass is given.
pub struct Backward<'a, const N: usize> {
    /// The operation's inputs.
    pub inputs: [&'a [f32]; N],
    /// Which inputs need a gradient. For the others, an empty vector will do.
    pub wanted: [bool; N],
    /// The operation's output.
    pub output: &'a [f32],
    /// The gradient of the output.
    pub gradient: &'a [f32],
}

/// Makes `output`, which the caller computed from one to three `inputs`, a tensor whose gradient flows back to them
/// through `backward`. Check each use with `testing::assert_gradients`.
pub fn fused<const N: usize>(
    inputs: [&Tensor; N],
    output: Vec<f32>,
    shape: impl Into<Shape>,
    backward: impl Fn(Backward<'_, N>) -> [Vec<f32>; N] + Send + Sync + 'static,
) -> Result<Tensor> {
    const { assert!(N >= 1 && N <= 3, "candle's custom operations take one to three inputs") };
    let shape = shape.into();
    assert_eq!(output.len(), shape.elem_count(), "the output fills its shape");
    let [a, b, c] = [0, 1, 2].map(|index| inputs[index.min(N - 1)]);
    Ok(a.apply_op3(b, c, Fused::<N> { output: Mutex::new(output), shape, backward: Box::new(backward) })?)
}

type Differentiate<const N: usize> = dyn Fn(Backward<'_, N>) -> [Vec<f32>; N] + Send + Sync;

struct Fused<const N: usize> {
    output: Mutex<Vec<f32>>,
    shape: Shape,
    backward: Box<Differentiate<N>>,
}

impl<const N: usize> CustomOp3 for Fused<N> {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> candle_core::Result<(CpuStorage, Shape)> {
        let output = std::mem::take(&mut *self.output.lock().unwrap_or_else(PoisonError::into_inner));
        Ok((CpuStorage::F32(output), self.shape.clone()))
    }

    fn bwd(
        &self,
        a: &Tensor,
        b: &Tensor,
        c: &Tensor,
        output: &Tensor,
        gradient: &Tensor,
    ) -> candle_core::Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let inputs = &[a, b, c][..N];
        let values = inputs.iter().map(|input| Values::of(input)).collect::<candle_core::Result<Vec<_>>>()?;
        let gradients = (self.backward)(Backward {
            inputs: std::array::from_fn(|index| &*values[index]),
            wanted: std::array::from_fn(|index| inputs[index].track_op()),
            output: &Values::of(output)?,
            gradient: &Values::of(gradient)?,
        });
        let mut tensors = [None, None, None];
        for ((tensor, input), gradient) in tensors.iter_mut().zip(inputs).zip(gradients) {
            if input.track_op() && gradient.len() == input.elem_count() {
                *tensor = Some(Tensor::from_vec(gradient, input.shape(), &Device::Cpu)?);
            }
        }
        Ok(tensors.into())
    }
}

/// Changes a parameter's values in place, for every tensor that shares them.
pub fn modify(parameter: &Tensor, change: impl FnMut(&mut [f32])) -> Result<()> {
    struct Change<F>(RefCell<F>);
    impl<F: FnMut(&mut [f32])> InplaceOp1 for Change<F> {
        fn name(&self) -> &'static str {
            "modify"
        }

        fn cpu_fwd(&self, storage: &mut CpuStorage, layout: &Layout) -> candle_core::Result<()> {
            let (CpuStorage::F32(values), Some((start, end))) = (storage, layout.contiguous_offsets()) else {
                candle_core::bail!("only contiguous f32 tensors change in place");
            };
            self.0.borrow_mut()(&mut values[start..end]);
            Ok(())
        }
    }
    Ok(parameter.inplace_op1(&Change(RefCell::new(change)))?)
}
