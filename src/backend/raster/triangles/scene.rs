//! Triangles in a lattice, how they are looked at, and what each back end provides.

use std::ops::Range;

use crate::Result;
use crate::backend::Buffer;
use crate::backend::rounded::{Light, Vector};

/// How far a point may lie behind a depth and count as on its surface, in steps for each of a cell's.
pub(super) const SLACK: f32 = 0.25;
/// The cells of the views' buffers are two pixels wide, or as wide as leaves about this many in all.
const CELLS: f64 = (1 << 25) as f64;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Triangles<'a> {
    /// The vertices in the lattice, with z above 0, and a spare value.
    pub points: &'a [[f32; 4]],
    pub corners: &'a [[u32; 3]],
    /// Whether those are left out whose right-handed normal points away from +z, and towards it.
    pub culls: [bool; 2],
    pub paints: &'a Paints,
}

/// What does not change as triangles move. Colours are linear.
#[derive(Debug)]
pub(crate) struct Paints {
    /// Each triangle's vertices, and its material.
    pub corners: Buffer<[u32; 4]>,
    /// Each vertex's colour, a spare value, and its place in a texture, if any are used.
    pub vertices: Buffer<[f32; 8]>,
    pub has_colors: bool,
    /// A normal at each corner of each triangle, of length 1 or 0, if they are blended.
    pub normals: Buffer<f32>,
    pub is_smooth: bool,
    /// A colour, and the first level of a texture or −1.
    pub materials: Buffer<[f32; 4]>,
    /// Where its texels start, its width, height and channels. Each is half as large as the one before,
    /// down to one texel.
    pub levels: Buffer<[u32; 4]>,
    /// Indexed `[channel][row][column]`.
    pub texels: Buffer<f32>,
}

/// The lattice, the views and the light. Lengths are in steps of the lattice.
#[derive(Debug, Clone)]
pub(crate) struct Setting<'a> {
    /// The `[width, height]` of the depth buffers.
    pub size: [usize; 2],
    /// The points that are sampled, along each axis.
    pub sampled: [Range<usize>; 3],
    /// The slopes of a grid of views, row by row, which leave the depth `middle` in place. Without
    /// any, all is sampled along z and seen from straight ahead.
    pub views: &'a [[f32; 2]],
    pub columns: usize,
    pub middle: f32,
    /// What makes a normal in the lattice one in space, axis by axis, and the same for those of
    /// [`Paints`].
    pub stretch: Vector,
    pub turn: [Vector; 3],
    pub light: Light,
    /// Whether the light's factor is squared.
    pub is_squared: bool,
    /// The factor on every sample's colour.
    pub area: f32,
}

/// The depth buffers of the views.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sides {
    pub size: [usize; 2],
    /// Cells in a step.
    pub scale: f32,
    pub slack: f32,
}

impl Setting<'_> {
    pub(super) fn sides(&self) -> Sides {
        let all = (self.size[0] * self.size[1]) as f64 * self.views.len() as f64;
        let cell = (all / CELLS).sqrt().max(2.0);
        let size = self.size.map(|side| (side as f64 / cell) as usize + 2);
        Sides { size, scale: cell.recip() as f32, slack: SLACK * cell as f32 }
    }
}

/// [`Sample`](crate::backend::spread::Sample)s, each with its mask. One stands for a pixel's worth of
/// a surface as it is seen, and its key depends only on its place.
#[derive(Debug)]
pub(crate) struct Samples {
    pub count: usize,
    pub values: Buffer<[f32; 8]>,
    pub masks: Buffer<u64>,
}

/// What each back end provides.
pub(crate) trait Sampler: std::fmt::Debug + Send {
    /// Replaces the samples. Their order is the same each time.
    fn sample(&mut self, triangles: Triangles, setting: &Setting, out: &mut Samples) -> Result<()>;
}
