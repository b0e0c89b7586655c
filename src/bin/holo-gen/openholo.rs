//! `holo-gen openholo`.

const EXAMPLES: &str = "\
A flag overrides the configuration. For any other flag, print the job and run the ordinary command.

Examples:
  holo-gen openholo PointCloud.xml dice.ply --model fresnel -o phase.bmp -o field.ohc
  holo-gen openholo DepthMap.xml rgb.bmp depth.bmp --encoding off-axis-ssb -o fringes.bmp
  holo-gen openholo Reconstruction.xml phase.bmp amplitude.bmp -o seen.png
  holo-gen openholo PointCloud.xml dice.ply --print-config > job.toml";

pub(crate) fn command() -> clap::Command {
    let about = "Run one of Openholo's XML configurations";
    crate::job::command("openholo").about(about).after_help(EXAMPLES)
}
