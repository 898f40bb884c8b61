"""Writes the sample files beside this script. They are synthetic, and the same on every run."""

import json
import math
import random
import struct
from pathlib import Path

LINE_WIDTH = 60


def chromosome(rng: random.Random, length: int) -> str:
    """Bases with few CG pairs, a gap of N, and soft-masked, mutated copies of one repeat."""

    def bases(count: int) -> str:
        drawn = "".join(rng.choices("ACGT", weights=(3, 2, 2, 3), k=count))
        return "".join(
            "A" if before + base == "CG" and rng.random() < 0.75 else base
            for before, base in zip("N" + drawn, drawn, strict=False)
        )

    repeat = bases(300).lower()
    text = "N" * (length // 30)
    while len(text) < length:
        text += bases(rng.randrange(200, 4000))
        text += "".join(rng.choice("acgt") if rng.random() < 0.1 else base for base in repeat)
    return text[:length]


def genome() -> bytes:
    rng = random.Random(1)
    lines: list[str] = []
    for name, length in (("chr1", 120_000), ("chr2", 75_000)):
        text = chromosome(rng, length)
        lines.append(f">{name} synthetic")
        lines += [text[at : at + LINE_WIDTH] for at in range(0, length, LINE_WIDTH)]
    return "".join(line + "\n" for line in lines).encode()


def reads() -> bytes:
    """Short reads with Illumina's names, whose binned scores fall towards their ends."""
    rng = random.Random(2)
    source, lines = chromosome(rng, 30_000).upper().lstrip("N"), []
    for number in range(400):
        at, place = (
            rng.randrange(len(source) - 100),
            f"{rng.randrange(32_000)}:{1000 + 16 * number}",
        )
        scores = (rng.choices("F:,", weights=(300, 5 + i // 4, 2 + i // 9))[0] for i in range(100))
        lines += [f"@A01:7:SYNTHETIC:1:1101:{place} 1:N:0:ACGT", source[at : at + 100]]
        lines += ["+", "".join(scores)]
    return "".join(line + "\n" for line in lines).encode()


def genes() -> bytes:
    """A spliced gene on each strand of the genome, as BED12."""
    rows = (
        "chr1 10000 10900 alpha 0 + 10000 10900 0 3 30,24,18, 0,400,882,",
        "chr2 20000 20500 beta 0 - 20000 20500 0 2 21,33, 0,467,",
    )
    return "".join(row.replace(" ", "\t") + "\n" for row in rows).encode()


def temperature(level: int, row: int, column: int) -> float:
    latitude, longitude = math.pi * (row / 47 - 0.5), 2 * math.pi * column / 96
    waves = 6 * math.sin(3 * longitude + level / 3) * math.sin(2 * latitude)
    return 250 + 45 * math.cos(latitude) - 6 * level + waves


def field() -> bytes:
    values = [temperature(i, j, k) for i in range(8) for j in range(48) for k in range(96)]
    return struct.pack(f"<{len(values)}f", *values)


def model() -> bytes:
    """A safetensors file with a scalar, a small tensor, and normally distributed bf16 weights."""
    rng = random.Random(3)
    scales = [rng.gauss(1, 0.1) for _ in range(64)]
    weights = b"".join(struct.pack("<f", rng.gauss(0, 0.05))[2:] for _ in range(256 * 64))
    tensors: list[tuple[str, str, list[int], bytes]] = [
        ("steps", "I64", [], struct.pack("<q", 1000)),
        ("norm.weight", "F32", [64], struct.pack("<64f", *scales)),
        ("embed.weight", "BF16", [256, 64], weights),
    ]
    header: dict[str, object] = {"__metadata__": {"format": "pt"}}
    values = b""
    for name, dtype, shape, data in tensors:
        offsets = [len(values), len(values) + len(data)]
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": offsets}
        values += data
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return struct.pack("<Q", len(text)) + text + values


if __name__ == "__main__":
    folder = Path(__file__).parent
    (folder / "genome.fa").write_bytes(genome())
    (folder / "genes.bed").write_bytes(genes())
    (folder / "model.safetensors").write_bytes(model())
    (folder / "reads.fq").write_bytes(reads())
    (folder / "temperature_8x48x96.f32").write_bytes(field())
