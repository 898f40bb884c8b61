"""The figures of lossless archives and of the tool on a CPU."""

from itertools import product

from suites.corpus import KINDS

from ..metric import CORES, MB, MICRO, MILLI, Job
from ..table import Metrics, Rows, multiples, numbers, table, unshown
from .labels import HUMAN, ILLUMINA, PACBIO, WAYS, name, options


@table(
    "data | format | ratio | decompress, MB/s | compared with | relative size"
    " | relative compress speed | relative decompress speed",
    "<<>><>>>",
    grouped=1,
)
def whole() -> Rows:
    for suite, data, ours, peer in (
        ("genome", HUMAN, "dense", "zstd:3"),
        ("whole", HUMAN, "default", "zstd:3"),
        ("dense", "general", "dense", "zstd:3"),
        ("whole", "general", "default", "zstd:3"),
        ("whole", "general", "fast", "zxc:1"),
        ("whole", "general", "fast:bare", "zxc:1"),
        ("whole", "general", "fast:3:bare", "lz4"),
    ):
        job = Job(suite, data)
        yield [
            *(name(data), options(ours), numbers(2, job.ratio(ours))),
            numbers(0, job.speed(f"{ours}/decompress", MB)),
            *(peer.replace(":", " -"), multiples(2, job.share(ours, peer))),
            *(multiples(2, job.lead(f"{ours}/{way}", f"{peer}/{way}")) for way in WAYS),
        ]


@unshown
def each_whole_file() -> Metrics:
    yield Job("dense", "general").speed("dense/compress", MB)
    for data, peer, cases in (
        ("general", "zxc:1", "fast:bare fast"),
        ("general", "zxc:3", "fast:3:bare fast:3"),
        ("general", "lz4", "fast:3:bare"),
        ("general", "zstd:3", "default default:9"),
        ("reads", "zstd:3", "default"),
        (ILLUMINA, "zstd:3", "default default:9"),
        ("genomes", "zstd:3", "default"),
        (HUMAN, "zstd:3", "open"),
        (HUMAN, "zstd:19", "default default:1024K"),
    ):
        job = Job("whole", data)
        for ours in cases.split():
            encode, decode = (job.lead(f"{ours}/{way}", f"{peer}/{way}") for way in WAYS)
            yield from (job.ratio(ours), job.speed(f"{ours}/decompress"), job.share(ours, peer))
            yield from (encode, decode, *[decode.least()] * (data in KINDS))


@table("profile | level | ratio | compress, MB/s | decompress, MB/s", "<>>>>", grouped=1)
def levels() -> Rows:
    job = Job("levels", "cities.json")
    for label, pattern, shown in (
        ("default", "default:{}", (1, 3, 5, 7, 9)),
        ("fast, without checksums", "fast:{}:bare", (1, 4, 8)),
    ):
        for level in shown:
            case = pattern.format(level)
            speeds = (numbers(0, job.speed(f"{case}/{way}", MB)) for way in WAYS)
            yield [label, str(level), numbers(2, job.ratio(case)), *speeds]


@unshown
def other_levels() -> Metrics:
    job = Job("levels", "cities.json")
    defaults = (f"default:{level}" for level in (2, 4, 6, 8))
    for case in (*defaults, *(f"fast:{level}:bare" for level in (2, 3, 5, 6, 7))):
        yield from (job.ratio(case), *job.speeds(f"{case}/"))


@table("file | format | time, µs | size vs BGZF | speed vs BGZF", "<<>>>", grouped=1)
def regions() -> Rows:
    for suite, data, ours in (
        ("genome-regions", HUMAN, "dense"),
        ("regions", HUMAN, "default"),
        ("dense-regions", ILLUMINA, "dense"),
        ("regions", ILLUMINA, "default"),
        ("regions", "gcide.txt", "open:6:24K"),
    ):
        job = Job(suite, data)
        size, speed = job.beside(ours, "bgzf", "median-16384")
        time = numbers(0, job.time(f"{ours}/median-16384", MICRO))
        yield [name(data), options(ours), time, multiples(2, size), multiples(1, speed)]


@unshown
def each_region() -> Metrics:
    for data, ours, peer in (
        ("genomes", "default", "bgzf"),
        *product((HUMAN, ILLUMINA), ["default"], ("bgzf", "seekable-zstd")),
        ("gcide.txt", "open:6:24K", "bgzf"),
    ):
        job = Job("regions", data)
        yield job.share(ours, peer)
        for time in ("median-16384", "p99-16384", "median-200", "p99-200"):
            yield job.time(f"{ours}/{time}", MICRO)
            yield job.lead(f"{ours}/{time}", f"{peer}/{time}")


@table("file | threads | compress, GB/s | decompress, GB/s", "<>>>", grouped=1)
def threads() -> Rows:
    files = [
        ("dense-threads", ILLUMINA, ".apz"),
        *product(["threads"], (HUMAN, "go_cmd.tar"), [".aet"]),
    ]
    for (suite, data, container), count in product(files, (1, 4, 16)):
        compress, decompress = Job(suite, data, CORES).speeds(f"{count}/")
        label = f"{name(data)} as `{container}`"
        yield [label, str(count), numbers(2, compress), numbers(1, decompress)]


@unshown
def other_threads() -> Metrics:
    for data, count in product((HUMAN, "go_cmd.tar"), (2, 8)):
        yield from Job("threads", data, CORES).speeds(f"{count}/")


@table("file | request | time, ms | speed vs samtools", "<<>>", grouped=1)
def requests() -> Rows:
    for data, case, request in (
        (HUMAN, "regions:1:200", "one region of 200 bases"),
        (HUMAN, "regions:10000:200", "10,000 such regions"),
        (ILLUMINA, "reads:1", "one read by name"),
        (ILLUMINA, "reads:10000", "10,000 reads"),
        (PACBIO, "reads:5930", "all 5,930 reads"),
    ):
        job, ours = Job("sequences", data), f"{case}/apexz"
        time = numbers(1 if request.startswith("one") else 0, job.time(ours, MILLI))
        yield [name(data), request, time, multiples(1, job.lead(ours, f"{case}/samtools"))]


@unshown
def other_requests() -> Metrics:
    for data, case in (
        *product([HUMAN], ("regions:10000:16384", "large:10000:200", "large:1:200")),
        (PACBIO, "reads:1"),
    ):
        job, ours = Job("sequences", data), f"{case}/apexz"
        yield from (job.time(ours, MILLI), job.lead(ours, f"{case}/samtools"))
    for data, tool in product((ILLUMINA, PACBIO), ("apexz", "samtools")):
        yield Job("sequences", data).size(f"index/{tool}", per="index/records")


@unshown
def scaling() -> Metrics:
    """Ten times the job takes at most ten times the time and the memory, beyond noise."""
    job = Job("scaling")
    for case in ("text", "genome", "FASTA", "FASTQ", "floats"):
        yield job.memory(f"{case}/peak")
        for command, cost in product((*WAYS, "verify", "get"), ("time", "memory")):
            if (step := f"{case}/{command}") != "genome/get":
                yield job.growth(f"{step}-large-{cost}", f"{step}-usual-{cost}")
    # Regions share fewer blocks in a larger genome, so the limit holds for one growth at a time.
    usual, mixed, large = (f"genome/get-{size}-time" for size in ("usual", "mixed", "large"))
    yield from (job.growth(large, mixed), job.growth(mixed, usual))
    yield job.growth(large, usual).at_most(None)
    # The manual's limit for streaming, with the suite's two threads.
    for case, way in product(("text", "genome", "FASTA"), WAYS):
        yield job.memory(f"{case}/{way}-large-memory").at_most(256 + 2 * 64)


@unshown
def refusal() -> Metrics:
    """A small file that claims a huge size is refused at once."""
    for case in ("output", "chunk", "blocks", "index", "values"):
        yield Job("refusal").time(f"{case}/time", MILLI).at_most(100)
