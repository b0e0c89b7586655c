//! Two maps of each sample by itself: an elliptical mask, and the squared modulus.

use num_complex::Complex32;
use rayon::prelude::*;

use super::maps::map_kernel;
use super::{Backend, Buffer};
use crate::engine::Kernel;
use crate::{Optics, Result};

/// An ellipse on a plane of samples, with an edge one sample wide. Pairs are `[column, row]`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ellipse {
    /// A sample lies at (index + roll) mod size, which puts a spectrum's frequencies in order.
    pub roll: [usize; 2],
    pub center: [f32; 2],
    pub radii: [f32; 2],
}

/// Keeps the values inside an [`Ellipse`].
#[derive(Debug)]
pub(crate) struct EllipseMask {
    size: [usize; 2],
    kernel: Option<Kernel<'static>>,
}

/// Takes |u|².
#[derive(Debug)]
pub(crate) struct SquaredModulus {
    kernel: Option<Kernel<'static>>,
}

impl Ellipse {
    fn coverage(&self, place: [usize; 2]) -> f32 {
        let [x, y] = [0, 1].map(|i| (place[i] as f32 - self.center[i]) / self.radii[i]);
        let inside = (1.0 - (x * x + y * y).sqrt()) * self.radii[0].min(self.radii[1]);
        (inside + 0.5).clamp(0.0, 1.0)
    }
}

impl EllipseMask {
    pub(crate) fn new(backend: &Backend, optics: &Optics) -> Result<Self> {
        let kernel = map_kernel(backend, "mask_ellipse", optics.grid().pixels())?;
        Ok(Self { size: optics.grid().size(), kernel })
    }

    /// Queues the masking of the plane at `start`, in place.
    pub(crate) fn apply(
        &mut self,
        field: &mut Buffer<Complex32>,
        start: usize,
        ellipse: Ellipse,
    ) -> Result<()> {
        let ([width, height], Ellipse { roll, center, radii }) = (self.size, ellipse);
        assert!(start + width * height <= field.len());
        let Some(kernel) = &mut self.kernel else {
            let rows = field.host_mut()[start..][..width * height].par_chunks_mut(width);
            rows.enumerate().for_each(|(row, values)| {
                for (col, value) in values.iter_mut().enumerate() {
                    let place = [(col + roll[0]) % width, (row + roll[1]) % height];
                    *value *= ellipse.coverage(place);
                }
            });
            return Ok(());
        };
        let [size, roll] = [self.size, roll].map(|pair| pair.map(|n| n as u32));
        let shape = [center[0], center[1], radii[0], radii[1]];
        kernel.set_all((field.device(), start as u64, size, roll, shape))?;
        // SAFETY: the field was seen to hold the plane, and the kernel stays within it.
        unsafe { kernel.submit() }
    }
}

impl SquaredModulus {
    pub(crate) fn new(backend: &Backend, samples: usize) -> Result<Self> {
        Ok(Self { kernel: map_kernel(backend, "square_modulus", samples)? })
    }

    /// Queues the replacing of `intensity` by the field's. Both have the planned samples.
    pub(crate) fn apply(
        &mut self,
        field: &Buffer<Complex32>,
        intensity: &mut Buffer<f32>,
    ) -> Result<()> {
        let Some(kernel) = &mut self.kernel else {
            let pairs = intensity.host_mut().par_iter_mut().zip(field.host());
            pairs.with_min_len(1 << 14).for_each(|(out, value)| *out = value.norm_sqr());
            return Ok(());
        };
        let count = field.len().min(intensity.len());
        kernel.set_all((field.device(), count as u64, intensity.device()))?;
        // SAFETY: the kernel stops at `count`, which both buffers hold.
        unsafe { kernel.submit() }
    }
}
