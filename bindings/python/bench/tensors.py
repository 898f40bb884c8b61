"""Times a checkpoint on its way to a GPU and back, beside PyTorch's own copies of the raw weights.

python bench/tensors.py model.safetensors

Prints `CASE/QUANTITY VALUE`, which bench/claims reads. Times are whole calls, in seconds.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import safetensors.torch
import torch

import apexz
from apexz import tensors

ROUNDS = 21
# For what goes through a file.
FILE_ROUNDS = 5


def measure(calls: dict[str, Callable[[], object]], rounds: int = ROUNDS) -> None:
    """The calls take turns. Each result is dropped before the next call, outside the timing."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            before = time.perf_counter()
            result = call()
            torch.cuda.synchronize()
            times[name].append(time.perf_counter() - before)
            del result
    for name, seconds in times.items():
        print(name, statistics.median(seconds), flush=True)


def check(found: dict[str, torch.Tensor], expected: dict[str, torch.Tensor]) -> None:
    if found.keys() != expected.keys() or not all(found[k].equal(expected[k]) for k in found):
        sys.exit("the tensors differ from those of safetensors")


def main(model: Path, archive: Path) -> None:
    apexz.compress_file(model, archive)
    print(f"model/original {model.stat().st_size}\nmodel/stored {archive.stat().st_size}")
    weights = safetensors.torch.load_file(model, "cuda")
    # One copy of one block, which makes no tensors, is the fastest that a raw upload can be.
    raw = torch.frombuffer(bytearray(model.read_bytes()), dtype=torch.uint8).pin_memory()
    pinned = tensors.safe_open(archive, "pt", "cuda", hold="pinned")
    resident = tensors.safe_open(archive, "pt", "cuda", hold="device")
    for found in (pinned.get_tensors(), resident.get_tensors(), tensors.load_file(archive, "cuda")):
        check(found, weights)
    on_device = tensors.save_on_device(weights)
    check(tensors.load_file(on_device, "cuda"), weights)
    on_host = tensors.save(safetensors.torch.load_file(model))
    if not on_device.tobytes() == tensors.save(weights) == on_host:
        sys.exit("the GPU's archive differs from the CPU's")
    measure({"pinned/raw": lambda: raw.cuda(non_blocking=True), "pinned/apexz": pinned.get_tensors})
    measure({"resident/apexz": resident.get_tensors})
    room = torch.empty(len(on_host), dtype=torch.uint8, device="cuda")
    measure({"compress/apexz": lambda: tensors.save_on_device(weights)})
    measure({"compress/into": lambda: tensors.save_on_device(weights, out=room)})
    copy = archive.with_name("copy")
    measure(
        {
            "load/raw": lambda: safetensors.torch.load_file(model, "cuda"),
            "load/apexz": lambda: tensors.load_file(archive, "cuda"),
        },
        FILE_ROUNDS,
    )
    measure(
        {
            "save/raw": lambda: safetensors.torch.save_file(weights, copy),
            "save/apexz": lambda: tensors.save_file(weights, copy, sync=False),
        },
        FILE_ROUNDS,
    )


if __name__ == "__main__":
    print(f"version/torch {torch.__version__}\nversion/safetensors {safetensors.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder, "model.safetensors.apz"))
