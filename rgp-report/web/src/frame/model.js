// One capture as `src/page/frame.rs` describes it, and what is selected in it.

import * as address from "#address";
import { Axis } from "#plot/axis";
import { accumulated, Steps } from "#plot/steps";
import { readColumn, Table } from "#table";

/** @import { TimeUnit } from "#format" */
/** @import { SimdData } from "#kernel/pieces" */
/** @import { Span } from "#plot/axis" */
/** @import { ColumnData, TableData } from "#table" */

/** @typedef {{edges: number[], layers: {name: string, values: number[]}[]}} StackData */
/** @typedef {{name: string, steps: Steps}} Layer */

/**
 * What is optional is absent for a stored run whose capture is gone.
 * @typedef {object} FrameData
 * @property {TimeUnit} unit
 * @property {boolean} isRedacted
 * @property {Record<string, TableData>} tables
 * @property {ColumnData} titles What to call each event.
 * @property {Span[]} [busy] The times in which anything runs, with only long gaps between them.
 * @property {StackData} [occupancy] Waves in flight, by stage.
 * @property {StackData} [ledger] Shares of the wave slots, by cause.
 * @property {{name: string, unit: string, merged: number, edges: number[], values: (number | null)[]}[]} [counters]
 * @property {SimdData[]} [simds]
 */

/** A row of one of `SELECTABLE`, or with the table `range` a span of time. @typedef {{table: string, row: number, span?: Span}} Thing */

/** How the time line should follow a selection. @typedef {"stay" | "reveal" | "zoom"} Follow */

/** The tables whose rows can be selected, and what one row is. */
export const SELECTABLE = new Map([
  ["events", "event"],
  ["regions", "region"],
  ["passes", "pass"],
  ["pipelines", "pipeline"],
  ["submits", "submit"],
]);

/** Those that a frame can lack. They are then empty. */
const OPTIONAL_TABLES = [
  ...["warnings", "explain", "counters", "region_counters", "ledger", "queues", "passes", "targets", "context_rolls"],
  ...["instructions", "kernels", "states", "pipes", "loops", "lines"],
];

/** It sends `select`, with a `Follow` as its detail. */
export class Frame extends EventTarget {
  /** @type {Thing | null} */
  selected = null;
  /** The events of what is selected. @type {Set<number>} */
  selectedEvents = new Set();
  /** The one among them that is being looked at. @type {number | null} */
  pointedEvent = null;
  /** The other side of a comparison. @type {{frame: Frame, counterpart: (thing: Thing) => Thing | null} | null} */
  partner = null;
  /** Takes the reader, and the keyboard, to the time line. */
  showTimeline = () => {};

  /** @param {FrameData} data */
  constructor(data) {
    super();
    const { busy = [], counters = [] } = data;
    this.unit = data.unit;
    this.isRedacted = data.isRedacted;
    this.hasCapture = data.occupancy !== undefined;
    /** @type {Record<string, Table>} */
    this.tables = {};
    for (const name of [...OPTIONAL_TABLES, ...Object.keys(data.tables)])
      this.tables[name] = new Table(data.tables[name]);
    const { events, instructions, summary } = this.tables;
    events.add(readColumn(data.titles));
    // Elsewhere, `target` is the number of a render target.
    instructions.rename("target", "branch_target");
    /** The waves that fill the GPU, or null if the capture does not say. */
    this.slots = summary.number("wave_slots", 0) || null;
    this.stages = layersOf(data.occupancy);
    this.causes = layersOf(data.ledger);
    this.counters = counters.map(({ name, unit, merged, edges, values }) => ({
      name,
      unit,
      merged,
      steps: new Steps(accumulated(edges), values),
    }));
    this.simds = data.simds ?? [];

    /** Null if nothing has a time. */
    this.extent = hull([...busy, ...events.rows().map((row) => spanOf(events, row))]);
    const extent = this.extent ?? [0, 0];
    const bounds = [extent[0], ...busy.flat(), extent[1]];
    const gaps = bounds.flatMap((time, index) => (index % 2 ? [/** @type {Span} */ ([bounds[index - 1], time])] : []));
    this.axes = { true: new Axis(extent, []), shortened: new Axis(extent, busy.length ? gaps : []) };
  }

  /** Selects a thing, and its counterpart if this is a side of a comparison. @type {(thing: Thing | null, follow?: Follow) => void} */
  select(thing, follow = "stay") {
    this.partner?.frame.selectAlone(thing && this.partner.counterpart(thing));
    this.selectAlone(thing, follow);
  }

  /** @type {(thing: Thing | null, follow?: Follow) => void} */
  selectAlone(thing, follow = "stay") {
    this.selected = thing;
    this.selectedEvents = new Set(thing ? this.eventsOf(thing) : []);
    this.pointedEvent = null;
    this.dispatchEvent(new CustomEvent("select", { detail: follow }));
    address.changed();
  }

  /** Selects a thing, and takes the reader to it. @param {Thing} thing */
  open(thing) {
    this.select(thing, "zoom");
    this.showTimeline();
  }

  /** Outlines an event of the selection, which stays selected. @param {number} event */
  pointAt(event) {
    this.pointedEvent = event;
    this.dispatchEvent(new Event("point"));
  }

  /** @type {(listener: (follow: Follow) => void) => void} */
  onSelect(listener) {
    this.addEventListener("select", (event) => listener(/** @type {CustomEvent<Follow>} */ (event).detail));
  }

  /** Keeps the selection in the address, under this name. @type {(name: string, anchor: Element) => void} */
  bindSelection(name, anchor) {
    const get = () => {
      const thing = this.selected;
      return thing ? `${thing.table}:${thing.span ? address.spanText(thing.span) : thing.row}` : "";
    };
    /** @param {string} text */
    const set = (text) => {
      const [table, place] = text.split(":");
      const span = table === "range" ? address.readSpan(place) : null;
      const row = SELECTABLE.has(table) ? address.readIndex(place, this.tables[table].length) : null;
      if (span) this.selectAlone(rangeOf(span));
      else this.selectAlone(row === null ? null : { table, row });
    };
    address.bind(name, { get, set, isPlace: true, anchor });
  }

  /** What a row stands for: itself, or else its event. @type {(table: string, row: number) => Thing} */
  thingAt(table, row) {
    return SELECTABLE.has(table) ? { table, row } : eventThing(this.tables[table].number("event", row) ?? 0);
  }

  /** @param {Thing} thing */
  titleOf({ table, row }) {
    if (table === "range") return "Range";
    const rows = this.tables[table];
    if (table === "passes") return [`Pass ${row}`, rows.text("region", row)].filter(Boolean).join(": ");
    const names = ["title", "name", "pipeline", "kind"].map((name) => rows.shown(name, row));
    return names.find((name) => name !== null) ?? "Other work";
  }

  /** @type {(thing: Thing) => Span | null} */
  spanOf(thing) {
    if (thing.span) return thing.span;
    if (thing.table !== "pipelines") return spanOf(this.tables[thing.table], thing.row);
    return hull(this.eventsOf(thing).map((event) => spanOf(this.tables.events, event)));
  }

  /** In command order. @type {(thing: Thing) => number[]} */
  eventsOf({ table, row, span }) {
    const { events, regions, draws } = this.tables;
    if (span) return events.rows().filter((event) => overlaps(spanOf(events, event), span));
    if (table === "events") return [row];
    if (table === "submits") return events.where("submit", row);
    if (table === "passes") return draws.where("pass", row).map((draw) => draws.number("event", draw) ?? 0);
    if (table === "pipelines") return this.#eventsOfPipeline(row);
    const first = regions.number("first_event", row);
    const last = regions.number("last_event", row);
    if (first === null || last === null) return [];
    return events.where("queue", regions.get("queue", row)).filter((event) => first <= event && event <= last);
  }

  /** The kernels of one module share a hash, and then differ by name. @param {number} row */
  #eventsOfPipeline(row) {
    const { events, pipelines, dispatches } = this.tables;
    const hash = pipelines.get("pipeline", row);
    const ofHash = events.where("pipeline", hash).filter((event) => events.get("waves", event) !== 0);
    if (pipelines.where("pipeline", hash).length === 1) return ofHash;
    const names = new Map(dispatches.rows().map((at) => [dispatches.get("event", at), dispatches.get("name", at)]));
    return ofHash.filter((event) => (names.get(event) ?? null) === pipelines.get("name", row));
  }
}

/** @type {(event: number) => Thing} */
export function eventThing(event) {
  return { table: "events", row: event };
}

/** @type {(span: Span) => Thing} */
export function rangeOf([start, end]) {
  return { table: "range", row: 0, span: [Math.floor(start), Math.max(Math.ceil(end), Math.floor(start) + 1)] };
}

/** Without an end, it is an instant. @type {(table: Table, row: number) => Span | null} */
export function spanOf(table, row) {
  const start = table.number("start_ns", row);
  return start === null ? null : [start, table.number("end_ns", row) ?? start];
}

/** @type {(spans: (Span | null)[]) => Span | null} */
export function hull(spans) {
  return spans.reduce((a, b) => (a && b ? [Math.min(a[0], b[0]), Math.max(a[1], b[1])] : (a ?? b)), null);
}

/** @type {(a: Span | null, b: Span) => boolean} */
function overlaps(a, b) {
  return a !== null && a[0] <= b[1] && b[0] <= a[1];
}

/** @type {(stack: StackData | undefined) => Layer[]} */
function layersOf(stack) {
  const edges = accumulated(stack?.edges ?? []);
  return stack?.layers.map(({ name, values }) => ({ name, steps: new Steps(edges, values) })) ?? [];
}
