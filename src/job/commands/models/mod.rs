//! What `points` and `mesh` share: models that are placed alike, and shown frame by frame.

mod frames;
mod kind;
mod plates;
mod reel;
mod staging;

pub(super) use frames::Film;
pub(super) use kind::Models;
pub(super) use staging::{Placing, Staging, Viewpoint, tell_of_method};
