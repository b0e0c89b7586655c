//! The engine's start with a 1080p panel declared, beside a bare OpenCL context's. Each is timed in
//! a process of its own. To time a cold start, empty the driver's cache first.
//!
//! `cargo bench --bench start -- [DEVICE]`

mod harness;

use std::process::{Command, Stdio};
use std::time::Instant;

use holo_gen::engine::{Config, Engine};
use holo_gen::{Device, ocl};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let device = harness::Bench::from_args().device;
    if let Ok(what) = std::env::var("HOLO_GEN_START") {
        println!("{}", start(device, what == "engine")?);
        return Ok(());
    }
    // Some loaders cut their list of drivers short in the environment as they read it.
    let environment: Vec<_> = std::env::vars_os().collect();
    if Engine::resolve(device)?.is_none() {
        println!("the native CPU path has no engine to start");
        return Ok(());
    }
    let time = |what| -> Result<f64> {
        let mut command = Command::new(std::env::current_exe()?);
        command.envs(environment.clone()).stderr(Stdio::inherit());
        let output = command.arg(device.to_string()).env("HOLO_GEN_START", what).output()?;
        Ok(String::from_utf8(output.stdout)?.trim().parse()?)
    };
    println!("engine, first start: {:.3} s", time("engine")?);
    for what in ["engine", "bare context"] {
        let times = (0..5).map(|_| time(what)).collect::<Result<_>>()?;
        println!("{what}: {:.3} s", harness::middle(times));
    }
    Ok(())
}

fn start(device: Device, engine: bool) -> Result<f64> {
    let begun = Instant::now();
    if engine {
        Engine::configure(Config::new().device(device).panel([1920, 1080]))?;
        Engine::get()?;
        return Ok(begun.elapsed().as_secs_f64());
    }
    let device = Engine::resolve(device)?.ok_or("no OpenCL device")?;
    let is_its =
        |platform: &ocl::Platform| platform.name().is_ok_and(|name| name == device.platform());
    let platform = ocl::Platform::list().into_iter().find(is_its).ok_or("no platform")?;
    let native = device.native();
    let context = ocl::Context::builder().platform(platform).devices(native).build()?;
    let _queue = ocl::Queue::new(&context, native, None)?;
    Ok(begun.elapsed().as_secs_f64())
}
