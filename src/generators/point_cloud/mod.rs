//! Holograms of point clouds.
//!
//! ```
//! use holo_gen::point_cloud::{self, Options, PointCloud};
//! use holo_gen::{Grid, Optics};
//!
//! let optics = Optics::new(Grid::new([256, 192], [8e-6; 2])?, &[520e-9])?;
//! let cloud = PointCloud::new(vec![[0.0, 0.0, 0.1]])?;
//! let field = point_cloud::hologram(&cloud, &optics, &Options::new())?;
//!
//! // On its axis, a point's wave has the amplitude px·py/λ|Z|.
//! let expected = 8e-6 * 8e-6 / (520e-9 * 0.1);
//! assert!((field.view()[[0, 96, 128]].norm() / expected - 1.0).abs() < 1e-3);
//! # Ok::<(), holo_gen::Error>(())
//! ```

mod band;
mod blend;
mod blending;
mod budget;
mod camera;
mod caught;
mod cloud;
mod direct;
mod emitters;
mod filtered;
mod fit;
mod options;
mod outliers;
mod placement;
mod plan;
mod planes;
mod reach;
mod report;
mod scene;
mod search;
mod source;
mod splats;
mod stream;
mod summation;
mod surfaces;
mod transform;
mod views;
mod waves;
pub(crate) mod windows;

pub use camera::Camera;
pub(crate) use camera::Perspective;
pub use cloud::PointCloud;
pub(crate) use fit::Body;
pub use fit::{Fit, fit};
pub use options::{Method, Model, Options};
pub use placement::{Placed, Placement};
pub use plan::Plan;
pub(crate) use plan::sources;
pub use report::Report;
pub(crate) use scene::Scene;
pub use splats::Splats;
pub use stream::Stream;
pub use transform::Transform;
pub(crate) use views::Views;
pub(crate) use waves::Waves;

pub use crate::generators::scene::default_distance;
use crate::{Field, Optics, Result, generators};

/// The hologram of one cloud, whose positions are in metres. For many, or to keep the field on the
/// device, use a [`Plan`].
pub fn hologram(cloud: &PointCloud, optics: &Optics, options: &Options) -> Result<Field> {
    generators::once(Plan::new(optics, options)?, cloud)
}
