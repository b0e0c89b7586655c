//! The optical bench: one value that describes it, and one model of its light.

mod camera;
mod description;
mod microscope;
mod model;
mod modulator;
mod objective;
mod readout;
#[cfg(test)]
pub(crate) mod tests;

pub use camera::Camera;
pub use description::Bench;
pub(crate) use model::{HALF_BINS, View, half_bin_tilt};
pub(crate) use modulator::Modulator;
pub(crate) use objective::Objective;
pub(crate) use readout::Readout;
