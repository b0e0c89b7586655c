//! The twins of the functions in `kernels/quantize.cl`.

use bytemuck::Pod;
use num_complex::Complex32;
use rayon::prelude::*;

use super::angles::{RUN, cosine, phase_of};
use super::double_phase::Plane;
use super::intensity::gain;
use super::rule::{Form, LATER_TURN, LATER_TURN_SLACK, Rule};
use crate::backend::phase::{half_turns, polar};

/// A level as the `u8` or `u16` that holds it.
#[inline(always)]
pub(crate) fn narrow<T: Pod>(level: u16) -> T {
    match size_of::<T>() {
        1 => bytemuck::cast(level as u8),
        _ => bytemuck::cast(level),
    }
}

pub(super) fn quantize<T: Pod + Send>(
    rule: &Rule,
    [width, height]: [usize; 2],
    field: &[Complex32],
    intensities: &[[f32; 2]],
    levels: &mut [T],
) {
    let planes = field.chunks(width * height).zip(levels.chunks_mut(width * height));
    for (channel, (plane, levels)) in planes.enumerate() {
        let (table, gain) = (&rule.tables[channel], gain(intensities[channel]));
        let doubled = (rule.form == Form::DoublePhase)
            .then(|| Plane::survey(plane, width, intensities[channel]));
        levels.par_chunks_mut(width).enumerate().for_each(|(row, levels)| {
            let row = if rule.flip[1] { height - 1 - row } else { row };
            let runs = plane[row * width..][..width].chunks(RUN).zip(levels.chunks_mut(RUN));
            for (index, (values, levels)) in runs.enumerate() {
                let entries = &mut [0; RUN][..values.len()];
                rule.offsets.of_run(channel * height + row, height, [index * RUN, width], entries);
                if let Some(doubled) = &doubled {
                    doubled.add_phases(row, index * RUN, entries);
                }
                find_entries(rule.form, values, gain, table.len() as u32, entries);
                for (level, &entry) in levels.iter_mut().zip(&*entries) {
                    *level = narrow(table[entry as usize]);
                }
            }
            if rule.flip[0] {
                levels.reverse();
            }
        });
    }
}

/// Replaces the added phases of a run by entries of the table. Double phase has added its own.
fn find_entries(form: Form, run: &[Complex32], gain: f32, parts: u32, out: &mut [u32]) {
    let part = |phase: u32| ((u64::from(phase) * u64::from(parts)) >> 32) as u32;
    let pixels = out.iter_mut().zip(run);
    match form {
        Form::Phase => {
            pixels.for_each(|(entry, &u)| *entry = part(entry.wrapping_add(phase_of(u))))
        }
        Form::TwoTurns => pixels.for_each(|(entry, &u)| {
            let is_later = ((u * gain).norm_sqr() - LATER_TURN).abs() < LATER_TURN_SLACK;
            *entry = part(entry.wrapping_add(phase_of(u)) >> 1 | u32::from(is_later) << 31);
        }),
        Form::DoublePhase => pixels.for_each(|(entry, _)| *entry = part(*entry)),
        _ => pixels.for_each(|(entry, u)| {
            let v = u * polar(gain, half_turns(*entry));
            *entry = ((transmission(form, v) * parts as f32) as u32).min(parts - 1);
        }),
    }
}

#[inline(always)]
fn transmission(form: Form, v: Complex32) -> f32 {
    let intensity = v.norm_sqr();
    match form {
        Form::Phase | Form::TwoTurns | Form::DoublePhase => 1.0,
        Form::Amplitude => intensity.sqrt(),
        Form::Bipolar => 0.5 + 0.5 * v.re,
        Form::Intensity => 0.25 * (1.0 + intensity) + 0.5 * v.re,
        Form::Burckhardt => 0.866_025_4 * v.re + 0.5 * v.im.abs(),
        Form::Lee => (v.re > intensity.sqrt() * cosine(intensity)).into(),
        Form::Threshold(threshold) => (v.re > threshold).into(),
    }
}
