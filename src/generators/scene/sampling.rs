//! How finely a large surface is sampled.

use crate::{Grid, Result};

/// The angle that an eye resolves, which is a minute of arc.
const RESOLVED: f64 = 2.9e-4;
/// The nearest that an eye focuses, in metres.
const NEAR_POINT: f64 = 0.25;
/// A scene that is near the plate, or across it, gets about this many samples along its longer side.
const ACROSS: f64 = 2048.0;

/// The pixels from one sample to the next along x and y, for a scene of this `extent` whose middle is at `z`. An eye
/// at the plate cannot tell the samples apart, and neither can one at its near point.
pub(crate) fn stride(extent: f64, z: f64, pitch: [f64; 2]) -> [f64; 2] {
    let spacing = (RESOLVED * z.abs()).max(extent / ACROSS).min(RESOLVED * NEAR_POINT);
    pitch.map(|pitch| (spacing / pitch).floor().max(1.0))
}

/// The grid on which a scene at `z` is sampled, if it may fill the `whole`. A panel's is its own.
pub(crate) fn sampled_grid(whole: Grid, z: f64) -> Result<Grid> {
    if !whole.is_plate() {
        return Ok(whole);
    }
    let (sides, pitch) = (whole.size().map(|side| side as f64), whole.pitch());
    let stride = stride((sides[0] * pitch[0]).max(sides[1] * pitch[1]), z, pitch);
    let stride = [0, 1].map(|i| stride[i].max((sides[i] / (2.0 * ACROSS)).ceil()));
    let size = [0, 1].map(|i| (sides[i] / stride[i]).ceil() as usize);
    Grid::new(size, [0, 1].map(|i| pitch[i] * stride[i]))
}
