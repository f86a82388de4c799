// Making elements. Strings only ever become text nodes, and the page's policy makes `innerHTML` throw.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  fill(made, ...children);
  return made;
}

/** Replaces an element's children. @type {(parent: Element, ...children: Child[]) => void} */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/** @type {(name: string, ...children: Child[]) => HTMLDivElement} */
export function div(name, ...children) {
  return element("div", { class: name }, ...children);
}

/** @type {(name: string, ...children: Child[]) => HTMLSpanElement} */
export function span(name, ...children) {
  return element("span", { class: name }, ...children);
}

/** @type {(label: Child, act: () => void, attributes?: Record<string, string>) => HTMLButtonElement} */
export function button(label, act, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", act);
  return made;
}

/** @type {(label: string, checked: boolean, act: (checked: boolean) => void) => {element: HTMLElement, input: HTMLInputElement}} */
export function checkbox(label, checked, act) {
  const input = element("input", { type: "checkbox" });
  input.checked = checked;
  input.addEventListener("change", () => act(input.checked));
  return { element: element("label", { class: "check" }, input, label), input };
}

/** A titled part of the page. @type {(title: string, ...children: Child[]) => HTMLElement} */
export function section(title, ...children) {
  return element("section", { "aria-label": title }, element("h2", {}, title), ...children);
}

/** Text in which `this` is code, as in the library's messages. @param {string} text */
export function prose(text) {
  return text.split(/`([^`]*)`/).flatMap((part, index) => (index % 2 ? element("code", {}, part) : withUnits(part)));
}

/** A line does not end between a number and its unit. @param {string} text */
function withUnits(text) {
  return text.split(/(\d (?:%|[nµm]s\b))/).map((part, index) => (index % 2 ? span("unbroken", part) : part));
}

/** Sizes a canvas for the screen's density, and gives its cleared context. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
export function surface(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = "11px Inter, system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}
