//! Naming a device, and choosing one from those that there are.

use std::fmt;
use std::str::FromStr;

use super::{DeviceInfo, DeviceKind};
use crate::{Error, Result};

/// Where to compute. As text it is `auto`, `cpu`, `opencl` or `opencl:N`, in any letter case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// The device that the engine was configured with, else the best GPU, else the native CPU
    /// path. It never picks an OpenCL driver for CPUs, which is far slower than the native path.
    #[default]
    Auto,
    /// The native CPU path, which never touches OpenCL.
    Cpu,
    /// The best OpenCL device of any type.
    OpenCl,
    /// The OpenCL device at this index in [`devices`](super::devices).
    OpenClAt(usize),
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.pad("auto"),
            Self::Cpu => f.pad("cpu"),
            Self::OpenCl => f.pad("opencl"),
            Self::OpenClAt(index) => f.pad(&format!("opencl:{index}")),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let device = match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Some(Self::Auto),
            "cpu" => Some(Self::Cpu),
            "opencl" => Some(Self::OpenCl),
            other => other
                .strip_prefix("opencl:")
                .and_then(|index| index.trim().parse().ok())
                .map(Self::OpenClAt),
        };
        device.ok_or_else(|| {
            Error::invalid("device", format!("`{text}` is none of auto, cpu, opencl and opencl:N"))
        })
    }
}

/// GPUs first, discrete before integrated, then by compute units × clock, then the first listed.
fn best<'a>(devices: impl Iterator<Item = &'a DeviceInfo>) -> Option<&'a DeviceInfo> {
    devices.filter(|device| device.obstacle().is_none()).max_by_key(|device| {
        let speed = device.compute_units() as u64 * u64::from(device.clock_mhz());
        let gpu = device.kind() == DeviceKind::Gpu;
        (gpu, device.is_discrete(), speed, std::cmp::Reverse(device.index()))
    })
}

pub(super) fn best_gpu(devices: &[DeviceInfo]) -> Option<&DeviceInfo> {
    best(devices.iter().filter(|device| device.kind() == DeviceKind::Gpu))
}

/// The device at the index that `wanted` names, or else the best of any type.
pub(super) fn named(wanted: Device, devices: &[DeviceInfo]) -> Result<&DeviceInfo> {
    if devices.is_empty() {
        return Err(Error::device(
            "no OpenCL device was found: install the GPU's OpenCL driver, or use the device `cpu`",
        ));
    }
    let found = match wanted {
        Device::OpenClAt(index) => devices.get(index),
        _ => best(devices.iter()).or(devices.first()),
    };
    let device = found.ok_or_else(|| {
        let all: Vec<_> = devices.iter().map(DeviceInfo::to_string).collect();
        Error::device(format!("there is no device {wanted}; there is {}", all.join(", ")))
    })?;
    match device.obstacle() {
        Some(obstacle) => Err(Error::device(format!("{device} cannot be used: {obstacle}"))),
        None => Ok(device),
    }
}
