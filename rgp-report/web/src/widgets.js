// The small pieces that all views are built from.

import { div, element, prose, span } from "#dom";
import * as format from "#format";
import { withArrowKeys } from "#hints";
import { themeButton } from "#palette";

/** @import { Child } from "#dom" */
/** @import { Table } from "#table" */

/** @typedef {[name: string, value: string, about?: string]} Fact */
/** A part of a whole. `paint` names a colour of `theme.css`. @typedef {{name: string, paint: string, size: number, note: string, about?: string}} Share */

/** @type {(title: string, subtitle: string) => HTMLElement} */
export function header(title, subtitle) {
  document.title = `${title} · rgp`;
  return element("header", {}, div("", element("h1", {}, title), element("p", {}, subtitle)), themeButton());
}

/** @type {(title: string, messages: string[], isError?: boolean) => HTMLElement} */
export function notice(title, messages, isError = false) {
  const items = messages.map((message) => element("li", {}, ...prose(format.sentence(message))));
  const attributes = { class: isError ? "caveat error" : "caveat", role: "alert" };
  return element("div", attributes, element("b", {}, title), items.length > 0 && element("ul", {}, ...items));
}

/** @type {(name: string, value: string | null, note: string, about?: string) => Child} */
export function tile(name, value, note, about = "") {
  const parts = [element("dt", {}, name), element("dd", {}, value), element("dd", { class: "faint" }, note)];
  return value !== null && element("div", { class: "card", title: about }, ...parts);
}

/** @param {Child[]} all */
export function tiles(...all) {
  return withArrowKeys(element("dl", { class: "tiles" }, ...all));
}

/** Names with their values. @param {Fact[]} all */
export function facts(all) {
  const items = all.map(([name, value, about]) =>
    element("div", about ? { title: about } : {}, element("dt", {}, name), element("dd", {}, value)),
  );
  return withArrowKeys(element("dl", { class: "facts" }, ...items));
}

/** The cells of a row that are not null. @type {(table: Table, row: number, names?: string[]) => Fact[]} */
export function factsOf(table, row, names = [...table.columns.keys()]) {
  return names.flatMap((name) => {
    const column = table.column(name);
    const value = column?.values[row] ?? null;
    if (!column || value === null) return [];
    const about = `${format.exact(column, value)}\n${column.description}`;
    return [[format.heading(column), format.cell(column, value), about]];
  });
}

/** A titled part of a card. @type {(title: string, ...children: Child[]) => HTMLElement} */
export function part(title, ...children) {
  return element("div", { class: "part", role: "group", "aria-label": title }, element("h4", {}, title), ...children);
}

/** @param {string} text */
export function remark(text) {
  return element("p", { class: "help" }, ...prose(format.sentence(text)));
}

/** Stands where there is nothing to show. @param {string} reason */
export function empty(reason) {
  return element("p", { class: "empty" }, ...prose(format.sentence(reason)));
}

/** @param {string} paint */
export function dot(paint) {
  return element("i", { class: "dot", style: `background: var(--${paint}, var(--unknown))` });
}

/** One bar of parts that add up, with a key that gives each in words. @param {Share[]} all */
export function stackedBar(all) {
  const shares = all.filter(({ size }) => size > 0);
  const pieces = shares.map(({ paint, size }) =>
    element("i", { style: `flex: ${size} 0 0; background: var(--${paint}, var(--unknown))` }),
  );
  const items = shares.map(({ name, paint, note, about = "" }) =>
    element("li", { title: about }, dot(paint), name, " ", span("faint", note)),
  );
  return div(
    "stacked",
    element("div", { class: "pieces", "aria-hidden": "true" }, ...pieces),
    withArrowKeys(element("ul", { class: "key" }, ...items)),
  );
}

/** A share as a small bar and a number. @type {(share: number, text?: string) => HTMLElement} */
export function meter(share, text = format.percent(share)) {
  return span("meter", element("i", { style: `--share: ${Math.min(share, 1)}` }), text);
}

/** A short table that shows all its rows. @type {(label: string, heads: string[], rows: Child[][]) => HTMLElement} */
export function plainTable(label, heads, rows) {
  const head = element("tr", {}, ...heads.map((name) => element("th", { scope: "col" }, name)));
  const body = rows.map((cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  const table = element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
  return element("div", { class: "plain", role: "group", "aria-label": label, tabindex: 0 }, table);
}

/** A button that opens a list. Esc closes it, and so does a press or the focus elsewhere. @type {(summary: HTMLElement, items: Child[]) => HTMLElement} */
export function menu(summary, items) {
  const made = element("details", { class: "menu" }, summary, div("card", ...items));
  made.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    made.open = false;
    summary.focus();
  });
  for (const type of ["pointerdown", "focusin"]) {
    document.addEventListener(type, ({ target }) => {
      if (target instanceof Node && !made.contains(target)) made.open = false;
    });
  }
  return made;
}
