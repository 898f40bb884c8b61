"""The tool's CPU time and peak memory on a usual job and on one ten times as large."""

import random
from pathlib import Path

from .inputs import INPUTS
from .task import Command, Task, Values, cpu_seconds, need

SCALES = {"usual": 1, "large": 10}
THREADS = "2"
# The two sizes take turns up to this often, while the large one has taken under `BUDGET` seconds.
ROUNDS, BUDGET = 4, 4


def commands(case: str, scale: int, work: Path) -> dict[str, Command]:
    """Writes the input, and returns the arguments of each command, in the order to run them."""
    job = INPUTS[case](random.Random(1), scale)
    original, packed, regions = (work / f"{scale}.{ending}" for ending in ("in", "out", "txt"))
    with original.open("wb") as file:
        file.writelines(job.parts)
    regions.write_text("\n".join(job.regions) + "\n")
    request: Command = ["-r", regions] if job.regions else job.request
    return {
        "compress": [original, "-f", "-o", packed, *job.flags],
        "decompress": [packed, "-o", "-"],
        "verify": [packed],
        "get": [packed, *request],
    }


def cost(command: Command, work: Path) -> tuple[float, float]:
    """Seconds and bytes. A child of this process would inherit its peak, so GNU time is between."""
    log = work / "peak"
    seconds = cpu_seconds(["time", "--format=%M", "--output", log, *command])
    return seconds, 1024 * int(log.read_text())


def usual_list_on_large_input(tool: Path, work: Path) -> float:
    scale, listing = SCALES["large"], work / "mixed.txt"
    regions = (work / f"{scale}.txt").read_text().splitlines(keepends=True)
    listing.write_text("".join(regions[::scale]))
    command: Command = [tool, "get", "-T", THREADS, work / f"{scale}.out", "-r", listing]
    return min(cost(command, work)[0] for _ in range(2))


def measure(task: Task) -> Values:
    need("time")
    tool = yield from task.tool()
    for case in task.cases:
        sizes = {size: commands(case, scale, task.work) for size, scale in SCALES.items()}
        peak = 0.0
        for name in sizes["usual"]:
            costs: dict[str, list[tuple[float, float]]] = {size: [] for size in sizes}
            while len(costs["large"]) < ROUNDS and sum(s for s, _ in costs["large"]) < BUDGET:
                for size in ("usual", "large", "usual"):
                    command: Command = [tool, name, "-T", THREADS, *sizes[size][name]]
                    costs[size].append(cost(command, task.work))
            for size, each in costs.items():
                memory = max(memory for _, memory in each)
                yield f"{case}/{name}-{size}-time", min(seconds for seconds, _ in each)
                yield f"{case}/{name}-{size}-memory", memory
                peak = max(peak, memory)
        yield f"{case}/peak", peak
        if case == "genome":
            yield "genome/get-mixed-time", usual_list_on_large_input(tool, task.work)
