//! Files to values, and back.

mod atomic;
mod beam;
mod calibration;
mod depth;
mod exr;
mod field;
mod fringes;
#[cfg_attr(not(feature = "hdf5"), path = "h5_absent.rs")]
mod h5;
mod light_field;
mod model;
mod npy;
mod npz;
mod obj;
mod ohc;
mod pfm;
mod picture;
mod ply;
mod raster;
mod record;
pub(crate) mod santec;
mod spots;
mod stl;
mod table;
mod text;
mod tiff;
mod vertices;
mod view;
pub(crate) mod xml;
mod xyz;

pub(crate) use atomic::{Batch, probe};
pub use beam::read_beam;
pub(crate) use calibration::checksum;
pub use calibration::{Flatness, read_flatness, read_lut};
pub(crate) use depth::number_format;
pub use depth::read_depth;
pub(crate) use field::FieldFormat;
pub use field::{StoredField, read_field, write_field};
pub(crate) use fringes::{ImageFormat, is_image, read_fringes};
pub use light_field::{ViewFolder, read_light_field};
pub(crate) use model::is_model;
pub use model::{Model, read_model};
pub use picture::read_picture;
pub(crate) use record::Record;
pub use spots::{SpotList, read_spots};
pub(crate) use view::{PictureFormat, write_intensity};
