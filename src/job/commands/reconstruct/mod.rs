//! `reconstruct`: what a camera would see.

mod decoding;
mod frames;
mod plate;
mod series;
mod source;
mod task;
mod viewing;

pub use self::decoding::Decoding;
use self::decoding::Light;
use self::frames::Pictures;
use self::series::Averaging;
use self::source::{Expected, Pair};
use self::task::{Subject, Task};
pub use self::viewing::Viewing;
use self::viewing::{Accuracy, Eye, Study};
use super::command::Command;
use crate::job::bench::{Aperture, Encoder, Eyepiece, Objective, Parts};
use crate::job::resolve::{Domain, Focus, Hardware, Reporting};
use crate::job::settings::Group;

pub(super) const COMMAND: Command = Command {
    name: "reconstruct",
    about: "Show what a camera would see of a field or a fringe image",
    examples: "\
The optics, z and the encoding come from the hologram's record, and flags override them. A field is
shown as it is or, with --encoding or a recorded zero order, as its fringe image would show it.

Examples:
  holo-gen reconstruct knot.png -o seen.png
  holo-gen reconstruct knot.png --planes 4 -o stack.png
  holo-gen reconstruct knot.png --z 230mm..242mm --planes 9 --bin 2 -o stack.png
  holo-gen reconstruct knot.png --pupil 3mm --pupil-shift 2mm,0 -o shifted.png
  holo-gen reconstruct photo-fringes.png --compare photo.png
  holo-gen reconstruct camera.tif --pitch 3.45um --wavelength 633nm --z -80mm --encoding bipolar",
    groups: &[
        Subject::SETTINGS,
        Study::SETTINGS,
        Pair::SETTINGS,
        Domain::SETTINGS,
        Averaging::SETTINGS,
        Focus::SETTINGS,
        Eye::SETTINGS,
        Expected::SETTINGS,
        Light::SETTINGS,
        Parts::SETTINGS,
        Aperture::SETTINGS,
        Objective::SETTINGS,
        Eyepiece::SETTINGS,
        Accuracy::SETTINGS,
        Hardware::SETTINGS,
        Pictures::SETTINGS,
        Encoder::SETTINGS,
        Reporting::SETTINGS,
    ],
    run: |merged, journal| Task::resolve(merged, journal)?.run(journal),
};
