// The kernel view.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { hex, percent } from "#format";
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
  table,
  testdata,
} from "./browser.js";

/** @import { Page } from "playwright-core" */

const KERNEL = scratch("kernel.rgp");
const instructions = table("instructions", KERNEL);
const wait = instructions.findLast(({ awaited }) => awaited !== null) ?? assert.fail();

/** @param {Page} page */
const listingOf = (page) => page.getByRole("grid", { name: "Instructions of" });
/** @param {Page} page */
const chosenOffset = async (page) =>
  Number((await exactly(listingOf(page).locator('[aria-selected="true"]'), "offset"))[0]);
/** @param {Page} page */
const wavesRange = (page) => range(page, 0, page.locator(".waves"));

test("a capture of one kernel opens on it, with the command's verdict, states, pipes and loops", async (t) => {
  const page = await open(t, reportOf("kernel"));
  assert.equal(await page.locator("h2:visible").first().innerText(), "Kernel");
  const [kernel] = table("kernels", KERNEL);
  const verdict = await page.locator(".kernel-verdict").innerText();
  assert.ok(verdict.startsWith(String(kernel.bound)) && verdict.includes(percent(Number(kernel.bound_share))));
  assert.equal(await fact(page.locator(".kernel"), "Traced waves"), String(kernel.traced_waves));

  const states = table("states", KERNEL);
  assert.deepEqual(
    await page.locator(".kernel .key .faint").allInnerTexts(),
    states.map(({ share }) => percent(Number(share))),
  );
  const widths = await page
    .locator(".kernel .pieces i")
    .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().width));
  const whole = widths.reduce((sum, width) => sum + width);
  assert.ok(states.every(({ share }, index) => Math.abs(widths[index] / whole - Number(share)) < 0.002));

  const pipes = await page.getByRole("group", { name: "Its pipes" }).locator(".meter").allInnerTexts();
  assert.deepEqual(
    pipes,
    table("pipes", KERNEL).map(({ utilization }) => percent(Number(utilization))),
  );
  const [loop] = table("loops", KERNEL);
  await page.getByRole("button", { name: hex(Number(loop.header)), exact: true }).click();
  assert.equal(await chosenOffset(page), loop.header);
  assert.equal(
    await listingOf(page).locator('[aria-selected="true"] .rails').innerText(),
    `loop ${percent(Number(loop.share))}`,
  );
});

test("the listing has each line's share, and leads from a wait to what it awaited", async (t) => {
  const page = await open(t, reportOf("kernel"));
  const listing = listingOf(page);
  const row = listing.locator(`tr[data-row="${instructions.indexOf(wait)}"]`);
  const total = instructions.reduce((sum, { attributed_cycles }) => sum + Number(attributed_cycles), 0);
  assert.equal(await row.locator('[data-column="share"]').innerText(), percent(Number(wait.attributed_cycles) / total));
  await row.getByRole("button").click();
  assert.equal(await chosenOffset(page), wait.awaited);
  assert.ok(await hasFocus(listing));
  await row.locator("td").first().click();
  await page.keyboard.press("g");
  assert.equal(await chosenOffset(page), wait.awaited);
});

test("the listing has its source lines, and the hottest leads to its instruction", async (t) => {
  const capture = testdata("kernel/slow");
  const page = await open(t, pageOf("report", capture));
  const [hottest] = table("lines", capture, "--sort", "share");
  const first = page.getByRole("group", { name: "Its hottest lines" }).locator("tbody tr").first();
  assert.equal(await first.locator("code").innerText(), String(hottest.source).trim());
  await first.getByRole("button").click();
  const [source] = await exactly(listingOf(page).locator('[aria-selected="true"]'), "source");
  assert.equal(source, `${hottest.line}  ${String(hottest.source).trim()}`);
});

test("choosing an instruction marks it in the waves, and the reverse", async (t) => {
  const page = await open(t, reportOf("kernel"));
  const lane = page.locator(".waves .row canvas").first();
  const marked = async () => {
    await drawn(page);
    return (await pixelsOf(lane, 2)).filter(Boolean).length;
  };
  assert.equal(await marked(), 0);
  await listingOf(page)
    .locator(`tr[data-row="${instructions.indexOf(wait)}"] td`)
    .first()
    .click();
  assert.ok((await marked()) > 100);
  const pieces = table("pieces", KERNEL);
  const ofWait = pieces.filter(({ offset }) => offset === wait.offset);
  assert.match(await page.locator(".choice").innerText(), new RegExp(`: ${ofWait.length} executions marked$`));

  // Close up, a click finds the very piece that the command has at that time.
  const origin = Math.min(...pieces.map(({ start_cycles }) => Number(start_cycles)));
  const slot = Math.min(...pieces.map(({ slot }) => Number(slot)));
  const piece = pieces.findLast((one) => one.slot === slot && one.on === "valu") ?? assert.fail();
  const middle = Math.round((Number(piece.start_cycles) + Number(piece.end_cycles)) / 2) - origin;
  await page.evaluate((hash) => location.replace(hash), `#waves=${middle - 20}..${middle + 20}`);
  await page.locator('.waves .range:text("40 cycles shown")').waitFor();
  await lane.scrollIntoViewIfNeeded();
  const box = (await lane.boundingBox()) ?? assert.fail();
  const share =
    ((Number(piece.start_cycles) + Number(piece.end_cycles)) / 2 - origin - (await wavesRange(page)).from) / 40;
  await page.mouse.click(box.x + share * box.width, box.y + 12);
  assert.equal(await chosenOffset(page), piece.offset);
  await page.keyboard.press("]");
  assert.equal(await chosenOffset(page), pieces[pieces.indexOf(piece) + 1].offset);
});

test("Enter in the listing zooms to the instruction, and a link holds both", async (t) => {
  const page = await open(t, reportOf("kernel"), { hash: `#instruction=${instructions.indexOf(wait)}` });
  const whole = await wavesRange(page);
  await listingOf(page).press("Enter");
  const close = await wavesRange(page);
  assert.ok(close.width < whole.width / 2);
  await page.waitForFunction(() => location.hash.includes("waves="));
  const copy = await open(t, reportOf("kernel"), { hash: await page.evaluate(() => location.hash) });
  assert.equal(await chosenOffset(copy), wait.offset);
  assert.ok(Math.abs((await wavesRange(copy)).from - close.from) <= 1);
});

test("a kernel goes by its short name, and a tooltip has the whole one", async (t) => {
  const page = await open(t, reportOf("template"));
  assert.match(await page.locator(".kernel h3").innerText(), /^fill_kernel cs/);
  await page.getByRole("tab", { name: "Pipelines" }).click();
  const cell = page.locator('.tabs td[data-column="name"]');
  assert.equal(await cell.innerText(), "fill_kernel");
  assert.equal(await cell.getAttribute("title"), table("pipelines", scratch("template.rgp"))[0].name);
});

test("a draw has a view for each stage", async (t) => {
  const kernels = table("kernels", testdata("demo.rgp"));
  const second = kernels.find((row, index) => row.event === kernels[index - 1]?.event) ?? assert.fail();
  const page = await open(t, pageOf("report", testdata("demo.rgp")), {
    hash: `#select=events:${second.event}`,
  });
  for (const { stage, traced_waves } of kernels.filter(({ event }) => event === second.event)) {
    const button = page.getByRole("group", { name: "Stage", exact: true }).getByRole("button", { name: String(stage) });
    await button.click();
    assert.ok(await hasFocus(button));
    assert.equal(await fact(page.locator(".kernel"), "Traced waves"), String(traced_waves));
  }
});

test("a kernel of a million steps can be used, and the page says what it left out", async (t) => {
  const steps = table("instructions", scratch("million-steps.rgp")).reduce((sum, { hits }) => sum + Number(hits), 0);
  assert.ok(steps >= 1e6);
  assert.ok(statSync(reportOf("million-steps")).size < 5e6);
  const page = await open(t, reportOf("million-steps"));
  assert.match(await page.locator(".waves").innerText(), /has only the first [\d,]+ of this SIMD's [\d,]+ cycles/);
  const whole = await wavesRange(page);
  for (const key of "]]]f") await page.locator(".waves .stage").press(key);
  assert.ok((await wavesRange(page)).width < whole.width / 100);
  assert.ok((await chosenOffset(page)) >= 0);
});
