//! The devices and the engine.

use holo_gen::Device;
use holo_gen::engine::{self, Config, DeviceInfo, Engine};
use pyo3::prelude::*;

use crate::error::Result;

#[derive(IntoPyObject)]
pub(crate) struct Description {
    id: String,
    name: String,
    kind: String,
    vendor: String,
    platform: String,
    driver: String,
    memory: u64,
    is_auto: bool,
}

/// The OpenCL devices.
#[pyfunction]
pub(crate) fn devices(py: Python<'_>) -> Result<Vec<Description>> {
    py.detach(|| {
        let auto = Engine::resolve(Device::Auto)?.map(|device| device.index());
        let describe = |device: &DeviceInfo| Description {
            id: Device::OpenClAt(device.index()).to_string(),
            name: device.name().into(),
            kind: device.kind().to_string(),
            vendor: device.vendor().into(),
            platform: device.platform().into(),
            driver: device.driver_version().into(),
            memory: device.global_memory(),
            is_auto: auto == Some(device.index()),
        };
        Ok(engine::devices()?.iter().map(describe).collect())
    })
}

#[pyfunction]
pub(crate) fn configure(py: Python<'_>, device: &str, sizes: Vec<[usize; 2]>) -> Result<()> {
    let config = sizes.into_iter().fold(Config::new().device(device.parse()?), Config::panel);
    Ok(py.detach(|| Engine::configure(config))?)
}

#[pyfunction]
pub(crate) fn release(py: Python<'_>) {
    py.detach(Engine::release);
}

#[pyfunction]
pub(crate) fn is_running(py: Python<'_>) -> bool {
    py.detach(Engine::is_running)
}
