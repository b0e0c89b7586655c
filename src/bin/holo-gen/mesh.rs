//! `holo-gen mesh`.

const EXAMPLES: &str = "\
Lengths take nm, um, mm, cm or m, and a bare number is metres. Angles take deg, rad or mrad.

Examples:
  holo-gen mesh data/shapes.obj -o shapes.png --preview seen.png
  holo-gen mesh part.stl --shading flat --rotate -60deg,0,0 --lamp 1,2,2 --z -200mm
  holo-gen mesh scan.ply --wavelength 638nm,520nm,450nm --frames 36 -o turn.png
  holo-gen mesh data/shapes.obj --phase smooth --z 20mm --encoding double-phase";

pub(crate) fn command() -> clap::Command {
    crate::job::command("mesh").about("Make the hologram of solid surfaces").after_help(EXAMPLES)
}
