"""The register of tables, and the labels that many of them share."""

from collections.abc import Callable
from typing import TypeVar

from ..metric import Metric, Quoted

Row = list[Metric | Quoted | tuple[Metric | Quoted, ...]]
Table = TypeVar("Table", bound=Callable[..., Row])

TABLES: dict[str, Callable[..., Row]] = {}


def table(define: Table) -> Table:
    """Registers a table under its function's name, with hyphens."""
    TABLES[define.__name__.replace("_", "-")] = define
    return define


def codec(label: str) -> str:
    """The benchmarks' name for the tool's flags, or for a peer such as `zstd -3`."""
    if label == "no flags":
        return "default"
    if not label.startswith("--"):
        return label.lower().replace(" -", ":").replace(" ", "-")
    flags = dict(flag.strip().partition(" ")[::2] for flag in label.split("--")[1:])
    words = [flags.pop("profile", "default")]
    if "level" in flags:
        words.append(flags.pop("level"))
    if size := flags.pop("block-size", None):
        words.append(f"{int(size[:-1]) * {'K': 1, 'M': 1024}[size[-1]]}K")
    if flags.pop("no-trailer", None) is not None:
        words.append("bare")
    if flags:
        raise ValueError(f"the benchmarks lack --{next(iter(flags))}")
    return ":".join(words)
