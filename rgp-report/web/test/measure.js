// Prints a page's size, the time until it is drawn, and the time of a frame while panning: node test/measure.js PAGE

import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launch } from "./launch.js";

const FRAMES = 120;
const path = process.argv[2];
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
const session = await page.context().newCDPSession(page);
await session.send("Performance.enable", { timeDomain: "threadTicks" });
/** The processor time of the page's own thread, which a busy machine changes less than it does the clock's. */
const cpuMs = async () =>
  1000 *
  ((await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime")?.value ?? NaN);
await page.goto(pathToFileURL(path).href);
const ready = await (await page.waitForSelector("body[data-ready]")).getAttribute("data-ready");
console.log(`${(statSync(path).size / 1e6).toFixed(2)} MB, ready in ${ready} ms (CPU ${Math.round(await cpuMs())} ms)`);

for (const presses of [1, 5, 10]) {
  const stage = page.locator(".timelines .stage").first();
  await stage.scrollIntoViewIfNeeded();
  for (const key of `0${"+".repeat(presses)}`) await stage.press(key);
  const before = await cpuMs();
  const times = await stage.evaluate(async (element, frames) => {
    const nextFrame = () => new Promise(requestAnimationFrame);
    const times = [];
    for (let last = await nextFrame(); times.length < frames; ) {
      element.dispatchEvent(new KeyboardEvent("keydown", { key: times.length % 2 ? "ArrowLeft" : "ArrowRight" }));
      const now = await nextFrame();
      times.push(now - last);
      last = now;
    }
    return times.sort((a, b) => a - b);
  }, FRAMES);
  const [median, p95] = [0.5, 0.95].map((share) => times[Math.floor(share * FRAMES)].toFixed(1));
  const cpu = (((await cpuMs()) - before) / FRAMES).toFixed(1);
  console.log(`panning at ${(1.5 ** presses).toFixed(1)}x: a frame takes ${median} ms (p95 ${p95} ms, CPU ${cpu} ms)`);
}
await browser.close();
