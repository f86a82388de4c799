"""What Python adds: `waves()` against the same table in Rust, and `import rgpy` beyond importing polars.

    maturin develop --release && python benches/python.py CAPTURE

Give it a capture of a million waves or more. The Rust side is `time_waves.rs`, built with the same profile.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import rgpy

# `import rgpy` alone defers its modules, so this asks for every name.
IMPORT = """
import time
start = time.perf_counter()
import polars
middle = time.perf_counter()
from rgpy import *
print(middle - start, time.perf_counter() - middle)
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    kept = work()
    elapsed = time.perf_counter() - start
    del kept
    return elapsed


def rust_seconds(capture: str, start: str) -> float:
    manifest = Path(__file__).with_name("Cargo.toml")
    example = ["cargo", "run", "--quiet", "--release", f"--manifest-path={manifest}", "--example=time_waves"]
    return float(subprocess.check_output([*example, "--", capture, start]))


def race(what: str, python: Callable[[], object], rust: Callable[[], float], rounds: int) -> None:
    """The two take turns, so that a busy moment of the machine hits both."""
    pairs = [(seconds(python), rust()) for _ in range(rounds + 1)][1:]
    ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
    print(f"{what}: Python {ours * 1e3:.1f} ms, Rust {theirs * 1e3:.1f} ms, ratio {ours / theirs:.2f} (target 1.5)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("capture")
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()

    capture = rgpy.open(args.capture)
    print(f"{args.capture}: {len(capture.waves()):,} waves, medians of {args.rounds}")

    def afresh() -> object:
        capture._whole.clear()
        return capture.waves()

    race(
        "open, decode and waves()",
        lambda: rgpy.open(args.capture).waves(),
        lambda: rust_seconds(args.capture, "unopened"),
        args.rounds,
    )
    race("waves() once decoded", afresh, lambda: rust_seconds(args.capture, "decoded"), args.rounds)

    runs = [subprocess.check_output([sys.executable, "-c", IMPORT]).split() for _ in range(args.rounds)]
    polars, ours = (statistics.median(map(float, side)) for side in zip(*runs, strict=True))
    print(f"import: polars {polars * 1e3:.0f} ms, then rgpy {ours * 1e3:.1f} ms (target 50), ratio {ours / polars:.2f}")


if __name__ == "__main__":
    main()
