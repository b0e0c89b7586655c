"""slmsuite's weighted Gerchberg-Saxton for the 20x20 array of benches/spots.rs.

Its spots lie on the bins of an FFT, here of 2048x2048, and are judged there before any rounding to
grey levels. It uses a GPU if CuPy is installed.
"""

import statistics
import time

import numpy as np
from slmsuite.holography.algorithms import SpotHologram

PANEL, BINS, SIDE, ITERATIONS = (1080, 1920), (2048, 2048), 20, 50
# 293 um through a lens of 200 mm at 520 nm, with pixels of 8 um.
SPACING = 46


def optimise() -> tuple[float, SpotHologram]:
    hologram = SpotHologram.make_rectangular_array(BINS, SIDE, SPACING, slm_shape=PANEL)
    start = time.perf_counter()
    hologram.optimize("WGS-Kim", maxiter=ITERATIONS, verbose=False)
    hologram.get_phase()
    return time.perf_counter() - start, hologram


def main() -> None:
    runs = [optimise() for _ in range(4)]
    seconds, hologram = statistics.median(run[0] for run in runs[1:]), runs[-1][1]
    light = np.abs(np.fft.fftshift(np.fft.fft2(np.exp(1j * hologram.get_phase()), BINS))) ** 2
    columns, rows = np.rint(hologram.spot_knm).astype(int)
    spots = light[rows, columns]
    uniformity = 1 - (spots.max() - spots.min()) / (spots.max() + spots.min())
    efficiency = spots.sum() / np.prod(PANEL, dtype=float) ** 2
    print(
        f"slmsuite, {SIDE**2} spots, {ITERATIONS} iterations: {1e3 * seconds:.1f} ms, "
        f"uniformity {uniformity:.3f}, efficiency {efficiency:.3f}"
    )


if __name__ == "__main__":
    main()
