//! The constants that fit the built-in kernels to a device's limits.

use super::DeviceInfo;

/// Compiled into the kernels, and used again to launch them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tuning {
    /// Work-items in a group.
    pub group: usize,
    wave_round: usize,
    wave_terms: usize,
}

impl Tuning {
    pub(crate) fn of(device: &DeviceInfo) -> Self {
        let largest = device.max_work_group_size().min(device.max_work_item_sizes()[0]);
        let group = 1 << largest.clamp(16, 256).ilog2();
        let sized = |(round, wave_terms)| Self { group, wave_round: group.min(round), wave_terms };
        let fits = |tuning: &Self| tuning.wave_local_bytes() as u64 <= device.local_memory();
        [(128, 16), (128, 8), (64, 4)].map(sized).into_iter().find(fits).unwrap_or(sized((16, 4)))
    }

    /// The `[width, height]` of the tile that a group sums waves on.
    pub(crate) fn wave_tile(self) -> [usize; 2] {
        [128, self.group / 4]
    }

    pub(super) fn options(self) -> String {
        let Self { group, wave_round, wave_terms } = self;
        format!("-DGROUP={group} -DWAVE_ROUND={wave_round} -DWAVE_TERMS={wave_terms}")
    }

    /// What `sum_separable_waves` declares, and a little for the driver.
    fn wave_local_bytes(self) -> usize {
        let [width, height] = self.wave_tile();
        108 * self.wave_round + 8 * (width + height) * self.wave_terms + 256
    }
}
