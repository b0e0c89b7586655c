//! Putting a mesh in its place.

use super::{Mesh, lattice, sampler};
use crate::point_cloud::{self, Body, Fit, Placed, Placement};
use crate::{Grid, Optics, Result};

impl Mesh {
    /// Moves the surfaces to their places in metres. They are [fitted](fit) by area.
    pub fn place(&mut self, placement: &Placement, optics: &Optics) -> Result<Placed> {
        self.place_in(placement, None, optics)
    }

    /// The same, where a fit fills the panel with `body`, if there is one.
    pub(crate) fn place_in(
        &mut self,
        placement: &Placement,
        body: Option<Body>,
        optics: &Optics,
    ) -> Result<Placed> {
        let placed = placement.apply(&mut self.outline()?, body, optics)?;
        self.follow(&placed, optics)?;
        check_span(self, optics, false)?;
        Ok(placed)
    }

    /// Puts it as another has been put.
    pub(crate) fn follow(&mut self, placed: &Placed, optics: &Optics) -> Result<()> {
        let [px, py] = optics.grid().pitch();
        match &placed.lens {
            Some(lens) => self.projected(lens, px.min(py)).map(|mesh| *self = mesh),
            None => self.transform(placed.transform()),
        }
    }
}

/// Refuses a placed mesh that has too many pixels to sample, as a run would, but before a plan and a
/// field have taken their memory.
pub(crate) fn check_span(mesh: &Mesh, optics: &Optics, is_smooth: bool) -> Result<()> {
    crate::values::host::fork::check()?;
    lattice::Lattice::new(sampler::bounds(mesh, mesh.vertices().positions())?, optics, is_smooth)
        .map(drop)
}

/// As [`point_cloud::fit`], but by area: what counts is where the surfaces are, not how finely they
/// are divided. No vertex is removed.
pub fn fit(mesh: &mut Mesh, grid: Grid, rotation: [f64; 3]) -> Result<Fit> {
    let fit = point_cloud::fit(&mut mesh.outline()?, grid, rotation)?;
    mesh.transform(&fit.transform(rotation))?;
    Ok(fit)
}
