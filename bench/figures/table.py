"""A table whose figures are metrics, and its Markdown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from statistics import geometric_mean

from .metric import Metric


class Cell:
    """Figures in a template for `str.format`."""

    def __init__(self, template: str, *metrics: Metric) -> None:
        self.template, self.metrics = template, metrics

    def text(self, value: Callable[[Metric], float]) -> str:
        return self.template.format(*map(value, self.metrics))


class Mean(Cell):
    """The geometric mean of each group of multiples."""

    def __init__(self, *groups: list[Metric]) -> None:
        super().__init__(" / ".join(["{:.2f}×"] * len(groups)), *chain(*groups))
        self.groups = groups

    def text(self, value: Callable[[Metric], float]) -> str:
        return self.template.format(*(geometric_mean(map(value, it)) for it in self.groups))


Row = list[str | Cell]


def numbers(decimals: int, *metrics: Metric, suffix: str = "") -> Cell:
    return Cell(" / ".join([f"{{:,.{decimals}f}}{suffix}"] * len(metrics)), *metrics)


def multiples(decimals: int, *metrics: Metric) -> Cell:
    return numbers(decimals, *metrics, suffix="×")


def at_most(limit: int, metric: Metric) -> Cell:
    """Shows the limit in place of what was measured."""
    return Cell(f"≤ {limit}", metric.at_most(limit))


@dataclass(frozen=True)
class Table:
    titles: str
    # For each column, `<` or `>`.
    alignment: str
    rows: list[Row]
    # How many leading cells are left empty where they repeat the row above.
    grouped: int

    def metrics(self) -> list[Metric]:
        cells = (cell for row in self.rows for cell in row if isinstance(cell, Cell))
        return [metric for cell in cells for metric in cell.metrics]

    def markdown(self, value: Callable[[Metric], float]) -> str:
        def text(cell: str | Cell) -> str:
            if isinstance(cell, str):
                return f" {cell} " if cell else " "
            return text(cell.text(value))

        lines = [[text(self.titles)], [{"<": "---", ">": "--:"}[side] for side in self.alignment]]
        for above, row in zip([[], *self.rows], self.rows, strict=False):
            same = max(count for count in range(self.grouped + 1) if row[:count] == above[:count])
            lines.append([" "] * same + [text(cell) for cell in row[same:]])
        return "".join(f"|{'|'.join(line)}|\n" for line in lines)


Rows = Iterator[Row]
TABLES: dict[str, Table] = {}


def table(titles: str, alignment: str, grouped: int = 0) -> Callable[[Callable[[], Rows]], None]:
    """Makes a table of the rows that a function yields, under that function's name."""

    def register(rows: Callable[[], Rows]) -> None:
        TABLES[rows.__name__.replace("_", "-")] = Table(titles, alignment, list(rows()), grouped)

    return register
