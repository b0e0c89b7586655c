//! What the lens asks of the panel for one spot, at one wavelength.

use super::list::Spots;
use crate::backend::phase::to_phase;
use crate::backend::wave_sum::Wave;
use crate::encode;
use crate::panel::{Envelope, Steering};
use crate::{Bench, Grid, Optics};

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

fn is_past(value: f64, limit: f64) -> bool {
    value.abs() > limit * (1.0 + EDGE_SLACK)
}

/// What steers a spot along an axis, in words.
pub(super) fn causes(encoder: &encode::Options, optics: &Optics, axis: usize) -> String {
    let [lens, zernike] = encoder.panel.curved_by();
    let mut causes = vec![(lens, "the added lens")];
    if axis < 2 {
        let (grating, reference) = (encoder.panel.grating[axis], encoder.reference_angle[axis]);
        let untilted = encoder.clone().adjust_panel(|it| it.grating(encoder.reference_angle));
        causes = vec![
            (grating != 0.0, "the grating"),
            (reference != 0.0, "the reference angle"),
            (untilted.carrier(optics, 0)[axis] != 0.0, "the encoding's carrier"),
        ];
    }
    causes.push((zernike, "the Zernike terms"));
    Vec::from_iter(causes.into_iter().filter_map(|(acts, name)| acts.then_some(name))).join(" and ")
}

impl Spots {
    /// The first lit spot that is past `reach`, and how, in words. `show` writes a length.
    pub(crate) fn beyond(
        &self,
        reach: [f64; 3],
        show: fn(f64) -> String,
    ) -> Option<(usize, String)> {
        self.shares().find_map(|(index, _)| {
            let position = self.positions()[index];
            let axis = (0..3).find(|&i| is_past(position[i], reach[i]))?;
            let (name, value, [x, y, z]) =
                (["x", "y", "z"][axis], show(position[axis]), reach.map(show));
            let reach = format!("±{x} in x, ±{y} in y and ±{z} in z");
            Some((index, format!("{name} = {value} is beyond the panel's reach, which is {reach}")))
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Lens {
    grid: Grid,
    wavelength: f64,
    focal_length: f64,
    pixel: Option<Envelope>,
    steering: Steering,
    /// Along x and along y, two places whose mean and spread are those of the beam's amplitude.
    nodes: [[f64; 2]; 2],
}

impl Lens {
    pub(super) fn new(
        optics: &Optics,
        channel: usize,
        bench: &Bench,
        nodes: [[f64; 2]; 2],
    ) -> Self {
        let (focal_length, pixel) = (bench.focal_length, bench.pixel(channel));
        let steering = bench.steering(optics, channel);
        let (grid, wavelength) = (optics.grid(), optics.wavelengths()[channel]);
        Self { grid, wavelength, focal_length, pixel, steering, nodes }
    }

    /// A spot's fringes at the panel's centre before any steering, in turns per column and per row.
    pub(super) fn frequency(&self, [x, y, _]: [f64; 3]) -> [f64; 2] {
        [0, 1].map(|i| [x, -y][i] * self.grid.pitch()[i] / (self.wavelength * self.focal_length))
    }

    /// If the steering takes a spot past the reach: the axis, where to, and the reach along it.
    pub(super) fn overreach(&self, position: [f64; 3]) -> Option<(usize, [f64; 2])> {
        let (f, Steering { tilt, curvature }) = (self.focal_length, self.steering);
        let [x, y] = [0, 1].map(|i| {
            let (side, pitch) = (self.grid.size()[i] as f64, self.grid.pitch()[i]);
            let reach = self.wavelength * f / (2.0 * pitch);
            let depth = [position[2] + f * f * curvature[i], 2.0 * f * reach / (side * pitch)];
            [(i, [position[i] + f * tilt[i], reach]), (2, depth)]
        });
        x.into_iter().chain(y).find(|&(_, [steered, reach])| is_past(steered, reach))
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

    /// The share of a spot's intensity that is left if pixels are rectangles rather than points. A
    /// pixel dims the light by the angle through which it turns it, with all steering. That angle
    /// varies over the panel unless the wave is plane, and two nodes give the mean.
    pub(super) fn envelope(&self, position: [f64; 3]) -> f64 {
        let Some(pixel) = self.pixel else { return 1.0 };
        let (f, Steering { tilt, curvature }) = (self.focal_length, self.steering);
        let mean = |i: usize| {
            let sinc = |at: f64| {
                let sine = position[i] / f + tilt[i] + at * (position[2] / (f * f) + curvature[i]);
                pixel.at(sine * self.grid.pitch()[i] / self.wavelength)
            };
            (sinc(self.nodes[i][0]) + sinc(self.nodes[i][1])) / 2.0
        };
        (mean(0) * mean(1)).powi(2)
    }
}
