//! Measured beam profiles.

use std::path::Path;

use ndarray::Axis;

use super::{read_depth, read_picture};
use crate::Result;
use crate::panel::Beam;

/// Reads a camera's picture of the light on a panel, cropped to the panel.
///
/// The numbers in a grey image, an EXR, a PFM or a `.npy` array are intensities as they stand, like
/// a camera's counts. A colour picture is taken as sRGB, and its channels are added.
pub fn read_beam(path: impl AsRef<Path>) -> Result<Beam> {
    let path = path.as_ref();
    let beam = match read_depth(path) {
        Ok(numbers) => Beam::measured(numbers.view()),
        Err(error) => {
            let picture = read_picture(path).map_err(|_| error)?;
            Beam::measured(picture.view().sum_axis(Axis(0)).mapv(f64::from).view())
        }
    };
    beam.map_err(|error| error.in_file(path))
}
