// The kernel view: what limits an event's shader, and where.

import * as address from "#address";
import { button, div, element, fill, section, span } from "#dom";
import * as format from "#format";
import { eventThing } from "#frame/model";
import { Listing } from "#kernel/listing";
import { hasTiming, leftOutReason, timedStages } from "#kernel/reasons";
import { statesBar } from "#kernel/states";
import { Waves } from "#kernel/waves";
import { facts, factsOf, meter, part, plainTable, remark } from "#widgets";

/** @import { Child } from "#dom" */
/** @import { Frame } from "#frame/model" */
/** @import { Table } from "#table" */

/** For each `bound`, a headline and what its share is. @type {Record<string, [string, string]>} */
const VERDICTS = {
  valu: ["The vector unit is saturated", ""],
  matrix: ["The matrix unit is saturated", ""],
  salu: ["The scalar unit is saturated", ""],
  lds: ["LDS limits it", "stalled or waiting on LDS"],
  memory_issue: ["The memory pipe does not take requests as fast as they come", "stalled on memory"],
  memory_latency: ["Its waves wait for memory to answer", "waiting for memory"],
  export: ["Exports limit it", "stalled or waiting on exports"],
  barrier: ["Its waves wait for each other", "at barriers"],
  sleep: ["Its waves mostly sleep", "asleep"],
  fetch: ["Its waves wait for their instructions", "starting, or probably missing the instruction cache"],
  serial: ["Its own instructions, one after another, with no pipe full", "issuing, or waiting for a result"],
  too_short: ["It is too short: one round of waves that start and finish", "starting, fetching arguments and ending"],
};
const VERDICT_FACTS = ["traced_waves", "wave_cycles", "wave_instructions", "resident_waves", "peak_live_vgprs"];
const LISTING_HELP =
  "Choose an instruction to mark it in the waves; Enter zooms to it there. G goes from a wait to what it awaited";

/** If all work is one kernel's, its most expensive event that has instruction timing. @type {(frame: Frame) => number | null} */
export function soleKernel(frame) {
  const { events, stages, kernels } = frame.tables;
  if (stages.groups("shader").size !== 1 || kernels.length === 0) return null;
  const cost = (/** @type {number} */ event) => events.number("attributed_ns", event) ?? 0;
  const timed = kernels.words("event").map(Number);
  return timed.reduce((best, event) => (cost(event) > cost(best) ? event : best));
}

/**
 * Shows the selected event if it has instruction timing, and otherwise `usual`.
 * @param {Frame} frame
 * @param {number | null} usual
 * @param {string} side Tells the frames of a comparison apart.
 */
export function kernelSection(frame, usual, side = "") {
  const card = div("card kernel");
  const made = section(side ? `Kernel in ${side}` : "Kernel", card);
  /** @type {KernelView | null} */
  let view = null;
  /** @type {(event: number | null, stage?: string) => void} */
  const show = (event, stage) => {
    /** @param {string} other */
    const showStage = (other) => {
      show(event, other);
      card.querySelector(/** @type {"button"} */ ("[aria-pressed=true]"))?.focus();
    };
    view = event === null ? null : new KernelView(frame, event, stage, showStage);
    made.hidden = !view;
    fill(card, ...(view?.parts ?? []));
    address.changed();
  };
  frame.onSelect(() => {
    const { selected } = frame;
    const event = selected?.table === "events" && hasTiming(frame, selected.row) ? selected.row : usual;
    if (event !== (view?.event ?? null)) show(event);
  });
  show(usual);

  const prefix = side && `${side}-`;
  address.bind(`${prefix}stage`, {
    get: () => (view && view.stage !== view.usualStage ? view.stage : ""),
    set: (stage) => show(view?.event ?? null, stage),
    isPlace: true,
    anchor: made,
  });
  address.bind(`${prefix}instruction`, {
    get: () => String(view?.listing.chosen ?? ""),
    set: (text) => view?.choose(address.readIndex(text, view.listing.table.length)),
    anchor: made,
  });
  address.bind(`${prefix}waves`, {
    get: () =>
      view?.waves?.view.isWhole === false ? address.spanText([view.waves.view.from, view.waves.view.to]) : "",
    set: (text) => view?.waves?.view.show(...(address.readSpan(text) ?? [-Infinity, Infinity])),
    anchor: made,
  });
  return made;
}

/** One stage of one event. */
class KernelView {
  /** @param {Frame} frame @param {number} event @param {string | undefined} stage @param {(stage: string) => void} showStage */
  constructor(frame, event, stage, showStage) {
    this.frame = frame;
    this.event = event;
    const stages = timedStages(frame, event);
    /** The one in which the traced waves spent the most time. */
    this.usualStage = stages.reduce((best, other) => (this.#lives(other) > this.#lives(best) ? other : best));
    this.stage = stage && stages.includes(stage) ? stage : this.usualStage;
    const [kernels, states, pipes, instructions, loops, lines] = [
      "kernels",
      "states",
      "pipes",
      "instructions",
      "loops",
      "lines",
    ].map((name) => frame.tables[name].subset(this.#rowsIn(name, this.stage)));
    this.listing = new Listing(`Instructions of ${this.stage}`, { instructions, loops, lines });
    this.listing.addEventListener("choose", address.changed);
    const simd = frame.simds.find((one) => one.event === event);
    this.waves = simd && new Waves(simd, this.stage, this.listing);

    const stageButtons = stages.map((one) =>
      button(one, () => showStage(one), { "aria-pressed": String(one === this.stage) }),
    );
    const loopTable = this.listing.loopTable();
    const lineTable = this.listing.lineTable();
    const apiStage = frame.tables.stages.text("api_stage", this.#rowsIn("stages", this.stage)[0]);
    const title = frame.titleOf(eventThing(event));
    /** @type {Child[]} */
    this.parts = [
      div(
        "toolbar",
        element("h3", {}, title, " ", span("faint", format.dotted(this.stage, apiStage, `event ${event}`))),
        stages.length > 1 && element("div", { class: "joined", role: "group", "aria-label": "Stage" }, ...stageButtons),
      ),
      ...verdictOf(kernels),
      states.length > 0 && part("Where a wave's life goes", statesBar(states, states.rows())),
      div(
        "side-by-side",
        pipes.length > 0 && part("Pipes", pipeTable(pipes)),
        loopTable && part("Loops", loopTable),
        lineTable && part("Source lines", lineTable),
      ),
      part("Listing", ...this.#listingOrReason()),
      part("Waves of one SIMD", this.waves?.element ?? remark(this.#whyNoWaves(kernels))),
    ];
  }

  /** @param {number | null} row */
  choose(row) {
    this.listing.mark(row);
    this.waves?.followListing();
  }

  /** @type {(name: string, stage: string) => number[]} */
  #rowsIn(name, stage) {
    const table = this.frame.tables[name];
    return table.where("event", this.event).filter((row) => table.get("stage", row) === stage);
  }

  /** @param {string} stage */
  #lives(stage) {
    const { kernels } = this.frame.tables;
    const [row = -1] = this.#rowsIn("kernels", stage);
    return (kernels.number("traced_waves", row) ?? 0) * (kernels.number("wave_cycles", row) ?? 0);
  }

  #listingOrReason() {
    if (this.listing.table.length > 0) return [this.listing.grid.element, remark(LISTING_HELP)];
    return [remark(this.frame.isRedacted ? "this page is redacted, so it has no code" : leftOutReason(this.frame))];
  }

  /** @param {Table} kernels */
  #whyNoWaves(kernels) {
    if (kernels.length === 0) return "no wave was followed to its end";
    return "to stay small, the page has the waves of only the most expensive events";
  }
}

/** @type {(kernels: Table) => Child[]} */
function verdictOf(kernels) {
  if (kernels.length === 0)
    return [remark("there is no verdict, since no wave was followed from its start to its end")];
  const bound = kernels.text("bound", 0);
  const [headline, doing] = VERDICTS[bound ?? ""] ?? [
    "No verdict: the cost of this chip's matrix instructions is unknown",
    "",
  ];
  const share = kernels.shown("bound_share");
  const evidence = kernels.get("saturated", 0)
    ? `The pipe is busy for ${share} of the time, so more waves cannot help.`
    : `A wave spends ${share} of its life ${doing}.`;
  return [
    element(
      "p",
      { class: "kernel-verdict" },
      bound && span("stake", bound),
      element("b", {}, `${headline}.`),
      " ",
      share && evidence,
    ),
    facts(factsOf(kernels, 0, VERDICT_FACTS)),
  ];
}

/** @param {Table} pipes */
function pipeTable(pipes) {
  const rows = pipes.rows().map((row) => {
    const utilization = pipes.number("utilization", row);
    const perWave = (pipes.number("instructions", row) ?? 0) / (pipes.number("traced_waves", row) || 1);
    return [
      pipes.text("pipe", row),
      utilization === null ? format.UNKNOWN : meter(utilization),
      format.number(perWave),
      pipes.shown("hidden", row) ?? format.UNKNOWN,
    ];
  });
  return plainTable("Its pipes", ["Pipe", "Busy, estimated", "Issued a wave", "Waits hidden"], rows);
}
