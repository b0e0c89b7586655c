//! Multiplying a plane by a phase and an amplitude for each pixel.

use num_complex::Complex32;

use super::maps::{map, map_kernel};
use super::phase::{half_turns, polar};
use super::{Backend, Buffer};
use crate::Result;
use crate::engine::Kernel;

/// The factor scale·amplitude·exp(i·turns·offset), and what is kept of the product.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Weights<'a> {
    /// In fixed point.
    pub offsets: &'a Buffer<u32>,
    /// −1, 0 or 1.
    pub turns: i32,
    pub amplitudes: &'a Buffer<f32>,
    pub scale: f32,
    /// If given, only the real part is kept, and this is added to it.
    pub real: Option<f32>,
}

/// Applies [`Weights`] to planes of one size.
#[derive(Debug)]
pub(crate) struct Weigher {
    pixels: usize,
    kernel: Option<Kernel<'static>>,
}

impl Weigher {
    pub(crate) fn new(backend: &Backend, pixels: usize) -> Result<Self> {
        Ok(Self { pixels, kernel: map_kernel(backend, "weigh_light", pixels)? })
    }

    /// Queues the change of the plane at `start`, in place.
    pub(crate) fn apply(
        &mut self,
        light: &mut Buffer<Complex32>,
        start: usize,
        Weights { offsets, turns, amplitudes, scale, real }: Weights,
    ) -> Result<()> {
        let pixels = self.pixels;
        assert!(start + pixels <= light.len() && [offsets.len(), amplitudes.len()] == [pixels; 2]);
        if let Some(kernel) = &mut self.kernel {
            kernel.set_all((
                pixels as u32,
                light.device(),
                start as u64,
                offsets.device(),
                turns,
                amplitudes.device(),
                scale,
                real.map_or([0.0; 2], |bias| [1.0, bias]),
            ))?;
            // SAFETY: each buffer was seen to hold the plane, and the kernel stays within it.
            return unsafe { kernel.submit() };
        }
        map(
            &mut light.host_mut()[start..][..pixels],
            #[inline(always)]
            |place, values| {
                let factors = offsets.host()[place.clone()].iter().zip(&amplitudes.host()[place]);
                for (u, (&offset, amplitude)) in values.iter_mut().zip(factors) {
                    let product = *u * polar(scale * amplitude, turns as f32 * half_turns(offset));
                    *u = real.map_or(product, |bias| (product.re + bias).into());
                }
            },
        );
        Ok(())
    }
}
