import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rgpy


def test_a_folder_a_glob_and_a_list_agree(runs):
    files = sorted((runs / "before").iterdir())
    frames = [rgpy.open(file).dispatches().select(pl.lit(str(file)).alias("capture"), pl.all()) for file in files]
    expected = pl.concat(frames).cast({"capture": pl.Categorical})
    for paths in (runs / "before", f"{runs}/bef*/*.rgp", files, iter(map(str, files))):
        assert_frame_equal(rgpy.read(paths, "dispatches"), expected)


def test_globs_go_in_natural_order_and_real_names_are_not_globs(runs, tmp_path):
    for name in ("run-10.rgp", "run-9.rgp", "a[1].rgp"):
        shutil.copy(runs / "before/run-1.rgp", tmp_path / name)
    read = rgpy.read([tmp_path / "run-*", tmp_path / "a[1].rgp"], "summary")["capture"]
    assert read.to_list() == [str(tmp_path / name) for name in ("run-9.rgp", "run-10.rgp", "a[1].rgp")]
    with pytest.raises(FileNotFoundError, match="no file matches"):
        rgpy.read(tmp_path / "*.att", "summary")
    with pytest.raises(rgpy.UsageError, match="no files"):
        rgpy.read([], "summary")


def test_options_reach_each_file(runs):
    assert rgpy.read(runs / "before", "events", event=1)["event"].to_list() == [1] * 6


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(2)])
def test_a_bad_file_raises_or_is_skipped_with_a_report(demo, junk, cut, executor):
    def read(paths, **options):
        return rgpy.read(paths, "summary", executor=executor, **options)

    with pytest.raises(rgpy.FormatError, match="junk"):
        read([demo, junk])
    with pytest.warns(rgpy.SkippedWarning, match="junk") as caught:
        assert read([junk, demo, cut], on_error="skip", strict=True)["capture"].to_list() == [str(demo)]
    failures = pickle.loads(pickle.dumps(caught[0].message)).failures
    assert {name: type(error) for name, error in failures.items()} == {
        str(junk): rgpy.FormatError,
        str(cut): rgpy.IncompleteError,
    }
    told = {}
    assert len(read([junk, demo], on_error=told.__setitem__)) == 1
    assert list(told) == [str(junk)]
    with pytest.raises(rgpy.FormatError):
        read([junk], on_error="skip")
    with pytest.warns(rgpy.CaptureWarning) as caught:
        assert read([demo, cut])["complete"].to_list() == [True, False]
    assert caught[0].category is rgpy.IncompleteWarning


def test_the_progress_bar(runs, capsys):
    rgpy.read(runs, "summary")
    assert capsys.readouterr().err == ""
    rgpy.read(runs, "summary", progress=True)
    assert "12/12" in capsys.readouterr().err
