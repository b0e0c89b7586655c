//! Reading a field that a job takes as its input.

use std::path::Path;

use super::run::Run;
use super::settings::settings;
use crate::Result;
use crate::io::{self, StoredField};

settings! {
    /// What a field's file does not tell of itself.
    pub(super) struct Domain under "Input" {
        /// The file holds the field's centred spectrum, as Openholo's .ohc of a depth map or a mesh
        /// does
        spectrum: bool,
    }
}

pub(super) fn read_field(run: &Run, path: &Path) -> Result<StoredField> {
    let (Domain { spectrum }, stored) = (run.unrecorded()?, io::read_field(path)?);
    if spectrum { stored.inverse_transformed().map_err(|it| it.in_file(path)) } else { Ok(stored) }
}
