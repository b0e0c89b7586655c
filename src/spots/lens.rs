//! What the lens asks of the panel for one spot, at one wavelength.

use std::f64::consts::PI;

use super::{Options, Spots};
use crate::backend::phase::to_phase;
use crate::backend::wave_sum::Wave;
use crate::{Error, Grid, Optics, Result};

/// A spot that round numbers put on the edge of the reach is inside, whichever way f64 rounds.
const EDGE_SLACK: f64 = 1e-9;

/// The largest |x|, |y| and |z| that a spot can have behind a lens, in metres, for the shortest
/// wavelength. Past λf/2p to the side its fringes are finer than two pixels, and past λf²/Wp² in
/// depth they are so at the panel's edge.
pub fn reach(optics: &Optics, focal_length: f64) -> [f64; 3] {
    let grid = optics.grid();
    let [x, y] = grid.pitch().map(|p| optics.shortest_wavelength() * focal_length / (2.0 * p));
    let [width, height] = [0, 1].map(|i| grid.size()[i] as f64 * grid.pitch()[i]);
    [x, y, 2.0 * focal_length * (x / width).min(y / height)]
}

impl Spots {
    /// The first lit spot that is past `reach`, and the axis along which it is.
    pub(crate) fn beyond(&self, reach: [f64; 3]) -> Option<(usize, usize)> {
        let mut lit = (0..self.len()).filter(|&index| self.weights()[index] > 0.0);
        lit.find_map(|index| {
            let position = self.positions()[index];
            let axis = (0..3).find(|&i| position[i].abs() > reach[i] * (1.0 + EDGE_SLACK))?;
            Some((index, axis))
        })
    }

    pub(super) fn check_reach(&self, reach: [f64; 3]) -> Result<()> {
        let Some((index, axis)) = self.beyond(reach) else { return Ok(()) };
        let ([x, y, z], name) = (reach, ["x", "y", "z"][axis]);
        let reason = format!(
            "spot {index} has {name} = {:e} m, and the panel reaches ±{x:.3e} m in x, ±{y:.3e} m \
             in y and ±{z:.3e} m in z",
            self.positions()[index][axis]
        );
        Err(Error::invalid("spots", reason))
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Lens {
    grid: Grid,
    wavelength: f64,
    focal_length: f64,
    fill_factor: Option<f64>,
}

impl Lens {
    pub(super) fn new(grid: Grid, wavelength: f64, options: &Options) -> Self {
        let Options { focal_length, fill_factor, .. } = *options;
        Self { grid, wavelength, focal_length, fill_factor }
    }

    /// The wave that focuses on a spot, with phase 0 on the axis.
    pub(super) fn wave(&self, [x, y, z]: [f64; 3]) -> Wave {
        // In wavelengths, to the right and downwards.
        let corner = [self.grid.x(0), -self.grid.y(0)].map(|length| length / self.wavelength);
        let tilt = [x, -y].map(|length| length / self.focal_length);
        let curvature = z * self.wavelength / (2.0 * self.focal_length.powi(2));
        let slope = [0, 1].map(|i| tilt[i] + 2.0 * curvature * corner[i]);
        let turns = (0..2).map(|i| corner[i] * (tilt[i] + curvature * corner[i])).sum();
        Wave::quadratic(self.grid, slope, curvature, to_phase(turns))
    }

    /// The share of a spot's intensity that is left if pixels are rectangles rather than points.
    pub(super) fn envelope(&self, position: [f64; 3]) -> f64 {
        let Some(fill_factor) = self.fill_factor else { return 1.0 };
        let sinc = |axis: usize| {
            let side = self.grid.pitch()[axis] * fill_factor.sqrt();
            let angle = PI * side * position[axis] / (self.wavelength * self.focal_length);
            if angle == 0.0 { 1.0 } else { angle.sin() / angle }
        };
        (fill_factor * sinc(0) * sinc(1)).powi(2)
    }
}
