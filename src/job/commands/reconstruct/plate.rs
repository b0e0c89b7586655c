//! A plate, or a tile of one, as an eye sees it through a pupil. Only the pixels in the pupil are read.

use super::series::Series;
use super::source::{Content, Source};
use crate::backend::Backend;
use crate::job::journal::{Journal, Stage};
use crate::job::settings::show_length;
use crate::reconstruct::{Eye, Intensity, Mean, Pupil};
use crate::values::Window;
use crate::{Error, Field, Optics, Result, encode};

/// The diameter of a pupil that is not given, in metres and in pixels, whichever is less.
const USUAL: [f64; 2] = [3e-3, 4096.0];

/// The light in the pupil.
pub(super) struct Glimpse {
    eye: Eye,
    /// Of each subframe.
    lights: Vec<Field>,
}

/// Where a plate is looked at.
pub(super) struct Standpoint {
    pub whole: Optics,
    /// The pixels that its files have, as they have them.
    pub held: Window,
    pub pupil: Option<Pupil>,
    /// Whether the pupil's place is given. If not, it is in the middle of those pixels.
    pub is_placed: bool,
}

impl Glimpse {
    pub(super) fn new(
        Standpoint { whole, held, pupil, is_placed }: &Standpoint,
        (series, first): (Series, Source),
        encoder: Option<encode::Options>,
        backend: &Backend,
        journal: &mut Journal,
    ) -> Result<Self> {
        let (grid, pitch) = (whole.grid(), whole.grid().pitch());
        let is_flipped = encoder.as_ref().filter(|_| first.bits().is_some());
        let flipped =
            |it: Window| it.flipped(is_flipped.map_or([false; 2], |it| it.panel.flip), grid.size());
        let angular = || {
            Error::invalid(
                "pupil",
                "a plate is seen through a hole in it; give a length, as in 3mm",
            )
        };
        let hole = pupil.map(|it| it.hole().ok_or_else(angular)).transpose()?;
        let widest = (0..2).map(|i| USUAL[1].min(held.size[i] as f64).max(2.0) * pitch[i]);
        let diameter = hole.map_or(widest.fold(USUAL[0], f64::min), |it| it.0);
        let center = hole.filter(|_| *is_placed).map_or(flipped(*held).center(grid), |it| it.1);
        let eye = Eye::new(grid, flipped(*held), diameter, center)?;
        let [size, x, y] = [diameter, center[0], center[1]].map(show_length);
        journal.note(format!("looking through --pupil {size} --pupil-shift {x},{y}"));

        let (optics, stored) = (eye.window.optics(whole)?, flipped(eye.window).within(*held));
        let encoder = encoder.map(|it| it.within(grid, eye.window.first).aimed(center));
        let (mut first, mut lights) = (Some(first), Vec::new());
        for (index, path) in series.paths.iter().enumerate() {
            journal.enter(Stage::Read)?;
            let like = || series.reader.read_like(path, 0, &held.optics(whole)?);
            let Source { content, record, holds } = first.take().map_or_else(like, Ok)?;
            let content = match content {
                Content::Plate(plate) => match plate.bits {
                    Some(bits) => Content::Fringes(plate.read_levels(stored)?, bits),
                    None => Content::Field(plate.read_field(stored)?),
                },
                Content::Field(field) => Content::Field(field.cropped(stored)),
                Content::Fringes(levels, bits) => {
                    let ([left, top], [right, bottom]) = (stored.first, stored.end());
                    Content::Fringes(
                        levels.slice(ndarray::s![.., top..bottom, left..right]).to_owned(),
                        bits,
                    )
                }
            };
            let source = Source { content, record, holds };
            let (light, _) = journal.about(None, index > 0, |journal| {
                series.reader.light(source, &optics, encoder.as_ref(), backend, journal)
            })?;
            let passbands = encoder.as_ref().map_or(Vec::new(), |it| it.passbands(&optics));
            lights.push(Eye::filtered(light, &passbands)?);
        }
        Ok(Self { eye, lights })
    }

    /// The mean intensity, focused on one of some `planes`, whose pictures all have one grid.
    pub(super) fn look(&self, planes: &[f64], index: usize) -> Result<Intensity> {
        let (mut mean, z) = (Mean::new(), planes[index]);
        let furthest = planes.iter().fold(0.0, |most, z| z.abs().max(most));
        self.lights.iter().try_for_each(|light| mean.add(self.eye.look(light, z, furthest)?))?;
        Ok(mean.finish().expect("there is at least one subframe"))
    }
}
