//! Files to values, and back.

mod model;
mod obj;
mod ply;
mod stl;
mod table;
mod text;
mod vertices;
mod xyz;

pub(crate) use model::is_model;
pub use model::{Model, read_model};
