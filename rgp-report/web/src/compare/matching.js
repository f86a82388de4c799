// What in one median run stands for the same thing as something in the other.

import { eventThing } from "#frame/model";

/** @import { Frame, Thing } from "#frame/model" */
/** @import { Table } from "#table" */

export const SIDES = ["base", "new"];

/** What a row of the comparison stands for in one side's frame. @type {(changes: Table, row: number, side: string, frame: Frame) => Thing | null} */
export function thingOfChange(changes, row, side, frame) {
  const event = changes.number(`${side}_example`, row);
  const level = changes.text("level", row);
  if (event === null || level === "capture") return null;
  return around(frame, event, `${level}s`, changes.number("depth", row));
}

/** Makes each frame follow the other's selection. @type {(changes: Table, frames: Frame[]) => void} */
export function link(changes, frames) {
  frames.forEach((frame, side) => {
    const other = frames[1 - side];
    /** @type {Map<number, number>} */
    const partners = new Map();
    for (const row of changes.where("level", "event")) {
      const own = changes.number(`${SIDES[side]}_example`, row);
      const partner = changes.number(`${SIDES[1 - side]}_example`, row);
      if (own !== null && partner !== null) partners.set(own, partner);
    }
    addBarriers(partners, frame, other);
    frame.partner = { frame: other, counterpart: (thing) => counterpart(thing, frame, other, partners) };
  });
}

/** A barrier that did not change has no row. It follows a pair, on both sides. @type {(partners: Map<number, number>, frame: Frame, other: Frame) => void} */
function addBarriers(partners, frame, other) {
  const taken = new Set(partners.values());
  /** @type {(of: Frame, event: number) => boolean} */
  const isBarrier = (of, event) => of.tables.events.get("kind", event) === "barrier";
  for (const event of frame.tables.events.rows()) {
    const before = event === 0 ? -1 : partners.get(event - 1);
    if (before === undefined || partners.has(event) || taken.has(before + 1)) continue;
    if (isBarrier(frame, event) && isBarrier(other, before + 1)) partners.set(event, before + 1);
  }
}

/** @type {(thing: Thing, frame: Frame, other: Frame, partners: Map<number, number>) => Thing | null} */
function counterpart(thing, frame, other, partners) {
  if (thing.span) {
    // The same stretch of the screen, since both axes begin at their frame's start.
    const shift = (other.extent?.[0] ?? 0) - (frame.extent?.[0] ?? 0);
    return { ...thing, span: [thing.span[0] + shift, thing.span[1] + shift] };
  }
  const event = frame.eventsOf(thing).find((one) => partners.has(one));
  const partner = partners.get(event ?? -1);
  const depth = frame.tables[thing.table].number("depth", thing.row);
  return partner === undefined ? null : around(other, partner, thing.table, depth);
}

/** The row of a table that holds an event; of regions, the one at this depth. @type {(frame: Frame, event: number, table: string, depth: number | null) => Thing | null} */
function around(frame, event, table, depth) {
  if (table === "events") return eventThing(event);
  const { events, [table]: rows } = frame.tables;
  /** A quick test, which the right row passes. @param {number} row */
  const mayHold = (row) => {
    if (table === "pipelines") return rows.get("pipeline", row) === events.get("pipeline", event);
    if (table === "submits") return row === events.get("submit", event);
    const isInside = Number(rows.get("first_event", row)) <= event && event <= Number(rows.get("last_event", row));
    return isInside && rows.number("depth", row) === depth;
  };
  const row = rows.rows().find((row) => mayHold(row) && frame.eventsOf({ table, row }).includes(event));
  return row === undefined ? null : { table, row };
}
