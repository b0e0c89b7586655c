//! A depth map's values, and what can be told from them alone.

use ndarray::{Array2, ArrayView2};

use crate::optics::Stamp;
use crate::{Error, Grid, Result};

/// Renderers give the empty sky a huge depth. A largest value this many times the others is such.
const SKY: f64 = 1e3;

/// One depth a pixel, in any unit, indexed `[row, col]`. A value that is not finite is no reading.
#[derive(Debug, Clone, PartialEq)]
pub struct DepthMap {
    values: Array2<f64>,
    stamp: Stamp,
}

impl DepthMap {
    /// A map of these values.
    pub fn new(values: Array2<f64>) -> Result<Self> {
        let map = Self { values, stamp: Stamp::default() };
        Grid::check_size(map.size()).map_err(|reason| Error::invalid("depth", reason))?;
        Ok(map)
    }

    /// The same map, in which `marker` means that there is no reading. A camera's is often 0.
    #[must_use]
    pub fn with_no_reading(mut self, marker: f64) -> Self {
        // A file of single precision holds the marker rounded.
        let markers = [marker, f64::from(marker as f32)];
        self.values.mapv_inplace(|value| if markers.contains(&value) { f64::NAN } else { value });
        Self { stamp: Stamp::default(), ..self }
    }

    /// `[width, height]` in pixels.
    pub fn size(&self) -> [usize; 2] {
        [self.values.ncols(), self.values.nrows()]
    }

    /// The values.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        self.values.view()
    }

    /// A number that no map with other values has.
    pub(super) fn stamp(&self) -> u64 {
        self.stamp.get()
    }

    /// The number of pixels with no reading.
    pub fn missing(&self) -> usize {
        self.values.len() - self.readings().count()
    }

    /// The smallest and the largest reading, if there are any. The largest is passed over if it is
    /// more than a thousand times all the others, which differ: that is a renderer's empty sky.
    pub fn range(&self) -> Option<[f64; 2]> {
        let all @ [_, top] = extremes(self.readings())?;
        match extremes(self.readings().filter(|&value| value < top)) {
            Some([low, high]) if low < high && top > SKY * high.max(-low) => Some([low, high]),
            _ => Some(all),
        }
    }

    /// The range from the 1st to the 99th percentile, which a camera's stray readings do not
    /// stretch. Where those two are equal, it is [`range`](Self::range).
    pub fn robust_range(&self) -> Option<[f64; 2]> {
        let whole @ [_, top] = self.range()?;
        let mut values: Vec<_> = self.readings().filter(|&value| value <= top).collect();
        let ranks = [values.len() / 100, values.len() - 1 - values.len() / 100];
        let [low, high] = ranks.map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1);
        Some(if low < high { [low, high] } else { whole })
    }

    /// Whether there are zeros that stand apart from the other values, as a camera's holes do: the
    /// gap above them is wider than the next sixteen values are spread.
    #[cfg(feature = "files")]
    pub(crate) fn has_holes_at_zero(&self) -> bool {
        const LOWEST: usize = 17;
        let mut lowest = Vec::with_capacity(LOWEST + 1);
        for value in self.readings() {
            if lowest.len() < LOWEST || value < lowest[LOWEST - 1] {
                let place = lowest.partition_point(|&other| other < value);
                if lowest.get(place) != Some(&value) {
                    lowest.insert(place, value);
                    lowest.truncate(LOWEST);
                }
            }
        }
        lowest.len() == LOWEST && lowest[0] == 0.0 && 2.0 * lowest[1] > lowest[LOWEST - 1]
    }

    fn readings(&self) -> impl Iterator<Item = f64> {
        self.values.iter().copied().filter(|value| value.is_finite())
    }
}

fn extremes(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    values.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}
