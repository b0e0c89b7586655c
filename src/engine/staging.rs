//! Reading device memory, through page-locked host memory where that is faster.
//!
//! A discrete GPU writes to page-locked memory several times faster than to any other, and several
//! cores copy from there faster than the driver's one.

use std::ptr::{null, null_mut};
use std::sync::{Mutex, PoisonError};

use ocl::ffi;
use rayon::prelude::*;

use super::Engine;
use super::memory::Memory;
use super::owned::Owned;
use super::status::{check, create};
use crate::Result;

/// Bytes that are locked: a 1080p field fits.
const CAPACITY: usize = 16 << 20;
/// Bytes below which a direct read is as fast.
const THRESHOLD: usize = 1 << 20;
/// Bytes that one core copies at a time. Waking another takes longer than copying less.
const SHARE: usize = 4 << 20;

/// The engine's page-locked memory, made at the first large read.
#[derive(Default)]
pub(super) struct Staging(Mutex<Option<Pinned>>);

struct Pinned {
    buffer: Owned<ocl::core::Mem>,
    mapping: *mut u8,
    capacity: usize,
}

// SAFETY: the mapping is plain memory that only this value points to.
unsafe impl Send for Pinned {}

impl Pinned {
    fn new(engine: &Engine, capacity: usize) -> Result<Self> {
        let (context, queue) = (engine.context().as_core().as_ptr(), engine.queue().as_ptr());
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

    #[track_caller]
    fn read(&mut self, memory: &Memory, start: usize, bytes: &mut [u8]) -> Result<()> {
        for (index, piece) in bytes.chunks_mut(self.capacity).enumerate() {
            // SAFETY: the mapping holds `capacity` bytes, and lasts as long as `self`.
            let staged = unsafe { std::slice::from_raw_parts_mut(self.mapping, piece.len()) };
            download(memory, start + index * self.capacity, staged)?;
            let shares = piece.par_chunks_mut(SHARE).zip(staged.par_chunks(SHARE));
            shares.for_each(|(to, from)| to.copy_from_slice(from));
        }
        Ok(())
    }
}

impl Staging {
    /// Fills `bytes` from byte `start` of a buffer, and waits.
    #[track_caller]
    pub(super) fn read(&self, memory: &Memory, start: usize, bytes: &mut [u8]) -> Result<()> {
        // Never waits for the lock: its holder may be this thread, lent to another job by rayon.
        if bytes.len() >= THRESHOLD
            && memory.engine().device().is_discrete()
            && let Ok(mut pinned) = self.0.try_lock()
        {
            if pinned.is_none() {
                // Without it, reading is only slower.
                *pinned = Pinned::new(memory.engine(), CAPACITY).ok();
            }
            if let Some(pinned) = pinned.as_mut() {
                return pinned.read(memory, start, bytes);
            }
        }
        download(memory, start, bytes)
    }

    /// Queues the release of the memory.
    pub(super) fn unmap(&mut self, queue: &ocl::Queue) {
        if let Some(pinned) = self.0.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            let (buffer, mapping) = (pinned.buffer.as_ptr(), pinned.mapping.cast());
            // SAFETY: this is the buffer's mapping, and it is not used again.
            unsafe {
                ffi::clEnqueueUnmapMemObject(queue.as_ptr(), buffer, mapping, 0, null(), null_mut())
            };
        }
    }
}

#[track_caller]
fn download(memory: &Memory, start: usize, bytes: &mut [u8]) -> Result<()> {
    if bytes.is_empty() {
        return Ok(());
    }
    let (queue, from, len, to) = (memory.queue(), memory.raw(), bytes.len(), bytes.as_mut_ptr());
    // SAFETY: `bytes` has room for `len`, and the call blocks until it is filled.
    let status = unsafe {
        let wait = ffi::CL_TRUE;
        ffi::clEnqueueReadBuffer(queue, from, wait, start, len, to.cast(), 0, null(), null_mut())
    };
    check(status, format_args!("read {len} bytes from a buffer"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Buffer;

    #[test]
    fn a_staged_read_joins_its_pieces() {
        let Some(engine) = Engine::for_test() else { return };
        let mut rng = fastrand::Rng::with_seed(1);
        let values: Vec<_> = (0..10_000).map(|_| rng.u8(..)).collect();
        let buffer = Buffer::from_slice(&engine, &values).unwrap();
        let mut pinned = Pinned::new(&engine, 1024).unwrap();
        for range in [0..10_000, 3..1027, 999..3048, 9999..10_000] {
            let mut read = vec![0; range.len()];
            pinned.read(&buffer.memory, range.start, &mut read).unwrap();
            assert_eq!(read, values[range]);
        }
        // The engine unmaps it when it is dropped.
        *engine.staging.0.lock().unwrap() = Some(pinned);
    }
}
