//! The wave that one point sends to the hologram, at one wavelength.

use super::Model;
use crate::backend::phase::{QUARTER_TURN, to_phase};
use crate::backend::wave_sum::{Block, Wave};
use crate::{Grid, Optics};

/// A point nearer to z = 0 than this, in metres, lies in the hologram's plane. It is no exact zero
/// so that what a rotation leaves of one counts too.
pub(super) const IN_PLANE: f64 = 1e-12;
/// A point further away than this, in metres, reaches no pixel: f64 has lost its phase.
pub(super) const FURTHEST: f64 = 1e5;
/// In pixels. With round numbers a pixel can lie exactly on the edge of a point's rectangle, where
/// it belongs inside whichever way f64 rounds.
const EDGE_SLACK: f64 = 1e-9;

pub(super) fn is_in_plane([_, _, z]: [f64; 3]) -> bool {
    z.abs() < IN_PLANE
}

/// 4p²/λ: a point nearer than this covers too few pixels to focus.
pub(super) fn near_limit(optics: &Optics) -> f64 {
    let [px, py] = optics.grid().pitch();
    4.0 * px.max(py).powi(2) / optics.shortest_wavelength()
}

/// Along x and y, the tangent of the angle past which a point's fringes would alias.
pub(super) fn spread(grid: Grid, wavelength: f64, model: Model) -> [f64; 2] {
    grid.pitch().map(|pitch| match (model, wavelength / (2.0 * pitch)) {
        (Model::Fresnel, sine) => sine,
        (Model::RayleighSommerfeld, sine) if sine < 1.0 => sine / (1.0 - sine * sine).sqrt(),
        (Model::RayleighSommerfeld, _) => f64::INFINITY,
    })
}

#[derive(Debug)]
pub(super) struct Source {
    grid: Grid,
    wavelength: f64,
    spread: [f64; 2],
}

impl Source {
    pub(super) fn new(grid: Grid, wavelength: f64, model: Model) -> Self {
        Self { grid, wavelength, spread: spread(grid, wavelength, model) }
    }

    /// The pixels that a point reaches, if any.
    pub(super) fn reach(&self, point: [f64; 3]) -> Option<Block> {
        if is_in_plane(point) || !point.iter().all(|value| value.abs() <= FURTHEST) {
            return None;
        }
        let (foot, size, pitch) = (self.foot(point), self.grid.size(), self.grid.pitch());
        let [[left, right], [top, bottom]] = [0, 1].map(|i| {
            let (centre, radius) = (foot[i] / pitch[i], point[2].abs() * self.spread[i] / pitch[i]);
            let first = (centre - radius - EDGE_SLACK).ceil();
            let end = (centre + radius + EDGE_SLACK).floor() + 1.0;
            [first, end].map(|edge| edge.clamp(0.0, size[i] as f64) as u32)
        });
        (left < right && top < bottom).then_some(Block { first: [left, top], end: [right, bottom] })
    }

    /// The wave of a point with this amplitude and fixed-point phase, if it reaches any pixel.
    pub(super) fn wave(&self, point: [f64; 3], amplitude: f32, phase: u32) -> Option<Wave> {
        let reach = self.reach(point).filter(|_| amplitude != 0.0)?;
        let ([px, py], d) = (self.grid.pitch(), -point[2]);
        let depth = d / self.wavelength;
        Some(Wave {
            position: self.foot(point).map(|length| length / self.wavelength),
            depth,
            // On its axis, either model is px·py/(iλd)·exp(ikd).
            amplitude: (f64::from(amplitude) * px * py / (self.wavelength * d)) as f32,
            phase: phase.wrapping_add(to_phase(depth)).wrapping_sub(QUARTER_TURN),
            reach,
        })
    }

    /// How far a point is to the right of and below pixel (0, 0).
    fn foot(&self, [x, y, _]: [f64; 3]) -> [f64; 2] {
        [x - self.grid.x(0), self.grid.y(0) - y]
    }
}
