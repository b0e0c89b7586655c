//! Beam shaping: holograms that give a laser any amplitude, and if wanted any phase, in part of a lens's
//! focal plane. The light that the shape cannot use goes to the rest of that plane.
//!
//! ```
//! use holo_gen::panel::Beam;
//! use holo_gen::shape::{Options, Plan, Profile, Target};
//! use holo_gen::{Bench, Grid, Monitor, Optics};
//!
//! let optics = Optics::new(Grid::new([96, 96], [8e-6; 2])?, &[1064e-9])?;
//! let bench = Bench::new().focal_length(0.1).beam(Beam::gaussian([0.25e-3; 2])?);
//! let mut plan = Plan::new(&optics, &Options::new().bench(bench))?;
//! let mut field = plan.field()?;
//!
//! let flat_top = Target::named(Profile::FlatTop, &[3e-3], &[])?.shift([2e-3, 1e-3]);
//! let report = plan.run(&flat_top, &mut field, &Monitor::new())?;
//! assert!(report.rms_error() < 0.01 && report.efficiency() > 0.9);
//! # Ok::<(), holo_gen::Error>(())
//! ```

mod loss;
mod options;
mod plan;
mod profile;
mod samples;
mod start;
mod target;

pub use loss::Report;
pub use options::Options;
pub use plan::Plan;
pub use profile::Profile;
pub use target::Target;

use crate::{Field, Optics, Result, generators};

/// The hologram of one shape. For its [`Report`], use a [`Plan`].
pub fn hologram(target: &Target, optics: &Optics, options: &Options) -> Result<Field> {
    generators::once(Plan::new(optics, options)?, target)
}
