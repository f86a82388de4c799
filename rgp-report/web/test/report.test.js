// The page of one capture, driven as its reader would.

import assert from "node:assert/strict";
import { test } from "node:test";
import { doubleClick, drawn, exactly, fact, open, pageOf, pointAt, range, rgp, table, testdata } from "./browser.js";

const DEMO = testdata("demo.rgp");
const demo = pageOf("report", DEMO);
const events = table("events", DEMO);
const lighting = table("dispatches", DEMO).find(({ name }) => name === "deferred_lighting") ?? assert.fail();
const [START, END] = [Number(lighting.start_ns), Number(lighting.end_ns)];

test("the totals and findings are the command's", async (t) => {
  const page = await open(t, demo);
  const printed = rgp("summary", DEMO);
  const tiles = page.locator(".tiles");
  assert.ok(printed.includes(`busy ${await fact(tiles, "Busy")} `));
  assert.ok(printed.includes(`occupancy ${await fact(tiles, "Occupancy")} while busy`));
  assert.ok(printed.includes(` ${await fact(tiles, "Waves")} waves`));
  assert.equal(await fact(tiles, "Events"), String(events.length));
  const titles = table("explain", DEMO).map(({ title }) => String(title).replaceAll("`", ""));
  await page.locator(".more summary").click();
  await page.locator(".more .findings").waitFor();
  assert.deepEqual(await page.locator(".findings h3").allTextContents(), titles);
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("every cell of every table is the command's", async (t) => {
  const page = await open(t, demo);
  const names = "events regions passes targets pipelines kernels barriers context_rolls ledger queues shaders";
  for (const name of names.split(" ")) {
    await page.getByRole("tab", { name: name.replace("_", " ") }).click();
    /** @type {Record<string, Record<string, string>>} */
    const found = await page.locator(".tabs .grid").evaluate(async (grid) => {
      const rows = {};
      for (let top = 0; top < grid.scrollHeight; top += grid.clientHeight) {
        grid.scrollTop = top;
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        for (const row of grid.querySelectorAll("tr")) {
          const cells = [...row.cells].map((cell) => [cell.dataset.column, cell.title]);
          if (row.dataset.row) Object.assign(rows, { [row.dataset.row]: Object.fromEntries(cells) });
        }
      }
      return rows;
    });
    const expected = table(name, DEMO);
    assert.equal(Object.keys(found).length, expected.length);
    expected.forEach((row, index) => {
      for (const [column, value] of Object.entries(row)) {
        const shown = found[index][column];
        if (name === "regions" && ["name", "depth"].includes(column)) continue;
        if (value === null) assert.match(shown ?? "does not say", /does not say/);
        else
          assert.equal(
            typeof value === "number" ? Number.parseFloat(shown) : shown,
            typeof value === "number" ? value : String(value),
          );
      }
    });
  }
});

test("the wheel, a drag and the ruler move the time line", async (t) => {
  const page = await open(t, demo);
  const whole = await range(page);
  await pointAt(page, "events", START);
  // Pointing may have scrolled the page, and for 300 ms after that the wheel is still the page's.
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 400))));
  await page.mouse.wheel(0, -400);
  await page.waitForFunction((title) => !document.querySelector(`.range[title^="${title}"]`), `${whole.from} ns`);
  const closer = await range(page);
  assert.ok(Math.abs(whole.width / closer.width - 4) < 0.01);
  const share = (/** @type {typeof whole} */ { from, width }) => (START - from) / width;
  assert.ok(Math.abs(share(whole) - share(closer)) < 0.005, "the time under the pointer stays there");

  await page.mouse.down();
  await pointAt(page, "events", START - 100_000);
  await page.mouse.up();
  const moved = await range(page);
  assert.ok(Math.abs(moved.from - closer.from - 100_000) < 1000);
  assert.ok(await page.locator(".details").isHidden(), "panning selects nothing");

  await page.getByRole("button", { name: "Show all" }).click();
  assert.deepEqual(await range(page), whole);
  const stage = (await page.locator(".timelines .stage").boundingBox()) ?? assert.fail();
  await page.mouse.move(stage.x + stage.width / 2, stage.y + 10);
  await page.mouse.down();
  await page.mouse.move(stage.x + stage.width * 0.6, stage.y + 10);
  await page.mouse.up();
  assert.ok(Math.abs((await range(page)).width / whole.width - 0.1) < 0.005);
});

test("hovering tells what a thing is", async (t) => {
  const page = await open(t, demo);
  const [tooltip, middle] = [page.getByRole("tooltip"), (START + END) / 2];
  await pointAt(page, "events", middle);
  assert.match(await tooltip.innerText(), new RegExp(`^${lighting.event} · deferred_lighting`));
  await pointAt(page, "Occupancy", middle);
  const [bucket] = table("occupancy", DEMO, "--from", `${middle - 900}`, "--to", `${middle + 900}`, "--buckets", "1");
  assert.ok(Math.abs(Number.parseFloat(await fact(tooltip, "cs")) - 100 * Number(bucket.occupancy)) < 0.3);
  await pointAt(page, "L2 cache hit", middle);
  const sample = table("counters", DEMO).find((row) => row.counter === "L2 cache hit" && Number(row.time_ns) > middle);
  assert.ok(Math.abs(Number.parseFloat(await fact(tooltip, "Mean of samples")) - Number(sample?.value)) < 1);
});

test("a selected event shows its stages, resources, limiter and instructions", async (t) => {
  const page = await open(t, demo);
  await pointAt(page, "events", (START + END) / 2);
  await page.mouse.down();
  await page.mouse.up();
  const details = page.locator(".details");
  assert.equal(await fact(details, "VGPRs"), String(lighting.vgprs));
  assert.equal(await fact(details, "Limiter"), "vgprs");
  assert.deepEqual(await exactly(details.getByRole("grid", { name: "Stages" }), "waves"), [String(lighting.waves)]);
  assert.deepEqual(await exactly(page.locator('.tabs [aria-selected="true"]'), "event"), [String(lighting.event)]);

  const listing = page.getByRole("grid", { name: "Instructions" });
  await listing.getByRole("button", { name: "Interval cycles" }).click();
  const [slowest] = table("instructions", DEMO, "--event", `${lighting.event}`, "--sort", "interval_cycles");
  assert.equal((await exactly(listing, "text"))[0], slowest.text);
  assert.equal((await exactly(listing, "interval_cycles"))[0], `${slowest.interval_cycles} cycles`);
});

test("tables sort and search, and lead to the time line", async (t) => {
  const page = await open(t, demo);
  const grid = page.locator(".tabs");
  const firstFive = async () => (await exactly(grid, "event")).slice(0, 5).map(Number);
  for (const order of ["occupancy:desc", "occupancy:asc", "event:asc"]) {
    await grid.getByRole("button", { name: "Occupancy" }).click();
    const expected = table("events", DEMO, "--sort", order, "--top", "5").map(({ event }) => event);
    assert.deepEqual(await firstFive(), expected);
  }
  await page.getByRole("searchbox").fill("BLOOM dispatch");
  const bloom = events.filter(({ region, kind }) => region === "Post/Bloom" && kind === "dispatch");
  assert.deepEqual(
    await exactly(grid, "event"),
    bloom.map(({ event }) => String(event)),
  );

  await page.getByRole("searchbox").fill("deferred");
  await page.getByRole("tab", { name: "Pipelines" }).click();
  await doubleClick(grid.getByText("deferred_lighting").first());
  const { from, to, width } = await range(page);
  assert.ok(from < START && END < to && width < 2.1 * (END - START));
  assert.deepEqual(await exactly(page.locator(".details"), "event"), [String(lighting.event)]);
});

test("a finding leads to its event", async (t) => {
  const page = await open(t, demo);
  await page
    .getByRole("button", { name: `Show event ${lighting.event}` })
    .first()
    .click();
  assert.match(await page.locator(".details h3").innerText(), /^deferred_lighting/);
});

test("the keyboard does it all", async (t) => {
  const page = await open(t, demo);
  /** @param {string} selector */
  const tabTo = async (selector) => {
    for (let press = 0; !(await page.locator(`${selector}:focus`).count()); press++) {
      assert.ok(press < 80, `Tab never reaches ${selector}`);
      await page.keyboard.press("Tab");
    }
  };
  const whole = await range(page);
  await tabTo(".stage");
  await page.keyboard.press("+");
  const closer = await range(page);
  assert.ok(closer.width < 0.7 * whole.width);
  await page.keyboard.press("ArrowRight");
  assert.ok((await range(page)).from > closer.from);
  for (const key of "]]]][") await page.keyboard.press(key);
  assert.match(await page.locator(".details h3").innerText(), /event 2$/);
  await page.keyboard.press("Escape");
  assert.ok(await page.locator(".details").isHidden());

  await tabTo('[role="tab"]');
  await page.keyboard.press("ArrowRight");
  await tabTo(".tabs table");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.equal(await page.locator(".details h3").innerText(), "Cascade 0 region");
});

test("the theme follows the system until it is switched, and the charts follow it", async (t) => {
  const page = await open(t, demo, { colorScheme: "dark" });
  const look = async () => {
    await drawn(page);
    return page.evaluate(() => ({
      red: Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)),
      pictures: [...document.querySelectorAll("canvas")].map((canvas) => canvas.toDataURL()).slice(-8),
    }));
  };
  const dark = await look();
  await page.getByRole("button", { name: "Light theme" }).click();
  const light = await look();
  assert.ok(dark.red < 50 && light.red > 200);
  assert.ok(dark.pictures.every((picture, index) => picture !== light.pictures[index]));
});
