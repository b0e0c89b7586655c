//! How close a reconstruction is to the picture that was wanted.

use ndarray::{Zip, s};

use super::Intensity;
use crate::picture::Target;
use crate::{Error, Result};

/// Below this mean square error f32 tells nothing, and JSON has no number for a perfect match.
const LEAST_ERROR: f64 = 1e-14;

/// The quality of a reconstruction, within its target's region.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    psnr: f64,
    efficiency: f64,
    scale: f64,
}

impl Comparison {
    /// From Σ|u|², Σ|u|a and Σa² over `count` values.
    pub(crate) fn from_sums([light, overlap, norm]: [f64; 3], count: usize, supplied: f64) -> Self {
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        // Least squares: s = Σ|u|a / Σ|u|², which leaves Σa² − s·Σ|u|a.
        let scale = ratio(overlap, light);
        let error = (norm - scale * overlap) / count as f64;
        let psnr = -10.0 * error.max(LEAST_ERROR).log10();
        Self { psnr, efficiency: ratio(light, supplied), scale }
    }

    /// −10·log₁₀ of the mean of (s·|u| − a)², in dB, up to 140. It is of amplitude, with the
    /// target's white at 1, after the best single [`scale`](Self::scale) s for all channels.
    pub fn psnr(&self) -> f64 {
        self.psnr
    }

    /// The share of the supplied light that lands in the region.
    pub fn efficiency(&self) -> f64 {
        self.efficiency
    }

    /// The factor on the reconstruction's amplitudes that brings them closest to the target's.
    pub fn scale(&self) -> f64 {
        self.scale
    }
}

impl Intensity {
    /// Compares with a target on the same grid. `supplied` is the light that went in, as Σ|u|² over
    /// all pixels and channels: for a field, its [`power`](crate::Field::power).
    pub fn compare(&self, target: &Target, supplied: f64) -> Result<Comparison> {
        let (seen, wanted, region) = (self.view(), target.amplitudes(), target.region());
        if seen.shape() != wanted.shape() {
            let (got, want) = (wanted.shape(), seen.shape());
            let reason = format!("the shape is {got:?}, and the reconstruction's {want:?}");
            return Err(Error::invalid("target", reason));
        }
        if !(0.0..=f64::MAX).contains(&supplied) {
            return Err(Error::invalid("supplied", format!("{supplied} is no amount of light")));
        }
        let inside = s![.., region.rows(), region.cols()];
        let (seen, wanted) = (seen.slice(inside), wanted.slice(inside));
        let pairs = Zip::from(seen).and(wanted);
        let sums = pairs.fold([0.0; 3], |[light, overlap, norm], &i, &a| {
            let (i, a) = (f64::from(i), f64::from(a));
            [light + i, overlap + i.sqrt() * a, norm + a * a]
        });
        Ok(Comparison::from_sums(sums, seen.len(), supplied))
    }
}
