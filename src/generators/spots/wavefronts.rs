//! The parts of the spots' waves that are not plane: defocus, vortices and Zernike terms.

use std::f64::consts::TAU;

use num_complex::Complex64;
use rayon::prelude::*;

use super::Spots;
use crate::backend::tones::{Screens, taper};
use crate::backend::{Backend, Buffer, host_zeros};
use crate::panel::Zernike;
use crate::{Bench, Grid, Result};

/// From one of a stack's planes to the next, a pixel's phase changes by at most so many turns.
const PLANE_STEP: f64 = 1.0 / 3.0;

/// The screens that some spots' waves are mixtures of: the lens's sag less half the `deepest`, then the
/// azimuth if they have charges, and then their Zernike terms.
#[derive(Debug)]
pub(super) struct Wavefronts {
    has_charges: bool,
    terms: Vec<Zernike>,
    pub screens: Screens,
}

impl Wavefronts {
    pub(super) fn new(
        backend: &Backend,
        (grid, bench): (Grid, &Bench),
        deepest: f64,
        spots: &Spots,
    ) -> Result<Self> {
        let mut values = host_zeros(spots.forms() * grid.pixels())?;
        let mut screens = values.chunks_mut(grid.pixels());
        let sags = screens.next().into_iter().flatten().zip(bench.sags(grid));
        sags.for_each(|(value, sag)| *value = (sag - deepest / 2.0) as f32);

        let shorter =
            (grid.width() as f64 * grid.pitch()[0]).min(grid.height() as f64 * grid.pitch()[1]);
        let of_panel = bench.encoder.as_ref().and_then(|it| it.panel.zernike_radius);
        let (radius, [x, y]) =
            (bench.pupil_radius().or(of_panel).unwrap_or(shorter / 2.0), bench.objective.center);
        let mut draw = |radians: &(dyn Fn(Complex64) -> f64 + Sync)| {
            let screen = screens.next().expect("there is one for each form");
            screen.par_chunks_mut(grid.width()).enumerate().for_each(|(row, line)| {
                for (col, value) in line.iter_mut().enumerate() {
                    *value = (radians(Complex64::new(grid.x(col) - x, grid.y(row) - y) / radius)
                        / TAU) as f32;
                }
            });
        };
        let (has_charges, terms) =
            (!spots.charges.is_empty(), Vec::from_iter(spots.zernike.iter().map(|it| it.0)));
        if has_charges {
            draw(&|place| place.arg());
        }
        terms.iter().for_each(|term| draw(&term.polynomial()));
        Ok(Self { has_charges, terms, screens: Screens::new(backend, grid.size(), values)? })
    }

    pub(super) fn suits(&self, spots: &Spots) -> bool {
        self.has_charges != spots.charges.is_empty()
            && self.terms.iter().eq(spots.zernike.iter().map(|it| &it.0))
    }
}

impl Spots {
    /// The screens that their waves are made of.
    pub(super) fn forms(&self) -> usize {
        1 + usize::from(!self.charges.is_empty()) + self.zernike.len()
    }

    /// One spot's share of each, if it lies so many wavelengths past the focal plane.
    pub(super) fn mix(&self, index: usize, depth: f64) -> impl Iterator<Item = f32> + Clone {
        let charge = self.charges.get(index).map(|&it| f64::from(it));
        [depth]
            .into_iter()
            .chain(charge)
            .chain(self.zernike.iter().map(move |it| it.1[index]))
            .map(|it| it as f32)
    }
}

/// In wavelengths, the distance between the planes of a stack. A spot between them is spread over the
/// nearest, as it is over the cells of each: A. Offringa et al., "WSClean", MNRAS 444, 606 (2014).
pub(super) fn plane_spacing(deepest: f64) -> f64 {
    2.0 * PLANE_STEP / deepest
}

/// For each pixel, what undoes the taper that this gives.
pub(super) fn stack_weights(
    backend: &Backend,
    (grid, bench): (Grid, &Bench),
    deepest: f64,
) -> Result<Buffer<f32>> {
    let weight = |sag| taper((sag - deepest / 2.0) * plane_spacing(deepest)).recip() as f32;
    Buffer::from_vec(backend, bench.sags(grid).map(weight).collect())
}
