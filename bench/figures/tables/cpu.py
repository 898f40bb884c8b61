"""The tables of the library and the tool on a CPU."""

from suites.corpus import KINDS

from ..metric import CORES, MB, MICRO, MILLI, Job
from ..table import Cell, Row, Rows, at_most, multiples, numbers, table
from .labels import HUMAN, ILLUMINA, MASKED, PACBIO, WAYS, flags, name


@table(
    "data | options | peer | ratio | decode GB/s | size | encode speed | decode speed"
    " | on the worst file",
    "<<<>>>>>>",
    grouped=1,
)
def whole() -> Rows:
    for data, peer, cases in (
        ("general", "zxc:1", "fast:bare fast"),
        ("general", "zxc:3", "fast:3:bare fast:3"),
        ("general", "lz4", "fast:3:bare"),
        ("general", "zstd:3", "default default:9"),
        ("reads", "zstd:3", "default"),
        (ILLUMINA, "zstd:3", "default default:9"),
        ("genomes", "zstd:3", "default"),
        (HUMAN, "zstd:3", "default open"),
        (HUMAN, "zstd:19", "default default:1024K"),
    ):
        job = Job("whole", data)
        for ours in cases.split():
            encode, decode = (job.lead(f"{ours}/{way}", f"{peer}/{way}") for way in WAYS)
            yield [
                *(name(data), flags(ours), peer.replace(":", " -")),
                numbers(2, job.ratio(ours)),
                numbers(1, job.speed(f"{ours}/decompress")),
                multiples(2, job.share(ours, peer)),
                multiples(0 if peer == "zstd:19" else 2, encode),
                multiples(2, decode),
                multiples(2, decode.least()) if data in KINDS else "",
            ]


def level_row(case: str, level: int, default: int, *facts: str) -> Row:
    job = Job("levels", "cities.json")
    speeds = (job.speed(f"{case}/{way}", MB) for way in WAYS)
    figures = Cell("{:.2f} / {:,.0f} / {:,.0f}", job.ratio(case), *speeds)
    return [name(job.data), f"**{level}**" if level == default else str(level), *facts, figures]


@table("data | level | parse | hash tables | default profile", "<><><", grouped=1)
def default_levels() -> Rows:
    parses = ["greedy, at some positions", "greedy", *["sweep"] * 3, *["optimal"] * 4]
    for level, (parse, tables) in enumerate(zip(parses, "111233469", strict=True), 1):
        yield level_row(f"default:{level}", level, 3, parse, tables)


@table("data | level | also | shortest match | parse | fast profile, unverified", "<>>><<", 1)
def fast_levels() -> Rows:
    parses = ["greedy, at some positions", *["sweep"] * 3, *["optimal"] * 4]
    for level, (parse, shortest) in enumerate(zip(parses, [16, 12, 8, 5] * 2, strict=True), 1):
        yield level_row(f"fast:{level}:bare", level, 1, str(10 + level), str(shortest), parse)


@table("data | options | peer | size | 16 KiB, µs | speed | 200 bytes, µs | speed", "<<<>>>>>", 2)
def regions() -> Rows:
    for data, ours, label in (
        ("genomes", "default", "BGZF"),
        *((d, "default", peer) for d in (HUMAN, ILLUMINA) for peer in ("BGZF", "seekable zstd")),
        ("gcide.txt", "open:6:24K", "BGZF"),
    ):
        job, peer = Job("regions", data), label.lower().replace(" ", "-")
        row: Row = [name(data), flags(ours), label, multiples(2, job.share(ours, peer))]
        for length in (16384, 200):
            times = [f"median-{length}", f"p99-{length}"]
            row.append(numbers(0, *(job.time(f"{ours}/{time}", MICRO) for time in times)))
            row.append(multiples(1, *(job.lead(f"{ours}/{t}", f"{peer}/{t}") for t in times)))
        yield row


@table("threads | 1 | 2 | 4 | 8 | 16", "<>>>>>")
def threads() -> Rows:
    for data in (HUMAN, "go_cmd.tar"):
        job = Job("threads", data, CORES)
        speeds = ([job.speed(f"{count}/{way}") for way in WAYS] for count in (1, 2, 4, 8, 16))
        yield [name(data), *(Cell("{:.2f} / {:.1f}", *pair) for pair in speeds)]


@table("file | request | ms | speed beside samtools", "<<>>", grouped=1)
def requests() -> Rows:
    for data, case, request in (
        (HUMAN, "regions:10000:200", "10,000 regions of 200 bases"),
        (HUMAN, "regions:10000:16384", "10,000 regions of 16,384 bases"),
        (HUMAN, "regions:1:200", "1 region of 200 bases"),
        (HUMAN, "large:10000:200", "10,000 regions of 200 bases, in 3 GB"),
        (HUMAN, "large:1:200", "1 region of 200 bases, in 3 GB"),
        (ILLUMINA, "reads:10000", "10,000 reads by name"),
        (ILLUMINA, "reads:1", "1 read by name"),
        (PACBIO, "reads:5930", "5,930 reads by name"),
        (PACBIO, "reads:1", "1 read by name"),
    ):
        job, ours = Job("sequences", data), f"{case}/apexz"
        time = numbers(1 if request.startswith("1 ") else 0, job.time(ours, MILLI))
        yield [name(data), request, time, multiples(1, job.lead(ours, f"{case}/samtools"))]


@table("file | index bytes a read | `.fai` and `.gzi`", "<>>")
def index() -> Rows:
    for data in (ILLUMINA, PACBIO):
        job = Job("sequences", data)
        ours, theirs = (job.size(f"index/{t}", per="index/records") for t in ("apexz", "samtools"))
        yield [name(data), numbers(1, ours), numbers(0, theirs)]


@table(
    "data | ratio | GB/s in / out | speed beside memcpy | size beside FSZ | beside SZ3"
    " | beside zfp",
    "<>>>>>>",
)
def floats() -> Rows:
    for data in (
        *("floats", "etopo5_2161x4320.f32", "navy_uwind_132x73x144.f32"),
        *("md_positions_10x47681x3.f32", "dft_charge_72x192x160.f64", *MASKED),
    ):
        job = Job("floats", data)
        peers: Row = [multiples(2, job.share("apexz", "fsz"))]
        for peer in ("sz3", "zfp"):
            leads = (job.lead(f"apexz/{way}", f"{peer}/{way}") for way in WAYS)
            peers.append(Cell("{:.2f}× / {:.0f}× / {:.0f}×", job.share("apexz", peer), *leads))
        yield [
            name(data),
            numbers(2, job.ratio("apexz")),
            numbers(1, *job.speeds("apexz/")),
            multiples(2, *(job.lead(f"apexz/{way}", "memcpy/decompress") for way in WAYS)),
            *([""] * 3 if data in MASKED else peers),
        ]


@table(
    "input | usual size | `get` asks for | `compress` | `decompress` | `verify` | `get`"
    " | highest peak, MiB",
    "<<<>>>>>",
)
def scaling() -> Rows:
    job = Job("scaling")
    for case, usual, request in (
        ("text", "40 MB", "20 ranges"),
        ("genome", "100 million bases", "100,000 regions"),
        ("FASTA", "a million records", "5,000 names"),
        ("FASTQ", "200,000 reads", "1,000 names"),
        ("floats", "100 MB", "a tenth"),
    ):
        row: Row = [case, usual, request]
        for step in (f"{case}/{command}" for command in (*WAYS, "verify", "get")):
            costs = (
                job.growth(f"{step}-large-{c}", f"{step}-usual-{c}") for c in ("time", "memory")
            )
            row.append("see below" if step == "genome/get" else multiples(1, *costs))
        yield [*row, numbers(0, job.memory(f"{case}/peak"))]


@table("the list grows, on the larger genome | the genome grows | both grow", ">>>")
def long_lists() -> Rows:
    growth = Job("scaling").growth
    usual, mixed, large = (f"genome/get-{size}-time" for size in ("usual", "mixed", "large"))
    both = multiples(0, growth(large, usual).at_most(None))
    yield [multiples(1, growth(large, mixed)), multiples(1, growth(mixed, usual)), both]


@table("input | `compress`, MiB | `decompress`, MiB", "<>>")
def streaming() -> Rows:
    for case in ("text", "genome", "FASTA"):
        peaks = (Job("scaling").memory(f"{case}/{way}-large-memory") for way in WAYS)
        yield [case, *(at_most(384, peak) for peak in peaks)]


@table("false claim | of | ms", "<<>")
def refusal() -> Rows:
    for case, claim in (
        ("output", "13 GB in empty blocks"),
        ("chunk", "6.7 GB of literals in one piece"),
        ("blocks", "2^32 − 1"),
        ("index", "a directory larger than the file"),
        ("values", "more floats than the file can hold"),
    ):
        yield [case, claim, at_most(100, Job("refusal").time(f"{case}/time", MILLI))]
