//! A cloud as a lamp lights it.

use rayon::prelude::*;

use super::discs::{Disc, Discs, SHARE};
use crate::optics::color::{linear_to_srgb, srgb_to_linear};
use crate::point_cloud::PointCloud;
use crate::{Lamp, Result};

#[derive(Debug)]
pub(super) struct Shading {
    lamp: Lamp,
    lit: PointCloud,
    /// The stamp of the cloud that `lit` is a copy of.
    copied: Option<u64>,
    colors: Vec<[f32; 3]>,
    amplitudes: Vec<f32>,
}

impl Shading {
    pub(super) fn new(lamp: Lamp) -> Self {
        let (colors, amplitudes) = Default::default();
        Self { lamp, lit: PointCloud::default(), copied: None, colors, amplitudes }
    }

    /// The same points, each as bright as the lamp makes its disc.
    pub(super) fn light(&mut self, cloud: &PointCloud, discs: &Discs) -> Result<&PointCloud> {
        if self.copied.replace(cloud.stamp()) != Some(cloud.stamp()) {
            self.lit = cloud.clone();
        }
        let indices = (0..cloud.len()).into_par_iter().with_min_len(SHARE);
        let shades = indices.map(|index| shade(&self.lamp, discs.get(index)));
        if let (None, Some(colors)) = (cloud.amplitudes(), cloud.colors()) {
            let dim = |(shade, color): (f32, &[f32; 3])| {
                color.map(|value| linear_to_srgb(shade * srgb_to_linear(value)).min(1.0))
            };
            shades.zip(colors).map(dim).collect_into_vec(&mut self.colors);
            self.lit.set_colors(&self.colors)?;
        } else {
            let dim = |(index, shade): (usize, f32)| shade.sqrt() * cloud.amplitude(index, 0, 1);
            shades.enumerate().map(dim).collect_into_vec(&mut self.amplitudes);
            self.lit.set_amplitudes(&self.amplitudes)?;
        }
        Ok(&self.lit)
    }
}

/// The share of its intensity that a point keeps. The side that is lit is the one that is seen.
/// A tilted surface shows 1/|n_z| times as many points in a given area, so each is dimmed by |n_z|
/// for the surface to look as bright as the lamp makes it.
fn shade(lamp: &Lamp, disc: Disc) -> f32 {
    let towards = disc.normal[2];
    let normal = disc.normal.map(|value| f64::from(value * towards.signum()));
    lamp.intensity(normal) as f32 * if disc.normal == [0.0; 3] { 1.0 } else { towards.abs() }
}
