"""Spots, with all that each can have."""

import os
import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native, _options, _settings


def places(positions: ArrayLike) -> NDArray[np.float64]:
    array = _arrays.numbers("positions", positions, np.float64)
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise _arrays.wrong_shape("positions", array.shape, "(N, 2) or (N, 3), a row for each spot")
    return array if array.shape[1] == 3 else np.column_stack([array, np.zeros(len(array))])


class Spots:
    """Spots from their positions, (N, 2) or (N, 3) in metres from the lens's focus, or from a table.

    Each of these has a value for each spot, and replaces a table's:

    - `weights` are relative intensities. 0 switches a spot off, and holds its site dark.
    - `phases` are radians to hold the spots at, with NaN for one that is free.
    - `charges` make them vortices.
    - `zernike` adds terms to their waves, as in ``{"noll7": radians}``.

    `trap_depth` holds a spot of weight 1 at that share of the beam, and scatters the rest.
    `occupied` is a table's column of that name, or None.
    """

    occupied: NDArray[np.bool_] | None = None

    def __init__(
        self,
        positions: "Given",
        weights: ArrayLike | None = None,
        *,
        phases: ArrayLike | None = None,
        charges: ArrayLike | None = None,
        zernike: Mapping[str, ArrayLike] | None = None,
        trap_depth: float | None = None,
    ) -> None:
        self._native: _native.Spots
        if isinstance(positions, Spots):
            self._native, self.occupied = positions._native, positions.occupied
        elif isinstance(positions, str | os.PathLike):
            self._native, occupied, warnings = _native.Spots.read(positions)
            self.occupied = None if occupied is None else np.array(occupied)
            for warning in warnings:
                _settings.warn(warning)
        else:
            self._native = _native.Spots(places(positions).ravel())
        if all(it is None for it in (weights, phases, charges, zernike, trap_depth)):
            return
        count, terms = len(self), []

        def each(name: str, values: ArrayLike) -> NDArray[np.float64]:
            return _arrays.shaped(name, values, np.float64, count)

        for name, radians in (zernike or {}).items():
            if not (term := re.fullmatch(r"(noll|ansi|fringe)(\d{1,4})", str(name).lower())):
                raise ValueError(f"zernike: `{name}` is not a term, like noll7, ansi4 or fringe9")
            terms.append((term[1], int(term[2]), each("zernike", radians)))
        turns = None if charges is None else each("charges", charges)
        if turns is not None and not np.all((turns == np.round(turns)) & (abs(turns) < 2**31)):
            raise ValueError("charges: they must be whole numbers")
        self._native = self._native.having(
            None if weights is None else each("weights", weights),
            None if phases is None else each("phases", phases),
            None if turns is None else turns.astype(int).tolist(),
            terms,
            trap_depth,
        )

    @classmethod
    def _of(cls, native: _native.Spots) -> "Spots":
        spots = cls.__new__(cls)
        spots._native = native
        return spots

    def __len__(self) -> int:
        return len(self.weights)

    def __repr__(self) -> str:
        return f"<{len(self)} spots>"

    @property
    def positions(self) -> NDArray[np.float64]:
        """(N, 3), in metres."""
        return self._native.lists()[0].reshape(-1, 3)

    @property
    def weights(self) -> NDArray[np.float64]:
        """(N,)."""
        return self._native.lists()[1]

    def save(self, path: _options.Path) -> None:
        """Writes a .csv that gives the same spots and, if they are tuned, the same frame."""
        self._native.save(path)


Given = ArrayLike | _options.Path | Spots
