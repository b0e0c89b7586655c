//! `info`: what a file holds.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::command::Command;
use super::points::tell_of_model;
use crate::depth_map::DepthMap;
use crate::io::{self, FieldFormat, ImageFormat, Record};
use crate::job::journal::{Journal, Stage};
use crate::job::resolve::Reporting;
use crate::job::settings::{Group, Input, settings, show_length, show_list, show_number};
use crate::{Error, Result};

pub(super) const COMMAND: Command = Command {
    name: "info",
    about: "Show what a model, a picture, a depth map, a field or a fringe image holds",
    examples: "\
Examples:
  holo-gen info data/knot.ply
  holo-gen info knot.png --json",
    groups: &[Subject::SETTINGS, Reporting::SETTINGS],
    run: |merged, journal| run(&merged.read::<Subject>()?.file.0, journal),
};

settings! {
    /// What to describe.
    struct Subject under "Input" {
        /// A model, a picture, a depth map, a field or a fringe image
        file: Input,
    }
}

fn run(path: &Path, journal: &mut Journal) -> Result<()> {
    journal.enter(Stage::Read)?;
    if let Some(plate) = io::StoredPlate::open(path)? {
        let (kind, [width, height]) = (plate.bits.map_or("field", |_| "image"), plate.size);
        hologram(journal, kind, plate.format, [plate.channels, height, width]);
        plate.bits.into_iter().for_each(|bits| plain(journal, "bits", bits));
        record(journal, &plate.record);
        return Ok(());
    }
    if let Some(format) = io::number_format(path) {
        return numbers(journal, path, format);
    }
    match FieldFormat::of(path) {
        Some(format) => field(journal, path, format),
        None if io::santec::is_santec(path) => image(journal, path),
        None if io::is_model(path) => model(journal, path),
        None if io::is_image(path) || ImageFormat::of(path) == Some(ImageFormat::Gds) => {
            image(journal, path)
        }
        None => {
            std::fs::metadata(path).map_err(|cause| Error::io(path, cause))?;
            let (fields, images) = (FieldFormat::EXTENSIONS, ImageFormat::EXTENSIONS);
            let reason = format!(
                "the name must end as a model's (.ply, .las, .laz, .xyz, .csv, .gltf, .glb, .obj or .stl), a field's \
                 ({fields}), an image's (.jpg, {images}) or a depth map's (.exr or .pfm)"
            );
            Err(Error::format(path, None, reason))
        }
    }
}

fn model(journal: &mut Journal, path: &Path) -> Result<()> {
    let model = io::read_model(path)?;
    let cloud = model.cloud();
    tell_of_model(&model, journal);
    plain(journal, "kind", "model");
    plain(journal, "format", model.format());
    plain(journal, "points", cloud.len());
    if let Some([low, high]) = cloud.bounds() {
        plain(journal, "bbox_min", json!(low));
        plain(journal, "bbox_max", json!(high));
        let extent = [0, 1, 2].map(|i| high[i] - low[i]);
        row(journal, "extent", json!(extent), &show_list(&extent, show_number));
    }
    let properties = [
        Some("position"),
        cloud.colors().map(|_| "color"),
        cloud.amplitudes().map(|_| "amplitude"),
        cloud.phases().map(|_| "phase"),
        cloud.splats().map(|_| "splat"),
    ];
    plain(journal, "properties", properties.into_iter().flatten().collect::<Json>());
    Ok(())
}

fn field(journal: &mut Journal, path: &Path, format: FieldFormat) -> Result<()> {
    let field = io::read_field(path)?;
    let values = field.view();
    hologram(journal, "field", format.name(), values.dim().into());
    let (mut peaks, mut rms) = (Vec::new(), Vec::new());
    for channel in values.outer_iter() {
        let intensities = channel.iter().map(|z| f64::from(z.re).powi(2) + f64::from(z.im).powi(2));
        let (peak, sum) = intensities.fold((0.0, 0.0), |(peak, sum), i| (i.max(peak), sum + i));
        peaks.push(peak.sqrt());
        rms.push((sum / channel.len() as f64).sqrt());
    }
    row(journal, "amplitude_max", json!(peaks), &show_list(&peaks, show_number));
    row(journal, "amplitude_rms", json!(rms), &show_list(&rms, show_number));
    record(journal, field.record());
    Ok(())
}

fn image(journal: &mut Journal, path: &Path) -> Result<()> {
    let image = io::read_fringes(path)?;
    hologram(journal, "image", &image.format, image.levels.dim().into());
    plain(journal, "bits", if image.record.is_bilevel() { 1 } else { image.bits });
    plain(journal, "level_min", json!(image.levels.iter().min()));
    plain(journal, "level_max", json!(image.levels.iter().max()));
    if image.levels.dim().0 == 1 && image.record.format_version.is_none() && io::is_image(path) {
        holes(journal, &io::read_depth(path)?);
    }
    record(journal, &image.record);
    Ok(())
}

/// A file of real numbers: a depth map or, if it is in colour, a picture.
fn numbers(journal: &mut Journal, path: &Path, format: &str) -> Result<()> {
    let depth = match io::read_depth(path) {
        Ok(depth) => depth,
        Err(error) => {
            let picture = io::read_picture(path).map_err(|_| error)?;
            hologram(journal, "picture", format, picture.view().dim().into());
            return Ok(());
        }
    };
    let [width, height] = depth.size();
    hologram(journal, "depth", format, [1, height, width]);
    plain(journal, "missing", depth.missing());
    plain(journal, "range", json!(depth.range()));
    holes(journal, &depth);
    Ok(())
}

/// What a depth map holds besides its zeros, if they are a camera's holes.
fn holes(journal: &mut Journal, depth: &DepthMap) {
    if depth.has_holes_at_zero() {
        let readings = depth.clone().with_no_reading(0.0);
        plain(journal, "zeros", readings.missing() - depth.missing());
        plain(journal, "nonzero_range", json!(readings.range()));
    }
}

fn hologram(
    journal: &mut Journal,
    kind: &str,
    format: &str,
    [channels, height, width]: [usize; 3],
) {
    plain(journal, "kind", kind);
    plain(journal, "format", format);
    row(journal, "size", json!([width, height]), &format!("{width}x{height}"));
    plain(journal, "channels", channels);
}

fn record(journal: &mut Journal, record: &Record) {
    let lengths = [
        ("pitch", record.pitch.as_ref().map(|pitch| &pitch[..])),
        ("wavelengths", record.wavelengths.as_deref()),
    ];
    for (name, list) in lengths {
        let shown = list.map_or("not recorded".into(), |list| show_list(list, show_length));
        row(journal, name, json!(list), &shown);
    }
    if let Some(encoding) = &record.encoding {
        plain(journal, "encoding", encoding.as_str());
    }
    if let Some(powers) = &record.powers {
        row(journal, "powers", json!(powers), &show_list(powers, show_number));
    }
    if let Some(gain) = record.gain {
        row(journal, "gain", json!(gain), &show_number(gain));
    }
    if let Some(caught) = &record.caught {
        row(journal, "caught", json!(caught), &show_list(caught, show_number));
    }
    journal.fact("format_version", record.format_version);
    journal.fact("job", record.job.clone());
    for (index, (name, value)) in record.job.iter().enumerate() {
        line(journal, if index == 0 { "job" } else { "" }, &format!("{name} = {value}"));
    }
}

/// A fact that reads well as it is.
fn plain(journal: &mut Journal, name: &str, value: impl Into<Json>) {
    let value = value.into();
    let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    let word = |item: &Json| item.as_str().map_or_else(|| item.to_string(), Into::into);
    let shown = items.iter().map(word).collect::<Vec<_>>().join(", ");
    row(journal, name, value, &shown);
}

/// A fact, for programs and for people.
fn row(journal: &mut Journal, name: &str, value: Json, shown: &str) {
    journal.fact(name, value);
    line(journal, name, shown);
}

fn line(journal: &mut Journal, name: &str, shown: &str) {
    journal.answer(format!("{name:<14} {shown}"));
}
