//! From each wavelength's unknowns to a bench, and a report of it.

use std::f64::consts::TAU;

use ndarray::{Array2, ArrayView2};

use super::fit::{self, Fitted, Task};
use super::patterns::Patterns;
use super::pictures::{Pictures, refusal};
use super::plane::Plane;
use super::unknowns::{FILL, IRIS, Z, crosstalk, zero_order};
use crate::backend::Backend;
use crate::panel::{Beam, Iris, Panel};
use crate::solving::Progress;
use crate::values::require;
use crate::{Bench, Camera, Device, Error, Monitor, Optics, Result};

/// A camera that sees fewer each way is the likeliest cause of a failure.
const SPECKLES: f64 = 60.0;

/// What one wavelength's pictures say of the bench.
#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    pub(crate) error: f64,
    pub(crate) correlation: f64,
    pub(crate) wavefront: Array2<f32>,
    pub(crate) aberration: f64,
    pub(crate) beam: Array2<f32>,
    pub(crate) response: Vec<f64>,
    pub(crate) detail: [Array2<f32>; 2],
}

impl Finding {
    /// On the two pictures that the fit never saw: the rms of what was expected less what was seen, over
    /// the rms of what was seen. It includes the camera's noise.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// The lesser correlation of those pictures with what was expected.
    pub fn correlation(&self) -> f64 {
        self.correlation
    }

    /// The aberration in radians that is left after any flatness map, indexed `[row, col]`.
    pub fn wavefront(&self) -> ArrayView2<'_, f32> {
        self.wavefront.view()
    }

    /// Its rms over the beam's light.
    pub fn aberration(&self) -> f64 {
        self.aberration
    }

    /// The beam's intensity, with a peak of 1.
    pub fn beam(&self) -> ArrayView2<'_, f32> {
        self.beam.view()
    }

    /// Each grey level's phase in radians, from that of the zero order.
    pub fn response(&self) -> &[f64] {
        &self.response
    }

    /// A part of a held-out picture as it was expected, and as it is, in the camera's counts.
    pub fn detail(&self) -> [ArrayView2<'_, f32>; 2] {
        self.detail.each_ref().map(|it| it.view())
    }
}

/// A bench as its pictures show it.
#[derive(Debug, Clone, PartialEq)]
pub struct Calibration {
    pub(crate) bench: Bench,
    pub(crate) findings: Vec<Finding>,
}

impl Calibration {
    /// Fits the bench to a picture of each of the patterns, in their order: a camera's linear counts,
    /// indexed `[row, col]`. `camera_pitch` is in metres, and needs only to be within a factor of 3.
    ///
    /// The `known` bench gives what no picture shows or what is to be kept: the flip, the phase's sign in
    /// the far field, a maker's flatness map, an iris off the axis, the encoding, and an added grating or
    /// lens. Its response, wavefront and Zernike terms are replaced.
    ///
    /// # Errors
    /// If pictures are dark, saturated, shuffled or unrelated, or no bench predicts them.
    pub fn fit(
        patterns: &Patterns,
        pictures: &[Array2<f32>],
        camera_pitch: f64,
        known: &Bench,
        device: Device,
        monitor: &Monitor,
    ) -> Result<Self> {
        let backend = &Backend::open(device)?;
        Self::of(
            &Task { backend, patterns, pitch: camera_pitch, bench: known, is_check: false },
            pictures,
            monitor,
        )
    }

    /// Tells how well a bench predicts new pictures, as it is. Only the camera is found again, and the
    /// result's bench differs in nothing else.
    pub fn check(
        patterns: &Patterns,
        pictures: &[Array2<f32>],
        camera_pitch: f64,
        bench: &Bench,
        device: Device,
        monitor: &Monitor,
    ) -> Result<Self> {
        let backend = &Backend::open(device)?;
        Self::of(
            &Task { backend, patterns, pitch: camera_pitch, bench, is_check: true },
            pictures,
            monitor,
        )
    }

    pub(crate) fn of(task: &Task, pictures: &[Array2<f32>], monitor: &Monitor) -> Result<Self> {
        let Task { backend, patterns, pitch, bench, is_check } = *task;
        let all = backend.finish_after(fit_each(task, pictures, monitor))?;
        let mut findings = Vec::from_iter(all.iter().map(|it| finding(&it.0)));
        if !is_check {
            let bench = found_bench(patterns, &all, &findings, (bench, pitch))?;
            return bench.check(&patterns.optics).map(|()| Self { bench, findings });
        }
        let stretch = if let Plane::FarField(nominal) = patterns.plane {
            bench.focal_length / nominal
        } else {
            1.0
        };
        let wavefronts = bench.encoding().panel.wavefront;
        for (channel, finding) in findings.iter_mut().enumerate() {
            if let Some(map) = crate::panel::of_channel(&wavefronts, channel) {
                (finding.wavefront, finding.aberration) =
                    (map.clone(), aberration(map, &finding.beam));
            }
        }
        Ok(Self { bench: bench.clone().camera(camera(&all, stretch, |_| [0.0; 2])?), findings })
    }

    /// For the optimisers, `spots` and `reconstruct`. It has the camera.
    pub fn bench(&self) -> &Bench {
        &self.bench
    }

    /// One for each wavelength.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The largest of the findings' errors.
    pub fn error(&self) -> f64 {
        self.findings.iter().map(|it| it.error).fold(0.0, f64::max)
    }
}

/// A channel's fit, with its camera's black level and any saturation.
type Channel = (Fitted, f64, Option<f64>);

fn fit_each(task: &Task, pictures: &[Array2<f32>], monitor: &Monitor) -> Result<Vec<Channel>> {
    let Task { patterns, pitch, bench, is_check, .. } = *task;
    patterns.plane.check(&patterns.optics, bench)?;
    require((1e-8..=1e-3).contains(&pitch), "camera pitch", || {
        format!("{pitch} m is not between 10 nm and 1 mm")
    })?;
    let (bits, needed) = (bench.encoding().bits(), patterns.frames().len());
    require(!is_check || bits == patterns.bits, "bits", || {
        format!("the bench has {bits}, and the patterns {}", patterns.bits)
    })?;
    if pictures.len() != needed {
        return Err(refusal(format!("there are {}, for {needed} patterns", pictures.len())));
    }
    let pictures = Vec::from_iter(pictures.iter().map(|it| it.as_standard_layout()));
    let of_channel = |(channel, all)| {
        Pictures::new(
            all,
            (0..Patterns::COUNT).map(|it| patterns.name(channel * Patterns::COUNT + it)).collect(),
        )
    };
    let sets =
        pictures.chunks(Patterns::COUNT).enumerate().map(of_channel).collect::<Result<Vec<_>>>()?;
    if let Some(odd) = sets.iter().find(|it| it.size() != sets[0].size()) {
        return Err(refusal(format!("{} is not the size of {}", odd.names[0], sets[0].names[0])));
    }
    let mut progress = Progress::new(monitor, sets.len() * fit::STEPS);
    let fit = |(channel, pictures): (usize, &Pictures)| {
        let grain = patterns.plane.units(&patterns.optics, channel).grain;
        let speckles = pictures.size()[0].min(pictures.size()[1]) as f64 * pitch / grain;
        let fitted = match fit::fit(task, channel, pictures, &mut progress) {
            Err(Error::Invalid { name, reason }) if name == "pictures" && speckles < SPECKLES => {
                return Err(refusal(format!(
                    "the camera is only {speckles:.0} speckles across, and needs {SPECKLES}; use a shorter lens or \
                     more of the sensor. Else {reason}"
                )));
            }
            fitted => fitted?,
        };
        let offset =
            fitted.held_out.iter().map(|it| it.offset).sum::<f32>() / fitted.held_out.len() as f32;
        Ok((
            fitted,
            f64::from(pictures.floor + offset * pictures.bright),
            pictures.saturates.then_some(pictures.top.into()),
        ))
    };
    let all = sets.iter().enumerate().map(fit).collect::<Result<_>>()?;
    monitor.report(1.0).map(|()| all)
}

/// So that a panel file is short.
fn rounded(value: f64, decimals: i32) -> f64 {
    (value * 10f64.powi(decimals)).round() / 10f64.powi(decimals)
}

fn aberration(wavefront: &Array2<f32>, beam: &Array2<f32>) -> f64 {
    let moment = |power| {
        wavefront
            .iter()
            .zip(beam)
            .map(|(&phase, &light)| f64::from(light * phase.powi(power)))
            .sum::<f64>()
    };
    (moment(2) / moment(0) - (moment(1) / moment(0)).powi(2)).max(0.0).sqrt()
}

fn finding(fitted: &Fitted) -> Finding {
    let Fitted { known, unknowns, held_out, .. } = fitted;
    let mut beam = unknowns.beam.map(&unknowns.values);
    beam.iter_mut()
        .zip(&known.beam)
        .for_each(|(it, known)| *it = (2.0 * *it).exp() * known.norm_sqr());
    beam /= beam.fold(0.0, |peak, &it| it.max(peak));
    let wavefront = unknowns.wavefront.map(&unknowns.values);
    let zero = zero_order(&unknowns.values).arg();
    let strokes = Vec::from_iter(unknowns.strokes(&unknowns.values).map(|phase| phase - zero));
    let turns = (strokes[0] / TAU).round();
    Finding {
        error: (held_out.iter().map(|it| it.error.powi(2)).sum::<f64>() / held_out.len() as f64)
            .sqrt(),
        correlation: held_out.iter().map(|it| it.correlation).fold(1.0, f64::min),
        aberration: aberration(&wavefront, &beam),
        wavefront,
        beam,
        response: strokes.iter().map(|phase| rounded(phase - TAU * turns, 4)).collect(),
        detail: fitted.detail.clone(),
    }
}

/// In a plane that is `stretch` times as large as the fit's, and whose axis is at each channel's place in that.
fn camera(all: &[Channel], stretch: f64, axis: impl Fn(&Fitted) -> [f64; 2]) -> Result<Camera> {
    let place = |(fitted, ..): &Channel| {
        let (matrix, origin) = (fitted.camera.matrix(0), fitted.camera.pixel(0, axis(fitted)));
        [0, 1].map(|i| {
            [matrix[i][0] / stretch, matrix[i][1] / stretch, origin[i]].map(|it| rounded(it, 3))
        })
    };
    let camera = Camera::new(all[0].0.camera.size(), &Vec::from_iter(all.iter().map(place)))?;
    let black = rounded(all.iter().map(|it| it.1).sum::<f64>() / all.len() as f64, 4);
    match all.iter().filter_map(|it| it.2).reduce(f64::max).filter(|&top| top > black) {
        Some(saturation) => camera.levels(black, saturation),
        None => Ok(camera),
    }
}

fn iris(all: &[Channel], optics: &Optics) -> Result<Option<Iris>> {
    // The longest wavelength's band is the widest, and has most of the rim in it.
    let longest = optics.wavelengths().iter().position(|&it| it == optics.longest_wavelength());
    let Fitted { unknowns, known, .. } = &all[longest.expect("one is the longest")].0;
    let [x, y, radius] =
        [0, 1, 2].map(|i| (unknowns.values[IRIS.start + i] * known.units.sines[0]).asin());
    (radius > 0.0).then(|| Iris::new(2.0 * radius, [x, -y])).transpose()
}

fn found_bench(
    patterns: &Patterns,
    all: &[Channel],
    findings: &[Finding],
    (known, pitch): (&Bench, f64),
) -> Result<Bench> {
    let each = || all.iter().map(|it| &it.0);
    let mean = |of: &dyn Fn(&Fitted) -> f64| each().map(of).sum::<f64>() / all.len() as f64;
    let blurs = each().map(|it| crosstalk(&it.unknowns.values)).collect::<Result<Vec<_>>>()?;
    let reflection = |Fitted { unknowns, known, .. }: &Fitted| {
        let mut map = Array2::zeros((known.grid.height(), known.grid.width()));
        unknowns.reflection_into(&unknowns.values, &mut map);
        map
    };
    let has_reflection = each().any(|it| it.unknowns.reflection_base.is_some());
    let reflections = each().filter(|_| has_reflection).map(reflection).collect();
    let encoding = known.encoder.clone().unwrap_or_default().adjust_panel(|old| {
        // The phases are written as the sign will take them, and a flatness map keeps its meaning.
        let sign = if old.inverted { -1.0 } else { 1.0 };
        let phases =
            findings.iter().map(|it| it.response.iter().map(|phase| sign * phase).collect());
        Panel {
            flatness: old.flatness,
            grating: old.grating,
            lens: old.lens,
            flip: old.flip,
            inverted: old.inverted,
            ..Panel::new()
        }
        .bits(patterns.bits)
        .level_phases_by_channel(phases.collect())
        .wavefront(findings.iter().map(|it| it.wavefront.clone()).collect())
        .crosstalk(&blurs)
        .zero_order_phase(reflections)
    });
    let beams = findings
        .iter()
        .map(|it| Beam::measured(it.beam.mapv(f64::from).view()))
        .collect::<Result<_>>()?;
    let shares = Vec::from_iter(
        each()
            .map(|it| zero_order(&it.unknowns.values).norm_sqr())
            .map(|power| rounded(power / (1.0 + power), 5)),
    );
    let mut bench =
        known.clone().encoder(encoding).beam(Beam::by_channel(beams)).zero_orders(&shares);
    let counted = blurs.iter().map(|it| it.counted()).sum::<f64>() / blurs.len() as f64;
    let fill = Some(mean(&|it| it.unknowns.values[FILL])).filter(|&fill| fill >= 0.01);
    bench.fill_factor = fill.map(|fill| rounded(fill + counted, 4).min(1.0));
    let camera = match patterns.plane {
        Plane::FarField(nominal) => {
            bench.focal_length = rounded(nominal * mean(&|it| pitch / it.camera.pitch(0)), 7);
            camera(all, bench.focal_length / nominal, |_| [0.0; 2])?
        }
        Plane::At(z) => {
            bench.focus_offsets =
                each().map(|it| rounded(1e-3 * it.unknowns.values[Z], 8)).collect();
            bench.iris = iris(all, &patterns.optics)?;
            // The view follows an iris beside the axis, which the fit may have moved.
            let followed = bench.iris.filter(Iris::stops_zero_order);
            let sines = followed.map_or([0.0; 2], |it| it.tilt().map(f64::sin));
            camera(all, 1.0, |Fitted { known, unknowns, .. }| {
                [0, 1].map(|i| {
                    (z + 1e-3 * unknowns.values[Z])
                        * (sines[i] - [1.0, -1.0][i] * known.axis[i] * known.units.sines[i])
                })
            })?
        }
    };
    Ok(bench.camera(camera))
}
