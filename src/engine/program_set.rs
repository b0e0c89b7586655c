//! The built-in programs, which the engine builds when it starts.

use super::{Config, DeviceInfo, Tuning};

/// One program's OpenCL C.
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
    /// Compiler options, beyond those that every program gets.
    pub(crate) options: String,
}

/// Files of `kernels/` as one text, in which the compiler's messages still name file and line.
macro_rules! files {
    ($($name:literal),*) => {
        concat!($("#line 1 \"", $name, "\"\n", include_str!(concat!("../../kernels/", $name))),*)
    };
}

/// Each program costs a run of the compiler, so there are few.
pub(crate) fn sources(device: &DeviceInfo, _config: &Config) -> Vec<Source> {
    let text = files!("common.cl", "maps.cl", "fringes.cl", "wave_sum.cl").into();
    vec![Source { name: "core".into(), text, options: Tuning::of(device).options() }]
}
