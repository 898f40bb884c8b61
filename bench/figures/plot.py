"""Decode speed against ratio on the general files, as SVG that depends on the record alone."""

import math

from .metric import Job
from .run import Run
from .svg import BLUE, GREEN, GREY, ORANGE, picture, text, upright

SUITE, DATA, PATH = "whole", "general", "docs/plots/general.svg"
WIDTH, HEIGHT = 820, 400
LEFT, RIGHT, TOP, BOTTOM = 60, WIDTH - 20, 20, HEIGHT - 50
COLOURS = {"fast": ORANGE, "open": GREEN, "default": BLUE}


def points(run: Run) -> list[tuple[str, float, float]]:
    """The codecs that ran on all of the files, each with its ratio and speed."""
    job, names, found = Job(SUITE, DATA), run.names(DATA), []
    for case in sorted({key.partition("/")[0] for name in names for key in run.values[name]}):
        ratio, speed = job.ratio(case), job.speed(f"{case}/decompress")
        if ratio.files(run) == names:
            found.append((case, ratio.value(run) or 0, speed.value(run) or 0))
    return found


def draw(run: Run) -> str:
    found = points(run)
    least = math.floor(2 * min(ratio for _, ratio, _ in found) - 0.2) / 2
    most = math.ceil(2 * max(ratio for _, ratio, _ in found) + 0.5) / 2
    fastest = math.ceil(1.05 * max(speed for _, _, speed in found))

    def x(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (ratio - least) / (most - least)

    def y(speed: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * speed / fastest

    shapes = [
        text((LEFT + RIGHT) / 2, HEIGHT - 10, "ratio"),
        upright(22, (TOP + BOTTOM) / 2, "decode GB/s"),
    ]
    for halves in range(round(2 * least), round(2 * most) + 1):
        shapes.append(f'<path d="M{x(halves / 2):.0f} {TOP}V{BOTTOM}" stroke="#ddd"/>')
        shapes.append(text(x(halves / 2), BOTTOM + 18, halves / 2))
    for mark in range(fastest + 1):
        shapes.append(f'<path d="M{LEFT} {y(mark):.0f}H{RIGHT}" stroke="#ddd"/>')
        shapes.append(text(LEFT - 14, y(mark) + 5, mark))
    for case, ratio, speed in found:
        colour = COLOURS.get(case.partition(":")[0], GREY)
        fill = f'fill="{colour}"'
        shapes.append(f'<circle cx="{x(ratio):.0f}" cy="{y(speed):.0f}" r="4" {fill}/>')
        # Peers are labelled on the left, since ours lie close beside them.
        shift, anchor = (-8, "end") if colour == GREY else (8, "start")
        label = case.replace(":", " ")
        shapes.append(text(x(ratio) + shift, y(speed) + 5, label, f'text-anchor="{anchor}" {fill}'))
    return picture(WIDTH, HEIGHT, shapes)
