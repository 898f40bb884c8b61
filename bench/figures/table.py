"""A table whose figures are metrics, and its Markdown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import geometric_mean

from .metric import Metric, Worse


class Cell:
    """Figures in a template for `str.format`."""

    def __init__(self, template: str, *metrics: Metric) -> None:
        self.template, self.metrics = template, metrics

    def text(self, value: Callable[[Metric], float]) -> str:
        return self.template.format(*map(value, self.metrics))


class Mean(Cell):
    """The geometric mean of some multiples."""

    def __init__(self, *metrics: Metric) -> None:
        super().__init__("{:.2f}×", *metrics)

    def text(self, value: Callable[[Metric], float]) -> str:
        return self.template.format(geometric_mean(map(value, self.metrics)))


class Loss(Cell):
    """A size or a speed as a multiple of a peer's. Its row is shown only while the peer wins."""

    def __init__(self, metric: Metric) -> None:
        self.is_size = metric.worse is Worse.ABOVE
        super().__init__(f"{{:.2f}}× as {'large' if self.is_size else 'fast'}", metric)

    def is_won(self, value: Callable[[Metric], float]) -> bool:
        multiple = round(value(self.metrics[0]), 2)
        return multiple <= 1 if self.is_size else multiple >= 1


Row = list[str | Cell]


def numbers(decimals: int, *metrics: Metric, suffix: str = "") -> Cell:
    return Cell(" / ".join([f"{{:,.{decimals}f}}{suffix}"] * len(metrics)), *metrics)


def multiples(decimals: int, *metrics: Metric) -> Cell:
    return numbers(decimals, *metrics, suffix="×")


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
        rows = [
            row
            for row in self.rows
            if not any(isinstance(cell, Loss) and cell.is_won(value) for cell in row)
        ]
        for above, row in zip([[], *rows], rows, strict=False):
            same = max(count for count in range(self.grouped + 1) if row[:count] == above[:count])
            lines.append([" "] * same + [text(cell) for cell in row[same:]])
        return "".join(f"|{'|'.join(line)}|\n" for line in lines)


Rows = Iterator[Row]
Metrics = Iterator[Metric]
TABLES: dict[str, Table] = {}
# The figures that are measured, recorded and judged like the rest, but stand on no page.
UNSHOWN: list[Metric] = []


def table(titles: str, alignment: str, grouped: int = 0) -> Callable[[Callable[[], Rows]], None]:
    """Makes a table of the rows that a function yields, under that function's name."""

    def register(rows: Callable[[], Rows]) -> None:
        TABLES[rows.__name__.replace("_", "-")] = Table(titles, alignment, list(rows()), grouped)

    return register


def unshown(metrics: Callable[[], Metrics]) -> None:
    """Has the figures that a function yields measured, although no table needs them."""
    UNSHOWN.extend(metrics())
