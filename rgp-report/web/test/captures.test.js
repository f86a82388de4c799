// The page of captures that are not the usual frame, and in places that are not a browser's tab.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import {
  corpus,
  doubleClick,
  drawn,
  exactly,
  fact,
  needsCorpus,
  open,
  ownScratch,
  pageOf,
  pixelsOf,
  range,
  reportOf,
  scratch,
  stageOf,
  table,
  testdata,
} from "./browser.js";

/** @import { TestContext } from "node:test" */

test("labels and kernel names stay text", async (t) => {
  const page = await open(t, reportOf("labels"));
  const regions = table("regions", scratch("labels.rgp"));
  assert.match(String(regions[0].name), /^<\/script>/);
  assert.equal(await page.locator('.tabs td[data-column="title"]').first().innerText(), "<b>blur</b> 2");
  await page.getByRole("tab", { name: "Regions" }).click();
  for (const [row, { name, region }] of regions.entries()) {
    const cell = page.locator(`.tabs tr[data-row="${row}"] td[data-column="region"]`);
    assert.equal(await cell.textContent(), region);
    await cell.click();
    assert.equal(await page.locator(".details h3").textContent(), `${name} region`);
  }
  assert.equal(await page.locator("main :is(script, img), td b").count(), 0);
});

test("the page's policy allows no source on a network, and no markup from strings", async (t) => {
  const page = await open(t, reportOf("labels"));
  const policy = (await page.locator("meta[http-equiv]").getAttribute("content")) ?? "";
  const sources = policy.split(";").flatMap((directive) => directive.trim().split(/\s+/).slice(1));
  assert.match(policy, /^default-src 'none';.*require-trusted-types-for 'script'/);
  assert.deepEqual(new Set(sources), new Set(["'none'", "'unsafe-inline'", "data:", "'script'"]));
});

test("a damaged capture says so above all else", async (t) => {
  const page = await open(t, reportOf("damaged"));
  const [{ message }] = table("diagnostics", scratch("damaged.rgp"));
  const alert = await page.locator("header + [role=alert]").innerText();
  assert.match(alert, /^This capture is incomplete/);
  assert.ok(alert.includes(String(message).replaceAll("`", "")));
  const { event } = table("events", scratch("damaged.rgp")).find(({ complete }) => !complete) ?? assert.fail();
  await page.locator(`.tabs tr[data-row="${event}"] td`).first().click();
  assert.match(await page.locator(".details .caveat").innerText(), /^Incomplete/);
});

test("an empty capture says why there is nothing", async (t) => {
  const page = await open(t, reportOf("empty"));
  assert.match(
    await page.getByRole("region", { name: "Time line" }).innerText(),
    /nothing to draw\. The capture has no/,
  );
});

test("long idle gaps are shortened, unless the reader says otherwise", async (t) => {
  const page = await open(t, reportOf("sparse"));
  /** The share of the events' lane that is drawn on. */
  const covered = async () => {
    await drawn(page);
    const pixels = await pixelsOf(page.locator(".row", { hasText: "events" }).locator("canvas"), 5);
    return pixels.filter(Boolean).length / pixels.length;
  };
  assert.ok((await covered()) > 0.5);
  await page.getByLabel("Shorten idle gaps").uncheck();
  assert.ok((await covered()) < 0.02);
});

test("the zoom stays when idle gaps are shortened or not", async (t) => {
  const page = await open(t, reportOf("sparse"));
  for (const key of "]]]f") await stageOf(page).press(key);
  const zoomed = await range(page);
  await page.getByLabel("Shorten idle gaps").uncheck();
  assert.deepEqual(await range(page), zoomed);
  await page.getByLabel("Shorten idle gaps").check();
  assert.deepEqual(await range(page), zoomed);
});

test("without a clock, the time line and the durations are in cycles", async (t) => {
  const [dispatch] = table("dispatches", scratch("no-clock.rgp"));
  assert.equal(dispatch.duration_ns, null);
  const page = await open(t, reportOf("no-clock"));
  const cycles = Number((await fact(page.locator(".tiles"), "Busy")).replace(/,| cycles$/g, ""));
  assert.ok(Math.abs(cycles / Number(dispatch.duration_cycles) - 1) < 0.02);
  assert.ok(Math.abs((await range(page)).width / cycles - 1) < 0.05);
  assert.match(await page.locator(".timelines .range").innerText(), /^[\d,]+ cycles shown$/);
  await stageOf(page).press("]");
  const duration = await fact(page.locator(".details"), "Duration cycles");
  assert.equal(duration, Number(dispatch.duration_cycles).toLocaleString("en-US"));
  assert.doesNotMatch(await page.locator(".tiles, .details").allInnerTexts().then(String), /\d [nµm]s\b/);
});

/** @type {(t: TestContext, capture: string) => Promise<void>} */
async function assertLossIsShown(t, capture) {
  const page = await open(t, pageOf("report", capture));
  assert.match(await page.getByRole("alert").innerText(), /cannot be trusted/);
  assert.doesNotMatch(await page.locator("main").innerText(), /still hold/);
  for (const name of ["events", "regions"]) {
    await page.getByRole("tab", { name }).click();
    const rows = table(name, capture);
    const grid = page.locator(".tabs table");
    await grid.press("Home");
    const first = rows.findIndex(({ complete }) => !complete);
    await page.locator(".tabs .grid").evaluate((element, top) => element.scrollTo(0, top), 27 * first);
    await grid.locator(`tr[data-row="${first}"]`).waitFor();
    const marks = await grid
      .locator("tr[data-row]")
      .evaluateAll((all) =>
        all.map((row) => [Number(row.dataset.row), row.querySelector(".mark.incomplete") !== null]),
      );
    assert.deepEqual(
      marks,
      marks.map(([row]) => [row, !rows[Number(row)].complete]),
    );
  }
}

test("lost packets give one notice that is true, and a mark on each incomplete row", (t) =>
  assertLossIsShown(t, scratch("damaged.rgp")));

test("so they do in a whole frame", needsCorpus, (t) =>
  assertLossIsShown(t, corpus("modelled/lost-packets-navi21.rgp")),
);

test("an empty panel gives the reason, and names no command", async (t) => {
  const page = await open(t, pageOf("report", testdata("demo.rgp")));
  const timed = new Set(table("instructions", testdata("demo.rgp")).map(({ event }) => event));
  const untimed =
    table("events", testdata("demo.rgp")).find(({ event, waves }) => waves && !timed.has(event)) ?? assert.fail();
  await page.getByRole("searchbox").fill(String(untimed.event));
  await page.locator(".tabs table").press("Home");
  const reason = await page.getByRole("group", { name: "Instructions" }).innerText();
  assert.match(reason, /no instruction timing: none of its waves reached/);
  assert.doesNotMatch(reason, /rgp /);

  const empty = await open(t, reportOf("empty"));
  for (const tab of await empty.getByRole("tab", { name: / 0$/ }).all()) {
    await tab.click();
    assert.match(
      await empty.getByRole("tabpanel").innerText(),
      /^(The capture has no|Nothing was lost|There are no)(?!.*rgp )/,
    );
  }
});

test("a run of many submissions is one page", async (t) => {
  const run = scratch("submissions/base/run-1");
  const page = await open(t, pageOf("report", run));
  assert.match(await page.locator("header p").innerText(), /a run with work in 3 files/);
  const events = table("events", run);
  assert.deepEqual(
    await exactly(page.locator(".tabs"), "capture"),
    events.map(({ capture }) => basename(String(capture))),
  );
  await doubleClick(page.locator('.tabs td[title="third"]').first());
  const { from, to } = await range(page);
  assert.ok(from < Number(events[4].start_ns) && Number(events[4].end_ns) < to);
});

test("a long table holds only the rows on screen, and reaches its last", async (t) => {
  const page = await open(t, reportOf("long"));
  const grid = page.locator(".tabs table");
  await grid.press("End");
  const numbers = await exactly(grid, "event");
  assert.ok(numbers.length < 40);
  assert.equal(numbers.at(-1), "2999");
  assert.ok((await range(page)).to > Number(table("events", scratch("long.rgp")).at(-1)?.start_ns));
});

test("it works in a notebook's frame", async (t) => {
  const html = readFileSync(pageOf("report", testdata("demo.rgp")), "utf8")
    .replaceAll("&", "&amp;")
    .replaceAll('"', "&quot;");
  const notebook = ownScratch("notebook.html");
  writeFileSync(
    notebook,
    `<meta charset="utf-8"><iframe sandbox="allow-scripts" srcdoc="${html}" width="900" height="900"></iframe>`,
  );
  const frame = (await open(t, notebook)).frameLocator("iframe");
  await frame.locator(".timelines .stage").press("]");
  assert.match(await frame.locator(".details h3").innerText(), /event 0$/);
});

for (const name of [
  "tinygrad/gfx1100_gemm_joined.rgp",
  "rocprofv3/mi355-gpu-5",
  "radv/four_wave.rgp",
  "modelled/counters-raw.rgp",
  "modelled/cut-file.rgp",
  "intel/compute.csv",
]) {
  test(`${name} has a page`, needsCorpus, async (t) => {
    const page = await open(t, pageOf("report", corpus(name)));
    const [events, [summary]] = [table("events", corpus(name)), table("summary", corpus(name))];
    assert.equal(await fact(page.locator(".tiles"), "Events"), String(events.length));
    assert.equal(await page.locator("header + .error").count(), summary.complete ? 0 : 1);
    await page.locator(".tabs table").press("Home");
    assert.match(await page.locator(".details h3").innerText(), /event 0$/);
  });
}
