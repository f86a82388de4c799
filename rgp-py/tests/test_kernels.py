"""The listing and the plots of a kernel."""

import shutil

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest

import rgpy


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def slow(root):
    return rgpy.open(root / "testdata/kernel/slow")


@pytest.fixture(scope="module")
def fast(root):
    return rgpy.open(root / "testdata/kernel/fast")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_listing_is_the_commands(fast, rgp, monkeypatch):
    monkeypatch.setenv("COLUMNS", "90")
    assert str(fast.listing(width=90)) == rgp("instructions", fast.name).stdout.decode().rstrip()
    assert str(fast.listing(width=90, all=True)) == rgp("instructions", fast.name, "--all").stdout.decode().rstrip()


def test_source_stays_text_in_a_notebook(slow, tmp_path):
    run = shutil.copytree(slow.name, tmp_path / "run")
    next(run.glob("*/source_*")).write_text("<script>\x1b[31m\n" * 10)
    html = rgpy.open(run).listing()._repr_html_()
    assert "&lt;script&gt;\\u{1b}[31m" in html
    assert "<script>" not in html
    assert "\x1b" not in html
    assert html.count("<span") == html.count("</span>") > 0


def test_an_empty_listing_says_why(slow):
    assert "no kernel that ran matches" in str(slow.listing(kernel="gemm"))


def test_the_states_of_two_builds_are_as_long_as_their_waves_live(slow, fast):
    ax = slow.plot.states(fast, scale="cycles")
    for place, capture in enumerate([slow, fast]):
        widths = [bar.get_width() for bar in ax.patches if round(bar.get_center()[1]) == place]
        assert sum(widths) == pytest.approx(capture.kernels()["wave_cycles"].item())
    assert ax.get_yticklabels()[0].get_text().startswith("slow: column_norms\nmemory_latency")


def test_the_states_of_each_shader_fill_its_bar(demo):
    ax = rgpy.open(demo).plot.states(top=5)
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(5)


def test_a_simd_shows_the_whole_lives_of_its_waves(slow):
    pieces = slow.pieces()
    ax = slow.plot.simd()
    widths = [np.ptp(path.vertices[:, 0]) for boxes in ax.collections[:-1] for path in boxes.get_paths()]
    assert sum(widths) == pieces.select((pl.col("end_cycles") - pl.col("start_cycles")).sum()).item()
    assert "wait for memory" in legend(ax)
    assert slow.plot.simd(limit=100).get_xlabel().startswith("the first")


def test_live_registers_follow_the_code(fast):
    ax = fast.plot.live_vgprs()
    assert ax.lines[0].get_xydata().tolist() == fast.instructions()["offset", "live_vgprs"].to_numpy().tolist()
    # Eight rows, the sum and two addresses.
    assert legend(ax)[1].startswith("peak: 11 at")


def test_fewer_registers_are_not_advised_where_the_launchs_lds_is_the_limit(slow, tmp_path):
    run = shutil.copytree(slow.name, tmp_path / "run")
    (run / "1_kernel_trace.csv").write_text("Dispatch_Id,Kernel_Name,LDS_Block_Size\n1,column_norms,16384\n")
    ax = rgpy.open(run).plot.vgprs()
    assert legend(ax) == ["now: 4 VGPRs, 4 waves\nheld back by lds:\nfewer VGPRs would not help"]
    assert max(ax.lines[0].get_ydata()) == 4
    assert ax.get_title("left") == "Occupancy against VGPRs · column_norms (cs)"


@pytest.mark.filterwarnings("ignore::rgpy.CaptureWarning")
def test_without_a_clock_the_plots_count_cycles(corpus):
    cap = rgpy.open(corpus / "kernels/aiter/n128-orig")
    assert cap.summary()["busy_ns"].item() is None
    cycles = cap.dispatches()["duration_cycles"].item()
    for ax in cap.plot.occupancy(), cap.plot.timeline():
        assert (ax.get_xlabel(), np.ptp(ax.get_xlim())) == ("cycles", pytest.approx(cycles, rel=0.01))
    assert cap.plot.costliest().patches[0].get_width() == pytest.approx(cycles, rel=0.01)
    assert cap.plot.wave_durations().patches[0].get_data().values.sum() == len(cap.waves())
    assert " cycles" in cap._repr_html_()
