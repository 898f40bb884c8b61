"""Compressing a genome on a GPU. Without one, these tests are skipped."""

from pathlib import Path

import numpy as np
import pytest
from test_cuda import framework, gpu  # noqa: F401

import apexz
from apexz import cuda

pytestmark = pytest.mark.usefixtures("gpu")


def fasta(letters: bytes, length: int, name: bytes = b"chr1") -> bytes:
    drawn = np.random.default_rng(length).choice(np.frombuffer(letters, "u1"), length).tobytes()
    lines = (drawn[at : at + 60] for at in range(0, length, 60))
    return b"\n".join([b">" + name, *lines, b""])


def on_device(data: bytes) -> cuda.DeviceArray:
    return cuda.Archive(apexz.compress(data)).decompress()


def test_every_source_gives_the_bytes_of_the_cpu(tmp_path: Path) -> None:
    text = fasta(b"ACGT", 150_000) + fasta(b"acgt", 999, b"chr2")
    (path := tmp_path / "genome.fa").write_bytes(text)
    for options in [{}, {"level": 1, "block_size": 5000, "threads": 1}]:
        expected = apexz.compress(text, profile="dense", **options)
        for source in [text, path, on_device(text)]:
            assert cuda.compress_genome(source, **options).tobytes() == expected


def test_a_genome_that_hardly_shrinks_gets_its_room() -> None:
    text = fasta(b"ACGTacgtNnR", 100_000)
    expected = apexz.compress(text, profile="dense")
    assert len(expected) > len(text) / 3 + 4096
    assert cuda.compress_genome(text).tobytes() == expected
    assert cuda.compress_genome(text, out=on_device(text)).tobytes() == expected
    with pytest.raises(ValueError, match=str(len(expected))):
        cuda.compress_genome(text, out=on_device(expected[1:]))


def test_warnings_and_refusals() -> None:
    with pytest.warns(UserWarning, match="chr1"):
        cuda.compress_genome(fasta(b"ACGT", 500) * 2)
    with pytest.raises(ValueError, match="'bytes' kind"):
        cuda.compress_genome(b"plain words, which are no genome")
    with pytest.raises(ValueError, match="'copies' kind"):
        cuda.compress_genome(fasta(b"ACGT", 500), level=9)
    with pytest.raises(ValueError, match="uint8"):
        cuda.compress_genome(cuda.decompress_array(apexz.compress_array(np.ones(4), abs=1)))


def test_a_framework_lends_the_text(framework) -> None:  # noqa: F811
    module, to_device, to_host = framework
    text = fasta(b"ACGT", 70_000)
    file = cuda.compress_genome(to_device(np.frombuffer(text, "u1").copy()))
    assert to_host(module.from_dlpack(file)).tobytes() == apexz.compress(text, profile="dense")
