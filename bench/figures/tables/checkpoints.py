"""The table of a model's way to a GPU and back."""

from ..metric import GPU_AND_HOST, MILLI, Job
from ..table import Rows, multiples, numbers, table


@table("`smollm2_135m.safetensors` | ms | uncompressed, ms | speed beside that", "<>>>")
def gpu_checkpoints() -> Rows:
    job = Job("gpu-checkpoints", "smollm2_135m.safetensors", GPU_AND_HOST)
    for case, way in (
        ("pinned", "from pinned host memory to the card, beside one plain copy"),
        ("load", "`load_file` to the card, beside safetensors"),
        ("save", "`save_file` from the card, beside safetensors"),
    ):
        ours, raw = f"{case}/apexz", f"{case}/raw"
        times = (numbers(1, job.time(name, MILLI)) for name in (ours, raw))
        yield [way, *times, multiples(2, job.lead(ours, raw))]
    for case, way in (
        ("resident", "all tensors of an archive that is on the card"),
        ("compress", "`save_on_device`"),
    ):
        yield [way, numbers(1, job.time(f"{case}/apexz", MILLI)), "", ""]
