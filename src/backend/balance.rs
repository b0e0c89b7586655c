//! Steering the results of a map to their goals, where each result follows mostly its own drive.
//!
//! The goals hold up to a common scale. A step goes to the mixture of the last few drives whose results would
//! lack least, and adds what those lack: D. G. Anderson, "Iterative procedures for nonlinear integral
//! equations", J. ACM 12, 547 (1965). All of it runs on the device, so steps can be queued without waiting:
//! once the score is reached, further ones change nothing.

use std::array::from_fn;
use std::f32::consts::FRAC_1_PI;

use bytemuck::{Pod, Zeroable};
use nalgebra::{SMatrix, SVector};
use num_complex::Complex32;

use super::maps::{map_kernel, resize, submit};
use super::phase::{direction, polar};
use super::{Backend, Buffer};
use crate::Result;
use crate::engine::{Kernel, Tuning};

/// While the phases turn, each moves this far towards its result's, and keeps a share of its last move.
const OVERSHOOT: f32 = 1.5;
const MOMENTUM: f32 = 0.5;
/// What a loose result's square error over the mean goal's square, and a radian, take off the score.
const LOOSE_WEIGHT: f32 = 4.0;
const PHASE_WEIGHT: f32 = 0.25;
/// The results fall about as the root of 1 + haze, and at worst twice as fast.
const HAZE_POWER: f32 = 1.1;

/// Where no haze is left to take away, loose goals give way instead: each may then miss by this many times
/// the haze below 0, times what its drive has been given.
const GIVE: f32 = 4.0;
const LEAST_HAZE: f32 = -0.5;
/// The earlier steps that one is mixed from, what keeps the mixture bounded where those are nearly parallel or
/// nearly nothing, and the most that their shares add up to.
const REMEMBERED: usize = 4;
const RIDGES: [f32; 2] = [1e-3, 1e-4];
const MOST_MIXED: f32 = 8.0;
/// The most goals that one work-group takes, and the most groups.
const FEW_GOALS: usize = 1024;
const GROUPS: usize = 32;

/// What one result is to be. The squares of all the values add up to 1.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Goal {
    pub value: Complex32,
    kind: [f32; 2],
}

impl Goal {
    /// Its drive is not stepped.
    pub(crate) const IGNORED: Self = Self { value: Complex32::ZERO, kind: [0.0; 2] };

    /// With any phase.
    pub(crate) fn modulus(modulus: f32) -> Self {
        Self { value: modulus.into(), kind: [1.0, 0.0] }
    }

    pub(crate) fn exact(value: Complex32) -> Self {
        Self { value, kind: [2.0, 0.0] }
    }

    /// The same, with its error set against the other goals. It may be 0.
    pub(crate) fn loose(value: Complex32) -> Self {
        Self { value, kind: [3.0, 0.0] }
    }

    #[inline(always)]
    pub(crate) fn is_ignored(&self) -> bool {
        self.kind[0] == 0.0
    }

    #[inline(always)]
    pub(crate) fn is_modulus(&self) -> bool {
        self.kind[0] == 1.0
    }

    #[inline(always)]
    pub(crate) fn is_loose(&self) -> bool {
        self.kind[0] == 3.0
    }

    #[inline(always)]
    pub(crate) fn is_firm(&self) -> bool {
        !self.is_ignored() & !self.is_loose()
    }

    /// What a result lacks: along itself, if only its modulus is held.
    fn shortfall(&self, result: Complex32, drive: Complex32, haze: f32) -> Complex32 {
        let give = if self.is_loose() { GIVE * (-haze).max(0.0) } else { 0.0 };
        match self.is_modulus() {
            true => (self.value.re - modulus(result)).into(),
            false if self.is_ignored() => Complex32::ZERO,
            false => self.value - (result + give * drive) / (1.0 + give),
        }
    }
}

/// What the steps keep, before the results.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct State {
    /// A further input of the map, which from 0 up lowers all the results together. Below 0 it is none, and
    /// loose goals give way.
    pub haze: f32,
    /// The share of the shortfalls that a step takes if it has none to be mixed with.
    pub rate: f32,
    /// Of all that the last results lacked.
    square: f32,
    /// 1 − (max − min)/(max + min) of the firm results' intensities over their goals', unless an error of
    /// a loose one, of a phase or of the scale makes it less.
    pub score: f32,
    /// In this stage, with the haze that gave it.
    pub best_score: f32,
    pub best_haze: f32,
    /// Those of this stage, until it was done.
    pub steps: f32,
    is_done: f32,
    /// Of the earlier shortfalls with each other, the last first.
    products: [[f32; REMEMBERED]; REMEMBERED],
}

/// One step's part in a stage.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Step {
    /// Whether the free phases follow their results. Such a stage has no end of its own, and no best.
    pub turns: bool,
    pub is_first: bool,
    /// Whether they take their results' as they are.
    pub is_last_turn: bool,
    /// The score at which the stage is done.
    pub score: f32,
    /// The results over their goals, which the haze holds. It is free if 0.
    pub scale: f32,
}

/// Room for some goals, their drives and their results.
#[derive(Debug)]
pub(crate) struct Balance {
    pub goals: Buffer<[f32; 4]>,
    /// The [`State`], and then the results.
    pub results: Buffer<Complex32>,
    /// Their squares add up to about 1.
    pub drives: Buffer<Complex32>,
    /// Those with the best score.
    pub best: Buffer<Complex32>,
    /// The drives and shortfalls of the last steps, in a ring of lists. A turning phase has its move, in half
    /// turns, as the imaginary part.
    past: Buffer<[f32; 4]>,
    /// The kernel, and its `shares`.
    device: Option<(Kernel<'static>, Buffer<[f32; 8]>)>,
}

fn modulus(u: Complex32) -> f32 {
    (u.norm_sqr() + 1e-30).sqrt()
}

impl State {
    pub(crate) const MOST_HAZE: f32 = 1e6;
    /// The values that it takes up.
    pub(crate) const VALUES: usize = size_of::<Self>() / size_of::<Complex32>();

    pub(crate) fn new(haze: f32, rate: f32) -> Self {
        Self { haze, rate, ..Self::zeroed() }
    }

    pub(crate) fn of(results: &[Complex32]) -> Self {
        *bytemuck::from_bytes(bytemuck::cast_slice(&results[..Self::VALUES]))
    }

    pub(crate) fn values(self) -> [Complex32; Self::VALUES] {
        bytemuck::cast(self)
    }

    pub(crate) fn is_done(&self) -> bool {
        self.is_done != 0.0
    }

    /// Whether the last step was the first of its stage, so that the shortfalls now tell what rate suited it.
    fn learns(&self, step: Step) -> bool {
        !step.turns && self.steps == 1.0 && !self.is_done()
    }

    /// From the shortfalls' square, and their product with the last. Returns this step's rate.
    fn adapt(&mut self, step: Step, learns: bool, [square, product]: [f32; 2]) -> f32 {
        let fall = self.square - product;
        let factor = match step.turns && !step.is_first {
            // With two or three goals a small change moves much, and whole steps would swing for ever.
            true if product < -0.5 * self.square => 0.5,
            true => 1.2,
            false if learns && fall > 0.0 => (self.square / fall).min(4.0),
            false => 1.0,
        };
        (self.rate, self.square) = ((factor * self.rate).clamp(1.0 / 16.0, 1.0), square);
        let rate = if step.turns || step.is_first { self.rate } else { 1.0 };
        rate.min(0.5 / square.max(1e-30).sqrt())
    }

    /// The shares of the `known` earlier steps in the mixture with this one that lacks least. Remembers this
    /// one's products.
    fn mix(&mut self, known: usize, square: f32, products: [f32; REMEMBERED]) -> [f32; REMEMBERED] {
        let (earlier, own) =
            (self.products, |a: usize| if a < known { square - products[a] } else { 0.0 });
        let normal = SMatrix::<f32, REMEMBERED, REMEMBERED>::from_fn(|a, b| {
            let product = if a.max(b) < known { own(a) - products[b] + earlier[a][b] } else { 0.0 };
            if a == b { (1.0 + RIDGES[0]) * product + RIDGES[1] * square + 1e-30 } else { product }
        });
        let shares = normal.lu().solve(&SVector::from_fn(|a, _| own(a))).unwrap_or_default();
        self.products = from_fn(|a| {
            from_fn(|b| match (a, b) {
                (0, 0) => square,
                (0, _) | (_, 0) => products[a + b - 1],
                _ => earlier[a - 1][b - 1],
            })
        });
        (shares * (MOST_MIXED / shares.abs().sum().max(MOST_MIXED))).into()
    }
}

impl Balance {
    /// For so many goals, and so many `further` results that have none.
    pub(crate) fn new(backend: &Backend, [room, further]: [usize; 2]) -> Result<Self> {
        Ok(Self {
            goals: Buffer::zeros(backend, room)?,
            results: Buffer::zeros(backend, State::VALUES + room + further)?,
            drives: Buffer::zeros(backend, room)?,
            best: Buffer::zeros(backend, room)?,
            past: Buffer::zeros(backend, REMEMBERED * room)?,
            device: map_kernel(backend, "balance_step", 1)?
                .zip(Some(Buffer::zeros(backend, State::VALUES / 4 + 2 * GROUPS)?)),
        })
    }

    /// Whether reading the results costs about as much as a step that was not needed.
    pub(crate) fn is_remote(&self) -> bool {
        self.device.is_some()
    }

    /// Queues a step for the first `count` goals, of which one must be firm.
    pub(crate) fn step(&mut self, count: usize, step: Step) -> Result<()> {
        let Self { goals, results, drives, best, past, device } = self;
        let Some((kernel, shares)) = device else {
            let (kept, results) = results.host_mut().split_at_mut(State::VALUES);
            let (mut state, goals) =
                (State::of(kept), bytemuck::cast_slice(&goals.host()[..count]));
            let lists = [drives, best].map(|it| &mut it.host_mut()[..count]);
            let learns = state.learns(step);
            if step.is_first {
                (state.best_score, state.steps, state.is_done) = (-1.0, 0.0, 0.0);
            }
            if !state.is_done() {
                take(
                    (step, learns),
                    &mut state,
                    (goals, results),
                    lists,
                    bytemuck::cast_slice_mut(past.host_mut()),
                );
            }
            kept.copy_from_slice(&state.values());
            return Ok(());
        };
        let stage = u32::from(step.turns)
            | u32::from(step.is_first) << 1
            | u32::from(step.is_last_turn) << 2;
        let [results, drives, best] = [results, drives, best].map(|it| it.device());
        let (group, is_few) = (Tuning::of(kernel.engine().device()).group, count <= FEW_GOALS);
        resize(kernel, if is_few { 1 } else { count.min(GROUPS * group) })?;
        for &passes in if is_few { &[7u32][..] } else { &[1, 2, 4] } {
            let (wanted, shares) = ([step.score, step.scale], shares.device());
            let arguments = (
                passes,
                count as u32,
                stage,
                wanted,
                goals.device(),
                results,
                drives,
                best,
                past.device(),
                shares,
            );
            submit(kernel, arguments, count, &[goals.len()])?;
        }
        Ok(())
    }
}

/// The twin of `balance_step`.
fn take(
    (step, learns): (Step, bool),
    state: &mut State,
    (goals, results): (&[Goal], &[Complex32]),
    [drives, best]: [&mut [Complex32]; 2],
    past: &mut [[Complex32; 2]],
) {
    let ([mut overlap, mut power, mut firm], [mut low, mut high]) = ([0.0; 3], [f32::MAX, 0.0]);
    for (goal, &result) in goals.iter().zip(results).filter(|it| it.0.is_firm()) {
        let (got, wanted) = (modulus(result), modulus(goal.value));
        overlap += f64::from(got * wanted);
        (power, firm) = (power + f64::from(wanted * wanted), firm + 1.0);
        (low, high) = (low.min(got / wanted), high.max(got / wanted));
    }
    let (scale, mean, dimmest) =
        ((overlap / power) as f32, (power / firm) as f32, (low / high).powi(2));
    let norm =
        drives.iter().map(|it| f64::from(it.norm_sqr())).sum::<f64>().max(1e-30).sqrt() as f32;

    let mut excess = if step.scale > 0.0 { scale / step.scale } else { 1.0 };
    let haze = state.haze;
    if haze == LEAST_HAZE {
        excess = excess.max(1.0);
    }
    let (taken, count) = (state.steps as usize, goals.len());
    let known = taken.min(if step.turns { 1 } else { REMEMBERED });
    let list = |age: usize| (taken + REMEMBERED - 1 - age) % REMEMBERED * count;
    let (mut square, mut products, mut flaw) =
        (0.0, [0.0; REMEMBERED], (excess * excess - 1.0).abs());
    for (index, ((goal, result), &drive)) in goals.iter().zip(results).zip(&*drives).enumerate() {
        let lack = goal.shortfall(result / scale, drive, haze);
        square += f64::from(lack.norm_sqr());
        for (age, product) in products[..known].iter_mut().enumerate() {
            *product += f64::from((lack * past[list(age) + index][1].conj()).re);
        }
        if learns && step.is_first {
            products[0] += f64::from((lack * past[index][1].conj()).re);
        }
        if goal.is_loose() {
            flaw = flaw.max(LOOSE_WEIGHT * lack.norm_sqr() / mean);
        } else if goal.is_firm() && !goal.is_modulus() {
            flaw =
                flaw.max(PHASE_WEIGHT * modulus(direction(goal.value) - direction(result / scale)));
        }
    }
    state.score = (2.0 * dimmest / (1.0 + dimmest)).min(1.0 - flaw).max(0.0);
    state.steps += 1.0;
    if !step.turns && state.score > state.best_score {
        (state.best_score, state.best_haze) = (state.score, state.haze);
        best.copy_from_slice(drives);
    }
    if !step.turns && state.score >= step.score {
        state.is_done = 1.0;
        return;
    }
    let (square, products) = (square as f32, products.map(|it| it as f32));
    let shares = state.mix(if step.turns { 0 } else { known }, square, products);
    let rate = state.adapt(step, learns, [square, products[0]]);
    if excess != 1.0 {
        state.haze = ((1.0 + state.haze) * excess.powf(HAZE_POWER) - 1.0)
            .clamp(LEAST_HAZE, State::MOST_HAZE);
    }

    for (index, ((goal, result), drive)) in goals.iter().zip(results).zip(drives).enumerate() {
        let result = result / scale;
        let mut now = [*drive / norm, goal.shortfall(result, *drive, haze)];
        if goal.is_modulus() && step.turns {
            let lag = (result * drive.conj()).arg() * FRAC_1_PI;
            let kept = if step.is_first { 0.0 } else { past[list(0) + index][1].im };
            now[1].im = if step.is_last_turn { lag } else { OVERSHOOT * lag + MOMENTUM * kept };
            let wanting = (goal.value.re / modulus(result) - 1.0).clamp(-1.0, 1.0);
            *drive = now[0] * polar(1.0 + 0.5 * rate * wanting, now[1].im);
        } else {
            let [mixed, lack] = [0, 1].map(|i| {
                let change = |age: usize| shares[age] * (past[list(age) + index][i] - now[i]);
                now[i] + (0..known).map(change).sum::<Complex32>()
            });
            *drive =
                mixed + rate * if goal.is_modulus() { lack.re * direction(result) } else { lack };
        }
        past[list(REMEMBERED - 1) + index] = now;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::light_path::operator::tests::backends;

    /// Each result has a slope of its own, a share of its neighbour's drive, and less for any haze.
    fn results(drives: &[Complex32], haze: f32) -> Vec<Complex32> {
        let result = |i: usize| {
            (0.6 + 0.1 * (i % 5) as f32) * drives[i] + 0.1 * drives[(i + 1) % drives.len()].conj()
        };
        (0..drives.len()).map(|i| result(i) * 50.0 / (1.0 + haze).sqrt()).collect()
    }

    #[test]
    fn both_back_ends_reach_goals_of_every_kind_and_then_stand_still() {
        for count in [8, FEW_GOALS + 4] {
            let size = (2.0 / count as f32).sqrt();
            let kinds = [
                Goal::modulus(size),
                Goal::exact(Complex32::I * size),
                Goal::loose(Complex32::ZERO),
                Goal::IGNORED,
            ];
            let goals = Vec::from_iter((0..count).map(|i| kinds[i % 4]));
            let ends = backends().into_iter().map(|backend| {
                let (mut balance, mut state) =
                    (Balance::new(&backend, [count, 0]).unwrap(), State::new(0.0, 1.0));
                balance.goals.write(0, bytemuck::cast_slice(&goals)).unwrap();
                balance.drives.write(0, &Vec::from_iter(goals.iter().map(|it| it.value))).unwrap();
                let mut got = Vec::new();
                for done in 0..16 {
                    got = results(&balance.drives.to_vec().unwrap(), state.haze);
                    balance.results.write(0, &[&state.values(), &got[..]].concat()).unwrap();
                    let (turns, is_first, is_last_turn) =
                        (done < 2, done == 0 || done == 2, done == 1);
                    balance
                        .step(
                            count,
                            Step { turns, is_first, is_last_turn, score: 0.99, scale: 30.0 },
                        )
                        .unwrap();
                    state = State::of(&balance.results.to_vec().unwrap());
                }
                assert!(state.is_done() && state.steps < 14.0, "{state:?}");
                assert_eq!(balance.best.to_vec().unwrap(), balance.drives.to_vec().unwrap());
                assert!(
                    goals
                        .iter()
                        .zip(&got)
                        .all(|(goal, got)| goal.shortfall(got / 30.0, goal.value, 0.0).norm()
                            < 0.05 * size)
                );
                (state.steps, got)
            });
            let ends = Vec::from_iter(ends);
            for (steps, got) in &ends {
                assert!(
                    *steps == ends[0].0
                        && got.iter().zip(&ends[0].1).all(|(a, b)| (a - b).norm() < 0.03 * size)
                );
            }
        }
    }
}
