//! Centring a model, and scaling it to the panel.

use rayon::slice::ParallelSliceMut;

use super::strays::{self, Bounds};
use super::{PointCloud, Transform};
use crate::{Error, Grid, Result};

/// The share of the panel's width or height that a fitted model takes.
const FILL: f64 = 0.8;
/// A fitted model's greatest depth, in units of its greatest width. It keeps a needle that points
/// at the viewer from reaching through the hologram's plane.
const MAX_DEPTH: f64 = 4.0;

/// What [`fit`] did: a point p of the model is now at `scale` · rotation · (p − `center`).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fit {
    scale: f64,
    center: [f64; 3],
    merged: usize,
    outliers: usize,
}

impl Fit {
    /// Metres per model unit. It is 1 for a single point, which has no size.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// The place in the model, in its own units and axes, that is now the origin.
    pub fn center(&self) -> [f64; 3] {
        self.center
    }

    /// How many points were removed because an earlier one has the same position.
    pub fn merged(&self) -> usize {
        self.merged
    }

    /// How many stray points lie outside the fitted box. They are still in the cloud.
    pub fn outliers(&self) -> usize {
        self.outliers
    }
}

/// Rotates a model as [`Transform::rotate`] does, centres its box on the origin, and scales it
/// uniformly to fill 80 % of the grid's width or height. A deep, thin model is made smaller, so
/// that its depth is at most four times 80 % of the grid's longer side.
///
/// Of points at one position only the first is kept, and the rest keep their order. Stray points
/// far from the body of the model move with it, but do not count towards its box. After an error
/// the cloud is unchanged.
///
/// ```
/// use holo_gen::Grid;
/// use holo_gen::point_cloud::{PointCloud, fit};
///
/// let mut cloud = PointCloud::new(vec![[10.0, 0.0, 0.0], [30.0, 0.0, 0.0]])?;
/// let fitted = fit(&mut cloud, Grid::new([1000, 1000], [10e-6; 2])?, [0.0; 3])?;
/// assert_eq!(fitted.center(), [20.0, 0.0, 0.0]);
/// assert!((cloud.positions()[1][0] - 4e-3).abs() < 1e-12);
/// # Ok::<(), holo_gen::Error>(())
/// ```
pub fn fit(cloud: &mut PointCloud, grid: Grid, rotation: [f64; 3]) -> Result<Fit> {
    if !rotation.iter().all(|angle| angle.is_finite()) {
        return Err(Error::invalid("rotation", format!("{rotation:?} is not finite")));
    }
    if cloud.is_empty() || u32::try_from(cloud.len()).is_err() {
        let reason = format!("{} points cannot be fitted to the panel", cloud.len());
        return Err(Error::invalid("cloud", reason));
    }
    let keep = first_occurrences(cloud.positions());
    let distinct = cloud.positions().iter().zip(&keep).filter(|(_, keep)| **keep).map(|(p, _)| *p);

    // Rotating about a place within the model keeps the digits of map coordinates.
    let [pivot, _] = strays::trimmed_bounds(distinct.clone(), |count| (count - 1) / 2);
    let turn = Transform::new().rotate(rotation);
    let turned = |p: [f64; 3]| turn.apply([0, 1, 2].map(|i| p[i] - pivot[i]));
    let (body, outliers) = strays::body(distinct.map(turned));

    let middle = [0, 1, 2].map(|i| body[0][i].midpoint(body[1][i]));
    let scale = scale_to_fill(body, grid)?;
    cloud.move_points(|p| {
        let p = turned(p);
        [0, 1, 2].map(|i| scale * (p[i] - middle[i]))
    })?;
    cloud.retain(&keep);
    cloud.turn_normals(&turn);

    // A rotation's inverse is its transpose.
    let center = [0, 1, 2].map(|i| {
        let axis = turn.apply([0, 1, 2].map(|j| f64::from(i == j)));
        pivot[i] + (0..3).map(|j| axis[j] * middle[j]).sum::<f64>()
    });
    Ok(Fit { scale, center, merged: keep.len() - cloud.len(), outliers })
}

fn scale_to_fill([low, high]: Bounds, grid: Grid) -> Result<f64> {
    if low == high {
        return Ok(1.0);
    }
    let [width, height] = [0, 1].map(|i| FILL * grid.size()[i] as f64 * grid.pitch()[i]);
    let room = [width, height, MAX_DEPTH * width.max(height)];
    let scale = (0..3).map(|i| room[i] / (high[i] - low[i]).abs()).fold(f64::INFINITY, f64::min);
    if scale.is_normal() {
        Ok(scale)
    } else {
        Err(Error::invalid("cloud", "its size is too large or too small to scale to the panel"))
    }
}

/// Whether each point is the first at its position.
///
/// Sorting by a hash brings equal positions together at 8 bytes a point, and looks at the
/// positions themselves only where hashes tie.
fn first_occurrences(positions: &[[f64; 3]]) -> Vec<bool> {
    // Adding zero turns −0 into 0.
    let bits = |index: u32| positions[index as usize].map(|value| (value + 0.0).to_bits());
    let hash = |index| {
        let mix = |hash: u64, word: u64| {
            let product = (hash ^ word ^ (word >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            product.rotate_left(32)
        };
        bits(index).into_iter().fold(0, mix) as u32
    };
    let mut order: Vec<_> = (0..positions.len() as u32).map(|index| (hash(index), index)).collect();
    order.par_sort_unstable();
    let mut first = vec![true; positions.len()];
    for tied in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| tied.len() > 1) {
        tied.sort_unstable_by_key(|&(_, index)| (bits(index), index));
        for pair in tied.windows(2) {
            first[pair[1].1 as usize] = bits(pair[0].1) != bits(pair[1].1);
        }
    }
    first
}
