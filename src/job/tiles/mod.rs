//! Holograms in tiles: for plates, for little memory, for several devices and for clusters.
//!
//! Every tile of every channel becomes a part on disk, and the parts are then joined into the outputs, a row at a
//! time. One process may do both steps, or many may share the first.

mod cut;
mod join;
mod make;
mod plan;
mod tiled;

pub(crate) use plan::Tiled;
pub(crate) use tiled::Scenes;
