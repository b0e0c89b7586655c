//! How a point cloud's hologram is computed.

use crate::optics::Tolerance;
use crate::{Device, Lamp, Phase};

/// The wave that a point sends to the hologram. With d = −Z, a point of amplitude a and phase φ
/// adds a·e^(iφ)·px·py times the term below to the pixels where its fringes do not alias.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// The spherical wave d/(iλr²)·exp(i·sgn(d)·kr), out to |d|·tan(asin(λ/2p)) in x and in y.
    #[default]
    RayleighSommerfeld,
    /// Its paraxial form 1/(iλd)·exp(ik(d + (dx² + dy²)/2d)), out to |d|·λ/2p in x and in y.
    Fresnel,
}

/// The way that the waves are added up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The fastest way that meets the tolerance against the [`Model`]'s formula. If no tolerance is
    /// given, also rolled-off recording planes for 20,000 points or more, where they take fewer
    /// operations than the sum; that choice is the same on every device.
    #[default]
    Auto,
    /// Every wave on every pixel that it reaches.
    Sum,
    /// Every wave on the few pixels that it covers on a plane nearby, and the planes propagated.
    /// This meets the tolerance against the formula unless some rays come near the angle at which
    /// the formula cuts a wave off. The waves then [roll off](super::Report::is_rolled_off) instead.
    RecordingPlanes,
}

/// How a point cloud's hologram is computed.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Options {
    pub(super) device: Device,
    pub(super) tolerance: Option<f64>,
    pub(super) model: Model,
    pub(super) method: Method,
    pub(super) phase: Phase,
    pub(super) seed: u64,
    pub(super) occlusion: bool,
    pub(super) lamp: Option<Lamp>,
    pub(super) spacing: Option<f64>,
    pub(super) is_lattice: bool,
}

impl Options {
    /// Spherical waves, to a tolerance of 1e-3, on the best device.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where to compute.
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The L2 error allowed against the [`Model`]'s formula in f64, from 1e-5 to 0.1. It is
    /// relative to the field's norm or, where waves cancel, to the root sum of squares of theirs.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// The wave that a point sends out.
    pub fn model(self, model: Model) -> Self {
        Self { model, ..self }
    }

    /// The way that the waves are added up.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Where the points' phases come from.
    pub fn phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    /// Which random phases.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Whether near surfaces hide the points behind them, differently in each direction of view.
    /// Each point then stands for an opaque disc, whose size and tilt come from its neighbours
    /// unless [`spacing`](Self::spacing) and the cloud's normals give them.
    pub fn occlusion(self, occlusion: bool) -> Self {
        Self { occlusion, ..self }
    }

    /// Lights the surfaces with this lamp, on the side that the viewer sees. Without
    /// [`occlusion`](Self::occlusion), the points that are hidden from straight ahead are left out.
    pub fn shade(self, lamp: Lamp) -> Self {
        Self { lamp: Some(lamp), ..self }
    }

    /// For occlusion and shading, the distance between neighbouring points of a surface, in metres
    /// and after any transform. With it and the cloud's normals, no neighbours need be found.
    pub fn spacing(self, spacing: f64) -> Self {
        Self { spacing: Some(spacing), ..self }
    }

    /// For surfaces that are sampled once a pixel. Where the formula cuts their waves off, the edges
    /// add up to ripples, so [`Method::Auto`] rolls off however few they are.
    pub(crate) fn lattice(self) -> Self {
        Self { is_lattice: true, ..self }
    }

    pub(super) fn prefers_planes(&self) -> bool {
        self.is_lattice && self.tolerance.is_none()
    }

    pub(super) fn checked_tolerance(&self) -> crate::Result<Tolerance> {
        Tolerance::or_default(self.tolerance)
    }
}
