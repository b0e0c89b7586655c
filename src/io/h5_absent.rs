//! What a build without the feature `hdf5` says about `.h5` files.

use std::io;
use std::path::Path;

use ndarray::Array3;

use super::record::Record;
use crate::{Complex32, Error, Field};

const ADVICE: &str = "this build has no HDF5; use .npz, or install the HDF5 library \
    (`apt install libhdf5-dev`, `brew install hdf5`) and build with `--features hdf5`";

pub(super) fn check_built_in(path: &Path) -> crate::Result<()> {
    Err(Error::format(path, None, ADVICE))
}

pub(super) fn write(_: &Path, _: &Field, _: &Record) -> io::Result<()> {
    Err(io::Error::other(ADVICE))
}

pub(super) fn read(_: &Path, _: u64) -> Result<(Array3<Complex32>, Record), String> {
    Err(ADVICE.into())
}
