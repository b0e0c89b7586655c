//! Light as a camera records it.

use ndarray::{Array3, ArrayView3, Axis, s};

use crate::{Error, Grid, Optics, Result};

/// |u|² in host memory, indexed `[channel, row, col]`. Every value is finite.
#[derive(Debug, Clone, PartialEq)]
pub struct Intensity {
    optics: Optics,
    values: Array3<f32>,
}

impl Intensity {
    /// Intensities from elsewhere, such as a real camera. The shape must be [`Optics::shape`].
    pub fn new(optics: &Optics, values: Array3<f32>) -> Result<Self> {
        let refuse = |reason| Err(Error::invalid("intensity", reason));
        if values.shape() != optics.shape() {
            let (got, want) = (values.shape(), optics.shape());
            return refuse(format!("the shape is {got:?}; [channel, row, col] must be {want:?}"));
        }
        match values.iter().find(|value| !(0.0..=f32::MAX).contains(*value)) {
            Some(value) => refuse(format!("{value} is negative or not finite")),
            None => Ok(Self { optics: optics.clone(), values }),
        }
    }

    pub(super) fn from_vec(optics: &Optics, values: Vec<f32>) -> Self {
        let values = Array3::from_shape_vec(optics.shape(), values).expect("one value a sample");
        Self { optics: optics.clone(), values }
    }

    /// The grid and the wavelengths.
    pub fn optics(&self) -> &Optics {
        &self.optics
    }

    /// The values.
    pub fn view(&self) -> ArrayView3<'_, f32> {
        self.values.view()
    }

    /// The values, without a copy.
    pub fn into_array(self) -> Array3<f32> {
        self.values
    }

    /// The `[width, height]` pixels about the axis, which is where a picture's region lies.
    pub fn cropped(&self, size: [usize; 2]) -> Result<Self> {
        let grid = self.optics.grid();
        if (0..2).any(|i| !(1..=grid.size()[i]).contains(&size[i])) {
            let ([w, h], [width, height]) = (size, grid.size());
            let reason = format!("{w}x{h} is not between 1x1 and the whole, {width}x{height}");
            return Err(Error::invalid("region", reason));
        }
        let [left, top] = [0, 1].map(|i| grid.origin()[i] - size[i] / 2);
        let part = self.values.slice(s![.., top..top + size[1], left..left + size[0]]);
        self.on(Grid::new(size, grid.pitch())?, part.to_owned())
    }

    /// The mean over square bins, each `factor` times the larger pitch wide, as near as divides the
    /// window. That calms speckle, and gives a scene its true shape where the two pitches differ.
    pub fn binned(&self, factor: f64) -> Result<Self> {
        if !(1.0..=Grid::MAX_SIDE as f64).contains(&factor) {
            let reason = format!("{factor} is not between 1 and {}", Grid::MAX_SIDE);
            return Err(Error::invalid("bin", reason));
        }
        let (size, pitch) = (self.optics.grid().size(), self.optics.grid().pitch());
        let extent = [0, 1].map(|i| size[i] as f64 * pitch[i]);
        let bin = factor * pitch[0].max(pitch[1]);
        let bins = extent.map(|extent| ((extent / bin).round() as usize).max(1));
        let rows = mean_along(self.view(), Axis(1), bins[1]);
        let values = mean_along(rows.view(), Axis(2), bins[0]);
        self.on(Grid::new(bins, [0, 1].map(|i| extent[i] / bins[i] as f64))?, values)
    }

    /// Moves every value this share of the way to that of an intensity with the same optics.
    #[cfg(feature = "files")]
    pub(crate) fn blend(&mut self, other: &Self, share: f32) {
        self.values.zip_mut_with(&other.values, |value, other| *value += share * (other - *value));
    }

    fn on(&self, grid: Grid, values: Array3<f32>) -> Result<Self> {
        Ok(Self { optics: Optics::new(grid, self.optics.wavelengths())?, values })
    }
}

/// The means over `bins` equal parts of an axis. A pixel on an edge is shared.
fn mean_along(values: ArrayView3<f32>, axis: Axis, bins: usize) -> Array3<f32> {
    let (mut shape, count) = (values.raw_dim(), values.len_of(axis));
    if bins == count {
        return values.to_owned();
    }
    shape[axis.index()] = bins;
    let mut means = Array3::zeros(shape);
    for (bin, mut mean) in means.axis_iter_mut(axis).enumerate() {
        // In units of 1/bins of a pixel, every edge is a whole number.
        let (start, end) = (bin * count, (bin + 1) * count);
        for pixel in start / bins..end.div_ceil(bins) {
            let shared = end.min((pixel + 1) * bins) - start.max(pixel * bins);
            mean.scaled_add(shared as f32 / count as f32, &values.index_axis(axis, pixel));
        }
    }
    means
}
