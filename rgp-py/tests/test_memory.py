"""The command's memory grows as the limits assume. Two sizes are measured, so that its fixed part drops out."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's account of a process")

MAX_LOG_ROWS = 2_500_000
# Runs the command, and then prints the process's peaks.
PROGRAM = """
import sys
from rgpy import _native
status = _native.run(["rgp", *sys.argv[1:]])
print(open("/proc/self/status").read(), file=sys.stderr)
sys.exit(status)
"""


def peak_bytes(peak, *arguments):
    # One thread and one arena, whose address space would otherwise depend on the machine.
    settings = os.environ | {"RAYON_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
    command = [sys.executable, "-c", PROGRAM, *map(str, arguments), "--format=json"]
    result = subprocess.run(command, env=settings, capture_output=True, text=True, check=True)
    line = next(line for line in result.stderr.splitlines() if line.startswith(peak))
    return int(line.split()[1]) * 1024


def log_row(number):
    start = 1000 + 400 * number
    shaders = "0x0,0x0,0x0,0x0,0x0,0x9c41,0x0,0x0"
    return f"{start},{start + 192},{number // 100},1,64,0,0,1,compute,4096,{shaders},10.833,10.000\n"


def test_explaining_the_largest_log_fits_in_4_gb(tmp_path):
    # Lists double, so these leave as much of them unused as the largest does.
    sizes = [MAX_LOG_ROWS // 64, MAX_LOG_ROWS // 16]
    peaks = []
    for rows in sizes:
        log = tmp_path / f"{rows}.csv"
        log.write_text("".join(map(log_row, range(rows))))
        peaks.append(peak_bytes("VmPeak", "explain", log))
    bytes_per_row = (peaks[1] - peaks[0]) / (sizes[1] - sizes[0])
    assert bytes_per_row * MAX_LOG_ROWS < 3.4e9


def test_a_runs_memory_does_not_follow_its_bytes(demo, tmp_path):
    counts = [40, 120]
    peaks = []
    for files in counts:
        run = tmp_path / f"run-{files}"
        run.mkdir()
        for number in range(1, files + 1):
            (run / f"capture-{number}.rgp").symlink_to(demo)
        peaks.append(peak_bytes("VmHWM", "summary", run))
    assert (peaks[1] - peaks[0]) / (counts[1] - counts[0]) < demo.stat().st_size / 3
