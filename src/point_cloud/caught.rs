//! The share of a cloud's light that the panel catches.
//!
//! A point of amplitude a sends a² evenly over the directions whose fringes do not alias, and the
//! panel takes those in which it lies.

use super::band::Band;
use super::scene::Scene;
use super::source::is_in_range;
use super::{Method, Model, Options};
use crate::Optics;
use crate::optics::random;

/// The most points that are asked. Their shares differ by a small factor, so the mean of these is
/// within about 1 % of that of all.
const ASKED: usize = 2048;

/// For each channel, the mean share of the points that reach the panel, weighted by their light.
pub(super) fn shares(
    scene: &Scene,
    optics: &Optics,
    &Options { model, method, .. }: &Options,
) -> [f64; Optics::MAX_CHANNELS] {
    let (grid, channels, count) = (optics.grid(), optics.channels(), scene.cloud.len());
    let (pitch, band) =
        (grid.pitch(), if method == Method::Sum { 1.0 } else { Band::WINDOW.light() });
    let edges = [[grid.x(0), grid.x(grid.width() - 1)], [grid.y(grid.height() - 1), grid.y(0)]];
    // Σ share·weight and Σ weight. A channel whose few lit points are not asked has the plain mean.
    let mut sums = [[0.0; 4]; Optics::MAX_CHANNELS];
    let asked = count.min(ASKED);
    for n in 0..asked {
        // One of each stretch, at random, so that no period in the points' order matters.
        let (first, end) = (n * count / asked, (n + 1) * count / asked);
        let index = first + random::phase(0, n as u64, 0) as usize % (end - first);
        let point = scene.position(index);
        if !is_in_range(point) {
            continue;
        }
        let sine = |axis: usize, edge: f64| match model {
            Model::RayleighSommerfeld => {
                (edge - point[axis]) / ((edge - point[axis]).powi(2) + point[2].powi(2)).sqrt()
            }
            Model::Fresnel => (edge - point[axis]) / point[2].abs(),
        };
        let sines = [0, 1].map(|i| {
            [sine(i, edges[i][0] - pitch[i] / 2.0), sine(i, edges[i][1] + pitch[i] / 2.0)]
        });
        for (channel, wavelength) in optics.wavelengths().iter().enumerate() {
            let [across, down] = [0, 1].map(|i| {
                let [low, high] = sines[i].map(|sine| sine * pitch[i] / wavelength);
                (high.min(band / 2.0) - low.max(-band / 2.0)).max(0.0)
            });
            let light = f64::from(scene.cloud.amplitude(index, channel, channels)).powi(2);
            if across * down > 0.0 {
                let terms = [across * down * light, light, across * down, 1.0];
                sums[channel].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
        }
    }
    sums.map(
        |[caught, light, plain, count]| if light > 0.0 { caught / light } else { plain / count },
    )
}
