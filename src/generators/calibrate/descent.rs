//! Lowering the loss at one scale of detail.

use nalgebra::{DMatrix, DVector};

use super::agreement::Agreement;
use super::curvature;
use super::known::Known;
use super::light::Light;
use super::observer::Observer;
use super::unknowns::{BLUR, FILL, Unknowns, Z, ZERO};
use crate::backend::{Backend, Buffer};
use crate::solving::{Lbfgs, Objective, Progress};
use crate::{Error, Result};

/// The variance of a sample, in the loss's units, with which the pictures are weighed against what is
/// expected. It is far above the noise, since what the model lacks is not independent.
const VARIANCE: f64 = 0.5;

/// A gain in the loss that is not worth three more steps: so much, which is an error of −45 dB, and this
/// share of the loss.
const SETTLED: [f64; 2] = [3e-5, 5e-3];
/// The σ in grains above which a texture is coarse.
const COARSE: f64 = 1.5;

/// The model, and the pictures that it is held to.
#[derive(Debug)]
pub(super) struct Stage<'a> {
    known: &'a Known,
    pub light: Light<'a>,
    pub observer: Observer,
}

impl<'a> Stage<'a> {
    /// The distance may grow by the factor `slack`.
    pub(super) fn new(
        known: &'a Known,
        unknowns: &Unknowns,
        observer: Observer,
        slack: f64,
    ) -> Result<Self> {
        let furthest = (known.z + 1e-3 * unknowns.values[Z]) * slack;
        Ok(Self {
            known,
            light: Light::new(known, observer.window, furthest, observer.has_zero_order)?,
            observer,
        })
    }

    /// How each of some pictures agrees. Any `gradient` gains that of the sum of their losses.
    pub(super) fn compare(
        &mut self,
        (unknowns, values): (&Unknowns, &[f64]),
        pictures: &[usize],
        mut gradient: Option<&mut [f64]>,
    ) -> Result<Vec<Agreement>> {
        let (Self { light, observer, .. }, mut all) = (self, Vec::new());
        light.set(unknowns, values)?;
        observer.set(values);
        for &picture in pictures {
            light.show(picture)?;
            all.push(observer.compare(picture, &mut light.intensity, gradient.as_deref_mut()));
            if gradient.is_some() {
                light.take_back(picture)?;
            }
        }
        if let Some(gradient) = gradient {
            light.add_gradient(unknowns, values, gradient)?;
            observer.add_gradient(gradient);
        }
        Ok(all)
    }

    /// The best of some choices, each of some unknowns with their values, and its mean loss.
    pub(super) fn best<'c>(
        &mut self,
        unknowns: &Unknowns,
        choices: &'c [Vec<(usize, f64)>],
        pictures: &[usize],
        progress: &mut Progress,
    ) -> Result<(&'c [(usize, f64)], f64)> {
        let mut best = (&[][..], f64::MAX);
        for choice in choices {
            let mut values = unknowns.values.clone();
            choice.iter().for_each(|&(index, value)| values[index] = value);
            let all = self.compare((unknowns, &values), pictures, None)?;
            let loss = all.iter().map(|it| it.loss).sum::<f64>() / all.len() as f64;
            best = if loss < best.1 { (choice, loss) } else { best };
            progress.skip(0)?;
        }
        Ok(best)
    }

    /// Gives one unknown the best of some values.
    pub(super) fn scan(
        &mut self,
        unknowns: &mut Unknowns,
        (index, tried): (usize, &[f64]),
        pictures: &[usize],
        progress: &mut Progress,
    ) -> Result<()> {
        let choices = Vec::from_iter(tried.iter().map(|&value| vec![(index, value)]));
        let (best, _) = self.best(unknowns, &choices, pictures, progress)?;
        unknowns.expect_each(best);
        Ok(())
    }

    /// Improves the unknowns that are free, for up to so many steps. Returns the loss.
    pub(super) fn descend(
        &mut self,
        unknowns: &mut Unknowns,
        pictures: &[usize],
        steps: usize,
        progress: &mut Progress,
    ) -> Result<f64> {
        // Texture says little of the envelope or the camera's blur, and coarse texture of the beam.
        let Observer { sigma, has_zero_order, .. } = self.observer;
        let has_reflection = has_zero_order && unknowns.reflection_base.is_some();
        let is_idle = |index| {
            (sigma.is_some() && (BLUR.contains(index) || *index == FILL))
                || (sigma > Some(COARSE) && unknowns.beam.range().contains(index))
                || (!has_zero_order && ZERO.contains(index))
                || (!has_reflection && unknowns.reflection.range.contains(index))
        };
        let free = Vec::from_iter(
            (0..unknowns.values.len()).filter(|&index| unknowns.spreads[index] > 0.0),
        );
        let free = Vec::from_iter(free.iter().filter(|index| !is_idle(index)).copied());
        let weight = VARIANCE / (self.observer.offsets.len() * pictures.len()) as f64;
        let stiffness =
            Vec::from_iter(free.iter().map(|&index| weight / unknowns.spreads[index].powi(2)));
        let all = curvature::estimate(self.known, unknowns, &self.observer)?;
        let entry =
            |a: usize, b: usize| all[(free[a], free[b])] + if a == b { stiffness[a] } else { 0.0 };
        let root = DMatrix::from_fn(free.len(), free.len(), entry).cholesky();
        let root =
            root.ok_or_else(|| Error::invalid("pictures", "the fit has lost its way"))?.unpack();

        let (host, count) = (&Backend::HOST, free.len());
        let mut problem = Problem {
            stage: self,
            unknowns,
            pictures,
            free,
            stiffness,
            root,
            point: Buffer::zeros(host, count)?,
            gradient: Vec::new(),
            losses: Vec::new(),
        };
        Lbfgs::new(host, count)?.improve(
            &mut problem,
            &Buffer::from_vec(host, vec![1.0; count])?,
            steps,
            progress,
        )?;
        let (values, loss) = (problem.values(), problem.losses.last().copied());
        unknowns.values = values;
        Ok(loss.unwrap_or(f64::MAX))
    }
}

/// The loss as a function of steps along which it curves about evenly.
struct Problem<'s, 'a> {
    stage: &'s mut Stage<'a>,
    unknowns: &'s Unknowns,
    pictures: &'s [usize],
    free: Vec<usize>,
    /// For each free unknown, the curvature that holds it to what is expected.
    stiffness: Vec<f64>,
    /// The lower Cholesky factor of the whole curvature.
    root: DMatrix<f64>,
    point: Buffer<f32>,
    gradient: Vec<f32>,
    /// The least loss after each evaluation.
    losses: Vec<f64>,
}

impl Problem<'_, '_> {
    fn values(&mut self) -> Vec<f64> {
        let point = DVector::from_iterator(
            self.free.len(),
            self.point.host_values().iter().map(|&it| f64::from(it)),
        );
        let (steps, mut values) =
            (self.root.tr_solve_lower_triangular_unchecked(&point), self.unknowns.values.clone());
        self.free.iter().zip(&steps).for_each(|(&index, step)| values[index] += step);
        values
    }
}

impl Objective for Problem<'_, '_> {
    fn point(&mut self) -> &mut Buffer<f32> {
        &mut self.point
    }

    fn value(&mut self) -> Result<f64> {
        let (values, count) = (self.values(), self.pictures.len() as f64);
        let mut gradient = vec![0.0; values.len()];
        let all =
            self.stage.compare((self.unknowns, &values), self.pictures, Some(&mut gradient))?;
        let mut loss = all.iter().map(|it| it.loss).sum::<f64>() / count;
        let slopes = self.free.iter().zip(&self.stiffness).map(|(&index, stiffness)| {
            let away = values[index] - self.unknowns.means[index];
            loss += stiffness * away * away / 2.0;
            gradient[index] / count + stiffness * away
        });
        let slopes = DVector::from_iterator(self.free.len(), slopes);
        self.gradient = self
            .root
            .solve_lower_triangular_unchecked(&slopes)
            .iter()
            .map(|&it| it as f32)
            .collect();
        let loss = if loss.is_finite() { loss } else { 1e9 };
        self.losses.push(self.losses.last().map_or(loss, |least| least.min(loss)));
        Ok(loss)
    }

    fn gradient(&mut self, _: &Buffer<f32>, into: &mut Buffer<f32>, start: usize) -> Result<()> {
        into.write(start, &self.gradient)
    }

    fn curvature(&self) -> f64 {
        1.0
    }

    /// When three steps have gained next to nothing.
    fn is_done(&self) -> bool {
        matches!(self.losses[..], [_, _, .., before, _, _, now] if before - now < SETTLED[0] + SETTLED[1] * now)
    }
}
