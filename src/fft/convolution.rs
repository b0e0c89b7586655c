//! Two-dimensional linear convolution in three passes.
//!
//! The rows that padding would add are zeros going in and are cut coming out, so they are never
//! made: the rows are transformed, each column is transformed, filtered and transformed back, and
//! the rows are transformed back.

use std::ops::Range;

use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use rustfft::FftPlanner;

use super::{Along, Direction, Io, frequency_at, halved_spectrum, on_host};
use crate::Result;
use crate::backend::lines::{self, Kind, Lines, Pass, fast_length, narrow};
use crate::backend::phase::{fraction, polar};
use crate::backend::{Backend, Buffer, host_zeros};

/// The row spectra of up to this many layers, and bytes, wait to be summed in one pass. The more
/// there are, the less often the sum goes through memory.
const BATCH_LAYERS: usize = 8;
const BATCH_BYTES: usize = 360 << 20;

/// `out[j] = Σ response[j − i]·in[i]`, where i and j are `[column, row]`. Nothing wraps round.
#[derive(Debug)]
pub(crate) struct Convolution {
    backend: Backend,
    /// `[width, height]` of the input and of the output.
    sizes: [[usize; 2]; 2],
    rows: Lines,
    columns: Lines,
    /// The rows and columns of the way back, if the output's grid is coarser than the input's.
    coarse: Option<[Lines; 2]>,
    /// The spectra of rows: before the pass along columns and, if the heights differ, after it.
    spectra: Buffer<Complex32>,
    filtered: Option<Buffer<Complex32>>,
    layers: Option<LayerSum>,
}

#[derive(Debug)]
struct LayerSum {
    spectrum: Buffer<Complex32>,
    batch: usize,
    started: bool,
}

/// A transfer function of the form Tx·Ty·exp(2πi·depth·(√(1 − s) − 1 + s/2)), where s = a² + b².
///
/// The last factor is evaluated in f32, by its series up to s⁵.
#[derive(Debug, Clone)]
pub(crate) struct Factored {
    /// The responses along rows and along columns whose spectra are Tx and Ty: a period of each,
    /// indexed as by [`lag`](super::lag).
    pub responses: [Vec<Complex64>; 2],
    /// a² and b² at each frequency, indexed likewise.
    pub sines2: [Vec<f64>; 2],
    /// In wavelengths.
    pub depth: f64,
}

/// Transfer functions, ready for the [`Convolution`] that made them.
#[derive(Debug)]
pub(crate) enum Transfer {
    Factored(Buffer<[f32; 4]>),
    Tabulated(Buffer<Complex32>),
}

impl Transfer {
    fn entry(&self, index: usize) -> lines::Transfer<'_> {
        match self {
            Self::Factored(factors) => lines::Transfer::Factors { factors, first: index },
            Self::Tabulated(table) => lines::Transfer::Table(table),
        }
    }
}

impl Convolution {
    /// From planes of one `[width, height]` to planes of another.
    pub(crate) fn new(backend: &Backend, input: [usize; 2], output: [usize; 2]) -> Result<Self> {
        let [width, height] = [0, 1].map(|i| fast_length(input[i].max(output[i])));
        let spectra = || Buffer::zeros(backend, 2 * width * input[1].max(output[1]));
        Ok(Self {
            backend: backend.clone(),
            sizes: [input, output],
            rows: Lines::new(backend, Along::Rows, width, height)?,
            columns: Lines::new(backend, Along::Columns, height, 2 * width)?,
            coarse: None,
            spectra: spectra()?,
            filtered: (input[1] != output[1]).then(spectra).transpose()?,
            layers: None,
        })
    }

    /// Only for [`Self::add_planes`], about `count` at a time, on a grid that may be finer than the
    /// output's: `fine` of its pixels span `coarse` of the output's. Both are [`fast_length`]s, and
    /// bound the sizes. A response is given on the fine grid, and stands for its Fourier series.
    pub(crate) fn of_planes(
        backend: &Backend,
        [fine, coarse, output]: [[usize; 2]; 3],
        count: usize,
    ) -> Result<Self> {
        let lines = |[width, height]: [usize; 2]| -> Result<_> {
            let rows = Lines::as_fast_as(backend, Along::Rows, width, fine[1], coarse[0])?;
            Ok([rows, Lines::as_fast_as(backend, Along::Columns, height, 2 * fine[0], coarse[1])?])
        };
        let [rows, columns] = lines(fine)?;
        let mut convolution = Self {
            backend: backend.clone(),
            sizes: [fine, output],
            rows,
            columns,
            coarse: (fine != coarse).then(|| lines(coarse)).transpose()?,
            spectra: Buffer::zeros(backend, 1)?,
            filtered: None,
            layers: None,
        };
        convolution.prepare_layers(count).map(|()| convolution)
    }

    /// The `[width, height]` of a response: at least twice that of the input and of the output.
    pub(crate) fn period(&self) -> [usize; 2] {
        [2 * self.rows.length(), 2 * self.columns.length()]
    }

    /// `count` transfer functions, which take two lines of memory each rather than a plane.
    pub(crate) fn factored(
        &self,
        count: usize,
        entry: impl Fn(usize) -> Factored + Sync,
    ) -> Result<Transfer> {
        let (period, mut planner) = (self.period(), FftPlanner::new());
        let ffts = period.map(|length| planner.plan_fft_forward(length));
        let mut factors = vec![[0.0; 4]; count * (period[0] + period[1])];
        factors.par_chunks_mut(period[0] + period[1]).enumerate().for_each(|(index, factors)| {
            let Factored { responses, sines2, depth } = entry(index);
            let (across, along) = factors.split_at_mut(period[0]);
            for (axis, factors) in [across, along].into_iter().enumerate() {
                let spectrum = halved_spectrum(&responses[axis], &*ffts[axis]);
                for (i, (factor, value)) in factors.iter_mut().zip(spectrum).enumerate() {
                    let sine2 = sines2[axis][frequency_at(i, period[axis])];
                    *factor = [value.re, value.im, sine2, depth].map(|x| x as f32);
                }
            }
        });
        Ok(Transfer::Factored(Buffer::from_vec(&self.backend, factors)?))
    }

    /// One such transfer function in f64 and without the series, which takes a plane of memory.
    pub(crate) fn exact(&self, factored: &Factored) -> Result<Transfer> {
        let (period @ [width, height], mut planner) = (self.period(), FftPlanner::new());
        let [(across, across2), (along, along2)] = [0, 1].map(|axis| {
            let fft = planner.plan_fft_forward(period[axis]);
            let spectrum = halved_spectrum(&factored.responses[axis], &*fft);
            let sine2 = |i| factored.sines2[axis][frequency_at(i, period[axis])];
            let sines2: Vec<_> = (0..period[axis]).map(sine2).collect();
            (spectrum.into_iter().map(narrow).collect::<Vec<_>>(), sines2)
        });
        let mut table = host_zeros(width * height)?;
        table.par_chunks_mut(width).enumerate().for_each(|(row, values)| {
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || {
                    for ((value, factor), sine2) in values.iter_mut().zip(&across).zip(&across2) {
                        let s = sine2 + along2[row];
                        let turns = -0.5 * factored.depth * (s / (1.0 + (1.0 - s).sqrt())).powi(2);
                        *value = factor * along[row] * polar(1.0, 2.0 * fraction(turns) as f32);
                    }
                },
            );
        });
        Ok(Transfer::Tabulated(Buffer::from_vec(&self.backend, table)?))
    }

    /// The transfer function of any response: one period of it, row by row, with each axis indexed
    /// as by [`lag`](super::lag).
    pub(crate) fn tabulated(&self, response: Vec<Complex32>) -> Result<Transfer> {
        let [width, height] = self.period();
        let scale = 1.0 / (width * height) as f64;
        let spectrum = on_host(response, [width, height], Direction::Forward, scale)?;
        let mut table = host_zeros(width * height)?;
        table.par_chunks_mut(width).enumerate().for_each(|(row, values)| {
            let source = &spectrum[frequency_at(row, height) * width..][..width];
            let (even, odd) = values.split_at_mut(width / 2);
            for ((even, odd), pair) in even.iter_mut().zip(odd).zip(source.chunks(2)) {
                (*even, *odd) = (pair[0], pair[1]);
            }
        });
        Ok(Transfer::Tabulated(Buffer::from_vec(&self.backend, table)?))
    }

    /// Queues the convolution of one plane by entry `index` of `transfer`. The adjoint maps the
    /// output's size to the input's.
    pub(crate) fn apply(
        &mut self,
        transfer: &Transfer,
        index: usize,
        direction: Direction,
        mut io: Io,
    ) -> Result<()> {
        let conjugate = direction == Direction::Adjoint;
        let [input, output] = if conjugate { [self.sizes[1], self.sizes[0]] } else { self.sizes };
        let (source, start) = io.input();
        let forward = Pass::new(Kind::Forward, input[1], 2, [input[0]; 2]);
        self.rows.run(&forward, Io::Apart(source, start, &mut self.spectra, 0))?;

        let filter = Pass::new(Kind::Filter, self.period()[0], 2, [input[1], output[1]]);
        let filter = Pass { transfer: Some(transfer.entry(index)), conjugate, ..filter };
        let mut middle = match &mut self.filtered {
            Some(filtered) => Io::Apart(&self.spectra, 0, filtered, 0),
            None => Io::InPlace(&mut self.spectra, 0),
        };
        self.columns.run(&filter, middle.reborrow())?;

        let (target, start) = io.output();
        let backward = Pass::new(Kind::Backward, output[1], 2, [output[0]; 2]);
        self.rows.run(&backward, Io::Apart(middle.output().0, 0, target, start))
    }

    /// Makes room for [`Self::add_layers`], for about this many layers. The room is bounded.
    pub(crate) fn prepare_layers(&mut self, count: usize) -> Result<()> {
        let [width, height] = self.period();
        let plane = width * self.sizes[0][1].max(self.sizes[1][1]);
        let batch =
            (BATCH_BYTES / size_of::<Complex32>() / plane).min(count).clamp(1, BATCH_LAYERS);
        self.spectra = Buffer::zeros(&self.backend, batch * plane)?;
        let spectrum = Buffer::zeros(&self.backend, width * height)?;
        self.layers = Some(LayerSum { spectrum, batch, started: false });
        Ok(())
    }

    /// Queues the adding of layers to a running sum. A layer is the pixels of one input plane that
    /// have one of the labels in `layers`, convolved by an entry of `transfer`: `first_entry` for the
    /// first, and so on. A tabulated transfer serves one layer.
    pub(crate) fn add_layers(
        &mut self,
        source: (&Buffer<Complex32>, usize),
        labels: &Buffer<u16>,
        layers: Range<usize>,
        transfer: &Transfer,
        first_entry: usize,
    ) -> Result<()> {
        self.add(source, self.sizes[0], Some(labels), layers, transfer, first_entry)
    }

    /// Like [`Self::add_layers`], where layer n is the whole of plane n of `source`. The planes may be
    /// smaller than the input's size.
    pub(crate) fn add_planes(
        &mut self,
        source: &Buffer<Complex32>,
        size: [usize; 2],
        planes: Range<usize>,
        transfer: &Transfer,
        first_entry: usize,
    ) -> Result<()> {
        self.add((source, 0), size, None, planes, transfer, first_entry)
    }

    fn add(
        &mut self,
        (source, start): (&Buffer<Complex32>, usize),
        [width, height]: [usize; 2],
        labels: Option<&Buffer<u16>>,
        layers: Range<usize>,
        transfer: &Transfer,
        first_entry: usize,
    ) -> Result<()> {
        let frequencies = self.period()[0];
        let sum = self.layers.as_mut().expect("room has been made for layers");
        for done in (0..layers.len()).step_by(sum.batch) {
            let planes = sum.batch.min(layers.len() - done);
            let rows = Pass::new(Kind::Forward, height, 2, [width; 2]);
            let first = layers.start + done;
            let rows = Pass { planes, labels: labels.map(|labels| (labels, first)), ..rows };
            let start = start + if labels.is_some() { 0 } else { first * width * height };
            self.rows.run(&rows, Io::Apart(source, start, &mut self.spectra, 0))?;

            let columns = Pass::new(Kind::Sum, frequencies, 2, [height; 2]);
            let transfer = Some(transfer.entry(first_entry + done));
            let columns = Pass { planes, transfer, add: sum.started, ..columns };
            self.columns.run(&columns, Io::Apart(&self.spectra, 0, &mut sum.spectrum, 0))?;
            sum.started = true;
        }
        Ok(())
    }

    /// Forgets the layers added so far.
    pub(crate) fn clear_layers(&mut self) {
        self.layers.iter_mut().for_each(|sum| sum.started = false);
    }

    /// Queues the writing of the sum of the layers to one output plane, and starts a new sum.
    pub(crate) fn take_layers(
        &mut self,
        target: &mut Buffer<Complex32>,
        start: usize,
    ) -> Result<()> {
        let ([width, height], period) = (self.sizes[1], self.period());
        let sum = self.layers.as_mut().expect("room has been made for layers");
        if !std::mem::take(&mut sum.started) {
            sum.spectrum.fill_zero()?;
        }
        let [rows, columns] = match &mut self.coarse {
            Some(coarse) => coarse.each_mut(),
            None => [&mut self.rows, &mut self.columns],
        };
        let down = Pass::new(Kind::Backward, period[0], 2, [height; 2]);
        let down = Pass { finer: Some(period[1] / 2), ..down };
        columns.run(&down, Io::Apart(&sum.spectrum, 0, &mut self.spectra, 0))?;
        let across = Pass::new(Kind::Backward, height, 2, [width; 2]);
        let across = Pass { finer: Some(period[0] / 2), ..across };
        rows.run(&across, Io::Apart(&self.spectra, 0, target, start))
    }
}

#[cfg(test)]
mod tests;
