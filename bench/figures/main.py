"""The command line."""

import argparse
import json
import sys
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from . import ROOT, corpus, machine, pages, records
from .measure import measure
from .metric import Metric
from .run import Run
from .suites import SUITES
from .suites.task import Failure, Programs, Skip, export
from .verdict import judge

ABOUT = """Re-measures every figure in the README and docs, and writes a verdict for each as JSON.
Exits with 1 if one fails. docs/claims.md has the rules."""


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/claims", description=ABOUT)
    add = parser.add_argument
    add("folder", type=Path, nargs="?", help="any files; without it, only what needs none is run")
    add("-o", "--output", type=Path, default=ROOT / "target/claims.json", metavar="REPORT")
    add("--only", type=suites, default=list(SUITES), metavar="SUITE,…", help=", ".join(SUITES))
    add("--prebuilt", type=Path, metavar="DIR", help="build nothing: use what --export wrote")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--export", type=Path, metavar="DIR", help="only build the programs, into DIR")
    mode("--check", action="store_true", help="only compare the pages with bench/records")
    mode("--accept", type=Path, metavar="REPORT", help="record REPORT, and rewrite the pages")
    args = parser.parse_args()
    for folder in (args.folder, args.prebuilt):
        if folder and not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    return args


def suites(text: str) -> list[str]:
    for name in text.split(","):
        if name not in SUITES:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(SUITES)}")
    return text.split(",")


def check() -> int:
    faults = list(records.check(ROOT))
    if faults:
        print(*faults, "See 'Changing a figure' in docs/claims.md.", sep="\n", file=sys.stderr)
    return int(bool(faults))


def accept(report: Path) -> int:
    runs = {
        name: Run.from_json(run) for name, run in json.loads(report.read_text())["runs"].items()
    }
    accepted = records.accept(ROOT, runs)
    for suite in runs:
        print(f"{suite}: {'recorded' if suite in accepted else 'incomplete, so not recorded'}")
    return check()


def run(args: argparse.Namespace) -> int:
    claims, recorded = pages.claims(pages.read(ROOT)), records.load(ROOT)
    metrics = [c.metric for c in claims if isinstance(c.metric, Metric)]
    paths = corpus.scan(args.folder) if args.folder else {}
    args.output.parent.mkdir(parents=True, exist_ok=True)
    runs = measure((m for m in metrics if m.suite in args.only), paths, Programs(args.prebuilt))
    verdicts = {claim: judge(claim, runs, recorded) for claim in claims}
    counts = Counter(verdict.verdict for verdict in verdicts.values())
    report = {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": machine.hardware(),
        "versions": {k: v for each in runs.values() for k, v in each.versions.items()},
        "summary": {name: counts[name] for name in ("pass", "fail", "skipped")},
        "claims": [
            {"place": claim.place, "figure": str(claim.metric), "claimed": claim.value}
            | asdict(verdict)
            for claim, verdict in verdicts.items()
        ],
        "runs": {suite: each.to_json() for suite, each in runs.items()},
    }
    args.output.write_text(json.dumps(report, indent=1, ensure_ascii=False) + "\n")

    for claim, verdict in verdicts.items():
        if verdict.verdict == "fail":
            measured = "nothing" if verdict.measured is None else f"{verdict.measured:.4g}"
            print(f"FAIL {claim.place}: {claim.metric}")
            print(f"     claimed {claim.text}, measured {measured}; {verdict.reason}")
    print(
        f"{counts['pass']} pass, {counts['fail']} fail, {counts['skipped']} skipped: {args.output}"
    )
    return int(counts["fail"] > 0)


def main() -> int:
    args = arguments()
    try:
        if args.export:
            export(args.export)
            return 0
        if args.accept:
            return accept(args.accept)
        return check() if args.check else run(args)
    except (pages.PageError, Skip, Failure, OSError, json.JSONDecodeError) as error:
        print(f"bench/claims: {error}", file=sys.stderr)
        return 2
