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

  /** The mean between each time and the next; null where nothing is known. @param {ArrayLike<number>} times */
  means(times) {
    const { edges, values } = this;
    const means = [];
    let [lastArea, lastKnown] = [0, 0];
    for (let index = 0; index < times.length; index++) {
      const step = floorIndex(edges, times[index]);
      const value = values[step] ?? null;
      const into = value === null ? 0 : Math.max(0, times[index] - edges[step]);
      const area = this.area[step] + (value ?? 0) * into;
      const known = this.known[step] + into;
      if (index > 0) means.push(known > lastKnown ? Math.max(0, area - lastArea) / (known - lastKnown) : null);
      lastArea = area;
      lastKnown = known;
    }
    return means;
  }
}
