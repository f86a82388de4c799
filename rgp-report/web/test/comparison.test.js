// The page of `rgp compare`.

import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { after, test } from "node:test";
import { change } from "#format";
import { exactly, fact, launch, open, pageOf, range, rgp, scratch, table, testdata } from "./browser.js";

const browser = await launch();
after(() => browser.close());

const [BEFORE, AFTER] = [testdata("runs/before"), testdata("runs/after")];

test("the changes are ranked, with the command's intervals and causes", async (t) => {
  const page = await open(t, browser, pageOf("compare", BEFORE, AFTER));
  const [whole, ...rows] = table("compare", BEFORE, AFTER);
  assert.match(await page.locator(".headline").innerText(), /^Regression/);
  assert.equal(await fact(page.locator(".tiles"), "Change"), change(Number(whole.change)));
  const ranked = rows.filter(({ highlight }) => highlight);
  assert.deepEqual(
    await page.locator(".changes .link").allInnerTexts(),
    ranked.map(({ key }) => key),
  );
  const first = await page.locator(".changes tbody tr").first().innerText();
  assert.ok(first.includes(`${change(Number(ranked[0].change_low))} to ${change(Number(ranked[0].change_high))}`));
  assert.ok(first.includes(String(ranked[0].cause)));
  const regions = rows.filter(({ level }) => level === "region");
  assert.deepEqual(
    await exactly(page.locator(".tabs"), "lost_ns"),
    regions.map(({ lost_ns }) => `${lost_ns} ns`),
  );
});

test("both frames move together, and a change is selected in both", async (t) => {
  const page = await open(t, browser, pageOf("compare", BEFORE, AFTER));
  const whole = await range(page);
  await page.locator(".stage").last().press("+");
  const [base, now] = [await range(page, 0), await range(page, 1)];
  assert.ok(base.width < whole.width && Math.abs(base.width - now.width) <= 1);

  await page.getByRole("tab", { name: "Events" }).click();
  await page.locator(".tabs table").press("Home");
  const [first, second] = await page.locator(".details").all();
  assert.deepEqual([await fact(first, "VGPRs"), await fact(second, "VGPRs")], ["48", "104"]);
});

test("single runs give no interval, and no verdict of good news", async (t) => {
  const page = await open(t, browser, pageOf("compare", `${BEFORE}/run-1.rgp`, `${AFTER}/run-1.rgp`));
  assert.match(await page.locator(".headline:not(.good)").innerText(), /^Unsure/);
  assert.equal(await page.locator(".whisker").count(), 0);
});

test("a stored run whose capture is gone is drawn from its tables", async (t) => {
  cpSync(BEFORE, scratch("gone"), { recursive: true });
  rgp("ingest", scratch("gone"), "--output", scratch("store"));
  rmSync(scratch("gone"), { recursive: true });
  const page = await open(t, browser, pageOf("compare", scratch("store"), AFTER));
  assert.match(await page.locator(".caption").first().innerText(), /only its tables were kept/);
  await page.locator(".stage").first().press("]");
  assert.match(await page.locator(".details h3").innerText(), /^Base: .* event 0$/);
});
