#!/usr/bin/env python3
"""Measure `rgp ingest` on many small captures, beside `rgp summary`, which only decodes them."""

import argparse
import itertools
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def measure(command: list[str | Path]) -> tuple[float, float, float]:
    """Run a command, and give its seconds, CPU seconds and peak memory in MiB."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    """Print a Markdown table, with the fastest of three tries in each row."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="*", default=[1000, 10000], help="numbers of captures")
    parser.add_argument("--rgp", type=Path, default=ROOT / "target/release/rgp")
    parser.add_argument("--captures", type=Path, default=ROOT / "testdata/runs", help="a folder of captures to copy")
    args = parser.parse_args()
    originals = sorted(args.captures.rglob("*.rgp"))
    print("| Captures | Job | Seconds | Captures a second | CPU ms a capture | Peak MiB |\n|--:|---|--:|--:|--:|--:|")
    for count in args.counts:
        with tempfile.TemporaryDirectory() as folder:
            runs = Path(folder, "runs")
            runs.mkdir()
            for index, original in zip(range(count), itertools.cycle(originals)):
                shutil.copyfile(original, runs / f"run-{index}.rgp")
            ingests = [[args.rgp, "ingest", runs, "-o", Path(folder, store), "-t", "commit=a"] for store in "abc"]
            decodes = [[args.rgp, "summary", runs, "--format", "csv"]] * 3
            for job, commands in [("ingest", ingests), ("ingest again", ingests), ("summary", decodes)]:
                seconds, cpu, peak = min(map(measure, commands))
                figures = f"{seconds:.2f} | {count / seconds:,.0f} | {1000 * cpu / count:.2f} | {peak:.0f}"
                print(f"| {count:,} | {job} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
