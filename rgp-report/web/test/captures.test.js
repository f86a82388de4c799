// The page of captures that are not the usual frame, and in places that are not a browser's tab.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { corpus, drawn, exactly, fact, launch, open, pageOf, range, scratch, table, testdata } from "./browser.js";

const browser = await launch();
after(() => browser.close());

/** @param {string} name */
const report = (name) => pageOf("report", scratch(`${name}.rgp`));

test("labels and kernel names stay text", async (t) => {
  const page = await open(t, browser, report("labels"));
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
  const page = await open(t, browser, report("labels"));
  const policy = (await page.locator("meta[http-equiv]").getAttribute("content")) ?? "";
  const sources = policy.split(";").flatMap((directive) => directive.trim().split(/\s+/).slice(1));
  assert.match(policy, /^default-src 'none';.*require-trusted-types-for 'script'/);
  assert.deepEqual(new Set(sources), new Set(["'none'", "'unsafe-inline'", "data:", "'script'"]));
});

test("a damaged capture says so above all else", async (t) => {
  const page = await open(t, browser, report("damaged"));
  const [{ message }] = table("diagnostics", scratch("damaged.rgp"));
  const alert = await page.locator("header + [role=alert]").innerText();
  assert.match(alert, /^This capture is incomplete/);
  assert.ok(alert.includes(String(message).replaceAll("`", "")));
  const { event } = table("events", scratch("damaged.rgp")).find(({ complete }) => !complete) ?? assert.fail();
  await page.locator(`.tabs tr[data-row="${event}"] td`).first().click();
  assert.match(await page.locator(".details .caveat.error").innerText(), /^Incomplete/);
});

test("an empty capture says why there is nothing", async (t) => {
  const page = await open(t, browser, report("empty"));
  assert.match(
    await page.getByRole("region", { name: "Time line" }).innerText(),
    /nothing to draw\. The capture has no/,
  );
  for (const tab of await page.getByRole("tab").all()) await tab.click();
});

test("long idle gaps are shortened, unless the reader says otherwise", async (t) => {
  const page = await open(t, browser, report("sparse"));
  /** The share of the events' lane that is drawn on. */
  const covered = async () => {
    await drawn(page);
    return page.locator(".row", { hasText: "events" }).evaluate((row) => {
      const canvas = /** @type {HTMLCanvasElement} */ (row.querySelector("canvas"));
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy?.drawImage(canvas, 0, 0);
      const pixels = copy?.getImageData(0, 5, canvas.width, 1).data ?? [];
      return pixels.filter((alpha, index) => index % 4 === 3 && alpha > 0).length / canvas.width;
    });
  };
  assert.ok((await covered()) > 0.5);
  await page.getByLabel("Shorten idle gaps").uncheck();
  assert.ok((await covered()) < 0.02);
});

test("a long table holds only the rows on screen, and reaches its last", async (t) => {
  const page = await open(t, browser, report("long"));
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
  const notebook = scratch("notebook.html");
  writeFileSync(
    notebook,
    `<meta charset="utf-8"><iframe sandbox="allow-scripts" srcdoc="${html}" width="900" height="900"></iframe>`,
  );
  const frame = (await open(t, browser, notebook)).frameLocator("iframe");
  await frame.locator(".stage").press("]");
  assert.match(await frame.locator(".details h3").innerText(), /event 0$/);
});

const skip = !existsSync(corpus("")) && !process.env.CI && "the corpus is absent";
for (const name of [
  "tinygrad/gfx1100_gemm_joined.rgp",
  "rocprofv3/mi355-gpu-5",
  "radv/four_wave.rgp",
  "modelled/counters-raw.rgp",
  "modelled/cut-file.rgp",
  "intel/compute.csv",
]) {
  test(`${name} has a page`, { skip }, async (t) => {
    const page = await open(t, browser, pageOf("report", corpus(name)));
    const [events, [summary]] = [table("events", corpus(name)), table("summary", corpus(name))];
    assert.equal(await fact(page.locator(".tiles"), "Events"), String(events.length));
    assert.equal(await page.locator("header + .error").count(), summary.complete ? 0 : 1);
    await page.locator(".tabs table").press("Home");
    assert.match(await page.locator(".details h3").innerText(), /event 0$/);
  });
}
