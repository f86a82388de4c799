// The page of `rgp compare`.

import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { test } from "node:test";
import { change, signed } from "#format";
import {
  clickAt,
  corpus,
  exactly,
  fact,
  isWithinScreen,
  middleOf,
  needsCorpus,
  open,
  ownScratch,
  PHONE,
  pageOf,
  range,
  rgp,
  scratch,
  stageOf,
  table,
  testdata,
} from "./browser.js";

/** @import { TestContext } from "node:test" */
/** @import { Locator, Page } from "playwright-core" */

const [BEFORE, AFTER] = [testdata("runs/before"), testdata("runs/after")];

/** Folders of `examples/test_captures`. @param {string} name */
const sidesOf = (name) => [scratch(`${name}/base`), scratch(`${name}/new`)];
/** What is selected on each side. @param {Page} page */
const titles = (page) => page.locator(".details h3").allInnerTexts();

test("the changes are ranked, with the command's intervals and causes", async (t) => {
  const page = await open(t, pageOf("compare", BEFORE, AFTER));
  const [whole, ...rows] = table("compare", BEFORE, AFTER);
  assert.match(await page.locator(".headline").innerText(), /^Regression/);
  assert.equal(await fact(page.locator(".tiles"), "Change"), change(Number(whole.change)));
  const ranked = rows.filter(({ highlight }) => highlight);
  /** @param {Record<string, unknown>} row */
  const isSlower = (row) => Number(row.verdict === "slower");
  ranked.sort((a, b) => isSlower(b) - isSlower(a) || Math.abs(Number(b.lost_ns)) - Math.abs(Number(a.lost_ns)));
  assert.deepEqual(
    await page.locator(".changes .link").allInnerTexts(),
    ranked.map(({ key }) => key),
  );
  const first = await page.locator(".changes tbody tr").first().innerText();
  assert.ok(first.includes(`${change(Number(ranked[0].change_low))} to ${change(Number(ranked[0].change_high))}`));
  assert.ok(first.includes(String(ranked[0].cause)));
  const regions = rows.filter(({ level }) => level === "region");
  const lost = await exactly(page.locator(".tabs"), "lost_ns");
  assert.deepEqual(lost.toSorted(), regions.map(({ lost_ns }) => `${lost_ns} ns`).toSorted());
});

/** The bars of a change's parts, and last that of their sum. @param {Locator} within */
function barsIn(within) {
  return within.locator(".parts li").evaluateAll((all) =>
    all.map((item) => {
      const { left, right } = item.querySelector("i")?.getBoundingClientRect() ?? new DOMRect();
      const lost = Number(item.dataset.lost);
      return { label: item.firstChild?.textContent, lost, from: lost > 0 ? left : right, to: lost > 0 ? right : left };
    }),
  );
}

test("a change's parts are bars that add up to it", async (t) => {
  const page = await open(t, pageOf("compare", BEFORE, AFTER));
  const parts = table("compare", BEFORE, AFTER, "--parts").filter(({ key }) => key === "Lighting");
  const bars = await barsIn(page.locator(".changes tbody tr").first());
  const total = bars.pop() ?? assert.fail();
  assert.ok(bars.length > 1);
  assert.deepEqual([bars[0].label, bars[0].lost], [parts[0].label, parts[0].lost_ns]);
  assert.equal(total.lost, table("compare", BEFORE, AFTER).find(({ key }) => key === "Lighting")?.lost_ns);
  const pixelsPerNs = (total.to - total.from) / total.lost;
  let end = total.from;
  for (const bar of bars) {
    assert.ok(Math.abs(bar.from - end) <= 1.5, "it begins where the one before ended");
    assert.ok(Math.abs(bar.to - bar.from - pixelsPerNs * bar.lost) <= 1.5);
    end = bar.to;
  }
  assert.ok(Math.abs(end - total.to) <= 1.5);

  await page.locator('.tabs td[data-column="key"][title="Lighting"]').click();
  assert.equal((await barsIn(page.locator(".chosen-change"))).at(-1)?.lost, total.lost);
});

test("a changed shader's two listings stand side by side, under a tally", async (t) => {
  const sides = [testdata("kernel/fast"), testdata("kernel/slow")];
  const page = await open(t, pageOf("compare", ...sides));
  const lines = table("compare", ...sides, "--shader");
  const grid = page.getByRole("grid", { name: "Both listings" });
  await grid.press("Home");
  const row = lines.findIndex(({ difference }) => difference !== "same");
  for (let step = 0; step < row; step++) await page.keyboard.press("ArrowDown");
  const cells = ["base_text", "new_text"].map((name) => grid.locator(`tr[data-row="${row}"] [data-column="${name}"]`));
  assert.deepEqual(await Promise.all(cells.map((cell) => cell.innerText())), [
    lines[row].base_text ?? "",
    lines[row].new_text ?? "",
  ]);
  for (const cell of cells) assert.ok(await isWithinScreen(cell));
  const [whole] = table("compare", ...sides, "--shader", "--tally");
  const tally = await page.getByRole("group", { name: "The tally" }).locator("tbody tr").first().innerText();
  assert.ok(tally.includes(signed("cycles", Number(whole.lost_cycles))), tally);
});

test("without a clock, a comparison counts cycles", async (t) => {
  const page = await open(t, pageOf("compare", scratch("no-clock.rgp"), scratch("no-clock-longer.rgp")));
  assert.match(await page.locator(".whole-cause .amount").last().innerText(), /^\+[\d,]+ cycles$/);
  const panels = await page.locator(".headline, .tiles, .changes, .timelines, .tabs").allInnerTexts();
  assert.doesNotMatch(String(panels), /\d [nµm]s\b/);
});

test("both frames move together, and a change is selected in both", async (t) => {
  const page = await open(t, pageOf("compare", BEFORE, AFTER));
  const whole = await range(page);
  await page.locator(".timelines .stage").last().press("+");
  const [base, now] = [await range(page, 0), await range(page, 1)];
  assert.ok(base.width < whole.width && Math.abs(base.width - now.width) <= 1);

  await page.getByRole("tab", { name: "Events" }).click();
  await page.locator(".tabs table").press("Home");
  const [first, second] = await page.locator(".details").all();
  assert.deepEqual([await fact(first, "VGPRs"), await fact(second, "VGPRs")], ["48", "104"]);
});

test("single runs give no interval, and no verdict of good news", async (t) => {
  const page = await open(t, pageOf("compare", `${BEFORE}/run-1.rgp`, `${AFTER}/run-1.rgp`));
  assert.match(await page.locator(".headline:not(.good)").innerText(), /^Unsure/);
  assert.equal(await page.locator(".whisker").count(), 0);
});

test("a stored run whose capture is gone is drawn from its tables", async (t) => {
  cpSync(BEFORE, ownScratch("gone"), { recursive: true });
  rgp("ingest", ownScratch("gone"), "--output", ownScratch("store"));
  rmSync(ownScratch("gone"), { recursive: true });
  const page = await open(t, pageOf("compare", ownScratch("store"), AFTER));
  assert.match(await page.locator(".caption").first().innerText(), /only its tables were kept/);
  await stageOf(page).press("]");
  assert.match((await titles(page))[0], /^Base: .* event 0$/);
});

/** @type {(t: TestContext, captures: string[]) => Promise<void>} */
async function assertSamePush(t, captures) {
  const page = await open(t, pageOf("compare", ...captures));
  await page.locator('.tabs td[data-column="key"][title="Frame/Scene"]').click();
  const pushes = [];
  for (const [side, panel] of (await page.locator(".details").all()).entries()) {
    const firstEvents = table("regions", captures[side])
      .filter(({ region }) => region === "Frame/Scene")
      .map((row) => row.first_event);
    assert.ok(firstEvents.length > 1);
    pushes.push(firstEvents.indexOf(Number(await fact(panel, "First event"))));
  }
  assert.ok(pushes[0] >= 0);
  assert.equal(pushes[1], pushes[0]);
}

test("a label that is pushed in every frame is the same push on both sides", (t) =>
  assertSamePush(t, [scratch("first-frame-longest.rgp"), scratch("last-frame-longest.rgp")]));

test("it is so for a CPU-bound capture against a GPU-bound one", needsCorpus, (t) =>
  assertSamePush(t, [corpus("modelled/cpu-bound.rgp"), corpus("modelled/gpu-bound.rgp")]),
);

test("a row of Events is the matched event, though the first run has one more", async (t) => {
  const page = await open(t, pageOf("compare", ...sidesOf("extra-event")), { hash: "#tab=events" });
  await page.locator('.tabs td[data-column="key"]', { hasText: "shade" }).click();
  assert.deepEqual(await titles(page), ["Base: shade dispatch · event 2", "New: shade dispatch · event 2"]);
  await page.locator('.tabs td[data-column="key"]', { hasText: "warm up" }).click();
  assert.deepEqual(await titles(page), []);
  assert.ok(await page.getByText("The base and the new run shown here did not have it.").isVisible());
});

test("both sides follow a click on a time line, and the keys", async (t) => {
  const [longer, shorter] = [scratch("extra-event/base/1.rgp"), scratch("extra-event/new/2.rgp")];
  const page = await open(t, pageOf("compare", longer, shorter));
  const shade = table("dispatches", shorter).find(({ name }) => name === "shade") ?? assert.fail();
  await clickAt(page, "events", middleOf(shade), 1);
  assert.deepEqual(await titles(page), ["Base: shade dispatch · event 4", "New: shade dispatch · event 2"]);
  await page.keyboard.press("]");
  assert.match(String(await titles(page)), /^Base: .* barrier · event 5,New: .* barrier · event 3$/);
  await stageOf(page).press("[");
  assert.match(String(await titles(page)), /event 4,.*event 2$/);
  await clickAt(page, "regions", middleOf(shade), 1);
  assert.deepEqual(await titles(page), ["Base: shade region", "New: shade region"]);
});

test("a change in runs of several captures is selected", async (t) => {
  const page = await open(t, pageOf("compare", ...sidesOf("submissions")), { hash: "#tab=events" });
  await page.locator(".changes .link").first().click();
  assert.deepEqual(await titles(page), ["Base: second region", "New: second region"]);
  await page.locator('.tabs td[data-column="key"]', { hasText: "third" }).click();
  assert.deepEqual(await titles(page), ["Base: third dispatch · event 4", "New: third dispatch · event 4"]);
});

test("the slower row comes first, and then the largest gains", async (t) => {
  const page = await open(t, pageOf("compare", ...sidesOf("one-slower")));
  const order = ["loser", ...[..."mlkjihgfedcba"].map((letter) => `gain_${letter}`)];
  assert.deepEqual(await page.locator(".changes .link").allInnerTexts(), order.slice(0, 12));
  assert.deepEqual(await exactly(page.locator(".tabs"), "key"), order);
});

test("a counter has one scale for both sides", async (t) => {
  const page = await open(t, pageOf("compare", BEFORE, AFTER));
  const peaks = [BEFORE, AFTER].map((side) => {
    const samples = table("counters", `${side}/run-1.rgp`).filter(({ counter }) => counter === "Fetch size");
    return Math.max(...samples.map(({ value }) => Number(value)));
  });
  assert.notEqual(peaks[0], peaks[1]);
  await page.locator(".menu summary").click();
  await page.getByLabel("Fetch size").check();
  const charts = await page.locator(".row", { hasText: "Fetch size" }).getByRole("img").all();
  const [base, now] = await Promise.all(charts.map((chart) => chart.getAttribute("aria-label")));
  assert.match(String(base), /^A chart from 0 to \d/);
  assert.equal(now, base);
});

test("stored runs are named by their commits, and what counts as a change is stated", async (t) => {
  const store = ownScratch("commits");
  rgp("ingest", BEFORE, "--output", store, "--tag", "commit=a", "--tag", "machine=rig");
  rgp("ingest", AFTER, "--output", store, "--tag", "commit=b", "--tag", "machine=rig");
  const page = await open(t, pageOf("compare", `${store}#commit=a`, `${store}#commit=b`, "--min-time", "1ms"));
  assert.equal(await page.locator("h1").innerText(), "commit=a → commit=b");
  assert.match(await page.locator(".headline").innerText(), /A change counts from 2\.0 % and 1\.00 ms/);
  const lighting = await page.locator(".changes tr", { hasText: "Lighting" }).first().innerText();
  assert.match(lighting, /same.*below the least time, 1\.00 ms/s);
});

test("the whole capture's cause is shown, whatever else is listed", async (t) => {
  for (const sides of [sidesOf("higher-clock"), [BEFORE, AFTER]]) {
    const page = await open(t, pageOf("compare", ...sides));
    const [{ cause }] = table("compare", ...sides);
    assert.ok((await page.locator(".whole-cause").innerText()).includes(String(cause)));
  }
  assert.match(String(table("compare", ...sidesOf("higher-clock"))[0].cause), /clock/);
});

for (const viewport of [PHONE.viewport, { width: 768, height: 900 }, { width: 1400, height: 900 }]) {
  test(`causes can be read, and the Counters menu used, at ${viewport.width} px`, async (t) => {
    const page = await open(t, pageOf("compare", BEFORE, AFTER), { viewport });
    for (const cause of await page.locator(".cause").all()) assert.ok(await isWithinScreen(cause));
    const cells = page.locator('.tabs td[data-column="cause"]');
    assert.ok((await cells.allInnerTexts()).some((text) => text.length > 60));
    const fit = await cells.evaluateAll((all) =>
      all.map(
        (cell) =>
          cell.scrollWidth <= cell.clientWidth &&
          cell.scrollHeight <= cell.clientHeight &&
          cell.clientWidth < innerWidth,
      ),
    );
    assert.ok(fit.every(Boolean));
    await page.locator(".menu summary").click();
    assert.ok(await isWithinScreen(page.locator(".menu .card")));
    await page.getByLabel("Fetch size").check();
  });
}
