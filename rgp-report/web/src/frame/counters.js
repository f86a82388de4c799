// What the hardware counted while the selection ran.

import * as format from "#format";
import { facts, part, remark } from "#widgets";

/** @import { Child } from "#dom" */
/** @import { Frame, Thing } from "#frame/model" */
/** @import { Span } from "#plot/axis" */
/** @import { Table } from "#table" */
/** @import { Fact } from "#widgets" */

const TITLE = "Counters while it ran";
const CAVEATS = {
  shared: "other events ran at the same time, and count too",
  few_samples: "they rest on few samples",
  approximate: "some are approximate",
};

/** @type {(frame: Frame, thing: Thing) => Child} */
export function countersOf(frame, thing) {
  const { counters, region_counters: ofRegions, regions } = frame.tables;
  const span = frame.spanOf(thing);
  if (!span || thing.table === "pipelines") return null;
  if (thing.table === "events" && !counters.leftOut.has(thing.row)) {
    return fromRows(counters, counters.where("event", thing.row));
  }
  if (thing.table === "regions") {
    const ofPath = ofRegions.where("region", regions.get("region", thing.row));
    const rows = ofPath.filter((row) => ofRegions.number("time_ns", row) === span[1]);
    if (rows.length > 0) return fromRows(ofRegions, rows);
  }
  return fromSamples(frame, span);
}

/** @type {(table: Table, rows: number[]) => Child} */
function fromRows(table, rows) {
  const caveats = Object.entries(CAVEATS).filter(([flag]) => rows.some((row) => table.get(flag, row) === true));
  const all = rows.map((row) => fact(table.text("counter", row), table.number("value", row), table.text("unit", row)));
  return (
    rows.length > 0 && part(TITLE, facts(all), caveats.length > 0 && remark(caveats.map(([, text]) => text).join("; ")))
  );
}

/** @type {(frame: Frame, span: Span) => Child} */
function fromSamples(frame, span) {
  const sampled = frame.counters.filter(({ steps }) => steps.mean(span) !== null);
  const all = sampled.map(({ name, unit, merged, steps }) =>
    fact(name, unit === "percent" ? steps.mean(span) : steps.sum(span) * merged, unit),
  );
  const caveat = "these are approximate: they come from the charts' samples, of which a rate is the plain mean";
  return all.length > 0 && part(TITLE, facts(all), remark(`${caveat}. All work in this time counts`));
}

/** @type {(name: string | null, value: number | null, unit: string | null) => Fact} */
function fact(name, value, unit) {
  return [name ?? "", value === null ? format.UNKNOWN : format.reading(value, unit ?? "")];
}
