//! What several types of scene share.

mod caught;
mod emitters;
mod fallback;
mod lamp;
mod sampling;
mod stamp;

pub(crate) use caught::PowerRatio;
pub(crate) use emitters::Emitters;
pub(crate) use fallback::or_on_host;
pub use lamp::Lamp;
pub(crate) use lamp::light_of;
pub(crate) use sampling::{sampled_grid, stride};
pub(crate) use stamp::Stamp;

use crate::Optics;

/// W·px²/λ for the shortest wavelength: the nearest distance at which a point on the axis uses the
/// panel's whole width.
pub fn default_distance(optics: &Optics) -> f64 {
    let grid = optics.grid();
    grid.width() as f64 * grid.pitch()[0].powi(2) / optics.shortest_wavelength()
}
