//! The spots of each frame along given paths.

use ndarray::{ArrayView3, Axis};

use super::Spots;
use super::depth::Ramp;
use super::lens::Lens;
use super::plan::metres;
use super::reach::Reach;
use crate::values::require;
use crate::{Error, Result};

/// The most positions in all the frames.
const MAX_POSITIONS: usize = 1 << 27;

#[derive(Debug)]
pub(super) struct Paths {
    /// Tuned. The traps stay there while their depth changes.
    pub start: Spots,
    pub depth: Ramp,
    /// Each frame's from then on, with the start's first.
    pub positions: Vec<[f64; 3]>,
}

/// The positions of a start, and of paths that are indexed `[frame, spot, axis]` and may begin with those.
pub(super) fn listed(
    start: &Spots,
    paths: ArrayView3<f64>,
    reach: &Reach,
) -> Result<Vec<[f64; 3]>> {
    let ((frames, count, axes), spots) = (paths.dim(), start.len());
    require(frames > 0 && count == spots && (2..=3).contains(&axes), "paths", || {
        format!("their shape is ({frames}, {count}, {axes}), not (frames, {spots}, 2 or 3)")
    })?;
    require(frames * count <= MAX_POSITIONS, "paths", || {
        format!("they have more than {MAX_POSITIONS} positions")
    })?;
    let mut positions = start.positions.clone();
    for (index, lane) in paths.lanes(Axis(2)).into_iter().enumerate() {
        let (position, spot) =
            ([0, 1, 2].map(|i| lane.get(i).copied().unwrap_or_default()), index % count);
        let refusal = match position.iter().all(|it| it.is_finite()) {
            true => reach.refusal(position, metres).filter(|_| start.weights[spot] > 0.0),
            false => Some("its position is not finite".into()),
        };
        if let Some(reason) = refusal {
            return Err(Error::invalid(
                "paths",
                format!("frame {}, spot {spot}: {reason}", index / count),
            ));
        }
        positions.push(position);
    }
    // A table's millimetres and an array's metres round differently.
    let (own, first) =
        (positions[..count].as_flattened(), positions[count..2 * count].as_flattened());
    if own.iter().zip(first).all(|(own, first)| (own - first).abs() <= 1e-6 * own.abs()) {
        positions.drain(count..2 * count);
    }
    Ok(positions)
}

impl Paths {
    pub(super) fn frames(&self) -> usize {
        self.depth.frames + self.positions.len() / self.start.len()
    }

    pub(super) fn positions(&self, frame: usize) -> &[[f64; 3]] {
        &self.positions[frame.saturating_sub(self.depth.frames) * self.start.len()..]
            [..self.start.len()]
    }

    /// Makes the start's spots those of a frame.
    pub(super) fn set(&self, frame: usize, spots: &mut Spots, lens: &Lens) {
        spots.positions.copy_from_slice(self.positions(frame));
        let places = self.start.positions.iter().zip(&spots.positions);
        for ((phase, first), (&from, &to)) in
            spots.phases.iter_mut().zip(&self.start.phases).zip(places)
        {
            *phase = first.map(|it| it + lens.mean_phase(from) - lens.mean_phase(to));
        }
        spots.trap_depth = Some(self.depth.at(frame));
    }
}
