"""The tables of the GPU codecs."""

from ..metric import CUDA_EVENTS, GPU_AND_HOST, MIB, MICRO, Job, Metric, Quoted
from .cpu import WAYS
from .row import Row, codec, table

FSZ = Quoted("a run of FSZ 1.0.0 on the same model of card")


@table
def gpu(data: str, options: str) -> Row:
    job, ours = Job("gpu", data, CUDA_EVENTS), codec(options)
    row: Row = [job.ratio(ours), job.speed(f"{ours}/decompress")]
    for peer in ("nvcomp:lz4-hc", "nvcomp:zstd", "nvcomp:ans"):
        size = job.share(f"{ours}/stored", f"{peer}/stored")
        row.append((size, job.lead(f"{ours}/decompress", f"{peer}/decompress")))
    return row


@table
def gpu_costs(data: str, options: str) -> Row:
    card, host = Job("gpu", data, CUDA_EVENTS), Job("gpu", data, GPU_AND_HOST)
    case = f"costs={codec(options)}"
    return [
        *(card.speed(f"{case}/{name}") for name in ("unchecked", "decompress", "hashed")),
        *(host.speed(f"{case}/{name}") for name in ("to-device", "to-host")),
        host.speed(f"{case}/upload", of="stored"),
        card.speed("copy/decompress"),
        card.size(f"{case}/scratch", MIB),
    ]


@table
def gpu_regions(data: str, options: str) -> Row:
    job, case = Job("gpu", data, GPU_AND_HOST), f"regions={codec(options)}"
    return [job.time(f"{case}/{name}", MICRO) for name in ("region", "windows")]


def round_trip(job: Job, prefix: str) -> tuple[Metric, ...]:
    return tuple(job.speed(f"{prefix}{way}") for way in WAYS)


@table
def gpu_synthetic(element: str, field: str, bound: str) -> Row:
    job, case = Job("gpu-synthetic", clock=CUDA_EVENTS), f"{element}:{field}:{bound}:1024"
    return [
        (job.ratio(case, "checked-stored"), job.ratio(case, "compatible-stored")),
        *(round_trip(job, f"{case}/{mode}-") for mode in ("checked", "summed", "compatible")),
        (FSZ, FSZ),
        job.speed(f"{case}/range"),
    ]


@table
def gpu_fields(data: str) -> Row:
    job = Job("gpu-floats", data, CUDA_EVENTS)
    speeds = (round_trip(job, f"apexz/{mode}-") for mode in ("checked", "summed"))
    return [job.ratio("apexz", "checked-stored"), *speeds]


@table
def gpu_small(element: str, field: str, mib: str) -> Row:
    job, case = Job("gpu-synthetic", clock=GPU_AND_HOST), f"{element}:{field}:1e-3:{mib}"
    modes = ("checked", "summed")
    return [
        *(tuple(job.time(f"{case}/{m}-{way}", MICRO) for way in WAYS) for m in modes),
        (FSZ, FSZ),
    ]


@table
def gpu_calls(call: str) -> Row:
    prefix = {
        "a batch of 4,096 arrays of 64 KiB on the card, with the host's work on each": "batch/",
        "HostCodec, on 1 GiB of the smooth f32 field in pageable memory": "host/",
        "the same on 16 CPU threads, without a card": "host/cpu-",
    }[call]
    return [*round_trip(Job("gpu-synthetic", clock=GPU_AND_HOST), prefix)]
