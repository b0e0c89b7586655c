//! The launches of `kernels/fringes.cl`.

use std::sync::Arc;

use bytemuck::Pod;
use num_complex::Complex32;

use super::{Form, Frame, Rule, SHARES};
use crate::engine::{Buffer, Engine, Kernel, Tuning, WorkSize};
use crate::{Optics, Result};

#[derive(Debug)]
pub(crate) struct Kernels {
    measure: Kernel<'static>,
    join: Kernel<'static>,
    quantize: Kernel<'static>,
    size: [u32; 2],
    form: (u32, f32),
    layout: [u32; 4],
    /// For each channel, the kernel's `carrier` and `part`.
    channels: Vec<([u32; 4], [u32; 2])>,
    curvature: Buffer<u32>,
    tables: Buffer<u16>,
    shares: Buffer<[f32; 2]>,
    frame: Buffer<[f32; 2]>,
}

impl Kernels {
    pub(super) fn new(
        engine: &Arc<Engine>,
        optics: &Optics,
        Rule { form, offsets, tables, flip }: Rule,
        level_bytes: usize,
    ) -> Result<Self> {
        let (group, count) = (Tuning::of(engine.device()).group, optics.channels());
        let bound = |name, size| -> Result<_> {
            let mut kernel = engine.kernel(name)?;
            kernel.bind(WorkSize::new(size).local([group, 1]))?;
            Ok(kernel)
        };
        let (is_curved, mut first) = (offsets.curvature.is_some().into(), 0);
        let channel = |(&[start, across, down], table): (&[u32; 3], &Vec<u16>)| {
            let part = [first, table.len() as u32];
            first += part[1];
            ([start, across, down, is_curved], part)
        };
        Ok(Self {
            measure: bound("measure_intensity", [SHARES * group, count])?,
            join: bound("join_intensity", [count * group, 1])?,
            quantize: bound("quantize", [optics.grid().pixels().next_multiple_of(group), 1])?,
            size: optics.grid().size().map(|side| side as u32),
            form: numbered(form),
            layout: [flip[0].into(), flip[1].into(), count as u32, level_bytes as u32],
            channels: offsets.carriers.iter().zip(&tables).map(channel).collect(),
            curvature: Buffer::from_slice(engine, offsets.curvature.as_deref().unwrap_or(&[0]))?,
            tables: Buffer::from_slice(engine, &tables.concat())?,
            shares: Buffer::zeros(engine, SHARES * count)?,
            frame: Buffer::zeros(engine, Frame::words(optics, level_bytes))?,
        })
    }

    pub(super) fn run(&mut self, field: &Buffer<Complex32>) -> Result<()> {
        self.measure.set_all((field, self.size[0] * self.size[1], &self.shares))?;
        // SAFETY: the kernel reads one plane a channel, and writes one share a group.
        unsafe { self.measure.submit()? };
        self.join.set_all((&self.shares, SHARES as u32, &self.frame))?;
        // SAFETY: a group reads one channel's shares, and writes its word at the frame's start.
        unsafe { self.join.submit()? };
        for (channel, &(carrier, part)) in (0u32..).zip(&self.channels) {
            self.quantize.set_all((
                field,
                channel,
                self.size,
                carrier,
                &self.curvature,
                self.form.0,
                self.form.1,
                &self.tables,
                part,
                self.layout,
                &self.frame,
            ))?;
            // SAFETY: the field, the frame and any curvature hold every channel, the kernel stays
            // within one, and it keeps an entry within the channel's part of the tables.
            unsafe { self.quantize.submit()? };
        }
        Ok(())
    }

    pub(super) fn read<T: Pod>(&self, frame: &mut Frame, apart: Option<&mut [T]>) -> Result<()> {
        let Some(levels) = apart else { return self.frame.read_as(0, &mut frame.words) };
        self.frame.read_as(frame.channels, levels)?;
        self.frame.read(0, frame.parts_mut::<T>().0)
    }
}

/// The kernel's `form` and `threshold`.
fn numbered(form: Form) -> (u32, f32) {
    match form {
        Form::Phase => (0, 0.0),
        Form::DoublePhase => (1, 0.0),
        Form::Amplitude => (2, 0.0),
        Form::Bipolar => (3, 0.0),
        Form::Intensity => (4, 0.0),
        Form::Burckhardt => (5, 0.0),
        Form::Lee => (6, 0.0),
        Form::Threshold(threshold) => (7, threshold),
    }
}
