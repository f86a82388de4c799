"""The wheel's `rgp` script, and that Python's tables are the command's."""

import json
import os
import shutil
import signal
import subprocess
import sys

import polars as pl
import pytest

import rgpy

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals and file names")

# Rows of the dense tables are compared as frames; JSON, which shares no code with our conversion, checks the rest.
DENSE = {"tokens", "waves", "occupancy", "counters", "instructions", "steps"}


def corpus_inputs(corpus):
    """Every input that the corpus has answers for, but for the large frame, which is stored in another compression."""
    inputs = set()
    for expected in corpus.rglob("*.expected.json"):
        answers = json.loads(expected.read_text())
        for check in answers["checks"]:
            inputs |= {expected.parent / name for name in check.get("inputs", answers.get("inputs", []))}
    return sorted(
        {file for path in inputs for file in (rgpy._native.captures_in(path) if path.exists() else [str(path)])}
    )


@pytest.fixture(scope="module")
def captures(corpus, root):
    opened = {}
    # Only the synthetic kernel has line tables.
    for path in [*corpus_inputs(corpus), str(root / "testdata/kernel/slow")]:
        try:
            opened[path] = rgpy.open(path)
        except rgpy.Error:
            opened[path] = None
    assert len(opened) > 100
    return opened


@pytest.mark.filterwarnings("ignore::rgpy.CaptureWarning")
@pytest.mark.parametrize("table", rgpy.TABLES)
def test_a_table_equals_the_commands_on_the_whole_corpus(table, captures, rgp):
    printed = rgp(table, *captures, "--format", "parquet" if table in DENSE else "json")
    assert printed.stdout, printed.stderr.decode()
    if table in DENSE:
        theirs = {key[0]: rows for key, rows in pl.read_parquet(printed.stdout).group_by("capture")}
    else:
        theirs = {}
        for row in json.loads(printed.stdout):
            theirs.setdefault(row.pop("capture"), []).append(row)
    # No shader in the corpus writes to the trace.
    assert theirs or table == "shader_data"
    for path, cap in captures.items():
        try:
            ours = (cap or rgpy.open(path)).table(table)
        except rgpy.Error as error:
            assert path not in theirs
            assert str(error).split(": ")[0] in printed.stderr.decode()
            continue
        if path not in theirs:
            assert ours.is_empty(), path
        elif table in DENSE:
            assert ours.equals(theirs[path].drop("capture").cast(ours.schema)), path
        else:
            assert ours.to_dicts() == theirs[path], path


def test_exit_statuses(rgp, demo, cut, junk):
    assert b"(synthetic)" in rgp("summary", demo).stdout
    runs = [("summary", demo), ("summary", junk), ("summary", cut, "--strict"), ("nonsense",), ("--version",)]
    assert [rgp(*args).returncode for args in runs] == [0, 2, 3, 2, 0]
    assert rgp("--version").stdout.decode().split() == ["rgp", rgpy.__version__]


def test_the_command_does_not_import_polars(python):
    assert python("import sys, rgpy.__main__; print('polars' in sys.modules)") == "False"


def test_a_closed_pipe_is_no_error(script, demo):
    with subprocess.Popen([script, "waves", demo, "-f", "csv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.readline().startswith(b"event,")
        run.stdout.close()
        assert (run.stderr.read(), run.wait(60)) == (b"", 0)


@posix
def test_ctrl_c_ends_it_quietly(script, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    command, interruptible = [script, "summary", pipe], lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Opening the pipe returns once the command reads from it.
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=interruptible) as run, pipe.open("wb"):
        run.send_signal(signal.SIGINT)
        assert (run.wait(60), run.stderr.read()) == (-signal.SIGINT, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8(rgp, demo, tmp_path):
    path = shutil.copy(demo, tmp_path / os.fsdecode(b"caf\xe9.rgp"))
    assert json.loads(rgp("summary", path, "-f", "json").stdout) == rgpy.open(path).summary().to_dicts()
    assert len(rgpy.read(tmp_path, "summary")) == 1
