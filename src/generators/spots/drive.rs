//! One channel's goals, and the amplitudes of the waves that reach them.

use std::f32::consts::PI;
use std::f64::consts::TAU;

use num_complex::Complex32;

use super::Spots;
use super::correction::Correction;
use super::lens::Lens;
use super::list::Tuning;
use crate::Result;
use crate::backend::Backend;
use crate::backend::balance::{Balance, Goal, State};
use crate::backend::phase::{half_turns, polar, to_phase};
use crate::backend::quantize::phase_of;
use crate::values::random;

/// The most that one measurement changes a spot's light by, and that all together do. A wrong
/// reading, or a trap that stays empty, must not take the laser from the others.
const FEEDBACK_STEP: f64 = 2.0;
pub(super) const FEEDBACK_LIMIT: f64 = 10.0;
/// The haze plus 1 goes about as this power of the light that the spots are to have.
const HAZE_POWER: f64 = -0.7;

#[derive(Debug)]
pub(super) struct Drive {
    pub balance: Balance,
    /// The iterations that the last frame took to even the spots out.
    pub steps: usize,
    /// What a spot is to receive for a unit of its goal, or 0 if it may have all that it can.
    pub scale: f32,
    /// These lists have an element for each spot.
    goals: Vec<Goal>,
    last_goals: Vec<Goal>,
    /// Each wave's phase when it was last lit, in half turns.
    phases: Vec<f32>,
    /// Empty if the pixels are points.
    envelopes: Vec<f64>,
    /// Where each spot was last lit, and the correction there. Empty if there is none.
    transmissions: Vec<([f64; 3], f64)>,
    correction: Correction,
    /// The host's copies of the balance's.
    results: Vec<Complex32>,
    drives: Vec<Complex32>,
}

/// Replaces a list's values, in the memory that it has.
pub(super) fn refill<T>(list: &mut Vec<T>, values: impl IntoIterator<Item = T>) {
    list.clear();
    list.extend(values);
}

impl Drive {
    pub(super) fn new(backend: &Backend) -> Result<Self> {
        Ok(Self {
            balance: Balance::new(backend, 1)?,
            steps: 0,
            scale: 0.0,
            goals: Vec::new(),
            last_goals: Vec::new(),
            phases: Vec::new(),
            envelopes: Vec::new(),
            transmissions: Vec::new(),
            correction: Correction::default(),
            results: Vec::new(),
            drives: Vec::new(),
        })
    }

    pub(super) fn count(&self) -> usize {
        self.phases.len()
    }

    /// Forgets everything but what the spots have been tuned to. The others get random phases.
    pub(super) fn start(
        &mut self,
        backend: &Backend,
        spots: &Spots,
        lens: &Lens,
        (seed, channel): (u64, usize),
    ) -> Result<()> {
        let count = spots.len();
        if self.balance.goals.len() < count {
            self.balance = Balance::new(backend, count)?;
        }
        refill(
            &mut self.phases,
            (0..count as u64).map(|index| half_turns(random::phase(seed, index, channel))),
        );
        self.results.resize(State::VALUES + count, Complex32::ZERO);
        self.goals.clear();
        self.transmissions.clear();
        self.correction.clear();
        let known = &spots.transmissions;
        if known.iter().any(|&it| it != 1.0) {
            refill(
                &mut self.transmissions,
                spots.positions().iter().copied().zip(known.iter().copied()),
            );
            self.correction
                .learn(spots.lit().map(|(index, position)| (lens.scaled(position), known[index])));
        }
        self.steps = if spots.tuning.is_some() { 1 } else { 2 };
        Ok(())
    }

    /// The share of the light sent to a place that a camera has seen arrive.
    pub(super) fn transmission_at(&mut self, position: [f64; 3], lens: &Lens) -> f64 {
        self.correction.at(lens.scaled(position))
    }

    /// Begins a frame, in which these spots count. A perfect focus would receive `full`.
    pub(super) fn aim(
        &mut self,
        (spots, counts): (&Spots, &[bool]),
        lens: &Lens,
        full: f64,
    ) -> Result<()> {
        std::mem::swap(&mut self.goals, &mut self.last_goals);
        let (power, last_scale) = (self.set_goals(spots, counts, lens), self.scale);
        self.scale = spots
            .trap_depth
            .map_or(0.0, |depth| (full * (depth * power).sqrt()).clamp(1e-15, 1e15) as f32);
        if self.goals != self.last_goals {
            self.balance.goals.write(0, bytemuck::cast_slice(&self.goals))?;
            self.drives.resize(spots.len(), Complex32::ZERO);
            match (&spots.tuning, self.last_goals.is_empty()) {
                (Some(tuning), true) => self.resume(&tuning.waves),
                (None, true) => {
                    refill(&mut self.last_goals, spots.weights().iter().map(|_| Goal::IGNORED));
                    self.drives.fill(Complex32::ZERO);
                    self.carry_over();
                    self.last_goals.clear();
                }
                (_, false) => {
                    self.balance.drives.read(0, &mut self.drives).map(|()| self.carry_over())?
                }
            }
            self.balance.drives.write(0, &self.drives)?;
        }
        let (State { haze, rate, .. }, scale) = (self.state(), f64::from(self.scale));
        let hazed = |haze: f32, from: f64| {
            ((1.0 + f64::from(haze)) * (scale / from).powf(2.0 * HAZE_POWER) - 1.0).clamp(0.0, 1e6)
                as f32
        };
        let state = match (&spots.tuning, self.last_goals.is_empty()) {
            (_, false) if self.scale == last_scale => return Ok(()),
            (_, is_new) if scale == 0.0 => State::new(0.0, if is_new { 1.0 } else { rate }),
            (Some(tuning), true) => State::new(tuning.haze, 1.0),
            (_, false) if last_scale > 0.0 => State::new(hazed(haze, last_scale.into()), rate),
            _ => State::new(hazed(0.0, 0.9 * full), 1.0),
        };
        self.balance.results.write(0, &state.values())
    }

    /// Returns the sum of the intensities that are to be sent, for a trap depth of 1.
    fn set_goals(&mut self, spots: &Spots, counts: &[bool], lens: &Lens) -> f64 {
        let (positions, brightest) = (spots.positions(), spots.brightest());
        if lens.has_envelope() {
            let envelope =
                |(&position, &counts)| if counts { lens.envelope(position) } else { 1.0 };
            refill(&mut self.envelopes, positions.iter().zip(counts).map(envelope));
        }
        if !self.correction.is_empty() {
            for (index, position) in spots.lit() {
                if self.transmissions[index].0 != position {
                    self.transmissions[index] = (position, self.transmission_at(position, lens));
                }
            }
        }
        let share =
            |&weight: &f64| if weight > 0.0 { (weight / brightest).max(1e-30) as f32 } else { 0.0 };
        refill(&mut self.goals, spots.weights().iter().map(|it| Goal::modulus(share(it))));
        let losses = self.goals.iter_mut().zip(&self.envelopes);
        losses.for_each(|(goal, envelope)| goal.value.re /= *envelope as f32);
        let losses = self.goals.iter_mut().zip(&self.transmissions);
        losses.for_each(|(goal, (_, transmission))| goal.value.re /= *transmission as f32);
        let power: f64 = self.goals.iter().map(|it| f64::from(it.value.re)).sum();
        let unit = power.recip() as f32;
        for (index, goal) in self.goals.iter_mut().enumerate() {
            let modulus = (goal.value.re * unit).sqrt();
            let held = |phase: f64| {
                polar(
                    modulus,
                    half_turns(to_phase((phase + lens.mean_phase(positions[index])) / TAU)),
                )
            };
            *goal = match spots.phases.get(index) {
                _ if !counts[index] => Goal::IGNORED,
                _ if modulus == 0.0 => Goal::loose(Complex32::ZERO),
                Some(&Some(phase)) if index >= spots.firm => Goal::loose(held(phase)),
                Some(&Some(phase)) => Goal::exact(held(phase)),
                _ => Goal::modulus(modulus),
            };
        }
        power * brightest
    }

    /// A table that has been edited may have waves for spots that are off, or none for those that are lit.
    fn resume(&mut self, waves: &[Complex32]) {
        for (index, (goal, drive)) in self.goals.iter().zip(&mut self.drives).enumerate() {
            *drive = match waves[index] {
                _ if goal.is_ignored() => Complex32::ZERO,
                Complex32::ZERO if goal.is_modulus() => polar(goal.value.re, self.phases[index]),
                Complex32::ZERO => goal.value,
                wave => wave,
            };
        }
    }

    /// Moves the drives as their goals have moved. What cancels the ghosts is kept.
    fn carry_over(&mut self) {
        let goals = self.goals.iter().zip(&self.last_goals);
        for ((goal, last), (drive, phase)) in
            goals.zip(self.drives.iter_mut().zip(&mut self.phases))
        {
            if last.is_modulus() && goal.is_modulus() {
                *drive *= goal.value.re / last.value.re;
                continue;
            }
            if last.is_firm() && (last.is_modulus() || goal.is_modulus() || !goal.is_firm()) {
                *phase = half_turns(phase_of(*drive));
            }
            let value = |goal: &Goal| {
                if goal.is_modulus() { polar(goal.value.re, *phase) } else { goal.value }
            };
            *drive = if goal.is_ignored() {
                Complex32::ZERO
            } else {
                *drive + value(goal) - value(last)
            };
        }
    }

    /// The lit spots whose phase is free.
    pub(super) fn free_phases(&self) -> usize {
        self.goals.iter().filter(|it| it.is_modulus()).count()
    }

    /// Whether a hologram is more than one wave, which would have nothing to be evened out with.
    pub(super) fn has_several(&self) -> bool {
        self.goals.iter().filter(|it| !it.is_ignored()).nth(1).is_some()
    }

    /// Waits for the iterations that have been queued.
    pub(super) fn read(&mut self) -> Result<State> {
        self.balance.results.read(0, &mut self.results).map(|()| self.state())
    }

    fn state(&self) -> State {
        State::of(&self.results)
    }

    /// What each spot has received.
    pub(super) fn received(&self) -> &[Complex32] {
        &self.results[State::VALUES..]
    }

    /// The amplitude that a spot is to receive, if it has a trap depth.
    pub(super) fn wanted(&self, index: usize) -> f32 {
        self.goals[index].value.norm_sqr().sqrt() * self.scale
    }

    /// Goes back to the best iteration.
    pub(super) fn restore(&mut self) -> Result<()> {
        let State { best_haze, rate, .. } = self.state();
        self.balance.drives.copy_from(&self.balance.best)?;
        self.balance.results.write(0, &State::new(best_haze, rate).values())
    }

    /// Fills in the lit spots' intensities and phases. Returns the uniformity against the goals, and the
    /// brightest dark site's intensity.
    pub(super) fn describe(
        &self,
        (spots, lens): (&Spots, &Lens),
        full: f64,
        [intensities, phases]: [&mut [f64]; 2],
    ) -> [f64; 2] {
        let (unit, mut low, mut high, mut leak) = ((full * full).recip(), f32::MAX, 0.0, 0f64);
        let each = self.goals.iter().zip(self.received()).zip(spots.positions());
        for (index, ((goal, u), &position)) in each.enumerate() {
            let (got, wanted) = (u.norm_sqr(), goal.value.norm_sqr());
            let intensity = f64::from(got) * unit * self.envelopes.get(index).unwrap_or(&1.0);
            if wanted == 0.0 {
                leak = leak.max(if goal.is_ignored() { 0.0 } else { intensity });
                continue;
            }
            let phase =
                phase_of(*u).wrapping_sub(to_phase(lens.mean_phase(position) * TAU.recip()));
            (intensities[index], phases[index]) = (intensity, f64::from(PI * half_turns(phase)));
            if goal.is_firm() {
                let ratio = got / wanted;
                (low, high) = (
                    if ratio < low { ratio } else { low },
                    if ratio > high { ratio } else { high },
                );
            }
        }
        [if high > 0.0 { f64::from(2.0 * low / (high + low)) } else { 0.0 }, leak]
    }

    /// What gives the last frame again, and the spots' transmissions.
    pub(super) fn tuning(&self) -> Result<(Tuning, Vec<f64>)> {
        let mut waves = vec![Complex32::ZERO; self.count()];
        self.balance.best.read(0, &mut waves)?;
        Ok((
            Tuning { waves, haze: self.state().best_haze },
            self.transmissions.iter().map(|it| it.1).collect(),
        ))
    }

    /// The spots that were lit in the last frame.
    pub(super) fn lit(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.count()).filter(|&index| self.goals[index].is_firm())
    }

    /// Moves the transmissions at the last frame's `positions` towards the `measured` intensities over those
    /// that were `sent`. Only ratios to the median spot count, and a spot whose reading is NaN keeps its own.
    pub(super) fn feed_back(
        &mut self,
        (positions, lens): (&[[f64; 3]], &Lens),
        [measured, sent]: [&[f64]; 2],
        gain: f64,
    ) {
        let lit = Vec::from_iter(self.lit());
        if self.transmissions.is_empty() {
            // A spot that is off has no place yet.
            self.transmissions.resize(self.count(), ([f64::NAN; 3], 1.0));
            lit.iter().for_each(|&index| self.transmissions[index].0 = positions[index]);
        }
        let read = Vec::from_iter(lit.iter().copied().filter(|&index| !measured[index].is_nan()));
        let misfit = |&index: &usize| {
            measured[index].ln() - (sent[index] * self.transmissions[index].1).max(1e-300).ln()
        };
        let misfits = Vec::from_iter(read.iter().map(misfit));
        let mut sorted = misfits.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        for (index, misfit) in read.into_iter().zip(misfits) {
            let median = (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0;
            let transmission = &mut self.transmissions[index].1;
            let step = within((gain * (misfit - median)).exp(), FEEDBACK_STEP);
            *transmission = within(*transmission * step, FEEDBACK_LIMIT);
        }
        self.correction.learn(
            lit.iter().map(|&index| (lens.scaled(positions[index]), self.transmissions[index].1)),
        );
    }
}

fn within(factor: f64, limit: f64) -> f64 {
    factor.clamp(limit.recip(), limit)
}
