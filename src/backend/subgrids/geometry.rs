//! The sub-bands, their planes and their subgrids, and what each back end provides.

use num_complex::Complex32;

use super::bins::Bins;
use crate::Result;
use crate::backend::Buffer;
use crate::backend::phase::to_pair;

/// The samples along a subgrid's side.
pub(crate) const SIDE: usize = 32;

/// Pairs are along columns and along rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Geometry {
    /// The pixels after which the whole spectrum's field repeats, and so its bins.
    pub period: [usize; 2],
    /// The bins from one sub-band to the next, and those in each, which are its plane's samples. Both are
    /// even, and the second is at most twice the first.
    pub step: [usize; 2],
    pub size: [usize; 2],
    /// The subgrids of a plane, the samples from one to the next, and where the first starts. Sample 0 is
    /// at the window's corner.
    pub blocks: [usize; 2],
    pub stride: [usize; 2],
    pub first: [isize; 2],
    /// The sine of a direction for each turn a pixel.
    pub sines: [f64; 2],
    pub is_paraxial: bool,
    /// The depth in wavelengths whose spreading all points have in common.
    pub depth: f64,
    /// That of the [`taper`].
    pub beta: f64,
}

/// The middle of a sub-band.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Subband {
    /// In turns a pixel.
    pub(super) frequency: [f64; 2],
    /// For each wavelength of depth, the turns that its ray gains on the axis's, and the pixels that it moves.
    pub(super) path: f64,
    pub slope: [f64; 2],
    /// The ray's direction, and 1. Those of a paraxial wave are the axis's, and 0.
    sines: [f32; 2],
    cosine: f32,
    bend: f32,
    /// The columns and the rows of views that have a share in it.
    pub(super) views: [u16; 2],
}

/// Some neighbours in a row of sub-bands, for one window.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Run<'a> {
    pub geometry: &'a Geometry,
    /// The window's first pixel.
    pub corner: [usize; 2],
    /// The column and the row of the first.
    pub first: [usize; 2],
    pub bands: &'a [Subband],
}

/// What each back end provides. A *strip* is a run's planes, side by side.
pub(crate) trait Summer: std::fmt::Debug + Send {
    /// Queues the replacing of the strip. For points with masks, `shares` has each view's share of each
    /// frequency, indexed `[sub-band][view][frequency]`: for the columns of sub-bands, and then for the rows.
    fn spread(
        &mut self,
        run: Run,
        bins: &Bins,
        shares: &Buffer<f32>,
        strip: &mut Buffer<Complex32>,
    ) -> Result<()>;

    /// Queues the adding of the spectra of the strip last spread. `weights` are the factors on the columns
    /// and then on the rows, from the lowest frequency up.
    fn fold(
        &mut self,
        run: Run,
        strip: &Buffer<Complex32>,
        weights: &Buffer<f32>,
        spectrum: &mut Buffer<Complex32>,
    ) -> Result<()>;
}

/// The frequency that an index of a subgrid's transform stands for.
#[inline(always)]
pub(crate) fn lag(index: usize) -> f32 {
    ((index + SIDE / 2) % SIDE) as f32 - (SIDE / 2) as f32
}

/// The exponential of a semicircle, on −1..1. Its transform ends β/π samples from its middle.
pub(crate) fn taper(z: f64, beta: f64) -> f64 {
    if z.abs() <= 1.0 { (beta * ((1.0 - z * z).sqrt() - 1.0)).exp() } else { 0.0 }
}

impl Geometry {
    /// The columns and the rows of sub-bands.
    pub(crate) fn counts(&self) -> [usize; 2] {
        [0, 1].map(|i| self.period[i] / self.step[i])
    }

    /// A plane's samples to a pixel, which is a sub-band's width in turns a pixel.
    pub(crate) fn scale(&self) -> [f64; 2] {
        [0, 1].map(|i| self.size[i] as f64 / self.period[i] as f64)
    }

    /// In turns a pixel, the middle of a column or a row of sub-bands.
    pub(crate) fn frequency(&self, axis: usize, place: usize) -> f64 {
        (place as f64 + 0.5) * self.step[axis] as f64 / self.period[axis] as f64 - 0.5
    }

    pub(crate) fn subband(&self, place: [usize; 2], views: [u16; 2]) -> Subband {
        let frequency = [0, 1].map(|i| self.frequency(i, place[i]));
        let [x, y] = [0, 1].map(|i| frequency[i] * self.sines[i]);
        let bend = f64::from(!self.is_paraxial);
        let cosine = (1.0 - bend * (x * x + y * y)).sqrt();
        Subband {
            frequency,
            path: -(x * x + y * y) / (1.0 + cosine),
            slope: [x * self.sines[0] / cosine, y * self.sines[1] / cosine],
            sines: [x, y].map(|sine| (bend * sine) as f32),
            cosine: cosine as f32,
            bend: bend as f32,
            views,
        }
    }

    /// In pixels from the window's corner, where the first block starts and the last ends.
    pub(crate) fn covered(&self, axis: usize) -> [f64; 2] {
        let length = (self.blocks[axis] * self.stride[axis]) as f64;
        [0.0, length].map(|past| (self.start(axis) + past) / self.scale()[axis])
    }

    /// The first of those, in a plane's samples. A block is the middle of its subgrid.
    pub(super) fn start(&self, axis: usize) -> f64 {
        self.first[axis] as f64 + 0.5 * (SIDE - 1 - self.stride[axis]) as f64
    }

    /// The sines from one frequency of a subgrid to the next.
    pub(super) fn coarse_sines(&self) -> [f32; 2] {
        [0, 1].map(|i| (self.sines[i] * self.scale()[i] / SIDE as f64) as f32)
    }

    /// The sines from one bin to the next.
    pub(super) fn fine_sines(&self) -> [f32; 2] {
        [0, 1].map(|i| (self.sines[i] / self.period[i] as f64) as f32)
    }
}

impl Subband {
    /// The twin of `excess_path` in `kernels/subgrids.cl`.
    #[inline(always)]
    pub(super) fn excess(&self, [x, y]: [f32; 2]) -> f32 {
        let (along, square) = (self.sines[0] * x + self.sines[1] * y, x * x + y * y);
        let change = self.bend * (2.0 * along + square);
        let sum = self.cosine + (self.cosine * self.cosine - change).sqrt();
        -2.0 * (square + along * change / (self.cosine * sum)) / sum
    }

    pub(super) fn packed(&self) -> [f32; 16] {
        let [a, b, c, d, e] =
            [self.frequency[0], self.frequency[1], self.path, self.slope[0], self.slope[1]]
                .map(to_pair);
        let views = self.views.map(f32::from);
        bytemuck::cast([a, b, c, d, e, self.sines, [self.cosine, self.bend], views])
    }
}

impl Run<'_> {
    /// The values in a row of the strip.
    pub(crate) fn width(&self) -> usize {
        self.bands.len() * self.geometry.size[0]
    }

    /// The first plane's lowest bin, counted from the lowest of the whole spectrum.
    pub(super) fn lowest(&self) -> [isize; 2] {
        let Geometry { step, size, .. } = self.geometry;
        [0, 1].map(|i| (self.first[i] * step[i] + step[i] / 2) as isize - (size[i] / 2) as isize)
    }

    /// Where the shares of the first sub-band's column start, and those of its row.
    pub(super) fn shares(&self) -> [usize; 2] {
        [self.first[0], self.geometry.counts()[0] + self.first[1]]
            .map(|band| band * super::bins::VIEWS * SIDE)
    }
}
