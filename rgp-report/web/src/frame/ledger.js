// The ledger: what filled the wave slots, and why the others were empty.

import * as format from "#format";
import { stackedBar } from "#widgets";

/** @import { Frame } from "#frame/model" */
/** @import { Span } from "#plot/axis" */

const MEANINGS = new Map([
  ["running", "Waves filled these slots."],
  ["untraced", "The time between two files of a run."],
  ["no_work", "The queues held no command buffer."],
  ["barrier", "A barrier was open, and nothing ran but its own work."],
  ["limit", "The running shader's registers or LDS allowed no more waves."],
  ["drain", "A barrier waited for the last waves before it."],
  ["launch", "An event had more waves to start, and they came too slowly."],
  ["context_roll", "The next draw probably waited for a free context."],
  ["gap", "Nothing else explains them, as between two events."],
]);

/** @param {string} cause */
export function causePaint(cause) {
  return `cause-${cause.replace("_", "-")}`;
}

/** The layers of the slots that stood empty. Without the GPU's size they have no place above its waves. @param {Frame} frame */
export function emptyCauses(frame) {
  return frame.slots ? frame.causes.filter(({ name }) => name !== "running") : [];
}

/** What is charged to some events, or to all and to none. @type {(frame: Frame, events?: Set<number>) => HTMLElement | null} */
export function ledgerOfEvents(frame, events) {
  const { ledger } = frame.tables;
  const rows = ledger.rows().filter((row) => !events || events.has(ledger.number("event", row) ?? -1));
  /** @type {(sum: number, row: number) => number} */
  const add = (sum, row) => sum + (ledger.number("gpu_ns", row) ?? 0);
  return bar(
    frame,
    [...ledger.groups("cause", rows)].map(([cause, all]) => [String(cause), all.reduce(add, 0)]),
  );
}

/** From the chart's steps. @type {(frame: Frame, span: Span) => HTMLElement | null} */
export function ledgerOfSpan(frame, span) {
  return bar(
    frame,
    frame.causes.map(({ name, steps }) => [name, steps.integral(span)]),
  );
}

/** @type {(frame: Frame, times: [cause: string, time: number][]) => HTMLElement | null} */
function bar(frame, times) {
  const total = times.reduce((sum, [, time]) => sum + time, 0);
  if (total <= 0) return null;
  const ordered = times.toSorted((a, b) => Number(b[0] === "running") - Number(a[0] === "running") || b[1] - a[1]);
  return stackedBar(
    ordered.map(([cause, size]) => ({
      name: format.spaced(cause),
      paint: causePaint(cause),
      size,
      note: format.dotted(format.percent(size / total), format.durationIn(frame.unit, size)),
      about: MEANINGS.get(cause),
    })),
  );
}
