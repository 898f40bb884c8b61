"""The HDF5 filter under h5py and netCDF4, which each have a libhdf5 of their own."""

import ctypes
import subprocess
import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest

import apexz
from apexz.hdf5 import ID, Filter

PROFILES = ["dense", None]
FROZEN = Path(__file__).parents[2] / "hdf5/tests/frozen.h5"


@pytest.fixture
def file(tmp_path: Path):
    # Without a cache, every access goes through the filter.
    with h5py.File(tmp_path / "a.h5", "w", rdcc_nbytes=0) as opened:
        yield opened


def parameters(dataset: h5py.Dataset) -> tuple[int, ...]:
    return dataset.id.get_create_plist().get_filter_by_id(ID)[1]


def first_chunk(dataset: h5py.Dataset) -> bytes:
    skipped, chunk = dataset.id.read_direct_chunk((0,) * dataset.ndim)
    assert not skipped
    return chunk


def assert_near(found: np.ndarray, values: np.ndarray, bound: float) -> None:
    np.testing.assert_allclose(found.astype(float), values.astype(float), rtol=0, atol=bound)
    assert not np.array_equal(found, values, equal_nan=True)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("dtype", ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_floats_keep_the_bound_and_the_fill_value(file, field, profile, dtype, shuffle) -> None:
    values = ((field - field.mean()) / 20).astype(dtype)
    values[:, 10:20, 30:50], values[1, 2, 3:6] = -12.34, [np.nan, np.inf, -np.inf]
    options = {"chunks": (5, 40, 96), "fillvalue": -12.34, "shuffle": shuffle, "fletcher32": True}
    stored = file.create_dataset("a", data=values, **options, **Filter(abs=0.02, profile=profile))
    assert_near(stored[:], values, 0.02)
    np.testing.assert_array_equal(stored[:] == stored.fillvalue, values == stored.fillvalue)
    assert stored.id.get_storage_size() < values.size
    chunk = first_chunk(stored)[:-4]
    assert chunk.startswith(b"FSZ") == (profile is None and "2" not in dtype)
    np.testing.assert_array_equal(apexz.decompress_array(chunk), stored[:5, :40])


def test_the_parameters_are_those_of_the_specification(file) -> None:
    options = {"shape": (9, 1, 8, 7), "chunks": (4, 1, 8, 7), "dtype": ">f4", "shuffle": True}
    stored = file.create_dataset("a", **options, fillvalue=-2, **Filter(abs=0.025, level=4))
    assert parameters(stored) == (1, 25, 3, 4, 2, 0, 0xC000_0000, 27, 4, 4, 8, 7)
    stored = file.create_dataset("b", (2,) * 9, "f8", chunks=(2,) * 9, **Filter(abs=3e3))
    assert parameters(stored) == (1, 3, 2**32 - 3, 0, 0, 0, 0, 4, 8, 16, 2, 2, 2, 2, 2)
    stored[...] = 9000
    assert abs(stored[...] - 9000).max() <= 3e3
    assert Filter(abs=2 / 3)["compression_opts"][1:3] == (66_666_666, 8)
    stored = file.create_dataset("c", (9,), "f4", compression=Filter(abs=0.5))
    assert parameters(stored)[:3] == (1, 5, 1)


def test_a_file_that_was_written_once_stays_readable() -> None:
    with h5py.File(FROZEN) as frozen:
        assert len(frozen["filtered"]) == 6
        for name, stored in frozen["filtered"].items():
            assert parameters(stored)
            np.testing.assert_array_equal(stored[...], frozen["plain"][name][...], strict=True)


@pytest.mark.parametrize("profile", PROFILES)
def test_errors_do_not_add_up_when_chunks_are_rewritten(file, field, profile) -> None:
    values = field.reshape(64, 6, 96)
    shape = {"shape": (0, 6, 96), "maxshape": (None, 6, 96), "chunks": (40, 6, 96)}
    stored = file.create_dataset("a", **shape, dtype="f4", **Filter(abs=0.3, profile=profile))
    for number, record in enumerate(values):
        stored.resize(number + 1, 0)
        stored[number] = record
    assert_near(stored[:], values, 0.3)
    copy = file.create_dataset_like(
        "b", stored, data=stored[:], chunks=(7, 5, 50), **Filter(abs=0.3, profile=profile)
    )
    assert_near(copy[:], values, 0.3)


@pytest.mark.parametrize("fill", [{}, {"fillvalue": -999}, {"fillvalue": np.nan}])
def test_padding_costs_little_and_reads_as_the_fill_value(file, field, fill) -> None:
    # The sample is smoother than any measurement, and its size swings with the shape of the tiles.
    field += np.random.default_rng(0).normal(0, 0.02, field.shape)
    options = {"data": field, "maxshape": (None,) * 3, **fill, **Filter(abs=0.01)}
    snug = file.create_dataset("a", chunks=field.shape, **options)
    padded = file.create_dataset("b", chunks=(8, 48, 130), **options)
    assert padded.id.get_storage_size() < 1.25 * snug.id.get_storage_size()
    padded.resize(100, 2)
    np.testing.assert_array_equal(padded[..., 96:], padded.fillvalue)


def test_no_value_becomes_the_fill_value(file) -> None:
    values = np.linspace(-1010, -990, 5000, dtype="f4")
    for number, bound in enumerate([0.504, 0.07, 1.6, 13.7]):
        stored = file.create_dataset(str(number), data=values, fillvalue=-999, **Filter(abs=bound))
        assert_near(stored[:], values, bound)
        assert -999 not in stored[:]


def test_a_fill_value_can_be_given(file, field) -> None:
    field[0] = 271.123
    stored = file.create_dataset("a", data=field, **Filter(abs=0.5, fill=271.123))
    np.testing.assert_array_equal(stored[0], field[0])


@pytest.mark.parametrize("bound", [None, 5])
def test_other_types_are_exact(file, bound) -> None:
    numbers = np.arange(3000) // 7
    record = np.dtype([("a", "f4"), ("b", h5py.vlen_dtype("i2"))])
    arrays = [numbers.astype(it) for it in ("u1", ">i2", "i8", "c8", "g", "S5", "?", "f4,i1")]
    arrays += [numbers.astype(str).astype(h5py.string_dtype()), np.zeros(1, "i4")]
    for number, values in enumerate(arrays if bound else [*arrays, numbers / 3]):
        stored = file.create_dataset(str(number), data=values, **Filter(abs=bound))
        found = stored.asstr()[:] if values.dtype == object else stored[:]
        np.testing.assert_array_equal(found, values)
        assert len(apexz.decompress(first_chunk(stored))) >= stored.chunks[0]
    stored = file.create_dataset("records", (9,), record, **Filter(abs=bound))
    stored[3] = (1.5, np.arange(4, dtype="i2"))
    assert stored[3]["a"] == 1.5 and list(stored[3]["b"]) == [0, 1, 2, 3]


def test_only_shuffle_may_come_before_a_bound(file, field) -> None:
    with pytest.raises((ValueError, OSError), match=r"filters \[6\] come first"):
        file.create_dataset("a", data=field, scaleoffset=1, **Filter(abs=0.01))
    counts = field.astype("i4")
    stored = file.create_dataset("b", data=counts, scaleoffset=0, **Filter())
    np.testing.assert_array_equal(stored[:], counts)
    assert first_chunk(stored)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((3, 1, 2), "mode 3"),
        ((0, 1, 2), "takes no bound"),
        ((1,), "must be positive"),
        ((1, 1, 2**31), "must be positive"),
        ((1, int(np.float32(0.01).view("u4"))), "not a float"),
        ((1, 1, 2, 10), "level"),
        ((1, 1, 2, 0, 3), "fifth"),
        (Filter(abs=1, fill=1e39)["compression_opts"], "does not fit"),
        (Filter(abs=1, fill=-5)["compression_opts"], "only one value"),
    ],
)
def test_bad_parameters_are_refused_with_a_reason(file, given, message) -> None:
    with pytest.raises((ValueError, OSError), match=message):
        file.create_dataset("a", (9,), "f4", fillvalue=7, compression=ID, compression_opts=given)


def test_bad_arguments_are_refused() -> None:
    for bad in [{"abs": 0}, {"abs": np.nan}, {"fill": 1}, {"level": 0}, {"profile": "fast"}]:
        with pytest.raises(ValueError, match=r"bound|level|profile"):
            Filter(**bad)


@pytest.mark.parametrize("chosen", [Filter(), Filter(abs=0.01), Filter(abs=0.01, profile=None)])
def test_a_damaged_chunk_is_a_read_error(file, field, chosen) -> None:
    stored = file.create_dataset("a", data=field[0], chunks=(48, 96), **chosen)
    good, expected = first_chunk(stored), stored[:]
    others = [field[0, 1:], field[:2], field[0].astype("f8"), field[0, :24].astype("f8")]
    bad = [good[:length] for length in (1, 30, len(good) // 2, len(good) - 1)]
    for options in ({"abs": 1}, {"abs": 1, "profile": "dense"}, {"profile": "dense"}):
        bad += [apexz.compress_array(other, **options) for other in others[:3]]
    bad += [apexz.compress_array(others[3], abs=1), bytes(len(good))]
    for chunk in bad:
        stored.id.write_direct_chunk((0, 0), chunk)
        with pytest.raises(OSError, match="filter returned failure|apexz: "):
            stored[:]
    failures = 0
    for place in range(0, len(good), 23):
        stored.id.write_direct_chunk(
            (0, 0), good[:place] + bytes([good[place] ^ 4]) + good[place + 1 :]
        )
        try:
            # A few bytes are of no use to a reader.
            np.testing.assert_array_equal(stored[:], expected)
        except OSError:
            failures += 1
    assert failures > len(good) / 23 - 5


def test_two_libraries_in_one_process_each_get_their_own_answers(tmp_path, field) -> None:
    netcdf = ctypes.PyDLL(netCDF4._netCDF4.__file__)
    given = Filter(abs=0.01)["compression_opts"]
    words = (ctypes.c_uint * len(given))(*given)
    field[2] = -12.5
    with (
        h5py.File(tmp_path / "a.h5", "w") as first,
        netCDF4.Dataset(tmp_path / "b.nc", "w") as second,
    ):
        for name, length in zip("tyx", field.shape, strict=True):
            second.createDimension(name, length)
        variable = second.createVariable("a", "f4", tuple("tyx"), fill_value=-12.5)
        # The Python package has no call for a filter that it does not know.
        count = ctypes.c_size_t(len(words))
        assert not netcdf.nc_def_var_filter(variable._grpid, variable._varid, ID, count, words)
        variable[:] = field
        first.create_dataset("a", data=field, **Filter(abs=0.01))
    with h5py.File(tmp_path / "b.nc") as second, netCDF4.Dataset(tmp_path / "a.h5") as first:
        assert parameters(second["a"])[4:9] == (2, 0, 0xC029_0000, 3, 4)
        assert_near(second["a"][:], field, 0.01)
        assert_near(first["a"][:], field, 0.01)


@pytest.mark.parametrize("absent", ["h5py", "netCDF4"])
def test_either_package_may_be_missing(absent: str) -> None:
    other = {"h5py": "netCDF4.Dataset", "netCDF4": "h5py.File"}[absent]
    program = (
        f"import sys; sys.modules['{absent}'] = None; import apexz.hdf5, {other.split('.')[0]};"
        f"print({other}(sys.argv[1])['filtered/field'][0, 0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, FROZEN], text=True)
    assert printed == "0.0\n"
