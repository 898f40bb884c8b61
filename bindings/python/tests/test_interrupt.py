"""Ctrl-C, which must end a call and not wait for it."""

import collections
import io
import os
import signal
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

import apexz


@pytest.fixture
def ctrl_c() -> Iterator[None]:
    """Interrupts a native call from within: only there does a handler run thrice at one place."""
    places: collections.Counter[object] = collections.Counter()

    def handler(number: int, frame) -> None:
        places[place := (frame, frame.f_lasti)] += 1
        if places[place] == 3 and frame.f_globals["__name__"].startswith("apexz"):
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


# Each would run for many seconds.
CALLS = {
    "compress": lambda path, out: apexz.compress(np.memmap(path, mode="r"), level=9),
    "compress_array": lambda path, out: apexz.compress_array(np.memmap(path, "f4", "r"), rel=0.1),
    "lossless file": lambda path, out: apexz.compress_file(path, out),
    "float file": lambda path, out: apexz.compress_file(path, out, abs=1, dtype="f4"),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_long_call_ends_and_leaves_nothing(name: str, tmp_path: Path, ctrl_c: None) -> None:
    with open(sparse := tmp_path / "sparse", "wb") as file:
        file.truncate(64 << 30)
    with pytest.raises(KeyboardInterrupt):
        CALLS[name](sparse, tmp_path / "out")
    assert os.listdir(tmp_path) == ["sparse"]


def test_the_wait_for_a_pipe_ends(genome_path: Path, tmp_path: Path, ctrl_c: None) -> None:
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(KeyboardInterrupt):
        apexz.decompress_file(genome_path, pipe)


def test_a_salvage_does_not_take_an_interrupt_for_damage(tmp_path: Path) -> None:
    class Interrupted(io.BytesIO):
        def read(self, size: int) -> bytes:
            if self.tell() <= 500_000 < self.tell() + size:
                raise KeyboardInterrupt
            return super().read(size)

    file = Interrupted(apexz.compress(np.random.default_rng(0).bytes(1 << 20), profile="fast"))
    with pytest.raises(KeyboardInterrupt):
        apexz.decompress_file(file, tmp_path / "out", salvage=True, threads=1)
    assert not os.listdir(tmp_path)
