//! The types that settings have.

mod angles;
mod bit_planes;
mod calibration;
mod eyepiece;
mod lengths;
mod numbers;
mod paths;
mod shapes;
mod tiles;
mod words;

pub(crate) use angles::*;
pub(crate) use bit_planes::*;
pub(crate) use calibration::*;
pub(crate) use eyepiece::*;
pub(crate) use lengths::*;
pub(crate) use numbers::*;
pub(crate) use paths::*;
pub(crate) use shapes::*;
pub(crate) use tiles::*;
pub(crate) use words::*;
