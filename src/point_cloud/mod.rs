//! Holograms of point clouds.

mod cloud;
mod transform;

pub use cloud::PointCloud;
pub use transform::Transform;
