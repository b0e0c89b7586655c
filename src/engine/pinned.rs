//! Page-locked host memory, which a discrete GPU reaches several times faster than any other.

use std::ptr::{null, null_mut};

use ocl::ffi;

use super::owned::Owned;
use super::status::create;
use crate::Result;

pub(super) struct Pinned {
    buffer: Owned<ocl::core::Mem>,
    mapping: *mut u8,
    capacity: usize,
}

// SAFETY: the mapping is plain memory that only this value points to.
unsafe impl Send for Pinned {}
// SAFETY: a shared reference only reads it.
unsafe impl Sync for Pinned {}

impl Pinned {
    pub(super) fn new(context: &ocl::Context, queue: &ocl::Queue, capacity: usize) -> Result<Self> {
        let (context, queue) = (context.as_core().as_ptr(), queue.as_ptr());
        // SAFETY: the context is alive, and no host memory is given.
        let raw = create("lock host memory", |status| unsafe {
            ffi::clCreateBuffer(context, ffi::CL_MEM_ALLOC_HOST_PTR, capacity, null_mut(), status)
        })?;
        // SAFETY: it has just been made, and has no other owner.
        let buffer = Owned::new(unsafe { ocl::core::Mem::from_raw_create_ptr(raw) });
        let (wait, access) = (ffi::CL_TRUE, ffi::CL_MAP_READ | ffi::CL_MAP_WRITE);
        // SAFETY: the range is the whole buffer.
        let mapping = create("map host memory", |status| unsafe {
            let event = null_mut();
            ffi::clEnqueueMapBuffer(queue, raw, wait, access, 0, capacity, 0, null(), event, status)
        })?;
        Ok(Self { buffer, mapping: mapping.cast(), capacity })
    }

    pub(super) fn view(&self) -> &[u8] {
        // SAFETY: as for `bytes`.
        unsafe { std::slice::from_raw_parts(self.mapping, self.capacity) }
    }

    pub(super) fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping holds `capacity` bytes, and lasts as long as `self`.
        unsafe { std::slice::from_raw_parts_mut(self.mapping, self.capacity) }
    }

    /// Queues the release of the memory.
    pub(super) fn unmap(self, queue: &ocl::Queue) {
        let (buffer, mapping) = (self.buffer.as_ptr(), self.mapping.cast());
        // SAFETY: this is the buffer's mapping, and it is not used again.
        unsafe {
            ffi::clEnqueueUnmapMemObject(queue.as_ptr(), buffer, mapping, 0, null(), null_mut())
        };
    }
}
