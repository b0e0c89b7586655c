//! Holograms of flat pictures.

mod intensity;
mod resample;
mod target;

pub use intensity::Picture;
pub use target::{Region, Target};
