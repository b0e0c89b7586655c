//! How a mesh is lit, and how its hologram is computed.

use crate::point_cloud::{self, Method, Model};
use crate::values::require;
use crate::{Device, Lamp, Phase, Result, picture};

/// The normals that a [`Lamp`] lights.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shading {
    /// The vertices', blended across each triangle. Where a mesh has none they are found, and faces
    /// that meet at more than 40° keep their edge.
    #[default]
    Smooth,
    /// Each triangle's own.
    Flat,
    /// There is no lamp: every surface has its full colour.
    None,
}

/// How near surfaces hide far ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Occlusion {
    /// Differently in each direction, so that a moving eye sees round edges.
    #[default]
    Views,
    /// As from straight ahead, which is quicker. From the side, a gap shows behind each edge.
    Front,
}

/// Which triangles are shown, by the way that their corners run as seen from +z.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Faces {
    /// Both kinds.
    #[default]
    All,
    /// Those that run anticlockwise, which in most files are the outside.
    Front,
    /// Those that run clockwise.
    Back,
}

/// How a mesh is lit, and how its hologram is computed.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Options {
    pub(super) device: Device,
    pub(super) points: point_cloud::Options,
    pub(super) phase: Phase,
    pub(super) shading: Shading,
    pub(super) lamp: Lamp,
    pub(super) shades_amplitude: bool,
    pub(super) is_white: bool,
    pub(super) faces: Faces,
    occlusion: Occlusion,
}

impl Options {
    /// Diffuse surfaces, smoothly shaded by the default lamp, on the best device.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where to compute.
    pub fn device(self, device: Device) -> Self {
        Self { device, points: self.points.device(device), ..self }
    }

    /// As [`point_cloud::Options::tolerance`], for the samples.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { points: self.points.tolerance(tolerance), ..self }
    }

    /// The wave that a sample sends out.
    pub fn model(self, model: Model) -> Self {
        Self { points: self.points.model(model), ..self }
    }

    /// The way that the waves are added up.
    pub fn method(self, method: Method) -> Self {
        Self { points: self.points.method(method), ..self }
    }

    /// [`Phase::Random`], the default, makes the surfaces diffuse. [`Phase::Zero`] makes them
    /// smooth: a sample has the phase kz of a plane wave along z, so that at any tilt the light goes
    /// straight ahead, without speckle, and only what is seen from there takes part.
    pub fn phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    /// Which random phases.
    pub fn seed(self, seed: u64) -> Self {
        Self { points: self.points.seed(seed), ..self }
    }

    /// The normals that the lamp lights.
    pub fn shading(self, shading: Shading) -> Self {
        Self { shading, ..self }
    }

    /// The lamp. It casts no shadows.
    pub fn lamp(self, lamp: Lamp) -> Self {
        Self { lamp, ..self }
    }

    /// Whether the lamp's factor multiplies a surface's amplitude, rather than its intensity.
    pub fn shade_amplitude(self, shades_amplitude: bool) -> Self {
        Self { shades_amplitude, ..self }
    }

    /// Which triangles are shown. The others hide nothing.
    pub fn faces(self, faces: Faces) -> Self {
        Self { faces, ..self }
    }

    /// Whether the mesh's colours and textures are used, as they are by default. If not, it is white.
    pub fn color(self, color: bool) -> Self {
        Self { is_white: !color, ..self }
    }

    /// How near surfaces hide far ones.
    pub fn occlusion(self, occlusion: Occlusion) -> Self {
        Self { occlusion, ..self }
    }

    /// What a search needs of them, for a scene in this region.
    pub(crate) fn place(&self, region: Option<[usize; 2]>) -> picture::Options {
        self.points.place(region).phase(self.phase)
    }

    pub(super) fn check(&self) -> Result<()> {
        require(self.phase != Phase::Given, "phase", || {
            "a mesh has none; choose zero or random".into()
        })
    }

    pub(super) fn has_side_views(&self) -> bool {
        self.occlusion == Occlusion::Views && self.phase != Phase::Zero
    }
}
