"""The Python package, the npm package and the firmware."""

import gzip
import re
import sys
from functools import cache

from . import machine
from .machine import ROOT
from .task import Skip, Task, Values, benchmark, need, need_modules, output

WASM = ROOT / "bindings/wasm"
DOWNLOADS = {
    "package": ["apexz.wasm"],
    "package-apz": ["apz.wasm"],
    **{
        f"package-{kind}": ["apz.wasm", f"apz-{kind}.wasm"]
        for kind in ("bases", "reads", "planes", "field")
    },
}
FIRMWARE = """
source .ci/tools.sh && source .ci/stages/embed.sh && need_rust_src && cd bindings/firmware
CARGO_TERM_QUIET=true run_firmware 2>&1
"""


def python(task: Task) -> Values:
    need_modules("apexz", "pysam", "pyfaidx", "Bio")
    yield from benchmark([sys.executable, ROOT / "bindings/python/bench/regions.py", task.file])


def python_records(task: Task) -> Values:
    need_modules("apexz", "pysam")
    yield from benchmark([sys.executable, ROOT / "bindings/python/bench/records.py", task.file])


@cache
def build_wasm() -> None:
    need("cargo", "clang", "wasm-opt")
    if not (WASM / "node_modules").exists():
        raise Skip("tool missing: run `npm ci` in bindings/wasm")
    output([WASM / "build"])


def wasm(task: Task) -> Values:
    """A case is one of `DOWNLOADS`, or the flags to compress with, joined by commas."""
    need("node")
    if task.programs.prebuilt is None:
        build_wasm()
    if not (WASM / "dist").exists():
        raise Skip("tool missing: bindings/wasm is not built")
    yield "version/node", machine.first_line("node", "--version")
    for case in task.cases:
        if case in DOWNLOADS:
            loaded = (
                (WASM / "dist" / file).read_bytes() for file in ("index.js", *DOWNLOADS[case])
            )
            yield f"{case}/gzipped", sum(len(gzip.compress(file)) for file in loaded)
        else:
            tool, packed = (yield from task.tool()), task.work / "packed"
            flags = [flag for flag in case.split(",") if flag.startswith("-")]
            output([tool, "compress", task.file, "-f", "-o", packed, *flags])
            for name, value in benchmark(["node", WASM / "bench/speed.js", packed]):
                yield f"{case}/{name.partition('/')[2]}", value


def firmware(task: Task) -> Values:
    if task.programs.prebuilt:
        raise Skip("the firmware is measured by building it")
    need("cargo", "micromamba", "qemu-system-arm", "size")
    printed = output(["bash", "-ec", FIRMWARE], cwd=ROOT).decode()
    for name, size, unit in re.findall(r"^(\w+): (\d+) (bytes|lines)", printed, re.MULTILINE):
        if name != "RAM":
            yield f"{name}/{unit}", size
    runs = re.findall(r"RAM: (\d+) bytes, of which (\d+) are stack", printed)
    suffixes = ("", "-bytes", "-reads", "-bases", "-planes", "-field")
    for suffix, (ram, stack) in zip(suffixes, runs, strict=True):
        yield f"RAM{suffix}/bytes", ram
        yield f"stack{suffix}/bytes", stack
