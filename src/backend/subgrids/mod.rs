//! Sums of points' angular spectra, one sub-band at a time.
//!
//! Within a narrow sub-band a point's light is a short beam, which covers a few samples of a coarse
//! *plane*. The points whose beams land in one block of that plane are summed at a few frequencies,
//! tapered and transformed, which gives a *subgrid* of its samples. The subgrids are added up, the caller
//! transforms the planes, and their spectra are folded into the whole one.

mod bins;
mod costs;
mod cpu;
mod geometry;
mod opencl;
#[cfg(test)]
mod tests;

pub(crate) use bins::{Bins, Mask, Point, VIEWS};
pub(crate) use costs::Costs;
pub(crate) use geometry::{Geometry, Run, SIDE, Subband, Summer, lag, taper};

use super::Backend;
use crate::Result;

pub(crate) fn summer(backend: &Backend) -> Result<Box<dyn Summer>> {
    Ok(match backend {
        Backend::Cpu => Box::new(cpu::Summer::new()),
        Backend::OpenCl(engine) => Box::new(opencl::Summer::new(engine)?),
    })
}
