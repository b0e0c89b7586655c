//! A scene as points.

use super::Transform;
use crate::optics::color::{channel_intensity, srgb_to_linear};
use crate::{Error, Result};

/// Points in space, each with an optional colour, amplitude and phase.
///
/// A point's amplitude is its own if it has one, else the square root of its colour's linear
/// value, else 1. Every value is finite.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PointCloud {
    positions: Vec<[f64; 3]>,
    colors: Option<Vec<[f32; 3]>>,
    amplitudes: Option<Vec<f32>>,
    phases: Option<Vec<f64>>,
}

impl PointCloud {
    /// The largest amplitude, which keeps every sum far inside the range of f32.
    pub const MAX_AMPLITUDE: f32 = 1e12;

    /// Points at these `[x, y, z]`. A hologram takes them as metres.
    pub fn new(positions: Vec<[f64; 3]>) -> Result<Self> {
        let cloud = Self { positions, ..Self::default() };
        cloud.check("positions", &cloud.positions, "finite", is_finite)?;
        Ok(cloud)
    }

    /// Gives each point an sRGB colour, with components from 0 to 1.
    pub fn with_colors(mut self, colors: Vec<[f32; 3]>) -> Result<Self> {
        let valid = |color: &[f32; 3]| color.iter().all(|value| (0.0..=1.0).contains(value));
        self.check("colors", &colors, "between 0 and 1", valid)?;
        self.colors = Some(colors);
        Ok(self)
    }

    /// Gives each point an amplitude, the same in every channel. It overrides the colour.
    pub fn with_amplitudes(mut self, amplitudes: Vec<f32>) -> Result<Self> {
        let expected = format!("within ±{:e}", Self::MAX_AMPLITUDE);
        self.check("amplitudes", &amplitudes, &expected, |a| a.abs() <= Self::MAX_AMPLITUDE)?;
        self.amplitudes = Some(amplitudes);
        Ok(self)
    }

    /// Gives each point a phase in radians, the same in every channel.
    pub fn with_phases(mut self, phases: Vec<f64>) -> Result<Self> {
        self.check("phases", &phases, "finite", |phase| phase.is_finite())?;
        self.phases = Some(phases);
        Ok(self)
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// Each point's `[x, y, z]`.
    pub fn positions(&self) -> &[[f64; 3]] {
        &self.positions
    }

    /// Each point's sRGB colour, if they have any.
    pub fn colors(&self) -> Option<&[[f32; 3]]> {
        self.colors.as_deref()
    }

    /// Each point's own amplitude, if they have any.
    pub fn amplitudes(&self) -> Option<&[f32]> {
        self.amplitudes.as_deref()
    }

    /// Each point's phase in radians, if they have any.
    pub fn phases(&self) -> Option<&[f64]> {
        self.phases.as_deref()
    }

    /// The lowest and the highest `[x, y, z]`, unless the cloud is empty.
    pub fn bounds(&self) -> Option<[[f64; 3]; 2]> {
        let first = *self.positions.first()?;
        Some(self.positions.iter().fold([first; 2], |[low, high], p| {
            [[0, 1, 2].map(|i| low[i].min(p[i])), [0, 1, 2].map(|i| high[i].max(p[i]))]
        }))
    }

    /// Moves every point. If one would leave the range of f64, none moves.
    pub fn transform(&mut self, transform: &Transform) -> Result<()> {
        self.move_points(|p| transform.apply(p))
    }

    /// [`Self::transform`] for any map.
    pub(crate) fn move_points(&mut self, to: impl Fn([f64; 3]) -> [f64; 3]) -> Result<()> {
        if let Some(index) = self.positions.iter().position(|&p| !is_finite(&to(p))) {
            let reason = format!("it takes point {index} to no finite position");
            return Err(Error::invalid("transform", reason));
        }
        self.positions.iter_mut().for_each(|p| *p = to(*p));
        Ok(())
    }

    /// Removes the points whose flag is false.
    pub(crate) fn retain(&mut self, keep: &[bool]) {
        fn filter<T>(values: Option<&mut Vec<T>>, keep: &[bool]) {
            let mut keep = keep.iter();
            if let Some(values) = values {
                values.retain(|_| keep.next() == Some(&true));
            }
        }
        filter(Some(&mut self.positions), keep);
        filter(self.colors.as_mut(), keep);
        filter(self.amplitudes.as_mut(), keep);
        filter(self.phases.as_mut(), keep);
    }

    /// A point's amplitude in one of `channels` channels.
    pub(crate) fn amplitude(&self, index: usize, channel: usize, channels: usize) -> f32 {
        match (&self.amplitudes, &self.colors) {
            (Some(amplitudes), _) => amplitudes[index],
            (None, Some(colors)) => {
                channel_intensity(colors[index].map(srgb_to_linear), channel, channels).sqrt()
            }
            (None, None) => 1.0,
        }
    }

    fn check<T: std::fmt::Debug>(
        &self,
        name: &str,
        values: &[T],
        expected: &str,
        valid: impl Fn(&T) -> bool,
    ) -> Result<()> {
        if values.len() != self.len() {
            let reason = format!("{} values for {} points", values.len(), self.len());
            return Err(Error::invalid(name, reason));
        }
        match values.iter().position(|value| !valid(value)) {
            Some(i) => {
                let reason = format!("point {i} has {:?}, which is not {expected}", values[i]);
                Err(Error::invalid(name, reason))
            }
            None => Ok(()),
        }
    }
}

fn is_finite(position: &[f64; 3]) -> bool {
    position.iter().all(|value| value.is_finite())
}
