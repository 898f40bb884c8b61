"""The command line."""

import argparse
import json
import sys
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from suites import SUITES, corpus, machine
from suites.machine import ROOT
from suites.task import Failure, Programs, Skip, export

from . import records
from .measure import measure
from .run import Run
from .table import UNSHOWN
from .tables import TABLES
from .verdict import judge

ABOUT = """Measures the tables of the README and the manual again, and writes a verdict for each
figure as JSON. Exits with 1 if one fails. docs/claims.md has the rules."""
FIGURES = [(name, metric) for name, table in TABLES.items() for metric in table.metrics()]
FIGURES += [("no page", metric) for metric in UNSHOWN]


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
    mode("--write", action="store_true", help="only write the pages' tables from bench/records")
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
    pages = records.outdated(ROOT, TABLES, UNSHOWN)
    for page in pages:
        print(f"{page.relative_to(ROOT)} differs from bench/records: run bench/claims --write")
    return int(bool(pages))


def write() -> None:
    for page, text in records.outdated(ROOT, TABLES, UNSHOWN).items():
        page.write_text(text)


def accept(report: Path) -> None:
    for suite, fields in json.loads(report.read_text())["runs"].items():
        is_stored = records.store(ROOT, suite, Run.from_json(fields), [m for _, m in FIGURES])
        print(f"{suite}: {'recorded' if is_stored else 'incomplete, so not recorded'}")
    write()


def run(args: argparse.Namespace) -> int:
    recorded = records.load(ROOT)
    paths = corpus.scan(args.folder) if args.folder else {}
    args.output.parent.mkdir(parents=True, exist_ok=True)
    runs = measure((m for _, m in FIGURES if m.suite in args.only), paths, Programs(args.prebuilt))
    claims = []
    for table, metric in FIGURES:
        verdict = judge(metric, runs, recorded)
        claimed = metric.value(recorded[metric.suite]) if metric.suite in recorded else None
        claims.append({"place": table, "figure": str(metric), "claimed": claimed} | asdict(verdict))
        if verdict.verdict == "fail":
            measured = "nothing" if verdict.measured is None else f"{verdict.measured:.4g}"
            print(f"FAIL {table}: {metric}\n     measured {measured}; {verdict.reason}")
    counts = Counter(claim["verdict"] for claim in claims)
    report = {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": machine.hardware(),
        "versions": {k: v for each in runs.values() for k, v in each.versions.items()},
        "summary": {name: counts[name] for name in ("pass", "fail", "skipped")},
        "claims": claims,
        "runs": {suite: each.to_json() for suite, each in runs.items()},
    }
    args.output.write_text(json.dumps(report, indent=1, ensure_ascii=False) + "\n")
    print(
        f"{counts['pass']} pass, {counts['fail']} fail, {counts['skipped']} skipped: {args.output}"
    )
    return int(counts["fail"] > 0)


def main() -> int:
    args = arguments()
    try:
        if args.export:
            export(args.export)
        elif args.accept:
            accept(args.accept)
        elif args.write:
            write()
        else:
            return check() if args.check else run(args)
    except (records.RecordError, Skip, Failure, OSError, json.JSONDecodeError) as error:
        print(f"bench/claims: {error}", file=sys.stderr)
        return 2
    return 0
