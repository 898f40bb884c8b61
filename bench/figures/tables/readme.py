"""The README's figures: the headlines, and the cases that a peer wins."""

from dataclasses import replace

from ..metric import CUDA_EVENTS, GB, GPU_AND_HOST, MICRO, Job
from ..table import Cell, Loss, Row, Rows, multiples, numbers, table
from .gpu import FSZ_SPEEDS
from .labels import BINNED, DFT, ETOPO, HUMAN, ILLUMINA, MODEL, WAYS


def decoding(job: Job, ours: str, peer: str, label: str) -> Row:
    size, lead = job.beside(ours, peer)
    speed = numbers(int(job.clock != CUDA_EVENTS), job.speed(f"{ours}/decompress"), suffix=" GB/s")
    return [numbers(1, job.ratio(ours)), speed, label, multiples(2, size), multiples(1, lead)]


@table("job | ratio | speed | compared with | relative size | relative speed", "<>><>>")
def headlines() -> Rows:
    for work, job, *cases in (
        ("Illumina reads", Job("dense", ILLUMINA), "dense", "bgzf", "bgzip"),
        ("a human chromosome", Job("genome", HUMAN), "dense", "zstd:3", "zstd -3"),
        ("general data", Job("dense", "general"), "dense", "zstd:3", "zstd -3"),
        ("floats, within 0.1% of their range", Job("fields", ETOPO), "apz:1e-3", "sz3:1e-3", "SZ3"),
    ):
        yield [f"decompress {work}", *decoding(job, *cases)]
    yield ["decompress a `bf16` model", *decoding(Job("tensors", MODEL), "apz", "zipnn", "ZipNN")]

    job, time = Job("genome-regions", HUMAN), "median-16384"
    size, lead = job.beside("dense", "bgzf", time)
    yield [
        *("read 16 KiB of the chromosome", numbers(1, job.ratio("dense"))),
        Cell("{:.1f} µs", job.time(f"dense/{time}", MICRO)),
        *("bgzip", multiples(2, size), multiples(1, lead)),
    ]

    job = Job("gpu-genomes", HUMAN, CUDA_EVENTS)
    yield [
        "decompress the chromosome on a GPU",
        *decoding(job, "dense", "nvcomp:zstd", "nvCOMP's Zstd"),
    ]

    job, case = Job("gpu-synthetic", clock=CUDA_EVENTS), "f32:smooth:1e-3"
    quoted, case = FSZ_SPEEDS[case][1], f"{case}:1024"
    speed = job.speed(f"{case}/summed-decompress")
    yield [
        "decompress smooth synthetic floats in `.fsz` on a GPU",
        *(numbers(1, job.ratio(case, "summed-stored")), numbers(0, speed, suffix=" GB/s")),
        "FSZ, quoted",
        multiples(2, job.size(f"{case}/summed-stored", per=f"{case}/compatible-stored")),
        multiples(1, replace(speed, unit=GB / quoted)),
    ]


@table("case | the better tool | apexz is", "<<>")
def losses() -> Rows:
    def size(suite: str, data: str, ours: str, peer: str) -> Loss:
        return Loss(Job(suite, data).share(ours, peer))

    def speed(job: Job, ours: str, peer: str, time: str = "decompress") -> Loss:
        return Loss(job.beside(ours, peer, time)[1])

    genome, general = Job("gpu-genomes", HUMAN, CUDA_EVENTS), Job("gpu", "general", CUDA_EVENTS)
    yield [
        *("compressing general data", "zstd -3"),
        speed(Job("dense", "general"), "dense", "zstd:3", "compress"),
    ]
    yield ["reads with binned quality scores", "CRAM 3.1", size("reads", BINNED, "dense", "cram")]
    yield ["decompressing a genome on a GPU", "nvCOMP's ANS", speed(genome, "dense", "nvcomp:ans")]
    yield [
        *("decompressing a genome in `.aet` on a GPU", "nvCOMP's ANS, which has no checksums"),
        speed(Job("gpu", HUMAN, CUDA_EVENTS), "default", "nvcomp:ans"),
    ]
    for way, clock in zip(WAYS, (GPU_AND_HOST, CUDA_EVENTS), strict=True):
        loss = speed(Job("gpu-tensors", MODEL, clock), "flat", "nvcomp:ans", way)
        yield [f"{way}ing `bf16` weights on a GPU", "nvCOMP's ANS, which has no checksums", loss]
    yield [
        *("decompressing general data in `.aet` on a GPU, with default blocks", "nvCOMP's Zstd"),
        speed(general, "default", "nvcomp:zstd"),
    ]
    yield [
        *("decompressing the fast profile of `.aet`, with checksums", "zxc -1"),
        speed(Job("whole", "general"), "fast", "zxc:1"),
    ]
    yield [
        *("running the command for one short region of `.aet`", "samtools"),
        Loss(Job("sequences", HUMAN).lead("regions:1:200/apexz", "regions:1:200/samtools")),
    ]
    yield [
        *("reading 16 KiB of short reads in `.aet`", "bgzip"),
        speed(Job("regions", ILLUMINA), "default", "bgzf", "median-16384"),
    ]
    yield ["short reads in `.aet`", "bgzip", size("regions", ILLUMINA, "default", "bgzf")]
    yield [
        *("reading 16 KiB of text in `.aet`", "bgzip"),
        speed(Job("regions", "gcide.txt"), "open:6:24K", "bgzf", "median-16384"),
    ]
    yield [
        "floats in `.fsz`, within 0.1% of their range",
        "SZ3",
        size("floats", "floats", "apexz", "sz3"),
    ]
    yield [
        *("very smooth floats in `.fsz`, within 1%", "SZ3"),
        size("fields", DFT, "fsz:1e-2", "sz3:1e-2"),
    ]
