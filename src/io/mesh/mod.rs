//! Meshes: model files with their faces.

pub(super) mod faces;
pub(super) mod mtl;
mod polygon;

use std::path::{Path, PathBuf};

use self::faces::Faces;
use super::{obj, ply, stl};
use crate::mesh::Mesh;
use crate::{Error, Result};

/// The surfaces of a model file, in the file's own units.
#[derive(Debug, Clone)]
pub struct MeshFile {
    mesh: Mesh,
    format: String,
    files: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl MeshFile {
    /// The surfaces. There is at least one triangle.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The surfaces, without a copy.
    pub fn into_mesh(self) -> Mesh {
        self.mesh
    }

    /// The format in words, such as "PLY, binary little-endian".
    pub fn format(&self) -> &str {
        &self.format
    }

    /// The further files that were read: materials and textures.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What was odd about the file, and how it was taken.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Reads the faces of an OBJ, PLY or STL file, with their colours, normals and textures. Polygons
/// become triangles. The extension, in any letter case, picks the format.
///
/// A missing material or texture is a warning, and leaves its faces plain.
///
/// ```
/// let file = holo_gen::io::read_mesh("data/shapes.obj")?;
/// assert!(file.mesh().material(0).is_some() && file.warnings().is_empty());
/// # Ok::<(), holo_gen::Error>(())
/// ```
pub fn read_mesh(path: impl AsRef<Path>) -> Result<MeshFile> {
    let (path, mut faces) = (path.as_ref(), Faces::default());
    let model = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("obj") => obj::read_with(path, Some(&mut faces))?,
        Some("ply") => ply::read_with(path, Some(&mut faces))?,
        Some("stl") => {
            faces.is_in_threes = true;
            stl::read(path)?
        }
        _ => return Err(Error::format(path, None, "a mesh's name must end in .obj, .ply or .stl")),
    };
    faces.finish(model).map_err(|error| error.in_file(path))
}
