//! `holo-gen reconstruct`.

const EXAMPLES: &str = "\
The optics, z and the encoding come from the hologram's record, and flags override them. A field is
shown as it is or, with --encoding, as its fringe image would show it.

Examples:
  holo-gen reconstruct knot.png -o seen.png
  holo-gen reconstruct knot.png --planes 4 -o stack.png
  holo-gen reconstruct knot.png --z 230mm..242mm --planes 9 --bin 2 -o stack.png
  holo-gen reconstruct knot.png --pupil 3mm --pupil-shift 2mm,0 -o shifted.png
  holo-gen reconstruct photo-fringes.png --compare photo.png
  holo-gen reconstruct camera.tif --pitch 3.45um --wavelength 633nm --z -80mm --encoding bipolar";

pub(crate) fn command() -> clap::Command {
    let about = "Show what a camera would see of a field or a fringe image";
    crate::job::command("reconstruct").about(about).after_help(EXAMPLES)
}
