//! What a user should hear of a bench's settings.

use super::groups::{Aperture, Encoder, Parts, Sensor, Uses};
use crate::encode::Encoding;
use crate::job::journal::Journal;
use crate::job::settings::{Group, Layers, Ocular, Scales, Steps, Value, show_length, show_number};
use crate::{Bench, Grid, Optics};

/// The parts that a flag or a config file gives and these uses pass over, as called.
pub(in crate::job) fn idle(layers: &Layers, uses: Uses) -> Vec<String> {
    // An image records the light, for `reconstruct`.
    let light = if uses.light || uses.bits.is_some() { &[] } else { Parts::SETTINGS };
    let idle = light.iter().chain(if uses.iris { &[] } else { Aperture::SETTINGS });
    idle.filter(|it| layers.is_of_job(it)).map(|it| layers.label(it)).collect()
}

/// Whether any iris is that of a calibration's panel file.
pub(in crate::job) fn has_found_iris(layers: &Layers) -> bool {
    layers.has(Sensor::setting("camera_place")) && !layers.is_of_job(Aperture::setting("iris"))
}

/// Says where the iris is, if there is one, since the real one has to match. One that
/// a calibration has found is not the user's to be warned of.
pub(in crate::job) fn tell_of_iris(journal: &mut Journal, bench: &Bench, is_chosen: bool) {
    let Some(iris) = bench.iris else { return };
    let angles = [iris.diameter(), iris.tilt()[0], iris.tilt()[1]];
    let [width, x, y] = angles.map(|angle| show_number(angle.to_degrees()));
    journal.note(format!("the iris is {width}deg wide, and centred {x}deg to +x and {y}deg to +y"));
    if is_chosen && !iris.stops_zero_order() {
        journal.warn(
            "the zero order passes this iris; give its angle alone to put it beside the axis",
        );
    }
    journal.fact("iris", angles);
}

/// Behind an eyepiece, says how large so many pixels look.
pub(in crate::job) fn tell_of_sight(
    scales: Scales,
    pixels: [usize; 2],
    grid: Grid,
    journal: &mut Journal,
) {
    let Some(Ocular { focal_length, .. }) = scales.0 else { return };
    let angles =
        [0, 1].map(|i| 2.0 * (pixels[i] as f64 * grid.pitch()[i] / (2.0 * focal_length)).atan());
    let [across, down] = angles.map(|angle| show_number(angle.to_degrees()));
    journal.note(format!("through the eyepiece, the field of view is {across}deg x {down}deg"));
    journal.fact("field_of_view", angles);
}

pub(super) fn warn_of_unused(encoder: &Encoder, layers: &Layers, journal: &mut Journal) {
    let encoding = encoder.encoding;
    let uses = |field: &str| match field {
        "sideband" => encoding.has_sideband(),
        "anti_alias" => encoding == Encoding::DoublePhase,
        "threshold" => encoding == Encoding::Threshold,
        "levels" | "phase_sign" | "two_pi_level" => encoding.is_phase(),
        "reference_angle" | "reference_point" | "flatness" | "wavefront" | "grating" | "lens"
        | "zernike" => encoding != Encoding::Amplitude,
        _ => true,
    };
    for setting in Encoder::SETTINGS.iter().filter(|setting| !uses(setting.field)) {
        if layers.is_of_job(setting) {
            let (label, name) = (layers.label(setting), encoding.record());
            journal.warn(format!("{label} has no effect on the encoding {name}; leave it out"));
        }
    }
    for (needed, field, is_idle) in [
        ("--flatness", "flatness_level", encoder.flatness.files.is_empty()),
        ("--zernike", "zernike_radius", encoder.zernike.0.is_none()),
        (
            "the phases of --levels",
            "levels_wavelength",
            !matches!(encoder.levels.0, Some(Steps::Measured(_))),
        ),
        (
            "--bit-planes",
            "electrodes",
            encoder.bit_planes.0.is_none() && encoder.electrodes.0.is_some(),
        ),
        ("--electrodes", "electrode_codes", encoder.electrodes.0.is_none()),
        ("--bit-planes", "electrode_flip", encoder.bit_planes.0.is_none()),
    ] {
        let setting = Encoder::setting(field);
        if is_idle && layers.is_of_job(setting) {
            journal.warn(format!("{} has no effect without {needed}", layers.label(setting)));
        }
    }
}

pub(super) fn warn_of_aliasing(encoder: &Encoder, optics: &Optics, journal: &mut Journal) {
    let ([width, height], [px, py]) = (optics.grid().size(), optics.grid().pitch());
    let shortest = (width as f64 * px * px).max(height as f64 * py * py);
    let shortest = shortest / optics.shortest_wavelength();
    if encoder.lens.0.is_some_and(|length| length.0.abs() < shortest) {
        let shortest = show_length(shortest);
        journal.warn(format!("the lens aliases at the panel's edge; one of {shortest} would not"));
    }
}
