//! The colour hologram of a mesh at 1920×1080, from triangles in host memory to the field on the
//! device.
//!
//! `cargo bench --bench mesh -- [DEVICE] [MODEL] [WORD…]`
//!
//! The model is fitted and placed as the command does. Without one, there are two linked rings. The
//! error is that of the reconstruction against a plain rendering, in blocks that hide the speckle.

mod harness;

use std::f64::consts::TAU;
use std::time::Instant;

use holo_gen::engine::{Config, Engine};
use holo_gen::mesh::{self, Mesh, Occlusion, Options, Plan};
use holo_gen::point_cloud::{PointCloud, Transform, default_distance};
use holo_gen::{Grid, Lamp, Monitor, Optics, Phase, Result, io, reconstruct};
use ndarray::{Array2, Array3, ArrayView3};

const SIZE: [usize; 2] = [1920, 1080];
const PITCH: f64 = 8e-6;
const WAVELENGTHS: [f64; 3] = [638e-9, 520e-9, 450e-9];
/// Wider than the blur of what is out of focus.
const BLOCK: usize = 60;

fn main() -> Result<()> {
    let bench = harness::Bench::from_args();
    Engine::configure(Config::new().panel(SIZE))?;
    let is_cpu = bench.start()?;
    let optics = Optics::new(Grid::new(SIZE, [PITCH; 2])?, &WAVELENGTHS)?;
    let mut mesh = match bench.files.first() {
        Some(file) => io::read_mesh(file)?.into_mesh(),
        None => rings()?,
    };
    let z = default_distance(&optics);
    mesh::fit(&mut mesh, optics.grid(), [0.0; 3])?;
    mesh.transform(&Transform::new().shift([0.0, 0.0, z]))?;
    // The rendering knows only the colours of vertices.
    let options = Options::new().device(bench.device).color(mesh.material(0).is_none());
    let cases = [
        ("diffuse, hidden by views", options.clone(), true),
        ("diffuse, hidden from the front", options.clone().occlusion(Occlusion::Front), true),
        ("smooth", options.phase(Phase::Zero), false),
    ];
    for (name, options, is_diffuse) in cases.into_iter().filter(|case| bench.wants(case.0)) {
        let mut plan = Plan::new(&optics, &options)?;
        let (mut field, mut samples) = (plan.field()?, 0);
        let mut run =
            || plan.run(&mesh, &mut field, &Monitor::new()).map(|it| samples = it.samples());
        // On a CPU one run takes seconds, and needs no warming up.
        let begun = Instant::now();
        let first = run().map(|()| begun.elapsed().as_secs_f64())?;
        let seconds = if is_cpu { first } else { harness::median(run)? };

        let looking = reconstruct::Options::new().device(bench.device);
        // The rendering has what the panel catches of each colour, so the camera must not balance them.
        field.set_caught(&[1.0; 3])?;
        let seen = blocks(reconstruct::intensity(&field.into_field()?, z, &looking)?.view());
        let want = blocks(render(&mesh, &optics, is_diffuse).view());
        let error = ((seen - &want).pow2().sum() / want.pow2().sum()).sqrt();
        let triangles = mesh.triangles().len();
        let note = format!("{triangles} triangles, {samples} samples, first run {first:.3} s");
        harness::report(name, seconds, error.into(), 0.15, &note);
    }
    Ok(())
}

fn rings() -> Result<Mesh> {
    const STEPS: [u32; 2] = [96, 36];
    let (mut positions, mut colors, mut triangles) = (Vec::new(), Vec::new(), Vec::new());
    for (side, color) in [(-1.0, [1.0, 0.6, 0.4]), (1.0, [0.4, 0.8, 1.0])] {
        let place = Transform::new().rotate([0.7 * side, 0.0, 0.0]).shift([0.5 * side, 0.0, 0.0]);
        let first = positions.len() as u32;
        for (i, j) in (0..STEPS[0] * STEPS[1]).map(|n| (n / STEPS[1], n % STEPS[1])) {
            let [u, v] =
                [(i, STEPS[0]), (j, STEPS[1])].map(|(n, of)| TAU * f64::from(n) / f64::from(of));
            let radius = 1.0 + 0.4 * v.cos();
            positions.push(place.apply([radius * u.cos(), radius * u.sin(), 0.4 * v.sin()]));
            colors.push(color);
            let at = |di, dj| first + (i + di) % STEPS[0] * STEPS[1] + (j + dj) % STEPS[1];
            triangles.extend([[at(0, 0), at(1, 0), at(1, 1)], [at(0, 0), at(1, 1), at(0, 1)]]);
        }
    }
    Mesh::new(PointCloud::new(positions)?.with_colors(colors)?, triangles)
}

fn blocks(intensity: ArrayView3<f32>) -> Array3<f32> {
    let mut sums = Array3::zeros((3, SIZE[1] / BLOCK, SIZE[0] / BLOCK));
    for ((channel, row, col), value) in intensity.indexed_iter() {
        sums[[channel, row / BLOCK, col / BLOCK]] += value;
    }
    sums
}

/// The view from the front, flat-shaded, times the share of each pixel's light that the panel has.
fn render(mesh: &Mesh, optics: &Optics, is_diffuse: bool) -> Array3<f32> {
    let mut depths = Array2::from_elem((SIZE[1], SIZE[0]), f64::MIN);
    let mut picture = Array3::zeros(optics.shape());
    for vertices in mesh.triangles() {
        let [a, b, c] =
            vertices.map(|v| mesh.vertices().positions()[v as usize].map(|at| at / PITCH));
        let [u, v] = [b, c].map(|to| [0, 1, 2].map(|i| to[i] - a[i]));
        let normal = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i]);
        let lit = Lamp::default().intensity(normal.map(|value| value * normal[2].signum()));
        let color = mesh.vertices().colors().map_or([1.0; 3], |all| all[vertices[0] as usize]);
        let [xs, ys] = [0, 1].map(|i| {
            let limit = (SIZE[i] / 2 - 1) as f64;
            let [low, high] = [a[i].min(b[i]).min(c[i]), a[i].max(b[i]).max(c[i])];
            low.max(-limit).floor() as isize..=high.min(limit).ceil() as isize
        });
        for (x, y) in xs.flat_map(|x| ys.clone().map(move |y| (x, y))) {
            let [dx, dy] = [x as f64 - a[0], y as f64 - a[1]];
            let [s, t] = [dx * v[1] - dy * v[0], dy * u[0] - dx * u[1]].map(|it| it / normal[2]);
            let (row, col) =
                ((SIZE[1] as isize / 2 - y) as usize, (SIZE[0] as isize / 2 + x) as usize);
            let z = a[2] + s * u[2] + t * v[2];
            if s >= 0.0 && t >= 0.0 && s + t <= 1.0 && z > depths[[row, col]] {
                depths[[row, col]] = z;
                for (channel, wavelength) in WAVELENGTHS.into_iter().enumerate() {
                    let spread = z * wavelength / (2.0 * PITCH);
                    let share =
                        if is_diffuse { share(x, 0, spread) * share(y, 1, spread) } else { 1.0 };
                    picture[[channel, row, col]] = linear(color[channel]) * (lit * share) as f32;
                }
            }
        }
    }
    picture
}

/// Of the light that spreads this many pixels each way, the band-limited wave keeps 96.6 %.
fn share(at: isize, axis: usize, spread: f64) -> f64 {
    let (at, half) = (at as f64, SIZE[axis] as f64 / 2.0);
    ((at + 0.966 * spread).min(half) - (at - 0.966 * spread).max(-half)) / (2.0 * spread)
}

fn linear(srgb: f32) -> f32 {
    if srgb <= 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) }
}
