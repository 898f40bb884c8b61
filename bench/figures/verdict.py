"""Judges a measured figure by its record. `docs/claims.md` states these rules."""

from dataclasses import dataclass
from typing import Literal

from suites.corpus import KINDS

from .metric import NOISY, Metric, Worse
from .run import Run


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["pass", "fail", "skipped"]
    reason: str
    measured: float | None = None


def judge(metric: Metric, runs: dict[str, Run], records: dict[str, Run]) -> Verdict:
    if metric.suite not in runs:
        return Verdict("skipped", "not selected")
    run = runs[metric.suite]
    for name in run.names(metric.data):
        if name in run.failed:
            return Verdict("fail", f"{name}: {run.failed[name]}")
    value = metric.value(run)
    if value is None:
        return unmeasured(metric, run)
    if metric.limit is not None:
        return within(value, 0, metric.limit)
    return compare(metric, value, run, records.get(metric.suite))


def unmeasured(metric: Metric, run: Run) -> Verdict:
    names = run.names(metric.data)
    for name in names:
        if name in run.skipped:
            return Verdict("skipped", run.skipped[name])
    if metric.data in KINDS:
        return Verdict("skipped", f"no corpus: no {metric.data} files that it applies to")
    if not names:
        return Verdict("skipped", f"no corpus: no {metric.data}")
    return Verdict("fail", "the benchmark did not report it")


def compare(metric: Metric, value: float, run: Run, record: Run | None) -> Verdict:
    if record is None or (claimed := metric.value(record)) is None:
        return Verdict("skipped", "it has no record", value)
    tolerance = metric.tolerance
    if digests(metric, run) != digests(metric, record):
        if not (metric.is_relative and metric.data in KINDS):
            return Verdict("skipped", "claimed for other data", value)
        tolerance = max(tolerance, NOISY)
    for part in metric.hardware:
        if run.machine[part] != record.machine[part]:
            return Verdict("skipped", f"claimed for {part}: {record.machine[part]}", value)
    low = 0 if metric.worse is Worse.ABOVE else claimed * (1 - tolerance)
    high = float("inf") if metric.worse is Worse.BELOW else claimed * (1 + tolerance)
    return within(value, low, high)


def digests(metric: Metric, run: Run) -> set[str]:
    return {run.files[name].sha256 for name in metric.files(run) if name in run.files}


def within(value: float, low: float, high: float) -> Verdict:
    verdict: Literal["pass", "fail"] = "pass" if low <= value <= high else "fail"
    return Verdict(verdict, f"allowed: {low:.5g} to {high:.5g}", value)
