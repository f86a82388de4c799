"""`rgp export`, read back with Perfetto's own schema and set against the tables. `scripts/test-web` runs this."""

import json
import os
import subprocess
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import BUILTIN_CLOCK_MONOTONIC, Trace, TrackEvent

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "testdata/demo.rgp"
CAPTURES = Path(os.environ["RGP_TEST_CAPTURES"])
CORPUS = Path(os.environ.get("RGP_CORPUS") or ROOT.parent / "shared/corpus")
OF_CORPUS = ["tinygrad/gfx1100_gemm_joined.rgp", "modelled/async-navi31.rgp", "intel/compute.csv"]
SYNTHETIC = ["labels", "sparse", "uncalibrated", "damaged", "empty", "long", "kernel"]
RUN = CAPTURES / "submissions/base/run-1"
ALL = [DEMO, *(CAPTURES / f"{name}.rgp" for name in SYNTHETIC), *(CORPUS / name for name in OF_CORPUS), RUN]


@pytest.fixture(params=ALL, ids=lambda path: path.name)
def capture(request):
    if not request.param.exists() and not os.environ.get("RGP_CORPUS"):
        pytest.skip("there is no corpus")
    return request.param


def rgp(*arguments, check=True):
    return subprocess.run([os.environ["RGP"], *map(str, arguments)], capture_output=True, check=check)


def table(name, capture):
    return json.loads(rgp(name, capture, "--format", "json").stdout)


def export(capture, *options):
    """The slices and counters of a trace, read as Perfetto does: sorted by time, with a stack for each track."""
    data = rgp("export", capture, *options).stdout
    trace = Trace.FromString(data)
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == len(data), "a field is not in Perfetto's schema"
    tracks = {}
    for packet in trace.packet:
        assert packet.trusted_packet_sequence_id
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            assert track.uuid not in tracks
            tracks[track.uuid] = (*(tracks[track.parent_uuid] if track.parent_uuid else ()), track.name)
    timed = [packet for packet in trace.packet if packet.HasField("track_event")]
    stacks, slices, counters = defaultdict(list), defaultdict(list), defaultdict(list)
    for packet in sorted(timed, key=lambda packet: packet.timestamp):
        assert packet.HasField("timestamp")
        event, time = packet.track_event, packet.timestamp
        stack, track = stacks[event.track_uuid], tracks[event.track_uuid]
        if event.type == TrackEvent.TYPE_COUNTER:
            counters[track[1:]].append((time, event.double_counter_value))
        elif event.type == TrackEvent.TYPE_SLICE_END:
            stack.pop().end = time
        else:
            arguments = {one.name: getattr(one, one.WhichOneof("value")) for one in event.debug_annotations}
            parent = stack[-1] if stack else None
            made = SimpleNamespace(name=event.name, start=time, end=time, track=track, parent=parent, args=arguments)
            slices[event.categories[0]].append(made)
            if event.type == TrackEvent.TYPE_SLICE_BEGIN:
                stack.append(made)
    assert not any(stacks.values()), "a slice never ends"
    clocks = {packet.timestamp_clock_id for packet in timed}
    return SimpleNamespace(slices=slices, counters=counters, clocks=clocks, first=trace.packet[0])


def test_every_event_and_region_keeps_its_times(capture):
    slices, origin = export(capture).slices, table("summary", capture)[0]["cpu_origin"] or 0
    events = [one for kind in ("draw", "dispatch", "barrier", "event") for one in slices[kind]]
    assert not any(one.parent for one in events)
    found = sorted((one.args["event"], one.start - origin, one.end - origin) for one in events)
    assert found == [(row["event"], row["start_ns"], row["end_ns"]) for row in table("events", capture)]
    found = sorted((one.name, one.start - origin, one.end - origin) for one in slices["region"])
    assert found == sorted((row["name"], row["start_ns"], row["end_ns"]) for row in table("regions", capture))


def test_occupancy_adds_up_to_the_summary(capture):
    (summary,), steps = table("summary", capture), export(capture).counters["Occupancy", "all stages"]
    area = sum(value / 100 * (end - start) for (start, value), (end, _) in pairwise(steps))
    assert area == pytest.approx((summary["occupancy"] or 0) * (summary["busy_ns"] or 0), rel=1e-6)


def test_folded_stacks_add_up_to_the_busy_time(capture):
    lines = rgp("export", capture, "--format", "folded").stdout.decode().splitlines()
    assert sum(int(line.rsplit(" ", 1)[1]) for line in lines) == (table("summary", capture)[0]["busy_ns"] or 0)


def test_regions_nest_and_events_have_their_columns():
    slices = export(DEMO).slices
    nested = [one for one in slices["region"] if one.parent]
    assert "Bloom" in {one.name for one in nested}
    assert all(one.args["region"] == f"{one.parent.args['region']}/{one.name}" for one in nested)
    for kind, name in [("dispatch", "dispatches"), ("draw", "draws"), ("barrier", "barriers")]:
        expected = [{key: value for key, value in row.items() if value is not None} for row in table(name, DEMO)]
        assert sorted((one.args for one in slices[kind]), key=lambda args: args["event"]) == expected
    assert {one.track[1] for one in slices["dispatch"]} == {"Queue: graphics", "Queue: compute 1.0"}


def test_a_counter_takes_each_value_at_the_start_of_its_sample():
    counters, origin = export(DEMO).counters, table("summary", DEMO)[0]["cpu_origin"]
    samples = [row for row in table("counters", DEMO) if row["counter"] == "L2 cache hit"]
    expected = {(origin + row["time_ns"] - row["duration_ns"], row["value"]) for row in samples}
    assert len(counters["Counters", "L2 cache hit"]) > 10
    assert set(counters["Counters", "L2 cache hit"]) <= expected


def test_the_clock_is_the_cpus_only_with_a_calibration():
    trace = export(DEMO)
    assert trace.clocks == {BUILTIN_CLOCK_MONOTONIC}
    assert trace.first.clock_snapshot.primary_trace_clock == BUILTIN_CLOCK_MONOTONIC
    assert export(CAPTURES / "uncalibrated.rgp").clocks == {0}
    assert b"no clock calibration" in rgp("export", CAPTURES / "uncalibrated.rgp").stderr


def test_waves_come_on_request():
    capture = CAPTURES / "labels.rgp"
    origin = table("summary", capture)[0]["cpu_origin"]
    assert not export(capture).slices["wave"]
    waves = export(capture, "--waves").slices["wave"]
    found = Counter((one.args["event"], one.track[-1], one.start - origin, one.end - origin) for one in waves)
    rows = table("waves", capture)
    assert rows
    assert found == Counter((row["event"], f"SIMD {row['simd']}", row["start_ns"], row["end_ns"]) for row in rows)


def test_passes_have_a_track():
    origin = table("summary", DEMO)[0]["cpu_origin"]
    found = sorted((one.args["pass"], one.start - origin, one.end - origin) for one in export(DEMO).slices["pass"])
    assert found
    assert found == [(row["pass"], row["start_ns"], row["end_ns"]) for row in table("passes", DEMO)]


def test_states_come_on_request_and_fill_their_waves():
    capture = CAPTURES / "kernel.rgp"
    assert not export(capture).slices["piece"]
    slices = export(capture, "--states", "--waves").slices
    texts = {row["offset"]: row["text"] for row in table("instructions", capture)}
    expected = Counter(
        (
            row["wave"],
            f"{row['state']} {row['on'] or ''}".strip(),
            texts[row["offset"]],
            row["end_cycles"] - row["start_cycles"],
        )
        for row in table("pieces", capture)
    )
    assert expected
    assert expected == Counter(
        (one.args["wave"], one.name, one.args["instruction"], one.args["cycles"]) for one in slices["piece"]
    )
    first = [one for one in slices["piece"] if one.args["wave"] == slices["piece"][0].args["wave"]]
    assert all(before.end == after.start for before, after in pairwise(first))
    assert (first[0].start, first[-1].end) in {(one.start, one.end) for one in slices["wave"]}


def test_without_a_clock_the_trace_counts_cycles():
    capture = CAPTURES / "no-clock.rgp"
    slices = export(capture, "--states").slices
    ((dispatch,), (row,)) = slices["dispatch"], table("dispatches", capture)
    assert "1 ns stands for 1 cycle" in dispatch.track[0]
    assert dispatch.end - dispatch.start == pytest.approx(row["duration_cycles"], rel=0.02)
    assert not any(name.endswith("_ns") for name in dispatch.args)
    assert slices["piece"]
    assert all(one.end - one.start == one.args["cycles"] for one in slices["piece"])
    assert b"stands for a cycle" in rgp("export", capture).stderr


def test_so_do_the_stacks():
    done = rgp("export", CAPTURES / "no-clock.rgp", "--format", "folded")
    name, cycles = done.stdout.decode().split()
    (dispatch,) = table("dispatches", CAPTURES / "no-clock.rgp")
    assert (name, int(cycles)) == ("gather", pytest.approx(dispatch["duration_cycles"], rel=0.02))
    assert b"count cycles" in done.stderr


def test_a_damaged_capture_says_so():
    (whole,) = export(CAPTURES / "damaged.rgp").slices["capture"]
    assert whole.track[0].endswith("(incomplete capture)")
    assert "lost_packets" in whole.args
    for command in ("export", "report"):
        assert b"incomplete" in rgp(command, CAPTURES / "damaged.rgp").stderr
        assert rgp(command, CAPTURES / "damaged.rgp", "--strict", check=False).returncode == 3


def test_labels_stay_single_frames(tmp_path):
    rgp("export", CAPTURES / "labels.rgp", "--output", tmp_path / "a.FOLDED")
    stacks = [line.rsplit(" ", 1)[0].split(";") for line in (tmp_path / "a.FOLDED").read_text("utf-8").splitlines()]
    assert max(stacks, key=len)[2:] == ['=a/b:c "d" 測定', "pass 2", "<b>blur</b>\N{NO-BREAK SPACE}2"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [(["a.html"], b"rgp report"), (["a.json"], b"rgp events"), (["a.folded", "--waves"], b"leave out --waves")],
)
def test_a_misleading_request_is_refused(tmp_path, options, advice):
    done = rgp("export", DEMO, "--output", tmp_path / options[0], *options[1:], check=False)
    assert done.returncode == 2
    assert advice in done.stderr
    assert not any(tmp_path.iterdir())
