//! What a job's tiles hold, and whether its settings allow tiles at all.

use super::cut::Cut;
use crate::encode::{self, Pixels};
use crate::io::parts::Part;
use crate::io::{FieldFormat, ImageFormat, refusal};
use crate::job::resolve::Delivery;
use crate::job::write::Kind;
use crate::values::{Window, require};
use crate::{Bench, Grid, Optics, Result};

/// The bits of a field's value.
pub(super) const FIELD_BITS: usize = 64;

/// A job whose holograms are made in tiles.
pub(crate) struct Tiled<'a> {
    pub(super) delivery: &'a Delivery,
    /// The pixels that are wanted, as its images have them.
    pub(super) window: Window,
    /// If an output holds levels, the encoder and the bits of each in a file.
    pub(super) levels: Option<(encode::Options, usize)>,
}

impl<'a> Tiled<'a> {
    /// Fails with the first setting that needs the whole hologram at once.
    pub(crate) fn new(delivery: &'a Delivery, bench: &Bench) -> Result<Self> {
        let Delivery { optics, files, sharing, .. } = delivery;
        let window = sharing.tile.unwrap_or(Window::whole(optics.grid().size()));
        require(files.pipe.is_none() && files.screen.is_none(), "output", || {
            "tiles are joined into files, and cannot go to - or to a monitor".into()
        })?;
        require(files.bit_planes.is_none() && !delivery.is_packed, "bits", || {
            "tiles hold plain grey levels, and no bit planes or packed ones".into()
        })?;
        let is_plate = Grid::check_size(window.size).is_err();
        for (path, kind) in files.outputs([0; 2]) {
            match kind {
                Kind::Image(ImageFormat::Csv, _) | Kind::Field(FieldFormat::Ohc) => {
                    return Err(refusal(&path, "cannot be written in tiles; use .tif or .npz"));
                }
                Kind::Image(ImageFormat::Png, _) | Kind::Field(FieldFormat::Npz) if is_plate => {
                    let why =
                        "cannot hold a plate; use .tif, .bmp or .gds, or .h5 or .npy for the field";
                    return Err(refusal(&path, why));
                }
                _ => {}
            }
        }
        require(!files.has_preview() || files.previewed(0).is_some(), "preview", || {
            "that of tiles is made from an output with a record; add a .tif".into()
        })?;
        let encoder = bench.own_encoding().filter(|_| files.has_levels());
        if let Some(encoder) = &encoder {
            encoder.check_for_windows()?;
            require(encoder.panel.flip == [false; 2] || !files.has_fields(), "flip", || {
                "an image's tiles are flipped and a field's are not; write them in two runs".into()
            })?;
        }
        let bits = encoder.as_ref().map_or(0, |it| it.bits().next_multiple_of(8) as usize);
        let depth = if delivery.is_bilevel { 1 } else { bits };
        Ok(Self { delivery, window, levels: encoder.map(|encoder| (encoder, depth)) })
    }

    /// About the bytes that a hologram takes when it is made whole.
    pub(crate) fn whole_bytes(optics: &Optics) -> u64 {
        let pixels = optics.grid().pixels() as u64;
        80 * pixels + 16 * optics.samples() as u64 + (400 * pixels).min(1 << 30)
    }

    /// What a part of levels holds, if there are any.
    pub(super) fn pixels(&self) -> Option<Pixels> {
        self.levels.as_ref().map(|(encoder, depth)| encoder.pixels(*depth))
    }

    /// For each kind of part that a unit has, whether it is the field's, and its bits for each pixel.
    pub(super) fn kinds(&self) -> impl Iterator<Item = (bool, usize)> {
        let field = self.delivery.files.has_fields().then_some((true, FIELD_BITS));
        self.pixels().map(|it| (false, it.bits())).into_iter().chain(field)
    }

    pub(super) fn part(cut: &Cut, unit: usize, (is_field, bits): (bool, usize)) -> Part {
        let [width, height] = cut.place(unit).1.size;
        Part { index: unit, is_field, bytes: ((width * bits).div_ceil(8) * height) as u64 }
    }

    pub(super) fn cut(&self, tile: [usize; 2]) -> Cut {
        Cut { window: self.window, tile, channels: self.delivery.optics.channels() }
    }
}
