//! Adding up a scene's waves, by the method that suits it.

use num_complex::Complex32;

use super::direct::DirectSum;
use super::planes::{Layout, Recorder, unfit};
use super::scene::Scene;
use super::source::near_limit;
use super::{Method, Options, Report};
use crate::backend::spread::{Costs, Survey};
use crate::backend::{Backend, Buffer};
use crate::{Optics, Result};

/// The fewest points for which [`Method::Auto`] may roll off.
const LARGE_JOB: usize = 20_000;

#[derive(Debug)]
pub(super) struct Summation {
    backend: Backend,
    optics: Optics,
    options: Options,
    costs: Costs,
    /// Each is made when it is first needed: the other may never be.
    direct: Option<DirectSum>,
    recorder: Option<Recorder>,
}

/// How a scene is to be summed.
#[derive(Debug)]
pub(super) struct Choice {
    /// There are none for the sum, or if no point comes near the panel.
    planes: Option<(Survey, Layout)>,
    pub report: Report,
}

impl Summation {
    pub(super) fn new(backend: &Backend, optics: &Optics, options: &Options) -> Result<Self> {
        let costs = Costs::of(backend, options.checked_tolerance()?);
        let (backend, optics, options) = (backend.clone(), optics.clone(), options.clone());
        let mut summation = Self { backend, optics, options, costs, direct: None, recorder: None };
        if summation.options.method == Method::Sum {
            summation.direct()?;
        }
        Ok(summation)
    }

    /// Does what it can of a scene's upload while queued work is still running.
    pub(super) fn load(&mut self, scene: &Scene) -> Result<()> {
        if self.may_record(scene) { self.recorder()?.load(scene) } else { Ok(()) }
    }

    /// Queues the replacing of `values`, which hold every channel, by the scene's hologram.
    /// `progress` hears the share done, and stops the work by failing.
    pub(super) fn queue(
        &mut self,
        scene: &Scene,
        values: &mut Buffer<Complex32>,
        progress: &dyn Fn(f64) -> Result<()>,
    ) -> Result<Report> {
        progress(0.0)?;
        let mut choice = self.choose(scene)?;
        self.queue_part(&mut choice, scene, values, progress)?;
        Ok(choice.report)
    }

    /// Chooses the method for a scene, and for any selection from it.
    pub(super) fn choose(&mut self, scene: &Scene) -> Result<Choice> {
        let survey = self.may_record(scene).then(|| self.recorder()?.survey(scene)).transpose()?;
        let planes = survey.and_then(|survey| Some((survey, self.layout(scene, &survey)?)));
        let is_asked_for = self.options.method == Method::RecordingPlanes;
        let (method, [in_plane, too_near, unreached]) = match survey {
            Some(survey) if is_asked_for && planes.is_none() && survey.live() > 0 => {
                return Err(unfit());
            }
            Some(survey) if is_asked_for || planes.is_some() => {
                (Method::RecordingPlanes, survey.faults())
            }
            _ => (Method::Sum, self.direct()?.faults(scene)),
        };
        let report = Report {
            method,
            planes: 0,
            is_rolled_off: planes.is_some_and(|(_, layout)| layout.is_rolled_off),
            in_plane,
            too_near,
            near_limit: near_limit(&self.optics),
            unreached,
            hidden: 0,
        };
        Ok(Choice { planes, report })
    }

    /// [`Self::queue`], for some or all of the points that a choice was made for.
    pub(super) fn queue_part(
        &mut self,
        Choice { planes, report }: &mut Choice,
        scene: &Scene,
        values: &mut Buffer<Complex32>,
        progress: &dyn Fn(f64) -> Result<()>,
    ) -> Result<()> {
        match planes {
            Some((survey, layout)) => {
                // Fewer points pay for fewer planes. Counts are rounded, so that parts share taps.
                let (costs, points) = (self.costs, scene.len().next_power_of_two());
                let recorder = self.recorder()?;
                let own = (points < survey.live()).then(|| recorder.layout(survey, points, costs));
                let layout = own.flatten().unwrap_or(*layout);
                let planes = recorder.queue((scene, survey), &layout, values, progress)?;
                report.planes = report.planes.max(planes);
            }
            None if report.method == Method::Sum => {
                self.direct()?.queue(scene, values, progress)?
            }
            None => values.fill_zero()?,
        }
        progress(1.0)
    }

    /// Whether a survey is worth its time: a few points are summed sooner than one plane is.
    fn may_record(&self, scene: &Scene) -> bool {
        let (costs, pixels) = (self.costs, self.optics.grid().pixels() as f64);
        match self.options.method {
            Method::Auto if self.options.prefers_planes() => true,
            Method::Auto => {
                let plane = costs.layer[0] + costs.layer[1] * pixels;
                let sum = scene.len() as f64 * (costs.wave[0] + costs.wave[1] * pixels);
                scene.len() >= LARGE_JOB || sum > 4.0 * plane
            }
            method => method == Method::RecordingPlanes,
        }
    }

    /// The layout of the planes, if they are to be used.
    fn layout(&self, scene: &Scene, survey: &Survey) -> Option<Layout> {
        let recorder = self.recorder.as_ref().filter(|_| survey.live() > 0)?;
        let is_quicker = |layout: Layout, costs: Costs| {
            let sum = costs.wave[0] * scene.len() as f64 + costs.wave[1] * survey.lit_pixels();
            layout.seconds < sum * self.optics.channels() as f64
        };
        let costs = self.costs;
        recorder.layout(survey, survey.live(), costs).filter(|&layout| match self.options.method {
            Method::Auto if self.options.prefers_planes() => true,
            Method::Auto if !layout.is_rolled_off => is_quicker(layout, costs),
            // Rolling off changes the result, so every device must decide alike.
            Method::Auto => {
                let is_allowed = scene.len() >= LARGE_JOB && self.options.tolerance.is_none();
                let by_count = || recorder.layout(survey, survey.live(), Costs::CPU);
                is_allowed && by_count().is_some_and(|layout| is_quicker(layout, Costs::CPU))
            }
            _ => true,
        })
    }

    fn direct(&mut self) -> Result<&mut DirectSum> {
        let Self { backend, optics, options, direct, .. } = self;
        let make = || DirectSum::new(backend, optics, options.model, options.checked_tolerance()?);
        made(direct, make)
    }

    fn recorder(&mut self) -> Result<&mut Recorder> {
        let Self { backend, optics, options, recorder, .. } = self;
        let make = || Recorder::new(backend, optics, options.model, options.checked_tolerance()?);
        made(recorder, make)
    }
}

fn made<T>(slot: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
    match slot {
        Some(value) => Ok(value),
        None => Ok(slot.insert(make()?)),
    }
}
