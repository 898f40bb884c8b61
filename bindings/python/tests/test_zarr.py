"""The codecs as Zarr, numcodecs, xarray and Dask use them."""

import subprocess
import sys
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import xarray
import zarr
from distributed import Client

import apexz
from apexz.numcodecs import Float, Lossless
from apexz.zarr import FloatCodec, LosslessCodec

FILL = np.float32(-999.123)


def assert_near(found: np.ndarray, values: np.ndarray) -> None:
    np.testing.assert_allclose(found.astype(float), values, rtol=0, atol=0.05)
    np.testing.assert_array_equal(found == FILL, values == FILL)
    assert not np.array_equal(found, values, equal_nan=True)


@pytest.fixture
def holed(field: np.ndarray) -> np.ndarray:
    field[:, 10:20, 30:50] = FILL
    field[1, 2, 3] = np.nan
    return field


@pytest.mark.parametrize("layout", [{}, {"shards": (6, 40, 96)}, {"config": {"order": "F"}}])
def test_zarr_honours_the_fill_value(holed: np.ndarray, layout) -> None:
    array = zarr.create_array(
        {},
        shape=holed.shape,
        dtype=holed.dtype,
        chunks=(3, 20, 96),
        fill_value=FILL,
        serializer=FloatCodec(abs=0.05),
        compressors=None,
        **layout,
    )
    array[:] = holed
    assert_near(array[:], holed)
    assert array.nbytes_stored() < holed.nbytes / 2


def test_zarr_refuses_what_it_cannot_keep() -> None:
    with pytest.raises(TypeError, match="rel"):
        FloatCodec.from_dict({"name": "apexz.float", "configuration": {"rel": 0.1}})
    with pytest.raises(ValueError, match="positive"):
        FloatCodec(abs=-1)
    with pytest.raises(ValueError, match="level"):
        LosslessCodec(level=99)
    with pytest.raises(TypeError, match="int32"):
        zarr.create_array({}, shape=9, dtype="i4", serializer=FloatCodec(abs=1))
    with pytest.raises(ValueError, match="only one value"):
        zarr.create_array(
            {}, shape=9, dtype="f4", fill_value=1, serializer=FloatCodec(abs=1, fill=2)
        )


def test_a_chunk_of_another_size_is_damage(tmp_path: Path) -> None:
    array = zarr.create_array(
        tmp_path, data=np.ones(9), serializer=FloatCodec(abs=0.1), compressors=None
    )
    (tmp_path / "c/0").write_bytes(apexz.compress_array(np.ones(8), abs=0.1))
    with pytest.raises(apexz.DecodeError, match="8 float64"):
        array[:]


@pytest.mark.parametrize("order", ["C", "F"])
def test_numcodecs_serves_zarr_format_2(holed: np.ndarray, order: str) -> None:
    def stored(codec) -> np.ndarray:
        assert numcodecs.get_codec(codec.get_config()) == codec
        options = {"chunks": (3, 20, 96), "zarr_format": 2, "order": order}
        return zarr.create_array({}, data=holed, compressors=codec, **options)[:]

    assert_near(stored(Float(0.05, FILL)), holed)
    np.testing.assert_array_equal(stored(Lossless(level=1)), holed)


def test_numcodecs_decodes_into_out(holed: np.ndarray) -> None:
    for values in [holed, np.asfortranarray(holed)]:
        codec, out = Float(0.05, FILL), np.empty_like(values)
        codec.decode(codec.encode(values), out)
        assert_near(out, values)
        Lossless().decode(Lossless().encode(values), out)
        np.testing.assert_array_equal(out, values)
    with pytest.raises(TypeError, match="uint8"):
        Float(0.05).encode(b"abcd")


def test_xarray_on_a_dask_cluster(holed: np.ndarray, tmp_path: Path) -> None:
    masked = np.where(holed == FILL, np.nan, holed)
    counts = np.arange(holed.size).reshape(holed.shape) // 100
    dims = ("time", "y", "x")
    dataset = xarray.Dataset({"t": (dims, masked), "n": (dims, counts)}).chunk(time=2)
    floats = FloatCodec(abs=0.05, fill=FILL)
    encoding = {
        "t": {"serializer": floats, "compressors": None, "_FillValue": FILL},
        "n": {"compressors": [LosslessCodec(profile="fast")]},
    }
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, processes=True, **local):
        dataset.to_zarr(tmp_path / "s", encoding=encoding, zarr_format=3, consolidated=False)
        found = xarray.open_zarr(tmp_path / "s", consolidated=False).compute()
    assert_near(found["t"].values, masked)
    np.testing.assert_array_equal(found["n"], counts)

    # A reader that never imports apexz finds the codecs by their entry points.
    reader = (
        "import sys, numcodecs, zarr; g = zarr.open_group(sys.argv[1]);"
        "print(g['n'][-1, -1, -1], g['t'][0, 10, 30]);"
        "print(numcodecs.get_codec({'id': 'apexz.lossless'}).profile)"
    )
    printed = subprocess.check_output([sys.executable, "-c", reader, tmp_path / "s"], text=True)
    assert printed.split() == [str(counts.max()), str(FILL), "default"]
