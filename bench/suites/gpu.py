"""Everything that needs a card."""

import ctypes
import sys

from . import machine
from .machine import ROOT
from .task import Command, Skip, Task, Values, benchmark, need_modules, output


def need_card() -> None:
    if not machine.gpu():
        raise Skip("no GPU")


def lossless(task: Task) -> Values:
    yield from beside_nvcomp(task, "lossless")


def tensors(task: Task) -> Values:
    yield from beside_nvcomp(task, "tensors")


def beside_nvcomp(task: Task, job: str) -> Values:
    need_card()
    command: Command = [task.programs.path("bench-gpu"), job, task.file]
    ours = [case for case in task.cases if not case.startswith("nvcomp")]
    yield from benchmark([*command, *ours])
    if ours != task.cases:
        try:
            library = ctypes.CDLL("libnvcomp.so.6")
        except OSError as error:
            raise Skip("tool missing: libnvcomp.so.6 is not on the library path") from error
        versions = (ctypes.c_uint32 * 2)()
        library.nvcompGetProperties(versions)
        yield (
            "version/nvcomp",
            f"{versions[0] // 1000}.{versions[0] // 100 % 10}.{versions[0] % 100}",
        )
        yield from benchmark([*command, "nvcomp"])


def genome(task: Task) -> Values:
    need_card()
    yield from benchmark([task.programs.path("bench-gpu"), "genome", task.file, *task.cases])


def floats(task: Task) -> Values:
    need_card()
    yield from benchmark([task.programs.path("bench-gpu"), "float", task.file])


def fields(task: Task) -> Values:
    need_card()
    yield from benchmark([task.programs.path("bench-gpu"), "field", task.file, *task.cases])


def synthetic(task: Task) -> Values:
    need_card()
    yield from benchmark([task.programs.path("bench-gpu"), "synthetic", *task.cases])


def scale(task: Task) -> Values:
    need_card()
    yield from benchmark([task.programs.path("bench-gpu"), "cohort", "3000000000", "16"])


def windows(task: Task) -> Values:
    need_card()
    need_modules("apexz", "torch")
    tool, archive = (yield from task.tool()), task.work / "cohort.apz"
    output([tool, "compress", *sorted(task.file.iterdir()), "-o", archive])
    yield from benchmark([sys.executable, ROOT / "bindings/python/bench/device.py", archive])


def python(task: Task) -> Values:
    need_card()
    need_modules("apexz", "torch")
    fasta = [task.file] if "windows" in task.cases else []
    yield from benchmark([sys.executable, ROOT / "bindings/python/bench/device.py", *fasta])
