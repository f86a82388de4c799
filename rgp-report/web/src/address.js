// Keeps what the reader has chosen in the page's address, so that a reload, Back or a copied link shows the same.

/**
 * @typedef {object} Field
 * @property {() => string} get Empty for the default.
 * @property {(value: string) => void} set The value is a stranger's: anything that makes no sense is the default.
 * @property {boolean} [isPlace] A change is an entry in the history, as for a selection and not for a zoom.
 * @property {Element} [anchor] What to scroll to when a link sets it.
 */

/** Browsers refuse an address that changes at every frame of a drag. */
const WRITE_DELAY = 150;

/** In the order in which they are restored. @type {Map<string, Field>} */
const fields = new Map();
/** The values of the places in the current entry. Null until the page has read its address. @type {string | null} */
let places = null;
/** @type {string | null} */
let unwritten = null;
let timer = 0;
let isQueued = false;
let isKeyHeld = false;

/** @type {(name: string, field: Field) => void} */
export function bind(name, field) {
  fields.set(name, field);
}

/** Forgets the fields that were bound after this one, when the part of the page that they belong to goes. @param {string} name */
export function unbindAfter(name) {
  const names = [...fields.keys()];
  for (const later of names.slice(names.indexOf(name) + 1)) fields.delete(later);
}

/** Call it after a field's value may have changed. */
export function changed() {
  if (isQueued || places === null) return;
  isQueued = true;
  queueMicrotask(() => {
    isQueued = false;
    record();
  });
}

/** Shows what the address says, now and whenever the reader moves in the history. */
export function follow() {
  // A notebook's frame has no address of its own.
  if (location.protocol === "about:") return;
  restore();
  const anchors = [...fields.values()].flatMap((field) => (field.anchor && field.get() ? [field.anchor] : []));
  anchors[0]?.scrollIntoView({ block: "start" });
  addEventListener("popstate", restore);
  addEventListener("keydown", (event) => (isKeyHeld = event.repeat), { capture: true });
  addEventListener("keyup", () => (isKeyHeld = false), { capture: true });
}

/** A whole number below `limit`, or null. @type {(text: string | undefined, limit: number) => number | null} */
export function readIndex(text, limit) {
  return text && /^\d+$/.test(text) && Number(text) < limit ? Number(text) : null;
}

/** Two times in order, as in `10..20`, or null. @type {(text: string | undefined) => [number, number] | null} */
export function readSpan(text) {
  const [, start, end] = /^(-?\d{1,16})\.\.(-?\d{1,16})$/.exec(text ?? "") ?? [];
  return Number(start) < Number(end) ? [Number(start), Number(end)] : null;
}

/** @param {number[]} span */
export function spanText(span) {
  return span.map(Math.round).join("..");
}

function restore() {
  clearTimeout(timer);
  unwritten = null;
  places = null;
  const values = new URLSearchParams(location.hash.slice(1));
  for (const [name, field] of fields) {
    const value = values.get(name) ?? "";
    if (field.get() !== value) field.set(value);
  }
  places = currentPlaces();
}

function currentPlaces() {
  return JSON.stringify([...fields.values()].filter((field) => field.isPlace).map((field) => field.get()));
}

function record() {
  const values = [...fields].map(([name, field]) => [name, field.get()]).filter(([, value]) => value);
  const hash = `#${new URLSearchParams(values).toString().replaceAll("%3A", ":")}`;
  const isNewPlace = places !== currentPlaces();
  places = currentPlaces();
  if (isNewPlace && !isKeyHeld) {
    write();
    history.pushState(null, "", hash);
  } else {
    unwritten = hash;
    clearTimeout(timer);
    timer = window.setTimeout(write, WRITE_DELAY);
  }
}

function write() {
  if (unwritten !== null) history.replaceState(null, "", unwritten);
  unwritten = null;
}
