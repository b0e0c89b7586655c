//! Holograms of point clouds.

mod cloud;
mod fit;
mod strays;
mod transform;

pub use cloud::PointCloud;
pub use fit::{Fit, fit};
pub use transform::Transform;
