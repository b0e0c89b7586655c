//! The point-cloud sum at 1920×1080, from points in host memory to the field on the device.
//!
//! `cargo bench --bench points -- [DEVICE] [WORD…]`

#[path = "../tests/formula/mod.rs"]
mod formula;
mod harness;

use holo_gen::point_cloud::{Method, Model, Options, Plan};
use holo_gen::{Grid, Monitor, Optics, Result};
use ndarray::Axis;

const WAVELENGTH: f64 = 520e-9;

fn main() -> Result<()> {
    let bench = harness::Bench::from_args();
    let count = if bench.start()? { 10_000 } else { 100_000 };
    let grid = Grid::new([1920, 1080], [8e-6; 2])?;
    let optics = Optics::new(grid, &[WAVELENGTH])?;
    let cases = [
        ("standard", 0.5, Model::RayleighSommerfeld, 1e-3),
        ("near", 0.1, Model::RayleighSommerfeld, 1e-3),
        ("standard, Fresnel", 0.5, Model::Fresnel, 1e-3),
        ("standard, 1e-5", 0.5, Model::RayleighSommerfeld, 1e-5),
        ("near, 1e-5", 0.1, Model::RayleighSommerfeld, 1e-5),
        ("standard, Fresnel, 1e-5", 0.5, Model::Fresnel, 1e-5),
        ("touching", 0.011, Model::RayleighSommerfeld, 1e-3),
        ("touching, 1e-5", 0.011, Model::RayleighSommerfeld, 1e-5),
    ];
    for (name, z, model, tolerance) in cases.into_iter().filter(|case| bench.wants(case.0)) {
        let mut rng = fastrand::Rng::with_seed(0);
        let cloud = formula::random_cloud(&mut rng, count, [0.0, 0.0, z], [4e-3, 4e-3, 0.01]);
        let options = Options::new().device(bench.device).model(model).tolerance(tolerance);
        let mut plan = Plan::new(&optics, &options.method(Method::Sum))?;
        let mut field = plan.field()?;
        let seconds = harness::median(|| plan.run(&cloud, &mut field, &Monitor::new()).map(drop))?;

        let pixels: Vec<_> = (0..2000).map(|_| [rng.usize(..1080), rng.usize(..1920)]).collect();
        let plane = field.into_field()?.into_array().index_axis_move(Axis(0), 0);
        let error = formula::error(plane.view(), &cloud, (model, grid, WAVELENGTH), &pixels);
        let rate = format!("{:.2e} point-pixels/s", count as f64 * 1920.0 * 1080.0 / seconds);
        harness::report(&format!("{count} points, {name}"), seconds, error, tolerance, &rate);
    }
    Ok(())
}
