// The arithmetic of the page, without a browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as format from "#format";
import { Axis } from "#plot/axis";
import { Steps } from "#plot/steps";
import { View } from "#plot/view";
import { search } from "#search";
import { readColumn } from "#table";

test("numbers have the command's digits", () => {
  const durations = [999, 1000, 9996, 12_250, 12_750, 999_600, -1_250_000, 4e12].map(format.duration);
  assert.deepEqual(durations, ["999 ns", "1.00 µs", "10.0 µs", "12.2 µs", "12.8 µs", "1.00 ms", "-1.25 ms", "4000 s"]);
  assert.deepEqual([0, 0.0001, 0.3125, 1].map(format.percent), ["0 %", "<0.1 %", "31.2 %", "100 %"]);
  assert.equal(format.instant(128_226_500, 500), "128.2265 ms");
});

test("a 64-bit integer keeps every digit", () => {
  const column = readColumn({
    name: "address",
    unit: "address",
    description: "",
    texts: null,
    values: '["9007199254740993"]',
  });
  assert.equal(format.cell(column, column.values[0]), "0x20000000000001");
  assert.equal(format.exact(column, column.values[0]), "9007199254740993");
});

test("a mean weighs steps by their length, and leaves out what is unknown", () => {
  const steps = new Steps(Float64Array.of(10, 20, 30, 60), [4, null, 8]);
  assert.deepEqual(steps.means([0, 10, 15, 22, 28, 70, 80]), [null, 4, 4, null, 8, null]);
  assert.deepEqual(steps.means([0, 100]), [7]);
});

test("a sum takes the part of each step that lies inside", () => {
  assert.equal(new Steps(Float64Array.of(10, 20, 30, 60), [4, null, 9]).sum([15, 40]), 2 + 3);
});

test("a search takes numbers whole, with the word before them, and keeps out of hashes", () => {
  const texts = ["pass 7/batch 1", "pass 17/batch 7", "pass 70\n0x00a7be", "7\ndraw", "a (b) c", "c a"];
  /** @param {string} query */
  const found = (query) => search([...texts.keys()], (row) => texts[row], query);
  assert.deepEqual(found("Pass 7"), [0]);
  assert.deepEqual(found("7"), [0, 1, 3]);
  assert.deepEqual(found("draw 7"), [3]);
  assert.deepEqual(found("be"), []);
  assert.deepEqual(found("0x00a7"), [2]);
  assert.deepEqual(['"c a"', "“c a”", '"(b) c'].map(found), [[5], [5], [4]]);
  assert.equal(found(" ").length, texts.length);
});

test("an axis shortens gaps, and is true to scale elsewhere", () => {
  const axis = new Axis([1000, 9100], [[1100, 9000]]);
  const times = [990, 1000, 1100, 5050, 9000, 9100, 9110];
  const positions = [-10, 0, 100, 110, 120, 220, 230];
  assert.deepEqual(times.map(axis.position, axis), positions);
  assert.deepEqual(positions.map(axis.time, axis), times);
});

test("a view stops at the ends and at its closest zoom", () => {
  const view = new View();
  view.fit(1e6);
  view.zoom(1e9, 0.25);
  assert.equal(view.to - view.from, 20);
  view.pan(1e9);
  assert.equal(view.to, 1.008e6);
  view.zoom(1e-9);
  assert.ok(view.isWhole);
});
