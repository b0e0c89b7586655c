//! Built OpenCL programs.

use std::ffi::CString;
use std::panic::Location;
use std::ptr;
use std::sync::Arc;

use ocl::ffi;

use super::DeviceInfo;
use super::owned::Owned;
use super::signature::Signature;
use super::status::{create, query, status_name};
use crate::{Error, Result};

/// A built program, from [`Engine::build`](super::Engine::build) or
/// [`Engine::programs`](super::Engine::programs). Clones share it.
#[derive(Debug, Clone)]
pub struct Program(Arc<Built>);

#[derive(Debug)]
struct Built {
    name: String,
    options: String,
    log: String,
    kernels: Vec<Arc<Signature>>,
    native: Owned<ocl::Program>,
    context: Owned<ocl::Context>,
}

impl Program {
    /// Compiles the source and loads each of its kernels.
    #[track_caller]
    pub(super) fn build(
        context: &ocl::Context,
        device: &DeviceInfo,
        name: &str,
        source: &str,
        options: &str,
    ) -> Result<Self> {
        let options = all_options(options);
        let c_options = c_text("options", &options)?;
        // Editors may save a byte-order mark, and a source of no length is an invalid value.
        let c_source = c_text("source", &format!("{}\n", source.trim_start_matches('\u{feff}')))?;
        // SAFETY: one string, which ends in zero.
        let raw = create(format_args!("read the source of `{name}`"), |status| unsafe {
            let context = context.as_core().as_ptr();
            ffi::clCreateProgramWithSource(context, 1, &c_source.as_ptr(), ptr::null(), status)
        })?;
        // SAFETY: it has just been made, and has no other owner.
        let native = unsafe { ocl::core::Program::from_raw_create_ptr(raw) };
        let native = Owned::new(ocl::Program::from(native));

        let id = device.native().as_raw();
        // SAFETY: one device, and options that end in zero. With no callback it blocks.
        let status =
            unsafe { ffi::clBuildProgram(raw, 1, &id, c_options.as_ptr(), None, ptr::null_mut()) };
        let log = query!("read a log", clGetProgramBuildInfo(raw, id, ffi::CL_PROGRAM_BUILD_LOG))
            .map_or_else(|error| error.to_string(), |log| log.text());
        if status != ffi::CL_SUCCESS {
            let (status_name, site) = (status_name(status), Location::caller());
            return Err(Error::Build { program: name.into(), status, status_name, log, site });
        }

        // NVIDIA's driver crashes if it is asked for the names of no kernels.
        let ask = |key| query!("list kernels", clGetProgramInfo(raw, key));
        let names = match ask(ffi::CL_PROGRAM_NUM_KERNELS)?.value::<usize>() {
            0 => String::new(),
            _ => ask(ffi::CL_PROGRAM_KERNEL_NAMES)?.text(),
        };
        let mut kernels = Vec::new();
        for name in names.split(';').filter(|name| !name.is_empty()) {
            let kernel = create_kernel(&native, name)?;
            kernels.push(Arc::new(Signature::of(&kernel, name, device)?));
        }
        kernels.sort_by(|a, b| a.name.cmp(&b.name));
        let (name, context) = (name.into(), Owned::new(context.clone()));
        Ok(Self(Arc::new(Built { name, options, log, kernels, native, context })))
    }

    pub(super) fn signature(&self, kernel: &str) -> Option<&Arc<Signature>> {
        self.0.kernels.iter().find(|signature| signature.name == kernel)
    }

    pub(super) fn belongs_to(&self, context: &ocl::Context) -> bool {
        self.0.context.as_core() == context.as_core()
    }

    /// The name that it was built under.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// All the options that the compiler was given.
    pub fn options(&self) -> &str {
        &self.0.options
    }

    /// The compiler's warnings and remarks.
    pub fn log(&self) -> &str {
        &self.0.log
    }

    /// The names of its kernels, sorted.
    pub fn kernel_names(&self) -> Vec<&str> {
        self.0.kernels.iter().map(|signature| signature.name.as_str()).collect()
    }

    /// The program as `ocl` knows it.
    pub fn native(&self) -> &ocl::Program {
        &self.0.native
    }
}

/// A program's own options, after those that every program gets.
pub(super) fn all_options(own: &str) -> String {
    // Without `-cl-kernel-arg-info` drivers tell nothing about a kernel's arguments.
    let standard = if own.contains("-cl-std=") { "" } else { " -cl-std=CL1.2" };
    format!("-cl-kernel-arg-info{standard} {own}").trim_end().to_owned()
}

#[track_caller]
pub(super) fn create_kernel(
    program: &ocl::Program,
    name: &str,
) -> Result<Owned<ocl::core::Kernel>> {
    let c_name = c_text("name", name)?;
    // SAFETY: the program is alive, and the name ends in zero.
    let raw = create(format_args!("load the kernel `{name}`"), |status| unsafe {
        ffi::clCreateKernel(program.as_ptr(), c_name.as_ptr(), status)
    })?;
    // SAFETY: it has just been made, and has no other owner.
    Ok(Owned::new(unsafe { ocl::core::Kernel::from_raw_create_ptr(raw) }))
}

fn c_text(name: &str, text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::invalid(name, "it holds a NUL character"))
}
