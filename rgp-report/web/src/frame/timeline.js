// The time line of a frame, or those of two frames on one scale.

import * as address from "#address";
import { checkbox, div, element, fill, span } from "#dom";
import * as format from "#format";
import { counterChart, occupancyChart } from "#frame/charts";
import { causePaint, emptyCauses } from "#frame/ledger";
import { eventThing, hull, rangeOf } from "#frame/model";
import { sliceRows } from "#frame/tracks";
import { onThemeChange, swatch } from "#palette";
import { Plot, zoomButtons } from "#plot/plot";
import { View } from "#plot/view";
import { dot, empty, menu } from "#widgets";

/** @import { Follow, Frame, Thing } from "#frame/model" */
/** @import { Span } from "#plot/axis" */

const HELP =
  "Scroll to zoom, drag to pan, drag along the ruler to zoom to a range, or with Shift to select one. Keys: ← → pan, + − zoom, 0 all, [ ] previous and next event, F zoom to the selection, R select what is shown, I read the middle, Esc clear.";
const FIRST_COUNTERS = 3;
/** Gaps start out shortened if that leaves less than the first share of the axis, and are offered below the second. */
const SHORTEN_BELOW = 0.35;
const OFFER_BELOW = 0.95;

/**
 * The frames one above the other, with their controls.
 * @param {Frame[]} frames
 * @param {(frame: Frame) => Node | null} captionOf
 */
export function timelines(frames, captionOf = () => null) {
  if (frames.some((frame) => frame.extent !== null)) return new Timelines(frames, captionOf).element;
  const reason = frames[0].tables.events.notes[0] ?? "no event has a time";
  return empty(`There is nothing to draw. ${format.sentence(reason)}`);
}

class Timelines {
  #view = new View();
  /** @type {Set<string>} */
  #counters = new Set();
  #showsLedger = true;
  #legend = div("legend");

  /** @param {Frame[]} frames @param {(frame: Frame) => Node | null} captionOf */
  constructor(frames, captionOf) {
    this.frames = frames;
    this.plots = frames.map((frame) => this.#plotOf(frame));
    this.slices = frames.map(sliceRows);
    this.element = div("card timelines");
    const controls = [this.#gapControl(), this.#ledgerControl(), this.#counterControl(), zoomButtons(this.#view)];
    const parts = frames.flatMap((frame, side) => [captionOf(frame), this.plots[side].element]);
    fill(this.element, div("toolbar", this.#legend, div("controls", ...controls)), ...parts, div("help", HELP));
    onThemeChange(this.#legend, () => this.#drawLegend());
    this.#arrange();

    this.#view.addEventListener("change", address.changed);
    address.bind("view", {
      get: () => (this.#view.isWhole ? "" : address.spanText(this.#timesShown())),
      set: (text) => this.#showTimes(address.readSpan(text)),
      anchor: this.element,
    });
  }

  /** @param {Frame} frame */
  #plotOf(frame) {
    const subject = {
      shaded: () => (frame.selected && frame.selected.table !== "pipelines" ? frame.spanOf(frame.selected) : null),
      clear: () => frame.select(null),
      step: (/** @type {number} */ by) => step(frame, by),
      zoomToSelection: () => (frame.selected ? this.#follow("zoom") : this.#view.fit()),
      selectRange: (/** @type {Span} */ span) => frame.select(rangeOf(span)),
    };
    const { unit, axes } = frame;
    const plot = new Plot({ label: "Time line", help: HELP, unit, axis: axes.true, view: this.#view, subject });
    frame.onSelect((follow) => this.#follow(follow));
    frame.addEventListener("point", () => this.#follow("reveal"));
    frame.showTimeline = () => {
      this.element.closest("section")?.scrollIntoView({ block: "start" });
      plot.stage.focus({ preventScroll: true });
    };
    return plot;
  }

  /** Brings what is selected on every side into view. @param {Follow} follow */
  #follow(follow) {
    const positions = this.frames.map((frame, side) => {
      const thing = frame.pointedEvent === null ? frame.selected : eventThing(frame.pointedEvent);
      const span = thing && frame.spanOf(thing);
      return span && /** @type {Span} */ (span.map((time) => this.plots[side].axis.position(time)));
    });
    const all = hull(positions);
    if (all && follow === "zoom") this.#view.frame(...all);
    if (all && follow === "reveal") this.#view.reveal(...all);
    for (const plot of this.plots) plot.redraw();
  }

  /** On the first frame's axis. @returns {Span} */
  #timesShown() {
    return [this.plots[0].axis.time(this.#view.from), this.plots[0].axis.time(this.#view.to)];
  }

  /** @param {Span | null} times Null for all. */
  #showTimes(times) {
    const length = Math.max(...this.plots.map(({ axis }) => axis.length));
    const [{ axis }] = this.plots;
    if (times) this.#view.rescale(length, axis.position(times[0]), axis.position(times[1]));
    else this.#view.fit(length);
  }

  #arrange() {
    this.frames.forEach((frame, side) => {
      const group = frame.slots ? "Occupancy" : "Waves in flight";
      const occupancy = frame.stages.length > 0 ? [occupancyChart(frame, this.frames, this.#showsLedger)] : [];
      const counters = frame.counters.filter(({ name }) => this.#counters.has(name));
      this.plots[side].setRows([
        ...occupancy.map((track) => ({ group, name: "", track })),
        ...this.slices[side],
        ...counters.map((counter) => ({ group: counter.name, name: "", track: counterChart(counter, this.frames) })),
      ]);
    });
    this.#drawLegend();
    address.changed();
  }

  #drawLegend() {
    /** @param {(frame: Frame) => string[]} namesOf */
    const distinct = (namesOf) => [...new Set(this.frames.flatMap(namesOf))];
    const stages = distinct((frame) => frame.stages.map(({ name }) => name));
    const kinds = distinct(({ tables }) => tables.events.words("kind")).sort();
    const causes = this.#showsLedger ? distinct((frame) => emptyCauses(frame).map(({ name }) => name)) : [];
    fill(
      this.#legend,
      ...[stages, kinds].map(
        (names) => names.length > 0 && div("", ...names.map((name) => span("", swatch(name), name))),
      ),
      causes.length > 0 &&
        div("", span("faint", "Empty:"), ...causes.map((name) => span("", dot(causePaint(name)), format.spaced(name)))),
    );
  }

  #gapControl() {
    const left = Math.min(...this.frames.map(({ axes }) => axes.shortened.length / axes.true.length || 1));
    const isUsual = left < SHORTEN_BELOW;
    /** @param {boolean} isShortened */
    const choose = (isShortened) => {
      const times = this.#view.isWhole ? null : this.#timesShown();
      box.input.checked = isShortened;
      this.frames.forEach(({ axes }, side) => {
        this.plots[side].axis = isShortened ? axes.shortened : axes.true;
      });
      this.#showTimes(times);
    };
    const box = checkbox("Shorten idle gaps", isUsual, choose);
    choose(isUsual);
    const other = isUsual ? "whole" : "short";
    address.bind("gaps", {
      get: () => (box.input.checked === isUsual ? "" : other),
      set: (text) => choose(text === other ? !isUsual : isUsual),
    });
    return left < OFFER_BELOW && box.element;
  }

  #ledgerControl() {
    /** @param {boolean} isShown */
    const choose = (isShown) => {
      box.input.checked = isShown;
      this.#showsLedger = isShown;
      this.#arrange();
    };
    const box = checkbox("Why slots are empty", true, choose);
    address.bind("ledger", { get: () => (this.#showsLedger ? "" : "off"), set: (text) => choose(text !== "off") });
    return this.frames.some((frame) => emptyCauses(frame).length > 0) && box.element;
  }

  #counterControl() {
    const names = [...new Set(this.frames.flatMap((frame) => frame.counters.map(({ name }) => name)))];
    const usual = this.frames.length > 1 ? [] : names.slice(0, FIRST_COUNTERS);
    const summary = element("summary");
    const checked = () => names.filter((_, index) => boxes[index].input.checked);
    const update = () => {
      this.#counters = new Set(checked());
      summary.textContent = `Counters: ${this.#counters.size} of ${names.length}`;
    };
    const rearrange = () => {
      update();
      this.#arrange();
    };
    /** @type {ReturnType<typeof checkbox>[]} */
    const boxes = names.map((name) => checkbox(name, usual.includes(name), rearrange));
    update();
    address.bind("counters", {
      get: () => (checked().join() === usual.join() ? "" : checked().join("|") || "none"),
      set: (text) => {
        const wanted = text ? text.split("|") : usual;
        for (const [index, name] of names.entries()) boxes[index].input.checked = wanted.includes(name);
        rearrange();
      },
    });
    return (
      names.length > 0 &&
      menu(
        summary,
        boxes.map((box) => box.element),
      )
    );
  }
}

/** Selects the next or previous event. The next after a region or the like is its first. @type {(frame: Frame, by: number) => void} */
function step(frame, by) {
  const [first] = frame.selectedEvents;
  const isInside = frame.selected?.table !== "events" && by > 0;
  const event = first === undefined ? 0 : first + (isInside ? 0 : by);
  if (event >= 0 && event < frame.tables.events.length) frame.select(eventThing(event), "reveal");
}
