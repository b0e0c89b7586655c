//! Writing BMP, as one file or as a plate's tiles, and reading a window of those.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use ndarray::Array3;

use super::atomic::Batch;
use super::rows::{Rows, level};
use crate::values::Window;
use crate::{Error, Grid, Result};

/// The side of a plate's tiles. A BMP's sizes end at 4 GiB, and few programs open one that is larger than this.
const TILE: usize = Grid::MAX_SIDE;
/// The bytes of each file's rows that are written at a time.
const BATCH: usize = 1 << 20;

/// The files of an image: its own name, or for a plate `a_r00_c00.bmp` and so on, row by row from the top left.
pub(super) fn files(path: &Path, size: [usize; 2]) -> Vec<PathBuf> {
    let [across, down] = size.map(|side| side.div_ceil(TILE));
    let tile = |n: usize| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("_r{:02}_c{:02}.", n / across, n % across));
        name.push(path.extension().unwrap_or_default());
        path.with_file_name(name)
    };
    if across * down == 1 { vec![path.into()] } else { (0..across * down).map(tile).collect() }
}

/// One file, of so many bits a pixel.
struct Layout {
    window: Window,
    bits: usize,
}

impl Layout {
    fn of_tile(index: usize, size: [usize; 2], bits: usize) -> Self {
        let across = size[0].div_ceil(TILE);
        let first = [index % across * TILE, index / across * TILE];
        Self { window: Window { first, size: [0, 1].map(|i| TILE.min(size[i] - first[i])) }, bits }
    }

    fn colors(&self) -> usize {
        if self.bits <= 8 { 1 << self.bits } else { 0 }
    }

    /// The bytes in a row, which is padded to whole words.
    fn stride(&self) -> usize {
        (self.window.size[0] * self.bits).div_ceil(32) * 4
    }

    /// Where one of the image's rows starts. They are stored from the bottom up.
    fn start(&self, row: usize) -> u64 {
        (54 + 4 * self.colors() + (self.window.end()[1] - 1 - row) * self.stride()) as u64
    }

    fn header(&self, pitch: [f64; 2]) -> Vec<u8> {
        let ([width, height], colors) = (self.window.size, self.colors());
        let (start, data) = (54 + 4 * colors, height * self.stride());
        let [across, down] = pitch.map(|pitch| pitch.recip().round() as usize);
        let planes_and_bits = 1 | self.bits << 16;
        let words = [
            start + data,
            0,
            start,
            40,
            width,
            height,
            planes_and_bits,
            0,
            data,
            across,
            down,
            colors,
            0,
        ];
        let grays = (0..colors).map(|index| index * 255 / (colors - 1) * 0x01_0101);
        let words = words.into_iter().chain(grays).flat_map(|word| (word as u32).to_le_bytes());
        b"BM".iter().copied().chain(words).collect()
    }
}

pub(super) fn write(
    batch: &mut Batch,
    path: &Path,
    rows: &mut Rows,
    pitch: [f64; 2],
) -> Result<()> {
    let (size, bits) = (rows.size, rows.depth * rows.channels);
    let (across, mut line) = (size[0].div_ceil(TILE), vec![0; rows.length() * rows.channels]);
    for (band, paths) in files(path, size).chunks(across).enumerate() {
        let tiles =
            Vec::from_iter((0..across).map(|n| Layout::of_tile(band * across + n, size, bits)));
        batch.stage_all(paths, |files| {
            let at_once = (BATCH / tiles[0].stride()).max(1);
            let mut blocks = vec![Vec::new(); across];
            for (mut file, tile) in files.iter().map(|it| it.as_file()).zip(&tiles) {
                file.write_all(&tile.header(pitch))?;
            }
            let (top, bottom) = (tiles[0].window.first[1], tiles[0].window.end()[1]);
            for first in (top..bottom).step_by(at_once) {
                let end = bottom.min(first + at_once);
                for row in first..end {
                    rows.read_pixels(row, &mut line)?;
                    if bits == 24 {
                        line.chunks_mut(3).for_each(<[u8]>::reverse);
                    }
                    for (block, tile) in blocks.iter_mut().zip(&tiles) {
                        let [left, right] = [tile.window.first[0], tile.window.end()[0]];
                        let own = &line[left * bits / 8..(right * bits).div_ceil(8)];
                        block.resize((end - first) * tile.stride(), 0);
                        block[(end - 1 - row) * tile.stride()..][..own.len()].copy_from_slice(own);
                    }
                }
                for ((file, tile), block) in files.iter().zip(&tiles).zip(&blocks) {
                    file.as_file().seek(SeekFrom::Start(tile.start(end - 1)))?;
                    file.as_file().write_all(block)?;
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// A window of the tiles that [`write`] has made of a plate of this size and pitch.
pub(super) fn read_window(
    path: &Path,
    (size, pitch): ([usize; 2], [f64; 2]),
    [channels, depth]: [usize; 2],
    window: Window,
) -> Result<Array3<u16>> {
    let mut levels = Array3::zeros((channels, window.size[1], window.size[0]));
    for (index, path) in files(path, size).iter().enumerate() {
        let tile = Layout::of_tile(index, size, channels * depth);
        let [cols, rows] = [0, 1].map(|i| {
            window.first[i].max(tile.window.first[i])..window.end()[i].min(tile.window.end()[i])
        });
        if cols.is_empty() || rows.is_empty() {
            continue;
        }
        let read = || {
            let (mut file, header) = (File::open(path)?, tile.header(pitch));
            let (mut found, mut line) = (vec![0; header.len()], vec![0; tile.stride()]);
            file.read_exact(&mut found)?;
            if found != header {
                return Err(io::Error::other(
                    "it is not the tile that its plate's record describes",
                ));
            }
            for row in rows {
                file.seek(SeekFrom::Start(tile.start(row)))?;
                file.read_exact(&mut line)?;
                for (channel, col) in
                    (0..channels).flat_map(|it| cols.clone().map(move |col| (it, col)))
                {
                    let own = (col - tile.window.first[0] + 1) * channels - 1 - channel;
                    levels[[channel, row - window.first[1], col - window.first[0]]] =
                        level(&line, depth, own);
                }
            }
            Ok(())
        };
        read().map_err(|cause| Error::io(path, cause))?;
    }
    Ok(levels)
}
