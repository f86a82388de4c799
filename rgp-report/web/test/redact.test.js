// `--redact`: nothing of the user's is in the file.

import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { test } from "node:test";
import {
  corpus,
  dataOf,
  fact,
  needsCorpus,
  once,
  open,
  ownScratch,
  pageOf,
  rgp,
  scratch,
  stageOf,
  table,
  testdata,
} from "./browser.js";

const DEMO = testdata("demo.rgp");

/** The names, hashes and instructions that the command finds in a capture. @param {string} capture */
function secretsOf(capture) {
  /** @type {(name: string, ...columns: string[]) => unknown[]} */
  const cells = (name, ...columns) => table(name, capture).flatMap((row) => columns.map((column) => row[column]));
  const mnemonics = cells("instructions", "text").map((text) => String(text).split(" ")[0]);
  const all = [
    ...cells("regions", "name"),
    ...cells("events", "label", "pipeline"),
    ...cells("shaders", "name", "code_hash"),
    ...cells("instructions", "file", "function"),
    ...mnemonics,
  ];
  return new Set(all.flatMap((text) => (typeof text === "string" ? [text] : [])));
}

/** Every string in a page's data, but for the names and descriptions of columns. @param {string} path */
function textsOf(path) {
  /** @type {string[]} */
  const texts = [];
  JSON.parse(dataOf(path), function (key, value) {
    const isDeclaration = "values" in this && "description" in this && key !== "texts";
    if (typeof value === "string" && !(isDeclaration && !Array.isArray(this))) texts.push(value);
    return value;
  });
  return texts;
}

/** @type {(args: string[], secrets: Iterable<string>) => void} */
function assertRedacted(args, secrets) {
  /** A driver's words, such as `DCC decompress`, can hold a short label by chance. @param {string[]} texts */
  const leaks = (texts) => {
    const joined = texts.filter((text) => !/^vkCmd/.test(text)).join("\n");
    return [...secrets].filter((secret) => (secret.length > 5 ? joined.includes(secret) : texts.includes(secret)));
  };
  assert.ok(leaks(textsOf(pageOf(...args))).length > 0, "the usual page has them, so this search can find them");
  const redacted = pageOf(...args, "--redact");
  assert.deepEqual(leaks(textsOf(redacted)), []);
  assert.doesNotMatch(dataOf(redacted) + readFileSync(redacted, "utf8").replace(/[\w+/=]{200,}/g, ""), /classified/);
}

test("a frame keeps no file name, label, kernel name, hash or instruction", once, () => {
  const copy = ownScratch("classified/classified.rgp");
  cpSync(DEMO, copy);
  assertRedacted(["report", copy], secretsOf(DEMO));
});

test("nor does a run, whose rows name their files", once, () => {
  const run = scratch("submissions/base/run-1");
  assertRedacted(["report", run], [...secretsOf(run), "capture-000002", "run-1"]);
});

test("nor does a damaged capture, in its warnings, or one with labels that hold a slash", once, () => {
  for (const name of ["damaged", "labels"]) {
    const copy = ownScratch(`classified/classified-${name}.rgp`);
    cpSync(scratch(`${name}.rgp`), copy);
    assertRedacted(["report", copy], [...secretsOf(copy), "測定"]);
  }
});

test("nor does a kernel with its source, alone or compared", once, () => {
  const sides = [testdata("kernel/fast"), testdata("kernel/slow")];
  const source = table("lines", sides[1]).flatMap(({ source }) => (source ? [String(source).trim()] : []));
  const secrets = [...secretsOf(sides[1]), ...source.filter((line) => line.length > 5)];
  assertRedacted(["report", sides[1]], secrets);
  assertRedacted(["compare", ...sides], secrets);
});

test("nor does a real kernel", { skip: once.skip || needsCorpus.skip }, () => {
  const capture = corpus("rocprofv3/mi355-gpu-5");
  assertRedacted(["report", capture], [...secretsOf(capture), "mi355-gpu-5"]);
});

test("nor does a comparison, in its causes, tags or notes", once, () => {
  const store = ownScratch("classified/store");
  rgp("ingest", testdata("runs/before"), "--output", store, "--tag", "branch=classified");
  const secrets = [...secretsOf(testdata("runs/after/run-1.rgp")), "before/run", "after/run"];
  assertRedacted(["compare", `${store}#branch=classified`, testdata("runs/after")], secrets);
});

test("nor does a suite", once, () => {
  const args = ["compare", scratch("suite/base"), scratch("suite/new")];
  assertRedacted(args, ["raster", "trace", "retired", "trace_kernel", "tidy"]);
});

test("a redacted page keeps its numbers, its verdicts and the shape of its labels", async (t) => {
  const usual = await open(t, pageOf("report", DEMO));
  const busy = await fact(usual.locator(".tiles"), "Busy");
  const findings = await usual.locator(".findings li").count();
  const [kernel] = table("kernels", DEMO);
  const page = await open(t, pageOf("report", DEMO, "--redact"), {
    hash: `#select=events:${kernel.event}&tab=regions`,
  });
  assert.equal(await fact(page.locator(".tiles"), "Busy"), busy);
  assert.equal(await page.locator(".findings li").count(), findings);
  assert.match(await page.locator(".kernel").innerText(), /redacted, so it has no code/);
  assert.ok(await page.locator(".kernel-verdict").isVisible());
  assert.equal(await page.locator('.tabs td[data-column="region"]').nth(1).innerText(), "label 1/label 2");

  const compared = await open(t, pageOf("compare", testdata("runs/before"), testdata("runs/after"), "--redact"));
  assert.match(await compared.locator(".headline").innerText(), /^Regression/);
  await compared.locator(".changes .link").first().click();
  await stageOf(compared).press("]");
  assert.equal(await compared.locator(".details h3").count(), 2);
});
