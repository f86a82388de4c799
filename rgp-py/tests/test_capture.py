import gzip
import os
import pickle
import shutil
import sys
import warnings

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rgpy


@pytest.mark.parametrize(
    "source",
    [
        str,
        lambda path: path.read_bytes(),
        lambda path: bytearray(path.read_bytes()),
        lambda path: memoryview(gzip.compress(path.read_bytes(), 1)),
    ],
)
def test_every_kind_of_source_gives_the_same_table(demo, source):
    assert_frame_equal(rgpy.open(source(demo)).dispatches(), rgpy.open(demo).dispatches())


def test_repeated_names_are_enums_or_categoricals(demo):
    schema = rgpy.open(demo).dispatches().schema
    assert schema["kind"] == pl.Enum(["dispatch", "draw", "barrier"])
    assert (schema["region"], schema["duration_ns"], schema["event"]) == (pl.Categorical, pl.Int64, pl.UInt32)


def test_an_empty_table_keeps_its_types_and_says_why(demo, caplog):
    cap = rgpy.open(demo)
    empty = cap.events(from_ns="9s")
    assert empty.is_empty()
    assert empty.schema == cap.events().schema
    assert "demo.rgp" in caplog.text


def test_changing_a_frame_does_not_change_the_next(demo):
    cap = rgpy.open(demo)
    cap.events().drop_in_place("kind")
    assert "kind" in cap.events().columns


def test_filters_and_options(demo):
    cap = rgpy.open(demo)
    assert cap.events(event=3)["event"].to_list() == [3]
    assert all("Lighting" in region for region in cap.events(region="lighting")["region"])
    assert_frame_equal(cap.events(from_ns=100_000, to_ns=2e5), cap.events(from_ns="0.1ms", to_ns="200 us"))
    assert cap.occupancy(buckets=7)["start_ns"].n_unique() == 7
    assert_frame_equal(cap.tokens(cap.engines[-1]), cap.table("tokens", engine=cap.engines[-1]))
    assert not cap.tokens(cap.engines[-1]).equals(cap.tokens(cap.engines[0]))


def test_docstrings_list_the_columns(demo):
    cap = rgpy.open(demo)
    for table in rgpy.TABLES:
        method = getattr(cap, table)
        assert all(f"\n    {column} (" in method.__doc__ for column in method().columns), table


def test_the_stub_is_current(root, python):
    generated = python(f"import runpy; runpy.run_path({str(root / 'rgp-py/generate-stub.py')!r}, run_name='__main__')")
    stub = root / "rgp-py/python/rgpy/_tables.pyi"
    if "RGP_UPDATE" in os.environ:
        stub.write_text(generated + "\n")
    assert stub.read_text().strip() == generated, "if the change is meant, run the tests with RGP_UPDATE=1"


def test_the_low_level(demo):
    cap = rgpy.open(demo)
    summary, chunk = cap.summary().row(0, named=True), cap.chunks().filter(kind="SqttData").row(1, named=True)
    assert (cap.gpu.name, cap.api.name, len(cap.engines)) == (summary["gpu"], summary["api"], summary["traced_engines"])
    assert cap.clocks.gpu_timestamp_hz == 100_000_000
    assert cap.clocks.cpu_timestamp_hz == cap.cpu.timestamp_hz
    assert cap.clocks.calibrations[0].gpu_time > 0
    assert cap.chunk("SqttData", chunk["index"]) == demo.read_bytes()[chunk["offset"] :][: chunk["size"]]
    assert cap.elf(cap.shaders()["object"].max()).startswith(b"\x7fELF")


def test_errors(demo, junk, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.rgp") as absent:
        rgpy.open(tmp_path / "absent.rgp")
    assert isinstance(absent.value, rgpy.Error)
    with pytest.raises(rgpy.FormatError, match=r"junk\.rgp"):
        rgpy.open(junk)
    with pytest.raises(rgpy.FormatError, match="upload"):
        rgpy.open(b"", name="upload")
    cap = rgpy.open(demo)
    for wrong, hint in [
        (lambda: cap.table("dispaches"), "dispatches"),
        (lambda: cap.occupancy(by="colour"), "stage or event"),
        (lambda: cap.events(event=-1), "whole number"),
        (lambda: cap.chunk("NONE"), "chunks"),
        (lambda: cap.elf(10**6), "shaders"),
    ]:
        with pytest.raises(rgpy.UsageError, match=hint):
            wrong()
    with pytest.raises(TypeError, match="regoin"):
        cap.events(regoin="a")


def test_an_incomplete_capture_warns_once_at_the_callers_line(cut):
    cap = rgpy.open(cut)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert not cap.summary()["complete"].item()
        count = len(caught)
        cap.events()
    assert (caught[0].category, caught[0].filename, len(caught)) == (rgpy.IncompleteWarning, __file__, count)
    with pytest.raises(rgpy.IncompleteError, match=r"cut\.rgp"):
        rgpy.open(cut, strict=True)


def test_a_pickle_outlives_its_file(demo, tmp_path):
    path = shutil.copy(demo, tmp_path)
    pickled = pickle.dumps(rgpy.open(path))
    (tmp_path / demo.name).unlink()
    restored = pickle.loads(pickled)
    assert restored.name == path
    assert_frame_equal(pickle.loads(pickle.dumps(restored)).events(), rgpy.open(demo).events())


def test_a_pickled_rocprofv3_stream_keeps_its_code_objects(corpus):
    streams = [rgpy.open(path) for path in corpus.glob("rocprofv3/**/*.att")]
    assert any(len(cap.shaders()) for cap in streams)
    for cap in streams:
        assert_frame_equal(pickle.loads(pickle.dumps(cap)).shaders(), cap.shaders())


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
def test_forked_children_work_after_use_in_the_parent(demo, runs, python):
    code = """
import concurrent.futures, multiprocessing, sys, rgpy
def frames(cap):
    return cap.waves(), cap.dispatches(), rgpy.read(sys.argv[2], "events")
def lengths(cap):
    return list(map(len, frames(cap)))
cap, fork = rgpy.open(sys.argv[1]), multiprocessing.get_context("fork")
expected = frames(cap)
with fork.Pool(2) as pool:
    results = pool.map_async(frames, [cap, cap]).get(60)
assert all(a.equals(b) for result in results for a, b in zip(result, expected))

# From here on polars has threads, and would hang in a child if we used them.
expected[0].sort("lanes")
with fork.Pool(1) as pool:
    assert pool.apply_async(lengths, [cap]).get(60) == lengths(cap)
with concurrent.futures.ProcessPoolExecutor(2, fork) as executor:
    print(rgpy.read(sys.argv[2], "events", executor=executor).equals(expected[2]))
"""
    assert python(code, demo, runs) == "True"


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_interrupts_and_other_threads_run_meanwhile(demo, python):
    # The whole batch would take far longer than the interpreter is given, and the timer needs the GIL.
    code = """
import os, signal, sys, threading, rgpy
signal.signal(signal.SIGINT, signal.default_int_handler)
read = rgpy.read
threading.Timer(2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    read([sys.argv[1]] * 50_000, "occupancy", buckets=1)
except KeyboardInterrupt:
    print(len(read(sys.argv[1], "summary")))
"""
    assert python(code, demo) == "1"


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_a_capture_works_after_an_interruption(corpus, python):
    code = """
import lzma, signal, sys, rgpy
cap = rgpy.open(lzma.open(sys.argv[1]).read())
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.005)
    cap.summary()
except KeyboardInterrupt:
    print(cap.summary()["complete"].item())
"""
    assert python(code, corpus / "large/frame.rgp.xz") == "True"


def test_the_card_keeps_text_as_text(demo, cut):
    card = rgpy.open(demo.read_bytes(), name="<b>x</b>")._repr_html_()
    assert "&lt;b&gt;x" in card
    assert "<b>" not in card
    assert f"{len(rgpy.open(demo).waves()):,}" in card
    assert "incomplete" in rgpy.open(cut)._repr_html_()
