"""The headline figures, each of which also has its place in the manual."""

from ..metric import CUDA_EVENTS, MICRO, Job
from .cpu import WAYS
from .gpu import FSZ, round_trip
from .row import Row, table


@table
def headlines(what: str, data: str) -> Row:
    whole, regions, floats = Job("whole", data), Job("regions", data), Job("floats", data)
    gpu, synthetic = Job("gpu", data, CUDA_EVENTS), Job("gpu-synthetic", clock=CUDA_EVENTS)

    def beside(job: Job, ours: str, peer: str, time: str = "decompress") -> Row:
        size = job.share(f"{ours}/stored", f"{peer}/stored")
        return [(job.lead(f"{ours}/{time}", f"{peer}/{time}"), size)]

    rows: dict[str, Row] = {
        "decode on one CPU thread": [
            (whole.speed("default/decompress"), whole.ratio("default")),
            *beside(whole, "default", "zstd:3"),
        ],
        "read 16 KiB, verified": [
            regions.time("default/median-16384", MICRO),
            *beside(regions, "default", "bgzf", "median-16384"),
        ],
        "decode on an H100": [gpu.speed("open/decompress"), *beside(gpu, "open", "nvcomp:zstd")],
        "floats on one CPU thread": [
            tuple(floats.speed(f"apexz/{way}") for way in WAYS),
            *beside(floats, "apexz", "sz3"),
        ],
        "floats on an H100, every value checked": [
            round_trip(synthetic, "f32:smooth:1e-3:1024/checked-"),
            (FSZ, FSZ),
        ],
    }
    return rows[what]
