"""What goes in and comes out."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scenes import DATA, RGB, SMALL, SPOTS, error, speckle

import holo_gen as hg

COLOR = hg.Optics((64, 48), wavelength=RGB)
COMPLEX = [np.complex64, np.complex128, np.clongdouble, ">c8"]
REAL = [np.float16, np.float32, np.float64, np.longdouble, ">f8"]


def layouts(array):
    """Arrays with the same values, laid out in every awkward way."""
    yield array.copy()
    yield np.asfortranarray(array)
    yield np.flip(np.flip(array).copy())
    yield np.repeat(array, 2, axis=-1)[..., ::2]
    packed = np.zeros(array.shape, [("pad", "u1"), ("value", array.dtype)])
    packed["value"] = array
    yield packed["value"]
    yield np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(
        array.shape
    )


@pytest.mark.parametrize("dtype", COMPLEX + REAL + [bool, int])
def test_a_field_of_any_type_and_strides(dtype):
    values = speckle(COLOR) if dtype in COMPLEX else (3 * speckle(COLOR).real).round()
    values, plan = values.astype(dtype), hg.PropagatePlan(COLOR, 1e-3)
    want = plan.run(values.astype(np.complex64))
    for array in [*layouts(values), values.tolist()]:
        assert_array_equal(plan.run(array), want, strict=True)


@pytest.mark.parametrize("dtype", COMPLEX + REAL)
def test_real_inputs_of_any_type_and_strides(dtype):
    # These are exact in half precision.
    positions = np.array([[1, 0], [-2, 1], [0.5, -3]]) / 1024
    picture = np.random.default_rng(0).integers(17, size=(20, 30, 3)) / 16
    spots, image = hg.spots(positions, SMALL), hg.image(picture, COLOR)
    for array in layouts(positions.astype(dtype)):
        assert_array_equal(hg.spots(array, SMALL), spots)
    for array in layouts(picture.astype(dtype)):
        assert_array_equal(hg.image(array, COLOR), image)


def test_out_of_any_type_and_strides_is_filled_and_returned(device):
    field = speckle(COLOR)
    calls = [
        (hg.PropagatePlan(COLOR, 1e-3, device=device).run, COMPLEX),
        (hg.EncodePlan(COLOR, device=device).run, [np.uint8, np.uint16, np.float32]),
        (hg.ReconstructPlan(COLOR, z=1e-3, device=device).run, REAL[1:]),
    ]
    for call, dtypes in calls:
        want = call(field)
        for out in (it for dtype in dtypes for it in layouts(np.zeros(COLOR.shape, dtype))):
            assert call(field, out=out) is out
            assert_array_equal(out, want)


def test_one_channel_needs_no_axis():
    field = speckle()
    for call in [
        hg.PropagatePlan(SMALL, 1e-3).run,
        hg.FftPlan(SMALL).forward,
        hg.EncodePlan(SMALL).run,
        hg.ReconstructPlan(SMALL, z=1e-3).run,
    ]:
        assert_array_equal(call(field[0]), call(field)[0], strict=True)
    out = np.zeros((48, 64), np.complex64)
    assert_array_equal(hg.spots(SPOTS, SMALL, out=out), hg.spots(SPOTS, SMALL)[0])
    assert hg.reconstruct(field[0], SMALL, z=[1e-3, 2e-3]).shape == (2, 48, 64)


def test_an_array_can_be_its_own_output():
    field, plan = speckle(), hg.PropagatePlan(SMALL, 1e-3)
    want = plan.run(field)
    assert_array_equal(plan.run(field, out=field), want)


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda: hg.propagate(np.ones((64, 48)), SMALL, 0.1), "(1, 48, 64) or (48, 64)"),
        (lambda: hg.encode(np.ones((48, 64)), COLOR), "(3, 48, 64)"),
        (lambda: hg.encode(np.ones((48, 64, 3)), COLOR), "(3, 48, 64)"),
        (lambda: hg.decode(np.ones((4, 4), np.uint8), SMALL), "(1, 48, 64)"),
        (lambda: hg.Field(SMALL, 1.0), "(1, 48, 64)"),
        (lambda: hg.spots(SPOTS, SMALL, out=np.zeros((3, 3), complex)), "(1, 48, 64)"),
        (lambda: hg.adjoint(speckle(), SMALL, 0.1, output_size=(8, 6)), "(1, 6, 8)"),
        (lambda: hg.reconstruct(speckle(), SMALL, z=[0, 1], out=speckle()), "(2, 1, 48, 64)"),
        (lambda: hg.spots(np.zeros((2, 5)), SMALL), "(N, 2) or (N, 3)"),
        (lambda: hg.spots(SPOTS, SMALL, [1, 2]), "(4,)"),
        (lambda: hg.points([0, 0, 0.1], SMALL), "(N, 3)"),
        (lambda: hg.PointCloud(SPOTS, colors=np.ones(4)), "(4, 3)"),
        (lambda: hg.image(np.ones((9, 9, 4)), SMALL), "(height, width, 3)"),
        (lambda: hg.depth(np.ones((9, 9)), np.ones(9), SMALL), "(height, width)"),
        (lambda: hg.LightFieldPlan((3, 2), SMALL).run(np.ones((3, 2, 8, 8))), "(2, 3, height"),
        (lambda: hg.Panel(size=(64, 48), flatness=np.ones((5, 5))), "64x48"),
        (lambda: hg.encode(hg.Field(COLOR), SMALL), "where 64x48 pixels"),
    ],
)
def test_a_wrong_shape_gives_the_right_one(call, right):
    with pytest.raises(ValueError, match=re.escape(right)):
        call()


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda: hg.propagate(speckle(), SMALL, 0.1, out=np.ones((48, 64))), TypeError, "hold"),
        (
            lambda: hg.encode(speckle(), SMALL, bits=10, out=np.ones((48, 64), "u1")),
            TypeError,
            "hold",
        ),
        (lambda: hg.spots(SPOTS, SMALL, out=[]), TypeError, "numpy array"),
        (
            lambda: hg.spots(SPOTS, SMALL, out=np.broadcast_to(0j, (48, 64))),
            ValueError,
            "read-only",
        ),
        (lambda: hg.spots(SPOTS * 1j, SMALL), ValueError, "imaginary"),
        (lambda: hg.spots(SPOTS * np.nan, SMALL), ValueError, "finite"),
        (lambda: hg.spots(np.zeros((0, 2)), SMALL), ValueError, "spots"),
        (lambda: hg.encode(np.full((48, 64), "a"), SMALL), TypeError, "numbers"),
        (lambda: hg.encode(speckle() * np.nan, SMALL), ValueError, "NaN"),
        (lambda: hg.decode(np.full((48, 64), -1), SMALL), ValueError, "whole numbers"),
        (lambda: hg.image(np.full((8, 8), 255), SMALL), TypeError, "uint8"),
        (lambda: hg.image(np.ones((0, 8)), SMALL), ValueError, "8x0"),
        (lambda: hg.spots(SPOTS, (64, 48)), TypeError, "Optics"),
    ],
)
def test_what_cannot_be_used_is_named(call, kind, text):
    with pytest.raises(kind, match=text):
        call()


def test_whole_numbers_are_srgb_and_floats_are_linear():
    levels = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
    linear = np.where(levels > 10, ((levels / 255 + 0.055) / 1.055) ** 2.4, levels / 255 / 12.92)
    hg.write_picture("a.png", levels)
    want = hg.image(linear.transpose(2, 0, 1), COLOR)
    for picture in [levels, levels.astype(np.uint16) * 257, "a.png"]:
        assert error(hg.image(picture, COLOR), want) < 1e-5


def test_views_of_any_form():
    optics, views = hg.Optics((96, 72)), hg.read_light_field(DATA / "views")
    want = hg.lightfield(DATA / "views", optics)
    for form in [views, np.moveaxis(views, 2, -1), views.astype(np.uint16) * 257]:
        assert_array_equal(hg.lightfield(form, optics), want)
    assert_array_equal(hg.read_light_field(DATA / "views", flip_grid="x"), views[:, ::-1])


def test_fields_stay_on_the_device_between_calls(device):
    first, second = hg.Field(SMALL, device=device), hg.Field(SMALL, device=device)
    assert hg.spots(SPOTS, SMALL, out=first) is first
    assert hg.propagate(first, SMALL, 2e-3, out=second) is second
    assert second.device.startswith(device)
    want = hg.propagate(hg.spots(SPOTS, SMALL, device=device), SMALL, 2e-3, device=device)
    assert_array_equal(second, want)
    assert_allclose(hg.fft(second, SMALL, out=first), np.fft.fft2(want), atol=1e-3)
    assert_allclose(hg.ifft(first, SMALL, out=first), want, atol=1e-5)
    with pytest.raises(ValueError, match="both"):
        hg.propagate(first, SMALL, 2e-3, out=first)


def test_a_field_on_another_device_is_refused(opencl):
    with pytest.raises(ValueError, match="it is on cpu"):
        hg.EncodePlan(SMALL, device=opencl).run(hg.Field(SMALL, device="cpu"))
