// Every kind of page under an accessibility checker, in both themes and at a phone's width.

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { drawn, isWithinScreen, open, PHONE, pageOf, reportOf, scratch, testdata } from "./browser.js";

/** @import { Page } from "playwright-core" */

const demo = () => pageOf("report", testdata("demo.rgp"));
const comparison = () => pageOf("compare", testdata("runs/before"), testdata("runs/after"));

/** @type {[name: string, path: () => string, hash: string][]} */
const PAGES = [
  ["a frame", demo, "#select=passes:1&tab=passes"],
  ["a kernel", () => reportOf("kernel"), "#instruction=4"],
  ["a damaged capture", () => reportOf("damaged"), "#select=events:2"],
  ["a comparison", comparison, "#base=regions:1&new=regions:1&change=1"],
  ["a suite", () => pageOf("compare", scratch("suite/base"), scratch("suite/new")), ""],
];

/** @param {Page} page */
async function violations(page) {
  await drawn(page);
  await page.evaluate(`${axe.source}; undefined`);
  const options = { resultTypes: ["violations"], preload: false };
  const results = /** @type {axe.AxeResults} */ (await page.evaluate(`axe.run(${JSON.stringify(options)})`));
  return results.violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 150)} ${nodes[0].failureSummary}`);
}

for (const [name, path, hash] of PAGES) {
  test(`${name} passes the checker, in the light theme`, async (t) => {
    const page = await open(t, path(), { hash, colorScheme: "light" });
    assert.deepEqual(await violations(page), []);
  });

  test(`${name} fits a phone and passes the checker, in the dark theme`, async (t) => {
    const page = await open(t, path(), { hash, colorScheme: "dark", ...PHONE });
    assert.deepEqual(await violations(page), []);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    for (const stage of await page.locator(".stage").all()) {
      assert.ok((await isWithinScreen(stage)) && ((await stage.boundingBox())?.width ?? 0) > 180);
    }
  });
}
