//! A film's models as the sources of tiles.

use std::path::Path;

use serde_json::{Map, Value as Json};

use super::kind::Models;
use super::reel::Reel;
use crate::job::commands::reconstruct;
use crate::job::journal::{Journal, Message};
use crate::job::settings::{Given, Layers, Origin};
use crate::job::tiles::Scenes;
use crate::job::write::Index;
use crate::plate::Sources;
use crate::{Device, Result};

pub(super) struct Plates<'a, M: Models> {
    pub reel: Reel<'a, M>,
    pub seed: u64,
    /// For previews.
    pub device: Device,
}

impl<M: Models> Scenes for Plates<'_, M> {
    fn describe(&mut self, frame: usize, job: &mut Map<String, Json>) -> Result<()> {
        self.reel.describe(frame, job)
    }

    fn sources(&mut self, index: Index, journal: &mut Journal) -> Result<Sources> {
        let (turn, seed) =
            (self.reel.pose(index[0], journal)?, self.seed.wrapping_add(index[1] as u64));
        self.reel.models.sources(&self.reel.model, &turn, seed, journal)
    }

    fn preview(&self, hologram: &Path, to: &Path, journal: &mut Journal) -> Result<()> {
        let (command, mut layers) = (&reconstruct::COMMAND, Layers::default());
        let settings = [
            ("hologram", Given::text(hologram)),
            ("output", Given::text(to)),
            ("bin", Given::Integer(2)),
            ("crop", Given::Switch(true)),
            ("device", Given::text(self.device.to_string())),
        ];
        for (name, value) in settings {
            layers.give(
                command.setting(name).expect("it has this setting"),
                Origin::Flag,
                value,
            )?;
        }
        let monitor = journal.monitor();
        let mut listener = |message: Message| {
            if let Message::Warning(text) = message {
                journal.warn(text);
            }
        };
        let mut own = Journal::new(monitor, &mut listener);
        command.perform(&command.merge(layers, Vec::new(), &mut own)?, &mut own)
    }
}
