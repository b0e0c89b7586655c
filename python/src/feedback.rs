//! Spots and pictures with a camera in the loop.

use holo_gen::calibrate::{self, Refined};
use holo_gen::job::typed::{self, Showing, SpotArrays};
use holo_gen::ndarray::{Array2, ArrayView2};
use numpy::{PyArray3, PyReadonlyArray1, PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;

use crate::error::Result;
use crate::field::Optics;
use crate::job::Job;
use crate::pictures::Shown;
use crate::points::flat;
use crate::spots::Spots;

/// The grey levels, the lasers' powers and gain, each round's score, and any tuned spots.
type Outcome<'py> = (Bound<'py, PyArray3<u16>>, Vec<f64>, f64, Vec<f64>, Option<Spots>);

fn outcome(py: Python<'_>, refined: Refined) -> Outcome<'_> {
    let (fringes, scores) = (refined.fringes(), refined.scores().into());
    (
        fringes.levels().to_pyarray(py),
        fringes.powers().into(),
        fringes.gain(),
        scores,
        refined.spots().cloned().map(Spots),
    )
}

/// A Python function from grey levels and their channel to a picture, for work that has no GIL.
fn attached(camera: &Py<PyAny>) -> impl FnMut(ArrayView2<u16>, usize) -> Result<Array2<f32>> {
    move |levels, channel| {
        Python::attach(|py| {
            py.check_signals()?;
            let picture = camera.bind(py).call1((levels.to_pyarray(py), channel))?;
            Ok(picture.extract::<PyReadonlyArray2<f32>>()?.as_array().to_owned())
        })
    }
}

fn arrays(py: Python<'_>, job: &mut Job, optics: &Optics) -> Result<SpotArrays> {
    job.resolve(py, |merged, journal| {
        SpotArrays::resolve(merged, &optics.0, Showing::LEVELS, journal)
    })
}

/// The x, y and z of each column and row.
#[pyfunction]
pub(crate) fn spots_at(
    py: Python<'_>,
    job: &mut Job,
    optics: &Optics,
    pixels: PyReadonlyArray1<'_, f64>,
) -> Result<Vec<[f64; 3]>> {
    let spots = calibrate::spots_at(
        flat(&pixels)?.as_chunks().0,
        &optics.0,
        arrays(py, job, optics)?.bench(),
    )?;
    Ok(spots.positions().into())
}

#[pyfunction]
pub(crate) fn measure_spots(
    py: Python<'_>,
    job: &mut Job,
    optics: &Optics,
    picture: PyReadonlyArray2<'_, f32>,
    spots: &Spots,
    channel: usize,
) -> Result<Vec<f64>> {
    let (arrays, picture) = (arrays(py, job, optics)?, picture.as_array());
    Ok(py.detach(|| {
        calibrate::measure_spots(picture, &spots.0, (&optics.0, channel), arrays.bench())
    })?)
}

#[pyfunction]
pub(crate) fn even_spots<'py>(
    py: Python<'py>,
    job: &mut Job,
    optics: &Optics,
    spots: &Spots,
    feedback: (usize, Py<PyAny>),
) -> Result<Outcome<'py>> {
    let options = job.plan(py, optics, |merged, device, journal| {
        Ok(SpotArrays::resolve(merged, &optics.0, Showing::LEVELS, journal)?
            .options()
            .device(device))
    })?;
    Ok(outcome(
        py,
        py.detach(|| {
            calibrate::even_spots(
                &spots.0,
                (&optics.0, &options),
                feedback.0,
                attached(&feedback.1),
            )
        })?,
    ))
}

#[pyfunction]
pub(crate) fn refine_picture<'py>(
    py: Python<'py>,
    job: &mut Job,
    optics: &Optics,
    picture: Shown<'_>,
    feedback: (usize, Py<PyAny>),
) -> Result<Outcome<'py>> {
    let (picture, _) = picture.with(py, None)?;
    let (picture, place, options) = job.plan(py, optics, |merged, device, journal| {
        let (picture, place, options) =
            typed::PicturePlan::searched(merged, &optics.0, picture, journal)?;
        Ok((picture, place.device(device), options))
    })?;
    Ok(outcome(
        py,
        py.detach(|| {
            calibrate::refine_picture(
                &picture,
                (&optics.0, &place, &options),
                feedback.0,
                attached(&feedback.1),
            )
        })?,
    ))
}
