"""Fields of `.apz`, beside SZ3, zfp and `.fsz`."""

from .corpus import dims_of
from .task import Task, Values, benchmark, need_modules, script

# glibc then keeps what is freed, so that the peers too work in memory that has been touched.
KEEP_MEMORY = ["MALLOC_MMAP_MAX_=0", f"MALLOC_TRIM_THRESHOLD_={1 << 34}"]


def whole(task: Task) -> Values:
    need_modules("numpy", "pysz", "zfpy")
    dims = [str(dim) for dim in dims_of(task.file)]
    ours = dict(benchmark([task.programs.path("bench-cpu"), "field", task.file, *dims]))
    yield from ours.items()
    cases = [key.removesuffix("/bound") for key in ours if key.endswith("/bound")]
    bounds = [
        f"{case.partition(':')[2]},{ours[f'{case}/bound']},"
        f"{ours['field/repeats'] if f'{case}/compress' in ours else 0}"
        for case in cases
    ]
    yield from benchmark([*script("field_peers", *KEEP_MEMORY), task.file, *bounds])


def maps(task: Task) -> Values:
    dims = [str(dim) for dim in dims_of(task.file)]
    yield from benchmark([task.programs.path("bench-cpu"), "maps", task.file, *dims])
