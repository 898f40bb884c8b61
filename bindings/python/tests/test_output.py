"""Output files: who can read them, what they may replace, and input that does not hold still."""

import errno
import io
import os
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import apexz
from apexz.compat import fsz

FLOATS = {"abs": 0.01, "dtype": "f4"}


@pytest.fixture
def raw(field: np.ndarray, tmp_path: Path) -> Path:
    field.tofile(path := tmp_path / "raw")
    return path


def test_an_output_has_the_mode_and_time_of_its_input(raw: Path, tmp_path: Path) -> None:
    raw.chmod(0o600)
    os.utime(raw, (0, 1_000_000))
    for sync in [True, False]:
        apexz.compress_file(raw, tmp_path / f"{sync}.aet", sync=sync)
        apexz.decompress_file(tmp_path / f"{sync}.aet", tmp_path / f"{sync}.back", sync=sync)
    for options in [{}, FLOATS]:
        with raw.open("rb") as file:
            apexz.compress_file(file, tmp_path / f"object{len(options)}", **options)
    with (tmp_path / "object2").open("rb") as file:
        apexz.decompress_file(file, tmp_path / "object.npy")
    apexz.compress_file(raw, tmp_path / "strict", **FLOATS)
    fsz.compress_file(raw, tmp_path / "compatible", 0.01)
    fsz.decompress_file(tmp_path / "compatible", tmp_path / "compatible.back")
    found = {(path.stat().st_mode & 0o777, path.stat().st_mtime) for path in tmp_path.iterdir()}
    assert found == {(0o600, 1_000_000)}


def test_a_lossy_result_never_replaces_its_input(raw: Path, tmp_path: Path) -> None:
    original = raw.read_bytes()
    (link := tmp_path / "link").symlink_to(raw)
    with raw.open("rb") as file:
        for src, dst in [(raw, raw), (raw, link), (file, raw)]:
            with pytest.raises(ValueError, match="both the input and the output"):
                apexz.compress_file(src, dst, overwrite=True, **FLOATS)
    with pytest.raises(ValueError, match="both the input and the output"):
        fsz.compress_file(raw, raw, 0.01)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        apexz.compress_file(raw, raw, **FLOATS)
    assert raw.read_bytes() == original

    apexz.compress_file(raw, raw, overwrite=True)
    with pytest.raises(ValueError, match="both the input and the output"):
        apexz.decompress_file(raw, raw, overwrite=True, salvage=True)
    apexz.decompress_file(raw, raw, overwrite=True)
    assert (raw.read_bytes(), sorted(os.listdir(tmp_path))) == (original, ["link", "raw"])


@pytest.mark.parametrize("overwrite", [False, True])
def test_standard_output_is_appended_to(tmp_path: Path, overwrite: bool) -> None:
    (log := tmp_path / "log").write_bytes(b"old\n")
    call = f"decompress_file(compress(b'new'), '/dev/stdout', overwrite={overwrite})"
    with log.open("ab") as out:
        subprocess.run(
            [sys.executable, "-c", f"from apexz import *; {call}"], stdout=out, check=True
        )
    assert log.read_bytes() == b"old\nnew"


def test_a_named_pipe_serves_either_end(genome: bytes, genome_path: Path, tmp_path: Path) -> None:
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        sent = pool.submit(apexz.decompress_file, genome_path, pipe)
        apexz.compress_file(pipe, tmp_path / "out")
        sent.result()
        assert apexz.open(tmp_path / "out").decompress() == genome
        pool.submit(lambda: pipe.open("rb").close())
        with pytest.raises(BrokenPipeError):
            apexz.decompress_file(genome_path, pipe)


def test_a_link_to_a_missing_file_is_followed(raw: Path, tmp_path: Path) -> None:
    (link := tmp_path / "link").symlink_to("target")
    apexz.compress_file(raw, link)
    assert apexz.open(tmp_path / "target").decompress() == raw.read_bytes()


def test_errors_have_a_number_and_the_path(raw: Path, tmp_path: Path) -> None:
    for src, dst, number, named in [
        (raw, tmp_path / "no/out", errno.ENOENT, tmp_path / "no/out"),
        (raw, raw / "out", errno.ENOTDIR, raw / "out"),
        (raw, raw, errno.EEXIST, raw),
        (raw, tmp_path, errno.EISDIR, tmp_path),
        (tmp_path, tmp_path / "out", errno.EISDIR, tmp_path),
    ]:
        with pytest.raises(OSError) as caught:
            apexz.compress_file(src, dst)
        assert (caught.value.errno, caught.value.filename) == (number, str(named))


@pytest.mark.parametrize("options", [{}, FLOATS], ids=["lossless", "floats"])
@pytest.mark.parametrize("size", [4000, 400_000], ids=["cut", "extended"])
def test_an_input_that_changes_is_an_error(raw: Path, options, size: int) -> None:
    class Changing(io.RawIOBase):
        def read(self, count: int) -> bytes:
            if count > 64:
                os.truncate(raw, size)
            return file.read(count)

    with raw.open("rb") as file:
        src = Changing()
        src.seek, src.tell, src.fileno = file.seek, file.tell, file.fileno
        with pytest.raises(OSError, match="changed while"):
            apexz.compress_file(src, raw.with_name("out"), **options)
    assert os.listdir(raw.parent) == ["raw"]


def test_a_path_that_changes_is_an_error(raw: Path) -> None:
    # A raw file with the signature of another format warns between its opening and its reading.
    raw.write_bytes(b"GRIB" + raw.read_bytes())
    with warnings.catch_warnings(action="always"), pytest.raises(OSError, match="changed while"):
        warnings.showwarning = lambda *_: os.truncate(raw, 400_000)
        apexz.compress_file(raw, raw.with_name("out"), **FLOATS)
    assert os.listdir(raw.parent) == ["raw"]


def test_a_file_with_unflushed_writes_has_not_changed() -> None:
    for make in [tempfile.TemporaryFile, tempfile.SpooledTemporaryFile]:
        with make() as file:
            file.write(b"text")
            file.seek(0)
            apexz.compress_file(file, out := io.BytesIO())
        assert apexz.decompress(out.getvalue()) == b"text"


def test_a_lossy_result_is_not_written_into_its_own_input(tmp_path: Path) -> None:
    np.save(path := tmp_path / "in.npy", np.arange(99.0))
    before = path.read_bytes()
    with open(path, "r+b") as file, pytest.raises(ValueError, match="both the input"):
        apexz.compress_file(path, file, abs=0.1)
    assert path.read_bytes() == before
