"""Tweezers, evened out by feedback from a camera that sees an aberration the engine does not know.

python python/examples/tweezers.py [WIDTHxHEIGHT]
"""

import sys

import numpy as np
from numpy.typing import NDArray

import holo_gen as hg

FOCAL_LENGTH = 0.2

panel = hg.Panel(size=sys.argv[1] if sys.argv[1:] else None, wavelength="1064nm")
side = np.linspace(-4e-3, 4e-3, 5) + 0.5e-3
positions = np.array([(x, y) for y in side for x in side])
rng = np.random.default_rng(0)

# The bench's secrets: astigmatism and coma on the panel, and a lens that dims its outer field.
u, v = panel.x / panel.x.max(), panel.y / panel.y.max()
aberration = np.exp(1j * (0.8 * (u**2 - v**2) + 0.6 * u * (u**2 + v**2)))
vignetting = np.exp(-((positions / 8e-3) ** 2).sum(axis=1))


def camera(frame: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Each spot's counts. On a bench: show the frame, take a picture, and add up each spot."""
    light = hg.decode(frame, panel)[0] * aberration
    tilt = -2j * np.pi / (panel.wavelengths[0] * FOCAL_LENGTH)
    across, down = (
        np.exp(tilt * panel.x.T * positions[:, 0]),
        np.exp(tilt * panel.y * positions[:, 1]),
    )
    received = ((light @ across) * down).sum(axis=0) / light.size
    return rng.poisson(1e8 * vignetting * abs(received) ** 2).astype(np.float64)


spots = hg.SpotsPlan(panel, focal_length=FOCAL_LENGTH, uniformity=0.999)
encoder = hg.EncodePlan(panel)
field, frame = spots.field(), encoder.frame()  # The field never leaves the device.

spots.run(positions, out=field)
for step in range(8):
    counts = camera(encoder.run(field, out=frame))
    print(f"step {step}: uniformity {1 - np.ptp(counts) / (counts.max() + counts.min()):.4f}")
    spots.feed_back(counts, gain=0.8)
    spots.follow(positions, out=field)
