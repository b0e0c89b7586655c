//! `holo-gen spots`.

const EXAMPLES: &str = "\
The table's first line names its columns and their units: x (mm),y (mm),z (mm),weight

Examples:
  holo-gen spots data/spots.csv -o traps.png --preview traps-seen.png
  holo-gen spots cells.csv --focal-length 9mm --wavelength 1064nm --beam 4mm --fill-factor 93%
  holo-gen spots array.csv --uniformity 0.999 --iterations 200 --json";

pub(crate) fn command() -> clap::Command {
    crate::job::command("spots")
        .about("Make the phase hologram of spots in 3-D behind a lens")
        .after_help(EXAMPLES)
}
