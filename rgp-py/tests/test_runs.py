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
