// All that is known about what is selected.

import { button, div, element, facts, fill, prose, span } from "#dom";
import * as format from "#format";
import { Grid } from "#grid";

/** @import { Child } from "#dom" */
/** @import { Frame, Thing } from "#frame" */
/** @import { Table } from "#table" */

/** Columns that the heading or a caveat tells. */
const TOLD = ["event", "title", "name", "kind", "approximate", "complete"];

/** `side` tells the frames of a comparison apart. @param {Frame} frame */
export function details(frame, side = "") {
  const panel = element("div", { class: "card details", role: "region", "aria-label": "Selection", hidden: "" });
  const announcer = element("div", { class: "unseen", role: "status" });
  frame.onSelect(() => {
    panel.hidden = !frame.selected;
    announcer.textContent = frame.selected ? `Selected ${frame.titleOf(frame.selected)}` : "";
    fill(panel, ...(frame.selected ? describe(frame, frame.selected, side) : []));
  });
  return div("", announcer, panel);
}

/** @type {(frame: Frame, thing: Thing, side: string) => Child[]} */
function describe(frame, thing, side) {
  const { row } = thing;
  const table = frame.tables[thing.table];
  const isEvent = thing.table === "events";
  const kind = isEvent ? `${table.text("kind", row) ?? "event"} · event ${row}` : thing.table.slice(0, -1);
  const head = div(
    "toolbar",
    element("h3", {}, side && `${side}: `, frame.titleOf(thing), " ", span("faint", kind)),
    div(
      "controls",
      frame.spanOf(thing) && button("Zoom to it", () => frame.select(thing, "zoom")),
      button("Close", () => frame.select(null)),
    ),
  );
  return [
    head,
    table.get("complete", row) === false &&
      div("caveat error", "Incomplete: damage to the capture may have cost it waves."),
    table.get("approximate", row) === true && div("caveat", "Approximate: its waves may be another event's."),
    ...(isEvent ? describeEvent(frame, row) : [factsOf([[table, row]]), eventsOf(frame, thing)]),
  ];
}

/** The cells of some rows that are not null, each column once. @param {[Table, number][]} sources */
function factsOf(sources) {
  const told = new Set(TOLD);
  /** @type {[string, string, string][]} */
  const pairs = [];
  for (const [table, row] of sources) {
    for (const column of table.columns.values()) {
      const value = column.values[row];
      if (value === null || told.has(column.name)) continue;
      told.add(column.name);
      pairs.push([
        format.heading(column),
        format.cell(column, value),
        `${format.exact(column, value)}\n${column.description}`,
      ]);
    }
  }
  return facts(pairs);
}

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
function part(title, ...children) {
  return div("part", element("h4", {}, title), ...children);
}

/** @type {(text: string) => HTMLElement} */
function remark(text) {
  return element("p", { class: "help" }, ...prose(format.sentence(text)));
}

/** @type {(frame: Frame, thing: Thing) => Child} */
function eventsOf(frame, thing) {
  const rows = frame.eventsOf(thing);
  const grid = new Grid(frame.tables.events, {
    label: "Its events",
    rows,
    first: ["event", "title", "kind", "region", "attributed_ns", "duration_ns", "start_ns", "occupancy"],
    bar: "attributed_ns",
    height: 5,
    onPick: (row) => frame.select({ table: "events", row }, "reveal"),
  });
  return rows.length > 0 && part("Its events", grid.element);
}

/** @type {(frame: Frame, event: number) => Child[]} */
function describeEvent(frame, event) {
  const { events, dispatches, draws, barriers, stages } = frame.tables;
  /** @type {(table: Table) => [Table, number][]} */
  const rowIn = (table) => table.where("event", event).map((row) => [table, row]);
  const isBarrier = events.get("kind", event) === "barrier" && !events.get("waves", event);
  const sources = (isBarrier ? [barriers] : [events, dispatches, draws, barriers]).flatMap(rowIn);
  const ofStages = stages.where("event", event);
  const stageGrid = new Grid(stages, {
    label: "Stages",
    rows: ofStages,
    first: [
      "stage",
      "duration_ns",
      "waves",
      "mean_wave_ns",
      "limiter",
      "occupancy_limit",
      "vgprs",
      "sgprs",
      "lds_bytes",
    ],
    hidden: ["event", "region", "end_ns"],
  });
  return [
    factsOf(sources),
    ofStages.length > 0 && part("Stages", stageGrid.element),
    countersOf(frame, event),
    ...(ofStages.length > 0 ? instructionsOf(frame, event) : []),
  ];
}

/** @type {(frame: Frame, event: number) => Child} */
function countersOf(frame, event) {
  const { counters } = frame.tables;
  if (counters.leftOut.has(event)) return part("Counters", leftOut(frame, "counters --by event", event));
  const rows = counters.where("event", event);
  const caveats = Object.entries({
    shared: "other events ran at the same time, and count too",
    few_samples: "they rest on few samples",
    approximate: "some are approximate",
  }).flatMap(([flag, caveat]) => (rows.some((row) => counters.get(flag, row)) ? [caveat] : []));
  /** @type {(row: number) => [string, string]} */
  const pair = (row) => {
    const value = counters.number("value", row);
    const text = value === null ? format.UNKNOWN : format.reading(value, counters.text("unit", row) ?? "");
    return [counters.text("counter", row) ?? "", text];
  };
  return (
    rows.length > 0 &&
    part("Counters while it ran", facts(rows.map(pair)), caveats.length > 0 && remark(caveats.join("; ")))
  );
}

/** @type {(frame: Frame, event: number) => Child[]} */
function instructionsOf(frame, event) {
  const { instructions } = frame.tables;
  if (instructions.leftOut.has(event)) return [part("Instructions", leftOut(frame, "instructions", event))];
  const byStage = [...instructions.groups("stage", instructions.where("event", event))];
  if (byStage.length === 0) {
    const reason = instructions.length === 0 ? instructions.notes[0] : undefined;
    return [
      part(
        "Instructions",
        remark(reason ?? `it has no instruction timing; \`rgp instructions FILE --event ${event}\` says why`),
      ),
    ];
  }
  return byStage.map(([stage, rows]) => {
    const grid = new Grid(instructions, {
      label: `Instructions of ${stage}`,
      rows,
      first: [
        "offset",
        "text",
        "interval_cycles",
        "hits",
        "stall_cycles",
        "p50_cycles",
        "p95_cycles",
        "category",
        "waits_for",
      ],
      hidden: ["event", "shader", "stage", "waves"],
      bar: "interval_cycles",
      height: 12,
    });
    grid.showLongestBar();
    const sample = format.counted(instructions.number("waves", rows[0]) ?? 0, "traced wave");
    return part(`Instructions of ${stage}, from ${sample}`, grid.element, ...instructions.notes.map(remark));
  });
}

/** @type {(frame: Frame, command: string, event: number) => HTMLElement} */
function leftOut(frame, command, event) {
  const count = frame.tables[command.split(" ")[0]].leftOut.size;
  const events = format.counted(count, "cheaper event");
  return remark(`left out for ${events}, to keep the page small. \`rgp ${command} FILE --event ${event}\` prints them`);
}
