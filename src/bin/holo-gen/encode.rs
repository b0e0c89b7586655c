//! `holo-gen encode`.

const EXAMPLES: &str = "\
A stored field has no correction in it, so one field serves any calibration.

Examples:
  holo-gen encode knot.npz --slm panel.toml -o knot.bmp
  holo-gen encode knot.npz --two-pi-level 208 --flatness CAL.bmp --grating 0.3deg -o knot.bmp
  holo-gen encode card.npz --encoding double-phase --anti-alias 0.7 -o card.png
  holo-gen encode mode.npy --pitch 7.56um --wavelength 633nm --encoding lee -o dmd.png";

pub(crate) fn command() -> clap::Command {
    crate::job::command("encode")
        .about("Encode a stored field as a fringe image for a panel")
        .after_help(EXAMPLES)
}
