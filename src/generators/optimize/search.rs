//! One channel's way from its start to the levels that the SLM can show.

use super::far_field::FusedProjections;
use super::options::{Algorithm, Options};
use super::quantization::PhaseLevels;
use super::report::Score;
use super::setup::Setup;
use super::target::Channel;
use crate::backend::Buffer;
use crate::encode::Encoding;
use crate::fft::Io;
use crate::light_path::bench::{Modulator, View};
use crate::light_path::operator::{At, Chain};
use crate::solving::{
    Adam, Lbfgs, Loss, Objective, PhaseMask, PhaseProblem, Progress, Schedule, Stop,
    gerchberg_saxton,
};
use crate::{Complex32, Result};

/// The stages in which the pixels are fixed to coarse levels.
const STAGES: usize = 10;
/// The iterations that go to fixing mirrors on or off, for each of the usual ones.
const MIRRORS: usize = 5;
/// The further iterations that a poor frame may take, for each of the usual ones.
const OVERTIME: usize = 3;
/// Adam's, in radians, for a scene at any focus. Longer steps tear chains of vortices into smooth areas.
const FOR_FOCUS: Schedule = Schedule { steps: 3, rate: 0.4, cooling: 1.0, momentum: 0.8 };
/// Pupils differ far more than focus distances do, so their noise takes more and smaller steps.
const FOR_PUPILS: Schedule = Schedule { steps: 8, rate: 0.4, cooling: 1.5, momentum: 0.5 };
/// The first step from a phase that is nearly right.
const WARM_RATE: f32 = 0.3;

/// What the channels take turns to use.
#[derive(Debug)]
pub(super) struct Search {
    /// Its phase lacks the iris's tilt, which only the levels and the result have.
    pub mask: PhaseMask,
    /// Unless the SLM simply shows the phase. Then the mask has the beam, and else the path has.
    pub modulator: Option<Modulator>,
    /// From the mask to the planes, of which the first stages are the modulator's.
    path: Chain,
    modulator_stages: usize,
    /// In a far field of several colours, the other stages onto a camera's bins.
    to_camera: Option<Chain>,
    descent: Option<Descent>,
    pub fused: Option<FusedProjections>,
    /// How far each pixel's phase moves for a unit of its variable: in any subframe at first, and in
    /// each now.
    preconditioner: [Buffer<f32>; 2],
    /// One for each channel, or none.
    levels: Vec<PhaseLevels>,
    /// The iterations that go to coarse levels.
    pub settling: usize,
    /// The planes that are held to nothing, as [`At::skipped`].
    pub skipped: u64,
}

#[derive(Debug)]
enum Descent {
    Lbfgs(Box<Lbfgs>),
    /// For a loss that is drawn anew at each step.
    Adam(Box<Adam>, Schedule),
}

/// How far one search goes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Effort {
    pub stop: Stop,
    /// While the error is above this, it goes on for its [overtime](Search::overtime).
    pub poor: Option<f64>,
    /// Whether it starts from an earlier result.
    pub is_warm: bool,
}

impl Descent {
    fn improve(
        &mut self,
        problem: &mut PhaseProblem<impl Loss>,
        scales: &Buffer<f32>,
        (iterations, is_warm): (usize, bool),
        progress: &mut Progress,
    ) -> Result<()> {
        match self {
            Self::Lbfgs(lbfgs) => lbfgs.improve(problem, scales, iterations, progress),
            Self::Adam(adam, schedule) => {
                let rate = if is_warm { WARM_RATE } else { schedule.rate };
                let limits = (iterations, problem.stop.deadline);
                adam.improve(problem, scales, Schedule { rate, ..*schedule }, limits, progress)
            }
        }
    }
}

impl Setup {
    /// The beam, unless the mask has it.
    pub(super) fn illumination(&self) -> Result<Chain> {
        let bench = &self.options.bench;
        if bench.shows_phase() {
            Ok(Chain::default())
        } else {
            bench.illumination(&self.backend, &self.optics)
        }
    }

    /// From what a modulator sends on, or else from the mask, to a view.
    pub(super) fn to_view(&self, view: View) -> Result<Chain> {
        let mut chain = self.illumination()?;
        chain.append(self.options.bench.to_view(&self.backend, &self.optics, view)?);
        Ok(chain)
    }
}

impl Search {
    pub(super) fn new(setup: &Setup) -> Result<Self> {
        Self::along(setup, setup.to_view(setup.view())?, setup.view().room(setup.optics.grid()))
    }

    /// With this way `onward` from the modulator, which needs so much `room`.
    pub(super) fn along(setup: &Setup, onward: Chain, room: usize) -> Result<Self> {
        let Setup { optics, place, options, backend, .. } = setup;
        let (bench, grid, subframes) = (&options.bench, optics.grid(), options.subframes);
        let beam = setup.beam.as_slice().expect("the layout is standard");
        let (mut modulator, mut path, mut modulus) = (None, Chain::default(), beam.to_vec());
        if !bench.shows_phase() {
            // The solvers' steps are for a path that never adds light.
            let scale = beam.iter().copied().fold(0.0, f32::max).recip();
            let modulator = modulator.insert(Modulator::new(backend, optics, bench)?);
            path = modulator.stages(backend, (optics, bench), scale)?;
            modulus.fill(1.0);
        }
        let modulator_stages = path.len();
        path.append(onward);

        let levels = PhaseLevels::all(backend, optics, options)?;
        let is_coarse = levels.iter().any(|levels| levels.is_coarse);
        let is_mirrors =
            bench.encoder.as_ref().is_some_and(|it| it.encoding == Encoding::BinaryAmplitude);
        let (descends, length) = (options.algorithm == Algorithm::Lbfgs, subframes * grid.pixels());
        let mut fused = None;
        if place.far_field
            && !descends
            && subframes == 1
            && bench.shows_phase()
            && bench.fill_factor.is_none()
        {
            fused = FusedProjections::new(backend, grid, beam)?;
        }
        let descent = match setup.window {
            Some(_) => {
                let schedule = if options.eyebox.is_some() { FOR_PUPILS } else { FOR_FOCUS };
                Some(Descent::Adam(Adam::new(backend, length)?.into(), schedule))
            }
            None if descends || is_coarse => {
                Some(Descent::Lbfgs(Lbfgs::new(backend, length)?.into()))
            }
            None => None,
        };
        // The loss's curvature along a pixel's phase goes with the light on it. This evens it out.
        let scales = beam.iter().map(|a| (1.1 / (a * a + 0.1)).sqrt()).collect();
        Ok(Self {
            mask: PhaseMask::new(backend, grid, modulus, [subframes, room])?,
            modulator,
            path,
            modulator_stages,
            to_camera: setup.has_camera().then(|| setup.to_view(View::CameraBins)).transpose()?,
            descent,
            fused,
            preconditioner: [Buffer::from_vec(backend, scales)?, Buffer::zeros(backend, length)?],
            levels,
            settling: options.iterations * if is_mirrors { MIRRORS } else { is_coarse.into() },
            skipped: 0,
        })
    }

    /// The iterations that a poor frame may add. They would do little for coarse levels, and a
    /// modulator's error is not the search's.
    fn overtime(&self, options: &Options) -> usize {
        let helps = self.modulator.is_none() && self.settling == 0;
        if helps && !options.is_limited { OVERTIME * options.iterations } else { 0 }
    }

    /// Where the panel's phase swings with the search's, turns the mask's from the one into the other.
    /// One that `is_level` counts from the panel's middle phase, and is no hologram's.
    pub(super) fn fold(&mut self, channel: usize, is_level: bool) -> Result<()> {
        let Self { mask, modulator, .. } = self;
        let Some(modulator) = modulator.as_mut().filter(|it| it.swings()) else { return Ok(()) };
        mask.make_light()?;
        mask.starts().try_for_each(|[first, _]| {
            modulator.fold(channel, is_level, (&mut mask.light, first))
        })?;
        mask.take_phase()
    }

    fn at(&self, channel: usize) -> At {
        At { skipped: self.skipped, ..At::channel(channel) }
    }

    /// As [`Self::improve`], for a channel's own target.
    pub(super) fn improve_planes(
        &mut self,
        Channel { index, target, projections, .. }: &mut Channel,
        options: &Options,
        effort: Effort,
        progress: &mut Progress,
    ) -> Result<()> {
        let (at, stop, loss) =
            (self.at(*index), self.with_noise(*index, effort.stop), &mut target.loss);
        let (Self { mask, path, fused, .. }, mut iterations) = (&mut *self, options.iterations);
        loss.reset();
        if let Some(fused) = fused {
            let mut problem = PhaseProblem { mask, path, at, loss, stop };
            iterations = fused.improve(&mut problem, projections, iterations, progress)?;
        }
        self.improve((*index, loss), options, (iterations, effort), progress)
    }

    fn with_noise(&self, channel: usize, stop: Stop) -> Stop {
        Stop { noise: self.levels.get(channel).map_or(0.0, |levels| levels.noise), ..stop }
    }

    /// Takes the mask's phase from the start to the result.
    pub(super) fn improve(
        &mut self,
        (channel, loss): (usize, &mut impl Loss),
        options: &Options,
        (iterations, Effort { stop, poor, is_warm }): (usize, Effort),
        progress: &mut Progress,
    ) -> Result<()> {
        let (at, overtime, stop) =
            (self.at(channel), self.overtime(options), self.with_noise(channel, stop));
        let Self { mask, path, descent, preconditioner: [at_first, scales], .. } = self;
        if let Some(Descent::Lbfgs(lbfgs)) = descent {
            lbfgs.reset();
        }
        mask.starts().try_for_each(|[first, _]| scales.copy_part(first, at_first))?;
        let mut problem = PhaseProblem { mask, path, at, loss, stop };
        match (options.algorithm, descent.as_mut()) {
            (Algorithm::Lbfgs, Some(descent)) => {
                descent.improve(&mut problem, scales, (iterations, is_warm), progress)?;
                if poor.is_some() && overtime > 0 {
                    problem.stop.error = poor;
                    if !problem.is_done() {
                        descent.improve(&mut problem, scales, (overtime, true), progress)?;
                    }
                }
            }
            _ => gerchberg_saxton::improve(&mut problem, iterations, progress)?,
        }

        let Some(PhaseLevels { levels, offsets, .. }) = self.levels.get(channel) else {
            return Ok(());
        };
        let stages = STAGES.min(self.settling);
        for stage in 0..stages {
            // The last pixels are the furthest from a level and have the fewest to make up for
            // them, so they are fixed in the smallest shares.
            let reach = 1.0 - (1.0 - (stage + 1) as f32 / (stages + 1) as f32).powf(1.5);
            problem.mask.polar.snap(&mut problem.mask.phase, scales, offsets, levels, reach)?;
            let descent = descent.as_mut().expect("coarse levels have it");
            descent.improve(
                &mut problem,
                scales,
                ((self.settling + stage) / stages, true),
                progress,
            )?;
        }
        mask.polar.snap(&mut mask.phase, scales, offsets, levels, 2.0)
    }

    /// Queues the way of the mask's light, which has passed any modulator, to the path's end.
    pub(super) fn project(&mut self, channel: usize) -> Result<&Buffer<Complex32>> {
        let (at, Self { mask, path, modulator_stages, .. }) = (self.at(channel), self);
        send(mask, path, *modulator_stages, at).map(|()| &mask.planes)
    }

    /// Takes that light to the target by which a channel is judged.
    pub(super) fn score(&mut self, channel: &mut Channel) -> Result<Score> {
        let at = self.at(channel.index);
        match self.to_camera.as_mut().filter(|_| channel.on_camera.is_some()) {
            Some(path) => send(&mut self.mask, path, 0, at)?,
            None => self.project(channel.index).map(drop)?,
        }
        channel.on_camera.as_mut().unwrap_or(&mut channel.target).score(&self.mask.planes)
    }
}

/// Queues the way of each subframe's light along a path, from its stage `first` on.
fn send(mask: &mut PhaseMask, path: &mut Chain, first: usize, at: At) -> Result<()> {
    mask.starts().try_for_each(|[from, to]| {
        path.forward_from(first, at, Io::Apart(&mask.light, from, &mut mask.planes, to))
    })
}
