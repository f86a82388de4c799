// A frame's tables, linked to its selection.

import * as format from "#format";
import { SELECTABLE } from "#frame/model";
import { Tabs } from "#tabs";

/** @import { Frame } from "#frame/model" */
/** @import { GridOptions } from "#grid" */
/** @import { Tab } from "#tabs" */

const COSTS = ["attributed_ns", "duration_ns", "start_ns", "occupancy", "waves"];
const PASS_COLUMNS = [
  "pass",
  "region",
  "attributed_ns",
  "bound",
  "draws",
  "width",
  "height",
  "color_formats",
  "depth_format",
];

/** In the order of the tabs. An optional one is left out if it is empty. @type {Record<string, Omit<GridOptions, "label"> & {isOptional?: true}>} */
const LAYOUTS = {
  events: { first: ["event", "title", "kind", "region", ...COSTS], bar: "attributed_ns" },
  regions: { first: ["region", ...COSTS], hidden: ["name", "depth"], bar: "attributed_ns" },
  passes: { first: PASS_COLUMNS, bar: "attributed_ns", isOptional: true },
  targets: { bar: "attributed_ns", isOptional: true },
  pipelines: { first: ["title", "attributed_ns", "api_stages", "pipeline"], bar: "attributed_ns" },
  kernels: { first: ["event", "kernel", "stage", "bound"], isOptional: true },
  barriers: { first: ["event", "reason", "region", "cost_ns", "exposed_ns"], bar: "cost_ns" },
  context_rolls: { first: ["event"], isOptional: true },
  ledger: { first: ["event", "region", "cause"], bar: "gpu_ns", isOptional: true },
  queues: { isOptional: true },
  submits: { isOptional: true },
  shaders: { first: ["shader", "name", "stage", "api_stage"] },
  diagnostics: {},
};

/** @param {Frame} frame */
export function frameTables(frame) {
  const names = Object.keys(LAYOUTS).filter((name) => !LAYOUTS[name].isOptional || frame.tables[name].length > 0);
  const tabs = new Tabs(names.map((name) => tabOf(frame, name)));
  frame.onSelect(() => tabs.mark());
  return tabs.element;
}

/** @type {(frame: Frame, name: string) => Tab} */
function tabOf(frame, name) {
  const table = frame.tables[name];
  const tab = { label: format.capital(format.spaced(name)), table, ...LAYOUTS[name] };
  const isByEvent = !SELECTABLE.has(name);
  if (isByEvent && !table.column("event")) return tab;
  /** An event can have several rows, and the one picked stays marked. */
  let picked = -1;
  const chosen = () => {
    const { selected } = frame;
    if (!isByEvent) return selected?.table === name ? selected.row : -1;
    const event = selected?.table === "events" ? selected.row : null;
    if (picked >= 0 && table.number("event", picked) === event) return picked;
    return event === null ? -1 : (table.where("event", event)[0] ?? -1);
  };
  /** @type {GridOptions["onPick"]} */
  const onPick = (row, isOpened) => {
    picked = row;
    if (isByEvent && table.get("event", row) === null) frame.select(null);
    else if (isOpened) frame.open(frame.thingAt(name, row));
    else frame.select(frame.thingAt(name, row), "reveal");
  };
  return { ...tab, onPick, chosen };
}
