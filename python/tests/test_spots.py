"""Spots on real panels, feedback, and the far field between its bins."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scenes import DATA

import holo_gen as hg

# Behind the default lens the bins are 0.1 mm apart, and the reach is 6.4 mm.
OPTICS = {"size": (128, 128), "wavelength": 512e-9}
PANEL = hg.Panel(**OPTICS)
ARRAY = 1e-3 * np.array([(0.425 * x - 0.3, 0.45 * y + 0.2) for y in range(3) for x in range(4)])


def received(light, positions):
    x, y = positions.T[:, :, None, None]
    waves = np.exp(-2j * np.pi / (512e-9 * 0.2) * (PANEL.x * x + PANEL.y * y))
    return abs((light * waves).mean(axis=(1, 2))) ** 2


def uniformity(values):
    return 1 - np.ptp(values) / (values.max() + values.min())


@pytest.mark.parametrize("settings", [{"levels": 4}, {"lut": [0, 128]}, {"encoding": "lee"}])
def test_the_report_is_that_of_the_panels_frame(settings, device):
    panel = PANEL.replace(**settings)
    plan = hg.SpotsPlan(panel, device=device)
    frame = np.asarray(hg.encode(plan.run(ARRAY), panel, device=device))
    if "encoding" in settings:
        seen = received(frame / 255, ARRAY + 12.8e-3 * np.array([0.245, 0.18]))
    else:
        seen = received(np.exp(2j * np.pi * frame / 256), ARRAY)
    assert_allclose(plan.report.intensities, [seen], rtol=1e-4)
    assert uniformity(seen) > 0.99


def test_a_spot_that_the_panel_cannot_show_is_refused_or_warned_of():
    with pytest.raises(ValueError, match="steered by the grating"):
        hg.spots([[4e-3, 0]], PANEL.replace(grating="1deg"), device="cpu")
    with pytest.warns(hg.HoloWarning, match="spot 0 lies outside the encoding's filter"):
        hg.spots([[-4e-3, 0]], PANEL.replace(encoding="lee"), device="cpu")


def test_following_keeps_spots_even_unasked():
    plan, positions = hg.SpotsPlan(PANEL, device="cpu"), 3 * ARRAY
    moves = np.random.default_rng(0).uniform(-5e-5, 5e-5, ARRAY.shape)
    plan.run(positions)
    for _ in range(10):
        positions += moves
        assert uniformity(received(plan.follow(positions), positions)) > 0.99


def test_feedback_is_bounded_and_the_report_stays_the_frames():
    plan = hg.SpotsPlan(PANEL, device="cpu")
    measured = received(plan.run(ARRAY), ARRAY)
    measured[:2] = measured[0] / 1000, np.nan
    plan.feed_back(measured)
    seen = received(plan.follow(ARRAY), ARRAY)
    assert_allclose(seen / seen[-1], [2] + [1] * 11, rtol=0.015)
    assert plan.report.uniformity == pytest.approx(uniformity(seen), abs=1e-4)
    assert plan.report.expected_uniformity >= 0.995


def test_equal_spots_look_equal():
    frame = hg.encode(hg.spots(ARRAY, PANEL, device="cpu"), PANEL, device="cpu")
    plan = hg.ReconstructPlan(PANEL, far_field=True, device="cpu")
    seen, x, y = plan.run(frame), plan.output.x, plan.output.y
    peaks = [seen[..., np.hypot(x - at[0], y - at[1]) < 1e-4].max() for at in ARRAY]
    assert min(peaks) > 0.9 * max(peaks)
    assert hg.reconstruct(frame, PANEL, far_field=True, oversample=1).shape == frame.shape


def test_a_far_field_region_counts_in_bins(cli):
    card, place = DATA / "card.png", {"far_field": True, "device": "cpu"}
    flags = {"size": "64x48", "region": "40x24", "optimize": "none", "grating": "0.3deg"}
    cli("image", card, output="a.png", **flags, **place)
    facts = cli("reconstruct", "a.png", compare=card, output="seen.png", crop=True, device="cpu")
    frame, _, record = hg.read_fringes("a.png")
    plan = hg.ReconstructPlan(hg.Panel(size="64x48", grating="0.3deg"), **place)
    seen, region = plan.run(frame), record["job"]["region"]
    quality = hg.compare(seen, plan.output, card, region=region, supplied=64 * 48)
    assert (quality.psnr, quality.efficiency) == pytest.approx((facts["psnr"], facts["efficiency"]))
    hg.write_picture("b.png", hg.expose(seen, plan.output, region=region))
    assert_allclose(hg.read_picture("b.png"), hg.read_picture("seen.png"))


def frame_light(field):
    return np.exp(2j * np.pi * np.asarray(hg.encode(field, PANEL))[0] / 256)


def test_tuned_spots_are_saved_and_make_their_frame_again(tmp_path):
    charges = np.arange(len(ARRAY)) % 2
    plan = hg.SpotsPlan(PANEL)
    spots = hg.Spots(ARRAY, charges=charges, zernike={"noll5": 0.3 * charges}, trap_depth=0.05)
    plan.run(spots)
    plan.feed_back(plan.report.intensities * (1 + 200 * ARRAY[:, 0]))
    light = frame_light(plan.follow(spots))
    plan.tuned().save(tmp_path / "tuned.csv")
    assert (frame_light(hg.spots(tmp_path / "tuned.csv", PANEL, seed=3)) == light).all()
    seen = received(light, ARRAY) * (1 + 200 * ARRAY[:, 0])
    assert uniformity(seen[charges == 0]) > 0.99 and seen[charges == 1].max() < 0.01
    with pytest.raises(ValueError, match="like noll7"):
        hg.Spots(ARRAY, zernike={"coma": charges})


def test_atoms_are_moved_to_their_targets(device):
    sites = hg.Spots(DATA / "loaded.csv")
    transport = hg.Transport(sites, DATA / "targets.csv", PANEL, device=device)
    depth = received(frame_light(transport.load()), sites.positions[:, :2]).mean()
    assert transport.begin(sites.occupied) == transport.frames
    for index, field in enumerate(transport.follow(), 1):
        atoms = transport.positions(index)[:, :2]
        assert_allclose(received(frame_light(field), atoms), depth, rtol=0.05)
    assert index == transport.frames - 1 and transport.worst_depth > 0.85
    assert_allclose(atoms, hg.read_spots(DATA / "targets.csv")[0][:, :2])
    assert sites.occupied[transport.sources].all() and transport.closest() > 0.2e-3

    paths = ARRAY + 1e-5 * np.arange(4)[:, None, None]
    frames = list(hg.Transport(paths[0], paths, PANEL, device=device).follow())
    assert len(frames) == 3 and uniformity(received(frame_light(frames[-1]), paths[-1])) > 0.99


@pytest.mark.parametrize("kind", ["name", "real", "complex"])
def test_a_beam_is_shaped(kind):
    panel, along = PANEL.replace(beam="0.3mm"), 50e-6 * np.arange(-24, 25)
    top = np.exp(-((np.hypot(along, along[:, None]) / 0.7e-3) ** 10))
    target = {"name": "flat-top", "real": top**2, "complex": top + 0j}[kind]
    size = {"width": "1.4mm"} if kind == "name" else {"target_pitch": "50um"}
    plan = hg.ShapePlan(panel, shift=(1e-3, 0), **size)
    light = frame_light(plan.run(target)) * np.exp(-(panel.x**2 + panel.y**2) / 0.3e-3**2)
    seen = received(light, np.column_stack([1e-3 + along[17:32], along[17:32] / 2]))
    assert uniformity(seen) > 0.96 and plan.report.fidelity > 0.999
    assert (plan.report.efficiency > 0.9) == (kind != "complex")
