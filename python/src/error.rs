//! The library's errors as exceptions.

use holo_gen::Error;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::{PyErr, create_exception};

create_exception!(holo_gen, FormatError, PyValueError, "A file's content cannot be used.");
create_exception!(holo_gen, DeviceError, PyRuntimeError, "A device is missing, or has failed.");

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// An exception, which `?` can make of the library's errors.
pub(crate) struct Failure(PyErr);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = with_keywords(&error.to_string());
        Self(match error {
            Error::Invalid { .. } => PyValueError::new_err(message),
            Error::Format { .. } => FormatError::new_err(message),
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            // Python picks the subclass, such as `FileNotFoundError`, by the number.
            Error::Io { path, cause, .. } => match cause.raw_os_error().filter(|_| cfg!(unix)) {
                Some(code) => PyOSError::new_err((code, cause.to_string(), path.into_os_string())),
                None => std::io::Error::new(cause.kind(), message).into(),
            },
            _ => DeviceError::new_err(message),
        })
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        error
    }
}

/// A message with `focal_length` where it had `--focal-length`, and `depth:` for `DEPTH:`.
pub(crate) fn with_keywords(message: &str) -> String {
    let is_input =
        |name: &str| message.starts_with(name) && name.bytes().all(|c| c.is_ascii_uppercase());
    let word = |word: &str| match word.strip_prefix("--") {
        Some(flag) => flag.replace('-', "_"),
        None if word.strip_suffix(':').is_some_and(is_input) => word.to_lowercase(),
        None => word.to_owned(),
    };
    message.split(' ').map(word).collect::<Vec<_>>().join(" ")
}
