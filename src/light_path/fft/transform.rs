//! The two-dimensional transform, as a pass along rows and one along columns.
//!
//! For lengths with a large prime factor: L. Bluestein, "A linear filtering approach to the
//! computation of discrete Fourier transform", IEEE Trans. Audio Electroacoust. 18, 451 (1970).

use num_complex::Complex32;
use std::f64::consts::PI;

use num_complex::Complex64;

use super::direction::Direction;
use super::{Along, Io, LineFilter, Taps};
use crate::Result;
use crate::backend::lines::{Kind, Lines, MakeLines, Pass};
use crate::backend::{Backend, Buffer};

/// The unscaled DFT of planes of one size. Its adjoint is the unscaled inverse.
#[derive(Debug)]
pub(crate) struct Transform {
    rows: Side,
    columns: Side,
}

#[derive(Debug)]
enum Side {
    Direct {
        lines: Lines,
        count: usize,
    },
    /// For a length with a large prime factor. Since 2nk = n² + k² − (k − n)², a DFT is a convolution
    /// with a chirp between two chirps, and a convolution can be padded to any length (Bluestein).
    Chirp(LineFilter, Taps),
}

impl Transform {
    pub(crate) fn new(backend: &Backend, size: [usize; 2]) -> Result<Self> {
        Self::with(Lines::new, backend, size)
    }

    /// One of [brief](Lines::brief) lines.
    pub(crate) fn brief(backend: &Backend, size: [usize; 2]) -> Result<Self> {
        Self::with(Lines::brief, backend, size)
    }

    fn with(make: MakeLines, backend: &Backend, [width, height]: [usize; 2]) -> Result<Self> {
        Ok(Self {
            rows: Side::new(make, backend, Along::Rows, width, height)?,
            columns: Side::new(make, backend, Along::Columns, height, width)?,
        })
    }

    /// Queues the transform, times `scale`, of consecutive planes.
    pub(crate) fn apply(
        &mut self,
        direction: Direction,
        planes: usize,
        scale: f64,
        mut io: Io,
    ) -> Result<()> {
        self.rows.apply(direction, planes, 1.0, io.reborrow())?;
        let (output, start) = io.output();
        self.columns.apply(direction, planes, scale, Io::InPlace(output, start))
    }
}

impl Side {
    fn new(
        make: MakeLines,
        backend: &Backend,
        along: Along,
        length: usize,
        count: usize,
    ) -> Result<Self> {
        if Lines::can_do(backend, length) {
            return Ok(Self::Direct { lines: make(backend, along, length, count)?, count });
        }
        let chirp = |n: usize| Complex64::cis(-PI * (n * n % (2 * length)) as f64 / length as f64);
        let filter = LineFilter::with(make, backend, along, count, [length; 2])?;
        let taps = filter.taps(chirp, |lag| chirp(lag.unsigned_abs()).conj(), chirp)?;
        Ok(Self::Chirp(filter, taps))
    }

    fn apply(&mut self, direction: Direction, planes: usize, scale: f64, io: Io) -> Result<()> {
        match self {
            Self::Direct { lines, count } => {
                let kind =
                    if direction == Direction::Forward { Kind::Forward } else { Kind::Backward };
                let pass = Pass::new(kind, *count, 1, [lines.length(); 2]);
                lines.run(&Pass { planes, scale: scale as f32, ..pass }, io)
            }
            Self::Chirp(filter, taps) => filter.apply(taps, direction, planes, scale, io),
        }
    }
}

/// Transforms planes of `[width, height]` that are in the host's memory, and scales them.
pub(crate) fn on_host(
    values: Vec<Complex32>,
    size: [usize; 2],
    direction: Direction,
    scale: f64,
) -> Result<Vec<Complex32>> {
    let planes = values.len() / (size[0] * size[1]);
    let mut values = Buffer::from_vec(&Backend::HOST, values)?;
    let mut transform = Transform::new(&Backend::HOST, size)?;
    transform.apply(direction, planes, scale, Io::InPlace(&mut values, 0))?;
    values.into_vec()
}
