//! How bright a whole plate is, without computing it.
//!
//! Each point sends its light evenly to the rectangle that its rays reach. With random phases the intensities
//! add up, and the speckle about their sum is exponential.

use ndarray::{Array2, Axis};

use super::sources::Sources;
use crate::encode::Brightness;
use crate::point_cloud::Model;

/// The cells along each side of the plate.
const CELLS: usize = 256;
/// The steepest ray that counts, as a sine.
const STEEPEST: f64 = 0.95;
/// A lone wave's largest amplitude over its even one: it is brighter on its axis, and rings at its edge.
const OVERSHOOT: f64 = 1.25;

impl Sources {
    /// That of a channel's light within a band: from and to so many turns per column, and per row.
    pub(crate) fn brightness(&self, channel: usize, band: [[f64; 2]; 2]) -> Brightness {
        let (size, sines) = (self.optics.grid().size(), self.sines(channel));
        let cell = size.map(|side| side as f64 / CELLS as f64);
        let slopes = [0, 1].map(|i| {
            band[i].map(|turns| match turns.clamp(-0.5, 0.5) * sines[i] {
                sine if self.options.model == Model::Fresnel => sine * sines[i],
                sine => sine.clamp(-STEEPEST, STEEPEST).asin().tan() * sines[i],
            })
        });
        let share: f64 = band.map(|[low, high]| high.min(0.5) - low.max(-0.5)).iter().product();
        // The intensities and the amplitudes, as their differences from cell to cell.
        let mut sums = [(); 2].map(|()| Array2::<f64>::zeros((CELLS + 1, CELLS + 1)));
        for (index, &position) in self.positions.iter().enumerate() {
            let place = self.place(position, channel);
            let [cols, rows] = [0, 1].map(|i| {
                let [a, b] = slopes[i].map(|slope| (place[i] + place[2] * slope) / cell[i]);
                [a.min(b).floor(), a.max(b).floor() + 1.0]
            });
            let seen = self.occlusion.as_ref().map_or(1.0, |it| {
                let views: u32 = it.masks[index].iter().map(|row| row.count_ones()).sum();
                f64::from(views) / it.views.len() as f64
            });
            let pixels = (cols[1] - cols[0]) * cell[0] * (rows[1] - rows[0]) * cell[1];
            let intensity = f64::from(self.weight(index, channel).0).powi(2) * share / pixels;
            let [cols, rows] = [cols, rows].map(|ends| ends.map(|end| (end as usize).min(CELLS)));
            for (sums, value) in sums.iter_mut().zip([seen * intensity, intensity.sqrt()]) {
                for (x, y) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                    sums[[rows[y], cols[x]]] += if x == y { value } else { -value };
                }
            }
        }
        for sums in &mut sums {
            for axis in [Axis(0), Axis(1)] {
                sums.accumulate_axis_inplace(axis, |before, sum| *sum += before);
            }
        }
        let [mean, amplitude] = sums.each_ref().map(|sums| sums.fold(0.0, |a, &b| b.max(a)));
        let light = sums[0].sum() * cell[0] * cell[1];
        Brightness { mean, most: (OVERSHOOT * amplitude).powi(2), light }
    }
}
