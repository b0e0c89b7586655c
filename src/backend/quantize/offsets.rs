//! The phase that is added to a field before it becomes levels.

use std::sync::Arc;

use crate::backend::host_zeros;
use crate::backend::phase::{to_pair, to_phase};
use crate::backend::room::launch;
use crate::engine::{Buffer, Engine};
use crate::{Grid, Optics, Result};

/// The sum of three kinds of wave.
#[derive(Debug, Clone)]
pub(crate) struct Offsets {
    /// For each channel, a plane wave's fixed-point phase: at pixel (0, 0), per column and per row.
    pub carriers: Vec<[u32; 3]>,
    /// A further fixed-point phase for each sample.
    pub curvature: Option<Vec<u32>>,
    /// None, or one for each channel.
    pub spheres: Vec<Sphere>,
}

/// A spherical wave, whose phase in turns is a distance in wavelengths with the sign of its depth.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sphere {
    /// Along columns and along rows: the way from its middle to the first pixel, and from one to the next.
    pub axes: [[f64; 2]; 2],
    pub depth: f64,
}

impl Offsets {
    /// Those that add nothing.
    pub(crate) fn none(optics: &Optics) -> Self {
        Self { carriers: vec![[0; 3]; optics.channels()], curvature: None, spheres: Vec::new() }
    }

    /// One channel's phases, row by row, with a further plane wave.
    pub(crate) fn plane(&self, grid: Grid, channel: usize, more: [u32; 3]) -> Result<Vec<u32>> {
        let (mut plane, [start, across, down]) = (host_zeros(grid.pixels())?, more);
        for (row, line) in plane.chunks_mut(grid.width()).enumerate() {
            self.of_line(channel * grid.height() + row, grid.height(), line);
            let start = start.wrapping_add(down.wrapping_mul(row as u32));
            for (col, phase) in (0u32..).zip(line) {
                *phase = phase.wrapping_add(start).wrapping_add(across.wrapping_mul(col));
            }
        }
        Ok(plane)
    }

    /// Fills `phases`, which is one row long, for the `line`th row of all the channels.
    pub(crate) fn of_line(&self, line: usize, height: usize, phases: &mut [u32]) {
        self.of_run(line, height, [0, phases.len()], phases);
    }

    /// The same from column `first` on, in rows that are `width` long.
    #[inline(always)]
    pub(crate) fn of_run(
        &self,
        line: usize,
        height: usize,
        [first, width]: [usize; 2],
        phases: &mut [u32],
    ) {
        let [start, across, down] = self.carriers[line / height];
        let start = start.wrapping_add(down.wrapping_mul((line % height) as u32));
        for (col, phase) in (first as u32..).zip(phases.iter_mut()) {
            *phase = start.wrapping_add(across.wrapping_mul(col));
        }
        if let Some(curvature) = &self.curvature {
            for (phase, &more) in phases.iter_mut().zip(&curvature[line * width + first..]) {
                *phase = phase.wrapping_add(more);
            }
        }
        if let Some(&Sphere { axes: [across, down], depth }) = self.spheres.get(line / height) {
            let rest = (down[0] + down[1] * (line % height) as f64).powi(2) + depth * depth;
            for (col, phase) in (first as i32..).zip(phases) {
                let aside = across[0] + across[1] * f64::from(col);
                *phase =
                    phase.wrapping_add(to_phase((aside * aside + rest).sqrt().copysign(depth)));
            }
        }
    }

    /// All but the carriers, as a phase for each sample. If there is nothing else, that is a lone 0.
    pub(in crate::backend) fn table(
        &self,
        engine: &Arc<Engine>,
        grid: Grid,
    ) -> Result<Buffer<u32>> {
        let table = match &self.curvature {
            Some(phases) => Buffer::from_slice(engine, phases)?,
            None => Buffer::zeros(engine, (self.spheres.len() * grid.pixels()).max(1))?,
        };
        assert!(table.len() >= self.spheres.len() * grid.pixels());
        for (channel, Sphere { axes, depth }) in self.spheres.iter().enumerate() {
            let layout = [grid.width(), grid.pixels(), channel, 0].map(|it| it as u32);
            let axes: [f32; 8] = bytemuck::cast(axes.map(|axis| axis.map(to_pair)));
            let arguments = (layout, axes, to_pair(*depth), &table);
            // SAFETY: it keeps to that channel's plane, which the table has been seen to hold.
            unsafe { launch(&mut engine.kernel("add_sphere")?, grid.pixels(), arguments)? };
        }
        Ok(table)
    }
}
