"""odak's padded angular spectrum, on the work of benches/propagate.rs, on a GPU if there is one."""

import math
import statistics
import timeit
from functools import partial

import torch
from odak.learn.wave import propagate_beam

PITCH, WAVELENGTH, DISTANCE = 8e-6, 520e-9, 0.1
SHAPES = [(1080, 1920), (2160, 3840)]


def propagate(field: torch.Tensor) -> None:
    wavenumber = 2 * math.pi / WAVELENGTH
    propagate_beam(field, wavenumber, DISTANCE, PITCH, WAVELENGTH, zero_padding=[True, False, True])
    if field.is_cuda:
        torch.cuda.synchronize()


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    for height, width in SHAPES:
        field = torch.exp(7j * torch.rand(height, width, device=device))
        times = timeit.repeat(partial(propagate, field), number=1, repeat=8)
        print(f"odak, {device}, {width}x{height}: {1e3 * statistics.median(times[1:]):.2f} ms")


if __name__ == "__main__":
    main()
