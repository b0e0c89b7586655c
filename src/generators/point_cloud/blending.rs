//! From a cloud's splats to the samples of what is seen of them along −z, on the panel's pixels.

use rayon::prelude::*;

use super::scene::Scene;
use super::{PointCloud, Splats, Transform, Views};
use crate::backend::raster::splats::{Blender, FAINT, Footprint, Frame, RANK_BITS, TILE};
use crate::backend::room::Picker;
use crate::backend::spread::{Masks, Phases};
use crate::backend::{Backend, Buffer};
use crate::generators::scene::or_on_host;
use crate::{Grid, Optics, Result};

/// The variance in pixels² that a splat gains each way, as it does in training.
const BLUR: f64 = 0.3;
/// Splats are one surface while the steepest ray moves by no more than so many pixels between them.
const ONE_SURFACE: f64 = 2.0;

#[derive(Debug)]
pub(super) struct Blending {
    blender: Blender,
    picker: Picker,
    /// The masks of samples that the one view sees, and how many there are.
    open: (Buffer<u64>, usize),
}

impl Blending {
    pub(super) fn new(backend: &Backend) -> Result<Self> {
        Ok(Self {
            blender: Blender::new(backend)?,
            picker: Picker::new(backend)?,
            open: (Buffer::zeros(backend, 1)?, 0),
        })
    }

    /// All the samples of a cloud that is not empty, and an even few of them in host memory, and their view. With
    /// [`Phases::Zero`] a pixel has one, since several would interfere. They lie on the pixels of `grid`.
    pub(super) fn scenes<'a>(
        &'a mut self,
        (cloud, splats): (&PointCloud, &Splats),
        transform: &Transform,
        (optics, grid): (&Optics, Grid),
        phases: Phases<'a>,
    ) -> Result<([Scene<'a>; 2], Views)> {
        let ([px, py], own) = (grid.pitch(), optics.grid().pitch());
        // A unit of z is what the steepest ray turns into a pixel. Rows run against y.
        let steps = [px, -py, 2.0 * (px * own[0]).min(py * own[1]) / optics.longest_wavelength()];
        let ends = |[low, high]: [f64; 2], [a, b]: [f64; 2]| [low.min(a), high.max(b)];
        let depths = cloud.positions().par_iter().map(|&it| [transform.apply(it)[2]; 2]);
        let [far, near] = depths.reduce(|| [f64::MAX, f64::MIN], ends);
        // Samples are in f32, so their z counts from one of the splats.
        let origin = [grid.x(0), grid.y(0), transform.apply(cloud.positions()[cloud.len() / 2])[2]];
        let to_pixels = transform.shift(origin.map(|it| -it)).scale(steps.map(f64::recip));
        let gap = if matches!(phases, Phases::Zero) { f32::MAX } else { ONE_SURFACE as f32 };
        let (frame, weights) =
            (Frame { size: grid.size(), gap }, splats.weights(&transform.matrix()));
        let footprint = |index: usize| {
            let center = to_pixels.apply(cloud.positions()[index]);
            let covariance = splats.covariance(index, &to_pixels.matrix());
            let shape = footprint(center, covariance, splats.opacities[index], frame)?;
            let behind = (near - origin[2] - center[2] * steps[2]) / (near - far).max(steps[2]);
            let color = splats.tint(index, &weights).map(|it| (it + 0.5).clamp(0.0, 1e6));
            Some(Footprint {
                color,
                rank: ((behind * f64::from(1 << RANK_BITS)) as u32).min((1 << RANK_BITS) - 1)
                    as f32,
                ..shape
            })
        };
        let count = or_on_host(
            self,
            |_| Self::new(&Backend::HOST),
            |it| {
                it.blender.footprints.fill_with(cloud.len(), |first, part| {
                    for (to, index) in part.iter_mut().zip(first..) {
                        *to = bytemuck::cast(footprint(index).unwrap_or_default());
                    }
                })?;
                it.blender.blend(cloud.len(), frame)
            },
        )?;
        let (samples, to_metres) =
            (&self.blender.samples, Transform::new().scale(steps).shift(origin));
        let (masks, held) = &mut self.open;
        if *held < count {
            masks.fill_with(count + count / 8, |_, part| part.fill(1))?;
            *held = count + count / 8;
        }
        let [all, few] = [(samples, count), self.picker.pick(samples, count)?]
            .map(|it| Scene::of_samples(it, to_metres, phases));
        let views =
            Views::of_box([[origin[0], -origin[1], far], [-origin[0], origin[1], near]], optics, 1);
        Ok(([all.marked(Masks { values: masks, counts: [1; 2] }, None), few], views))
    }
}

/// But for its colour and its rank. A splat that shows on no pixel has none.
#[inline(always)]
fn footprint(
    center: [f64; 3],
    [[xx, xy, xz], [_, yy, yz], _]: [[f64; 3]; 3],
    opacity: f32,
    frame: Frame,
) -> Option<Footprint> {
    let (xx, yy, reach) = (xx + BLUR, yy + BLUR, f64::from(2.0 * (opacity / FAINT).ln()));
    let area = xx * yy - xy * xy;
    if !(reach > 0.0 && area > 0.0 && area.is_finite() && center.iter().all(|it| it.abs() < 1e15)) {
        return None;
    }
    let [[left, right], [top, bottom]] = [(0, xx), (1, yy)].map(|(i, variance)| {
        let half = (reach * variance).sqrt();
        let [first, end] = [(center[i] - half).ceil(), (center[i] + half).floor() + 1.0]
            .map(|it| (it as usize).min(frame.size[i]));
        if first < end { [first / TILE, end.div_ceil(TILE)].map(|it| it as u16) } else { [0; 2] }
    });
    (left < right && top < bottom).then(|| Footprint {
        center: center.map(|it| it as f32),
        opacity,
        conic: [-0.5 * yy, xy, -0.5 * xx].map(|it| (it / area) as f32),
        // Where it is densest along each line of sight.
        slopes: [xz * yy - yz * xy, yz * xx - xz * xy].map(|it| (it / area) as f32),
        tiles: [left, top, right, bottom],
        ..Footprint::default()
    })
}
