"""Times the `rgp` command and prints the tables of docs/performance.md. It needs an idle Linux machine.

    python3 benches/speed.py

That builds the command, writes modelled captures to the build folder, and measures for a few minutes.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORES = len(os.sched_getaffinity(0))
CASES = [
    ("summary", "gfx11-dense"),
    ("summary", "gfx12-dense"),
    ("summary", "one-engine"),
    ("summary", "waves"),
    ("summary", "frame"),
    ("events", "frame"),
    ("explain", "frame"),
    ("instructions", "gfx11-dense"),
    ("instructions", "gfx12-dense"),
]


@dataclass(frozen=True, order=True)
class Times:
    elapsed: float
    cpu: float


@dataclass
class Job:
    """One command line, and the times that it has taken."""

    rgp: str
    table: str
    capture: Path
    threads: int
    decoder: str = "auto"
    runs: list[Times] = field(default_factory=list)

    def start(self) -> "subprocess.Popen[bytes]":
        settings = {"RAYON_NUM_THREADS": str(self.threads), "RGP_DECODER": self.decoder}
        command = [self.rgp, self.table, str(self.capture), "--format", "json"]
        return subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | settings
        )

    def check(self, status: int) -> None:
        if status != 0:
            sys.exit(f"`{self.rgp} {self.table} {self.capture}` failed with status {status}; run it to see why")

    def run(self) -> None:
        began = time.perf_counter()
        child = self.start()
        _, status, usage = os.wait4(child.pid, 0)
        self.runs.append(Times(time.perf_counter() - began, usage.ru_utime + usage.ru_stime))
        child.returncode = os.waitstatus_to_exitcode(status)
        self.check(child.returncode)

    @property
    def best(self) -> Times:
        return min(self.runs)

    def anonymous_megabytes(self) -> float:
        """The peak of the memory that no file backs. Watching it disturbs the times, so it gets its own run."""
        child = self.start()
        kibibytes = 0
        while child.poll() is None:
            if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text()):
                kibibytes = max(kibibytes, int(found[1]))
            time.sleep(0.0002)
        self.check(child.returncode)
        return kibibytes * 1024 / 1e6


def take_turns(jobs: list[Job], rounds: int) -> None:
    """So a busy moment of the machine hits them all."""
    for job in jobs * rounds:
        job.run()


def megabytes(capture: Path) -> float:
    files = capture.rglob("*") if capture.is_dir() else [capture]
    return sum(file.stat().st_size for file in files) / 1e6


def print_row(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_speeds(rgp: str, cases: list[tuple[str, Path]], rounds: int) -> None:
    print_row(["Table", "Input", "MB", "One thread", "MB/s", "Over plain", f"{CORES} cores", "Serial", "Memory"])
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for table, capture in cases:
        one = Job(rgp, table, capture, threads=1)
        every = Job(rgp, table, capture, threads=CORES)
        plain = Job(rgp, table, capture, threads=1, decoder="plain")
        take_turns([plain], min(rounds, 3))
        take_turns([one, every], rounds)
        # While one core works alone, each of the others is idle.
        serial = (CORES * every.best.elapsed - every.best.cpu) / (CORES - 1) if CORES > 1 else None
        size = megabytes(capture)
        print_row(
            [
                f"`{table}`",
                capture.stem,
                f"{size:.0f}",
                f"{one.best.elapsed * 1e3:.0f} ms",
                f"{size / one.best.elapsed:,.0f}",
                f"{plain.best.elapsed / one.best.elapsed:.1f}",
                f"{every.best.elapsed * 1e3:.0f} ms",
                "" if serial is None else f"{serial / one.best.elapsed * 100:.0f} %",
                f"{every.anonymous_megabytes():.0f} MB",
            ]
        )


def print_sizes(rgp: str, inputs: Path, rounds: int) -> None:
    print_row(["`summary`", "One thread", f"{CORES} cores"])
    print("|---|--:|--:|")
    usual, large, small = (
        [Job(rgp, "summary", inputs / f"{name}.rgp", threads) for threads in (1, CORES)]
        for name in ("frame", "frame-x10", "small")
    )
    take_turns(usual + large + small, rounds)
    ratios = (ten.best.elapsed / one.best.elapsed for one, ten in zip(usual, large, strict=True))
    print_row(["Ten times the frame", *(f"{ratio:.1f} times as long" for ratio in ratios)])
    size = f"{megabytes(small[0].capture) * 1e3:.0f} KB"
    print_row([f"A capture of {size}", *(f"{job.best.elapsed * 1e3:.1f} ms" for job in small)])


def cargo(*arguments: str) -> bytes:
    return subprocess.check_output(["cargo", *arguments], cwd=ROOT)


def processor() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else os.uname().machine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("captures", nargs="*", type=Path, help="time these instead of the modelled ones")
    parser.add_argument(
        "--table", action="append", help="the table to make of them (default: summary); may be repeated"
    )
    parser.add_argument("--rgp", help="time this executable instead of building one")
    parser.add_argument("--rounds", type=int, default=15, help="runs of each command, of which the best counts")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    target = Path(json.loads(cargo("metadata", "--format-version=1", "--no-deps"))["target_directory"])
    if args.rgp is None:
        cargo("build", "--release", "--package=rgp-cli")
    rgp = args.rgp or str(target / "release" / "rgp")
    print(f"{processor()}, {CORES} cores, best of {args.rounds}\n")
    if args.captures:
        print_speeds(rgp, [(table, one) for table in args.table or ["summary"] for one in args.captures], args.rounds)
        return
    inputs = target / "speed-inputs"
    cargo("run", "--release", "--package=rgp-synth", "--example=speed_inputs", "--", str(inputs))
    print_speeds(rgp, [(table, inputs / f"{name}.rgp") for table, name in CASES], args.rounds)
    print()
    print_sizes(rgp, inputs, args.rounds)


if __name__ == "__main__":
    main()
