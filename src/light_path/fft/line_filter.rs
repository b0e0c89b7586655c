//! Linear convolution along one axis, between two sets of weights.

use num_complex::{Complex32, Complex64};
use rustfft::FftPlanner;

use super::direction::Direction;
use super::order::{frequency_at, lag, line_spectrum};
use super::{Along, Io};
use crate::Result;
use crate::backend::lines::{Kind, Lines, MakeLines, Pass, Transfer, fast_length, narrow};
use crate::backend::{Backend, Buffer};

/// `out[j] = after(j)·Σ response(j − i)·before(i)·in[i]` along every row or column, in one pass.
#[derive(Debug)]
pub(crate) struct LineFilter {
    backend: Backend,
    lines: Lines,
    count: usize,
    samples: [usize; 2],
    /// Room on the host for a window.
    shares: Vec<Complex32>,
}

/// One choice of a [`LineFilter`]'s three functions.
#[derive(Debug)]
pub(crate) struct Taps {
    weights: [Buffer<Complex32>; 2],
    pub transfer: Buffer<Complex32>,
}

impl LineFilter {
    /// For `count` lines a plane, with `[input, output]` samples in each.
    pub(crate) fn new(
        backend: &Backend,
        along: Along,
        count: usize,
        samples: [usize; 2],
    ) -> Result<Self> {
        Self::with(Lines::new, backend, along, count, samples)
    }

    pub(super) fn with(
        make: MakeLines,
        backend: &Backend,
        along: Along,
        count: usize,
        samples: [usize; 2],
    ) -> Result<Self> {
        let lines = make(backend, along, fast_length(samples[0].max(samples[1])), count)?;
        Ok(Self { backend: backend.clone(), lines, count, samples, shares: Vec::new() })
    }

    /// The functions are called for the samples and the lags that occur.
    pub(crate) fn taps(
        &self,
        before: impl Fn(usize) -> Complex64,
        response: impl Fn(isize) -> Complex64,
        after: impl Fn(usize) -> Complex64,
    ) -> Result<Taps> {
        let (length, [input, output]) = (self.lines.length(), self.samples);
        let upload = |values: Vec<Complex64>| {
            let mut values: Vec<_> = values.into_iter().map(narrow).collect();
            values.resize(values.len().max(length), Complex32::ZERO);
            Buffer::from_vec(&self.backend, values)
        };
        let occurs = 1 - input as isize..output as isize;
        let lags = (0..2 * length).map(|i| lag(i, 2 * length));
        let response: Vec<_> = lags
            .map(|lag| if occurs.contains(&lag) { response(lag) } else { Complex64::ZERO })
            .collect();
        let fft = FftPlanner::new().plan_fft_forward(2 * length);
        Ok(Taps {
            weights: [
                upload((0..input).map(before).collect())?,
                upload((0..output).map(after).collect())?,
            ],
            transfer: upload(line_spectrum(&response, 2, &*fft))?,
        })
    }

    /// Room for a transfer function that [`Self::set_window`] makes.
    pub(crate) fn window(&self) -> Result<Buffer<Complex32>> {
        Buffer::zeros(&self.backend, 2 * self.lines.length())
    }

    /// Makes `window` pass this share of each frequency, in turns a sample.
    pub(crate) fn set_window(
        &mut self,
        window: &mut Buffer<Complex32>,
        share: impl Fn(f64) -> f32,
    ) -> Result<()> {
        let period = window.len();
        let frequency = |i| lag(frequency_at(i, period, 2), period) as f64 / period as f64;
        self.shares.clear();
        self.shares
            .extend((0..period).map(|i| Complex32::from(share(frequency(i)) / period as f32)));
        window.write(0, &self.shares)
    }

    /// Queues a window or the [response](Taps::transfer) of some taps on one plane, with `add` onto
    /// what the output holds.
    pub(crate) fn convolve(
        &mut self,
        transfer: &Buffer<Complex32>,
        add: bool,
        io: Io,
    ) -> Result<()> {
        let pass = Pass::new(Kind::Filter, self.count, 2, self.samples);
        self.lines.run(&Pass { transfer: Some(Transfer::Shared(transfer)), add, ..pass }, io)
    }

    /// Queues the filter, times `scale`, on consecutive planes. The adjoint maps outputs to inputs.
    pub(crate) fn apply(
        &mut self,
        taps: &Taps,
        direction: Direction,
        planes: usize,
        scale: f64,
        io: Io,
    ) -> Result<()> {
        let conjugate = direction == Direction::Adjoint;
        let sides = if conjugate { [1, 0] } else { [0, 1] };
        let pass = Pass {
            planes,
            weights: sides.map(|side| Some(&taps.weights[side])),
            transfer: Some(Transfer::Shared(&taps.transfer)),
            conjugate,
            scale: scale as f32,
            ..Pass::new(Kind::Filter, self.count, 2, sides.map(|side| self.samples[side]))
        };
        self.lines.run(&pass, io)
    }
}
