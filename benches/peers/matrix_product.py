"""The floor for the point-cloud sum on a CPU: numpy's complex64 product of the same shape."""

import statistics
import timeit

import numpy as np

HEIGHT, POINTS, WIDTH = 1080, 10_000, 1920


def main() -> None:
    rng = np.random.default_rng(0)
    rows = np.exp(7j * rng.random((HEIGHT, POINTS))).astype(np.complex64)
    columns = np.exp(7j * rng.random((POINTS, WIDTH))).astype(np.complex64)
    seconds = statistics.median(timeit.repeat(lambda: rows @ columns, number=1, repeat=6)[1:])
    rate = HEIGHT * POINTS * WIDTH / seconds
    print(f"numpy, {POINTS} points: {1e3 * seconds:.1f} ms, {rate:.2e} point-pixels/s")


if __name__ == "__main__":
    main()
