//! Phase retrieval, planned once for one bench.

use ndarray::Array2;

use super::goal::{Goal, Layout, Views};
use super::ladder::Ladder;
use super::lbfgs::Lbfgs;
use super::model::{Fit, Model};
use super::start::{self, Noise, Throw};
use super::{Algorithm, Options, Progress, Report, focal_stack, gerchberg_saxton};
use crate::backend::{Backend, Buffer};
use crate::depth_map::{self, DepthMap, Layers};
use crate::fft::Alternation;
use crate::picture::{self, Picture, Region};
use crate::reconstruct::Comparison;
use crate::{DeviceField, Error, Monitor, Optics, Phase, Result};

/// The stages in which the pixels are fixed to coarse levels.
const STAGES: usize = 10;
/// The share of the band that a start may use.
const START_BAND: f64 = 0.9;

/// Holds a scene on the device, and searches for its phase-only hologram. A run allocates nothing,
/// and reads only a few sums from the device.
///
/// The hologram is what the panel does to the light, before the beam and the iris. Each channel has
/// one amplitude, that which shows the picture at its own brightness.
#[derive(Debug)]
pub struct Plan {
    bench: Bench,
    region: Region,
    /// One for each channel.
    goals: Vec<Goal>,
    search: Search,
}

/// All that a goal is made with.
#[derive(Debug)]
struct Bench {
    optics: Optics,
    place: picture::Options,
    options: Options,
    backend: Backend,
    beam: Array2<f32>,
    z: Vec<f64>,
}

/// What the channels take turns to use.
#[derive(Debug)]
struct Search {
    model: Model,
    lbfgs: Option<Lbfgs>,
    fused: Option<Alternation>,
    /// How far each pixel's phase moves for a unit of its variable: at first, and now.
    mobility: [Buffer<f32>; 2],
    /// One for each channel, or none.
    ladders: Vec<Ladder>,
    /// The iterations that go to coarse levels.
    settling: usize,
}

impl Plan {
    /// Plans for a flat picture. `place` says where it is and what computes. Its phase is the
    /// start's: smooth for [`Phase::Zero`], with a little noise for [`Phase::Auto`], or random.
    pub fn for_picture(
        picture: &Picture,
        optics: &Optics,
        place: &picture::Options,
        options: &Options,
    ) -> Result<Self> {
        options.check()?;
        let z = if place.far_field { 0.0 } else { place.distance(optics) };
        let bench = Bench::new(optics, place, options, vec![z])?;
        let search = Search::new(&bench)?;
        let (region, goals) = bench.goals_of_picture(picture, &search)?;
        Ok(Self { bench, region, goals, search })
    }

    /// Plans for a picture with a depth map. Each layer's plane is to show that layer sharp and the
    /// others blurred, as a camera would see them.
    pub fn for_depth_map(
        picture: &Picture,
        depth: &DepthMap,
        optics: &Optics,
        scene: &depth_map::Options,
        options: &Options,
    ) -> Result<Self> {
        options.check().and(scene.check())?;
        let scene = scene.clone().layers(scene.layers.min(options.focal_planes));
        let layers = Layers::new(picture, depth, optics, &scene)?;
        let bench = Bench::new(optics, &scene.picture, options, layers.z.clone())?;
        let search = Search::new(&bench)?;
        let spread = optics.grid().pitch().map(|pitch| {
            let sine = options.blur * optics.shortest_wavelength() / (2.0 * pitch);
            options.iris.map_or(sine, |iris| sine.min(iris.radius())) / pitch
        });
        let views = |channel| focal_stack::views(&layers, channel, spread, scene.occlusion);
        let goals = bench.goals(views, &search)?;
        Ok(Self { bench, region: layers.target.region(), goals, search })
    }

    /// Takes another picture, of any size. The plan must have one plane.
    pub fn set_picture(&mut self, picture: &Picture) -> Result<()> {
        if self.bench.z.len() > 1 {
            return Err(Error::invalid("picture", "this plan is for a scene with depth"));
        }
        (self.region, self.goals) = self.bench.goals_of_picture(picture, &self.search)?;
        Ok(())
    }

    /// The pixels that the picture occupies where it is shown.
    pub fn region(&self) -> Region {
        self.region
    }

    /// The z of each plane that is held to a picture, in metres, rising. The far field's is 0.
    pub fn planes(&self) -> &[f64] {
        &self.bench.z
    }

    /// A dark field that suits this plan.
    pub fn field(&self) -> Result<DeviceField> {
        DeviceField::zeros_on(&self.bench.optics, &self.bench.backend)
    }

    /// Replaces `field` by the hologram.
    pub fn run(&mut self, field: &mut DeviceField, monitor: &Monitor) -> Result<Report> {
        self.solve(field, false, monitor)
    }

    /// As [`Self::run`], but starts from the phase that `field` has: the last frame's, for one.
    pub fn refine(&mut self, field: &mut DeviceField, monitor: &Monitor) -> Result<Report> {
        self.solve(field, true, monitor)
    }

    fn solve(&mut self, field: &mut DeviceField, warm: bool, monitor: &Monitor) -> Result<Report> {
        let queued = self.queue(field, warm, monitor);
        self.bench.backend.finish_after(queued)
    }

    fn queue(&mut self, field: &mut DeviceField, warm: bool, monitor: &Monitor) -> Result<Report> {
        let Self { bench: Bench { optics, options, backend, .. }, goals, search, .. } = self;
        let (values, pixels) = (field.values_mut(optics, backend)?, optics.grid().pixels());
        let lit = goals.iter().filter(|goal| goal.peak > 0.0).count();
        let total = lit * (options.iterations + search.settling);
        let mut progress = Progress { monitor, done: 0, total };
        progress.advance(0)?;
        let (mut sums, mut supplied) = ([0.0; 3], 0.0);
        for goal in goals.iter() {
            let (start, carrier) = (goal.channel * pixels, search.model.carrier(goal.channel));
            let Model { steps, phase, .. } = &mut search.model;
            match warm {
                true => steps.read_phase((values, start), carrier, phase)?,
                false => phase.copy_from(&goal.start)?,
            }
            let mut amplitude = 0.0;
            if goal.peak > 0.0 {
                let Fit { light, overlap, .. } = search.improve(goal, options, &mut progress)?;
                amplitude = goal.peak * overlap / light;
                sums[0] += amplitude * amplitude * light;
                sums[1] += amplitude * goal.peak * overlap;
                sums[2] += goal.peak * goal.peak * goal.norms[1];
                supplied += amplitude * amplitude * (search.model.planes * pixels) as f64;
            }
            let Model { steps, phase, .. } = &mut search.model;
            steps.write_phase(phase, (carrier, amplitude as f32), (values, start))?;
        }
        monitor.report(1.0)?;
        let count = goals.iter().map(|goal| goal.count).sum();
        Ok(Report { quality: Comparison::from_sums(sums, count, supplied) })
    }
}

impl Bench {
    fn new(
        optics: &Optics,
        place: &picture::Options,
        options: &Options,
        z: Vec<f64>,
    ) -> Result<Self> {
        place.check(optics.grid())?;
        Ok(Self {
            optics: optics.clone(),
            place: place.clone(),
            options: options.clone(),
            backend: Backend::open(place.device)?,
            beam: options.beam.amplitudes(optics.grid())?,
            z,
        })
    }

    fn goals_of_picture(&self, picture: &Picture, search: &Search) -> Result<(Region, Vec<Goal>)> {
        let target = self.place.target(picture, &self.optics)?;
        let views = |channel| {
            let ratio = self.optics.wavelengths()[channel] / self.optics.shortest_wavelength();
            let views =
                Views::of_target(&target, channel, if self.place.far_field { ratio } else { 1.0 });
            if search.model.planes > 1 { views.between_bins() } else { views }
        };
        Ok((target.region(), self.goals(views, search)?))
    }

    fn goals(&self, views: impl Fn(usize) -> Views, search: &Search) -> Result<Vec<Goal>> {
        let (grid, far_field) = (self.optics.grid(), self.place.far_field);
        let layout = Layout { grid, far_field, as_projection: search.fused.is_some() };
        let radians = match self.place.phase {
            Phase::Zero => 0.0,
            Phase::Random => std::f32::consts::PI,
            Phase::Auto | Phase::Given => 0.5,
        };
        let goal = |channel| {
            let (views, noise) =
                (views(channel), Noise { radians, seed: self.place.seed, channel });
            let throws = [0, 1].map(|axis| self.throw(channel, axis));
            let start = start::phases(self.beam.view(), &views, throws, noise)?;
            Goal::new(&self.backend, layout, (channel, &views), start)
        };
        (0..self.optics.channels()).map(goal).collect()
    }

    fn throw(&self, channel: usize, axis: usize) -> Throw {
        let (grid, wavelength) = (self.optics.grid(), self.optics.wavelengths()[channel]);
        let (pitch, z) = (grid.pitch()[axis], (self.z[0] + self.z[self.z.len() - 1]) / 2.0);
        let sine = self.options.iris.map_or(1.0, |iris| iris.radius() / 2f64.sqrt());
        let limit = (sine * pitch / wavelength).min(0.5);
        match self.place.far_field {
            true => Throw { lever: grid.size()[axis] as f64, from_axis: true, limit: 0.5 },
            false => Throw {
                lever: wavelength * z / (pitch * pitch),
                from_axis: false,
                limit: START_BAND * limit,
            },
        }
    }
}

impl Search {
    fn new(Bench { optics, place, options, backend, beam, z }: &Bench) -> Result<Self> {
        let (grid, beam) = (optics.grid(), beam.as_slice().expect("the layout is standard"));
        let planes = ((!place.far_field).then_some(&z[..]), place.checked_tolerance()?);
        let model = Model::new(backend, optics, planes, beam.to_vec(), options)?;
        let ladders = Ladder::all(backend, optics, &options.shown, &model)?;
        let is_coarse = ladders.iter().any(|ladder| ladder.is_coarse);
        let descends = options.algorithm == Algorithm::Lbfgs;
        // The loss's curvature along a pixel's phase goes with the light on it. This evens it out.
        let mobility = beam.iter().map(|a| (1.1 / (a * a + 0.1)).sqrt()).collect();
        Ok(Self {
            model,
            lbfgs: (descends || is_coarse)
                .then(|| Lbfgs::new(backend, grid.pixels()))
                .transpose()?,
            fused: match place.far_field && !descends {
                true => Alternation::new(backend, grid.size(), beam)?,
                false => None,
            },
            mobility: [
                Buffer::from_vec(backend, mobility)?,
                Buffer::zeros(backend, grid.pixels())?,
            ],
            ladders,
            settling: if is_coarse { options.iterations } else { 0 },
        })
    }

    /// Takes the model's phase from the start to the result, and returns the result's fit.
    fn improve(&mut self, goal: &Goal, options: &Options, progress: &mut Progress) -> Result<Fit> {
        let Self { model, lbfgs, fused, mobility: [at_first, mobility], ladders, settling } = self;
        model.reset();
        lbfgs.iter_mut().for_each(Lbfgs::reset);
        mobility.copy_from(at_first)?;
        match (options.algorithm, lbfgs.as_mut()) {
            (Algorithm::Lbfgs, Some(lbfgs)) => {
                lbfgs.improve(model, (goal, mobility), options.iterations, progress)?;
            }
            _ => gerchberg_saxton::improve(
                model,
                goal,
                fused.as_mut(),
                options.iterations,
                progress,
            )?,
        }
        let Some(Ladder { levels, offsets, .. }) = ladders.get(goal.channel) else {
            return model.evaluate(goal);
        };
        let stages = STAGES.min(*settling);
        for stage in 0..stages {
            // The last pixels are the furthest from a level and have the fewest to make up for
            // them, so they are fixed in the smallest shares.
            let reach = 1.0 - (1.0 - (stage + 1) as f32 / (stages + 1) as f32).powf(1.5);
            model.steps.snap([&mut model.phase, mobility], offsets, levels, reach)?;
            let iterations = (*settling + stage) / stages;
            let lbfgs = lbfgs.as_mut().expect("coarse levels have it");
            lbfgs.improve(model, (goal, mobility), iterations, progress)?;
        }
        model.steps.snap([&mut model.phase, mobility], offsets, levels, 2.0)?;
        model.evaluate(goal)
    }
}
