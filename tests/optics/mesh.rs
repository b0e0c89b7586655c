//! Meshes, by what their holograms show.

use std::f64::consts::PI;

use holo_gen::mesh::{self, Material, Mesh, Occlusion, Options, Plan, Shading};
use holo_gen::picture::Picture;
use holo_gen::point_cloud::{PointCloud, Transform};
use holo_gen::reconstruct::{self, Pupil};
use holo_gen::{Device, Error, Field, Grid, Lamp, Monitor, Optics, Phase};
use ndarray::{Array3, ArrayView2, s};

use crate::common;
use crate::common::refused;

const PITCH: f64 = 8e-6;
const GREEN: f64 = 520e-9;
const SIZE: [usize; 2] = [192, 160];
/// Pixels in a millimetre.
const MM: f64 = 1e-3 / PITCH;

/// A triangle's corners, in pixels along every axis.
type Triangle = [[f64; 3]; 3];

fn optics(wavelengths: &[f64]) -> Optics {
    Optics::new(Grid::new(SIZE, [PITCH; 2]).unwrap(), wavelengths).unwrap()
}

fn unlit() -> Options {
    Options::new().device(Device::Cpu).shading(Shading::None)
}

fn smooth() -> Options {
    unlit().phase(Phase::Zero)
}

/// With no shared vertices, and each triangle in its colour if there are any.
fn soup(triangles: &[Triangle], colors: &[[f32; 3]]) -> Mesh {
    let corners = triangles.as_flattened().iter().map(|corner| corner.map(|at| at * PITCH));
    let mut vertices = PointCloud::new(corners.collect()).unwrap();
    if !colors.is_empty() {
        vertices = vertices.with_colors(colors.iter().flat_map(|&it| [it; 3]).collect()).unwrap();
    }
    let indices = (0..triangles.len() as u32).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]);
    Mesh::new(vertices, indices.collect()).unwrap()
}

/// `parts`² cells of a surface over the unit square, in triangles that are wound at random.
fn sheet(parts: usize, at: impl Fn(f64, f64) -> [f64; 3]) -> Vec<Triangle> {
    let mut rng = fastrand::Rng::with_seed(1);
    let corner = |i: usize, j: usize| at(i as f64 / parts as f64, j as f64 / parts as f64);
    let cells = (0..parts * parts).map(|n| (n % parts, n / parts));
    let halves = |(i, j)| {
        [corner(i + 1, j), corner(i, j + 1)].map(|c| [corner(i, j), c, corner(i + 1, j + 1)])
    };
    let mut triangles: Vec<_> = cells.flat_map(halves).collect();
    triangles.iter_mut().for_each(|triangle| rng.shuffle(triangle));
    triangles
}

/// It covers whole pixels, from `left` and `bottom` on.
fn plate([left, bottom]: [f64; 2], [width, height]: [f64; 2], z: f64) -> Vec<Triangle> {
    sheet(1, |u, v| [left - 0.5 + width * u, bottom - 0.5 + height * v, z])
}

fn seen(field: &Field, z: f64, pupil: Option<Pupil>) -> Array3<f32> {
    let options = reconstruct::Options::new().device(Device::Cpu);
    let options = pupil.into_iter().fold(options, reconstruct::Options::pupil);
    reconstruct::intensity(field, z * PITCH, &options).unwrap().into_array()
}

/// The pixels from x = `left` up to `right`, and from y = `bottom` up to `top`.
fn part(
    seen: &Array3<f32>,
    channel: usize,
    [left, right, bottom, top]: [isize; 4],
) -> ArrayView2<'_, f32> {
    let [x, y] = SIZE.map(|side| side as isize / 2);
    seen.slice(s![channel, y + 1 - top..y + 1 - bottom, x + left..x + right])
}

fn mean(seen: &Array3<f32>, area: [isize; 4]) -> f32 {
    part(seen, 0, area).mean().unwrap()
}

fn samples(mesh: &Mesh, options: &Options) -> usize {
    let mut plan = Plan::new(&optics(&[GREEN]), options).unwrap();
    plan.run(mesh, &mut plan.field().unwrap(), &Monitor::new()).unwrap().samples()
}

#[test]
fn a_tilted_smooth_surface_is_even_in_every_colour_on_either_side() {
    let optics = optics(&[638e-9, GREEN, 450e-9]);
    for (device, z) in common::devices().into_iter().zip([-4.0 * MM, 4.0 * MM]) {
        let at = |u: f64, v: f64| [60.0 * u - 30.0, 50.0 * v - 25.0, z + 70.0 * (u - v)];
        let triangles = sheet(13, at);
        let mesh = soup(&triangles, &vec![[1.0, 0.735_357, 0.537_099]; triangles.len()]);
        let field = mesh::hologram(&mesh, &optics, &smooth().device(device)).unwrap();
        let seen = seen(&field, z, None);
        for (channel, want) in [1.0, 0.5, 0.25].into_iter().enumerate() {
            let inside = part(&seen, channel, [-22, 22, -17, 17]);
            assert!(inside.iter().all(|value| (value / want - 1.0).abs() < 0.1), "{inside:?}");
            assert!(part(&seen, channel, [36, 60, -25, 25]).iter().all(|&value| value < 0.01));
        }
    }
}

#[test]
fn how_a_surface_is_divided_wound_or_doubled_changes_nothing() {
    let at = |u: f64, v: f64| [40.0 * u - 19.7, 30.0 * v - 15.2, 4.0 * MM + 9.0 * u + 50.0 * v];
    let options = smooth().shading(Shading::Smooth);
    let hologram = |triangles: &[Triangle]| {
        assert_eq!(samples(&soup(triangles, &[]), &unlit()), 40 * 30);
        mesh::hologram(&soup(triangles, &[]), &optics(&[GREEN]), &options).unwrap().into_array()
    };
    let (whole, power) = (hologram(&sheet(1, at)), |u: holo_gen::Complex32| u.norm_sqr());
    for triangles in [sheet(7, at), sheet(90, at), [sheet(3, at), sheet(4, at)].concat()] {
        assert!((hologram(&triangles) - &whole).mapv(power).sum() < 1e-6 * whole.mapv(power).sum());
    }
}

#[test]
fn a_diffuse_surface_is_sharp_at_its_own_depth() {
    for z in [5.0 * MM, -5.0 * MM] {
        let plates = [
            plate([-50.0, -20.0], [30.0, 40.0], z),
            plate([20.0, -20.0], [30.0, 40.0], z + 2.0 * MM),
        ];
        let field = mesh::hologram(&soup(&plates.concat(), &[]), &optics(&[GREEN]), &unlit());
        let field = field.unwrap();
        for (focus, sharp, blurred) in [(z, -50, 20), (z + 2.0 * MM, 20, -50)] {
            let seen = seen(&field, focus, None);
            let above = |left| mean(&seen, [left, left + 30, 21, 25]);
            assert!((0.87..1.0).contains(&mean(&seen, [sharp, sharp + 30, -20, 20])));
            assert!(
                above(sharp) < 0.04 && above(blurred) > 0.1,
                "{} {}",
                above(sharp),
                above(blurred)
            );
        }
    }
}

#[test]
fn the_lamp_follows_lamberts_law_on_a_cylinder() {
    let (z, radius, lamp) = (4.0 * MM, 50.0, Lamp::new([1.0, 0.0, 1.0]).unwrap());
    let at = |u: f64, v: f64| {
        let (sin, cos) = (u * std::f64::consts::TAU).sin_cos();
        [radius * sin, 30.0 * v - 15.0, z + radius * cos]
    };
    // Twelve faces of 30°, so that a face's normal is 15° from those at its edges.
    let mesh = soup(&sheet(12, at), &[]);
    for (shading, angles) in
        [(Shading::Flat, [-15.0, -15.0, 45.0]), (Shading::Smooth, [-24.0, -6.0, 36.0])]
    {
        let options = smooth().shading(shading).lamp(lamp);
        let seen =
            seen(&mesh::hologram(&mesh, &optics(&[GREEN]), &options).unwrap(), z + 45.0, None);
        for (x, angle) in [-20, -5, 29].into_iter().zip(angles) {
            let want = 0.05 + 0.95 * f32::to_radians(angle - 45.0).cos();
            let found = mean(&seen, [x - 1, x + 2, -8, 8]);
            assert!((found - want).abs() < 0.03, "{shading:?} at {x}: {found}, not {want}");
        }
    }
}

#[test]
fn a_near_surface_hides_another_part_of_a_far_one_from_each_side() {
    let (tilt, gap) = (0.02, 6.0 * MM);
    for z in [2.0 * MM, -8.0 * MM] {
        // From the right, a black card moves 15 pixels to the left against the wall.
        let scene = [
            plate([-60.0, -30.0], [120.0, 60.0], z),
            plate([-22.0, -60.0], [44.0, 120.0], z + gap),
        ];
        let mesh = soup(&scene.concat(), &[[1.0; 3], [1.0; 3], [0.0; 3], [0.0; 3]]);
        for occlusion in [Occlusion::Views, Occlusion::Front] {
            let field = mesh::hologram(&mesh, &optics(&[GREEN]), &unlit().occlusion(occlusion));
            let field = field.unwrap();
            for side in [-1, 1] {
                let seen = seen(&field, z, Some(Pupil::angular(0.016, [side as f64 * tilt, 0.0])));
                let strip = |x: isize| mean(&seen, [side * x - 3, side * x + 4, -25, 25]);
                let [middle, covered, bared] = [-4, -27, 17].map(|x| strip(x) / strip(40));
                let is_right = match occlusion {
                    Occlusion::Views => covered < 0.2 && bared > 0.6,
                    _ => covered > 0.5 && bared < 0.2,
                };
                assert!(middle < 0.06 && is_right, "{occlusion:?}: {middle} {covered} {bared}");
            }
        }
    }
}

#[test]
fn a_surface_that_is_partly_hidden_at_one_edge_lights_no_other_edge() {
    let scene = [
        plate([-110.0, -20.0], [30.0, 40.0], 4.0 * MM),
        plate([-140.0, -60.0], [48.0, 120.0], 10.0 * MM),
    ];
    let mesh = soup(&scene.concat(), &[[1.0; 3], [1.0; 3], [0.0; 3], [0.0; 3]]);
    let field = mesh::hologram(&mesh, &optics(&[GREEN]), &unlit()).unwrap();
    let light = field.view().mapv(|u| u.norm_sqr());
    let [left, right] = [s![.., .., ..4], s![.., .., -4..]].map(|it| light.slice(it).sum());
    assert!(right < 2e-4 * left, "{left} {right}");
}

#[test]
fn giving_the_default_tolerance_changes_nothing() {
    let mesh = soup(&sheet(2, |u, v| [30.0 * u, 20.0 * v, 4.0 * MM + 40.0 * u]), &[]);
    for options in [unlit(), smooth()] {
        let [plain, given] = [options.clone(), options.tolerance(1e-3)]
            .map(|options| mesh::hologram(&mesh, &optics(&[GREEN]), &options).unwrap());
        assert!(plain.view() == given.view());
    }
}

/// A closed box that faces the viewer, 4 mm deep.
fn cuboid(half: f64) -> Vec<Triangle> {
    let side = |n: usize| {
        sheet(1, move |u, v| {
            let mut unit = [u, v, (n % 2) as f64];
            unit.rotate_right(n / 2);
            [half * (2.0 * unit[0] - 1.0), half * (2.0 * unit[1] - 1.0), (2.0 + 4.0 * unit[2]) * MM]
        })
    };
    (0..6).flat_map(side).collect()
}

#[test]
fn a_wall_that_is_edge_on_from_the_front_shows_from_its_side() {
    let field = mesh::hologram(&soup(&cuboid(30.5), &[]), &optics(&[GREEN]), &unlit()).unwrap();
    // At this tilt the right wall is 10 pixels wide.
    let seen = seen(&field, 6.0 * MM, Some(Pupil::angular(0.016, [0.02, 0.0])));
    let front = mean(&seen, [-20, 20, -25, 25]);
    let [right, left] = [33, -41].map(|x| mean(&seen, [x, x + 6, -25, 25]) / front);
    assert!((0.5..1.3).contains(&right) && left < 0.15, "{right} {left}");
}

#[test]
fn what_no_direction_sees_is_not_sampled() {
    let (shell, core) = (cuboid(30.5), plate([-10.0, -10.0], [20.0, 20.0], 5.0 * MM));
    let filled = soup(&[shell.clone(), core].concat(), &[]);
    assert_eq!(samples(&filled, &unlit().occlusion(Occlusion::Front)), 61 * 61);
    // Each of four walls is seen 16 pixels wide at most, and the back not at all.
    assert!(samples(&filled, &unlit()) < 61 * 61 + 4 * 61 * 20);
    assert_eq!(samples(&filled, &unlit()), samples(&soup(&shell, &[]), &unlit()));
}

#[test]
fn the_back_of_a_solid_does_not_show_round_its_rim() {
    // A black ball, whose back is white from 15° behind its rim. No direction leans by over 2°.
    let ball = sheet(48, |u, v| {
        let ((sine, cosine), turn) = ((PI * v).sin_cos(), 2.0 * PI * u);
        [60.0 * sine * turn.cos(), 60.0 * sine * turn.sin(), 5.0 * MM + 60.0 * cosine]
    });
    let is_back = |triangle: &Triangle| triangle.iter().all(|it| it[2] < 5.0 * MM - 15.0);
    let light = |is_white: &dyn Fn(&Triangle) -> bool| {
        let colors: Vec<_> = ball.iter().map(|it| [f32::from(is_white(it)); 3]).collect();
        let field = mesh::hologram(&soup(&ball, &colors), &optics(&[GREEN]), &unlit()).unwrap();
        field.view().iter().map(|value| value.norm_sqr()).sum::<f32>()
    };
    let leak = light(&is_back) / light(&|_| true);
    assert!(leak < 5e-4, "{leak}");
}

#[test]
fn a_texture_is_upright_and_does_not_alias() {
    let z = 4.0 * MM;
    // White at the top left, fine stripes at the top right, and black below.
    let texel =
        |(_, row, col): (usize, usize, usize)| f32::from(row < 256 && (col < 256 || col % 2 == 0));
    let picture = Picture::from_linear(Array3::from_shape_fn((1, 512, 512), texel)).unwrap();
    let triangles = plate([-32.0, -32.0], [64.0, 64.0], z);
    let place = |corner: &[f64; 3]| [0, 1].map(|i| (corner[i] as f32 + 32.4) / 64.0 - 3.0);
    let mesh = soup(&triangles, &[[0.0; 3]; 2])
        .with_texture_coordinates(triangles.as_flattened().iter().map(place).collect())
        .and_then(|mesh| mesh.with_materials(vec![Material::textured(&picture)], vec![0, 0]))
        .unwrap();
    for (options, wanted) in [(smooth(), [1.0, 0.5, 0.0]), (smooth().color(false), [1.0; 3])] {
        let seen = seen(&mesh::hologram(&mesh, &optics(&[GREEN]), &options).unwrap(), z, None);
        for ([x, y], want) in [[-24, 8], [8, 8], [-24, -24]].into_iter().zip(wanted) {
            assert!((mean(&seen, [x, x + 16, y, y + 16]) - want).abs() < 0.03);
        }
    }
}

#[test]
fn every_device_samples_and_paints_alike() {
    let mut rng = fastrand::Rng::with_seed(5);
    let wave =
        |u: f64, v: f64| [90.0 * u - 45.0, 70.0 * v - 35.0, 700.0 * (7.0 * u + 3.0 * v).sin()];
    let triangles = [sheet(9, wave), cuboid(20.0), plate([-60.0; 2], [120.0; 2], -800.0)].concat();
    let colors: Vec<_> = triangles.iter().map(|_| [(); 3].map(|()| rng.f32())).collect();
    let picture = Picture::from_linear(Array3::from_shape_simple_fn((3, 90, 50), || rng.f32()));
    let materials = vec![Material::plain([0.5; 3]).unwrap(), Material::textured(&picture.unwrap())];
    let places = triangles.as_flattened().iter().map(|it| [0, 1].map(|i| it[i] as f32 / 50.0));
    let mut mesh = soup(&triangles, &colors)
        .with_texture_coordinates(places.collect())
        .and_then(|it| {
            it.with_materials(materials, triangles.iter().map(|_| rng.u32(..2)).collect())
        })
        .unwrap();
    mesh.transform(&Transform::new().rotate([0.01, 0.02, 0.3]).shift([0.0, 0.0, 0.015])).unwrap();
    let (optics, plain) = (optics(&[638e-9, GREEN, 450e-9]), Options::new());
    let front = plain.clone().occlusion(Occlusion::Front).shading(Shading::Flat);
    for options in [plain.clone(), front.faces(mesh::Faces::Back), plain.phase(Phase::Zero)] {
        let run = |options: Options| {
            let mut plan = Plan::new(&optics, &options).unwrap();
            let mut field = plan.field().unwrap();
            let samples = plan.run(&mesh, &mut field, &Monitor::new()).unwrap().samples();
            (field.into_field().unwrap().into_array(), samples)
        };
        let (right, samples) = run(options.clone().device(Device::Cpu).tolerance(1e-4));
        let power =
            |field: &Array3<_>| field.iter().map(holo_gen::Complex32::norm_sqr).sum::<f32>();
        for device in common::devices() {
            let (field, count) = run(options.clone().device(device));
            let error = (power(&(field - &right)) / power(&right)).sqrt();
            assert!(count == samples && error < 1e-3, "{device}: {count} of {samples}, {error}");
        }
    }
}

#[test]
fn a_fit_goes_by_area() {
    let detail = sheet(30, |u, v| [u, v, 1.0]);
    let stray = plate([1e4, 0.0], [0.01, 0.01], 0.0);
    let mut mesh = soup(&[plate([0.5, 0.5], [100.0, 20.0], 0.0), detail, stray].concat(), &[]);
    let fit = mesh::fit(&mut mesh, optics(&[GREEN]).grid(), [0.0; 3]).unwrap();
    assert!((fit.scale() / (0.8 * 1.92) - 1.0).abs() < 1e-9);
    let corners = &mesh.vertices().positions()[..6];
    assert!(corners.iter().all(|corner| (corner[0].abs() / PITCH - 76.8).abs() < 1e-6));
}

#[test]
fn a_plan_moves_a_mesh_under_a_fixed_lamp_and_can_be_stopped() {
    let mut mesh = soup(&sheet(4, |u, v| [20.0 * u, 20.0 * v, 9.0 * u * u]), &[]);
    let (optics, options) = (optics(&[GREEN]), smooth().shading(Shading::Smooth));
    let turn = Transform::new().scale([2.0; 3]).rotate([0.3, 2.8, 1.0]).shift([0.0, 0.0, 4e-3]);
    let mut plan = Plan::new(&optics, &options).unwrap();
    let mut field = plan.field().unwrap();
    plan.run(&soup(&cuboid(20.0), &[]), &mut field, &Monitor::new()).unwrap();
    plan.set_transform(&turn).unwrap();
    plan.run(&mesh, &mut field, &Monitor::new()).unwrap();
    mesh.transform(&turn).unwrap();
    let want = mesh::hologram(&mesh, &optics, &options).unwrap().into_array();
    assert!((field.to_field().unwrap().into_array() - want).iter().all(|u| u.norm() < 1e-4));

    let late = Monitor::with_callback(|share| match share > 0.0 {
        true => std::ops::ControlFlow::Break(()),
        false => std::ops::ControlFlow::Continue(()),
    });
    assert!(matches!(plan.run(&mesh, &mut field, &late), Err(Error::Cancelled)));
}

#[test]
fn any_triangles_give_a_finite_field_or_an_error() {
    let mut rng = fastrand::Rng::with_seed(1);
    let optics = Optics::new(Grid::new([24, 16], [PITCH, 5e-6]).unwrap(), &[GREEN]).unwrap();
    let values = [0.0, 1.0, -7.5, 12.0, 1e-300, 150.0, -300.0, 1e9, -1e18, 1e200];
    for case in 0..120 {
        let mut value = || values[rng.usize(..7 + case % 4)];
        let triangles: Vec<_> =
            (0..case % 3).map(|_| [(); 3].map(|()| [(); 3].map(|()| value()))).collect();
        match mesh::hologram(&soup(&triangles, &[]), &optics, &unlit().shading(Shading::Smooth)) {
            Ok(field) => assert!(field.view().iter().all(|u| u.is_finite()), "{triangles:?}"),
            Err(error) => assert!(error.to_string().contains("make it smaller"), "{error}"),
        }
    }
}

#[test]
fn a_mesh_of_too_many_pixels_is_refused_before_any_memory_is_taken() {
    // No machine could hold this field, so asking for it would give another error.
    let optics = Optics::new(Grid::new([16384; 2], [PITCH; 2]).unwrap(), &[GREEN; 64]).unwrap();
    for (side, blamed) in [(13e3, "size: "), (20e3, "scale: ")] {
        let mesh = soup(&plate([-side / 2.0; 2], [side; 2], 100.0 * MM), &[]);
        refused(mesh::hologram(&mesh, &optics, &unlit().phase(Phase::Zero)), blamed);
    }
}

#[test]
fn a_faulty_mesh_is_refused() {
    let mesh = || soup(&plate([0.0; 2], [1.0; 2], 0.0), &[]);
    refused(Mesh::new(mesh().vertices().clone(), vec![[0, 1, 6]]), "triangle 0 uses vertex 6 of 6");
    refused(mesh().with_texture_coordinates(vec![[0.0; 2]]), "1 for 6 vertices");
    refused(mesh().with_texture_coordinates(vec![[f32::NAN; 2]; 6]), "not finite");
    refused(mesh().with_materials(vec![], vec![0, 0]), "triangle 0 has number 0 of 0");
    refused(Material::plain([2.0; 3]), "between 0 and 1");
    refused(Plan::new(&optics(&[GREEN]), &unlit().phase(Phase::Given)), "a mesh has none");
    refused(
        mesh::fit(&mut soup(&[[[1.0; 3]; 3]], &[]), optics(&[GREEN]).grid(), [0.0; 3]),
        "no area",
    );
}
