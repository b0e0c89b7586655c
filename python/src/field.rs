//! Optics, and a field on a device.

use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use holo_gen::{Complex32, DeviceField};
use numpy::{PyReadonlyArray3, PyReadwriteArray3};
use pyo3::prelude::*;

use crate::call::unless_busy;
use crate::error::Result;

#[pyclass(frozen, module = "holo_gen._native")]
pub(crate) struct Optics(pub(crate) holo_gen::Optics);

#[pymethods]
impl Optics {
    #[getter]
    fn size(&self) -> (usize, usize) {
        self.0.grid().size().into()
    }

    #[getter]
    fn pitch(&self) -> (f64, f64) {
        self.0.grid().pitch().into()
    }

    #[getter]
    fn wavelengths(&self) -> &[f64] {
        self.0.wavelengths()
    }

    #[getter]
    fn default_distance(&self) -> f64 {
        holo_gen::point_cloud::default_distance(&self.0)
    }

    /// The x of each column, and the y of each row.
    fn axes(&self) -> (Vec<f64>, Vec<f64>) {
        let grid = self.0.grid();
        let x = (0..grid.width()).map(|col| grid.x(col)).collect();
        (x, (0..grid.height()).map(|row| grid.y(row)).collect())
    }

    fn reach(&self, focal_length: f64) -> (f64, f64, f64) {
        holo_gen::spots::reach(&self.0, focal_length).into()
    }
}

#[pyclass(frozen, module = "holo_gen._native")]
pub(crate) struct Field(RwLock<DeviceField>);

impl Field {
    pub(crate) fn of(field: DeviceField) -> Self {
        Self(field.into())
    }

    pub(crate) fn get(&self) -> Result<RwLockReadGuard<'_, DeviceField>> {
        unless_busy(self.0.try_read(), "the field")
    }

    pub(crate) fn get_mut(&self) -> Result<RwLockWriteGuard<'_, DeviceField>> {
        unless_busy(self.0.try_write(), "the field")
    }
}

#[pymethods]
impl Field {
    #[new]
    fn new(py: Python<'_>, optics: &Optics, device: &str) -> Result<Self> {
        py.detach(|| Ok(Self::of(DeviceField::zeros(&optics.0, device.parse()?)?)))
    }

    fn caught(&self) -> Result<Vec<f64>> {
        Ok(self.get()?.caught().into())
    }

    fn write(
        &self,
        py: Python<'_>,
        values: PyReadonlyArray3<'_, Complex32>,
        caught: Vec<f64>,
    ) -> Result<()> {
        let values = values.as_array();
        py.detach(|| {
            let mut field = self.get_mut()?;
            field.write_array(values)?;
            Ok(field.set_caught(&caught)?)
        })
    }

    fn read(&self, py: Python<'_>, mut out: PyReadwriteArray3<'_, Complex32>) -> Result<()> {
        let out = out.as_array_mut();
        py.detach(|| Ok(self.get()?.read_array(out)?))
    }

    fn copy_from(&self, py: Python<'_>, source: &Self) -> Result<()> {
        py.detach(|| Ok(self.get_mut()?.copy_from(&*source.get()?)?))
    }

    fn finish(&self, py: Python<'_>) -> Result<()> {
        py.detach(|| Ok(self.get()?.finish()?))
    }
}
