//! The lens as a microscope's objective: a round pupil, an immersion medium, and the exact defocus.
//!
//! By the sine condition, the ray from a distance r off the pupil's middle has n·sin θ = r/f.

use super::description::Bench;
use crate::values::require;
use crate::{Grid, Optics, Result};

/// What a lens has besides its focal length. The default is paraxial, in air, and stops nothing.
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
}

impl Bench {
    /// The objective's numerical aperture. Light outside its round pupil is lost, and counts in no
    /// efficiency. With this or an [`index`](Self::index), defocus is exact instead of paraxial.
    pub fn numerical_aperture(mut self, numerical_aperture: f64) -> Self {
        self.objective.numerical_aperture = Some(numerical_aperture);
        self
    }

    /// The refractive index of the medium that the objective focuses into.
    pub fn index(mut self, index: f64) -> Self {
        self.objective.index = Some(index);
        self
    }

    /// How many times a relay magnifies the SLM onto the objective's pupil.
    pub fn magnification(mut self, magnification: f64) -> Self {
        let own = self.own_focal_length();
        self.objective.magnification = Some(magnification);
        self.focal_length(own)
    }

    /// Where the objective's axis meets the SLM, as `[x, y]` in metres.
    pub fn pupil_center(mut self, center: [f64; 2]) -> Self {
        self.objective.center = center;
        self
    }

    /// The objective's focal length, without the relay.
    pub(crate) fn own_focal_length(&self) -> f64 {
        self.focal_length * self.objective.magnification.unwrap_or(1.0)
    }

    /// On the SLM.
    pub(crate) fn pupil_radius(&self) -> Option<f64> {
        self.objective.numerical_aperture.map(|it| it * self.focal_length.abs())
    }

    /// The bench of a scene behind the lens, whose beam ends at the pupil.
    pub(crate) fn behind_lens(&self) -> Self {
        let stopped = |radius| self.beam.stopped(self.objective.center, radius);
        Self {
            beam: self.pupil_radius().map_or_else(|| self.beam.clone(), stopped),
            ..self.clone()
        }
    }

    /// How far a grid reaches from the lens's axis, along x and along y.
    pub(crate) fn half_sides(&self, grid: Grid) -> [f64; 2] {
        let half = |i: usize| grid.size()[i] as f64 * grid.pitch()[i] / 2.0;
        [0, 1].map(|i| half(i) + self.objective.center[i].abs())
    }

    /// For each pixel, the path that its wave must gain to focus a metre further: n − √(n² − ρ²), or
    /// else ρ²/2, where ρ is its distance from the axis over f. It stays level outside the pupil.
    pub(crate) fn sags(&self, grid: Grid) -> impl Iterator<Item = f64> + use<> {
        let (objective, focal_length) = (self.objective, self.focal_length);
        let (n, [cx, cy]) = (objective.index(), objective.center);
        let widest = objective.numerical_aperture.unwrap_or(n).powi(2);
        let sag = move |x: f64, y: f64| {
            let square = (x * x + y * y) / (focal_length * focal_length);
            match objective.is_paraxial() {
                true => square / 2.0,
                false => square.min(widest) / (n + (n * n - square.min(widest)).sqrt()),
            }
        };
        let row =
            move |row| (0..grid.width()).map(move |col| sag(grid.x(col) - cx, grid.y(row) - cy));
        (0..grid.height()).flat_map(row)
    }

    pub(crate) fn check_relay(&self) -> Result<()> {
        let relay = self.objective.magnification.unwrap_or(1.0);
        require((1e-3..=1e3).contains(&relay), "magnification", || {
            format!("{relay} is not between 0.001 and 1000")
        })
    }

    pub(super) fn check_objective(&self, optics: &Optics) -> Result<()> {
        let (objective, grid) = (self.objective, optics.grid());
        let index = objective.index();
        require((1.0..=5.0).contains(&index), "index", || {
            format!("{index} is not between 1 and 5")
        })?;
        let is_on =
            |i: usize| objective.center[i].abs() <= grid.size()[i] as f64 * grid.pitch()[i] / 2.0;
        require(is_on(0) && is_on(1), "pupil center", || "it is not on the panel".into())?;
        let Some(aperture) = objective.numerical_aperture else {
            let [x, y] = self.half_sides(grid);
            let fits = objective.is_paraxial() || x.hypot(y) < index * self.focal_length.abs();
            return require(fits, "numerical aperture", || {
                "the panel is wider than any pupil of this focal length and index; give the objective's".into()
            });
        };
        require(aperture > 0.0 && aperture < index, "numerical aperture", || {
            format!(
                "{aperture} is not between 0 and the medium's index, {index}; for water or oil, give the index too"
            )
        })?;
        let radius = aperture * self.focal_length.abs();
        require(radius >= grid.pitch()[0].max(grid.pitch()[1]), "numerical aperture", || {
            format!("the pupil's radius on the panel, {radius:.3e} m, is less than a pixel")
        })
    }
}
