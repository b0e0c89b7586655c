//! A scene's hologram on any window of a grid, which may be far larger than memory.
//!
//! All that depends on the whole grid is settled first: which points there are, their phases and the views
//! that see them ([`sources`]). A window is then the same whatever other windows there are.

#[cfg(feature = "files")]
mod brightness;
mod layout;
mod plan;
mod sources;
mod subbands;

pub use plan::Plan;
pub(crate) use sources::Collector;
pub use sources::Sources;
