//! The spherical reference wave of a lamp.

use crate::backend::phase::to_phase;
use crate::backend::quantize::{Offsets, Sphere};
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
    let is_sound = lamp.iter().all(|it| it.abs() <= 100.0) && lamp[2].abs() >= 1e-6;
    require(is_sound, "reference point", || {
        "it must be within 100 m, and at least 1 µm from the hologram's plane".into()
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

/// On a window of the `whole`, adds to the `offsets` what takes a lamp's wave off a field. They have taken off a
/// plane wave with this `tilt`, which is put back.
pub(super) fn take_off_lamp(
    ([x, y, z], tilt): ([f64; 3], [f64; 2]),
    offsets: &mut Offsets,
    wavelengths: &[f64],
    (whole, window): (Grid, Window),
) {
    let ([px, py], [across, down]) = (whole.pitch(), tilt.map(f64::sin));
    let (left, top) = (whole.x(window.first[0]), whole.y(window.first[1]));
    let nearest = (x * x + y * y + z * z).sqrt().copysign(z);
    for (carrier, wavelength) in offsets.carriers.iter_mut().zip(wavelengths) {
        let plane = [across * left + down * top - nearest, across * px, -down * py];
        *carrier = [0, 1, 2].map(|i| carrier[i].wrapping_add(to_phase(plane[i] / wavelength)));
        let axes = [[left - x, px], [top - y, -py]].map(|axis| axis.map(|it| it / wavelength));
        offsets.spheres.push(Sphere { axes, depth: z / wavelength });
    }
}
