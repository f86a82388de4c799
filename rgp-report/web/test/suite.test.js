// The page of a suite.

import assert from "node:assert/strict";
import { test } from "node:test";
import { change } from "#format";
import { hasFocus, open, pageOf, scratch, table } from "./browser.js";

const SIDES = [scratch("suite/base"), scratch("suite/new")];

test("a suite opens on an overview, with the regression first and the benchmark that is missing", async (t) => {
  const page = await open(t, pageOf("compare", ...SIDES));
  assert.match(await page.locator(".headline").innerText(), /^Regression in 1 of 2 benchmarks/);
  assert.deepEqual(await page.locator(".changes .link").allInnerTexts(), ["trace", "raster"]);
  const whole = table("compare", ...SIDES).find((row) => row.benchmark === "trace" && row.level === "capture");
  const first = await page.locator(".changes tbody tr").first().innerText();
  assert.ok(first.includes(change(Number(whole?.change))) && first.includes("trace_kernel"), first);
  assert.match(await page.locator(".unmatched").innerText(), /retired\s+the new build/);
});

test("a benchmark opens as a comparison, which a link and Back keep", async (t) => {
  const page = await open(t, pageOf("compare", ...SIDES));
  await page.getByRole("button", { name: "trace", exact: true }).click();
  await page.locator(".changes .link").first().click();
  const selected = ["Base: trace_kernel region", "New: trace_kernel region"];
  assert.deepEqual(await page.locator(".details h3").allInnerTexts(), selected);

  await page.getByRole("button", { name: "All benchmarks" }).click();
  assert.ok(await hasFocus(page.getByRole("button", { name: "trace", exact: true })));
  await page.getByRole("button", { name: "raster" }).click();
  assert.equal(await page.evaluate(() => location.hash), "#benchmark=raster");
  assert.equal(await page.locator(".details h3").count(), 0);

  await page.evaluate(() => history.go(-2));
  await page.locator(".chosen-change", { hasText: "trace_kernel" }).waitFor();
  assert.deepEqual(await page.locator(".details h3").allInnerTexts(), selected);
});
