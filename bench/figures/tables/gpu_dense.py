"""The tables of tensors and fields in `.apz` on a GPU."""

from ..metric import CUDA_EVENTS, GPU_AND_HOST, Job
from ..table import Cell, Rows, numbers, table
from .labels import MODEL, name


@table("codec | share of the original | compress, GB/s | decompress, GB/s", "<>>>")
def gpu_tensors() -> Rows:
    card, host = (Job("gpu-tensors", MODEL, clock) for clock in (CUDA_EVENTS, GPU_AND_HOST))
    for codec, case in (
        ("apexz, as 1,088 named tensors", "tensors"),
        ("apexz, as one array", "flat"),
        ("nvCOMP's ANS, as one array", "nvcomp:ans"),
    ):
        yield [
            codec,
            numbers(3, card.size(f"{case}/stored", per=f"{case}/original")),
            numbers(0, host.speed(f"{case}/compress")),
            numbers(0, card.speed(f"{case}/decompress")),
        ]


@table(
    "field | rel | decompress, GB/s | one slice, share of that time"
    " | compress with a reused model, GB/s | with fixed filters, GB/s"
    " | with fitting, GB/s",
    "<<>>>>>",
    1,
)
def gpu_dense_floats() -> Rows:
    for data, bounds in (
        ("navy_uwind_132x73x144.f32", "1e-2 1e-3"),
        ("europe_tas_412x424.f32", "1e-3"),
        ("levitus_salt_nan_20x180x360.f32", "1e-3"),
        ("dft_potential_672x48x48.f64", "1e-3"),
    ):
        card, host = (Job("gpu-dense-floats", data, it) for it in (CUDA_EVENTS, GPU_AND_HOST))
        for bound in bounds.split():
            yield [
                *(name(data), bound, numbers(0, card.speed(f"{bound}/decompress"))),
                Cell("{:.1%}", card.cost(f"{bound}/slice", f"{bound}/decompress")),
                *(
                    numbers(0, host.speed(f"{bound}/compress{model}"))
                    for model in ("", "-fixed", "-fitted")
                ),
            ]
