//! Holograms of meshes, planned once for one panel.

use super::lattice::Lattice;
use super::sampler::Sampler;
use super::{Mesh, Options};
use crate::backend::Backend;
use crate::backend::raster::triangles::Samples;
use crate::backend::room::Picker;
use crate::backend::spread::{Masks, Phases};
use crate::generators::scene::Emitters;
use crate::generators::scene::or_on_host;
use crate::point_cloud::windows::{Collector, Sources};
use crate::point_cloud::{self, Scene, Transform, Views, Waves};
use crate::{DeviceField, Generator, Monitor, Optics, Phase, Result};

/// Computes the holograms of any number of meshes. A mesh's colours, textures and normals stay on the
/// device for as long as it does not change.
#[derive(Debug)]
pub struct Plan {
    options: Options,
    transform: Transform,
    sampler: Sampler,
    picker: Picker,
    waves: Waves,
}

/// What a run did.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    samples: usize,
    is_cropped: bool,
    points: point_cloud::Report,
}

impl Plan {
    /// Plans for holograms with these optics.
    pub fn new(optics: &Optics, options: &Options) -> Result<Self> {
        Self::on(&Backend::open(options.device)?, optics, options)
    }

    pub(crate) fn on(backend: &Backend, optics: &Optics, options: &Options) -> Result<Self> {
        options.check()?;
        Ok(Self {
            options: options.clone(),
            transform: Transform::new(),
            waves: Waves::new(backend, optics, &options.points)?,
            sampler: Sampler::new(backend)?,
            picker: Picker::new(backend)?,
        })
    }

    /// A dark field that suits this plan.
    pub fn field(&self) -> Result<DeviceField> {
        self.waves.field()
    }

    /// Has the runs from now on move the mesh by `transform`. The lamp stays where it is.
    pub fn set_transform(&mut self, transform: &Transform) -> Result<()> {
        transform.check()?;
        self.transform = *transform;
        Ok(())
    }

    /// Gives the runs from now on other random phases.
    pub fn set_seed(&mut self, seed: u64) {
        *self.waves.seed() = seed;
    }

    /// Replaces `field` by the hologram of `mesh`, whose positions, after any
    /// [transform](Self::set_transform), are in metres.
    pub fn run(
        &mut self,
        mesh: &Mesh,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<Report> {
        self.generate(mesh, field, monitor)
    }

    /// The samples whose waves a run would add up.
    pub(crate) fn emitters(&mut self, mesh: &Mesh) -> Result<Emitters> {
        let sampled = self.sample(mesh);
        let ((lattice, views), samples) =
            (self.waves.backend.finish_after(sampled)?, &self.sampler.samples);
        let scene =
            Scene::of_samples((&samples.values, samples.count), lattice.to_metres(), Phases::Zero);
        let seen = scene.marked(Masks { values: &samples.masks, counts: views.counts }, None);
        let emitters = Emitters::new(seen, Some(&views), self.waves.optics.channels())?;
        Ok(Emitters { are_opaque: true, ..emitters })
    }

    fn sample(&mut self, mesh: &Mesh) -> Result<(Lattice, Views)> {
        let Self { options, transform, sampler, waves, .. } = self;
        let sample = |it: &mut Sampler| it.sample(mesh, transform, &waves.optics, options, 0);
        or_on_host(sampler, |_| Sampler::new(&Backend::HOST), sample)
    }
}

impl Generator for Plan {
    type Scene<'a> = &'a Mesh;
    type Report = Report;

    fn field(&self) -> Result<DeviceField> {
        self.field()
    }

    fn settle(&mut self, field: &mut DeviceField) -> Result<()> {
        self.waves.settle(field)
    }

    fn queue(&mut self, mesh: &Mesh, field: &mut DeviceField, monitor: &Monitor) -> Result<Report> {
        field.values(&self.waves.optics, &self.waves.backend)?;
        monitor.report(0.0)?;
        let (lattice, views) = self.sample(mesh)?;
        let Self { options, sampler, picker, waves, .. } = self;
        let (samples, is_smooth) = (&sampler.samples, options.phase == Phase::Zero);
        // A sample's phase is that at the panel, so with none its light is a plane wave's.
        let phases = if is_smooth { Phases::Zero } else { Phases::Random(*waves.seed()) };
        let scene = |samples| Scene::of_samples(samples, lattice.to_metres(), phases);
        let picked = picker.pick(&samples.values, samples.count)?;

        let masks = Masks { values: &samples.masks, counts: views.counts };
        let seen = scene((&samples.values, samples.count)).marked(masks, None);
        let points = waves.queue(&seen, Some(&views), field, monitor)?;
        if !is_smooth {
            waves.expect(&scene(picked), picked.1 == samples.count && !options.has_side_views());
        }
        Ok(Report { samples: samples.count, is_cropped: lattice.is_cropped, points })
    }
}

/// The samples that a plan would add up, for any window of a grid, and what became of them. The host finds
/// them, so they are the same for every device.
pub(crate) fn sources(
    mesh: &Mesh,
    transform: &Transform,
    optics: &Optics,
    options: &Options,
) -> Result<(Sources, Report)> {
    options.check()?;
    let (is_smooth, seed) = (options.phase == Phase::Zero, options.place(None).seed);
    let phases = if is_smooth { Phases::Zero } else { Phases::Random(seed) };
    let mut collector = Collector::new(optics, &options.points, !is_smooth, 1.0)?;
    let (mut sampler, mut block) = (Sampler::new(&Backend::HOST)?, 0);
    let is_cropped = loop {
        let (lattice, views) = sampler.sample(mesh, transform, optics, options, block)?;
        let Samples { values, masks, count } = &sampler.samples;
        let masks = Masks { values: masks, counts: views.block(block).0.counts };
        let scene = Scene::of_samples((values, *count), lattice.to_metres(), phases);
        collector.add(&scene.marked(masks, None), Some((&views, block)))?;
        block += 1;
        if block == views.blocks() {
            break lattice.is_cropped;
        }
    };
    drop(sampler);
    let sources = collector.finish();
    let report = Report { samples: sources.count, is_cropped, points: sources.report.clone() };
    Ok((sources, report))
}

impl Report {
    /// The points that the surfaces became.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// Whether some of the mesh lies too far to the side for its light to reach the panel, and was
    /// not sampled.
    pub fn is_cropped(&self) -> bool {
        self.is_cropped
    }

    /// What became of the samples.
    pub fn points(&self) -> &point_cloud::Report {
        &self.points
    }
}
