"""Times a loop over the records of a FASTQ file, beside pysam on its bgzip file.

python bench/records.py reads.fq     (needs pysam)

Prints `CASE/QUANTITY VALUE`, which bench/claims reads.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

import pysam

import apexz

ROUNDS = 7
Fields = Iterable[tuple[str | None, ...]]


def main(fastq: str, folder: Path) -> None:
    for package in ("apexz", "pysam"):
        print(f"version/{package} {version(package)}")
    apexz.compress_file(fastq, ours := folder / "a.apz")
    pysam.tabix_compress(fastq, theirs := str(folder / "a.fq.gz"))
    loops: dict[str, Callable[[], Fields]] = {
        "apexz": lambda: (
            (read.name, read.sequence, read.qualities)
            for read in apexz.Archive(ours, threads=1).records()
        ),
        "pysam": lambda: (
            (read.name, read.sequence, read.quality) for read in pysam.FastxFile(theirs)
        ),
    }
    if (records := list(loops["apexz"]())) != list(loops["pysam"]()):
        sys.exit("the records differ")
    print(f"apexz/records {len(records)}")
    del records
    best = dict.fromkeys(loops, float("inf"))
    for _ in range(ROUNDS):
        for name, loop in loops.items():
            before = time.process_time()
            for _ in loop():
                pass
            best[name] = min(best[name], time.process_time() - before)
    for name, seconds in best.items():
        print(f"{name}/iterate {seconds}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
