// All that is known about what is selected.

import { button, div, element, fill, span } from "#dom";
import * as format from "#format";
import { countersOf } from "#frame/counters";
import { ledgerOfEvents, ledgerOfSpan } from "#frame/ledger";
import { eventThing, SELECTABLE } from "#frame/model";
import { Grid } from "#grid";
import { hasTiming, whyUntimed } from "#kernel/reasons";
import { facts, factsOf, part, remark } from "#widgets";

/** @import { Child } from "#dom" */
/** @import { Frame, Thing } from "#frame/model" */
/** @import { Span } from "#plot/axis" */
/** @import { Table } from "#table" */
/** @import { Fact } from "#widgets" */

/** Columns that the heading or a caveat tells. */
const TOLD = ["event", "title", "targets", "name", "kind", "approximate", "complete"];
const DRAW_STATE = ["topology", "depth_test", "depth_write", "depth_order", "blend", "cull", "context_roll"];
const STAGE_COLUMNS = [
  ...["stage", "api_stage", "duration_ns", "waves", "mean_wave_ns"],
  ...["limiter", "occupancy_limit", "vgprs", "sgprs"],
];

/** `side` tells the frames of a comparison apart. @param {Frame} frame */
export function details(frame, side = "") {
  const label = side ? `Selection in ${side}` : "Selection";
  const panel = element("div", { class: "card details", role: "region", "aria-label": label, hidden: "" });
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
  const isEvent = thing.table === "events";
  const doubt = frame.tables[thing.table]?.doubt(thing.row);
  const kind = isEvent
    ? `${frame.tables.events.text("kind", thing.row) ?? "event"} · event ${thing.row}`
    : SELECTABLE.get(thing.table);
  const close = () => {
    frame.select(null);
    frame.showTimeline();
  };
  const head = div(
    "toolbar",
    element("h3", {}, side && `${side}: `, frame.titleOf(thing), kind && " ", kind && span("faint", kind)),
    div("controls", frame.spanOf(thing) && button("Zoom to it", () => frame.open(thing)), button("Close", close)),
  );
  const ledger = thing.span ? ledgerOfSpan(frame, thing.span) : ledgerOfEvents(frame, frame.selectedEvents);
  const ledgerNote = thing.span
    ? "All wave slots in this time, from the chart's steps"
    : "The wave slots that it filled, and the empty ones that are charged to it";
  return [
    head,
    doubt && div(`caveat ${doubt.name}`, `${format.capital(doubt.name)}. ${doubt.meaning}`),
    ...(isEvent ? aboutEvent(frame, thing.row) : [facts(aboutGroup(frame, thing))]),
    thing.table === "passes" && targetsOf(frame, thing.row),
    ledger && part("Ledger", ledger, remark(ledgerNote)),
    countersOf(frame, thing),
    isEvent ? timingRemark(frame, thing.row) : eventsOf(frame),
  ];
}

/** @type {(frame: Frame, thing: Thing) => Fact[]} */
function aboutGroup(frame, thing) {
  return thing.span ? aboutRange(frame, thing.span) : allFacts([[frame.tables[thing.table], thing.row]], TOLD);
}

/** @type {(frame: Frame, span: Span) => Fact[]} */
function aboutRange({ unit, slots, stages }, span) {
  const [start, end] = span;
  /** @type {Fact[]} */
  const all = [
    ["Start", format.instantIn(unit, start), `${start} ${unit}`],
    ["End", format.instantIn(unit, end), `${end} ${unit}`],
    ["Duration", format.durationIn(unit, end - start), `${end - start} ${unit}`],
  ];
  for (const { name, steps } of stages) {
    const waves = steps.integral(span) / (end - start);
    if (waves <= 0) continue;
    all.push(
      slots ? [`Occupancy of ${name}`, format.percent(waves / slots)] : [`Waves of ${name}`, format.number(waves)],
    );
  }
  return all;
}

/** The cells of some rows that are not null. Of two columns with one name, the later counts. @type {(sources: [Table, number][], hidden: string[]) => Fact[]} */
function allFacts(sources, hidden) {
  const all = sources.flatMap(([table, row]) =>
    factsOf(
      table,
      row,
      [...table.columns.keys()].filter((name) => !hidden.includes(name)),
    ),
  );
  return [...new Map(all.map((fact) => [fact[0], fact])).values()];
}

/** Moving among the events only points them out, so that the list stays. @type {(frame: Frame) => Child} */
function eventsOf(frame) {
  const rows = [...frame.selectedEvents];
  const grid = new Grid(frame.tables.events, {
    label: "Its events",
    rows,
    first: ["event", "title", "kind", "region", "attributed_ns", "duration_ns", "start_ns", "occupancy"],
    bar: "attributed_ns",
    height: 5,
    onPick: (row, isOpened) => (isOpened ? frame.open(eventThing(row)) : frame.pointAt(row)),
  });
  return rows.length > 0 && part("Its events", grid.element);
}

/** @type {(frame: Frame, pass: number) => Child} */
function targetsOf(frame, pass) {
  const { passes, targets } = frame.tables;
  const rows = passes.text("targets", pass)?.split(",").map(Number) ?? [];
  return rows.length > 0 && part("Its targets", new Grid(targets, { label: "Its targets", rows }).element);
}

/** @type {(frame: Frame, event: number) => Child[]} */
function aboutEvent(frame, event) {
  const { events, dispatches, draws, barriers, stages } = frame.tables;
  /** @type {(table: Table) => [Table, number][]} */
  const rowIn = (table) => table.where("event", event).map((row) => [table, row]);
  const isBarrier = events.get("kind", event) === "barrier" && !events.get("waves", event);
  const sources = (isBarrier ? [barriers] : [events, dispatches, draws, barriers]).flatMap(rowIn);
  const rows = stages.where("event", event);
  const grid = new Grid(stages, { label: "Stages", rows, first: STAGE_COLUMNS, hidden: ["event", "region", "end_ns"] });
  return [
    facts(allFacts(sources, [...TOLD, ...DRAW_STATE, "pass"])),
    stateOf(frame, event),
    rows.length > 0 && part("Stages", grid.element),
  ];
}

/** @type {(frame: Frame, event: number) => Child} */
function stateOf(frame, event) {
  const { draws, context_rolls: rolls } = frame.tables;
  const [draw] = draws.where("event", event);
  if (draw === undefined) return null;
  const all = factsOf(draws, draw, DRAW_STATE);
  for (const roll of rolls.where("event", event)) all.push(...factsOf(rolls, roll, ["state", "changed", "redundant"]));
  const pass = draws.number("pass", draw);
  const thing = pass === null ? null : { table: "passes", row: pass };
  const link = thing && button(frame.titleOf(thing), () => frame.open(thing), { class: "link" });
  return all.length > 0 && part("State", facts(all), link && element("p", { class: "help" }, "It belongs to ", link));
}

/** The kernel view shows an event that has instruction timing. @type {(frame: Frame, event: number) => Child} */
function timingRemark(frame, event) {
  const hasWaves = frame.tables.stages.where("event", event).length > 0;
  return hasWaves && !hasTiming(frame, event) && part("Instructions", remark(whyUntimed(frame, event)));
}
