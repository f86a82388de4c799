// Searching, the focus, the keyboard and links.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  drawn,
  exactly,
  fact,
  hasFocus,
  open,
  pageOf,
  pixelsOf,
  range,
  reportOf,
  scratch,
  showsItsSelection,
  stageOf,
  table,
  testdata,
} from "./browser.js";

/** @import { Page } from "playwright-core" */

const DEMO = testdata("demo.rgp");
const demo = pageOf("report", DEMO);

/** @param {Page} page */
const title = (page) => page.locator(".details h3").innerText();

/** @type {(page: Page, tab: string, row: number) => Promise<void>} */
async function choose(page, tab, row) {
  await page.getByRole("tab", { name: tab }).click();
  await page.locator(`.tabs tr[data-row="${row}"] td`).first().click();
}

test("a search finds a numbered label, a quoted phrase, and an event by its number", async (t) => {
  const page = await open(t, reportOf("long"));
  const events = table("events", scratch("long.rgp"));
  /** @param {string} query */
  const count = async (query) => {
    await page.getByRole("searchbox").fill(query);
    return Number((await page.locator(".tabs output").innerText()).split(" of ")[0].replace(",", ""));
  };
  /** @param {RegExp} pattern */
  const inRegions = (pattern) => events.filter(({ region }) => pattern.test(String(region))).length;
  assert.ok(inRegions(/Pass 7\b/) > 0);
  assert.equal(await count("Pass 7"), inRegions(/Pass 7\b/));
  assert.ok(inRegions(/Draw\/Batch 3\b/) > 0);
  assert.equal(await count('"Draw/Batch 3"'), inRegions(/Draw\/Batch 3\b/));
  assert.equal(await count("246"), 1);
  assert.ok((await count("3")) > 1);
  assert.equal((await exactly(page.locator(".tabs"), "event"))[0], "3");
});

test("the selected row stays in view when the search is cleared, or the table sorted", async (t) => {
  const page = await open(t, reportOf("long"));
  const grid = page.locator(".tabs .grid");
  await page.getByRole("searchbox").fill("2460");
  await grid.locator("td").first().click();
  await page.getByRole("searchbox").fill("");
  assert.ok(await showsItsSelection(grid));
  await grid.getByRole("button", { name: "Waves", exact: true }).click();
  assert.ok(await showsItsSelection(grid));
});

test("the focus goes where the work goes on", async (t) => {
  const page = await open(t, demo);
  for (const name of ["Show event", "Zoom to it", "Close"]) {
    await page.getByRole("button", { name }).first().press("Enter");
    assert.ok(await hasFocus(stageOf(page)), name);
  }
  await page.getByRole("tab", { name: "Regions" }).click();
  await page.locator(".tabs table").press("Enter");
  assert.ok(await hasFocus(stageOf(page)));

  const region = await title(page);
  const events = page.getByRole("grid", { name: "Its events" });
  await events.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  assert.ok(await hasFocus(events));
  assert.equal(await title(page), region);
  const [second] = await exactly(events.locator('[aria-selected="true"]'), "event");
  await page.keyboard.press("Enter");
  assert.match(await title(page), new RegExp(`event ${second}$`));
  assert.ok(await hasFocus(stageOf(page)));
});

test("the keyboard can read all that a tooltip says", async (t) => {
  const page = await open(t, demo);
  const tooltip = page.getByRole("tooltip");
  const [first] = table("events", DEMO);
  await page.getByRole("button", { name: "theme" }).press("Tab");
  await page.keyboard.press("ArrowRight");
  assert.match(await tooltip.innerText(), /^The part of the span in which any wave ran/);

  await page.locator(".tabs table").press("Home");
  for (let column = 0; column < 5; column++) await page.keyboard.press("ArrowRight");
  assert.match(
    await tooltip.innerText(),
    new RegExp(`^Attributed: ${first.attributed_ns} ns\nIts share of the busy time`),
  );
  await page.keyboard.press("Escape");
  assert.ok(await tooltip.isHidden());

  await page.getByRole("button", { name: "Close" }).press("Tab");
  assert.match(await tooltip.innerText(), /\nThe /);

  await stageOf(page).press("i");
  await drawn(page);
  assert.match(await tooltip.innerText(), /^At .*Occupancy \d.*L2 cache hit\s+Mean of samples\s+[\d.]+ %/s);
});

test("Esc closes a menu", async (t) => {
  const page = await open(t, demo);
  const summary = page.locator(".menu summary");
  await summary.press("Enter");
  await page.keyboard.press("Tab");
  assert.ok(await page.locator(".menu .card").isVisible());
  await page.keyboard.press("Escape");
  assert.ok(await page.locator(".menu .card").isHidden());
  assert.ok(await hasFocus(summary));
});

test("the ruler's ticks stand out inside a selection, in the light theme", async (t) => {
  const page = await open(t, demo, { colorScheme: "light", hash: "#select=range:0..9000000" });
  await drawn(page);
  const pixels = await pixelsOf(page.locator(".timelines .backdrop"), 21);
  const alphas = pixels.slice(20).map((pixel) => pixel % 256);
  assert.ok(
    alphas.every((alpha) => alpha > 0),
    "all is selected",
  );
  const ticks = pixels.filter((pixel) => pixel % 256 === 255);
  assert.ok(ticks.length >= 4);
  assert.ok(
    ticks.every((pixel) => pixel >>> 24 < 170),
    "a tick is much darker than the selection",
  );
});

test("] from a region or a pass goes to its first event", async (t) => {
  const page = await open(t, demo);
  for (const name of ["regions", "passes"]) {
    await choose(page, name, 1);
    await stageOf(page).press("]");
    assert.match(await title(page), new RegExp(`event ${table(name, DEMO)[1].first_event}$`));
  }
});

test("a reload, Back and a copied link show the same", async (t) => {
  const page = await open(t, demo);
  /** @param {Page} of */
  const state = async (of) => ({
    title: await title(of),
    range: await range(of),
    tab: await of.getByRole("tab", { selected: true }).innerText(),
    search: await of.getByRole("searchbox").inputValue(),
    rows: await exactly(of.locator('.tabs [aria-selected="true"]'), "region"),
  });
  /** @type {(found: Awaited<ReturnType<typeof state>>) => void} */
  const assertIsFirst = (found) => {
    assert.deepEqual({ ...found, range: null }, { ...first, range: null });
    assert.ok(Math.abs(found.range.from - first.range.from) <= 1 && Math.abs(found.range.to - first.range.to) <= 1);
  };
  await choose(page, "Regions", 1);
  await stageOf(page).press("f");
  await page.getByRole("searchbox").fill("shadows cascade");
  await page.waitForFunction(() => location.hash.includes("search="));
  const first = await state(page);
  assertIsFirst(await state(await open(t, demo, { hash: await page.evaluate(() => location.hash) })));

  await page.bringToFront();
  await page.reload();
  await page.waitForSelector("body[data-ready]");
  assertIsFirst(await state(page));
  await page.getByRole("button", { name: "Show event" }).first().click();
  await page.getByRole("tab", { name: "Events" }).click();
  assert.notEqual(await title(page), first.title);
  await page.evaluate(() => history.go(-2));
  await page.locator(".details h3", { hasText: first.title }).waitFor();
  assertIsFirst(await state(page));
});

test("a link that makes no sense shows the usual page", async (t) => {
  const hash = "#select=__proto__:1&view=9..1&tab=<b>&counters=%&stage=x&instruction=-1&waves=a&gaps=1";
  const page = await open(t, demo, { hash });
  assert.ok(await page.locator(".details").isHidden());
  await page.evaluate(() => location.replace("#select=events:999999"));
  await page.evaluate(() => location.replace("#select=events:2"));
  await page.locator(".details h3", { hasText: "event 2" }).waitFor();
  assert.equal(await fact(page.locator(".tiles"), "Events"), String(table("events", DEMO).length));
});
