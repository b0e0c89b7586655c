//! What comes before an encoding: allowing for the beam, and then keeping half of the spectrum or
//! blurring against aliasing.

use std::f64::consts::{PI, TAU};

use num_complex::{Complex32, Complex64};

use super::{Encoding, Options};
use crate::backend::fringes::Divider;
use crate::backend::{Backend, Buffer};
use crate::fft::{self, Convolution, Direction, Factored, Io, Transfer};
use crate::{Optics, Result};

#[derive(Debug)]
pub(super) struct Prefilter {
    divider: Option<Divider>,
    filter: Option<Separable>,
}

impl Prefilter {
    /// What these options ask for, if anything.
    pub(super) fn new(
        backend: &Backend,
        optics: &Optics,
        options: &Options,
    ) -> Result<Option<Self>> {
        let mut divider = None;
        if options.encoding.has_amplitude() && !options.beam.is_flat() {
            let weights = options.beam.divisors(optics.grid())?.into_iter().map(f32::recip);
            divider = Some(Divider::new(backend, optics, weights.collect())?);
        }
        let filter = Separable::new(backend, optics, options)?;
        Ok((divider.is_some() || filter.is_some()).then_some(Self { divider, filter }))
    }

    pub(super) fn apply<'a>(
        &'a mut self,
        mut field: &'a Buffer<Complex32>,
    ) -> Result<&'a Buffer<Complex32>> {
        if let Some(divider) = &mut self.divider {
            field = divider.apply(field)?;
        }
        match &mut self.filter {
            Some(filter) => filter.apply(field),
            None => Ok(field),
        }
    }
}

/// A separable filter for each channel, and the field that has passed it.
#[derive(Debug)]
struct Separable {
    convolution: Convolution,
    transfer: Transfer,
    pixels: usize,
    filtered: Buffer<Complex32>,
}

impl Separable {
    fn new(backend: &Backend, optics: &Optics, options: &Options) -> Result<Option<Self>> {
        let is_blurred = options.encoding == Encoding::DoublePhase && options.anti_alias > 0.0;
        if !is_blurred && !options.encoding.has_sideband() {
            return Ok(None);
        }
        let size = optics.grid().size();
        let convolution = Convolution::new(backend, size, size)?;
        let period = convolution.period();
        let transfer = convolution.factored(optics.channels(), |channel| {
            let response = |axis: usize| {
                let lags = (0..period[axis]).map(|i| fft::lag(i, period[axis]) as f64);
                match options.sideband.direction()[axis] {
                    _ if is_blurred => gaussian(lags, options.anti_alias),
                    0.0 => lags.map(|lag| f64::from(lag == 0.0).into()).collect(),
                    // What the carrier will move to between 0 and half a turn a pixel.
                    sign => half_band(lags, sign / 4.0 - options.carrier(optics, channel)[axis]),
                }
            };
            let sines2 = period.map(|length| vec![0.0; length]);
            Factored { responses: [0, 1].map(response), sines2, depth: 0.0 }
        })?;
        let filtered = Buffer::zeros(backend, optics.samples())?;
        Ok(Some(Self { convolution, transfer, pixels: optics.grid().pixels(), filtered }))
    }

    fn apply(&mut self, field: &Buffer<Complex32>) -> Result<&Buffer<Complex32>> {
        for (channel, start) in (0..field.len()).step_by(self.pixels).enumerate() {
            let io = Io::Apart(field, start, &mut self.filtered, start);
            self.convolution.apply(&self.transfer, channel, Direction::Forward, io)?;
        }
        Ok(&self.filtered)
    }
}

/// Of any scale, since the field is then divided by its peak.
fn gaussian(lags: impl Iterator<Item = f64>, deviation: f64) -> Vec<Complex64> {
    lags.map(|lag| (-0.5 * (lag / deviation).powi(2)).exp().into()).collect()
}

/// Passes the frequencies within a quarter of a turn a pixel of `center`.
fn half_band(lags: impl Iterator<Item = f64>, center: f64) -> Vec<Complex64> {
    let sinc = |lag: f64| if lag == 0.0 { 0.5 } else { (PI * lag / 2.0).sin() / (PI * lag) };
    lags.map(|lag| Complex64::from_polar(sinc(lag), TAU * center * lag)).collect()
}
