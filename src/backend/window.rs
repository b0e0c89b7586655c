//! Adding one field to another through a window that is a column factor times a row factor.

use num_complex::Complex32;
use rayon::prelude::*;

use super::maps::map_kernel;
use super::{Backend, Buffer};
use crate::engine::Kernel;
use crate::{Optics, Result};

#[derive(Debug)]
pub(crate) struct Window {
    /// Channels, rows and columns.
    shape: [usize; 3],
    /// In each set, for each channel, those of the columns and then those of the rows.
    factors: Buffer<f32>,
    kernel: Option<Kernel<'static>>,
}

impl Window {
    /// With room for this many sets of factors.
    pub(crate) fn new(backend: &Backend, optics: &Optics, sets: usize) -> Result<Self> {
        let shape @ [channels, height, width] = optics.shape();
        Ok(Self {
            shape,
            factors: Buffer::zeros(backend, sets * channels * (width + height))?,
            kernel: map_kernel(backend, "add_windowed", optics.samples())?,
        })
    }

    /// Replaces the first sets.
    pub(crate) fn set(&mut self, factors: &[f32]) -> Result<()> {
        self.factors.write(0, factors)
    }

    /// Queues the adding of `field` to `sum`, times one set's column factors and another's row
    /// factors.
    pub(crate) fn add(
        &mut self,
        sets: [usize; 2],
        field: &Buffer<Complex32>,
        sum: &mut Buffer<Complex32>,
    ) -> Result<()> {
        let [channels, height, width] = self.shape;
        let (each, count) = (width + height, channels * height * width);
        assert!(field.len() == count && sum.len() == count);
        assert!(sets.iter().all(|set| (set + 1) * channels * each <= self.factors.len()));
        let first = [sets[0] * channels * each, sets[1] * channels * each + width];
        if let Some(kernel) = &mut self.kernel {
            let (size, first) = ([width as u32, height as u32], first.map(|at| at as u32));
            let factors = self.factors.device();
            kernel.set_all((field.device(), count as u64, size, factors, first, sum.device()))?;
            // SAFETY: the buffers have the lengths asserted above, and the kernel stays within them.
            return unsafe { kernel.submit() };
        }
        let factors = self.factors.host();
        let rows = sum.host_mut().par_chunks_mut(width).zip(field.host().par_chunks(width));
        rows.enumerate().for_each(|(line, (sum, field))| {
            let factors = &factors[line / height * each..];
            let down = factors[first[1] + line % height];
            if down != 0.0 {
                for ((sum, value), across) in sum.iter_mut().zip(field).zip(&factors[first[0]..]) {
                    *sum += value * (across * down);
                }
            }
        });
        Ok(())
    }
}
