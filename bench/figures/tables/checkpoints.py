"""The table of a model's way to a GPU and back."""

from ..metric import GPU_AND_HOST, MILLI, Job
from ..table import Rows, multiples, numbers, table
from .labels import MODEL


@table("job | apexz, ms | uncompressed, ms | relative speed", "<>>>")
def gpu_checkpoints() -> Rows:
    job = Job("gpu-checkpoints", MODEL, GPU_AND_HOST)
    for case, way in (
        ("pinned", "load from pinned host memory, vs one plain copy"),
        ("load", "`load_file`, vs safetensors"),
        ("save", "`save_file`, vs safetensors"),
    ):
        ours, raw = f"{case}/apexz", f"{case}/raw"
        times = (numbers(1, job.time(name, MILLI)) for name in (ours, raw))
        yield [way, *times, multiples(2, job.lead(ours, raw))]
    for case, way in (
        ("resident/apexz", "load from an archive in GPU memory"),
        ("compress/apexz", "`save_on_device`"),
        ("compress/into", "`save_on_device` with `out`"),
    ):
        yield [way, numbers(1, job.time(case, MILLI)), "", ""]
