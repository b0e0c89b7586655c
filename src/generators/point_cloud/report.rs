//! What became of a cloud's points.

use super::{Method, source};
use crate::Optics;

/// What a run did, and which points it could make little of.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    pub(super) method: Method,
    pub(super) planes: usize,
    pub(super) is_rolled_off: bool,
    pub(super) in_plane: usize,
    pub(super) too_near: usize,
    pub(super) near_limit: f64,
    pub(super) unreached: usize,
    pub(super) hidden: usize,
}

impl Report {
    /// With these [faults](source::faults), and nothing else to tell.
    pub(super) fn new(method: Method, optics: &Optics, faults: [usize; 3]) -> Self {
        let ([in_plane, too_near, unreached], near_limit) = (faults, source::near_limit(optics));
        let (planes, hidden, is_rolled_off) = (0, 0, false);
        Self { method, planes, is_rolled_off, in_plane, too_near, near_limit, unreached, hidden }
    }

    /// How the waves were added: through recording planes, if any were, or else on every pixel.
    /// Never [`Method::Auto`].
    pub fn method(&self) -> Method {
        self.method
    }

    /// The recording planes of each channel; 0 for the sum.
    pub fn planes(&self) -> usize {
        self.planes
    }

    /// Whether some rays come near the edge of the [band](Method). If none does, the band-limited
    /// waves are those of [`Method::Sum`] within the tolerance.
    pub fn is_rolled_off(&self) -> bool {
        self.is_rolled_off
    }

    /// The points that were dropped because they lie in the hologram's plane.
    pub fn in_plane(&self) -> usize {
        self.in_plane
    }

    /// The other points nearer than [`near_limit`](Self::near_limit). They cover too few pixels to
    /// focus.
    pub fn too_near(&self) -> usize {
        self.too_near
    }

    /// 4p²/λ in metres, for the larger pitch and the shortest wavelength.
    pub fn near_limit(&self) -> f64 {
        self.near_limit
    }

    /// The other points that reach no pixel at any wavelength: they are too far to the side for
    /// their distance.
    pub fn unreached(&self) -> usize {
        self.unreached
    }

    /// With occlusion or shading, the points that lie behind a surface in every view.
    pub fn hidden(&self) -> usize {
        self.hidden
    }
}
