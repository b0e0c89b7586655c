//! `holo-gen lightfield`.

const EXAMPLES: &str = "\
Lengths take nm, um, mm, cm or m, and a bare number is metres. Angles take deg, rad or mrad.

Examples:
  holo-gen lightfield data/views -o views.png
  holo-gen reconstruct views.png --pupil 0.6deg --pupil-shift 1.5deg,0 -o from-the-right.png
  holo-gen lightfield renders --views 16x9 --z -50mm --wavelength 638nm,520nm,450nm
  holo-gen lightfield gantry --flip-grid y --view-step 0.1deg -o field.npz";

pub(crate) fn command() -> clap::Command {
    let about = "Make the hologram of a light field: a grid of views";
    crate::job::command("lightfield").about(about).after_help(EXAMPLES)
}
