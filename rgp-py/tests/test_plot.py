import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from matplotlib.patches import StepPatch

import rgpy

PLOTS = ["occupancy", "ledger", "timeline", "costliest", "wave_durations", "vgprs", "states", "simd", "live_vgprs"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def cap(demo):
    return rgpy.open(demo)


def area(patch):
    values, edges, baseline = patch.get_data()
    return np.dot(values - baseline, np.diff(edges))


@pytest.mark.parametrize("by", ["stage", "event", "dispatch", "region"])
def test_the_layers_of_occupancy_hold_all_wave_time(cap, by):
    lifetimes = cap.waves().select((pl.col("end_ns") - pl.col("start_ns")).sum()).item()
    drawn = sum(map(area, cap.plot.occupancy(by).patches))
    assert drawn == pytest.approx(lifetimes / cap.summary()["wave_slots"].item())


def test_the_layers_of_the_ledger_are_its_causes_and_fill_the_span(cap):
    ax = cap.plot.ledger()
    causes = [text.get_text().split()[0] for text in reversed(ax.get_legend().get_texts())]
    drawn = dict(zip(causes, map(area, ax.patches), strict=True))
    assert drawn == pytest.approx(dict(cap.ledger(by="cause")["cause", "gpu_ns"].rows()), abs=400)
    assert sum(drawn.values()) == pytest.approx(cap.summary()["span_ns"].item())


def test_frames_queues_and_pipelines_filter_tables_and_plots(cap):
    pipeline = cap.dispatches(queue="compute", frame=0)["pipeline"][0]
    assert cap.events(pipeline=pipeline)["region"].to_list() == ["Light culling"]
    drawn = sum(map(area, cap.plot.ledger(queue="compute").patches))
    assert drawn == pytest.approx(cap.ledger(queue="compute")["gpu_ns"].sum(), abs=400)


def test_folding_the_pauses_of_a_sparse_trace_loses_no_work(corpus):
    cap = rgpy.open(corpus / "tinygrad/gfx1100_gemm_joined.rgp")
    ax = cap.plot.occupancy("dispatch")
    lifetimes = cap.waves().select((pl.col("end_ns") - pl.col("start_ns")).sum()).item()
    drawn = sum(area(patch) for patch in ax.patches if isinstance(patch, StepPatch))
    assert drawn == pytest.approx(lifetimes / cap.summary()["wave_slots"].item())
    spans = ax.xaxis.get_transform().transform(cap.dispatches()["start_ns", "end_ns"].to_numpy().ravel())
    assert np.diff(spans)[::2].sum() > 0.8


def test_the_time_line_has_every_event_and_region(cap):
    bars = [path.get_extents() for lane in cap.plot.timeline().collections for path in lane.get_paths()]
    spans = [*cap.events()["start_ns", "end_ns"].rows(), *cap.regions()["start_ns", "end_ns"].rows()]
    assert sorted((bar.x0, bar.x1) for bar in bars) == sorted(spans)
    assert cap.plot.timeline(from_ns="100us", to_ns=200_000).get_xlim() == (100_000, 200_000)


@pytest.mark.parametrize("of", ["events", "dispatches", "draws", "pipelines", "regions"])
def test_the_costliest_come_first(cap, of):
    widths = [bar.get_width() for bar in cap.plot.costliest(of, top=3).patches]
    assert widths == cap.table(of)["attributed_ns"].sort(descending=True).head(3).to_list()


def test_every_wave_is_in_the_histogram(cap):
    counts = [patch.get_data().values - patch.get_data().baseline for patch in cap.plot.wave_durations().patches]
    assert np.sum(counts) == len(cap.waves())


def test_each_shader_lies_on_its_curve(cap):
    for shader in cap.shaders().iter_rows(named=True):
        curve, place, *_ = cap.plot.vgprs(shader["shader"]).lines
        assert place.get_xydata().tolist() == [[shader["vgprs"], shader["waves_per_simd"]]]
        assert curve.get_ydata()[shader["vgprs"] - 1] == shader["waves_per_simd"]
        plt.close()


@pytest.mark.parametrize("plot", PLOTS)
def test_a_plot_takes_axes_and_text_stays_text(demo, plot):
    _, ax = plt.subplots()
    assert getattr(rgpy.open(demo.read_bytes(), name="$\\nonsense$\x1b").plot, plot)(ax=ax) is ax
    ax.figure.canvas.draw()


def test_a_wrong_choice_lists_the_right_ones(cap):
    with pytest.raises(rgpy.UsageError, match="stage, event"):
        cap.plot.occupancy("colour")


@pytest.mark.filterwarnings("ignore::rgpy.CaptureWarning")
@pytest.mark.parametrize(
    "pattern",
    ["radv-no-gpu/navi31.rgp", "intel/compute.csv", "radv/four_wave.rgp", "rocprofv3/**/*.att", "modelled/cut-*.rgp"],
)
def test_odd_captures_give_a_picture_or_a_reason(corpus, pattern):
    cap = rgpy.open(min(corpus.glob(pattern)))
    assert "<div" in cap._repr_html_()
    for plot in PLOTS:
        ax = getattr(cap.plot, plot)()
        assert ax.has_data() or ax.texts[0].get_text()
