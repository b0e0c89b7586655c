//! The modulator that shows a hologram.

mod beam;
mod levels;

pub use beam::Beam;
pub use levels::Levels;
