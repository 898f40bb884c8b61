"""Runs what a set of metrics needs, and nothing else."""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from suites import SUITES, corpus, machine
from suites.task import Failure, Programs, Skip, Task

from .metric import Metric
from .run import Run


def measure(
    metrics: Iterable[Metric], paths: dict[str, Path], programs: Programs
) -> dict[str, Run]:
    samples = {name: corpus.describe(path) for name, path in paths.items()}
    hardware, versions = machine.hardware(), programs.versions() | machine.runtime()
    runs: dict[str, Run] = {}
    cases: dict[tuple[str, str], set[str]] = defaultdict(set)
    for metric in metrics:
        run = runs.setdefault(metric.suite, Run(hardware, dict(versions)))
        for name in Run(hardware, files=samples).names(metric.data):
            cases[metric.suite, name] |= {each.partition("/")[0] for each in metric.names()}
            if name in samples:
                run.files[name] = samples[name]

    order = list(SUITES)
    for suite, name in sorted(cases, key=lambda job: (order.index(job[0]), job[1])):
        start, run = time.monotonic(), runs[suite]
        with tempfile.TemporaryDirectory(prefix="apexz-claims-") as work:
            file = paths.get(name, Path(work))
            perform(suite, name, Task(file, sorted(cases[suite, name]), Path(work), programs), run)
        outcome = run.failed.get(name) or run.skipped.get(name)
        print(f"{suite}, {name}: {outcome or f'{time.monotonic() - start:.0f} s'}", file=sys.stderr)
    return runs


def perform(suite: str, name: str, task: Task, run: Run) -> None:
    """Adds the task's outcome to `run`. What it measured before it stopped is kept."""
    try:
        for key, value in SUITES[suite](task):
            if key.startswith("version/"):
                run.versions[key.removeprefix("version/")] = str(value)
            else:
                number = float(value)
                kept = int(number) if number.is_integer() else float(f"{number:.4g}")
                run.values.setdefault(name, {})[key] = kept
    except Skip as reason:
        run.skipped[name] = str(reason)
    except (Failure, OSError, ValueError, subprocess.SubprocessError) as error:
        run.failed[name] = str(error)
