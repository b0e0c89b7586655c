//! The modulator that shows a hologram.

mod beam;
mod iris;
mod levels;

pub use beam::Beam;
pub use iris::Iris;
pub(crate) use iris::Relay;
pub use levels::Levels;
