//! Holograms too large for memory, a window at a time.
//!
//! ```
//! use holo_gen::plate::{Plan, Plate};
//! use holo_gen::point_cloud::{Options, PointCloud};
//! use holo_gen::{Device, Monitor};
//!
//! let plate = Plate::new([65536, 65536], [1e-6; 2], &[633e-9])?;
//! let cloud = PointCloud::new(vec![[10e-3, 0.0, -0.1]])?;
//! let sources = plate.points(&cloud, &Options::new())?;
//! let mut plan = Plan::new(&sources, [64, 64], Device::Cpu)?;
//! let window = plan.run([42768, 32768], &Monitor::new())?;
//!
//! // On its axis, a point's wave has the amplitude px·py/λ|Z|.
//! assert!((window.view()[[0, 0, 0]].norm() / (1e-12 / (633e-9 * 0.1)) - 1.0).abs() < 1e-3);
//! # Ok::<(), holo_gen::Error>(())
//! ```

use super::mesh::{self, Mesh};
pub use super::point_cloud::windows::{Plan, Sources};
use super::point_cloud::{self, PointCloud, Transform};
use crate::{Grid, Optics, Result};

/// A grid that may be larger than any [`Grid`], and the wavelengths that light it.
#[derive(Debug, Clone, PartialEq)]
pub struct Plate(Optics);

impl Plate {
    /// The most pixels along either side.
    pub const MAX_SIDE: usize = Grid::MAX_PLATE;

    /// One of `[width, height]` pixels that are `[px, py]` metres apart, and lie as a [`Grid`]'s do.
    pub fn new(size: [usize; 2], pitch: [f64; 2], wavelengths: &[f64]) -> Result<Self> {
        Optics::new(Grid::of_plate(size, pitch)?, wavelengths).map(Self)
    }

    /// The light of a cloud or of its splats, whose positions are in metres.
    pub fn points(&self, cloud: &PointCloud, options: &point_cloud::Options) -> Result<Sources> {
        point_cloud::sources(cloud, &Transform::new(), &self.0, options)
    }

    /// The light of a mesh, whose positions are in metres.
    pub fn mesh(&self, mesh: &Mesh, options: &mesh::Options) -> Result<Sources> {
        mesh::sources(mesh, &Transform::new(), &self.0, options).map(|(sources, _)| sources)
    }
}
