//! What a phase-only panel makes of a field: its phase, on the amplitude of the panel's light.

use num_complex::Complex32;

use super::maps::{map, map_kernel};
use super::{Backend, Buffer};
use crate::engine::Kernel;
use crate::{Grid, Result};

/// Replaces the modulus of a field's values.
#[derive(Debug)]
pub(crate) struct Modulus {
    pixels: usize,
    kernel: Option<Kernel<'static>>,
}

impl Modulus {
    pub(crate) fn new(backend: &Backend, grid: Grid) -> Result<Self> {
        let pixels = grid.pixels();
        Ok(Self { pixels, kernel: map_kernel(backend, "set_modulus", pixels)? })
    }

    /// Queues the change of one channel, in place. `moduli` has a value for each pixel, or one for
    /// all. A value of 0 has phase 0.
    pub(crate) fn set(
        &mut self,
        field: &mut Buffer<Complex32>,
        channel: usize,
        moduli: &Buffer<f32>,
    ) -> Result<()> {
        let (start, shaped) = (channel * self.pixels, moduli.len() > 1);
        assert!(start + self.pixels <= field.len() && [1, self.pixels].contains(&moduli.len()));
        let Some(kernel) = &mut self.kernel else {
            let moduli = moduli.host();
            map(
                &mut field.host_mut()[start..][..self.pixels],
                #[inline(always)]
                |place, values| match shaped {
                    true => values.iter_mut().zip(&moduli[place]).for_each(|(u, &m)| set(u, m)),
                    false => values.iter_mut().for_each(|u| set(u, moduli[0])),
                },
            );
            return Ok(());
        };
        let count = self.pixels as u32;
        kernel.set_all((
            field.device(),
            start as u64,
            count,
            moduli.device(),
            u32::from(shaped),
        ))?;
        // SAFETY: both buffers were seen to hold what the kernel touches.
        unsafe { kernel.submit() }
    }
}

#[inline(always)]
fn set(value: &mut Complex32, modulus: f32) {
    let intensity = value.norm_sqr();
    let scaled = *value * (modulus / intensity.sqrt());
    *value = if intensity >= f32::MIN_POSITIVE { scaled } else { modulus.into() };
}
