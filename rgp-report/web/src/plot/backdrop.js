// What lies behind all tracks: the ruler with its grid, the shortened gaps and the selection.

import { surface } from "#dom";
import * as format from "#format";
import { colour } from "#palette";
import { roundUp } from "#plot/axis";

/** @import { Span } from "#plot/axis" */
/** @import { Scene } from "#plot/plot" */

export const RULER_HEIGHT = 24;
/** The least pixels between ticks. */
const TICK_SPACING = 100;

/** @type {(canvas: HTMLCanvasElement, scene: Scene, height: number, selected: Span | null) => void} */
export function drawBackdrop(canvas, scene, height, selected) {
  const context = surface(canvas, scene.width, height);
  /** @param {number} time */
  const pixel = (time) => Math.round(Math.min(Math.max(scene.pixel(scene.axis.position(time)), -9), scene.width + 9));
  /** @type {(name: string, span: Span) => void} */
  const band = (name, [start, end]) => {
    context.fillStyle = colour(name);
    context.fillRect(pixel(start), 0, Math.max(1, pixel(end) - pixel(start)), height);
  };

  /** @type {Span[]} */
  const taken = [];
  /** Writes on the ruler, unless there is no room. @type {(text: string, left: number) => void} */
  const label = (text, left) => {
    const right = left + context.measureText(text).width;
    if (left < 0 || right > scene.width || taken.some((other) => left < other[1] + 8 && other[0] < right + 8)) return;
    taken.push([left, right]);
    context.fillStyle = colour("faint");
    context.fillText(text, left, RULER_HEIGHT / 2);
  };

  for (const gap of scene.axis.gaps) {
    const [left, right] = gap.map(pixel);
    if (right === left) continue;
    band("gap", gap);
    if (right - left < 40) continue;
    const length = format.durationIn(scene.unit, gap[1] - gap[0]);
    const text = [`${length} idle`, length].find((text) => context.measureText(text).width < right - left);
    if (text) label(text, (left + right - context.measureText(text).width) / 2);
  }
  if (selected) band("highlight", selected);

  const step = Math.max(1, roundUp(((scene.to - scene.from) / scene.width) * TICK_SPACING));
  for (const [start, end] of scene.axis.stretches(scene.from, scene.to)) {
    const first = Math.ceil(start / step) * step;
    if (first > end && scene.axis.gaps.length) label(format.instantIn(scene.unit, start), pixel(start));
    for (let time = first; time <= end; time += step) {
      context.fillStyle = colour("tick");
      context.fillRect(pixel(time), 6, 1, RULER_HEIGHT - 6);
      context.fillStyle = colour("grid");
      context.fillRect(pixel(time), RULER_HEIGHT, 1, height);
      label(format.instantIn(scene.unit, time, step, end), pixel(time) + 5);
    }
  }
}
