// A quantity that changes in steps, and its exact mean over any time: what a pixel shows at any zoom.

/** The last index whose value is at most `value`, or 0. @type {(sorted: ArrayLike<number>, value: number) => number} */
export function floorIndex(sorted, value) {
  let [low, high] = [0, sorted.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (sorted[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Times from their differences. @param {number[]} differences */
export function accumulated(differences) {
  const times = Float64Array.from(differences);
  for (let index = 1; index < times.length; index++) times[index] += times[index - 1];
  return times;
}

export class Steps {
  /**
   * @param {Float64Array} edges Value `i` lasts from edge `i` to edge `i + 1`.
   * @param {(number | null)[]} values Null where it is unknown.
   */
  constructor(edges, values) {
    this.edges = edges;
    this.values = values;
    // Up to each edge: the integral, and the time in which the value is known.
    this.area = new Float64Array(edges.length);
    this.known = new Float64Array(edges.length);
    values.forEach((value, step) => {
      const length = value === null ? 0 : edges[step + 1] - edges[step];
      this.area[step + 1] = this.area[step] + (value ?? 0) * length;
      this.known[step + 1] = this.known[step] + length;
    });
  }

  /** The mean from one time to another; null if nothing is known. @param {[number, number]} span */
  mean(span) {
    return this.means(span)[0];
  }

  /** The area between two times, with nothing where the value is unknown. @param {[number, number]} span */
  integral([start, end]) {
    return this.#upTo(end).area - this.#upTo(start).area;
  }

  /** The sum of the steps' values between two times, each by the part of it that lies there. @param {[number, number]} span */
  sum([start, end]) {
    const { edges, values } = this;
    let sum = 0;
    for (let step = floorIndex(edges, start); step < values.length && edges[step] < end; step++) {
      const inside = Math.min(end, edges[step + 1]) - Math.max(start, edges[step]);
      if (inside > 0) sum += ((values[step] ?? 0) * inside) / (edges[step + 1] - edges[step]);
    }
    return sum;
  }

  /** The mean between each time and the next; null where nothing is known. @param {ArrayLike<number>} times */
  means(times) {
    const means = [];
    let last = this.#upTo(times[0]);
    for (let index = 1; index < times.length; index++) {
      const next = this.#upTo(times[index]);
      means.push(next.known > last.known ? Math.max(0, next.area - last.area) / (next.known - last.known) : null);
      last = next;
    }
    return means;
  }

  /** @param {number} time */
  #upTo(time) {
    const step = floorIndex(this.edges, time);
    const value = this.values[step] ?? null;
    const into = value === null ? 0 : Math.max(0, time - this.edges[step]);
    return { area: this.area[step] + (value ?? 0) * into, known: this.known[step] + into };
  }
}
