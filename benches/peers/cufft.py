"""cuFFT through CuPy, timed as benches/fft.rs times its own transforms."""

import statistics
import time

import cupy
from cupyx.scipy.fft import get_fft_plan

SIZES = [
    (1920, 1080),
    (2048, 2048),
    (3840, 2160),
    (1272, 1024),
    (1358, 800),
    (4160, 2464),
    (4094, 2400),
    (1021, 1021),
]
FIELDS, ROUNDS = 16, 7


def measure(width: int, height: int) -> float:
    noise = cupy.exp(7j * cupy.random.random((height, width))).astype(cupy.complex64)
    fields = [noise.copy() for _ in range(FIELDS)]
    plan = get_fft_plan(noise)
    times = []
    for _ in range(ROUNDS):
        for field in fields:
            field[...] = noise
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        for field in fields:
            plan.fft(field, field, cupy.cuda.cufft.CUFFT_FORWARD)
        cupy.cuda.Device().synchronize()
        times.append((time.perf_counter() - start) / FIELDS)
    return statistics.median(times)


if __name__ == "__main__":
    for size in SIZES:
        print(f"cuFFT {size[0]}x{size[1]}: {1e3 * measure(*size):.4f} ms")
