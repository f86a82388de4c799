// The theme's colours for canvases, and the textures that tell things apart without colour.

import { button, element, surface } from "#dom";

const TILE = 8;
/** The lines of each texture across its tile, as x0, y0, x1, y1. @type {Record<string, number[][]>} */
const TEXTURES = {
  gs: [[0, 8, 8, 0]],
  ps: [[3, 3.5, 5, 3.5]],
  hs: [[3.5, 0, 3.5, 8]],
  vs: [[0, 0, 8, 8]],
  es: [[0, 3.5, 8, 3.5]],
  ls: [
    [0, 0, 8, 8],
    [0, 8, 8, 0],
  ],
  unknown: [
    [0, 3.5, 8, 3.5],
    [3.5, 0, 3.5, 8],
  ],
  barrier: [
    [0, 4, 4, 0],
    [0, 8, 8, 0],
    [4, 8, 8, 4],
  ],
};

/** @type {Map<string, string>} */
const colours = new Map();
/** @type {Map<string, string | CanvasPattern>} */
const paints = new Map();
const systemTheme = matchMedia("(prefers-color-scheme: dark)");

/** The value of a colour variable of `theme.css`. @param {string} name */
export function colour(name) {
  let value = colours.get(name);
  if (!value) {
    const probe = document.body.appendChild(element("i", { style: `color: var(--${name}, var(--unknown))` }));
    value = getComputedStyle(probe).color;
    probe.remove();
    colours.set(name, value);
  }
  return value;
}

/** A colour with its texture, if it has one. @param {string} name */
export function paint(name) {
  let made = paints.get(name);
  if (!made) {
    made = TEXTURES[name] ? pattern(name) : colour(name);
    paints.set(name, made);
  }
  return made;
}

/** @param {string} name */
function pattern(name) {
  const tile = element("canvas", { width: TILE, height: TILE });
  const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  context.fillStyle = colour(name);
  context.fillRect(0, 0, TILE, TILE);
  context.strokeStyle = colour(name === "barrier" ? "barrier-texture" : "texture");
  for (const [x0, y0, x1, y1] of TEXTURES[name]) {
    context.moveTo(x0, y0);
    context.lineTo(x1, y1);
  }
  context.stroke();
  return context.createPattern(tile, "repeat") ?? colour(name);
}

/** Fills a box. A dispatch has a bar along its foot. @type {(context: CanvasRenderingContext2D, name: string, x: number, y: number, width: number, height: number) => void} */
export function box(context, name, x, y, width, height) {
  context.fillStyle = paint(name);
  context.fillRect(x, y, width, height);
  if (name === "dispatch" && height > 6) {
    context.fillStyle = colour("cs");
    context.fillRect(x, y + height - 2, width, 2);
  }
}

/** A sample of a paint, for a legend. @param {string} name */
export function swatch(name) {
  const canvas = element("canvas", { "aria-hidden": "true" });
  box(surface(canvas, 16, 12), name, 0, 0, 16, 12);
  return canvas;
}

/** Calls the listener while `owner` is on the page. @type {(owner: Element, listener: () => void) => void} */
export function onThemeChange(owner, listener) {
  owner.setAttribute("data-themed", "");
  owner.addEventListener("theme", listener);
}

/** The page follows the system's theme until this is pressed. */
export function themeButton() {
  const { style } = document.documentElement;
  const isDark = () => (style.colorScheme ? style.colorScheme === "dark" : systemTheme.matches);
  const label = () => (isDark() ? "Light theme" : "Dark theme");
  const update = () => {
    colours.clear();
    paints.clear();
    toggle.textContent = label();
    for (const owner of document.querySelectorAll("[data-themed]")) owner.dispatchEvent(new Event("theme"));
  };
  const toggle = button(label(), () => {
    style.colorScheme = isDark() ? "light" : "dark";
    update();
  });
  systemTheme.addEventListener("change", update);
  return toggle;
}
