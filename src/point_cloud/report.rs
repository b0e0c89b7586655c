//! What became of a cloud's points.

use super::Method;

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
    /// The method that ran; never [`Method::Auto`].
    pub fn method(&self) -> Method {
        self.method
    }

    /// The recording planes of each channel; 0 for the sum.
    pub fn planes(&self) -> usize {
        self.planes
    }

    /// Whether the tolerance holds against the rolled-off definition rather than the formula. Along
    /// each axis, a wave's angular spectrum is then multiplied by ½·erfc((|f| − 0.88)/(0.024·√2)),
    /// where f is a share of the Nyquist frequency.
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
