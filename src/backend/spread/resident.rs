//! The batch of points that is on an OpenCL device.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Phases, Points, Strength};
use crate::Result;
use crate::backend::phase::to_pair;
use crate::engine::{Buffer, Element, Engine};

#[derive(Debug)]
pub(super) struct Resident {
    /// The stamp and the batch that the buffers hold, and whether with given phases.
    held: Option<(u64, Range<usize>, bool)>,
    /// Three pairs a point.
    pub positions: Buffer<[f32; 2]>,
    pub strengths: Buffer<f32>,
    pub phases: Buffer<u32>,
    pub selection: Buffer<u32>,
}

impl Resident {
    pub(super) fn new(engine: &Arc<Engine>) -> Result<Self> {
        Ok(Self {
            held: None,
            positions: Buffer::zeros(engine, 1)?,
            strengths: Buffer::zeros(engine, 1)?,
            phases: Buffer::zeros(engine, 1)?,
            selection: Buffer::zeros(engine, 1)?,
        })
    }

    /// Uploads a batch unless it is here. No queued work may use the buffers.
    pub(super) fn load(&mut self, points: &Points, batch: Range<usize>) -> Result<()> {
        let wanted = Some((points.stamp, batch.clone(), matches!(points.phases, Phases::Given(_))));
        if self.held == wanted {
            return Ok(());
        }
        self.held = None;
        let coordinates = points.positions[batch.clone()].as_flattened();
        upload(&mut self.positions, coordinates.len(), |first, pairs| {
            pairs.iter_mut().zip(&coordinates[first..]).for_each(|(to, &x)| *to = to_pair(x));
        })?;
        match points.strength {
            Strength::One => {}
            Strength::Amplitudes(values) => copy(&mut self.strengths, &values[batch.clone()])?,
            Strength::Colors(values) => {
                copy(&mut self.strengths, cast_slice(&values[batch.clone()]))?
            }
        }
        if let Phases::Given(_) = points.phases {
            upload(&mut self.phases, batch.len(), |first, phases| {
                for (index, phase) in (batch.start + first..).zip(phases) {
                    *phase = points.phases.at(index, 0);
                }
            })?;
        }
        self.held = wanted;
        Ok(())
    }

    /// [`Self::load`], and the batch's part of any selection. Returns the kernels' `batch`.
    pub(super) fn select(&mut self, points: &Points, batch: Range<usize>) -> Result<[u32; 4]> {
        self.load(points, batch.clone())?;
        let selected = points.selected(&batch);
        selected.map_or(Ok(()), |selected| copy(&mut self.selection, selected))?;
        let count = selected.map_or(batch.len(), <[_]>::len);
        Ok([count as u32, batch.start as u32, selected.is_some().into(), 0])
    }
}

/// Replaces a buffer that holds fewer than `len` values by a larger one.
pub(super) fn make_room<T: Element>(buffer: &mut Buffer<T>, len: usize) -> Result<()> {
    if buffer.len() < len {
        let engine = buffer.engine().clone();
        *buffer = Buffer::zeros(&engine, 1)?;
        *buffer = Buffer::zeros(&engine, len + len / 8)?;
    }
    Ok(())
}

fn upload<T: Element>(
    buffer: &mut Buffer<T>,
    len: usize,
    fill: impl Fn(usize, &mut [T]) + Sync,
) -> Result<()> {
    make_room(buffer, len)?;
    let fill = |byte: usize, part: &mut [u8]| fill(byte / size_of::<T>(), cast_slice_mut(part));
    buffer.fill_aside(len, &fill)
}

fn copy<T: Element>(buffer: &mut Buffer<T>, values: &[T]) -> Result<()> {
    upload(buffer, values.len(), |first, part| part.copy_from_slice(&values[first..][..part.len()]))
}
