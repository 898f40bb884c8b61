"""From file to file."""

import gzip
import io
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import apexz


def test_a_file_gives_the_bytes_of_memory(genome: bytes, tmp_path: Path) -> None:
    data = bytes(range(256)) + genome * 20
    (tmp_path / "in").write_bytes(data)
    apexz.compress_file(tmp_path / "in", tmp_path / "in.aet")
    assert (tmp_path / "in.aet").read_bytes() == apexz.compress(data)
    apexz.decompress_file(str(tmp_path / "in.aet"), tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == data
    assert sorted(os.listdir(tmp_path)) == ["in", "in.aet", "out"]


def test_file_objects_serve_both_ends(genome: bytes) -> None:
    with gzip.open(io.BytesIO(gzip.compress(genome))) as src:
        apexz.compress_file(src, archive := io.BytesIO())
    apexz.decompress_file(archive, out := io.BytesIO())
    assert out.getvalue() == genome


def test_float_files_are_raw_or_npy(field: np.ndarray, tmp_path: Path) -> None:
    field.tofile(tmp_path / "raw")
    apexz.compress_file(tmp_path / "raw", tmp_path / "a", abs=0.01, dtype="f4", shape=field.shape)
    assert (tmp_path / "a").read_bytes() == apexz.compress_array(field, abs=0.01)
    apexz.decompress_file(tmp_path / "a", tmp_path / "back")
    assert (tmp_path / "back").read_bytes() == apexz.decompress_array(tmp_path / "a").tobytes()

    np.save(tmp_path / "in.npy", np.asfortranarray(field))
    apexz.compress_file(tmp_path / "in.npy", tmp_path / "b", abs=0.01)
    apexz.decompress_file(tmp_path / "b", tmp_path / "back.npy")
    back = np.load(tmp_path / "back.npy")
    assert np.abs(back - field).max() <= 0.01
    np.testing.assert_array_equal(apexz.decompress_array(tmp_path / "b"), back)
    np.testing.assert_array_equal(apexz.Array(tmp_path / "b")[2:5, ::-3, 7], back[2:5, ::-3, 7])

    with pytest.raises(ValueError, match="need a dtype"):
        apexz.compress_file(tmp_path / "raw", tmp_path / "c", abs=0.01)
    with pytest.raises(ValueError, match="make 7 values"):
        apexz.compress_file(tmp_path / "raw", tmp_path / "c", abs=0.01, dtype="f4", shape=[7])
    assert not (tmp_path / "c").exists()


def test_an_output_is_replaced_only_on_request_and_when_whole(
    genome: bytes, genome_path: Path, damaged: bytes, tmp_path: Path
) -> None:
    (out := tmp_path / "out").write_bytes(b"kept")
    out.chmod(0o600)
    with pytest.raises(FileExistsError):
        apexz.decompress_file(genome_path, out)
    with pytest.raises(apexz.DecodeError):
        apexz.decompress_file(damaged, out, overwrite=True)
    assert (out.read_bytes(), os.listdir(tmp_path)) == (b"kept", ["out"])
    apexz.decompress_file(genome_path, out, overwrite=True)
    assert (out.read_bytes(), out.stat().st_mode & 0o777) == (genome, 0o600)


def test_errors_of_files_come_through(genome_path: Path, tmp_path: Path) -> None:
    class Full:
        def write(self, data: bytes) -> int:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        apexz.decompress_file(genome_path, Full())
    with pytest.raises(TypeError, match="not bytes"):
        apexz.compress_file(b"data", tmp_path / "out")
    with pytest.raises(TypeError, match="not StringIO"):
        apexz.decompress_file(genome_path, io.StringIO())
    with pytest.raises(IsADirectoryError):
        apexz.decompress_file(genome_path, f"{tmp_path}/folder/")
    with pytest.raises(FileNotFoundError, match="missing"):
        apexz.decompress_file(tmp_path / "missing", tmp_path / "out")
    with pytest.raises(FileNotFoundError, match="missing/out"):
        apexz.decompress_file(genome_path, tmp_path / "missing/out")


def test_a_missing_index_is_a_warning() -> None:
    with pytest.warns(UserWarning, match="index"):
        apexz.compress_file(io.BytesIO(b"@a\nAC\n+\nII\n@b\nACGT\n+\nI\n"), io.BytesIO())


def test_a_file_that_would_block_is_an_error() -> None:
    zeros = np.zeros(750_000, "f4")
    for file in [apexz.compress(zeros, profile="fast"), apexz.compress_array(zeros, abs=1)]:
        reader, writer = os.pipe()
        os.set_blocking(reader, False)
        os.set_blocking(writer, False)
        with open(reader, "rb", buffering=0) as src, open(writer, "wb", buffering=0) as dst:
            with pytest.raises(BlockingIOError):
                apexz.decompress_file(file, dst)
            with pytest.raises(BlockingIOError):
                apexz.compress_file(io.BytesIO(b"text"), dst)
            with pytest.raises(BlockingIOError):
                apexz.compress_file(io.BytesIO(bytes(8)), dst, abs=1, dtype="f4")
            with pytest.raises(BlockingIOError):
                apexz.compress_file(src, io.BytesIO())


def test_a_writer_need_not_count(genome: bytes, genome_path: Path) -> None:
    pieces: list[bytes] = []
    apexz.decompress_file(genome_path, SimpleNamespace(write=pieces.append))
    assert b"".join(pieces) == genome


@pytest.mark.parametrize("is_on_disk", [False, True])
def test_a_file_object_is_read_from_its_position(
    field: np.ndarray, tmp_path: Path, is_on_disk: bool
) -> None:
    np.save(npy := io.BytesIO(), field)
    near = apexz.compress_array(field, abs=0.01)
    for content, options, expected in [
        (field.tobytes(), {}, apexz.compress(field)),
        (field.tobytes(), {"abs": 0.01, "dtype": "f4", "shape": field.shape}, near),
        (npy.getvalue(), {"abs": 0.01}, near),
    ]:
        (tmp_path / "in").write_bytes(whole := b"a header" + content)
        with open(tmp_path / "in", "rb") if is_on_disk else io.BytesIO(whole) as src:
            src.read(8)
            apexz.compress_file(src, out := io.BytesIO(), **options)
            assert (out.getvalue(), src.tell()) == (expected, len(whole))
    with pytest.raises(ValueError, match=r"seek\(0\)"):
        apexz.compress_file(npy, io.BytesIO(), abs=0.01)


@pytest.mark.parametrize("descr", ["=f4", "f4", "|f4", "float32", "<f", "f8", "double", ">d"])
def test_a_npy_type_may_be_spelt_as_numpy_takes_it(field: np.ndarray, descr: str) -> None:
    header = {"descr": descr, "fortran_order": False, "shape": field.shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    file.write(field.astype(descr).tobytes())
    file.seek(0)
    apexz.compress_file(file, out := io.BytesIO(), abs=0.01)
    assert np.abs(apexz.decompress_array(out) - field).max() <= 0.01
