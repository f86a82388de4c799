// The median runs of a comparison, one above the other, and the change that is chosen in them.

import * as address from "#address";
import { WHOLE } from "#compare/changes";
import { link, SIDES, thingOfChange } from "#compare/matching";
import { div, element, fill, section, span } from "#dom";
import * as format from "#format";
import { details } from "#frame/details";
import { Frame } from "#frame/model";
import { timelines } from "#frame/timeline";
import { kernelSection } from "#kernel/view";
import { empty } from "#widgets";

/** @import { Changes } from "#compare/changes" */
/** @import { ComparisonData } from "#compare/report" */

const NO_ROOM = "to stay small, the page has time lines only for the first benchmarks";
const NOT_DRAWN = "a run has too many events for this page, or only the tables of its single files were kept";

/** It sends `choose` when `chosen` changes. */
export class Sides extends EventTarget {
  /** A row of the comparison. @type {number | null} */
  chosen = null;
  #card = element("div", { class: "card chosen-change", role: "status", hidden: "" });
  #section = section("Time lines");

  /** @param {ComparisonData} data @param {Changes} changes */
  constructor(data, changes) {
    super();
    this.changes = changes;
    this.names = data.names;
    this.frames = data.frames?.map((frame) => new Frame(frame)) ?? [];
    const { frames } = this;
    link(changes, frames);
    frames.forEach((frame, side) => {
      frame.bindSelection(SIDES[side], this.#section);
      frame.onSelect(() => this.#show(null));
    });
    address.bind("change", {
      get: () => String(this.chosen ?? ""),
      set: (text) => this.#show(address.readIndex(text, changes.length)),
      isPlace: true,
    });
    this.#section.append(
      frames.length > 0
        ? timelines(frames, (frame) => this.#caption(frame))
        : empty(data.frames === null ? NOT_DRAWN : NO_ROOM),
      this.#card,
      div("pair", ...frames.map((frame, side) => details(frame, format.capital(SIDES[side])))),
    );
    this.sections = [this.#section, ...frames.map((frame, side) => kernelSection(frame, null, SIDES[side]))];
  }

  /** Selects a row of the comparison on both sides. @type {(row: number, isOpened: boolean) => void} */
  pick(row, isOpened) {
    const things = this.#thingsOf(row);
    this.frames.forEach((frame, side) => {
      frame.selectAlone(things[side], side === 1 ? "reveal" : "stay");
    });
    this.#show(row);
    if (!isOpened) return;
    this.#section.scrollIntoView({ block: "start" });
    this.frames[things[1] ? 1 : 0]?.showTimeline();
  }

  /** @param {number} row */
  #thingsOf(row) {
    return this.frames.map((frame, side) => thingOfChange(this.changes, row, SIDES[side], frame));
  }

  /** @param {number | null} row */
  #show(row) {
    this.chosen = row;
    this.#card.hidden = row === null;
    fill(this.#card, ...(row === null ? [] : this.#describe(row)));
    this.dispatchEvent(new Event("choose"));
    address.changed();
  }

  /** @param {number} row */
  #describe(row) {
    const { changes } = this;
    const lacking = this.#thingsOf(row).flatMap((thing, side) => (thing ? [] : [SIDES[side]]));
    const amount = format.dotted(changes.lostText(row), changes.shown("change", row));
    return [
      div("", element("b", {}, changes.shown("key", row)), " ", changes.verdict(row), " ", span("faint", amount)),
      div("cause", ...changes.cause(row)),
      lacking.length > 0 && div("faint", `The ${lacking.join(" and the ")} run shown here did not have it.`),
    ];
  }

  /** @param {Frame} frame */
  #caption(frame) {
    const side = this.frames.indexOf(frame);
    const busy = frame.tables.summary.number("busy_ns", 0);
    const about = format.dotted(
      this.names[side],
      (this.changes.number(`${SIDES[side]}_runs`, WHOLE) ?? 0) > 1 && "the median run",
      busy !== null && `busy ${format.durationIn(frame.unit, busy)}`,
      !frame.hasCapture && "no occupancy, as only its tables were kept",
    );
    return div("caption", element("b", {}, format.capital(SIDES[side])), " ", span("faint", about));
  }
}
