"""Floats in .apz."""

import pickle
from pathlib import Path
from typing import Any

import ml_dtypes
import numcodecs
import numpy as np
import pytest
import zarr
from numpy.typing import NDArray

import apexz
from apexz.numcodecs import Float
from apexz.zarr import FloatCodec

MAGIC = b"\x89APZ"


def wave(*shape: int) -> NDArray[np.float32]:
    phase = sum(np.sin(axis / 17) for axis in np.indices(shape))
    return np.asarray(10 * np.sin(phase), np.float32)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, ">f8"])
def test_the_bound_holds_in_the_type_that_returns(dtype: Any) -> None:
    values = wave(30, 40, 50).astype(dtype)
    file = apexz.compress_array(values, abs=0.1, profile="dense")
    back = apexz.decompress_array(file)
    assert (back.dtype.name, back.shape) == (values.dtype.name, values.shape)
    assert np.abs(back.astype(float) - values.astype(float)).max() <= 0.1
    assert len(file) < values.size / 3


def test_psnr_and_pointwise() -> None:
    values = wave(100, 200).astype(float)
    error = apexz.decompress_array(apexz.compress_array(values, psnr=70, profile="dense")) - values
    assert 70 <= 20 * np.log10(np.ptp(values) / np.sqrt(np.mean(error**2))) < 71
    back = apexz.decompress_array(apexz.compress_array(values, pointwise=0.01, profile="dense"))
    assert (np.abs(back - values) <= 0.01 * np.abs(values)).all()


def test_a_file_opens_as_an_array(tmp_path: Path) -> None:
    values, path = np.asfortranarray(wave(20, 30, 40)), tmp_path / "t.apz"
    np.save(tmp_path / "t.npy", values)
    apexz.compress_file(tmp_path / "t.npy", path, rel=1e-3, fill=-999)
    array = apexz.open(path)
    assert isinstance(array, apexz.Array)
    assert (array.shape, array.fill) == (values.shape, -999)
    whole = array.decompress()
    assert array.bound is not None
    assert np.abs(whole - values).max() <= array.bound
    assert np.array_equal(pickle.loads(pickle.dumps(array))[3, ::-2, 5:9], whole[3, ::-2, 5:9])
    apexz.decompress_file(path, tmp_path / "back.npy")
    assert np.array_equal(np.load(tmp_path / "back.npy"), whole)
    assert apexz.decompress(path.read_bytes()) == whole.T.tobytes()


def test_a_model_is_reused() -> None:
    values = wave(10, 60, 70)
    first = apexz.compress_array(values, abs=0.01, profile="dense")
    model = apexz.Array(first)
    assert apexz.compress_array(values, abs=0.01, profile="dense", model=model) == first
    with pytest.raises(ValueError, match="the model is for"):
        apexz.compress_array(values[0], abs=0.01, profile="dense", model=model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"psnr": 60}, "need .apz"),
        ({"abs": 1, "psnr": 60, "profile": "dense"}, "give one error bound"),
        ({"pointwise": 1, "profile": "dense"}, "below 1"),
        ({"abs": 1, "profile": "dense", "block_size": 4096}, "do not go with"),
    ],
)
def test_mistakes_are_named(options: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        apexz.compress_array(wave(9), **options)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_the_zarr_option(zarr_format: Any) -> None:
    values, sizes = wave(64, 64, 64), {}
    values[:9, :9] = -9999
    for profile in (None, "dense"):
        store: dict[str, Any] = {}
        codec: dict[str, Any] = {"abs": 0.01, "profile": profile}
        options: dict[str, Any] = (
            {"serializer": FloatCodec(**codec), "compressors": None}
            if zarr_format == 3
            else {"compressors": Float(**codec)}
        )
        shape = values.shape
        zarr.create_array(
            store, shape=shape, chunks=shape, dtype="f4", zarr_format=zarr_format, **options
        )[:] = values
        back = np.asarray(zarr.open_array(store)[:])
        assert np.abs(back - values).max() <= 0.01
        assert (back[:9, :9] == -9999).all()
        chunk = max((item.to_bytes() for item in store.values()), key=len)
        assert chunk.startswith(MAGIC) == (profile == "dense")
        sizes[profile] = len(chunk)
    assert sizes["dense"] < sizes[None] / 3


def test_old_configurations_stay_as_they_are() -> None:
    assert "profile" not in Float(0.5).get_config()
    assert "profile" not in FloatCodec(abs=0.5).to_dict()["configuration"]
    dense = Float(0.5, profile="dense")
    assert numcodecs.get_codec(dense.get_config()) == dense
    values = np.asfortranarray(wave(20, 30).astype(">f4"))
    back = np.frombuffer(dense.decode(dense.encode(values)), ">f4").reshape((20, 30), order="F")
    assert np.abs(back - values).max() <= 0.5
