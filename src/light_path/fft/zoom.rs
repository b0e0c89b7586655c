//! The Fourier sum at any evenly spaced frequencies: L. Rabiner, R. Schafer and C. Rader, "The chirp
//! z-transform algorithm", IEEE Trans. Audio Electroacoust. 17, 86 (1969).

use std::f64::consts::TAU;

use num_complex::{Complex32, Complex64};

use super::direction::Direction;
use super::line_filter::{LineFilter, Taps};
use super::{Along, Io};
use crate::Result;
use crate::backend::lines::Lines;
use crate::backend::{Backend, Buffer};

/// Along each axis, `out[j] = Σ in[i]·exp(2πi·(i − origin)·(first + j·step))`. No kernels are built
/// for its sizes.
#[derive(Debug)]
pub(crate) struct Zoom {
    /// Along rows, and along columns.
    sides: [(LineFilter, Taps); 2],
    between: Buffer<Complex32>,
}

impl Zoom {
    pub(crate) fn new(
        backend: &Backend,
        (input, origin): ([usize; 2], [f64; 2]),
        output: [usize; 2],
        (first, step): ([f64; 2], [f64; 2]),
    ) -> Result<Self> {
        let side = |i: usize, along, count| -> Result<_> {
            let filter =
                LineFilter::with(Lines::brief, backend, along, count, [input[i], output[i]])?;
            let (chirp, wave) =
                (|at: f64| step[i] * at * at / 2.0, |turns: f64| Complex64::cis(TAU * turns));
            let taps = filter.taps(
                |at| wave(chirp(at as f64) + at as f64 * first[i]),
                |lag| wave(-chirp(lag as f64)),
                |at| wave(chirp(at as f64) - origin[i] * (first[i] + at as f64 * step[i])),
            )?;
            Ok((filter, taps))
        };
        Ok(Self {
            sides: [side(0, Along::Rows, input[1])?, side(1, Along::Columns, output[0])?],
            between: Buffer::zeros(backend, output[0] * input[1])?,
        })
    }

    /// Queues the sum times `scale`, or its adjoint.
    pub(crate) fn apply(&mut self, direction: Direction, scale: f64, mut io: Io) -> Result<()> {
        let [rows, columns] = &mut self.sides;
        let (first, second) =
            if direction == Direction::Forward { (rows, columns) } else { (columns, rows) };
        let (from, start) = io.input();
        first.0.apply(
            &first.1,
            direction,
            1,
            scale,
            Io::Apart(from, start, &mut self.between, 0),
        )?;
        let (to, start) = io.output();
        second.0.apply(&second.1, direction, 1, 1.0, Io::Apart(&self.between, 0, to, start))
    }
}
