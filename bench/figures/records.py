"""The runs that the pages were written from, one for each suite."""

import json
from collections.abc import Iterator
from pathlib import Path

from . import pages, plot
from .metric import Metric
from .run import Run
from .verdict import judge

FOLDER = "bench/records"
CONSTANTS = "bench/constants.txt"


def load(root: Path) -> dict[str, Run]:
    paths = sorted((root / FOLDER).glob("*.json"))
    return {path.stem: Run.from_json(json.loads(path.read_text())) for path in paths}


def check(root: Path) -> Iterator[str]:
    """Where the pages differ from the records, or have a figure that no claim covers."""
    texts, records = pages.read(root), load(root)
    lines = (root / CONSTANTS).read_text().splitlines()
    yield from pages.strays(texts, [line for line in lines if line and line[0] != "#"])
    for claim in pages.claims(texts):
        if not isinstance(claim.metric, Metric):
            continue
        verdict = judge(claim, records, records)
        if verdict.measured is None:
            yield f"{claim.place}: no record has {claim.metric}"
        elif not claim.is_bound and claim.format(verdict.measured) != claim.text:
            yield f"{claim.place}: {claim.text} was recorded as {claim.format(verdict.measured)}"
        elif verdict.verdict == "fail":
            yield f"{claim.place}: the recorded {verdict.measured:.5g} fails ({verdict.reason})"
    if plot.SUITE in records and (root / plot.PATH).read_text() != plot.draw(records[plot.SUITE]):
        yield f"{plot.PATH} is not the plot of its record"


def accept(root: Path, runs: dict[str, Run]) -> list[str]:
    """Records each run that measured all of its suite, rewrites the pages, and names the suites."""
    texts = pages.read(root)
    metrics = {c: c.metric for c in pages.claims(texts) if isinstance(c.metric, Metric)}
    accepted = []
    for suite, run in runs.items():
        values = [metric.value(run) for metric in metrics.values() if metric.suite == suite]
        if None not in values and not run.failed and not run.skipped:
            (root / FOLDER / f"{suite}.json").write_text(run.dumps())
            accepted.append(suite)

    records = load(root)
    for page, text in texts.items():
        figures = {
            claim: value
            for claim, metric in metrics.items()
            if claim.page == page and not claim.is_bound and metric.suite in records
            if (value := metric.value(records[metric.suite])) is not None
        }
        (root / page).write_text(pages.rewrite(text, figures))
    if plot.SUITE in records:
        (root / plot.PATH).write_text(plot.draw(records[plot.SUITE]))
    return accepted
