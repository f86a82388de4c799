// Makes pages with the command, and opens them in Chromium. `scripts/test-web` sets the variables.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { Browser, BrowserContextOptions, Locator, Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
/** Without these, Chromium itself goes to the network. */
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** @param {string} name */
function setting(name) {
  return process.env[name] ?? assert.fail(`${name} is not set; run scripts/test-web`);
}

/** @param {string} name */
export const testdata = (name) => join(ROOT, "testdata", name);
/** A capture of `examples/test_captures.rs`, or a new file beside them. @param {string} name */
export const scratch = (name) => join(setting("RGP_TEST_CAPTURES"), name);
/** @param {string} name */
export const corpus = (name) => join(process.env.RGP_CORPUS ?? join(ROOT, "../shared/corpus"), name);

export const launch = () => chromium.launch({ executablePath: setting("CHROMIUM"), args: QUIET });

/** What the command prints. Status 1 is a regression found. @param {string[]} args */
export function rgp(...args) {
  const env = { ...process.env, COLUMNS: "250" };
  const { status, stdout, stderr } = spawnSync(setting("RGP"), args, { encoding: "utf8", maxBuffer: 1 << 28, env });
  assert.ok(status === 0 || (status === 1 && args[0] === "compare"), stderr);
  return stdout;
}

/** @type {(...args: string[]) => Record<string, string | number | boolean | null>[]} */
export const table = (...args) => JSON.parse(rgp(...args, "--format", "json"));

/** @type {Map<string, string>} */
const pages = new Map();

/** The file of the page that a command writes. @param {string[]} args */
export function pageOf(...args) {
  let path = pages.get(args.join());
  if (!path) {
    path = scratch(`${process.pid}-${pages.size}.html`);
    rgp(...args, "--output", path);
    pages.set(args.join(), path);
  }
  return path;
}

/**
 * Opens a file. The test fails if the page logs anything, throws, opens a dialog or asks for anything else.
 * @type {(t: TestContext, browser: Browser, path: string, options?: BrowserContextOptions) => Promise<Page>}
 */
export async function open(t, browser, path, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 1400 }, offline: true, ...options });
  const url = pathToFileURL(path).href;
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on(
    "request",
    (request) => request.url() === url || request.url().startsWith("data:") || faults.push(request.url()),
  );
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  await page.frames().at(-1)?.waitForSelector("body[data-ready]");
  return page;
}

/** Waits until what was asked for is drawn. @param {Page} page */
export const drawn = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));

/** The times at the edges of a time line. @param {Page} page */
export async function range(page, index = 0) {
  await drawn(page);
  const [from, to] = ((await page.locator(".range").nth(index).getAttribute("title"))?.match(/-?\d+/g) ?? []).map(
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
