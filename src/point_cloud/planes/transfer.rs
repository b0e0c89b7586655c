//! From a recording plane to the hologram.
//!
//! Each axis has Fresnel's response, band-limited and lifted, and cut to the lags that join the
//! plane to the panel: so nothing wraps round, at any distance. What the angular spectrum adds to
//! Fresnel's is applied apart. It moves light by a few pixels, which the planes leave free.

use std::collections::HashMap;
use std::f64::consts::TAU;
use std::ops::Range;

use num_complex::Complex64;
use rustfft::FftPlanner;

use super::band::between;
use super::budget::Budget;
use super::slab::Slab;
use super::taps::Lift;
use crate::Result;
use crate::backend::phase::fraction;
use crate::fft::{Convolution, Factored, Transfer, lag};
use crate::point_cloud::Model;

/// The pixels past its rays at which a response with the sharpest edge has died out.
const TAIL: f64 = 200.0;
/// The bytes of transfer functions that are kept for later runs.
const KEPT_BYTES: usize = 256 << 20;

/// The squared sines at which a slab's bands end.
fn steepest(slab: &Slab, budget: Budget) -> [f64; 2] {
    [0, 1].map(|axis| slab.sine2(axis, slab.bands[axis].end(budget)))
}

/// The pixels to be left free on each side of a plane at this distance, if the series that
/// [`Factored`] evaluates is good enough there.
pub(super) fn guard(slab: &Slab, distance: f64, budget: Budget) -> Option<[f64; 2]> {
    if slab.model == Model::Fresnel {
        return Some([budget.guard(0.0); 2]);
    }
    let sines2 = steepest(slab, budget);
    let rho2 = sines2[0] + sines2[1];
    let radians = TAU * distance / slab.wavelength * rho2 * rho2 / (8.0 * (1.0 - rho2));
    let is_met = rho2 < 0.3 && radians * (21.0 / 128.0 * rho2.powi(4) + 2e-7) <= budget.transfer();
    let moved =
        |i: usize| distance / slab.pitch[i] * sines2[i].sqrt() * ((1.0 - rho2).powf(-0.5) - 1.0);
    is_met.then(|| [0, 1].map(|axis| budget.guard(moved(axis))))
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
    fn factors(&self, origin: [f64; 3], period: [usize; 2]) -> Factored {
        let (slab, ends) = (self.slab, steepest(self.slab, self.budget));
        let responses = [0, 1].map(|axis| {
            let beta = slab.wavelength * origin[2] / slab.pitch[axis].powi(2);
            response(&self.lifts[axis], beta, -origin[axis], period[axis])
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
///
/// Frequency ν lands at x = βν. Those that land far from these x are faded out, so that a short
/// transform serves at any distance.
fn response(lift: &Lift, beta: f64, middle: f64, period: usize) -> Vec<Complex64> {
    let (zone, reach) = ((beta.abs() / TAU).sqrt().max(1.0), 0.5 * period as f64 + TAIL);
    let landing = [-1.0, 1.0].map(|side| middle + side * (reach + 8.5 * zone));
    let length = period + (2.0 * TAIL + 18.0 * zone) as usize;
    let length = crate::backend::lines::fast_length(length);
    let value = |bin: usize| {
        let nu = lag(bin, length) as f64 / length as f64;
        match between(beta * nu, landing, zone) {
            0.0 => Complex64::ZERO,
            fade => {
                let turns = fraction(nu * (middle - 0.5 * beta * nu));
                Complex64::from_polar(fade * lift.gain(2.0 * nu) / length as f64, TAU * turns)
            }
        }
    };
    let mut values: Vec<_> = (0..length).map(value).collect();
    FftPlanner::new().plan_fft_inverse(length).process(&mut values);
    values.drain(period / 2..length - period / 2);
    values
}
