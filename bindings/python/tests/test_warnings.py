"""Input that is not what its user thinks, and files that open although they are damaged."""

import gzip
import io
import lzma
import os
import struct
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import xarray

import apexz
from apexz.compat import aceapex, fsz

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize(
    ("name", "pack"),
    [("gzip", gzip.compress), ("xz", lzma.compress), ("zstd", numcodecs.Zstd().encode)],
)
def test_compressed_input_gets_a_hint(name: str, pack, tmp_path: Path) -> None:
    (path := tmp_path / "in").write_bytes(packed := pack(b">a\nACGT\n"))
    for call in [
        lambda: apexz.compress_file(path, tmp_path / "out"),
        lambda: apexz.compress_file(io.BytesIO(packed), io.BytesIO()),
        lambda: apexz.compress(packed),
    ]:
        with pytest.warns(UserWarning, match=f"{name} data.*unpack it first") as caught:
            call()
        assert [warning.filename for warning in caught] == [__file__]
    assert apexz.open(tmp_path / "out").decompress() == packed


def test_a_header_among_bases_is_a_warning() -> None:
    with pytest.warns(UserWarning, match="line 2"):
        apexz.compress(b">a\nACGTACGT>b\nTTGG\n")


def netcdf(path: Path, values: np.ndarray, format: str) -> None:
    xarray.Dataset({"t": ("x", values)}).to_netcdf(path, format=format)


def safetensors(path: Path, values: np.ndarray) -> None:
    header = b'{"t":{"dtype":"F32","shape":[%d],"data_offsets":[0,%d]}}' % (99, values.nbytes)
    path.write_bytes(struct.pack("<Q", 64) + header.ljust(64) + values.tobytes())


FORMATS = {
    "netCDF": lambda path, values: netcdf(path, values, "NETCDF3_CLASSIC"),
    "HDF5": lambda path, values: netcdf(path, values, "NETCDF4"),
    "npz": np.savez,
    "safetensors": safetensors,
    "gzip": lambda path, values: path.write_bytes(gzip.compress(values.tobytes())),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_known_format_is_not_raw_floats(name: str, tmp_path: Path) -> None:
    path, out = tmp_path / "in.npz", tmp_path / "out"
    FORMATS[name](path, np.arange(99, dtype="f4"))
    os.truncate(path, path.stat().st_size // 4 * 4)
    advice = {"netCDF": "xarray", "HDF5": "filter", "safetensors": ".apz"}.get(name, "first")
    with pytest.raises(ValueError, match=f"{name}.*{advice}"):
        apexz.compress_file(path, out, abs=0.01)
    with pytest.raises(ValueError, match=f"{name}.*{advice}"):
        fsz.compress_file(path, out, 0.01)
    assert not out.exists()
    # Only a whole safetensors file is beyond doubt.
    os.truncate(path, path.stat().st_size - 4)
    with pytest.warns(UserWarning, match=f"{name}.*taken as raw"):
        apexz.compress_file(path, out, abs=0.01, dtype="f4")
    assert apexz.Array(out).size == path.stat().st_size // 4


@pytest.mark.parametrize(("marker", "shown"), [(-1e34, "-1e34"), (9.97e36, "9.97e36")])
def test_an_undeclared_fill_value_is_a_warning(
    field: np.ndarray, marker: float, shown: str, tmp_path: Path
) -> None:
    apexz.compress_array(field, rel=1e-3)
    field[0, :3] = marker
    field.tofile(raw := tmp_path / "raw")
    for call in [
        lambda: apexz.compress_array(field, rel=1e-3),
        lambda: apexz.compress_file(raw, io.BytesIO(), rel=1e-3, dtype="f4"),
        lambda: fsz.compress(field, 1e-3),
        lambda: fsz.compress_file(raw, tmp_path / "out", 1e-3),
    ]:
        with pytest.warns(
            UserWarning, match=rf"bound .* to \S+e3[13]: pass fill={shown}"
        ) as caught:
            call()
        assert [warning.filename for warning in caught] == [__file__]
    apexz.compress_array(field, abs=1e-3)
    assert apexz.Array(apexz.compress_array(field, rel=1e-3, fill=float(shown))).bound < 1


def test_stray_bytes_behind_an_archive_are_a_warning() -> None:
    plain = (Path(__file__).parents[3] / "spec/fixtures/acepx2/fast_tokens.aet").read_bytes()
    apexz.open(plain)
    for call in [apexz.open, aceapex.open, lambda file: apexz.decompress_file(file, io.BytesIO())]:
        with pytest.warns(UserWarning, match="100 bytes follow"):
            call(plain + bytes(100))


def test_a_zeroed_end_is_refused(genome: bytes) -> None:
    with pytest.raises(apexz.DecodeError):
        apexz.open(apexz.compress(genome, profile="fast")[:-4096] + bytes(4096))


def test_salvage_writes_all_that_is_left(genome: bytes, genome_path: Path, damaged: bytes) -> None:
    with pytest.warns(UserWarning, match="4096 bytes are lost, and the rest is verified"):
        found = apexz.decompress_file(damaged, out := io.BytesIO(), salvage=True)
    assert (found.lost, found.is_verified) == ([range(4096, 8192)], True)
    assert out.getvalue() == genome[:4096] + bytes(4096) + genome[8192:]
    assert apexz.decompress_file(genome_path, io.BytesIO(), salvage=True) == ([], True, None)


def test_salvage_reads_a_file_that_is_cut(field: np.ndarray, tmp_path: Path) -> None:
    file = apexz.compress_array(np.tile(field, 8), abs=0.01)
    cut, out = file[: len(file) * 9 // 10], tmp_path / "out.npy"
    with pytest.raises(apexz.DecodeError):
        apexz.decompress_file(cut, out)
    with pytest.warns(UserWarning, match="not verified"):
        (lost,) = apexz.decompress_file(cut, out, salvage=True).lost
    expected = apexz.decompress_array(file)
    assert 0 < lost.start < lost.stop == expected.nbytes
    expected.reshape(-1)[lost.start // 4 :] = np.nan
    np.testing.assert_array_equal(np.load(out), expected)
