//! How the values of a field become levels.

use super::offsets::Offsets;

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
