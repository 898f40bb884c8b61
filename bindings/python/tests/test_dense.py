"""`.apz` archives: members, appending, pipes and file objects."""

import contextlib
import gc
import io
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import apexz

APZ = b"\x89APZ"
LINES = [f"line {i}, é\n" for i in range(40_000)]
TEXT = "".join(LINES).encode()


class Pipe:
    """Gives a few bytes at a time, and cannot seek."""

    def __init__(self, data):
        self.data = io.BytesIO(data)

    def read(self, size):
        return self.data.read(min(size, 1001))


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "text.apz"


def test_the_name_or_the_profile_selects_the_container(genome: bytes, tmp_path: Path) -> None:
    (tmp_path / "g.fa").write_bytes(genome)
    apexz.compress_file(tmp_path / "g.fa", tmp_path / "g.apz")
    apexz.compress_file(tmp_path / "g.fa", tmp_path / "g.bin", profile="dense")
    assert (tmp_path / "g.apz").read_bytes() == (tmp_path / "g.bin").read_bytes()
    archive = apexz.open(tmp_path / "g.apz")
    assert archive.members == ["g.fa"] and archive.decompress() == genome
    assert archive["chr2"][5:99] == apexz.open(apexz.compress(genome))["chr2"][5:99]
    assert apexz.compress(genome, profile="dense").startswith(APZ)
    assert apexz.open(apexz.compress(genome)).members == []
    with pytest.raises(ValueError, match=r"ends in \.apz"):
        apexz.compress_file(tmp_path / "g.fa", tmp_path / "x.apz", profile="fast")


def test_members_are_written_appended_opened_and_pickled(tmp_path: Path, path: Path) -> None:
    files = {"a": TEXT, "b": b"", "c": b"third"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "b").chmod(0o600)
    apexz.compress_file([tmp_path / "a", tmp_path / "b"], path)
    assert path.stat().st_mode & 0o077 == 0
    apexz.compress_file({"c": io.BytesIO(b"third")}, path, append=True)

    with apexz.open(path) as archive:
        assert archive.members == list(files) and archive.decompress() == TEXT + b"third"
        members = {name: archive.member(name) for name in files}
        with pytest.raises(KeyError):
            archive.member("d")
    for name, member in members.items():
        assert pickle.loads(pickle.dumps(member)).decompress() == files[name]
        assert apexz.open(path, member=name).size == len(files[name])
        assert apexz.open(path, "rb", member=name).read() == files[name]

    before = path.read_bytes()
    for src, error in [
        (tmp_path / "c", ValueError),
        (path, ValueError),
        ({"new": io.BytesIO(TEXT), "text": io.StringIO()}, TypeError),
        ([tmp_path / "missing"], FileNotFoundError),
    ]:
        with pytest.raises(error):
            apexz.compress_file(src, path, append=True)
        assert path.read_bytes() == before
    with pytest.raises(ValueError, match="two files"):
        apexz.compress_file([tmp_path / "a", tmp_path / "a"], tmp_path / "twice.apz")
    with pytest.raises(ValueError, match=r"need \.apz"):
        apexz.compress_file([tmp_path / "a"], tmp_path / "many.aet")


def test_text_is_written_and_read_by_line(path: Path) -> None:
    with apexz.open(path, "wt", encoding="utf-8", level=1) as file:
        file.writelines(LINES)
        assert not path.exists()
    assert path.read_bytes() == apexz.compress(TEXT, profile="dense", level=1)
    with apexz.open(path, "rt", encoding="utf-8") as file:
        assert list(file) == LINES
    with pytest.raises(ValueError, match="closed"):
        file.read()


@pytest.mark.parametrize("name", ["text.apz", "text.aet"])
def test_a_binary_file_seeks(tmp_path: Path, name: str) -> None:
    with apexz.open(tmp_path / name, "wb") as file:
        assert file.write(TEXT) == len(TEXT) == file.tell()
    assert (tmp_path / name).read_bytes().startswith(APZ) == name.endswith(".apz")
    with apexz.open(tmp_path / name, "rb") as file:
        assert (file.read(), file.read(), file.tell()) == (TEXT, b"", len(TEXT))
        assert file.seek(-7, os.SEEK_END) == len(TEXT) - 7 and file.read(99) == TEXT[-7:]
        assert file.seek(0) == 0 and file.readline() == LINES[0].encode()
        assert file.seek(200_000) == 200_000 and file.read() == TEXT[200_000:]
        with pytest.raises(ValueError):
            file.seek(-1)


def test_the_modes_replace_refuse_and_append_as_in_gzip(path: Path) -> None:
    for mode, expected in [("a", b"1"), ("w", b"1"), ("ab", b"11")]:
        with apexz.open(path, mode) as file:
            file.write(b"1")
        assert apexz.open(path, "r").read() == expected
    with pytest.raises(FileExistsError):
        apexz.open(path, "xt")
    for mode, options in [("rw", {}), ("", {}), ("wbt", {}), ("wb", {"encoding": "utf-8"})]:
        with pytest.raises(ValueError):
            apexz.open(path, mode, **options)
    with pytest.raises(LookupError):
        apexz.open(path, "wt", encoding="no such")
    gc.collect()
    assert apexz.open(path, "rb").read() == b"11"

    memory = io.BytesIO()
    for data in [b"joined ", b"archives"]:
        with apexz.open(memory, "ab") as file:
            file.write(data)
    assert apexz.decompress(memory.getvalue()) == b"joined archives"


@pytest.mark.parametrize("mode", ["wb", "wt", "ab"])
def test_an_exception_leaves_the_old_file(path: Path, mode: str) -> None:
    path.write_bytes(before := apexz.compress(b"old", profile="dense"))
    with contextlib.suppress(KeyError), apexz.open(path, mode) as file:
        file.write("new" if "t" in mode else TEXT * 9)
        raise KeyError
    assert file.closed and path.read_bytes() == before and os.listdir(path.parent) == [path.name]


def test_a_file_that_is_dropped_is_finished(path: Path) -> None:
    apexz.open(path, "wb").write(TEXT)
    gc.collect()
    assert apexz.open(path).decompress() == TEXT


def test_a_failed_write_is_never_finished() -> None:
    class Full(io.RawIOBase):
        def write(self, data):
            raise OSError("full")

    file = apexz.open(Full(), "wb", threads=1)
    with pytest.raises(OSError, match="full"):
        file.write(TEXT * 9)
    with pytest.raises(OSError, match="not finished"):
        file.close()


def test_an_archive_is_read_from_a_pipe(tmp_path: Path) -> None:
    archive = apexz.compress(TEXT, profile="dense", block_size=4096)
    with apexz.open(Pipe(archive * 2), "rb") as file:
        assert not file.seekable() and file.read(5) + file.read() == TEXT * 2

    os.mkfifo(fifo := tmp_path / "fifo")
    writer = threading.Thread(target=fifo.write_bytes, args=[archive])
    writer.start()
    apexz.decompress_file(fifo, tmp_path / "out")
    writer.join()
    assert (tmp_path / "out").read_bytes() == TEXT

    with pytest.raises(apexz.DecodeError, match="cut short"):
        apexz.open(Pipe(archive[:-1]), "rb").read()
    with pytest.raises(apexz.DecodeError, match="cut short"):
        apexz.decompress_file(Pipe(archive[:-1]), tmp_path / "cut")
    assert not (tmp_path / "cut").exists()
    with pytest.raises(ValueError, match=r"only an \.apz"):
        apexz.open(Pipe(apexz.compress(TEXT)), "rb").read()


def test_damage_raises_and_is_salvaged(path: Path, tmp_path: Path) -> None:
    archive = bytearray(apexz.compress(TEXT, profile="dense", block_size=4096))
    archive[len(archive) // 2] ^= 1
    path.write_bytes(archive)
    with pytest.raises(apexz.DecodeError), apexz.open(path, "rt") as file:
        list(file)
    with pytest.warns(UserWarning, match="4096 bytes are lost"):
        apexz.decompress_file(path, tmp_path / "out", salvage=True)


@pytest.mark.parametrize(
    "script",
    [
        "f = apexz.open(path, 'wt'); f.write('abc')",
        "f = apexz.open(path, 'wb', member='m'); f.write(b'abc')",
        "with apexz.open(path, 'wt') as f: f.write('abc'); sys.exit(0)",
    ],
)
def test_a_program_that_ends_well_keeps_its_file(path: Path, script: str) -> None:
    code = f"import sys, apexz; path = sys.argv[1]\n{script}"
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, check=True)
    assert (done.stderr, apexz.open(path).decompress()) == (b"", b"abc")


def test_a_file_object_has_the_habits_of_gzip(path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    with apexz.open(path, "wt", encoding="utf-16") as file:
        file.write("é")
        assert (file.tell(), file.name, file.buffer.mode) == (4, str(path), "wb")
    with apexz.open(path, "rt", encoding="utf-16") as file:
        assert (file.read(), file.name, file.buffer.mode) == ("é", str(path), "rb")

    path.write_bytes(b"")
    for member in ["a", "b"]:
        monkeypatch.chdir(path.parent)
        with apexz.open(path.name, "ab", member=member) as file:
            file.write(b"1")
            monkeypatch.chdir("/")
    assert apexz.open(path).members == ["a", "b"]
    with pytest.raises(ValueError, match="already has"):
        apexz.open(path, "ab", member="a")
    with pytest.raises(FileExistsError):
        apexz.open(path, "xb", member="c")

    path.write_bytes(apexz.compress(TEXT, profile="dense", block_size=4096)[:-9])
    with apexz.open(path, "rb") as file:
        assert file.read(len(TEXT)) == TEXT
        with pytest.raises(apexz.DecodeError, match="cut short"):
            file.read()
