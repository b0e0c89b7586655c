//! The spherical reference wave of a lamp.

use rayon::prelude::*;

use crate::backend::host_zeros;
use crate::backend::phase::to_phase;
use crate::panel::check_tilt;
use crate::values::{Window, require};
use crate::{Error, Grid, Optics, Result};

/// The sines of the direction in which the light of a `lamp` crosses the hologram at some x and y.
pub(super) fn direction([x, y, z]: [f64; 3], at: [f64; 2]) -> [f64; 2] {
    let way = [at[0] - x, at[1] - y];
    way.map(|side| -z.signum() * side / way[0].hypot(way[1]).hypot(z))
}

/// Fails unless its fringes are nowhere finer than two pixels.
pub(super) fn check_lamp(lamp: [f64; 3], optics: &Optics) -> Result<()> {
    let is_sound = lamp.iter().all(|it| it.abs() <= 1e4) && lamp[2].abs() >= 1e-6;
    require(is_sound, "reference point", || {
        "it must be within 10 km, and at least 1 µm from the hologram's plane".into()
    })?;
    // Along each axis, the steepest ray is at an edge and level with the lamp.
    let grid = optics.grid();
    let edges = [[grid.x(0), grid.x(grid.width() - 1)], [grid.y(grid.height() - 1), grid.y(0)]];
    let level = [0, 1].map(|i| lamp[i].clamp(edges[i][0], edges[i][1]));
    (0..2).try_for_each(|side| {
        let sines = [[edges[0][side], level[1]], [level[0], edges[1][side]]];
        let angles = [0, 1].map(|i| direction(lamp, sines[i])[i].asin());
        check_tilt("", optics, angles).map_err(|error| match error {
            Error::Invalid { reason, .. } => {
                let fix = "move it further away, or nearer to the axis";
                Error::invalid(
                    "reference point",
                    format!("at the edge, its ray of {reason}; {fix}"),
                )
            }
            other => other,
        })
    })
}

/// Takes off the `phases`, on a window of the `whole`, what a lamp's wave has beyond a plane wave with this `tilt`.
pub(super) fn take_off_lamp(
    ([x, y, z], tilt): ([f64; 3], [f64; 2]),
    phases: Option<Vec<u32>>,
    optics: &Optics,
    (whole, window): (Grid, Window),
) -> Result<Vec<u32>> {
    let mut phases = phases.map_or_else(|| host_zeros(optics.samples()), Ok)?;
    let ([width, height], [across, down]) = (window.size, tilt.map(f64::sin));
    let (nearest, sign) = ((x * x + y * y + z * z).sqrt(), -z.signum());
    let columns = Vec::from_iter((window.first[0]..window.end()[0]).map(|col| whole.x(col)));
    phases.par_chunks_mut(width).enumerate().for_each(|(line, phases)| {
        let turns = optics.wavelengths()[line / height].recip();
        let v = whole.y(window.first[1] + line % height);
        for (phase, u) in phases.iter_mut().zip(&columns) {
            let path = ((u - x).powi(2) + (v - y).powi(2) + z * z).sqrt() - nearest;
            *phase = phase.wrapping_add(to_phase(turns * (across * u + down * v - sign * path)));
        }
    });
    Ok(phases)
}
