import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rgpy


@pytest.fixture(scope="module")
def builds(runs):
    return runs / "before", runs / "after"


def test_compare_gives_the_commands_table(builds, rgp):
    rows = rgpy.compare(*builds)
    assert rows.to_dicts() == json.loads(rgp("compare", *builds, "--format", "json").stdout)
    lighting = rows.filter(level="region", key="Lighting").row(0, named=True)
    assert lighting["verdict"] == "slower"
    assert "48 → 104" in lighting["cause"]


def test_the_parts_add_up_to_each_change(builds):
    found = rgpy.Comparison(*builds)
    sums = dict(found.parts.group_by("row").agg(pl.col("lost_ns").sum()).rows())
    assert [sums.get(row, 0) for row in range(found.rows.height)] == found.rows["lost_ns"].to_list()
    assert found.parts.filter(key="Lighting").select("part", "cause").row(0) == ("fewer_in_flight", "limit")


def test_a_shader_has_the_commands_tally_and_listings(root, rgp):
    builds = [root / "testdata/kernel" / build for build in ("fast", "slow")]
    shader = rgpy.Comparison(*builds).shader()
    command = ("compare", *builds, "--shader", "*", "--format")
    assert shader.listings.to_dicts() == json.loads(rgp(*command, "json").stdout)
    assert shader.tally.to_dicts() == json.loads(rgp(*command, "json", "--tally").stdout)
    assert shader.markdown() == rgp(*command, "markdown").stdout.decode()


def test_runs_can_be_globs_lists_and_open_captures(builds):
    base, new = builds
    assert_frame_equal(rgpy.compare(base / "*.rgp", map(rgpy.open, sorted(new.iterdir()))), rgpy.compare(base, new))
    with pytest.raises(rgpy.UsageError, match="no runs"):
        rgpy.compare([], new)


def test_a_comparison_has_the_answer_in_every_form(builds, rgp, tmp_path):
    found = rgpy.Comparison(*builds)
    assert found.has_regression
    assert "Lighting" in found.markdown()
    rgp("compare", *builds, "--output", tmp_path / "diff.html")
    assert found.report().html == (tmp_path / "diff.html").read_text("utf-8")
    assert not rgpy.Comparison(builds[0], builds[0]).may_have_regression


def test_too_few_runs_do_not_pass_a_slowdown(builds):
    base, new = builds
    slower = rgpy.Comparison(base / "run-1.rgp", new / "run-1.rgp")
    assert (slower.passed, slower.needs_more_runs, slower.has_regression) == (False, True, False)
    assert rgpy.Comparison(base / "run-1.rgp", base / "run-2.rgp").passed
    assert not rgpy.Comparison(base, new).passed


def test_thresholds(builds):
    for limits in ({"threshold": "900%"}, {"min_ns": "1s"}):
        assert "slower" not in rgpy.compare(*builds, **limits)["verdict"].to_list()
    with pytest.raises(rgpy.UsageError, match="5%"):
        rgpy.compare(*builds, threshold=5)


def test_lost_work_is_refused(demo, cut, tmp_path):
    with pytest.raises(rgpy.IncompleteError, match=r"cut\.rgp"):
        rgpy.compare(demo, cut)
    (budget := tmp_path / "budget.toml").write_text('version = 1\nframe.busy_ns.max = "1s"\n')
    with pytest.raises(rgpy.IncompleteError, match=r"cut\.rgp"):
        rgpy.check(cut, budget)


def test_a_written_budget_holds_until_the_regression(builds, rgp, tmp_path):
    (base, new), budget = builds, tmp_path / "budget.toml"
    rgpy.write_budget(base, budget)
    assert set(rgpy.check(base, budget)["verdict"]) == {"within"}
    checks = rgpy.check(new, budget)
    assert "broken" in checks["verdict"].to_list()
    assert checks.to_dicts() == json.loads(rgp("check", new, "--budget", budget, "--format", "json").stdout)
    with pytest.raises(rgpy.UsageError, match="exists"):
        rgpy.write_budget(new, budget)


def test_trend_finds_the_step_and_plots_it(builds, rgp):
    rows = rgpy.trend(builds)
    assert rows.to_dicts() == json.loads(rgp("trend", *builds, "--format", "json").stdout)
    assert rows.filter(key="Lighting")["capture"].to_list() == [str(builds[1] / "run-1.rgp")]

    found = rgpy.Trend(builds)
    line, mark = found.plot("Lighting").lines
    assert list(line.get_ydata()) == rgpy.read(builds, "regions").filter(region="Lighting")["attributed_ns"].to_list()
    assert list(mark.get_xdata()) == [6]
    assert found.plot().get_legend().get_texts()[0].get_text() == "whole capture"
    with pytest.raises(rgpy.UsageError, match="Nowhere"):
        found.plot("Nowhere")
    plt.close("all")


def test_a_store_stands_in_for_its_captures(builds, tmp_path):
    (base, new), store = builds, tmp_path / "store"
    assert rgpy.ingest(base, store, tags={"build": 1}).stored == 6
    assert rgpy.ingest(new / "*.rgp", store, tags={"build": 2}).stored == 6
    assert rgpy.ingest(base, store, tags={"build": 1}) == rgpy.Ingested(0, 6, 0, 0, {})

    direct, stored = rgpy.read(builds, "dispatches"), rgpy.read(store, "dispatches")
    assert_frame_equal(stored.select(direct.columns), direct)
    assert set(rgpy.read(f"{store}#build=2*", "summary")["build"]) == {"2"}
    assert len(rgpy.read([base, store], "summary")) == 18
    assert_frame_equal(rgpy.compare(f"{store}#build=1", f"{store}#build=2"), rgpy.compare(base, new))
    changes = rgpy.trend(store)
    assert set(changes["tags", "build"].rows()) == {("build=2", "2")}
    assert_frame_equal(changes.drop("tags", "build"), rgpy.trend(builds).drop("tags"))
    direct, stored = (rgpy.read(source, "stages", region="Post") for source in (builds, store))
    assert_frame_equal(stored.select(direct.columns), direct)
    # The store lacks these rows, and the captures are still there.
    direct, stored = (rgpy.read(source, "counters", by="event") for source in (builds, store))
    assert_frame_equal(stored.select(direct.columns), direct)


def test_a_suite_is_compared_and_followed_by_benchmark(builds, tmp_path):
    night = tmp_path / "nights"
    for build in range(1, 9):
        for benchmark, source in ("steady", builds[0]), ("changed", builds[build > 4]):
            (night / str(build) / benchmark).mkdir(parents=True)
            for run in range(1, 5):
                shutil.copy(source / f"run-{(run + build) % 6 + 1}.rgp", night / f"{build}/{benchmark}/run-{run}.rgp")
    found = rgpy.Comparison(night / "4", night / "5")
    assert found.headline == "Regression in 1 of 2 benchmarks."
    assert set(found.rows.filter(verdict="slower")["benchmark"]) == {"changed"}
    assert found.report(benchmark="steady").html != found.report().html

    with ThreadPoolExecutor(2) as pool:
        assert rgpy.ingest(night, tmp_path / "store", tags_from_path="{build}/{benchmark}", executor=pool).stored == 64
    trend = rgpy.Trend(tmp_path / "store")
    assert set(trend.rows["benchmark", "build"].rows()) == {("changed", "5")}
    assert "`build=5`" in trend.markdown()
    ax = trend.plot()
    assert {"changed: whole capture", "steady: whole capture"} <= {text.get_text() for text in ax.get_legend().texts}
    assert ax.xaxis.get_major_formatter()(4, 0) == "5"
    assert len(trend.plot("Lighting", benchmark="steady").lines) == 1
    plt.close("all")


def test_ingest_goes_on_past_bad_files_and_marks_incomplete_ones(builds, junk, cut, tmp_path):
    store = tmp_path / "store"
    with pytest.warns(rgpy.SkippedWarning, match="junk"), pytest.warns(rgpy.IncompleteWarning):
        result = rgpy.ingest([junk, cut, builds[0]], store, instructions=False)
    assert (result.stored, result.incomplete, list(result.failed)) == (7, 1, [str(junk)])
    with pytest.warns(rgpy.IncompleteWarning, match="1 of its captures"):
        rgpy.read(store, "events")
    with pytest.raises(rgpy.IncompleteError):
        rgpy.read(store, "events", strict=True)
