//! Gerchberg and Saxton's alternating projections, with the light outside the picture left free.

use super::Progress;
use super::goal::Goal;
use super::model::Model;
use crate::Result;
use crate::fft::Alternation;

/// The most far-field iterations between two looks at the picture's brightness.
const LONGEST_RUN: usize = 32;

/// Improves the model's phase. `fused` is the fast way for the far field, if there is one.
pub(super) fn improve(
    model: &mut Model,
    goal: &Goal,
    mut fused: Option<&mut Alternation>,
    iterations: usize,
    progress: &mut Progress,
) -> Result<()> {
    model.emit()?;
    let mut done = 0;
    while done < iterations {
        let fit = model.look(goal)?;
        let run = match (&mut fused, &goal.projection) {
            (Some(fused), Some(projection)) => {
                // The brightness settles early, so it is looked at less and less often.
                let run = (done / 2).clamp(1, LONGEST_RUN).min(iterations - done);
                let scale = 1.0 / (fit.gain * (model.pixels as f32).sqrt());
                fused.run(&mut model.light, (projection, scale), run)?;
                run
            }
            // Taking back the change, and not the changed field, keeps the light that has left the
            // window or met the iris: that is free too.
            _ => {
                model.send_back(goal, &fit)?;
                let step = (goal.total_weight.recip() as f32, &model.fields);
                model.steps.project(&mut model.light, step, &model.beam)?;
                1
            }
        };
        done += run;
        progress.advance(run)?;
    }
    model.steps.read_phase((&model.light, 0), [0; 3], &mut model.phase)
}
