//! The finished tiles of a hologram, which wait in a folder until they are joined.
//!
//! A folder belongs to one job. Its name is the checksum of that job's record, and `job.json` in it has the record and the
//! size of the tiles. A part is a header that ties it to that file, its rows, and a checksum. It appears whole or not
//! at all, so any number of processes may share a folder, and may be killed at any moment.

use std::fs::{self, File};
use std::io::{BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::atomic::Batch;
use super::record::Record;
use crate::{Error, Grid, Result};

const MANIFEST: &str = "job.json";
/// The extensions of parts that hold levels, and a field.
const KINDS: [&str; 2] = ["levels", "field"];
const MAGIC: u32 = u32::from_le_bytes(*b"part");
/// The bytes of a part that are not its rows.
const OVERHEAD: u64 = 44;

/// What a part tells besides its rows.
pub(crate) type Figures = [f64; 3];

#[derive(Debug, Serialize, Deserialize)]
struct Manifest {
    job: Json,
    tile: [usize; 2],
}

/// Where one job's parts go. It need not exist yet.
#[derive(Debug, Clone)]
pub(crate) struct Folder {
    path: PathBuf,
    job: Json,
}

/// A folder that has been begun.
#[derive(Debug, Clone)]
pub(crate) struct Parts {
    path: PathBuf,
    pub tile: [usize; 2],
    /// The checksum of its manifest.
    id: u32,
}

/// Which part is meant, and how long its rows are in all.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Part {
    pub index: usize,
    pub is_field: bool,
    pub bytes: u64,
}

impl Folder {
    /// That of a `job`, within `a.tif.parts` for the output `a.tif`.
    pub(crate) fn new(output: &Path, job: Json) -> Self {
        let name = format!("{:08x}", crc32fast::hash(job.to_string().as_bytes()));
        Self { path: output.with_added_extension("parts").join(name), job }
    }

    /// The one that holds the folders of every job for this output.
    pub(crate) fn outer(&self) -> &Path {
        self.path.parent().expect("it has been joined to one")
    }

    /// The parts, if the job has been begun.
    pub(crate) fn open(&self) -> Result<Option<Parts>> {
        let path = self.path.join(MANIFEST);
        let Some((manifest, id)) = read_manifest(&path)? else { return Ok(None) };
        if manifest.job != self.job || Grid::check_size(manifest.tile).is_err() {
            return Err(Error::format(&path, None, "it is not of this job; delete its folder"));
        }
        Ok(Some(Parts { path: self.path.clone(), tile: manifest.tile, id }))
    }

    /// Begins the job with tiles of this size, unless another process just has with its own.
    pub(crate) fn begin(&self, tile: [usize; 2]) -> Result<Parts> {
        fs::create_dir_all(&self.path).map_err(|cause| Error::io(&self.path, cause))?;
        let (mut batch, manifest) = (Batch::default(), Manifest { job: self.job.clone(), tile });
        batch.write(&self.path.join(MANIFEST), |file| {
            Ok(serde_json::to_writer_pretty(file, &manifest)?)
        })?;
        batch.offer()?;
        self.open()?.ok_or_else(|| Error::io(&self.path, ErrorKind::NotFound.into()))
    }

    /// Whether any part has been finished.
    pub(crate) fn has_parts(&self) -> bool {
        self.files().any(|file| {
            file.path().extension().is_some_and(|it| KINDS.iter().any(|kind| it == *kind))
        })
    }

    /// What its files take on the disk.
    pub(crate) fn bytes(&self) -> u64 {
        self.files().filter_map(|file| Some(file.metadata().ok()?.len())).sum()
    }

    fn files(&self) -> impl Iterator<Item = fs::DirEntry> {
        self.path.read_dir().into_iter().flatten().flatten()
    }

    /// Deletes its parts, and the outer folder if no other job has any.
    pub(crate) fn remove(&self) -> Result<()> {
        match fs::remove_dir_all(&self.path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io(&self.path, cause)),
            _ => {
                let _ = fs::remove_dir(self.outer());
                Ok(())
            }
        }
    }

    /// For each other job that has parts beside these, the settings in which it differs.
    pub(crate) fn others(&self) -> Vec<Vec<String>> {
        let folders = self.outer().read_dir().into_iter().flatten().flatten().map(|it| it.path());
        let jobs =
            folders.filter_map(|folder| Some(read_manifest(&folder.join(MANIFEST)).ok()??.0.job));
        let differences = |job: Json| {
            let names =
                [&job, &self.job].into_iter().filter_map(Json::as_object).flat_map(|it| it.keys());
            let mut names =
                Vec::from_iter(names.filter(|&name| job[name] != self.job[name]).cloned());
            names.sort();
            names.dedup();
            names
        };
        jobs.filter(|job| *job != self.job).map(differences).collect()
    }
}

/// It and its checksum, if it is there.
fn read_manifest(path: &Path) -> Result<Option<(Manifest, u32)>> {
    let mut json = Vec::new();
    match File::open(path).and_then(|it| it.take(Record::MAX_BYTES as u64).read_to_end(&mut json)) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        read => read.map_err(|cause| Error::io(path, cause))?,
    };
    let damaged =
        |cause| Error::format(path, None, format!("it is damaged: {cause}; delete its folder"));
    Ok(Some((serde_json::from_slice(&json).map_err(damaged)?, crc32fast::hash(&json))))
}

impl Parts {
    fn name(&self, part: Part) -> PathBuf {
        self.path.join(format!("{:06}.{}", part.index, KINDS[usize::from(part.is_field)]))
    }

    fn tie(&self, part: Part) -> [u8; 16] {
        let words = [MAGIC, self.id, part.index as u32, part.is_field.into()];
        bytemuck::cast(words.map(u32::to_le_bytes))
    }

    /// Writes a part, whose rows `fill` hands to its argument.
    pub(crate) fn write(
        &self,
        part: Part,
        figures: Figures,
        fill: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let (path, mut batch, mut filled) = (self.name(part), Batch::default(), Ok(()));
        let written = batch.write(&path, |file| {
            let mut sum = Hasher::new();
            let mut add = |bytes: &[u8]| {
                sum.update(bytes);
                file.write_all(bytes)
            };
            add(&[&self.tie(part), figures.map(f64::to_le_bytes).as_flattened()].concat())?;
            filled = fill(&mut |rows| add(rows).map_err(|cause| Error::io(&path, cause)));
            file.write_all(&sum.finalize().to_le_bytes())
        });
        filled.and(written).and_then(|()| batch.commit())
    }

    /// Fails unless the part is there, is of this job and has its length.
    pub(crate) fn read(&self, part: Part) -> Result<Reader> {
        let path = self.name(part);
        let file = File::open(&path).and_then(|it| Ok((it.metadata()?.len(), it)));
        let (length, file) = file.map_err(|cause| Error::io(&path, cause))?;
        let (file, sum) = (BufReader::with_capacity(1 << 16, file), Hasher::new());
        let mut reader =
            Reader { path, file, sum, left: part.bytes + OVERHEAD - 4, figures: [0.0; 3] };
        let mut header = [0; 40];
        if length != part.bytes + OVERHEAD || reader.fill(&mut header).is_err() {
            return Err(reader.refusal("it is cut short, or of another job"));
        } else if header[..16] != self.tie(part) {
            return Err(reader.refusal("it is a part of another job, or has been renamed"));
        }
        reader.figures =
            bytemuck::pod_read_unaligned::<[[u8; 8]; 3]>(&header[16..]).map(f64::from_le_bytes);
        Ok(reader)
    }

    /// Whether a file has its name.
    pub(crate) fn lists(&self, part: Part) -> bool {
        self.name(part).exists()
    }

    /// Whether it can be read to its end.
    pub(crate) fn has(&self, part: Part) -> bool {
        self.read(part).is_ok_and(|mut reader| {
            let mut room = vec![0; 1 << 16];
            while reader.left > 0 {
                if reader.fill(&mut room[..reader.left.min(1 << 16) as usize]).is_err() {
                    return false;
                }
            }
            true
        })
    }
}

/// A part's rows, in turn.
#[derive(Debug)]
pub(crate) struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    sum: Hasher,
    left: u64,
    pub figures: Figures,
}

impl Reader {
    /// With the last of its bytes, this fails if any of them has changed.
    pub(crate) fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        let mut read = |bytes: &mut [u8]| self.file.read_exact(bytes);
        let mut stored = [0; 4];
        self.left -= bytes.len() as u64;
        let done =
            read(bytes).and_then(|()| if self.left == 0 { read(&mut stored) } else { Ok(()) });
        done.map_err(|cause| Error::io(&self.path, cause))?;
        self.sum.update(bytes);
        if self.left == 0 && self.sum.clone().finalize() != u32::from_le_bytes(stored) {
            return Err(self.refusal("its checksum is wrong"));
        }
        Ok(())
    }

    fn refusal(&self, fault: &str) -> Error {
        Error::format(
            &self.path,
            None,
            format!("{fault}; the same job with --resume makes it again"),
        )
    }
}
