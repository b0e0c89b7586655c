//! The sample mesh: a textured box, a ball, and a ring around them.

use std::f64::consts::{PI, TAU};
use std::fmt::Write;
use std::path::Path;

use holo_gen::point_cloud::Transform;

const MATERIALS: &str = "\
newmtl card
map_Kd card.png

newmtl ball
Kd 1 0.6 0.45

newmtl ring
Kd 0.55 0.85 1
";

pub(crate) fn write(folder: &Path) -> std::io::Result<()> {
    let mut text = String::from("# A box, a ball and a ring\nmtllib shapes.mtl\n");
    cuboid(&mut text);
    sheet(&mut text, "ball", [16, 10], |around, down| {
        let ((sin, cos), (radius, height)) = (around.sin_cos(), (down * PI / TAU).sin_cos());
        [1.9 + 0.7 * radius * cos, -0.75 + 0.7 * height, 1.9 + 0.7 * radius * sin]
    });
    let tilt = Transform::new().rotate([0.3, 0.9, 0.0]).shift([-1.6, 0.0, 0.4]);
    sheet(&mut text, "ring", [28, 12], |around, across| {
        let radius = 1.45 + 0.22 * across.cos();
        tilt.apply([radius * around.cos(), radius * around.sin(), 0.22 * across.sin()])
    });
    std::fs::write(folder.join("shapes.mtl"), MATERIALS)?;
    std::fs::write(folder.join("shapes.obj"), text)
}

fn vertex(text: &mut String, [x, y, z]: [f64; 3]) {
    // Adding zero turns −0 into 0, so that the poles' vertices are written alike.
    let [x, y, z] = [x, y, z].map(|value| (value * 1e3).round() / 1e3 + 0.0);
    let _ = writeln!(text, "v {x} {y} {z}");
}

/// Each of its sides shows the whole texture.
fn cuboid(text: &mut String) {
    *text += "usemtl card\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";
    let turn =
        Transform::new().scale([1.6, 0.9, 0.6]).rotate([0.0, 0.45, 0.0]).rotate([0.3, 0.0, 0.0]);
    for corner in 0..8 {
        vertex(text, turn.apply([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 })));
    }
    let sides =
        [[5, 6, 8, 7], [2, 1, 3, 4], [1, 5, 7, 3], [6, 2, 4, 8], [7, 8, 4, 3], [1, 2, 6, 5]];
    for [a, b, c, d] in sides {
        let _ = writeln!(text, "f {a}/1 {b}/2 {c}/3 {d}/4");
    }
}

/// The quadrilaterals of a surface whose two parameters run from 0 to 2π.
fn sheet(text: &mut String, name: &str, [cols, rows]: [i32; 2], at: impl Fn(f64, f64) -> [f64; 3]) {
    let _ = writeln!(text, "usemtl {name}");
    let count = cols * (rows + 1);
    for n in 0..count {
        let [u, v] =
            [(n % cols, cols), (n / cols, rows)].map(|(i, of)| f64::from(i) / f64::from(of));
        vertex(text, at(TAU * u, TAU * v));
    }
    for n in 0..cols * rows {
        let next = n / cols * cols + (n + 1) % cols;
        let [a, b, c, d] = [n, next, next + cols, n + cols].map(|index| index - count);
        let _ = writeln!(text, "f {a} {b} {c} {d}");
    }
}
