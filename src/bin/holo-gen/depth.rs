//! `holo-gen depth`.

const EXAMPLES: &str = "\
Lengths take nm, um, mm, cm or m, and a bare number is metres.

Examples:
  holo-gen depth data/balls.png data/balls_depth.png -o balls.png
  holo-gen depth camera.jpg camera_depth.png --white far --z -100mm --thickness 30mm
  holo-gen depth render.png render.tif --white far --range 2,12 --layers 128 -o field.npz";

pub(crate) fn command() -> clap::Command {
    let about = "Make the layered hologram of a picture and its depth map";
    crate::job::command("depth").about(about).after_help(EXAMPLES)
}
