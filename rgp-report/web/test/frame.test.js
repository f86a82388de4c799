// The frame view: passes, state, context rolls and the ledger.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, renameSync, statSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { duration, percent, spaced } from "#format";
import {
  clickAt,
  corpus,
  drawn,
  exactly,
  fact,
  middleOf,
  needsCorpus,
  open,
  ownScratch,
  pageOf,
  pixelsOf,
  pointAt,
  range,
  scratch,
  table,
  testdata,
} from "./browser.js";

/** @import { Locator } from "playwright-core" */

const DEMO = testdata("demo.rgp");
const demo = pageOf("report", DEMO);

/** Each cause of a ledger's bar, with what is written beside it. @param {Locator} within */
async function ledgerIn(within) {
  const items = await within
    .locator(".key li")
    .evaluateAll((all) => all.map((item) => [item.childNodes[1].textContent, item.lastChild?.textContent]));
  return Object.fromEntries(items);
}

/** The same from the command. @param {string[]} filters */
function expectedLedger(...filters) {
  const rows = table("ledger", DEMO, "--by", "cause", ...filters);
  const total = rows.reduce((sum, { gpu_ns }) => sum + Number(gpu_ns), 0);
  /** @param {number} time */
  const note = (time) => `${percent(time / total)} · ${duration(time)}`;
  return Object.fromEntries(rows.map(({ cause, gpu_ns }) => [spaced(String(cause)), note(Number(gpu_ns))]));
}

test("a pass on the time line shows its targets, counters and ledger, and a draw its state", async (t) => {
  const page = await open(t, demo);
  const pass = table("passes", DEMO).find(({ color_targets }) => Number(color_targets) > 1) ?? assert.fail();
  await clickAt(page, "passes", middleOf(pass));
  const details = page.locator(".details");
  assert.match(await details.locator("h3").innerText(), new RegExp(`^Pass ${pass.pass}`));
  assert.equal(await fact(details, "Bound"), pass.bound);
  const targets = await exactly(details.getByRole("grid", { name: "Its targets" }), "target");
  assert.deepEqual(targets, String(pass.targets).split(/, ?/));
  assert.match(await fact(details, "L2 cache hit"), /^[\d.]+ %$/);
  assert.ok("running" in (await ledgerIn(details)));

  await page.keyboard.press("]");
  const draw = table("draws", DEMO).find(({ event }) => event === pass.first_event) ?? assert.fail();
  const state = details.getByRole("group", { name: "State", exact: true });
  assert.equal(await fact(state, "Topology"), draw.topology);
  assert.equal(await fact(state, "Cull"), draw.cull);
});

test("a context roll is on the time line, and tells what changed", async (t) => {
  const page = await open(t, demo);
  const roll = table("context_rolls", DEMO).at(-1) ?? assert.fail();
  await pointAt(page, "context rolls", Number(table("events", DEMO)[Number(roll.event)].start_ns));
  const tooltip = page.getByRole("tooltip");
  assert.match(await tooltip.innerText(), new RegExp(`^Context roll · ${roll.event} `));
  assert.equal(await fact(tooltip, "State"), roll.state);
});

test("the ledger fills the chart above the occupancy, and is the command's", async (t) => {
  const page = await open(t, demo);
  assert.deepEqual(await ledgerIn(page.locator(".whole-ledger")), expectedLedger());
  /** The share of a line near the chart's top that is painted. */
  const painted = async () => {
    await drawn(page);
    const pixels = (await pixelsOf(page.locator(".chart canvas").first(), 10)).slice(80, -15);
    return pixels.filter((pixel) => pixel % 256 > 200).length / pixels.length;
  };
  assert.ok((await painted()) > 0.99);

  const barrier = table("barriers", DEMO, "--sort", "drain_ns")[0];
  await pointAt(page, "Occupancy", Number(barrier.end_ns) - Number(barrier.drain_ns) / 2);
  assert.ok(Number.parseFloat(await fact(page.getByRole("tooltip"), "empty: drain")) > 0);
  await page.getByLabel("Why slots are empty").uncheck();
  assert.ok((await painted()) < 0.8);
});

test("a region shows the command's ledger and counters", async (t) => {
  const row = table("regions", DEMO).findIndex(({ region }) => region === "Lighting");
  const page = await open(t, demo, { hash: `#select=regions:${row}` });
  const details = page.locator(".details");
  assert.deepEqual(await ledgerIn(details), expectedLedger("--region", "Lighting"));
  const counters = table("counters", DEMO, "--by", "region", "--region", "Lighting");
  const hits = counters.find(({ counter }) => counter === "L2 cache hit") ?? assert.fail();
  assert.equal(await fact(details, "L2 cache hit"), percent(Number(hits.value) / 100));
});

test("a dragged range shows its ledger and counters", async (t) => {
  const page = await open(t, demo);
  const { from, width } = await range(page);
  await pointAt(page, "events", from + 0.3 * width);
  await page.keyboard.down("Shift");
  await page.mouse.down();
  await pointAt(page, "events", from + 0.7 * width);
  await page.mouse.up();
  await page.keyboard.up("Shift");
  const [, start, end] = /range:(\d+)\.\.(\d+)/.exec(await page.evaluate(() => location.hash)) ?? assert.fail();
  assert.ok(Math.abs((Number(end) - Number(start)) / width - 0.4) < 0.005);
  const details = page.locator(".details");
  const shown = await ledgerIn(details);
  for (const { cause, share } of table("ledger", DEMO, "--by", "cause", "--from", start, "--to", end)) {
    const found = Number.parseFloat(shown[spaced(String(cause))]) || 0;
    assert.ok(Math.abs(found - 100 * Number(share)) < 0.2, `${cause}: ${found} %`);
  }
  assert.match(await fact(details, "L2 cache hit"), /^[\d.]+ %$/);
});

test("the large frame's page is under 5 MB, and a search finds what is meant", needsCorpus, async (t) => {
  const large = scratch("large.rgp");
  if (!existsSync(large)) {
    const bytes = execFileSync("xz", ["-dc", corpus("large/frame.rgp.xz")], { maxBuffer: 1 << 26 });
    writeFileSync(ownScratch("large.rgp"), bytes);
    renameSync(ownScratch("large.rgp"), large);
  }
  assert.ok(statSync(pageOf("report", large)).size < 5e6);
  const page = await open(t, pageOf("report", large));
  await page.getByRole("searchbox").fill("Pass 7");
  assert.match(await page.locator(".tabs output").innerText(), /^27 of /);
  await page.getByRole("searchbox").fill("246");
  assert.equal((await exactly(page.locator(".tabs"), "event"))[0], "246");
});
