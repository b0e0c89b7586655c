//! OpenCL's calling conventions: status codes, constructors and information queries.

use std::fmt::Display;
use std::panic::Location;
use std::ptr;

use bytemuck::Pod;
use num_traits::FromPrimitive;
use ocl::ffi::{CL_SUCCESS, c_void, cl_int};

use crate::{Error, Result};

/// `CL_PLATFORM_NOT_FOUND_KHR`: there is no driver.
pub(super) const NO_PLATFORM: cl_int = -1001;

pub(super) fn status_name(status: cl_int) -> String {
    ocl::core::Status::from_i32(status)
        .map_or_else(|| "an unknown status".into(), |known| format!("{known:?}"))
}

#[track_caller]
pub(super) fn failure(status: cl_int, operation: impl Display) -> Error {
    Error::OpenCl {
        operation: operation.to_string(),
        status,
        status_name: status_name(status),
        site: Location::caller(),
    }
}

/// `operation` completes the sentence "OpenCL could not …".
#[track_caller]
pub(super) fn check(status: cl_int, operation: impl Display) -> Result<()> {
    if status == CL_SUCCESS { Ok(()) } else { Err(failure(status, operation)) }
}

/// Calls a function that returns an object and reports its status through a pointer.
#[track_caller]
pub(super) fn create(
    operation: impl Display,
    call: impl FnOnce(&mut cl_int) -> *mut c_void,
) -> Result<*mut c_void> {
    let mut status = CL_SUCCESS;
    let object = call(&mut status);
    if status == CL_SUCCESS && object.is_null() {
        status = ocl::ffi::CL_OUT_OF_RESOURCES;
    }
    check(status, operation).map(|()| object)
}

/// The answer of a `clGet…Info` function.
pub(super) struct Answer(Vec<u8>);

impl Answer {
    /// `call` takes the function's last three arguments: the room, the place and the size needed.
    #[track_caller]
    pub(super) fn to(
        operation: &str,
        call: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
    ) -> Result<Self> {
        let mut size = 0;
        check(call(0, ptr::null_mut(), &mut size), operation)?;
        let mut bytes = vec![0u8; size];
        if size > 0 {
            check(call(size, bytes.as_mut_ptr().cast(), ptr::null_mut()), operation)?;
        }
        Ok(Self(bytes))
    }

    pub(super) fn list<T: Pod>(&self) -> impl Iterator<Item = T> {
        self.0.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// Zero if the driver gave too few bytes.
    pub(super) fn value<T: Pod>(&self) -> T {
        self.list().next().unwrap_or_else(T::zeroed)
    }

    pub(super) fn text(&self) -> String {
        let text = self.0.split(|&byte| byte == 0).next().unwrap_or_default();
        String::from_utf8_lossy(text).trim().into()
    }
}

/// `query!("what for", clGetSomeInfo(object, KEY))` gives a `Result<Answer>`. The objects must be
/// alive.
macro_rules! query {
    ($operation:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: the objects are alive, and `Answer::to` passes a place as large as it says.
        $crate::engine::status::Answer::to($operation, |room, place, size| unsafe {
            ocl::ffi::$function($($argument,)* room, place, size)
        })
    };
}

pub(super) use query;
