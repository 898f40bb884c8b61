"""PSNR against ratio for each unmasked field, as SVG that depends on the record alone."""

import math
from collections.abc import Iterator

from .run import Run
from .svg import BLUE, GREEN, GREY, ORANGE, picture, text, upright

SUITE, PATH = "fields", "docs/plots/fields.svg"
CODECS = {
    "apz": (".apz", BLUE),
    "sz3": ("SZ3", ORANGE),
    "zfp": ("zfp", GREY),
    "fsz": (".fsz", GREEN),
}
COLUMNS, WIDTH, HEIGHT, MARGIN = 4, 240, 230, 30
# The frame within a panel, and the decibels at its ends.
LEFT, RIGHT, TOP, BOTTOM = 36, WIDTH - 18, 30, HEIGHT - 26
DECIBELS = range(20, 141, 30)


def curve(values: dict[str, float], codec: str) -> list[tuple[float, float]]:
    """The decades of the ratio, and the PSNR, at each bound."""
    cases = {key.partition("/")[0] for key in values if key.startswith(f"{codec}:")}
    return sorted(
        (math.log10(values[f"{case}/original"] / values[f"{case}/stored"]), values[f"{case}/psnr"])
        for case in cases
    )


def panel(name: str, values: dict[str, float]) -> Iterator[str]:
    curves = {codec: curve(values, codec) for codec in CODECS}
    decades = math.ceil(max(points[-1][0] for points in curves.values()))

    def x(decade: float) -> float:
        return LEFT + (RIGHT - LEFT) * decade / decades

    def y(psnr: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (psnr - DECIBELS[0]) / (DECIBELS[-1] - DECIBELS[0])

    yield text((LEFT + RIGHT) / 2, TOP - 8, name.rpartition("_")[0] or name)
    for decade in range(decades + 1):
        yield f'<path d="M{x(decade):.0f} {TOP}V{BOTTOM}" stroke="#ddd"/>'
        yield text(x(decade), BOTTOM + 18, 10**decade if decade < 3 else f"{10 ** (decade - 3)}k")
    for psnr in DECIBELS:
        yield f'<path d="M{LEFT} {y(psnr):.0f}H{RIGHT}" stroke="#ddd"/>'
        yield text(LEFT - 16, y(psnr) + 5, psnr)
    for codec, points in reversed(curves.items()):
        path = " ".join(f"{x(decade):.1f},{y(psnr):.1f}" for decade, psnr in points)
        yield f'<polyline points="{path}" fill="none" stroke="{CODECS[codec][1]}" stroke-width="2"/>'


def legend() -> Iterator[str]:
    for i, (label, colour) in enumerate(CODECS.values()):
        yield f'<path d="M{LEFT + 20} {80 + 24 * i}h40" stroke="{colour}" stroke-width="2"/>'
        yield text(LEFT + 70, 85 + 24 * i, label, f'fill="{colour}"')


def draw(run: Run) -> str:
    unmasked = {name: it for name, it in sorted(run.values.items()) if curve(it, "zfp")}
    panels = [*(panel(name, values) for name, values in unmasked.items()), legend()]
    width, height = COLUMNS * WIDTH, math.ceil(len(panels) / COLUMNS) * HEIGHT
    shapes = [text(MARGIN + width / 2, height + 18, "ratio"), upright(20, height / 2, "PSNR, dB")]
    for i, parts in enumerate(panels):
        place = f"{MARGIN + i % COLUMNS * WIDTH} {i // COLUMNS * HEIGHT}"
        shapes += [f'<g transform="translate({place})">', *parts, "</g>"]
    return picture(MARGIN + width, height + MARGIN, shapes)
