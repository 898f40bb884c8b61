"""The time to refuse a tiny file that claims to be huge, with little memory to do it in."""

import resource
import struct
import subprocess
import time
from collections.abc import Callable

from .machine import ROOT
from .task import Command, Failure, Task, Values

CAP = 256 << 20
BLOCK = 64 << 20
FIXTURES = ROOT / "spec/fixtures"


def archive(blocks: int, literals: bytes = b"") -> bytes:
    """A header that claims `blocks` of 64 MiB, a table of 200 empty ones, and a literal stream."""
    sizes = (blocks * BLOCK, BLOCK, blocks, 0, len(literals), 0, 0, 0)
    return struct.pack("<8sIQII5Q", b"ACEPX2", 2, *sizes) + bytes(200 * 64) + literals


FILES: dict[str, Callable[[], bytes]] = {
    "output": lambda: archive(200),
    "chunk": lambda: archive(200, struct.pack("<4Q", 7 << 60 | 100 * BLOCK, 100 * BLOCK, 8, 0)),
    "blocks": lambda: archive(2**32 - 1),
    "index": (FIXTURES / "sequences/bad/Q1_directory_too_large.aet").read_bytes,
    "values": (FIXTURES / "fsz/S7_huge_count.fsz").read_bytes,
}


def refuse(command: Command, cap: int = resource.RLIM_INFINITY) -> tuple[bytes, float]:
    """The message, and the time by the clock."""

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (cap, resource.getrlimit(resource.RLIMIT_AS)[1]))

    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, preexec_fn=limit, timeout=10, check=False)
    if done.returncode not in (1, 2) or done.stdout:
        raise Failure(f"not refused: the status is {done.returncode}")
    return done.stderr, time.perf_counter() - start


def measure(task: Task) -> Values:
    tool, file = (yield from task.tool()), task.work / "forged"
    for case in task.cases:
        file.write_bytes(FILES[case]())
        request = ["info", "--sequences"] if case == "index" else ["decompress", "-o", "-"]
        command: Command = [tool, *request, file]
        message, seconds = min(refuse(command, CAP) for _ in range(9))
        if message != refuse(command)[0]:
            raise Failure(f"{case}: refused only for want of memory: {message.decode().strip()}")
        yield f"{case}/time", seconds
