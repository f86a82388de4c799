// The tracks of things with a start and an end: regions, passes, events, barriers and submissions.

import { element, surface } from "#dom";
import * as format from "#format";
import { box, colour } from "#palette";
import { factsOf } from "#widgets";

/** @import { Axis } from "#plot/axis" */
/** @import { Frame } from "#frame/model" */
/** @import { Scene, Track } from "#plot/plot" */
/** @import { Fact } from "#widgets" */

/** @typedef {{row: number, start: number, end: number, from: number, to: number, paint: string, label: string}} Slice */

const LANE_HEIGHT = 19;
/** More lanes than this become thinner, and lose their labels. */
const LABELLED_LANES = 14;
/** Past this, slices are drawn over each other. */
const MAX_LANES = 64;
const MAX_LABEL_LENGTH = 200;
/** In pixels. */
const THIN = 3;
const DIM = 0.25;
const PADDING = 3;
const HOVER_COLUMNS = [
  ...["call", "region", "frame", "start_ns", "duration_ns", "attributed_ns", "waves", "occupancy"],
  ...["cost_ns", "exposed_ns", "waits", "state", "redundant"],
  ...["draws", "width", "height", "color_formats", "depth_format", "bound"],
];

/** Deals slices onto as few lanes as keep them apart. @param {Slice[]} slices */
function intoLanes(slices) {
  /** @type {{end: number, slices: Slice[]}[]} */
  const lanes = [];
  for (const slice of slices.sort((a, b) => a.start - b.start)) {
    let lane = lanes.find(({ end }) => end <= slice.start);
    if (!lane && lanes.length < MAX_LANES) lane = lanes[lanes.push({ end: slice.end, slices: [] }) - 1];
    lane ??= lanes.reduce((a, b) => (b.end < a.end ? b : a));
    lane.end = Math.max(lane.end, slice.end);
    lane.slices.push(slice);
  }
  return lanes.map((lane) => lane.slices);
}

/** @implements {Track} */
export class Slices {
  element = element("canvas");
  /** The axis that the slices' positions are for. @type {Axis | null} */
  #axis = null;

  /**
   * @param {Frame} frame
   * @param {string} table
   * @param {number[][]} levels Rows of the table. Each level has lanes of its own.
   * @param {(row: number) => string} paintOf
   */
  constructor(frame, table, levels, paintOf) {
    this.frame = frame;
    this.table = table;
    const rows = frame.tables[table];
    /** @type {(row: number) => Slice[]} */
    const slice = (row) => {
      const thing = frame.thingAt(table, row);
      const span = frame.spanOf(thing);
      if (!span) return [];
      const title = frame
        .titleOf(thing)
        .replace(/^vkCmd/, "")
        .slice(0, MAX_LABEL_LENGTH);
      const label = [rows.doubt(row)?.sign, title].filter(Boolean).join(" ");
      // A roll is the moment at which its draw begins.
      const end = table === "context_rolls" ? span[0] : span[1];
      return [{ row, start: span[0], end, from: 0, to: 0, paint: paintOf(row), label }];
    };
    this.lanes = levels.flatMap((level) => intoLanes(level.flatMap(slice)));
    this.laneHeight = Math.max(3, Math.floor(LANE_HEIGHT * Math.min(1, LABELLED_LANES / this.lanes.length)));
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { axis, width } = scene;
    if (this.#axis !== axis) {
      this.#axis = axis;
      for (const slice of this.lanes.flat()) {
        slice.from = axis.position(slice.start);
        slice.to = axis.position(slice.end);
      }
    }
    const context = surface(this.element, width, this.lanes.length * this.laneHeight + 2 * PADDING);
    this.lanes.forEach((lane, index) => {
      this.#drawLane(context, scene, lane, PADDING + index * this.laneHeight);
    });
  }

  /** @type {(context: CanvasRenderingContext2D, scene: Scene, lane: Slice[], y: number) => void} */
  #drawLane(context, scene, lane, y) {
    const { selected, selectedEvents, pointedEvent } = this.frame;
    const height = this.laneHeight - 1;
    const dims = this.table === "events" && selected?.table !== "events" && selectedEvents.size > 0;
    const pointed = this.table === "events" ? pointedEvent : null;
    const chosen = selected?.table === this.table ? selected.row : pointed;
    // Thousands can be too thin for detail. Those of one look are joined where they touch, and painted in one go.
    /** Left and right edges by paint: the dimmed, then the others. @type {Record<string, number[]>[]} */
    const thin = [{}, {}];
    /** @type {[number, number] | undefined} */
    let outline;
    for (const slice of lane) {
      if (slice.to < scene.from) continue;
      if (slice.from > scene.to) break;
      const from = Math.max(scene.pixel(slice.from), -THIN);
      const to = Math.min(scene.pixel(slice.to), scene.width + THIN);
      const left = Math.round(from);
      const right = Math.max(Math.round(to), left + 1);
      const isDim = dims && !selectedEvents.has(slice.row);
      if (slice.row === chosen) outline = [left, right - left];
      if (to - from < THIN) {
        const byPaint = thin[isDim ? 0 : 1];
        byPaint[slice.paint] ??= [];
        const edges = byPaint[slice.paint];
        if (edges.length > 0 && edges[edges.length - 1] >= left) edges.push(Math.max(edges.pop() ?? 0, right));
        else edges.push(left, right);
        continue;
      }
      context.globalAlpha = isDim ? DIM : 1;
      box(context, slice.paint, left, y, right - left - 1, height);
      if (right - left > 28 && height > 11) drawLabel(context, slice, Math.max(left, 0) + 4, right - 4, y + height / 2);
    }
    thin.forEach((byPaint, index) => {
      context.globalAlpha = index ? 1 : DIM;
      for (const [paint, edges] of Object.entries(byPaint)) {
        context.fillStyle = colour(`${paint}-thin`);
        for (let at = 0; at < edges.length; at += 2) context.fillRect(edges[at], y, edges[at + 1] - edges[at], height);
      }
    });
    context.strokeStyle = colour("text");
    context.lineWidth = 2;
    if (outline) context.strokeRect(outline[0], y, outline[1], height);
  }

  /** @type {Track["hit"]} */
  hit(scene, x, y) {
    const lane = this.lanes[Math.floor((y - PADDING) / this.laneHeight)] ?? [];
    /** @param {Slice} slice */
    const distance = (slice) => Math.max(scene.pixel(slice.from) - x, x - scene.pixel(slice.to), 0);
    const near = lane.filter((slice) => distance(slice) < 4);
    if (near.length === 0) return null;
    const { row } = near.reduce((a, b) => (distance(b) <= distance(a) ? b : a));
    const thing = this.frame.thingAt(this.table, row);
    const title = format.dotted(
      this.table === "context_rolls" && "Context roll",
      thing.table === "events" && String(thing.row),
      this.frame.titleOf(thing),
    );
    return { title, facts: this.#facts(row), select: () => this.frame.select(thing) };
  }

  /** @type {(row: number) => Fact[]} */
  #facts(row) {
    const { barriers, [this.table]: table } = this.frame.tables;
    const isBarrier = table.get("kind", row) === "barrier";
    const [source, at] = isBarrier ? [barriers, barriers.where("event", row)[0]] : [table, row];
    /** @type {Fact[]} */
    const facts = factsOf(source, at, HOVER_COLUMNS).map(([name, value]) => [name, value]);
    const doubt = table.doubt(row);
    if (doubt) facts.push([format.capital(doubt.name), doubt.meaning]);
    return facts;
  }
}

/** @type {(context: CanvasRenderingContext2D, slice: Slice, left: number, right: number, y: number) => void} */
function drawLabel(context, { label, paint }, left, right, y) {
  const fits = Math.floor((label.length * (right - left)) / context.measureText(label).width);
  if (fits < Math.min(4, label.length)) return;
  const text = fits >= label.length ? label : `${label.slice(0, fits - 2)}…`;
  if (paint === "barrier") {
    context.fillStyle = colour(paint);
    context.fillRect(left - 2, y - 6, Math.min(context.measureText(text).width, right - left) + 4, 12);
  }
  context.fillStyle = colour("text");
  context.fillText(text, left, y, right - left);
}
