// The page of one capture.

import { section } from "#dom";
import { details } from "#frame/details";
import { Frame } from "#frame/model";
import { caveats, findings, machineOf, totals } from "#frame/overview";
import { frameTables } from "#frame/tables";
import { timelines } from "#frame/timeline";
import { kernelSection, soleKernel } from "#kernel/view";
import { header } from "#widgets";

/** @import { Child } from "#dom" */
/** @import { FrameData } from "#frame/model" */

/** @type {(data: FrameData & {name: string}) => Child[]} */
export function captureReport(data) {
  const frame = new Frame(data);
  const timeline = section("Time line");
  frame.bindSelection("select", timeline);
  timeline.append(timelines([frame]), details(frame));
  const usual = soleKernel(frame);
  const kernel = kernelSection(frame, usual);
  return [
    header(data.name, machineOf(frame)),
    caveats(frame),
    totals(frame),
    usual !== null && kernel,
    findings(frame),
    timeline,
    usual === null && kernel,
    section("Tables", frameTables(frame)),
  ];
}
