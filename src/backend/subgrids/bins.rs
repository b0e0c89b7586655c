//! Points sorted into boxes, so that those along a ray are quickly found.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::Result;
use crate::backend::phase::to_pair;
use crate::backend::{Backend, Buffer, host_zeros};

/// The most views along x, and along y.
pub(crate) const VIEWS: usize = 16;

/// Which views see a point: for each row of views, a bit for each column.
pub(crate) type Mask = [u16; VIEWS];

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Point {
    /// Its column, its row and its depth in wavelengths, each as a pair of floats.
    place: [[f32; 2]; 3],
    pub(super) amplitude: f32,
    /// The fixed-point phase of its spectrum at frequency 0.
    pub(super) phase: u32,
}

impl Point {
    pub(crate) fn new(place: [f64; 3], amplitude: f32, phase: u32) -> Self {
        Self { place: place.map(to_pair), amplitude, phase }
    }

    #[inline(always)]
    pub(super) fn place(&self) -> [f64; 3] {
        self.place.map(|[high, low]| f64::from(high) + f64::from(low))
    }
}

#[derive(Debug)]
pub(crate) struct Bins {
    pub(super) start: [f64; 3],
    pub(super) step: [f64; 3],
    pub(super) counts: [usize; 3],
    /// Each box's first point, indexed `[slab][row][column]`, and then the end of all.
    pub(super) firsts: Buffer<u32>,
    pub(super) points: Buffer<[f32; 8]>,
    pub(super) masks: Option<Buffer<u32>>,
}

impl Bins {
    /// For `count` points, with `counts` boxes between the corners of `bounds`.
    pub(crate) fn new(
        backend: &Backend,
        ([start, end], counts): ([[f64; 3]; 2], [usize; 3]),
        count: usize,
        point: impl Fn(usize) -> Point + Sync,
        masks: Option<&[Mask]>,
    ) -> Result<Self> {
        let step = [0, 1, 2].map(|i| ((end[i] - start[i]) / counts[i] as f64).max(1.0));
        let key = |index: usize| {
            let place = point(index).place();
            let [col, row, slab] =
                [0, 1, 2].map(|i| (((place[i] - start[i]) / step[i]) as usize).min(counts[i] - 1));
            [((slab * counts[1] + row) * counts[0] + col) as u32, index as u32]
        };
        let mut order: Vec<_> = (0..count).into_par_iter().map(key).collect();
        order.par_sort_unstable();
        let mut firsts = host_zeros::<u32>(counts.iter().product::<usize>() + 1)?;
        order.iter().for_each(|key| firsts[key[0] as usize + 1] += 1);
        for bin in 1..firsts.len() {
            firsts[bin] += firsts[bin - 1];
        }
        let sorted = || order.par_iter().map(|key| key[1] as usize);
        let points = sorted().map(|index| bytemuck::cast(point(index))).collect();
        let words = |all: &[Mask]| -> Vec<[u32; VIEWS / 2]> {
            sorted().map(|index| bytemuck::cast(all[index])).collect()
        };
        let masks = masks.map(|all| words(all).into_flattened());
        Ok(Self {
            start,
            step,
            counts,
            firsts: Buffer::from_vec(backend, firsts)?,
            points: Buffer::from_vec(backend, points)?,
            masks: masks.map(|masks| Buffer::from_vec(backend, masks)).transpose()?,
        })
    }
}
