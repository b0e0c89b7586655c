//! Which part of its band-limited wave a point sends to the panel.

use rayon::prelude::*;

use super::band::{Band, Rays};
use super::budget::Budget;
use super::scene::Scene;
use super::{Method, Model, source};
use crate::{Grid, Optics};

/// The squared sine of the steepest ray that recording planes carry.
pub(super) const STEEPEST: f64 = 0.85;
/// The samples along a pixel's side that the sum may take. More reach nearer points.
pub(super) const OVERSAMPLINGS: [u8; 2] = [2, 4];

/// What the panel receives of a point, from the easiest to sum to the hardest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Regime {
    None,
    /// Rays from the flat part of the window, for which the formula holds.
    Passband,
    /// Rays near the window's edge too, but none that would alias into it on a grid that is so many
    /// times finer.
    Transition(u8),
    /// The point is so near that some would, or that the formula does not hold.
    NearField,
}

#[derive(Debug)]
pub(super) struct Reach {
    grid: Grid,
    model: Model,
    budget: Budget,
    tail: f64,
    /// The wavelengths from which the formula is trusted.
    nearest: f64,
    /// For each channel, its wavelength and its [`slopes`].
    channels: Vec<(f64, [f64; 2])>,
    /// Those of the cloud last classified, indexed `[point][channel]`.
    regimes: Vec<Regime>,
}

impl Reach {
    pub(super) fn new(optics: &Optics, model: Model, budget: Budget) -> Self {
        let grid = optics.grid();
        let channel = |&wavelength: &f64| (wavelength, slopes(grid, wavelength, model));
        let (tail, channels) =
            (Band::WINDOW.tail(budget), optics.wavelengths().iter().map(channel));
        // Where planes cannot carry the band's rays, the formula is all that there is.
        let has_choice = model != Model::Fresnel && carries_band(optics, model);
        let nearest = if has_choice { budget.near_field() } else { 0.0 };
        let (tail, channels) = (tail as f64, channels.collect());
        Self { grid, model, budget, tail, nearest, channels, regimes: Vec::new() }
    }

    /// Finds the regimes of every point of a scene, selected or not.
    pub(super) fn classify(&mut self, scene: &Scene) {
        let (mut regimes, channels) = (std::mem::take(&mut self.regimes), self.channels.len());
        regimes.resize(scene.points.count * channels, Regime::None);
        regimes.par_chunks_mut(channels).enumerate().with_min_len(1024).for_each(
            |(index, regimes)| {
                let point = scene.position(index);
                for (channel, regime) in regimes.iter_mut().enumerate() {
                    *regime = self.regime(point, channel);
                }
            },
        );
        self.regimes = regimes;
    }

    /// Those of a classified point, one for each channel.
    pub(super) fn regimes(&self, index: usize) -> &[Regime] {
        &self.regimes[index * self.channels.len()..][..self.channels.len()]
    }

    /// The hardest of those.
    pub(super) fn hardest(&self, index: usize) -> Regime {
        self.regimes(index).iter().copied().max().unwrap_or(Regime::None)
    }

    fn regime(&self, point: [f64; 3], channel: usize) -> Regime {
        if !source::is_in_range(point) {
            return Regime::None;
        }
        let ((wavelength, slopes), depth) = (self.channels[channel], point[2].abs());
        let (foot, pitch) = (source::foot(self.grid, point), self.grid.pitch());
        let [x, y] = [0, 1].map(|i| {
            let half = 0.5 * (self.grid.size()[i] - 1) as f64;
            let aside = (foot[i] / pitch[i] - half).abs();
            let rays =
                |pixels: f64| Rays::new(self.model, wavelength, pitch[i], pixels / depth, depth);
            if aside - half > self.tail + slopes[i] * depth {
                Regime::None
            } else if depth < self.nearest * wavelength {
                Regime::NearField
            } else if Band::WINDOW.is_flat(rays(aside + half), self.budget) {
                Regime::Passband
            } else {
                let steepest = rays(aside + half + self.tail).steepest;
                let serves = |&oversampling: &u8| steepest <= f64::from(2 * oversampling - 1);
                OVERSAMPLINGS.into_iter().find(serves).map_or(Regime::NearField, Regime::Transition)
            }
        });
        if x.min(y) == Regime::None { Regime::None } else { x.max(y) }
    }
}

/// Whether recording planes can carry every ray within the Nyquist frequency.
pub(super) fn carries_band(optics: &Optics, model: Model) -> bool {
    let [x, y] = sines(optics.grid(), optics.longest_wavelength());
    model == Model::Fresnel || x * x + y * y <= STEEPEST
}

/// Whether a plate's views are all summed at once, through subgrids.
pub(super) fn is_at_once(optics: &Optics, model: Model, method: Method) -> bool {
    method != Method::Sum && carries_band(optics, model)
}

/// Along x and y, the most pixels that a ray within the Nyquist frequency moves for each metre.
pub(super) fn slopes(grid: Grid, wavelength: f64, model: Model) -> [f64; 2] {
    let sines = sines(grid, wavelength);
    // A ray that is steep along both axes lands further out along each.
    let cosine = match model {
        Model::Fresnel => 1.0,
        Model::RayleighSommerfeld => (1.0 - sines[0].powi(2) - sines[1].powi(2)).max(0.0).sqrt(),
    };
    [0, 1].map(|i| (sines[i] / cosine / grid.pitch()[i]).min(1e20))
}

/// Those of the rays at the Nyquist frequency.
fn sines(grid: Grid, wavelength: f64) -> [f64; 2] {
    grid.pitch().map(|pitch| 0.5 * wavelength / pitch)
}
