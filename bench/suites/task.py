"""What a suite is given, and how it runs programs."""

import importlib.util
import json
import os
import resource
import shutil
import subprocess
import sys
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import machine
from .machine import ROOT

Command = Sequence[str | Path]
Values = Iterator[tuple[str, float | str]]

VERSIONS = "versions.json"


class Skip(Exception):
    """This machine lacks something."""


class Failure(Exception):
    """A program failed, or gave a wrong answer."""


@dataclass(frozen=True)
class Programs:
    """Finds our programs in a folder, or else builds each when it is first needed."""

    prebuilt: Path | None

    def path(self, name: str) -> Path:
        if self.prebuilt is None:
            return build(name)
        if not (self.prebuilt / name).is_file():
            raise Skip(f"tool missing: no {name} in {self.prebuilt}")
        return self.prebuilt.resolve() / name

    def versions(self) -> dict[str, str]:
        """Those of the checkout and the toolchain that made the programs."""
        if self.prebuilt is None:
            return machine.toolchain()
        path = self.prebuilt / VERSIONS
        return dict(json.loads(path.read_text())) if path.exists() else {}


def export(folder: Path) -> None:
    """Builds every program, and makes `folder` one for `Programs`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("apexz", "bench-cpu", "bench-gpu"):
        shutil.copy(build(name), folder)
    (folder / VERSIONS).write_text(json.dumps(machine.toolchain()))


@cache
def build(name: str) -> Path:
    need("cargo")
    # Cargo runs in bench/ for its settings, which build the peers for this CPU.
    folder, target = (ROOT, "target") if name == "apexz" else (ROOT / "bench", "target/bench")
    print(f"building {name}", file=sys.stderr)
    cargo = ["cargo", "build", "--quiet", "--release", "--locked", "--bin", name]
    output([*cargo, "--target-dir", ROOT / target], cwd=folder)
    return ROOT / target / "release" / name


@dataclass(frozen=True)
class Task:
    """One suite's cases on one file. `work` is an empty folder, which is removed afterwards."""

    file: Path
    cases: list[str]
    work: Path
    programs: Programs

    def tool(self) -> Generator[tuple[str, str], None, Path]:
        """Yields the version of the `apexz` command, and returns its path."""
        path = self.programs.path("apexz")
        yield "version/apexz", output([path, "--version"]).decode().split()[-1]
        return path


def need(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            raise Skip(f"tool missing: {program}")


def need_cores(count: int) -> None:
    if machine.cores() < count:
        raise Skip(f"fewer than {count} cores")


def need_modules(*modules: str) -> None:
    for module in modules:
        if not importlib.util.find_spec(module):
            raise Skip(f"tool missing: the Python module {module}")


def output(command: Command, data: bytes = b"", cwd: Path | None = None) -> bytes:
    done = subprocess.run(command, input=data, cwd=cwd, capture_output=True, check=False)
    if done.returncode:
        message = done.stderr.decode(errors="replace").strip()[-400:]
        raise Failure(f"{os.path.basename(command[0])} ended with {done.returncode}: {message}")
    return done.stdout


def script(name: str, *variables: str) -> list[str]:
    """The command that runs a module of this package, with these `NAME=VALUE` in its environment."""
    return [
        "env",
        f"PYTHONPATH={ROOT / 'bench'}",
        *variables,
        sys.executable,
        "-m",
        f"suites.{name}",
    ]


def benchmark(command: Command) -> Values:
    """Runs a program that prints a line `CASE/QUANTITY VALUE` for each measurement."""
    for line in output(command).decode().splitlines():
        name, value = line.split(" ", 1)
        yield name, value


def cpu_seconds(command: Command) -> float:
    """User and system time, which other work on the machine disturbs less than the clock."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def best_times(commands: dict[str, Command], rounds: int) -> Values:
    """The least CPU time of each command, when they take turns."""
    turns = [[cpu_seconds(command) for command in commands.values()] for _ in range(rounds)]
    for name, times in zip(commands, zip(*turns, strict=True), strict=True):
        yield name, min(times)
