// Tracks on one axis that zooms and pans, with a ruler and a tooltip.

import { button, div, element, fill, span } from "#dom";
import * as format from "#format";
import { onThemeChange } from "#palette";
import { drawBackdrop, RULER_HEIGHT } from "#plot/backdrop";
import { listen } from "#plot/gestures";
import { facts } from "#widgets";

/** @import { TimeUnit } from "#format" */
/** @import { Axis, Span } from "#plot/axis" */
/** @import { View } from "#plot/view" */
/** @import { Fact } from "#widgets" */

/**
 * What is on screen.
 * @typedef {object} Scene
 * @property {Axis} axis
 * @property {TimeUnit} unit
 * @property {number} from The position at the left edge.
 * @property {number} to
 * @property {number} width
 * @property {(position: number) => number} pixel
 * @property {Float64Array} times The time at each pixel's left edge, and at the right edge of the last.
 */

/** What the pointer is over. @typedef {{title: string, facts: Fact[], select?: () => void}} Hit */

/**
 * @typedef {object} Track
 * @property {HTMLElement} element
 * @property {(scene: Scene) => void} draw
 * @property {(scene: Scene, x: number, y: number) => Hit | null} hit
 */

/** `group` heads a run of rows, and only its first has it. @typedef {{group?: string, name: string, track: Track}} Row */

/**
 * What a plot's gestures act on.
 * @typedef {object} Subject
 * @property {() => Span | null} shaded The time of the selection, to be shaded.
 * @property {() => void} clear
 * @property {(by: number) => void} step To the next or previous thing.
 * @property {() => void} zoomToSelection
 * @property {(span: Span) => void} [selectRange]
 */

/** @typedef {{label: string, help: string, unit: TimeUnit, axis: Axis, view: View, subject: Subject}} PlotOptions */

export class Plot {
  /** The line under the pointer, or the range being dragged. */
  marker = element("div", { class: "marker", hidden: "" });
  width = 0;
  #backdrop = element("canvas", { class: "backdrop" });
  #body = element("div", { class: "rows", style: `padding-top: ${RULER_HEIGHT}px` });
  #range = element("output", { class: "range", "aria-label": "Time shown", "aria-live": "off" });
  #tooltip = element("div", { class: "tooltip", role: "tooltip", hidden: "" });
  /** @type {Row[]} */
  #rows = [];
  /** @type {Scene | null} */
  #scene = null;
  #request = 0;
  #isReadingOut = false;

  /** @param {PlotOptions} options */
  constructor({ label, help, unit, axis, view, subject }) {
    this.unit = unit;
    this.axis = axis;
    this.view = view;
    this.subject = subject;
    const attributes = { class: "stage", tabindex: 0, role: "application", "aria-label": `${label}. ${help}` };
    /** Lies over the tracks, and takes the pointer and the keys. */
    this.stage = element("div", attributes, this.marker);
    this.element = div("plot", this.#backdrop, this.#range, this.#body, this.stage, this.#tooltip);
    view.addEventListener("change", () => this.redraw());
    onThemeChange(this.element, () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(this.stage);
    listen(this);
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    this.#rows = rows;
    const made = rows.map(({ group, name, track }) => {
      const gutter = div(name ? "gutter" : "gutter scaled", group && element("b", {}, group), span("", name));
      return div(group ? "row first" : "row", gutter, track.element);
    });
    fill(this.#body, ...made);
    this.redraw();
  }

  /** The time at a pixel. @param {number} x */
  timeAt(x) {
    return this.axis.time(this.view.at(x / this.width));
  }

  /** @param {PointerEvent} event */
  hit({ offsetX, clientY }) {
    for (const { track } of this.#rows) {
      const { top, bottom } = track.element.getBoundingClientRect();
      if (this.#scene && top <= clientY && clientY < bottom) return track.hit(this.#scene, offsetX, clientY - top);
    }
    return null;
  }

  /** @param {PointerEvent | null} event */
  hover(event) {
    const hit = event && this.hit(event);
    this.#isReadingOut = false;
    this.marker.hidden = true;
    this.#tooltip.hidden = true;
    this.stage.style.cursor = hit?.select ? "pointer" : "";
    if (!event) return;
    this.#mark(event.offsetX);
    if (!hit) return;
    /** @type {Fact[]} */
    const all = hit.select ? hit.facts : [...hit.facts, ["At", this.#instantAt(event.offsetX)]];
    this.#showTooltip([{ ...hit, facts: all }], event.clientX, event.clientY);
  }

  /** Shows, for the keyboard, what the pointer would find in the middle of each row; or hides that. */
  toggleReadout() {
    const wasOn = this.#isReadingOut;
    this.hover(null);
    this.#isReadingOut = !wasOn;
    this.redraw();
  }

  redraw() {
    this.#request ||= requestAnimationFrame(() => {
      this.#request = 0;
      this.#draw();
    });
  }

  /** @param {number} x */
  #instantAt(x) {
    return format.instantIn(this.unit, this.timeAt(x), (this.view.to - this.view.from) / this.width);
  }

  /** @param {number} x */
  #mark(x) {
    this.marker.hidden = false;
    Object.assign(this.marker.style, { left: `${x}px`, width: "0" });
  }

  /** @type {(hits: Hit[], x: number, y: number) => void} */
  #showTooltip(hits, x, y) {
    const tooltip = this.#tooltip;
    tooltip.hidden = false;
    tooltip.ariaLive = this.#isReadingOut ? "polite" : "off";
    fill(tooltip, ...hits.flatMap((hit) => [element("b", {}, hit.title), hit.facts.length > 0 && facts(hit.facts)]));
    const { width, height } = tooltip.getBoundingClientRect();
    /** @type {(pointer: number, size: number, room: number) => string} */
    const beside = (pointer, size, room) =>
      `${Math.max(0, pointer + (pointer + size + 32 < room ? 14 : -size - 14))}px`;
    tooltip.style.left = beside(x, width, innerWidth);
    tooltip.style.top = beside(y, height, innerHeight);
  }

  /** What can be selected gives only its title, since selecting it tells the rest. @param {Scene} scene */
  #readOut(scene) {
    const x = scene.width / 2;
    const hits = this.#rows.flatMap(({ track }) => track.hit(scene, x, 8) ?? []);
    const { left, top } = this.stage.getBoundingClientRect();
    const brief = hits.map((hit) => (hit.select ? { ...hit, facts: [] } : hit));
    this.#mark(x);
    this.#showTooltip([{ title: `At ${this.#instantAt(x)}`, facts: [] }, ...brief], left + x, Math.max(top, 0));
  }

  #draw() {
    const { axis, view, unit } = this;
    const { clientWidth: width, clientHeight: height } = this.stage;
    if (width === 0) return;
    const { from, to } = view;
    this.width = width;
    const times = new Float64Array(width + 1).map((_, x) => this.timeAt(x));
    /** @type {Scene} */
    const scene = {
      axis,
      unit,
      from,
      to,
      width,
      times,
      pixel: (position) => ((position - from) / (to - from)) * width,
    };
    this.#scene = scene;
    for (const { track } of this.#rows) track.draw(scene);
    // The rows take their height when they are first drawn, and the stage's observer then draws again.
    drawBackdrop(this.#backdrop, scene, height, this.subject.shaded());
    const length = axis.time(Math.min(to, axis.length)) - axis.time(Math.max(from, 0));
    this.#range.value = `${format.durationIn(unit, Math.max(0, length))} shown`;
    this.#range.title = `${Math.round(times[0])} ${unit} to ${Math.round(times[width])} ${unit}`;
    if (this.#isReadingOut) this.#readOut(scene);
  }
}

/** @param {View} view */
export function zoomButtons(view) {
  return div(
    "joined",
    button("−", () => view.zoom(0.5), { "aria-label": "Zoom out" }),
    button("+", () => view.zoom(2), { "aria-label": "Zoom in" }),
    button("All", () => view.fit(), { "aria-label": "Show all" }),
  );
}
