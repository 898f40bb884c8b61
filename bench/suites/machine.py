"""The checkout and the machine that a run is made on."""

import os
import platform
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def first_line(*command: str | Path) -> str:
    """What a program prints first, or nothing if it is missing or fails."""
    try:
        done = subprocess.run(command, cwd=ROOT, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode(errors="replace").partition("\n")[0].strip()


def cores() -> int:
    return len(os.sched_getaffinity(0))


def gpu(field: str = "name") -> str:
    return first_line("nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader")


def cpu() -> str:
    """Virtual machines give many generations one name, so the family and model are part of it."""
    lines = re.findall(r"^(\w.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    info = dict(lines)
    if "model name" not in info:
        return f"{platform.machine()} {info.get('CPU part', '')}"
    return f"{info['model name']} (family {info.get('cpu family')}, model {info.get('model')})"


def hardware() -> dict[str, str]:
    return {"cpu": cpu(), "cores": str(cores()), "gpu": gpu(), "system": platform.platform()}


def toolchain() -> dict[str, str]:
    return {
        "commit": first_line("git", "describe", "--always", "--dirty"),
        "rustc": first_line("rustc", "--version"),
        "cc": first_line("cc", "--version"),
    }


def runtime() -> dict[str, str]:
    return {"python": platform.python_version(), "driver": gpu("driver_version") or "none"}
