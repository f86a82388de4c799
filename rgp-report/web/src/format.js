// Numbers as people read them, to the same digits as the command prints.

/** @import { Column, Value } from "#table" */

/** What a time line counts. @typedef {"ns" | "cycles"} TimeUnit */

export const UNKNOWN = "–";
const INSTANTS = new Set(["start_ns", "end_ns", "issue_ns", "cpu_ns"]);
const OFFSETS = new Set(["offset", "base_offset", "new_offset", "awaited", "header", "loop_header", "branch_target"]);
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** Like `toFixed`, but an exact tie goes to the even digit, as in Rust. @type {(value: number, decimals: number) => string} */
function fixed(value, decimals) {
  const tie = /^(.*[02468])\.?50{24}$/.exec(value.toFixed(decimals + 25));
  return tie ? tie[1] : value.toFixed(decimals);
}

/** Three significant digits. @param {number} value */
function digits(value) {
  return fixed(value, [99.95, 9.995].filter((limit) => Math.abs(value) < limit).length);
}

/** @type {(value: number, step: number, units: string[]) => string} */
function scaled(value, step, [unit, ...larger]) {
  return Math.abs(value) >= 999.5 && larger.length ? scaled(value / step, step, larger) : `${digits(value)} ${unit}`;
}

/** @param {number} ns */
export function duration(ns) {
  return Math.abs(ns) < 999.5 ? `${Math.round(ns)} ns` : scaled(ns / 1e3, 1000, ["µs", "ms", "s"]);
}

/** A point in time, with the digits to tell it from one `precision` away. @param {number} ns */
export function instant(ns, precision = Math.abs(ns) < 1e6 ? 10 : 1000, magnitude = ns) {
  const power = [1e3, 1e6, 1e9].filter((limit) => Math.abs(magnitude) >= limit).length;
  const decimals = Math.max(0, Math.ceil(3 * power - Math.log10(Math.max(precision, 1)) - 1e-9));
  return `${(ns / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @type {(unit: TimeUnit, length: number) => string} */
export function durationIn(unit, length) {
  return unit === "ns" ? duration(length) : counted(Math.round(length), "cycle");
}

/** @type {(unit: TimeUnit, time: number, precision?: number, magnitude?: number) => string} */
export function instantIn(unit, time, precision, magnitude) {
  return unit === "ns" ? instant(time, precision, magnitude) : number(Math.round(time) || 0);
}

/** A duration that was lost or gained. @type {(unit: TimeUnit, length: number) => string} */
export function signed(unit, length) {
  return `${length < 0 ? "−" : "+"}${durationIn(unit, Math.abs(length))}`;
}

/** @param {number} value */
export function hex(value) {
  return `0x${value.toString(16)}`;
}

/** @type {(...parts: (string | null | undefined | false)[]) => string} */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** A word of an enum, as in `memory latency`. @param {string} word */
export function spaced(word) {
  return word.replaceAll("_", " ");
}

/** @param {number} size */
export function bytes(size) {
  return Math.abs(size) < 1024 ? `${fixed(size, 0)} B` : scaled(size / 1024, 1024, ["KiB", "MiB", "GiB", "TiB"]);
}

/** @param {number} share */
export function percent(share) {
  const value = share * 100;
  if (value > 0 && value < 0.05) return "<0.1 %";
  return `${fixed(value, value === 0 || Math.abs(value) >= 99.95 ? 0 : 1)} %`;
}

/** @param {number} share */
export function change(share) {
  return `${share < 0 ? "−" : "+"}${fixed(Math.abs(share) * 100, 1)} %`;
}

/** @param {number | bigint} value */
export function number(value) {
  const isWhole = typeof value === "bigint" || Number.isInteger(value) || Math.abs(value) >= 999.5;
  return isWhole ? GROUPED.format(value) : digits(value);
}

/** @type {(count: number, noun: string) => string} */
export function counted(count, noun) {
  const ending = /(ch|s)$/.test(noun) ? "es" : "s";
  return `${number(count)} ${noun}${count === 1 ? "" : ending}`;
}

/** A counter's value in its own unit. @type {(value: number, unit: string) => string} */
export function reading(value, unit) {
  if (unit === "percent") return percent(value / 100);
  return unit === "bytes" ? bytes(value) : `${number(value)} ${unit}`;
}

/** @type {Record<string, (value: number) => string>} */
const BY_UNIT = {
  ns: duration,
  bytes,
  share: percent,
  change,
  Hz: (hz) => scaled(hz, 1000, ["Hz", "kHz", "MHz", "GHz"]),
};

/** @type {(column: Column, value: Value) => string} */
export function cell({ name, unit, shortTexts }, value) {
  if (value === null) return UNKNOWN;
  if (typeof value === "string") return shortTexts?.get(value) ?? value;
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (unit === "address" || OFFSETS.has(name)) return `0x${value.toString(16)}`;
  if (INSTANTS.has(name)) return instant(Number(value));
  if (name === "p_value") return Number(value) < 0.001 ? "<0.001" : Number(value).toFixed(3);
  if (/^(\w+_)?event$|^(parent|shader|line|pass|target|submit|\w+_example)$/.test(name)) return String(value);
  return unit && BY_UNIT[unit] ? BY_UNIT[unit](Number(value)) : number(value);
}

/** A value with all its digits. @type {(column: Column, value: Value) => string} */
export function exact({ unit, isText }, value) {
  if (value === null) return "The capture does not say";
  return unit && !isText && ["ns", "bytes", "Hz", "cycles"].includes(unit) ? `${value} ${unit}` : String(value);
}

/** A column's name without the unit that its cells show. @param {Column} column */
export function heading({ name }) {
  const words = spaced(name.replace(/_(ns|hz)$|(?<=lds|scratch|code)_bytes$/, ""));
  const capitals = words.replace(/\b(vgpr|sgpr|agpr|lds|simd|cpu|gpu|api)(?=s?\b)/g, (word) => word.toUpperCase());
  return capitals.replace(/^(?!p\d|p value)./, (letter) => letter.toUpperCase());
}

/** @param {string} text */
export function capital(text) {
  return text.replace(/^[a-z]/, (letter) => letter.toUpperCase());
}

/** A note of the library's, as a sentence. @param {string} note */
export function sentence(note) {
  return capital(note).replace(/(?<![.!?])$/, ".");
}
