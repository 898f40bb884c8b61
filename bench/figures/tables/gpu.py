"""The figures of the GPU codecs."""

from itertools import product

from ..metric import CUDA_EVENTS, GB, GPU_AND_HOST, MB, MIB, MICRO, Job
from ..table import Metrics, Rows, multiples, numbers, table, unshown
from .cohorts import SIMULATED
from .labels import ETOPO, HUMAN, ILLUMINA, WAYS, name, options

READS = ("illumina_51bp.fq", "illumina_100bp.fq", ILLUMINA, "nanopore.fq")
# GB/s in each direction, quoted from a run of FSZ 1.0.0 on an H100.
FSZ_SPEEDS = {
    "f32:smooth:1e-3": (656, 832),
    "f32:noisy:1e-3": (614, 800),
    "f32:white:1e-4": (424, 669),
    "f32:sparse:1e-2": (1051, 865),
    "f64:smooth:1e-3": (753, 829),
    "f64:noisy:1e-3": (732, 809),
    "f64:white:1e-4": (615, 776),
    "f64:sparse:1e-2": (1262, 1788),
}


@table("file | format | ratio | decompress, GB/s", "<<>>", grouped=1)
def gpu_dense() -> Rows:
    for suite, data, case in (
        ("gpu-genomes", HUMAN, "dense"),
        *product(["gpu-dense"], READS, ["dense"]),
        *product(["gpu-dense"], ("go_cmd.tar", "gcc_test.log"), ("dense", "dense:64K")),
    ):
        job = Job(suite, data, CUDA_EVENTS)
        speed = numbers(0, job.speed(f"{case}/decompress"))
        yield [name(data), options(case), numbers(2, job.ratio(case)), speed]


@table(
    "data | format | size vs Zstd | speed vs Zstd | size vs ANS | speed vs ANS", "<<>>>>", grouped=1
)
def gpu() -> Rows:
    for suite, data, ours in (
        ("gpu-genomes", HUMAN, "dense"),
        ("gpu", HUMAN, "default"),
        ("gpu", "reads", "default:128K"),
        ("gpu", "general", "dense"),
        ("gpu", "general", "default"),
        ("gpu", "general", "open:4:64K"),
    ):
        job = Job(suite, data, CUDA_EVENTS)
        figures = (*job.beside(ours, "nvcomp:zstd"), *job.beside(ours, "nvcomp:ans"))
        yield [name(data), options(ours), *(multiples(2, figure) for figure in figures)]


@table("file | ratio | compress, GB/s", "<>>")
def gpu_genome_encoder() -> Rows:
    for data in (HUMAN, "fly_chr2R.fa"):
        job = Job("gpu-genome-encoder", data, GPU_AND_HOST)
        yield [name(data), numbers(2, job.ratio("dense")), numbers(0, job.speed("dense/compress"))]


@table("encoding | million windows a second | the same into a given tensor", "<>>")
def gpu_windows() -> Rows:
    job = Job("gpu-windows", SIMULATED, GPU_AND_HOST)
    for encoding in ("tokens", "one_hot"):
        speeds = (job.speed(f"{encoding}/{result}", MB, "windows") for result in ("new", "into"))
        yield [f"`{encoding}`", *(numbers(1, speed) for speed in speeds)]


@table("quantity | measured", "<>")
def gpu_scale() -> Rows:
    job = Job("gpu-scale", clock=GPU_AND_HOST)
    for quantity, decimals, figure in (
        ("FASTA, GB", 1, job.size("scale/original", GB)),
        ("archive, MB", 0, job.size("scale/stored", MB)),
        ("time to compress on 16 threads, s", 0, job.time("scale/compress", 1)),
        ("peak memory while compressing, MiB", 0, job.memory("scale/peak")),
        ("time to open it on the GPU, s", 1, job.time("scale/open", 1)),
        ("million windows a second, from Rust", 1, job.speed("scale/sample", MB, "windows")),
    ):
        yield [quantity, numbers(decimals, figure)]


@table(
    "type | array | rel | ratio | compress, GB/s | decompress, GB/s | FSZ compress, GB/s"
    " | FSZ decompress, GB/s",
    "<<<>>>>>",
    grouped=1,
)
def gpu_fsz() -> Rows:
    job = Job("gpu-synthetic", clock=CUDA_EVENTS)
    for field, quoted in FSZ_SPEEDS.items():
        case = f"{field}:1024"
        yield [
            *field.split(":"),
            numbers(1, job.ratio(case, "summed-stored")),
            *(numbers(0, speed) for speed in job.speeds(f"{case}/summed-")),
            *(f"{speed:,}" for speed in quoted),
        ]


@unshown
def each_archive() -> Metrics:
    yield Job("gpu-genomes", HUMAN, CUDA_EVENTS).ratio("nvcomp:ans")
    for data in READS:
        yield Job("gpu-dense", data, GPU_AND_HOST).time("reads=dense/batch", MICRO)
    for data, cases in (
        ("genomes", "open"),
        (HUMAN, "open default"),
        ("reads", "default:128K"),
        (ILLUMINA, "open:4:64K"),
        ("nanopore.fq", "default:128K"),
        ("general", "open:4:64K default:128K fast:8:128K default dense"),
        ("gcc_test.log", "fast:8:128K"),
    ):
        job = Job("gpu", data, CUDA_EVENTS)
        for ours in cases.split():
            yield from (job.ratio(ours), job.speed(f"{ours}/decompress"))
            for peer in ("lz4-hc", "zstd", "ans"):
                yield from job.beside(ours, f"nvcomp:{peer}")


@unshown
def checks_transfers_and_regions() -> Metrics:
    card, host = Job("gpu", HUMAN, CUDA_EVENTS), Job("gpu", HUMAN, GPU_AND_HOST)
    yield from (card.speed(f"costs=open/{step}") for step in ("unchecked", "decompress", "hashed"))
    yield from (host.speed(f"costs=open/{step}") for step in ("to-device", "to-host"))
    yield from (host.speed("costs=open/upload", of="stored"), card.speed("copy/decompress"))
    yield card.size("costs=open/scratch", MIB)
    yield from (host.time(f"regions=open/{request}", MICRO) for request in ("region", "windows"))
    yield Job("gpu-genomes", HUMAN, GPU_AND_HOST).time("regions=dense/region", MICRO)


@unshown
def each_mode_of_fsz() -> Metrics:
    card, host = (Job("gpu-synthetic", clock=clock) for clock in (CUDA_EVENTS, GPU_AND_HOST))
    for field, mode in product(FSZ_SPEEDS, ("checked", "compatible")):
        yield card.ratio(f"{field}:1024", f"{mode}-stored")
        yield from card.speeds(f"{field}:1024/{mode}-")
    yield from (card.speed(f"{field}:1024/range") for field in FSZ_SPEEDS)
    for mib, mode, way in product((16, 1), ("checked", "summed"), WAYS):
        yield host.time(f"f32:smooth:1e-3:{mib}/{mode}-{way}", MICRO)
    for prefix in ("batch/", "host/", "host/cpu-"):
        yield from host.speeds(prefix)


@unshown
def real_fsz_arrays() -> Metrics:
    for data in (
        *("floats", ETOPO, "md_positions_10x47681x3.f32"),
        *("dft_potential_672x48x48.f64", "levitus_salt_nan_20x180x360.f32"),
    ):
        job = Job("gpu-floats", data, CUDA_EVENTS)
        yield job.ratio("apexz", "checked-stored")
        yield from (*job.speeds("apexz/checked-"), *job.speeds("apexz/summed-"))
