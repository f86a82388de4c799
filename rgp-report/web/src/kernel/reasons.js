// Which events have instruction timing, and why the others lack it.

/** @import { Frame } from "#frame/model" */

/** By the diagnostic that tells of each. */
const REASONS = {
  no_traced_wave: "none of its waves reached the one SIMD in each engine that is traced",
  no_instruction_tokens: "instruction tracing was off while it ran",
  waves_off_code: "its waves did not match the code in the capture",
};

/** The stages of an event that have instruction timing. @type {(frame: Frame, event: number) => string[]} */
export function timedStages({ tables: { kernels, instructions } }, event) {
  const stages = [kernels, instructions].flatMap((table) => [
    ...table.groups("stage", table.where("event", event)).keys(),
  ]);
  return [...new Set(stages.map(String))];
}

/** @type {(frame: Frame, event: number) => boolean} */
export function hasTiming(frame, event) {
  return timedStages(frame, event).length > 0;
}

/** @type {(frame: Frame, event: number) => string} */
export function whyUntimed(frame, event) {
  const { instructions, kernels, stages, diagnostics } = frame.tables;
  if (!frame.hasCapture) return "only the tables of this run were kept, and not its capture";
  if (instructions.leftOut.has(event)) return leftOutReason(frame);
  if (instructions.length === 0 && kernels.length === 0) {
    return instructions.notes[0] ?? "the capture has no instruction timing";
  }
  const hasCode = stages.where("event", event).some((row) => stages.get("shader", row) !== null);
  const codes = diagnostics.words("code");
  const possible = Object.entries(REASONS).flatMap(([code, reason]) => (codes.includes(code) ? [reason] : []));
  const reason = hasCode ? possible.join(", or ") : "its code is not in the capture";
  return `it has no instruction timing: ${reason || "no wave of it was followed to its end"}`;
}

/** @param {Frame} frame */
export function leftOutReason(frame) {
  const count = frame.tables.instructions.leftOut.size;
  return `to stay small, the page leaves out the listings of the cheaper events, ${count} in all`;
}
