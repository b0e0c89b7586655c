//! What a lens has besides its focal length.

use crate::values::require;
use crate::{Grid, Result};

/// The default is paraxial, in air, and stops nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Objective {
    pub numerical_aperture: Option<f64>,
    pub index: Option<f64>,
    /// That of the relay, by which the bench's focal length has been divided.
    pub magnification: Option<f64>,
    /// Where its axis meets the SLM.
    pub center: [f64; 2],
}

impl Objective {
    pub(crate) fn is_paraxial(&self) -> bool {
        self.numerical_aperture.is_none() && self.index.is_none()
    }

    pub(crate) fn index(&self) -> f64 {
        self.index.unwrap_or(1.0)
    }

    /// How far a grid reaches from the lens's axis, along x and along y.
    pub(crate) fn half_sides(&self, grid: Grid) -> [f64; 2] {
        let half = |i: usize| grid.size()[i] as f64 * grid.pitch()[i] / 2.0;
        [0, 1].map(|i| half(i) + self.center[i].abs())
    }

    pub(crate) fn check_relay(&self) -> Result<()> {
        let relay = self.magnification.unwrap_or(1.0);
        require((1e-3..=1e3).contains(&relay), "magnification", || {
            format!("{relay} is not between 0.001 and 1000")
        })
    }

    pub(super) fn check(&self, focal_length: f64, grid: Grid) -> Result<()> {
        let index = self.index();
        require((1.0..=5.0).contains(&index), "index", || {
            format!("{index} is not between 1 and 5")
        })?;
        let is_on =
            |i: usize| self.center[i].abs() <= grid.size()[i] as f64 * grid.pitch()[i] / 2.0;
        require(is_on(0) && is_on(1), "pupil center", || "it is not on the panel".into())?;
        let Some(aperture) = self.numerical_aperture else {
            let [x, y] = self.half_sides(grid);
            let fits = self.is_paraxial() || x.hypot(y) < index * focal_length.abs();
            return require(fits, "numerical aperture", || {
                "the panel is wider than any pupil of this focal length and index; give the objective's".into()
            });
        };
        require(aperture > 0.0 && aperture < index, "numerical aperture", || {
            format!(
                "{aperture} is not between 0 and the medium's index, {index}; for water or oil, give the index too"
            )
        })?;
        let radius = aperture * focal_length.abs();
        require(radius >= grid.pitch()[0].max(grid.pitch()[1]), "numerical aperture", || {
            format!("the pupil's radius on the panel, {radius:.3e} m, is less than a pixel")
        })
    }
}
