//! The places at which surfaces are sampled.
//!
//! Across, they are the panel's pixels, continued as far as light can come from, or for a very large mesh
//! every so manyth of those. In depth, a step is what the steepest direction of view turns into one across. In these units no direction has a
//! slope above 1, so a surface that is sampled along its steepest axis shows no holes from any.

use std::ops::Range;

use crate::generators::scene::stride;
use crate::point_cloud::Transform;
use crate::{Error, Optics, Result};

/// The steepest direction that is allowed for, as a sine.
const STEEPEST: f64 = 0.9;
/// The most pixels in a depth buffer: twice those of an 8K panel.
const MAX_PIXELS: f64 = (1 << 26) as f64;

#[derive(Debug, Clone)]
pub(super) struct Lattice {
    /// In metres. y counts upwards.
    steps: [f64; 3],
    /// Where point (0, 0, 0) is, in steps.
    origin: [f64; 3],
    /// The points that are sampled, along each axis. Along x and y there is a margin around them.
    pub sampled: [Range<usize>; 3],
    /// The `[width, height]` with the margins, which hold what any view shifts there.
    pub size: [usize; 2],
    /// The pixels that a point stands for.
    pub area: f64,
    /// Whether some of the scene is too far to the side to be sampled.
    pub is_cropped: bool,
}

impl Lattice {
    /// For a scene in this box. One that `is_smooth` needs every pixel, or it would be a grating.
    pub(super) fn new(bounds: [[f64; 3]; 2], optics: &Optics, is_smooth: bool) -> Result<Self> {
        let ([low, high], grid) = (bounds, optics.grid());
        let half = [0, 1].map(|i| grid.size()[i] as f64 * grid.pitch()[i] / 2.0);
        // A model that is no larger than a fit makes it has its size from the panel.
        let room = [half[0], half[1], 4.0 * half[0].max(half[1])];
        let is_fitted = (0..3).all(|i| high[i] - low[i] <= 2.0 * room[i]);
        let extent = (high[0] - low[0]).max(high[1] - low[1]);
        let resolved = stride(extent, low[2].midpoint(high[2]), grid.pitch());
        let mut strides = Vec::new();
        if is_smooth || !grid.is_plate() {
            strides.push([1.0; 2]);
        }
        if !is_smooth && (is_fitted || grid.is_plate()) {
            // A fitted model that still has too many samples is seen from further away.
            let times = (0..if is_fitted { 16 } else { 1 }).map(|power| 1.5f64.powi(power));
            strides.extend(times.map(|times| resolved.map(|it| (it * times).round())));
        }
        let mut spanned = [0.0; 2];
        for stride in strides {
            match Self::with(bounds, optics, stride) {
                Ok(lattice) => return Ok(lattice),
                Err(size) => spanned = size,
            }
        }
        let ([width, height], smooth) = (spanned, is_smooth && is_fitted);
        let fix = if smooth { "give a random phase" } else { "make it smaller" };
        let reason = format!(
            "seen from the panel, the mesh spans {width:.3e} by {height:.3e} samples, and the limit \
             is {MAX_PIXELS:.3e} in all; {fix}, or fit it to fewer pixels"
        );
        Err(Error::invalid(if is_fitted { "size" } else { "scale" }, reason))
    }

    /// With so many pixels from one point to the next, or else the size that is past the limit.
    fn with(
        [low, high]: [[f64; 3]; 2],
        optics: &Optics,
        stride: [f64; 2],
    ) -> Result<Self, [f64; 2]> {
        let (grid, longest) = (optics.grid(), optics.longest_wavelength());
        let (nearest, furthest) = (low[2].max(-high[2]).max(0.0), high[2].max(-low[2]));
        let pitch = grid.pitch();
        let half = [0, 1].map(|i| grid.size()[i] as f64 * pitch[i] / 2.0);
        let widest = pitch.map(|pitch| (longest / (2.0 * pitch)).min(STEEPEST).asin().tan());
        let reach = [0, 1].map(|i| half[i] + furthest * widest[i]);
        // From afar, the panel spans less than the angles that its pixels could serve.
        let tangents = [0, 1].map(|i| widest[i].min((half[i] + high[i].max(-low[i])) / nearest));
        let pitch = [0, 1].map(|i| stride[i] * pitch[i]);
        let rise = (pitch[0] / tangents[0]).min(pitch[1] / tangents[1]);
        let slopes = [0, 1].map(|i| tangents[i] * rise / pitch[i]);

        let depth = ((high[2] - low[2]) / rise).ceil() + 1.0;
        let margins = slopes.map(|slope| (slope * depth / 2.0).ceil() + 2.0);
        let ends = [0, 1].map(|i| [low[i], high[i]].map(|at| at.clamp(-reach[i], reach[i])));
        let first = [0, 1].map(|i| (ends[i][0] / pitch[i]).floor());
        let counts = [0, 1].map(|i| (ends[i][1] / pitch[i]).ceil() + 1.0 - first[i]);
        let size @ [width, height] = [0, 1].map(|i| counts[i] + 2.0 * margins[i]);
        if !(..=MAX_PIXELS).contains(&(width * height)) {
            return Err(size);
        }
        let inner = |i: usize| margins[i] as usize..(margins[i] + counts[i]) as usize;
        Ok(Self {
            steps: [pitch[0], pitch[1], rise],
            // Half a step keeps the samples of a wall off its ends.
            origin: [first[0] - margins[0], first[1] - margins[1], low[2] / rise - 0.5],
            sampled: [inner(0), inner(1), 0..depth as usize + 1],
            size: size.map(|side| side as usize),
            area: stride[0] * stride[1],
            is_cropped: (0..2).any(|i| ends[i] != [low[i], high[i]]),
        })
    }

    /// A position in metres as a point of the lattice.
    pub(super) fn point(&self, position: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|i| position[i] / self.steps[i] - self.origin[i])
    }

    /// The inverse of [`Self::point`].
    pub(super) fn to_metres(&self) -> Transform {
        Transform::new().shift(self.origin).scale(self.steps)
    }

    /// The factors that make a normal in the lattice one in metres, up to its length.
    pub(super) fn stretch(&self) -> [f32; 3] {
        self.steps.map(|step| (self.steps[0] / step) as f32)
    }

    /// A view's slopes in metres as those in the lattice.
    pub(super) fn slopes(&self, slopes: [f64; 2]) -> [f32; 2] {
        [0, 1].map(|i| (slopes[i] * self.steps[2] / self.steps[i]) as f32)
    }
}
