//! Wavefronts that are mixtures of a few screens: exp(2πi·Σ mixₖ·screenₖ).

use num_complex::Complex32;

use super::host_screens::HostScreens;
use super::{Part, PartMut, Tones};
use crate::Result;
use crate::backend::lines::Io;
use crate::backend::maps::{map_kernel, resize, submit};
use crate::backend::{Backend, Buffer};
use crate::engine::{Kernel, Tuning, WorkSize};

/// The most (tone, pixel) pairs in a launch: 1 ms of a large GPU.
const BATCH_PAIRS: usize = 1 << 29;
const BATCH_TONES: usize = 1024;
/// The parts in which a product is summed.
const SHARES: usize = 64;

/// Some screens of one size. A mix has a number for each, and a buffer of mixes one mix after another.
#[derive(Debug)]
pub(crate) struct Screens {
    size: [usize; 2],
    values: Buffer<f32>,
    kernels: Option<Kernels>,
}

#[derive(Debug)]
struct Kernels {
    sum: Kernel<'static>,
    project: Kernel<'static>,
    add: Kernel<'static>,
    apply: Kernel<'static>,
    shares: Buffer<Complex32>,
}

/// The product of a plane with one wavefront.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mixing<'a> {
    pub mixes: &'a Buffer<f32>,
    pub index: usize,
    /// A further factor for each pixel.
    pub amplitudes: Option<&'a Buffer<f32>>,
    pub conjugate: bool,
    /// Whether it is added to what the output holds.
    pub adds: bool,
}

impl Screens {
    /// `values` holds one screen after another, row by row.
    pub(crate) fn new(backend: &Backend, size: [usize; 2], values: Vec<f32>) -> Result<Self> {
        let kernels = || -> Result<_> {
            let kernel = |name| map_kernel(backend, name, size[0] * size[1]).map(Option::unwrap);
            Ok(Kernels {
                sum: kernel("sum_mixed_tones")?,
                project: kernel("project_mixed_tones")?,
                add: kernel("add_tone_shares")?,
                apply: kernel("apply_mix")?,
                shares: Buffer::zeros(backend, BATCH_TONES * SHARES)?,
            })
        };
        let kernels = matches!(backend, Backend::OpenCl(_)).then(kernels).transpose()?;
        Ok(Self { size, values: Buffer::from_vec(backend, values)?, kernels })
    }

    fn host(&self) -> HostScreens<'_> {
        HostScreens { size: self.size, values: self.values.host() }
    }

    fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }

    fn terms(&self) -> usize {
        self.values.len() / self.pixels()
    }

    /// The kernels' `shape`.
    fn shape(&self) -> [u32; 4] {
        [self.size[0], self.pixels(), self.terms(), 0].map(|it| it as u32)
    }

    fn batches(&self, count: usize) -> impl Iterator<Item = [usize; 2]> + use<> {
        let batch = (BATCH_PAIRS / self.pixels()).clamp(1, BATCH_TONES);
        (0..count).step_by(batch).map(move |first| [first, count.min(first + batch)])
    }

    /// Queues the replacing of a plane by the sum of the tones, each with its own mix and amplitude.
    /// `progress` hears the share done after each batch, and stops the sum by failing.
    pub(crate) fn sum(
        &mut self,
        (tones, mixes): (Tones, &Buffer<f32>),
        amplitudes: &Buffer<Complex32>,
        (plane, start): PartMut,
        progress: impl Fn(f64) -> Result<()>,
    ) -> Result<()> {
        tones.check((amplitudes, 0));
        let (shape, terms, pixels) = (self.shape(), self.terms(), self.pixels());
        assert!(mixes.len() >= tones.count * terms && start + pixels <= plane.len());
        for [first, end] in self.batches(tones.count) {
            if let Some(Kernels { sum, .. }) = &mut self.kernels {
                let (screens, batch) = (self.values.device(), [first as u32, end as u32]);
                let (all, mixes, by) = (tones.all.device(), mixes.device(), amplitudes.device());
                submit(
                    sum,
                    (shape, screens, batch, all, mixes, by, plane.device(), start as u64),
                    0,
                    &[],
                )?;
            } else {
                let (batch, mixes) = (&tones.host()[first..end], &mixes.host()[first * terms..]);
                self.host().sum(
                    (batch, mixes),
                    &amplitudes.host()[first..],
                    &mut plane.host_mut()[start..],
                    first > 0,
                );
            }
            progress(end as f64 / tones.count as f64)?;
        }
        Ok(())
    }

    /// Queues the adjoint, which replaces the products.
    pub(crate) fn project(
        &mut self,
        (tones, mixes): (Tones, &Buffer<f32>),
        (plane, start): Part,
        (products, at): PartMut,
        progress: impl Fn(f64) -> Result<()>,
    ) -> Result<()> {
        tones.check((products, at));
        let (shape, terms, pixels) = (self.shape(), self.terms(), self.pixels());
        assert!(mixes.len() >= tones.count * terms && start + pixels <= plane.len());
        for [first, end] in self.batches(tones.count) {
            if let Some(Kernels { project, add, shares, .. }) = &mut self.kernels {
                let group = Tuning::of(project.engine().device()).group;
                let each = pixels.div_ceil(group).min(SHARES);
                project.bind(WorkSize::new([each * group, end - first]).local([group, 1]))?;
                let (screens, all, mixes) =
                    (self.values.device(), tones.all.device(), mixes.device());
                let (plane, shares) = (plane.device(), shares.device());
                submit(
                    project,
                    (shape, screens, first as u32, all, mixes, plane, start as u64, shares),
                    0,
                    &[],
                )?;
                resize(add, end - first)?;
                let [count, each, at] = [end - first, each, at + first].map(|it| it as u32);
                submit(add, (count, shares, each, products.device(), at), 0, &[])?;
            } else {
                let (batch, mixes) = (&tones.host()[first..end], &mixes.host()[first * terms..]);
                self.host().project(
                    (batch, mixes),
                    &plane.host()[start..],
                    &mut products.host_mut()[at + first..at + end],
                );
            }
            progress(end as f64 / tones.count as f64)?;
        }
        Ok(())
    }

    /// Queues a product.
    pub(crate) fn apply(&mut self, mixing: Mixing, mut io: Io) -> Result<()> {
        let (Mixing { mixes, index, amplitudes, conjugate, adds }, shape) = (mixing, self.shape());
        let (terms, pixels, starts) = (self.terms(), self.pixels(), [io.input().1, io.output().1]);
        assert!(
            mixes.len() >= (index + 1) * terms && amplitudes.is_none_or(|it| it.len() == pixels)
        );
        assert!(
            starts[0] + pixels <= io.input().0.len() && starts[1] + pixels <= io.output().0.len()
        );
        if let Some(Kernels { apply, .. }) = &mut self.kernels {
            let rule = [index as u32, conjugate.into(), adds.into(), amplitudes.is_some().into()];
            apply
                .set(0, shape)?
                .set(1, self.values.device())?
                .set(2, mixes.device())?
                .set(3, rule)?;
            apply.set(4, amplitudes.unwrap_or(mixes).device())?.set(5, io.input().0.device())?;
            apply.set(6, io.output().0.device())?.set(7, starts.map(|it| it as u64))?;
            // SAFETY: the kernel stays within the planes and the mix, which the buffers were seen to hold.
            return unsafe { apply.submit() };
        }
        let (source, to) = match io {
            Io::Apart(from, first, to, _) => (Some(&from.host()[first..]), to),
            Io::InPlace(to, _) => (None, to),
        };
        let (mix, amplitudes) =
            (&mixes.host()[index * terms..][..terms], amplitudes.map(Buffer::host));
        self.host().apply(
            (mix, amplitudes),
            [conjugate, adds],
            source,
            &mut to.host_mut()[starts[1]..],
        );
        Ok(())
    }
}
