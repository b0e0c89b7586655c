//! The bench's light as a function of the unknowns, and the gradient by those.
//!
//! ```text
//! levels → response → crosstalk → + zero order → × beam, wavefront → envelope, iris, distance → window
//! ```
//!
//! A gradient g of a complex value u is such that the loss changes by Re(ḡ·δu).

use std::f32::consts::FRAC_1_PI;

use ndarray::Array2;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;

use super::known::Known;
use super::passes::{self, RUN, each, values, values_mut};
use super::transfer::Transfer;
use super::unknowns::{RESPONSE, SHARES, Unknowns, ZERO, shares, zero_order};
use crate::Result;
use crate::backend::lines::narrow;
use crate::backend::phase::polar;
use crate::backend::{Backend, Buffer};
use crate::fft::{Direction, Io, Transform, Zoom, smooth_length};
use crate::light_path::operator::{At, Blur, Operator};

/// Samples of the plane, in units.
#[derive(Debug, Clone, Copy)]
pub(super) struct Window {
    pub size: [usize; 2],
    pub first: [f64; 2],
    pub step: f64,
}

/// The way over a distance.
#[derive(Debug)]
struct Spread {
    fft: Transform,
    /// The panel's light on a wider plane, and then its gradient.
    padded: Buffer<Complex32>,
}

/// The sums that the patterns' gradients add to.
#[derive(Debug)]
struct Sums {
    /// By the beam's logarithm and by the wavefront.
    maps: [Array2<f32>; 2],
    strokes: Vec<f64>,
    zero: Complex64,
    shares: [f64; 8],
}

#[derive(Debug)]
pub(super) struct Light<'a> {
    known: &'a Known,
    blur: Blur,
    spread: Option<Spread>,
    zoom: Zoom,
    pub strokes: Vec<f32>,
    /// The zero order, unless even the modulated light is to have none.
    zero: Option<Complex32>,
    beam: Vec<Complex32>,
    transfer: Transfer<'a>,
    /// The light that leaves the panel, the spectrum behind the transfer function, and the window's.
    /// In the far field the spectrum is the window's, and has the panel's gradient in its place.
    panel: Buffer<Complex32>,
    spectrum: Buffer<Complex32>,
    field: Buffer<Complex32>,
    /// The last pattern's, with a mean of about 1, or the gradient by it.
    pub intensity: Array2<f32>,
    sums: Sums,
}

impl<'a> Light<'a> {
    /// For a distance of up to `furthest`.
    pub(super) fn new(
        known: &'a Known,
        window: Window,
        furthest: f64,
        has_zero_order: bool,
    ) -> Result<Self> {
        let (Known { units, grid, .. }, host) = (known, &Backend::HOST);
        let (size, samples) = (units.size, window.size[0] * window.size[1]);
        let origin = grid.origin().map(|it| it as f64);
        let (spread, zoom, frequencies);
        if units.is_far {
            let at = |i: usize, sample: usize| {
                (window.first[i] + sample as f64 * window.step) / size[i] as f64
            };
            frequencies =
                [0, 1].map(|i| Vec::from_iter((0..window.size[i]).map(|sample| at(i, sample))));
            let (first, step) =
                ([0, 1].map(|i| -at(i, 0)), size.map(|side| -window.step / side as f64));
            (spread, zoom) = (None, Zoom::new(host, (size, origin), window.size, (first, step))?);
        } else {
            let period = [0, 1].map(|i| {
                let ends = [window.first[i], window.first[i] + window.size[i] as f64 * window.step];
                let span = ends[1].max(origin[i]) - ends[0].min(-origin[i]);
                let drift = 1.1 * (0.5 + known.axis[i].abs()) * units.drift(furthest)[i].abs();
                2 * smooth_length(((span + drift) / 2.0) as usize + 8)
            });
            frequencies = period
                .map(|side| Vec::from_iter((0..side).map(|at| at as f64 / side as f64 - 0.5)));
            let (first, step) = (
                [0, 1].map(|i| (window.first[i] + origin[i]) / period[i] as f64),
                period.map(|it| window.step / it as f64),
            );
            zoom = Zoom::new(
                host,
                (period, period.map(|it| it as f64 / 2.0)),
                window.size,
                (first, step),
            )?;
            spread = Some(Spread {
                fft: Transform::new(host, period)?,
                padded: Buffer::zeros(host, period[0] * period[1])?,
            });
        }
        let bins = frequencies[0].len() * frequencies[1].len();
        Ok(Self {
            known,
            blur: Blur::new(host, *grid, vec![Default::default()])?,
            spectrum: Buffer::zeros(host, if units.is_far { grid.pixels() } else { bins })?,
            spread,
            zoom,
            strokes: Vec::new(),
            zero: has_zero_order.then_some(Complex32::ZERO),
            beam: known.beam.clone(),
            transfer: Transfer::new(known, frequencies),
            panel: Buffer::zeros(host, grid.pixels())?,
            field: Buffer::zeros(host, samples)?,
            intensity: Array2::zeros((window.size[1], window.size[0])),
            sums: Sums {
                maps: [(); 2].map(|()| Array2::zeros((size[1], size[0]))),
                strokes: vec![0.0; known.levels],
                zero: Complex64::ZERO,
                shares: [0.0; 8],
            },
        })
    }

    /// Takes these values of the unknowns.
    pub(super) fn set(&mut self, unknowns: &Unknowns, values: &[f64]) {
        let known = self.known;
        self.strokes = unknowns.strokes(values).map(|it| it as f32).collect();
        self.zero = self.zero.map(|_| narrow(zero_order(values)));
        self.transfer.set(values);
        self.blur.channels[0] = (shares(values), 1.0);
        let (maps, width) =
            ([&unknowns.beam, &unknowns.wavefront].map(|it| it.map(values)), known.grid.width());
        let [amplitudes, phases] = maps.each_ref().map(|map| passes::values(map).par_chunks(width));
        // A chequerboard puts the spectrum's middle in the middle.
        let chequer = f32::from(self.spread.is_some());
        let rows =
            (self.beam.par_chunks_mut(width), known.beam.par_chunks(width), amplitudes, phases)
                .into_par_iter();
        each(
            rows.enumerate(),
            #[inline(always)]
            |(row, (beam, known, amplitudes, phases))| {
                for (col, (beam, known)) in beam.iter_mut().zip(known).enumerate() {
                    *beam = known
                        * polar(
                            amplitudes[col].min(20.0).exp(),
                            phases[col] * FRAC_1_PI + chequer * ((row + col) % 2) as f32,
                        );
                }
            },
        );
    }

    /// The scale of the window's transform.
    fn scale(&self) -> f64 {
        if self.spread.is_some() {
            1.0 / self.transfer.factors.len() as f64
        } else {
            (self.beam.len() as f64).powf(-0.5)
        }
    }

    /// Makes the intensity a pattern's.
    pub(super) fn show(&mut self, pattern: usize) -> Result<()> {
        let (width, scale, bins) = (self.known.grid.width(), self.scale(), self.transfer.width());
        let Self {
            known,
            blur,
            spread,
            zoom,
            strokes,
            zero,
            beam,
            transfer,
            panel,
            spectrum,
            field,
            ..
        } = self;
        let levels = known.frames[pattern].as_slice().expect("the layout is standard");
        each(
            panel.host_values().par_chunks_mut(width).zip(levels.par_chunks(width)),
            #[inline(always)]
            |(row, levels)| {
                row.iter_mut()
                    .zip(levels)
                    .for_each(|(u, &level)| *u = strokes[usize::from(level)].into());
            },
        );
        blur.forward(At::channel(0), Io::InPlace(panel, 0))?;
        let zero = zero.unwrap_or_else(|| -narrow(total(panel.host_values()) / beam.len() as f64));
        each(
            panel.host_values().par_chunks_mut(width).zip(beam.par_chunks(width)),
            #[inline(always)]
            |(row, beam)| {
                row.iter_mut().zip(beam).for_each(|(u, beam)| *u = (*u + zero) * beam);
            },
        );
        if let Some(Spread { fft, .. }) = spread {
            let light = &*panel.host_values();
            spectrum.host_values().par_chunks_mut(bins).enumerate().for_each(|(row, wide)| {
                let own = light.get(row * width..(row + 1) * width).unwrap_or_default();
                wide[..own.len()].copy_from_slice(own);
                wide[own.len()..].fill(Complex32::ZERO);
            });
            fft.apply(Direction::Forward, 1, 1.0, Io::InPlace(spectrum, 0))?;
            multiply(spectrum.host_values(), &transfer.factors);
            zoom.apply(Direction::Forward, scale, spectrum, field)?;
        } else {
            zoom.apply(Direction::Forward, scale, panel, field)?;
            multiply(field.host_values(), &transfer.factors);
        }
        let rows = values_mut(&mut self.intensity)
            .par_chunks_mut(RUN)
            .zip(self.field.host_values().par_chunks(RUN));
        each(
            rows,
            #[inline(always)]
            |(row, field)| row.iter_mut().zip(field).for_each(|(it, u)| *it = u.norm_sqr()),
        );
        Ok(())
    }

    /// Takes the gradient that stands in the intensity's place back to the sums.
    pub(super) fn take_back(&mut self, pattern: usize) -> Result<()> {
        let has_zero_order = self.zero.is_some();
        let (width, scale, bins) = (self.known.grid.width(), self.scale(), self.transfer.width());
        let Self {
            known,
            blur,
            spread,
            zoom,
            beam,
            transfer,
            panel,
            spectrum,
            field,
            intensity,
            sums,
            ..
        } = self;
        let by_intensity = values(intensity).par_chunks(RUN);
        let (by_transfer, transfer) =
            (transfer.sums.par_chunks_mut(RUN), transfer.factors.par_chunks(RUN));
        let (back, stride) = if let Some(Spread { fft, padded, .. }) = spread {
            each(
                field.host_values().par_chunks_mut(RUN).zip(by_intensity),
                #[inline(always)]
                |(field, slopes)| {
                    field.iter_mut().zip(slopes).for_each(|(u, slope)| *u *= 2.0 * slope);
                },
            );
            zoom.apply(Direction::Adjoint, scale, field, padded)?;
            let all = (
                padded.host_values().par_chunks_mut(RUN),
                spectrum.host_values().par_chunks(RUN),
                transfer,
                by_transfer,
            );
            each(
                all.into_par_iter(),
                #[inline(always)]
                |(back, light, transfer, sums)| {
                    for ((g, u), (transfer, sum)) in
                        back.iter_mut().zip(light).zip(transfer.iter().zip(sums))
                    {
                        (*sum, *g) = (*sum + *g * u.conj(), *g * transfer.conj());
                    }
                },
            );
            fft.apply(Direction::Adjoint, 1, 1.0, Io::InPlace(padded, 0))?;
            (padded, bins)
        } else {
            let all =
                (field.host_values().par_chunks_mut(RUN), by_intensity, transfer, by_transfer);
            each(
                all.into_par_iter(),
                #[inline(always)]
                |(field, slopes, transfer, sums)| {
                    for ((u, slope), (transfer, sum)) in
                        field.iter_mut().zip(slopes).zip(transfer.iter().zip(sums))
                    {
                        sum.re += 2.0 * slope * u.norm_sqr();
                        *u *= transfer.conj() * (2.0 * slope);
                    }
                },
            );
            zoom.apply(Direction::Adjoint, scale, field, spectrum)?;
            (spectrum, width)
        };
        let [amplitudes, phases] =
            sums.maps.each_mut().map(|map| values_mut(map).par_chunks_mut(width));
        let rows = (
            panel.host_values().par_chunks_mut(width),
            back.host_values().par_chunks(stride),
            beam.par_chunks(width),
            amplitudes,
            phases,
        );
        each(
            rows.into_par_iter(),
            #[inline(always)]
            |(light, back, beam, amplitudes, phases)| {
                for ((u, g), (beam, (amplitude, phase))) in light
                    .iter_mut()
                    .zip(back)
                    .zip(beam.iter().zip(amplitudes.iter_mut().zip(phases)))
                {
                    let product = g * u.conj();
                    (*amplitude, *phase, *u) =
                        (*amplitude + product.re, *phase + product.im, g * beam.conj());
                }
            },
        );
        let total = total(panel.host_values());
        if has_zero_order {
            sums.zero += total;
        } else {
            let mean = narrow(total / beam.len() as f64);
            panel.host_values().par_iter_mut().with_min_len(RUN).for_each(|g| *g -= mean);
        }
        blur.adjoint(At::channel(0), panel, 0)?;
        sums.shares
            .iter_mut()
            .zip(blur.slopes.iter().flatten().flatten())
            .for_each(|(sum, slope)| *sum += slope);
        let levels = known.frames[pattern].as_slice().expect("the layout is standard");
        let of_run = |(levels, slopes): (&[u16], &[Complex32])| {
            let mut sums = vec![0.0; known.levels];
            levels.iter().zip(slopes).for_each(|(&at, g)| sums[usize::from(at)] += f64::from(g.re));
            sums
        };
        let runs = levels.par_chunks(16 * RUN).zip(panel.host_values().par_chunks(16 * RUN));
        for run in runs.map(of_run).collect::<Vec<_>>() {
            sums.strokes.iter_mut().zip(run).for_each(|(sum, more)| *sum += more);
        }
        Ok(())
    }

    /// Adds the gradient of all the patterns since the last call.
    pub(super) fn add_gradient(
        &mut self,
        unknowns: &Unknowns,
        values: &[f64],
        gradient: &mut [f64],
    ) {
        let Self { sums, transfer, .. } = self;
        transfer.add_gradient(values, gradient);
        for (surface, map) in [&unknowns.beam, &unknowns.wavefront].into_iter().zip(&mut sums.maps)
        {
            surface.add_gradient(map, gradient);
            values_mut(map).par_chunks_mut(RUN).for_each(|run| run.fill(0.0));
        }
        for (modes, sum) in unknowns.response.iter().zip(&mut sums.strokes) {
            gradient[RESPONSE]
                .iter_mut()
                .zip(modes)
                .for_each(|(total, mode)| *total += mode * *sum);
            *sum = 0.0;
        }
        let (zero, shares) = (std::mem::take(&mut sums.zero), std::mem::take(&mut sums.shares));
        for (first, part) in [(ZERO.start, &[zero.re, zero.im][..]), (SHARES.start, &shares)] {
            gradient[first..].iter_mut().zip(part).for_each(|(sum, more)| *sum += more);
        }
    }
}

fn multiply(values: &mut [Complex32], factors: &[Complex32]) {
    each(
        values.par_chunks_mut(RUN).zip(factors.par_chunks(RUN)),
        #[inline(always)]
        |(values, factors)| {
            values.iter_mut().zip(factors).for_each(|(u, factor)| *u *= factor);
        },
    );
}

/// A sum that repeats bit for bit.
fn total(values: &[Complex32]) -> Complex64 {
    let runs: Vec<Complex32> = values.par_chunks(RUN).map(|run| run.iter().sum()).collect();
    runs.iter().map(|it| Complex64::new(it.re.into(), it.im.into())).sum()
}

#[cfg(test)]
mod tests {
    use super::super::plane::Plane;
    use super::super::unknowns::{FILL, IRIS, Z};
    use super::*;
    use crate::{Grid, Optics};

    #[test]
    fn its_gradient_is_that_of_finite_differences() {
        let (grid, mut random) =
            (Grid::new([40, 30], [8e-6, 7e-6]).unwrap(), fastrand::Rng::with_seed(2));
        for (plane, has_zero_order) in
            [(Plane::At(2e-3), true), (Plane::FarField(0.1), true), (Plane::FarField(0.1), false)]
        {
            let units = plane.units(&Optics::new(grid, &[5e-7]).unwrap(), 0);
            let frames = vec![Array2::from_shape_fn((30, 40), |_| random.u16(..256))];
            let beam = vec![Complex32::ONE; grid.pixels()];
            let known =
                Known { units, grid, frames, levels: 256, beam, z: plane.z(), axis: [0.0; 2] };
            let (unknowns, window) = (
                Unknowns::new(&units, 8),
                Window { size: [36, 28], first: [-9.2, -7.3], step: 0.5 },
            );
            let mut values = Vec::from_iter(unknowns.values.iter().map(|_| 0.1 * random.f64()));
            (values[FILL], values[RESPONSE.start], values[IRIS.end - 1]) =
                (0.8, 2.0, if units.is_far { 0.0 } else { 0.4 });
            let weights = Array2::from_shape_fn((28, 36), |_| random.f32() - 0.5);
            let mut light = Light::new(&known, window, 3e-3, has_zero_order).unwrap();
            let loss = |light: &mut Light, values: &[f64]| {
                light.set(&unknowns, values);
                light.show(0).unwrap();
                light.intensity.iter().zip(&weights).map(|(a, b)| f64::from(a * b)).sum::<f64>()
            };
            let mut gradient = vec![0.0; values.len()];
            loss(&mut light, &values);
            light.intensity.assign(&weights);
            light.take_back(0).unwrap();
            light.add_gradient(&unknowns, &values, &mut gradient);
            let is_idle = |index: &usize| units.is_far && IRIS.contains(index);
            for index in (Z..values.len()).filter(|index| !is_idle(index)) {
                let step = if IRIS.contains(&index) { 1e-4 } else { 2e-3 };
                let [above, below] = [step, -step].map(|step| {
                    let mut moved = values.clone();
                    moved[index] += step;
                    loss(&mut light, &moved)
                });
                let (found, wanted) = (gradient[index], (above - below) / (2.0 * step));
                let slack = 3e-5 / step + 0.02 * wanted.abs();
                assert!((found - wanted).abs() < slack, "{plane:?}, {index}: {found}, {wanted}");
            }
        }
    }
}
