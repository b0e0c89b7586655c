"""The same settings give the same bits as the command."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scenes import DATA, RGB, SMALL, speckle

import holo_gen as hg

PANEL = {"size": "64x48"}
COLOR = {"size": "64x48", "pitch": "8um,6um", "wavelength": RGB}
BALLS = [DATA / "balls.png", DATA / "balls_depth.png"]
GENERATORS = [
    ("points", [DATA / "cube.csv"], PANEL, {}),
    ("points", [DATA / "knot.ply"], COLOR, {"z": "-9mm", "rotate": "0,30deg,0", "seed": 7}),
    (
        "points",
        [DATA / "cube.csv"],
        PANEL,
        {"model": "fresnel", "phase": "zero", "tolerance": 1e-5},
    ),
    ("points", [DATA / "knot.ply"], PANEL, {"method": "wrp", "gray": "red", "colors": "amplitude"}),
    ("points", [DATA / "knot.ply"], PANEL, {"occlusion": True, "lamp": "1,0,1"}),
    ("image", [DATA / "card.png"], PANEL, {"stretch": True, "gray": "blue"}),
    ("image", [DATA / "card.png"], COLOR, {"region": "50x30", "seed": 3}),
    ("image", [DATA / "card.png"], PANEL, {"far_field": True, "optimize": "gs", "iterations": 4}),
    ("mesh", [DATA / "shapes.obj"], PANEL, {}),
    ("mesh", [DATA / "shapes.obj"], COLOR, {"shading": "flat", "occlusion": "front", "seed": 4}),
    ("depth", BALLS, PANEL, {}),
    ("depth", BALLS, COLOR, {"white": "far", "layers": 5, "no_occlusion": True, "z": "-5mm"}),
    ("spots", [DATA / "spots.csv"], {"size": "256x192"}, {}),
    ("spots", [DATA / "spots.csv"], {"size": "256x192"}, {"beam": "1mm", "fill_factor": "93%"}),
    ("lightfield", [DATA / "views"], {"size": "96x72"}, {"seed": 2, "gray": "mean"}),
]


def assert_same(got, want):
    assert_array_equal(got, want, strict=True)
    assert np.ptp(abs(want - want.flat[0])) > 0


@pytest.mark.parametrize(("command", "inputs", "panel", "settings"), GENERATORS)
def test_a_generator_makes_the_commands_field(cli, command, inputs, panel, settings):
    cli(command, *inputs, output="a.npy", device="cpu", **panel, **settings)
    field = getattr(hg, command)(*inputs, hg.Optics(**panel), device="cpu", **settings)
    assert_same(field, np.load("a.npy"))


def test_the_defaults_are_the_commands(cli):
    cli("spots", DATA / "spots.csv", output="a.png", device="cpu")
    levels, optics, _ = hg.read_fringes("a.png")
    assert optics == hg.Optics() == hg.Panel()
    field = hg.spots(DATA / "spots.csv", hg.Panel(), device="cpu")
    assert_same(hg.encode(field, optics, device="cpu"), levels)


def test_opencl_makes_the_commands_frame(cli, opencl):
    # The engine's kernels are made for its first panel, as the command's are for its only one.
    hg.release()
    cli("image", DATA / "card.png", output="a.png", optimize="none", device=opencl, **PANEL)
    field = hg.image(DATA / "card.png", SMALL, out=hg.Field(SMALL, device=opencl))
    assert_same(hg.encode(field, SMALL), hg.read_fringes("a.png")[0])


@pytest.mark.parametrize("inputs", [[DATA / "card.png"], BALLS])
@pytest.mark.parametrize(
    "bench", [{}, {"levels": 4, "beam": "0.3mm", "iris": "auto"}, {"encoding": "double-phase"}]
)
def test_a_panel_is_optimised_for_as_an_image_file_is(cli, inputs, bench):
    command, settings = ["image", "depth"][len(inputs) - 1], {"z": "20mm", "device": "cpu"}
    if "encoding" not in bench:
        settings["iterations"] = 3
    facts = cli(command, *inputs, output="a.png", **PANEL, **bench, **settings)
    panel = hg.Panel(**PANEL, **bench)
    plan = [hg.ImagePlan, hg.DepthPlan][len(inputs) - 1](*inputs, panel, **settings)
    assert_same(hg.encode(plan.run(), panel, device="cpu"), hg.read_fringes("a.png")[0])
    assert (plan.quality and plan.quality.psnr) == facts.get("psnr")
    assert plan.settings["optimize"] == facts["optimize"]


@pytest.mark.parametrize(
    "settings",
    [
        {"distance": "3mm"},
        {"distance": -0.01, "method": "fresnel", "output_size": "40x30", "shift": "0.1mm,0"},
        {"distance": "200mm", "method": "fraunhofer", "defocus": "1mm"},
    ],
)
def test_propagation(cli, settings):
    hg.write_field("in.npz", speckle(), SMALL)
    cli("propagate", "in.npz", output="out.npz", device="cpu", **settings)
    plan, (want, optics) = (
        hg.PropagatePlan(SMALL, device="cpu", **settings),
        hg.read_field("out.npz"),
    )
    assert_same(plan.run(speckle()), want)
    assert plan.output == optics


@pytest.mark.parametrize(
    "settings",
    [
        {"encoding": name}
        for name in hg._settings.settings_of("encode")["encoding"]["hint"].split("|")
    ]
    + [
        {"bits": 10, "flip": "xy", "two_pi_level": 900, "grating": "0.5deg,0.2deg"},
        {"zernike": "noll:4=0.5rad,7=-30nm", "lens": "300mm", "phase_sign": "negative"},
    ],
)
def test_encoding(cli, settings):
    optics = hg.Optics(**COLOR)
    hg.write_field("in.npz", speckle(optics), optics)
    facts = cli("encode", "in.npz", output="a.png", device="cpu", **settings)
    plan = hg.EncodePlan(hg.Panel(**COLOR, **settings), device="cpu")
    assert_same(plan.run(speckle(optics)), hg.read_fringes("a.png")[0])
    assert list(plan.powers) == facts["powers"]


@pytest.mark.parametrize(
    "view",
    [
        {"z": "5mm"},
        {"z": "4mm..6mm", "planes": 3, "pupil": "0.2mm", "pupil_shift": "0.1mm,0"},
        {"focal_length": "100mm", "zero_order": "5%"},
    ],
)
def test_a_written_frame_is_reconstructed_alike(cli, view):
    panel = hg.Panel(**COLOR, two_pi_level=200, beam="0.3mm")
    frame, powers = hg.encode(speckle(panel), panel), [1, 0.5, 0.25]
    hg.write_fringes("a.bmp", frame, panel, powers=powers)
    facts = cli("reconstruct", "a.bmp", output="seen.npy", device="cpu", **view)
    seen = hg.reconstruct(frame, panel, powers=powers, device="cpu", **view)
    planes = [np.load(path) for path in facts["outputs"]]
    assert_same(seen, np.stack(planes) if "planes" in view else planes[0])


def test_exposure_and_comparison(cli):
    card, place = DATA / "card.png", {"z": "5mm", "region": "50x30", "device": "cpu"}
    cli("image", card, output="a.npz", **PANEL, **place)
    facts = cli("reconstruct", "a.npz", compare=card, output="a.png", crop=True, bin=2, **place)
    field, optics = hg.read_field("a.npz")
    seen, region = hg.reconstruct(field, optics, z=5e-3, device="cpu"), (50, 30)
    hg.write_picture("b.png", hg.expose(seen, optics, region=region, bin=2))
    assert_same(hg.read_picture("b.png"), hg.read_picture("a.png"))
    quality = hg.compare(seen, optics, card, region=region, supplied=(abs(field) ** 2).sum())
    assert (quality.psnr, quality.efficiency) == pytest.approx((facts["psnr"], facts["efficiency"]))


def test_a_whole_command(cli, tmp_path):
    (tmp_path / "job.toml").write_text('size = "64x48"\nseed = 1\n')
    want = cli("points", DATA / "cube.csv", config="job.toml", z="-9mm", output="a.png")
    got = hg.run("points", scene=DATA / "cube.csv", config="job.toml", z=-9e-3, output=["b.png"])
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    assert got.keys() == want.keys() and got["fit"] == want["fit"]
