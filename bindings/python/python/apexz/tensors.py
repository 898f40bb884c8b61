"""Saves and loads named tensors as the safetensors library does, but compressed.

The tensors are those of NumPy, ml_dtypes or PyTorch, or any on a CUDA device that have DLPack. An
archive decompresses to a safetensors file, and that of any safetensors file loads here.
"""

import itertools
from collections.abc import Mapping
from typing import Any

from . import _native, _safetensors, cuda
from ._checkpoint import Checkpoint, TensorSlice
from ._ends import is_path, writing
from ._frameworks import FrameworkName, Values, values_of
from ._options import has_suffix
from ._shards import Shards
from ._source import BytesLike, Path, Writable, byte_view

__all__ = [
    "TensorSlice",
    "load",
    "load_file",
    "safe_open",
    "save",
    "save_file",
    "save_on_device",
]

safe_open = Checkpoint


def save_file(
    tensors: Mapping[str, Any],
    filename: Path | Writable,
    metadata: Mapping[str, str] | None = None,
    *,
    threads: int = 0,
    overwrite: bool = True,
    sync: bool = True,
) -> None:
    """Write `tensors` to an ``.apz`` archive, exactly. A path changes only once that is whole.

    They may have any strides, share memory and require gradients. Those on a GPU are compressed
    there. As in safetensors, a file is replaced unless ``overwrite=False``.
    """
    for suffix in (".aet", ".fsz", ".safetensors"):
        if has_suffix(filename, suffix):
            raise ValueError(f"the name ends in {suffix}, but tensors are saved as .apz")
    options, (header, values) = _options(threads), _laid_out(tensors, metadata)
    with writing(filename, [], overwrite=overwrite, is_lossy=False, sync=sync) as out:
        _native.write_tensors(options, header, _grouped(values), out)


def save(
    tensors: Mapping[str, Any], metadata: Mapping[str, str] | None = None, *, threads: int = 0
) -> bytes:
    """The bytes that `save_file` writes."""
    header, values = _laid_out(tensors, metadata)
    archive = _native.write_tensors(_options(threads), header, _grouped(values), None)
    assert archive is not None
    return archive


def save_on_device(
    tensors: Mapping[str, Any],
    metadata: Mapping[str, str] | None = None,
    *,
    out: cuda.SupportsDLPack | None = None,
) -> cuda.DeviceArray:
    """The bytes of `save`, in the memory of the tensors' GPU. `load_file` takes them from there.

    Tensors on the host are uploaded first. With `out`, a uint8 array, the result is a view of its
    front, and the call saves two allocations, which take longer than the compression.
    """
    (header, values), room = _laid_out(tensors, metadata), cuda._room(out)
    gpus = [it.gpu for it in values if it.gpu is not None]
    card = cuda._card(gpus[0] if gpus else cuda._device_of(out) or 0)
    on_card = [(it.label, it.on(card)) for it in values]
    return cuda.DeviceArray(card.compress_tensors(header, on_card, _options(0), room))


def load_file(
    filename: Shards,
    device: Any = "cpu",
    *,
    framework: FrameworkName | None = None,
    verify: bool = True,
    threads: int = 0,
    memory_limit: int | None = None,
) -> dict[str, Any]:
    """All the tensors of a checkpoint. The arguments are those of `safe_open`."""
    with Checkpoint(
        filename, framework, device, verify=verify, threads=threads, memory_limit=memory_limit
    ) as checkpoint:
        return checkpoint.get_tensors()


def load(
    data: BytesLike,
    device: Any = "cpu",
    *,
    framework: FrameworkName | None = None,
    threads: int = 0,
    memory_limit: int | None = None,
) -> dict[str, Any]:
    """All the tensors in the bytes of an archive."""
    if is_path(data):
        raise TypeError("load takes bytes: load_file takes a path")
    return load_file(
        byte_view(data), device, framework=framework, threads=threads, memory_limit=memory_limit
    )


def _options(threads: int) -> _native.Options:
    return _native.Options("dense", None, None, threads)


def _laid_out(
    tensors: Mapping[str, Any], metadata: Mapping[str, str] | None
) -> tuple[bytes, list[Values]]:
    if not hasattr(tensors, "items"):
        raise TypeError(f"expected a dict of tensors, not {type(tensors).__name__}")
    values = sorted(values_of(tensors), key=lambda it: _safetensors.in_file_order(it.entry))
    return _safetensors.write((it.entry for it in values), metadata), values


def _grouped(values: list[Values]) -> list[Any]:
    """The runs of tensors that are in one place, each of which is compressed in one call."""
    groups: list[Any] = []
    for gpu, run in itertools.groupby(values, lambda it: it.gpu):
        tensors = [(it.label, it.memory) for it in run]
        groups.append(tensors if gpu is None else (cuda._card(gpu), tensors))
    return groups
