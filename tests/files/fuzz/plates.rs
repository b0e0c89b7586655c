//! The windows of plates, and the parts that wait for a join.

use std::fs;
use std::path::Path;

use holo_gen::Result;

use super::harness::{Target, run, stored};

const STRIP: [(&str, &str); 6] = [
    ("size", "16400x2"),
    ("pitch", "1um"),
    ("scale", "1"),
    ("z", "-2m"),
    ("encoding", "threshold"),
    ("memory", "64MiB"),
];

fn look(path: &Path) -> Result<()> {
    let name =
        path.file_name().unwrap().to_str().unwrap().replace("_r00_c01", "").replace(".json", "");
    let pupil = [("pupil", "40um"), ("pupil-shift", "8.19mm,0")];
    run("reconstruct", path, &[("hologram", &name), ("output", "seen.npy")], &pupil)
}

#[test]
fn plates() {
    if !crate::common::is_alone() {
        return;
    }
    let names = ["plate.tif", "plate.gds", "plate_r00_c01.bmp", "plate.gds.json"];
    let others = ["plate.tif.json", "plate.bmp.json", "plate_r00_c00.bmp"];
    for name in names {
        let with = |target: Target, name: &&str| target.with(name, stored(name));
        names
            .iter()
            .chain(&others)
            .fold(Target::new("plates", look), with)
            .fuzz(name, &[stored(name)]);
    }
}

#[test]
fn parts() {
    if !crate::common::is_alone() {
        return;
    }
    // The mutated file takes the place of its namesake among a job's parts.
    let join = |path: &Path| {
        let job = |role| {
            run(
                "points",
                path,
                &[("scene", "a.xyz"), ("output", "a.tif")],
                &[&STRIP[..], &[role]].concat(),
            )
        };
        let _ = fs::remove_file(path.with_file_name("a.tif"));
        let _ = fs::remove_dir_all(path.with_file_name("a.tif.parts"));
        job(("share", "0/1"))?;
        let folder =
            fs::read_dir(path.with_file_name("a.tif.parts")).unwrap().next().unwrap().unwrap();
        let (own, edit) = (folder.path().join(path.file_name().unwrap()), fs::read(path).unwrap());
        let sound = fs::read(&own).unwrap();
        let mut rng = fastrand::Rng::with_seed(
            edit.iter().fold(0, |sum: u64, &it| sum.wrapping_mul(31) ^ u64::from(it)),
        );
        fs::write(
            own,
            if edit == b"sound" { sound } else { super::mutation::mutated(&sound, &mut rng) },
        )
        .unwrap();
        job(("join", "true"))
    };
    let target = Target::new("parts", join).with("a.xyz", "0 0 0\n");
    for name in ["job.json", "000000.levels"] {
        target.fuzz(name, &["sound"]);
    }
}
