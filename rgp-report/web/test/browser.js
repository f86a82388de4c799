// Makes pages with the command, and opens them in a browser. `scripts/test-web` sets the variables.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import { IS_FIREFOX, launch, setting } from "./launch.js";

/** @import { Browser, BrowserContext, Locator, Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
/** `compare` ends with these for a regression, a missing benchmark, and too few runs. */
const VERDICT_STATUSES = [1, 3, 4];

/** For any one step, in milliseconds. A busy machine can be many times slower. */
const TIMEOUT = 1000 * Number(process.env.RGP_WEB_TIMEOUT || 180);

export const PHONE = { viewport: { width: 375, height: 740 } };

/** @param {string} name */
export const testdata = (name) => join(ROOT, "testdata", name);
/** A capture of `examples/test_captures`, or a new file beside them. @param {string} name */
export const scratch = (name) => join(setting("RGP_TEST_CAPTURES"), name);
/** A path that no test in another browser, or of an earlier run, has used. @param {string} name */
export function ownScratch(name) {
  mkdirSync(scratch(`${process.pid}`), { recursive: true });
  return scratch(`${process.pid}/${name}`);
}
/** @param {string} name */
export const corpus = (name) => join(process.env.RGP_CORPUS || join(ROOT, "../shared/corpus"), name);

/** The option of a test that needs the corpus. One that $RGP_CORPUS names must be there. */
export const needsCorpus = { skip: !process.env.RGP_CORPUS && !existsSync(corpus("")) && "there is no corpus" };

/** The option of a test that opens no browser. */
export const once = { skip: IS_FIREFOX && "it ran beside Chromium's tests" };

/** What the command prints. @param {string[]} args */
export function rgp(...args) {
  const env = { ...process.env, COLUMNS: "250" };
  const { status, stdout, stderr } = spawnSync(setting("RGP"), args, { encoding: "utf8", maxBuffer: 1 << 28, env });
  assert.ok(status === 0 || (args[0] === "compare" && VERDICT_STATUSES.includes(status ?? 0)), stderr);
  return stdout;
}

/** The file that a command writes. It is made once, for all tests and browsers. @type {(args: string[], extension: string) => string} */
function outputOf(args, extension) {
  const path = scratch(`${createHash("sha1").update(args.join()).digest("hex")}.${extension}`);
  if (!existsSync(path)) rgp(...args, "--output", path);
  return path;
}

/** @type {(...args: string[]) => Record<string, string | number | boolean | null>[]} */
export const table = (...args) => JSON.parse(readFileSync(outputOf(args, "json"), "utf8"));

/** The file of a command's page. @param {string[]} args */
export const pageOf = (...args) => outputOf(args, "html");

/** The page of a capture of `examples/test_captures`. @param {string} name */
export const reportOf = (name) => pageOf("report", scratch(`${name}.rgp`));

/** The data in a page's file, as JSON. @param {string} path */
export function dataOf(path) {
  const [, data] = /id="data">([^<]*)</.exec(readFileSync(path, "utf8")) ?? assert.fail();
  return gunzipSync(Buffer.from(data, "base64")).toString();
}

/** @typedef {{hash?: string, viewport?: {width: number, height: number}, colorScheme?: "light" | "dark"}} PageOptions */

const DESK = { width: 1400, height: 1400 };

/** @type {Browser | undefined} */
let browser;
/** A window costs much more than a tab, so all tests share one. @type {Promise<BrowserContext> | undefined} */
let sharedWindow;

async function openWindow() {
  browser = await launch();
  const context = await browser.newContext({ viewport: DESK, offline: true });
  context.setDefaultTimeout(TIMEOUT);
  // This tab keeps the window open.
  await context.newPage();
  return context;
}

after(() => browser?.close());

/**
 * Opens a file. The test fails if the page logs anything, throws, opens a dialog or asks for anything else.
 * @type {(t: TestContext, path: string, options?: PageOptions) => Promise<Page>}
 */
export async function open(t, path, { hash = "", viewport, colorScheme } = {}) {
  sharedWindow ??= openWindow();
  const page = await (await sharedWindow).newPage();
  if (viewport) await page.setViewportSize(viewport);
  if (colorScheme) await page.emulateMedia({ colorScheme });
  const url = pathToFileURL(path).href;
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on(
    "request",
    (request) => request.url().startsWith(url) || request.url().startsWith("data:") || faults.push(request.url()),
  );
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url + hash);
  await page.frames().at(-1)?.waitForSelector("body[data-ready]");
  // Firefox's system theme, which is light, cannot be changed from here.
  if (IS_FIREFOX && colorScheme === "dark")
    await page.getByRole("button", { name: "Dark theme" }).dispatchEvent("click");
  return page;
}

/** Waits until what was asked for is drawn. @param {Page} page */
export const drawn = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));

/** The times at the edges of a plot. @param {Page} page @param {Page | Locator} within */
export async function range(page, index = 0, within = page.locator(".timelines")) {
  await drawn(page);
  const [from, to] = ((await within.locator(".range").nth(index).getAttribute("title"))?.match(/-?\d+/g) ?? []).map(
    Number,
  );
  return { from, to, width: to - from };
}

/** The exact values in a column of the rows on screen. @type {(grid: Locator, column: string) => Promise<string[]>} */
export function exactly(grid, column) {
  return grid
    .locator(`td[data-column="${column}"]`)
    .evaluateAll((cells) => cells.map((cell) => cell.getAttribute("title") ?? ""));
}

/** A value in a list of facts or tiles. @type {(within: Locator, name: string) => Promise<string>} */
export function fact(within, name) {
  return within.locator(`dt:text-is("${name}") + dd`).first().innerText();
}

/** Puts the pointer at a time on the top lane of a row of the time line. @type {(page: Page, row: string, time: number, side?: number) => Promise<void>} */
export async function pointAt(page, row, time, side = 0) {
  const plot = page.locator(".timelines .plot").nth(side);
  await plot.scrollIntoViewIfNeeded();
  const { from, width } = await range(page, side);
  const stage = (await plot.locator(".stage").boundingBox()) ?? assert.fail();
  const { y } = (await plot.locator(".row", { hasText: row }).first().boundingBox()) ?? assert.fail();
  await page.mouse.move(stage.x + (stage.width * (time - from)) / width, y + 12);
}

/** @type {(page: Page, row: string, time: number, side?: number) => Promise<void>} */
export async function clickAt(page, row, time, side = 0) {
  await pointAt(page, row, time, side);
  await page.mouse.down();
  await page.mouse.up();
}

/** Firefox counts clicks by the clock, so on a busy machine two real ones stay single. @param {Locator} locator */
export function doubleClick(locator) {
  return IS_FIREFOX ? locator.dispatchEvent("click", { detail: 2 }) : locator.dblclick();
}

/** The middle of a row of a table. @param {Record<string, unknown>} row */
export const middleOf = (row) => (Number(row.start_ns) + Number(row.end_ns)) / 2;

/** The stage of the first time line, which takes its keys. @param {Page} page */
export const stageOf = (page) => page.locator(".timelines .stage").first();

/** @param {Locator} locator */
export const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);

/** Whether all of an element's width is on the screen. @param {Locator} locator */
export function isWithinScreen(locator) {
  return locator.evaluate((element) => {
    const { left, right } = element.getBoundingClientRect();
    return right > left && left >= 0 && right <= document.documentElement.clientWidth;
  });
}

/** Whether a grid's selected row is in view in the grid. @param {Locator} grid */
export function showsItsSelection(grid) {
  return grid.evaluate((element) => {
    const row = element.querySelector('tr[aria-selected="true"]')?.getBoundingClientRect();
    const frame = element.getBoundingClientRect();
    return row !== undefined && row.top >= frame.top && row.bottom <= frame.bottom + 1;
  });
}

/** The colours along a line of a canvas, as numbers with alpha last. @type {(canvas: Locator, y: number) => Promise<number[]>} */
export function pixelsOf(canvas, y) {
  return canvas.evaluate((/** @type {HTMLCanvasElement} */ element, y) => {
    const copy = new OffscreenCanvas(element.width, element.height).getContext("2d");
    copy?.drawImage(element, 0, 0);
    const view = new DataView(copy?.getImageData(0, y, element.width, 1).data.buffer ?? new ArrayBuffer(0));
    return Array.from({ length: element.width }, (_, x) => view.getUint32(4 * x));
  }, y);
}
