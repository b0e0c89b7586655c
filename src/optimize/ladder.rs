//! The phases that one channel's pixels may end on.

use std::f64::consts::TAU;

use super::model::Model;
use super::options::Shown;
use crate::backend::fringes::Offsets;
use crate::backend::{Backend, Buffer, host_zeros};
use crate::{Optics, Result};

/// Levels no further apart than this, in turns, are simply rounded to.
const FINE_GAP: f32 = 1.0 / 48.0;

#[derive(Debug)]
pub(super) struct Ladder {
    /// In turns, after the last less a turn and before the first plus one.
    pub levels: Buffer<f32>,
    /// The fixed-point phase that is added to the model's on its way to the panel.
    pub offsets: Buffer<u32>,
    pub is_coarse: bool,
}

impl Ladder {
    /// One for each channel, or none if any phase will do.
    pub(super) fn all(
        backend: &Backend,
        optics: &Optics,
        shown: &Shown,
        model: &Model,
    ) -> Result<Vec<Self>> {
        let channels = optics.channels();
        let none = Offsets { carriers: vec![[0; 3]; channels], curvature: None };
        let (levels, mut offsets) = match shown {
            Shown::Any => (Vec::new(), none),
            Shown::Levels(levels) => (vec![levels.clone(); channels], none),
            Shown::Encoded(encoder) => {
                (encoder.channel_levels(optics)?.unwrap_or_default(), encoder.offsets(optics)?)
            }
        };
        for (channel, carrier) in offsets.carriers.iter_mut().enumerate() {
            *carrier = [0, 1, 2].map(|i| carrier[i].wrapping_add(model.carrier(channel)[i]));
        }
        let [width, height] = optics.grid().size();
        let ladder = |channel: usize| {
            let phases = levels[channel].phases();
            let ends = [phases[phases.len() - 1] - TAU, phases[0] + TAU];
            let around = ends[..1].iter().chain(phases).chain(&ends[1..]);
            let turns: Vec<_> = around.map(|phase| (phase / TAU) as f32).collect();
            let mut plane = host_zeros(width * height)?;
            for (row, line) in plane.chunks_mut(width).enumerate() {
                offsets.of_line(channel * height + row, height, line);
            }
            Ok(Self {
                is_coarse: turns.windows(2).any(|two| two[1] - two[0] > FINE_GAP),
                levels: Buffer::from_vec(backend, turns)?,
                offsets: Buffer::from_vec(backend, plane)?,
            })
        };
        (0..levels.len()).map(ladder).collect()
    }
}
