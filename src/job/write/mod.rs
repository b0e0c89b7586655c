//! The last step: a job's outputs, which are claimed before the work and appear together after it.

mod files;
mod images;
mod lasers;
mod names;
mod pipe;
mod screen;
mod writer;

pub(crate) use files::{Files, Index, Kind, Parcel, Records};
pub(crate) use lasers::LaserLog;
pub(crate) use names::{numbered, show_series, warn_of_leftovers};
pub(crate) use pipe::Pipe;
pub(crate) use screen::{Images, Screen, Show, bytes};
pub(crate) use writer::Writer;
