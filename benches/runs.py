"""Measures a run's time and peak memory as its files grow tenfold, for the table in docs/performance.md, on Linux.

    python3 benches/runs.py target/release/rgp CAPTURE...

The run's files are links to the captures, in turn.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TABLES = ["summary", "pipelines", "explain"]


def link_run(folder: Path, captures: list[Path], files: int) -> None:
    folder.mkdir()
    for number, capture in zip(range(1, files + 1), itertools.cycle(captures)):
        (folder / f"capture-{number:06}.rgp").symlink_to(capture.resolve())


def measure(command: list[str]) -> str:
    """The processor time and the peak resident memory."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"`{' '.join(command)}` failed")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss // 1024} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rgp")
    parser.add_argument("captures", nargs="+", type=Path)
    parser.add_argument("--files", type=int, default=10_000, help="in the larger run")
    arguments = parser.parse_args()
    print("| Files | " + " | ".join(f"`{table}`" for table in TABLES) + " |")
    print("|--:" * (len(TABLES) + 1) + "|")
    with tempfile.TemporaryDirectory() as root:
        for files in (arguments.files // 10, arguments.files):
            run = Path(root) / f"run-{files}"
            link_run(run, arguments.captures, files)
            cells = [measure([arguments.rgp, table, str(run), "--format", "json"]) for table in TABLES]
            print(f"| {files:,} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
