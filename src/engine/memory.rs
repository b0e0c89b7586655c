//! An allocation on the device, shared by its owner and the kernels that it is an argument of.

use std::sync::Arc;

use ocl::ffi::{self, cl_int, cl_mem};

use super::status::create;
use super::{Element, Engine};
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Memory {
    pub(super) native: ocl::core::Mem,
    pub(super) engine: Arc<Engine>,
}

impl Memory {
    /// Allocates `count` elements with `call`, which is given the size in bytes, and writes them
    /// with `initialize`. Drivers allocate at first use, so either may find that there is no room.
    #[track_caller]
    pub(super) fn new<T: Element>(
        engine: &Arc<Engine>,
        count: usize,
        call: impl FnOnce(usize, &mut cl_int) -> cl_mem,
        initialize: impl FnOnce(cl_mem, usize) -> Result<()>,
    ) -> Result<Arc<Self>> {
        let device = engine.device();
        let needed = (count as u64).saturating_mul(size_of::<T>() as u64);
        let what = || format!("an array of {count} {}", T::NAME);
        let available = device.max_allocation().min(isize::MAX as u64);
        if needed > available {
            let device = device.name().into();
            return Err(Error::OutOfMemory { what: what(), device, needed, available });
        }
        // OpenCL has no empty allocation.
        let bytes = (needed as usize).max(size_of::<T>());
        let operation = format_args!("allocate {needed} bytes on {device}");
        let raw = create(operation, |status| call(bytes, status))?;
        // SAFETY: it has just been made, and has no other owner.
        let native = unsafe { ocl::core::Mem::from_raw_create_ptr(raw) };
        initialize(raw, bytes)?;
        Ok(Arc::new(Self { native, engine: engine.clone() }))
    }

    pub(super) fn raw(&self) -> cl_mem {
        self.native.as_ptr()
    }

    pub(super) fn queue(&self) -> ffi::cl_command_queue {
        self.engine.queue().as_ptr()
    }
}
