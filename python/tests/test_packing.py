"""Ten bits as a Santec takes them from a monitor's cable."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import holo_gen as hg


def test_every_level_is_packed_and_comes_back():
    levels = np.arange(1024, dtype=np.uint16).reshape(32, 32)
    rgb = hg.pack_rgb(levels[None])
    assert rgb.dtype == np.uint8 and rgb.reshape(-1, 3)[664].tolist() == [160, 32, 128]
    assert_array_equal(hg.unpack_rgb(rgb), levels)
    assert_array_equal(hg.unpack_rgb(rgb | 15), levels)
    for frame in [levels + 1, levels.astype(np.uint8), np.stack([levels] * 3), levels[0]]:
        with pytest.raises(ValueError, match="frame"):
            hg.pack_rgb(frame)


def test_a_file_has_the_packed_frame():
    from PIL import Image

    panel = hg.Panel("santec-slm-200", size=(64, 48), bits=(3, 3, 4))
    frame = hg.encode(hg.spots([[1e-3, 2e-4]], panel), panel)
    assert panel.bits == 10 and frame.max() > 1000
    for name in ["a.png", "a.bmp"]:
        hg.write_fringes(name, frame, panel)
        assert_array_equal(np.asarray(Image.open(name)), hg.pack_rgb(frame))
        assert_array_equal(hg.read_fringes(name)[0], frame)

    Path("b.bmp.json").write_text('{"labels": []}')
    with pytest.raises(ValueError, match="is not a record"):
        hg.write_fringes("b.bmp", frame, panel)


def test_an_array_of_8_bits_is_no_table_for_10():
    panel = hg.Panel("santec-slm-200", size=(8, 6), lut=np.arange(256))
    with pytest.raises(ValueError, match="a table for 8 bits"):
        hg.EncodePlan(panel, device="cpu")
