// A suite as `src/page/suite.rs` describes it: an overview of its benchmarks, and the one that is chosen.

import * as address from "#address";
import { Changes, WHOLE } from "#compare/changes";
import { doubts, headline } from "#compare/notices";
import { ranking } from "#compare/ranking";
import { comparisonView } from "#compare/report";
import { button, div, element, fill, section } from "#dom";
import * as format from "#format";
import { header, plainTable } from "#widgets";

/** @import { Answer } from "#compare/notices" */
/** @import { ComparisonData } from "#compare/report" */
/** @import { Child } from "#dom" */

/** @typedef {ComparisonData & {name: string}} BenchmarkData */
/** @typedef {Answer & {benchmarks: BenchmarkData[], unmatched: {name: string, verdict: string}[]}} SuiteData */
/** @typedef {{data: BenchmarkData, changes: Changes}} Benchmark */

/** @type {(suite: SuiteData) => Child[]} */
export function suiteReport(suite) {
  const benchmarks = suite.benchmarks.map((data) => ({ data, changes: new Changes(data) }));
  const body = div("suite");
  /** @type {Benchmark | undefined} */
  let chosen;

  /** @param {Benchmark} [benchmark] Without one, it shows the overview. */
  const show = (benchmark) => {
    chosen = benchmark;
    address.unbindAfter("benchmark");
    fill(body, ...(benchmark ? benchmarkView(benchmark, () => back(benchmark)) : overview));
    address.changed();
  };
  /** @param {Benchmark} benchmark */
  const open = (benchmark) => {
    show(benchmark);
    scrollTo(0, 0);
    body.querySelector("button")?.focus();
  };
  /** @param {Benchmark} from */
  const back = (from) => {
    show();
    body.querySelectorAll(/** @type {"button"} */ (".subject button"))[benchmarks.indexOf(from)].focus();
  };
  const overview = overviewOf(suite, benchmarks, open);
  address.bind("benchmark", {
    get: () => chosen?.data.name ?? "",
    set: (name) => show(benchmarks.find(({ data }) => data.name === name)),
    isPlace: true,
  });
  show();
  const title = `A suite of ${format.counted(benchmarks.length + suite.unmatched.length, "benchmark")}`;
  return [header(title, ""), body];
}

/** @type {(suite: SuiteData, benchmarks: Benchmark[], open: (benchmark: Benchmark) => void) => Child[]} */
function overviewOf(suite, benchmarks, open) {
  const entries = benchmarks.map((benchmark) => ({
    changes: benchmark.changes,
    row: WHOLE,
    name: benchmark.data.name,
    place: benchmark.data.hasRegression ? "has a regression" : "",
    cause: causeOf(benchmark),
    open: () => open(benchmark),
  }));
  const isSettled =
    benchmarks.every(({ changes }) => changes.get("verdict", WHOLE) !== "unsure") &&
    suite.unmatched.every(({ verdict }) => verdict !== "removed");
  const unmatched = suite.unmatched.map(({ name, verdict }) => [
    name,
    verdict === "removed" ? "the new build" : "the base",
  ]);
  return [
    headline(suite, isSettled, benchmarks[0].changes.criteria()),
    doubts(suite),
    section("Benchmarks", ranking("Benchmark", entries)),
    unmatched.length > 0 &&
      section(
        "On one side only",
        div("card unmatched", plainTable("Unmatched", ["Benchmark", "Missing from"], unmatched)),
      ),
  ];
}

/** That of the row that leads its ranking, which can be slower while the whole is not. @type {(benchmark: Benchmark) => Child[]} */
function causeOf({ data, changes }) {
  const row = data.ranking.find((row) => row !== WHOLE);
  if (row === undefined)
    return changes.get("verdict", WHOLE) === "same" ? [changes.text("cause", WHOLE)] : changes.cause(WHOLE);
  const name = element("b", {}, changes.shown("key", row));
  return [div("", name, " ", changes.verdict(row), " ", changes.shown("change", row)), ...changes.cause(row)];
}

/** @type {(benchmark: Benchmark, back: () => void) => Child[]} */
function benchmarkView({ data, changes }, back) {
  const { machines, parts } = comparisonView(data, changes);
  const about = element("p", { class: "faint" }, format.dotted(data.names.join(" → "), machines));
  return [div("benchmark", button("← All benchmarks", back), element("h2", {}, data.name), about), ...parts];
}
