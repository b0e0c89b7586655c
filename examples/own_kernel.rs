//! Runs an application's own kernel on a field that stays on the device.
//!
//! The hologram of a point behind the panel passes through a thin lens whose focus is that point,
//! and so leaves as a plane wave. Only the encoded fringes are read back.
//!
//! ```sh
//! cargo run --release --example own_kernel
//! ```

use std::process::ExitCode;

use holo_gen::engine::{Engine, WorkSize};
use holo_gen::point_cloud::{self, PointCloud};
use holo_gen::{Device, Grid, Monitor, Optics, Result, encode};

/// Multiplies by exp(−iπ(x² + y²)/λf). `curvature` is pitch²/λf along each axis.
const LENS: &str = "
kernel void lens(global float2 *field, uint2 size, float2 curvature) {
    const uint col = get_global_id(0), row = get_global_id(1);
    if (col >= size.x || row >= size.y) return;

    const float2 at = (float2)(col, row) - convert_float2(size / 2);
    const float half_turns = -dot(curvature, at * at);
    const float c = cospi(half_turns), s = sinpi(half_turns);
    const size_t i = (size_t)row * size.x + col;
    const float2 u = field[i];
    field[i] = (float2)(u.x * c - u.y * s, u.x * s + u.y * c);
}";

const SIZE: [usize; 2] = [200, 150];
const PITCH: f64 = 8e-6;
const WAVELENGTH: f64 = 520e-9;
const FOCAL_LENGTH: f64 = 0.1;

fn collimate() -> Result<()> {
    let engine = Engine::get()?;
    let optics = Optics::new(Grid::new(SIZE, [PITCH; 2])?, &[WAVELENGTH])?;
    let options = point_cloud::Options::new().device(Device::OpenCl);
    let mut generator = point_cloud::Plan::new(&optics, &options)?;
    let mut encoder = encode::Plan::new(&optics, &encode::Options::new().device(Device::OpenCl))?;
    let mut field = generator.field()?;

    let mut lens = engine.kernel_from_source("lens", LENS, "")?;
    let curvature = (PITCH * PITCH / (WAVELENGTH * FOCAL_LENGTH)) as f32;
    lens.set_all((&mut field, SIZE.map(|side| side as u32), [curvature; 2]))?;
    lens.bind(WorkSize::new(SIZE).local([8, 8]).padded())?;

    let point = PointCloud::new(vec![[0.0, 0.0, -FOCAL_LENGTH]])?;
    generator.run(&point, &mut field, &Monitor::new())?;
    let before = spread(encoder.run(&field)?);
    // SAFETY: each work-item within `size` touches its own element of the field's one channel.
    let launch = unsafe { lens.enqueue() }?;
    let after = spread(encoder.run(&field)?);

    println!("the lens took {:?} on {}", launch.duration()?, engine.device());
    println!("the phase strays from flat by {before} of 256 levels without it, {after} with it");
    Ok(())
}

/// The furthest that any pixel's phase is from the first's, round the circle of 256 levels.
fn spread(fringes: &encode::Fringes) -> u8 {
    let levels = fringes.levels();
    let distance = |level: &u8| level.wrapping_sub(levels[[0, 0, 0]]).cast_signed().unsigned_abs();
    levels.iter().map(distance).max().unwrap_or(0)
}

fn main() -> ExitCode {
    let outcome = collimate();
    // Waits for anything that an error left in the queue.
    Engine::release();
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
