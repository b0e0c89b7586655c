"""Files as other programs write them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import holo_gen as hg

OPTICS = hg.Optics((32, 24))


def test_a_depth_map_is_turned_with_its_picture(tmp_path: Path) -> None:
    levels = np.random.default_rng(1).integers(1, 256, (24, 32), dtype=np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 3
    Image.fromarray(levels).save(tmp_path / "color.png", exif=exif)
    Image.fromarray(levels).save(tmp_path / "depth.png")
    with pytest.warns(UserWarning, match="EXIF orientation 3"):
        got = hg.depth(tmp_path / "color.png", tmp_path / "depth.png", OPTICS)
    upright = levels[::-1, ::-1]
    np.testing.assert_allclose(got, hg.depth(upright, upright, OPTICS), atol=1e-5)


def test_an_array_of_depths_has_the_rules_of_a_file() -> None:
    picture, depths = np.ones((24, 32)), np.linspace(800, 3400, 24 * 32).reshape(24, 32).round()
    marked, holes = depths.astype(np.uint16), depths.copy()
    marked[5:9, 5:9], holes[5:9, 5:9] = 65535, np.nan
    assert np.array_equal(hg.depth(picture, marked, OPTICS), hg.depth(picture, holes, OPTICS))
    with pytest.raises(ValueError, match="0 everywhere"):
        hg.depth(picture, 0 * depths, OPTICS)
