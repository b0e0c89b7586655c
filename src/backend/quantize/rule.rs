//! How the values of a field become levels.

use crate::backend::host_zeros;
use crate::{Grid, Optics, Result};

/// Over a channel's peak, the intensity that asks for a level past the panel's first turn, and how far
/// from that it may be. A phase alone could not tell the two levels that have it.
pub(crate) const LATER_TURN: f32 = 0.999;
pub(super) const LATER_TURN_SLACK: f32 = 2.5e-4;

/// What a pixel shows of the wave v, which is the field with the added phase, over its channel's
/// largest amplitude. The first three give a phase, and the others a transmission.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// arg v.
    Phase,
    /// The same from a table that has two turns. [`LATER_TURN`] asks for the second.
    TwoTurns,
    /// arg v ± acos |v|, in a chequerboard.
    DoublePhase,
    /// |v|.
    Amplitude,
    /// (1 + Re v)/2.
    Bipolar,
    /// |1 + v|²/4.
    Intensity,
    /// v's part along 1, of its positive parts along the three cube roots of 1, over the largest.
    Burckhardt,
    /// 1 where |arg v| < asin |v|.
    Lee,
    /// 1 where Re v is above this.
    Threshold(f32),
}

/// The phase that is added to a field.
#[derive(Debug, Clone)]
pub(crate) struct Offsets {
    /// For each channel, a plane wave's fixed-point phase: at pixel (0, 0), per column and per row.
    pub carriers: Vec<[u32; 3]>,
    /// A further fixed-point phase for each sample.
    pub curvature: Option<Vec<u32>>,
}

impl Offsets {
    /// Those that add nothing.
    pub(crate) fn none(optics: &Optics) -> Self {
        Self { carriers: vec![[0; 3]; optics.channels()], curvature: None }
    }

    /// One channel's phases, row by row, with a further plane wave.
    pub(crate) fn plane(&self, grid: Grid, channel: usize, more: [u32; 3]) -> Result<Vec<u32>> {
        let (mut plane, [start, across, down]) = (host_zeros(grid.pixels())?, more);
        for (row, line) in plane.chunks_mut(grid.width()).enumerate() {
            self.of_line(channel * grid.height() + row, grid.height(), line);
            let start = start.wrapping_add(down.wrapping_mul(row as u32));
            for (col, phase) in (0u32..).zip(line) {
                *phase = phase.wrapping_add(start).wrapping_add(across.wrapping_mul(col));
            }
        }
        Ok(plane)
    }

    /// Fills `phases`, which is one row long, for the `line`th row of all the channels.
    pub(crate) fn of_line(&self, line: usize, height: usize, phases: &mut [u32]) {
        self.of_run(line, height, [0, phases.len()], phases);
    }

    /// The same from column `first` on, in rows that are `width` long.
    #[inline(always)]
    pub(crate) fn of_run(
        &self,
        line: usize,
        height: usize,
        [first, width]: [usize; 2],
        phases: &mut [u32],
    ) {
        let [start, across, down] = self.carriers[line / height];
        let start = start.wrapping_add(down.wrapping_mul((line % height) as u32));
        for (col, phase) in (first as u32..).zip(phases.iter_mut()) {
            *phase = start.wrapping_add(across.wrapping_mul(col));
        }
        if let Some(curvature) = &self.curvature {
            for (phase, &more) in phases.iter_mut().zip(&curvature[line * width + first..]) {
                *phase = phase.wrapping_add(more);
            }
        }
    }
}

/// How a field becomes levels.
#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub form: Form,
    pub offsets: Offsets,
    /// For each channel, the level for each of some equal parts of a turn, or of the range 0 to 1.
    pub tables: Vec<Vec<u16>>,
    /// Whether to reverse the columns, and whether the rows.
    pub flip: [bool; 2],
    /// For a window of one channel, the intensity that counts as the largest.
    pub peak: Option<f32>,
}
