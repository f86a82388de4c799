import pickle
import shutil

import pytest

import rgpy


@pytest.fixture
def run(runs, tmp_path):
    folder = tmp_path / "run-1"
    folder.mkdir()
    for number in (1, 2, 3):
        shutil.copy(runs / f"before/run-{number}.rgp", folder / f"capture-{number:06}.rgp")
    return folder


def test_a_run_that_lost_captures_is_incomplete_however_it_is_reached(run):
    (run / "INCOMPLETE.txt").write_text("Capture 4 was lost.\n")
    file = run / "capture-000001.rgp"
    for paths in (run, run.parent, file, f"{run}/*.rgp"):
        with pytest.raises(rgpy.IncompleteError, match="Capture 4 was lost"):
            rgpy.read(paths, "events", strict=True)
    for capture in (rgpy.open(file), pickle.loads(pickle.dumps(rgpy.open(file)))):
        with pytest.warns(rgpy.IncompleteWarning, match="Capture 4 was lost"):
            assert not capture.summary()["complete"].item()


def test_a_run_is_one_capture(run):
    files = sorted(map(str, run.iterdir()))
    capture = rgpy.open(run)
    events = capture.events()
    assert capture.files == files == events["capture"].unique(maintain_order=True).to_list()
    assert events["event"].to_list() == list(range(len(events)))
    assert len(capture.pipelines()) == len(rgpy.open(files[0]).pipelines())
    for same in (rgpy.open(files), pickle.loads(pickle.dumps(capture)), pickle.loads(pickle.dumps(rgpy.open(files)))):
        assert same.events().equals(events)
    assert rgpy.read(run.parent, "summary")["run"].to_list() == [str(run)]
    assert rgpy.read(run, "summary", each=True)["capture"].to_list() == files
    assert "<html" in capture.report().html
    assert "run-1" in capture._repr_html_()


def test_check_limits_the_whole_run_and_writes_for_ci(run, tmp_path):
    budget = tmp_path / "budget.toml"
    budget.write_text("version = 1\ndispatches.rows.max = 5\n")
    for source in (run, rgpy.open(run)):
        checks = rgpy.check(source, budget, markdown=tmp_path / "pr.md", junit=tmp_path / "junit.xml")
        assert checks.select("value", "verdict").rows() == [(6, "broken")]
    assert "Over the budget" in (tmp_path / "pr.md").read_text()
    assert 'failures="1"' in (tmp_path / "junit.xml").read_text()
    with pytest.raises(rgpy.UsageError, match="this is the budget"):
        rgpy.check(run, budget, junit=budget)
