from pathlib import Path

import numpy as np

import holo_gen as hg

DATA = Path(__file__).parents[2] / "data"
RGB = "638nm,520nm,450nm"
SMALL = hg.Optics((64, 48))
SPOTS = np.array([[1e-3, 0, 0], [-2e-3, 1.5e-3, 0], [0.5e-3, -3e-3, 0], [3e-3, 2.5e-3, 0]])


def speckle(optics=SMALL, seed=0):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *optics.shape))
    return (real + 1j * imaginary).astype(np.complex64)


def error(got, want):
    return np.linalg.norm(np.asarray(got) - want) / np.linalg.norm(want)
