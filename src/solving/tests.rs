//! One test of every loss's gradient through every light path, on both back ends, and a solver on a
//! problem that has nothing to do with light.

use super::problem::Objective;
use super::{Adam, AmplitudeLoss, Lbfgs, PhaseMask, PhaseProblem, Progress, Schedule, Stop};
use crate::backend::{Backend, Buffer};
use crate::light_path::bench::tests::{blurring, cases, optics, whole_path};
use crate::light_path::operator::At;
use crate::light_path::operator::tests::backends;
use crate::{Monitor, Result};

/// Holds an objective's gradient to central differences, along some of its axes.
fn assert_gradient(backend: &Backend, objective: &mut impl Objective) {
    const STEP: f32 = 0.03;
    let point = objective.point().to_vec().unwrap();
    let [ones, mut gradient] =
        [0; 2].map(|_| Buffer::from_vec(backend, vec![1.0; point.len()]).unwrap());
    objective.value().unwrap();
    objective.gradient(&ones, &mut gradient, 0).unwrap();
    let (mut gap, mut norm) = (0.0, 0.0);
    for (axis, slope) in gradient.into_vec().unwrap().into_iter().enumerate().step_by(13) {
        let [above, below, _] = [STEP, -STEP, 0.0].map(|step| {
            objective.point().write(axis, &[point[axis] + step]).unwrap();
            objective.value().unwrap()
        });
        gap += ((above - below) / f64::from(2.0 * STEP) - f64::from(slope)).powi(2);
        norm += f64::from(slope).powi(2);
    }
    assert!(gap < 1e-4 * norm, "off by {}", (gap / norm).sqrt());
}

#[test]
fn gradients_match_finite_differences() {
    let (grid, mut random) = (optics().grid(), fastrand::Rng::with_seed(1));
    for backend in backends() {
        let kinds = [(None, 1), (Some(0.7), 1), (None, 3), (Some(0.7), 2)].into_iter().cycle();
        for ((bench, view), (fixed, subframes)) in
            cases().into_iter().chain([blurring()]).zip(kinds)
        {
            let (pixels, count) = (grid.pixels(), view.planes() * grid.pixels());
            let mut draw = |count| (0..count).map(|_| 2.0 * random.f32()).collect::<Vec<_>>();
            let (amplitudes, modulus, phase) =
                (draw(count), draw(pixels), draw(subframes * pixels));
            let weights: Vec<_> = (0..count).map(|_| random.u8(0..4)).collect();
            let mut loss =
                AmplitudeLoss::new(&backend, [subframes, view.planes(), pixels], 0.2, fixed)
                    .unwrap();
            loss.residuals.wanted.amplitudes.write(0, &amplitudes).unwrap();
            loss.residuals.wanted.weights.write(0, &weights).unwrap();
            loss.measure().unwrap();
            let mut mask = PhaseMask::new(&backend, grid, modulus, [subframes, count]).unwrap();
            mask.phase.write(0, &phase).unwrap();
            let mut problem = PhaseProblem {
                mask: &mut mask,
                path: &mut whole_path(&backend, &bench, view),
                at: At::channel(1),
                loss: &mut loss,
                stop: Stop::default(),
            };
            assert_gradient(&backend, &mut problem);
        }
    }
}

/// Σ (i + 1)·(xᵢ − 1)²/2.
struct Bowl(Buffer<f32>);

impl Objective for Bowl {
    fn point(&mut self) -> &mut Buffer<f32> {
        &mut self.0
    }

    fn value(&mut self) -> Result<f64> {
        let terms = (1..).zip(self.0.to_vec()?);
        Ok(terms.map(|(i, x)| f64::from(i) * f64::from(x - 1.0).powi(2) / 2.0).sum())
    }

    fn gradient(
        &mut self,
        scales: &Buffer<f32>,
        into: &mut Buffer<f32>,
        start: usize,
    ) -> Result<()> {
        let terms = (1u8..).zip(self.0.to_vec()?).zip(scales.to_vec()?);
        into.write(start, &Vec::from_iter(terms.map(|((i, x), s)| s * f32::from(i) * (x - 1.0))))
    }

    fn curvature(&self) -> f64 {
        self.0.len() as f64
    }
}

#[test]
fn the_solvers_find_the_bottom_of_a_bowl_and_leave_fixed_variables() {
    for (backend, is_adam) in
        backends().into_iter().flat_map(|it| [(it.clone(), false), (it, true)])
    {
        let mut bowl = Bowl(Buffer::zeros(&backend, 37).unwrap());
        assert_gradient(&backend, &mut bowl);
        let scales = Buffer::from_vec(&backend, (0..37).map(|i| f32::from(i != 5)).collect());
        let (scales, monitor) = (scales.unwrap(), Monitor::new());
        let progress = &mut Progress::new(&monitor, 50);
        if is_adam {
            let schedule = Schedule { steps: 8, rate: 0.1, cooling: 1.0, momentum: 0.8 };
            Adam::new(&backend, 37)
                .unwrap()
                .improve(&mut bowl, &scales, schedule, (50, None), progress)
                .unwrap();
        } else {
            Lbfgs::new(&backend, 37).unwrap().improve(&mut bowl, &scales, 50, progress).unwrap();
        }
        for (i, x) in bowl.0.into_vec().unwrap().into_iter().enumerate() {
            assert!((x - f32::from(i != 5)).abs() < 1e-3, "x[{i}] is {x}");
        }
    }
}
