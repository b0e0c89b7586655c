//! Computer-generated holography, fast and with a stated error, on any GPU or none.

mod backend;
pub mod depth_map;
pub mod encode;
pub mod engine;
pub mod fft;
#[cfg(feature = "files")]
pub mod io;
#[cfg(feature = "files")]
pub mod job;
mod optics;
pub mod panel;
pub mod picture;
pub mod point_cloud;
pub mod propagate;
pub mod reconstruct;

pub use backend::DeviceField;
pub use engine::Device;
pub use ndarray;
pub use num_complex::Complex32;
pub use ocl;
pub use optics::{Error, Field, Grid, Monitor, Optics, Phase, Place, Result};
