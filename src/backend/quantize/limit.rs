//! Clipping the rare peaks of a speckled wave.

use num_complex::Complex32;

use crate::backend::maps::{Sums, map, map_kernel};
use crate::backend::{Backend, Buffer};
use crate::engine::Kernel;
use crate::{Optics, Result};

/// Limits each channel's intensity I to ΣI³/ΣI². That is three times the mean of even speckle, and
/// follows the brightest large part of an uneven wave. A wave of one amplitude stays as it is.
#[derive(Debug)]
pub(crate) struct Limiter {
    pixels: usize,
    moments: Sums,
    kernel: Option<Kernel<'static>>,
    limited: Buffer<Complex32>,
}

impl Limiter {
    pub(crate) fn new(backend: &Backend, optics: &Optics) -> Result<Self> {
        let pixels = optics.grid().pixels();
        Ok(Self {
            pixels,
            moments: Sums::new(backend, "sum_moments", pixels)?,
            kernel: map_kernel(backend, "limit_intensity", pixels)?,
            limited: Buffer::zeros(backend, optics.samples())?,
        })
    }

    /// Waits for a wave with these optics, and queues its limiting. A window is given the `limit` of the whole.
    pub(crate) fn apply(
        &mut self,
        wave: &Buffer<Complex32>,
        limit: Option<f32>,
    ) -> Result<&Buffer<Complex32>> {
        assert_eq!(wave.len(), self.limited.len());
        for start in (0..wave.len()).step_by(self.pixels) {
            let most = limit.map_or_else(|| self.limit(wave, start), Ok)?;
            if let Some(kernel) = &mut self.kernel {
                let place = (self.pixels as u32, start as u64);
                kernel.set_all((place.0, wave.device(), place.1, most, self.limited.device()))?;
                // SAFETY: both buffers hold the plane at `start`, and the kernel stays within it.
                unsafe { kernel.submit()? };
                continue;
            }
            map(&mut self.limited.host_mut()[start..][..self.pixels], |place, limited| {
                for (to, &u) in limited.iter_mut().zip(&wave.host()[start..][place]) {
                    *to = if u.norm_sqr() > most { u * (most / u.norm_sqr()).sqrt() } else { u };
                }
            });
        }
        Ok(&self.limited)
    }

    fn limit(&mut self, wave: &Buffer<Complex32>, start: usize) -> Result<f32> {
        // In units of the mean, no sum leaves the range of f32.
        let mean = self.moments(wave, start, 1.0)?[0] / self.pixels as f64;
        let [_, squares, cubes] = self.moments(wave, start, mean.recip() as f32)?;
        Ok((mean * cubes / squares) as f32)
    }

    /// Σx, Σx² and Σx³ over the plane at `start`, where x is `scale`·|u|².
    fn moments(&mut self, wave: &Buffer<Complex32>, start: usize, scale: f32) -> Result<[f64; 3]> {
        let pixels = self.pixels as u32;
        let sums = self.moments.take(
            |kernel, shares| {
                kernel.set_all((pixels, wave.device(), start as u64, scale, shares))?;
                // SAFETY: the wave holds the plane, and there is a share for each group.
                unsafe { kernel.submit() }
            },
            |place, sums| {
                let powers = wave.host()[start..][place].iter().map(|u| scale * u.norm_sqr());
                let add = |[a, b, c]: [f32; 3], x: f32| [a + x, b + x * x, c + x * x * x];
                sums[..3].copy_from_slice(&powers.fold([0.0; 3], add));
            },
        )?;
        Ok([sums[0], sums[1], sums[2]])
    }
}
