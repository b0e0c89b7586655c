//! Levels in host memory, with the sums that were taken on the way.

use std::sync::Arc;

use bytemuck::Pod;

use crate::backend::host_zeros;
use crate::engine::{Engine, Locked};
use crate::{Optics, Result};

/// The levels in host memory, after the sum and the largest of each channel's |u|².
#[derive(Debug)]
pub(crate) struct Frame {
    /// As integers, since levels taken as floats may be NaN, and so unequal to themselves.
    plain: Vec<[u32; 2]>,
    /// What has taken their place, once a device has been read into it.
    pub(super) locked: Option<Locked>,
    channels: usize,
    samples: usize,
}

impl Frame {
    pub(crate) fn new<T>(optics: &Optics) -> Result<Self> {
        let (channels, samples) = (optics.channels(), optics.samples());
        Ok(Self {
            plain: host_zeros(Self::length(optics, size_of::<T>()))?,
            locked: None,
            channels,
            samples,
        })
    }

    /// In words.
    pub(super) fn length(optics: &Optics, level_bytes: usize) -> usize {
        optics.channels() + (optics.samples() * level_bytes).div_ceil(size_of::<[u32; 2]>())
    }

    /// Moves to page-locked memory, if that pays. Only the sums are kept.
    pub(super) fn lock(&mut self, engine: &Arc<Engine>) {
        if let Some(mut locked) = Locked::new(engine, size_of_val(&self.plain[..])) {
            let sums: &[u8] = bytemuck::cast_slice(&self.plain[..self.channels]);
            locked.bytes_mut()[..sums.len()].copy_from_slice(sums);
            (self.plain, self.locked) = (Vec::new(), Some(locked));
        }
    }

    fn words(&self) -> &[[u32; 2]] {
        self.locked.as_ref().map_or(&self.plain, |it| bytemuck::cast_slice(it.bytes()))
    }

    pub(crate) fn parts<T: Pod>(&self) -> (&[[f32; 2]], &[T]) {
        let (intensities, levels) = self.words().split_at(self.channels);
        (bytemuck::cast_slice(intensities), &bytemuck::cast_slice(levels)[..self.samples])
    }

    pub(crate) fn parts_mut<T: Pod>(&mut self) -> (&mut [[f32; 2]], &mut [T]) {
        let words = self
            .locked
            .as_mut()
            .map_or(&mut self.plain[..], |it| bytemuck::cast_slice_mut(it.bytes_mut()));
        let (intensities, levels) = words.split_at_mut(self.channels);
        (
            bytemuck::cast_slice_mut(intensities),
            &mut bytemuck::cast_slice_mut(levels)[..self.samples],
        )
    }
}

/// A copy is in ordinary memory, and keeps no engine alive.
impl Clone for Frame {
    fn clone(&self) -> Self {
        Self { plain: self.words().into(), locked: None, ..*self }
    }
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        (self.channels, self.samples, self.words())
            == (other.channels, other.samples, other.words())
    }
}
