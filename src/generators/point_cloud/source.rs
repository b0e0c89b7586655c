//! The wave that one point sends to the hologram, at one wavelength.

use std::f64::consts::PI;

use rayon::prelude::*;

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

fn is_in_plane([_, _, z]: [f64; 3]) -> bool {
    z.abs() < IN_PLANE
}

/// Whether a point has a wave at all.
pub(super) fn is_in_range(point: [f64; 3]) -> bool {
    !is_in_plane(point) && point.iter().all(|value| value.abs() <= FURTHEST)
}

/// How far a point is to the right of and below pixel (0, 0).
pub(super) fn foot(grid: Grid, [x, y, _]: [f64; 3]) -> [f64; 2] {
    [x - grid.x(0), grid.y(0) - y]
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

/// The points in the hologram's plane, the others too near it, and the others that reach no pixel.
pub(super) fn faults(
    count: usize,
    position: impl Fn(usize) -> [f64; 3] + Sync,
    optics: &Optics,
    model: Model,
) -> [usize; 3] {
    let (near_limit, widest) = (near_limit(optics), optics.longest_wavelength());
    let source = Source::cut(optics.grid(), widest, model);
    let fault = |n: usize| {
        let point = position(n);
        if is_in_plane(point) {
            [1, 0, 0]
        } else if point[2].abs() < near_limit {
            [0, 1, 0]
        } else {
            [0, 0, usize::from(source.reach(point).is_none())]
        }
    };
    let faults = (0..count).into_par_iter().with_min_len(1024).map(fault);
    faults.reduce(|| [0; 3], |a, b| [0, 1, 2].map(|i| a[i] + b[i]))
}

#[derive(Debug)]
pub(super) struct Source {
    grid: Grid,
    wavelength: f64,
    spread: [f64; 2],
    /// How far the samples lie to the right of and below the grid's, in metres.
    shift: [f64; 2],
    /// What is added to a squared depth, in wavelengths.
    near_field: f64,
}

impl Source {
    /// The formula, within the rectangle where its fringes do not alias.
    pub(super) fn cut(grid: Grid, wavelength: f64, model: Model) -> Self {
        let spread = spread(grid, wavelength, model);
        Self { grid, wavelength, spread, shift: [0.0; 2], near_field: 0.0 }
    }

    /// The wave of the whole angular spectrum, on every pixel. A spherical one has the factor
    /// 1 + i/kr beyond the formula, which to first order is the phase of a path √(r² + 2/k²).
    pub(super) fn whole(grid: Grid, wavelength: f64, model: Model) -> Self {
        let near_field = if model == Model::Fresnel { 0.0 } else { 0.5 / (PI * PI) };
        Self { grid, wavelength, spread: [f64::INFINITY; 2], shift: [0.0; 2], near_field }
    }

    /// For samples that lie these shares of a pixel to the right and below.
    pub(super) fn shifted(self, pixels: [f64; 2]) -> Self {
        Self { shift: [0, 1].map(|i| pixels[i] * self.grid.pitch()[i]), ..self }
    }

    /// The pixels that a point reaches, if any.
    fn reach(&self, point: [f64; 3]) -> Option<Block> {
        if !is_in_range(point) {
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

    /// The wave of a point with this amplitude, if it reaches any pixel. `phase` gives its fixed-point
    /// phase after a path of so many wavelengths.
    pub(super) fn wave(
        &self,
        point: [f64; 3],
        amplitude: f32,
        phase: impl FnOnce(f64) -> u32,
    ) -> Option<Wave> {
        let reach = self.reach(point).filter(|_| amplitude != 0.0)?;
        let ([px, py], d) = (self.grid.pitch(), -point[2]);
        let path = d / self.wavelength;
        let mut depth = path;
        // On its axis, either model is px·py/(iλd)·exp(ikd).
        let mut amplitude = f64::from(amplitude) * px * py / (self.wavelength * d);
        if self.near_field > 0.0 {
            let stretch2 = 1.0 + self.near_field / (depth * depth);
            (depth, amplitude) = (depth * stretch2.sqrt(), amplitude / stretch2);
        }
        Some(Wave {
            position: self.foot(point).map(|length| length / self.wavelength),
            depth,
            amplitude: amplitude as f32,
            phase: phase(path).wrapping_add(to_phase(depth - path)).wrapping_sub(QUARTER_TURN),
            reach,
        })
    }

    fn foot(&self, point: [f64; 3]) -> [f64; 2] {
        let [x, y] = foot(self.grid, point);
        [x - self.shift[0], y - self.shift[1]]
    }
}
