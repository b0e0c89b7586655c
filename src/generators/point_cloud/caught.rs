//! The share of a cloud's light that the panel catches.
//!
//! A point of amplitude a sends a² evenly over the directions whose fringes do not alias, and the
//! panel takes those in which it lies.

use super::band::Band;
use super::scene::Scene;
use super::source::is_in_range;
use super::{Method, Model, Options};
use crate::backend::tile_sums::TileSums;
use crate::values::{Caught, random};
use crate::{DeviceField, Optics, Result};

/// The most points that are asked. Their shares differ by a small factor, so the mean of these is
/// within about 1 % of that of all.
const ASKED: usize = 2048;

/// Points have one hue if each channel's squared correlation with their sum is above this.
const ONE_HUE: f64 = 0.999;
const CHANNELS: usize = Optics::MAX_CHANNELS;

/// What a hologram is expected to hold of each channel.
#[derive(Debug)]
pub(super) struct Estimate {
    /// The mean share of the points that reach the panel, weighted by their light.
    shares: [f64; CHANNELS],
    /// Their light, up to a factor. It is 0 where hidden or unasked points may have another colour.
    light: [f64; CHANNELS],
}

pub(super) fn estimate(
    scene: &Scene,
    optics: &Optics,
    &Options { model, method, .. }: &Options,
    are_all_seen: bool,
) -> Estimate {
    let (grid, channels, count) = (optics.grid(), optics.channels(), scene.points.count);
    let (pitch, band) =
        (grid.pitch(), if method == Method::Sum { 1.0 } else { Band::WINDOW.light() });
    let edges = [[grid.x(0), grid.x(grid.width() - 1)], [grid.y(grid.height() - 1), grid.y(0)]];
    // Σ share·weight and Σ weight. A channel whose few lit points are not asked has the plain mean.
    let mut sums = [[0.0; 4]; CHANNELS];
    // With l a point's light in a channel and s that in all: Σ l·s and Σ l², and Σ s².
    let (mut products, mut squares, mut lights) = ([[0.0; 2]; CHANNELS], 0.0, [0.0; CHANNELS]);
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
            let light = f64::from(scene.points.amplitude(index, channel, channels)).powi(2);
            lights[channel] = light;
            if across * down > 0.0 {
                let terms = [across * down * light, light, across * down, 1.0];
                sums[channel].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
        }
        let sum: f64 = lights[..channels].iter().sum();
        squares += sum * sum;
        for ([both, own], light) in products.iter_mut().zip(&lights[..channels]) {
            (*both, *own) = (*both + light * sum, *own + light * light);
        }
    }
    let sums = &sums[..channels];
    let is_in_step = |channel: usize| {
        let [both, own] = products[channel];
        both * both >= ONE_HUE * own * squares
    };
    let is_known = (asked == count && are_all_seen) || (0..channels).all(is_in_step);
    let mut estimate = Estimate { shares: [1.0; CHANNELS], light: [0.0; CHANNELS] };
    for (channel, &[caught, light, plain, count]) in sums.iter().enumerate() {
        estimate.shares[channel] = if light > 0.0 { caught / light } else { plain / count };
        estimate.light[channel] = if is_known { light } else { 0.0 };
    }
    estimate
}

impl Estimate {
    /// What a hologram with very many speckles has caught.
    pub(super) fn shares(&self, channels: usize) -> Vec<f64> {
        let mut caught = Caught::whole(channels);
        caught.set_with(|channel| self.shares[channel]);
        caught.get().into()
    }

    /// Gives a hologram what it has caught. If the scene's colour is known, that waits for it.
    ///
    /// The waves interfere, so a hologram with few speckles on the panel has some per cent more or
    /// less light than is expected, and in each channel by another chance.
    pub(super) fn apply(
        &self,
        hologram: &mut DeviceField,
        sums: Option<&mut TileSums>,
    ) -> Result<()> {
        let Self { shares, light } = self;
        hologram.catch(|channel| shares[channel]);
        let all: f64 = light.iter().sum();
        let Some(sums) = sums.filter(|_| all > 0.0) else { return Ok(()) };
        sums.measure_field(hologram)?;
        let seen = |channel: usize| sums.total(channel)[1] / shares[channel];
        // Surfaces hide the same share of every channel.
        let visible = (0..CHANNELS).filter(|&it| light[it] > 0.0).map(seen).sum::<f64>() / all;
        hologram.catch(|channel| match light[channel] * visible {
            0.0 => shares[channel],
            expected => shares[channel] * (seen(channel) / expected).clamp(0.5, 2.0),
        });
        Ok(())
    }
}
