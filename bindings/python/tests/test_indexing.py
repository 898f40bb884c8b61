"""Lists and masks as indices, beside NumPy."""

import random

import numpy as np
import pytest

import apexz
from apexz import _indexing


@pytest.fixture(params=["default", "dense", "default F", "dense F"])
def array(request, field: np.ndarray, tmp_path) -> apexz.Array:
    profile, _, order = request.param.partition(" ")
    np.save(tmp_path / "a.npy", np.asarray(field.reshape(8, 6, 8, 96), order=order or "C"))
    apexz.compress_file(tmp_path / "a.npy", tmp_path / "a", abs=0.01, profile=profile)
    return apexz.open(tmp_path / "a")


@pytest.mark.parametrize("boxes", [{}, {"SMALL_BOX": 1, "LARGE_BOX": 300}])
def test_any_index_gives_what_numpy_does(array, boxes, monkeypatch) -> None:
    for name, value in boxes.items():
        monkeypatch.setattr(_indexing, name, value)
    whole, rng = array.decompress(), random.Random(0)
    parts = [slice(None), slice(4, 1, -2), slice(2, 2), 1, -6, None, ..., [], [3], (5, 0, 5)]
    parts += [[-1, 2, 4], np.array([[1], [4]], "u1"), range(3), [True, False] * 4, np.array(2)]
    keys = [tuple(rng.choices(parts, k=rng.randint(1, 5))) for _ in range(250)]
    for key in [*keys, [1, 2], whole > 280, whole[:, :, 0, 0] > 280, (..., whole[0, 0] > 280)]:
        try:
            expected = whole[key]
        except IndexError:
            with pytest.raises(IndexError):
                array[key]
        else:
            assert type(array[key]) is type(expected)
            np.testing.assert_array_equal(array[key], expected, strict=True, err_msg=str(key))


def test_bad_lists_are_refused(array) -> None:
    for key in [[8], [-9], [0.5], ["a"], np.zeros(0), np.array([2**64 - 1], "u8")]:
        with pytest.raises(IndexError):
            array[key]


def test_a_list_decodes_only_the_tiles_that_it_touches() -> None:
    values = np.sin(np.arange(3_000_000, dtype="f4") / 50).reshape(30, -1)
    for profile in ("default", "dense"):
        file = bytearray(apexz.compress_array(values, abs=1e-4, profile=profile))
        file[len(file) // 2] ^= 1
        array = apexz.open(file)
        key = [0, 0, 29, 1], [0, 99_999, 99_999, 7]
        np.testing.assert_allclose(array[key], values[key], rtol=0, atol=1e-4)
        with pytest.raises(apexz.DecodeError):
            array[list(range(30))]


def test_the_limit_counts_the_result(field) -> None:
    array = apexz.open(apexz.compress_array(field, abs=0.01), memory_limit=200_000)
    with pytest.raises(MemoryError):
        array[[0] * 20]
