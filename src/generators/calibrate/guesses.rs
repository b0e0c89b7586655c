//! Choices between which a descent could not find its own way.

use std::f64::consts::{PI, TAU};

use super::descent::Stage;
use super::known::Known;
use super::survey::DISTANCE;
use super::unknowns::{RESPONSE, Unknowns, Z, ZERO};
use crate::Result;
use crate::solving::Progress;

/// The factor on the correlation by which a stop must beat the best Gaussian beam.
const CLEARLY: f64 = 1.005;
/// The most wavefronts that the zero order is tried with, the steps for each, and those for all.
const GLARES: usize = 4;
const GLARE_STEPS: usize = 8;
pub(super) const ZERO_ORDER_STEPS: usize = GLARES * GLARE_STEPS;
/// A loss that leaves no room for a zero order with a wavefront of its own, and the share of a larger one
/// that such a wavefront must bring it below.
const EXPLAINED: f64 = 1e-3;
const FAR_BETTER: f64 = 0.8;

/// Tries distances, ranges of phase and beams.
pub(super) fn guess(
    stage: &mut Stage,
    (known, unknowns): (&Known, &mut Unknowns),
    sign: f64,
    progress: &mut Progress,
) -> Result<()> {
    // The first polynomial rises by 2√3.
    let slope = |range: f64| sign * range / 12f64.sqrt();
    unknowns.expect(RESPONSE.start, &[slope(2.4 * PI)]);
    if !known.units.is_far {
        // A step moves the steepest light by two of the texture's σ.
        let step = 4.0 * stage.observer.sigma.unwrap_or(1.0)
            / known.units.drift(1e-3)[0].max(known.units.drift(1e-3)[1]);
        let count = (1e3 * DISTANCE * known.z.abs() / step).min(8.0) as i32;
        let tried =
            Vec::from_iter((-count..=count).map(|at| unknowns.values[Z] + f64::from(at) * step));
        stage.scan(unknowns, (Z, &tried), &[1], progress)?;
    }
    let ranges = [0.6, 0.85, 1.1, 1.35, 1.6, 1.9, 2.2, 2.6].map(|turns| slope(TAU * turns));
    stage.scan(unknowns, (RESPONSE.start, &ranges), &[0, 3], progress)?;
    let beams = unknowns.beam.gaussians();
    let (best, _) = stage.best(unknowns, &beams, &[0], progress)?;
    unknowns.expect_each(best);
    Ok(())
}

/// Tries Gaussian beams, and those in round stops. It keeps a stop only if that is clearly better.
pub(super) fn guess_beam(
    stage: &mut Stage,
    unknowns: &mut Unknowns,
    progress: &mut Progress,
) -> Result<()> {
    let [open, stopped] = [unknowns.beam.gaussians(), unknowns.beam.stopped()];
    let (open, loss) = stage.best(unknowns, &open, &[0], progress)?;
    let (stopped, stopped_loss) = stage.best(unknowns, &stopped, &[0], progress)?;
    // A texture's loss is 1 less its correlation.
    let has_stop = 1.0 - stopped_loss > CLEARLY * (1.0 - loss);
    unknowns.expect_each(if has_stop { stopped } else { open });
    if has_stop {
        unknowns.spreads[unknowns.beam.stop.clone()].copy_from_slice(&[0.2, 0.2, 0.2, 3.0]);
    }
    Ok(())
}

/// Fits the zero order alone: with the modulated light's wavefront, and then with others of its own. It
/// keeps one of those only if that is far better.
pub(super) fn find_zero_order(
    stage: &mut Stage,
    (known, unknowns): (&Known, &mut Unknowns),
    progress: &mut Progress,
) -> Result<()> {
    let (spreads, pictures) = (unknowns.spreads.clone(), &[0, 1]);
    let is_its = |index: &usize| ZERO.contains(index) || unknowns.reflection.range.contains(index);
    unknowns.spreads =
        (0..spreads.len()).map(|at| if is_its(&at) { spreads[at] } else { 0.0 }).collect();
    let loss = stage.descend(unknowns, pictures, GLARE_STEPS, progress)?;
    let (start, mut left) = (unknowns.values.clone(), GLARES - 1);
    let mut best = (FAR_BETTER * loss, start.clone(), None);
    if loss > EXPLAINED {
        for base in unknowns.reflection_bases(known) {
            (unknowns.values, unknowns.reflection_base) = (start.clone(), Some(base));
            let loss = stage.descend(unknowns, pictures, GLARE_STEPS, progress)?;
            if loss < best.0 {
                best = (loss, unknowns.values.clone(), unknowns.reflection_base.take());
            }
            left -= 1;
        }
    }
    (unknowns.values, unknowns.reflection_base, unknowns.spreads) = (best.1, best.2, spreads);
    progress.skip(left * GLARE_STEPS)
}
