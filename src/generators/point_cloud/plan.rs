//! Point-cloud holograms, planned once for one panel.

use super::blending::Blending;
use super::scene::Scene;
use super::surfaces::Surfaces;
use super::waves::Waves;
use super::windows::{Collector, Sources};
use super::{Options, PointCloud, Report, Transform, Views};
use crate::backend::Backend;
use crate::backend::spread::Phases;
use crate::generators::scene::{Emitters, sampled_grid};
use crate::values::host::made;
use crate::values::require;
use crate::{DeviceField, Generator, Monitor, Optics, Phase, Result};

/// Computes the holograms of any number of clouds. A run allocates only where it needs more room
/// than any before it.
#[derive(Debug)]
pub struct Plan {
    transform: Transform,
    waves: Waves,
    surfaces: Option<Surfaces>,
    /// Once a cloud has had splats.
    blending: Option<Blending>,
}

impl Plan {
    /// Plans for holograms with these optics.
    pub fn new(optics: &Optics, options: &Options) -> Result<Self> {
        Self::on(&Backend::open(options.device)?, optics, options)
    }

    pub(crate) fn on(backend: &Backend, optics: &Optics, options: &Options) -> Result<Self> {
        Ok(Self {
            transform: Transform::new(),
            waves: Waves::new(backend, optics, options)?,
            surfaces: Surfaces::new(backend, optics, options)?,
            blending: None,
        })
    }

    /// A dark field that suits this plan.
    pub fn field(&self) -> Result<DeviceField> {
        self.waves.field()
    }

    /// Has the runs from now on move each point by `transform`. That is quicker than moving a large
    /// cloud itself, which stays on the device for as long as it does not change.
    pub fn set_transform(&mut self, transform: &Transform) -> Result<()> {
        transform.check()?;
        self.transform = *transform;
        Ok(())
    }

    /// Gives the runs from now on other random phases.
    pub fn set_seed(&mut self, seed: u64) {
        *self.waves.seed() = seed;
    }

    /// Replaces `field` by the hologram of `cloud`, whose positions, after any
    /// [transform](Self::set_transform), are in metres.
    pub fn run(
        &mut self,
        cloud: &PointCloud,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<Report> {
        self.generate(cloud, field, monitor)
    }

    /// The points whose waves a run would add up.
    pub(crate) fn emitters(&mut self, cloud: &PointCloud) -> Result<Emitters> {
        let (scene, channels) = (self.scene(cloud)?, self.waves.optics.channels());
        if let Some(([all, _], _)) = blend(&mut self.blending, cloud, &self.transform, &self.waves)?
        {
            return self.waves.backend.finish_after(Emitters::new(all, None, channels));
        }
        let Some(surfaces) = self.surfaces.as_mut().filter(|_| !cloud.is_empty()) else {
            return Emitters::new(scene, None, channels);
        };
        let marked = surfaces.mark(cloud, scene, 0);
        let (seen, views) = self.waves.backend.finish_after(marked)?;
        Emitters::new(seen, Some(&views), channels)
    }

    fn scene<'a>(&self, cloud: &'a PointCloud) -> Result<Scene<'a>> {
        Scene::new(cloud, self.transform, self.waves.options.phase, self.waves.options.seed)
    }
}

impl Generator for Plan {
    type Scene<'a> = &'a PointCloud;
    type Report = Report;

    fn field(&self) -> Result<DeviceField> {
        self.field()
    }

    fn load(&mut self, cloud: &PointCloud) -> Result<()> {
        crate::values::host::fork::check()?;
        if cloud.splats().is_some() { Ok(()) } else { self.waves.load(&self.scene(cloud)?) }
    }

    fn settle(&mut self, field: &mut DeviceField) -> Result<()> {
        self.waves.settle(field)
    }

    fn queue(
        &mut self,
        cloud: &PointCloud,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<Report> {
        let scene = self.scene(cloud)?;
        let Self { waves, surfaces, blending, transform } = self;
        field.values(&waves.optics, &waves.backend)?;
        if let Some(([all, few], views)) = blend(blending, cloud, transform, waves)? {
            let report = waves.queue(&all, Some(&views), field, monitor)?;
            if waves.options.phase != Phase::Zero {
                waves.expect(&few, few.len() == all.len());
            }
            return Ok(report);
        }
        let report = match surfaces.as_mut().filter(|_| !cloud.is_empty()) {
            Some(surfaces) => {
                monitor.report(0.0)?;
                let (seen, views) = surfaces.mark(cloud, scene, 0)?;
                waves.queue(&seen, Some(&views), field, monitor)
            }
            None => waves.queue(&scene, None, field, monitor),
        }?;
        waves.expect(&scene, surfaces.is_none());
        Ok(report)
    }
}

/// As [`Blending::scenes`], if a cloud has splats.
fn blend<'a>(
    blending: &'a mut Option<Blending>,
    cloud: &PointCloud,
    transform: &Transform,
    Waves { backend, optics, options, .. }: &Waves,
) -> Result<Option<([Scene<'a>; 2], Views)>> {
    let Some(splats) = cloud.splats().filter(|_| !cloud.is_empty()) else { return Ok(None) };
    made(blending, || Blending::new(backend))?
        .scenes((cloud, splats), transform, (optics, optics.grid()), sample_phases(options))
        .map(Some)
}

fn sample_phases(options: &Options) -> Phases<'static> {
    if options.phase == Phase::Zero { Phases::Zero } else { Phases::Random(options.seed) }
}

/// The points that a plan would add up, for any window of a grid. The host finds them, so they are the same
/// for every device.
pub(crate) fn sources(
    cloud: &PointCloud,
    transform: &Transform,
    optics: &Optics,
    options: &Options,
) -> Result<Sources> {
    if let Some(splats) = cloud.splats().filter(|_| !cloud.is_empty()) {
        let (whole, is_diffuse) = (optics.grid(), options.phase != Phase::Zero);
        require(is_diffuse || !whole.is_plate(), "phase", || {
            "a plate's splats are sampled too sparsely to be smooth; give random".into()
        })?;
        let z = transform.apply(cloud.positions()[cloud.len() / 2])[2];
        let grid = sampled_grid(whole, z)?;
        let area = (grid.pitch()[0] / whole.pitch()[0]) * (grid.pitch()[1] / whole.pitch()[1]);
        let mut collector = Collector::new(optics, options, is_diffuse, area.sqrt())?;
        let mut blending = Blending::new(&Backend::HOST)?;
        let ([all, _], views) =
            blending.scenes((cloud, splats), transform, (optics, grid), sample_phases(options))?;
        return collector.add(&all, Some((&views, 0))).map(|()| collector.finish());
    }
    let scene = Scene::new(cloud, *transform, options.phase, options.seed)?;
    let mut collector = Collector::new(optics, options, true, 1.0)?;
    match Surfaces::new(&Backend::HOST, optics, options)?.filter(|_| !cloud.is_empty()) {
        Some(mut surfaces) => {
            for block in 0.. {
                let (seen, views) = surfaces.mark(cloud, scene, block)?;
                collector.add(&seen, Some((&views, block)))?;
                if block + 1 == views.blocks() {
                    break;
                }
            }
        }
        None => collector.add(&scene, None)?,
    }
    Ok(collector.finish())
}
