//! A complex field in host memory.

use ndarray::{Array3, ArrayView3, ArrayViewMut3};
use num_complex::Complex32;

use super::{Error, Optics, Result, host_zeros, in_standard_layout};

/// A complex field in host memory, indexed `[channel, row, col]`.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    optics: Optics,
    /// Always in standard layout.
    values: Array3<Complex32>,
}

impl Field {
    /// A dark field.
    ///
    /// # Errors
    /// If the host's memory cannot hold it.
    pub fn zeros(optics: &Optics) -> Result<Self> {
        Ok(Self::from_vec(optics, host_zeros(optics.samples())?))
    }

    /// A field with these values, whose shape must be [`Optics::shape`].
    pub fn new(optics: &Optics, values: Array3<Complex32>) -> Result<Self> {
        optics.check_shape("field", values.shape())?;
        Ok(Self { optics: optics.clone(), values: in_standard_layout(values) })
    }

    /// The grid and the wavelengths.
    pub fn optics(&self) -> &Optics {
        &self.optics
    }

    /// The values.
    pub fn view(&self) -> ArrayView3<'_, Complex32> {
        self.values.view()
    }

    /// The values, to change in place.
    pub fn view_mut(&mut self) -> ArrayViewMut3<'_, Complex32> {
        self.values.view_mut()
    }

    /// Σ|u|² over all pixels and channels.
    pub fn power(&self) -> f64 {
        self.values.iter().map(|u| f64::from(u.re).powi(2) + f64::from(u.im).powi(2)).sum()
    }

    /// The values, without a copy.
    pub fn into_array(self) -> Array3<Complex32> {
        self.values
    }

    pub(crate) fn from_vec(optics: &Optics, values: Vec<Complex32>) -> Self {
        let values = Array3::from_shape_vec(optics.shape(), values).expect("one value a sample");
        Self { optics: optics.clone(), values }
    }

    #[cfg(feature = "files")]
    pub(crate) fn as_slice(&self) -> &[Complex32] {
        self.values.as_slice().expect("a field is in standard layout")
    }

    pub(crate) fn as_mut_slice(&mut self) -> &mut [Complex32] {
        self.values.as_slice_mut().expect("a field is in standard layout")
    }
}

impl Optics {
    /// Fails unless the array `name` has one value a sample.
    pub(crate) fn check_shape(&self, name: &str, shape: &[usize]) -> Result<()> {
        let needed = self.shape();
        let reason = || format!("the shape is {shape:?}; [channel, row, col] must be {needed:?}");
        if shape == needed { Ok(()) } else { Err(Error::invalid(name, reason())) }
    }

    /// Has `write` fill a caller's array: directly, if its layout is the standard one.
    pub(crate) fn fill<T: bytemuck::Pod + Send, R>(
        &self,
        name: &str,
        mut array: ArrayViewMut3<T>,
        write: impl FnOnce(&mut [T]) -> Result<R>,
    ) -> Result<R> {
        self.check_shape(name, array.shape())?;
        if let Some(values) = array.as_slice_mut() {
            return write(values);
        }
        let mut values = host_zeros(self.samples())?;
        let result = write(&mut values)?;
        array.iter_mut().zip(values).for_each(|(place, value)| *place = value);
        Ok(result)
    }
}
