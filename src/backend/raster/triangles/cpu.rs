//! Triangles on the CPU: the twin of `kernels/raster_triangles.cl`.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::flat::{Flat, blend};
use super::scene::{SLACK, Samples, Setting, Sides, Triangles};
use super::tasks::{Lane, Tasks};
use crate::Result;
use crate::backend::rounded::{Vector, inner, outer, step, times};
use crate::backend::spread::{Masks, Sample};

/// The rows in a task, and the tasks that a thread takes at a time.
const ROWS: f32 = 256.0;
const SHARE: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Sampler {
    tasks: Tasks,
    /// The bits of depths, which are above 0: those from the front, each pixel's owner there as the
    /// complement of its index, and those of each view.
    cells: Vec<AtomicU32>,
    /// For each share of the tasks.
    found: Vec<Vec<(Sample, u64)>>,
}

/// What a thread needs for a task.
struct Scene<'a> {
    triangles: Triangles<'a>,
    setting: &'a Setting<'a>,
    sides: Sides,
    front: &'a [AtomicU32],
    owners: &'a [AtomicU32],
    views: &'a [AtomicU32],
}

impl super::scene::Sampler for Sampler {
    fn sample(&mut self, triangles: Triangles, setting: &Setting, out: &mut Samples) -> Result<()> {
        let (Self { tasks, cells, found }, sides) = (self, setting.sides());
        tasks.share(triangles, setting, ROWS);
        let pixels = setting.size[0] * setting.size[1];
        let count = 2 * pixels + setting.views.len() * sides.size[0] * sides.size[1];
        cells.clear();
        cells.resize_with(count, AtomicU32::default);
        let (front, owners, views) = (&cells[..pixels], &cells[pixels..], &cells[2 * pixels..]);
        let scene = Scene { triangles, setting, sides, front, owners, views };

        let (tasks, count) = (&*tasks, tasks.len().div_ceil(SHARE));
        let share = |share: usize| tasks.each(share * SHARE..tasks.len().min((share + 1) * SHARE));
        for pass in [Scene::draw, Scene::claim] {
            (0..count).into_par_iter().flat_map_iter(share).for_each(|task| pass(&scene, task));
        }
        found.resize_with(count, Vec::new);
        found.par_iter_mut().enumerate().for_each(|(n, found)| {
            found.clear();
            share(n).for_each(|task| scene.sample(task, found));
        });

        out.count = found.iter().map(Vec::len).sum();
        out.values.make_room(out.count)?;
        out.masks.make_room(out.count)?;
        let each = out.values.host_mut().iter_mut().zip(out.masks.host_mut());
        for ((value, mask), &(sample, views)) in each.zip(found.iter().flatten()) {
            (*value, *mask) = (bytemuck::cast(sample), views);
        }
        Ok(())
    }
}

/// Most depths are behind, and need no locked instruction.
#[inline]
fn raise(cell: &AtomicU32, to: u32) {
    if to > cell.load(Relaxed) {
        cell.fetch_max(to, Relaxed);
    }
}

#[inline]
fn depth(cell: &AtomicU32) -> f32 {
    f32::from_bits(cell.load(Relaxed))
}

impl Scene<'_> {
    fn corners(&self, triangle: usize) -> [Vector; 3] {
        let point = |vertex: u32| self.triangles.points[vertex as usize];
        self.triangles.corners[triangle].map(point).map(|[x, y, z, _]| [x, y, z])
    }

    /// Where a view has a point, in cells.
    #[inline]
    fn project(&self, slopes: [f32; 2], point: Vector) -> [f32; 2] {
        let (scale, rise) = (self.sides.scale, point[2] - self.setting.middle);
        [(point[0] - slopes[0] * rise) * scale, (point[1] - slopes[1] * rise) * scale]
    }

    /// Calls `visit` with the index and the bits of the depth of each cell that a task covers.
    #[inline]
    fn cover(
        (corners, lane): ([Vector; 3], Lane),
        [width, height]: [usize; 2],
        project: impl Fn(Vector) -> [f32; 2],
        visit: impl Fn(usize, u32),
    ) {
        let heights = corners.map(|corner| [corner[2]]);
        Flat::new(corners.map(project)).scan(
            [&(0..width), &(0..height)],
            lane,
            |[col, row], at| {
                let [depth] = blend(&heights, at);
                if depth > 0.0 {
                    visit(row * width + col, depth.to_bits());
                }
            },
        );
    }

    fn draw(&self, (triangle, lane): (usize, Lane)) {
        let (task, size) = ((self.corners(triangle), lane), self.sides.size);
        Self::cover(task, self.setting.size, |[x, y, _]| [x, y], |n, to| raise(&self.front[n], to));
        for (&slopes, cells) in self.setting.views.iter().zip(self.views.chunks(size[0] * size[1]))
        {
            Self::cover(task, size, |it| self.project(slopes, it), |n, to| raise(&cells[n], to));
        }
    }

    /// Of triangles that are equally near, the first owns a pixel.
    fn claim(&self, (triangle, lane): (usize, Lane)) {
        let claim = |n: usize, depth: u32| {
            if self.front[n].load(Relaxed) == depth {
                raise(&self.owners[n], !(triangle as u32));
            }
        };
        Self::cover((self.corners(triangle), lane), self.setting.size, |[x, y, _]| [x, y], claim);
    }

    fn sample(&self, (triangle, lane): (usize, Lane), found: &mut Vec<(Sample, u64)>) {
        let (corners @ [a, b, c], setting) = (self.corners(triangle), self.setting);
        let (normal, has_views) = (outer(step(a, b), step(a, c)), !setting.views.is_empty());
        // A wall that is edge-on from the front would get no samples along z.
        let [x, y, z] = normal.map(f32::abs);
        let axis = if !has_views || z >= x.max(y) { 2 } else { usize::from(y >= x) };
        let [first, second] = [[2, 1], [0, 2], [0, 1]][axis];
        let flat = Flat::new(corners.map(|corner| [corner[first], corner[second]]));
        let (limits, mut paint): (&[Range<usize>; 3], _) = (&setting.sampled, None);

        flat.scan([&limits[first], &limits[second]], lane, |[col, row], shares| {
            let mut point = blend(&corners, shares);
            (point[first], point[second]) = (col as f32, row as f32);
            let pixel = row * setting.size[0] + col;
            let is_owner = axis == 2 && self.owners[pixel].load(Relaxed) == !(triangle as u32);
            let may_show = match axis {
                // No view tells a surface that is nearly in the same place from the one in front.
                2 => is_owner || (has_views && point[2] + 2.0 * SLACK < depth(&self.front[pixel])),
                _ => limits[axis].contains(&(point[axis] as usize)),
            };
            let seen =
                if has_views && may_show { self.seen(point, normal, is_owner) } else { (1, 0.0) };
            if !may_show || seen.0 == 0 {
                return;
            }
            let side = 1f32.copysign(if is_owner { normal[2] } else { seen.1 });
            // The area that it presents, in pixels, makes a matt surface equally bright at any tilt.
            // With slopes from −1 to 1 that runs from z − m to z + m, and only its part above 0 counts.
            let ahead = side * normal[2];
            let area = if has_views { ahead.max(0.5 * (ahead + x.max(y))) } else { ahead };
            let paints = self.triangles.paints;
            let paint =
                paint.get_or_insert_with(|| paints.of(setting, triangle, normal, flat.area()));
            let color = times(paint.at(shares, side), area / normal[axis].abs());
            let color = color.map(|value| if value > 0.0 { value.min(1.0) } else { 0.0 });
            let color = times(color, setting.area);
            found.push((
                Sample { position: point, key: key(point, axis), color, spare: 0.0 },
                seen.0,
            ));
        });
    }

    /// The views that see a point, and how far they lie to the side of its normal.
    ///
    /// Four cells are around it in each. If it is seen from the front, all must hide it, which none of
    /// its own plane's do. Otherwise one is enough, so that the back of a solid does not show round its
    /// rim; that one must be in front of its plane too.
    #[inline]
    fn seen(&self, point: Vector, normal: Vector, is_owner: bool) -> (u64, f32) {
        let (Sides { size: [width, height], slack, scale }, mut seen) = (self.sides, (0, 0.0));
        let views = self.setting.views.chunks(self.setting.columns);
        let mut buffers = self.views.chunks(width * height);
        for (views, first) in views.zip((0..).step_by(Masks::MOST)) {
            for ((&slopes, cells), bit) in views.iter().zip(buffers.by_ref()).zip(first..) {
                let (place, facing) =
                    (self.project(slopes, point), inner(normal, [slopes[0], slopes[1], 1.0]));
                let [col, row] = place.map(|place| place as u32 as usize);
                let mut around = (0..4).map(|n| [col + n % 2, row + n / 2]);
                let gap =
                    |[col, row]: [usize; 2]| depth(&cells[row * width + col]) - (point[2] + slack);
                let covers = |cell: [usize; 2]| {
                    let fall = normal[0] * (cell[0] as f32 - place[0])
                        + normal[1] * (cell[1] as f32 - place[1]);
                    gap(cell) > 0.0
                        && -fall * 1f32.copysign(facing) < gap(cell) * scale * facing.abs()
                };
                let is_hidden = col + 1 < width
                    && row + 1 < height
                    && if is_owner {
                        around.all(|cell| gap(cell) > 0.0)
                    } else {
                        around.any(covers)
                    };
                if !is_hidden {
                    seen = (seen.0 | 1 << bit, seen.1 + facing);
                }
            }
        }
        seen
    }
}

/// Samples that are near each other have different ones.
fn key(point: Vector, axis: usize) -> u32 {
    let [x, y, z] = point.map(|at| at as u32);
    let depth = z.wrapping_mul(3).wrapping_add(axis as u32);
    x.wrapping_add(y.wrapping_mul(65_537)).wrapping_add(depth.wrapping_mul(0x9e37_79b9))
}
