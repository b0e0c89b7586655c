//! Running an element-wise map or a sum, on either back end.

use std::ops::Range;

use rayon::prelude::*;

use super::Backend;
use crate::Result;
use crate::engine::{self, ArgList, Kernel, Tuning, WorkSize};

/// The elements that a thread takes at a time. Several such stretches fit a core's own cache.
pub(super) const CHUNK: usize = 1 << 12;
/// The most sums in one pass.
pub(super) const SUMS: usize = 16;
/// The parts in which a GPU takes a sum: enough to fill a large one.
const SHARES: usize = 512;
/// Running sums that are kept apart, so that the compiler can put them in a vector.
pub(super) const LANES: usize = 16;

/// On OpenCL, the kernel `name` with a work-item for each of `count` elements.
pub(super) fn map_kernel(
    backend: &Backend,
    name: &str,
    count: usize,
) -> Result<Option<Kernel<'static>>> {
    let Backend::OpenCl(engine) = backend else { return Ok(None) };
    let mut kernel = engine.kernel(name)?;
    resize(&mut kernel, count).map(|()| Some(kernel))
}

/// Gives such a kernel another count.
pub(super) fn resize(kernel: &mut Kernel<'static>, count: usize) -> Result<()> {
    let group = Tuning::of(kernel.engine().device()).group;
    kernel.bind(WorkSize::new([count.next_multiple_of(group)]).local([group])).map(drop)
}

/// Queues a kernel of `kernels/elementwise.cl`, whose buffers must each have `needed` values or more.
pub(super) fn submit(
    kernel: &mut Kernel<'static>,
    arguments: impl ArgList<'static>,
    needed: usize,
    lengths: &[usize],
) -> Result<()> {
    assert!(lengths.iter().all(|&length| length >= needed));
    kernel.set_all(arguments)?;
    // SAFETY: these kernels stop at their count, which the buffers have been seen to hold.
    unsafe { kernel.submit() }
}

/// Gives `work` each stretch of `values`, with its place. Mark the closure `#[inline(always)]`, so
/// that it is compiled for the vectors chosen at run time.
pub(super) fn map<T: Send>(values: &mut [T], work: impl Fn(Range<usize>, &mut [T]) + Sync) {
    values.par_chunks_mut(CHUNK).enumerate().for_each(|(index, part)| {
        let place = index * CHUNK..index * CHUNK + part.len();
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || work(place, part),
        );
    });
}

/// Sums over a fixed number of elements. They are taken in shares that do not depend on the
/// threads, and the shares are added in order in f64, so a result repeats bit for bit.
#[derive(Debug)]
pub(super) struct Sums {
    count: usize,
    shares: Vec<[f32; SUMS]>,
    /// The kernel, and the shares, which are its last argument.
    device: Option<(Kernel<'static>, engine::Buffer<[f32; SUMS]>)>,
}

impl Sums {
    pub(super) fn new(backend: &Backend, name: &str, count: usize) -> Result<Self> {
        let Backend::OpenCl(engine) = backend else {
            let shares = vec![[0.0; SUMS]; count.div_ceil(CHUNK)];
            return Ok(Self { count, shares, device: None });
        };
        let group = Tuning::of(engine.device()).group;
        let shares = vec![[0.0; SUMS]; count.div_ceil(group).min(SHARES)];
        let kernel = map_kernel(backend, name, shares.len() * group)?;
        let device = kernel.zip(Some(engine::Buffer::zeros(engine, shares.len())?));
        Ok(Self { count, shares, device })
    }

    /// The sums. On OpenCL, `launch` submits the kernel; on the CPU, `share` sums a stretch.
    pub(super) fn take(
        &mut self,
        launch: impl FnOnce(&mut Kernel<'static>, &engine::Buffer<[f32; SUMS]>) -> Result<()>,
        share: impl Fn(Range<usize>, &mut [f32; SUMS]) + Sync,
    ) -> Result<[f64; SUMS]> {
        if let Some((kernel, shares)) = &mut self.device {
            launch(kernel, shares)?;
            shares.read(0, &mut self.shares)?;
        } else {
            self.shares.par_iter_mut().enumerate().for_each(|(index, sums)| {
                let place = index * CHUNK..self.count.min((index + 1) * CHUNK);
                pulp::Arch::new().dispatch(
                    #[inline(always)]
                    || share(place, sums),
                );
            });
        }
        Ok(std::array::from_fn(|k| self.shares.iter().map(|share| f64::from(share[k])).sum()))
    }
}

/// Σ a·b.
#[inline(always)]
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
