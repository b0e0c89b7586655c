//! Launching a kernel.

use std::ptr::{null, null_mut};

use ocl::ffi::{self, cl_event};

use super::arg::Value;
use super::instance::finish;
use super::status::{check, query};
use super::{Event, Kernel, WorkSize};
use crate::{Error, Result};

impl Kernel<'_> {
    /// Queues a launch on the engine's queue and returns at once. The arguments can then be changed
    /// or dropped: the launch keeps those that it had.
    ///
    /// A launch that writes to host memory is the exception: it is awaited, and copied back.
    ///
    /// # Errors
    /// If an argument is unset, no size is bound, or the local memory is more than the device has.
    ///
    /// # Safety
    /// Nothing checks what a kernel does. With these arguments and this size it must stay within
    /// its buffers and be free of data races, and types given by name must have the right layout.
    #[track_caller]
    pub unsafe fn enqueue(&mut self) -> Result<Event> {
        let engine = self.engine().clone();
        // SAFETY: the caller's promise.
        unsafe { self.enqueue_on(engine.queue()) }
    }

    /// Like [`Self::enqueue`], but waits for the launch to end.
    ///
    /// # Safety
    /// As [`Self::enqueue`].
    #[track_caller]
    pub unsafe fn run(&mut self) -> Result<Event> {
        // SAFETY: the caller's promise.
        let event = unsafe { self.enqueue() }?;
        event.wait().map(|()| event)
    }

    /// Like [`Self::enqueue`], on another queue of the engine's context.
    ///
    /// # Safety
    /// As [`Self::enqueue`]. Queues are not in order with each other, so no work on another may
    /// write what this launch uses, or use what it writes, until one of the two has been awaited.
    #[track_caller]
    pub unsafe fn enqueue_on(&mut self, queue: &ocl::Queue) -> Result<Event> {
        self.check_queue(queue)?;
        let mut event = null_mut();
        // SAFETY: the caller's promise. A launch that succeeds makes an event.
        let event = unsafe {
            self.launch(queue, &mut event)?;
            Event::adopt(event)
        };
        // A driver may hold work back until someone waits for it.
        // SAFETY: the queue is alive.
        check(unsafe { ffi::clFlush(queue.as_ptr()) }, "start the queued work")?;
        self.copy_back(queue)?;
        Ok(event)
    }

    /// Like [`Self::enqueue_on`], but waits for the launch to end.
    ///
    /// # Safety
    /// As [`Self::enqueue_on`].
    #[track_caller]
    pub unsafe fn run_on(&mut self, queue: &ocl::Queue) -> Result<Event> {
        // SAFETY: the caller's promise.
        let event = unsafe { self.enqueue_on(queue) }?;
        event.wait().map(|()| event)
    }

    /// Like [`Self::enqueue`] in one call to the driver: no event is made, and the work may not
    /// start before something on the queue is awaited.
    ///
    /// # Safety
    /// As [`Self::enqueue`].
    #[track_caller]
    pub(crate) unsafe fn submit(&mut self) -> Result<()> {
        let engine = self.engine().clone();
        // SAFETY: the caller's promise.
        unsafe { self.launch(engine.queue(), null_mut()) }?;
        self.copy_back(engine.queue())
    }

    /// # Safety
    /// As [`Self::enqueue_on`], and `event` is null or can be written.
    #[track_caller]
    unsafe fn launch(&self, queue: &ocl::Queue, event: *mut cl_event) -> Result<()> {
        let size = self.ready()?;
        let (queue, kernel, global) = (queue.as_ptr(), self.native().as_ptr(), size.global_size());
        let local = size.local_size().map_or(null(), <[_]>::as_ptr);
        let offset = size.global_offset().map_or(null(), <[_]>::as_ptr);
        // SAFETY: every argument is set and alive, and the three lists are equally long.
        let status = unsafe {
            if global.contains(&0) {
                // OpenCL 1.2 has no empty launch.
                ffi::clEnqueueMarkerWithWaitList(queue, 0, null(), event)
            } else {
                let (axes, global) = (global.len() as u32, global.as_ptr());
                ffi::clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    axes,
                    offset,
                    global,
                    local,
                    0,
                    null(),
                    event,
                )
            }
        };
        let most = self.work_group().max_size();
        if status != ffi::CL_SUCCESS
            && let Some(local) = size.local_size().filter(|l| l.iter().product::<usize>() > most)
        {
            let name = self.name();
            return check(
                status,
                format_args!("launch `{name}` in groups of {local:?}, above its limit of {most}"),
            );
        }
        check(status, format_args!("launch `{}`", self.name()))
    }

    /// Not every driver refuses a queue of another context.
    #[track_caller]
    fn check_queue(&self, queue: &ocl::Queue) -> Result<()> {
        let (engine, queue) = (self.engine(), queue.as_ptr());
        if queue == engine.queue().as_ptr() {
            return Ok(());
        }
        let owner = query!("describe a queue", clGetCommandQueueInfo(queue, ffi::CL_QUEUE_CONTEXT));
        if owner?.value::<usize>() == engine.context().as_core().as_ptr().addr() {
            return Ok(());
        }
        Err(Error::kernel(self.name(), "the queue is not of its engine's context"))
    }

    fn ready(&self) -> Result<&WorkSize> {
        let mut local_memory = 0u64;
        for arg in &self.values {
            let Some(arg) = arg else {
                let unset = self.unset_args().join("`, `");
                return Err(Error::kernel(self.name(), format!("no value is set for `{unset}`")));
            };
            if let Value::Local { bytes, alignment } = arg.value {
                local_memory = local_memory.next_multiple_of(alignment) + bytes;
            }
        }
        self.check_local_memory(local_memory)?;
        self.work_size()
            .ok_or_else(|| Error::kernel(self.name(), "it has no work size: call `bind` first"))
    }

    #[track_caller]
    fn copy_back(&mut self, queue: &ocl::Queue) -> Result<()> {
        for arg in self.values.iter_mut().flatten() {
            if let Value::Output(_, output) = &mut arg.value {
                finish(queue)?;
                // SAFETY: `self` is in use, so the lifetime of its arguments has not ended.
                unsafe { output.copy_back() }?;
            }
        }
        Ok(())
    }
}
