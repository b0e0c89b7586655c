//! What became of a job's frames, whichever devices made them.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value as Json, json};

use crate::job::journal::Journal;
use crate::job::resolve::{Delivery, Role};
use crate::job::settings::show_count;
use crate::job::write::Index;
use crate::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct Tally(Mutex<Counts>);

#[derive(Debug, Default)]
pub(super) struct Counts {
    pub made: usize,
    skipped: usize,
    /// Those that a join has not found.
    missing: Vec<usize>,
    /// Each image's powers and gain.
    pub lasers: BTreeMap<Index, Json>,
}

impl Tally {
    pub(super) fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a frame that is not made.
    pub(super) fn pass_over(&self, frame: usize, is_held: bool) {
        let mut counts = self.counts();
        if is_held { counts.skipped += 1 } else { counts.missing.push(frame) }
    }

    /// Tells what has been done, or after a failure what is kept.
    pub(crate) fn tell(
        self,
        delivery: &Delivery,
        outcome: Result<()>,
        journal: &mut Journal,
    ) -> Result<()> {
        let Delivery { files, sequence, sharing, .. } = delivery;
        let Counts { made, skipped, missing, lasers } =
            self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let is_kept = made + skipped > 0
            && sequence.len() > 1
            && (files.screen.is_none() || files.has_files());
        if outcome.is_err() && is_kept {
            let can_resume = sequence.can_resume() && files.unrecorded().is_none();
            let rest = if can_resume { "; --resume makes the rest" } else { "" };
            journal.note(format!("the finished frames are kept{rest}"));
        }
        outcome?;
        if let Some(&first) = missing.first() {
            let (name, _) = files.outputs([first, 0]).swap_remove(0);
            let reason = format!(
                "{} of {} are missing, damaged or of another job, from this one on; run the tasks again, or this \
                 command with --resume in place of --join",
                missing.len(),
                show_count(sequence.len(), "frame")
            );
            return Err(Error::format(&name, None, reason));
        }
        if files.counts != [1; 2] && (files.has_levels() || files.has_preview()) {
            journal.fact("lasers", Vec::from_iter(lasers.into_values()));
        }
        if sequence.len() > 1 {
            journal.fact("frames", if sequence.is_endless() { made } else { sequence.len() });
            journal.fact("skipped", skipped);
        }
        let frames = show_count(sequence.len(), "frame");
        match sharing.role {
            Role::Task { index, count } => {
                journal.note(format!(
                    "task {index}/{count} made {made} and kept {skipped} of {frames}"
                ));
                journal.fact("made", made);
                journal.fact("outputs", json!([]));
            }
            Role::Join => {
                journal.note(format!("all {frames} are there, and are of this job"));
                journal.fact("outputs", files.listed());
            }
            Role::Alone => {
                if sequence.resumes() {
                    journal.note(format!("kept {skipped} of {frames} from before"));
                }
                files.tell(journal);
            }
        }
        journal.report_record();
        Ok(())
    }
}
