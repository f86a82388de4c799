// The answer of a comparison or a suite, and the reasons to doubt it.

import { element, span } from "#dom";
import * as format from "#format";
import { notice } from "#widgets";

/** @import { Child } from "#dom" */

/**
 * @typedef {object} Answer
 * @property {string | null} headline Null on a redacted page, which also has no warnings.
 * @property {boolean} hasRegression
 * @property {boolean} mayHaveRegression
 * @property {number} warningCount
 * @property {string[]} warnings
 */

const HEADLINES = { error: "Regression.", good: "No regression.", unsure: "No regression is proven." };

/** `isSettled` is false if something stands in the way of good news. @type {(answer: Answer, isSettled: boolean, criteria: string) => HTMLElement} */
export function headline(answer, isSettled, criteria) {
  const withoutRegression = isSettled && !answer.mayHaveRegression ? "good" : "unsure";
  const tone = answer.hasRegression ? "error" : withoutRegression;
  const text = element("b", {}, answer.headline ?? HEADLINES[tone]);
  return element("div", { class: `caveat headline ${tone}`, role: "status" }, text, " ", span("criteria", criteria));
}

/** @type {(answer: Answer) => Child} */
export function doubts({ warningCount, warnings }) {
  const redacted = [`${format.counted(warningCount, "warning")} left out, since this page is redacted`];
  return warningCount > 0 && notice("There is reason to doubt this.", warnings.length > 0 ? warnings : redacted);
}
