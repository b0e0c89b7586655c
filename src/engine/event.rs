//! A launch in flight.

use std::ptr;
use std::time::Duration;

use ocl::ffi::{self, cl_event, cl_int};

use super::owned::Owned;
use super::status::{check, query};
use crate::Result;

/// A launch that has been queued. Dropping it neither waits nor cancels.
#[derive(Debug)]
pub struct Event(Owned<ocl::core::Event>);

impl Event {
    /// Calls a `clEnqueue…` function, giving it the place for its event.
    #[track_caller]
    pub(super) fn of(
        operation: impl std::fmt::Display,
        call: impl FnOnce(&mut cl_event) -> cl_int,
    ) -> Result<Self> {
        let mut event = ptr::null_mut();
        check(call(&mut event), operation)?;
        // SAFETY: the call succeeded, so it made an event, which has no other owner.
        Ok(unsafe { Self::adopt(event) })
    }

    /// # Safety
    /// `event` must be a new event with no other owner.
    pub(super) unsafe fn adopt(event: cl_event) -> Self {
        // SAFETY: the caller's promise.
        Self(Owned::new(unsafe { ocl::core::Event::from_raw_create_ptr(event) }))
    }

    fn raw(&self) -> cl_event {
        // SAFETY: the pointer is used only while `self` lives, and is not released.
        *unsafe { self.0.as_ptr_ref() }
    }

    /// Blocks until the work is done.
    #[track_caller]
    pub fn wait(&self) -> Result<()> {
        // SAFETY: a list of one live event.
        check(unsafe { ffi::clWaitForEvents(1, &self.raw()) }, "complete the queued work")
    }

    /// Whether the work is done, without waiting.
    #[track_caller]
    pub fn is_complete(&self) -> Result<bool> {
        let key = ffi::CL_EVENT_COMMAND_EXECUTION_STATUS;
        let state: cl_int = query!("ask after a launch", clGetEventInfo(self.raw(), key))?.value();
        // A negative state is the status that the work failed with.
        check(state.min(0), "complete the queued work")?;
        Ok(state == ffi::CL_COMPLETE)
    }

    /// Waits for the work, and gives the time from its start to its end by the device's clock.
    ///
    /// # Errors
    /// If it ran on a queue without profiling. The engine's queues have it.
    #[track_caller]
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        let (start, end) = (ffi::CL_PROFILING_COMMAND_START, ffi::CL_PROFILING_COMMAND_END);
        let start = query!("time a launch", clGetEventProfilingInfo(self.raw(), start))?;
        let end = query!("time a launch", clGetEventProfilingInfo(self.raw(), end))?;
        Ok(Duration::from_nanos(end.value::<u64>().saturating_sub(start.value())))
    }

    /// The event as `ocl` knows it.
    pub fn native(&self) -> &ocl::core::Event {
        &self.0
    }
}
