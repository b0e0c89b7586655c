//! `holo-gen points`.

const EXAMPLES: &str = "\
Lengths take nm, um, mm, cm or m, and a bare number is metres. Angles take deg, rad or mrad.

Examples:
  holo-gen points data/knot.ply -o knot.png
  holo-gen points scan.ply --z -200mm --rotate 0,30deg,0 --wavelength 638nm,520nm,450nm
  holo-gen points scan.ply --shade --occlusion --frames 120 -o turn.png --resume
  holo-gen points stars.csv --scale 1mm --z 0.3 --size 3840x2160 --pitch 3.74um -o field.npz
  holo-gen points data/knot.ply --encoding bipolar --reference-angle 1deg -o knot.bmp";

pub(crate) fn command() -> clap::Command {
    crate::job::command("points").about("Make the hologram of a point cloud").after_help(EXAMPLES)
}
