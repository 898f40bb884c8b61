"""The codecs as Zarr, numcodecs, xarray and Dask use them."""

import itertools
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numcodecs
import numpy as np
import pytest
import xarray
import zarr
from distributed import Client

import apexz
from apexz.numcodecs import Float, Lossless
from apexz.zarr import FloatCodec, LosslessCodec, PlanesCodec

FILL = np.float32(-999.123)
# A chunk as existing stores hold it: [[0, 1, 2], [3, 4, 5]] in Fortran order, within 0.25.
FORTRAN_CHUNK = """
46535a3101000000010000000001000006000000000000000100000000000000010000000000000000007e3e00000000
180000000000000003000000000000002800000000000000540000007c000000415045585a54524c9000000000000000
0000000000000000f8ae3218fc37c3f7000000000000d03f000000000000f87f46494458600000000000000010000000
000000005ad3832593e8562646494e4670000000000000001000000000000000d2401d3d6b6acb3c5000000000000000
e0000000000000000200000001000000dba8d57c0585dd98415045585a54524c
"""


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


def test_a_chunk_holds_its_values_in_memory_order() -> None:
    values = np.asfortranarray(np.arange(6, dtype="f4").reshape(2, 3))
    frozen = bytes.fromhex(FORTRAN_CHUNK)
    for chunk in [frozen, Float(0.25).encode(values)]:
        np.testing.assert_allclose(Float(0.25).decode(chunk), [0, 3, 1, 4, 2, 5], atol=0.25)


def test_big_endian_arrays_keep_their_byte_order(holed: np.ndarray) -> None:
    for values in [holed.astype(">f4"), holed.astype(">f8")]:
        codec = Float(0.05, FILL)
        for options in [{"compressors": codec}, {"filters": [codec]}]:
            assert_near(zarr.create_array({}, data=values, zarr_format=2, **options)[:], holed)
        for out in [np.empty_like(values), np.empty(values.shape, values.dtype.name)]:
            assert_near(codec.decode(codec.encode(values), out), holed)


def test_numcodecs_takes_the_types_of_ml_dtypes() -> None:
    values = np.arange(9).astype(ml_dtypes.bfloat16)
    assert Lossless().decode(Lossless().encode(values)) == values.tobytes()


def test_options_may_be_numpy_scalars(field: np.ndarray) -> None:
    lossless = {"level": np.int64(3), "block_size": np.uint32(4096)}
    floats = {"abs": np.float32(0.5), "fill": np.float32(0)}
    for options in [
        {"serializer": FloatCodec(**floats), "compressors": LosslessCodec(**lossless)},
        {"filters": [Float(**floats)], "compressors": Lossless(**lossless), "zarr_format": 2},
    ]:
        zarr.create_array(store := {}, data=field, **options)
        assert np.abs(zarr.open_array(store)[:] - field).max() <= 0.5


@pytest.mark.parametrize("marker", [-999, -999.9, -32767, -1, 9999, 1e20, 9.96921e36])
@pytest.mark.parametrize("layout", ["format 3", "format 2", "fill_value 0"])
def test_the_mask_of_a_netcdf_file_survives(marker: float, layout: str, tmp_path: Path) -> None:
    # Rain: zeros, a long tail and two decimals, so that both ends of the data look like markers.
    rng = np.random.default_rng(0)
    rain = (rng.exponential(20, (5, 600)) - 5).clip(0).round(2).astype("f4")
    rain[0, rng.random(600) < 0.3] = rain[1, 77] = rain[2] = rain[3, 1:] = np.nan
    dataset = xarray.Dataset({"rain": (("y", "x"), rain)})
    dataset.to_netcdf(tmp_path / "in.nc", encoding={"rain": {"_FillValue": marker}})
    encoding = {
        "format 3": {"serializer": FloatCodec(abs=0.013)},
        "format 2": {"compressors": Float(0.013)},
        "fill_value 0": {"serializer": FloatCodec(abs=0.013), "fill_value": 0},
    }[layout]
    with xarray.open_dataset(tmp_path / "in.nc") as opened:
        opened["rain"].encoding.update(encoding, chunks=(1, 512))
        opened.to_zarr(store := {}, zarr_format=3 - (layout == "format 2"), consolidated=False)
    found = xarray.open_zarr(store, consolidated=False, chunks=None)["rain"].values
    np.testing.assert_allclose(found, rain, rtol=0, atol=0.013)
    assert not np.array_equal(found, rain, equal_nan=True)
    if layout == "fill_value 0":
        assert not found[rain == 0].any()


def test_a_customary_marker_is_kept_among_the_data() -> None:
    heights = np.random.default_rng(0).uniform(-10900, 8000, 5000).astype("f4")
    heights[::50] = -9999
    found = Float(0.013).decode(Float(0.013).encode(heights))
    assert np.array_equal(found == -9999, heights == -9999)
    np.testing.assert_allclose(found, heights, rtol=0, atol=0.013)


@pytest.mark.parametrize("dtype", ["f4", ">f8"])
def test_a_marker_is_kept_wherever_it_lies(dtype: str) -> None:
    codec, data = Float(0.013), np.random.default_rng(0).normal(15, 1, 37)
    for others in [data, np.full(37, 1013.37), np.resize([np.nan, np.inf, -np.inf, 7.77777], 37)]:
        for marker, place in itertools.product([-999, 9999], range(37)):
            values = others.astype(dtype)
            values[place] = marker
            found = codec.decode(codec.encode(values))
            assert found[place] == marker
            np.testing.assert_allclose(found, values, rtol=0, atol=0.013)
    for values in [np.zeros(0, dtype), np.full(5, np.nan, dtype), np.full(5, -999.9, dtype)]:
        np.testing.assert_array_equal(codec.decode(codec.encode(values)), values, strict=True)


def test_the_bound_holds_for_what_the_codec_is_given(field: np.ndarray) -> None:
    dataset = xarray.Dataset({"t": (("time", "y", "x"), field)})
    encoding = {"t": {"serializer": FloatCodec(abs=0.01), "scale_factor": 100.0}}
    dataset.to_zarr(store := {}, encoding=encoding, consolidated=False)
    assert 0.5 < abs(xarray.open_zarr(store, consolidated=False)["t"] - field).max() < 1.001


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


@pytest.mark.parametrize("profile", [None, "dense"])
@pytest.mark.parametrize("place", ["folder", "memory", "shards"])
def test_a_part_of_a_chunk_is_what_the_whole_has(holed, profile, place, tmp_path) -> None:
    array = zarr.create_array(
        {} if place == "memory" else tmp_path,
        shape=(13, 48, 96),
        dtype="f4",
        chunks=(4, 20, 96),
        shards=(8, 40, 96) if place == "shards" else None,
        fill_value=FILL,
        serializer=FloatCodec(abs=0.05, profile=profile),
        compressors=None,
    )
    array[:8] = holed
    whole = array[:]
    assert_near(whole[:8], holed)
    assert (whole[8:] == FILL).all()
    for key in [
        3,
        (1, 2, 4),
        np.s_[2::3, 19:22, 5],
        np.s_[:, -1],
        ([7, 0, 12], [1, 47, 3], [0] * 3),
    ]:
        np.testing.assert_array_equal(array[key], whole[key], strict=True)
    np.testing.assert_array_equal(array.vindex[whole > 290], whole[whole > 290])
    np.testing.assert_array_equal(array.oindex[:, [30, 2, 3]], whole[:, [30, 2, 3]])
    np.testing.assert_array_equal(array.oindex[[5, 1], 2, [9, 4]], whole[[5, 1], 2][:, [9, 4]])


@pytest.mark.parametrize("profile", [None, "dense"])
def test_a_part_of_a_chunk_is_decoded_alone(profile, tmp_path) -> None:
    values = np.sin(np.arange(2_000_000, dtype="f4") / 50).reshape(200, 100, 100)
    codec = FloatCodec(abs=1e-4, profile=profile)
    zarr.create_array(
        tmp_path, data=values, chunks=values.shape, serializer=codec, compressors=None
    )
    chunk = bytearray((tmp_path / "c/0/0/0").read_bytes())
    chunk[len(chunk) // 2] ^= 1
    (tmp_path / "c/0/0/0").write_bytes(chunk)
    for store in [tmp_path, zarr.storage.WrapperStore(zarr.storage.LocalStore(tmp_path))]:
        array = zarr.open_array(store)
        np.testing.assert_allclose(array[0], values[0], rtol=0, atol=1e-4)
        with pytest.raises(apexz.DecodeError):
            array[:]


@pytest.mark.parametrize("profile", [None, "dense"])
@pytest.mark.parametrize("zarr_format", [2, 3])
def test_rewritable_chunks_keep_the_bound(holed, profile, zarr_format) -> None:
    options = {"abs": 0.05, "fill": FILL, "profile": profile, "rewritable": True}
    codec = (
        {"serializer": FloatCodec(**options)}
        if zarr_format == 3
        else {"filters": [Float(**options)]}
    )
    layout = {"shape": holed.shape, "chunks": holed.shape, "dtype": ">f4", "fill_value": FILL}
    zarr.create_array(store := {}, **layout, **codec, zarr_format=zarr_format)
    for start in range(0, 96, 6):
        zarr.open_array(store)[..., start : start + 6] = holed[..., start : start + 6]
    assert_near(zarr.open_array(store)[:], holed)


@pytest.mark.parametrize("rewritable", [False, True])
@pytest.mark.parametrize("zarr_format", [2, 3])
def test_dense_chunks_take_float16_and_a_level(zarr_format, rewritable) -> None:
    y, x = np.ogrid[:200, :300]
    values = (20 * np.sin(x / 9 + y / 7)).astype("f2")
    values[50:70, 80:90] = -999

    def stored(**more) -> int:
        options = {"abs": 0.05, "profile": "dense", "rewritable": rewritable} | more
        codec = (
            {"serializer": FloatCodec(**options)}
            if zarr_format == 3
            else {"filters": [Float(**options)]}
        )
        layout = {"chunks": values.shape, "compressors": None, "zarr_format": zarr_format}
        array = zarr.create_array(store := {}, data=values, **layout, **codec)
        back = zarr.open_array(store)[:]
        assert back.dtype == "f2"
        assert abs(back.astype(float) - values).max() <= 0.05
        assert (back[50:70, 80:90] == -999).all()
        return array.nbytes_stored()

    assert stored(level=9) < stored(level=1)
    with pytest.raises(TypeError, match='float16 values need profile="dense"'):
        stored(profile=None)
    with pytest.raises(ValueError, match='a level needs profile="dense"'):
        stored(profile=None, level=1)


def test_a_configuration_has_only_the_options_that_were_used() -> None:
    assert FloatCodec(abs=1).to_dict()["configuration"] == {"abs": 1}
    assert FloatCodec(abs=1, fill=0).to_dict()["configuration"] == {"abs": 1, "fill": 0}
    assert Float(1).get_config() == {"id": "apexz.float", "abs": 1, "fill": None}


@pytest.mark.parametrize("dtype", ["f4", ">f8", "f2", "i2", "c16", "?", "M8[s]", "U3"])
@pytest.mark.parametrize("layout", [{}, {"shards": (6, 40, 96)}, {"config": {"order": "F"}}])
@pytest.mark.filterwarnings("ignore::zarr.errors.UnstableSpecificationWarning")
def test_planes_keep_any_values(field: np.ndarray, tmp_path: Path, dtype: str, layout) -> None:
    values = (field if "f" in dtype else field.astype("i8") % 7).astype(dtype)
    options = {"chunks": (3, 20, 96), "serializer": PlanesCodec(), "compressors": None}
    zarr.create_array(tmp_path, data=values, **options, **layout)
    array = zarr.open_array(tmp_path)
    assert array.nbytes_stored() < 0.8 * values.nbytes
    for key in (np.s_[:], np.s_[4, 3:45:2], np.s_[:, 7, 9], np.s_[[1, 5], :, 2], np.s_[1, 2, 3]):
        np.testing.assert_array_equal(array[key], values[key])


@pytest.mark.parametrize("order", "CF")
def test_planes_in_numcodecs(field: np.ndarray, tmp_path: Path, order: str) -> None:
    codec = numcodecs.get_codec({"id": "apexz.planes"})
    # The sample repeats itself, which zstd finds. Measured values differ in their low bits.
    field += np.random.default_rng(0).normal(0, 0.01, field.shape)
    for values in (field.astype("<f4", order), field.astype(">f4", order)):
        chunk = codec.encode(values)
        assert len(chunk) < len(Lossless().encode(values))
        assert codec.decode(chunk) == values.tobytes(order)
    assert codec.decode(codec.encode(b"any bytes")) == b"any bytes"
    zarr.create_array(tmp_path, data=field, compressors=codec, order=order, zarr_format=2)
    np.testing.assert_array_equal(zarr.open_array(tmp_path)[:], field)


def test_planes_refuse_strings_of_any_length_and_a_foreign_chunk(tmp_path: Path) -> None:
    with pytest.raises(TypeError, match="fixed size"):
        zarr.create_array({}, shape=9, dtype=str, serializer=PlanesCodec())
    array = zarr.create_array(tmp_path, data=np.ones(9), serializer=PlanesCodec(), compressors=None)
    (tmp_path / "c/0").write_bytes(apexz.compress(b"short", profile="dense"))
    with pytest.raises(apexz.DecodeError, match="5 bytes"):
        array[:]
