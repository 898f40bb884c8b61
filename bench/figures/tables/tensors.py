"""The figures of numbers without loss on a CPU."""

from ..metric import Job
from ..table import Metrics, Rows, numbers, table, unshown
from .labels import MODEL, WAYS

MODELS = {MODEL: "SmolLM2, `bf16`", "minilm_l6.safetensors": "MiniLM, `f32`"}
CODECS = {"apz": "`.apz`", "zstd:1": "byte planes with zstd -1", "zipnn": "ZipNN"}


@table(
    "model | codec | share of the original size | compress, GB/s | decompress, GB/s",
    "<<>>>",
    grouped=1,
)
def tensors() -> Rows:
    for data, model in MODELS.items():
        job = Job("tensors", data)
        for case, codec in CODECS.items():
            share = numbers(3, job.size(f"{case}/stored", per=f"{case}/original"))
            yield [model, codec, share, *(numbers(1, speed) for speed in job.speeds(f"{case}/"))]


@unshown
def beside_peers() -> Metrics:
    job = Job("tensors", "models")
    for ours, peer in (("apz", "zstd:1"), ("avx2", "zstd:1"), ("apz", "zipnn")):
        yield from (job.lead(f"{ours}/{way}", f"{peer}/{way}").least() for way in WAYS)
    yield Job("tensors", "floats").share("apz", "zstd:3")
