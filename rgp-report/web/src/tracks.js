// Which tracks a frame has, from top to bottom.

import { counterChart, occupancyChart } from "#charts";
import { Slices } from "#slices";

/** @import { Axis } from "#axis" */
/** @import { Frame, Thing } from "#frame" */

/**
 * What is on screen.
 * @typedef {object} Scene
 * @property {Axis} axis
 * @property {number} from The position at the left edge.
 * @property {number} to
 * @property {number} width
 * @property {(position: number) => number} pixel
 * @property {Float64Array} times The time at each pixel's left edge, and at the right edge of the last.
 */

/** What the pointer is over. @typedef {{title: string, facts: [string, string][], thing?: Thing}} Hit */

/**
 * @typedef {object} Track
 * @property {HTMLElement} element
 * @property {(scene: Scene) => void} draw
 * @property {(scene: Scene, x: number, y: number) => Hit | null} hit
 */

/** `group` heads a run of rows, and only its first has it. @typedef {{group?: string, name: string, track: Track}} Row */

/** @type {(frame: Frame, peers: Frame[]) => Row[]} */
export function workRows(frame, peers) {
  const { events, regions, submits } = frame.tables;
  const occupancy = frame.tables.summary.get("wave_slots", 0) ? "Occupancy" : "Waves in flight";
  /** @type {Row[]} */
  const rows = frame.stages.length ? [{ group: occupancy, name: "", track: occupancyChart(frame, peers) }] : [];
  /** @type {(group: string, tracks: [string, Slices][]) => void} */
  const add = (group, tracks) => {
    const filled = tracks.filter(([, track]) => track.lanes.length > 0);
    rows.push(...filled.map(([name, track], index) => ({ name, track, group: index ? undefined : group })));
  };
  /** @param {number} row */
  const kindOf = (row) => events.text("kind", row) ?? "region";
  for (const [queue, ofQueue] of events.groups("queue")) {
    const depths = [...regions.groups("depth", regions.where("queue", queue)).values()];
    add(String(queue ?? "GPU"), [
      ["regions", new Slices(frame, "regions", depths, () => "region")],
      ["events", new Slices(frame, "events", [ofQueue.filter((row) => kindOf(row) !== "barrier")], kindOf)],
      ["barriers", new Slices(frame, "events", [ofQueue.filter((row) => kindOf(row) === "barrier")], kindOf)],
    ]);
  }
  /** @param {number} row */
  const paintOf = (row) => (submits.get("kind", row) === "submit" ? "region" : "present");
  add(
    "Submits",
    [...submits.groups("queue")].map(([queue, all]) => [
      String(queue ?? ""),
      new Slices(frame, "submits", [all], paintOf),
    ]),
  );
  return rows;
}

/** @type {(counter: Frame["counters"][number]) => Row} */
export function counterRow(counter) {
  return { group: counter.name, name: "", track: counterChart(counter) };
}
