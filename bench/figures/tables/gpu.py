"""The tables of the GPU codecs."""

from ..metric import CUDA_EVENTS, GB, GPU_AND_HOST, MB, MIB, MICRO, Job
from ..table import Cell, Rows, multiples, numbers, table
from .cohorts import SIMULATED
from .labels import HUMAN, ILLUMINA, WAYS, flags, name


def decoding(data: str, case: str) -> list[str | Cell]:
    job = Job("gpu-dense", data, CUDA_EVENTS)
    speed = job.speed(f"{case}/decompress")
    return [name(data), flags(case), numbers(2, job.ratio(case)), numbers(0, speed)]


@table("data | options | ratio | GB/s | 4,096 reads, µs", "<<>>>", 1)
def gpu_dense() -> Rows:
    for data in ("illumina_51bp.fq", "illumina_100bp.fq", ILLUMINA, "nanopore.fq"):
        batch = Job("gpu-dense", data, GPU_AND_HOST).time("reads=dense/batch", MICRO)
        yield [*decoding(data, "dense"), numbers(0, batch)]
    for data in ("go_cmd.tar", "gcc_test.log"):
        yield from ([*decoding(data, case), ""] for case in ("dense:64K", "dense"))


@table("file | ratio | GB/s | ratio of nvCOMP's ANS | speed beside it", "<>>>>")
def gpu_genomes() -> Rows:
    job = Job("gpu-genomes", HUMAN, CUDA_EVENTS)
    yield [
        *(name(HUMAN), numbers(2, job.ratio("dense")), numbers(0, job.speed("dense/decompress"))),
        numbers(2, job.ratio("nvcomp:ans")),
        multiples(2, job.lead("dense/decompress", "nvcomp:ans/decompress")),
    ]


@table("file | ratio | GB/s | beside all cores of the CPU", "<>>>")
def gpu_genome_encoder() -> Rows:
    for data in (HUMAN, "fly_chr2R.fa"):
        job = Job("gpu-genome-encoder", data, GPU_AND_HOST)
        yield [
            *(name(data), numbers(2, job.ratio("dense")), numbers(0, job.speed("dense/compress"))),
            multiples(0, job.lead("dense/compress", "dense/compress-on-cpu")),
        ]


@table("encoding | million windows a second, as a new tensor | into `out`", "<>>")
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
        ("time to open it on the card, s", 1, job.time("scale/open", 1)),
        ("million windows a second, from Rust", 1, job.speed("scale/sample", MB, "windows")),
    ):
        yield [quantity, numbers(decimals, figure)]


@table("data | options | ratio | GB/s | beside LZ4 | beside Zstd | beside ANS", "<<>>>>>", 1)
def gpu() -> Rows:
    for data, cases in (
        ("genomes", "open"),
        (HUMAN, "open default"),
        ("reads", "default:128K"),
        (ILLUMINA, "open:4:64K"),
        ("nanopore.fq", "default:128K"),
        ("general", "open:4:64K default:128K fast:8:128K default"),
        ("gcc_test.log", "fast:8:128K"),
    ):
        job = Job("gpu", data, CUDA_EVENTS)
        for ours in cases.split():
            yield [
                *(name(data), flags(ours)),
                numbers(2, job.ratio(ours)),
                numbers(0, job.speed(f"{ours}/decompress")),
                Cell("{:.2f}× / {:.1f}×", *job.beside(ours, "nvcomp:lz4-hc")),
                Cell("{:.2f}× / {:.1f}×", *job.beside(ours, "nvcomp:zstd")),
                Cell("{:.2f}× / {:.2f}×", *job.beside(ours, "nvcomp:ans")),
            ]


@table(
    "data | options | no checksums | block checksums | and the hash | `Pipeline` to the card"
    " | to the host | a plain upload | a device copy | scratch for one pass, MiB",
    "<<>>>>>>>>",
)
def gpu_costs() -> Rows:
    card, host = Job("gpu", HUMAN, CUDA_EVENTS), Job("gpu", HUMAN, GPU_AND_HOST)
    figures = [
        *(card.speed(f"costs=open/{step}") for step in ("unchecked", "decompress", "hashed")),
        *(host.speed(f"costs=open/{step}") for step in ("to-device", "to-host")),
        host.speed("costs=open/upload", of="stored"),
        card.speed("copy/decompress"),
        card.size("costs=open/scratch", MIB),
    ]
    yield [name(HUMAN), flags("open"), *(numbers(0, figure) for figure in figures)]


@table("data | options | one region of 16 KiB | 4,096 windows of 4 KiB", "<<>>")
def gpu_regions() -> Rows:
    job = Job("gpu", HUMAN, GPU_AND_HOST)
    times = (job.time(f"regions=open/{request}", MICRO) for request in ("region", "windows"))
    yield [name(HUMAN), flags("open"), *(numbers(0, time) for time in times)]


@table(
    "type | field | rel | ratio / FSZ's | checked | with checksums | compatible | FSZ, quoted"
    " | range",
    "<<<>>>>>>",
)
def gpu_synthetic() -> Rows:
    job = Job("gpu-synthetic", clock=CUDA_EVENTS)
    # FSZ's figures are quoted from a run of FSZ 1.0.0 on the same model of card.
    for field, fsz in (
        ("f32:smooth:1e-3", "656 / 832"),
        ("f32:noisy:1e-3", "614 / 800"),
        ("f32:white:1e-4", "424 / 669"),
        ("f32:sparse:1e-2", "1,051 / 865"),
        ("f64:smooth:1e-3", "753 / 829"),
        ("f64:noisy:1e-3", "732 / 809"),
        ("f64:white:1e-4", "615 / 776"),
        ("f64:sparse:1e-2", "1,262 / 1,788"),
    ):
        case = f"{field}:1024"
        yield [
            *field.split(":"),
            numbers(2, job.ratio(case, "checked-stored"), job.ratio(case, "compatible-stored")),
            *(numbers(0, *job.speeds(f"{case}/{m}-")) for m in ("checked", "summed", "compatible")),
            fsz,
            numbers(0, job.speed(f"{case}/range")),
        ]


@table("data | ratio | checked | with checksums", "<>>>")
def gpu_fields() -> Rows:
    for data in (
        *("floats", "etopo5_2161x4320.f32", "md_positions_10x47681x3.f32"),
        *("dft_potential_672x48x48.f64", "levitus_salt_nan_20x180x360.f32"),
    ):
        job = Job("gpu-floats", data, CUDA_EVENTS)
        speeds = (numbers(0, *job.speeds(f"apexz/{mode}-")) for mode in ("checked", "summed"))
        yield [name(data), numbers(2, job.ratio("apexz", "checked-stored")), *speeds]


@table("type | field | MiB | checked | with checksums | FSZ, quoted", "<<>>>>")
def gpu_small() -> Rows:
    job = Job("gpu-synthetic", clock=GPU_AND_HOST)
    for mib, fsz in (("16", "113 / 85"), ("1", "63 / 39")):
        calls = (f"f32:smooth:1e-3:{mib}/{mode}" for mode in ("checked", "summed"))
        times = (numbers(0, *(job.time(f"{call}-{way}", MICRO) for way in WAYS)) for call in calls)
        yield ["f32", "smooth", mib, *times, fsz]


@table("call | compress | decompress", "<>>")
def gpu_calls() -> Rows:
    job = Job("gpu-synthetic", clock=GPU_AND_HOST)
    for prefix, call in (
        ("batch/", "a batch of 4,096 arrays of 64 KiB on the card, with the host's work on each"),
        ("host/", "`HostCodec`, on 1 GiB of the smooth `f32` field in pageable memory"),
        ("host/cpu-", "the same on 16 CPU threads, without a card"),
    ):
        yield [call, *(numbers(0, speed) for speed in job.speeds(prefix))]
