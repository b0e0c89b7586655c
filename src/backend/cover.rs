//! Putting an opaque, luminous layer in the way of a wave.

use num_complex::Complex32;
use rayon::prelude::*;

use super::{Backend, Buffer};
use crate::Result;
use crate::engine::{Kernel, Tuning, WorkSize};

/// The samples that a scene can have behind one pixel.
pub(crate) const SHEETS: usize = 3;
/// The pixels that a thread takes at a time.
const CHUNK: usize = 1 << 14;

/// [`SHEETS`] planes of light from `start` on, and as many of labels.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Samples<'a> {
    pub light: &'a Buffer<Complex32>,
    pub start: usize,
    pub labels: &'a Buffer<u16>,
}

#[derive(Debug)]
pub(crate) struct Cover {
    pixels: usize,
    kernel: Option<Kernel<'static>>,
}

impl Cover {
    pub(crate) fn new(backend: &Backend, pixels: usize) -> Result<Self> {
        let Backend::OpenCl(engine) = backend else { return Ok(Self { pixels, kernel: None }) };
        let (mut kernel, group) = (engine.kernel("cover")?, Tuning::of(engine.device()).group);
        kernel.bind(WorkSize::new([pixels.next_multiple_of(group)]).local([group]))?;
        Ok(Self { pixels, kernel: Some(kernel) })
    }

    /// Where a pixel has a sample with this label, the first such replaces `wave`. `change` becomes
    /// what that adds to the wave, and 0 elsewhere.
    pub(crate) fn apply(
        &mut self,
        Samples { light, start, labels }: Samples,
        label: u16,
        wave: &mut Buffer<Complex32>,
        change: &mut Buffer<Complex32>,
    ) -> Result<()> {
        let (pixels, all) = (self.pixels, SHEETS * self.pixels);
        assert!(start + all <= light.len() && all <= labels.len());
        assert!(pixels == wave.len() && pixels == change.len());
        if let Some(kernel) = &mut self.kernel {
            let (shape, label) = ([pixels as u32, SHEETS as u32], u32::from(label));
            let (light, labels) = (light.device(), labels.device());
            kernel.set_all((
                light,
                start as u64,
                labels,
                shape,
                label,
                wave.device(),
                change.device(),
            ))?;
            // SAFETY: the buffers have the lengths asserted above, and the kernel stays within them.
            return unsafe { kernel.submit() };
        }
        let (light, labels) = (&light.host()[start..], labels.host());
        let planes = wave.host_mut().par_iter_mut().zip(change.host_mut()).enumerate();
        planes.with_min_len(CHUNK).for_each(|(pixel, (wave, change))| {
            let sample = (0..SHEETS).map(|s| s * pixels + pixel).find(|&i| labels[i] == label);
            let after = sample.map_or(*wave, |i| light[i]);
            (*change, *wave) = (after - *wave, after);
        });
        Ok(())
    }
}
