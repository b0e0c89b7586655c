//! The modulator that shows a hologram.

mod levels;

pub use levels::Levels;
