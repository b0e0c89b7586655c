//! The built-in programs, which the engine builds when it starts.

use super::{Config, DeviceInfo};

/// One program's OpenCL C.
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
    /// Compiler options, beyond those that every program gets.
    pub(crate) options: String,
}

/// Each program costs a run of the compiler, so there are few.
pub(crate) fn sources(_device: &DeviceInfo, _config: &Config) -> Vec<Source> {
    let text = include_str!("../../kernels/maps.cl").into();
    vec![Source { name: "maps".into(), text, options: String::new() }]
}
