// The states of a wave: their names, meanings and colours.

import * as format from "#format";
import { stackedBar } from "#widgets";

/** @import { Table } from "#table" */

/** @type {Record<string, string>} */
const MEANINGS = {
  start: "The wave has been launched, and its first instruction has yet to start.",
  issue: "The wave issues an instruction.",
  stall: "The instruction is ready, and the pipe does not take it.",
  idle: "The next instruction is not ready: it needs a result, or is yet to be fetched.",
  wait: "The wave waits for earlier instructions to finish.",
  barrier: "The wave waits for the others of its workgroup.",
  sleep: "The wave sleeps.",
  drain: "The wave has run its last instruction, and has yet to end.",
};
/** These have a shade of their own in `theme.css`. */
const SHADES = [
  "issue-valu",
  "issue-matrix",
  "stall-vmem",
  "stall-lds",
  "wait-vmem",
  "wait-smem",
  "wait-lds",
  "idle-fetch",
];

/** @type {(state: string, on: string | null) => string} */
export function statePaint(state, on) {
  return SHADES.includes(`${state}-${on}`) ? `state-${state}-${on}` : `state-${state}`;
}

/** @type {(state: string, on: string | null) => string} */
export function stateName(state, on) {
  if (on === null) return state;
  return `${state} ${state === "issue" ? "to" : "on"} ${on}`;
}

/** @type {(states: Table, rows: number[]) => HTMLElement} */
export function statesBar(states, rows) {
  const shares = rows.map((row) => {
    const state = states.text("state", row) ?? "";
    const on = states.text("on", row);
    const perWave = format.durationIn("cycles", states.number("cycles_per_wave", row) ?? 0);
    return {
      name: stateName(state, on),
      paint: statePaint(state, on),
      size: states.number("share", row) ?? 0,
      note: states.shown("share", row) ?? "",
      about: `${MEANINGS[state] ?? ""}\n${perWave} for each wave`,
    };
  });
  return stackedBar(shares);
}
