//! Models: files that hold points.

use std::path::Path;

use super::{obj, ply, stl, xyz};
use crate::point_cloud::PointCloud;
use crate::{Error, Result};

type Reader = fn(&Path) -> Result<Model>;

const READERS: [(&str, Reader); 9] = [
    ("ply", ply::read),
    ("obj", obj::read),
    ("stl", stl::read),
    ("xyz", xyz::read),
    ("csv", xyz::read),
    ("tsv", xyz::read),
    ("txt", xyz::read),
    ("pts", xyz::read),
    ("asc", xyz::read),
];

/// The points of a model file, in the file's own units and order.
#[derive(Debug, Clone)]
pub struct Model {
    pub(super) cloud: PointCloud,
    /// The indices in the file of the points that were dropped, in order.
    pub(super) gaps: Vec<u32>,
    pub(super) format: String,
    pub(super) warnings: Vec<String>,
}

impl Model {
    /// The most points in one file.
    pub const MAX_POINTS: usize = 100_000_000;

    /// The points. There is at least one.
    pub fn cloud(&self) -> &PointCloud {
        &self.cloud
    }

    /// The points, without a copy.
    pub fn into_cloud(self) -> PointCloud {
        self.cloud
    }

    /// How many points were left out because a value of theirs is missing, NaN or infinite.
    pub fn dropped(&self) -> usize {
        self.gaps.len()
    }

    /// The format in words, such as "PLY, binary little-endian".
    pub fn format(&self) -> &str {
        &self.format
    }

    /// What was odd about the file, and how it was taken. Dropped points are not among these.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Reads the points of a PLY file or of a table, or the vertices of an OBJ or STL file.
///
/// The extension, in any letter case, picks the format: `.ply`, `.obj`, `.stl`, and for tables
/// `.xyz`, `.csv`, `.tsv`, `.txt`, `.pts` and `.asc`.
///
/// ```
/// let model = holo_gen::io::read_model("data/knot.ply")?;
/// assert!(model.cloud().colors().is_some());
/// # Ok::<(), holo_gen::Error>(())
/// ```
pub fn read_model(path: impl AsRef<Path>) -> Result<Model> {
    let path = path.as_ref();
    let read = reader(path).ok_or_else(|| {
        let known = READERS.map(|(extension, _)| format!(".{extension}")).join(", ");
        Error::format(path, None, format!("a model's name must end in one of {known}"))
    })?;
    read(path)
}

/// Whether the extension is that of a model.
pub(crate) fn is_model(path: impl AsRef<Path>) -> bool {
    reader(path.as_ref()).is_some()
}

fn reader(path: &Path) -> Option<Reader> {
    let extension = path.extension()?;
    READERS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|&(_, read)| read)
}
