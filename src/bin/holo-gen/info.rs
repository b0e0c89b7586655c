//! `holo-gen info`.

const EXAMPLES: &str = "\
Examples:
  holo-gen info data/knot.ply
  holo-gen info knot.png --json";

pub(crate) fn command() -> clap::Command {
    let about = "Show what a model, a picture, a depth map, a field or a fringe image holds";
    crate::job::command("info").about(about).after_help(EXAMPLES)
}
