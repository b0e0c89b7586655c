//! Windows of one size, planned once.

use std::f64::consts::PI;

use ndarray::{Array3, aview1, s};
use num_complex::Complex32;

use super::layout::{Layout, Planner};
use super::sources::Sources;
use super::subbands::SubbandSum;
use crate::backend::phase::{half_turns, to_phase};
use crate::backend::spread::Masks;
use crate::backend::{Backend, Buffer, host_zeros};
use crate::point_cloud::blend::Blend;
use crate::point_cloud::scene::Scene;
use crate::point_cloud::summation::Summation;
use crate::point_cloud::{Method, Options, PointCloud, Transform};
use crate::values::Window;
use crate::{Device, Error, Field, Grid, Monitor, Optics, Phase, Result};

/// Computes any number of a plate's windows. Each is what the whole hologram has there, within the
/// tolerance.
#[derive(Debug)]
pub struct Plan<'a> {
    sources: &'a Sources,
    backend: Backend,
    /// That of the windows, and that with their margins.
    size: [usize; 2],
    frame: [usize; 2],
    layouts: Vec<Layout<'a>>,
    /// One channel's at a time.
    sums: Option<Sums>,
    values: Buffer<Complex32>,
}

#[derive(Debug)]
struct Sums {
    channel: usize,
    subbands: Option<SubbandSum>,
    plain: Option<PlainSum>,
}

/// Some points, as a panel that is moved to each window would sum them.
#[derive(Debug)]
struct PlainSum {
    cloud: PointCloud,
    masks: Option<Buffer<u64>>,
    summation: Summation,
    blend: Blend,
}

impl<'a> Plan<'a> {
    /// Plans for windows of `[width, height]` pixels, which a [`Grid`] can have.
    pub fn new(sources: &'a Sources, size: [usize; 2], device: Device) -> Result<Self> {
        let (grid, margin) = (sources.optics.grid(), sources.margin());
        Grid::new(size, grid.pitch())?;
        Window::whole(size).check("size", grid.size())?;
        let backend = Backend::open(device)?;
        let frame = [0, 1].map(|i| (size[i] + 2 * margin[i]).min(grid.size()[i]));
        let memory = backend.spare_memory().saturating_sub(sources.bytes()[1]);
        Ok(Self { size, ..Self::on(&backend, sources, frame, memory)? })
    }

    /// For windows that have their [margins](Sources::margin), in so many bytes.
    pub(crate) fn on(
        backend: &Backend,
        sources: &'a Sources,
        size: [usize; 2],
        memory: u64,
    ) -> Result<Self> {
        let layout = |channel| Planner::new(backend, sources, channel, size).layout(memory);
        let layouts = (0..sources.optics.channels()).map(layout).collect::<Result<_, _>>();
        let layouts = layouts.map_err(|needed| match needed {
            u64::MAX => Error::invalid("occlusion", "the scene is too far or too deep for it"),
            _ => Error::OutOfMemory {
                what: format!("a window of {}x{}", size[0], size[1]),
                device: backend.name().into(),
                needed,
                available: memory,
            },
        })?;
        let (backend, values) = (backend.clone(), Buffer::zeros(backend, size[0] * size[1])?);
        Ok(Self { sources, backend, size, frame: size, layouts, sums: None, values })
    }

    /// The seconds that every channel of such a window takes by the cost model, or else the bytes that it needs.
    #[cfg(feature = "files")]
    pub(crate) fn cost(
        backend: &Backend,
        sources: &Sources,
        size: [usize; 2],
        memory: u64,
    ) -> Result<f64, u64> {
        let layout = |channel| Planner::new(backend, sources, channel, size).layout(memory);
        (0..sources.optics.channels()).map(|channel| Ok(layout(channel)?.seconds)).sum()
    }

    /// Whether any points go through subgrids.
    #[cfg(feature = "files")]
    pub(crate) fn has_subgrids(&self) -> bool {
        self.layouts.iter().any(|layout| !layout.layers.is_empty())
    }

    /// The window whose first pixel is the plate's `[col, row]`. The field's own axis is in its middle.
    pub fn run(&mut self, corner: [usize; 2], monitor: &Monitor) -> Result<Field> {
        let (sources, window) = (self.sources, Window { first: corner, size: self.size });
        let (whole, channels) = (sources.optics.grid().size(), sources.optics.channels());
        window.check("corner", whole)?;
        let (frame, optics) = (window.framed(self.frame, whole), window.optics(&sources.optics)?);
        let ([left, top], [right, bottom]) =
            (window.within(frame).first, window.within(frame).end());
        let field = Array3::from_shape_vec(optics.shape(), host_zeros(optics.samples())?);
        let mut field = field.expect("one value a sample");
        for (channel, mut plane) in field.outer_iter_mut().enumerate() {
            let progress = |share| monitor.report((channel as f64 + share) / channels as f64);
            let values = self.make(frame.first, channel, &progress)?.to_vec()?;
            let framed = aview1(&values).into_shape_with_order((frame.size[1], frame.size[0]));
            plane.assign(&framed.expect("one value a pixel").slice(s![top..bottom, left..right]));
        }
        let mut field = Field::new(&optics, field)?;
        field.set_caught(&sources.caught).map(|()| field)
    }

    /// One channel of the window that starts at `corner`, with its margins.
    pub(crate) fn make(
        &mut self,
        corner: [usize; 2],
        channel: usize,
        progress: &dyn Fn(f64) -> Result<()>,
    ) -> Result<&Buffer<Complex32>> {
        let made = self.queue(Window { first: corner, size: self.frame }, channel, progress);
        self.backend.finish_after(made).map(|()| &self.values)
    }

    fn queue(
        &mut self,
        window: Window,
        channel: usize,
        progress: &dyn Fn(f64) -> Result<()>,
    ) -> Result<()> {
        let Self { sources, backend, layouts, sums, values, .. } = self;
        progress(0.0)?;
        sums.take_if(|it| it.channel != channel);
        let make = || Sums::new(backend, (sources, channel), &layouts[channel], window.size);
        let Sums { subbands, plain, .. } = crate::values::host::made(sums, make)?;
        let share = match plain {
            Some(plain) => {
                let share = if subbands.is_some() { 0.5 } else { 1.0 };
                plain.queue(sources, window, values, &|done| progress(done * share))?;
                share
            }
            None => values.fill_zero().map(|()| 0.0)?,
        };
        let rest = |done| progress(share + done * (1.0 - share));
        subbands.as_mut().map_or(Ok(()), |it| it.add(window.first, values, &rest))
    }
}

impl Sums {
    fn new(
        backend: &Backend,
        light @ (_, channel): (&Sources, usize),
        layout: &Layout,
        size: [usize; 2],
    ) -> Result<Self> {
        let subbands = || SubbandSum::new(backend, light, layout, size);
        let plain = || PlainSum::new(backend, light, layout, size);
        Ok(Self {
            channel,
            subbands: (!layout.layers.is_empty()).then(subbands).transpose()?,
            plain: (!layout.summed.is_empty()).then(plain).transpose()?,
        })
    }
}

impl PlainSum {
    fn new(
        backend: &Backend,
        (sources, channel): (&Sources, usize),
        layout: &Layout,
        size: [usize; 2],
    ) -> Result<Self> {
        let wavelength = sources.optics.wavelengths()[channel];
        let all = || layout.summed.iter().flat_map(|slab| slab.points.clone());
        // A cloud's phases are those at its points.
        let phase = |index: usize| {
            let path = to_phase(-sources.positions[index][2] / wavelength);
            PI * f64::from(half_turns(sources.weight(index, channel).1.wrapping_sub(path)))
        };
        let cloud = PointCloud::new(all().map(|index| sources.positions[index]).collect())?
            .with_amplitudes(all().map(|index| sources.weight(index, channel).0).collect())?
            .with_phases(all().map(phase).collect())?;
        let masks = sources.occlusion.as_ref().map(|it| all().map(|n| it.narrow_mask(n)).collect());
        let optics =
            Optics::new(Grid::of_plate(size, sources.optics.grid().pitch())?, &[wavelength])?;
        let method = if sources.options.method == Method::Sum { Method::Sum } else { Method::Auto };
        let options = Options { method, ..sources.options.clone() };
        Ok(Self {
            cloud,
            masks: masks.map(|masks| Buffer::from_vec(&Backend::HOST, masks)).transpose()?,
            summation: Summation::new(backend, &optics, &options)?,
            blend: Blend::new(backend, &optics),
        })
    }

    /// Queues the replacing of `values`.
    fn queue(
        &mut self,
        sources: &Sources,
        window: Window,
        values: &mut Buffer<Complex32>,
        progress: &dyn Fn(f64) -> Result<()>,
    ) -> Result<()> {
        let [x, y] = window.center(sources.optics.grid());
        let scene =
            Scene::new(&self.cloud, Transform::new().shift([-x, -y, 0.0]), Phase::Given, 0)?;
        let Some((masks, occlusion)) = self.masks.as_ref().zip(sources.occlusion.as_ref()) else {
            return self.summation.queue(&scene, values, progress).map(drop);
        };
        let scene = scene.marked(Masks { values: masks, counts: occlusion.views.counts }, None);
        self.blend.queue(&mut self.summation, &scene, &occlusion.views, values, progress).map(drop)
    }
}
