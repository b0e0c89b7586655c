//! Beam shaping.

use std::path::PathBuf;

use holo_gen::Complex32;
use holo_gen::job::typed::Shapes;
use holo_gen::shape::{Plan, Target};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use crate::call::{Exclusive, Progress, told};
use crate::error::Result;
use crate::field::{Field, Optics};
use crate::job::{Job, showing};

#[derive(FromPyObject)]
enum Wanted<'py> {
    Field(PyReadonlyArray2<'py, Complex32>),
    Intensity(PyReadonlyArray2<'py, f64>),
    Named(PathBuf),
}

/// The fields of a `ShapeReport`.
type Figures = (f64, f64, f64, usize);

#[pyclass(frozen, module = "holo_gen._native")]
pub(crate) struct ShapePlan(Exclusive<Plan>, Shapes);

#[pymethods]
impl ShapePlan {
    #[new]
    fn new(py: Python<'_>, job: &mut Job, optics: &Optics, is_panel: bool) -> Result<Self> {
        job.plan(py, optics, |merged, device, journal| {
            let shapes = Shapes::resolve(merged, &optics.0, showing(is_panel), journal)?;
            Ok(Self(
                Exclusive::new(Plan::new(&optics.0, &shapes.options().device(device))?),
                shapes,
            ))
        })
    }

    /// Also returns the warnings.
    fn run(
        &self,
        py: Python<'_>,
        target: Wanted<'_>,
        out: &Field,
        progress: Progress,
    ) -> Result<(Figures, Vec<String>)> {
        let target: Target = match &target {
            Wanted::Field(values) => self.1.field(values.as_array()),
            Wanted::Intensity(values) => self.1.intensity(values.as_array()),
            Wanted::Named(name) => py.detach(|| self.1.target(name)),
        }?;
        told(py, progress, |monitor, journal| {
            let report = self.0.get()?.run(&target, &mut *out.get_mut()?, monitor)?;
            self.1.review(&report, journal);
            Ok((report.fidelity(), report.rms_error(), report.efficiency(), report.iterations()))
        })
    }
}
