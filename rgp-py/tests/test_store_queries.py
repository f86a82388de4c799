"""The polars and DuckDB queries of docs/store.md give what rgp itself reads, whatever state the store is in."""

import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import rgpy

pytestmark = pytest.mark.filterwarnings("ignore::rgpy.IncompleteWarning")


@pytest.fixture
def documented(root, tmp_path, monkeypatch):
    """Runs the page's queries on `store`, and gives the rows of both."""
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (root / "docs/store.md").read_text("utf-8"), re.DOTALL))

    def run():
        names = {}
        exec(code, names)
        return sorted(names["kernels"].rows(), key=str), sorted(names["frames"])

    return run


def expected(chosen):
    dispatches, summary = (rgpy.read(chosen, table) for table in ("dispatches", "summary"))
    kernels = dispatches.group_by("commit", "name").agg(pl.median("attributed_ns"))
    return sorted(kernels.rows(), key=str), sorted(summary.group_by("commit").agg(pl.median("busy_ns")).rows())


def test_replaced_and_partly_stored_runs_do_not_count(documented, runs, tmp_path):
    folder = tmp_path / "captures/run-1"
    folder.mkdir(parents=True)
    shutil.copy(runs / "after/run-1.rgp", folder / "capture-1.rgp")
    (folder / "capture-2.rgp").write_bytes(b"")
    with pytest.warns(rgpy.IncompleteWarning):
        rgpy.ingest(["captures", runs / "before/run-3.rgp"], "store", tags={"commit": "a"})
    assert documented() == expected("store#run=*run-3.rgp")

    for number in 1, 2:
        shutil.copy(runs / f"before/run-{number}.rgp", folder / f"capture-{number}.rgp")
    rgpy.ingest("captures", "store", tags={"commit": "a"})
    assert documented() == expected("store")
    assert documented()[1][0][1] < rgpy.open(runs / "after/run-1.rgp").summary()["busy_ns"][0] * 3


def test_a_part_without_its_catalogue_does_not_count(documented, runs, tmp_path):
    rgpy.ingest(runs / "before", "store", tags={"commit": "a"})
    before = expected("store")
    shutil.copytree("store/captures", "catalogue")
    rgpy.ingest(runs / "after", "store", tags={"commit": "b", "machine": "rig"})
    shutil.rmtree("store/captures")
    shutil.move("catalogue", "store/captures")
    assert documented() == before == expected("store")


def test_a_store_of_the_first_release_has_its_replaced_run_left_out(documented, root):
    shutil.copytree(root / "rgp-analyze/tests/store/release-0.1.0/store", "store")
    assert documented() == expected("store")


def test_the_queries_are_exact_while_parts_are_merged(documented, runs):
    rgpy.ingest(runs / "before/run-1.rgp", "store", tags={"commit": "0"})

    def fill():
        for number in range(1, 6):
            rgpy.ingest(runs / f"after/run-{number}.rgp", "store", tags={"commit": number})

    answers = []
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(fill)
        while not writer.done():
            answers.append(documented())
            time.sleep(0.01)
        writer.result()
    at_each_step = [expected(f"store#commit<={number}") for number in range(6)]
    for kernels, frames in answers:
        assert kernels in [step[0] for step in at_each_step]
        assert frames in [step[1] for step in at_each_step]


def test_the_queries_are_exact_after_each_kill(documented, runs, script, tmp_path):
    rgpy.ingest(runs / "before", "store", tags={"commit": "a"})
    for number, table in enumerate(["summary", "dispatches", "shaders", "captures"]):
        folder = tmp_path / "store" / table
        last_change = folder.stat().st_mtime_ns
        # A new tag makes the writer rewrite the old files too.
        tags = [f"--tag=commit={number}", f"--tag=tag{number}=x"]
        with subprocess.Popen([script, "ingest", runs / "after", "--output=store", *tags]) as writer:
            while folder.stat().st_mtime_ns == last_change and writer.poll() is None:
                time.sleep(0.0005)
            writer.kill()
        assert documented() == expected("store")
