// The tracks that plot a quantity: occupancy and counters. uPlot draws them from a mean for each pixel.

import { roundUp } from "#axis";
import { div } from "#dom";
import * as format from "#format";
import { colour, paint } from "#palette";
import uPlot from "#uplot";

/** @import { Frame } from "#frame" */
/** @import { Steps } from "#steps" */
/** @import { Hit, Scene, Track } from "#tracks" */

/** The room for the scale, left of the plot. */
const SCALE_WIDTH = 64;
const PADDING = 7;

/**
 * @typedef {object} ChartOptions
 * @property {{name: string, steps: Steps}[]} layers Stacked from the bottom. Each is named for its paint.
 * @property {number} top
 * @property {number} height
 * @property {(value: number) => string} tick
 * @property {(means: (number | null)[]) => Hit | null} describe
 */

/** @implements {Track} */
class Chart {
  element = div("chart");

  /** @param {ChartOptions} options */
  constructor(options) {
    this.options = options;
    const { layers, top, height, tick } = options;
    const series = layers
      .toReversed()
      .map(({ name }) => ({ fill: () => paint(name), width: 0, points: { show: false } }));
    /** @type {uPlot.Axis} */
    const scale = {
      size: SCALE_WIDTH,
      font: "10px Inter, system-ui, sans-serif",
      stroke: () => colour("faint"),
      grid: { stroke: () => colour("grid"), width: 1 },
      ticks: { show: false },
      splits: () => (height > 80 ? [0, top / 2, top] : [0, top]),
      values: (_, splits) => splits.map(tick),
    };
    /** @type {uPlot.Options} */
    const settings = {
      width: 2 * SCALE_WIDTH,
      height,
      padding: [PADDING, 0, PADDING, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false }, y: { range: [0, top] } },
      axes: [{ show: false }, scale],
      series: [{}, ...series],
    };
    this.plot = new uPlot(settings, [[], ...layers.map(() => [])], this.element);
    this.element.style.marginLeft = `${-SCALE_WIDTH}px`;
  }

  /** @param {Scene} scene */
  draw({ width, times }) {
    /** @type {(number | null)[][]} */
    const stacked = [];
    for (const { steps } of this.options.layers) {
      const below = stacked[0];
      stacked.unshift(steps.means(times).map((mean, x) => (mean === null ? null : mean + (below?.[x] ?? 0))));
    }
    this.plot.batch(() => {
      const size = { width: width + SCALE_WIDTH, height: this.options.height };
      if (this.plot.width !== size.width) this.plot.setSize(size);
      this.plot.setData([stacked[0].map((_, x) => x), ...stacked]);
    });
  }

  /** @type {Track["hit"]} */
  hit({ times }, x) {
    const pixel = times.subarray(Math.floor(x), Math.floor(x) + 2);
    return this.options.describe(this.options.layers.map(({ steps }) => steps.means(pixel)[0] ?? null));
  }
}

/** The waves that make 100 %, or null if the capture does not say. @param {Frame} frame */
function slotsOf(frame) {
  return frame.tables.summary.number("wave_slots", 0) || null;
}

/** @type {(layers: {steps: Steps}[]) => number} */
function peakOf(layers) {
  const total = (/** @type {number} */ step) => layers.reduce((sum, { steps }) => sum + (steps.values[step] ?? 0), 0);
  return layers[0]?.steps.values.reduce((/** @type {number} */ peak, _, step) => Math.max(peak, total(step)), 0) ?? 0;
}

/** Occupancy by stage, on a scale that fits the frame and its `peers`. @type {(frame: Frame, peers: Frame[]) => Track} */
export function occupancyChart(frame, peers) {
  const slots = slotsOf(frame);
  const alike = peers.filter((peer) => !slotsOf(peer) === !slots);
  // The page's values are rounded, which can take a full GPU just past 100 %.
  const peak = Math.max(...alike.map((peer) => peakOf(peer.stages) / (slotsOf(peer) ?? 1))) * 0.999 || 1;
  /** @param {number} waves */
  const amount = (waves) => `${slots ? `${format.percent(waves / slots)} · ` : ""}${format.number(waves)} waves`;
  return new Chart({
    layers: frame.stages,
    top: (slots ?? 1) * (slots && peak > 1 ? peak : roundUp(peak)),
    height: peers.length > 1 ? 110 : 150,
    tick: (waves) => (slots ? `${Number(((100 * waves) / slots).toPrecision(3))} %` : format.number(waves)),
    describe: (means) => ({
      title: `Occupancy ${amount(means.reduce((/** @type {number} */ sum, mean) => sum + (mean ?? 0), 0))}`,
      facts: means.flatMap((mean, layer) => (mean ? [[frame.stages[layer].name, amount(mean)]] : [])),
    }),
  });
}

/** @type {(counter: Frame["counters"][number]) => Track} */
export function counterChart({ name, unit, merged, steps }) {
  const peak = peakOf([{ steps }]) || 1;
  const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
  const isRate = unit === "percent";
  return new Chart({
    layers: [{ name: "counter", steps }],
    top: isRate ? Math.max(100, peak) : peak,
    height: 50,
    tick: (value) => (isRate || unit === "bytes" ? format.reading(value, unit) : compact.format(value)),
    describe: ([mean]) => ({
      title: name,
      facts: [
        [isRate ? "Mean of samples" : "Mean per sample", mean === null ? format.UNKNOWN : format.reading(mean, unit)],
        ...(merged > 1 ? [/** @type {[string, string]} */ (["Resolution", `${merged} samples`])] : []),
      ],
    }),
  });
}
