"""slmsuite's mixed-region amplitude freedom for the free-phase flat-top of benches/shape.rs.

It starts from a lens that spreads the beam about as wide. The flat-top lies on the bins of an FFT of
2048x2048, and is judged there in f64 from an 8-bit frame. It uses a GPU if CuPy is installed.
"""

import time

import numpy as np
from slmsuite.holography.algorithms import Hologram

SIDE, BINS, ITERATIONS = 1024, 2048, 200
PITCH, WAIST, WAVELENGTH, FOCAL_LENGTH = 8e-6, 2.4e-3, 1064e-9, 0.2
RADIUS, BORDER, SHIFT = 504e-6, 108e-6, (1.5e-3, 1e-3)


def main() -> None:
    x, scale = (np.arange(SIDE) - SIDE // 2) * PITCH, WAVELENGTH * FOCAL_LENGTH
    far = (np.arange(BINS) - BINS // 2) * scale / (BINS * PITCH)
    square, distance = x**2 + x[:, None] ** 2, np.hypot(far - SHIFT[0], far[:, None] - SHIFT[1])
    beam, held = np.exp(-square / WAIST**2), distance <= RADIUS + BORDER
    target = np.where(held, np.exp(-((distance / RADIUS) ** 24)), np.nan)
    tilt = x * SHIFT[0] + x[:, None] * SHIFT[1]
    lens = 2 * np.pi / scale * (tilt + 0.4 * RADIUS / WAIST * square)
    for method, factor in [("GS", 0.5), ("GS", 0.5), ("WGS-Leonardo", 0.5), ("WGS-Leonardo", 0.9)]:
        hologram = Hologram(target, amp=beam, phase=lens, slm_shape=(SIDE, SIDE))
        start = time.perf_counter()
        hologram.optimize(method, maxiter=ITERATIONS, mraf_factor=factor, verbose=False)
        levels = np.rint(hologram.get_phase() * 128 / np.pi) % 256
        seconds = time.perf_counter() - start
        light = np.fft.fft2(beam * np.exp(1j * np.pi / 128 * levels), (BINS, BINS), norm="ortho")
        got, wanted = np.abs(np.fft.fftshift(light))[held] ** 2, target[held] ** 2
        ratios = got[wanted >= 0.5] / wanted[wanted >= 0.5]
        print(
            f"slmsuite, {method}, MRAF factor {factor}, {ITERATIONS} iterations: {seconds:.3f} s, "
            f"rms error {ratios.std() / ratios.mean():.4f}, "
            f"efficiency {got.sum() / (beam**2).sum():.3f}"
        )


if __name__ == "__main__":
    main()
