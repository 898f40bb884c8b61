"""FASTQ in `.apz` beside CRAM 3.1 and seqtk, as whole commands on one thread.

A case is `cram`, `dense`, `dense:LEVEL`, or `tenth` for fetching a tenth of the reads by name.
"""

import random
from pathlib import Path

from . import machine
from .task import Command, Failure, Task, Values, best_times, need, output


def bases(fastq: bytes) -> list[bytes]:
    """What all peers keep. CRAM drops the rest of a name line."""
    return fastq.splitlines()[1::4]


def for_samtools(fastq: bytes) -> bytes:
    """It refuses `.` for a base that was not called."""
    lines = fastq.splitlines(keepends=True)
    lines[1::4] = [line.replace(b".", b"N") for line in lines[1::4]]
    return b"".join(lines)


def sizes_and_speeds(task: Task, tool: Path, cases: list[str]) -> Values:
    original = task.file.read_bytes()
    commands: dict[str, Command] = {}
    for case in cases:
        packed = task.work / case.replace(":", "-")
        if case == "cram":
            reads = for_samtools(original)
            output(["samtools", "import", "-0", "-", "-O", "cram,version=3.1", "-o", packed], reads)
            decode: Command = ["samtools", "fastq", packed]
            is_right = bases(output(decode)) == bases(reads)
        else:
            level = [f"--level={level}" for level in case.split(":")[1:]]
            flags = ["--profile=dense", "--no-index", *level]
            output([tool, "compress", task.file, "-o", packed, *flags])
            decode = [tool, "decompress", "-T", "1", packed, "-o", "-"]
            is_right = output(decode) == original
        if not is_right:
            raise Failure(f"{case} decoded other reads")
        commands[f"{case}/decompress"] = decode
        yield f"{case}/original", len(original)
        yield f"{case}/stored", packed.stat().st_size
    yield from best_times(commands, rounds=5)


def tenth(task: Task, tool: Path) -> Values:
    """seqtk reads the plain file, where it is fastest."""
    names = [line[1:].split()[0] for line in task.file.read_bytes().splitlines()[::4]]
    numbers = sorted(random.Random(1).sample(range(len(names)), len(names) // 10))
    listing, packed = task.work / "names", task.work / "indexed.apz"
    listing.write_bytes(b"".join(names[number] + b"\n" for number in numbers))
    output([tool, "compress", task.file, "-o", packed])
    commands: dict[str, Command] = {
        "tenth/apexz": [tool, "get", "-T", "1", packed, "-r", listing],
        "tenth/seqtk": ["seqtk", "subseq", task.file, listing],
    }
    ours, theirs = (bases(output(command)) for command in commands.values())
    if ours != theirs:
        raise Failure("the tenth of the reads differs from seqtk's")
    yield from best_times(commands, rounds=10)


def measure(task: Task) -> Values:
    need("samtools", "seqtk")
    tool = yield from task.tool()
    yield "version/samtools", machine.first_line("samtools", "--version").split()[-1]
    yield from sizes_and_speeds(task, tool, [case for case in task.cases if case != "tenth"])
    if "tenth" in task.cases:
        yield from tenth(task, tool)
