"""The memory limit, and sizes that a file only claims."""

import io
import pickle
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import apexz
from apexz.compat import aceapex
from apexz.datasets import TiledWindows

LIMIT = 1 << 20


def test_each_result_is_held_to_the_limit() -> None:
    text = b">gap\n" + b"N" * 2 * LIMIT
    packed = apexz.compress(text, profile="fast", block_size=4096)
    exact = apexz.compress_array(np.zeros(LIMIT, "i2"), profile="fast", block_size=4096)
    floats = apexz.compress_array(np.zeros(LIMIT, "f4"), abs=1)
    archive, array = pickle.loads(
        pickle.dumps([apexz.open(file, memory_limit=LIMIT) for file in (packed, floats)])
    )
    assert (archive.read(5, LIMIT), array[::4].nbytes) == (b"N" * LIMIT, LIMIT)
    for call in [
        archive.decompress,
        lambda: archive.read(0, LIMIT + 1),
        lambda: archive.ranges([(0, LIMIT), (0, 1)]),
        lambda: archive.windows([0], LIMIT + 1),
        lambda: archive.windows([0, 1], LIMIT // 2 + 1),
        lambda: TiledWindows(archive, 1024).numpy_batch(range(1025)),
        lambda: archive.fetch("gap"),
        array.decompress,
        lambda: array[::3],
        lambda: apexz.decompress(packed, memory_limit=LIMIT),
        lambda: apexz.decompress_array(exact, memory_limit=LIMIT),
        lambda: apexz.decompress_array(floats, memory_limit=LIMIT),
        lambda: apexz.decompress_file(packed, io.BytesIO(), memory_limit=100),
    ]:
        with pytest.raises(MemoryError, match="memory limit"):
            call()
    for file in (packed, floats):
        with pytest.raises(ValueError, match="negative"):
            apexz.open(file, memory_limit=-1)


def test_a_false_size_is_refused_before_it_is_allocated() -> None:
    block_size, blocks = 64 << 20, 32
    header = b"ACEPX2\0\0" + struct.pack("<IQII", 2, blocks * block_size, block_size, blocks)
    file = header.ljust(68 + 64 * blocks, b"\0")
    archive = apexz.Archive(file)
    spans = [(offset, 1 << 20) for offset in range(0, archive.size, 1 << 20)]
    tracemalloc.start()
    try:
        assert len(TiledWindows(archive, 1)) == 2 << 30
        for call in [
            archive.decompress,
            lambda: archive.read(0, archive.size),
            lambda: archive.read(1, archive.size - 1),
            lambda: archive.ranges(spans),
            lambda: archive.windows(range(0, archive.size, 1 << 20), 1 << 20),
            lambda: TiledWindows(archive, 1).spans,
            aceapex.open(file).decompress,
            lambda: aceapex.open(file).ranges(spans),
        ]:
            with pytest.raises((apexz.DecodeError, aceapex.DecodeError)):
                call()
        assert tracemalloc.get_traced_memory()[1] < LIMIT
    finally:
        tracemalloc.stop()


STARVED = """
import resource, sys, apexz, numpy
noise = numpy.random.default_rng(0).random(4 << 20)
noise.tofile("in")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (int(sys.argv[2]) << 20),) * 2)
try:
    eval(sys.argv[1])
except MemoryError:
    print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space as Linux does")
@pytest.mark.parametrize(
    ("call", "spare_mib"),
    [
        ("apexz.compress(noise, profile='fast')", 20),
        ("apexz.compress(noise, profile='fast', threads=1)", 60),
        ("apexz.compress_array(noise, abs=1e-30)", 20),
        ("apexz.compress_array(noise, abs=1e-30, threads=1)", 60),
        ("apexz.compress_file('in', 'out', level=9)", 8),
        ("apexz.compress_file('in', 'out', abs=1e-30, dtype='f8')", 2),
    ],
)
def test_refused_memory_is_an_exception(call: str, spare_mib: int, tmp_path) -> None:
    command = [sys.executable, "-c", STARVED, call, str(spare_mib)]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "refused\n"
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
