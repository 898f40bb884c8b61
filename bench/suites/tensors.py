"""Numbers without loss in `.apz`, beside byte planes with zstd and beside ZipNN."""

from .corpus import MODELS, dims_of, kind_of
from .fields import KEEP_MEMORY
from .task import Task, Values, benchmark, need_modules, script


def measure(task: Task) -> Values:
    is_model = kind_of(task.file) == MODELS
    dims = [] if is_model else [str(dim) for dim in dims_of(task.file)]
    yield from benchmark([task.programs.path("bench-cpu"), "tensors", task.file, *dims])
    if is_model:
        need_modules("zipnn")
        yield from benchmark([*script("tensor_peers", *KEEP_MEMORY), task.file])
