//! The file formats.

use std::path::PathBuf;

use holo_gen::job::typed::Decoding;
use holo_gen::{Complex32, io};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3, PyReadonlyArray3, ToPyArray};
use pyo3::prelude::*;

use crate::error::Result;
use crate::field::Optics;
use crate::job::Job;
use crate::points::Cloud;

type List<'py, T> = Bound<'py, PyArray1<T>>;
type Plane<'py, T> = Bound<'py, PyArray2<T>>;
type Planes<'py, T> = Bound<'py, PyArray3<T>>;

/// The points, how many were dropped, and the warnings.
#[pyfunction]
pub(crate) fn read_model(py: Python<'_>, path: PathBuf) -> Result<(Cloud, usize, Vec<String>)> {
    let model = py.detach(|| io::read_model(path))?;
    let (dropped, warnings) = (model.dropped(), model.warnings().to_vec());
    Ok((Cloud::of(model.into_cloud()), dropped, warnings))
}

#[pyfunction]
pub(crate) fn read_picture(py: Python<'_>, path: PathBuf) -> Result<Planes<'_, f32>> {
    Ok(py.detach(|| io::read_picture(path))?.view().to_pyarray(py))
}

#[pyfunction]
pub(crate) fn read_depth(py: Python<'_>, path: PathBuf) -> Result<Plane<'_, f64>> {
    Ok(py.detach(|| io::read_depth(path))?.view().to_pyarray(py))
}

/// A picture, its depth map and the warnings.
#[pyfunction]
pub(crate) fn read_rgbd(
    py: Python<'_>,
    color: PathBuf,
    depth: PathBuf,
) -> Result<(Planes<'_, f32>, Plane<'_, f64>, Vec<String>)> {
    let (picture, depth, warnings) = py.detach(|| io::read_rgbd(color, depth))?;
    Ok((picture.view().to_pyarray(py), depth.view().to_pyarray(py), warnings))
}

#[pyfunction]
pub(crate) fn read_lut(py: Python<'_>, path: PathBuf) -> Result<List<'_, u16>> {
    Ok(py.detach(|| io::read_lut(path))?.into_pyarray(py))
}

#[pyfunction]
pub(crate) fn read_flatness(
    py: Python<'_>,
    path: PathBuf,
    level: Option<u32>,
) -> Result<Plane<'_, f32>> {
    let radians = py.detach(|| {
        let map = io::read_flatness(path)?;
        map.radians(level.unwrap_or_else(|| map.likely_two_pi_level()))
    })?;
    Ok(radians.into_pyarray(py))
}

/// The values, what they have caught, and the optics, as far as the file says.
#[pyfunction]
#[expect(clippy::type_complexity, reason = "it is a Python tuple")]
pub(crate) fn read_field(
    py: Python<'_>,
    path: PathBuf,
    spectrum: bool,
) -> Result<(Planes<'_, Complex32>, Option<Vec<f64>>, Option<Optics>)> {
    let stored = py.detach(|| match io::read_field(path)? {
        stored if spectrum => stored.inverse_transformed(),
        stored => Ok(stored),
    })?;
    let (caught, optics) = (stored.caught().map(Vec::from), stored.optics().map(Optics));
    Ok((stored.into_array().into_pyarray(py), caught, optics))
}

/// The levels, the bits that the file has for one, any optics, and the record as JSON.
#[pyfunction]
pub(crate) fn read_fringes(
    py: Python<'_>,
    path: PathBuf,
) -> Result<(Planes<'_, u16>, u32, Option<Optics>, String)> {
    let stored = py.detach(|| io::read_fringes(path))?;
    let optics = stored.optics().map(Optics);
    Ok((stored.levels().to_pyarray(py), stored.bits(), optics, stored.record_json()))
}

#[pyfunction]
pub(crate) fn write_field(
    py: Python<'_>,
    path: PathBuf,
    values: PyReadonlyArray3<'_, Complex32>,
    caught: Vec<f64>,
    optics: &Optics,
) -> Result<()> {
    let values = values.as_array();
    Ok(py.detach(|| {
        let mut field = holo_gen::Field::new(&optics.0, values.to_owned())?;
        field.set_caught(&caught)?;
        io::write_field(path, &field)
    })?)
}

#[pyfunction]
pub(crate) fn write_fringes(
    py: Python<'_>,
    job: &mut Job,
    path: PathBuf,
    levels: PyReadonlyArray3<'_, u16>,
    gain: Option<f64>,
    optics: &Optics,
) -> Result<()> {
    let levels = levels.as_array();
    job.resolve(py, |merged, journal| {
        Decoding::resolve(merged, &optics.0, journal)?.write(&path, levels, gain, journal)
    })
}

#[pyfunction]
pub(crate) fn write_picture(
    py: Python<'_>,
    path: PathBuf,
    srgb: PyReadonlyArray3<'_, u8>,
) -> Result<()> {
    let srgb = srgb.as_array();
    Ok(py.detach(|| io::write_picture(path, srgb))?)
}
