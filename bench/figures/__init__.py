"""The figures of the README and docs, as claims that can be measured again.

`pages` finds each figure, `tables` says which `metric` it is, `suites` measure what the metrics
need, and `verdict` compares. `records` keeps the runs that the pages were written from.
"""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
