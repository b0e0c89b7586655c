"""The work of benches/spots.rs and benches/propagate.rs at 1920x1080, called from Python.

python python/benches/loops.py [DEVICE] [WORD...]

A case runs if its name has one of the words, or if there are none. Each row's quality or error is
that of the output that was timed, in f64.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import holo_gen as hg

PITCH, WAVELENGTH, FOCAL_LENGTH, DISTANCE = 8e-6, 520e-9, 0.2, 0.1
#: A spot's move in each frame, in metres.
STEP = 1e-6
Array = NDArray[Any]


def median(work: Callable[[], object]) -> float:
    """Seconds, after one call to warm up: over five calls, or as many as fit in half a second."""
    work()
    times: list[float] = []
    begun = time.perf_counter()
    while len(times) < 5 or time.perf_counter() - begun < 0.5:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def spot_intensities(frame: Array, optics: hg.Optics, positions: Array) -> Array:
    def factors(at: Array, axis: int) -> Array:
        path = 2 * at * positions[:, axis] + at**2 * positions[:, 2] / FOCAL_LENGTH
        return np.exp(-1j * np.pi * path / (WAVELENGTH * FOCAL_LENGTH))

    rows = np.exp(2j * np.pi / 256 * frame[0]) @ factors(optics.x.T, 0)
    return abs((rows * factors(optics.y, 1)).sum(axis=0) / frame.size) ** 2


def time_spots(name: str, optics: hg.Optics, device: str, positions: Array, moves: Array) -> None:
    plan = hg.SpotsPlan(optics, focal_length=FOCAL_LENGTH, device=device)
    encoder = hg.EncodePlan(optics, device=device)
    field, frame = plan.field(), encoder.frame()
    for effort, most in [("from cold", 0), ("moved", 1), ("moved, evened", 10)]:

        def work(most: int = most) -> None:
            if most:
                np.add(positions, moves, out=positions)
                plan.follow(positions, iterations=most, out=field)
            else:
                plan.run(positions, out=field)
            encoder.run(field, out=frame)

        seconds, seen = median(work), spot_intensities(frame, optics, positions)
        uniformity = 1 - np.ptp(seen) / (seen.max() + seen.min())
        print(
            f"{f'{name}, {effort}':44} {1e3 * seconds:10.4f} ms   uniformity {uniformity:.4f}   "
            f"efficiency {seen.sum():.4f}   iterations {plan.report.iterations}"
        )
        # One iteration does not even out spots that go their own ways.
        least = 0.99 if most != 1 or np.ptp(moves, axis=0).max() == 0 else 0.8
        if uniformity < least or seen.sum() < 0.7:
            sys.exit(f"{name}: the spots are uneven or dim")


def smooth(optics: hg.Optics) -> Array:
    """Plane waves out to half of the Nyquist frequency, under a window that fades to nothing."""
    waves = np.random.default_rng(0).uniform(-1, 1, (12, 3))
    waves[0] = 1, -1, 0

    def factors(at: Array, side: int, shares: Array) -> Array:
        fade = np.cos(np.pi * at / PITCH / side) ** 4
        return fade * np.exp(2j * np.pi * (0.25 - 3 / side) * shares * at / PITCH)

    down = factors(optics.y, optics.size[1], waves[:, 1]) * np.exp(2j * np.pi * waves[:, 2])
    return (down @ factors(optics.x.T, optics.size[0], waves[:, 0]).T).astype(np.complex64)


def integral(plane: Array, optics: hg.Optics, row: int, col: int) -> complex:
    """Rayleigh-Sommerfeld's, with its kernel faded out past the Nyquist frequency."""

    def fade(lag: Array) -> Array:
        beyond = abs(lag) / DISTANCE * 2 * PITCH / WAVELENGTH - 1
        return (1 + np.cos(np.pi * np.clip(beyond / 0.3, 0, 1))) / 2

    dx, dy, k = optics.x[0, col] - optics.x, optics.y[row, 0] - optics.y, 2 * np.pi / WAVELENGTH
    r = np.sqrt(dx**2 + dy**2 + DISTANCE**2)
    kernel = (1 / r - 1j * k) * np.exp(1j * k * r) * DISTANCE / r**2
    return complex((plane * kernel * fade(dx) * fade(dy)).sum() * PITCH**2 / (2 * np.pi))


def time_propagation(name: str, optics: hg.Optics, device: str) -> None:
    plan, values = hg.PropagatePlan(optics, DISTANCE, device=device), smooth(optics)
    source, output = hg.Field(optics, values, device=device), plan.field()
    # A GPU's runs are queued in batches, so that the wait is no part of their time.
    batch = 1 if plan.device == "cpu" else 20

    def work() -> None:
        for _ in range(batch):
            plan.run(source, out=output)
        output.finish()

    seconds = median(work) / batch
    rows, cols = np.random.default_rng(0).integers(optics.shape[1:], size=(48, 2)).T
    want = np.array([integral(values, optics, *at) for at in zip(rows, cols, strict=True)])
    error = np.linalg.norm(output.numpy()[0, rows, cols] - want) / np.linalg.norm(want)
    print(f"{name:44} {1e3 * seconds:10.4f} ms   error {error:.1e}")
    if not error <= 1e-3:
        sys.exit(f"{name}: the error is past 1e-3")


def main(words: list[str]) -> None:
    device = words.pop(0) if words and words[0].startswith(("auto", "cpu", "opencl")) else "auto"
    optics = hg.Optics((1920, 1080), PITCH, WAVELENGTH)
    started = hg.Field(optics, device=device).device
    print("device:", next(found.name for found in hg.devices() if found.id == started))

    rng, side = np.random.default_rng(0), (np.arange(20) - 9.5) * 293e-6
    array = np.array([(37e-6 + x, 61e-6 + y, 0) for y in side for x in side])
    scattered, own_ways = rng.uniform(-1, 1, (2, 400, 3))
    cases: dict[str, tuple[Any, ...]] = {
        "400 spots, array": (time_spots, array, np.tile([STEP, STEP / 2, 0], (400, 1))),
        "400 spots, scattered in 3-D": (
            time_spots,
            scattered * [3e-3, 3e-3, 1e-2],
            STEP * own_ways,
        ),
        "angular spectrum 1920x1080": (time_propagation,),
    }
    for name, (case, *scene) in cases.items():
        if not words or any(word in name for word in words):
            case(name, optics, device, *scene)


if __name__ == "__main__":
    main(sys.argv[1:])
