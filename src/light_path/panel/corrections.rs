//! The phase that a panel's lens, Zernike terms, wavefront and flatness map add to each pixel.

use std::f64::consts::TAU;

use num_complex::Complex64;
use rayon::prelude::*;

use super::{Panel, of_channel};
use crate::backend::host_zeros;
use crate::backend::phase::to_phase;
use crate::values::Window;
use crate::{Grid, Optics, Result};

impl Panel {
    /// Whether the phase that is added differs from a plane wave's.
    pub(crate) fn is_curved(&self) -> bool {
        self.lens.is_some()
            || !self.zernike.is_empty()
            || !self.flatness.is_empty()
            || !self.wavefront.is_empty()
    }

    /// The fixed-point phases to add to a window's samples before any flip, if there are any.
    /// `is_phase` tells a panel that modulates phase, and so has a sign, from one that does not.
    pub(crate) fn curvature(
        &self,
        optics: &Optics,
        (grid, window): (Grid, Window),
        is_phase: bool,
    ) -> Result<Option<Vec<u32>>> {
        if !self.is_curved() {
            return Ok(None);
        }
        let ([width, height], [px, py]) = (grid.size(), grid.pitch());
        let inscribed = (width as f64 * px).min(height as f64 * py) / 2.0;
        let radius = self.zernike_radius.unwrap_or(inscribed);
        let terms: Vec<_> = self.zernike.iter().map(|(it, size)| (it.polynomial(), size)).collect();
        let power = self.lens.map_or(0.0, f64::recip);
        // The flatness map is in grey levels, so it must come out of the inversion as it went in.
        let sign = if is_phase && self.inverted { -1.0 } else { 1.0 };

        let mut phases = host_zeros(optics.samples())?;
        phases.par_chunks_mut(window.size[0]).enumerate().for_each(|(line, phases)| {
            let (channel, row) = (line / window.size[1], window.first[1] + line % window.size[1]);
            let wavelength = optics.wavelengths()[channel];
            let [flatness, wavefront] =
                [&self.flatness, &self.wavefront].map(|it| of_channel(it, channel));
            for (col, phase) in (window.first[0]..).zip(phases) {
                let place = Complex64::new(grid.x(col), grid.y(row));
                let mut turns = -place.norm_sqr() * power / (2.0 * wavelength);
                for (polynomial, [radians, path]) in &terms {
                    turns += polynomial(place / radius) * (radians / TAU + path / wavelength);
                }
                turns -= wavefront.map_or(0.0, |map| f64::from(map[[row, col]]) / TAU);
                if let Some(map) = flatness {
                    let shown =
                        [flipped(row, height, self.flip[1]), flipped(col, width, self.flip[0])];
                    turns += sign * f64::from(map[shown]) / TAU;
                }
                *phase = to_phase(turns);
            }
        });
        Ok(Some(phases))
    }
}

fn flipped(index: usize, count: usize, flip: bool) -> usize {
    if flip { count - 1 - index } else { index }
}
