//! How far a liquid crystal's pixels blur each other's phase.

use std::f64::consts::SQRT_2;

use crate::backend::half_pixels::Shares;
use crate::values::require;
use crate::{Error, Result};

/// The widest Gaussian, in pixels. Its tails past the shares are 0.6 %.
const WIDEST: f64 = 0.9;

/// The blur of a panel's phase, before it wraps, by the fringing field between its pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Crosstalk([[f64; 4]; 2]);

impl Crosstalk {
    /// The steps from pixel to pixel are blurred by a Gaussian with these standard deviations along x
    /// and y, in pixels and up to 0.9.
    pub fn gaussian(sigma: [f64; 2]) -> Result<Self> {
        if let Some(bad) = sigma.into_iter().find(|it| !(0.0..=WIDEST).contains(it)) {
            let reason = format!("{bad} is not between 0 and {WIDEST} pixels");
            return Err(Error::invalid("crosstalk", reason));
        }
        Ok(Self(sigma.map(|sigma| {
            let beyond = |distance: f64| libm::erfc(distance / (SQRT_2 * sigma)) / 2.0;
            [0.25, 0.75, 1.25, 1.75].map(|near| beyond(near) - beyond(near + 1.0))
        })))
    }

    /// Along x and along y, the shares of a pixel's phase that reach the points 1/4, 3/4, 5/4 and 7/4
    /// of a pixel past its edge.
    pub fn measured(shares: [[f64; 4]; 2]) -> Result<Self> {
        let is_sound = shares.as_flattened().iter().all(|share| (-0.5..=0.5).contains(share));
        require(is_sound, "crosstalk", || "a share must be between -0.5 and 0.5".into())?;
        Ok(Self(shares))
    }

    /// As [`Self::measured`] takes them.
    pub fn shares(&self) -> [[f64; 4]; 2] {
        self.0
    }

    /// Along x and along y, the standard deviation in pixels of the Gaussian that is most like it.
    pub fn sigma(&self) -> [f64; 2] {
        self.0.map(|shares| {
            let miss = |sigma: f64| {
                let own = Self::gaussian([sigma; 2]).expect("it is in range").0[0];
                own.iter().zip(shares).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
            };
            let tried = (0..=180).map(|step| WIDEST * f64::from(step) / 180.0);
            tried.min_by(|a, b| miss(*a).total_cmp(&miss(*b))).expect("some are tried")
        })
    }

    /// The part of a fill factor whose dimming of steep light the blur on half pixels has already. It is
    /// fitted to twelve samples a pixel: 0 for pixels with sharp edges, and 0.15 from σ = 0.4 on.
    pub(crate) fn counted(&self) -> f64 {
        let nearest = (self.0[0][0] + self.0[1][0]) / 2.0;
        0.15 * ((nearest - 0.13) / 0.12).clamp(0.0, 1.0)
    }

    pub(crate) fn narrow(&self) -> Shares {
        self.0.map(|shares| shares.map(|share| share as f32))
    }
}
