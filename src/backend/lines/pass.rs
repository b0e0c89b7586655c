//! What a pass does, and where it reads and writes.

use std::f64::consts::PI;

use num_complex::{Complex32, Complex64};

use crate::Result;
use crate::backend::Buffer;

/// What a pass does to each line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Samples to a spectrum.
    Forward,
    /// A spectrum to samples, unscaled.
    Backward,
    /// Forward, times the transfer function, and backward.
    Filter,
    /// Forward and times the transfer function, with all planes summed into one.
    Sum,
}

/// What a spectrum is multiplied by.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Transfer<'a> {
    /// The same values for every line.
    Shared(&'a Buffer<Complex32>),
    /// A value for each frequency and column, laid out like the spectrum. For columns only.
    Table(&'a Buffer<Complex32>),
    /// Not a factor: a value (a, k) for each frequency and line, laid out like the spectrum, which
    /// turns u into a·u/|u| + k·u.
    Projection(&'a Buffer<Complex32>),
    /// Not a factor either: `labels` has some sheets, laid out like the spectrum, and `values` as many
    /// for each plane. Where one has this `label`, the first such gives the value. For rows only.
    Replacement { values: &'a Buffer<Complex32>, labels: &'a Buffer<u16>, label: usize },
    /// along·across·exp(2πi·d·(√(1 − s) − 1 + s/2)), where s is the sum of the two squared sines.
    /// Each factor is `[re, im, sine², d]`. Plane p takes entry `first + p`, and an entry is the
    /// factors of the columns followed by those of the frequencies. For columns only.
    Factors { factors: &'a Buffer<[f32; 4]>, first: usize },
}

/// One pass over the lines of one or more planes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub kind: Kind,
    pub lines: usize,
    pub planes: usize,
    /// 1, or 2 for a transform padded to twice the length.
    pub halves: usize,
    /// The samples in a line of the input and of the output, where those are not spectra. The rest
    /// of the length is zeros, or is dropped.
    pub samples: [usize; 2],
    /// What the samples of the input and of the output are multiplied by: as long as the transform.
    pub weights: [Option<&'a Buffer<Complex32>>; 2],
    pub transfer: Option<Transfer<'a>>,
    /// A further factor on the transfer function, laid out like a [`Transfer::Table`].
    pub screen: Option<&'a Buffer<Complex32>>,
    /// Whether to conjugate the weights and the transfer function.
    pub conjugate: bool,
    pub scale: f32,
    /// For a forward pass over rows: the input is one plane, and plane p of the output takes those of
    /// its samples whose label is this one plus p.
    pub labels: Option<(&'a Buffer<u16>, usize)>,
    /// Whether it is added to the output: not for a forward pass, or with weights on the output.
    pub add: bool,
    /// For a backward pass of two halves: the length of each, if the spectrum is that of a grid up
    /// to twice as fine over the same period. It is folded, which samples it on the coarser grid.
    pub finer: Option<usize>,
    /// For a forward or backward pass of one half: the first frequencies, which alone are kept or are not 0.
    pub band: Option<usize>,
    /// For a backward pass on a device: whether the input's bits are those of pairs of `i32`.
    pub is_whole: bool,
}

impl Pass<'_> {
    /// A pass over one plane, with no further steps.
    pub(crate) fn new(kind: Kind, lines: usize, halves: usize, samples: [usize; 2]) -> Self {
        Self {
            kind,
            lines,
            planes: 1,
            halves,
            samples,
            weights: [None; 2],
            transfer: None,
            screen: None,
            conjugate: false,
            scale: 1.0,
            labels: None,
            add: false,
            finer: None,
            band: None,
            is_whole: false,
        }
    }

    /// The values in a line of the input and of the output.
    pub(super) fn line_lengths(&self, length: usize) -> [usize; 2] {
        match (self.kind, self.samples, self.halves * self.finer.or(self.band).unwrap_or(length)) {
            (Kind::Forward | Kind::Sum, [input, _], spectrum) => [input, spectrum],
            (Kind::Backward, [_, output], spectrum) => [spectrum, output],
            (Kind::Filter, samples, _) => samples,
        }
    }

    /// The distance from one plane of the input, and of the output, to the next.
    pub(super) fn plane_steps(&self, length: usize) -> [usize; 2] {
        let [input, output] = self.line_lengths(length).map(|values| values * self.lines);
        let summed = self.kind == Kind::Sum;
        [if self.labels.is_some() { 0 } else { input }, if summed { 0 } else { output }]
    }
}

/// Where an operator reads and writes: buffers, each with the index of its first value.
#[derive(Debug)]
pub(crate) enum Io<'a> {
    /// For an output of the input's shape.
    InPlace(&'a mut Buffer<Complex32>, usize),
    Apart(&'a Buffer<Complex32>, usize, &'a mut Buffer<Complex32>, usize),
}

impl Io<'_> {
    pub(crate) fn input(&self) -> (&Buffer<Complex32>, usize) {
        match self {
            Self::InPlace(buffer, start) => (buffer, *start),
            Self::Apart(buffer, start, ..) => (buffer, *start),
        }
    }

    pub(crate) fn output(&mut self) -> (&mut Buffer<Complex32>, usize) {
        match self {
            Self::InPlace(buffer, start) | Self::Apart(_, _, buffer, start) => (buffer, *start),
        }
    }

    /// The same, for one step of several.
    pub(crate) fn reborrow(&mut self) -> Io<'_> {
        match self {
            Self::InPlace(buffer, start) => Io::InPlace(buffer, *start),
            Self::Apart(input, from, output, to) => Io::Apart(input, *from, output, *to),
        }
    }
}

/// What each back end provides. The pass has been checked against the buffers.
pub(super) trait Runner: std::fmt::Debug + Send {
    fn run(&mut self, pass: &Pass, io: Io) -> Result<()>;
}

/// exp(−2πin/period) for n below `count`.
pub(super) fn roots(period: usize, count: usize) -> impl Iterator<Item = Complex32> {
    (0..count).map(move |n| narrow(Complex64::cis(-2.0 * PI * n as f64 / period as f64)))
}

pub(crate) fn narrow(value: Complex64) -> Complex32 {
    Complex32::new(value.re as f32, value.im as f32)
}
