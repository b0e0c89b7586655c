//! `holo-gen propagate`.

const EXAMPLES: &str = "\
Light that misses the output window is lost, and nothing wraps round, at any distance.

Examples:
  holo-gen propagate knot.npz --distance 236mm -o image.npz
  holo-gen propagate beam.npy --pitch 3.74um --wavelength 638nm --distance -20mm -o back.npy
  holo-gen propagate knot.npz --distance 2m --output-pitch 60um --shift 10mm,0 -o wall.npz
  holo-gen propagate slm.npz --method fraunhofer --distance 200mm -o focal-plane.npz";

pub(crate) fn command() -> clap::Command {
    crate::job::command("propagate")
        .about("Propagate a field to another plane")
        .after_help(EXAMPLES)
}
