"""Ten bits in the three bytes of a monitor's pixel, as Santec's panels take them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays


def pack_rgb(frame: ArrayLike) -> NDArray[np.uint8]:
    """The (height, width, 3) picture that shows a 10-bit frame on a Santec driven as a monitor.

    A level's top three bits, its next three and its last four are at the top of red, green and
    blue. The frame has one wavelength.
    """
    levels = _arrays.numbers("frame", frame, np.uint16)
    if levels.ndim < 2 or levels.shape[:-2] not in ((), (1,)):
        raise _arrays.wrong_shape("frame", levels.shape, "(height, width) or (1, height, width)")
    if np.asarray(frame).dtype == np.uint8 or levels.max(initial=0) > 1023:
        raise ValueError("frame: it must have levels of 10 bits; encode it with bits=10")
    levels = np.asarray(levels).reshape(levels.shape[-2:])
    rgb = np.empty((*levels.shape, 3), np.uint8)
    rgb[..., 0], rgb[..., 1], rgb[..., 2] = levels >> 7 << 5, levels >> 4 << 5, levels << 4
    return rgb


def unpack_rgb(picture: ArrayLike) -> NDArray[np.uint16]:
    """The (height, width) 10-bit frame that such a panel shows for a (height, width, 3) picture."""
    rgb = _arrays.shaped("picture", picture, np.uint8, "height", "width", 3).astype(np.uint16)
    levels = rgb[..., 0] >> 5 << 7 | rgb[..., 1] >> 5 << 4 | rgb[..., 2] >> 4
    return levels.astype(np.uint16, copy=False)
