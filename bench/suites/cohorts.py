"""Genomes that share one archive."""

import time
from pathlib import Path

from .task import Task, Values, benchmark, need_cores, output

ROUNDS = 3


def measure(task: Task) -> Values:
    yield from benchmark([task.programs.path("bench-cpu"), "cohort", task.file, *task.cases])


def threads(task: Task) -> Values:
    """The command from files in the page cache, by the clock. A case is a number of threads."""
    need_cores(max(map(int, task.cases)))
    tool = yield from task.tool()
    files, archive = sorted(task.file.iterdir()), task.work / "cohort.apz"
    bases = sum(map(count_bases, files))
    for count in task.cases:
        times = []
        for _ in range(ROUNDS):
            archive.unlink(missing_ok=True)
            start = time.perf_counter()
            names = [file.name for file in files]
            output([tool, "compress", *names, "-o", archive, "-T", count], cwd=task.file)
            times.append(time.perf_counter() - start)
        output([tool, "verify", archive])
        yield f"{count}/bases", bases
        yield f"{count}/compress", min(times)


def count_bases(fasta: Path) -> int:
    return sum(len(line) for line in fasta.read_bytes().splitlines() if not line.startswith(b">"))
