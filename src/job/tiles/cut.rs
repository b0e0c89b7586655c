//! Cutting a window into tiles, and choosing their size.

use rayon::prelude::*;

use crate::Grid;
use crate::values::Window;

/// The parts that a join has open at once, and those of a hologram.
const MOST_OPEN: usize = 768;
const MOST_PARTS: usize = 100_000;
/// The seconds that a part costs besides its pixels.
const OVERHEAD: f64 = 5e-3;
/// Smaller tiles lose less to a kill and share out more evenly, so they may take this much longer.
const SLOWER: f64 = 1.05;

/// A *unit* is one channel of one tile.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cut {
    pub window: Window,
    pub tile: [usize; 2],
    pub channels: usize,
}

impl Cut {
    /// The quickest for so many `workers`, or else the fewest bytes that any needs. `cost` gives the seconds of a
    /// tile's channels, or its bytes.
    pub(super) fn choose(
        window: Window,
        channels: usize,
        workers: usize,
        cost: impl Fn([usize; 2]) -> Result<f64, u64> + Sync,
    ) -> Result<Self, u64> {
        let cut = |quarters: i32| {
            let most = (Grid::MAX_SIDE as f64 * (-0.25 * f64::from(quarters)).exp2()) as usize;
            // The rows of neighbours meet at whole bytes.
            let side = |all: usize| all.div_ceil(all.div_ceil(most)).next_multiple_of(8).min(all);
            Self { window, tile: window.size.map(side), channels }
        };
        let mut cuts = Vec::from_iter((0..=36).map(cut));
        cuts.dedup_by_key(|cut| cut.tile);
        cuts.retain(|cut| {
            cut.counts()[0] * channels.min(3) <= MOST_OPEN && cut.units() <= MOST_PARTS
        });
        let seconds = |cut: &Self| {
            let each = cost(cut.tile)? / channels as f64 + OVERHEAD;
            Ok(each * cut.units().div_ceil(workers) as f64)
        };
        let costs: Vec<Result<f64, u64>> = cuts.par_iter().map(seconds).collect();
        let best = costs.iter().flatten().copied().fold(f64::INFINITY, f64::min);
        let chosen = costs.iter().rposition(|it| it.is_ok_and(|seconds| seconds <= SLOWER * best));
        let least = || costs.iter().filter_map(|it| it.err()).min().unwrap_or(u64::MAX);
        chosen.map(|place| cuts[place]).ok_or_else(least)
    }

    /// The columns and the rows of tiles.
    pub(super) fn counts(&self) -> [usize; 2] {
        [0, 1].map(|i| self.window.size[i].div_ceil(self.tile[i]))
    }

    pub(super) fn units(&self) -> usize {
        self.counts().iter().product::<usize>() * self.channels
    }

    /// Units count by channel and then by row. Each row starts one column further on, so that every so manyth
    /// unit is a fair sample of the bright middle and of the dim edges.
    pub(super) fn unit(&self, channel: usize, [col, row]: [usize; 2]) -> usize {
        let [across, down] = self.counts();
        (channel * down + row) * across + (col + across - row % across) % across
    }

    /// A unit's channel and its pixels.
    pub(super) fn place(&self, unit: usize) -> (usize, Window) {
        let [across, down] = self.counts();
        let row = unit / across % down;
        let place = [(unit + row) % across, row];
        let first = [0, 1].map(|i| self.window.first[i] + place[i] * self.tile[i]);
        let size = [0, 1].map(|i| self.tile[i].min(self.window.end()[i] - first[i]));
        (unit / across / down, Window { first, size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_units_cover_every_channel_once_and_keep_within_the_memory() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let window =
                Window { first: [rng.usize(..99), 7], size: [(); 2].map(|()| rng.usize(1..300)) };
            let (channels, memory) = (rng.usize(1..4), rng.u64(1600..50_000));
            let cost = |[width, height]: [usize; 2]| {
                let bytes = (width * height) as u64;
                if bytes <= memory { Ok(((width + 20) * (height + 20)) as f64) } else { Err(bytes) }
            };
            let cut = Cut::choose(window, channels, rng.usize(1..9), cost).unwrap();
            assert!(cost(cut.tile).is_ok());
            let mut seen = ndarray::Array3::<u8>::zeros((channels, window.size[1], window.size[0]));
            for unit in 0..cut.units() {
                let (channel, tile) = cut.place(unit);
                let ([left, top], [right, bottom]) =
                    (tile.within(window).first, tile.within(window).end());
                seen.slice_mut(ndarray::s![channel, top..bottom, left..right])
                    .mapv_inplace(|it| it + 1);
                assert!(
                    left % 8 == 0
                        && cut.unit(channel, [left / cut.tile[0], top / cut.tile[1]]) == unit
                );
            }
            assert!(seen.iter().all(|&count| count == 1));
        }
    }
}
