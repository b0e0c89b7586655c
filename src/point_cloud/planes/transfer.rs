//! From a recording plane to the hologram.
//!
//! Each axis has Fresnel's response, band-limited and lifted, and cut to the lags that join the
//! plane to the panel: so nothing wraps round, at any distance. What the angular spectrum adds to
//! Fresnel's is applied apart. It moves light by a few pixels, which the planes leave free.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};
use std::ops::Range;

use num_complex::Complex64;
use rustfft::FftPlanner;

use super::slab::Slab;
use super::taps::Lift;
use crate::Result;
use crate::backend::phase::fraction;
use crate::fft::{Convolution, Factored, Transfer, lag};
use crate::point_cloud::Model;
use crate::point_cloud::band::between;
use crate::point_cloud::budget::Budget;
use crate::point_cloud::reach::STEEPEST;

/// The bytes of transfer functions that are kept for later runs.
const KEPT_BYTES: usize = 256 << 20;

/// The squared sines at which a slab's bands end.
fn steepest(slab: &Slab, budget: Budget) -> [f64; 2] {
    [0, 1].map(|axis| slab.sine2(axis, slab.bands[axis].end(budget)))
}

/// Whether a slab's bands hold rays that graze the plane.
pub(super) fn is_too_steep(slab: &Slab, budget: Budget) -> bool {
    slab.model != Model::Fresnel && steepest(slab, budget).iter().sum::<f64>() > STEEPEST
}

/// What it takes to carry a slab's light over some distance.
#[derive(Debug, Clone, Copy)]
pub(super) struct Crossing {
    /// The pixels to be left free on each side of a plane.
    pub guard: [f64; 2],
    /// Whether the series that [`Factored`] evaluates in f32 is good enough.
    pub is_factored: bool,
    scale: [f64; 2],
    /// The standard deviation in pixels with which a response is cut off.
    cut: [f64; 2],
}

impl Crossing {
    /// For planes that are `scale` times finer than the panel.
    pub(super) fn new(slab: &Slab, scale: [f64; 2], distance: f64, budget: Budget) -> Self {
        // The panel's pixels lie between those of a finer plane, where a response is only known if
        // the cut has left it within the plane's Nyquist frequency.
        let cut = [0, 1].map(|i| {
            let (band, deviations) = (slab.bands[i], budget.deviations());
            let room2 = ((1.0 - band.edge) / deviations).powi(2) - band.blur.powi(2);
            if scale[i] > 1.0 { (PI * room2.sqrt()).recip() } else { 0.01 }
        });
        let sines2 = if slab.model == Model::Fresnel { [0.0; 2] } else { steepest(slab, budget) };
        let rho2 = sines2[0] + sines2[1];
        let radians = TAU * distance / slab.wavelength * rho2 * rho2 / (8.0 * (1.0 - rho2));
        let is_factored = radians * (21.0 / 128.0 * rho2.powi(4) + 2e-7) <= budget.transfer();
        let guard = [0, 1].map(|i| {
            let pixels = distance / slab.pitch[i] * sines2[i].sqrt();
            budget.guard(pixels * ((1.0 - rho2).powf(-0.5) - 1.0)) + budget.deviations() * cut[i]
        });
        Self { guard, is_factored, scale, cut }
    }
}

/// The transfer functions of one convolution's planes, made when first needed.
#[derive(Debug, Default)]
pub(super) struct Transfers {
    /// Those that were made together.
    sets: Vec<Transfer>,
    /// By a design's number and the bits of a plane's origin: the set, and the entry in it.
    places: HashMap<(usize, [u64; 3]), (usize, usize)>,
}

/// One channel's way to the hologram.
#[derive(Debug, Clone, Copy)]
pub(super) struct Route<'a> {
    pub number: usize,
    pub slab: &'a Slab,
    pub lifts: &'a [Lift; 2],
    pub crossing: Crossing,
    pub budget: Budget,
}

impl Transfers {
    /// Makes any that are missing for planes at these origins.
    pub(super) fn prepare(
        &mut self,
        convolution: &Convolution,
        route: Route,
        origins: impl Iterator<Item = [f64; 3]> + Clone,
    ) -> Result<()> {
        if origins.clone().all(|origin| self.places.contains_key(&route.key(origin))) {
            return Ok(());
        }
        let period = convolution.period();
        if self.places.len() * (period[0] + period[1]) * size_of::<[f32; 4]>() > KEPT_BYTES {
            *self = Self::default();
        }
        let missing: Vec<_> =
            origins.filter(|&it| !self.places.contains_key(&route.key(it))).collect();
        let set = convolution.factored(missing.len(), |i| route.factors(missing[i], period))?;
        let places =
            missing.iter().enumerate().map(|(i, &it)| (route.key(it), (self.sets.len(), i)));
        self.places.extend(places);
        self.sets.push(set);
        Ok(())
    }

    /// Calls `add` for each run of prepared planes whose transfer functions follow each other in
    /// one set: with the run, the set and the first entry.
    pub(super) fn for_each_run(
        &self,
        route: Route,
        origins: impl Iterator<Item = [f64; 3]>,
        mut add: impl FnMut(Range<usize>, &Transfer, usize) -> Result<()>,
    ) -> Result<()> {
        let mut places =
            origins.map(|origin| self.places[&route.key(origin)]).enumerate().peekable();
        while let Some((first, (set, entry))) = places.next() {
            let mut end = first + 1;
            while places.next_if(|&(_, place)| place == (set, entry + end - first)).is_some() {
                end += 1;
            }
            add(first..end, &self.sets[set], entry)?;
        }
        Ok(())
    }
}

impl Route<'_> {
    fn key(&self, origin: [f64; 3]) -> (usize, [u64; 3]) {
        (self.number, origin.map(f64::to_bits))
    }

    /// For a plane whose first pixel is in this column and row, at this depth. The phase along the
    /// axis is left out: the points carry it.
    pub(super) fn factors(&self, origin: [f64; 3], period: [usize; 2]) -> Factored {
        let (slab, ends) = (self.slab, steepest(self.slab, self.budget));
        let responses = [0, 1].map(|axis| {
            let beta = slab.wavelength * origin[2] / slab.pitch[axis].powi(2);
            let Crossing { scale, cut, .. } = self.crossing;
            let gain = |frequency| scale[axis] * self.lifts[axis].gain(frequency);
            let tail = 6.0 * slab.bands[axis].ringing();
            response(gain, [beta, -origin[axis]], period[axis], [cut[axis], tail])
        });
        let sines2 = [0, 1].map(|axis| {
            let frequency = |bin| 2.0 * lag(bin, period[axis]) as f64 / period[axis] as f64;
            (0..period[axis]).map(|bin| slab.sine2(axis, frequency(bin)).min(ends[axis])).collect()
        });
        let depth = if slab.model == Model::Fresnel { 0.0 } else { origin[2] / slab.wavelength };
        Factored { responses, sines2, depth }
    }
}

/// ∫ gain(2ν)·exp(−iπβν² + 2πiνx) dν at the `period` whole x around `middle`, indexed as by [`lag`].
/// At the period's ends it fades, with the standard deviation `cut`, into what the other end has.
///
/// Frequency ν lands at x = βν, and rings for `tail` pixels about that. Those that land far from
/// these x are faded out, so that a short transform serves at any distance.
fn response(
    gain: impl Fn(f64) -> f64,
    [beta, middle]: [f64; 2],
    period: usize,
    [cut, tail]: [f64; 2],
) -> Vec<Complex64> {
    let (zone, lags) = ((beta.abs() / TAU).sqrt().max(1.0), period / 2 + (6.0 * cut) as usize);
    let landing = [-1.0, 1.0].map(|side| middle + side * (lags as f64 + tail + 8.5 * zone));
    let length = crate::backend::lines::fast_length(2 * lags + (2.0 * tail + 18.0 * zone) as usize);
    let value = |bin: usize| {
        let nu = lag(bin, length) as f64 / length as f64;
        match between(beta * nu, landing, zone) {
            0.0 => Complex64::ZERO,
            fade => {
                let turns = fraction(nu * (middle - 0.5 * beta * nu));
                Complex64::from_polar(fade * gain(2.0 * nu) / length as f64, TAU * turns)
            }
        }
    };
    let mut values: Vec<_> = (0..length).map(value).collect();
    FftPlanner::new().plan_fft_inverse(length).process(&mut values);
    let ends = [-0.5, 0.5].map(|side| side * period as f64 - 0.5);
    let mut response = vec![Complex64::ZERO; period];
    for lag in -(lags as isize)..lags as isize {
        let [to, from] = [period, length].map(|it| lag.rem_euclid(it as isize) as usize);
        response[to] += values[from] * between(lag as f64, ends, cut);
    }
    response
}
