"""Both codecs in memory on the CPU, beside their peers."""

import json

from .task import Task, Values, benchmark, need_cores, need_modules, output, script

THREADED_LEN = 512 << 20


def whole(task: Task) -> Values:
    yield from benchmark([task.programs.path("bench-cpu"), "whole", task.file, *task.cases])


def regions(task: Task) -> Values:
    yield from benchmark([task.programs.path("bench-cpu"), "regions", task.file, *task.cases])


def floats(task: Task) -> Values:
    ours = dict(benchmark([task.programs.path("bench-cpu"), "float", task.file]))
    yield from ours.items()
    # FSZ is left out for masked fields, and the peers break the bound on those as well.
    if "fsz/stored" in ours:
        need_modules("numpy", "pysz", "zfpy")
        settings = [str(ours["apexz/bound"]), str(ours["apexz/repeats"])]
        yield from benchmark([*script("float_peers"), task.file, *settings])


def dense_threads(task: Task) -> Values:
    yield from threads(task, "--profile", "dense")


def threads(task: Task, *options: str) -> Values:
    """A case is a number of threads."""
    need_cores(max(map(int, task.cases)))
    tool = yield from task.tool()
    data, repeated = task.file.read_bytes(), task.work / "repeated"
    repeated.write_bytes(data * (THREADED_LEN // len(data)))
    for count in task.cases:
        flags = ["--no-index", "--json", "-T", count, *options]
        report = json.loads(output([tool, "bench", repeated, *flags]))
        yield f"{count}/original", (size := report["original_bytes"])
        for job in ("compress", "decompress"):
            yield f"{count}/{job}", size / report[f"{job}_mb_per_s"] / 1e6
