"""Times region reads of a FASTA file beside pysam and pyfaidx on its bgzip file.

python bench/regions.py genome.fa     (needs pysam, pyfaidx and biopython)

Prints `CASE/QUANTITY SECONDS`, which bench/claims reads.
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyfaidx
import pysam

import apexz

BATCH = 100
ROUNDS = 15


def compare(case: str, calls: dict[str, Callable[[int], Any]], limit: int) -> None:
    """Prints each call's median CPU time. Every round has new places, so no cache helps."""
    rng = random.Random(0)
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        starts = [rng.randrange(limit) for _ in range(BATCH)]
        answers = []
        for name, call in calls.items():
            before = time.thread_time()
            answers.append([call(start) for start in starts])
            times[name].append((time.thread_time() - before) / BATCH)
        if any(answer != answers[0] for answer in answers):
            sys.exit(f"{case}: the answers differ")
    report(case, times)


def overhead(archive: apexz.Archive, size: int) -> None:
    """Prints the median CPU time of a read from Python, and of the same read in a Rust loop."""

    def from_python(starts: list[int], size: int) -> None:
        for start in starts:
            archive.read(start, size)

    rng = random.Random(0)
    loops = [("python", from_python), ("rust", archive._handle.read_and_discard)]
    times: dict[str, list[float]] = {name: [] for name, _ in loops}
    for _ in range(10 * ROUNDS):
        starts = [rng.randrange(archive.size - size) for _ in range(BATCH)]
        # The second loop finds the file in the CPU's cache, so they take turns.
        loops.reverse()
        for name, loop in loops:
            before = time.thread_time()
            loop(starts, size)
            times[name].append((time.thread_time() - before) / BATCH)
    report("read", times)


def report(case: str, times: dict[str, list[float]]) -> None:
    for name, each in times.items():
        print(f"{case}/{name} {statistics.median(each)}")


def main(fasta: str, folder: Path) -> None:
    for package in ("apexz", "pysam", "pyfaidx"):
        print(f"version/{package} {version(package)}")
    apexz.compress_file(fasta, folder / "a.aet")
    pysam.tabix_compress(fasta, bgzip := str(folder / "a.fa.gz"))
    archive, htslib = apexz.Archive(folder / "a.aet", threads=1), pysam.FastaFile(bgzip)
    (other := folder / "b.fa.gz").symlink_to(bgzip)
    sequence = max(archive.sequences(), key=len)
    name, faidx = sequence.name, pyfaidx.Fasta(str(other), as_raw=True)
    for size in [100, 1000, 16_384]:
        calls: dict[str, Callable[[int], Any]] = {
            "apexz": lambda at, n=size: archive.fetch(name, at, at + n),
            "pysam": lambda at, n=size: htslib.fetch(name, at, at + n),
            "pyfaidx": lambda at, n=size: faidx[name][at : at + n],
        }
        compare(str(size), calls, len(sequence) - size)
    overhead(archive, 16_384)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
