//! From triangles to the points on them that can be seen.

use rayon::prelude::*;

use super::lattice::Lattice;
use super::{Faces, Mesh, Options, Shading, paint};
use crate::backend::raster::triangles::{self, Paints, Samples, Setting, Triangles};
use crate::backend::{Backend, Buffer};
use crate::generators::scene::light_of;
use crate::point_cloud::{Transform, Views};
use crate::{Error, Optics, Phase, Result};

/// The vertices or corners that a thread takes at a time. Waking another takes longer than fewer do.
const SHARE: usize = 1 << 15;

/// Keeps its memory from one mesh to the next.
#[derive(Debug)]
pub(super) struct Sampler {
    pub samples: Samples,
    sampler: Box<dyn triangles::Sampler>,
    paints: Paints,
    /// The stamp of the mesh that they are of.
    painted: Option<u64>,
    /// The vertices in metres, and in the lattice.
    positions: Vec<[f64; 3]>,
    points: Vec<[f32; 4]>,
    slopes: Vec<[f32; 2]>,
}

impl Sampler {
    pub(super) fn new(backend: &Backend) -> Result<Self> {
        let (values, masks) = (Buffer::zeros(backend, 1)?, Buffer::zeros(backend, 1)?);
        Ok(Self {
            samples: Samples { count: 0, values, masks },
            sampler: triangles::sampler(backend)?,
            paints: paint::none(backend)?,
            painted: None,
            positions: Vec::new(),
            points: Vec::new(),
            slopes: Vec::new(),
        })
    }

    /// Replaces the samples by those that a [block](Views::block) of the views sees. Returns the lattice that
    /// they are in, and all the views.
    pub(super) fn sample(
        &mut self,
        mesh: &Mesh,
        transform: &Transform,
        optics: &Optics,
        options: &Options,
        block: usize,
    ) -> Result<(Lattice, Views)> {
        let Self { samples, sampler, paints, painted, positions, points, slopes } = self;
        let vertices = mesh.vertices().positions().par_iter().with_min_len(SHARE);
        vertices.map(|&position| transform.apply(position)).collect_into_vec(positions);
        let bounds = bounds(mesh, positions)?;
        let lattice = Lattice::new(bounds, optics, options.phase == Phase::Zero)?;
        let placed = positions.par_iter().with_min_len(SHARE).map(|&it| lattice.point(it));
        placed.map(|[x, y, z]| [x, y, z, 0.0].map(|at| at as f32)).collect_into_vec(points);
        if painted.take() != Some(mesh.stamp()) {
            paint::load(paints, mesh, options)?;
        }
        *painted = Some(mesh.stamp());

        let most = if options.has_side_views() { Views::most(optics, &options.points) } else { 1 };
        let views = Views::of_box(bounds, optics, most);
        let (own, _) = views.block(block);
        slopes.clear();
        slopes
            .extend(own.slopes().filter(|_| options.has_side_views()).map(|it| lattice.slopes(it)));
        let setting = Setting {
            size: lattice.size,
            sampled: lattice.sampled.clone(),
            views: slopes,
            columns: own.counts[0],
            area: lattice.area as f32,
            middle: (lattice.sampled[2].end - 1) as f32 / 2.0,
            stretch: lattice.stretch(),
            turn: transform.of_normals().matrix_times(1.0),
            light: light_of(Some(options.lamp).filter(|_| options.shading != Shading::None)),
            is_squared: options.shades_amplitude,
        };
        let culls = [Faces::Front, Faces::Back].map(|only| options.faces == only);
        let triangles = Triangles { points, corners: mesh.triangles(), culls, paints };
        sampler.sample(triangles, &setting, samples)?;
        Ok((lattice, views))
    }
}

/// The box of the vertices that triangles use.
pub(super) fn bounds(mesh: &Mesh, positions: &[[f64; 3]]) -> Result<[[f64; 3]; 2]> {
    if !positions.as_flattened().iter().all(|value| value.is_finite()) {
        return Err(Error::invalid("transform", "it takes a vertex to no finite position"));
    }
    let used = mesh.used_vertices().par_iter().with_min_len(SHARE);
    let join = |[a, b]: [[f64; 3]; 2], [c, d]: [[f64; 3]; 2]| {
        [[0, 1, 2].map(|i| a[i].min(c[i])), [0, 1, 2].map(|i| b[i].max(d[i]))]
    };
    Ok(used.map(|&vertex| [positions[vertex as usize]; 2]).reduce_with(join).unwrap_or_default())
}
