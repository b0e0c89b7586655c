//! A bench's lens as a microscope's objective: a round pupil, an immersion medium, and the exact defocus.
//!
//! By the sine condition, the ray from a distance r off the pupil's middle has n·sin θ = r/f.

use super::description::Bench;
use crate::Grid;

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
}
