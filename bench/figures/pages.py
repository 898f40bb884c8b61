"""Finds the figures in the pages, and rewrites them.

A figure stands in a table behind a line `<!-- claims: NAME -->`. A row's first cells are labels,
from which the function of that name in `tables` makes a metric for each number in the other cells.
"""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .metric import Metric, Quoted
from .tables import TABLES

MARK = re.compile(r"<!-- claims: ([\w-]+) -->")
# Digits that are no part of a name, such as `H100` or `zstd -3`.
NUMBER = r"(?<![\w.,-])\d+(?:,\d{3})*(?:\.\d+)?(?![\w.]?\d)"
FIGURE = re.compile(rf"(≤ )?({NUMBER})")
# What a measurement looks like in prose.
MEASURED = re.compile(
    rf"{NUMBER}(?:\s(?:[KMGT]i?B/s|[nµm]?s|seconds|times|instructions)\b|%|×(?!\s?\d)|x\b|-fold)"
    rf"|\b(?:under|about|only)\s{NUMBER}\s(?:[KMG]i?B|bytes)\b|\bis\s{NUMBER}\s[KMG]B\b"
    rf"|\bratio\s(?:of\s|is\s)?{NUMBER}|\d,\d{{3}}\sbytes"
)


class PageError(Exception):
    """A table does not fit its definition."""


@dataclass(frozen=True)
class Claim:
    page: str
    line: int
    column: int
    text: str
    # The page gives a limit, not what came out.
    is_bound: bool
    metric: Metric | Quoted

    @property
    def place(self) -> str:
        return f"{self.page}:{self.line}"

    @property
    def value(self) -> float:
        return float(self.text.replace(",", ""))

    @property
    def decimals(self) -> int:
        return len(self.text.partition(".")[2])

    def format(self, value: float) -> str:
        return f"{value:,.{self.decimals}f}"


def read(root: Path) -> dict[str, str]:
    paths = [root / "README.md", *sorted((root / "docs").glob("*.md"))]
    return {str(path.relative_to(root)): path.read_text() for path in paths}


def lines(text: str) -> Iterator[tuple[int, str, str | None]]:
    """Each line outside code blocks with its number, and its table's name if it is a marked row."""
    table, since_mark, in_code = None, 0, False
    for number, line in enumerate(text.split("\n"), 1):
        in_code ^= line.startswith("```")
        if in_code:
            continue
        since_mark += 1
        if mark := MARK.fullmatch(line):
            table, since_mark = mark[1], 0
        elif not line.startswith("|"):
            table = None
        yield number, line, table if since_mark > 2 else None


def claims(pages: dict[str, str]) -> list[Claim]:
    found: list[Claim] = []
    for page, text in pages.items():
        above: list[str] = []
        for number, line, table in lines(text):
            if table is None:
                continue
            try:
                found += row_claims(page, number, line, table, above)
            except (KeyError, ValueError) as error:
                raise PageError(f"{page}:{number}: not a row of '{table}': {error!r}") from error
    return found


def row_claims(page: str, number: int, line: str, table: str, above: list[str]) -> Iterator[Claim]:
    """An empty label repeats the one in `above`, which this row's labels then replace."""
    define, cells = TABLES[table], list(re.finditer(r"\|([^|]+)", line))
    count = len(inspect.signature(define).parameters)
    labels = [cell[1].strip().replace("`", "") for cell in cells[:count]]
    above[:] = [label or "".join(above[i : i + 1]) for i, label in enumerate(labels)]
    for cell, metrics in zip(cells[count:], define(*above), strict=True):
        if figures := list(FIGURE.finditer(line, *cell.span())):
            listed = metrics if isinstance(metrics, tuple) else (metrics,)
            for figure, metric in zip(figures, listed, strict=True):
                yield Claim(page, number, figure.start(2), figure[2], bool(figure[1]), metric)


def strays(pages: dict[str, str], constants: list[str]) -> Iterator[str]:
    """What looks measured but is no claim, unless it lies in one of the phrases of `constants`."""
    for page, text in pages.items():
        kept = {number: line for number, line, table in lines(text) if table is None}
        prose = "\n".join(kept.get(number, "") for number in range(1, max(kept) + 1))
        for phrase in constants:
            words = r"\s".join(map(re.escape, phrase.split()))
            prose = re.sub(words, lambda match: "\n" * match[0].count("\n"), prose)
        for match in MEASURED.finditer(prose):
            number = prose.count("\n", 0, match.start()) + 1
            yield f"{page}:{number}: no claim covers '{match[0]}'"


def rewrite(text: str, figures: dict[Claim, float]) -> str:
    """`text` with new figures, each to as many decimals as it had."""
    rows = text.split("\n")
    for claim in sorted(figures, key=lambda claim: -claim.column):
        row, end = rows[claim.line - 1], claim.column + len(claim.text)
        rows[claim.line - 1] = row[: claim.column] + claim.format(figures[claim]) + row[end:]
    return "\n".join(rows)
