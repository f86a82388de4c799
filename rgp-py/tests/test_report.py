import html
import shutil

import pytest

import rgpy


def test_the_report_is_the_commands_page(demo, rgp, tmp_path):
    report = rgpy.open(demo).report()
    report.save(tmp_path / "ours.html")
    rgp("report", demo, "--output", tmp_path / "theirs.html")
    assert (tmp_path / "ours.html").read_bytes() == (tmp_path / "theirs.html").read_bytes()
    assert html.unescape(report._repr_html_().split('srcdoc="')[1].split('"')[0]) == report.html


def test_so_is_a_redacted_one(demo, rgp, tmp_path):
    rgp("report", demo, "--redact", "--output", tmp_path / "theirs.html")
    assert rgpy.open(demo).report(redact=True).html == (tmp_path / "theirs.html").read_text("utf-8")


def test_the_trace_is_the_commands(demo, rgp, tmp_path):
    cap, ours, theirs = rgpy.open(demo), tmp_path / "ours.pftrace", tmp_path / "theirs.pftrace"
    for flags in ([], ["--waves"], ["--states"]):
        cap.export(ours, waves="--waves" in flags, states="--states" in flags)
        rgp("export", demo, "--output", theirs, *flags)
        assert ours.read_bytes() == theirs.read_bytes()


def test_folded_stacks_add_up(demo):
    cap = rgpy.open(demo)
    assert sum(int(line.split()[-1]) for line in cap.folded_stacks().splitlines()) == cap.summary()["busy_ns"].item()


def test_a_capture_is_never_overwritten(demo, tmp_path):
    cap = rgpy.open(path := shutil.copy(demo, tmp_path))
    with pytest.raises(rgpy.UsageError, match="would be lost"):
        cap.export(path)
    with pytest.raises(rgpy.FileError, match="absent"):
        cap.export(tmp_path / "absent/frame.pftrace")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [demo.read_bytes()]
