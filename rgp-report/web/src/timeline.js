// The time line of a frame, or those of two frames on one scale.

import { drawBackdrop, RULER_HEIGHT } from "#backdrop";
import { button, checkbox, div, element, facts, fill, prose, span } from "#dom";
import * as format from "#format";
import { HELP, listen } from "#gestures";
import { onThemeChange, swatch } from "#palette";
import { counterRow, workRows } from "#tracks";
import { View } from "#view";

/** @import { Follow, Frame } from "#frame" */
/** @import { Row, Scene } from "#tracks" */

const FIRST_COUNTERS = 3;
/** Gaps start out shortened if that leaves less than the first share of the axis, and are offered below the second. */
const SHORTEN_BELOW = 0.35;
const OFFER_BELOW = 0.95;

export class Timeline {
  /** Lies over the tracks, and takes the pointer and the keys. */
  stage = element("div", { class: "stage", tabindex: 0, role: "application", "aria-label": `Time line. ${HELP}` });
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

  /** @param {Frame} frame @param {Frame[]} peers @param {View} view */
  constructor(frame, peers, view) {
    this.frame = frame;
    this.view = view;
    this.axis = frame.axes.true;
    this.work = workRows(frame, peers);
    this.stage.append(this.marker);
    this.element = div("timeline", this.#backdrop, this.#range, this.#body, this.stage, this.#tooltip);
    view.addEventListener("change", () => this.#redraw());
    onThemeChange(() => this.#redraw());
    frame.onSelect((follow) => this.follow(follow));
    new ResizeObserver(() => this.#redraw()).observe(this.stage);
    listen(this);
  }

  /** @param {Set<string>} names */
  showCounters(names) {
    this.#rows = [...this.work, ...this.frame.counters.filter(({ name }) => names.has(name)).map(counterRow)];
    const rows = this.#rows.map(({ group, name, track }) => {
      const heading = group && element("b", { title: group }, group);
      return div(
        group ? "row first" : "row",
        div(name ? "gutter" : "gutter scaled", heading, span("", name)),
        track.element,
      );
    });
    fill(this.#body, ...rows);
    this.#redraw();
  }

  /** @param {Follow} follow */
  follow(follow) {
    const span = this.frame.selected && this.frame.spanOf(this.frame.selected);
    if (span && follow !== "stay") {
      const [from, to] = span.map((time) => this.axis.position(time));
      this.view[follow === "zoom" ? "frame" : "reveal"](from, to);
    }
    this.#redraw();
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
    this.marker.hidden = !event;
    this.#tooltip.hidden = !hit;
    this.stage.style.cursor = hit?.thing ? "pointer" : "";
    if (!event) return;
    Object.assign(this.marker.style, { left: `${event.offsetX}px`, width: "0" });
    if (!hit) return;
    const time = this.axis.time(this.view.at(event.offsetX / this.width));
    const at = format.instant(time, (this.view.to - this.view.from) / this.width);
    fill(this.#tooltip, element("b", {}, hit.title), facts(hit.thing ? hit.facts : [...hit.facts, ["At", at]]));
    const { width, height } = this.#tooltip.getBoundingClientRect();
    /** @type {(pointer: number, size: number, room: number) => string} */
    const beside = (pointer, size, room) =>
      `${Math.max(0, pointer + (pointer + size + 32 < room ? 14 : -size - 14))}px`;
    this.#tooltip.style.left = beside(event.clientX, width, innerWidth);
    this.#tooltip.style.top = beside(event.clientY, height, innerHeight);
  }

  #redraw() {
    this.#request ||= requestAnimationFrame(() => {
      this.#request = 0;
      this.#draw();
    });
  }

  #draw() {
    const { axis, view, frame } = this;
    const [width, height] = [this.stage.clientWidth, this.stage.clientHeight];
    if (width === 0) return;
    const { from, to } = view;
    const times = new Float64Array(width + 1).map((_, x) => axis.time(view.at(x / width)));
    /** @type {Scene} */
    const scene = { axis, from, to, width, times, pixel: (position) => ((position - from) / (to - from)) * width };
    this.width = width;
    this.#scene = scene;
    for (const { track } of this.#rows) track.draw(scene);
    const selected = frame.selected && frame.selected.table !== "pipelines" ? frame.spanOf(frame.selected) : null;
    drawBackdrop(this.#backdrop, scene, height, selected);
    const [first, last] = [Math.max(from, 0), Math.min(to, axis.length)].map((position) => axis.time(position));
    this.#range.value = `${format.duration(Math.max(0, last - first))} shown`;
    this.#range.title = `${Math.round(times[0])} ns to ${Math.round(times[width])} ns`;
  }
}

/**
 * The frames one above the other, with their controls.
 * @param {Frame[]} frames
 * @param {(frame: Frame) => Node | null} captionOf
 */
export function timelines(frames, captionOf = () => null) {
  if (frames.every((frame) => frame.extent === null)) {
    const reason = frames[0].tables.events.notes[0] ?? "the capture has no clock, so its events have no times";
    return element("p", { class: "empty" }, ...prose(`There is nothing to draw. ${format.sentence(reason)}`));
  }
  const view = new View();
  const all = frames.map((frame) => new Timeline(frame, frames, view));
  const controls = div(
    "controls",
    gapControl(all, view),
    counterControl(all),
    div(
      "joined",
      button("−", () => view.zoom(0.5), { "aria-label": "Zoom out" }),
      button("+", () => view.zoom(2), { "aria-label": "Zoom in" }),
      button("All", () => view.fit(), { "aria-label": "Show all" }),
    ),
  );
  const parts = all.flatMap((timeline) => [captionOf(timeline.frame), timeline.element]);
  return div("card timelines", div("toolbar", legend(frames), controls), ...parts, div("help", HELP));
}

/** @type {(all: Timeline[], view: View) => HTMLElement | null} */
function gapControl(all, view) {
  /** @param {boolean} isShortened */
  const choose = (isShortened) => {
    for (const timeline of all) timeline.axis = timeline.frame.axes[isShortened ? "shortened" : "true"];
    view.fit(Math.max(...all.map(({ axis }) => axis.length)));
  };
  const left = Math.min(...all.map(({ frame: { axes } }) => axes.shortened.length / axes.true.length || 1));
  choose(left < SHORTEN_BELOW);
  return left < OFFER_BELOW ? checkbox("Shorten idle gaps", left < SHORTEN_BELOW, choose) : null;
}

/** @param {Timeline[]} all */
function counterControl(all) {
  const names = [...new Set(all.flatMap(({ frame }) => frame.counters.map(({ name }) => name)))];
  const shown = new Set(all.length > 1 ? [] : names.slice(0, FIRST_COUNTERS));
  const summary = element("summary");
  const update = () => {
    summary.textContent = `Counters: ${shown.size} of ${names.length}`;
    for (const timeline of all) timeline.showCounters(shown);
  };
  update();
  const boxes = names.map((name) =>
    checkbox(name, shown.has(name), (isShown) => {
      shown[isShown ? "add" : "delete"](name);
      update();
    }),
  );
  return names.length ? element("details", { class: "menu" }, summary, div("card", ...boxes)) : null;
}

/** @param {Frame[]} frames */
function legend(frames) {
  const kinds = frames.flatMap(({ tables }) => [...tables.events.groups("kind").keys()]);
  const stages = new Set(frames.flatMap((frame) => frame.stages.map(({ name }) => name)));
  const groups = [[...stages], ["draw", "dispatch", "barrier"].filter((kind) => kinds.includes(kind))];
  const made = div("legend");
  const update = () =>
    fill(
      made,
      ...groups.map((names) => names.length > 0 && div("", ...names.map((name) => span("", swatch(name), name)))),
    );
  update();
  onThemeChange(update);
  return made;
}
