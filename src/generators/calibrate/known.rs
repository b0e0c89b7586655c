//! What is known of one channel's bench before the fit.

use ndarray::Array2;
use num_complex::Complex32;

use super::plane::Units;
use crate::Grid;
use crate::backend::Backend;

/// The unknowns add to it.
#[derive(Debug)]
pub(super) struct Known {
    /// Where its light is computed.
    pub backend: Backend,
    pub units: Units,
    pub grid: Grid,
    /// Each pattern's levels, as a hologram is indexed.
    pub frames: Vec<Array2<u16>>,
    /// How many grey levels the panel has.
    pub levels: usize,
    /// The beam with its wavefront.
    pub beam: Vec<Complex32>,
    pub z: f64,
    /// The frequency, in turns a pixel, whose light the plane's axis follows.
    pub axis: [f64; 2],
}
