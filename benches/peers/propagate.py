"""The angular spectrum with twofold padding and a ready transfer function, in complex64.

python benches/peers/propagate.py [THREADS]

It times scipy.fft on THREADS threads (default: all), and PyTorch if that has a GPU.
"""

import os
import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import numpy.typing as npt
import scipy.fft

Plane = npt.NDArray[np.complex64]

PITCH, WAVELENGTH, DISTANCE = 8e-6, 520e-9, 0.1
SHAPES = [(1080, 1920), (2160, 3840)]
BATCH = 20


def transfer_function(height: int, width: int) -> Plane:
    down, across = (np.fft.fftfreq(2 * side, PITCH) ** 2 for side in (height, width))
    phase = 2 * np.pi * DISTANCE * np.sqrt(WAVELENGTH**-2 - down[:, None] - across)
    transfer: Plane = np.exp(1j * phase).astype(np.complex64)
    return transfer


def median(work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=8)[1:])


def with_scipy(field: Plane, transfer: Plane, threads: int) -> Plane:
    spectrum = scipy.fft.fft2(field, transfer.shape, workers=threads)
    spectrum *= transfer
    padded: Plane = scipy.fft.ifft2(spectrum, workers=threads, overwrite_x=True)
    return padded[: field.shape[0], : field.shape[1]]


def time_torch(field: Plane, transfer: Plane) -> float | None:
    try:
        import torch
    except ImportError:
        return None
    if not torch.cuda.is_available():
        return None
    source, factor = (torch.from_numpy(array).cuda() for array in (field, transfer))
    output = torch.empty_like(source)

    def batch() -> None:
        for _ in range(BATCH):
            padded = torch.fft.ifft2(torch.fft.fft2(source, factor.shape).mul_(factor))
            output.copy_(padded[: field.shape[0], : field.shape[1]])
        torch.cuda.synchronize()

    return median(batch) / BATCH


def main() -> None:
    threads = int(sys.argv[1]) if len(sys.argv) > 1 else os.cpu_count() or 1
    rng = np.random.default_rng(0)
    for height, width in SHAPES:
        field = np.exp(7j * rng.random((height, width))).astype(np.complex64)
        transfer = transfer_function(height, width)
        seconds = median(partial(with_scipy, field, transfer, threads))
        print(f"scipy.fft, {threads} threads, {width}x{height}: {1e3 * seconds:.1f} ms")
        if (on_gpu := time_torch(field, transfer)) is not None:
            print(f"PyTorch, GPU, {width}x{height}: {1e3 * on_gpu:.3f} ms")


if __name__ == "__main__":
    main()
