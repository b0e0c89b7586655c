//! The band-limited waves of some points, from their formula.
//!
//! The formula, with no edge, is summed on a grid that is fine enough for none of its rays to alias
//! into the window, and wider than the panel by the window's response. That response then filters
//! it down to the panel's pixels. The fine grid is several shifted copies of a coarse one, which go
//! through one at a time.

use num_complex::{Complex32, Complex64};

use super::Model;
use super::band::Band;
use super::budget::Budget;
use super::source::Source;
use crate::backend::lines::fast_length;
use crate::backend::wave_sum::{Wave, WaveSum};
use crate::backend::{Backend, Buffer};
use crate::fft::{Convolution, Factored, Transfer, lag};
use crate::{Grid, Optics, Result};

#[derive(Debug)]
pub(super) struct FilteredSum {
    /// The samples along each side of a pixel.
    pub fineness: usize,
    optics: Optics,
    model: Model,
    padded: Grid,
    sum: WaveSum,
    copy: Buffer<Complex32>,
    convolution: Convolution,
    /// One for each copy.
    filters: Transfer,
}

impl FilteredSum {
    pub(super) fn new(
        backend: &Backend,
        optics: &Optics,
        (model, budget): (Model, Budget),
        fineness: usize,
    ) -> Result<Self> {
        let (grid, margin) = (optics.grid(), Band::WINDOW.tail(budget));
        let padded = grid.padded(margin);
        let lengths = padded.size().map(fast_length);
        let convolution = Convolution::of_planes(backend, [lengths, lengths, grid.size()], 1)?;
        let period = convolution.period();
        let filters = convolution.factored(fineness * fineness, |copy| {
            let responses = [0, 1].map(|axis| {
                let offset = margin as f64 - shift(copy, fineness)[axis];
                let tap = |i| Band::WINDOW.response(lag(i, period[axis]) as f64 + offset);
                (0..period[axis]).map(|i| Complex64::from(tap(i) / fineness as f64)).collect()
            });
            Factored { responses, sines2: period.map(|length| vec![0.0; length]), depth: 0.0 }
        })?;
        Ok(Self {
            fineness,
            optics: optics.clone(),
            model,
            padded,
            sum: WaveSum::new(backend, padded, model.shape(), budget.0)?,
            copy: Buffer::zeros(backend, padded.pixels())?,
            convolution,
            filters,
        })
    }

    /// Queues the adding of `count` points to one channel of `values`. `wave` gives the wave, if
    /// any, that a source makes of each.
    pub(super) fn add(
        &mut self,
        (values, channel): (&mut Buffer<Complex32>, usize),
        count: usize,
        wave: impl Fn(&Source, usize) -> Option<Wave> + Sync,
        progress: impl Fn(f64) -> Result<()>,
    ) -> Result<()> {
        let (wavelength, copies) = (self.optics.wavelengths()[channel], self.fineness.pow(2));
        // A cancelled run leaves layers behind.
        self.convolution.clear_layers();
        for copy in 0..copies {
            let source = Source::whole(self.padded, wavelength, self.model);
            let source = source.shifted(shift(copy, self.fineness));
            let progress = |share| progress((copy as f64 + share) / copies as f64);
            self.copy.fill_zero()?;
            self.sum.add(&mut self.copy, 0, wavelength, count, |n| wave(&source, n), progress)?;
            self.convolution.add_planes(
                &self.copy,
                self.padded.size(),
                0..1,
                &self.filters,
                copy,
            )?;
        }
        self.convolution.add_layers_to(values, channel * self.optics.grid().pixels())
    }
}

/// How far a copy lies to the right and below, in pixels.
fn shift(copy: usize, fineness: usize) -> [f64; 2] {
    [copy % fineness, copy / fineness].map(|steps| steps as f64 / fineness as f64)
}
