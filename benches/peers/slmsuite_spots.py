"""slmsuite's weighted Gerchberg-Saxton for the arrays of benches/spots.rs.

Its spots lie on the bins of an FFT, here of 2048x2048, and are judged there in f64 from an 8-bit
frame. A moved frame has each spot one bin further, which is its least step. It uses a GPU if CuPy
is installed.
"""

import statistics
import time

import numpy as np
from numpy.typing import NDArray
from slmsuite.holography.algorithms import SpotHologram

BINS, ITERATIONS, MOVED = (2048, 2048), 50, 3
# The panel, the spots along a side, and the bins between them. 46 are 293 um through a lens of
# 200 mm at 520 nm, with pixels of 8 um, and the others fill 0.7 of the field.
CASES = [((1080, 1920), 20, 46), ((1024, 1024), 20, 71), ((1024, 1024), 100, 14)]


def frame(hologram: SpotHologram, iterations: int) -> NDArray[np.uint8]:
    hologram.optimize("WGS-Kim", maxiter=iterations, verbose=False)
    return np.asarray(np.rint(hologram.get_phase() * 128 / np.pi) % 256, np.uint8)


def tell(name: str, seconds: float, levels: NDArray[np.uint8], hologram: SpotHologram) -> None:
    light = np.abs(np.fft.fftshift(np.fft.fft2(np.exp(1j * np.pi / 128 * levels), BINS))) ** 2
    columns, rows = np.rint(hologram.spot_knm).astype(int)
    spots = light[rows, columns]
    uniformity = 1 - (spots.max() - spots.min()) / (spots.max() + spots.min())
    print(
        f"slmsuite, {len(spots)} spots, {levels.shape[1]}x{levels.shape[0]}, {name}: "
        f"{1e3 * seconds:.1f} ms, uniformity {uniformity:.3f}, "
        f"efficiency {spots.sum() / float(levels.size) ** 2:.3f}"
    )


def main() -> None:
    random = np.random.default_rng(0)
    for panel, side, spacing in CASES:
        times = []
        for _ in range(4):
            hologram = SpotHologram.make_rectangular_array(BINS, side, spacing, slm_shape=panel)
            start = time.perf_counter()
            levels = frame(hologram, ITERATIONS)
            times.append(time.perf_counter() - start)
        tell(f"{ITERATIONS} iterations", statistics.median(times[1:]), levels, hologram)
        times = []
        for _ in range(5):
            steps = np.array([[1, -1, 0, 0], [0, 0, 1, -1]])[:, random.integers(4, size=side**2)]
            start = time.perf_counter()
            hologram.spot_knm = hologram.spot_knm + steps
            hologram.set_target(reset_weights=True)
            levels = frame(hologram, MOVED)
            times.append(time.perf_counter() - start)
        tell(f"moved, {MOVED} iterations", statistics.median(times), levels, hologram)


if __name__ == "__main__":
    main()
