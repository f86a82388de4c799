// Where times lie along the time line. Long idle gaps can be shortened, so that brief kernels far apart stay visible.

import { floorIndex } from "#plot/steps";

/** @typedef {[start: number, end: number]} Span */

/** Of the time outside gaps: the most that one shortened gap takes, and that all take together. */
const GAP_SHARE = 0.1;
const ALL_GAPS_SHARE = 0.35;

/** A position is the time from the start of the extent, less what the gaps before it were shortened by. */
export class Axis {
  /**
   * @param {Span} extent
   * @param {Span[]} gaps The gaps to shorten, in order and within the extent.
   */
  constructor([start, end], gaps) {
    const kept = gaps.reduce((sum, gap) => sum - (gap[1] - gap[0]), end - start);
    const width = Math.max(1, kept * Math.min(GAP_SHARE, ALL_GAPS_SHARE / gaps.length));
    this.gaps = gaps.filter((gap) => gap[1] - gap[0] > width);
    this.times = [start, ...this.gaps.flat(), end];
    this.positions = [0];
    for (let knot = 1; knot < this.times.length; knot++) {
      const length = knot % 2 ? this.times[knot] - this.times[knot - 1] : width;
      this.positions.push(this.positions[knot - 1] + length);
    }
    this.length = this.positions[this.positions.length - 1];
  }

  /** @param {number} time */
  position(time) {
    return interpolate(time, this.times, this.positions);
  }

  /** @param {number} position */
  time(position) {
    return interpolate(position, this.positions, this.times);
  }

  /** The times between two positions in which the axis is true to scale. @type {(from: number, to: number) => Span[]} */
  stretches(from, to) {
    const [first, last] = [this.time(from), this.time(to)];
    const bounds = [-Infinity, ...this.gaps.flat(), Infinity];
    /** @type {Span[]} */
    const stretches = [];
    for (let index = 0; index < bounds.length; index += 2) {
      const [start, end] = [Math.max(bounds[index], first), Math.min(bounds[index + 1], last)];
      if (start <= end) stretches.push([start, end]);
    }
    return stretches;
  }
}

/** Beyond the first and last knots, the slope is 1. @type {(value: number, from: number[], to: number[]) => number} */
function interpolate(value, from, to) {
  const knot = floorIndex(from, value);
  const isBetween = value > from[knot] && knot + 1 < from.length;
  return to[knot] + (value - from[knot]) * (isBetween ? (to[knot + 1] - to[knot]) / (from[knot + 1] - from[knot]) : 1);
}

/** The least of 1, 2 or 5 times a power of ten that is no less than `value`. @param {number} value */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}
