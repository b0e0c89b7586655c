//! The modulator that shows a hologram.
//!
//! ```
//! use holo_gen::{Complex32, Field, Grid, Optics, encode, panel::Panel};
//!
//! let optics = Optics::new(Grid::new([4, 3], [12.5e-6; 2])?, &[1013e-9])?;
//! let mut field = Field::zeros(&optics)?;
//! field.view_mut().fill(Complex32::I);
//! let panel = Panel::new().two_pi_levels(&[208]).inverted(true);
//! let fringes = encode::fringes(&field, &encode::Options::new().panel(panel))?;
//! assert!(fringes.levels().iter().all(|&level| level == 156)); // three quarters of 208
//! # Ok::<(), holo_gen::Error>(())
//! ```

mod beam;
mod bit_planes;
mod corrections;
mod crosstalk;
mod description;
mod iris;
mod levels;
mod packing;
mod response;
mod screen;
mod steering;
mod zernike;

pub use beam::Beam;
#[cfg(feature = "files")]
pub(crate) use beam::Profile;
pub use bit_planes::BitPlanes;
pub use crosstalk::Crosstalk;
pub use description::Panel;
#[cfg(feature = "files")]
pub(crate) use description::fewer_bits;
pub(crate) use description::{check_count, check_tilt, of_channel};
pub use iris::Iris;
pub use levels::Levels;
pub use packing::{pack_rgb, unpack_rgb};
pub(crate) use response::{Response, Swing};
pub(crate) use screen::{Envelope, Passband, Relay, Screen, Shape, low_pass, transmission};
pub(crate) use steering::Steering;
pub use zernike::Zernike;
