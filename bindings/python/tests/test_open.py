"""Regions, sequences and slices of open files."""

import io
import multiprocessing
import pickle
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fsspec
import numpy as np
import pytest

import apexz


def on_fsspec(path: Path):
    fsspec.filesystem("memory").pipe("/genome.aet", path.read_bytes())
    return fsspec.open("memory://genome.aet").open()


SOURCES = {
    "path": lambda path: path,
    "str": str,
    "bytes": Path.read_bytes,
    "ndarray": lambda path: np.fromfile(path, np.uint8),
    "file": lambda path: path.open("rb"),
    "BytesIO": lambda path: io.BytesIO(path.read_bytes()),
    "fsspec file": lambda path: fsspec.open(path.as_uri()).open(),
    "fsspec memory": on_fsspec,
}


def read_at_random(archive: apexz.Archive, genome: bytes, seed: int) -> None:
    for offset in random.Random(seed).sample(range(len(genome) - 5000), 50):
        assert archive.read(offset, 5000) == genome[offset : offset + 5000]


@pytest.mark.parametrize("kind", SOURCES)
def test_any_source_serves_threads_forks_and_pickles(genome, genome_path, kind: str) -> None:
    archive = apexz.open(SOURCES[kind](genome_path))
    assert (archive.size, archive.is_verified) == (len(genome), True)
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=read_at_random, args=(archive, genome, i)) for i in range(2)]
    with ThreadPoolExecutor(3) as pool:
        reads = [pool.submit(read_at_random, archive, genome, seed) for seed in range(3)]
        for child in children:
            child.start()
    for child in children:
        child.join(60)
    assert [child.exitcode for child in children] == [0, 0]
    assert [read.result() for read in reads] == [None] * 3
    assert pickle.loads(pickle.dumps(archive)).decompress() == genome


def test_a_pickle_holds_the_absolute_path(genome_path: Path, tmp_path: Path, monkeypatch) -> None:
    monkeypatch.chdir(genome_path.parent)
    sequence = apexz.Archive(genome_path.name)["chr2"]
    monkeypatch.chdir(tmp_path)
    assert len(pickled := pickle.dumps(sequence)) < 600
    assert pickle.loads(pickled)[:50] == sequence[:50]


def test_a_region_fetches_little_of_a_file_object() -> None:
    class Counted(io.BytesIO):
        count = 0

        def read(self, size: int) -> bytes:
            self.count += min(size, 999)
            return super().read(min(size, 999))

    data = random.Random(1).randbytes(4 << 20)
    file = Counted(apexz.compress(data, block_size=16384))
    assert apexz.Archive(file).read(2_000_000, 100) == data[2_000_000:2_000_100]
    assert file.count < 300_000
    archive = apexz.Archive(file)
    file.truncate(1000)
    with pytest.raises(OSError, match="ends early"):
        archive.read(2_000_000, 100)


def test_ranges_and_windows(genome: bytes, genome_path: Path) -> None:
    archive = apexz.Archive(genome_path)
    spans = [(9000, 10), (0, 0), (5, 150_000), (9005, 1), (len(genome), 0)]
    assert archive.ranges(np.array(spans)) == [genome[at : at + n] for at, n in spans]
    assert archive.ranges([]) == []
    assert archive.windows([7, 3], 4).tobytes() == genome[7:11] + genome[3:7]
    assert archive.windows([], 4).shape == (0, 4)
    for offset, length in [(len(genome), 1), (0, 1 << 62), (2**64 - 1, 2)]:
        with pytest.raises(IndexError, match="passes the end"):
            archive.read(offset, length)
        with pytest.raises(IndexError, match="passes the end"):
            archive.ranges([(0, 1), (offset, length)])
    with pytest.raises(ValueError, match="-1 is negative"):
        archive.read(-1, 1)


def test_damage_spoils_only_its_block(genome: bytes, damaged: bytes) -> None:
    archive = apexz.Archive(damaged)
    assert archive.read(50_000, 10) == genome[50_000:50_010]
    with pytest.raises(apexz.DecodeError, match="damaged"):
        archive.verify()
    assert apexz.Archive(damaged, verify=False).decompress() != genome


def test_closing_and_bad_sources(genome_path: Path, tmp_path: Path) -> None:
    with apexz.open(genome_path) as archive:
        archive.verify()
    with pytest.raises(ValueError, match="closed"):
        archive.read(0, 1)
    with pytest.raises(IsADirectoryError):
        apexz.open(tmp_path)
    with pytest.raises(TypeError, match="binary"):
        apexz.open(io.StringIO())
    with pytest.raises(TypeError, match="not int"):
        apexz.open(3)


@pytest.mark.filterwarnings("ignore:.* repeat an earlier name")
def test_calls_release_the_gil(genome: bytes, field: np.ndarray) -> None:
    data, values = genome * 4, np.tile(field, 4)
    archive = apexz.Archive(apexz.compress(data), threads=1)
    array = apexz.Array(apexz.compress_array(values, abs=0.01), threads=1)
    calls = [
        lambda: apexz.compress(data, threads=1),
        lambda: apexz.compress_array(values, abs=0.01, threads=1),
        lambda: archive.read(0, len(data)),
        archive.decompress,
        lambda: array[:, ::2],
    ]
    # With no forced switches, this thread runs again only if a call lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        for call in calls:
            left = list(range(2000))

            def repeat(call=call, left=left) -> None:
                while left:
                    left.pop()
                    call()

            (thread := threading.Thread(target=repeat)).start()
            has_overlapped = bool(left)
            left.clear()
            thread.join()
            assert has_overlapped
    finally:
        sys.setswitchinterval(interval)


def test_sequences_are_indexed_like_strings(genome: bytes, genome_path: Path) -> None:
    records = [record.split("\n", 1) for record in genome.decode().split(">")[1:]]
    expected = {head.split()[0]: body.replace("\n", "") for head, body in records}
    archive = apexz.Archive(genome_path)
    assert list(archive) == list(expected)
    assert "chr2" in archive and "chr3" not in archive
    sequence, bases = archive["chr2"], expected["chr2"]
    assert (sequence.name, len(sequence), str(sequence)) == ("chr2", len(bases), bases)
    assert "".join(sequence) == bases and bases[90:130] in sequence
    ends = [None, 0, 59, 1000, -1, -70, 10**30]
    for key in [0, -1, 61, *(slice(a, b, c) for a in ends for b in ends for c in [None, 3, -2])]:
        assert sequence[key] == bases[key]
    assert (
        archive.fetch("chr2:1,001-2,000") == archive.fetch("chr2", 1000, 2000) == bases[1000:2000]
    )
    assert archive.fetch("chr2", start=1, end=5) == archive.fetch("chr2", 1, stop=5) == bases[1:5]
    assert archive.fetch(reference="chr2", end=5) == archive.fetch(region="chr2:1-5") == bases[:5]
    for twice in [{"stop": 5, "end": 5}, {"reference": "chr1"}]:
        with pytest.raises(TypeError, match="give"):
            archive.fetch("chr2", **twice)
    assert archive.fetch("chr2", len(bases) - 5, 10**9) == bases[-5:]
    with pytest.warns(UserWarning, match="count from 1"):
        assert archive.fetch("chr2:0-5") == ""
    with pytest.raises(IndexError):
        sequence[len(bases)]
    with pytest.raises(KeyError, match="chr3"):
        archive["chr3"]
    with pytest.raises(ValueError, match="chr3"):
        archive.fetch("chr3:1-5")
    with pytest.raises(ValueError, match="reversed"):
        archive.fetch("chr2", 9, 3)
    with pytest.raises(ValueError, match="FASTA"):
        apexz.Archive(apexz.compress(b"plain text"))["chr1"]


def test_sequences_are_listed_as_in_pysam() -> None:
    archive = apexz.open(apexz.compress(b">b x\nACG\nT\n>a\n>c\nAC\n", profile="dense"))
    assert len(archive) == 3 and archive.lengths == [4, 0, 2]
    assert archive.keys() == archive.references == list(archive) == ["b", "a", "c"]
    archive.close()
    with pytest.raises(ValueError, match="closed"):
        archive.keys()
    empty, text = (apexz.open(apexz.compress(data)) for data in (b"", b"no FASTA"))
    assert archive and empty and text and (len(empty), empty.references) == (0, [])
    with pytest.raises(ValueError, match="FASTA"):
        len(text)


def test_reads_have_qualities() -> None:
    text = "".join(f"@read{i} x\nACGT\n+\n!#{i % 10}I\n" for i in range(3000))
    archive = apexz.Archive(apexz.compress(text.encode()))
    assert list(archive) == [f"read{i}" for i in range(3000)]
    assert (archive["read2047"][1:], archive["read2047"].qualities(1)) == ("CGT", "#7I")


@pytest.mark.filterwarnings("error")
def test_mates_of_one_name_are_reached_by_number() -> None:
    text = b"@r 1:N:0\nAAAA\n+\nIIII\n@r\t2:N:0 x\nCCCC\n+\nIIII\n@single\nGG\n+\nII\n"
    with pytest.warns(UserWarning, match="name"):
        archive = apexz.Archive(apexz.compress(text))
    first = [lambda: archive["r"][:], lambda: archive.fetch("r", 0, 4), lambda: archive.fetch("r")]
    for call in first * 2:
        with pytest.warns(UserWarning, match="first") as caught:
            assert call() == "AAAA"
        assert [warning.filename for warning in caught] == [__file__]
    assert (archive["single"].description, archive["single"].number) == ("", 2)
    reads = [archive.sequence(0), pickle.loads(pickle.dumps(archive.sequence(-2)))]
    assert [(r.description, str(r)) for r in reads] == [("1:N:0", "AAAA"), ("2:N:0 x", "CCCC")]
    for number in [3, -4, 10**30]:
        with pytest.raises(IndexError, match="has 3"):
            archive.sequence(number)


def test_float_arrays_are_indexed_like_numpy(field: np.ndarray) -> None:
    array = pickle.loads(pickle.dumps(apexz.open(apexz.compress_array(field, abs=0.01))))
    whole = np.asarray(array)
    assert (array.shape, array.dtype, len(array), array.bound) == (field.shape, "f4", 8, 0.01)
    rng = random.Random(2)
    ends = [None, 0, 3, 40, -1, -5, 10**30, -(10**30)]
    slices = [slice(a, b, c) for a in ends for b in ends for c in [None, 2, -1, -7, 10**30]]
    keys = [(), ..., 3, (1, 2, 3), (1, 2, 3, ...), (None, ..., None, np.int8(-1))]
    keys += [
        tuple(rng.choice([*rng.sample(slices, 3), -2, None]) for _ in "abc") for _ in range(400)
    ]
    for key in keys:
        assert type(array[key]) is type(whole[key])
        np.testing.assert_array_equal(array[key], whole[key], strict=True)
    for key in [8, (0, -49), (0, 0, 0, 0), (..., ...), [1, 8], True, 1.5, whole[0] > 0]:
        with pytest.raises(IndexError):
            array[key]
    assert apexz.Array(apexz.compress_array(np.float64(2), abs=0.5))[()] == 2
