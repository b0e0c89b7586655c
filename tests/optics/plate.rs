//! Windows of large grids: against the definition in f64, and against the whole hologram.

use fastrand::Rng;
use holo_gen::mesh::{self, Mesh};
use holo_gen::plate::{Plan, Plate, Sources};
use holo_gen::point_cloud::{self, Method, Model, Options, PointCloud};
use holo_gen::{Complex32, Device, Field, Grid, Monitor, Optics, Phase, encode};
use ndarray::{ArrayView2, Axis, s};
use num_complex::Complex64;

use crate::common::{self, refused};
use crate::splats_formula::{self, Splat};
use crate::{formula, rolled_off};

const GREEN: f64 = 520e-9;

fn window(sources: &Sources, [col, row, width, height]: [usize; 4], device: Device) -> Field {
    let mut plan = Plan::new(sources, [width, height], device).unwrap();
    plan.run([col, row], &Monitor::new()).unwrap()
}

fn wide(u: &Complex32) -> Complex64 {
    Complex64::new(u.re.into(), u.im.into())
}

/// The rms error of a window, over the rms of the whole.
fn error(
    found: ArrayView2<Complex32>,
    whole: ArrayView2<Complex64>,
    [col, row]: [usize; 2],
) -> f64 {
    let right = whole.slice(s![row..row + found.nrows(), col..col + found.ncols()]);
    let gaps = (found.map(wide) - right).mapv(|gap| gap.norm_sqr());
    (gaps.mean().unwrap() / whole.mapv(|u| u.norm_sqr()).mean().unwrap()).sqrt()
}

/// Holds three windows, one of them in a corner, to a whole hologram.
#[track_caller]
fn assert_windows_of(whole: &Field, sources: &Sources, limit: f64) {
    let [width, height] = whole.optics().grid().size();
    let places =
        [[0, 0, 70, 90], [width / 3, height / 2, 101, 64], [width - 40, 7, 40, height - 7]];
    for (device, place) in common::devices().into_iter().flat_map(|it| places.map(|at| (it, at))) {
        let found = window(sources, place, device);
        for (found, right) in found.view().outer_iter().zip(whole.view().outer_iter()) {
            let error = error(found, right.map(wide).view(), [place[0], place[1]]);
            assert!(error < limit, "{error:e} at {place:?} on {device}");
        }
    }
}

#[test]
fn a_window_is_the_band_limited_wave_at_any_tolerance_pitch_and_depth() {
    let mut rng = Rng::with_seed(1);
    let (spherical, paraxial) = (Model::RayleighSommerfeld, Model::Fresnel);
    // Depths are in p²/λ. One scene crosses the plate.
    let cases = [
        (spherical, [1e-6; 2], [150.0, 100.0], 1e-3),
        (spherical, [1e-6; 2], [-150.0, 60.0], 1e-5),
        (spherical, [8e-6, 5e-6], [0.0, 80.0], 1e-4),
        (spherical, [0.6e-6; 2], [-90.0, 30.0], 1e-3),
        (paraxial, [1e-6, 2e-6], [200.0, 20.0], 1e-2),
    ];
    for (model, pitch, [depth, half], tolerance) in cases {
        let (grid, unit) = (Grid::new([260, 220], pitch).unwrap(), pitch[0].powi(2) / GREEN);
        let halves = [150.0 * pitch[0], 130.0 * pitch[1], half * unit];
        let cloud = formula::random_cloud(&mut rng, 150, [0.0, 0.0, depth * unit], halves);
        let right = rolled_off::field(&cloud, (model, grid, GREEN), 720);
        let options = Options::new().model(model).tolerance(tolerance);
        let sources = Plate::new(grid.size(), pitch, &[GREEN]).unwrap().points(&cloud, &options);
        for device in common::devices() {
            for place @ [col, row, ..] in [[0, 0, 260, 220], [171, 13, 89, 150]] {
                let found = window(sources.as_ref().unwrap(), place, device);
                let error = error(found.view().index_axis(Axis(0), 0), right.view(), [col, row]);
                assert!(error < tolerance, "{error:e} of {tolerance} at {pitch:?} on {device}");
            }
        }
    }
}

#[test]
fn the_far_corner_of_the_largest_plate_has_the_formulas_phase() {
    let (mut rng, side, pitch) = (Rng::with_seed(2), Plate::MAX_SIDE, 1e-6);
    let plate = Plate::new([side; 2], [pitch; 2], &[GREEN]).unwrap();
    // Every ray is well within the band, where the wave is the formula.
    let (corner, size) = ([side - 1500, 10], 1400);
    let axis = [corner[0] + size / 2 - side / 2, side / 2 - corner[1] - size / 2];
    let axis = axis.map(|pixels| pixels as f64 * pitch);
    let mut cloud = formula::random_cloud(&mut rng, 6000, [0.0, 0.0, -0.05], [8e-3, 8e-3, 4e-3]);
    let local = cloud.clone();
    cloud.transform(&point_cloud::Transform::new().shift([axis[0], axis[1], 0.0])).unwrap();
    let sources = plate.points(&cloud, &Options::new()).unwrap();
    let pixels = Vec::from_iter((0..300).map(|_| [rng.usize(..size), rng.usize(..size)]));
    for device in common::devices() {
        let found = window(&sources, [corner[0], corner[1], size, size], device);
        let setting = (Model::RayleighSommerfeld, found.optics().grid(), GREEN);
        let error = formula::error(found.view().index_axis(Axis(0), 0), &local, setting, &pixels);
        assert!(error < 1e-3, "{error:e} on {device}");
    }
}

/// A small square before a large one, each a lattice of points.
fn two_sheets(pitch: f64, z: [f64; 2]) -> PointCloud {
    let sheet = |side: i32, z: f64| {
        let place = move |n: i32| f64::from(n - side / 2) * 3.0 * pitch;
        (0..side * side).map(move |n| [place(n % side), place(n / side), z])
    };
    PointCloud::new(sheet(60, z[0]).chain(sheet(25, z[1])).collect()).unwrap()
}

#[test]
fn windows_of_an_occluded_cloud_have_no_seams() {
    let optics = Optics::new(Grid::new([256, 200], [8e-6; 2]).unwrap(), &[638e-9, 450e-9]).unwrap();
    let plate = Plate::new([256, 200], [8e-6; 2], optics.wavelengths()).unwrap();
    // Near, the planes are finer than the panel. The sum takes the views one by one.
    let cases = [([20e-3, 26e-3], Method::Auto), ([-0.1, -0.085], Method::Auto)];
    for (z, method) in cases.into_iter().chain([([20e-3, 24e-3], Method::Sum)]) {
        let (cloud, options) = (two_sheets(8e-6, z), Options::new().method(method).seed(3));
        let options = options.device(Device::Cpu).shade(holo_gen::Lamp::default());
        let whole =
            point_cloud::hologram(&cloud, &optics, &options.clone().occlusion(true)).unwrap();
        let sources = plate.points(&cloud, &options.clone().occlusion(true)).unwrap();
        assert_windows_of(&whole, &sources, 1e-3);

        let front = point_cloud::hologram(&cloud, &optics, &options).unwrap();
        let [front, whole] = [&front, &whole].map(|it| it.view().index_axis_move(Axis(0), 0));
        assert!(error(front, whole.map(wide).view(), [0; 2]) > 0.05, "no view differs");
    }
}

/// Two squares with these half sides, at these depths.
fn two_squares(squares: [(f64, f64); 2]) -> Mesh {
    let corners = |(half, z): (f64, f64)| {
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, y]| [half * x, half * y, z])
    };
    let vertices = PointCloud::new(squares.map(corners).concat()).unwrap();
    Mesh::new(vertices, vec![[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7]]).unwrap()
}

#[test]
fn windows_of_a_mesh_and_of_splats_have_no_seams() {
    let optics = Optics::new(Grid::new([220, 180], [8e-6; 2]).unwrap(), &[GREEN]).unwrap();
    let plate = Plate::new([220, 180], [8e-6; 2], &[GREEN]).unwrap();
    let squares = two_squares([(7e-4, 20e-3), (3e-4, 25e-3)]);
    for phase in [Phase::Random, Phase::Zero] {
        let options = mesh::Options::new().phase(phase).seed(5).device(Device::Cpu);
        let whole = mesh::hologram(&squares, &optics, &options).unwrap();
        assert_windows_of(&whole, &plate.mesh(&squares, &options).unwrap(), 1e-3);
    }
    let mut rng = Rng::with_seed(1);
    let splat = |_| {
        let center = [0.0, 0.0, 10e-3].map(|at| at + 8e-4 * (rng.f64() - 0.5));
        Splat::random(&mut rng, center, 8e-5, 4)
    };
    let cloud = splats_formula::cloud(&Vec::from_iter((0..60).map(splat)));
    let options = Options::new().device(Device::Cpu);
    let whole = point_cloud::hologram(&cloud, &optics, &options).unwrap();
    assert_windows_of(&whole, &plate.points(&cloud, &options).unwrap(), 1e-3);
}

/// The mean intensity of the light on a window that leaves within ±0.02 of this sine along x, and level along y.
fn radiance(field: &Field, sine: f64) -> f64 {
    let mut field = holo_gen::DeviceField::from_field(field, Device::Cpu).unwrap();
    holo_gen::fft::Plan::new(field.optics(), Device::Cpu).unwrap().forward(&mut field).unwrap();
    let (spectrum, side) = (field.to_field().unwrap(), field.optics().grid().width());
    let of_bin = |bin: usize| (((bin + side / 2) % side) as f64 / side as f64 - 0.5) * GREEN / 1e-6;
    let inside =
        spectrum.view().into_iter().enumerate().filter(|(n, _)| {
            (of_bin(n % side) - sine).abs() < 0.02 && of_bin(n / side).abs() < 0.02
        });
    let lights = Vec::from_iter(inside.map(|(_, u)| f64::from(u.norm_sqr())));
    lights.iter().sum::<f64>() / (lights.len() * side * side) as f64
}

#[test]
fn a_plates_mesh_is_as_bright_as_its_colour_and_hides_what_is_behind_it() {
    // A black square of 2 mm floats 6 mm before a white one.
    let squares = two_squares([(5e-3, -46e-3), (1e-3, -40e-3)]);
    let colors = [[[1.0; 3]; 4], [[0.0; 3]; 4]].concat();
    let vertices = squares.vertices().clone().with_colors(colors).unwrap();
    let squares = Mesh::new(vertices, squares.triangles().into()).unwrap();
    let plate = Plate::new([20_000; 2], [1e-6; 2], &[GREEN]).unwrap();
    let sources = plate.mesh(&squares, &mesh::Options::new().shading(mesh::Shading::None)).unwrap();
    for x in [0.0, 6e-3] {
        let col = (10_000.0 + x / 1e-6) as usize - 128;
        let field = window(&sources, [col, 9872, 256, 256], Device::Cpu);
        // From where the ray crosses the black square's plane.
        let seen = |from: f64| radiance(&field, ((x - from) / 40e-3).atan().sin());
        let [middle, beside] = [seen(0.0), seen(2.5e-3)];
        assert!(middle < 0.03 && (0.8..1.2).contains(&beside), "{middle} and {beside} from {x}");
    }
}

#[test]
fn what_does_not_fit_is_refused_and_a_dark_window_is_zero() {
    refused(Plate::new([Plate::MAX_SIDE + 1, 1], [1e-6; 2], &[GREEN]), "262144");
    let plate = Plate::new([50_000, 300], [1e-6; 2], &[GREEN]).unwrap();
    let cloud = formula::random_cloud(&mut Rng::with_seed(1), 3000, [0.0, 0.0, 1e-3], [1e-4; 3]);
    let sources = plate.points(&cloud, &Options::new()).unwrap();
    refused(Plan::new(&sources, [20_000, 10], Device::Cpu), "16384");
    refused(Plan::new(&sources, [10, 301], Device::Cpu), "not within");
    let mut plan = Plan::new(&sources, [300; 2], Device::Cpu).unwrap();
    refused(plan.run([49_701, 0], &Monitor::new()), "not within");
    assert_eq!(plan.run([0; 2], &Monitor::new()).unwrap().power(), 0.0);
    assert!(plan.run([24_850, 0], &Monitor::new()).unwrap().power() > 100.0);
    let none = plate.points(&PointCloud::default(), &Options::new()).unwrap();
    assert_eq!(window(&none, [5, 5, 9, 9], Device::Cpu).power(), 0.0);
}

#[test]
fn any_window_of_any_small_scene_is_within_its_tolerance() {
    let mut rng = Rng::with_seed(3);
    for case in 0..16 {
        let (size, pitch) =
            ([(); 2].map(|()| rng.usize(150..300)), [(); 2].map(|()| 1e-6 + 7e-6 * rng.f64()));
        let (optics, unit) = (
            Optics::new(Grid::new(size, pitch).unwrap(), &[GREEN]).unwrap(),
            pitch[0] * pitch[1] / GREEN,
        );
        let [depth, half] = [600.0 * (rng.f64() - 0.5), 150.0 * rng.f64()].map(|it| it * unit);
        // A tilted sheet in phase sends all its light one way, and scattered points send it every way.
        let mut cloud = formula::random_cloud(
            &mut rng,
            3000,
            [0.0, 0.0, depth],
            [150.0 * pitch[0], 150.0 * pitch[1], half],
        );
        if case % 2 == 1 {
            let place = |n: usize| [n % 70, n / 70].map(|it| it as f64 - 35.0);
            let sheet = (0..4900)
                .map(place)
                .map(|[x, y]| [x * pitch[0], y * pitch[1], depth + half * x / 35.0]);
            let sheet = Vec::from_iter(sheet);
            let phases = sheet.iter().map(|it| std::f64::consts::TAU * it[2] / GREEN).collect();
            cloud = PointCloud::new(sheet).and_then(|it| it.with_phases(phases)).unwrap();
        }
        let tolerance = [1e-2, 1e-3, 5e-4, 1e-4][case / 2 % 4];
        let exact = Options::new().device(Device::Cpu).tolerance(1e-5);
        let whole = point_cloud::hologram(&cloud, &optics, &exact).unwrap();
        let sources =
            Plate::new(size, pitch, &[GREEN]).unwrap().points(&cloud, &exact.tolerance(tolerance));
        let [col, row] = size.map(|side| rng.usize(..side / 2));
        let found = window(&sources.unwrap(), [col, row, size[0] / 2, size[1] / 2], Device::Cpu);
        let [found, whole] = [&found, &whole].map(|it| it.view().index_axis_move(Axis(0), 0));
        let error = error(found, whole.map(wide).view(), [col, row]);
        assert!(error < tolerance, "{error:e} of {tolerance} in case {case}");
    }
}

#[test]
fn a_point_where_the_lamp_is_needs_no_fringes() {
    let optics =
        Optics::new(Grid::new([90, 71], [1e-6, 2e-6]).unwrap(), &[638e-9, 450e-9]).unwrap();
    for lamp in [[2e-3, -1e-3, -0.04], [0.0, 0.0, 2e-3], [1.0, 2.0, -90.0]] {
        let (cloud, sum) =
            (PointCloud::new(vec![lamp]).unwrap(), Options::new().method(Method::Sum));
        let field = point_cloud::hologram(&cloud, &optics, &sum.device(Device::Cpu)).unwrap();
        for device in common::devices() {
            let options = encode::Options::new().device(device).reference_point(lamp);
            let fringes = encode::fringes(&field, &options).unwrap();
            for plane in fringes.levels().outer_iter() {
                let is_flat = |level: &u8| matches!(level.wrapping_sub(plane[[0, 0]]), 0 | 1 | 255);
                assert!(plane.iter().all(is_flat), "{lamp:?} on {device}");
            }
        }
    }
    let near = encode::Options::new().reference_point([0.0, 0.0, -1e-4]);
    refused(encode::Plan::new(&optics, &near), "further away");
}
