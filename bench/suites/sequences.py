"""`apexz get` beside samtools on the bgzip file, and the size of the sequence index.

A case is `regions:COUNT:LENGTH`, `large:COUNT:LENGTH` for the same in a genome of 3 GB,
`reads:COUNT` or `index`.
"""

import random
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import machine
from .task import Command, Failure, Task, Values, best_times, need, output

LARGE_LEN = 3_000_000_000
BGZF_END_LEN = 28


@dataclass
class Files:
    """One original, as each tool keeps it."""

    aet: Path
    bgzip: Path
    samtools: str

    def records(self) -> list[tuple[str, int]]:
        rows = (line.split("\t") for line in Path(f"{self.bgzip}.fai").read_text().splitlines())
        return [(row[0], int(row[1])) for row in rows]


@cache
def bgzip(data: bytes) -> bytes:
    """BGZF without its end marker, so that parts can be joined."""
    return output(["bgzip", f"-@{machine.cores()}"], data)[:-BGZF_END_LEN]


def prepare(tool: Path, stem: Path, parts: list[bytes]) -> Files:
    """The files of the original that `parts` make up. A part that repeats is deflated once."""
    indexer = "fqidx" if parts[0].startswith(b"@") else "faidx"
    files = Files(stem.with_suffix(".aet"), stem.with_suffix(".gz"), indexer)
    if not files.aet.exists():
        command: Command = [tool, "compress", "-q", "-", "-o", files.aet]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as compressor:
            assert compressor.stdin is not None
            compressor.stdin.writelines(parts)
        with files.bgzip.open("wb") as joined:
            joined.writelines([*map(bgzip, parts), output(["bgzip"])])
        output(["samtools", indexer, files.bgzip])
    return files


def repeated(genome: bytes) -> list[bytes]:
    """The first record under as many names as make a large genome."""
    body = genome.split(b"\n", 1)[1].split(b">", 1)[0]
    headers = (f">chr{number + 1}\n".encode() for number in range(-(-LARGE_LEN // len(body))))
    return [part for header in headers for part in (header, body)]


def draw(files: Files, count: int, length: int | None = None) -> list[str]:
    """Random regions of `length` bases, or else names."""
    rng, records = random.Random(1), files.records()
    if length is None:
        return [name for name, _ in rng.sample(records, min(count, len(records)))]
    long_enough = [record for record in records if record[1] >= length]
    if not long_enough:
        raise Failure(f"no record has {length} bases")
    drawn = rng.choices(long_enough, [size for _, size in long_enough], k=count)
    starts = ((name, rng.randint(1, size - length + 1)) for name, size in drawn)
    return [f"{name}:{start}-{start + length - 1}" for name, start in starts]


def race(tool: Path, files: Files, case: str, requests: list[str]) -> Values:
    """Whole commands on one thread, taking turns: the best CPU time, once the outputs agree."""
    listing = files.aet.with_suffix(".txt")
    listing.write_text("\n".join(requests) + "\n")
    commands: dict[str, Command] = {
        f"{case}/apexz": [tool, "get", "-T", "1", files.aet, "-r", listing],
        f"{case}/samtools": ["samtools", files.samtools, files.bgzip, "-n", "60", "-r", listing],
    }
    if len({output(command) for command in commands.values()}) > 1:
        raise Failure(f"{case}: the outputs differ")
    yield from best_times(commands, rounds=2 if len(requests) > 1 else 30)


def index_sizes(tool: Path, files: Files, original: Path) -> Values:
    bare = len(output([tool, "compress", "--no-index", original, "-o", "-"]))
    theirs = (Path(f"{files.bgzip}{ending}").stat().st_size for ending in (".fai", ".gzi"))
    yield "index/records", len(files.records())
    yield "index/apexz", files.aet.stat().st_size - bare
    yield "index/samtools", sum(theirs)


def measure(task: Task) -> Values:
    need("samtools", "bgzip")
    tool = yield from task.tool()
    yield "version/samtools", machine.first_line("samtools", "--version").split()[-1]
    data = task.file.read_bytes()
    for case in task.cases:
        job, *numbers = case.split(":")
        if job == "large":
            files = prepare(tool, task.work / "large", repeated(data))
        else:
            files = prepare(tool, task.work / "plain", [data])
        if job == "index":
            yield from index_sizes(tool, files, task.file)
        else:
            yield from race(tool, files, case, draw(files, *map(int, numbers)))
    bgzip.cache_clear()
