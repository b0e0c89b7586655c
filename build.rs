//! `ocl` asks the linker for `-lOpenCL`. With the feature `runtime-opencl` this crate defines the
//! entry points itself, so an empty archive of that name is all that the linker needs.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(forward_opencl)");
    let variable = |name| env::var(name).unwrap_or_default();
    // On macOS OpenCL is a system framework, and always there.
    if variable("CARGO_FEATURE_RUNTIME_OPENCL").is_empty()
        || variable("CARGO_CFG_TARGET_OS") == "macos"
    {
        return Ok(());
    }
    let msvc = variable("CARGO_CFG_TARGET_ENV") == "msvc";
    let folder = variable("OUT_DIR");
    let archive = Path::new(&folder).join(if msvc { "OpenCL.lib" } else { "libOpenCL.a" });
    fs::write(archive, "!<arch>\n")?;
    println!("cargo::rustc-link-search=native={folder}");
    println!("cargo::rustc-cfg=forward_opencl");
    Ok(())
}
