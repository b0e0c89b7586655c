"""Colour and brightness, by optics that share nothing with the package."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scenes import RGB

import holo_gen as hg

COLOR = hg.Optics((192, 128), wavelength=RGB)
ORANGE = np.array([1, 0.5, 0.25])
SQUARE = np.ones((48, 48, 3)) * ORANGE


def shown(light, z):
    """Each channel's light on the square in the plane z, for each of the square's pixels."""
    f = np.fft.fftfreq(768, 8e-6)
    waves = np.array(COLOR.wavelengths)[:, None, None]
    transfer = np.exp(-1j * np.pi * waves * z * (f**2 + f[:, None] ** 2))
    seen = np.fft.ifft2(np.fft.fft2(light, (768, 768)) * transfer)
    return (abs(seen[:, 37:91, 69:123]) ** 2).sum(axis=(1, 2)) / 48**2


def lasers(frame):
    return np.sqrt(frame.gain * np.array(frame.powers))[:, None, None]


def assert_orange(seen):
    ratios = seen / ORANGE
    assert_allclose(ratios / ratios.mean(), 1, atol=0.04)
    return ratios.mean()


def square_of_points(z):
    x, y = np.mgrid[-24:24, -24:24].reshape(2, -1) * 8e-6
    colors = np.tile(1.055 * ORANGE ** (1 / 2.4) - 0.055, (len(x), 1))
    return hg.PointCloud(np.column_stack([x, y, np.full(len(x), z)]), colors=colors)


def test_a_phase_frame_shows_the_scene(device):
    stream = hg.PointsStream(COLOR, device=device)
    stream.submit(square_of_points(0.04))
    fields = [
        hg.points(square_of_points(0.04), COLOR, device=device),
        hg.image(SQUARE, COLOR, z=0.04, region=(48, 48), device=device),
    ]
    for frame in [stream.receive(), *(hg.encode(field, COLOR, device=device) for field in fields)]:
        light = lasers(frame) * np.exp(2j * np.pi * frame / 256)
        assert assert_orange(shown(light, 0.04)) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(("encoding", "phase"), [("lee", "zero"), ("error-diffusion", "random")])
def test_a_binary_frame_shows_the_scene_through_its_iris(device, encoding, phase):
    field = hg.image(SQUARE, COLOR, z=0.03, region=(48, 48), phase=phase)
    frame = hg.encode(field, COLOR, encoding=encoding, device=device)
    row, col = np.ogrid[:128, :192]
    turned = frame / 255 * np.exp(-2j * np.pi * (0.245 * col - 0.18 * row))
    iris = np.hypot(np.fft.fftfreq(192), np.fft.fftfreq(128)[:, None]) < np.hypot(0.245, 0.18) / 2
    light = lasers(frame) * np.fft.ifft2(np.fft.fft2(turned) * iris)
    assert assert_orange(shown(light, 0.03)) == pytest.approx(1, abs=0.15)


def test_arrays_and_files_keep_the_colour():
    field = hg.image(SQUARE, COLOR, z=0.04, region=(48, 48))
    frame = hg.encode(field, COLOR)
    hg.write_field("a.npz", field, COLOR)
    hg.write_fringes("a.png", frame, COLOR)
    stored, _, record = hg.read_fringes("a.png")
    assert (record["powers"], record["gain"]) == (list(frame.powers), frame.gain)
    held = hg.Field(COLOR, field)
    for whole in [field, frame, hg.read_field("a.npz")[0], stored, held, held.numpy()]:
        assert_orange(hg.reconstruct(whole, COLOR, z=0.04)[:, 37:91, 69:123].sum(axis=(1, 2)))
    assert hg.propagate(field, COLOR, 1e-3).caught == field.caught


def test_tags_follow_what_leaves_the_channels_in_place():
    field = hg.image(SQUARE, COLOR, z=0.04)
    frame = hg.encode(field, COLOR)
    assert hg.encode(0.5 * field, COLOR).gain == pytest.approx(frame.gain / 4)
    for same in [
        frame.copy(),
        frame[:, ::-1],
        frame.astype(np.uint16),
        frame + np.uint8(1),
        copy.deepcopy(frame),
        pickle.loads(pickle.dumps(frame)),
    ]:
        assert (same.powers, same.gain) == (frame.powers, frame.gain)
    assert type(abs(field)) is type(frame[0]) is np.ndarray
    assert type(frame.max()) is np.uint8
    for bare in [np.asarray(frame), frame[::-1]]:
        with pytest.warns(hg.HoloWarning, match="powers"):
            hg.reconstruct(bare, COLOR, z=0.04)
        with pytest.warns(hg.HoloWarning, match="powers"):
            hg.write_fringes("a.png", bare, COLOR)


def test_black_needs_no_light():
    plan = hg.EncodePlan(COLOR)
    frame = plan.run(np.zeros(COLOR.shape, complex), out=plan.frame())
    assert (frame.powers, frame.gain) == (plan.powers, plan.gain) == ((0, 0, 0), 0)
