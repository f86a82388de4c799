// Reads the page's data, and shows it.

import { comparisonReport } from "#comparison";
import { details } from "#details";
import { element, fill, section } from "#dom";
import { Frame } from "#frame";
import { caveats, findings, header, machineOf, totals } from "#overview";
import { frameTables } from "#tabs";
import { timelines } from "#timeline";

/** @import { ComparisonData } from "#comparison" */
/** @import { FrameData } from "#frame" */

/** @type {() => Promise<{frames: FrameData[], comparison?: ComparisonData}>} */
function readData() {
  const text = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {Frame} frame */
function report(frame) {
  const timeline = section("Time line", timelines([frame]), details(frame));
  const showTimeline = () => timeline.scrollIntoView({ block: "start" });
  return [
    header(frame.name, machineOf(frame)),
    caveats(frame),
    totals(frame),
    findings(frame, showTimeline),
    timeline,
    section("Tables", frameTables(frame, showTimeline)),
  ];
}

const [main] = document.getElementsByTagName("main");
try {
  const data = await readData();
  const frames = data.frames.map((frame) => new Frame(frame));
  fill(main, ...(data.comparison ? comparisonReport(data.comparison, frames) : report(frames[0])));
  // The time line draws in the next frame, and this follows it.
  requestAnimationFrame(() => {
    document.body.dataset.ready = String(Math.round(performance.now()));
  });
} catch (error) {
  const advice = "The file may have been changed on its way, or the browser may be too old.";
  fill(main, element("p", { class: "caveat error", role: "alert" }, `The report cannot be shown. ${advice} ${error}`));
  throw error;
}
