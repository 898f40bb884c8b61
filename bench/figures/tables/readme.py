"""The headline figures, each of which also has its place in the manual."""

from ..metric import CUDA_EVENTS, MICRO, Job, Metric
from ..table import Cell, Rows, table
from .labels import HUMAN, ILLUMINA, name


def beside(template: str, figures: tuple[Metric, Metric], decimals: int = 2) -> Cell:
    size, speed = figures
    return Cell(f"{template}, at {{:.{decimals}f}}× its size", speed, size)


@table("job | data | apexz | beside a peer", "<<<<", grouped=1)
def headlines() -> Rows:
    job = Job("dense", ILLUMINA)
    yield [
        *("decode `.apz` on one CPU thread", name(ILLUMINA)),
        Cell("{:.1f} GB/s at ratio {:.2f}", job.speed("dense/decompress"), job.ratio("dense")),
        beside("{:.1f}× the speed of BGZF", job.beside("dense", "bgzf")),
    ]
    for data in (HUMAN, "general"):
        job = Job("whole", data)
        yield [
            *("decode `.aet` on one CPU thread", name(data)),
            Cell(
                "{:.1f} GB/s at ratio {:.2f}", job.speed("default/decompress"), job.ratio("default")
            ),
            beside("{:.1f}× the speed of zstd -3", job.beside("default", "zstd:3")),
        ]
    job = Job("regions", HUMAN)
    yield [
        *("read 16 KiB, verified", name(HUMAN)),
        Cell("{:.0f} µs", job.time("default/median-16384", MICRO)),
        beside("{:.1f}× the speed of BGZF", job.beside("default", "bgzf", "median-16384")),
    ]
    job = Job("gpu", HUMAN, CUDA_EVENTS)
    yield [
        *("decode on an H100", name(HUMAN)),
        Cell("{:,.0f} GB/s", job.speed("open/decompress")),
        beside("{:.0f}× the speed of nvCOMP Zstd", job.beside("open", "nvcomp:zstd")),
    ]
    job = Job("floats", "floats")
    yield [
        *("floats on one CPU thread", "floats"),
        Cell("{:.1f} GB/s in, {:.1f} out", *job.speeds("apexz/")),
        beside("decodes at {:.0f}× the speed of SZ3", job.beside("apexz", "sz3"), decimals=1),
    ]
    job = Job("gpu-synthetic", clock=CUDA_EVENTS)
    yield [
        *("floats on an H100, every value checked", "a smooth field"),
        Cell("{:,.0f} GB/s in, {:,.0f} out", *job.speeds("f32:smooth:1e-3:1024/checked-")),
        "FSZ, as quoted: 656 in, 832 out",
    ]
