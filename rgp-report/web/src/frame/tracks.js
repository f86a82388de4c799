// Which tracks of boxes a frame has, from top to bottom.

import { Slices } from "#frame/slices";

/** @import { Frame } from "#frame/model" */
/** @import { Row } from "#plot/plot" */

/** @type {(frame: Frame) => Row[]} */
export function sliceRows(frame) {
  const { events, regions, passes, context_rolls: rolls, submits } = frame.tables;
  /** @type {Row[]} */
  const rows = [];
  /** @type {(group: string, tracks: [string, Slices][]) => void} */
  const add = (group, tracks) => {
    const filled = tracks.filter(([, track]) => track.lanes.length > 0);
    rows.push(...filled.map(([name, track], index) => ({ name, track, group: index ? undefined : group })));
  };
  /** @param {number} row */
  const kindOf = (row) => events.text("kind", row) ?? "region";
  /** @param {number} row */
  const rollPaint = (row) => (rolls.get("redundant", row) ? "redundant" : "roll");
  const drawQueue = events.get("queue", events.where("kind", "draw")[0] ?? -1);
  for (const [queue, ofQueue] of events.groups("queue")) {
    const depths = [...regions.groups("depth", regions.where("queue", queue)).values()];
    const draws = queue === drawQueue;
    add(String(queue ?? "GPU"), [
      ["regions", new Slices(frame, "regions", depths, () => "region")],
      ["passes", new Slices(frame, "passes", draws ? [passes.rows()] : [], () => "pass")],
      ["events", new Slices(frame, "events", [ofQueue.filter((row) => kindOf(row) !== "barrier")], kindOf)],
      ["context rolls", new Slices(frame, "context_rolls", draws ? [rolls.rows()] : [], rollPaint)],
      ["barriers", new Slices(frame, "events", [ofQueue.filter((row) => kindOf(row) === "barrier")], kindOf)],
    ]);
  }
  /** @param {number} row */
  const submitPaint = (row) => (submits.get("kind", row) === "submit" ? "region" : "present");
  const byQueue = [...submits.groups("queue")];
  add(
    "Submits",
    byQueue.map(([queue, all]) => [String(queue ?? ""), new Slices(frame, "submits", [all], submitPaint)]),
  );
  return rows;
}
