// The table `compare`, and the words for its rows.

import { waterfall } from "#compare/parts";
import { div, span } from "#dom";
import * as format from "#format";
import { Table } from "#table";

/** @import { ComparisonData } from "#compare/report" */
/** @import { Child } from "#dom" */

/** The row of the whole capture. */
export const WHOLE = 0;
/** @type {Record<string, string>} */
const SIGNS = { slower: "▲", faster: "▼", same: "=", unsure: "?", added: "+", removed: "−" };

export class Changes extends Table {
  /** @param {ComparisonData} data */
  constructor(data) {
    super(data.changes);
    this.unit = data.unit;
    this.threshold = data.threshold;
    this.leastTime = data.leastTime;
    this.parts = new Table(data.parts);
    this.partRows = this.parts.groups("row");
  }

  /** What counts as a change, as a sentence. */
  criteria() {
    return `A change counts from ${format.percent(this.threshold)} and ${format.durationIn(this.unit, this.leastTime)}.`;
  }

  /** Why a row is `same` though its change passes the threshold. @param {number} row */
  whyItDoesNotCount(row) {
    const isLarge = Math.abs(this.number("change", row) ?? 0) >= this.threshold;
    const isBrief = Math.abs(this.lost(row)) < this.leastTime;
    const reason = `below the least time, ${format.durationIn(this.unit, this.leastTime)}`;
    return this.get("verdict", row) === "same" && isLarge && isBrief && reason;
  }

  /** A row's cause in words, and its parts. @type {(row: number) => Child[]} */
  cause(row) {
    const reason = this.whyItDoesNotCount(row);
    const parts = (this.partRows.get(row) ?? []).map((at) => ({
      label: this.parts.text("label", at) ?? "",
      lost: this.parts.number(`lost_${this.unit}`, at) ?? 0,
    }));
    return [this.text("cause", row), reason && div("faint", reason), waterfall(parts, this.unit)];
  }

  /** Negative for a gain. @param {number} row */
  lost(row) {
    return this.number(`lost_${this.unit}`, row) ?? 0;
  }

  /** @param {number} row */
  lostText(row) {
    return format.signed(this.unit, this.lost(row));
  }

  /** @type {(side: string, row: number) => string | null} */
  time(side, row) {
    const time = this.number(`${side}_${this.unit}`, row);
    return time === null ? null : format.durationIn(this.unit, time);
  }

  /** @param {number} row */
  interval(row) {
    const low = this.shown("change_low", row);
    return low ? `${low} to ${this.shown("change_high", row)}` : "";
  }

  /** @param {number} row */
  verdict(row) {
    const verdict = this.text("verdict", row) ?? "";
    return span(`verdict ${verdict}`, `${SIGNS[verdict] ?? ""} ${verdict}`);
  }

  /** The slower rows first, and then the others by the time that moved. @param {number[]} rows */
  byWeight(rows) {
    const isSlower = (/** @type {number} */ row) => Number(this.get("verdict", row) === "slower");
    return rows.toSorted((a, b) => isSlower(b) - isSlower(a) || Math.abs(this.lost(b)) - Math.abs(this.lost(a)));
  }
}
