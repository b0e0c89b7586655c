"""Pictures and modes through the encodings, and the warnings that the commands give of them."""

import numpy as np
import pytest

import holo_gen as hg

RAMP = np.linspace(0.1, 1, 24 * 32, dtype=np.float32).reshape(24, 32)


def panel(**settings):
    return hg.Panel(size=(32, 24), **settings)


@pytest.mark.parametrize("encoding", ["lee", "error-diffusion"])
@pytest.mark.parametrize("is_measured", [False, True])
def test_a_mode_is_encoded_for_the_beam(encoding, is_measured):
    y, x = np.indices((192, 192)) - 96
    mode = (x + 1j * y) * np.exp(-(x**2 + y**2) / 36**2)
    beam = np.exp(-(x**2 + y**2) / 55**2)
    dmd = hg.Panel(size=(192, 192), encoding=encoding, beam=beam**2 if is_measured else "0.44mm")
    sent = hg.encode(mode, dmd) * beam * np.exp(-2j * np.pi * (0.245 * x - 0.18 * y))
    frequency = np.fft.fftfreq(192)
    light = np.fft.ifft2(np.fft.fft2(sent) * (np.hypot(frequency, frequency[:, None]) < 0.02))
    overlap = abs(np.vdot(light, mode)) / (np.linalg.norm(light) * np.linalg.norm(mode))
    assert overlap**2 > 0.995


def test_the_phase_and_the_search_suit_the_encoding():
    dmd = panel(encoding="lee")
    assert np.array_equal(hg.image(RAMP, dmd), hg.image(RAMP, dmd, phase="zero"))
    plan = hg.ImagePlan(RAMP, dmd, optimize="lbfgs")
    seen = np.sqrt(hg.reconstruct(hg.encode(plan.run(), dmd), dmd, z=plan.settings["z"]))
    wanted = np.sqrt(RAMP)
    error = np.mean((seen * np.sum(seen * wanted) / np.sum(seen**2) - wanted) ** 2)
    assert plan.quality.psnr == pytest.approx(-10 * np.log10(error), abs=0.1)


def test_a_black_picture_is_dark_and_has_no_psnr():
    with pytest.warns(hg.HoloWarning, match="all black"):
        plan = hg.ImagePlan(0 * RAMP, panel())
    assert not np.any(plan.run()) and np.isnan(plan.quality.psnr)


def test_the_commands_warnings_are_given():
    with pytest.warns(hg.HoloWarning, match="has 5 layers, not 9; raise focal_planes"):
        hg.DepthPlan(RAMP, RAMP, panel(), layers=9)
    with pytest.warns(hg.HoloWarning, match="the scene is flat"):
        hg.DepthPlan(RAMP, np.ones_like(RAMP), panel())
    with pytest.warns(hg.HoloWarning, match="this near the panel"):
        hg.image(RAMP, panel(), z=0, iterations=2)
