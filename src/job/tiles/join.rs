//! From a hologram's parts to its outputs.

use std::io;

use super::cut::Cut;
use super::plan::{FIELD_BITS, Tiled};
use crate::encode::{Diffusion, Pixels, needed, pack, take_gain};
use crate::io::parts::{Parts, Reader};
use crate::io::trail::stored;
use crate::io::{Batch, Record, Rows};
use crate::job::bench;
use crate::job::journal::{Journal, Stage};
use crate::job::run::tell_of_lasers;
use crate::job::settings::Value;
use crate::job::write::{Index, Kind, Records};
use crate::{Error, Result};

/// One channel's rows, across its parts.
struct Channel<'a> {
    cut: &'a Cut,
    parts: &'a Parts,
    index: usize,
    /// Whether they are the field's, and their bits for each pixel.
    kind: (bool, usize),
    /// Those of the row of tiles in hand.
    readers: Vec<Reader>,
    /// With room for the wave's row, and the bits of a level.
    diffusion: Option<(Diffusion, Vec<u8>, usize)>,
}

impl Channel<'_> {
    fn read(&mut self, row: usize, to: &mut [u8]) -> Result<()> {
        let Self { cut, parts, index, kind, readers, diffusion } = self;
        if row.is_multiple_of(cut.tile[1]) {
            let unit = |col| cut.unit(*index, [col, row / cut.tile[1]]);
            readers.clear();
            for col in 0..cut.counts()[0] {
                readers.push(parts.read(Tiled::part(cut, unit(col), *kind))?);
            }
        }
        let mut fill = |line: &mut [u8]| {
            let pieces = line.chunks_mut((cut.tile[0] * kind.1).div_ceil(8));
            readers.iter_mut().zip(pieces).try_for_each(|(reader, piece)| reader.fill(piece))
        };
        match diffusion {
            Some((diffusion, wave, depth)) => {
                fill(wave).map(|()| pack(diffusion.next(wave), *depth, to))
            }
            None => fill(to),
        }?;
        if row + 1 == cut.window.size[1] {
            readers.clear();
        }
        Ok(())
    }
}

impl Tiled<'_> {
    /// Writes a hologram's outputs, all or none.
    pub(super) fn join(
        &self,
        (index, records): (Index, &Records),
        parts: &Parts,
        journal: &mut Journal,
    ) -> Result<()> {
        let (cut, monitor) = (&self.cut(parts.tile), journal.monitor());
        let (records, outputs) =
            (self.completed(records, parts, journal)?, self.delivery.files.outputs(index));
        journal.enter(Stage::Write)?;
        let mut batch = Batch::default();
        for (done, (path, kind)) in outputs.iter().enumerate() {
            let (own, of_field) = match *kind {
                Kind::Image(_, Some(channel)) => (channel..channel + 1, false),
                kind => (0..cut.channels, matches!(kind, Kind::Field(_))),
            };
            let mut channels = Vec::from_iter(own.map(|it| self.channel(cut, parts, it, of_field)));
            let (count, size, mut failure, mut rows) = (channels.len(), self.window.size, None, 0);
            // A writer knows only of files, so what else goes wrong is kept here.
            let read = &mut |[channel, row]: [usize; 2], to: &mut [u8]| {
                let share =
                    (done as f64 + rows as f64 / (count * size[1]) as f64) / outputs.len() as f64;
                rows += 1;
                let reported = if row.is_multiple_of(64) { monitor.report(share) } else { Ok(()) };
                reported.and_then(|()| channels[channel].read(row, to)).map_err(|error| {
                    failure = Some(error);
                    io::Error::other("its parts cannot be read")
                })
            };
            let depth = self.levels.as_ref().filter(|_| !of_field).map_or(FIELD_BITS, |it| it.1);
            let (rows, record) =
                (Rows { size, channels: count, depth, read }, record_of(&records, *kind, path));
            let written = match *kind {
                Kind::Image(format, _) => format.write_rows(&mut batch, path, rows, &record),
                Kind::Field(format) => format.write_rows(&mut batch, path, rows, &record),
            };
            failure.map_or(written, Err::<(), Error>)?;
        }
        // The last moment at which a cancelled job leaves its outputs as they were.
        monitor.report(1.0)?;
        batch.commit()
    }

    fn channel<'a>(
        &self,
        cut: &'a Cut,
        parts: &'a Parts,
        index: usize,
        of_field: bool,
    ) -> Channel<'a> {
        let (width, pixels) = (self.window.size[0], self.pixels().filter(|_| !of_field));
        let diffusion = self.levels.as_ref().filter(|_| pixels == Some(Pixels::Wave)).map(
            |(encoder, depth)| {
                (
                    Diffusion::new(&self.delivery.optics, index, encoder, width),
                    vec![0; 2 * width],
                    *depth,
                )
            },
        );
        let kind = (of_field, pixels.map_or(FIELD_BITS, Pixels::bits));
        Channel { cut, parts, index, kind, readers: Vec::new(), diffusion }
    }

    /// The records with what only the parts tell. This fails unless every part is there.
    fn completed(
        &self,
        records: &Records,
        parts: &Parts,
        journal: &mut Journal,
    ) -> Result<Records> {
        let (cut, optics) = (self.cut(parts.tile), &self.delivery.optics);
        let (mut caught, mut lights) = (vec![1.0; cut.channels], vec![[0.0; 2]; cut.channels]);
        for (unit, kind) in
            (0..cut.units()).flat_map(|unit| self.kinds().map(move |kind| (unit, kind)))
        {
            let [share, scene, shown] = parts.read(Self::part(&cut, unit, kind))?.figures;
            let channel = cut.place(unit).0;
            caught[channel] = share;
            lights[channel] = [lights[channel][0] + scene / share, lights[channel][1] + shown];
        }
        let mut of_image = records.of_image.clone();
        if let Some((encoder, _)) = &self.levels {
            let mut powers = Vec::from_iter(lights.into_iter().map(needed));
            let gain = take_gain(&mut powers);
            tell_of_lasers(optics, &powers, gain, journal);
            of_image.encoding = encoder.encoding.record().as_str().map(Into::into);
            (of_image.powers, of_image.gain) = (Some(powers), Some(gain));
        }
        Ok(Records {
            of_image,
            of_field: Record { caught: Some(caught), ..records.of_field.clone() },
        })
    }
}

/// The record that an output of this kind stores.
pub(super) fn record_of(records: &Records, kind: Kind, path: &std::path::Path) -> Record {
    match kind {
        Kind::Image(_, Some(channel)) => {
            bench::of_channel(&stored(&records.of_image, path), channel)
        }
        Kind::Image(..) => stored(&records.of_image, path),
        Kind::Field(_) => stored(&records.of_field, path),
    }
}
