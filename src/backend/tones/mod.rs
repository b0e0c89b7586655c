//! Sums of plane waves at any frequencies, and their adjoints. Amplitudes and products stay on the
//! device.
//!
//! [`Lattice`] takes any number for the price of an FFT. [`Screens`] takes each at every pixel, and
//! can give each a wavefront of its own.

mod host_screens;
mod lattice;
mod screens;

use bytemuck::{Pod, Zeroable};
pub(crate) use lattice::{Lattice, TAPS, taper};
use num_complex::Complex32;
pub(crate) use screens::{Mixing, Screens};

use super::Buffer;

/// A plane wave of amplitude 1.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Tone {
    /// In fixed point: per column, and per row.
    pub frequency: [u32; 2],
    /// At pixel (0, 0).
    pub phase: u32,
    /// Where it lies along a lattice's third axis, in cells.
    pub layer: f32,
}

/// The first `count` [`Tone`]s of a buffer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tones<'a> {
    pub all: &'a Buffer<[u32; 4]>,
    pub count: usize,
}

/// A buffer, and the index of the first value that is meant.
type Part<'a> = (&'a Buffer<Complex32>, usize);
type PartMut<'a> = (&'a mut Buffer<Complex32>, usize);

impl Tones<'_> {
    fn host(&self) -> &[Tone] {
        bytemuck::cast_slice(&self.all.host()[..self.count])
    }

    /// The kernels index without checks of their own.
    fn check(&self, (values, start): Part) {
        assert!((1..=self.all.len()).contains(&self.count) && start + self.count <= values.len());
    }
}

#[cfg(test)]
mod tests;
