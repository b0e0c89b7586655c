//! How good a retrieved phase is.

use crate::reconstruct::Comparison;

/// The quality of a hologram, with the levels, the beam and the iris, over all planes.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    pub(super) quality: Comparison,
}

impl Report {
    /// As [`Comparison::psnr`].
    pub fn psnr(&self) -> f64 {
        self.quality.psnr()
    }

    /// As [`Comparison::efficiency`].
    pub fn efficiency(&self) -> f64 {
        self.quality.efficiency()
    }

    /// As [`Comparison::scale`].
    pub fn scale(&self) -> f64 {
        self.quality.scale()
    }
}
