// The track of one wave slot. Close up it draws each piece; from afar, each pixel stacks the states by their time.

import { element, surface } from "#dom";
import { colour } from "#palette";
import { floorIndex } from "#plot/steps";

/** @import { Piece, Wave } from "#kernel/pieces" */
/** @import { Hit, Scene, Track } from "#plot/plot" */

/** In pixels. The strip above the pieces marks the chosen instruction. */
const STRIP = 7;
const MIN_MARK_WIDTH = 3;
const MIN_MEAN_WIDTH = 4;
const MIN_LABEL_WIDTH = 44;

/**
 * @typedef {object} LaneHost
 * @property {number} laneHeight In pixels.
 * @property {string[]} paints For each of the SIMD's states.
 * @property {number[]} stackOrder Those states, from the bottom of a pixel.
 * @property {number} marked The chosen one of the SIMD's instructions, or -1.
 * @property {Piece | null} piece The piece that is selected.
 * @property {(piece: Piece) => string} labelOf
 * @property {(piece: Piece) => Hit} hitOf
 */

/** The pieces of a wave from `first` up to `last`. @typedef {{wave: Wave, first: number, last: number}} Run */

/** @implements {Track} */
export class Lane {
  element = element("canvas");

  /** @param {Wave[]} waves In order. @param {LaneHost} host */
  constructor(waves, host) {
    this.waves = waves;
    this.host = host;
    this.starts = waves.map(({ edges }) => edges[0]);
  }

  /** @param {Scene} scene */
  draw(scene) {
    const context = surface(this.element, scene.width, this.host.laneHeight);
    const runs = this.#visible(scene.from, Math.min(scene.to, scene.axis.length));
    const count = runs.reduce((sum, { first, last }) => sum + last - first, 0);
    if (count * MIN_MEAN_WIDTH <= scene.width) this.#drawPieces(context, scene, runs);
    else this.#drawMixture(context, scene, runs);

    context.fillStyle = colour("text");
    if (runs.length * MIN_LABEL_WIDTH < scene.width) {
      for (const { wave } of runs)
        context.fillRect(Math.round(scene.pixel(wave.edges[0])), STRIP, 1, this.host.laneHeight);
    }
    if (this.host.marked >= 0) this.#drawMarks(context, scene, runs);
    const { piece } = this.host;
    if (piece?.wave.slot === this.waves[0].slot) {
      const [left, right] = pixelsOf(scene, piece.wave, piece.index);
      context.strokeStyle = colour("text");
      context.lineWidth = 2;
      context.strokeRect(left, STRIP + 1, right - left, this.host.laneHeight - STRIP - 2);
    }
  }

  /** @type {Track["hit"]} */
  hit(scene, x) {
    const time = scene.from + (x / scene.width) * (scene.to - scene.from);
    const wave = this.waves[floorIndex(this.starts, time)];
    const index = floorIndex(wave.edges, time);
    return time >= wave.edges[0] && index < wave.lengths.length ? this.host.hitOf({ wave, index }) : null;
  }

  /** @type {(from: number, to: number) => Run[]} */
  #visible(from, to) {
    const waves = this.waves.slice(floorIndex(this.starts, from), floorIndex(this.starts, to) + 1);
    return waves.flatMap((wave) => {
      const first = floorIndex(wave.edges, from);
      const last = Math.min(floorIndex(wave.edges, to) + 1, wave.lengths.length);
      return first < last && wave.edges[0] < to ? [{ wave, first, last }] : [];
    });
  }

  /** @type {(context: CanvasRenderingContext2D, scene: Scene, runs: Run[]) => void} */
  #drawPieces(context, scene, runs) {
    for (const { wave, first, last } of runs) {
      for (let index = first; index < last; index++) {
        const [left, right] = pixelsOf(scene, wave, index);
        const gap = right - left > 2 * MIN_MEAN_WIDTH ? 1 : 0;
        context.fillStyle = colour(this.host.paints[wave.states[index]]);
        context.fillRect(left, STRIP, right - left - gap, this.host.laneHeight - STRIP);
        if (right - left < MIN_LABEL_WIDTH) continue;
        const label = this.host.labelOf({ wave, index });
        const start = Math.max(left, 0) + 4;
        const fits = Math.floor((label.length * (right - start - 4)) / context.measureText(label).width);
        if (fits < 5) continue;
        context.fillStyle = colour("on-state");
        context.fillText(
          fits >= label.length ? label : `${label.slice(0, fits - 2)}…`,
          start,
          (STRIP + this.host.laneHeight) / 2,
        );
      }
    }
  }

  /** @type {(context: CanvasRenderingContext2D, scene: Scene, runs: Run[]) => void} */
  #drawMixture(context, scene, runs) {
    const { paints, stackOrder } = this.host;
    const top = Math.round(STRIP * devicePixelRatio);
    const image = context.createImageData(this.element.width, this.element.height - top);
    const { width, height, data } = image;
    const covered = coverage(scene, runs, width, paints.length);
    const channels = paints.map((name) => [...(colour(name).match(/\d+/g) ?? []).slice(0, 3).map(Number), 255]);
    for (let x = 0; x < width; x++) {
      let filled = 0;
      let y = 0;
      for (const state of stackOrder) {
        filled += covered[x * paints.length + state];
        for (; y < Math.min(height, Math.round(filled * height)); y++) {
          data.set(channels[state], 4 * ((height - 1 - y) * width + x));
        }
      }
    }
    context.putImageData(image, 0, top);
  }

  /** @type {(context: CanvasRenderingContext2D, scene: Scene, runs: Run[]) => void} */
  #drawMarks(context, scene, runs) {
    let drawnTo = -Infinity;
    context.fillStyle = colour("mark");
    for (const { wave, first, last } of runs) {
      for (let index = first; index < last; index++) {
        if (wave.instructions?.[index] !== this.host.marked) continue;
        const [left, right] = pixelsOf(scene, wave, index);
        if (right > drawnTo) context.fillRect(left, 1, Math.max(right - left, MIN_MARK_WIDTH), STRIP - 2);
        drawnTo = right;
      }
    }
  }
}

/** A piece's left and right edge, at least a pixel apart and not far off the screen. @type {(scene: Scene, wave: Wave, index: number) => [number, number]} */
function pixelsOf(scene, { edges }, index) {
  const left = Math.round(Math.max(scene.pixel(edges[index]), -9));
  const right = Math.round(Math.min(scene.pixel(Math.min(edges[index + 1], scene.axis.length)), scene.width + 9));
  return [left, Math.max(right, left + 1)];
}

/** For each pixel and state, the part of the pixel's time in that state. @type {(scene: Scene, runs: Run[], width: number, stateCount: number) => Float32Array} */
function coverage({ from, to, axis }, runs, width, stateCount) {
  const covered = new Float32Array(width * stateCount);
  const scale = width / (to - from);
  const limit = Math.min(width, (axis.length - from) * scale);
  for (const { wave, first, last } of runs) {
    const { edges, states } = wave;
    for (let index = first; index < last; index++) {
      const left = Math.max((edges[index] - from) * scale, 0);
      const right = Math.min((edges[index + 1] - from) * scale, limit);
      for (let x = Math.floor(left); x < right; x++) {
        covered[x * stateCount + states[index]] += Math.min(right, x + 1) - Math.max(left, x);
      }
    }
  }
  return covered;
}
