// The parts of a change, as bars that add up: each begins where the one before it ended.

import { div, element } from "#dom";
import * as format from "#format";

/** @import { Child } from "#dom" */
/** @import { TimeUnit } from "#format" */

/** `lost` is negative for a gain. @typedef {{label: string, lost: number}} Part */

const MAX_PARTS = 5;
/** A part with less of the time that moved has no bar of its own. */
const MIN_SHARE = 0.02;

/** The largest parts, and one for the rest. @type {(parts: Part[]) => Part[]} */
export function mainParts(parts) {
  const moved = parts.reduce((sum, { lost }) => sum + Math.abs(lost), 0);
  const ordered = parts.filter(({ lost }) => lost !== 0).sort((a, b) => Math.abs(b.lost) - Math.abs(a.lost));
  const large = ordered.slice(0, MAX_PARTS).filter(({ lost }) => Math.abs(lost) >= MIN_SHARE * moved);
  const rest = ordered.slice(large.length);
  if (rest.length <= 1) return ordered;
  return [...large, { label: `${rest.length} smaller parts`, lost: rest.reduce((sum, { lost }) => sum + lost, 0) }];
}

/** @type {(all: Part[], unit: TimeUnit) => Child} */
export function waterfall(all, unit) {
  const parts = mainParts(all);
  if (parts.length === 0) return null;
  const edges = [0];
  for (const { lost } of parts) edges.push(edges[edges.length - 1] + lost);
  const least = Math.min(...edges);
  const most = Math.max(...edges);
  /** @param {number} time */
  const percentAt = (time) => (100 * (time - least)) / (most - least);
  /** @type {(label: string, from: number, to: number, kind?: string) => HTMLElement} */
  const line = (label, from, to, kind = "") => {
    const style = `left: ${percentAt(Math.min(from, to))}%; right: ${100 - percentAt(Math.max(from, to))}%`;
    return element(
      "li",
      { class: kind, "data-lost": to - from },
      div("", label),
      div("track", element("i", { class: to > from ? "loss" : "gain", style })),
      div("amount", format.signed(unit, to - from)),
    );
  };
  return element(
    "ul",
    { class: "parts", "aria-label": "Parts of the change", style: `--zero: ${percentAt(0)}%` },
    ...parts.map(({ label }, index) => line(label, edges[index], edges[index + 1])),
    parts.length > 1 && line("in all", 0, edges[parts.length], "total"),
  );
}
