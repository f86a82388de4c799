// Reads the page's data, and shows it.

import * as address from "#address";
import { comparisonReport } from "#compare/report";
import { suiteReport } from "#compare/suite";
import { element, fill } from "#dom";
import { captureReport } from "#frame/report";
import { listenForHints } from "#hints";

/** @import { ComparisonData } from "#compare/report" */
/** @import { SuiteData } from "#compare/suite" */
/** @import { FrameData } from "#frame/model" */

/** @typedef {{capture: FrameData & {name: string}} | {comparison: ComparisonData} | {suite: SuiteData}} PageData */

/** @type {() => Promise<PageData>} */
function readData() {
  const text = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {PageData} data */
function reportOf(data) {
  if ("capture" in data) return captureReport(data.capture);
  return "suite" in data ? suiteReport(data.suite) : comparisonReport(data.comparison);
}

const [main] = document.getElementsByTagName("main");
try {
  fill(main, ...reportOf(await readData()));
  listenForHints(main);
  address.follow();
  // The time line draws in the next frame, and this follows it.
  requestAnimationFrame(() => {
    document.body.dataset.ready = String(Math.round(performance.now()));
  });
} catch (error) {
  const advice = "The file may have been changed on its way, or the browser may be too old.";
  fill(main, element("p", { class: "caveat error", role: "alert" }, `The report cannot be shown. ${advice} ${error}`));
  throw error;
}
