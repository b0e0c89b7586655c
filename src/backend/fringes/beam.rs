//! From the light that is to leave a panel to what the panel must do to its beam.

use num_complex::Complex32;

use super::measure;
use super::opencl::Division;
use crate::backend::maps::map;
use crate::backend::{Backend, Buffer};
use crate::{Optics, Result};

/// A channel whose mean intensity is this share of its largest has one amplitude.
const MASK_EVENNESS: f32 = 0.998;

/// Multiplies each channel by a weight for each pixel, unless it has one amplitude.
#[derive(Debug)]
pub(crate) struct Divider {
    weights: Buffer<f32>,
    divided: Buffer<Complex32>,
    kernels: Option<Division>,
}

impl Divider {
    pub(crate) fn new(backend: &Backend, optics: &Optics, weights: Vec<f32>) -> Result<Self> {
        assert_eq!(weights.len(), optics.grid().pixels());
        Ok(Self {
            weights: Buffer::from_vec(backend, weights)?,
            divided: Buffer::zeros(backend, optics.samples())?,
            kernels: match backend {
                Backend::Cpu => None,
                Backend::OpenCl(engine) => Some(Division::new(engine, optics)?),
            },
        })
    }

    /// Queues the division of a field with these optics.
    pub(crate) fn apply(&mut self, field: &Buffer<Complex32>) -> Result<&Buffer<Complex32>> {
        assert_eq!(field.len(), self.divided.len());
        if let Some(kernels) = &mut self.kernels {
            kernels.run(field.device(), self.weights.device(), self.divided.device())?;
            return Ok(&self.divided);
        }
        let (weights, pixels) = (self.weights.host(), self.weights.len());
        let planes = field.host().chunks(pixels).zip(self.divided.host_mut().chunks_mut(pixels));
        for (plane, divided) in planes {
            let mut intensities = [[0.0; 2]];
            measure(plane, &mut intensities);
            let [[total, peak]] = intensities;
            let is_mask = total >= MASK_EVENNESS * pixels as f32 * peak;
            map(divided, |place, divided| {
                let inputs = plane[place.clone()].iter().zip(&weights[place]);
                for (divided, (&u, weight)) in divided.iter_mut().zip(inputs) {
                    *divided = if is_mask { u } else { u * weight };
                }
            });
        }
        Ok(&self.divided)
    }
}
