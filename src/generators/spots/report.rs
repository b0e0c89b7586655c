//! How good a hologram of spots is.

use std::sync::Arc;

use super::Spots;

/// What the spots receive from a hologram, as its [encoder](crate::Bench::encoder) shows it.
///
/// A list has a value for each spot, channel after channel. It is 0 for a spot that is off.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    pub(super) uniformity: f64,
    pub(super) expected_uniformity: f64,
    pub(super) efficiency: f64,
    pub(super) leak: f64,
    pub(super) iterations: usize,
    /// The intensities and the phases. The plan shares them, and uses their memory again once the
    /// caller has let go.
    lists: Arc<[Vec<f64>; 2]>,
}

impl Report {
    /// 1 − (max − min)/(max + min) of the spots' intensities over their weights, in the worst
    /// channel.
    pub fn uniformity(&self) -> f64 {
        self.uniformity
    }

    /// The uniformity that a camera should find. After [`feed_back`](super::Plan::feed_back) the
    /// frames are uneven on purpose, and this allows for the losses that were measured.
    pub fn expected_uniformity(&self) -> f64 {
        self.expected_uniformity
    }

    /// The share of the light that reaches the spots, in the worst channel: the sum of their
    /// intensities. Spots that overlap count the light between them twice.
    pub fn efficiency(&self) -> f64 {
        self.efficiency
    }

    /// The intensity of the brightest site that is held dark, over that of the mean lit spot. It is 0 if
    /// there is none.
    pub fn leak(&self) -> f64 {
        self.leak
    }

    /// The iterations that ran, in the channel that needed most.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// Each spot's intensity, where 1 is the whole beam in one perfect focus.
    pub fn intensities(&self) -> &[f64] {
        &self.lists[0]
    }

    /// Each spot's phase in radians.
    pub fn phases(&self) -> &[f64] {
        &self.lists[1]
    }

    pub(super) fn empty() -> Self {
        Self {
            uniformity: 0.0,
            expected_uniformity: 0.0,
            efficiency: 0.0,
            leak: 0.0,
            iterations: 0,
            lists: Arc::default(),
        }
    }

    /// The intensities and the phases.
    pub(super) fn lists_mut(&mut self) -> [&mut Vec<f64>; 2] {
        Arc::make_mut(&mut self.lists).each_mut()
    }

    /// Makes ready for the channels' results.
    pub(super) fn clear(&mut self, values: usize) {
        (self.uniformity, self.expected_uniformity) = (1.0, 1.0);
        (self.efficiency, self.leak, self.iterations) = (f64::INFINITY, 0.0, 0);
        for list in self.lists_mut() {
            list.resize(values, 0.0);
        }
    }
}

/// The uniformity of one channel's intensities.
pub(crate) fn uniformity(spots: &Spots, intensities: &[f64]) -> f64 {
    let (brightest, mut low, mut high) = (spots.brightest(), f64::MAX, 0.0);
    for (intensity, weight) in
        intensities.iter().zip(&spots.weights()[..spots.firm]).filter(|it| *it.1 > 0.0)
    {
        // NaN, for a spot that a camera has not measured, is neither.
        let ratio = intensity * brightest / weight.max(1e-30 * brightest);
        (low, high) =
            (if ratio < low { ratio } else { low }, if ratio > high { ratio } else { high });
    }
    if high > 0.0 { 2.0 * low / (high + low) } else { 0.0 }
}
