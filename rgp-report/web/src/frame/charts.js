// The tracks that plot a quantity: occupancy and counters. uPlot draws them from a mean for each pixel.

import { div } from "#dom";
import * as format from "#format";
import { causePaint, emptyCauses } from "#frame/ledger";
import { colour, paint } from "#palette";
import { roundUp } from "#plot/axis";
import uPlot from "#uplot";

/** @import { Frame } from "#frame/model" */
/** @import { Hit, Scene, Track } from "#plot/plot" */
/** @import { Steps } from "#plot/steps" */
/** @import { Fact } from "#widgets" */

/** The room for the scale, left of the plot. */
const SCALE_WIDTH = 64;
const PADDING = 7;

/**
 * @typedef {object} ChartOptions
 * @property {{paint: string, steps: Steps, scale: number}[]} layers Stacked from the bottom, each times its scale.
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
      .map((layer) => ({ fill: () => paint(layer.paint), width: 0, points: { show: false } }));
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
    Object.assign(this.element, { role: "img", ariaLabel: `A chart from 0 to ${tick(top)}` });
    this.element.style.marginLeft = `${-SCALE_WIDTH}px`;
  }

  /** @param {Scene} scene */
  draw({ width, times }) {
    /** @type {(number | null)[][]} */
    const stacked = [];
    for (const { steps, scale } of this.options.layers) {
      const below = stacked[0];
      stacked.unshift(steps.means(times).map((mean, x) => (mean === null ? null : mean * scale + (below?.[x] ?? 0))));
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

/** @type {(layers: {steps: Steps}[]) => number} */
function peakOf(layers) {
  const total = (/** @type {number} */ step) => layers.reduce((sum, { steps }) => sum + (steps.values[step] ?? 0), 0);
  return layers[0]?.steps.values.reduce((/** @type {number} */ peak, _, step) => Math.max(peak, total(step)), 0) ?? 0;
}

/**
 * Occupancy by stage, on a scale that fits the frame and its `peers`. With the ledger, the causes fill the rest.
 * @type {(frame: Frame, peers: Frame[], withLedger: boolean) => Track}
 */
export function occupancyChart(frame, peers, withLedger) {
  const { slots, stages } = frame;
  const alike = peers.filter((peer) => !peer.slots === !slots);
  const causes = withLedger ? emptyCauses(frame) : [];
  // The page's values are rounded, which can take a full GPU just past 100 %.
  let peak = Math.max(...alike.map((peer) => peakOf(peer.stages) / (peer.slots ?? 1))) * 0.999 || 1;
  if (withLedger && alike.some((peer) => emptyCauses(peer).length > 0)) peak = Math.max(peak, 1);
  /** @param {number} waves */
  const amount = (waves) => `${slots ? `${format.percent(waves / slots)} · ` : ""}${format.number(waves)} waves`;
  /** @type {ChartOptions["describe"]} */
  const describe = (means) => {
    const waves = stages.map((_, layer) => means[layer] ?? 0);
    /** @type {Fact[]} */
    const facts = stages.flatMap(({ name }, layer) => (waves[layer] ? [[name, amount(waves[layer])]] : []));
    causes.forEach(({ name }, layer) => {
      const share = means[stages.length + layer];
      if (share) facts.push([`empty: ${format.spaced(name)}`, format.percent(share)]);
    });
    return { title: `Occupancy ${amount(waves.reduce((sum, more) => sum + more, 0))}`, facts };
  };
  return new Chart({
    layers: [
      ...stages.map(({ name, steps }) => ({ paint: name, steps, scale: 1 })),
      ...causes.map(({ name, steps }) => ({ paint: causePaint(name), steps, scale: slots ?? 1 })),
    ],
    top: (slots ?? 1) * (slots && peak > 1 ? peak : roundUp(peak)),
    height: peers.length > 1 ? 110 : 150,
    tick: (waves) => (slots ? `${Number(((100 * waves) / slots).toPrecision(3))} %` : format.number(waves)),
    describe,
  });
}

/** A counter, on a scale that fits it in all `frames`. @type {(counter: Frame["counters"][number], frames: Frame[]) => Track} */
export function counterChart({ name, unit, merged, steps }, frames) {
  const alike = frames.flatMap(({ counters }) => counters.filter((counter) => counter.name === name));
  const peak = Math.max(...alike.map((counter) => peakOf([counter]))) || 1;
  const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
  const isRate = unit === "percent";
  /** @type {ChartOptions["describe"]} */
  const describe = ([mean]) => {
    const value = mean === null ? format.UNKNOWN : format.reading(mean, unit);
    /** @type {Fact[]} */
    const facts = [[isRate ? "Mean of samples" : "Mean per sample", value]];
    if (merged > 1) facts.push(["Resolution", `${merged} samples`]);
    return { title: name, facts };
  };
  return new Chart({
    layers: [{ paint: "counter", steps, scale: 1 }],
    top: isRate ? Math.max(100, peak) : peak,
    height: 50,
    tick: (value) => (isRate || unit === "bytes" ? format.reading(value, unit) : compact.format(value)),
    describe,
  });
}
