//! What the integration tests share.

#![allow(dead_code)] // Each test binary uses a part.

use std::io::Write;

/// Whether there is an OpenCL device. If there is none, this says that the test is skipped or,
/// with `HOLO_GEN_REQUIRE_OPENCL=1`, fails it.
pub(crate) fn opencl() -> bool {
    if !holo_gen::engine::devices().expect("the devices can be listed").is_empty() {
        return true;
    }
    let required = std::env::var("HOLO_GEN_REQUIRE_OPENCL").is_ok_and(|value| value == "1");
    assert!(!required, "there is no OpenCL device, and HOLO_GEN_REQUIRE_OPENCL=1");
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    // The harness hides `eprintln!` from a test that passes.
    writeln!(std::io::stderr(), "skipped, for want of an OpenCL device: {test}").unwrap();
    false
}

/// The native CPU path and, if there is one, the best OpenCL device.
pub(crate) fn devices() -> Vec<holo_gen::Device> {
    use holo_gen::Device::{Cpu, OpenCl};
    if opencl() { vec![Cpu, OpenCl] } else { vec![Cpu] }
}
