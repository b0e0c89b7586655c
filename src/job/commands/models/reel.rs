//! A film's models in turn, each in its place. Each is read once.

use std::path::PathBuf;

use serde_json::{Map, Value as Json};

use super::kind::Models;
use crate::job::journal::{Journal, Stage};
use crate::job::resolve::Sequence;
use crate::point_cloud::{Body, Placed, Transform};
use crate::{Result, io};

pub(super) struct Reel<'a, M: Models> {
    pub models: &'a M,
    pub sequence: &'a Sequence,
    pub body: Option<Body>,
    pub placed: Placed,
    /// The model in hand, in its place, and which file that is.
    pub model: M::Model,
    pub shown: usize,
    /// One that turns before a camera is placed anew for each frame, and the frame that it is placed for.
    pub unplaced: Option<(M::Model, Option<usize>)>,
    /// Those of the first file.
    pub materials: Vec<PathBuf>,
    /// The file that was read for its frame's record, and which that is.
    pub next: Option<(usize, M::File)>,
}

impl<M: Models> Reel<'_, M> {
    /// A copy for another device.
    pub(super) fn another(&self) -> Self {
        Self {
            placed: self.placed.clone(),
            model: self.model.clone(),
            unplaced: self.unplaced.clone(),
            materials: self.materials.clone(),
            next: None,
            ..*self
        }
    }

    /// The record gains what tells one frame from another, and an edited file from its past.
    pub(super) fn describe(&mut self, frame: usize, job: &mut Map<String, Json>) -> Result<()> {
        if self.sequence.len() > 1 {
            job.insert("frame".into(), frame.into());
        }
        let index = self.sequence.file_of(frame);
        if self.sequence.files().len() == 1 && job.contains_key("scene-checksum") {
            return Ok(());
        }
        let path = &self.sequence.files()[index];
        job.insert("scene".into(), path.to_string_lossy().into());
        job.insert("scene-checksum".into(), io::file_checksum(path)?.into());
        if M::HAS_MATERIALS {
            let materials = match index {
                0 => &self.materials,
                _ => M::materials(&self.next.insert((index, M::read(path)?)).1),
            };
            // One that is empty or unreadable leaves faces plain, and counts as such.
            let checksum = |path: &PathBuf| io::file_checksum(path).unwrap_or(0).to_le_bytes();
            let checksums: Vec<_> = materials.iter().flat_map(checksum).collect();
            job.insert("materials-checksum".into(), crc32fast::hash(&checksums).into());
        }
        Ok(())
    }

    /// Makes the model in hand that of a frame. Returns how it is still to be turned.
    pub(super) fn pose(&mut self, frame: usize, journal: &mut Journal) -> Result<Transform> {
        let (models, index) = (self.models, self.sequence.file_of(frame));
        if self.shown != index {
            journal.enter(Stage::Read)?;
            let path = &self.sequence.files()[index];
            let read = self.next.take().filter(|(own, _)| *own == index);
            let file = read.map_or_else(|| M::read(path), |(_, file)| Ok(file))?;
            (self.model, self.shown) = (models.take(file, journal)?, index);
            let placed = models.place_next(&mut self.model, self.body, &self.placed);
            placed.map_err(|error| error.in_file(path))?;
        }
        let Some(angle) = self.sequence.angle(frame) else { return Ok(Transform::new()) };
        let Some((model, shown)) = &mut self.unplaced else { return Ok(self.placed.turn(angle)) };
        if shown.replace(frame) != Some(frame) {
            let mut placed = self.placed.clone();
            placed.lens = placed.lens.map(|lens| lens.turned(angle));
            self.model.clone_from(model);
            models.place_next(&mut self.model, None, &placed)?;
        }
        Ok(Transform::new())
    }
}
