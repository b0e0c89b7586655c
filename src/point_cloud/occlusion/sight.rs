//! Which points each view sees, by a depth buffer.

use rayon::prelude::*;

use super::discs::{Disc, Discs};
use super::views::Views;
use crate::Optics;

/// A buffer that would have more cells than this gets larger ones.
const MOST_CELLS: f64 = (1 << 22) as f64;
/// The smallest cell, in pixels.
const FINEST: f64 = 2.0;
/// A point is tested this many cells off its surface. That exceeds a cell's diagonal, so no plane
/// hides itself, at any tilt.
const CLEAR_CELLS: f32 = 1.5;
/// And this share of its radius further off, for a surface that is curved or rough.
const CLEAR_RADII: f32 = 0.5;

/// One bit for each of 64 points. A point with neither sends the panel no light in this view.
#[derive(Debug, Clone, Copy, Default)]
struct Marks {
    seen: u64,
    hidden: u64,
}

#[derive(Debug, Default)]
pub(super) struct Sight {
    points: usize,
    /// For each view in turn.
    marks: Vec<Marks>,
    /// Over all views.
    any: Vec<Marks>,
    /// One for each thread.
    buffers: Vec<Vec<f32>>,
}

impl Sight {
    /// There must be a disc.
    pub(super) fn look(&mut self, discs: &Discs, views: &Views, optics: &Optics) {
        let words = discs.all.len().div_ceil(64);
        let each = views.len().div_ceil(rayon::current_num_threads());
        self.points = discs.all.len();
        self.marks.resize(views.len() * words, Marks::default());
        self.buffers.resize_with(self.buffers.len().max(views.len().div_ceil(each)), Vec::new);

        let solid = |disc: &Disc| disc.center.map(|at| [at - disc.radius, at + disc.radius]);
        let solid = discs.span(|disc| (disc.radius > 0.0).then(|| solid(disc))).unwrap_or_default();
        let (cell, reach) = (cell_size(discs, optics), views.reach(optics));
        let shares = self.marks.par_chunks_mut(each * words).zip(&mut self.buffers).enumerate();
        shares.for_each(|(share, (marks, depths))| {
            for (view, marks) in (share * each..).zip(marks.chunks_mut(words)) {
                let slope = views.slope(view);
                let projection = Projection::new(slope, discs.origin, solid, reach, cell);
                projection.mark(&discs.all, depths, marks);
            }
        });

        let over_views = |word: usize| {
            self.marks[word..].iter().step_by(words).fold(Marks::default(), |any, marks| Marks {
                seen: any.seen | marks.seen,
                hidden: any.hidden | marks.hidden,
            })
        };
        (0..words)
            .into_par_iter()
            .with_min_len(256)
            .map(over_views)
            .collect_into_vec(&mut self.any);
    }

    /// The points that are hidden in no view, as bits.
    pub(super) fn open(&self) -> impl Iterator<Item = u64> {
        let count = |word: usize| (self.points - 64 * word).min(64);
        self.any
            .iter()
            .enumerate()
            .map(move |(word, any)| !any.hidden & u64::MAX >> (64 - count(word)))
    }

    /// The points that are hidden in some views and seen in others, and not hidden in this one.
    pub(super) fn glimpsed(&self, view: usize) -> impl Iterator<Item = u64> {
        let own = &self.marks[view * self.any.len()..];
        self.any.iter().zip(own).map(|(any, own)| any.hidden & any.seen & !own.hidden)
    }

    /// How many points no view sees.
    pub(super) fn hidden(&self) -> usize {
        count(self.any.iter().map(|any| any.hidden & !any.seen))
    }
}

pub(super) fn count(bits: impl Iterator<Item = u64>) -> usize {
    bits.map(|word| word.count_ones() as usize).sum()
}

/// Replaces `indices` by those of the set bits.
pub(super) fn list(bits: impl Iterator<Item = u64>, indices: &mut Vec<u32>) {
    indices.clear();
    for (word, mut rest) in bits.enumerate() {
        while rest != 0 {
            indices.push(64 * word as u32 + rest.trailing_zeros());
            rest &= rest - 1;
        }
    }
}

/// Discs about as small as pixels mark one cell each, which is several times quicker than drawing
/// them. Larger ones are four cells across.
fn cell_size(discs: &Discs, optics: &Optics) -> f64 {
    let ([px, py], radius) = (optics.grid().pitch(), discs.usual_radius());
    let finest = FINEST * px.min(py);
    finest.max(if radius <= 0.75 * finest { 2.2 * radius } else { radius / 2.0 })
}

/// A parallel view onto the cells of a depth buffer. Pairs are `[x, y]`, and lengths are in cells.
#[derive(Debug, Clone, Copy)]
struct Projection {
    slope: [f32; 2],
    /// Cells in a metre.
    scale: f32,
    /// Where the discs' origin falls.
    offset: [f32; 2],
    size: [usize; 2],
    /// The range within which a point lights the panel.
    lit: [[f32; 2]; 2],
}

impl Projection {
    /// Its buffer covers what is both within `reach` of the axis and in the box `solid`.
    fn new(
        slope: [f64; 2],
        origin: [f64; 3],
        solid: [[f64; 2]; 3],
        reach: [f64; 2],
        cell: f64,
    ) -> Self {
        let lit =
            [0, 1].map(|i| [-reach[i], reach[i]].map(|at| at - origin[i] + slope[i] * origin[2]));
        let covered = [0, 1].map(|i| {
            let [a, b] = solid[2].map(|z| slope[i] * z);
            [lit[i][0].max(solid[i][0] - a.max(b)), lit[i][1].min(solid[i][1] - a.min(b))]
        });
        let [width, height] = covered.map(|[low, high]| (high - low).max(0.0));
        let cell =
            cell.max((width * height / MOST_CELLS).sqrt()).max((width + height) / MOST_CELLS);
        Self {
            slope: slope.map(|slope| slope as f32),
            scale: (1.0 / cell) as f32,
            offset: covered.map(|[low, _]| (-low / cell) as f32),
            size: [width, height].map(|side| (side / cell).ceil() as usize),
            lit: [0, 1].map(|i| lit[i].map(|at| ((at - covered[i][0]) / cell) as f32)),
        }
    }

    fn mark(self, discs: &[Disc], depths: &mut Vec<f32>, marks: &mut [Marks]) {
        depths.clear();
        depths.resize(self.size[0] * self.size[1], f32::NEG_INFINITY);
        for disc in discs.iter().filter(|disc| disc.radius > 0.0) {
            self.draw(disc, depths);
        }
        for (discs, marks) in discs.chunks(64).zip(marks) {
            *marks = Marks::default();
            for (bit, disc) in discs.iter().enumerate() {
                let place @ [x, y, z] = self.probe(disc);
                let is_hidden = self.cell(place).is_some_and(|cell| depths[cell] > z);
                let [[left, right], [bottom, top]] = self.lit;
                let is_lit = (left <= x) & (x <= right) & (bottom <= y) & (y <= top);
                marks.hidden |= u64::from(is_hidden) << bit;
                marks.seen |= u64::from(is_lit & !is_hidden) << bit;
            }
        }
    }

    /// A step in space as this view sees it, times `scale`.
    #[inline]
    fn shear(&self, [x, y, z]: [f32; 3], scale: f32) -> [f32; 3] {
        [(x - self.slope[0] * z) * scale, (y - self.slope[1] * z) * scale, z * scale]
    }

    #[inline]
    fn place(&self, disc: &Disc) -> [f32; 3] {
        let [x, y, z] = self.shear(disc.center, self.scale);
        [x + self.offset[0], y + self.offset[1], z]
    }

    #[inline]
    fn cell(&self, [x, y, _]: [f32; 3]) -> Option<usize> {
        let (col, row) = (x as u32 as usize, y as u32 as usize);
        let is_inside = (x >= 0.0) & (y >= 0.0) & (col < self.size[0]) & (row < self.size[1]);
        is_inside.then(|| row * self.size[0] + col)
    }

    /// A disc's normal, and its product with the rays' direction (slope, 1).
    #[inline]
    fn facing(&self, disc: &Disc) -> ([f32; 3], f32) {
        let normal = if disc.normal == [0.0; 3] { [0.0, 0.0, 1.0] } else { disc.normal };
        (normal, normal[0] * self.slope[0] + normal[1] * self.slope[1] + normal[2])
    }

    /// The place just off a disc, on the viewer's side, that stands for its point.
    #[inline]
    fn probe(&self, disc: &Disc) -> [f32; 3] {
        let (place, (normal, facing)) = (self.place(disc), self.facing(disc));
        let clearance = CLEAR_CELLS + CLEAR_RADII * disc.radius * self.scale;
        let step = self.shear(normal, clearance.copysign(facing));
        [place[0] + step[0], place[1] + step[1], place[2] + step[2]]
    }

    /// Raises to the disc's depth the cell that holds its centre, and those whose centres it covers.
    #[inline]
    fn draw(&self, disc: &Disc, depths: &mut [f32]) {
        let (place, radius) = (self.place(disc), disc.radius * self.scale);
        if let Some(cell) = self.cell(place) {
            raise(&mut depths[cell], place[2]);
        }
        if radius > 0.5 {
            self.draw_ellipse(place, radius, self.facing(disc), depths);
        }
    }

    fn draw_ellipse(
        &self,
        place: [f32; 3],
        radius: f32,
        (normal, facing): ([f32; 3], f32),
        depths: &mut [f32],
    ) {
        let [cols, rows] = [0, 1].map(|i| {
            let half = radius * (1.0 + self.slope[i].abs());
            let [first, end] = [-half, half].map(|edge| (place[i] + edge + 0.5) as u32 as usize);
            first.min(self.size[i])..end.min(self.size[i])
        });
        let rise = [-normal[0] / facing, -normal[1] / facing];
        for row in rows {
            let dy = row as f32 + 0.5 - place[1];
            for (col, depth) in cols.clone().zip(&mut depths[row * self.size[0]..][cols.clone()]) {
                let dx = col as f32 + 0.5 - place[0];
                let dz = rise[0] * dx + rise[1] * dy;
                let (x, y) = (dx + self.slope[0] * dz, dy + self.slope[1] * dz);
                let is_on = x * x + y * y + dz * dz <= radius * radius;
                raise(depth, if is_on { place[2] + dz } else { f32::NEG_INFINITY });
            }
        }
    }
}

/// `max`, without its care for NaN.
#[inline]
fn raise(depth: &mut f32, to: f32) {
    *depth = if to > *depth { to } else { *depth };
}
